"""What an OpenAPI document adds to a twin: words for its tools. It changes no answer, and no limit."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tracetwin.capture.openapi import Described
from tracetwin.core.route import Route
from tracetwin.twin.model import Model
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, dumps

_PARAMETER = re.compile(r"\{[^}]*\}")
_LONGEST = 400  # characters of one description


def with_descriptions(model: Model, described: Sequence[Described]) -> Model:
    by_shape = {shape_of(operation.route): operation for operation in described}

    def noted(route: Route) -> Route:
        if route.selector or not (operation := by_shape.get(shape_of(route))):
            return route
        notes = {
            slot: _note(schema) for slot, schema in operation.slots.items() if not slot.startswith("/path/")
        }
        notes[""] = operation.description[:_LONGEST]
        return replace(route, notes={slot: note for slot, note in notes.items() if note})

    return replace(model, routes=tuple(map(noted, model.routes)))


def unconfirmed(model: Model, described: Sequence[Described]) -> list[str]:
    """The described routes that no exchange shows."""
    recorded = {shape_of(route) for route in model.routes if route.ordinals}
    return [operation.route.tool for operation in described if shape_of(operation.route) not in recorded]


def noted_schema(route: Route, input_schema: JsonObject) -> JsonObject:
    """A tool's schema with each note on the argument that it is about, if the tool takes that."""
    schema: Json = input_schema
    for slot, note in route.notes.items():
        steps = pointers.steps(slot.removeprefix("/query"))
        place = "".join("/items" if step == "*" else pointers.child("/properties", step) for step in steps)
        if slot and isinstance(member := pointers.get(schema, place), dict):
            schema = pointers.put(
                schema, f"{place}/description", f"{note} {member.get('description', '')}".strip()
            )
    return dict(schema)


def shape_of(route: Route) -> tuple[str, str]:
    """A route's method and path, whatever its parameters are called."""
    return route.method, _PARAMETER.sub("*", route.template).rstrip("/")


def _note(schema: JsonObject) -> str:
    parts = [schema.get("description", "")[:_LONGEST]]
    if "enum" in schema:
        parts.append(f"Documented values: {', '.join(map(dumps, schema['enum']))[:_LONGEST]}.")
    if "default" in schema:
        parts.append(f"Documented default: {dumps(schema['default'])[:_LONGEST]}.")
    return " ".join(filter(None, parts))
