"""Query parameters that quote the revision which a write expects, as `?cas=60` and `?rev=3-a1f` do."""

from tracetwin.core.messages import Exchange
from tracetwin.core.state import Row
from tracetwin.learn.synthesis.context import Context
from tracetwin.rules.guards.demands.conditions import locked_cells
from tracetwin.values.text import words

_LOCK_WORDS = frozenset({"cas", "rev", "revision", "version", "etag", "index", "seq", "lock", "match"})


def lock_parameters(context: Context, exchanges: list[Exchange]) -> tuple[str, ...]:
    """Of one route's accepted calls. Another value of such a parameter does not make another operation."""
    calls = [(each, rows) for each in exchanges if (rows := _target(context, each))]
    locks = []
    for name in dict.fromkeys(name for each, _ in calls for name, _ in each.call.query):
        quotes = [([value for key, value in each.call.query if key == name], *rows) for each, rows in calls]
        # A lone `?force=1` agrees with a first revision by chance.
        varied = len({value for values, _, _ in quotes for value in values}) > 1
        if (varied or not _LOCK_WORDS.isdisjoint(words(name))) and locked_cells(quotes):
            locks.append(name)
    return tuple(locks)


def _target(context: Context, exchange: Exchange) -> tuple[Row, Row | None] | None:
    """The one entity that a call changed or removed, before and after."""
    history, ordinal = context.history, exchange.ordinal
    targets = history.targets.get(ordinal, [])
    if len(targets) != 1 or not (before := history.before[ordinal].row(targets[0].type, targets[0].key)):
        return None
    return before, history.after[ordinal].row(before.type, before.key)
