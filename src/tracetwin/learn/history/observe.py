"""Watching the captures: their layout, their entities, and the history of the state."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from tracetwin.core.evidence import History, Sighting, Target
from tracetwin.core.schema import is_field
from tracetwin.core.state import Row, State
from tracetwin.learn.history.arrival import assign_keys
from tracetwin.learn.history.copies import note_copies
from tracetwin.learn.history.entities import Entity, overlap
from tracetwin.learn.history.entity_history import START, EntityHistory
from tracetwin.learn.history.folders import has_folders
from tracetwin.learn.history.late_changes import OtherWriters
from tracetwin.learn.history.membership import Membership
from tracetwin.learn.history.sent_names import note_sent_names
from tracetwin.learn.history.timeline import Timeline
from tracetwin.learn.history.tracking import follow
from tracetwin.learn.history.views import Views, learn_views
from tracetwin.learn.lexicon import NEARBY_EXCHANGES
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import Resource
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Json, JsonObject, equal, grouped
from tracetwin.values.ids import is_token

Changes = dict[
    tuple[int, int], dict[tuple[str, int], Row | None]
]  # by capture and ordinal, then type and key
Storing = Callable[[str, JsonObject], JsonObject]  # what a row of a type keeps of the cells that were shown


@dataclass
class Observation:
    layout: Layout
    starts: tuple[int, ...]
    timeline: Timeline
    entities: list[Entity]
    views: dict[Resource, Views]
    histories: dict[Entity, EntityHistory]

    def history(self, storing: Storing = lambda type, cells: cells) -> History:
        layout = self.layout
        tools = [route.tool for _, route in sorted(layout.route_of.items())]
        history = History(layout.exchanges, list(layout.parameters), tools, self.starts)
        history.shown_by = self._shown_by
        history.targets = {ordinal: [] for ordinal in self.timeline.ordinals}
        history.rows = {resource.name: [] for resource in layout.resources}
        changes: Changes = {}
        witnesses: dict[Hashable, int] = {}
        for entity in sorted(self.entities, key=lambda entity: entity.capture):
            self._record(history, entity, storing)
            for index, (ordinal, cells) in enumerate(self.histories[entity].versions):
                row = (
                    None
                    if cells is None
                    else self._row(entity, storing(entity.resource.name, cells), ordinal)
                )
                changes.setdefault((entity.capture, ordinal), {})[entity.resource.name, entity.key] = row
                # An entity that two captures share is one witness, or all its values would seem to recur.
                if row and not index:
                    witness = witnesses.setdefault(_given_texts(row), entity.capture)
                    history.rows[row.type] += [row] if witness == entity.capture else []
        for sightings in history.sightings.values():
            sightings.sort(key=lambda sighting: sighting.position)
        self._unfold(history, changes)
        history.overlapped = set(self._overlapped(history))
        note_sent_names(history)
        return history

    def _row(self, entity: Entity, cells: JsonObject, ordinal: int) -> Row:
        kept = {cell: value for cell, value in cells.items() if value is not ABSENT}
        row = Row(entity.resource.name, entity.key, kept)
        if ordinal == START:
            unwritten = (
                read for read in reversed(entity.occurrences) if not entity.writes_until(read.ordinal)
            )
            first_by_variant = {read.variant: read.ordinal for read in unwritten}
            return replace(row, ordinals=tuple(sorted(first_by_variant.values())))
        written = entity.writes_until(ordinal)
        return replace(row, written_at=entity.writes[written - 1].exchange.started) if written else row

    def _record(self, history: History, entity: Entity, storing: Storing) -> None:
        name, own, views = entity.resource.name, self.histories[entity], self.views[entity.resource]
        for write in entity.writes:
            history.targets[write.ordinal].append(Target(name, entity.key, write.kind, write.body))
        for ordinal, cells in own.outcomes.items():
            history.outcomes[ordinal, entity.key] = storing(name, cells)
        for shown in entity.occurrences:
            sighting = Sighting(name, entity.key, views.cells(shown), shown.ordinal, shown.position)
            history.sightings.setdefault(shown.ordinal, []).append(sighting)
        for read, variant in entity.lacking:
            history.sightings[read.ordinal] = [
                Sighting(name, entity.key, views.without(variant), read.ordinal)
            ]
        for drift in own.drifts:
            old, new = (
                storing(name, {drift.cell: value}).get(drift.cell, ABSENT) for value in (drift.old, drift.new)
            )
            if not equal(old, new):
                history.drifts.append(replace(drift, old=old, new=new))

    def _unfold(self, history: History, changes: Changes) -> None:
        """Work out the state before and after each exchange."""
        for capture, (start, end) in enumerate(pairwise([*self.starts, len(history.exchanges)])):
            state = State.of(history.rows, list(filter(None, changes.get((capture, START), {}).values())))
            for resource, views in self.views.items():
                state.tables[resource.name].remembers = True
                # A deleted row still counts towards a sequence, if its table was asked before it went.
                for cell in (*views.numbered, resource.id_field) if resource.id_field else ():
                    state.tables[resource.name].peak(cell)
                    state.tables[resource.name].peak(cell, resource.scope)
            for ordinal in range(start, end):
                history.before.append(state)
                for (type, key), row in changes.get((capture, ordinal), {}).items():
                    state = state.with_row(type, key, row)
                    history.changed.setdefault(ordinal, []).append((type, key))
                if ordinal in history.targets and history.exchanges[ordinal].answer.ok:
                    state = replace(state, writes=state.writes + 1)
                history.after.append(state)

    def _overlapped(self, history: History) -> Iterator[int]:
        """The reads that ran at the same time as a write to their type."""
        for variant in (variant for variant in self.layout.variants if not variant.writes):
            for read in variant.exchanges:
                first, last = read.ordinal - NEARBY_EXCHANGES, read.ordinal + NEARBY_EXCHANGES
                for ordinal in history.writes_between(first, last):
                    together = history.capture_of(ordinal) == history.capture_of(read.ordinal)
                    if variant.resource and together and overlap(read, history.exchanges[ordinal]):
                        types = (target.type for target in history.targets[ordinal])
                        yield from [read.ordinal] if variant.resource.name in types else ()

    @cached_property
    def _shown_by(self) -> dict[Json, list[int]]:
        shown_by: dict[Json, list[int]] = {}
        for exchange in self.layout.exchanges:
            for _, value in pointers.leaves(exchange.answer.body):
                if (isinstance(value, str) and 10 <= len(value) <= 80) or read_clock(value):
                    shown_by.setdefault(value, []).append(exchange.ordinal)
        return shown_by


def observe(layout: Layout, starts: tuple[int, ...], batches: set[int]) -> Observation:
    """`batches` are the exchanges that only carry others, and change nothing themselves."""
    entities, idle = follow(layout, layout.resources, starts)
    layout = replace(layout, idle=layout.idle | idle)
    timeline = Timeline(layout, starts, batches | layout.idle)
    entities += note_copies(layout, entities, timeline)
    membership = Membership(layout, entities, timeline, starts)
    appeared = {entity: membership.appeared(entity) for entity in entities}
    born = {entity: suspects[0] for entity, suspects in appeared.items() if suspects}
    born |= {entity: entity.created_by for entity in entities if entity.created_by is not None}
    assign_keys(entities, born, layout.exchanges)
    by_resource = grouped(entities, lambda entity: entity.resource)
    deleted = grouped((entity for entity in entities if entity.deleted), lambda entity: entity.lasting_id)
    views: dict[Resource, Views] = {}
    histories: dict[Entity, EntityHistory] = {}
    for resource in layout.resources:
        members = by_resource.get(resource, [])
        views[resource] = learn_views(resource, members, timeline)
        histories |= {entity: EntityHistory(entity, views[resource], timeline) for entity in members}
        drifts = (drift for entity in members for drift in histories[entity].drifts)
        writers = OtherWriters(layout, resource, drifts, deleted)
        for entity in members:
            histories[entity].settle(writers, (*appeared[entity], START)[0])
            if not entity.deleted:
                histories[entity].note_membership(appeared[entity], membership.vanished(entity))
        for entity in members if has_folders(resource) else ():
            histories[entity].note_folders()
    entities.sort(key=lambda entity: entity.key)
    return Observation(layout, starts, timeline, entities, views, histories)


def _given_texts(row: Row) -> Hashable:
    """The texts that people gave an entity. They tell it from others even on another install."""
    texts = ((cell, value) for cell, value in row.cells.items() if isinstance(value, str) and is_field(cell))
    plain = (pair for pair in texts if not (is_token(pair[1]) or read_clock(pair[1]) or "://" in pair[1]))
    return row.type, frozenset(plain) or row.key
