"""Following each entity through a capture: when it was shown, written, made and found missing."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, partial

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.core.schema import SCOPE
from tracetwin.learn.history.entities import Entity, Occurrence, Write, is_absence, overlap
from tracetwin.learn.structure.arguments import argument, is_id_value
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import PARAMETER, Resource, Variant, shape_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, as_text, is_integer
from tracetwin.values.ids import is_digits

_NEARBY = 8  # the writes to an entity, either side of a read, that may have run at the same time


class Tracker:
    """Follows the entities of one capture."""

    def __init__(self, layout: Layout, capture: int) -> None:
        self.entities: list[Entity] = []
        self.idle: set[int] = set()  # the writes that found nothing to change
        self._layout, self._capture = layout, capture
        self._by_value: dict[tuple[Resource, str, str], list[Entity]] = {}
        self._unseen: list[Entity] = []  # made by a write that did not show it
        self._listed: set[Resource] = set()
        self._addresses = cache(partial(_address_pointers, layout))

    def read(self, exchange: Exchange, variant: Variant) -> None:
        assert variant.resource
        named = self._named(variant.bindings, exchange)
        objects = variant.objects(exchange)
        if variant.facet:
            objects = [{variant.facet: pointers.get(exchange.answer.body, variant.facet_at)}]
        for position, members in enumerate(objects):
            values = named | self._values_in(variant.resource, members)
            entity = self._find(variant.resource, values) or self._adopt(
                variant.resource, values, members, exchange
            )
            if entity.deleted and not overlap(exchange, entity.writes[-1].exchange):
                entity.writes[-1].kind = "update"  # it only hid the entity
            self._show(entity, values, Occurrence(exchange, variant, members, position))
        if not variant.addressed:
            self._listed.add(variant.resource)

    def pass_through(self, exchange: Exchange, route: Route) -> None:
        """A call that succeeds below a parent shows that the parent is there, even if nothing lists it."""
        for place in self._layout.places_along(shape_of(route.template)[:-1]):
            named = self._named(place.bindings(route), exchange)
            if not any(variant.many for variant in place.resource.variants) and not self._find(
                place.resource, named
            ):
                self._new(place.resource, named)

    def miss(self, exchange: Exchange, variant: Variant) -> None:
        assert variant.resource
        entity = self._find(variant.resource, self._named(variant.bindings, exchange))
        if entity and not variant.facet:
            entity.absences.append(exchange)
        elif entity and not (entity.deleted or entity.ends_absent):
            entity.lacking.append((exchange, variant))

    def write(self, exchange: Exchange, variant: Variant) -> None:
        assert variant.resource
        body, shown = variant.sent(exchange), variant.objects(exchange)
        if not shown and self._finds_nothing(exchange, variant):
            self.idle.add(exchange.ordinal)
            return
        elements = [ABSENT] if variant.elements is None else pointers.gather(body, f"{variant.elements}/*")
        written = []
        for position, element in enumerate(elements):
            own = isinstance(element, dict)
            write = Write(
                exchange, variant, "update", element if own else body, ABSENT if own else element, position
            )
            named = self._named(variant.bindings, exchange, element)
            members = (
                shown[position]
                if len(shown) == len(elements) and not (variant.many and variant.addressed)
                else {}
            )
            entity = self._target(write, named, members)
            entity.writes.append(write)
            written.append(entity)
            if members:
                self._show(
                    entity,
                    named | self._values_in(variant.resource, members),
                    Occurrence(exchange, variant, members, position),
                )
        for position, members in enumerate(shown if variant.many and variant.addressed else ()):
            values = self._values_in(variant.resource, members)
            if (found := self._find(variant.resource, values)) in written and found:
                self._show(found, values, Occurrence(exchange, variant, members, position))

    def _finds_nothing(self, exchange: Exchange, variant: Variant) -> bool:
        """Some applications answer with success when they are asked to edit or delete what is not there."""
        if not (variant.resource and variant.addressed and variant.elements is None):
            return False
        entity = self._find(variant.resource, self._named(variant.bindings, exchange))
        if entity is None or exchange.call.method not in ("PATCH", "DELETE"):
            return False
        return entity.ends_absent or (entity.deleted and entity.writes[-1].exchange.call == exchange.call)

    def _target(self, write: Write, named: dict[str, str], members: JsonObject) -> Entity:
        variant, resource = write.variant, write.variant.resource
        assert resource
        values = named if variant.addressed else named | self._values_in(resource, members)
        entity = self._find(resource, values) if variant.addressed or members else None
        gone = entity is not None and (entity.deleted or entity.ends_absent)
        if not variant.addressed or ((entity is None or gone) and self._may_upsert(write, named, gone)):
            if entity is None or gone:
                write.kind, entity = "create", self._new(resource, values)
                if not members and not variant.addressed:
                    self._unseen.append(entity)
            return entity
        if entity and entity.deleted:
            entity.writes[-1].kind = "update"
        write.kind = "delete" if variant.removes else "update"
        return entity or self._new(resource, values)

    def _may_upsert(self, write: Write, named: dict[str, str], gone: bool) -> bool:
        variant = write.variant
        if variant.elements is not None and variant.shape in self._layout.collections:
            is_whole = isinstance(write.body, dict) and len(write.body) > 1 and write.element is ABSENT
            return variant.route.method in ("PUT", "POST") and is_whole and variant.resource in self._listed
        by_argument = PARAMETER not in variant.shape and variant.elements is None and not variant.only_changes
        if variant.route.method not in ("PUT", "POST") or not (
            by_argument or self._layout.named_by(variant.shape)
        ):
            return False
        chosen = bool(named) and not is_digits(list(named.values())[-1])
        return write.exchange.answer.status == 201 or (chosen and (gone or variant.resource in self._listed))

    def _named(
        self, bindings: dict[str, Expression], exchange: Exchange, element: Json = ABSENT
    ) -> dict[str, str]:
        named = {}
        for pointer, source in bindings.items():
            if element is not ABSENT and (taken := source.argument()) and taken.place in ("body", "element"):
                value = pointers.get(element, taken.name)
            else:
                value = argument(source, exchange, self._layout.parameters)
            if is_id_value(value):
                named[pointer] = as_text(value)
        return named

    def _values_in(self, resource: Resource, members: JsonObject) -> dict[str, str]:
        values = ((at, pointers.get(members, at)) for at in self._addresses(resource))
        return {at: as_text(value) for at, value in values if is_id_value(value) or value == ""}

    def _find(self, resource: Resource, values: dict[str, str]) -> Entity | None:
        """The latest entity that has the surest of these values, and is in the same scope."""
        keys = [at for at in self._addresses(resource) if at in values and at not in resource.scope]
        for pointer in keys if resource.id_field else [""]:
            surest = pointer == pointers.child("", resource.tracked_by or "")
            checked = [
                at
                for at in resource.scope
                if at.startswith("/" + SCOPE) or not surest or pointer == resource.id_pointer
            ]
            checked += [pointer, *keys[:1]]
            for entity in reversed(
                self._by_value.get((resource, pointer, values.get(pointer, "/".join(values.values()))), [])
            ):
                if all(entity.named.get(at, values[at]) == values[at] for at in checked if at in values):
                    return entity
        return None

    def _adopt(
        self, resource: Resource, values: dict[str, str], members: JsonObject, exchange: Exchange
    ) -> Entity:
        """An entity that is new to us may be one that a create made without showing it."""
        texts = {value for _, value in pointers.leaves(members) if isinstance(value, str) and len(value) > 3}
        for entity in self._unseen:
            create = entity.writes[0]
            if entity.resource is resource and all(
                values.get(at, text) == text for at, text in entity.named.items()
            ):
                sent = {value for _, value in pointers.leaves(create.body) if isinstance(value, str)}
                ids = _ids_answered(create.exchange)
                long_enough = {text for text in sent if len(text) > 3}
                if values.get(resource.id_pointer) in ids or (
                    long_enough and len(long_enough & texts) * 2 > len(long_enough)
                ):
                    self._unseen.remove(entity)
                    return entity
        return self._new(resource, values)

    def _new(self, resource: Resource, values: dict[str, str]) -> Entity:
        self.entities.append(entity := Entity(resource, self._capture))
        self._name(entity, values)
        return entity

    def _show(self, entity: Entity, values: dict[str, str], occurrence: Occurrence) -> None:
        entity.occurrences.append(occurrence)
        self._name(entity, values)

    def _name(self, entity: Entity, values: dict[str, str]) -> None:
        fresh = {at: text for at, text in values.items() if entity.named.get(at) != text}
        first = not entity.named and not entity.occurrences
        entity.named |= values
        if entity.resource.id_field is None and first:
            fresh = {"": "/".join(values.values())}
        for pointer, text in fresh.items():
            self._by_value.setdefault((entity.resource, pointer, text), []).append(entity)


def _address_pointers(layout: Layout, resource: Resource) -> list[str]:
    """The pointers that tell a resource's entities apart, the surest first."""
    if resource.id_field is None:
        return []
    tracked = [pointers.child("", resource.tracked_by)] if resource.tracked_by else []
    others = [list(variant.bindings)[-1] for variant in layout.variants_of(resource) if variant.addressed]
    return list(dict.fromkeys([*tracked, resource.id_pointer, *others, *resource.scope]))


