"""A reverse proxy on loopback that writes what passes through it to a HAR."""

import errno
import re
import selectors
import socket
import socketserver
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path

import h11
import httpcore

from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Exchange, may_write
from tracetwin.live.har import HarWriter
from tracetwin.live.rewriting import Rewriter
from tracetwin.live.wire import (
    MAX_BODY_BYTES,
    NETWORK_ERRORS,
    Headers,
    Origin,
    Reply,
    Request,
    Response,
    as_bytes,
    as_text,
    cause_of,
    header,
    unpacked,
)
from tracetwin.values.limits import KIB, MIB

# Told each exchange as it was written, without its secrets, or else what went wrong.
Watch = Callable[[Exchange | None, str], None]

_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?", re.I)
_CHUNK_BYTES = 64 * KIB
_POLL_SECONDS = 0.02


class _BadRequestError(Exception):
    """Its arguments are a status and a message."""


class Proxy(socketserver.ThreadingTCPServer):
    allow_reuse_address = sys.platform != "win32"  # where it would share a busy port
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, origin: Origin, port: int, har: HarWriter, watch: Watch) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            cause = "it is busy" if error.errno == errno.EADDRINUSE else cause_of(error)
            raise TracetwinError(f"Cannot listen on port {port}: {cause}. Choose one with --port.") from None
        self.origin, self.har, self.watch = origin, har, watch
        port = self.server_address[1]
        self.url = f"http://127.0.0.1:{port}"
        if origin.url in (self.url, f"http://localhost:{port}"):
            self.server_close()
            raise TracetwinError(f"{origin.url} is the proxy's own address. Choose another --port.")


