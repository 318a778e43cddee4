"""One order of rows."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Any

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.values.clocks import instant_of
from tracetwin.values.data import UNKNOWN, Json, as_text, quoted
from tracetwin.values.ids import is_digits, is_uuid

COLLATIONS = (
    "ignoring case and accents",
    "by code point",
    "naturally",
    "ignoring case",
    "by letters alone",
    "without an article",
)

_RUN = re.compile(r"([0-9]{1,30})")
_ARTICLE = re.compile(r"^(the|an?) ")
_Key = tuple[int, Any]


@dataclass(frozen=True)
class Pin:
    """One entity that stands at an end of a list, out of order."""

    pointer: str
    id: str
    last: bool

    def place(self, context: EvalContext, rows: list[Row]) -> list[Row]:
        return sorted(rows, key=lambda row: self.holds(context, row) == self.last)

    def holds(self, context: EvalContext, row: Row) -> bool:
        id = context.value(row, self.pointer)
        return id is not UNKNOWN and as_text(id) == self.id


@dataclass(frozen=True)
class Order:
    """By some fields, and then in order of arrival."""

    keys: tuple[tuple[str, bool], ...] = ()  # each pointer, and whether it falls
    newest_first: bool = False  # among rows that tie
    collation: str = COLLATIONS[0]
    nulls_high: bool = False
    tree: Reference | None = None  # each row follows the one that it refers to, and siblings are sorted
    pin: Pin | None = None
    by_last_write: bool = False  # in place of arrival, as a table stands in PostgreSQL if nothing sorts it
    ranks: tuple[str, ...] = ()  # the values of the first key in their order, if that is an enumeration's
    loose_ties: bool = False  # whether rows that tie were recorded in no order at all

    @property
    def falls(self) -> bool:
        return self.keys[0][1] if self.keys else self.newest_first

    def sort(self, context: EvalContext, rows: list[Row]) -> list[Row]:
        if self.pin:
            return self.pin.place(context, replace(self, pin=None).sort(context, rows))
        if self.tree:
            return sorted(rows, key=lambda row: self._lineage(context, row))
        rows = sorted(rows, key=self._age, reverse=self.newest_first)
        for pointer, falling in reversed(self.keys if len(rows) > 1 else ()):
            keys = {row.key: self.key_of(pointer, context.value(row, pointer)) for row in rows}
            rows.sort(key=lambda row: keys[row.key], reverse=falling)
        return rows

    def disorder(self, context: EvalContext, rows: list[Row]) -> int:
        """How many rows should stand before the one that they follow, of those whose place is known."""
        known = [row for row in rows if all(context.value(row, at) is not UNKNOWN for at, _ in self.keys)]
        if self.loose_ties:
            known = [next(tied) for _, tied in groupby(known, lambda row: self._keys_of(context, row))]
        places = {row.key: place for place, row in enumerate(self.sort(context, known))}
        return sum(places[one.key] > places[other.key] for one, other in pairwise(known))

    def has_ties(self, context: EvalContext, rows: list[Row]) -> bool:
        """Whether the fields leave open the order of two rows that are next to each other."""
        return any(one == other for one, other in pairwise(self._keys_of(context, row) for row in rows))

    def _age(self, row: Row) -> tuple[int, int]:
        return row.written_at if self.by_last_write else 0, row.key

    def _keys_of(self, context: EvalContext, row: Row) -> list[_Key]:
        return [self.key_of(at, context.value(row, at)) for at, _ in self.keys]

    def _lineage(self, context: EvalContext, row: Row) -> list[tuple[list[_Key], int]]:
        """The keys of a row's ancestors, from the root, and its own."""
        assert self.tree
        line = {row.key: row}
        while (parents := context.referents(self.tree, row)) and parents[0].key not in line:
            row = line[parents[0].key] = parents[0]
        return [(self._keys_of(context, ancestor), ancestor.key) for ancestor in reversed(line.values())]

    def key_of(self, pointer: str, value: Json) -> _Key:
        if self.ranks and pointer == self.keys[0][0] and isinstance(value, str):
            if value not in self.ranks:
                refuse("in-doubt", f"No recorded list shows where {quoted(value)} stands.")
            return 1, self.ranks.index(value)
        if isinstance(value, int | float):
            return 1, value
        if isinstance(value, str):
            return _key_of_text(value, self.collation)
        if value is UNKNOWN:
            refuse("unknown-value", f"The order needs {quoted(pointer)}, which is not known of every entity.")
        return (3 if self.nulls_high else 0), 0

    def describe(self) -> str:
        if not self.keys and self.by_last_write:
            return f"with the last one written {'first' if self.newest_first else 'last'}"
        if not self.keys:
            return "newest first" if self.newest_first else "newest last"
        return ("as a tree, by " if self.tree else "by ") + ", then ".join(
            f"{quoted(at)} {'falling' if falls else 'rising'}" for at, falls in self.keys
        )


@lru_cache(maxsize=16384)
def _key_of_text(text: str, collation: str) -> _Key:
    if collation == "in lower case":  # as twins of format 1 sort embedded arrays
        return 2, text.lower()
    if text[:1].isdigit() and (instant := None if is_digits(text) else instant_of(text)) is not None:
        return 1, instant
    if collation == "by code point":
        return 2, text
    if is_digits(text):
        return 1, int(text)
    if collation == "naturally" and is_uuid(text):
        return 2, [text.lower()]  # nobody reads the runs of digits in one as numbers
    if collation == "naturally":
        return 2, [int(run) if n % 2 else run for n, run in enumerate(_RUN.split(_plain(text)))]
    if collation == "by letters alone":
        return 2, "".join(filter(str.isalnum, _plain(text)))
    if collation == "without an article":
        return 2, _ARTICLE.sub("", _plain(text))
    return 2, text.casefold() if collation == "ignoring case" else _plain(text)


def _plain(text: str) -> str:
    """Without case or accents, as a database's language-aware collation first compares it."""
    if text.isascii():
        return text.lower()
    return "".join(
        char for char in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(char)
    )
