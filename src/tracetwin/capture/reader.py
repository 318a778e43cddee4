"""A HAR file as a capture."""

import base64
import gzip
import json
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from tracetwin.capture.bodies import decode_body
from tracetwin.capture.headers import answer_headers, call_headers
from tracetwin.capture.urls import drop_cache_busters, origin_of
from tracetwin.core.errors import CaptureError
from tracetwin.core.messages import Answer, Call, Capture, Exchange, is_json_type
from tracetwin.values.clocks import instant_of
from tracetwin.values.data import UNKNOWN, Json, UnusableJsonError
from tracetwin.values.text import parse_query


def read_capture(
    source: str | Path,
    *,
    origin: str | None = None,
    progress: Callable[[int, int | None], None] | None = None,
) -> Capture:
    try:
        raw = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
        entries = json.loads(gzip.decompress(raw) if raw[:2] == b"\x1f\x8b" else raw)["log"]["entries"]
    except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
        raise CaptureError(f"{source} cannot be read as a HAR file: {error}") from None
    left_out: Counter[str] = Counter()
    found: dict[str, list[Exchange]] = {}
    for entry in entries:
        request, response = entry["request"], entry["response"]
        content_type = response["content"].get("mimeType", "").replace("x-unknown", "")
        entry_origin = origin_of(request["url"])
        is_api = not content_type or is_json_type(content_type) or content_type.startswith("text/plain")
        if not entry_origin or not is_api or request["method"] == "OPTIONS" or response["status"] < 200:
            left_out["pages and assets"] += 1
            continue
        url = urlsplit(request["url"])
        call = Call(
            request["method"],
            url.path or "/",
            drop_cache_busters(parse_query(url.query)),
            _body(request.get("postData", {})),
            call_headers((each["name"], each["value"]) for each in request["headers"]),
        )
        headers = answer_headers((each["name"], each["value"]) for each in response["headers"])
        answer = Answer(response["status"], _body(response["content"]), content_type, headers)
        started = instant_of(entry["startedDateTime"]) or 0
        ended = started + int(max(entry["time"], 0) * 10**6)
        found.setdefault(entry_origin, []).append(Exchange(0, call, answer, started, ended))
    if not found:
        raise CaptureError(f"{source} holds no JSON API.")
    origin = origin or max(found, key=lambda each: len(found[each]))
    ordered = sorted(found.get(origin, []), key=lambda exchange: exchange.started)
    exchanges = tuple(
        replace(each, ordinal=ordinal, answer=replace(each.answer, ordinal=ordinal))
        for ordinal, each in enumerate(ordered)
    )
    return Capture(origin, exchanges, dict(left_out))


def _body(content: Json) -> Json:
    text = content.get("text", "")
    raw = base64.b64decode(text) if content.get("encoding") == "base64" else text.encode()
    try:
        return decode_body(content.get("mimeType", ""), raw)
    except UnusableJsonError:
        return UNKNOWN
