"""Query parameters that quote the revision which a write expects, as `?cas=60` and `?rev=3-a1f` do."""

from tracetwin.core.evidence import History
from tracetwin.core.messages import Exchange
from tracetwin.core.state import Row
from tracetwin.learn import lexicon
from tracetwin.values.data import ABSENT, UNKNOWN, as_text, equal, is_scalar
from tracetwin.values.text import words


def lock_parameters(history: History, exchanges: list[Exchange]) -> tuple[str, ...]:
    """Of one route's accepted calls. Another value of such a parameter does not make another operation."""
    calls = [(exchange, rows) for exchange in exchanges if (rows := _target(history, exchange))]
    locks = []
    for name in dict.fromkeys(name for exchange, _ in calls for name, _ in exchange.call.query):
        quotes = [
            ([value for key, value in exchange.call.query if key == name], *rows) for exchange, rows in calls
        ]
        # A lone `?force=1` agrees with a first revision by chance.
        varied = len({value for values, _, _ in quotes for value in values}) > 1
        cells = locked_cells(name, quotes)
        if cells and (varied or name in cells or not lexicon.LOCK.isdisjoint(words(name))):
            locks.append(name)
    return tuple(locks)


def _target(history: History, exchange: Exchange) -> tuple[Row, Row | None] | None:
    """The one entity that a call changed or removed, before and after."""
    ordinal = exchange.ordinal
    targets = history.targets.get(ordinal, [])
    if len(targets) != 1 or not (before := history.before[ordinal].row(targets[0].type, targets[0].key)):
        return None
    return before, history.after[ordinal].row(before.type, before.key)


def locked_cells(name: str, quotes: list[tuple[list[str], Row, Row | None]]) -> list[str]:
    """The cells whose values each call quoted, and that one moved on. A call is (quoted, before, after)."""
    quoting = [quote for quote in quotes if quote[0]]
    return [
        cell
        for cell in (quoting[0][1].cells if quoting else ())
        if all(is_scalar(held := old.cells.get(cell)) and as_text(held) in sent for sent, old, _ in quoting)
        and any(_moved(cell, old, new, name) for _, old, new in quotes)
    ]


def _moved(cell: str, old: Row, new: Row | None, quoted_as: str) -> bool:
    if new is None:  # a delete shows nothing of which cells move
        return cell == quoted_as or not lexicon.MOVED_BY_WRITES.isdisjoint(words(cell))
    before, after = old.cells.get(cell, ABSENT), new.cells.get(cell, ABSENT)
    return UNKNOWN not in (before, after) and not equal(before, after)
