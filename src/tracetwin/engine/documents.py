"""State documents: a state as `data/get` gives it and `data/add` takes it."""

from collections.abc import Collection
from dataclasses import replace

from tracetwin.core.context import EvalContext, Stop, ValueSource
from tracetwin.core.errors import StateError
from tracetwin.core.messages import Call
from tracetwin.core.schema import SCOPE, EntityType, Schema
from tracetwin.core.state import Row, State
from tracetwin.routes import fill, match_template, parameters_of
from tracetwin.twin.model import Model, size_of
from tracetwin.values import pointers
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Json,
    JsonObject,
    UnusableJsonError,
    as_text,
    check_storable,
    clone,
    equal,
    is_scalar,
    quoted,
)
from tracetwin.values.limits import MAX_DEPTH, MAX_STATE_BYTES, MIB

DOCUMENT_VERSION = 1

# A document wraps each field in a few levels of its own.
DOCUMENT_DEPTH = MAX_DEPTH + 8


def locate(schema: Schema, row: Row) -> tuple[str, Json]:
    """A row's collection (or a document's path) and its id."""
    type = schema.types[row.type]
    path = type.collection_template
    if names := parameters_of(path):
        values = (pointers.get(row.cells, pointer) for pointer in type.scope)
        path = fill(
            path, {n: as_text(v) if is_scalar(v) else "-" for n, v in zip(names, values, strict=False)}
        )
    id = row.cells.get(type.id_field) if type.id_field else None
    return path, None if id is UNKNOWN else id


def describe_row(schema: Schema, state: State, row: Row) -> JsonObject:
    """One entry of a state document."""
    context = EvalContext(
        schema, replace(state, unknown=frozenset()), Call("GET", "/"), {}, ValueSource(), state.clock, True
    )
    type = schema.types[row.type]
    in_path = {pointers.head(pointer) for pointer in _in_path(type)}
    fields, unknown = {}, []
    for cell in dict.fromkeys([*row.cells, *type.formulas]):
        try:
            value = context.field(row, cell)
        except Stop:
            value = UNKNOWN
        if value is UNKNOWN and any(reference.cell == cell for reference in schema.references_from(row.type)):
            value = row.cells.get(cell, UNKNOWN)  # its target is gone, but counters still need the id
        if value is UNKNOWN:
            unknown.append(cell)
        elif value is not ABSENT and not (cell.startswith(SCOPE) and cell in in_path):
            fields[cell] = clone(value)
    path, id = locate(schema, row)
    place = {"collection": path, "id": id} if type.id_field else {"path": path}
    extras = {"unknown": unknown, "ordinals": list(row.ordinals), "inferred": row.inferred}
    return {"type": row.type, **place, "fields": fields} | {name: v for name, v in extras.items() if v}


def to_document(model: Model, state: State) -> JsonObject:
    # A document keeps no times of writes. Where a list stands by those, its own order does it for them.
    moving = model.types_listed_by_last_write
    rows = sorted(state.rows(), key=lambda row: (row.type, row.written_at if row.type in moving else 0))
    entries = [describe_row(model.schema, state, row) for row in rows]
    document = {
        "version": DOCUMENT_VERSION,
        "evidence_id": model.evidence_id,
        "types": [
            {"name": type.name, "id_field": type.id_field, "collection_template": type.collection_template}
            for type in model.schema.types.values()
        ],
        "entities": [entry for entry in entries if "id" in entry],
        "documents": [entry for entry in entries if "id" not in entry],
    }
    return document | ({"unknown": sorted(map(list, state.unknown))} if state.unknown else {})


def from_document(model: Model, document: Json, only: Collection[str] | None = None) -> State:
    """The state that a document describes, or a StateError that says what is wrong with it.

    With `only`, the entries of other types are passed over.
    """
    _check_outline(document)
    rows: list[Row] = []
    taken = set()
    for section in ("entities", "documents"):
        for index, entry in enumerate(document.get(section, [])):
            if only is not None and entry["type"] not in only:
                continue
            place = f"{section}[{index}]"
            row = _read_row(model.schema, entry, len(rows), place)
            identity = (row.type, *row.addresses(model.schema.types[row.type].address))
            if identity in taken and None not in identity:
                raise StateError(f"{place} repeats an earlier {row.type} of the same collection and id.")
            taken.add(identity)
            rows.append(row)
    size = sum(map(size_of, rows))
    if size > MAX_STATE_BYTES:
        raise StateError(f"The state takes {size // MIB} MiB, and the limit is {MAX_STATE_BYTES // MIB} MiB.")
    state = State.of(model.schema.types, rows, model.write_clock)
    return replace(
        state,
        size=size,
        written=frozenset(name for name in model.schema.types if _differs(model, state, name)),
        unknown=_read_unknown(document.get("unknown", [])),
        inferred=frozenset(row.type for row in rows if row.inferred),
    )


