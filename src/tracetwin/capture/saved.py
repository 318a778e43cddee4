"""A scrubbed capture as a HAR file, and back again without loss.

Any HAR viewer opens the file. What HAR has no place for is in members that start with an underscore, as its
specification allows. Nothing is guessed, left out or reordered when the file is read.
"""

import base64
import json
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from urllib.parse import urlsplit

import msgspec

from tracetwin.capture.bodies import decode_body, encode_body
from tracetwin.capture.document import NOTES
from tracetwin.capture.entries import instant_at
from tracetwin.capture.headers import joined, other_headers
from tracetwin.capture.members import pairs_at
from tracetwin.capture.urls import origin_of
from tracetwin.capture.variants import choosing_headers_of, with_headers_compared
from tracetwin.core.errors import CaptureError
from tracetwin.core.messages import Answer, Call, Capture, Exchange, SlashRedirect
from tracetwin.values.clocks import EPOCH
from tracetwin.values.data import UNKNOWN, Json, JsonObject, check_storable, dumps, quoted
from tracetwin.values.limits import MAX_EXCHANGES
from tracetwin.values.text import parse_query

RESET = "_reset"  # true on the first entry after the application was put back to its seed

_FORMAT = 1
_MILLISECOND = 10**6


class _Notes(msgspec.Struct, omit_defaults=True):
    format: int
    origin: str
    scrubbed_of: list[str] = []
    scrubbed: dict[str, int] = {}
    left_out: dict[str, int] = {}
    revalidated: list[tuple[str, str]] = []  # methods and paths
    slash_redirects: tuple[SlashRedirect, ...] = ()


def encode_capture(capture: Capture) -> bytes:
    """The HAR file that `read_capture` reads as this capture. Scrub the capture first."""
    notes = _Notes(
        _FORMAT,
        capture.origin,
        sorted(capture.scrubbed_of),
        capture.scrubbed,
        capture.left_out,
        [(call.method, call.path) for call in capture.revalidated],
        capture.slash_redirects,
    )
    resets = set(capture.resets)
    entries = ",\n".join(
        _entry_text(capture.origin, exchange, exchange.ordinal in resets) for exchange in capture.exchanges
    )
    creator = dumps({"name": "tracetwin", "version": str(_FORMAT)})
    return (
        f'{{"log":{{"version":"1.2","creator":{creator},\n'
        f'"{NOTES}":{json.dumps(msgspec.to_builtins(notes), ensure_ascii=False, indent=1)},\n'
        f'"entries":[\n{entries}\n]}}}}\n'
    ).encode()


