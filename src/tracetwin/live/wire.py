"""One origin, and HTTP messages as they cross the wire to it."""

import re
import ssl
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar
from urllib.parse import urlsplit

import httpcore

from tracetwin.capture.compression import decompressed
from tracetwin.capture.urls import origin_of
from tracetwin.core.errors import TracetwinError
from tracetwin.values.data import UnusableJsonError
from tracetwin.values.limits import MIB

Headers = list[tuple[str, str]]

MAX_BODY_BYTES = 64 * MIB
TIMEOUT_SECONDS = 120
NETWORK_ERRORS = (
    OSError,
    httpcore.NetworkError,
    httpcore.ProtocolError,
    httpcore.TimeoutException,
    zlib.error,
)


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: Headers
    content: bytes = b""


@dataclass(frozen=True)
class Response:
    status: int  # 0 if none came
    reason: str
    headers: Headers
    content: bytes = b""
    is_cut: bool = False  # whether the content broke off, or was too long to keep


_Message = TypeVar("_Message", Request, Response)


class Reply:
    """An answer whose head has come."""

    def __init__(self, response: httpcore.Response, timeouts: dict[str, float | None]) -> None:
        self._response, self._timeouts = response, timeouts
        reason = response.extensions["reason_phrase"].decode("latin-1")
        self.head = Response(response.status, reason, as_text(response.headers))
        self.connection: httpcore.NetworkStream = response.extensions["network_stream"]

    def read(self) -> Response:
        content = bytearray()
        for piece in self._response.iter_stream():
            content += piece
            if len(content) > MAX_BODY_BYTES:
                return replace(self.head, is_cut=True)
        return unpacked(replace(self.head, content=bytes(content)))

    def stream(self) -> tuple[Response, Iterator[bytes]]:
        """The head and each piece of the content as it comes, both without a gzip encoding."""
        self._timeouts["read"] = None  # a watch may be silent for hours
        pieces = self._response.iter_stream()
        if header(self.head.headers, "content-encoding").lower() != "gzip":
            return self.head, pieces
        head = replace(self.head, headers=without(self.head.headers, "content-encoding", "content-length"))
        return head, map(zlib.decompressobj(zlib.MAX_WBITS | 16).decompress, pieces)


class Origin:
    """The only place that calls go to. No proxy setting or redirect is consulted."""

    def __init__(self, url: str) -> None:
        # The URL is not repeated in a message, since it may hold a password.
        if not (origin := origin_of(url)):
            raise TracetwinError("The application's URL must look like http://localhost:3000.")
        if not origin.isascii():
            raise TracetwinError("Write the application's host in its ASCII form, which starts with xn--.")
        self._parts = urlsplit(url)
        if "@" in self._parts.netloc:
            raise TracetwinError("The application's URL must not hold a user or password. Send a header.")
        self.url, self.path = origin, self._parts.path.rstrip("/")

    @contextmanager
    def open(self, request: Request) -> Iterator[Reply]:
        """Send on a new connection, so that a write is never lost on a stale one. Raises NETWORK_ERRORS."""
        headers = [
            ("Host", self.url.partition("://")[2]),
            *without(request.headers, "host", "content-length"),
        ]
        has_content = request.content or request.method in ("POST", "PUT", "PATCH")
        timeouts: dict[str, float | None] = dict.fromkeys(("connect", "read", "write"), TIMEOUT_SECONDS)
        with (
            httpcore.ConnectionPool(self._tls if self._parts.scheme == "https" else None) as pool,
            pool.stream(
                request.method,
                self.url,
                headers=as_bytes(headers),
                content=request.content if has_content else None,
                extensions={"target": request.target.encode(), "timeout": timeouts},
            ) as response,
        ):
            yield Reply(response, timeouts)

    def fetch(self, request: Request) -> Response:
        with self.open(request) as reply:
            return reply.read()

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()


def header(headers: Iterable[tuple[str, str]], name: str) -> str:
    return next((value for sent, value in headers if sent.lower() == name), "")


def without(headers: Iterable[tuple[str, str]], *names: str) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in names]


def as_text(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in headers]


def as_bytes(headers: Headers) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.strip(" \t").encode("latin-1", "replace")) for name, value in headers]


def unpacked(message: _Message) -> _Message:
    """Some servers compress without being asked. An encoding that cannot be undone is left on."""
    if not (encoding := header(message.headers, "content-encoding")):
        return message
    try:
        content = decompressed(encoding, message.content, MAX_BODY_BYTES)
    except UnusableJsonError:
        return message
    if len(content) > MAX_BODY_BYTES:
        return message
    headers = without(message.headers, "content-encoding", "content-length")
    return replace(message, headers=headers, content=content)


def cause_of(error: BaseException) -> str:
    if error.args and isinstance(error.args[0], BaseException):  # httpcore wraps the error that it met
        error = error.args[0]
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); SSL_CERT_FILE may name its issuer"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    # A parser's message goes on to quote the bytes, which may hold a credential.
    return re.split(r":? (?:bytearray\()?b['\"]", str(error))[0].rstrip(".") or type(error).__name__
