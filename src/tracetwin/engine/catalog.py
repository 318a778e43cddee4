"""The tools that a twin offers in each mode."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase

from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Call, Refusal
from tracetwin.core.operation import Operation
from tracetwin.core.route import Route
from tracetwin.engine.answering import Mode, withheld
from tracetwin.engine.tool_descriptions import describe_references, describe_route
from tracetwin.engine.tool_parameters import Parameters
from tracetwin.engine.tool_schemas import (
    find_breach,
    offer_learned_body,
    tighten,
    with_default,
    with_single_types,
)
from tracetwin.routes import ArgumentError, input_schema, to_call
from tracetwin.routes.arguments import as_declared
from tracetwin.twin.model import Model
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, clone, distinct, quoted

# The most that OpenAI's API takes in one request.
_MAX_TOOLS = 128
_UPDATES = ("update", "document-write")


@dataclass(frozen=True)
class Tool:
    """A route as an agent sees it."""

    name: str
    description: str
    input_schema: JsonObject
    read_only: bool
    destructive: bool
    idempotent: bool
    route: Route
    query: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    defaults: dict[str, Json] = field(default_factory=dict)  # members of the body, sent if they are left out
    strict: bool = False  # whether a handler relies on the schema, so that no call that breaks it may run
    sent_headers: dict[str, str] = field(default_factory=dict)  # with every call, such as an API's version

    def to_call(self, arguments: JsonObject) -> Call:
        call = to_call(self.route, arguments, query=self.query, headers=self.headers)
        if self.sent_headers:
            call = replace(call, other_headers=self.sent_headers | call.other_headers)
        for pointer, default in self.defaults.items():
            call = replace(call, body=with_default(call.body, pointers.steps(pointer), default))
        return call

    def typed(self, arguments: JsonObject) -> JsonObject:
        """The same arguments, with those that travel as text in the types of the schema: 7 for "7"."""
        return as_declared(self.input_schema, arguments)

    def breach(self, arguments: JsonObject) -> str | None:
        """How arguments break the schema, if they do."""
        return find_breach(self.input_schema, self.typed(arguments))


def catalog(model: Model, mode: Mode) -> dict[str, Tool]:
    """Every read, and each write that the mode serves."""
    tools = {}
    for route in model.routes:
        operations = [] if mode.replay_only else model.operations_of[route.tool]
        operations = [operation for operation in operations if mode.infer or not operation.assumption]
        verdict = model.verdict_of[route.tool]
        if (operations and not verdict.withheld) or (route.ordinals and not verdict.writes):
            tools[route.tool] = describe_tool(model, route, operations, mode)
    return tools


def select(tools: dict[str, Tool], patterns: Sequence[str]) -> dict[str, Tool]:
    """The tools whose names match a glob; all of them if there is none."""
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in tools):
            raise TracetwinError(f"No tool matches {quoted(pattern)}. `tracetwin inspect` lists the tools.")
    if not patterns:
        return tools
    return {
        name: tool for name, tool in tools.items() if any(fnmatchcase(name, pattern) for pattern in patterns)
    }


def former_tool(model: Model, offered: Collection[str], name: str, arguments: JsonObject) -> Tool | None:
    """A tool that is no longer listed, if its call is one that a listed tool could make."""
    for route in model.former_routes:
        if route.tool == name:
            tool = Tool(name, "", input_schema(route), False, True, False, route)
            try:
                match = model.router.match(tool.to_call(arguments))
            except ArgumentError:
                return tool
            return tool if match and match[0].tool in offered else None
    return None


def too_many(tools: Collection[Tool]) -> str | None:
    """A warning, if a model's provider may reject so many tools."""
    if len(tools) <= _MAX_TOOLS:
        return None
    return (
        f"{len(tools)} tools are offered, and some providers take at most {_MAX_TOOLS}. "
        "Choose a subset with --tools, such as --tools '*users*'."
    )


def why_no_tool(model: Model, mode: Mode, name: str) -> Refusal:
    """A caller that names a tool which it was not offered is at fault, whatever the twin knows of it."""
    verdict = model.verdict_of.get(name)
    served = verdict and not mode.replay_only and (verdict.served or (mode.infer and verdict.inferred))
    if verdict and verdict.writes and not served:
        return replace(withheld(model, model.route_of[name], mode), status=404)
    close = [] if verdict else get_close_matches(str(name)[:100], list(model.route_of), n=1)
    hint = f" The nearest is {close[0]}." if close else ""
    return Refusal("no-tool", f"No tool named {quoted(name)} is offered.{hint}", 404)


def describe_tool(model: Model, route: Route, operations: list[Operation], mode: Mode) -> Tool:
    writes = model.verdict_of[route.tool].writes
    guards = [guard for operation in operations for guard in (*operation.when, *operation.guards)]
    headers = tuple(dict.fromkeys(name for guard in guards for name in guard.headers_read()))
    is_handled = any(operation.kind.startswith("handled") for operation in operations)
    body = body_schema(operations, mode)
    parameters = Parameters(model, route, operations, mode)
    defaults = offer_learned_body(body, parameters.takes_default) if body and not is_handled else {}
    sent = [model.exchanges[ordinal].call.body is not ABSENT for ordinal in route.ordinals]
    query = parameters.query()
    schema = with_single_types(
        input_schema(
            route,
            body=body,
            body_required=writes and bool(body) and all(sent),
            path=parameters.path(),
            query=dict.fromkeys(parameters.learned) | dict.fromkeys(route.query) | query,
            required_query=[name for name in query if parameters.is_required(name)],
            headers=headers,
        )
    )
    if not is_handled and (offered := schema["properties"].get("body")):
        is_update = bool(body) and all(operation.kind in _UPDATES for operation in operations)
        tighten(offered, route.body_schema or {}, is_read=not writes, is_update=is_update)
        describe_references(model.schema, model.verdict_of[route.tool].type or "", offered)
    return Tool(
        route.tool,
        describe_route(route, operations),
        schema,
        read_only=not writes,
        destructive=writes and any(operation.kind != "create" for operation in operations),
        idempotent=not writes or route.method in ("PUT", "DELETE"),
        route=route,
        query=tuple(parameters.learned),
        headers=headers,
        defaults=defaults,
        strict=is_handled and body is not None and body.keys() != {"type"},
    )


def body_schema(operations: Sequence[Operation], mode: Mode) -> JsonObject | None:
    """The bodies that any of a route's operations takes."""
    bodies = distinct(schema for operation in operations if (schema := _body_schema(operation, mode)))
    return clone(bodies[0] if len(bodies) == 1 else {"anyOf": bodies}) if bodies else None


def _body_schema(operation: Operation, mode: Mode) -> JsonObject:
    schema: JsonObject = {}
    for guard in (*operation.when, *operation.guards):
        schema = guard.body_schema(schema, infer=mode.infer)
    return operation.address.body_schema(schema, infer=mode.infer)
