"""The orders that a list may have, as far as the recording tells."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.parts import Part
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.language.lists.matching import holds
from tracetwin.language.lists.reading import ListRequest
from tracetwin.values.clocks import instant_of
from tracetwin.values.data import UNKNOWN, Json, quoted
from tracetwin.values.ids import is_digits, is_uuid

Rank = tuple[int, Any]  # empty values, then numbers and times, then texts

COLLATIONS: dict[str, Callable[[str], Any]] = {
    "ignoring case and accents": lambda text: _plain(text),
    "by code point": str,
    "naturally": lambda text: [text.lower()] if is_uuid(text) else _with_numbers(_plain(text)),
    "ignoring case": str.casefold,
    "by letters alone": lambda text: "".join(filter(str.isalnum, _plain(text))),
    "without an article": lambda text: re.sub("^(the|an?) ", "", _plain(text)),
}


@dataclass(frozen=True)
class Order:
    """By some fields, and then in order of arrival."""

    keys: tuple[tuple[str, bool], ...] = ()  # each pointer, and whether it falls
    newest_first: bool = False  # among rows that tie
    collation: str = "ignoring case and accents"
    nulls_high: bool = False
    ranks: tuple[str, ...] = ()  # the values of the first key in their order, if that is an enumeration's
    tree: Reference | None = None  # each row follows the one that it refers to, and siblings are sorted
    last: Condition | None = None  # the rows that meet it follow all others
    by_last_write: bool = False  # in place of arrival, as a table stands in PostgreSQL if nothing sorts it
    loose_ties: bool = False  # whether rows that tie were recorded in no order at all
    mirrored: bool = False  # where it breaks the ties of a call's sort, whether it turns when that falls

    @property
    def falls(self) -> bool:
        return self.keys[0][1] if self.keys else self.newest_first

    def turned(self) -> "Order":
        keys = tuple((pointer, not falling) for pointer, falling in self.keys)
        return replace(self, keys=keys, newest_first=not self.newest_first)

    def after(self, keys: list[tuple[str, bool]]) -> "Order":
        """The order by some other keys, whose ties this one breaks."""
        ties = self.turned() if self.mirrored and keys[0][1] else self
        return replace(ties, keys=(*keys, *ties.keys), ranks=(), tree=None, last=None, mirrored=False)

    def sort(self, context: EvalContext, rows: list[Row]) -> list[Row]:
        if last := self.last:
            rows = replace(self, last=None).sort(context, rows)
            return sorted(rows, key=lambda row: bool(holds(context, row, last)))
        if self.tree:
            return sorted(rows, key=partial(self._lineage, context, self.tree))
        rows = sorted(rows, key=lambda row: (row.written_at * self.by_last_write, row.key))
        rows = rows[::-1] if self.newest_first else rows
        for pointer, falling in reversed(self.keys if len(rows) > 1 else ()):
            rows.sort(key=partial(self._rank, context, pointer), reverse=falling)
        return rows

    def has_ties(self, context: EvalContext, rows: list[Row]) -> bool:
        """Whether the fields leave open the order of two rows that are next to each other."""
        return any(one == other for one, other in pairwise(self.ranks_of(context, row) for row in rows))

    def ranks_of(self, context: EvalContext, row: Row) -> list[Rank]:
        return [self._rank(context, pointer, row) for pointer, _ in self.keys]

    def _rank(self, context: EvalContext, pointer: str, row: Row) -> Rank:
        if (value := context.value(row, pointer)) is UNKNOWN:
            refuse("unknown-value", f"The order needs {quoted(pointer)}, which is not known of every entity.")
        if self.ranks and pointer == self.keys[0][0] and isinstance(value, str):
            if value not in self.ranks:
                refuse("in-doubt", f"No recorded list shows where {quoted(value)} stands.")
            return 1, self.ranks.index(value)
        return rank_of(value, self.collation) or (3 if self.nulls_high else 0, 0)

    def _lineage(self, context: EvalContext, tree: Reference, row: Row) -> list[tuple[list[Rank], int]]:
        """The ranks of a row's ancestors, from the root, and its own."""
        line = {row.key: row}
        while (parents := context.referents(tree, row)) and parents[0].key not in line:
            row = line[parents[0].key] = parents[0]
        return [(self.ranks_of(context, ancestor), ancestor.key) for ancestor in reversed(line.values())]

    def describe(self) -> str:
        if keys := [f"{quoted(at)} {'falling' if falls else 'rising'}" for at, falls in self.keys]:
            return f"{'as a tree, ' if self.tree else ''}by {', then '.join(keys)}"
        newest = "with the last one written" if self.by_last_write else "newest"
        return f"{newest} {'first' if self.newest_first else 'last'}"


