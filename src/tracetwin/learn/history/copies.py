"""Entities that an answer shows inside another, or in the envelope beside it.

Such a copy counts as a read of its entity, for the fields in which copies of that sort are never seen to
differ from reads. So a price that an order keeps as it once stood says nothing of the product.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from tracetwin.learn.history.entities import Entity
from tracetwin.learn.history.folders import has_folders
from tracetwin.learn.history.timeline import Timeline
from tracetwin.learn.lexicon import SAMPLE
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.packing import flattened
from tracetwin.learn.structure.resources import show_the_same
from tracetwin.learn.structure.variants import Resource, shape_of
from tracetwin.values import pointers
from tracetwin.values.data import JsonObject, equal, grouped
from tracetwin.values.text import stems

_ById = dict[tuple[int, str, str | None], list[Entity]]  # by capture, the id's name, and its value


class _Copy(NamedTuple):
    sort: Hashable  # where it stands
    member: str  # of its host, or of the envelope
    ordinal: int
    members: JsonObject
    host: Entity  # that the answer is about


def note_copies(layout: Layout, entities: list[Entity], timeline: Timeline) -> list[Entity]:
    """Give each entity its copies, and return the entities that only copies show."""
    by_id: _ById = grouped(
        entities, lambda entity: (entity.capture, entity.resource.lasting_id, entity.lasting_id)
    )
    unseen = []
    found = (copy for entity in entities for copy in _copies(layout, entity))
    for copies in grouped(found, lambda copy: copy.sort).values():
        if (resource := _resource_shown(copies, by_id)) is None:
            continue
        name = resource.lasting_id
        # A list of a tree may show only its top.
        is_a_tree = all(copy.host.resource is resource for copy in copies) and has_folders(resource)
        may_add = not resource.scope and (is_a_tree or _is_partly_listed(resource, timeline))
        scopes = _scopes(layout, resource, copies)
        for copy in (copy for copy in copies if is_id_value(copy.members.get(resource.keys[0]))):
            namesakes = by_id.setdefault((copy.host.capture, name, str(copy.members.get(name))), [])
            # GraphQL's copies were reduced to links, so their entities are all that is left of them.
            is_wanted = copy.ordinal in layout.nested or (
                (may_add or copy.host in scopes) and timeline.is_before_any_write(copy.ordinal)
            )
            scope = scopes.get(copy.host, {})
            in_scope = (other for other in namesakes if scope.items() <= other.named.items())
            if is_wanted and all(other.resource is not resource for other in in_scope):
                named = scope | {resource.id_pointer: str(copy.members[resource.keys[0]])}
                unseen.append(Entity(resource, copy.host.capture, named))
                namesakes.append(unseen[-1])
        sources = [(copy, source) for copy in copies if (source := _source(copy, resource, by_id))]
        fields = _faithful_fields(sources, timeline)
        for copy, source in sources:
            cells = {name: value for name, value in copy.members.items() if name in fields}
            source.copies.setdefault(copy.ordinal, {}).update(cells)
    return unseen


def _scopes(layout: Layout, resource: Resource, copies: list[_Copy]) -> dict[Entity, dict[str, str]]:
    """Of each parent that shows its children under their name, and whose list of them was never read."""
    first, parents = copies[0], layout.places_along(shape_of(resource.template))
    if not parents or parents[-1].resource is not first.host.resource:
        return {}
    if len(parents[-1].pointers) != len(resource.scope) or stems(first.member).isdisjoint(
        stems(resource.name)
    ):
        return {}
    lists = (ordinal for variant in resource.variants if variant.many for ordinal in variant.ordinals)
    listed = {tuple(layout.parameters[ordinal].values()) for ordinal in lists}
    addresses = {
        copy.host: tuple(copy.host.named.get(at, "") for at in parents[-1].pointers) for copy in copies
    }
    return {
        parent: dict(zip(resource.scope, address, strict=True))
        for parent, address in addresses.items()
        if all(address) and listed.isdisjoint([address, ()])
    }


def _copies(layout: Layout, host: Entity) -> Iterator[_Copy]:
    for occurrence in host.occurrences:
        members = [*occurrence.members.items()]
        body, pointer = occurrence.exchange.answer.body, occurrence.variant.pointer
        if occurrence.position == 0:
            members += layout.nested.get(occurrence.ordinal, ())
            if pointer and isinstance(body, dict):
                members += [(name, value) for name, value in body.items() if name != pointers.head(pointer)]
        for name, value in members:
            for found in value if isinstance(value, list) else [value]:
                if isinstance(found, dict) and len(found) > 1:
                    sort = host.resource, name, occurrence.variant.writes, str(found.get("type"))
                    yield _Copy(sort, name, occurrence.ordinal, flattened(found), host)


def _resource_shown(copies: list[_Copy], by_id: _ById) -> Resource | None:
    votes = Counter(
        entity.resource
        for copy in copies[:: len(copies) // SAMPLE + 1]
        for name, id in copy.members.items()
        if is_id_value(id)
        for entity in by_id.get((copy.host.capture, name, str(id)), ())
        if entity is not copy.host
        if any(show_the_same(read.members, copy.members, name) for read in entity.around(copy.ordinal))
    )
    return next((resource for resource, _ in votes.most_common(1)), None)


def _source(copy: _Copy, resource: Resource, by_id: _ById) -> Entity | None:
    """The one entity that has a copy's id at that time, in the scope of the entity that holds the copy."""
    name, host = resource.lasting_id, copy.host
    found = [
        entity
        for entity in by_id.get((host.capture, name, str(copy.members.get(name))), ())
        if entity.resource is resource and entity is not host and entity.exists_after(copy.ordinal)
        if all(host.named.get(at, entity.named.get(at)) == entity.named.get(at) for at in resource.scope)
    ]
    return found[0] if len(found) == 1 else None


def _faithful_fields(sources: list[tuple[_Copy, Entity]], timeline: Timeline) -> set[str]:
    """A copy differs from a read if no write lay between, or if it shows what an even earlier read did."""
    agreeing, differing = set[str](), set[str]()
    for copy, source in sources:
        for read in source.around(copy.ordinal):
            first, last = sorted((read.ordinal, copy.ordinal))
            for name in read.members.keys() & copy.members.keys():
                older = (
                    old.members.get(name) for old in source.occurrences if old.ordinal < read.ordinal < last
                )
                if equal(read.members[name], copy.members[name]):
                    agreeing.add(name)
                elif timeline.none_between(first, last + 1) or copy.members[name] in older:
                    differing.add(name)
    return agreeing - differing


def _is_partly_listed(resource: Resource, timeline: Timeline) -> bool:
    """If one list showed all that lists did at the start, an entity that it lacks is one that lists hide."""
    listings = [variant for variant in resource.variants if variant.many]
    lists = [
        {str(shown.get(resource.keys[0])) for shown in variant.objects(exchange)}
        for variant in listings
        for exchange in variant.exchanges
        if timeline.is_before_any_write(exchange.ordinal)
    ]
    return not listings or set[str]().union(*lists) not in [set(), *lists]
