"""A reverse proxy on loopback that writes what passes through it to a HAR."""

import errno
import http.client
import re
import selectors
import socket
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import WRITE_METHODS
from tracetwin.live.har import HarWriter
from tracetwin.live.rewriting import Rewriter
from tracetwin.live.wire import (
    MAX_BODY_BYTES,
    NETWORK_ERRORS,
    Headers,
    Origin,
    Request,
    Response,
    cause_of,
    header,
    unpacked,
)
from tracetwin.values.limits import KIB, MIB

Watch = Callable[[Request, int, str], None]  # told each request, its status, and what went wrong if anything

_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?", re.I)
_TARGET = re.compile(r"/[!-~]*")
_CHUNK_BYTES = 64 * KIB


class _BadRequestError(Exception):
    """Its arguments are a status and a message."""


class Proxy(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, origin: Origin, port: int, har: HarWriter, watch: Watch) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            cause = "it is busy" if error.errno == errno.EADDRINUSE else cause_of(error)
            raise TracetwinError(f"Cannot listen on port {port}: {cause}. Choose one with --port.") from None
        self.origin, self.har, self.watch = origin, har, watch
        self.url = f"http://127.0.0.1:{self.server_port}"
        if origin.url in (self.url, f"http://localhost:{self.server_port}"):
            self.server_close()
            raise TracetwinError(f"{origin.url} is the proxy's own address. Choose another --port.")

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), NETWORK_ERRORS):  # a client that hangs up is no news
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Proxy

    def __getattr__(self, name: str) -> Callable[[], None]:
        if name.startswith("do_"):  # every method is passed on
            return self._pass_on
        raise AttributeError(name)

    def log_message(self, format: str, *args: Any) -> None:
        """The watcher is told instead."""

    def _pass_on(self) -> None:
        try:
            received = self._read_request()
        except _BadRequestError as error:
            return self._fail(*error.args)
        self._rewriter = Rewriter(self.server.origin.url, f"http://{self.headers['Host']}")
        request = self._rewriter.inward(received)
        if upgrade := self.headers["Upgrade"] if self.headers["Sec-WebSocket-Key"] else None:
            request = replace(request, headers=[*request.headers, *_upgrading(upgrade)])
        started = time.time_ns()
        try:
            connection, reply = self.server.origin.send(request)
        except (*NETWORK_ERRORS, ValueError) as error:
            return self._unanswered(request, started, error)
        with closing(connection), closing(reply):
            if reply.status == 101:
                return self._tunnel(connection.sock, reply)
            self._relay(request, started, reply)

    def _read_request(self) -> Request:
        # A page elsewhere could point its own name at this port, and reach the application through it.
        if not _LOOPBACK_HOST.fullmatch(self.headers["Host"] or ""):
            raise _BadRequestError(403, "Call this proxy as 127.0.0.1 or localhost.")
        if not _TARGET.fullmatch(self.path):
            raise _BadRequestError(400, "This proxy takes the application's paths. Use it as the base URL.")
        if "chunked" in (self.headers["Transfer-Encoding"] or "").lower():
            content = self._read_chunks()
        else:
            content = self._read(self.headers["Content-Length"] or "0", 10, MAX_BODY_BYTES)
        return Request(self.command, self.path, self.headers.items(), content)

    def _read_chunks(self) -> bytes:
        content = bytearray()
        while chunk := self._read(self._line().partition(";")[0], 16, MAX_BODY_BYTES - len(content)):
            content += chunk
            self._line()
        while self._line():
            pass  # trailers
        return bytes(content)

    def _line(self) -> str:
        return self.rfile.readline(_CHUNK_BYTES).decode("latin-1").strip()

    def _read(self, spelled: str, base: int, limit: int) -> bytes:
        try:
            length = int(spelled, base)
        except ValueError:
            length = -1
        if length > limit:
            raise _BadRequestError(413, f"A request may take {MAX_BODY_BYTES // MIB} MiB.")
        if length < 0 or len(content := self.rfile.read(length)) < length:
            raise _BadRequestError(400, "The request's body is not as long as it says.")
        return content

    def _relay(self, request: Request, started: int, reply: http.client.HTTPResponse) -> None:
        response = Response(reply.status, reply.reason, reply.getheaders())
        endless = header(response.headers, "content-type").startswith("text/event-stream")
        try:
            content = b"" if endless else reply.read(MAX_BODY_BYTES)
            if not endless and len(content) < MAX_BODY_BYTES and reply.length:
                raise http.client.IncompleteRead(content, reply.length)
        except NETWORK_ERRORS as error:
            return self._unanswered(request, started, error)
        streams = endless or len(content) == MAX_BODY_BYTES
        if not streams:
            response = unpacked(replace(response, content=content))
        # The exchange is in the file before the client can act on its answer.
        self._record(request, response, started)
        headers = self._rewriter.outward_headers(response.headers)
        if streams:
            self._start(response, [*headers, ("Connection", "close")])
            self.wfile.write(content)
            while chunk := reply.read1(_CHUNK_BYTES):
                self.wfile.write(chunk)
        elif request.method == "HEAD" or response.status in (204, 304):
            length = header(response.headers, "content-length")
            self._start(response, [*headers, ("Content-Length", length)] if length else headers)
        else:
            content = self._rewriter.outward_body(response.headers, response.content)
            self._start(response, [*headers, ("Content-Length", str(len(content)))])
            self.wfile.write(content)

    def _tunnel(self, upstream: socket.socket, reply: http.client.HTTPResponse) -> None:
        """A WebSocket passes unrecorded."""
        headers = self._rewriter.outward_headers(reply.getheaders())
        self._start(Response(101, reply.reason, []), [*headers, *_upgrading(reply.headers["Upgrade"] or "")])
        self.close_connection = True
        upstream.setblocking(False)
        with suppress(OSError):  # frames that were read along with the headers
            self.wfile.write(reply.fp.read1(_CHUNK_BYTES))
        upstream.setblocking(True)
        with selectors.DefaultSelector() as selector:
            selector.register(upstream, selectors.EVENT_READ, (upstream, self.connection))
            selector.register(self.connection, selectors.EVENT_READ, (self.connection, upstream))
            while True:
                for ready, _ in selector.select():
                    source, sink = ready.data
                    if not (chunk := source.recv(_CHUNK_BYTES)):
                        return
                    sink.sendall(chunk)

    def _record(self, request: Request, response: Response, started: int, problem: str = "") -> None:
        try:
            self.server.har.add(request, response, started, time.time_ns())
        except TracetwinError as error:
            problem = str(error)
        self.server.watch(request, response.status, problem)

    def _unanswered(self, request: Request, started: int, error: Exception) -> None:
        problem = f"{self.server.origin.url} did not answer: {cause_of(error)}."
        if request.method in WRITE_METHODS and not isinstance(error, ConnectionRefusedError):
            self._record(request, Response(0, "", []), started, problem)  # it may have taken effect
        else:
            self.server.watch(request, 0, problem)
        self._fail(502, problem)

    def _fail(self, status: int, message: str) -> None:
        content = f"tracetwin record: {message}\n".encode()
        headers = [("Content-Type", "text/plain; charset=utf-8"), ("Content-Length", str(len(content)))]
        self._start(Response(status, self.responses[status][0], []), [*headers, ("Connection", "close")])
        self.wfile.write(content)

    def _start(self, response: Response, headers: Headers) -> None:
        self.send_response_only(response.status, response.reason)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()


def _upgrading(protocol: str) -> Headers:
    return [("Connection", "Upgrade"), ("Upgrade", protocol)]
