"""Answers to calls that are repeated while the state stands still.

An answer follows from the state, the seed and the call alone. A call that left the state as it was would
therefore be answered the same again, and would add the same entry to the log.
"""

from collections.abc import Hashable

import msgspec

from tracetwin.core.context import ValueSource
from tracetwin.core.messages import Answer, Call
from tracetwin.core.state import State
from tracetwin.engine.log import Entry
from tracetwin.values.data import ABSENT
from tracetwin.values.limits import MAX_REPEATS_BYTES


class Repeats:
    """Holds the answers of one state only, so that its memory does not grow with episodes or writes."""

    def __init__(self) -> None:
        self._state: State | None = None
        self._value_source: ValueSource | None = (
            None  # only forks share one, so it stands for the twin and the mode too
        )
        self._known: dict[Hashable, tuple[Answer, Entry]] = {}
        self._size = 0

    def find(self, state: State, value_source: ValueSource, call: Call) -> tuple[Answer, Entry] | None:
        if state is not self._state or value_source is not self._value_source or call.body is not ABSENT:
            return None
        return self._known.get(_key(call))

    def keep(self, state: State, value_source: ValueSource, call: Call, answer: Answer, entry: Entry) -> None:
        if call.body is not ABSENT:
            return
        size = entry.size + len(msgspec.json.encode(answer.body))
        if (
            state is not self._state
            or value_source is not self._value_source
            or self._size + size > MAX_REPEATS_BYTES
        ):
            self._state, self._value_source, self._known, self._size = state, value_source, {}, 0
        if size <= MAX_REPEATS_BYTES:
            self._known[_key(call)] = answer, entry
            self._size += size


def _key(call: Call) -> Hashable:
    return call.method, call.path, call.query, *call.headers.items()
