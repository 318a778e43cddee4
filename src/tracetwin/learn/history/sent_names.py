"""Which of the members that writes are sent the application heeds, and which it ignores."""

from collections import Counter

from tracetwin.core.evidence import History, Target
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, equal, grouped, is_integer, is_scalar


def note_sent_names(history: History) -> None:
    aimed = ((ordinal, target) for ordinal, targets in history.targets.items() for target in targets)
    by_type = grouped(aimed, lambda pair: pair[1].type)
    for type in history.rows:
        writes = by_type.get(type, [])
        creates = [(ordinal, target) for ordinal, target in writes if target.kind == "create"]
        history.sent[type] = _heeded_names(history, writes)
        history.created_with[type] = _heeded_names(history, creates)


def _heeded_names(history: History, writes: list[tuple[int, Target]]) -> set[str]:
    """The names of the members that some writes to one type sent, but for those that were ignored.

    One number that was overruled settles it, since other calls may have sent a counter's value by chance.
    """
    senders = Counter(
        (history.tools[n], at) for n, target in writes for at, _ in pointers.walk(target.body, arrays=False)
    )
    ignored, heeded, overruled = set[str](), set[str](), set[str]()
    for ordinal, target in writes:
        tool, row = history.tools[ordinal], history.before[ordinal].row(target.type, target.key)
        for at, sent in pointers.walk(target.body, arrays=False):
            name = pointers.last_name(at)
            if (left := history.outcomes.get((ordinal, target.key), {}).get(name, UNKNOWN)) is UNKNOWN:
                continue
            if is_integer(sent) and is_integer(left) and sent != left:
                overruled.add(name)
            elif row and equal(row.cells.get(name, ABSENT), left):
                ignored |= set() if _shows(left, sent) else {name}
            # A member that most creates send counts as heeded, since it may have been converted.
            elif row or _shows(left, sent) or senders[tool, at] * 2 >= senders[tool, ""]:
                heeded.add(name)
            else:
                ignored.add(name)
    names = {pointers.last_name(at) for _, target in writes for at, _ in pointers.walk(target.body)}
    return names - overruled - (ignored - heeded)


def _shows(stored: Json, sent: Json) -> bool:
    """Whether something of a sent value is in a stored one, however it is spelled."""
    ours, theirs = (
        {as_text(leaf).strip().casefold() for _, leaf in pointers.leaves(value) if is_scalar(leaf)}
        for value in (stored, sent)
    )
    return not theirs or not ours.isdisjoint(theirs)
