"""Entities that an answer shows inside another, or in the envelope beside it.

Such a copy counts as a read of its entity, for the fields in which copies of that sort are never seen to
differ from reads. So a price that an order keeps as it once stood says nothing of the product.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import pairwise
from typing import NamedTuple

from tracetwin.core.schema import Schema
from tracetwin.language.links import id_member, named_ids
from tracetwin.learn.history.entities import Entity, Occurrence, Write
from tracetwin.learn.history.entity_history import EntityHistory
from tracetwin.learn.history.timeline import Timeline
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.learn.structure.flattening import flattened
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.resources import show_the_same
from tracetwin.learn.structure.variants import Resource
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, JsonObject, equal
from tracetwin.values.text import stems

_SAMPLE = 20  # of the copies of one sort, to tell which resource they show


class _Copy(NamedTuple):
    ordinal: int
    members: JsonObject
    host: Entity  # that the answer is about


def note_copies(layout: Layout, entities: list[Entity], timeline: Timeline) -> list[Entity]:
    """Give each entity its copies, and return the entities that only copies show."""
    by_id: dict[tuple[int, str], list[Entity]] = {}
    for entity in entities:
        for pointer in {entity.resource.id_pointer, pointers.child("", entity.resource.tracked_by or "")}:
            if pointer in entity.named:
                by_id.setdefault((entity.capture, entity.named[pointer]), []).append(entity)
    unseen: list[Entity] = []
    for copies in _copies_by_sort(layout, entities).values():
        if (resource := _resource_shown(copies, by_id)) is None:
            continue
        sources = [(copy, _source(copy, resource, by_id)) for copy in copies]
        fields = _faithful_fields(resource, sources, timeline)
        may_add = not resource.scope and _is_partly_listed(layout, resource, timeline)
        for copy, _ in sources:
            id, source = copy.members.get(resource.id_field or ""), _source(copy, resource, by_id)
            known = any(other.resource is resource for other in by_id.get((copy.host.capture, str(id)), ()))
            # GraphQL's copies were reduced to links, so their entities are all that is left of them.
            is_wanted = copy.ordinal in layout.nested or (
                may_add and timeline.is_before_any_write(copy.ordinal)
            )
            if is_wanted and not known and is_id_value(id):
                unseen.append(source := Entity(resource, copy.host.capture, {resource.id_pointer: str(id)}))
                by_id.setdefault((source.capture, str(id)), []).append(source)
            if source:
                cells = {name: value for name, value in copy.members.items() if name in fields}
                source.copies.setdefault(copy.ordinal, {}).update(cells)
    return unseen


def _copies_by_sort(layout: Layout, entities: list[Entity]) -> dict[Hashable, list[_Copy]]:
    sorts: dict[Hashable, list[_Copy]] = {}
    for entity in entities:
        for occurrence in entity.occurrences:
            for name, value in _members_around(layout, occurrence):
                for found in value if isinstance(value, list) else [value]:
                    if isinstance(found, dict) and len(found) > 1:
                        sort = entity.resource, name, occurrence.variant.writes, str(found.get("type"))
                        sorts.setdefault(sort, []).append(_Copy(occurrence.ordinal, flattened(found), entity))
    return sorts


def _members_around(layout: Layout, occurrence: Occurrence) -> Iterator[tuple[str, Json]]:
    yield from occurrence.members.items()
    body, pointer = occurrence.exchange.answer.body, occurrence.variant.pointer
    if occurrence.position == 0:
        yield from layout.nested.get(occurrence.ordinal, ())
        if pointer and isinstance(body, dict):
            yield from ((name, value) for name, value in body.items() if name != pointers.head(pointer))


def _resource_shown(copies: list[_Copy], by_id: dict[tuple[int, str], list[Entity]]) -> Resource | None:
    votes: Counter[Resource] = Counter()
    for copy in copies[:: len(copies) // _SAMPLE + 1]:
        for name, id in copy.members.items():
            for entity in by_id.get((copy.host.capture, str(id)), ()) if is_id_value(id) else ():
                read = _nearest_read(entity, copy.ordinal)
                if read and name == _id_name(entity.resource) and entity is not copy.host:
                    votes[entity.resource] += 1 if show_the_same(read.members, copy.members, name) else 0
    return next((resource for resource, count in votes.most_common(1) if count), None)


def _id_name(resource: Resource) -> str:
    return resource.tracked_by or resource.id_field or ""


def _source(copy: _Copy, resource: Resource, by_id: dict[tuple[int, str], list[Entity]]) -> Entity | None:
    """The one entity that has a copy's id at that time, in the scope of the entity that holds the copy."""
    found = [
        entity
        for entity in by_id.get((copy.host.capture, str(copy.members.get(_id_name(resource)))), ())
        if entity.resource is resource and entity is not copy.host
        if (entity.created_by or 0) <= copy.ordinal
        if not (entity.deleted and entity.writes[-1].ordinal <= copy.ordinal)
        if all(copy.host.named.get(at, entity.named.get(at)) == entity.named.get(at) for at in resource.scope)
    ]
    return found[0] if len(found) == 1 else None


