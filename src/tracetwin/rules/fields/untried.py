from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Expression, members_read
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.keep import Keep
from tracetwin.rules.fields.unknown import Unknown
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, equal, quoted


@dataclass(frozen=True)
class Untried(Expression):
    """A field that other writes change unexplained is lost when an update changes what none recorded did.

    Example: every `PUT` sent the `replicas` that the job had. Once they change, `status` is unknown.
    Near miss: a recorded `PUT` changed `priority`, and `status` stayed as it was.
    """

    pointer: str
    inputs: tuple[str, ...]  # the places in the row that updates were sent, and never changed

    @classmethod
    def of(cls, lesson: Lesson) -> dict[str, Expression]:
        """For each such cell that an update seems to leave alone."""
        if lesson.operation.kind != "update" or not (inputs := tuple(_resent(lesson))):
            return {}
        return {
            cell: cls(rule.pointer, inputs)
            for sibling in lesson.of_the_same_type
            for cell, rule in sibling.assignments.items()
            if isinstance(rule, Unknown) and rule.was_shown and cell not in lesson.assignments
        }

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        changed = any(_changes(scene, at) for at in self.inputs)
        return UNKNOWN if changed else Keep(self.pointer).evaluate(scene)

    def cells_read(self) -> tuple[str, ...]:
        return tuple(map(pointers.head, self.inputs))

    def doubt(self) -> str:
        return f"{self.pointer} may follow from values that no recorded update changed."

    def describe(self) -> str:
        return f"as it was, unless {' or '.join(map(quoted, self.inputs))} changes"


def _resent(lesson: Lesson) -> Iterator[str]:
    row = lesson.cases[0].after
    assert row
    for cell, rule in lesson.assignments.items():
        names = {pointers.last_name(member) for member in members_read(rule)}
        for at, _ in pointers.walk({cell: row.cells.get(cell)}) if names else ():
            was_sent = pointers.steps(at)[-1:] and pointers.steps(at)[-1] in names
            if was_sent and not any(_changes(case.scene, at) for case in lesson.cases):
                yield at


def _changes(scene: Scene, pointer: str) -> bool:
    assert scene.before and scene.row
    old, new = (pointers.get(row.cells, pointer) for row in (scene.before, scene.row))
    return old is UNKNOWN or not equal(old, new)
