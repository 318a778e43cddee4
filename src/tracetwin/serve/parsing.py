"""From a connection's bytes to requests, within limits. The `on_` methods are called by httptools."""

import re
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import quote

import httptools

from tracetwin.serve.wire import Rejection, Request
from tracetwin.values.limits import KIB, MAX_HEAD_BYTES, MAX_REQUEST_BYTES

# httptools knows a fixed list of methods, and an application may have others, such as LIST.
_USUAL_METHODS = (b"GET ", b"POST ", b"PUT ", b"PATCH ", b"DELETE ")
_METHOD = re.compile(rb"[\r\n]*([A-Za-z0-9!#$%&'*+.^_`|~-]{1,64}) ")


class Parser:
    """Delivers each request, or why there is none, with whether the connection may carry another."""

    def __init__(
        self,
        body_limit: Callable[[str], int],
        deliver: Callable[[tuple[Request | Rejection, bool]], None],
        let_continue: Callable[[], None],
    ) -> None:
        self._body_limit, self._deliver, self._let_continue = body_limit, deliver, let_continue
        self._parser: httptools.HttpRequestParser | None = httptools.HttpRequestParser(self)
        self.is_between_messages = False  # and not merely before the first
        self._in_message = False
        self._method = ""  # if httptools was given another in its place
        self._target = b""
        self._headers: dict[str, str] = {}
        self._request: Request | None = None  # once its head is read
        self._body = bytearray()
        self._other_bytes = 0  # since the last of a body: a head, or a chunk's trailers
        self._plain_head = b""  # that of a request whose upgrade is declined, until it is parsed again

    @property
    def held(self) -> int:
        """The bytes of the request that is not yet whole."""
        return len(self._body) + self._other_bytes

    def feed(self, data: bytes) -> None:
        self._other_bytes += len(data)
        if not (self._in_message or data.startswith(_USUAL_METHODS)) and (method := _METHOD.match(data)):
            self._method, data = method[1].decode(), b"POST " + data[method.end() :]
        while data and self._parser:
            try:
                self._parser.feed_data(data)
                break
            except httptools.HttpParserUpgrade as stop:
                # An offer of HTTP/2, as Java makes, stops the parser before the body.
                data, self._plain_head = self._plain_head + data[stop.args[0] :], b""
                self._parser = httptools.HttpRequestParser(self)
            except httptools.HttpParserError:
                self._reject(400, "malformed-request", "This is not a well-formed HTTP request.")
        if self._other_bytes > MAX_HEAD_BYTES:  # httptools would keep a header of any length
            message = f"A request's line and headers may take at most {MAX_HEAD_BYTES // KIB} KiB."
            self._reject(431, "headers-too-large", message)

    def close(self) -> None:
        self._parser, self._body, self._headers = None, bytearray(), {}
        self._other_bytes = 0

    def on_message_begin(self) -> None:
        self._in_message, self.is_between_messages = True, False
        self._target, self._headers = b"", {}

    def on_url(self, part: bytes) -> None:
        self._target += part

    def on_header(self, raw_name: bytes, raw_value: bytes) -> None:
        if self._request is None:  # or else it is a trailer
            name, value = _decoded(raw_name, raw_value)
            self._headers[name] = f"{self._headers[name]}, {value}" if name in self._headers else value

    def on_headers_complete(self) -> None:
        assert self._parser
        method = self._parser.get_method().decode()
        if "upgrade" in self._headers and self._parser.should_upgrade():
            self._plain_head = self._head_without_upgrade(method, self._parser.get_http_version())
            return
        target, method, self._method = self._target, self._method or method, ""
        if target.startswith(b"/"):
            path, _, query = target.partition(b"#")[0].partition(b"?")
        else:
            url = httptools.parse_url(target)
            path, query = url.path or b"/", url.query or b""
        self._request = Request(method, _ascii(path), _ascii(query), self._headers)
        self._other_bytes = 0
        if "expect" in self._headers and self._headers["expect"].lower() == "100-continue":
            self._let_continue()

    def on_body(self, chunk: bytes) -> None:
        assert self._request
        self._other_bytes = 0
        # Of a body that is too large, enough is kept to show that it is.
        if len(self._body) <= MAX_REQUEST_BYTES or len(self._body) <= self._body_limit(self._request.path):
            self._body += chunk

    def on_message_complete(self) -> None:
        assert self._parser
        request, self._request = self._request, None
        if request is None:
            return
        if self._body:
            request.body, self._body = bytes(self._body), bytearray()
        self._in_message, self.is_between_messages, self._other_bytes = False, True, 0
        self._deliver(
            (request, self._parser.should_keep_alive() and self._parser.get_http_version() == "1.1")
        )

    def _head_without_upgrade(self, method: str, version: str) -> bytes:
        lines = "".join(f"{name}: {value}\r\n" for name, value in self._headers.items() if name != "upgrade")
        return f"{method} {self._target.decode('latin-1')} HTTP/{version}\r\n{lines}\r\n".encode("latin-1")

    def _reject(self, status: int, code: str, message: str) -> None:
        self.close()
        self._deliver((Rejection(status, code, message), False))


@lru_cache(maxsize=64)
def _decoded(name: bytes, value: bytes) -> tuple[str, str]:
    """Clients repeat their headers, and the logs of all episodes then share one copy."""
    return name.decode("latin-1").lower(), value.decode("latin-1")


def _ascii(raw: bytes) -> str:
    return raw.decode() if raw.isascii() else quote(raw, safe=bytes(range(33, 127)))
