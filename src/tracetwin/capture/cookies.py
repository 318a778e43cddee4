"""The cookies that an answer sets. An answer holds them in one header, joined by commas."""

import re
from collections.abc import Iterable

_NEXT_COOKIE = re.compile(r"\n|,\s*(?=[^\s;,=]+=)")  # and not the comma in a date
_PAIR = re.compile(r"[\w.!#$%&'*+^`|~-]+=[!-+\--~]*", re.ASCII)
_LASTING = ("path=", "httponly")  # a twin has another host and scheme, and outlives any expiry
_EXPIRED = re.compile(r"max-age=(0|-.*)|expires=.*[ -](1970|70) .*")


def split_cookies(header: str) -> list[str]:
    """The value of each Set-Cookie line."""
    return [cookie.strip() for cookie in _NEXT_COOKIE.split(header) if cookie.strip()]


def lasting_cookies(headers: Iterable[tuple[str, str]]) -> str:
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
