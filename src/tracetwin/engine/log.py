"""The log of an episode's calls. Like the state, it is an immutable value that forks share."""

from __future__ import annotations

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import msgspec

from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Answer, Call, Refusal, Source
from tracetwin.engine.credentials import without_credentials
from tracetwin.values.clocks import SECOND, Spelling, instant_of
from tracetwin.values.data import ABSENT, UNKNOWN, Blank, Json, JsonObject, check_storable, clone
from tracetwin.values.limits import MAX_DEPTH, MAX_LOG_BYTES
from tracetwin.values.text import parse_query

_NOT_KNOWN = 501
_ENTRY_OVERHEAD_BYTES = 800
_YEAR_9000 = 221_845_392_000 * SECOND
_CLOCK = Spelling("iso", 9, zone="Z")


class Entry(NamedTuple):
    tool: str | None
    call: Call | None  # None if a tool's arguments made no call
    clock: int  # as the call found it
    status: int
    source: Source
    refusal: Refusal | None = None
    fault: str | None = None

    @staticmethod
    def of(tool: str | None, call: Call | None, clock: int, answer: Answer, fault: str | None) -> Entry:
        refusal = answer.refusal
        if call and refusal:
            call, refusal = without_credentials(call, refusal)
        return Entry(tool, call, clock, answer.status, answer.source, refusal, fault)

    @property
    def unanswered(self) -> bool:
        """Whether the twin did not know. A 4xx refusal is one that the application would give too."""
        return self.refusal is not None and self.refusal.status == _NOT_KNOWN

    @property
    def size(self) -> int:
        call = self.call
        if call is None:
            return _ENTRY_OVERHEAD_BYTES
        size = _ENTRY_OVERHEAD_BYTES + len(call.path)
        if call.body is not ABSENT:
            size += len(msgspec.json.encode(call.body)) + len(call.raw or b"")
        if call.query:
            size += sum(len(name) + len(value) for name, value in call.query)
        if call.other_headers:
            size += sum(map(len, call.other_headers.values()))
        return size


_Link = tuple[Entry, int, int, int]  # an entry, and the length, unanswered count and size up to it


@dataclass(slots=True, repr=False, eq=False)
class Log:
    """A chain from the newest entry back. Nothing changes a link once it is made."""

    last: Entry | None = None
    earlier: Log | None = None
    length: int = 0  # with the entries that were dropped
    unanswered: int = 0
    size: int = 0

    def add(self, entry: Entry) -> Log:
        earlier = self if self.size <= MAX_LOG_BYTES else self._newer_half()
        return Log(
            entry, earlier, self.length + 1, self.unanswered + entry.unanswered, earlier.size + entry.size
        )

    def entries(self, start: int = 0) -> list[Entry]:
        """The entries from a number on, the oldest first."""
        links = takewhile(lambda pair: pair[0].length > start, self._links())
        return [entry for _, entry in links][::-1]

    def to_json(self) -> list[JsonObject]:
        return [_describe(link.length - 1, entry) for link, entry in self._links()][::-1]

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle would recurse once for each link."""
        return _chained, (self._unchained(),)

    def _unchained(self) -> list[_Link]:
        return [(entry, link.length, link.unanswered, link.size) for link, entry in self._links()][::-1]

    def _links(self) -> Iterator[tuple[Log, Entry]]:
        link: Log | None = self
        while link is not None and link.last is not None:
            yield link, link.last
            link = link.earlier

    def _newer_half(self) -> Log:
        """A server that runs for weeks must not grow with every call."""
        dropped = self.size - MAX_LOG_BYTES // 2
        return _chained([link for link in self._unchained() if link[-1] > dropped], dropped)


def _chained(links: list[_Link], dropped: int = 0) -> Log:
    log = Log()
    for entry, length, unanswered, size in links:
        log = Log(entry, log, length, unanswered, size - dropped)
    return log


def _describe(number: int, entry: Entry) -> JsonObject:
    described: JsonObject = {"number": number, "tool": entry.tool}
    if call := entry.call:
        described |= {"method": call.method, "target": call.target}
        described |= {} if isinstance(call.body, Blank) else {"body": clone(call.body)}
        if call.body is UNKNOWN and call.raw:
            described["body_base64"] = base64.b64encode(call.raw).decode()
        described |= {"headers": dict(call.headers)} if call.headers else {}
        described |= {"other_headers": dict(call.other_headers)} if call.other_headers else {}
    described |= {"clock": _CLOCK.spell(entry.clock), "status": entry.status, "source": entry.source}
    if entry.refusal:
        described["refusal"] = {"code": entry.refusal.code, "message": entry.refusal.message}
    if entry.fault:
        described["fault"] = entry.fault
    return described | {"unanswered": entry.unanswered}


def is_settable(clock: int) -> bool:
    """Whether every spelling of a clock can show this instant, and those after it."""
    return 0 <= clock < _YEAR_9000


def read_entry(number: int, described: Json) -> Entry:
    """The entry that `Log.to_json` wrote at this place."""
    try:
        check_storable(described, max_depth=MAX_DEPTH + 1)
        if described["number"] != number:
            raise TracetwinError(f"The log lacks entry {number}, so it cannot be replayed.")
        clock, status, source = instant_of(described["clock"]), described["status"], described["source"]
        if clock is None or not is_settable(clock) or type(status) is not int:
            raise TypeError
        refusal = described.get("refusal")
        if not all(isinstance(described.get(name), str | None) for name in ("tool", "source", "fault")):
            raise TypeError
        return Entry(
            described.get("tool"),
            _read_call(described) if "method" in described else None,
            clock,
            status,
            source,
            Refusal(refusal["code"], refusal["message"], status) if refusal else None,
            described.get("fault"),
        )
    except (KeyError, TypeError, AttributeError, ValueError):
        raise TracetwinError(f"Entry {number} is not an entry of an episode's log.") from None


def _read_call(described: JsonObject) -> Call:
    path, _, query = described["target"].partition("?")
    headers = {name: value.strip() for name, value in described.get("headers", {}).items()}
    others = {name: value.strip() for name, value in described.get("other_headers", {}).items()}
    raw = base64.b64decode(described["body_base64"]) if "body_base64" in described else None
    body = UNKNOWN if raw else clone(described.get("body", ABSENT))
    return Call(described["method"].upper(), path, parse_query(query), body, headers, others, raw)
