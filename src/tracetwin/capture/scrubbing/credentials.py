"""The credentials in an entry's headers and cookies.

They never enter an exchange, but a body may repeat one under a name that gives nothing away.
"""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from tracetwin.capture.members import object_at, pairs_at, text_at
from tracetwin.capture.scrubbing.names import COOKIE_HEADERS, is_credential_header
from tracetwin.core.messages import Capture
from tracetwin.values.data import JsonObject


@dataclass(frozen=True)
class UnscrubbedCapture(Capture):
    """A capture as it was read. `scrub` uses its credentials and returns a capture without them."""

    credentials: tuple[tuple[str, str], ...] = field(default=(), repr=False, compare=False)


def credentials_of(entry: JsonObject) -> Iterator[tuple[str, str]]:
    """Each possible credential as its place, such as "cookie sid", and its value."""
    for side in (object_at(entry, "request"), object_at(entry, "response")):
        for name, value in pairs_at(side, "cookies"):
            yield _cookie(name, value)
        for name, value in pairs_at(side, "headers"):
            if is_credential_header(name):
                yield from _in_header(name.lower(), value.strip())
    url = text_at(object_at(entry, "request"), "url")
    if "@" in url and (password := _url_password(url)):
        yield "URL password", password


def _in_header(name: str, value: str) -> Iterator[tuple[str, str]]:
    if name in COOKIE_HEADERS:
        # Firefox joins the lines of Set-Cookie, whose attributes follow the first semicolon.
        pairs = value.split(";") if name == "cookie" else [line.split(";")[0] for line in value.split("\n")]
        yield from (_cookie(*pair.partition("=")[::2]) for pair in pairs)
    elif name.endswith("authorization"):
        scheme, _, token = value.partition(" ")
        yield f"header {name}", token.strip() or scheme
        if scheme.lower() == "basic" and (password := _basic_password(token)):
            yield f"header {name}", password
    else:
        yield f"header {name}", value


def _cookie(name: str, value: str) -> tuple[str, str]:
    return f"cookie {name.strip()}", unquote(value.strip().strip('"'))


def _basic_password(token: str) -> str:
    try:
        user, _, password = base64.b64decode(token).decode().partition(":")
    except ValueError:
        return ""
    return password or user  # an API key is often sent as the user, with no password


def _url_password(url: str) -> str:
    try:
        return unquote(urlsplit(url).password or "")
    except ValueError:
        return ""
