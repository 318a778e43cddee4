"""What the model's writes would do to rows that they were not aimed at, until a read shows those rows.

The replay takes such rows from the history. Without this, an effect that reaches too far would pass.
"""

from collections.abc import Collection
from dataclasses import dataclass

from tracetwin.core.evidence import Sighting
from tracetwin.core.state import Row
from tracetwin.core.verdict import Difference
from tracetwin.gate.findings import Obstacle
from tracetwin.gate.ledger import Entry
from tracetwin.values import pointers
from tracetwin.values.clocks import instant_of
from tracetwin.values.data import ABSENT, UNKNOWN, equal


@dataclass(frozen=True)
class _Prediction:
    entry: Entry
    old: Row
    new: Row | None

    def objection(self, sighting: Sighting, held: Row) -> Obstacle | None:
        """Only a row that stands as it did speaks against it. Any other change may be another write's."""
        if self.new is None:
            return Obstacle.survivor(self.entry.ordinal, sighting.ordinal, f"one of the {held.type}")
        for cell in sighting.cells:
            old, new, shown = (row.cells.get(cell, ABSENT) for row in (self.old, self.new, held))
            # A coarse clock may be set and not move.
            if old is UNKNOWN or new is UNKNOWN or instant_of(new) is not None:
                continue
            if equal(shown, old) and not equal(shown, new):
                difference = Difference(pointers.child("", cell), shown, new)
                return Obstacle.mismatch("contradicted", sighting.ordinal, difference)
        return None


class SideEffects:
    def __init__(self) -> None:
        self._by_row: dict[int, _Prediction] = {}
        self._by_target: dict[int, list[int]] = {}

    def add(self, entry: Entry, targets: Collection[int], old: Row, new: Row | None) -> None:
        self._by_row[old.key] = _Prediction(entry, old, new)
        # Of a bulk write's targets, any may have been the cause. They share one list.
        predicted = self._by_target.setdefault(next(iter(targets)), [])
        if not predicted:
            self._by_target.update(dict.fromkeys(targets, predicted))
        predicted.append(old.key)

    def withdraw(self, target: int) -> None:
        """A later write to a row, or to the one that caused its change, may have undone that change."""
        predicted = self._by_target.pop(target, [])
        for key in (target, *predicted):
            self._by_row.pop(key, None)
        predicted.clear()

    def check(self, sighting: Sighting, held: Row | None) -> None:
        """`held` is the row as the history has it when it was shown."""
        prediction = self._by_row.get(sighting.key)
        if prediction and held and (obstacle := prediction.objection(sighting, held)):
            prediction.entry.contradict(obstacle)
