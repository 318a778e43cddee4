"""Entities that came or went with no write aimed at them."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable

from tracetwin.core.messages import Exchange
from tracetwin.core.schema import SCOPE
from tracetwin.engine.replay import line
from tracetwin.learn.history.entities import Entity, Occurrence, Write, overlap
from tracetwin.learn.history.timeline import Timeline
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import shape_of
from tracetwin.values.clocks import SECOND, read_clock


class Membership:
    def __init__(
        self, layout: Layout, entities: list[Entity], timeline: Timeline, starts: tuple[int, ...]
    ) -> None:
        self._layout, self._timeline, self._starts = layout, timeline, starts
        self._listed: dict[int, set[Entity]] = {}
        self._lines: dict[Hashable, list[int]] = {}
        for variant in layout.variants:
            for exchange in variant.exchanges if variant.many and not variant.writes else ():
                self._listed[exchange.ordinal] = set()
                self._lines.setdefault(self._line(exchange), []).append(exchange.ordinal)
        self._by_path: dict[Hashable, list[Entity]] = {}
        for entity in entities:
            for occurrence in entity.occurrences:
                self._listed.get(occurrence.ordinal, set()).add(entity)
            for place in layout.places_of(entity.resource).values():
                values = tuple(entity.named.get(pointer) for pointer in place.pointers)
                self._by_path.setdefault((entity.capture, place.resource, values), []).append(entity)

    def appeared(self, entity: Entity) -> tuple[int, ...]:
        """The writes that may have made an entity, if it cannot have been there from the start."""
        if not entity.occurrences or entity.resource.id_field is None:
            return ()
        first = entity.occurrences[0]
        ordinal, start = first.exchange.ordinal, self._starts[entity.capture]
        if entity.created_by is not None or entity.writes_until(ordinal):
            return ()
        for parent in self._parents(entity):
            if parent.created_by is not None and parent.created_by < ordinal:
                return (parent.created_by,)
        if (earlier := self._last_list_without(entity)) is not None:
            return self._timeline.suspects(earlier, ordinal)
        clocks = [clock for value in first.members.values() if (clock := read_clock(value))]
        oldest = min((instant + spelling.resolution for instant, spelling in clocks), default=0)
        exchanges = self._layout.exchanges
        suspects = self._timeline.suspects(start - 1, ordinal)
        if not suspects or oldest < exchanges[min(suspects)].started:
            return ()
        return tuple(suspect for suspect in suspects if abs(exchanges[suspect].started - oldest) < 2 * SECOND)

    def _last_list_without(self, entity: Entity) -> int | None:
        """A read, before any that showed the entity, of the first list that it is in."""
        unwritten = entity.writes[0].ordinal if entity.writes else len(self._layout.exchanges)
        listed = (
            occurrence.exchange for occurrence in entity.occurrences if occurrence.ordinal in self._listed
        )
        if (first := next(listed, None)) is None or first.ordinal > unwritten:
            return None
        earlier = self._neighbour(first, -1)
        if earlier is None or earlier > entity.occurrences[0].ordinal:
            return None
        return earlier if self._listed[earlier] < self._listed[first.ordinal] else None

    def vanished(self, entity: Entity) -> tuple[int, int] | None:
        """The last exchange at which an entity was there, and the first at which it was gone."""
        if entity.deleted or not (entity.occurrences or entity.writes):
            return None
        if not entity.occurrences and entity.writes[-1].exchange.answer.status == 202:
            accepted = entity.writes[-1].ordinal  # and nothing shows that it was carried out
            return accepted, accepted + 1
        events: list[Occurrence | Write] = [*entity.occurrences[-1:], *entity.writes[-1:]]
        last = max(events, key=lambda event: event.ordinal).exchange
        gone = [
            exchange.ordinal
            for exchange in entity.absences
            if exchange.ordinal > last.ordinal and not overlap(exchange, last)
        ]
        last_write = entity.writes[-1].ordinal if entity.writes else -1
        for occurrence in entity.occurrences[-8:]:
            later = self._neighbour(occurrence.exchange, 1)
            unchanged = occurrence.ordinal > last_write and later is not None and later > last.ordinal
            if later is not None and unchanged and self._lost(entity, occurrence.ordinal, later):
                gone.append(later)
        for parent in self._parents(entity):
            deleted_at = parent.writes[-1].ordinal if parent.deleted else -1
            if deleted_at > last.ordinal and not any(suspect < deleted_at for suspect in gone):
                return deleted_at - 1, deleted_at + 1
        return (last.ordinal, min(gone)) if gone else None

    def _lost(self, entity: Entity, earlier: int, later: int) -> bool:
        """Whether a list grew shorter and lacks an entity, and all that is new in it was written."""
        before, after = self._listed[earlier], self._listed[later]
        return entity not in after and len(after) < len(before) and all(new.writes for new in after - before)

    def _parents(self, entity: Entity) -> list[Entity]:
        scope = [
            entity.named.get(pointer) for pointer in entity.resource.scope if pointer.startswith("/" + SCOPE)
        ]
        places = self._layout.places_along(shape_of(entity.resource.template)) if scope else []
        return [
            parent
            for place in places
            for parent in self._by_path.get(
                (entity.capture, place.resource, tuple(scope[: len(place.pointers)])), []
            )[-1:]
        ]

    def _line(self, exchange: Exchange) -> Hashable:
        return bisect_right(self._starts, exchange.ordinal), line(exchange.call)

    def _neighbour(self, exchange: Exchange, step: int) -> int | None:
        """The read of the same list just before or just after this one."""
        if exchange.ordinal not in self._listed:
            return None
        ordinals = self._lines[self._line(exchange)]
        index = bisect_left(ordinals, exchange.ordinal) + step
        return ordinals[index] if 0 <= index < len(ordinals) else None
