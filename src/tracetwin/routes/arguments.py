"""A route as a tool: the schema of its arguments, and the way from arguments to a call and back.

`input_schema`, `to_call` and `to_arguments` must be given the same `query` and `headers` names, which add to
those recorded.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from tracetwin.core.messages import Call, may_write
from tracetwin.core.route import Route
from tracetwin.routes.names import unused
from tracetwin.routes.selectors import members_at, operation_name, selects
from tracetwin.routes.templates import fill, match_template, parameters_of
from tracetwin.values.data import (
    ABSENT,
    Blank,
    Json,
    JsonObject,
    UnusableJsonError,
    as_text,
    check_storable,
    clone,
    is_scalar,
    quoted,
)

_Place = Literal["path", "query", "header"]

_MAX_NAME = 52  # model APIs take 64, and a clash adds a prefix and a number
_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]{0,29})(\.[0-9]{1,17})?")
_HEADER_TEXT = re.compile(r"[\t\x20-\x7e]*")
_CONDITIONS = {
    "if-match": "The call goes ahead only if the entity has this ETag.",
    "if-none-match": "The call goes ahead only if the entity lacks this ETag. With *, it must not exist.",
    "if-unmodified-since": "The call goes ahead only if the entity has not changed since this HTTP date.",
}


class ArgumentError(ValueError):
    """Arguments that make no call. The message says what was sent and what is accepted."""


class _Argument(NamedTuple):
    place: _Place
    wire_name: str


def input_schema(
    route: Route,
    *,
    body: JsonObject | None = None,
    body_required: bool = False,
    path: Mapping[str, JsonObject] | None = None,
    query: Mapping[str, JsonObject | None] | None = None,
    required_query: Sequence[str] = (),
    headers: Sequence[str] = (),
) -> JsonObject:
    """A closed schema. `body` replaces the recorded body's schema. `path` and `query` add keywords.

    A query parameter whose keywords are None is not offered, though `to_call` still takes it.
    """
    keywords: dict[_Place, Mapping[str, JsonObject | None]]
    keywords = {"path": path or {}, "query": query or {}, "header": {}}
    properties, required = {}, []
    for name, argument in _arguments(route, query or {}, headers).items():
        if (given := keywords[argument.place].get(argument.wire_name, {})) is None:
            continue
        properties[name] = _argument_schema(route, argument, given)
        if argument.place == "path" or (argument.place == "query" and argument.wire_name in required_query):
            required.append(name)
    if (body := route.body_schema if body is None else body) is not None:
        properties["body"] = _body_schema(route, body)
        if body_required and (properties["body"].get("required") or not _filled_members(route)):
            required.append("body")
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def to_call(route: Route, arguments: Json, *, query: Sequence[str] = (), headers: Sequence[str] = ()) -> Call:
    """The call that a tool's arguments stand for. A null leaves out a query parameter or a header."""
    accepted = _arguments(route, query, headers)
    _check_names(route, arguments, accepted)
    values: dict[str, str] = {}
    pairs = list(members_at(route.selector, "query").items())
    sent_headers = members_at(route.selector, "header")
    for name, value in arguments.items():
        if name == "body" or value is None:
            continue
        place, wire_name = accepted[name]
        if place == "path":
            values[wire_name] = _text(name, value, place)
        elif place == "header":
            sent_headers[wire_name] = _text(name, value, place)
        else:
            pairs += [(wire_name, _text(name, element, place)) for element in _elements(value)]
    call = Call(
        route.method, fill(route.template, values), tuple(pairs), _body(route, arguments), sent_headers
    )
    if route.selector and not selects(route.selector, call):
        raise ArgumentError(
            f"{route.tool} runs only the operation {quoted(operation_name(route.selector))}, "
            f"and the arguments {quoted(arguments)} do not name it."
        )
    return call


def to_arguments(
    route: Route, call: Call, *, query: Sequence[str] = (), headers: Sequence[str] = ()
) -> JsonObject:
    """The arguments that make this call. A query parameter that the tool lacks is kept, to be refused."""
    values = match_template(route.template, call.path)
    if values is None:
        raise ArgumentError(f"{route.tool} takes paths like {route.template}, not {quoted(call.path)}.")
    names = {argument: name for name, argument in _arguments(route, query, headers).items()}
    arguments: JsonObject = {names[_Argument("path", name)]: value for name, value in values.items()}
    repeats: dict[str, list[str]] = {}
    for name, value in call.query:
        if f"query:{name}" not in route.selector:
            repeats.setdefault(name, []).append(value)
    for name, sent in repeats.items():
        known = names.get(_Argument("query", name))
        arguments[known or unused(name, {"body", *names.values()})] = sent if len(sent) > 1 else sent[0]
    for name, value in call.headers.items():
        if known := names.get(_Argument("header", name)):
            arguments[known] = value
    body = clone(call.body)
    if isinstance(body, dict) and (filled := _filled_members(route)):
        body = {name: member for name, member in body.items() if filled.get(name, ABSENT) != member} or ABSENT
    return arguments if isinstance(body, Blank) else arguments | {"body": body}


def wire_names(route: Route, place: _Place, *, query: Sequence[str] = ()) -> dict[str, str]:
    """The arguments that go to one place, each with its name there."""
    arguments = _arguments(route, query, ())
    return {name: argument.wire_name for name, argument in arguments.items() if argument.place == place}


def _arguments(route: Route, query: Iterable[str], headers: Iterable[str]) -> dict[str, _Argument]:
    names = (*route.query, *sorted(query))
    free = tuple(name for name in names if f"query:{name}" not in route.selector) if route.selector else names
    chosen = (name.lower() for name in headers if f"header:{name.lower()}" not in route.selector)
    return _name_arguments(route.template, free, tuple(sorted(chosen)))


