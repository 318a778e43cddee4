"""Which fields refer to other entities."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from tracetwin.core.evidence import History
from tracetwin.core.schema import Reference, is_field
from tracetwin.core.state import Row
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import Resource, shape_of
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, JsonObject, distinct, is_empty
from tracetwin.values.ids import is_token, is_uuid
from tracetwin.values.text import singular, stems, words

_SAMPLE_ROWS = 300
_NAME_FIELDS = frozenset({"name", "slug", "key", "code", "username", "login"})
_ID_WORDS = _NAME_FIELDS | {"id", "ids", "uuid", "ref"}
_PEOPLE = frozenset({"user", "people", "person", "member"})
_ROLES = frozenset(
    {"author", "owner", "assignee", "assigned", "creator", "reporter", "reviewer", "manager", "by"}
)
_MARKER_WORDS = frozenset({"type", "typename", "kind", "class", "object", "collection"})
_RANDOM_ID = re.compile(r"(?=.*[a-z].*[A-Z])(?=.*[A-Z].*[A-Z0-9])\w{8,}|[a-z]+_[A-Za-z0-9]{10,}")


@dataclass(frozen=True)
class _Key:
    """A field by which the entities of a resource could be named."""

    resource: Resource
    field: str
    is_id: bool
    rows: dict[Json, list[Row]]  # by their value of it
    texts: dict[Json, set[tuple[str, str]]]  # by each value of it, every text that a field held at any time


def find_references(layout: Layout, history: History) -> tuple[Reference, ...]:
    versions = _versions(layout, history)
    keys = [key for resource in layout.resources for key in _keys(resource, versions[resource])]
    keys.sort(key=lambda key: not key.is_id)
    found = []
    for resource in layout.resources:
        taken = {_pointer(name) for name in (resource.tracked_by, resource.id_field) if name}
        in_path: tuple[str, ...] = ()
        for place in layout.places_along(shape_of(resource.template))[-1:]:
            in_path = resource.scope[: len(place.pointers)]
            found.append(Reference(resource.name, in_path, place.resource.name, place.pointers))
        links = {variant.facet for variant in layout.variants_of(resource) if variant.links_at is not None}
        rows = versions[resource][:_SAMPLE_ROWS] + versions[resource][_SAMPLE_ROWS:][-_SAMPLE_ROWS:]
        for pointer, values in _candidates([row.cells for row in rows], links):
            # An entity may share the id of another resource's, but does not refer to itself by having one.
            own = pointer in taken or _repeats_the_id(resource, pointer, rows)
            others = [key for key in keys if not (key.resource is resource and own)]
            if not isinstance(values[0], dict) and pointer not in resource.scope and not _are_opaque(values):
                others = [key for key in others if _is_named_for(pointer, resource, key.resource)]
            for key in others if pointer not in in_path else ():
                reference = _reference(resource, pointer, values, key)
                if reference and not _crosses_scopes(reference, key, rows):
                    found.append(reference)
                    break
    return tuple(
        reference for reference in dict.fromkeys(found) if not _is_a_copied_name(reference, found, history)
    )


def _is_a_copied_name(reference: Reference, references: list[Reference], history: History) -> bool:
    """`teacher_name` beside `teacher` only shows the entity that the id names, unless writes send it."""
    if reference.by_path or not _is_by_name(reference) or reference.cell in history.sent[reference.type]:
        return False
    return any(
        (other.type, other.target) == (reference.type, reference.target)
        and not _is_by_name(other)
        and stems(other.cell) - _ID_WORDS == stems(reference.cell) - _ID_WORDS
        for other in references
    )


def _is_by_name(reference: Reference) -> bool:
    return pointers.last_name(reference.target_pointers[-1]).lower() in _NAME_FIELDS


def _repeats_the_id(resource: Resource, pointer: str, rows: list[Row]) -> bool:
    """Whether a field holds each entity's own id, as its events may, bare or in objects."""
    id = resource.id_field or ""
    held = ((row.cells.get(id), pointers.gather(row.cells, pointer)) for row in rows)
    named = [
        own in (value.get(id) if isinstance(value, dict) else value for value in values)
        for own, values in held
        if any(not is_empty(value) and value is not UNKNOWN for value in values)
    ]
    return len(named) > 1 and all(named)


