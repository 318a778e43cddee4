from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.queries.pages import ListPage
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, equal, is_integer, quoted
from tracetwin.values.ids import is_digits
from tracetwin.values.text import stems, words

_WORDS = frozenset({"count", "total", "length", "num", "result", "found", "deleted", "updated", "affected"})
_PAGE_WORDS = frozenset({"page", "totalpage", "limit"})


@dataclass(frozen=True)
class Total(Expression):
    """A number in an answer counts the entities that match, or those that it shows.

    Example: `"count": 5` beside five results, and `"count": 6` after a create.
    Near miss: `"page": 1` beside one result.
    """

    matching: bool = True
    text: bool = False

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        values = question.values
        if (
            not all(is_integer(value) or is_digits(value) for value in values)
            or question.examples[0].scene.row
        ):
            return
        if not stems(question.name).isdisjoint(_PAGE_WORDS) and len(distinct(values)) == 1:
            return
        if len(distinct(values)) > 1 or not _WORDS.isdisjoint(stems(question.name)) or not question.name:
            yield from (cls(matching, isinstance(values[0], str)) for matching in (True, False))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        number = scene.page.total if self.matching and scene.page else len(scene.rows)
        return str(number) if self.text else number

    def rivals(self, question: Question) -> Iterator[Expression]:
        if (
            self.matching
            and question.examples[0].scene.page
            and "total" not in stems(question.name)
            and question.name
        ):
            yield replace(self, matching=False)

    def describe(self) -> str:
        return f"the number of entities {'that match' if self.matching else 'shown'}"


@dataclass(frozen=True)
class Subtotal(Expression):
    """A number counts the matching entities that have some flag or state, or sums one of their fields.

    Example: a search answers `"messages_unread": 1`, and one message found has `"Read": false`.
    Near miss: `"unread": 5` counts the whole mailbox, whatever the search.
    """

    cell: str
    value: bool | str | None  # None for the sum

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        pages = [page for each in question.examples if isinstance(page := each.scene.page, ListPage)]
        rows = [row for page in pages for row in page.shown[:20]]
        if rows and all(map(is_integer, question.values)) and any(question.values):
            scene = question.examples[0].scene
            for cell in dict.fromkeys([*rows[0].cells, *scene.schema.types[rows[0].type].formulas]):
                value = scene.field(rows[0], cell)
                if isinstance(value, bool) and any(stem in question.name.lower() for stem in stems(cell)):
                    yield from (cls(cell, False), cls(cell, True))
                elif is_integer(value) and stems(cell) & stems(question.name) - _WORDS:
                    yield cls(cell, None)
            named = (pair for row in rows for pair in row.cells.items() if pair[1] in words(question.name))
            yield from (cls(cell, value) for cell, value in dict.fromkeys(named))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        if not isinstance(scene.page, ListPage) or scene.page.matching is None:
            refuse("unknown-entity", "The answer counts entities that the recording does not show.")
        values = [scene.field(row, self.cell) for row in scene.page.matching]
        if self.value is None:
            return sum(values) if all(map(is_integer, values)) else UNKNOWN
        return UNKNOWN if UNKNOWN in values else sum(equal(value, self.value) for value in values)

    def describe(self) -> str:
        if self.value is None:
            return f"the sum of {quoted(self.cell)} over the matching entities"
        return f"the number of matching entities whose {quoted(self.cell)} is {quoted(self.value)}"
