"""Which write last set each cell, and each row's being there."""

from __future__ import annotations

from dataclasses import dataclass

from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.gate.findings import Finding, Miss, Obstacle
from tracetwin.values.data import ABSENT, UNKNOWN, equal

# One read may teach a write's effect, and a second checks it. More add nothing.
_CHECKS_PER_WRITE = 2
_RECENT_REMOVALS = 20


@dataclass
class Entry:
    """One recorded call of a write."""

    finding: Finding
    ordinal: int
    batch: Entry | None = None  # the call that carried it
    checks: int = 0

    def confirm(self, read: int) -> None:
        confirmed_by = self.finding.confirmed_by
        if self.checks < _CHECKS_PER_WRITE and read not in confirmed_by[-1:]:
            self.checks += 1
            confirmed_by.append(read)
        if self.batch:
            self.batch.confirm(read)

    def contradict(self, obstacle: Obstacle, cell: str | None = None) -> None:
        self.finding.misses.append(Miss(self.ordinal, obstacle, cell))


def changed_cells(old: Row | None, new: Row | None) -> list[str]:
    """The cells in which two versions of a row differ; MEMBERSHIP if it came or went."""
    if old is None or new is None:
        return [MEMBERSHIP]
    cells = dict.fromkeys([*old.cells, *new.cells])
    return [cell for cell in cells if not equal(old.cells.get(cell, ABSENT), new.cells.get(cell, ABSENT))]


class Ledger:
    def __init__(self) -> None:
        self._cells: dict[int, dict[str, Entry]] = {}
        self._latest: dict[int, Entry] = {}
        self.removed: list[tuple[Row, Entry]] = []

    def record(self, entry: Entry, old: Row | None, new: Row | None) -> None:
        row = new or old
        if row is None:
            return
        self._latest[row.key] = entry
        if old is None or new is None:
            self._cells[row.key] = dict.fromkeys([MEMBERSHIP, *(new.cells if new else ())], entry)
            self.removed = [*self.removed[-_RECENT_REMOVALS:], (row, entry)] if new is None else self.removed
            return
        for cell in changed_cells(old, new):
            if new.cells.get(cell) is UNKNOWN:
                self.writers(row.key).pop(cell, None)
            else:
                self._cells.setdefault(row.key, {})[cell] = entry

    def forget(self, key: int) -> None:
        """Something that is not modelled changed the row, and may explain whatever a read shows of it."""
        self._cells.pop(key, None)
        self._latest.pop(key, None)

    def forget_cells(self, key: int, cells: list[str]) -> None:
        """Something that is not modelled changed these cells, so no earlier write answers for them."""
        self._latest.pop(key, None)
        for cell in cells:
            self.writers(key).pop(cell, None)

    def writers(self, key: int) -> dict[str, Entry]:
        return self._cells.get(key, {})

    def latest(self, key: int) -> Entry | None:
        return self._latest.get(key)
