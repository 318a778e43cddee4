"""A twin's routes as an OpenAPI 3.1 document."""

import re
from collections.abc import Iterable
from http.client import responses as status_phrases
from typing import get_args

from tracetwin.api import Twin
from tracetwin.capture.forms import MULTIPART, URLENCODED
from tracetwin.core.messages import Answer, Exchange, Source
from tracetwin.core.operation import Operation
from tracetwin.core.route import Route
from tracetwin.engine.answering import Mode
from tracetwin.engine.catalog import Tool, body_schema, describe_tool
from tracetwin.export.answer_schemas import answer_schema
from tracetwin.export.forms import form_content
from tracetwin.routes import parameters_of
from tracetwin.routes.selectors import members_at
from tracetwin.twin.fidelity import NEVER_MEASURED, Fidelity
from tracetwin.twin.model import Model
from tracetwin.twin.summary import describe_fidelity, tier_of
from tracetwin.values.data import UNKNOWN, Blank, Json, JsonObject, clone, distinct

_SCOPE = "Made from a recording by tracetwin. The application may accept more."
_METHODS = frozenset({"get", "put", "post", "delete", "options", "head", "patch", "trace"})
_PARAMETER = re.compile(r"\{[^{}]*\}")
_MARKDOWN = re.compile(r"[\\`*<>\[\]&~]|(?<!\w)_")
_KEYWORDS_THAT_HOLD_DATA = frozenset({"const", "default", "enum", "examples"})

