"""The read-after-write check: it fails when a read returns another value than the write's own answer.

It needs no operation, since the two answers disagree with each other.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import History, Sighting
from tracetwin.core.schema import FACET, shown_name
from tracetwin.core.state import MEMBERSHIP
from tracetwin.core.verdict import Difference
from tracetwin.gate.findings import Obstacle
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, equal, is_scalar, kind


@dataclass(frozen=True)
class Contradiction:
    write: int
    obstacle: Obstacle
    # Whether the write did not take at all. Otherwise a rule may yet explain what each of the two showed.
    decisive: bool


def contradictions(history: History) -> Iterator[Contradiction]:
    answered: dict[int, Sighting] = {}  # by key, what a write showed that no read has shown since
    vanished = {
        (drift.shown_by, drift.key)
        for drift in history.drifts
        if drift.cell == MEMBERSHIP and drift.old and not drift.suspects
    }
    for ordinal, sightings in sorted(history.sightings.items()):
        for sighting in sightings:
            if ordinal in history.targets:
                answered[sighting.key] = sighting
            elif ordinal not in history.overlapped and (write := answered.pop(sighting.key, None)):
                yield from _between(history, write, sighting)
    for read, key in sorted(vanished):
        if write := answered.get(key):
            explanation = (
                f"Exchange {read} does not find the entity that exchange {write.ordinal} answered with."
            )
            difference = Difference("status", history.exchanges[read].answer.status, 200)
            yield Contradiction(write.ordinal, Obstacle("contradicted", explanation, difference, read), True)


def _between(history: History, write: Sighting, read: Sighting) -> Iterator[Contradiction]:
    """Views that disagree have cells of their own, so the fields are matched by name."""
    claimed = {shown_name(cell): value for cell, value in write.cells.items() if cell not in read.cells}
    before = history.before[write.ordinal].row(write.type, write.key)
    for cell, found in read.cells.items() if claimed else ():
        name = shown_name(cell)
        value = ABSENT if cell.startswith(FACET) else claimed.get(name, ABSENT)
        if is_scalar(value) and kind(value) == kind(found) and not equal(value, found):
            if _overwritten(history, write, read):
                return
            unchanged = before is not None and equal(before.cells.get(cell, ABSENT), found)
            difference = Difference(pointers.child("", name), found, value)
            obstacle = Obstacle.mismatch("contradicted", read.ordinal, difference)
            yield Contradiction(write.ordinal, obstacle, unchanged and _was_sent(history, write, name, value))


def _overwritten(history: History, write: Sighting, read: Sighting) -> bool:
    """Whether a later write, to this entity or of unknown aim, may account for the read."""
    aims = (history.targets[ordinal] for ordinal in history.writes_between(write.ordinal, read.ordinal))
    return any(not targets or any(target.key == write.key for target in targets) for targets in aims)


def _was_sent(history: History, write: Sighting, name: str, value: Json) -> bool:
    sent = pointers.leaves(history.exchanges[write.ordinal].call.body)
    return any(pointers.last_name(at) == name and equal(leaf, value) for at, leaf in sent)
