"""Which fields refer to other entities."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product

from tracetwin.core.evidence import History
from tracetwin.core.schema import Reference, is_field, shown_name
from tracetwin.core.state import Row
from tracetwin.learn.history.folders import has_folders, to_the_folder
from tracetwin.learn.lexicon import (
    KEY_NAMES,
    PEOPLE,
    REFERENCE_ENDINGS,
    ROLES,
    SAMPLE,
    SAMPLE_OF_ENTITIES,
    SELF_LINKS,
    TYPE_MARKERS,
)
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.payloads import is_opaque
from tracetwin.learn.structure.resources import same_noun, show_the_same
from tracetwin.learn.structure.variants import Resource, shape_of
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, JsonObject, distinct, is_empty
from tracetwin.values.text import singular, stems, words


@dataclass(frozen=True)
class _Key:
    """A field by which the entities of a resource could be named."""

    resource: Resource
    noun: str
    field: str
    is_id: bool
    versions: dict[Json, list[Row]]  # by their value of it


def find_references(layout: Layout, history: History) -> tuple[Reference, ...]:
    versions = _versions(history)
    keys = [key for resource in layout.resources for key in _keys(resource, versions[resource.name])]
    keys.sort(key=lambda key: not key.is_id)
    self_links = [
        key for resource in layout.resources for key in _link_key(resource, versions[resource.name])
    ]
    found = []
    for resource in layout.resources:
        for place in layout.places_along(shape_of(resource.template))[-1:]:
            in_path = resource.scope[: len(place.pointers)]
            found.append(Reference(resource.name, in_path, place.resource.name, place.pointers))
        if any(variant.links_at is not None for variant in resource.variants):
            found += _second_parents(layout, resource)
        targets = keys
        if has_folders(resource):
            # What a folder shows of its contents follows from where they lie, and is no link of its own.
            found.append(to_the_folder(resource))
            targets = [key for key in keys if key.resource is not resource]
        links = {variant.facet for variant in layout.variants_of(resource) if variant.links_at is not None}
        rows = versions[resource.name]
        rows = rows[:SAMPLE_OF_ENTITIES] + rows[SAMPLE_OF_ENTITIES:][-SAMPLE_OF_ENTITIES:]
        cells = (cell for row in rows for cell in row.cells if is_field(cell) or cell in links)
        for cell in dict.fromkeys(cells):
            found += islice(_references(resource, cell, rows, targets), 1)
        # Beside an id or a copy, a link only repeats that.
        referred = {reference.target for reference in found if reference.type == resource.name}
        found += [link for link in _by_links(resource, rows, self_links) if link.target not in referred]
    return tuple(
        reference for reference in dict.fromkeys(found) if not _is_a_copied_name(reference, found, history)
    )


def _second_parents(layout: Layout, links: Resource) -> Iterator[Reference]:
    """The list at `/projects/7/users/3/roles` lies under a user too, though `/users/3` is that one's path."""
    for at, other in product(links.scope[1:], layout.resources):
        if other.id_field and not other.scope and same_noun(shown_name(pointers.head(at)), other.name):
            yield Reference(links.name, (at,), other.name, (other.id_pointer,))


def _versions(history: History) -> dict[str, list[Row]]:
    """By type, each row as it first stood, and then as each write left it."""
    versions = {name: list(rows) for name, rows in history.rows.items()}
    first = {row.key: row for rows in history.rows.values() for row in rows}
    for (_, key), cells in history.outcomes.items():
        if row := first.get(key):
            known = {cell: value for cell, value in cells.items() if value is not UNKNOWN}
            versions[row.type].append(Row(row.type, key, row.cells | known))
    return versions


def _keys(resource: Resource, versions: list[Row]) -> Iterator[_Key]:
    ids = [name for name in (resource.tracked_by, resource.id_field) if name]
    names = [cell for row in versions[:1] for cell in row.cells if ids and cell.lower() in KEY_NAMES]
    for field in dict.fromkeys([*ids, *names]):
        by_value: dict[Json, list[Row]] = {}
        for row in (row for row in versions if is_id_value(row.cells.get(field))):
            by_value.setdefault(row.cells[field], []).append(row)
        yield _Key(resource, singular(("", *words(resource.name))[-1]), field, field in ids, by_value)


def _references(resource: Resource, cell: str, rows: list[Row], keys: list[_Key]) -> Iterator[Reference]:
    """What a cell, or each element of it, may refer to: by an id or a name, or by an embedded copy."""
    pointer, held = _held(cell, rows)
    is_embedded = all(isinstance(value, dict) for _, value in held)
    if not held or not (is_embedded or all(is_id_value(value) for _, value in held)):
        return
    nouns, are_opaque = _nouns_in(pointer), all(is_opaque(value) for _, value in held)
    for key in keys:
        is_named = key.resource is resource if nouns == {"parent"} else key.noun in nouns
        if not (is_named or (key.is_id and (is_embedded or are_opaque))):
            continue
        named = [(row, value.get(key.field) if is_embedded else value) for row, value in held]
        ids = distinct(id for _, id in named)
        if not all(map(is_id_value, ids)) or not (known := [id for id in ids if id in key.versions]):
            continue
        if is_embedded:
            fits = key.is_id and _are_copies([value for _, value in held], key, is_named)
        else:
            fits = len(known) * 2 >= len(ids) if key.is_id else len(known) == len(ids)
        at = pointers.child(pointer, key.field) if is_embedded else pointer
        # A short id means something only within the scope that both entities lie in.
        outer = key.resource.scope
        scope = outer if set(outer) <= set(resource.scope) - {at} and not all(map(is_opaque, ids)) else ()
        is_ambiguous = not scope and any(
            len({(*row.addresses(outer),) for row in key.versions[id]}) > 1 for id in known
        )
        names_no_other = key.resource is resource and _names_no_other(key, named, scope)
        if fits and not is_ambiguous and not names_no_other:
            target = pointers.child("", key.field)
            yield Reference(resource.name, (*scope, at), key.resource.name, (*scope, target))


