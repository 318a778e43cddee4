"""The little that a recording proxy changes, so that its client stays with it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote

from tracetwin.live.wire import Headers, Request, header, without

HOP_BY_HOP = (
    "connection",
    "content-length",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
)

_TEXT = re.compile(r"text/|json|xml|javascript|x-www-form-urlencoded", re.I)
# What would make an origin the start of another: a longer host, or a port.
_ENDS = rb"(?![A-Za-z0-9_-]|\.[A-Za-z0-9]|(?::|%3A)[0-9])"
_LOOKAHEAD = 4  # the most bytes that `_ENDS` reads


def forwarded(headers: Headers) -> Headers:
    """A request's headers for the application. Only an uncompressed answer can have its links changed."""
    return without(_end_to_end(headers), "host", "expect", "accept-encoding")


def _end_to_end(headers: Headers) -> Headers:
    """`Connection` names further headers that are for the next hop alone (RFC 9110, 7.6.1)."""
    named = " ".join(value for name, value in headers if name.lower() == "connection")
    return without(headers, *HOP_BY_HOP, *named.lower().replace(",", " ").split())


@dataclass(frozen=True)
class Rewriter:
    application: str  # the two origins
    proxy: str

    def inward(self, request: Request) -> Request:
        """The request as it would be, had the client called the application itself."""
        headers = forwarded(request.headers)
        return Request(
            request.method,
            _swapped_text(request.target, self.proxy, self.application),
            [(name, _swapped_text(value, self.proxy, self.application)) for name, value in headers],
            _swapped_body(request.headers, request.content, self.proxy, self.application),
        )

    def outward_headers(self, headers: Headers) -> Headers:
        kept = without(_end_to_end(headers), "strict-transport-security", "alt-svc")
        return [(name, self._outward_header(name.lower(), value)) for name, value in kept]

    def outward_body(self, headers: Headers, content: bytes) -> bytes:
        return _swapped_body(headers, content, self.application, self.proxy)

    def outward_stream(self, headers: Headers, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """Of each piece, only an end that may be part of a link waits for the next."""
        held = b""
        for piece in pieces:
            content = held + piece
            end = _start_of_open_link(content, self.application) if _is_text(headers) else len(content)
            ready, held = content[:end], content[end:]
            if ready:
                yield self.outward_body(headers, ready)
        if held:
            yield self.outward_body(headers, held)

    def _outward_header(self, name: str, value: str) -> str:
        value = re.sub(r"[\r\n]+", " ", value)
        if name == "set-cookie":
            return _for_loopback(value)
        swapped = _swapped_text(value, self.application, self.proxy)
        # Another site, such as a sign-in service, knows the application only by its own address.
        return value if name == "location" and not swapped.startswith((self.proxy, "/")) else swapped


def _for_loopback(cookie: str) -> str:
    """A cookie that a client will send back to plain HTTP on this machine."""
    pair, *attributes = (part.strip() for part in cookie.split(";"))
    # Browsers drop a cookie with such a name unless it is secure, and they take loopback to be so.
    stays_secure = pair.startswith(("__Secure-", "__Host-"))
    dropped = ("domain=",) if stays_secure else ("domain=", "secure", "samesite=none", "partitioned")
    return "; ".join([pair, *(named for named in attributes if not named.lower().startswith(dropped))])


def _swapped_body(headers: Headers, content: bytes, old: str, new: str) -> bytes:
    return _swapped(content, old, new) if _is_text(headers) else content


def _is_text(headers: Headers) -> bool:
    return bool(_TEXT.search(header(headers, "content-type"))) and not header(headers, "content-encoding")


def _start_of_open_link(content: bytes, origin: str) -> int:
    """From where on the content may, or may not, go on to spell the origin. Its length if nowhere."""
    spellings = _spellings(origin)
    for start in range(max(0, len(content) - max(map(len, spellings)) - _LOOKAHEAD), len(content)):
        tail = content[start:]
        for spelling in spellings:
            is_undecided = tail.startswith(spelling) and tail[len(spelling) :] in (
                b".",
                b":",
                b"%",
                b"%3",
                b"%3A",
            )
            if is_undecided or spelling.startswith(tail):
                return start
    return len(content)


def _swapped_text(text: str, old: str, new: str) -> str:
    return _swapped(text.encode("latin-1"), old, new).decode("latin-1")


def _swapped(content: bytes, old: str, new: str) -> bytes:
    for before, after in zip(_spellings(old), _spellings(new), strict=True):
        content = re.sub(re.escape(before) + _ENDS, after.replace(b"\\", rb"\\"), content)
    return content


def _spellings(origin: str) -> list[bytes]:
    """Plain, as PHP writes it in JSON, and inside a query."""
    return [spelling.encode() for spelling in (origin, origin.replace("/", r"\/"), quote(origin, safe=""))]
