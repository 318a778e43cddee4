from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import shown_name
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, equal, frozen, is_empty, quoted
from tracetwin.values.text import is_word

_ENOUGH_TO_BE_SURE = 3


@dataclass(frozen=True)
class Usual(Expression):
    """A field that only some views show is the same on every entity shown, and so on those that were not.

    Example: three entities were read singly, and each has `"locked": false`, which lists leave out.
    Near miss: if only two show it, or only most do, it is an inference.
    """

    stores = True

    cell: str
    value: Json
    sure: bool

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.asked_by or question.type is None:
            return
        cell = pointers.head(question.pointer)
        if not any(row.cells.get(cell) is UNKNOWN for row in question.history.rows[question.type.name]):
            return
        first_shown = {
            each.scene.row.key: each.value for each in reversed(question.examples) if each.scene.row
        }
        counts = Counter(map(frozen, first_shown.values()))
        value = max(first_shown.values(), key=lambda each: counts[frozen(each)])
        witnesses = counts[frozen(value)]
        # What one entity shows says little of another, unless it is a blank, a flag or a word.
        plain = all(is_empty(leaf) or leaf is True or is_word(leaf) for _, leaf in pointers.leaves(value))
        if len(distinct(question.values)) == 1 and (plain or witnesses > 1):
            yield cls(cell, value, sure=witnesses + is_empty(value) >= _ENOUGH_TO_BE_SURE)
        elif witnesses == len(first_shown) >= _ENOUGH_TO_BE_SURE and plain and _is_another_view(question):
            yield cls(cell, value, sure=True)
        elif witnesses > 1 and witnesses * 2 >= len(first_shown):
            yield cls(cell, value, sure=False)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        value = scene.row.cells.get(self.cell, ABSENT)
        if value is not UNKNOWN:
            return value
        if not self.sure:
            scene.assume("unknown-value", f"The recording does not show {quoted(self.cell)} for this entity.")
        return self.value

    def describe(self) -> str:
        return f"{quoted(self.value)} where it was not shown"


def _is_another_view(question: Question) -> bool:
    """Whether each entity that lacks the cell had the same value under that name in another view."""
    assert question.type
    cell, value = pointers.head(question.pointer), question.values[0]
    rows = question.history.before[0].tables[question.type.name]
    lacking = [row for row in rows if row.cells.get(cell) is UNKNOWN]
    name = shown_name(cell)
    return name != cell and all(equal(row.cells.get(name, UNKNOWN), value) for row in lacking)
