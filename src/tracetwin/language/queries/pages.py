"""Cutting a page out of the rows in order."""

from dataclasses import dataclass, field

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, Page, refuse
from tracetwin.core.state import Row
from tracetwin.language.queries.cursor import Cursor
from tracetwin.language.queries.paging import Limit, Offset, PageNumber
from tracetwin.language.queries.reading import ListRequest, Reading
from tracetwin.values.data import as_text


@dataclass(frozen=True)
class ListPage(Page):
    """A page, with all that the rest of an answer may say about it."""

    matching: list[Row] | None = None  # the rows of all pages, if they are all known
    shown: list[Row] = field(default_factory=list)
    fields: tuple[str, ...] | None = None
    pagers: dict[str, Reading] = field(default_factory=dict)  # the route's paging parameters, by name
    sent: tuple[str, ...] = ()  # those of them that the call sent

    @property
    def end(self) -> int:
        return self.offset + len(self.shown)

    @property
    def has_next(self) -> bool:
        return self.end < self.total

    @property
    def previous_offset(self) -> int | None:
        return max(self.offset - (self.limit or self.offset), 0) if self.offset else None

    @property
    def index(self) -> int:
        """Which page it is, counted from 0."""
        return self.offset // self.limit if self.limit else 0

    @property
    def count(self) -> int:
        return -(-self.total // self.limit) if self.limit else min(self.total, 1)

    def pager(self, *kinds: type[Reading]) -> tuple[str, Reading] | None:
        """The route's first parameter of one of these kinds, unless the call sent another."""
        found = [(name, reading) for name, reading in self.pagers.items() if isinstance(reading, kinds)]
        return min(found, key=lambda pair: pair[0] not in self.sent, default=None)

    def next_cursor(self, context: EvalContext, cursor: Cursor) -> str:
        if cursor.counts_from is not None:
            return cursor.encode(str(self.end - 1 + cursor.counts_from), self.limit)
        row = self.following if cursor.inclusive else self.shown[-1]
        if row is None:
            refuse("unknown-entity", "The next cursor names an entity that the recording does not show.")
        return cursor.spell(context, row)

    def move(self, context: EvalContext, relation: str) -> tuple[str, str, bool]:
        """The name and value of the argument that asks for another page, and whether that is the first."""
        name, reading = self.pager(Cursor, PageNumber, Offset) or ("", None)
        if self.limit is None and self.offset and relation in ("prev", "last"):
            refuse("unknown-value", f"The {relation} page depends on a default size that was not recorded.")
        size, last = self.limit or self.total, max(self.count - 1, 0)
        if isinstance(reading, PageNumber):
            if relation == "prev" and self.index > last + 1:
                refuse("in-doubt", "Applications differ on which page comes before one far past the last.")
            index = {"next": self.index + 1, "prev": self.index - 1, "last": last, "self": self.index}
            return name, str(index.get(relation, 0) + reading.base), not index.get(relation)
        if isinstance(reading, Offset):
            steps = {"next": size, "prev": -size, "self": 0, "last": last * size - self.offset}
            offset = max(self.offset + steps.get(relation, -self.offset), 0)
            return name, str(offset + reading.base), not offset
        if isinstance(reading, Cursor) and relation == "next":
            return name, self.next_cursor(context, reading), False
        refuse("unknown-value", f"No recorded call shows how to ask for the {relation} page.")

    def size_argument(self) -> dict[str, str]:
        pager = self.pager(Limit)
        return {pager[0]: str(self.limit)} if pager and self.limit else {}


@dataclass(frozen=True)
class Head:
    """The start of a list whose rest the recording does not show."""

    conditions: tuple[Condition, ...]
    keys: tuple[tuple[str, bool | None], ...]  # the order that was asked for
    falling: bool | None
    ids: tuple[str, ...]
    unseen: int | None  # how many more entities there are than the state holds; None if no total said

    def reach(self, context: EvalContext, rows: list[Row]) -> int:
        """How many of the rows in order surely have no unseen one before them."""
        ids = set(self.ids)
        for index in reversed(range(len(rows))):
            row = rows[index]
            # A row that was written may have moved among the unseen.
            if row.ordinals and as_text(row.cells.get(context.schema.types[row.type].id_field or "")) in ids:
                return index + 1
        return 0


@dataclass(frozen=True)
class Paging:
    default_size: int | None = None
    uncut: int | None = None  # where that size is unknown, the most rows that surely fit in a page
    past_the_end: bool = False  # whether a page after the last was recorded
    ceiling: int | None = None  # the size that a larger one was recorded to be cut to

    def cut(
        self, context: EvalContext, request: ListRequest, rows: list[Row], head: Head | None
    ) -> tuple[int, int | None]:
        """The offset and the limit."""
        limit = None if request.unlimited else request.limit or self.default_size
        if limit and self.ceiling:
            limit = min(limit, self.ceiling)
        if request.page and limit is None:
            refuse("query-not-accepted", "The recording does not show the size of a page. Send one.")
        offset = (
            request.offset
            + (request.page or 0) * (limit or 0)
            + (request.start(rows) if request.start else 0)
        )
        if request.end is not None and (limit := request.end - offset) <= 0:
            refuse("query-not-accepted", "The range ends before it starts.")
        if limit is None and not request.unlimited and self.uncut and len(rows) - offset > self.uncut:
            context.assume("in-doubt", f"The list has over {self.uncut} entities, and may be cut into pages.")
        if head and (limit is None or offset + limit > head.reach(context, rows)):
            refuse("unknown-entity", f"This page needs some {request.type} that the recording does not show.")
        if request.page and offset >= len(rows) and not self.past_the_end:
            context.assume("in-doubt", "No recorded call asks for a page after the last.")
        return offset, limit
