from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, quoted

_ENOUGH_TO_BE_SURE = 3


@dataclass(frozen=True)
class Usual(Expression):
    """A field that only some views show is the same on every entity shown, and so on those that were not.

    Example: three entities were read singly, and each has `"locked": false`, which lists leave out.
    Near miss: with fewer than three, it is an inference.
    """

    stores = True

    cell: str
    value: Json
    witnesses: int

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.asked_by or question.type is None or len(distinct(question.values)) > 1:
            return
        cell = pointers.head(question.pointer)
        if any(row.cells.get(cell) is UNKNOWN for row in question.history.rows[question.type.name]):
            yield cls(
                cell,
                question.values[0],
                len({each.scene.row.key for each in question.examples if each.scene.row}),
            )

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        value = scene.row.cells.get(self.cell, ABSENT)
        if value is not UNKNOWN:
            return value
        if self.witnesses < _ENOUGH_TO_BE_SURE:
            scene.assume("unknown-value", f"The recording does not show {quoted(self.cell)} for this entity.")
        return self.value

    def describe(self) -> str:
        return f"{quoted(self.value)} where it was not shown"
