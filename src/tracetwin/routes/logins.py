"""Routes that only sign a client in or out. A twin accepts any credential, so they change nothing in it."""

import re
from collections.abc import Sequence

from tracetwin.capture.scrubbing.names import Secrecy, is_id, parameter_secrecy, secrecy, squashed
from tracetwin.core.messages import Exchange
from tracetwin.core.route import Route
from tracetwin.routes.selectors import action_name
from tracetwin.routes.spellings import is_plural
from tracetwin.routes.templates import segments
from tracetwin.values import pointers
from tracetwin.values.data import Json

_WAY_IN = re.compile(
    r"""
    (users?|admin)? (login|logon|signin|auth|authenticate|authentication)
      (with|by)? (password|local|refresh|user)?
    | (api)? (oauth2?|access|auth|refresh|get|create)? (token|session|jwt)s? (auth|refresh)? | refresh
    """,
    re.VERBOSE,
)
_WAY_OUT = re.compile(r"(users?)?(log(out|off)|signout)")
# What may follow the way in, to say how it is taken: `/sign-in/email`, `/jwt/create`.
_MANNER = re.compile(r"e?mail|username|password|local|ldap|credentials|create|obtain")
_ACCOUNT = re.compile(r"(user|account|client)(name|id)?|name|login|email(address)?|identi(ty|fier)")


def find_logins(routes: Sequence[Route], exchanges: Sequence[Exchange]) -> set[str]:
    """The tools that sign in or out. Tokens or sessions that other routes read are entities instead."""
    return {
        route.tool
        for route in routes
        if route.method == "POST"
        and _signs(route, [exchanges[ordinal] for ordinal in route.ordinals])
        and not any(_reads_what_it_makes(other, route) for other in routes)
    }


def _signs(route: Route, recorded: list[Exchange]) -> bool:
    name = _name_of(route)
    if _WAY_OUT.fullmatch(name):
        return True
    return bool(_WAY_IN.fullmatch(name)) and any(
        _holds(exchange.call.body, Secrecy.ALWAYS) or _holds(exchange.answer.body, Secrecy.TOKEN)
        for exchange in recorded
    )


def _name_of(route: Route) -> str:
    """The words of the operation, or of the last segment that tells what the route does."""
    if operation := action_name(route.selector):
        return squashed(operation)
    *_, before, last = "", *segments(route.template.rstrip("/"))
    is_manner = _MANNER.fullmatch(last) and not is_plural(before)
    if is_manner or (before == "login" and "{" in last):
        return squashed(before)
    return "" if "{" in last else squashed(last.partition(".")[0])


def _holds(body: Json, least: Secrecy) -> bool:
    leaves = pointers.leaves(body)
    return any(isinstance(value, str) and secrecy(pointers.last_name(at)) >= least for at, value in leaves)


def _reads_what_it_makes(other: Route, route: Route) -> bool:
    path, other_path = route.template.rstrip("/"), other.template.rstrip("/")
    is_list = other_path == path and path.endswith("s")
    return other.method == "GET" and (is_list or other_path.startswith(path + "/{"))


def credential_members(recorded: Sequence[Exchange], *, of_login: bool) -> list[str]:
    """Where a route's bodies hold a credential.

    In a login the account's name is part of that, unless the answer tells about the account.
    """
    found: dict[str, None] = {}
    anonymous = of_login and not any(map(_tells_of_the_account, recorded))
    for exchange in recorded:
        for at, value in pointers.leaves(exchange.call.body, arrays=False):
            name = pointers.last_name(at)
            is_secret = parameter_secrecy(name) if of_login else secrecy(name) is Secrecy.ALWAYS
            if isinstance(value, str) and (is_secret or (anonymous and _ACCOUNT.fullmatch(squashed(name)))):
                found[at] = None
    return list(found)


def _tells_of_the_account(exchange: Exchange) -> bool:
    names = (pointers.last_name(at) for at, _ in pointers.walk(exchange.answer.body))
    return exchange.succeeded and any(is_id(name) or _ACCOUNT.fullmatch(squashed(name)) for name in names)
