"""Origins, and query parameters that only defeat a cache."""

import re
from urllib.parse import urlsplit

from tracetwin.values.text import Query

_DEFAULT_PORTS = {"http": 80, "https": 443}

_BUSTER = re.compile(r"_*(cache[-_]?(bust|buster|busting|breaker)|no[-_]?cache|prevent[-_]?cache|bust)", re.I)
# These names could mean something, so they need a value that looks like `Date.now()` or `Math.random()`.
_POSSIBLE_BUSTER = re.compile(r"_+(dc|t|ts|r|v|time|timestamp|nonce)?|_*(cb|rand|random|rnd)|t|ts|r|v", re.I)
_NOW_OR_RANDOM = re.compile(r"1[0-9]{12}|0\.[0-9]{8,}")


def origin_of(url: str) -> str | None:
    """A web URL's scheme, host and port, in one spelling and without credentials."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not host or not host.isprintable():
        return None
    origin = f"{parts.scheme}://[{host}]" if ":" in host else f"{parts.scheme}://{host}"
    return origin if port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{origin}:{port}"


def drop_cache_busters(query: Query) -> Query:
    """A query without the parameters that clients add to make each URL new."""
    return tuple(pair for pair in query if not _busts_cache(*pair))


def _busts_cache(name: str, value: str) -> bool:
    if name == "_" or _BUSTER.fullmatch(name):
        return True
    if not value:
        return _NOW_OR_RANDOM.fullmatch(name) is not None
    return bool(_POSSIBLE_BUSTER.fullmatch(name) and _NOW_OR_RANDOM.fullmatch(value))
