"""Calls that the application would send elsewhere."""

from tracetwin.capture.redirects import with_other_ending
from tracetwin.core.messages import Answer, Call, Exchange, may_write
from tracetwin.core.route import Route
from tracetwin.twin.model import Model
from tracetwin.values.text import format_query


def to_other_ending(model: Model, call: Call) -> Answer | None:
    """For a path that lacks its route's trailing slash or has one too many, the redirect that was seen."""
    adds = not call.path.endswith("/")
    seen = [
        redirect
        for redirect in model.slash_redirects
        if redirect.adds_slash == adds and may_write(redirect.method) == may_write(call.method)
    ]
    if not seen or _is_routed(model, call, call.path):
        return None
    path = with_other_ending(call.path)
    if not _is_routed(model, call, path):
        return None
    redirect = next((redirect for redirect in seen if redirect.method == call.method), seen[0])
    location = (model.origin if redirect.is_absolute else "") + path + _query(call)
    return Answer(redirect.status, headers={"location": location}, source="state")


def _is_routed(model: Model, call: Call, path: str) -> bool:
    method = "GET" if call.method == "HEAD" else call.method
    match = model.router.match(Call(method, path, call.query, call.body, call.headers))
    return match is not None and (
        match[0].template.endswith("/") == path.endswith("/") or "+}" in match[0].template
    )


def to_new_address(model: Model, route: Route, call: Call) -> Answer | None:
    """For a route that has moved, as from `/v1/items/7` to `/v2/items/7`, the redirect of any call."""
    recorded = [model.exchanges[ordinal] for ordinal in route.ordinals]
    # A read's temporary redirect, as of `/releases/latest`, depends on the state.
    statuses = (301, 307, 308) if may_write(call.method) else (301, 308)
    if not recorded or any(exchange.answer.status not in statuses for exchange in recorded):
        return None
    moves = set(map(_move, recorded))
    if len(moves) != 1 or not (move := moves.pop()) or not f"{call.path}/".startswith(f"{move[0]}/"):
        return None
    location = move[1] + call.path.removeprefix(move[0]) + _query(call)
    return Answer(recorded[0].answer.status, headers={"location": location}, ordinal=recorded[0].ordinal)


def _move(exchange: Exchange) -> tuple[str, str] | None:
    """The start of the path, and what the location has in its place."""
    location, _, query = exchange.answer.headers.get("location", "").partition("?")
    if not location or f"?{query}".rstrip("?") != _query(exchange.call):
        return None
    old, new = exchange.call.path.split("/"), location.split("/")
    while len(old) > 1 and len(new) > 1 and old[-1] == new[-1]:
        del old[-1], new[-1]
    return "/".join(old), "/".join(new)


def _query(call: Call) -> str:
    return f"?{format_query(call.query)}" if call.query else ""
