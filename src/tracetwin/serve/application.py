"""The application's own routes."""

from functools import lru_cache

import msgspec

from tracetwin.capture import GUARD_HEADER, call_headers, drop_cache_busters, encode_body, other_headers
from tracetwin.capture.bodies import read_sent_body
from tracetwin.core.messages import Answer, Call, is_json_type
from tracetwin.engine.answering import unusable_body
from tracetwin.engine.episode import Delivery, Episode
from tracetwin.serve.links import Links
from tracetwin.serve.wire import REFUSAL_HEADER, SOURCE_HEADER, Request, Response, refusal_line
from tracetwin.values.data import ABSENT, Blank, UnusableJsonError
from tracetwin.values.text import Query, parse_query


def answer_route(episode: Episode, request: Request, path: str, links: Links) -> Response:
    answer, delay = _deliver(episode, request, path, links)
    headers = links.outward_headers(answer.headers)
    headers.pop(GUARD_HEADER, None)
    if answer.content_type:
        headers["content-type"] = answer.content_type
    headers[SOURCE_HEADER] = answer.source
    if answer.refusal:
        headers[REFUSAL_HEADER] = refusal_line(answer.refusal.code, answer.refusal.message)
    return Response(answer.status, headers, links.outward(_encoded(answer)), delay)


def _deliver(episode: Episode, request: Request, path: str, links: Links) -> Delivery:
    query = _query(request.query, links) if request.query else ()
    headers = dict(_call_headers(*request.headers.items()))
    body = ABSENT
    try:
        if request.body:
            body = links.inward(read_sent_body(request.headers.get("content-type", ""), request.body))
    except UnusableJsonError as error:
        return episode._refuse(None, Call(request.method, path, query, headers=headers), unusable_body(error))
    if not (episode._mode.overrides or episode._model.choosing_headers):  # nothing reads the rest of the call
        return episode._send(Call(request.method, path, query, body, headers))
    others = other_headers(request.headers)
    return episode._send(Call(request.method, path, query, body, headers, others, request.body or None))


@lru_cache(maxsize=32)
def _call_headers(*headers: tuple[str, str]) -> dict[str, str]:
    """A client sends much the same on every call."""
    return call_headers(headers)


def _query(text: str, links: Links) -> Query:
    return tuple((name, links.inward(value)) for name, value in drop_cache_busters(parse_query(text)))


def _encoded(answer: Answer) -> bytes:
    """Nearly every answer is plain JSON, which msgspec writes several times faster."""
    is_plain = _is_utf8_json(answer.content_type) and GUARD_HEADER not in answer.headers
    if is_plain and not isinstance(answer.body, Blank):
        return msgspec.json.encode(answer.body)
    return encode_body(answer.content_type, answer.body, answer.headers)


@lru_cache(maxsize=256)
def _is_utf8_json(content_type: str) -> bool:
    lowered = content_type.lower()
    return is_json_type(lowered) and ("charset" not in lowered or "utf-8" in lowered)
