"""Whether a write's own answer may stand in for the read after it, which saves a call."""

from collections.abc import Iterable

from tracetwin.values.data import JsonObject, equal

_AGREEMENTS_NEEDED = 4


class Trust:
    """For one kind of write to one type."""

    def __init__(self) -> None:
        self._agreements = 0
        self._is_lost = False
        self._read_back: set[str] = set()

    def covers(self, members: Iterable[str]) -> bool:
        """A member that was never read back may have an effect that the answer does not show."""
        is_earned = self._agreements >= _AGREEMENTS_NEEDED and not self._is_lost
        return is_earned and self._read_back.issuperset(members)

    def note(self, members: Iterable[str], answered: JsonObject | None, read: JsonObject) -> None:
        if answered is not None and equal(answered, read):
            self._agreements += 1
            self._read_back.update(members)
        else:
            self._is_lost = True
