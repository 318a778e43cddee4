"""A call as one JSON value, so that a pointer (a *slot*) can name anything in it.

{"path": {"id": "7"}, "query": {"tag": ["a", "b"]}, "headers": {"if-match": "3"}, "body": {"title": "Tides"}}
"""

from collections.abc import Callable, Iterator, Mapping

from tracetwin.capture import call_headers
from tracetwin.core.messages import Call
from tracetwin.core.route import Route
from tracetwin.routes import fill
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, as_text

Draft = JsonObject


def draft_of(call: Call, path_values: dict[str, str]) -> Draft:
    query: JsonObject = {}
    for name in dict.fromkeys(name for name, _ in call.query):
        values = [value for other, value in call.query if other == name]
        query[name] = values if len(values) > 1 else values[0]
    draft: Draft = {"path": path_values, "query": query, "headers": call.all_headers}
    return draft if call.body is ABSENT else draft | {"body": call.body}


def call_of(route: Route, draft: Draft) -> Call:
    path = fill(route.template, {name: as_text(value) for name, value in draft["path"].items()})
    query = tuple(
        (name, as_text(value))
        for name, given in draft["query"].items()
        for value in (given if isinstance(given, list) else [given])
    )
    headers = draft["headers"]
    if "body" in draft and "content-type" not in headers:
        headers = headers | {"content-type": "application/json"}
    deciding = call_headers(headers.items())
    others = {name: value for name, value in headers.items() if name not in deciding}
    return Call(route.method, path, query, draft.get("body", ABSENT), deciding, others)


def put(draft: Draft, slot: str, value: Json) -> Draft:
    """A copy with the value at a slot. ABSENT leaves the member out."""
    changed: Draft = pointers.put(draft, slot, value)
    return changed


def setting(values: Mapping[str, Json]) -> Callable[[Draft], Draft]:
    """What puts these values at their slots."""

    def alter(draft: Draft) -> Draft:
        for slot, value in values.items():
            draft = put(draft, slot, value)
        return draft

    return alter


def is_graphql(route: Route) -> bool:
    return "graphql" in route.selector or "field" in route.selector


def slots_of(route: Route, draft: Draft) -> Iterator[tuple[str, Json]]:
    """Each value that a caller chooses, objects and arrays too. What names the operation is left out."""
    fixed = {"/{}/{}".format(*key.split(":", 1)) for key in route.selector if ":" in key}
    if pointers.get(draft, "/body/jsonrpc") is not ABSENT:
        fixed |= {"/body/jsonrpc", "/body/id"}
    inside = ("/body/variables/",) if is_graphql(route) else ("/path/", "/query/", "/body/")
    for slot, value in pointers.walk(draft):
        if slot.startswith(inside) and slot not in fixed:
            yield slot, value


def starred(pointer: str) -> str:
    """The pointer with `*` for each index."""
    return "/".join("*" if step.isdecimal() else step for step in pointer.split("/"))
