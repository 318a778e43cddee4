"""The state: an immutable value. A write makes a new one that shares all it did not touch."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, TypeAlias

from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, JsonObject, as_text
from tracetwin.values.ids import split_serial
from tracetwin.values.maps import Map

Pointers: TypeAlias = tuple[str, ...]
Values: TypeAlias = tuple[str, ...] | None  # None gathers the rows where one is unknown
Index: TypeAlias = Map[Values, Map[int, None]]
Peaks: TypeAlias = Map[Values, int]

MEMBERSHIP = ""  # stands for a cell where the question is which rows there are
ANY_PREFIX = "0"  # for a peak, whatever stands before the number; no real prefix ends in a digit

_PLAIN = frozenset({str, int})
_NOTHING: Map[Any, Any] = Map()


@dataclass(frozen=True, slots=True)
class Row:
    """One entity or document. Keys rise in order of arrival, and no answer shows them."""

    type: str
    key: int
    cells: JsonObject
    ordinals: tuple[int, ...] = ()  # the exchanges that showed it, until it is written
    inferred: bool = False
    written_at: int = field(default=0, compare=False)  # the time of the last write to it

    def addresses(self, at: Pointers) -> list[Values]:
        """Each combination of the values at some pointers, as text."""
        simple = [self.cells.get(pointer[1:]) for pointer in at]
        if _PLAIN.issuperset(map(type, simple)):
            return [tuple(map(str, simple))]
        found = [pointers.gather(self.cells, pointer) for pointer in at]
        if any(value is UNKNOWN for values in found for value in values):
            return [None]
        texts = ([as_text(value) for value in values if value is not None] for values in found)
        return list(dict.fromkeys(itertools.product(*texts)))


class Table:
    """The rows of one type.

    An index is built when it is first asked for, and from then on each write hands it down. It is built on
    the table that the episode started from, so all episodes of a twin share that work.
    """

    __slots__ = ("_changed", "_indexes", "_peaks", "_root", "_step", "remembers", "rows")

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self.rows: Map[int, Row] = Map((row.key, row) for row in rows) if rows else _NOTHING
        self._root: Table | None = None
        self._changed: Map[int, None] = _NOTHING
        # A history asks all its versions, so there each knows the one before, and the key that changed.
        self.remembers = False
        self._step: tuple[Table, int] | None = None
        self._indexes: dict[Pointers, Index] = {}
        self._peaks: dict[tuple[str, Pointers], Peaks] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Row]:
        return iter(sorted(self.rows.values(), key=attrgetter("key")))

    @property
    def root(self) -> Table:
        """The table that writes started from."""
        return self if self._root is None else self._root

    def keys_that_may_differ(self, other: Table) -> list[int]:
        if self.root is other.root:
            return [] if self is other else sorted({*self._changed, *other._changed})
        return sorted({*self.rows, *other.rows})

    def find(self, at: Pointers, values: Sequence[str]) -> list[Row]:
        if not at:
            return list(self)
        return [self.rows[key] for key in sorted(self._index(at).get(tuple(values), ()))]

    def any_of(self, at: Pointers, values: Sequence[str]) -> Row | None:
        """One of the rows that `find` gives, without the cost of finding all."""
        return next((self.rows[key] for key in self._index(at).get(tuple(values), ())), None)

    def count(self, at: Pointers, values: Sequence[str]) -> int:
        return len(self._index(at).get(tuple(values), ())) if at else len(self)

    def has_unknown(self, at: Pointers) -> bool:
        """Whether `find` may miss a row, because its value at one of the pointers is unknown."""
        return bool(at) and None in self._index(at)

    def peak(
        self, cell: str, scope: Pointers = (), values: Sequence[str] = (), prefix: str = "", inside: str = ""
    ) -> int | None:
        """The highest number that a cell has held in a scope, after a prefix. A delete does not lower it."""
        return self._peaks_of(pointers.child("", cell) + inside, scope).get((prefix, *values))

    def with_row(self, key: int, row: Row | None) -> Table:
        """The table with a row put in, or taken out."""
        old, table = self.rows.get(key), Table()
        if row is None and old is None:
            return self
        table.rows = self.rows.delete(key) if row is None else self.rows.set(key, row)
        table._root = self.root
        table._step = (self, key) if self.root.remembers else None
        transient = row is None and key not in self.root.rows
        table._changed = self._changed.delete(key) if transient else self._changed.set(key, None)
        table._indexes = {at: _reindexed(index, at, old, row) for at, index in self._indexes.items()}
        table._peaks = {place: _raised(peaks, *place, row) for place, peaks in self._peaks.items()}
        return table

    def _index(self, at: Pointers) -> Index:
        if at in self._indexes:
            return self._indexes[at]
        if self._step:
            self._index_by_steps(at)
        else:
            index: Index = Map() if self._root is None else self._root._index(at)
            for key in self.rows if self._root is None else self._changed:
                old = None if self._root is None else self._root.rows.get(key)
                index = _reindexed(index, at, old, self.rows.get(key))
            self._indexes[at] = index
        return self._indexes[at]

    def _index_by_steps(self, at: Pointers) -> None:
        steps, table = [], self
        while table._step and at not in table._indexes:
            steps.append((table, *table._step))
            table = table._step[0]
        index = table._index(at)
        for table, earlier, key in reversed(steps):
            index = table._indexes[at] = _reindexed(index, at, earlier.rows.get(key), table.rows.get(key))

    def _peaks_of(self, at: str, scope: Pointers) -> Peaks:
        if (at, scope) not in self._peaks:
            peaks: Peaks = Map() if self._root is None else self._root._peaks_of(at, scope)
            for key in self.rows if self._root is None else self._changed:
                peaks = _raised(peaks, at, scope, self.rows.get(key))
            self._peaks[at, scope] = peaks
        return self._peaks[at, scope]


def _reindexed(index: Index, at: Pointers, old: Row | None, new: Row | None) -> Index:
    before, after = old.addresses(at) if old else [], new.addresses(at) if new else []
    if before == after:
        return index
    for address in before:
        assert old
        bucket = index[address].delete(old.key)
        index = index.set(address, bucket) if bucket else index.delete(address)
    for address in after:
        assert new
        index = index.set(address, index.get(address, _NOTHING).set(new.key, None))
    return index


def _raised(peaks: Peaks, at: str, scope: Pointers, row: Row | None) -> Peaks:
    if row is None:
        return peaks
    for prefix, number in filter(None, map(split_serial, pointers.gather(row.cells, at))):
        for start in (prefix, ANY_PREFIX) if prefix else (prefix,):
            for address in row.addresses(scope):
                if address is not None and number > peaks.get((start, *address), -1):
                    peaks = peaks.set((start, *address), number)
    return peaks


@dataclass(frozen=True, slots=True)
class State:
    tables: Map[str, Table] = field(default_factory=Map)
    clock: int = 0  # the instant of the last write
    writes: int = 0
    skipped: int = 0  # how far a counter that the whole application shares is ahead of the writes
    next_key: int = 0
    size: int = 0  # about how many bytes its state document takes
    written: frozenset[str] = frozenset()  # the types that may differ from the recording's start
    unknown: frozenset[tuple[str, str]] = (
        frozenset()
    )  # the (type, cell) that a write changed, we know not how
    inferred: frozenset[str] = frozenset()  # the types that an inferred write touched
    removed: Map[tuple[str, str], None] = field(default_factory=Map)  # the (type, id) of deleted rows

    @staticmethod
    def of(types: Iterable[str], rows: Sequence[Row], clock: int = 0) -> State:
        by_type: dict[str, list[Row]] = {name: [] for name in types}
        for row in rows:
            by_type[row.type].append(row)
        tables = Map({name: Table(members) for name, members in by_type.items()})
        return State(tables, clock, next_key=max((row.key for row in rows), default=-1) + 1)

    def rows(self) -> Iterator[Row]:
        return (row for name in sorted(self.tables) for row in self.tables[name])

    def row(self, type: str, key: int) -> Row | None:
        return self.tables[type].rows.get(key)

    def put(self, row: Row) -> State:
        return self.with_row(row.type, row.key, row)

    def remove(self, row: Row) -> State:
        return self.with_row(row.type, row.key, None)

    def with_row(self, type: str, key: int, row: Row | None) -> State:
        return replace(
            self,
            tables=self.tables.set(type, self.tables[type].with_row(key, row)),
            next_key=max(self.next_key, key + 1),
            written=self.written if type in self.written else self.written | {type},
        )
