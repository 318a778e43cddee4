"""What changed between two states, in a form that does not depend on generated ids."""

from collections.abc import Callable
from dataclasses import replace

import msgspec

from tracetwin.api import Twin
from tracetwin.core.context import EvalContext, Stop, ValueSource
from tracetwin.core.messages import Call
from tracetwin.core.schema import Reference, Schema
from tracetwin.core.state import Row, State
from tracetwin.engine.changes import changed_rows
from tracetwin.engine.documents import locate
from tracetwin.tasks.assertions import EXACTLY, is_permutation
from tracetwin.tasks.combined import twins_of
from tracetwin.tasks.incidentals import Incidentals, incidentals_of, was_sent
from tracetwin.tasks.playing import Played, written_rows
from tracetwin.tasks.task import Change
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, canonical, equal, is_scalar

CREATED = "$created"


def context_of(schema: Schema, state: State) -> EvalContext:
    """A context in which to look at a state, outside any call."""
    return EvalContext(
        schema, replace(state, unknown=frozenset()), Call("GET", "/"), {}, ValueSource(), state.clock, True
    )


def own_cells(context: EvalContext, row: Row) -> JsonObject:
    """A row's cells, without those that a formula works out from others."""
    formulas = context.schema.types[row.type].formulas
    cells = {cell: value for cell, value in row.cells.items() if cell not in formulas}
    for cell in (cell for cell, formula in formulas.items() if formula.stores):
        try:
            value = context.field(row, cell)
        except Stop:
            value = UNKNOWN
        if value is not ABSENT:
            cells[cell] = value if value is UNKNOWN else formulas[cell].stored(value)
    return cells


def flatten(cells: JsonObject, at: str = "") -> JsonObject:
    """The values by pointer. An array is one value."""
    values: JsonObject = {}
    for name, value in cells.items():
        if isinstance(value, dict) and value and value.keys() != {CREATED}:
            values |= flatten(value, pointers.child(at, name))
        else:
            values[pointers.child(at, name)] = value
    return values


def changes_between(
    schema: Schema,
    before: State,
    after: State,
    incidentals: Incidentals,
    counts: Callable[[Row, str, bool], bool] = lambda row, pointer, is_new: True,
) -> list[Change]:
    """The changes, creations first, with the values that `counts`. An unknown value is no change."""
    was, now = context_of(schema, before), context_of(schema, after)
    pairs = _paired(was, now)
    created = sorted((new for old, new in pairs if new and not old), key=lambda row: row.key)
    numbers = {row.key: number for number, row in enumerate(created)}
    changes = []
    for row in created:
        fields = _known(_values(now, row, numbers, incidentals))
        fields = {pointer: value for pointer, value in fields.items() if counts(row, pointer, True)}
        changes.append(Change("created", row.type, fields=fields))
    for old, new in pairs:
        if old and not new:
            changes.append(Change("deleted", old.type, *place_of(schema, old)))
        elif old and new:
            earlier = _values(was, old, {}, incidentals)
            fields, removed = differences(earlier, _values(now, new, numbers, incidentals))
            fields = {
                pointer: {EXACTLY: value} if _is_reordered(earlier.get(pointer), value) else value
                for pointer, value in fields.items()
                if counts(new, pointer, False)
            }
            removed = tuple(pointer for pointer in removed if counts(new, pointer, False))
            if fields or removed:
                changes.append(Change("updated", new.type, *place_of(schema, new), fields, removed))
    return changes


def intended_changes(twin: Twin, calls: list[Played]) -> tuple[Change, ...]:
    """What some calls changed. A value that the application could have made up counts if they sent it."""
    return tuple(
        msgspec.structs.replace(change, twin=name)
        for name, part in twins_of(twin).items()
        for change in _intended(part, [played for played in calls if played.twin == name])
    )


def _intended(twin: Twin, calls: list[Played]) -> list[Change]:
    if not calls:
        return []
    model, incidentals = twin._model, incidentals_of(twin)
    chosen: dict[tuple[int, str], bool] = {}
    for played in (played for played in calls if played.after is not played.before):
        generated = Incidentals().including(twin, [played])
        incidentals |= generated
        for old, new in written_rows(played):
            fields, _ = differences(flatten(old.cells) if old else {}, flatten(new.cells) if new else {})
            for pointer, value in fields.items():
                if new and incidentals.cover(new.type, pointer):
                    is_id = pointers.head(pointer) == model.schema.types[new.type].id_field
                    is_generated = generated.cover(new.type, pointer)
                    chosen[new.key, pointer] = not is_generated and was_sent(
                        played, pointer, value, is_id=is_id
                    )

    def counts(row: Row, pointer: str, is_new: bool) -> bool:
        return not incidentals.cover(row.type, pointer, created=is_new) or chosen.get(
            (row.key, pointer), False
        )

    return changes_between(model.schema, calls[0].before, calls[-1].after, incidentals, counts)


