from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, equal


@dataclass(frozen=True)
class Unknown(Expression):
    """A write changes a field in a way that no rule explains. It is served, and reads of that field are not.

    Example: a mail's `size` follows its text. Sending is served, and a list that shows sizes is refused.
    Near miss: the write's own answer shows the field, so the write is withheld.
    """

    pointer: str
    harmless: tuple[tuple[str, ...], ...] = ()  # sets of members that were sent and left the field alone
    was_shown: bool = False  # or else no answer showed the field after such a write

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        kept: list[tuple[str, ...]] = []
        changed: list[tuple[str, ...]] = []
        for example in question.examples:
            before = example.scene.before
            same = before is not None and equal(pointers.get(before.cells, question.pointer), example.value)
            (kept if same else changed).append(_members(example.scene))
        safe = (
            members
            for members in kept
            if members and not any(set(other) <= set(members) for other in changed)
        )
        yield cls(question.pointer, tuple(dict.fromkeys(safe)), was_shown=True)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        if scene.before and self.harmless and set().union(*self.harmless).issuperset(_members(scene)):
            return pointers.get(scene.before.cells, self.pointer)
        return UNKNOWN

    def doubt(self) -> str:
        return f"No rule explains {self.pointer}."

    def describe(self) -> str:
        return "unknown"


def _members(scene: Scene) -> tuple[str, ...]:
    return tuple(sorted(pointer for pointer, _ in pointers.leaves(scene.body, arrays=False) if pointer))