@dataclass(frozen=True)
class Ordering(Part):
    """The order of a list. Rivals are kept, and a call on which they differ is in doubt.

    Example: posts stand by `updated_at` falling, so an edited post moves to the top.
    Near miss: three names happen to be in alphabetical order.
    """

    usual: tuple[Order, ...] = (Order(),)  # none if no order explains the recording
    tie_breaks: tuple[Order, ...] = (Order(),)  # of a sort that a call asks for, with its collation
    turns_usual: bool = False  # whether a direction was recorded without a field to sort by
    as_first_listed: bool = False  # whether, with no usual order, the first rows kept their places

    def orders(self, request: ListRequest) -> list[Order]:
        """Those in which a call may be answered, the likeliest first."""
        if keys := [(at, bool(request.falling) if falls is None else falls) for at, falls in request.keys]:
            orders = [order.after(keys) for order in self.tie_breaks]
        else:
            orders = [old.turned() if request.falling == (not old.falls) else old for old in self.usual]
        return list(dict.fromkeys(map(Order.turned, orders) if request.reverse else orders))

    def arrange(self, context: EvalContext, rows: list[Row], request: ListRequest) -> Iterator[list[Row]]:
        """The rows in the likeliest order, and then in each rival order."""
        if len(rows) < 2:
            yield rows
            return
        if not request.keys:
            self._check_usual(context, rows, request)
        first, *rivals = self.orders(request) or [Order()]
        rows = first.sort(context, rows)
        if first.loose_ties and first.has_ties(context, rows):
            refuse("in-doubt", "Some entities tie in this order, and the recorded ties follow no rule.")
        yield rows
        # Distinct numbers stand alike in any collation and need no tie broken, which saves a sort for each.
        values = [context.value(row, first.keys[0][0]) for row in rows] if first.keys and rivals else [None]
        is_settled = all(isinstance(value, int | float) for value in values) and len(set(values)) == len(rows)
        for rival in rivals:
            if not is_settled or (rival.keys[:1], rival.tree) != (first.keys[:1], first.tree):
                with suppress(Stop):  # a rival that needs an unknown value says nothing
                    yield rival.sort(context, rows)

    def _check_usual(self, context: EvalContext, rows: list[Row], request: ListRequest) -> None:
        can_turn = self.usual and not any(order.tree or order.last for order in self.usual)
        if (request.reverse or request.falling) and not can_turn:
            refuse("in-doubt", "No recorded call shows this list in another direction.")
        if request.falling is not None and not (self.turns_usual and self.usual):
            context.assume("in-doubt", "No recorded call sends a direction without a field to sort by.")
        if not self.usual:
            first_rows = context.state.tables[request.type].root.rows
            is_likely = self.as_first_listed and all(row.key in first_rows for row in rows)
            stop = context.assume if is_likely else refuse
            stop("in-doubt", "No order that the twin knows explains the recorded lists.")

    def doubt(self) -> str | None:
        readings = list(dict.fromkeys(order.describe() for order in self.usual))
        return f"the recorded lists stand {', and also '.join(readings[:4])}." if readings[1:] else None

    def why_unsure(self, request: ListRequest) -> str | None:
        if not request.keys and len({order.keys[:1] or order for order in self.usual}) > 1:
            return self.doubt()
        return (
            "no recorded list shows where such a text (in lower case, with an accent or with digits), "
            "tie or empty value stands. Record one that holds it."
        )

    def describe(self) -> str:
        return self.usual[0].describe() if self.usual else "in an unexplained order"


def rank_of(value: Json, collation: str) -> Rank | None:
    """What a value is sorted by. None for an empty one."""
    if isinstance(value, str):
        return _rank_of_text(value, collation)
    return (1, value) if isinstance(value, int | float) else None


@lru_cache(maxsize=16384)
def _rank_of_text(text: str, collation: str) -> Rank:
    if collation == "in lower case":  # as twins of format 1 sort embedded arrays
        return 2, text.lower()
    if is_digits(text) and collation != "by code point":
        return 1, int(text)
    if text[:1].isdigit() and not is_digits(text) and (instant := instant_of(text)) is not None:
        return 1, instant
    return 2, COLLATIONS[collation](text)


def _with_numbers(text: str) -> list[int | str]:
    return [int(run) if index % 2 else run for index, run in enumerate(re.split("([0-9]{1,30})", text))]


def _plain(text: str) -> str:
    """Without case or accents, as a database's language-aware collation first compares it."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(char for char in decomposed if not unicodedata.combining(char))