@contextmanager
def recording(
    url: str, path: Path, *, scrub_fields: Sequence[str] = (), keep_fields: Sequence[str] = ()
) -> Iterator[Proxy]:
    """Record through a proxy on a free port. Raises TracetwinError at the end if a call was not written."""
    origin = Origin(url)
    with (
        HarWriter(path, origin.url, scrub_fields=scrub_fields, keep_fields=keep_fields) as har,
        Proxy(origin, 0, har, lambda exchange, problem: None) as proxy,
    ):
        threading.Thread(target=proxy.serve_forever, args=(_POLL_SECONDS,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
    har.check_nothing_lost()


class _Handler(socketserver.BaseRequestHandler):
    """One client's connection."""

    server: Proxy
    request: socket.socket

    def handle(self) -> None:
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=_CHUNK_BYTES)
        with suppress(OSError, h11.LocalProtocolError):  # a client that hangs up is no news
            try:
                while received := self._read_request():
                    self._pass_on(received)
                    if self._http.our_state is not h11.DONE:
                        return
                    self._http.start_next_cycle()
            except _BadRequestError as error:
                self._fail(*error.args)
            except h11.RemoteProtocolError as error:
                self._fail(error.error_status_hint, "This is not a well-formed HTTP request.")

    def _read_request(self) -> Request | None:
        head = self._next_event()
        if not isinstance(head, h11.Request):
            return None
        headers = as_text(head.headers.raw_items())
        # A page elsewhere could point its own name at this port, and reach the application through it.
        if not _LOOPBACK_HOST.fullmatch(header(headers, "host")):
            raise _BadRequestError(403, "Call this proxy as 127.0.0.1 or localhost.")
        if not head.target.startswith(b"/"):
            raise _BadRequestError(400, "This proxy takes the application's paths. Use it as the base URL.")
        _check_size(int(dict(head.headers).get(b"content-length", 0)))
        if self._http.they_are_waiting_for_100_continue:
            self._send(h11.InformationalResponse(status_code=100, headers=[], reason="Continue"))
        content = bytearray()
        while isinstance(event := self._next_event(), h11.Data):
            content += event.data
            _check_size(len(content))
        return Request(head.method.decode(), head.target.decode(), headers, bytes(content))

    def _next_event(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(self.request.recv(_CHUNK_BYTES))
        return event

    def _pass_on(self, received: Request) -> None:
        self._rewriter = Rewriter(self.server.origin.url, f"http://{header(received.headers, 'host')}")
        request = self._rewriter.inward(received)
        if header(received.headers, "sec-websocket-key"):
            request = replace(request, headers=[*request.headers, *_upgrading(received.headers)])
        started = time.time_ns()
        with ExitStack() as cleanup:
            try:
                reply = cleanup.enter_context(self.server.origin.open(request))
                whole = reply.read() if _is_short(request, reply.head) else None
            except NETWORK_ERRORS as error:
                return self._unanswered(request, started, error)
            if whole:
                self._relay(request, whole, started)
            elif reply.head.status == HTTPStatus.SWITCHING_PROTOCOLS:
                self._tunnel(reply)
            else:
                self._stream(request, reply, started)

    def _relay(self, request: Request, response: Response, started: int) -> None:
        # The exchange is in the file before the client can act on its answer.
        self._record(request, response, started, time.time_ns())
        content = self._rewriter.outward_body(response.headers, response.content)
        length = (
            str(len(content)) if _has_body(request, response) else header(response.headers, "content-length")
        )
        self._start(response, [("Content-Length", length)] if length else [])
        self._send(h11.Data(content))
        self._send(h11.EndOfMessage())

    def _stream(self, request: Request, reply: Reply, started: int) -> None:
        """Pass each piece on as it comes. Only the end waits until the exchange is in the file."""
        began, kept, is_whole = time.time_ns(), bytearray(), False
        head, pieces = reply.stream()

        def keeping() -> Iterator[bytes]:
            for piece in pieces:
                kept.extend(piece[: MAX_BODY_BYTES + 1 - len(kept)])
                yield piece

        try:
            self._start(head, [])
            for piece in self._rewriter.outward_stream(head.headers, keeping()):
                self._send(h11.Data(piece))
            is_whole = True
        except NETWORK_ERRORS:
            return  # one side broke off, and closing tells the other
        finally:
            is_kept = is_whole and len(kept) <= MAX_BODY_BYTES
            response = unpacked(replace(head, content=bytes(kept))) if is_kept else replace(head, is_cut=True)
            self._record(request, response, started, began)
        self._send(h11.EndOfMessage())

    def _tunnel(self, reply: Reply) -> None:
        """A WebSocket passes unrecorded."""
        headers = [*self._rewriter.outward_headers(reply.head.headers), *_upgrading(reply.head.headers)]
        self._send(h11.InformationalResponse(status_code=101, headers=as_bytes(headers)))
        application = reply.connection
        with selectors.DefaultSelector() as selector, suppress(*NETWORK_ERRORS):
            application.write(self._http.trailing_data[0])
            selector.register(application.get_extra_info("socket"), selectors.EVENT_READ, "application")
            selector.register(self.request, selectors.EVENT_READ, "client")
            ready = ["application"]  # frames may have been read along with its headers
            while True:
                if "client" in ready:
                    if not (frames := self.request.recv(_CHUNK_BYTES)):
                        return
                    application.write(frames)
                if "application" in ready:
                    with suppress(httpcore.ReadTimeout):
                        if not (frames := application.read(_CHUNK_BYTES, _POLL_SECONDS)):
                            return
                        self.request.sendall(frames)
                ready = [key.data for key, _ in selector.select()]

    def _record(self, request: Request, response: Response, started: int, ended: int) -> None:
        try:
            exchange = self.server.har.add(request, response, started, ended)
        except TracetwinError as error:
            return self.server.watch(None, str(error))
        self.server.watch(exchange, "")

    def _unanswered(self, request: Request, started: int, error: Exception) -> None:
        if may_write(request.method) and not isinstance(error, httpcore.ConnectError):
            self._record(request, Response(0, "", []), started, time.time_ns())  # it may have taken effect
        problem = f"{self.server.origin.url} did not answer: {cause_of(error)}."
        self.server.watch(None, problem)
        self._fail(502, problem)

    def _fail(self, status: int, message: str) -> None:
        content = f"tracetwin record: {message}\n".encode()
        headers = [
            ("Content-Type", "text/plain; charset=utf-8"),
            ("Content-Length", str(len(content))),
            ("Connection", "close"),
        ]
        self._send(h11.Response(status_code=status, headers=headers, reason=HTTPStatus(status).phrase))
        self._send(h11.Data(content))
        self._send(h11.EndOfMessage())

    def _start(self, response: Response, framing: Headers) -> None:
        headers = as_bytes([*self._rewriter.outward_headers(response.headers), *framing])
        reason = response.reason.encode("latin-1")
        self._send(h11.Response(status_code=response.status, headers=headers, reason=reason))

    def _send(self, event: h11.Event) -> None:
        self.request.sendall(self._http.send(event) or b"")


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise _BadRequestError(413, f"A request may take {MAX_BODY_BYTES // MIB} MiB.")


def _has_body(request: Request, response: Response) -> bool:
    return request.method != "HEAD" and response.status not in (204, 304)


def _is_short(request: Request, head: Response) -> bool:
    """Whether an answer is known to end soon. Any other may be a stream."""
    length = header(head.headers, "content-length")
    is_bounded = length.isdecimal() and int(length) <= MAX_BODY_BYTES
    return head.status != HTTPStatus.SWITCHING_PROTOCOLS and (is_bounded or not _has_body(request, head))


def _upgrading(headers: Headers) -> Headers:
    return [("Connection", "Upgrade"), ("Upgrade", header(headers, "upgrade"))]
