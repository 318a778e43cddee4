"""Changes that a read shows after several writes, any of which may have made them."""

from tracetwin.core.evidence import History
from tracetwin.core.schema import shown_name
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, equal

# A change is looked for in so many exchanges after its write, which keeps building linear.
_HORIZON = 200


def discount_late_changes(history: History) -> None:
    """An edit is not seen to change an unsent cell if a write known to change it came before the read.

    An edit of a project is followed by a new task, and only then does a read show a longer `task_ids`.
    """
    changers: dict[tuple[str, str], set[str]] = {}
    for drift in history.drifts:
        if len(drift.suspects) == 1:
            changers.setdefault((drift.type, drift.cell), set()).add(history.tools[drift.suspects[0]])
    for ordinal, targets in history.targets.items() if changers else ():
        for target in targets:
            before = history.before[ordinal].row(target.type, target.key)
            outcome = history.outcomes.get((ordinal, target.key), {})
            sent = {pointers.last_name(at) for at, _ in pointers.walk(target.body)}
            if before is None:
                continue
            for cell, value in outcome.items():
                tools = changers.get((target.type, cell), set()) - {history.tools[ordinal]}
                is_changed = not equal(before.cells.get(cell, ABSENT), value)
                if tools and is_changed and shown_name(cell) not in sent:
                    between = history.writes_between(
                        ordinal, _first_shown(history, ordinal, target.key, cell)
                    )
                    if any(history.tools[write] in tools for write in between):
                        outcome[cell] = UNKNOWN


def _first_shown(history: History, write: int, key: int, cell: str) -> int:
    for ordinal in range(write, write + _HORIZON):
        if any(seen.key == key and cell in seen.cells for seen in history.sightings.get(ordinal, ())):
            return ordinal
    return write
