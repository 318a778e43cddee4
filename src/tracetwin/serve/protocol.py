"""Uvicorn's HTTP protocol, with a limit on a request's head and one packet for a small response."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from tracetwin.serve.wire import Rejection, encode_headers
from tracetwin.values.limits import KIB, MAX_HEAD_BYTES


class Protocol(HttpToolsProtocol):
    _head_bytes: int | None = 0  # None while a body is read

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(cast(asyncio.Transport, _Gathering(transport, self.loop)))

    def data_received(self, data: bytes) -> None:
        """The parser would keep a header of any length."""
        if self._head_bytes is not None:
            self._head_bytes += len(data)
        super().data_received(data)
        if (self._head_bytes or 0) > MAX_HEAD_BYTES:
            self._reject_head()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()

    def _reject_head(self) -> None:
        message = f"A request's line and headers may take at most {MAX_HEAD_BYTES // KIB} KiB."
        response = Rejection(431, "headers-too-large", message).response()
        headers = b"".join(b"%b: %b\r\n" % header for header in encode_headers(response))
        status = b"HTTP/1.1 431 Request Header Fields Too Large\r\nconnection: close\r\n"
        self.transport.write(status + headers + b"\r\n" + response.body)
        self.transport.close()


class _Gathering:
    """Sends what one turn of the loop wrote together. Uvicorn writes a head and a body apart."""

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop = transport, loop
        self._pending: list[bytes] = []
        self.is_closing = transport.is_closing

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if not self._pending:
            self._loop.call_soon(self._flush)
        self._pending.append(data)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        pending, self._pending = self._pending, []
        if pending and not self._transport.is_closing():
            self._transport.write(b"".join(pending))
