from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Lesson
from tracetwin.core.scene import Scene
from tracetwin.core.schema import is_field
from tracetwin.rules.guards.demands.demand import Demand, Offence
from tracetwin.rules.guards.demands.inputs import Input
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, equal, quoted
from tracetwin.values.text import is_word, stems

_STATE_WORDS = frozenset({"status", "state", "stage", "phase"})


@dataclass(frozen=True)
class NotWhile(Demand):
    """An entity must not be in a state in which the application turned the write down.

    Example: cancelling an order whose `"status"` is `"shipped"` was answered `already shipped`.
    Near miss: another order in that state was cancelled.
    """

    cues = frozenset({"already", "cannot", "only", "state", "status", "locked", "while"})
    of_the_type = False

    pointer: str
    value: Json

    @classmethod
    def blame(cls, lesson: Lesson, inputs: list[Input], rejected: Scene, said: str) -> Iterator[Demand]:
        cells = rejected.before.cells if rejected.before else {}
        references = (
            lesson.schema.references_to(lesson.type.name) if lesson.operation.kind == "delete" else []
        )
        in_use = rejected.before and any(rejected.referrers(each, rejected.before) for each in references)
        for pointer, value in pointers.leaves(cells, arrays=False):
            if in_use and stems(f"{pointer} {value}").isdisjoint(stems(said)):
                continue  # what refers to it is the likelier cause
            if pointer and is_field(cell := pointers.head(pointer)) and pointer not in lesson.type.address:
                set_here = cell in lesson.assignments and not any(cell in each.cells for each in inputs)
                is_state = set_here or not _STATE_WORDS.isdisjoint(stems(cell))
                flag_named = isinstance(value, bool) and stems(cell) - {"is"} <= stems(said)
                if flag_named or (is_state and (is_word(value) or isinstance(value, bool))):
                    yield cls(pointer, value)

    def offence(self, scene: Scene) -> Offence | None:
        if scene.before and equal(pointers.get(scene.before.cells, self.pointer), self.value):
            message = f"The entity's {quoted(self.pointer)} is {quoted(self.value)}."
            return Offence(message, self.value if isinstance(self.value, str) else ABSENT, scene.before)
        return None

    def names(self) -> tuple[str, ...]:
        return (pointers.head(self.pointer),)

    def describe(self) -> str:
        return f"the entity's {quoted(self.pointer)} must not be {quoted(self.value)}"
