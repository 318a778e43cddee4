"""One origin, and HTTP messages as they cross the wire to it."""

import http.client
import ssl
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from urllib.parse import urlsplit

from tracetwin.capture.urls import origin_of
from tracetwin.core.errors import TracetwinError
from tracetwin.values.limits import MIB

Headers = list[tuple[str, str]]

MAX_BODY_BYTES = 64 * MIB
TIMEOUT_SECONDS = 120
NETWORK_ERRORS = (OSError, http.client.HTTPException)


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


class _FinalResponse(http.client.HTTPResponse):
    def begin(self) -> None:
        """The standard library skips a 100, but takes "103 Early Hints" for the answer."""
        super().begin()
        while HTTPStatus.PROCESSING <= self.status < HTTPStatus.OK:
            self.headers = None  # type: ignore[assignment]  # which lets it begin again
            super().begin()


class Origin:
    """The only place that calls go to. No proxy setting or redirect is consulted."""

    def __init__(self, url: str) -> None:
        # The URL is not repeated in a message, since it may hold a password.
        if not (origin := origin_of(url)):
            raise TracetwinError("The application's URL must look like http://localhost:3000.")
        self._parts = urlsplit(url)
        if "@" in self._parts.netloc:
            raise TracetwinError("The application's URL must not hold a user or password. Send a header.")
        self.url, self.path = origin, self._parts.path.rstrip("/")

    def send(self, request: Request) -> tuple[http.client.HTTPConnection, http.client.HTTPResponse]:
        """Send on a new connection, so that a write is never lost on a stale one. The caller closes it."""
        host = self.url.partition("://")[2]
        if self._parts.scheme == "https":
            connection: http.client.HTTPConnection = http.client.HTTPSConnection(
                host, timeout=TIMEOUT_SECONDS, context=self._tls
            )
        else:
            connection = http.client.HTTPConnection(host, timeout=TIMEOUT_SECONDS)
        connection.response_class = _FinalResponse
        try:
            connection.putrequest(request.method, request.target, skip_accept_encoding=True)
            for name, value in request.headers:
                connection.putheader(name, value)
            if request.content or request.method in ("POST", "PUT", "PATCH"):
                connection.putheader("Content-Length", str(len(request.content)))
            connection.endheaders(request.content or None)
            return connection, connection.getresponse()
        except BaseException:
            connection.close()
            raise

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()


def header(headers: Iterable[tuple[str, str]], name: str) -> str:
    return next((value for each, value in headers if each.lower() == name), "")


def without(headers: Iterable[tuple[str, str]], *names: str) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in names]


def unpacked(response: Response) -> Response:
    """Some servers compress without being asked. An encoding that cannot be undone is left on."""
    if header(response.headers, "content-encoding").lower() not in ("gzip", "deflate"):
        return response
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        content = unpacker.decompress(response.content, MAX_BODY_BYTES)
    except zlib.error:
        return response
    if not unpacker.eof:
        return response
    headers = without(response.headers, "content-encoding", "content-length")
    return Response(response.status, response.reason, headers, content)


def cause_of(error: BaseException) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({error.verify_message}); SSL_CERT_FILE may name its issuer"
    return (error.strerror if isinstance(error, OSError) else None) or str(error) or type(error).__name__
