"""A program's types and counters as types and rows of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tracetwin.core.errors import TracetwinError
from tracetwin.core.schema import EntityType, Reference, Schema, is_field
from tracetwin.core.state import Row
from tracetwin.program.context import COUNTERS, address_of
from tracetwin.program.declarations import OverridesError, TypeDeclaration, no_such
from tracetwin.twin.model import Model
from tracetwin.values import pointers
from tracetwin.values.data import JsonObject, is_scalar, quoted

Seeds = Mapping[str, Sequence[JsonObject]]  # the fields of each entity, by type


def counters_type(starts: Mapping[str, int]) -> TypeDeclaration:
    seed = [{"name": name, "last": start - 1} for name, start in starts.items()]
    return TypeDeclaration(COUNTERS, ("name",), {}, seed, False, (), "The counters")


def with_types(model: Model, declared: Sequence[TypeDeclaration], seeds: Seeds) -> Model:
    """The model with more types. One that brings no seed of its own takes it from `seeds`."""
    if not declared:
        return model
    types = model.schema.types | {declaration.name: _type(declaration) for declaration in declared}
    rows = list(model.rows)
    next_key = max((row.key for row in rows), default=-1) + 1
    for declaration in declared:
        seeded = _rows(declaration, types[declaration.name], seeds, next_key)
        rows += seeded
        next_key += len(seeded)
    references = [
        _reference(declaration, field, types, rows)
        for declaration in declared
        for field in declaration.references
    ]
    # Nothing says what a program's writes leave alone, so any of them ends the use of a recorded answer.
    graded = tuple(declaration.name for declaration in declared if declaration.graded)
    recordings = tuple(
        replace(recording, depends_on=(*recording.depends_on, *graded)) for recording in model.recordings
    )
    schema = Schema(types, (*model.schema.references, *references))
    return replace(model, schema=schema, rows=tuple(rows), recordings=recordings)


def _type(declaration: TypeDeclaration) -> EntityType:
    return EntityType(
        declaration.name,
        declaration.key[-1] if declaration.key else None,
        f"/{declaration.name}",
        tuple(map(_pointer, declaration.key[:-1])),
        declared=True,
        bookkeeping=not declaration.graded,
        ungraded=tuple(map(_pointer, declaration.ungraded)),
    )


def _rows(declaration: TypeDeclaration, type: EntityType, seeds: Seeds, first_key: int) -> list[Row]:
    given = seeds.get(type.name, ()) if declaration.seed is None else declaration.seed
    source = "the twin's seed" if declaration.seed is None else "its seed"
    rows: dict[tuple[str, ...], Row] = {}
    for number, fields in enumerate(given):
        row = Row(type.name, first_key + number, {name: fields[name] for name in fields if is_field(name)})
        try:
            address = tuple(address_of(type, row))
        except TracetwinError as error:
            raise OverridesError(
                f"{declaration.place}: {error} Number {number} in {source} has none."
            ) from None
        if rows.setdefault(address, row) is not row:
            place = f"at {quoted(list(address))}" if address else "where there is room for one"
            raise OverridesError(f"{declaration.place}: Two of the {type.name} in {source} are {place}.")
    return list(rows.values())


def _reference(
    declaration: TypeDeclaration, field: str, types: dict[str, EntityType], rows: Sequence[Row]
) -> Reference:
    """An id of several fields is named by its last, and the referring entity shares the others."""
    name = declaration.references[field]
    if name not in types:
        raise no_such(declaration.place, "type", str(name), types)
    target, pointer = types[name], _pointer(field)
    if target.id_field is None:
        raise OverridesError(f"{declaration.place}: The {name} have no id for {quoted(field)} to name.")
    held = (pointers.get(row.cells, pointer) for row in rows if row.type == declaration.name)
    if any(isinstance(value, list) and all(map(is_scalar, value)) for value in held):
        pointer += "/*"
    return Reference(declaration.name, (*target.scope, pointer), name, target.address)


def _pointer(field: str) -> str:
    """A field's name, or a pointer such as "/lines/*/item" as it is."""
    return field if field.startswith("/") else pointers.child("", field)
