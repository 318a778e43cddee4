"""The cost of a structure: its size, plus the values in the answers that its state does not predict.

It needs only the capture, and no rule: a value is predicted if the entity already had it, or if a write to
the entity sent it. Each type is priced by itself, so a trial pays only for the types that it changes.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tracetwin.core.messages import Exchange
from tracetwin.core.schema import SCOPE
from tracetwin.engine.replay import line
from tracetwin.learn.history.entities import Entity, Occurrence, Write, lists_of
from tracetwin.learn.history.tracking import follow
from tracetwin.learn.lexicon import StructureCost
from tracetwin.learn.structure.derive import Structure
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import Resource, Variant
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, grouped


@dataclass
class Cost:
    total: float = 0.0
    unexplained: set[int] = field(default_factory=set)  # the exchanges that a better structure might explain

    def charge(self, amount: float, *ordinals: int) -> None:
        self.total += amount
        self.unexplained.update(ordinals)


class CostModel:
    def __init__(self, starts: tuple[int, ...]) -> None:
        self._starts = starts
        self._costs: dict[Hashable, Cost] = {}

    def cost_of(self, structure: Structure) -> Cost:
        layout = structure.layout
        covered = {ordinal for variant in layout.variants if variant.resource for ordinal in variant.ordinals}
        parts = [self._of_resource(layout, resource) for resource in layout.resources]
        for route in layout.routes:
            if rest := [exchange for exchange in layout.recorded(route) if exchange.ordinal not in covered]:
                parts.append(self._of_recordings(rest, writes=route.tool in layout.writing))
        cost = Cost(len(layout.routes) * StructureCost.ROUTE)
        for choice in (choice for choice in structure.choices.values() if choice.name in structure.picks):
            cost.charge(StructureCost.OVERRULED_DEFAULT + len(choice.ordinals) * StructureCost.OVERRULED_CALL)
        for part in parts:
            cost.charge(part.total, *part.unexplained)
        return cost

    def _of_resource(self, layout: Layout, resource: Resource) -> Cost:
        variants = layout.variants_of(resource)
        key = (resource.id_field, resource.scope, *(variant.signature for variant in variants))
        if key not in self._costs:
            entities, _ = follow(layout, [resource], self._starts)
            self._costs[key] = _Encoder().encode_resource(layout, resource, entities)
        return self._costs[key]

    def _of_recordings(self, exchanges: list[Exchange], *, writes: bool) -> Cost:
        """The calls of a route that no type accounts for. They could only be repeated as recorded."""
        key = (writes, *((exchange.ordinal, exchange.failed) for exchange in exchanges))
        if key not in self._costs:
            self._costs[key] = _Encoder().encode_recordings(exchanges, writes=writes)
        return self._costs[key]


class _Encoder:
    """Adds up what it takes to write some answers down, given all that came before them."""

    def __init__(self) -> None:
        self._cost = Cost()
        self._held: dict[str, set[str]] = {}  # the values of each field so far

    def encode_recordings(self, exchanges: list[Exchange], *, writes: bool) -> Cost:
        for exchange in exchanges:
            if exchange.answer.ok:
                self._spell_out("", exchange.answer.body, _texts(exchange.call.body))
            if exchange.succeeded:
                self._cost.charge(StructureCost.IDLE_WRITE if writes else 0, exchange.ordinal)
        return self._cost

    def encode_resource(self, layout: Layout, resource: Resource, entities: list[Entity]) -> Cost:
        variants = layout.variants_of(resource)
        effective = set[int]().union(*map(self._encode_entity, entities))
        is_listed = any(variant.many for variant in variants)
        for variant in variants:
            self._envelopes(variant)
            if variant.writes:
                for ordinal in set(variant.ordinals) - effective:
                    self._cost.charge(StructureCost.IDLE_WRITE, ordinal)
                continue
            if variant.many:
                self._missing_fields(variant)
            elif variant.facet or not is_listed:
                self._cost.charge(0, *variant.ordinals)  # it may be part of something that lists show
            if any(at.startswith("/" + SCOPE) for at in variant.bindings.keys() ^ set(resource.scope)):
                everywhere = (ordinal for other in variants for ordinal in other.ordinals)
                self._cost.charge(StructureCost.UNKNOWN_SCOPE, *everywhere)
        self._membership_changes(entities, layout.exchanges)
        self._cost.charge(StructureCost.TYPE + len(self._held) * StructureCost.FIELD)
        return self._cost

    def _spell_out(self, field: str, value: Json, sent: set[str]) -> None:
        """Pay for each part of a value that was not sent."""
        if isinstance(value, dict):
            for name, member in value.items():
                self._spell_out(name, member, sent)
        elif isinstance(value, list):
            for element in value:
                self._spell_out(field, element, sent)
        else:
            text, held = _text(value), self._held.setdefault(field, set())
            if text not in sent:
                self._cost.total += StructureCost.FAMILIAR_VALUE if text in held else 1
            held.add(text)

    def _pay_in_full(self, value: Json, sent: set[str]) -> None:
        """Pay for a value that the state holds only as a whole, or not at all, when it changes."""
        self._cost.total += sum(_text(leaf) not in sent for _, leaf in pointers.leaves(value))

    def _encode_entity(self, entity: Entity) -> set[int]:
        """Pay for what answers showed of an entity, and return the writes that they show to have worked."""
        known: JsonObject = {}
        shown_by: dict[Variant, JsonObject] = {}
        read_after: dict[Variant, int] = {}  # how many of the entity's writes each variant has followed
        effective: set[int] = set()
        for occurrence in entity.occurrences:
            done = entity.writes_until(occurrence.ordinal)
            since = entity.writes[read_after.get(occurrence.variant, 0) : done]
            earlier = shown_by.setdefault(occurrence.variant, {})
            if since or earlier != occurrence.members:
                effective |= self._encode_changes(occurrence, known, earlier, since)
            known |= occurrence.members
            earlier |= occurrence.members
            read_after[occurrence.variant] = done
        return effective | self._encode_end(entity)

    def _encode_changes(
        self, occurrence: Occurrence, known: JsonObject, earlier: JsonObject, since: list[Write]
    ) -> set[int]:
        variant, sent = occurrence.variant, _texts([write.body for write in since])
        changed = False
        for name, value in occurrence.members.items():
            if value == known.get(name, ABSENT) or (not since and value == earlier.get(name, ABSENT)):
                continue
            if variant.facet and name in earlier:
                self._pay_in_full(value, sent)
            else:
                self._spell_out(name, value, sent)
            changed |= name in known or _text(value) in sent
            is_id = variant.resource is not None and name == variant.resource.tracked_by
            if (name in earlier and not since) or (name in known and is_id):
                self._cost.charge(StructureCost.UNCAUSED_CHANGE, occurrence.ordinal)
        # A create's own answer counts only if it shows something that was sent.
        made = [write for write in since if write.kind == "create" and (changed or not variant.writes)]
        updated = [write for write in since[-1:] if write.variant.addressed and changed]
        return {write.ordinal for write in (*made, *updated)}

    def _encode_end(self, entity: Entity) -> set[int]:
        """Pay for an entity that was never shown or went missing, and return a delete that was seen."""
        if not entity.occurrences:
            self._cost.charge(StructureCost.PHANTOM_ENTITY)
            return set()
        for write in (write for write in entity.writes if write.variant.removes and write.kind != "delete"):
            self._cost.charge(StructureCost.UNCAUSED_CHANGE, write.ordinal)  # it was seen again
        last_write = [write.ordinal for write in entity.writes[-1:]]
        if entity.ends_absent and not entity.deleted:
            self._cost.charge(StructureCost.UNCAUSED_ENTITY, entity.absences[-1].ordinal, *last_write)
        return set(last_write) if entity.ends_absent and entity.deleted else set()

    def _envelopes(self, variant: Variant) -> None:
        """Pay for what stands around the entities, wherever it differs from the answer before."""
        previous: dict[str, Json] = {}
        for exchange in variant.exchanges if variant.pointer != "" and not variant.facet else ():
            body = exchange.answer.body
            around = body if variant.pointer is None else pointers.put(body, variant.pointer, ABSENT)
            leaves = dict(pointers.leaves(around, arrays=False))
            sent = _texts(exchange.call.body) if leaves != previous else set()
            for at, value in leaves.items():
                if value is not ABSENT and (variant.writes or at not in previous):
                    self._spell_out(pointers.last_name(at), value, sent)
                elif value != previous.get(at, ABSENT):
                    self._pay_in_full(value, sent)
            previous = leaves

    def _missing_fields(self, variant: Variant) -> None:
        """Unlike things under one type lack each other's fields."""
        outlines = {frozenset(shown) for shown in variant.all_objects()}
        fields = frozenset[str]().union(*outlines)
        for exchange in variant.exchanges if len(outlines) > 1 else ():
            shown = variant.objects(exchange)
            if shown and (lacking := fields.difference(*shown)):
                self._cost.charge(len(lacking) * StructureCost.MISSING_FIELD, exchange.ordinal)

    def _membership_changes(self, entities: list[Entity], exchanges: Sequence[Exchange]) -> None:
        """Pay for the entities that join or leave a list with no write to them in between."""
        lists = lists_of(entities)
        repeats = grouped(lists, lambda n: (lists[n][0].capture, line(exchanges[n].call)))
        for first, second in (pair for ordinals in repeats.values() for pair in pairwise(ordinals)):
            for entity in set(lists[first]) ^ set(lists[second]):
                if not entity.is_written_between(first, second):
                    self._cost.charge(StructureCost.UNCAUSED_ENTITY, second)


def _text(value: Json) -> str:
    """A value as it is compared with those sent: applications trim texts, fold case and parse numbers."""
    return str(value).strip().lower().removesuffix(".0")


def _texts(body: Json) -> set[str]:
    return {_text(value) for _, value in pointers.leaves(body)}
