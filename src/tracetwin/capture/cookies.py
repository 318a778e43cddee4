"""The cookies that an answer sets. An answer holds them in one header, joined by commas."""

import re
from collections.abc import Iterable

from tracetwin.capture.scrubbing.names import Secrecy, secrecy
from tracetwin.capture.scrubbing.surroundings import signs_in_or_out
from tracetwin.core.messages import Call
from tracetwin.values import pointers

_NEXT_COOKIE = re.compile(r"\n|,\s*(?=[^\s;,=]+=)")  # and not the comma in a date
_PAIR = re.compile(r"[\w.!#$%&'*+^`|~-]+=[!-+\--~]*", re.ASCII)
_LASTING = ("path=", "httponly")  # a twin has another host and scheme, and outlives any expiry
_EXPIRED = re.compile(r"max-age=(0|-.*)|expires=.*[ -](1970|70) .*")


def split_cookies(header: str) -> list[str]:
    """The value of each Set-Cookie line."""
    return [cookie.strip() for cookie in _NEXT_COOKIE.split(header) if cookie.strip()]


def session_cookies(call: Call, headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The Set-Cookie header of an answer that a client may wait for. Other answers only renew a session."""
    cookies = _lasting_cookies(headers)
    return {"set-cookie": cookies} if cookies and _starts_or_ends_a_session(call) else {}


def _starts_or_ends_a_session(call: Call) -> bool:
    if signs_in_or_out(call) or re.search("[cx]srf|token", call.path, re.I):
        return True
    names = (pointers.last_name(at) for at, _ in pointers.leaves(call.body, arrays=False))
    return call.method == "POST" and any(secrecy(name) is Secrecy.ALWAYS for name in names)


def _lasting_cookies(headers: Iterable[tuple[str, str]]) -> str:
    """The cookies that response headers set, with the attributes that hold for a twin too."""
    cookies = []
    for header in (value for name, value in headers if name.lower() == "set-cookie"):
        for cookie in split_cookies(header):
            pair, *attributes = (part.strip() for part in cookie.split(";"))
            kept = [text for text in attributes if text.lower().startswith(_LASTING) and text.isprintable()]
            if any(_EXPIRED.fullmatch(text.lower()) for text in attributes):
                kept.append("Max-Age=0")
            if pair.startswith(("__Secure-", "__Host-")):
                kept.append("Secure")  # a browser drops it otherwise
            if _PAIR.fullmatch(pair):
                cookies.append("; ".join([pair, *kept]))
    return ", ".join(cookies)
