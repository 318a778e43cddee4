"""The tools that a twin offers in each mode."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase

from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Call, Refusal
from tracetwin.core.operation import Operation
from tracetwin.core.route import Route
from tracetwin.engine.answering import Mode, withheld
from tracetwin.routes import input_schema, to_call
from tracetwin.twin.model import Model
from tracetwin.values.data import ABSENT, JsonObject, distinct, quoted

_ACTIONS = {
    "handled": "An override answers it from",
    "handled-write": "An override applies it to",
    "item": "Reads one {type} from",
    "list": "Lists {type} from",
    "document": "Reads the {type} document from",
    "create": "Creates {type} in",
    "update": "Updates {type} in",
    "delete": "Deletes {type} from",
    "document-write": "Changes the {type} document in",
}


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

    def to_call(self, arguments: JsonObject) -> Call:
        return to_call(self.route, arguments, query=self.query, headers=self.headers)


def catalog(model: Model, mode: Mode) -> dict[str, Tool]:
    """Every read, and each write that the mode serves."""
    tools = {}
    for route in model.routes:
        operations = [] if mode.replay_only else model.operations_of[route.tool]
        operations = [each for each in operations if mode.infer or not each.assumption]
        if operations or (route.ordinals and not model.verdict_of[route.tool].writes):
            tools[route.tool] = describe_tool(model, route, operations, mode)
    return tools


def select(tools: dict[str, Tool], patterns: Sequence[str]) -> dict[str, Tool]:
    """The tools whose names match a glob; all of them if there is none."""
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in tools):
            raise TracetwinError(f"No tool matches {quoted(pattern)}. `tracetwin inspect` lists the tools.")
    if not patterns:
        return tools
    return {name: tool for name, tool in tools.items() if any(fnmatchcase(name, each) for each in patterns)}


def why_no_tool(model: Model, mode: Mode, name: str) -> Refusal:
    verdict = model.verdict_of.get(name)
    served = verdict and not mode.replay_only and (verdict.served or (mode.infer and verdict.inferred))
    if verdict and verdict.writes and not served:
        return withheld(model, model.route_of[name], mode)
    close = [] if verdict else get_close_matches(str(name)[:100], list(model.route_of), n=1)
    hint = f" The nearest is {close[0]}." if close else ""
    return Refusal("no-tool", f"No tool named {quoted(name)} is offered.{hint}", 404)


def describe_tool(model: Model, route: Route, operations: list[Operation], mode: Mode) -> Tool:
    writes = model.verdict_of[route.tool].writes
    query = {
        name: keywords
        for each in operations
        for name, keywords in each.address.query_schema(infer=mode.infer).items()
    }
    guards = [guard for each in operations for guard in (*each.when, *each.guards)]
    headers = tuple(dict.fromkeys(name for guard in guards for name in guard.headers_read()))
    bodies = distinct(schema for each in operations if (schema := _body_schema(each, mode)))
    body = (bodies[0] if len(bodies) == 1 else {"anyOf": bodies}) if bodies else None
    sent = [model.exchanges[ordinal].call.body is not ABSENT for ordinal in route.ordinals]
    required = writes and bool(bodies) and all(sent)
    return Tool(
        route.tool,
        " ".join([f"{route.method} {quoted(route.template, 200)}.", *_sentences(operations)]),
        input_schema(route, body=body, body_required=required, query=query, headers=headers),
        read_only=not writes,
        destructive=writes and any(each.kind != "create" for each in operations or [] if each.writes),
        idempotent=not writes or route.method in ("PUT", "DELETE"),
        route=route,
        query=tuple(query),
        headers=headers,
    )


def _body_schema(operation: Operation, mode: Mode) -> JsonObject:
    schema: JsonObject = {}
    for guard in (*operation.when, *operation.guards):
        schema = guard.body_schema(schema, infer=mode.infer)
    return operation.address.body_schema(schema, infer=mode.infer)


def _sentences(operations: list[Operation]) -> list[str]:
    if not operations:
        return ["Answers recorded calls only."]
    sentences = []
    for operation in operations:
        action = _ACTIONS[operation.kind].format(type=operation.type)
        sentences.append(f"{action} the served state{', by inference' if operation.assumption else ''}.")
        conditions = (guard.describe() for guard in (*operation.when, *operation.guards))
        sentences += [f"{text[0].upper()}{text[1:]}." for text in conditions if text and operation.writes]
    return list(dict.fromkeys(sentences))