def _ids_answered(exchange: Exchange) -> set[str]:
    leaves = pointers.leaves(exchange.answer.body)
    ids = {
        as_text(v)
        for at, v in leaves
        if isinstance(v, str) or (is_integer(v) and (not at or "id" in at.lower()))
    }
    return ids | {exchange.answer.headers.get("location", "").rstrip("/").rpartition("/")[2]}


def follow(layout: Layout, starts: tuple[int, ...]) -> tuple[list[Entity], set[int]]:
    """The entities of all captures, and the writes that found nothing to change."""
    trackers = _track(layout, layout.resources, starts, parents=True)
    entities = [entity for tracker in trackers for entity in tracker.entities]
    for entity in entities:
        # An entity that went with its parent lacks its facets too, and may only be found missing later.
        until = (
            entity.occurrences[-1].ordinal
            if entity.occurrences and entity.ends_absent
            else len(layout.exchanges)
        )
        entity.lacking = [(read, variant) for read, variant in entity.lacking if read.ordinal < until]
        for occurrence in entity.occurrences:
            place = entity.writes_until(occurrence.ordinal)
            nearby = (
                () if occurrence.variant.writes else entity.writes[max(0, place - _NEARBY) : place + _NEARBY]
            )
            occurrence.overlapped = any(overlap(occurrence.exchange, write.exchange) for write in nearby)
    return entities, {ordinal for tracker in trackers for ordinal in tracker.idle}


