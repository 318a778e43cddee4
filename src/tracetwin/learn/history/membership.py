"""Entities that came or went with no write aimed at them."""

from bisect import bisect_right
from itertools import pairwise

from tracetwin.core.schema import SCOPE
from tracetwin.engine.replay import line
from tracetwin.learn.history.entities import Entity, Occurrence, Write, lists_of, overlap
from tracetwin.learn.history.timeline import Timeline
from tracetwin.learn.lexicon import NEARBY
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import shape_of
from tracetwin.values.clocks import SECOND, read_clock
from tracetwin.values.data import ABSENT, grouped
from tracetwin.values.ids import is_digits


class Membership:
    def __init__(
        self, layout: Layout, entities: list[Entity], timeline: Timeline, starts: tuple[int, ...]
    ) -> None:
        self._layout, self._timeline, self._starts = layout, timeline, starts
        reads = (
            read
            for variant in layout.variants
            if variant.many and not variant.writes
            for read in variant.ordinals
        )
        shown = lists_of(entities)
        self._listed = {ordinal: set(shown.get(ordinal, ())) for ordinal in reads}
        repeats = grouped(
            sorted(self._listed), lambda n: (bisect_right(starts, n), line(layout.exchanges[n].call))
        )
        # The read of the same list just after each, and just before.
        self._next = dict(pair for ordinals in repeats.values() for pair in pairwise(ordinals))
        self._previous = {later: earlier for earlier, later in self._next.items()}
        deleted = (entity for entity in entities if entity.deleted)
        self._deleted = grouped(deleted, lambda entity: (entity.capture, entity.lasting_id))
        self._by_path = {
            (entity.capture, entity.resource, *map(entity.named.get, place.pointers)): entity
            for entity in entities
            for place in layout.places_of(entity.resource).values()
        }

    def appeared(self, entity: Entity) -> tuple[int, ...]:
        """The writes that may have made an entity, if it cannot have been there from the start."""
        if not entity.occurrences or entity.resource.id_field is None:
            return ()
        first = entity.occurrences[0]
        if entity.writes_until(ordinal := first.ordinal):
            return ()
        for parent in self._parents(entity):
            if parent.created_by is not None and parent.created_by < ordinal:
                return (parent.created_by,)
        listed = next(
            (shown.ordinal for shown in entity.occurrences if shown.ordinal in self._listed), ordinal
        )
        earlier = self._previous.get(listed, ordinal)
        if (
            earlier < ordinal
            and not entity.writes_until(listed)
            and self._listed[earlier] < self._listed[listed]
        ):
            return self._timeline.suspects(earlier, ordinal)
        # All its clocks may say that it was made while the recording ran.
        clocks = [clock for value in first.members.values() if (clock := read_clock(value))]
        oldest = min((instant + spelling.resolution for instant, spelling in clocks), default=0)
        suspects = self._timeline.suspects(self._starts[entity.capture] - 1, ordinal)
        started = {suspect: self._layout.exchanges[suspect].started for suspect in suspects}
        if oldest < min(started.values(), default=0):
            return ()
        return tuple(suspect for suspect in suspects if abs(started[suspect] - oldest) < 2 * SECOND)

    def vanished(self, entity: Entity) -> tuple[int, int] | None:
        """The last exchange at which an entity was there, and the first at which it was gone."""
        if not (entity.occurrences or entity.writes):
            return None
        if not entity.occurrences and entity.writes[-1].exchange.answer.status == 202:
            accepted = entity.writes[-1].ordinal  # and nothing shows that it was carried out
            return accepted, accepted + 1
        events: list[Occurrence | Write] = [*entity.occurrences[-1:], *entity.writes[-1:]]
        last = max(events, key=lambda event: event.ordinal).exchange
        gone = [
            read.ordinal
            for read in entity.absences
            if read.ordinal > last.ordinal and not overlap(read, last)
        ]
        for shown in entity.occurrences[-NEARBY:]:
            later = self._next.get(shown.ordinal, -1)
            is_unchanged = not entity.is_written_between(shown.ordinal, later)
            if later > last.ordinal and is_unchanged and self._shrank(shown.ordinal, later):
                gone.append(later)
        for parent in self._parents(entity):
            deleted_at = parent.writes[-1].ordinal if parent.deleted else -1
            if deleted_at > last.ordinal and not any(suspect < deleted_at for suspect in gone):
                return deleted_at - 1, deleted_at + 1
        return (last.ordinal, min(gone)) if gone else self._gone_with_a_namesake(entity, last.ordinal)

    def _gone_with_a_namesake(self, entity: Entity, last: int) -> tuple[int, int] | None:
        """A grant that is addressed by its user went with that user, if the plain list then lacks it."""
        names = (name for name in entity.named.values() if not is_digits(name))
        others = (other for name in names for other in self._deleted.get((entity.capture, name), ()))
        deletes = [other.writes[-1].ordinal for other in others if other.resource is not entity.resource]
        if (deleted_at := min((ordinal for ordinal in deletes if ordinal > last), default=None)) is None:
            return None
        lists = (
            variant for variant in entity.resource.variants if variant.many and not variant.route.parameters
        )
        reads = (read for variant in lists for read in variant.exchanges)
        plain = (read.ordinal for read in reads if not read.call.query and read.call.body is ABSENT)
        end = (*self._starts, len(self._layout.exchanges))[entity.capture + 1]
        return (deleted_at - 1, deleted_at + 1) if any(deleted_at < read < end for read in plain) else None

    def _shrank(self, earlier: int, later: int) -> bool:
        """Whether a list grew shorter, and all that is new in it was written."""
        before, after = self._listed[earlier], self._listed[later]
        return len(after) < len(before) and all(new.writes for new in after - before)

    def _parents(self, entity: Entity) -> list[Entity]:
        scope = [entity.named.get(at) for at in entity.resource.scope if at.startswith("/" + SCOPE)]
        places = self._layout.places_along(shape_of(entity.resource.template)) if scope else []
        paths = ((entity.capture, place.resource, *scope[: len(place.pointers)]) for place in places)
        return [self._by_path[path] for path in paths if path in self._by_path]