def _pointer(name: str) -> str:
    return pointers.child("", name)


def _versions(layout: Layout, history: History) -> dict[Resource, list[Row]]:
    """Each row as it first stood, and then as each write left it."""
    by_name = {name: list(rows) for name, rows in history.rows.items()}
    first = {row.key: row for rows in history.rows.values() for row in rows}
    for (_, key), cells in history.outcomes.items():
        if row := first.get(key):
            by_name[row.type].append(Row(row.type, key, row.cells | cells))
    return {resource: by_name[resource.name] for resource in layout.resources}


def _keys(resource: Resource, versions: list[Row]) -> Iterator[_Key]:
    ids = [name for name in (resource.tracked_by, resource.id_field) if name]
    names = [cell for row in versions[:1] for cell in row.cells if ids and cell.lower() in _NAME_FIELDS]
    for field in dict.fromkeys([*ids, *names]):
        rows: dict[Json, dict[int, Row]] = {}
        texts: dict[Json, set[tuple[str, str]]] = {}
        for row in versions:
            if is_id_value(value := row.cells.get(field)):
                rows.setdefault(value, {}).setdefault(row.key, row)
                held = ((cell, text) for cell, text in row.cells.items() if isinstance(text, str))
                texts.setdefault(value, set()).update(held)
        by_value = {value: [*by_key.values()] for value, by_key in rows.items()}
        yield _Key(resource, field, field in ids, by_value, texts)


def _candidates(rows: list[JsonObject], links: set[str | None]) -> Iterator[tuple[str, list[Json]]]:
    """Each field, or array's elements, with the values that it has held."""
    for cell in dict.fromkeys(cell for row in rows for cell in row if is_field(cell) or cell in links):
        many = any(isinstance(row.get(cell), list) for row in rows)
        pointer = _pointer(cell) + ("/*" if many else "")
        values = [v for row in rows for v in pointers.gather(row, pointer) if not is_empty(v)]
        if values and (all(map(is_id_value, values)) or all(isinstance(value, dict) for value in values)):
            yield pointer, values


def _reference(resource: Resource, pointer: str, values: list[Json], key: _Key) -> Reference | None:
    named, embedded = _is_named_for(pointer, resource, key.resource), isinstance(values[0], dict)
    ids = distinct(value.get(key.field) if embedded else value for value in values)
    if not all(map(is_id_value, ids)) or not (known := [id for id in ids if id in key.rows]):
        return None
    opaque = _are_opaque(ids)
    if not key.is_id:
        fits = named and not embedded and len(known) == len(ids)
    elif embedded:
        fits, pointer = _are_copies(values, key, named or opaque), pointers.child(pointer, key.field)
    else:
        # A natural key that is a part of this entity's own address names its owner.
        owns = (
            pointer in resource.scope
            and key.resource is not resource
            and pointers.last_name(pointer) == key.field
        )
        fits = (opaque or named or owns) and len(known) * 2 >= len(ids)
    # A short id means something only within the scope that both entities lie in.
    in_scope = not opaque and all(at in resource.scope and at != pointer for at in key.resource.scope)
    scope = key.resource.scope if in_scope else ()
    if not fits or any(_is_ambiguous(key, id, scope) for id in known):
        return None
    return Reference(resource.name, (*scope, pointer), key.resource.name, (*scope, _pointer(key.field)))


def _are_opaque(values: list[Json]) -> bool:
    ids = distinct(values)
    return all(is_uuid(id) or is_token(id) for id in ids) or _are_mostly_random(ids)


