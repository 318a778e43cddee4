"""A site as an ASGI application."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from tracetwin.engine.faults import NO_ANSWER
from tracetwin.serve.site import Site
from tracetwin.serve.wire import Rejection, Request, Response, encode_headers

Event = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Event]]
Send = Callable[[Event], Awaitable[None]]


class Application:
    def __init__(self, site: Site) -> None:
        self._site = site

    async def __call__(self, scope: Event, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request = _request_of(scope)
        body = await _read_body(receive, self._site.body_limit(request.path))
        if body is None:
            return
        request.body = body
        response = await self._respond(request)
        if response.delay:
            with suppress(asyncio.CancelledError):  # a server that is stopping answers at once
                await asyncio.sleep(response.delay)
        if response.status == NO_ANSWER:
            return await _hang_up(receive, send)
        await send(
            {"type": "http.response.start", "status": response.status, "headers": encode_headers(response)}
        )
        await send({"type": "http.response.body", "body": response.body})

    async def _respond(self, request: Request) -> Response:
        try:
            outcome = self._site.handle(request)
            return outcome if isinstance(outcome, Response) else await asyncio.to_thread(outcome)
        except Exception:
            # Not a refusal, and not the application's 500: nothing may learn from it.
            logging.getLogger("tracetwin").exception("A bug in tracetwin stopped a request.")
            return Rejection(500, "bug", "This is a bug in tracetwin. The server's log shows it.").response()


def _request_of(scope: Event) -> Request:
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    path = scope.get("raw_path") or quote(scope["path"]).encode()
    return Request(scope["method"], _ascii(path), _ascii(scope["query_string"]), headers)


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
