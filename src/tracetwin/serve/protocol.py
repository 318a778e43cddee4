"""Uvicorn's HTTP protocol, with a limit on a request's head and a short way for the usual request.

An ASGI task costs more than most answers do. A small request that waits for nothing is therefore answered as
soon as it is parsed. All else goes through uvicorn: streams, pipelines, slow readers, delays and closing.
"""

import asyncio
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from tracetwin.engine.faults import NO_ANSWER
from tracetwin.serve.asgi import OUTCOME, Application, request_of
from tracetwin.serve.wire import Rejection, Request, Response, encode_headers
from tracetwin.values.limits import KIB, MAX_HEAD_BYTES

_SMALL_BODY_BYTES = 64 * KIB


class Protocol(HttpToolsProtocol):
    def __init__(self, application: Application, **for_uvicorn: Any) -> None:
        super().__init__(**for_uvicorn)
        self._application = application
        self._head_bytes: int | None = 0  # None while a body is read
        self._request: Request | None = None  # the one being read, if it takes the short way

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._output = _Gathering(transport, self.loop)
        super().connection_made(cast(asyncio.Transport, self._output))

    def data_received(self, data: bytes) -> None:
        """The parser would keep a header of any length."""
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        super().data_received(data)
        if (self._head_bytes or 0) > MAX_HEAD_BYTES:
            self._reject_head()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        url = httptools.parse_url(self.url)
        request = request_of(self.parser.get_method().decode(), url.path, url.query or b"", self.headers)
        self._request = request if self._is_usual(request) else None
        if self._request is None:
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        if self._request is None:
            super().on_body(body)
        else:
            self._request.body += body

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        if self._request is not None:
            outcome = self._application.outcome_of(self._request)
            self._request = None
            if isinstance(outcome, Response) and not outcome.delay and outcome.status != NO_ANSWER:
                return self._write(outcome)
            self.scope["state"][OUTCOME] = outcome
            super().on_headers_complete()
        super().on_message_complete()

    def _is_usual(self, request: Request) -> bool:
        return (
            (self.cycle is None or self.cycle.response_complete)
            and not (self._output.pending or self.flow.write_paused)
            and not (self.expect_100_continue or self.parser.should_upgrade())
            and self.parser.should_keep_alive()
            and self.parser.get_http_version() == "1.1"
            and "transfer-encoding" not in request.headers
            and int(request.headers.get("content-length", 0)) <= _SMALL_BODY_BYTES
        )

    def _write(self, response: Response, *more: tuple[bytes, bytes]) -> None:
        headers = map(b": ".join, (*self.server_state.default_headers, *encode_headers(response), *more))
        status = STATUS_LINE.get(response.status) or b"HTTP/1.1 %d \r\n" % response.status
        self._output.write(b"%b%b\r\n\r\n%b" % (status, b"\r\n".join(headers), response.body))

    def _reject_head(self) -> None:
        message = f"A request's line and headers may take at most {MAX_HEAD_BYTES // KIB} KiB."
        self._write(Rejection(431, "headers-too-large", message).response(), (b"connection", b"close"))
        self.transport.close()


class _Gathering:
    """Sends what one turn of the loop wrote at its end, so that clients are woken once for many answers."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop = transport, loop
        self.pending: list[bytes] = []
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self.pending:
            self._loop.call_soon(self._flush)
        self.pending.append(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        pending, self.pending = self.pending, []
        if pending and not self._transport.is_closing():
            self._transport.write(b"".join(pending))