def fields_by_type(document: Json) -> dict[str, list[JsonObject]]:
    """The fields of each entry of a document, wherever it lies. An unknown one holds UNKNOWN."""
    _check_outline(document)
    by_type: dict[str, list[JsonObject]] = {}
    for section in ("entities", "documents"):
        for index, entry in enumerate(document.get(section, [])):
            is_entry = isinstance(entry, dict) and isinstance(entry.get("type"), str)
            if not is_entry or not isinstance(entry.get("fields"), dict):
                raise StateError(f'{section}[{index}] must be an object with "type" and "fields".')
            if not _is_array_of(str, unknown := entry.get("unknown", [])):
                raise StateError(f'{section}[{index}] must list names in "unknown".')
            by_type.setdefault(entry["type"], []).append(entry["fields"] | dict.fromkeys(unknown, UNKNOWN))
    return by_type


def _in_path(type: EntityType) -> tuple[str, ...]:
    return type.scope[: len(parameters_of(type.collection_template))]


def _check_outline(document: Json) -> None:
    if not isinstance(document, dict) or not document.keys() & {"entities", "documents"}:
        raise StateError('A state document is an object with "entities" and "documents".')
    try:
        check_storable(document, max_depth=DOCUMENT_DEPTH)
    except UnusableJsonError as error:
        raise StateError(f"The state document cannot be kept: {error}.") from None
    version = document.get("version", DOCUMENT_VERSION)
    if version != DOCUMENT_VERSION:
        raise StateError(f"The state document has version {quoted(version)}. Upgrade tracetwin to read it.")
    for section in ("entities", "documents", "unknown"):
        if not isinstance(document.get(section, []), list):
            raise StateError(f'"{section}" must be an array.')


def _read_row(schema: Schema, entry: Json, key: int, place: str) -> Row:
    if not isinstance(entry, dict) or not isinstance(entry.get("fields"), dict):
        raise StateError(f'{place} must be an object with "type" and "fields".')
    name = entry.get("type")
    if not isinstance(name, str) or name not in schema.types:
        raise StateError(f"{place} has the type {quoted(name)}. The twin's types: {', '.join(schema.types)}.")
    type = schema.types[name]
    unknown, ordinals = entry.get("unknown", []), entry.get("ordinals", [])
    if not _is_array_of(str, unknown) or not _is_array_of(int, ordinals):
        raise StateError(f'{place} must list names in "unknown" and numbers in "ordinals".')
    cells = _scope_cells(type, entry, place) | clone(entry["fields"]) | dict.fromkeys(unknown, UNKNOWN)
    if type.id_field and type.id_field not in unknown:
        id = cells.setdefault(type.id_field, entry.get("id"))
        if not is_scalar(id):
            raise StateError(f'{place} needs an "id" that is text or a number.')
        if as_text(id) != as_text(entry.get("id", id)):
            raise StateError(f"{place} has the id {quoted(entry['id'])}, but its fields say {quoted(id)}.")
    return Row(name, key, cells, tuple(ordinals), entry.get("inferred") is True)


def _scope_cells(type: EntityType, entry: JsonObject, place: str) -> JsonObject:
    path = entry.get("collection" if type.id_field else "path", type.collection_template)
    values = match_template(type.collection_template, path) if isinstance(path, str) else None
    if values is None or (values and path == type.collection_template):
        raise StateError(f"{place} lies at {quoted(path)}, which is no path of {type.collection_template}.")
    cells = (pointers.head(pointer) for pointer in _in_path(type))
    return {
        cell: value for cell, value in zip(cells, values.values(), strict=False) if cell.startswith(SCOPE)
    }


def _read_unknown(pairs: list[Json]) -> frozenset[tuple[str, str]]:
    if not all(_is_array_of(str, pair) and len(pair) == 2 for pair in pairs):
        raise StateError('"unknown" must list pairs of a type and a field.')
    return frozenset((type, cell) for type, cell in pairs)


def _is_array_of(kind: type, value: Json) -> bool:
    return isinstance(value, list) and all(type(element) is kind for element in value)


def _differs(model: Model, state: State, type: str) -> bool:
    """Whether a loaded table differs from the initial one, which decides if recordings of it still hold."""
    ours, initial = state.tables[type], model.initial.tables[type]
    return len(ours) != len(initial) or not all(
        equal(describe_row(model.schema, state, row), describe_row(model.schema, model.initial, first))
        for row, first in zip(ours, initial, strict=True)
    )
