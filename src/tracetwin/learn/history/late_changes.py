"""Changes that an answer shows after several writes, any of which may have made them."""

from collections.abc import Iterable, Iterator

from tracetwin.core.evidence import History, Target
from tracetwin.core.schema import shown_name
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, equal

# A cell is looked for in so many exchanges around a write, which keeps building linear.
_HORIZON = 200


def discount_late_changes(history: History) -> None:
    """An edit is not seen to change an unsent cell if a write known to change it came between the reads.

    An edit of a project is followed by a new task, and only then does a read show a longer `task_ids`.
    The task may as well come first, if other edits are seen to leave that cell alone and it is no clock.
    """
    changers: dict[tuple[str, str], set[str]] = {}
    for drift in history.drifts:
        if len(drift.suspects) == 1:
            changers.setdefault((drift.type, drift.cell), set()).add(history.tools[drift.suspects[0]])
    unsent = [found for found in _unsent_cells(history) if (found[1].type, found[2]) in changers]
    kept = {(history.tools[ordinal], cell) for ordinal, _, cell, is_kept in unsent if is_kept}
    for ordinal, target, cell, is_kept in unsent:
        tool = history.tools[ordinal]
        if is_kept or not (others := changers[target.type, cell] - {tool}):
            continue
        may_be_older = (tool, cell) in kept and not read_clock(history.outcomes[ordinal, target.key][cell])
        earlier = range(ordinal - 1, ordinal - _HORIZON, -1) if may_be_older else ()
        first, last = (
            next(_showing(history, ordinals, target, cell), ordinal)
            for ordinals in (earlier, range(ordinal, ordinal + _HORIZON))
        )
        if any(history.tools[write] in others for write in history.writes_between(first, last)):
            history.outcomes[ordinal, target.key][cell] = UNKNOWN


def _unsent_cells(history: History) -> Iterator[tuple[int, Target, str, bool]]:
    """Each cell that an edit is seen to leave though it was not sent, and whether it is as it was."""
    for ordinal, targets in history.targets.items():
        for target in targets:
            before = history.before[ordinal].row(target.type, target.key)
            sent = {pointers.last_name(at) for at, _ in pointers.walk(target.body)}
            for cell, value in history.outcomes.get((ordinal, target.key), {}).items():
                if before and value is not UNKNOWN and shown_name(cell) not in sent:
                    yield ordinal, target, cell, equal(before.cells.get(cell, ABSENT), value)


def _showing(history: History, ordinals: Iterable[int], target: Target, cell: str) -> Iterator[int]:
    for ordinal in ordinals:
        if any(seen.key == target.key and cell in seen.cells for seen in history.sightings.get(ordinal, ())):
            yield ordinal
