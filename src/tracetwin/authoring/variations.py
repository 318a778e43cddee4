"""Calls that differ from a recorded one in one thing, as a careless client would send them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from tracetwin.core.messages import Call
from tracetwin.core.route import Route
from tracetwin.routes import fill, match_template
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json

_MAX_PLACES = 16  # of one body, the shallowest first
_ODD_TEXTS = ("", "x", "0", "-1")


def variations(route: Route, call: Call, query_names: Iterable[str]) -> Iterator[Call]:
    values = match_template(route.template, call.path) or {}
    for name in values:
        for text in ("x", "999999"):
            yield replace(call, path=fill(route.template, values | {name: text}))
    for name in dict.fromkeys([*dict(call.query), *query_names]):
        others = tuple(pair for pair in call.query if pair[0] != name)
        yield replace(call, query=others)
        yield from (replace(call, query=(*others, (name, text))) for text in _ODD_TEXTS)
    for pointer, value in islice(pointers.walk(call.body), _MAX_PLACES) if call.body is not ABSENT else ():
        is_element = isinstance(pointers.get(call.body, pointers.parent(pointer)), list) and pointer
        for other in (*(() if is_element else (ABSENT,)), None, *_unlike(value)):
            yield replace(call, body=pointers.put(call.body, pointer, other), raw=None)


def _unlike(value: Json) -> tuple[Json, ...]:
    """An empty value of the same type, and one of another type."""
    if isinstance(value, str):
        return "", 7
    if isinstance(value, dict | list):
        return type(value)(), "x"
    return ("x",) if isinstance(value, bool) or value is None else (-1, "x")