def follow_resource(layout: Layout, resource: Resource, starts: tuple[int, ...]) -> list[Entity]:
    """The entities of one resource, as its own variants show them."""
    return [
        entity for tracker in _track(layout, [resource], starts, parents=False) for entity in tracker.entities
    ]


def _track(
    layout: Layout, resources: Sequence[Resource], starts: tuple[int, ...], *, parents: bool
) -> list[Tracker]:
    trackers = [Tracker(layout, capture) for capture in range(len(starts))]
    variants = {
        ordinal: variant
        for resource in resources
        for variant in layout.variants_of(resource)
        for ordinal in variant.ordinals
    }
    misses = dict(miss for resource in resources for miss in _misses(layout, resource))
    for ordinal in sorted(variants.keys() | misses.keys()):
        exchange, tracker = layout.exchanges[ordinal], trackers[bisect_right(starts, ordinal) - 1]
        if variant := variants.get(ordinal):
            if parents:
                tracker.pass_through(exchange, variant.route)
            (tracker.write if variant.writes else tracker.read)(exchange, variant)
        else:
            tracker.miss(exchange, misses[ordinal])
    return trackers


def _misses(layout: Layout, resource: Resource) -> Iterator[tuple[int, Variant]]:
    """The reads that may have found no entity of a resource, or no facet of one."""
    reads = {
        route.tool: Variant(route, [], writes=False, resource=resource, bindings=place.bindings(route))
        for shape, place in layout.places_of(resource).items()
        for route in layout.routes_at(shape)
        if route.tool not in layout.writing
    }
    for variant in layout.variants_of(resource):
        if variant.addressed and not variant.writes and not (variant.facet and variant.route.tool in reads):
            reads[variant.route.tool] = variant
    for variant in reads.values():
        for exchange in layout.recorded(variant.route):
            is_missing = exchange.answer.status == 404 if variant.facet else is_absence(exchange)
            if is_missing or exchange.ordinal in layout.idle:
                yield exchange.ordinal, variant
