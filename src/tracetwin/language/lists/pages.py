"""Cutting a page out of the rows in order."""

from dataclasses import dataclass

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.state import Row
from tracetwin.language.lists.reading import ListRequest
from tracetwin.values.data import as_text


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
    floor: int = 0  # and that which a smaller one was raised to

    def size(self, request: ListRequest) -> int | None:
        size = None if request.unlimited else request.limit or self.default_size
        return size and max(min(size, self.ceiling or size), self.floor)

    def cut(
        self, context: EvalContext, request: ListRequest, rows: list[Row], head: Head | None
    ) -> tuple[int, int | None]:
        """The offset and the limit."""
        limit = self.size(request)
        if request.page and limit is None:
            refuse("query-not-accepted", "The recording does not show the size of a page. Send one.")
        offset = request.offset + (request.page or 0) * (limit or 0)
        offset += request.start(rows) if request.start else 0
        if request.end is not None and (limit := request.end - offset) <= 0:
            refuse("query-not-accepted", "The range ends before it starts.")
        if limit is None and not request.unlimited and self.uncut and len(rows) - offset > self.uncut:
            context.assume("in-doubt", f"The list has over {self.uncut} entities, and may be cut into pages.")
        if head and (limit is None or offset + limit > head.reach(context, rows)):
            refuse("unknown-entity", f"This page needs some {request.type} that the recording does not show.")
        if request.page and offset >= len(rows) and not self.past_the_end:
            context.assume("in-doubt", "No recorded call asks for a page after the last.")
        return offset, limit