def _link_key(resource: Resource, versions: list[Row]) -> Iterator[_Key]:
    """The field in which each entity links to itself."""
    known = [variant.packing.id_at or "" for variant in resource.variants if variant.packing.link]
    for field in dict.fromkeys(at[1:] for at in (*known, *SELF_LINKS) if resource.id_field):
        links = {row.cells[field]: row for row in versions if isinstance(row.cells.get(field), str)}
        if links and all(f"/{row.cells.get(resource.lasting_id)}" in link for link, row in links.items()):
            yield _Key(resource, "", field, True, {link: [row] for link, row in links.items()})


def _by_links(resource: Resource, rows: list[Row], keys: list[_Key]) -> Iterator[Reference]:
    """The fields that hold other entities' links to themselves, alone or in an array."""
    for cell in dict.fromkeys(cell for row in rows if keys for cell in filter(is_field, row.cells)):
        pointer, held = _held(cell, rows)
        for key in keys if held and all(isinstance(link, str) for _, link in held) else ():
            others = {
                link for row, link in held if key.resource is not resource or link != row.cells.get(key.field)
            }
            if len(others & key.versions.keys()) * 2 > len(others):
                yield Reference(
                    resource.name, (pointer,), key.resource.name, (pointers.child("", key.field),)
                )


def _held(cell: str, rows: list[Row]) -> tuple[str, list[tuple[Row, Json]]]:
    """The pointer of a cell or of its elements, and each value there with its row."""
    pointer = pointers.child("", cell) + "/*" * any(isinstance(row.cells.get(cell), list) for row in rows)
    values = ((row, value) for row in rows for value in pointers.gather(row.cells, pointer))
    return pointer, [(row, value) for row, value in values if not is_empty(value)]


def _names_no_other(key: _Key, named: list[tuple[Row, Json]], scope: tuple[str, ...]) -> bool:
    """Whether rows name only themselves, as their events may, or only rows in other scopes.

    Those are a client's notes in a store of free-form records. The application's own keys need the scope.
    """
    outer = () if scope else key.resource.scope
    return all(
        id == row.cells.get(key.field) or target.addresses(outer) != row.addresses(outer)
        for row, id in named
        for target in key.versions.get(id, ())[:1]
    )


@lru_cache(maxsize=1024)
def _nouns_in(pointer: str) -> frozenset[str]:
    """What the entity that a field names may be called."""
    spoken = words(pointers.last_name(pointer))
    name = [word for word in spoken if word not in REFERENCE_ENDINGS]
    # One value under a plural name, such as `open_issues`, counts entities and does not name one.
    if not name or (not pointer.endswith("/*") and spoken[-1] != singular(spoken[-1])):
        return frozenset()
    joined = singular("".join(name[-2:]))  # `tax_rule` names one of the `taxrules`
    return frozenset({singular(name[-1]), joined, *(PEOPLE if singular(name[-1]) in ROLES else ())})


def _are_copies(values: list[JsonObject], key: _Key, is_named: bool) -> bool:
    """Whether embedded objects show the entities that their ids name, and not others with the same ids."""
    known = [value for value in values[:SAMPLE_OF_ENTITIES] if value[key.field] in key.versions]
    return sum(_is_a_copy(value, key, is_named) for value in known) * 2 > len(known)


def _is_a_copy(value: JsonObject, key: _Key, is_named: bool) -> bool:
    """It agrees with the entity. Or it is a link, which its name, its type or its address says is to that."""
    id = value[key.field]
    versions = [row.cells for row in key.versions[id][:SAMPLE]]
    if any(show_the_same(value, version, key.field) for version in versions):
        return True
    texts = {
        name: text for name, text in value.items() if name != key.field and text and isinstance(text, str)
    }
    signs = [
        text
        for name, text in texts.items()
        if TYPE_MARKERS & stems(name) or text.rstrip("/").endswith(f"/{id}")
    ]
    is_meant = is_named or is_opaque(id) or any(key.noun in stems(text) for text in signs)
    held = {
        word
        for version in versions
        for text in version.values()
        if isinstance(text, str)
        for word in text.split()
    }
    others = [text for text in texts.values() if text not in signs]
    return is_meant and (not others or any(held.issuperset(text.split()) for text in others))


def _is_a_copied_name(reference: Reference, references: list[Reference], history: History) -> bool:
    """`teacher_name` beside `teacher` only shows the entity that the id names, unless writes send it."""
    if reference.by_path or not _is_by_name(reference) or reference.cell in history.sent[reference.type]:
        return False
    return any(
        (other.type, other.target) == (reference.type, reference.target)
        and not _is_by_name(other)
        and stems(other.cell) - REFERENCE_ENDINGS == stems(reference.cell) - REFERENCE_ENDINGS
        for other in references
    )


def _is_by_name(reference: Reference) -> bool:
    return pointers.last_name(reference.target_pointers[-1]).lower() in KEY_NAMES
