"""One HAR entry as a call with its answer, or as the reason to leave it out."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from urllib.parse import quote, urlsplit

from tracetwin.capture import contents, traffic
from tracetwin.capture.bodies import media_type
from tracetwin.capture.contents import Content
from tracetwin.capture.cookies import session_cookies
from tracetwin.capture.headers import answer_headers, call_headers, joined, other_headers, tunnelled_method
from tracetwin.capture.members import number_at, object_at, pairs_at, text_at
from tracetwin.capture.source import Source
from tracetwin.capture.urls import drop_cache_busters, origin_of
from tracetwin.core.messages import Answer, Call, may_write
from tracetwin.values.clocks import EPOCH, SECOND
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, kind, quoted
from tracetwin.values.text import Query, parse_query

_METHOD = re.compile(r"[A-Z][A-Z_-]{0,31}")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*(?=:)")
_URL_PUNCTUATION = "!#$%&'()*+,/:;=?@[]^|~"
_LAST_YEAR = 2200
_DAY_IN_MILLISECONDS = 86_400_000


class EntryError(Exception):
    """An entry lacks what every producer writes. The message continues "entry 7 …"."""


@dataclass(frozen=True, slots=True)
class LeftOut:
    reason: str
    origin: str | None = None
    revalidated: Call | None = None


@dataclass(frozen=True, slots=True)
class Recorded:
    origin: str
    call: Call
    answer: Answer
    started: int | None
    duration: int
    is_json: bool  # whether JSON was sent or answered, even if it was not kept
    from_cache: bool
    gaps: tuple[tuple[str, str], ...]  # what the entry lacks, each with a detail or ""
    revalidated: Call | None = None  # the read, if it sent an entity tag and was answered 304
    follows_reset: bool = False


def read_entry(entry: Json, source: Source) -> Recorded | LeftOut:
    method, url = _request_line(entry)
    request, response = entry["request"], object_at(entry, "response")
    status = _status(response)
    if status == 101 or url.lower().startswith(("ws:", "wss:")):
        return LeftOut("websockets")
    if method == "CONNECT":
        return LeftOut("proxy tunnels")
    if not (origin := origin_of(url)):
        return LeftOut("data:, extension and other URLs that are not HTTP")

    path, query = _target(url, request)
    sent_headers, headers = joined(pairs_at(request, "headers")), joined(pairs_at(response, "headers"))
    content_type = contents.declared_type(object_at(response, "content"), headers)
    writes = may_write(method)
    if not writes and status < 400 and traffic.is_plain_asset(path, content_type):
        return LeftOut(traffic.ASSETS, origin)
    if not writes and media_type(content_type) == "text/event-stream":
        return LeftOut("event streams", origin)

    if method == "HEAD" or status in (204, 205):
        received = Content(ABSENT, content_type)
    else:
        received = contents.response_content(response, headers, source)
    if _was_aborted(response, received):
        status = 0
    is_current = status == 304 and not writes and "if-none-match" in sent_headers
    revalidated = Call(method, path) if is_current else None
    if not writes and (reason := _why_not_a_read(method, path, sent_headers, status, received)):
        return LeftOut(reason, origin, revalidated)
    if (
        writes
        and not received.is_json
        and received.body is not ABSENT
        and traffic.is_navigation(sent_headers)
    ):
        received = Content(UNKNOWN, received.content_type)  # the write counts; the page it led to does not

    sent = contents.request_content(request, sent_headers, source)
    if sent.body is ABSENT:
        sent_headers.pop("content-type", None)
    elif sent.content_type:
        sent_headers["content-type"] = sent.content_type
    meant = (method == "POST" and tunnelled_method(sent_headers)) or method
    compared = call_headers(sent_headers.items(), method)
    call = Call(meant, path, query, sent.body, compared, other_headers(sent_headers), sent.raw)
    cookies = session_cookies(call, pairs_at(response, "headers"))
    return Recorded(
        origin=origin,
        call=call,
        answer=_answer(status, headers, cookies, received, writes),
        started=instant_at(text_at(entry, "startedDateTime")),
        duration=_duration(entry, method),
        is_json=bool(status) and (received.is_json or sent.is_json),
        from_cache=entry.get("_fromCache") in ("disk", "memory"),
        gaps=_gaps(sent, received, status),
        revalidated=revalidated,
    )


def _request_line(entry: Json) -> tuple[str, str]:
    if not isinstance(entry, dict):
        raise EntryError(f"is a JSON {kind(entry)}, not an object")
    if not isinstance(entry.get("request"), dict):
        raise EntryError('has no "request" object')
    method = text_at(entry["request"], "method").strip().upper()
    url = text_at(entry["request"], "url").strip()
    if not url:
        raise EntryError("has no request.url")
    if not _METHOD.fullmatch(method):
        raise EntryError("has no HTTP method in request.method")
    # The URL is never quoted, since it may hold a credential.
    scheme = _SCHEME.match(url)
    if method != "CONNECT" and (
        not scheme or (scheme[0].lower() in ("http", "https") and not origin_of(url))
    ):
        raise EntryError("has a request.url without a valid scheme, host and port")
    return method, url


def _status(response: JsonObject) -> int:
    """The status, or 0 if no answer came."""
    written, status = response.get("status"), number_at(response, "status")
    if status > 999 or (status == -1 and written not in (None, "", -1, "-1")):
        raise EntryError(f"has the response.status {quoted(written, 20)}, which is not an HTTP status")
    return int(status) if status >= 200 or status == 101 else 0


def _target(url: str, request: JsonObject) -> tuple[str, Query]:
    parts = urlsplit(url)
    query = parse_query(_escaped(parts.query))
    if not query:  # some API clients keep the parameters out of the URL
        listed = contents.decoded_pairs(pairs_at(request, "queryString"))
        query = tuple((_checked(name), _checked(value)) for name, value in listed)
    return _escaped(parts.path) or "/", drop_cache_busters(tuple(pair for pair in query if any(pair)))


def _escaped(text: str) -> str:
    return quote(_checked(text), safe=_URL_PUNCTUATION)


def _checked(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise EntryError("has a URL that is not UTF-8; save the HAR as UTF-8") from None
    return text


def _was_aborted(response: JsonObject, received: Content) -> bool:
    """Chrome also marks a whole answer as aborted when the page did not read its empty body."""
    marked = response.get("_failureText") or response.get("_error")
    return bool(marked) and (
        received.body is UNKNOWN or (received.body is ABSENT and _expects_body(response))
    )


def _expects_body(response: JsonObject) -> bool:
    headers = joined(pairs_at(response, "headers"))
    typed = contents.declared_type(object_at(response, "content"), headers)
    return bool(typed) and number_at(response, "status") == 200 and headers.get("content-length") != "0"


def _why_not_a_read(method: str, path: str, headers: dict[str, str], status: int, got: Content) -> str | None:
    has_json = got.is_json and got.body is not ABSENT
    if method == "OPTIONS" and ("access-control-request-method" in headers or not has_json):
        return "preflights"
    if not got.is_json and (other := traffic.page_or_asset(path, headers, status, got.content_type)):
        return other
    if not status:
        return "reads that got no answer"
    if status == 304 and got.body in (ABSENT, UNKNOWN):
        return "304 answers without a body"
    if not got.is_json and got.problem == contents.UNUSABLE and status < 400:
        return "downloads that are not text"
    return None


def _answer(
    status: int, headers: dict[str, str], cookies: dict[str, str], received: Content, writes: bool
) -> Answer:
    if not status:
        return Answer(0)
    meant = answer_headers(headers.items()) | received.headers | cookies
    answer = Answer(status, received.body, received.content_type, meant)
    # A 304 with a body carries the browser's copy, which the application has just confirmed.
    return replace(answer, status=200) if status == 304 and not writes else answer


def _gaps(sent: Content, received: Content, status: int) -> tuple[tuple[str, str], ...]:
    gaps = [(f"request bodies {sent.problem}", sent.detail)] if sent.problem else []
    if not status:
        gaps.append(("answers to writes that got none, so their effect is unknown", ""))
    elif received.problem:
        gaps.append((f"response bodies {received.problem}", received.detail))
    return tuple(gaps)


def _duration(entry: JsonObject, method: str) -> int:
    """A write is done when its answer begins. A page acts on the status while `receive` still runs."""
    milliseconds = number_at(entry, "time")
    receiving = number_at(object_at(entry, "timings"), "receive")
    if may_write(method) and 0 < receiving < milliseconds:
        milliseconds -= receiving
    return round(min(max(milliseconds, 0), _DAY_IN_MILLISECONDS) * 10**6)


def instant_at(text: str) -> int | None:
    if ":" not in text:
        return None
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        return None
    if not EPOCH.year <= moment.year <= _LAST_YEAR:
        return None
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH
    return since // timedelta(microseconds=1) * (SECOND // 10**6)
