"""Uvicorn's HTTP protocol, with a limit on heads, no upgrades, and a short way for the usual request.

An ASGI task costs more than most answers do. A small request that waits for nothing is therefore answered as
soon as it is parsed. All else goes through uvicorn: streams, pipelines, slow readers, delays and closing.
"""

import asyncio
from typing import Any, cast

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from tracetwin.engine.faults import NO_ANSWER
from tracetwin.serve.asgi import OUTCOME, Application, request_of
from tracetwin.serve.gathering import Gathering
from tracetwin.serve.wire import Rejection, Request, Response, encode_headers
from tracetwin.values.limits import KIB, MAX_HEAD_BYTES

_SMALL_BODY_BYTES = 64 * KIB


class Protocol(HttpToolsProtocol):
    def __init__(self, application: Application, **for_uvicorn: Any) -> None:
        super().__init__(**for_uvicorn)
        self._application = application
        self._head_bytes: int | None = 0  # None while a body is read
        self._request: Request | None = None  # the one being read, if it takes the short way
        self._plain_head = b""  # that of a request whose upgrade is declined, until it is parsed again

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._output = Gathering(transport, self.loop)
        super().connection_made(cast(asyncio.Transport, self._output))

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        try:
            while data:
                data = self._parse(data)
        except httptools.HttpParserError:
            return self.send_400_response("This is not a well-formed HTTP request.")
        if (self._head_bytes or 0) > MAX_HEAD_BYTES:  # the parser would keep a header of any length
            self._reject_head()

    def _parse(self, data: bytes) -> bytes:
        """What must be parsed again. An offer of HTTP/2, as Java makes, stops the parser before the body."""
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as stop:
            head, self._plain_head = self._plain_head, b""
            self.parser = httptools.HttpRequestParser(self)
            return head + data[stop.args[0] :]
        return b""

    def _head_without_upgrade(self) -> bytes:
        version = self.parser.get_http_version().encode()
        headers = b"".join(b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade")
        return b"%b %b HTTP/%b\r\n%b\r\n" % (self.parser.get_method(), self.url, version, headers)

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        if self.parser.should_upgrade() and b"upgrade" in dict(self.headers):
            self._plain_head = self._head_without_upgrade()
            return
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
        if self._plain_head:
            return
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
            and not self.expect_100_continue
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
