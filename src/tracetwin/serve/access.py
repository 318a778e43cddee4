"""Who may talk to the server.

A web page can make a browser call a loopback port, directly or through a name that it points there. Checking
`Origin` stops the first, and checking `Host` the second.
"""

import ipaddress
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from tracetwin.serve.wire import Rejection, Request, Response
from tracetwin.values.data import quoted

_AUTHORITY = re.compile(r"(?:([a-z0-9_.-]{1,253})|\[([0-9a-f:.]{2,45})\])(?::[0-9]{1,5})?", re.I | re.ASCII)


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost" or host.endswith(".localhost")


class Access:
    def __init__(self, hosts: Sequence[str], origins: Sequence[str]) -> None:
        self._hosts = [pattern.lower() for pattern in hosts]
        self._origins = [pattern.lower().rstrip("/") for pattern in origins]
        self._allows_host = lru_cache(256)(self._judge_host)

    def check(self, request: Request) -> None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self._allows_host(host):
            message = f"The Host {quoted(host)} is not allowed. Allow it with --allow-host."
            raise Rejection(403, "host-not-allowed", message)
        if origin is not None and not self._allows_origin(origin.lower(), host.lower()):
            message = f"The Origin {quoted(origin)} is not allowed. Allow it with --allow-origin."
            raise Rejection(403, "origin-not-allowed", message)

    def _judge_host(self, authority: str) -> bool:
        if not (name := _name_in(authority)):
            return False
        # An address cannot be pointed elsewhere, as a name can.
        return bool(is_loopback(name) or _address(name)) or any(fnmatchcase(name, p) for p in self._hosts)

    def _allows_origin(self, origin: str, host: str) -> bool:
        authority = origin.partition("://")[2]
        if authority == host or is_loopback(_name_in(authority)):
            return True
        return any(fnmatchcase(origin, pattern) for pattern in self._origins)


def preflight(request: Request) -> Response | None:
    """The answer to a browser that asks whether it may make a call."""
    method = request.headers.get("access-control-request-method")
    if request.method != "OPTIONS" or not method:
        return None
    headers = {"access-control-allow-methods": method, "access-control-max-age": "600"}
    if asked := request.headers.get("access-control-request-headers"):
        headers["access-control-allow-headers"] = asked
    return Response(204, headers)


def share(response: Response, origin: str) -> None:
    """Let a page of an allowed origin read the whole response."""
    response.headers |= {
        "access-control-expose-headers": ", ".join(response.headers),
        "access-control-allow-origin": origin,
        "access-control-allow-credentials": "true",
        "vary": "Origin",
    }


def _name_in(authority: str) -> str:
    match = _AUTHORITY.fullmatch(authority)
    return (match[1] or match[2]).lower() if match else ""


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
