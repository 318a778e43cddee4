"""HTTP requests and responses as plain values."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from http import HTTPStatus
from http.client import responses
from typing import TypeAlias

import msgspec

from tracetwin.capture.cookies import split_cookies
from tracetwin.values.data import Json

SOURCE_HEADER = "tracetwin-source"
REFUSAL_HEADER = "tracetwin-refusal"

_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")
_NAME = re.compile(r"[a-z0-9!#$%&'*+.^_`|~-]+")
_FRAMING = frozenset({"transfer-encoding", "connection"})
_REFUSAL_CHARACTERS = 500


@dataclass(slots=True)
class Request:
    method: str
    path: str  # still percent-encoded
    query: str = ""
    headers: dict[str, str] = field(default_factory=dict)  # by lower-case name
    body: bytes = b""
    scheme: str = "http"


@dataclass(slots=True)
class Response:
    status: int  # 0 to hang up without answering
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    delay: float = 0.0


# Work that takes long, or may wait for a file or a URL, and so must not run where other requests wait for it.
Later: TypeAlias = Callable[[], Response]


class Rejection(Exception):
    """A request that reaches no episode."""

    def __init__(self, status: int, code: str, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.headers = status, code, headers or {}

    def response(self) -> Response:
        problem = {
            "type": f"urn:tracetwin:refusal:{self.code}",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "detail": str(self),
            "code": self.code,
        }
        headers = {"content-type": "application/problem+json", SOURCE_HEADER: "refused"}
        headers[REFUSAL_HEADER] = refusal_line(self.code, str(self))
        return Response(self.status, headers | self.headers, msgspec.json.encode(problem))


def refusal_line(code: str, message: str) -> str:
    """A refusal in one line of ASCII, for a client that shows no body."""
    line = _CONTROLS.sub(" ", f"{code}: {message}").replace("…", "...")
    return line.encode("ascii", "backslashreplace").decode()[:_REFUSAL_CHARACTERS].rstrip()


def reason_of(status: int, refusal: str | None) -> str:
    """The status line's phrase, which most clients put in their exceptions."""
    phrase = responses.get(status, "")
    return f"{phrase} (tracetwin {_CONTROLS.sub(' ', refusal)})" if refusal else phrase


def json_response(value: Json, status: int = 200) -> Response:
    return Response(status, {"content-type": "application/json"}, msgspec.json.encode(value))


def encode_headers(response: Response) -> list[tuple[bytes, bytes]]:
    return [line for header in response.headers.items() for line in _encode_header(header)]


@lru_cache(maxsize=256)
def header_lines(header: tuple[str, str]) -> bytes:
    return b"".join([b"%b: %b\r\n" % line for line in _encode_header(header)])


def _encode_header(header: tuple[str, str]) -> list[tuple[bytes, bytes]]:
    """A header may repeat what a client once stored, so it is kept to one line."""
    name, value = header
    if name in _FRAMING or not _NAME.fullmatch(name):
        return []
    values = split_cookies(value) if name == "set-cookie" else [value]
    return [(name.encode(), _CONTROLS.sub(" ", text).strip().encode()) for text in values]


def require_method(request: Request, *methods: str) -> None:
    if request.method not in methods and not (request.method == "HEAD" and "GET" in methods):
        message = f"This path takes {' or '.join(methods)}."
        raise Rejection(405, "method-not-allowed", message, {"allow": ", ".join(methods)})
