"""The cost of a structure: its size, plus the values in the answers that its state does not predict.

It needs only the capture, and no rule: a value is predicted if the entity already had it, or if a write to
the entity sent it. Each type is priced by itself, so a trial pays only for the types that it changes.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import pairwise

from tracetwin.core.messages import Exchange
from tracetwin.core.schema import SCOPE
from tracetwin.engine.replay import line
from tracetwin.learn.history.entities import Entity, Occurrence, Write, follow_resource
from tracetwin.learn.lexicon import StructureCost
from tracetwin.learn.structure.derive import Structure
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import Resource, Variant
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, as_text, is_scalar


@dataclass(frozen=True)
class Cost:
    total: float
    unexplained: frozenset[int]  # the exchanges that a better structure might explain


class Pricer:
    def __init__(self, starts: tuple[int, ...]) -> None:
        self._starts = starts
        self._costs: dict[Hashable, Cost] = {}

    def price(self, structure: Structure) -> Cost:
        layout = structure.layout
        covered = {ordinal for variant in layout.variants if variant.resource for ordinal in variant.ordinals}
        costs = [self._of_resource(layout, resource) for resource in layout.resources]
        for route in layout.routes:
            if rest := tuple(ordinal for ordinal in route.ordinals if ordinal not in covered):
                costs.append(self._of_the_rest(layout, rest, writes=route.tool in layout.writing))
        size = (
            len(layout.routes) * StructureCost.ROUTE + len(structure.picks) * StructureCost.OVERRULED_DEFAULT
        )
        unexplained = frozenset[int]().union(*(cost.unexplained for cost in costs))
        return Cost(size + sum(cost.total for cost in costs), unexplained)

    def _of_resource(self, layout: Layout, resource: Resource) -> Cost:
        key = (
            resource.id_field,
            resource.scope,
            *(variant.signature for variant in layout.variants_of(resource)),
        )
        if key not in self._costs:
            entities = follow_resource(layout, resource, self._starts)
            self._costs[key] = _Bill().of_resource(resource, layout.variants_of(resource), entities)
        return self._costs[key]

    def _of_the_rest(self, layout: Layout, ordinals: tuple[int, ...], *, writes: bool) -> Cost:
        """The calls of a route that no type accounts for. They could only be repeated as recorded."""
        exchanges = [layout.exchanges[ordinal] for ordinal in ordinals]
        key = (writes, *((exchange.ordinal, exchange.failed) for exchange in exchanges))
        if key not in self._costs:
            self._costs[key] = _Bill().of_recordings(exchanges, writes=writes)
        return self._costs[key]


class _Bill:
    """Adds up one cost."""

    def __init__(self) -> None:
        self._total = 0.0
        self._unexplained: set[int] = set()
        self._held: dict[str, set[str]] = {}  # the values of each field so far

    def of_recordings(self, exchanges: list[Exchange], *, writes: bool) -> Cost:
        for exchange in exchanges:
            if exchange.answer.ok:
                self._spell_out("", exchange.answer.body, _sent(exchange.call.body))
            if exchange.succeeded:
                self._charge(StructureCost.IDLE_WRITE if writes else 0, exchange.ordinal)
        return Cost(self._total, frozenset(self._unexplained))

    def of_resource(self, resource: Resource, variants: list[Variant], entities: list[Entity]) -> Cost:
        effective = set().union(*map(self._follow, entities))
        for variant in variants:
            self._envelopes(variant)
            if variant.writes:
                for ordinal in set(variant.ordinals) - effective:
                    self._charge(StructureCost.IDLE_WRITE, ordinal)
            elif variant.many:
                self._missing_fields(variant)
            elif variant.facet or not resource.id_field or not any(other.many for other in variants):
                self._unexplained.update(variant.ordinals)  # it may be part of something that lists show
        for variant in variants:
            if not variant.writes and any(
                at.startswith("/" + SCOPE) and at not in variant.bindings for at in resource.scope
            ):
                self._charge(
                    StructureCost.UNKNOWN_SCOPE,
                    *(ordinal for other in variants for ordinal in other.ordinals),
                )
        self._comings_and_goings(entities)
        size = StructureCost.TYPE + len(self._held) * StructureCost.FIELD
        return Cost(size + self._total, frozenset(self._unexplained))

    def _charge(self, amount: float, *ordinals: int) -> None:
        self._total += amount
        self._unexplained.update(ordinals)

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
                self._total += StructureCost.FAMILIAR_VALUE if text in held else 1
            held.add(text)

    def _pay_in_full(self, value: Json, sent: set[str]) -> None:
        """Pay for a value that the state holds only as a whole, or not at all, when it changes."""
        self._total += sum(_text(leaf) not in sent for _, leaf in pointers.leaves(value))

    def _follow(self, entity: Entity) -> set[int]:
        """Pay for what answers showed of an entity, and return the writes that they show to have worked."""
        known: JsonObject = {}
        shown_by: dict[Variant, JsonObject] = {}
        pending: dict[Variant, int] = {}  # how many of the entity's writes each variant has been read after
        effective: set[int] = set()
        for occurrence in entity.occurrences:
            ordinal, variant = occurrence.exchange.ordinal, occurrence.variant
            done = [write for write in entity.writes if write.exchange.ordinal <= ordinal]
            since = done[pending.get(variant, 0) :]
            earlier = shown_by.setdefault(variant, {})
            if since or earlier != occurrence.members:
                effective |= self._compare(occurrence, known, earlier, since)
            known |= occurrence.members
            earlier |= occurrence.members
            pending[variant] = len(done)
        return effective | self._ends(entity)

    def _compare(
        self, occurrence: Occurrence, known: JsonObject, earlier: JsonObject, since: list[Write]
    ) -> set[int]:
        sent = set[str]().union(*(_sent(write.body) for write in since))
        changed = False
        for name, value in occurrence.members.items():
            if value == known.get(name, ABSENT) or (not since and value == earlier.get(name, ABSENT)):
                continue
            if occurrence.variant.facet and name in earlier:
                self._pay_in_full(value, sent)
            else:
                self._spell_out(name, value, sent)
            changed |= name in known or (is_scalar(value) and _text(value) in sent)
            is_id = occurrence.variant.resource is not None and name == occurrence.variant.resource.tracked_by
            if (name in earlier and not since) or (name in known and is_id):
                self._charge(StructureCost.UNCAUSED_CHANGE, occurrence.exchange.ordinal)
        made = [write for write in since if write.kind == "create" and not occurrence.variant.writes]
        updated = [write for write in since[-1:] if write.variant.addressed and changed]
        return {write.exchange.ordinal for write in (*made, *updated)}

    def _ends(self, entity: Entity) -> set[int]:
        """Pay for an entity that was never shown or went missing, and return a delete that was seen."""
        if not entity.occurrences:
            self._total += StructureCost.PHANTOM_ENTITY
            return set()
        last_write = [write.exchange.ordinal for write in entity.writes[-1:]]
        gone = [e.ordinal for e in entity.absences if e.ordinal > entity.occurrences[-1].exchange.ordinal]
        if gone and not entity.deleted:
            self._charge(StructureCost.UNCAUSED_ENTITY, gone[0], *last_write)
        return set(last_write) if gone and entity.deleted else set()

    def _envelopes(self, variant: Variant) -> None:
        """Pay for what stands around the entities, wherever it differs from the answer before."""
        if variant.facet:
            return
        previous: dict[str, Json] = {}
        for exchange in variant.exchanges:
            body = exchange.answer.body
            around = body if variant.pointer is None else pointers.put(body, variant.pointer, ABSENT)
            leaves = dict(pointers.leaves(around, arrays=False))
            sent = _sent(exchange.call.body) if leaves != previous else set()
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
                self._charge(len(lacking) * StructureCost.MISSING_FIELD, exchange.ordinal)

    def _comings_and_goings(self, entities: list[Entity]) -> None:
        """Pay for the entities that join or leave a list with no write to them in between."""
        lists: dict[int, tuple[Exchange, set[Entity]]] = {}
        for entity in entities:
            for occurrence in entity.occurrences:
                if occurrence.variant.many and not occurrence.variant.writes:
                    lists.setdefault(occurrence.exchange.ordinal, (occurrence.exchange, set()))[1].add(entity)
        repeats: dict[Hashable, list[int]] = {}
        for ordinal, (exchange, listed) in sorted(lists.items()):
            repeats.setdefault((next(iter(listed)).capture, line(exchange.call)), []).append(ordinal)
        for first, second in (pair for ordinals in repeats.values() for pair in pairwise(ordinals)):
            for entity in lists[first][1] ^ lists[second][1]:
                if not any(first < write.exchange.ordinal < second for write in entity.writes):
                    self._charge(StructureCost.UNCAUSED_ENTITY, second)


def _text(value: Json) -> str:
    """A value as it is compared with those sent: applications trim texts, fold case and parse numbers."""
    return as_text(value).strip().lower().removesuffix(".0") if is_scalar(value) else str(value)


def _sent(body: Json) -> set[str]:
    values: Iterable[tuple[str, Json]] = pointers.leaves(body)
    return {_text(value) for _, value in values}