_COMPONENTS: JsonObject = {
    "headers": {
        "Source": {
            "description": "Where a twin's answer comes from. The application does not send it.",
            "schema": {"type": "string", "enum": list(get_args(Source))},
        }
    },
    "responses": {
        "Refusal": {
            "description": "A twin's refusal: 4xx if the application would reject the call too, else 501.",
            "content": {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Refusal"}}},
        }
    },
    "schemas": {
        "Refusal": {
            "type": "object",
            "properties": {
                "type": {"type": "string"},
                "title": {"type": "string"},
                "status": {"type": "integer"},
                "detail": {"type": "string", "description": "What was sent, what is accepted, and why."},
                "code": {"type": "string", "description": "A stable name for the cause."},
            },
            "required": ["type", "title", "status", "detail", "code"],
        }
    },
}


def openapi_document(twin: Twin | Model, fidelity: Fidelity | None = None) -> JsonObject:
    """Every route, served or not. Requests are as the twin takes them, and answers as recorded."""
    episode = (twin if isinstance(twin, Twin) else Twin(twin)).episode()
    model = episode._model
    tools = {route.tool: episode._tools.get(route.tool) or _tool(model, route) for route in model.routes}
    measured = as_markdown(describe_fidelity(fidelity)) if fidelity else NEVER_MEASURED
    return {
        "openapi": "3.1.0",
        "info": {
            "title": f"Twin of {model.origin}",
            "version": model.evidence_id[:12],
            "description": f"**Fidelity:** {measured}\n\n{_SCOPE}",
        },
        "servers": [{"url": model.origin, "description": "The recorded application."}],
        "paths": dict(_path_item(model, routes, tools) for routes in _by_path(model.routes)),
        "components": clone(_COMPONENTS),
    }


def _by_path(routes: Iterable[Route]) -> Iterable[list[Route]]:
    """To OpenAPI, templates that differ only in the names of their parameters are one path."""
    groups: dict[str, list[Route]] = {}
    for route in routes:
        groups.setdefault(_PARAMETER.sub("{}", route.template), []).append(route)
    return groups.values()


def _path_item(model: Model, routes: list[Route], tools: dict[str, Tool]) -> tuple[str, JsonObject]:
    template = routes[0].template
    item: JsonObject = {}
    if names := parameters_of(template):
        item["parameters"] = [_path_parameter(name, template) for name in names]
    for method in dict.fromkeys(route.method for route in routes):
        key = method.lower() if method.lower() in _METHODS else f"x-{method.lower()}"
        item[key] = _operation(model, [tools[route.tool] for route in routes if route.method == method])
    return template.replace("+}", "}"), item


def _path_parameter(name: str, template: str) -> JsonObject:
    note = {"description": "It may hold slashes."} if f"{{{name}+}}" in template else {}
    return {"name": name, "in": "path", "required": True, "schema": {"type": "string"}} | note


def _tool(model: Model, route: Route) -> Tool:
    """The tool of a route that a plain episode does not offer. A withheld write takes what was recorded."""
    return describe_tool(model, route, *_as_served(model, route))


def _as_served(model: Model, route: Route) -> tuple[list[Operation], Mode]:
    """A route's operations in the strictest mode that serves any."""
    infer = model.verdict_of[route.tool].inferred
    operations = model.operations_of[route.tool]
    return [operation for operation in operations if infer or not operation.assumption], Mode(infer=infer)


def _operation(model: Model, tools: list[Tool]) -> JsonObject:
    """Tools share a method and a path where the query or the body names the operation."""
    verdicts = [model.verdict_of[tool.name] for tool in tools]
    exchanges = [model.exchanges[ordinal] for tool in tools for ordinal in tool.route.ordinals]
    operation = {
        "operationId": tools[0].name,
        "description": "\n\n".join(as_markdown(_description(model, tool)) for tool in tools),
        "tags": list(dict.fromkeys(verdict.type for verdict in verdicts if verdict.type)),
        "x-tracetwin-tools": {verdict.tool: tier_of(model, verdict) for verdict in verdicts},
        "parameters": _query_parameters(model, tools, exchanges) + _header_parameters(tools),
        "requestBody": _request_body(model, tools, exchanges),
        "responses": _responses(answer for tool in tools for answer in _answers(model, tool.route)),
    }
    return {name: member for name, member in operation.items() if member}


def _description(model: Model, tool: Tool) -> str:
    verdict = model.verdict_of[tool.name]
    if tier_of(model, verdict) == "withheld":
        return f"The twin withholds {tool.name}. {verdict.explanation}"
    return tool.description


def _query_parameters(model: Model, tools: list[Tool], exchanges: list[Exchange]) -> list[JsonObject]:
    schemas: dict[str, JsonObject] = {}
    for tool in tools:
        schemas |= {name: {} for name in tool.route.query if name not in schemas}
        for operation in model.operations_of[tool.name]:
            learned = operation.address.query_schema()
            schemas |= {name: learned[name] for name in tool.query if name in learned}
    selectors = [members_at(tool.route.selector, "query") for tool in tools]
    for name in dict.fromkeys(name for selector in selectors for name in selector):
        schemas[name] = {"enum": distinct(selector[name] for selector in selectors if name in selector)}
    repeated = {name for exchange in exchanges for name in _repeated_names(exchange)}
    return [
        {
            "name": name,
            "in": "query",
            "required": all(name in selector for selector in selectors),
            "schema": _query_schema(keywords, repeated=name in repeated),
        }
        for name, keywords in schemas.items()
    ]


def _repeated_names(exchange: Exchange) -> set[str]:
    seen: set[str] = set()
    repeated: set[str] = set()
    for name, _ in exchange.call.query:
        (repeated if name in seen else seen).add(name)
    return repeated


def _query_schema(keywords: JsonObject, *, repeated: bool) -> JsonObject:
    schema: JsonObject = _with_plain_descriptions(keywords)
    if not schema.keys() & {"type", "enum", "const"}:
        schema["type"] = "string"
    if "array" in schema.get("type", ()):
        return {"items": {"type": "string"}} | schema
    return {"type": "array", "items": schema} if repeated else schema


def _header_parameters(tools: list[Tool]) -> list[JsonObject]:
    names = dict.fromkeys(name for tool in tools for name in tool.headers)
    schemas: dict[str, JsonObject] = {name: {"type": "string"} for name in names}
    for tool in tools:
        for name, value in members_at(tool.route.selector, "header").items():
            schemas.setdefault(name, {"enum": []})["enum"].append(value)
    return [{"name": name, "in": "header", "schema": schema} for name, schema in schemas.items()]


def _request_body(model: Model, tools: list[Tool], exchanges: list[Exchange]) -> JsonObject | None:
    schemas = distinct(
        _body_schema(model, tool) for tool in tools if "body" in tool.input_schema["properties"]
    )
    if not schemas:
        return None
    calls = [exchange.call for exchange in exchanges if not isinstance(exchange.call.body, Blank)]
    media_types = [_media_type(call.headers.get("content-type", "")) for call in calls] or [_media_type("")]
    schema = schemas[0] if len(schemas) == 1 else {"anyOf": schemas}
    return {
        "required": bool(calls) and len(calls) == len(exchanges),
        "content": {media_type: _content(media_type, clone(schema)) for media_type in media_types},
    }


def _content(media_type: str, schema: JsonObject) -> JsonObject:
    if media_type in (URLENCODED, MULTIPART):
        return form_content(schema, is_multipart=media_type == MULTIPART)
    return {"schema": schema}


def _body_schema(model: Model, tool: Tool) -> JsonObject:
    """A tool fills in its defaults and the name of its operation. Over HTTP, the caller must send them."""
    offered = tool.input_schema["properties"]["body"]
    learned = body_schema(*_as_served(model, tool.route)) if tool.defaults else None
    schema: JsonObject = _with_plain_descriptions(learned or offered)
    selecting, defaulted = (members_at(tool.route.selector, place) for place in ("body", "default"))
    filled = {name: {"const": value} for name, value in selecting.items()}
    filled |= {name: {"type": "string", "default": value} for name, value in defaulted.items()}
    if filled:
        schema["properties"] = schema.get("properties", {}) | filled
        schema["required"] = list(dict.fromkeys([*schema.get("required", ()), *filled]))
    return schema


def _answers(model: Model, route: Route) -> list[Answer]:
    """Of a route that was never recorded, only the status and the media type are known."""
    replies = (operation.reply for operation in model.operations_of[route.tool])
    recorded = [model.exchanges[ordinal].answer for ordinal in route.ordinals]
    return recorded or [Answer(reply.status, UNKNOWN, reply.content_type) for reply in replies]


def _responses(answers: Iterable[Answer]) -> JsonObject:
    by_status: dict[int, list[Answer]] = {}
    for answer in answers:
        if 100 <= answer.status < 600:
            by_status.setdefault(answer.status, []).append(answer)
    recorded = {str(status): _response(status, by_status[status]) for status in sorted(by_status)}
    return recorded | {"default": {"$ref": "#/components/responses/Refusal"}}


def _response(status: int, answers: list[Answer]) -> JsonObject:
    headers = {name: {"schema": {"type": "string"}} for answer in answers for name in answer.headers}
    response: JsonObject = {
        "description": status_phrases.get(status, "As recorded"),
        "headers": headers | {"tracetwin-source": {"$ref": "#/components/headers/Source"}},
    }
    bodies: dict[str, list[Json]] = {}
    for answer in answers:
        if not isinstance(answer.body, Blank):
            bodies.setdefault(_media_type(answer.content_type), []).append(answer.body)
        elif answer.body is UNKNOWN and answer.content_type:
            bodies.setdefault(_media_type(answer.content_type), [])
    if bodies:
        response["content"] = {name: {"schema": answer_schema(values)} for name, values in bodies.items()}
    return response


def _media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower() or "application/json"


def as_markdown(text: str) -> str:
    """OpenAPI's descriptions are CommonMark, and ours quote recorded text."""
    return _MARKDOWN.sub(r"\\\g<0>", text)


def _with_plain_descriptions(schema: Json) -> Json:
    """A copy of a schema, with each description escaped."""
    if isinstance(schema, list):
        return [_with_plain_descriptions(element) for element in schema]
    if not isinstance(schema, dict):
        return schema
    copy: JsonObject = {}
    for keyword, value in schema.items():
        if keyword == "description":
            copy[keyword] = as_markdown(value)
        elif keyword == "properties":
            copy[keyword] = {name: _with_plain_descriptions(member) for name, member in value.items()}
        elif keyword in _KEYWORDS_THAT_HOLD_DATA:
            copy[keyword] = clone(value)
        else:
            copy[keyword] = _with_plain_descriptions(value)
    return copy
