"""Which fields refer to other entities."""

from collections.abc import Iterator

from tracetwin.core.evidence import History
from tracetwin.core.schema import Reference, is_field
from tracetwin.core.state import Row
from tracetwin.learn.forms import Kind, shape_of
from tracetwin.learn.layout import Layout
from tracetwin.learn.payloads import is_id_value
from tracetwin.values import pointers
from tracetwin.values.data import Json, equal, frozen, is_empty
from tracetwin.values.ids import is_token, is_uuid
from tracetwin.values.text import singular, stems, words

_SAMPLE_ROWS = 300
_ID_WORDS = frozenset({"id", "uuid", "key", "name", "slug", "ref"})


def find_references(layout: Layout, history: History) -> tuple[Reference, ...]:
    found = []
    targets = [
        (kind, key, _by_value(history.rows[kind.name], key)) for kind in layout.kinds for key in _keys(kind)
    ]
    for kind in layout.kinds:
        for place in layout.places_along(shape_of(kind.template))[-1:]:
            found.append(
                Reference(kind.name, kind.scope[: len(place.pointers)], place.kind.name, place.pointers)
            )
        taken = {pointer for each in found if each.type == kind.name for pointer in each.pointers}
        rows = _versions(history, kind)
        for pointer, values in _candidates(rows):
            for target, key, held in targets if pointer not in taken else ():
                own_id = target is kind and pointer in map(_pointer, _keys(kind))
                if not own_id and (reference := _refers(kind, pointer, values, target, key, held)):
                    found.append(reference)
                    taken.add(pointer)
                    break
    return tuple(found)


def _pointer(name: str) -> str:
    return pointers.child("", name)


def _keys(kind: Kind) -> list[str]:
    return list(dict.fromkeys(name for name in (kind.tracked_by, kind.id_field) if name))


def _by_value(rows: list[Row], key: str) -> dict[Json, list[Row]]:
    held: dict[Json, list[Row]] = {}
    for row in rows:
        if is_id_value(value := row.cells.get(key)):
            held.setdefault(value, []).append(row)
    return held


def _versions(history: History, kind: Kind) -> list[dict[str, Json]]:
    written = (
        (cells for (_, key), cells in history.outcomes.items() if key in keys)
        if (keys := {row.key for row in history.rows[kind.name]})
        else ()
    )
    return [*(row.cells for row in history.rows[kind.name][:_SAMPLE_ROWS]), *list(written)[:_SAMPLE_ROWS]]


def _candidates(rows: list[dict[str, Json]]) -> Iterator[tuple[str, list[Json]]]:
    """Each field, or array's elements, with the values that it has held."""
    for cell in filter(is_field, dict.fromkeys(cell for row in rows for cell in row)):
        many = any(isinstance(row.get(cell), list) for row in rows)
        pointer = _pointer(cell) + ("/*" if many else "")
        values = [v for row in rows for v in pointers.gather(row, pointer) if not is_empty(v)]
        if values and (all(map(is_id_value, values)) or all(isinstance(value, dict) for value in values)):
            yield pointer, values


def _refers(
    kind: Kind, pointer: str, values: list[Json], target: Kind, key: str, held: dict[Json, list[Row]]
) -> Reference | None:
    if isinstance(values[0], dict):
        ids = [value.get(key) for value in values]
        if not all(map(is_id_value, ids)) or not _are_copies(
            values, key, held, _is_named_for(pointer, kind, target)
        ):
            return None
        pointer = pointers.child(pointer, key)
    else:
        ids = list({frozen(value): value for value in values}.values())
        known = [id for id in ids if id in held]
        opaque = all(is_uuid(id) or is_token(id) for id in ids)
        if not known or not (opaque or _is_named_for(pointer, kind, target)) or len(known) * 2 < len(ids):
            return None
    shared = tuple(at for at in target.scope if at in kind.scope and at != pointer)
    unique = all(len({tuple(row.addresses(target.scope)) for row in held.get(id, ())}) < 2 for id in ids)
    opaque = all(is_uuid(id) or is_token(id) for id in ids)
    if opaque or shared != target.scope:
        shared = ()
    if not shared and not unique:
        return None
    return Reference(kind.name, (*shared, pointer), target.name, (*shared, _pointer(key)))


def _is_named_for(pointer: str, kind: Kind, target: Kind) -> bool:
    name = [word for word in words(pointers.last_name(pointer)) if word not in _ID_WORDS and word != "ids"]
    if name and _is_a_quantity(pointer):
        return False
    if name == ["parent"]:
        return target is kind
    return bool(name) and stems(name[-1]) == stems(words(target.name)[-1])


def _is_a_quantity(pointer: str) -> bool:
    """One value under a plural name, such as `open_issues`, counts entities and does not name one."""
    last = words(pointers.last_name(pointer))[-1]
    return not pointer.endswith("/*") and last != singular(last) and not last.endswith(("ss", "us"))


def _are_copies(values: list[Json], key: str, held: dict[Json, list[Row]], named: bool) -> bool:
    """Whether embedded objects show the entities that their ids name, and not others with the same ids."""
    votes = []
    for value in values[:_SAMPLE_ROWS]:
        for row in held.get(value[key], ())[:1]:
            texts = [
                name for name, member in value.items() if name != key and isinstance(member, str) and member
            ]
            same = [name for name in texts if equal(row.cells.get(name), value[name])]
            votes.append(len(same) * 2 > len(texts) or (named and (bool(same) or not texts)))
    return sum(votes) * 2 > len(votes)
