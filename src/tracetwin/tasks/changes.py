"""What changed between two states, in a form that does not depend on generated ids."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from weakref import WeakKeyDictionary

from tracetwin.api import Twin
from tracetwin.core.messages import Call
from tracetwin.core.scene import Mint, Scene, Stop
from tracetwin.core.schema import Reference, Schema
from tracetwin.core.state import Row, State
from tracetwin.engine.changes import changed_rows
from tracetwin.engine.documents import locate
from tracetwin.tasks.incidentals import Incidentals
from tracetwin.tasks.playing import Played
from tracetwin.tasks.task import Change
from tracetwin.tasks.tier import learned
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, canonical, equal, is_scalar
from tracetwin.values.ids import is_digits

CREATED = "$created"

_INCIDENTALS: WeakKeyDictionary[Twin, Incidentals] = WeakKeyDictionary()


def incidentals_of(twin: Twin) -> Incidentals:
    if twin not in _INCIDENTALS:
        model = learned(twin)._model  # a route that an override handles may still call the learned one
        _INCIDENTALS[twin] = Incidentals(model, model.operations)
    return _INCIDENTALS[twin]


def scene_of(schema: Schema, state: State) -> Scene:
    """A scene in which to look at a state, outside any call."""
    return Scene(schema, replace(state, unknown=frozenset()), Call("GET", "/"), {}, Mint(), state.clock, True)


def own_cells(scene: Scene, row: Row) -> JsonObject:
    """A row's cells, without those that a formula works out from others."""
    formulas = scene.schema.types[row.type].formulas
    cells = {cell: value for cell, value in row.cells.items() if cell not in formulas}
    for cell in (cell for cell, formula in formulas.items() if formula.stores):
        try:
            value = scene.field(row, cell)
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
    counts: Callable[[Row, str], bool] = lambda row, pointer: True,
) -> list[Change]:
    """The changes, creations first, with the values that `counts`. An unknown value is no change."""
    was, now = scene_of(schema, before), scene_of(schema, after)
    pairs = _paired(was, now)
    created = sorted((new for old, new in pairs if new and not old), key=lambda row: row.key)
    numbers = {row.key: number for number, row in enumerate(created)}
    changes = []
    for row in created:
        fields = _known(_values(now, row, numbers))
        changes.append(
            Change("created", row.type, fields={at: v for at, v in fields.items() if counts(row, at)})
        )
    for old, new in pairs:
        if old and not new:
            changes.append(Change("deleted", old.type, *place_of(schema, old)))
        elif old and new:
            fields, removed = differences(_values(was, old, {}), _values(now, new, numbers))
            fields = {pointer: value for pointer, value in fields.items() if counts(new, pointer)}
            removed = tuple(pointer for pointer in removed if counts(new, pointer))
            if fields or removed:
                changes.append(Change("updated", new.type, *place_of(schema, new), fields, removed))
    return changes


def intended_changes(twin: Twin, calls: list[Played]) -> tuple[Change, ...]:
    """What some calls changed. A value that the application could have made up counts if they sent it."""
    if not calls:
        return ()
    schema, incidentals = twin._model.schema, incidentals_of(twin)
    chosen: dict[tuple[int, str], bool] = {}
    for played in calls:
        for old, new in written_rows(played):
            fields, _ = differences(flatten(old.cells) if old else {}, flatten(new.cells) if new else {})
            for pointer, value in fields.items():
                if new and incidentals.cover(new.type, pointer):
                    chosen[new.key, pointer] = _was_sent(twin, played, new.type, pointer, value)

    def counts(row: Row, pointer: str) -> bool:
        return not incidentals.cover(row.type, pointer) or chosen.get((row.key, pointer), False)

    return tuple(changes_between(schema, calls[0].before, calls[-1].after, counts))


def written_rows(played: Played) -> Iterable[tuple[Row | None, Row | None]]:
    """Each row that a call stored or removed, as it was and as it is."""
    for type in sorted(played.after.tables) if played.after is not played.before else ():
        for key in played.after.tables[type].keys_that_may_differ(played.before.tables[type]):
            old, new = played.before.row(type, key), played.after.row(type, key)
            if old is not new:
                yield old, new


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


def _paired(was: Scene, now: Scene) -> list[tuple[Row | None, Row | None]]:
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


def _values(scene: Scene, row: Row, numbers: dict[int, int]) -> JsonObject:
    cells = own_cells(scene, row)
    for reference in scene.schema.references_from(row.type):
        if reference.cell in cells:
            cells = _with_referents(scene, row, cells, reference, numbers)
    return flatten(cells)


def _with_referents(
    scene: Scene, row: Row, cells: JsonObject, reference: Reference, numbers: dict[int, int]
) -> JsonObject:
    """Spell each reference as its entity does, or as the number of its creation. Several are a set."""
    spellings = {}
    for target in scene.referents(reference, row):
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


def _was_sent(twin: Twin, played: Played, type: str, pointer: str, value: Json) -> bool:
    """A number may equal a generated id by chance, so it must be sent by name, or in an upsert's path."""
    model = twin._model
    if not model.verdict_of[played.tool].writes:
        return False
    name = pointers.last_name(pointer)
    for at, sent in pointers.walk(played.arguments):
        in_body = pointers.within(at, "/body")
        if equal(sent, value) and in_body and pointers.last_name(at) == name:
            return True
        if equal(sent, value) and isinstance(value, str) and value and not is_digits(value):
            return True
        if not in_body and is_scalar(sent) and is_scalar(value) and as_text(sent) == as_text(value):
            is_id = name == model.schema.types[type].id_field
            if is_id and not Incidentals(model, model.operations_of[played.tool]).cover(type, pointer):
                return True
    return False
