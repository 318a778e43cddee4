"""Reading the place where a row names another."""

from functools import lru_cache
from typing import Any

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext
from tracetwin.core.schema import Reference, Schema
from tracetwin.core.state import Row, State
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text, is_scalar


@lru_cache(maxsize=4096)
def id_member(reference: Reference) -> str:
    """The member that holds the id, if the reference is an embedded object."""
    inside = [step for step in pointers.steps(reference.pointers[-1])[1:] if step != "*"]
    return inside[0] if len(inside) == 1 else ""


def copies_in(value: Json) -> list[JsonObject]:
    return [copy for copy in (value if isinstance(value, list) else [value]) if isinstance(copy, dict)]


def named(state: State, reference: Reference, row: Row, id: Json) -> list[Row]:
    """The entities that an id would name, if a row held it."""
    scope = [as_text(pointers.get(row.cells, pointer)) for pointer in reference.pointers[:-1]]
    return state.tables[reference.target].find(reference.target_pointers, [*scope, as_text(id)])


def source_of(state: State, reference: Reference, row: Row, copy: JsonObject) -> Row | None:
    """The entity that one of a row's embedded objects shows."""
    return next(iter(named(state, reference, row, copy.get(id_member(reference)))), None)


def id_of(reference: Reference, target: Row) -> Json:
    """The value by which others name a row."""
    return pointers.get(target.cells, reference.target_pointers[-1])


def named_ids(reference: Reference, cells: JsonObject) -> list[str]:
    return [as_text(id) for id in pointers.gather(cells, reference.pointers[-1]) if id is not None]


def is_contained(schema: Schema, reference: Reference) -> bool:
    """Whether an entity lies under what it refers to, or has that as a part of its address."""
    return reference.by_path or reference.pointers[-1] in schema.types[reference.type].scope


def tree_references(schema: Schema, type: str) -> list[Reference]:
    """Those by which an entity names its one parent, of its own type."""
    return [
        reference
        for reference in schema.references_from(type)
        if reference.target == type and not reference.many
    ]


def knows_referrers(context: EvalContext, reference: Reference, row: Row) -> bool:
    """Whether the state holds every entity that refers to a row."""
    tables = context.state.tables
    if not context.knows_members(reference.type) or tables[reference.type].has_unknown(reference.pointers):
        return False
    if row.key not in tables[row.type].root.rows:
        return True  # a write made the row, so writes made whatever refers to it
    values = (as_text(pointers.get(row.cells, pointer)) for pointer in reference.target_pointers)
    conditions = [Condition(at, "in", (v,)) for at, v in zip(reference.pointers, values, strict=True)]
    return context.schema.types[reference.type].coverage.includes(conditions)


def is_known_absent(context: EvalContext, type: str, address: dict[str, str]) -> bool:
    """Whether the application, like the state, has no entity with some values. The last is its id."""
    *_, (at, id) = address.items()
    conditions = [Condition(pointer, "in", (value,)) for pointer, value in address.items()]
    is_shown = context.schema.types[type].coverage.includes(conditions) or (type, id) in context.state.removed
    return is_shown and not context.state.tables[type].has_unknown((at,)) and context.knows_members(type)


def address_of(context: EvalContext) -> str:
    """The row in hand, as a key for what was recorded of it."""
    if context.row is None:
        return ""
    address = context.schema.types[context.row.type].address
    return "/".join(as_text(pointers.get(context.row.cells, pointer)) for pointer in address)


def sort_key(value: Json) -> tuple[bool, Any]:
    if isinstance(value, str):
        return True, value.lower()
    return False, value if is_scalar(value) else 0
