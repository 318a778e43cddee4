"""Which headers are part of a call or an answer, and which belong to the connection or the client."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from tracetwin.capture.scrubbing.names import is_credential_header

_METHOD_OVERRIDES = ("x-http-method-override", "x-http-method", "x-method-override")

# These always tell one call from another. Any other header may merely differ between clients.
OUTCOME_HEADERS = frozenset(
    {
        "content-type",
        "if-match",
        "if-none-match",
        "if-unmodified-since",
        "prefer",
        "range",
        "range-unit",
        "x-amz-target",
        *_METHOD_OVERRIDES,
    }
)

_OF_THE_CONNECTION = re.compile(
    r"""
    accept-encoding | connection | content-(encoding|length) | expect | forwarded | host | http2-settings
    | keep-alive | priority | te | trailer | transfer-encoding | upgrade(-insecure-requests)? | via
    | (cf|proxy|sec|tracetwin|x-forwarded)-.* | (x-real|x-client|true-client)-ip
    """,
    re.VERBOSE,
)

# An answer keeps all but what is listed: applications name their totals and cursors as they like.
_NOISE = re.compile(
    r"""
    accept-ranges | age | alt-svc | cache-control | connection | date | expires | host | keep-alive
    | nel | p3p | pragma | priority | server | status | trailer | transfer-encoding | upgrade | vary | via
    | content-(digest|encoding|length|md5|type) | digest | repr-digest
    | (access-control|cf|cross-origin|proxy|sec|tracetwin)-.* | (.*-)?policy(-report-only)?
    | expect-ct | origin-agent-cluster | report-to | reporting-endpoints | strict-transport-security
    | timing-allow-origin | server-timing | trace(parent|state|response)
    | x-(amz-cf|amzn|aspnet|aspnetmvc|b3|cache|envoy|firefox|kong|vercel)(-.*)?
    | x-(content-type-options|dns-prefetch-control|download-options|frame-options|xss-protection)
    | x-(permitted-cross-domain-policies|powered-by|robots-tag|runtime|served-by|timer|ua-compatible)
    | .*(request|correlation|trace)-?id | .*(response|process|processing)-time | .*rate-?limit.*
    | .*cookie2? | .*authorization | authentication-info
    """,
    re.VERBOSE,
)
_NAME = re.compile(r"[a-z0-9!#$%&'*+.^_`|~-]+")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]+")


def joined(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Headers by lower-case name, fit to send again. HTTP/2's `:method` and the like are not headers."""
    headers: dict[str, str] = {}
    for name, value in pairs:
        name, value = name.lower(), _CONTROLS.sub(" ", value).strip()
        if _NAME.fullmatch(name):
            headers[name] = value if headers.get(name, value) == value else f"{headers[name]}, {value}"
    return headers


def call_headers(pairs: Iterable[tuple[str, str]], method: str = "") -> dict[str, str]:
    """The request headers that can change an outcome."""
    kept = tuple([pair for pair in pairs if pair[0].lower() in OUTCOME_HEADERS])
    return dict(_tidied(kept, method))


@lru_cache(maxsize=64)
def _tidied(pairs: tuple[tuple[str, str], ...], method: str) -> dict[str, str]:
    """A client sends the same few on every call."""
    headers = joined(pairs)
    if method in ("GET", "HEAD"):
        headers.pop("if-none-match", None)  # on a read it only asks whether the client's copy is current
    if headers.get("content-type", "").lower().startswith("multipart/form-data"):
        headers["content-type"] = "multipart/form-data"  # the boundary is new on every run
    return headers


def other_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """What `call_headers` leaves of joined headers, without credentials and those of the connection."""
    return {name: value for name, value in headers.items() if _is_other(name)}


@lru_cache(maxsize=1024)
def _is_other(name: str) -> bool:
    return not (name in OUTCOME_HEADERS or _OF_THE_CONNECTION.fullmatch(name) or is_credential_header(name))


def tunnelled_method(headers: Mapping[str, str]) -> str | None:
    """The write that a POST stands for, where a client can send no other method."""
    named = (headers.get(name, "").upper() for name in _METHOD_OVERRIDES)
    return next((method for method in named if method in ("PUT", "PATCH", "DELETE")), None)


def answer_headers(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The response headers that the application meant."""
    return {name: value for name, value in joined(pairs).items() if not _NOISE.fullmatch(name)}
