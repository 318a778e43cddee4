from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, is_empty, quoted
from tracetwin.values.text import is_word

_ENOUGH_TO_BE_SURE = 3


@dataclass(frozen=True)
class Usual(Expression):
    """A field that only some views show is the same on every entity shown, and so on those that were not.

    Example: three entities were read singly, and each has `"locked": false`, which lists leave out.
    Near miss: with fewer than three, or two for an empty value, it is an inference.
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
        witnesses = len({each.scene.row.key for each in question.examples if each.scene.row})
        # What one entity shows says little of another, unless it is a blank, a flag or a word.
        plain = all(is_empty(v) or v is True or is_word(v) for _, v in pointers.leaves(question.values[0]))
        unseen = any(row.cells.get(cell) is UNKNOWN for row in question.history.rows[question.type.name])
        if unseen and (plain or witnesses > 1):
            yield cls(cell, question.values[0], witnesses)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        value = scene.row.cells.get(self.cell, ABSENT)
        if value is not UNKNOWN:
            return value
        if self.witnesses + is_empty(self.value) < _ENOUGH_TO_BE_SURE:
            scene.assume("unknown-value", f"The recording does not show {quoted(self.cell)} for this entity.")
        return self.value

    def describe(self) -> str:
        return f"{quoted(self.value)} where it was not shown"
