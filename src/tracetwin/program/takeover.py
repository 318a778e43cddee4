"""What is left of a learned model when a program takes over some of its types."""

from collections.abc import Collection
from dataclasses import replace

from tracetwin.core.operation import Operation
from tracetwin.core.parts import types_named
from tracetwin.core.schema import Schema
from tracetwin.core.state import Row
from tracetwin.twin.model import Model
from tracetwin.values.data import UNKNOWN


def without_types(model: Model, taken: set[str], handled: Collection[str]) -> tuple[Model, dict[str, str]]:
    """The model less some types, and each tool that is refused for it, with the type that it needs."""
    schema, refused = model.schema, {}
    for operation in model.operations:
        if needed := sorted(taken & _types_needed(schema, operation)):
            refused[operation.tool] = needed[0]
    for verdict in model.verdicts:
        if verdict.type in taken:
            refused[verdict.tool] = verdict.type
    recordings = tuple(recording for recording in model.recordings if taken.isdisjoint(recording.depends_on))
    repeatable = {recording.ordinal for recording in recordings}
    for route in model.routes:
        lost = [model.recording_at[number] for number in route.ordinals if number in model.recording_at]
        if lost and repeatable.isdisjoint(route.ordinals) and not model.operations_of[route.tool]:
            refused[route.tool] = min(taken.intersection(lost[0].depends_on))

    # A formula over a type that is gone leaves its cell unknown.
    lost_cells = {
        name: [cell for cell, formula in type.formulas.items() if not taken.isdisjoint(types_named(formula))]
        for name, type in schema.types.items()
        if name not in taken
    }
    types = {
        name: replace(type, formulas={c: f for c, f in type.formulas.items() if c not in lost_cells[name]})
        for name, type in schema.types.items()
        if name not in taken
    }
    references = tuple(link for link in schema.references if taken.isdisjoint((link.type, link.target)))
    rest = replace(
        model,
        schema=Schema(types, references),
        rows=tuple(_with_unknown(row, lost_cells[row.type]) for row in model.rows if row.type in types),
        operations=tuple(operation for operation in model.operations if operation.tool not in refused),
        recordings=recordings,
    )
    refused = {tool: type for tool, type in refused.items() if tool not in handled}
    return _with_refusals(rest, refused), refused


def unused_types(model: Model, handled: Collection[str]) -> set[str]:
    """The types that no learned operation needs any longer."""
    remaining = [operation for operation in model.operations if operation.tool not in handled]
    needed = {name for operation in remaining for name in _types_needed(model.schema, operation)}
    for name in list(needed & model.schema.types.keys()):
        needed.update(types_named(model.schema.types[name].formulas))
    repeated = {
        name
        for route in model.routes
        for number in route.ordinals
        if route.tool not in handled and number in model.recording_at
        for name in model.recording_at[number].depends_on
    }
    return model.schema.types.keys() - needed - repeated


def taken_over(type: str) -> str:
    return f"The program has taken over the {type}, which this route needs, and does not handle the route."


def _types_needed(schema: Schema, operation: Operation) -> set[str]:
    """A write may check or follow any reference of its type, whether or not a rule of its own names it."""
    needed = {operation.type, *types_named(operation)}
    if operation.writes:
        needed.update(link.target for link in schema.references_from(operation.type))
        needed.update(link.type for link in schema.references_to(operation.type))
    return needed


def _with_unknown(row: Row, cells: list[str]) -> Row:
    return replace(row, cells=row.cells | dict.fromkeys(cells, UNKNOWN)) if cells else row


def _with_refusals(model: Model, refused: dict[str, str]) -> Model:
    """A refused route stays, so that its calls go to no other. With no recorded call, it is no tool."""
    routes = tuple(replace(route, ordinals=()) if route.tool in refused else route for route in model.routes)
    verdicts = tuple(
        replace(
            verdict,
            served=False,
            inferred=False,
            type=None,
            reason="taken-over",
            explanation=taken_over(refused[verdict.tool]),
            record_next=(),
        )
        if verdict.tool in refused
        else verdict
        for verdict in model.verdicts
    )
    return replace(model, routes=routes, verdicts=verdicts)