@lru_cache(maxsize=4096)
def _name_arguments(template: str, query: tuple[str, ...], headers: tuple[str, ...]) -> dict[str, _Argument]:
    # A parameter whose own name will do keeps it, so `filter_id` is never taken by `filter[id]`.
    in_query = sorted(dict.fromkeys(query), key=lambda name: _identifier(name) != name)
    named: dict[str, _Argument] = {}
    for argument in (
        *(_Argument("path", name) for name in parameters_of(template)),
        *(_Argument("query", name) for name in in_query),
        *(_Argument("header", name) for name in dict.fromkeys(headers)),
    ):
        name, taken = _identifier(argument.wire_name), {"body", *named}
        named[unused(f"{argument.place}_{name}" if name in taken else name, taken)] = argument
    return named


def _identifier(wire_name: str) -> str:
    """`filter[id]` and `$top` as `filter_id` and `top`: one bad name fails a model's whole request."""
    name = "_".join(re.findall(r"\w+", wire_name, re.ASCII))[:_MAX_NAME] or "value"
    return f"_{name}" if name[0].isdigit() else name


def _argument_schema(route: Route, argument: _Argument, keywords: JsonObject) -> JsonObject:
    place, name = argument
    if place == "header":
        return {"type": "string", "description": f"The {name} header. {_CONDITIONS.get(name, '')}".strip()}
    schema: JsonObject = {"type": "string", "description": f"The {place} parameter {quoted(name)}."}
    schema |= clone(keywords)
    if place == "path" and f"{{{name}+}}" in route.template:
        schema["description"] += " It may hold slashes."
    return schema


def as_declared(schema: JsonObject, arguments: JsonObject) -> JsonObject:
    """The arguments of the same call, in the types that a schema gives them where their text allows."""
    properties, required = schema.get("properties", {}), schema.get("required", ())
    return {
        name: value if name == "body" else _as_declared(properties.get(name, {}), value)
        for name, value in arguments.items()
        if value is not None or name in required
    }


def _as_declared(schema: Json, value: Json) -> Json:
    type = schema.get("type") if isinstance(schema, dict) else None
    if type == "array":
        return [_as_declared(schema.get("items", {}), element) for element in _elements(value)]
    if type == "string" and is_scalar(value):
        return _spelled(value)
    if type in ("integer", "number", "boolean") and isinstance(value, str) and _LITERAL.fullmatch(value):
        return read if _spelled(read := json.loads(value)) == value else value
    return value


def _spelled(value: Json) -> str:
    # Some clients spell every number with a fraction, and no application has an id "7.0".
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _body_schema(route: Route, given: JsonObject) -> JsonObject:
    schema: JsonObject = {"description": "The request body."} | clone(given)
    for name in members_at(route.selector, "body"):
        schema.get("properties", {}).pop(name, None)
    if "field" in route.selector and "properties" in schema:
        for name in ("query", "operationName"):
            schema["properties"].setdefault(name, {"type": "string"})
    for name in members_at(route.selector, "default"):
        if isinstance(member := schema.get("properties", {}).get(name), dict):
            member["description"] = "Leave this out to send the usual one."
    if "required" in schema:
        schema["required"] = [name for name in schema["required"] if name not in _filled_members(route)]
    return schema


def _filled_members(route: Route) -> dict[str, str]:
    return members_at(route.selector, "default") | members_at(route.selector, "body")


def _check_names(route: Route, arguments: Json, accepted: dict[str, _Argument]) -> None:
    # A write may take a body though none was recorded. Whether it does is for the twin to say.
    takes_body = route.body_schema is not None or may_write(route.method)
    if not isinstance(arguments, dict):
        problem = f"takes an object of arguments, not {quoted(arguments)}"
    elif unknown := [
        name for name in arguments if name not in accepted and (name != "body" or not takes_body)
    ]:
        problem = f"has no argument {quoted(str(unknown[0]))}"
    elif missing := [
        name
        for name, argument in accepted.items()
        if argument.place == "path" and arguments.get(name) is None
    ]:
        problem = f"needs {' and '.join(missing)} for its path {route.template}"
    else:
        return
    names = [*accepted, *(["body"] if takes_body else [])]
    raise ArgumentError(f"{route.tool} {problem}. It accepts {', '.join(names) or 'no arguments'}.")


def _elements(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


def _text(name: str, value: Json, place: _Place) -> str:
    try:
        check_storable(value)
    except UnusableJsonError as error:
        raise ArgumentError(f"The argument {name} cannot be sent: {error}.") from None
    if not is_scalar(value):
        arrays = ", or an array of those" if place == "query" else ""
        raise ArgumentError(
            f"The argument {name} holds {quoted(value)}. It takes text, a number or a boolean{arrays}."
        )
    text = _spelled(value)
    if place == "path" and not text:
        raise ArgumentError(f"The argument {name} is empty. A part of a path takes at least one character.")
    if place == "header" and not _HEADER_TEXT.fullmatch(text):
        raise ArgumentError(f"The argument {name} holds {quoted(value)}. A header takes one line of ASCII.")
    return text


def _body(route: Route, arguments: JsonObject) -> Json:
    body = arguments.get("body", ABSENT)
    if not route.selector or not (filled := _filled_members(route)):
        return ABSENT if body is None and route.body_schema is None else body
    if body is ABSENT or body is None:
        return filled
    if not isinstance(body, dict):
        raise ArgumentError(f"The body of {route.tool} is {quoted(body)}. It takes an object.")
    return filled | body
