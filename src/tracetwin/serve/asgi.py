"""A site as an ASGI application."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from tracetwin.engine.faults import NO_ANSWER
from tracetwin.serve.site import Site
from tracetwin.serve.wire import Later, Rejection, Request, Response, encode_headers

Event = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]

OUTCOME = "tracetwin.outcome"  # in a scope's state, if the site has handled the request already


class Application:
    def __init__(self, site: Site) -> None:
        self._site = site

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        outcome = scope.get("state", {}).get(OUTCOME) or await self._read_and_handle(scope, receive)
        if outcome is None:
            return
        response = outcome if isinstance(outcome, Response) else await _waited_for(outcome)
        if response.delay:
            with suppress(asyncio.CancelledError):  # a server that is stopping answers at once
                await asyncio.sleep(response.delay)
        if response.status == NO_ANSWER:
            return await _hang_up(receive, send)
        await send(
            {"type": "http.response.start", "status": response.status, "headers": encode_headers(response)}
        )
        await send({"type": "http.response.body", "body": response.body})

    def outcome_of(self, request: Request) -> Response | Later:
        try:
            return self._site.handle(request)
        except Exception:
            return _bug()

    async def _read_and_handle(self, scope: Event, receive: Receive) -> Response | Later | None:
        path = scope.get("raw_path") or quote(scope["path"]).encode()
        request = request_of(scope["method"], path, scope["query_string"], scope["headers"])
        body = await _read_body(receive, self._site.body_limit(request.path))
        return None if body is None else self.outcome_of(replace(request, body=body))


def request_of(method: str, path: bytes, query: bytes, raw_headers: Iterable[tuple[bytes, bytes]]) -> Request:
    headers: dict[str, str] = {}
    for raw_name, raw_value in raw_headers:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return Request(method, _ascii(path), _ascii(query), headers)


async def _waited_for(later: Later) -> Response:
    try:
        return await asyncio.to_thread(later)
    except Exception:
        return _bug()


def _bug() -> Response:
    """Not a refusal, and not the application's 500: nothing may learn from it."""
    logging.getLogger("tracetwin").exception("A bug in tracetwin stopped a request.")
    response = Rejection(500, "bug", "This is a bug in tracetwin. The server's log shows it.").response()
    response.headers["content-length"] = str(len(response.body))
    return response


def _ascii(raw: bytes) -> str:
    return raw.decode() if raw.isascii() else quote(raw, safe=bytes(range(33, 127)))


async def _read_body(receive: Receive, limit: int) -> bytes | None:
    """The body, or enough of it to show that it is too large. None if the client went away."""
    chunks, size = [], 0
    while True:
        event = await receive()
        if event["type"] == "http.disconnect":
            return None
        chunks.append(event.get("body", b""))
        size += len(chunks[-1])
        if size > limit or not event.get("more_body"):
            return b"".join(chunks)


async def _hang_up(receive: Receive, send: Send) -> None:
    """ASGI has no word for this. Uvicorn's `send` leads to the socket; elsewhere, the answer is cut short."""
    transport = getattr(getattr(send, "__self__", None), "transport", None)
    if transport is None:
        return await send(
            {"type": "http.response.start", "status": 504, "headers": [(b"content-length", b"1")]}
        )
    transport.close()
    while (await receive())["type"] != "http.disconnect":
        pass
