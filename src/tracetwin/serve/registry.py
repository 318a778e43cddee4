"""The episodes that one server holds, each behind two unguessable keys."""

import itertools
import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field

from tracetwin.engine.episode import Episode, Snapshot
from tracetwin.serve.wire import Rejection
from tracetwin.tasks import Task

AGENT_PREFIX = "/_twin/episode/"
CONTROL_PREFIX = "/_twin/control/"


@dataclass(slots=True)
class Hosted:
    id: int  # safe to print, as the keys are not; 0 is the default episode
    episode: Episode
    agent_prefix: str = ""
    control_prefix: str = "/_twin"
    used: float = 0.0
    snapshots: list[Snapshot] = field(default_factory=list)
    task: Task | None = None


class Registry:
    def __init__(self, capacity: int, idle_seconds: float, now: Callable[[], float] = time.monotonic) -> None:
        self._capacity, self._idle_seconds, self._now = capacity, idle_seconds, now
        self._ids = itertools.count(1)
        self._by_id: OrderedDict[int, Hosted] = OrderedDict()  # the longest idle first
        self._by_prefix: dict[str, Hosted] = {}
        self._lock = threading.RLock()

    def add(self, episode: Episode, task: Task | None = None) -> Hosted:
        with self._lock:
            self._expire()
            if len(self._by_id) >= self._capacity:
                message = f"The server holds its limit of {self._capacity} episodes."
                raise Rejection(429, "too-many-episodes", f"{message} Delete some, or raise --max-episodes.")
            agent, control = (prefix + secrets.token_hex(16) for prefix in (AGENT_PREFIX, CONTROL_PREFIX))
            hosted = Hosted(next(self._ids), episode, agent, control, self._now(), task=task)
            self._by_id[hosted.id] = self._by_prefix[agent] = self._by_prefix[control] = hosted
            return hosted

    def find(self, prefix: str) -> Hosted:
        with self._lock:
            self._expire()
            if not (hosted := self._by_prefix.get(prefix)):
                raise Rejection(404, "no-episode", "No episode has this URL. It may have expired.")
            hosted.used = self._now()
            self._by_id.move_to_end(hosted.id)
            return hosted

    def remove(self, hosted: Hosted) -> None:
        with self._lock:
            if self._by_id.pop(hosted.id, None):
                del self._by_prefix[hosted.agent_prefix], self._by_prefix[hosted.control_prefix]

    def all(self) -> list[Hosted]:
        with self._lock:
            self._expire()
            return [self._by_id[id] for id in sorted(self._by_id)]

    def _expire(self) -> None:
        deadline = self._now() - self._idle_seconds
        while self._by_id and (oldest := next(iter(self._by_id.values()))).used < deadline:
            self.remove(oldest)
