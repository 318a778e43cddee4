from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression, cells_read
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, is_empty, quoted


@dataclass(frozen=True)
class IfLinked(Expression):
    """A value is drawn from a reference, and is missing or empty on the entities that refer to nothing.

    Example: `"up": [{"href": "/categories/2"}]` is among the links of those categories that have a parent.
    Near miss: one category has a parent and no such link.
    """

    reference: Reference
    value: Expression
    otherwise: Json

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        scene = question.examples[0].scene
        filled = [each for each in question.examples if not is_empty(each.value)]
        empty = [each for each in question.examples if is_empty(each.value)]
        if not filled or not empty or scene.row is None or cls in question.asked_by:
            return
        for reference in scene.schema.references_from(scene.row.type):
            linked = all(_is_set(each.scene, reference) for each in filled)
            if linked and not any(_is_set(each.scene, reference) for each in empty):
                value = question.ask(cls, filled)
                if value and reference.cell in cells_read(value):
                    yield cls(reference, value, empty[0].value)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        if scene.row.cells.get(self.reference.cell) is UNKNOWN:
            return UNKNOWN
        return self.value.evaluate(scene, seen) if _is_set(scene, self.reference) else self.otherwise

    def describe(self) -> str:
        return f"{self.value.describe()}, if {quoted(self.reference.cell)} is set"


def _is_set(scene: Scene, reference: Reference) -> bool:
    assert scene.row
    return any(pointers.gather(scene.row.cells, reference.pointers[-1]))