def _entry_text(origin: str, exchange: Exchange, follows_reset: bool) -> str:
    """Three lines: when, the request, and the response."""
    started = EPOCH + timedelta(microseconds=exchange.started // 1000)
    milliseconds = (exchange.ended - exchange.started) / _MILLISECOND
    timing: JsonObject = {
        "startedDateTime": started.isoformat().replace("+00:00", "Z"),
        "time": milliseconds,
        "cache": {},
        "timings": {"send": 0, "wait": milliseconds, "receive": 0},
    }
    if _times(timing) != (exchange.started, exchange.ended):
        timing["_nanoseconds"] = [str(exchange.started), str(exchange.ended)]
    if follows_reset:
        timing[RESET] = True
    request, response = _request(origin, exchange.call), _response(exchange.answer)
    return f'{dumps(timing)[:-1]},\n "request":{dumps(request)},\n "response":{dumps(response)}}}'


def _request(origin: str, call: Call) -> JsonObject:
    request: JsonObject = {"method": call.method, "url": origin + call.target}
    content = _content(call.headers.get("content-type", ""), call.body, call.raw)
    if content["text"] or len(content) > 2:
        request["postData"] = content
    if choosing := choosing_headers_of(call):
        request["_choosing"] = choosing
    return request | {"queryString": _named(call.query)} | _message(call.all_headers)


def _response(answer: Answer) -> JsonObject:
    content = _content(answer.content_type, answer.body, None)
    typed = {"content-type": answer.content_type} if answer.content_type else {}
    return {
        "status": answer.status,
        "statusText": "",
        "content": content | {"size": len(content["text"].encode())},
        "redirectURL": answer.headers.get("location", "") if 300 <= answer.status < 400 else "",
    } | _message(typed | answer.headers)


def _message(headers: dict[str, str]) -> JsonObject:
    named = _named(headers.items())
    return {"headers": named, "cookies": [], "httpVersion": "HTTP/1.1", "headersSize": -1, "bodySize": -1}


def _named(pairs: Iterable[tuple[str, str]]) -> list[JsonObject]:
    return [{"name": name, "value": value} for name, value in pairs]


def _content(content_type: str, body: Json, raw: bytes | None) -> JsonObject:
    raw = (raw or b"") if body is UNKNOWN else encode_body(content_type, body)
    content: JsonObject = {"mimeType": content_type}
    try:
        content["text"] = raw.decode()
    except UnicodeDecodeError:
        content |= {"text": base64.b64encode(raw).decode(), "encoding": "base64"}
    if body is UNKNOWN:
        content["_unknown"] = True
    elif not _reads_as(content_type, raw, body):
        content["_value"] = body
    return content


def _reads_as(content_type: str, raw: bytes, body: Json) -> bool:
    """A form cannot spell every value, such as an empty array."""
    try:
        return repr(decode_body(content_type, raw)) == repr(body)
    except ValueError:
        return False


def read_saved(name: str, written_notes: Json, entries: Iterable[Json], wanted: str | None) -> Capture:
    """The capture in a file that `encode_capture` wrote. Raises CaptureError."""
    try:
        notes = msgspec.convert(written_notes, _Notes)
    except msgspec.ValidationError as error:
        raise CaptureError(f'{name} has a damaged "{NOTES}" member: {error}.') from None
    if notes.format > _FORMAT:
        raise CaptureError(f"{name} was written by a later release. Upgrade tracetwin.")
    if wanted and notes.origin not in map(origin_of, (wanted, f"https://{wanted}", f"http://{wanted}")):
        raise CaptureError(f"{name} has no entry for {quoted(wanted)}. Origins seen: {notes.origin}.")

    exchanges, resets = [], []
    for ordinal, entry in enumerate(entries):
        if ordinal == MAX_EXCHANGES:
            raise CaptureError(f"{name} has more than {MAX_EXCHANGES:,} API calls, which is the limit.")
        try:
            exchanges.append(_exchange(ordinal, entry))
        except (KeyError, TypeError, AttributeError, ValueError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise CaptureError(f"{name}: entry {ordinal + 1:,} is damaged: {cause}.") from None
        if entry.get(RESET) is True:
            resets.append(ordinal)
    return Capture(
        notes.origin,
        tuple(exchanges),
        notes.left_out,
        notes.scrubbed,
        tuple(Call(method, path) for method, path in notes.revalidated),
        tuple(resets),
        notes.slash_redirects,
        frozenset(notes.scrubbed_of),
    )


def _exchange(ordinal: int, entry: JsonObject) -> Exchange:
    request, response = entry["request"], entry["response"]
    check_storable(request["url"])
    url, sent_headers = urlsplit(request["url"]), joined(pairs_at(request, "headers"))
    others = other_headers(sent_headers)
    compared = {name: value for name, value in sent_headers.items() if name not in others}
    call = Call(
        request["method"].upper(), url.path, parse_query(url.query), headers=compared, other_headers=others
    )
    call = with_headers_compared(call, frozenset(request.get("_choosing", ())))
    if posted := request.get("postData"):
        body = _body(posted)
        call = replace(call, body=body, raw=(_bytes(posted) or None) if body is UNKNOWN else None)

    headers = joined(pairs_at(response, "headers"))
    content_type = headers.pop("content-type", "")
    answer = Answer(
        int(response["status"]), _body(response["content"]), content_type, headers, ordinal=ordinal
    )
    return Exchange(ordinal, call, answer, *_times(entry))


def _body(content: JsonObject) -> Json:
    if content.get("_unknown"):
        return UNKNOWN
    if "_value" in content:
        check_storable(content["_value"])
        return content["_value"]
    return decode_body(content["mimeType"], _bytes(content))


def _bytes(content: JsonObject) -> bytes:
    text: str = content["text"]
    return base64.b64decode(text) if content.get("encoding") == "base64" else text.encode()


def _times(entry: JsonObject) -> tuple[int, int]:
    if "_nanoseconds" in entry:
        started, ended = map(int, entry["_nanoseconds"])
        return started, ended
    instant = instant_at(entry["startedDateTime"])
    if instant is None:
        raise ValueError("its startedDateTime is not a time")
    return instant, instant + round(float(entry["time"]) * _MILLISECOND)
