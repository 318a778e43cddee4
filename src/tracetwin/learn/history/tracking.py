"""Following each entity through a capture: when it was shown, written, made and found missing."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from itertools import chain

from tracetwin.core.context import Stop
from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.language.patches import Patch, operations_at
from tracetwin.learn.history.entities import Entity, Occurrence, Write, is_absence, overlap
from tracetwin.learn.lexicon import NEARBY
from tracetwin.learn.structure.arguments import argument, is_id_value
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.packing import flattened
from tracetwin.learn.structure.resources import is_telling
from tracetwin.learn.structure.variants import PARAMETER, Resource, Variant
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, equal
from tracetwin.values.ids import is_digits

Address = dict[str, str]  # by pointer, the values that tell an entity from others


def follow(
    layout: Layout, resources: Collection[Resource], starts: tuple[int, ...]
) -> tuple[list[Entity], set[int]]:
    """The entities of some resources in all captures, and the writes that found nothing to change."""
    trackers = {
        resource: [_Tracker(layout, resource, n) for n in range(len(starts))] for resource in resources
    }
    variants = (variant for resource in resources for variant in layout.variants_of(resource))
    found = {ordinal: variant for variant in variants for ordinal in variant.ordinals}
    missed = dict(miss for resource in resources for miss in _misses(layout, resource))
    for ordinal, variant in sorted((missed | found).items()):
        assert variant.resource
        exchange, capture = layout.exchanges[ordinal], bisect_right(starts, ordinal) - 1
        tracker = trackers[variant.resource][capture]
        if ordinal not in found:
            tracker.miss(exchange, variant)
            continue
        for place in layout.places_along(variant.shape[:-1]):
            if place.resource in trackers:
                trackers[place.resource][capture].pass_through(exchange, place.bindings(variant.route))
        (tracker.write if variant.writes else tracker.read)(exchange, variant)
    every = [tracker for by_capture in trackers.values() for tracker in by_capture]
    return [entity for tracker in every for entity in tracker.entities], {
        n for tracker in every for n in tracker.idle
    }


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


class _Tracker:
    """Follows the entities of one resource through one capture."""

    def __init__(self, layout: Layout, resource: Resource, capture: int) -> None:
        self.entities: list[Entity] = []
        self.idle: set[int] = set()
        self._layout, self._resource, self._capture = layout, resource, capture
        self._by_key: dict[tuple[str, str], list[Entity]] = {}
        self._unseen: list[Entity] = []  # made by a write that did not show it
        self._was_listed = False
        named_by = (
            list(variant.bindings)[-1:] for variant in layout.variants_of(resource) if variant.addressed
        )
        keys = dict.fromkeys(
            [pointers.child("", resource.lasting_id), resource.id_pointer, *chain(*named_by)]
        )
        # The pointers that name an entity within its scope, the surest first.
        self._keys = [at for at in keys if resource.id_field and at not in resource.scope]

    def read(self, exchange: Exchange, variant: Variant) -> None:
        named, objects = self._named(variant.bindings, exchange), variant.objects(exchange)
        if variant.facet:
            objects = [{variant.facet: pointers.get(exchange.answer.body, variant.facet_at)}]
        for position, members in enumerate(objects):
            address = named | self._address_in(members)
            entity = self._find(address) or self._adopt(address, members) or self._new(address)
            if entity.deleted and not overlap(exchange, entity.writes[-1].exchange):
                entity.writes[-1].kind = "update"  # it only hid the entity
            entity.occurrences.append(Occurrence(exchange, variant, members, position))
            self._name(entity, address)
        self._was_listed |= not variant.addressed

    def pass_through(self, exchange: Exchange, bindings: dict[str, Expression]) -> None:
        """A call that succeeds below a parent shows that the parent is there, even if nothing lists it."""
        address = self._named(bindings, exchange)
        if not any(variant.many for variant in self._resource.variants) and not self._find(address):
            self._new(address)

    def miss(self, exchange: Exchange, variant: Variant) -> None:
        entity = self._find(self._named(variant.bindings, exchange))
        if entity and not variant.facet:
            entity.absences.append(exchange)
        elif entity and not entity.is_gone:
            entity.lacking.append((exchange, variant))

    def write(self, exchange: Exchange, variant: Variant) -> None:
        body, shown = variant.sent(exchange), variant.objects(exchange)
        if not shown and self._finds_nothing(exchange, variant):
            self.idle.add(exchange.ordinal)
            return
        elements = [ABSENT] if variant.elements is None else pointers.gather(body, f"{variant.elements}/*")
        # An answer shows new entities in the order that they were sent, and others perhaps in its own.
        in_order = len(shown) == len(elements) and not (variant.many and variant.addressed)
        written = []
        for position, element in enumerate(elements):
            sent, id = (element, ABSENT) if isinstance(element, dict) else (body, element)
            address = self._named(variant.bindings, exchange, element)
            if in_order and not variant.addressed:
                address |= self._address_in(shown[position])
            elif not variant.addressed:
                address |= self._address_sent(sent, exchange)
            written.append(
                self._aim(Write(exchange, variant, "update", sent, id, position), address, in_order)
            )
        for position, members in enumerate(shown):
            address = self._address_in(members)
            entity = written[position] if in_order else self._find(address)
            if entity and entity in written:
                entity.occurrences.append(Occurrence(exchange, variant, members, position))
                self._name(entity, address)

    def _address_sent(self, body: Json, exchange: Exchange) -> Address:
        """The id in the body of a create, if a read of that id then shows most of what was sent with it."""
        resource = self._resource
        if isinstance(body, dict) and len(body) == 1 and resource.fields.isdisjoint(body):
            (body,) = body.values()
        sent = flattened(body) if isinstance(body, dict) else {}
        if not resource.id_field or not is_id_value(id := sent.get(resource.id_field)):
            return {}
        versions = resource.ids.get(str(id), [])
        start = bisect_right(versions, exchange.ordinal, key=lambda version: version[0])
        others = sent.keys() - {resource.id_field}
        # Those of other scopes may have the same id.
        for _, shown in versions[start : start + NEARBY]:
            if sum(equal(sent[name], shown.get(name)) for name in others) * 2 > len(others):
                return self._address_in(sent)
        return {}

    def _finds_nothing(self, exchange: Exchange, variant: Variant) -> bool:
        """Some applications answer with success when they are asked to edit or delete what is not there."""
        if (
            exchange.call.method not in ("PATCH", "DELETE")
            or not variant.addressed
            or variant.elements is not None
        ):
            return False
        if (entity := self._find(self._named(variant.bindings, exchange))) is None:
            return False
        return entity.ends_absent or (entity.deleted and entity.writes[-1].exchange.call == exchange.call)

    def _aim(self, write: Write, address: Address, is_shown: bool) -> Entity:
        """Add a write to the entity at an address, which it may create."""
        variant, entity = write.variant, self._find(address)
        if (not entity or entity.is_gone) and (
            not variant.addressed or self._may_upsert(write, address, entity)
        ):
            write.kind, entity = "create", self._new(address)
            if not is_shown and not variant.addressed and self._resource.id_pointer not in address:
                self._unseen.append(entity)
        elif variant.removes:
            write.kind = "delete"
        entity = entity or self._new(address)
        if entity.deleted:
            entity.writes[-1].kind = "update"
        if write.kind == "update" and variant.elements is None:
            _unpack_patch(write, entity)
        entity.writes.append(write)
        return entity

    def _may_upsert(self, write: Write, address: Address, gone: Entity | None) -> bool:
        variant = write.variant
        if variant.route.method not in ("PUT", "POST"):
            return False
        if variant.elements is not None:
            is_whole = write.element is ABSENT and len(write.body) > 1
            return is_whole and self._was_listed and not variant.only_changes
        by_argument = PARAMETER not in variant.shape and not variant.only_changes
        is_chosen = bool(address) and not is_digits(list(address.values())[-1])
        is_new = write.exchange.answer.status == 201 or (is_chosen and bool(gone or self._was_listed))
        return is_new and bool(by_argument or self._layout.named_by(variant.shape))

    def _named(self, bindings: dict[str, Expression], exchange: Exchange, element: Json = ABSENT) -> Address:
        named = {}
        for pointer, source in bindings.items():
            if element is not ABSENT and (taken := source.argument()) and taken.place in ("body", "element"):
                value = pointers.get(element, taken.name)
            else:
                value = argument(source, exchange, self._layout.parameters)
            if is_id_value(value):
                named[pointer] = as_text(value)
        return named

    def _address_in(self, members: JsonObject) -> Address:
        places = (*self._keys, *self._resource.scope) if self._keys else ()
        values = ((at, pointers.get(members, at)) for at in places)
        return {at: as_text(value) for at, value in values if is_id_value(value) or value == ""}

    def _keys_of(self, address: Address) -> list[tuple[str, str]]:
        """A document has only its scope."""
        if not self._resource.id_field:
            return [("", "/".join(address.values()))]
        return [(at, address[at]) for at in self._keys if at in address]

    def _find(self, address: Address) -> Entity | None:
        """The latest entity that has the surest of an address's keys, and is in the same scope."""
        keys = self._keys_of(address)
        for key in keys:
            checked = address.keys() & {*self._resource.scope, key[0], keys[0][0]}
            for entity in reversed(self._by_key.get(key, ())):
                if all(entity.named.get(at, address[at]) == address[at] for at in checked):
                    return entity
        return None

    def _adopt(self, address: Address, members: JsonObject) -> Entity | None:
        """An entity that is new to us may be one that a create made without showing it."""
        for entity in self._unseen:
            if all(address.get(at, text) == text for at, text in entity.named.items()):
                create = entity.writes[0]
                sent, shown = _telling_texts(create.body), _telling_texts(members)
                if address.get(self._resource.id_pointer) in _ids_answered(create.exchange) or len(
                    sent & shown
                ) * 2 > len(sent):
                    self._unseen.remove(entity)
                    return entity
        return None

    def _new(self, address: Address) -> Entity:
        self.entities.append(entity := Entity(self._resource, self._capture))
        self._name(entity, address)
        return entity

    def _name(self, entity: Entity, address: Address) -> None:
        known = self._keys_of(entity.named) if entity.occurrences or entity.writes else []
        entity.named |= address
        for key in set(self._keys_of(entity.named)).difference(known):
            self._by_key.setdefault(key, []).append(entity)


def _unpack_patch(write: Write, entity: Entity) -> None:
    body = write.exchange.call.body
    # An entity may keep a patch in a field of its own.
    if (at := operations_at(body)) is not None and pointers.last_name(at) not in entity.resource.fields:
        try:
            write.patch_at, write.body = at, Patch(body, at, entity.latest).body
        except Stop:
            write.patch_at, write.body = at, UNKNOWN


def _telling_texts(value: Json) -> set[str]:
    return {text for _, text in pointers.leaves(value) if isinstance(text, str) and is_telling(text)}


def _ids_answered(exchange: Exchange) -> set[str]:
    leaves = pointers.leaves(exchange.answer.body)
    ids = {str(id) for at, id in leaves if isinstance(id, str) or not at or "id" in at.lower()}
    return ids | {exchange.answer.headers.get("location", "").rstrip("/").rpartition("/")[2]}