def _are_mostly_random(ids: list[Json]) -> bool:
    """Short random ids, such as `QBLPe8YNQ7`, or `cus_` and a token. Now and then one looks like a word."""
    return sum(isinstance(id, str) and bool(_RANDOM_ID.fullmatch(id)) for id in ids) * 2 > len(ids)


def _is_ambiguous(key: _Key, id: Json, scope: tuple[str, ...]) -> bool:
    return not scope and len({tuple(row.addresses(key.resource.scope)) for row in key.rows[id]}) > 1


def _crosses_scopes(reference: Reference, key: _Key, rows: list[Row]) -> bool:
    """Whether rows name others of their own resource in other scopes.

    Those are a client's notes in a store of free-form records. The application's own keys need the scope.
    """
    scope = key.resource.scope
    if reference.type != reference.target or not scope or len(reference.pointers) > 1:
        return False
    return all(
        target.addresses(scope) != row.addresses(scope)
        for row in rows
        for id in pointers.gather(row.cells, reference.pointers[-1])
        for target in (key.rows.get(id, ()) if is_id_value(id) else ())
    )


def _is_named_for(pointer: str, resource: Resource, target: Resource) -> bool:
    nouns = _nouns_in(pointer)
    return target is resource if nouns == {"parent"} else _noun(target.name) in nouns


@lru_cache(maxsize=1024)
def _nouns_in(pointer: str) -> frozenset[str]:
    """What the entity that a field names may be called."""
    name = [word for word in words(pointers.last_name(pointer)) if word not in _ID_WORDS]
    if not name or _is_a_quantity(pointer):
        return frozenset()
    if name[-1] == "to" and name[1:]:
        name.pop()  # assigned_to
    noun = singular(name[-1])
    joined = singular("".join(name[-2:]))  # `tax_rule` names one of the `taxrules`
    return frozenset({noun, joined, *map(singular, _PEOPLE if noun in _ROLES else ())})


@lru_cache(maxsize=1024)
def _noun(name: str) -> str:
    return singular((words(name) or ("",))[-1])


def _is_a_quantity(pointer: str) -> bool:
    """One value under a plural name, such as `open_issues`, counts entities and does not name one."""
    last = words(pointers.last_name(pointer))[-1]
    return (
        not pointer.endswith("/*")
        and last != singular(last)
        and last.endswith("s")
        and last[-2:] not in ("ss", "us")
    )


def _are_copies(values: list[Json], key: _Key, named: bool) -> bool:
    """Whether embedded objects show the entities that their ids name, and not others with the same ids."""
    votes = [_is_a_copy(value, key, named) for value in values[:_SAMPLE_ROWS] if value[key.field] in key.rows]
    return sum(votes) * 2 > len(votes)


def _is_a_copy(value: JsonObject, key: _Key, named: bool) -> bool:
    """Its texts are the entity's. Or it is a bare link, which may say what type it points to, and where."""
    id = value[key.field]
    texts = {
        name: text for name, text in value.items() if name != key.field and text and isinstance(text, str)
    }
    same = [name for name, text in texts.items() if _is_drawn_from(name, text, key.texts[id])]
    markers = [text for name, text in texts.items() if not _MARKER_WORDS.isdisjoint(words(name))]
    locators = [text for text in texts.values() if text.rstrip("/").endswith(f"/{id}")]
    typed = any(_noun(key.resource.name) in stems(text) for text in (*markers, *locators))
    bare = set(texts.values()) <= {*markers, *locators}
    return len(same) * 2 > len(texts) or ((named or typed) and (bool(same) or bare))


def _is_drawn_from(name: str, text: str, held: set[tuple[str, str]]) -> bool:
    """It is a field of the entity, or several of them joined, as a first and a last name are."""
    parts = text.split()
    return (name, text) in held or (len(parts) > 1 and {value for _, value in held}.issuperset(parts))