def unknown_effects(schema: Schema, before: State, after: State) -> list[Change]:
    """The entities, and then the whole types, of which a write made something unknown."""
    was, now = context_of(schema, before), context_of(schema, after)
    effects = []
    for old, new in _paired(was, now):
        if old and new:
            earlier, cells = own_cells(was, old), own_cells(now, new)
            lost = [cell for cell in cells if cells[cell] is UNKNOWN and earlier.get(cell) is not UNKNOWN]
            if lost:
                blurred = tuple(pointers.child("", cell) for cell in lost)
                effects.append(Change("updated", new.type, *place_of(schema, new), removed=blurred))
    types = sorted({type for type, _ in after.unknown - before.unknown})
    return effects + [Change("updated", type) for type in types]


def _is_reordered(old: Json, new: Json) -> bool:
    return isinstance(old, list) and isinstance(new, list) and is_permutation(old, new)


def differences(was: JsonObject, now: JsonObject) -> tuple[JsonObject, tuple[str, ...]]:
    """Of two flattened rows: the values that are new, and the pointers that hold none any more."""
    fields = {at: value for at, value in _known(now).items() if not equal(value, was.get(at, ABSENT))}
    gone = (at for at in _known(was) if at not in now)
    replaced = (at for at in gone if not any(pointers.within(at, o) or pointers.within(o, at) for o in now))
    return fields, tuple(replaced)


def place_of(schema: Schema, row: Row) -> tuple[str, str | None]:
    """A row's path and id. Where the path does not hold all that an id needs, the id takes the rest."""
    path, id = locate(schema, row)
    if id is None:
        return path, None
    type = schema.types[row.type]
    beyond_path = type.scope[type.collection_template.count("{") :]
    scope = (pointers.get(row.cells, pointer) for pointer in beyond_path)
    return path, "/".join(as_text(value) for value in (*scope, id) if is_scalar(value))


def renumbered(value: Json, numbers: dict[int, int]) -> Json:
    """A value with its references to created entities given other numbers. Those not listed get -1."""
    if isinstance(value, dict):
        if value.keys() == {CREATED} and isinstance(value[CREATED], int):
            return {CREATED: numbers.get(value[CREATED], -1)}
        return {name: renumbered(member, numbers) for name, member in value.items()}
    if isinstance(value, list):
        elements = [renumbered(element, numbers) for element in value]
        has_links = any(pointers.last_name(at) == CREATED for at, _ in pointers.leaves(elements))
        return sorted(elements, key=canonical) if has_links else elements
    return value


def _paired(was: EvalContext, now: EvalContext) -> list[tuple[Row | None, Row | None]]:
    """The rows that may differ. One whose id is unknown is told by its cells: keys differ after a load."""
    pairs = list(changed_rows(was.schema, was.state, now.state))

    def is_nameless(row: Row) -> bool:
        return None in row.addresses(was.schema.types[row.type].address)

    olds = {old.key: old for old, _ in pairs if old and is_nameless(old)}
    same_old, same_new = set(), set()
    for new in (new for _, new in pairs if new and is_nameless(new)):
        cells = own_cells(now, new)
        alike = (old for old in olds.values() if old.type == new.type and equal(own_cells(was, old), cells))
        if old := next(alike, None):
            same_old.add(olds.pop(old.key).key)
            same_new.add(new.key)
    return [
        (old if old and old.key not in same_old else None, new if new and new.key not in same_new else None)
        for old, new in pairs
    ]


def _known(values: JsonObject) -> JsonObject:
    return {pointer: value for pointer, value in values.items() if value is not UNKNOWN}


def _values(context: EvalContext, row: Row, numbers: dict[int, int], incidentals: Incidentals) -> JsonObject:
    cells = own_cells(context, row)
    for reference in context.schema.references_from(row.type):
        if reference.cell in cells:
            cells = _with_referents(context, row, cells, reference, numbers)
    return {at: incidentals.masked(row.type, at, value) for at, value in flatten(cells).items()}


def _with_referents(
    context: EvalContext, row: Row, cells: JsonObject, reference: Reference, numbers: dict[int, int]
) -> JsonObject:
    """Spell each reference as its entity does, or as the number of its creation. Several are a set."""
    spellings = {}
    for target in context.referents(reference, row):
        id = pointers.get(target.cells, reference.target_pointers[-1])
        if is_scalar(id):
            spellings[as_text(id)] = {CREATED: numbers[target.key]} if target.key in numbers else id

    def respelled(holder: Json, pointer: str) -> Json:
        outer, star, inner = pointer.partition("/*")
        value = pointers.get(holder, outer)
        if star and isinstance(value, list):
            return pointers.put(holder, outer, sorted((respelled(v, inner) for v in value), key=canonical))
        if not star and is_scalar(value) and as_text(value) in spellings:
            return pointers.put(holder, outer, spellings[as_text(value)])
        return holder

    respelled_cells: JsonObject = respelled(cells, reference.pointers[-1])
    return respelled_cells