def _nearest_read(entity: Entity, ordinal: int) -> Occurrence | None:
    reads = (read for read in entity.around(ordinal) if not read.variant.facet and len(read.members) > 1)
    return min(reads, key=lambda read: abs(read.ordinal - ordinal), default=None)


def _faithful_fields(
    resource: Resource, sources: list[tuple[_Copy, Entity | None]], timeline: Timeline
) -> set[str]:
    agreeing, differing = set[str](), set[str]()
    for copy, source in sources:
        for read in source.around(copy.ordinal) if source else ():
            first, last = sorted((read.ordinal, copy.ordinal))
            for name in read.members.keys() & copy.members.keys():
                if equal(read.members[name], copy.members[name]):
                    agreeing.add(name)
                elif timeline.none_between(first, last + 1) or (
                    source and _is_stale(source, copy, read, name)
                ):
                    differing.add(name)
    return agreeing - differing


def _is_stale(source: Entity, copy: _Copy, read: Occurrence, name: str) -> bool:
    """Whether a copy still shows what a field held before an earlier read showed it changed."""
    before = (other for other in source.occurrences if other.ordinal < read.ordinal < copy.ordinal)
    is_old = any(equal(other.members.get(name, UNKNOWN), copy.members[name]) for other in before)
    return is_old and not source.is_written_between(read.ordinal, copy.ordinal)


def _is_partly_listed(layout: Layout, resource: Resource, timeline: Timeline) -> bool:
    """If one list showed all that reads did, an entity that it lacks is one that lists hide."""
    lists = [
        {str(shown.get(resource.id_field or "")) for shown in variant.objects(exchange)}
        for variant in layout.variants_of(resource)
        for exchange in variant.exchanges
        if variant.many and timeline.is_before_any_write(exchange.ordinal)
    ]
    return not any(variant.many for variant in resource.variants) or set[str]().union(*lists) not in [
        set(),
        *lists,
    ]


def keep_links(histories: dict[Entity, EntityHistory], schema: Schema) -> bool:
    """Between two copies of the same entities, a link that no write named did not change.

    The histories are amended, and the result says whether any was.
    """
    amended = False
    for entity, history in histories.items():
        versions = history.versions
        for reference in filter(id_member, schema.references_from(entity.resource.name)):
            cell = reference.cell
            naming = {write.ordinal for write in entity.writes if _names(write, cell)}
            known = [
                (n, cells)
                for n, (_, cells) in enumerate(versions)
                if cells and cells.get(cell) is not UNKNOWN
            ]
            for (start, old), (end, new) in pairwise(known):
                same = named_ids(reference, old) == named_ids(reference, new)
                for index in range(start + 1, end) if same and cell in old else ():
                    ordinal, cells = versions[index]
                    if cells is None or ordinal in naming:
                        break
                    versions[index], amended = (ordinal, cells | {cell: old[cell]}), True
    return amended


def _names(write: Write, cell: str) -> bool:
    places = [write.exchange.call.path, *(at for at, _ in pointers.walk(write.body, arrays=False))]
    return not stems(cell).isdisjoint(stems(" ".join(places)))
