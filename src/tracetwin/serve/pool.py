"""A server's connections, bounded in number, memory and time.

At a bound, the connection that has been quiet for longest makes room. Turning newcomers away instead would
let a few stalled clients lock everyone out.
"""

import time
from collections import OrderedDict
from typing import Protocol

from tracetwin.values.limits import MAX_BUFFERED_BYTES


class Member(Protocol):
    def is_overdue(self, now: float) -> bool: ...

    def drop(self) -> None: ...

    def stop(self) -> None: ...


class Pool:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._members: OrderedDict[Member, None] = OrderedDict()  # the quietest first
        self._holders: dict[Member, int] = {}  # those that hold bytes in memory, in the same order
        self._held = 0

    def __len__(self) -> int:
        return len(self._members)

    def admit(self, member: Member) -> None:
        if len(self._members) >= self._capacity:
            self._drop(next(iter(self._members)))
        self._members[member] = None

    def note(self, member: Member, held: int) -> None:
        """A member was active, and now holds this many bytes."""
        self._members.move_to_end(member)
        if not (held or self._holders):
            return
        self._held += held - self._holders.pop(member, 0)
        if held:
            self._holders[member] = held
        while self._held > MAX_BUFFERED_BYTES and len(self._holders) > 1:
            self._drop(next(iter(self._holders)))

    def remove(self, member: Member) -> None:
        self._members.pop(member, None)
        self._held -= self._holders.pop(member, 0)

    def drop_overdue(self) -> None:
        now = time.monotonic()
        for member in [member for member in self._members if member.is_overdue(now)]:
            self._drop(member)

    def stop_all(self) -> None:
        for member in list(self._members):
            member.stop()

    def drop_all(self) -> None:
        for member in list(self._members):
            self._drop(member)

    def _drop(self, member: Member) -> None:
        self.remove(member)
        member.drop()
