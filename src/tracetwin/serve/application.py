"""The application's own routes."""

from tracetwin.capture import GUARD_HEADER, call_headers, decode_body, drop_cache_busters, encode_body
from tracetwin.core.messages import Call
from tracetwin.engine.episode import Delivery, Episode, unusable_body
from tracetwin.serve.links import Links
from tracetwin.serve.wire import SOURCE_HEADER, Request, Response
from tracetwin.values.data import UnusableJsonError
from tracetwin.values.text import parse_query


def answer_route(episode: Episode, request: Request, path: str, links: Links) -> Response:
    answer, delay = _deliver(episode, request, path, links)
    headers = links.outward_headers(answer.headers)
    headers.pop(GUARD_HEADER, None)
    if answer.content_type:
        headers["content-type"] = answer.content_type
    headers[SOURCE_HEADER] = answer.source
    body = links.outward(encode_body(answer.content_type, answer.body, answer.headers))
    return Response(answer.status, headers, body, delay)


def _deliver(episode: Episode, request: Request, path: str, links: Links) -> Delivery:
    sent = drop_cache_busters(parse_query(request.query))
    query = tuple((name, links.inward(value)) for name, value in sent)
    headers = call_headers(request.headers.items())
    try:
        body = decode_body(request.headers.get("content-type", ""), request.body)
    except UnusableJsonError as error:
        return episode._refuse(None, Call(request.method, path, query, headers=headers), unusable_body(error))
    return episode._send(Call(request.method, path, query, links.inward(body), headers))
