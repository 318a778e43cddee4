"""A HAR file as a capture: one origin's API calls, in order, with an account of the rest."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from tracetwin.capture.document import CutFileError, Document
from tracetwin.capture.entries import EntryError, LeftOut, Recorded, read_entry
from tracetwin.capture.redirects import slash_redirect
from tracetwin.capture.saved import RESET, read_saved
from tracetwin.capture.scrubbing.credentials import UnscrubbedCapture, credentials_of
from tracetwin.capture.source import Progress, Source, open_source
from tracetwin.capture.urls import origin_of
from tracetwin.capture.variants import with_choosing_headers
from tracetwin.core.errors import CaptureError
from tracetwin.core.messages import Call, Capture, Exchange, SlashRedirect
from tracetwin.values.clocks import DAY
from tracetwin.values.data import UNKNOWN, Json, quoted
from tracetwin.values.limits import MAX_EXCHANGES

OTHER_ORIGIN = "calls to another origin"

_ORIGINS_NAMED = 5

# Entries without a time are set in 1971, far from any clock that a body shows and from the zero of 1970.
_NO_TIME = 400 * DAY


def read_capture(
    source: str | Path,
    *,
    origin: str | None = None,
    progress: Progress | None = None,
    allow_cut: bool = False,
) -> Capture:
    """Read a HAR file, or standard input for "-". Raises CaptureError.

    `progress` is called with the bytes read so far and, if known, their total. With `allow_cut`, a file that
    ends early gives its whole entries. Bodies and queries still hold their secrets: see `scrub`.
    What `encode_capture` wrote comes back as it was.
    """
    reading = _read(source, progress, allow_cut, origin)
    return reading if isinstance(reading, Capture) else reading.capture(origin)


def api_origins(source: str | Path, *, allow_cut: bool = False) -> list[str]:
    """The origins of a HAR file that answered with JSON, the busiest first. Raises CaptureError."""
    reading = _read(source, None, allow_cut, None)
    if isinstance(reading, Capture):
        return [reading.origin]
    return reading.api_origins() or [reading.capture(None).origin]  # which raises, and says why there is none


def _read(
    source: str | Path, progress: Progress | None, allow_cut: bool, origin: str | None
) -> "Capture | _Reading":
    with open_source(source, progress) as opened:
        reading = _Reading(opened)
        document = Document(opened.name, opened.chunks())
        entries = document.entries()
        try:
            first = list(islice(entries, 1))  # the notes stand before it
            if document.notes is not None:
                return read_saved(opened.name, document.notes, chain(first, entries), origin)
            reading.read_entries(chain(first, entries))
        except CutFileError as cut:
            if not allow_cut:
                raise
            reading.left_out[f"the rest of the file, which is cut short {cut.where}"] = 1
    return reading


class _Reading:
    def __init__(self, source: Source) -> None:
        self.left_out: Counter[str] = Counter()
        self._source = source
        self._calls: dict[str, list[Recorded]] = {}  # by origin
        self._entries: Counter[str] = Counter()  # by origin
        self._revalidated: dict[str, dict[str, Call]] = {}  # by origin and path
        self._redirects: dict[str, dict[SlashRedirect, None]] = {}  # by origin
        self._credentials: dict[tuple[str, str], None] = {}
        self._reset_for: set[str] | None = None  # the origins that were called since the last reset

    def read_entries(self, entries: Iterator[Json]) -> None:
        name, calls = self._source.name, 0
        for number, entry in enumerate(entries, 1):
            try:
                read = read_entry(entry, self._source)
            except EntryError as error:
                raise CaptureError(f"{name}: entry {number:,} {error}.") from None
            self._credentials.update(dict.fromkeys(credentials_of(entry)))
            if entry.get(RESET) is True:
                self._reset_for = set()
            if read.origin:
                self._entries[read.origin] += 1
                if read.revalidated:
                    self._revalidated.setdefault(read.origin, {})[read.revalidated.path] = read.revalidated
            if isinstance(read, LeftOut):
                self.left_out[read.reason] += 1
                continue
            if redirect := slash_redirect(read.origin, read.call, read.answer):
                self._redirects.setdefault(read.origin, {})[redirect] = None
                self.left_out["redirects that only add or remove a trailing slash"] += 1
                continue
            if self._reset_for is not None and read.origin not in self._reset_for:
                self._reset_for.add(read.origin)
                read = replace(read, follows_reset=True)
            self._calls.setdefault(read.origin, []).append(read)
            calls += 1
            if calls > MAX_EXCHANGES:
                raise CaptureError(
                    f"{name} has more than {MAX_EXCHANGES:,} API calls, the limit for one recording. "
                    "Record less at a time."
                )

    def capture(self, wanted: str | None) -> Capture:
        origin = self._named_origin(wanted) if wanted else self._primary_origin()
        calls = self._without_stale_copies(self._ordered(self._calls.pop(origin, [])))
        self._count_gaps(calls)
        self._count_other_origins()
        if not any(map(_shows_json, calls)):
            raise self._no_api(f" at {origin}" if wanted else "")
        exchanges = tuple(_exchange(ordinal, entry) for ordinal, entry in enumerate(calls))
        left_out = dict(self.left_out.most_common())
        revalidated = tuple(self._revalidated.get(origin, {}).values())
        resets = tuple(ordinal for ordinal, recorded in enumerate(calls) if recorded.follows_reset)
        return UnscrubbedCapture(
            origin,
            with_choosing_headers(exchanges),
            left_out,
            {},
            revalidated,
            resets,
            tuple(self._redirects.get(origin, ())),
            credentials=tuple(self._credentials),
        )

    def api_origins(self) -> list[str]:
        origins = [origin for origin, calls in self._calls.items() if any(map(_shows_json, calls))]
        return sorted(origins, key=lambda origin: -sum(call.is_json for call in self._calls[origin]))

    def _primary_origin(self) -> str:
        return next(chain(self.api_origins(), self._calls), "")

    def _named_origin(self, wanted: str) -> str:
        spellings = [wanted] if "://" in wanted else [f"https://{wanted}", f"http://{wanted}"]
        for origin in map(origin_of, spellings):
            if origin and origin in self._entries:
                return origin
        raise CaptureError(f"{self._source.name} has no entry for {quoted(wanted)}.{self._origins_seen()}")

    def _ordered(self, calls: list[Recorded]) -> list[Recorded]:
        if untimed := sum(entry.started is None for entry in calls):
            self.left_out["start times that cannot be read, so the file's order is used"] = untimed
            return calls
        return sorted(calls, key=lambda entry: entry.started or 0)

    def _without_stale_copies(self, calls: list[Recorded]) -> list[Recorded]:
        """A repeat that the browser answered from its cache says nothing of the application at that time."""
        if not any(entry.from_cache for entry in calls):
            return calls
        seen: set[str] = set()
        fresh = []
        for entry in calls:
            if entry.from_cache and str(entry.call) in seen:
                self.left_out["repeated reads from the browser's cache"] += 1
            else:
                seen.add(str(entry.call))
                fresh.append(entry)
        return fresh

    def _count_gaps(self, calls: list[Recorded]) -> None:
        first: dict[str, str] = {}
        for ordinal, entry in enumerate(calls):
            for gap, detail in entry.gaps:
                example = f"{gap}; first in exchange {ordinal}" + (f": {detail}" if detail else "")
                self.left_out[first.setdefault(gap, example)] += 1

    def _count_other_origins(self) -> None:
        others = Counter({origin: len(calls) for origin, calls in self._calls.items()})
        for rank, (origin, count) in enumerate(others.most_common()):
            named = f"{OTHER_ORIGIN}, {origin}"
            self.left_out[named if rank < _ORIGINS_NAMED else "calls to further origins"] += count

    def _origins_seen(self) -> str:
        named = [f"{origin} ({count:,})" for origin, count in self._entries.most_common(_ORIGINS_NAMED)]
        if len(self._entries) > _ORIGINS_NAMED:
            named.append(f"and {len(self._entries) - _ORIGINS_NAMED:,} more")
        return f" Origins seen: {', '.join(named)}." if named else ""

    def _no_api(self, where: str) -> CaptureError:
        if not (self._entries or self.left_out):
            return CaptureError(f"{self._source.name} holds no JSON API: it has no entries.")
        reasons = "; ".join(f"{reason} ({count:,})" for reason, count in self.left_out.most_common())
        return CaptureError(
            f"{self._source.name} holds no JSON API{where}: no call was answered with usable JSON."
            + self._origins_seen()
            + (f" Left out: {reasons}." if reasons else "")
        )


def _shows_json(recorded: Recorded) -> bool:
    return recorded.is_json and recorded.answer.body is not UNKNOWN


def _exchange(ordinal: int, recorded: Recorded) -> Exchange:
    answer = replace(recorded.answer, ordinal=ordinal)
    if recorded.started is None:
        return Exchange(ordinal, recorded.call, answer, _NO_TIME + 2 * ordinal, _NO_TIME + 2 * ordinal + 1)
    return Exchange(ordinal, recorded.call, answer, recorded.started, recorded.started + recorded.duration)
