"""Watching the captures: their layout, their entities, and the history of the state."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property

from tracetwin.core.evidence import History, Sighting, Target
from tracetwin.core.schema import SCOPE, is_field
from tracetwin.core.state import Row, State
from tracetwin.learn.history.arrival import assign_keys
from tracetwin.learn.history.copies import note_copies
from tracetwin.learn.history.entities import Entity, overlap
from tracetwin.learn.history.entity_history import START, EntityHistory, HistoryWriter
from tracetwin.learn.history.membership import Membership
from tracetwin.learn.history.timeline import Timeline
from tracetwin.learn.history.tracking import follow
from tracetwin.learn.history.views import Views, learn_views
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.link_lists import relinking_writes
from tracetwin.learn.structure.variants import Resource
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, equal, is_integer, is_scalar
from tracetwin.values.ids import is_token

Storing = Callable[[str, JsonObject], JsonObject]  # what a row of a type keeps of the cells that were shown


@dataclass
class Observation:
    layout: Layout
    starts: tuple[int, ...]
    timeline: Timeline
    entities: list[Entity]
    views: dict[Resource, Views]
    cells: dict[Resource, list[str]]
    histories: dict[Entity, EntityHistory]

    def history(self, storing: Storing = lambda type, cells: cells) -> History:
        layout = self.layout
        tools = [""] * len(layout.exchanges)
        for route in layout.routes:
            for ordinal in route.ordinals:
                tools[ordinal] = route.tool
        history = History(layout.exchanges, list(layout.parameters), tools, starts=self.starts)
        history.targets = {ordinal: [] for ordinal in self.timeline.ordinals}
        history.rows = {resource.name: [] for resource in layout.resources}
        changes: dict[tuple[int, int], list[tuple[Entity, Row | None]]] = {}
        witnesses: dict[Hashable, int] = {}
        for entity in sorted(self.entities, key=lambda entity: entity.capture):
            self._record(history, entity, storing)
            rows = [(n, self._row(entity, cells, storing, n)) for n, cells in self.histories[entity].versions]
            for first in (row for _, row in rows[:1] if row):
                # An entity that two captures share is one witness, or all its values would seem to recur.
                if witnesses.setdefault(_given_texts(first), entity.capture) == entity.capture:
                    history.rows[first.type].append(first)
            for ordinal, row in rows:
                changes.setdefault((entity.capture, ordinal), []).append((entity, row))
        self._unfold(history, changes)
        self._order_sightings(history)
        self._note_overlaps(history)
        self._note_values(history)
        return history

    def _row(self, entity: Entity, cells: JsonObject | None, storing: Storing, ordinal: int) -> Row | None:
        if cells is None:
            return None
        kept = {
            cell: value for cell, value in storing(entity.resource.name, cells).items() if value is not ABSENT
        }
        until = entity.writes[0].ordinal if entity.writes else len(self.layout.exchanges)
        cited = {
            occurrence.variant: occurrence.ordinal
            for occurrence in reversed(entity.occurrences)
            if occurrence.ordinal < until
        }
        if ordinal == START:
            return Row(entity.resource.name, entity.key, kept, tuple(sorted(cited.values())))
        written = entity.writes_until(ordinal)
        written_at = entity.writes[written - 1].exchange.started if written else 0
        return Row(entity.resource.name, entity.key, kept, written_at=written_at)

    def _record(self, history: History, entity: Entity, storing: Storing) -> None:
        name, own = entity.resource.name, self.histories[entity]
        for write in entity.writes:
            history.targets[write.ordinal].append(Target(name, entity.key, write.kind, write.body))
        for ordinal, cells in own.outcomes.items():
            history.outcomes[ordinal, entity.key] = storing(name, cells)
        for occurrence in entity.occurrences:
            sighting = Sighting(
                name,
                entity.key,
                self.views[entity.resource].cells(occurrence),
                occurrence.ordinal,
                occurrence.position,
            )
            history.sightings.setdefault(sighting.ordinal, []).append(sighting)
        for read, variant in entity.lacking:
            cells = {self.views[entity.resource].presence[variant.facet or ""]: False}
            history.sightings[read.ordinal] = [Sighting(name, entity.key, cells, read.ordinal)]
        for drift in own.drifts:
            old, new = (
                storing(name, {drift.cell: value}).get(drift.cell, ABSENT) for value in (drift.old, drift.new)
            )
            if not equal(old, new):
                history.drifts.append(replace(drift, old=old, new=new))

    def _unfold(
        self, history: History, changes: dict[tuple[int, int], list[tuple[Entity, Row | None]]]
    ) -> None:
        ends = [*self.starts[1:], len(self.layout.exchanges)]
        for capture, (start, end) in enumerate(zip(self.starts, ends, strict=True)):
            state = State.of(history.rows, [row for _, row in changes.get((capture, START), ()) if row])
            for resource, members in _by_resource(self.layout, self.entities).items():
                state.tables[resource.name].remembers = True
                # A deleted row still counts towards a sequence, if its table was asked before it went.
                for cell in (*_numbered(members), resource.id_field) if resource.id_field else ():
                    state.tables[resource.name].peak(cell)
                    state.tables[resource.name].peak(cell, resource.scope)
            for ordinal in range(start, end):
                history.before.append(state)
                for entity, row in changes.get((capture, ordinal), ()):
                    state = state.with_row(entity.resource.name, entity.key, row)
                    history.changed.setdefault(ordinal, []).append((entity.resource.name, entity.key))
                if ordinal in history.targets and history.exchanges[ordinal].answer.ok:
                    state = replace(state, writes=state.writes + 1)
                history.after.append(state)

    def _order_sightings(self, history: History) -> None:
        for sightings in history.sightings.values():
            sightings.sort(key=lambda sighting: sighting.position)
        for changed in history.changed.values():
            changed.sort(key=lambda pair: pair[1])

    def _note_overlaps(self, history: History) -> None:
        exchanges = history.exchanges
        for variant in self.layout.variants:
            if variant.writes or variant.resource is None:
                continue
            for read in variant.exchanges:
                for ordinal in history.writes_between(read.ordinal - 40, read.ordinal + 40):
                    aimed = any(target.type == variant.resource.name for target in history.targets[ordinal])
                    together = history.capture_of(ordinal) == history.capture_of(read.ordinal)
                    if aimed and together and overlap(read, exchanges[ordinal]):
                        history.overlapped.add(read.ordinal)

    @cached_property
    def _shown_by(self) -> dict[Json, list[int]]:
        shown_by: dict[Json, list[int]] = {}
        for exchange in self.layout.exchanges:
            for _, value in pointers.leaves(exchange.answer.body):
                if (isinstance(value, str) and 10 <= len(value) <= 80) or read_clock(value):
                    shown_by.setdefault(value, []).append(exchange.ordinal)
        return shown_by

    def _note_values(self, history: History) -> None:
        history.shown_by = self._shown_by
        history.sent = {name: set() for name in history.rows}
        history.created_with = {name: set() for name in history.rows}
        for ordinal, targets in history.targets.items():
            for target in targets:
                names = _heeded_names(history, ordinal, target)
                history.sent[target.type] |= names
                history.created_with[target.type] |= names if target.kind == "create" else set()
        for type, name in _read_only(history):
            history.sent[type].discard(name)
            history.created_with[type].discard(name)


def _heeded_names(history: History, ordinal: int, target: Target) -> set[str]:
    """The names of the members sent, but for numbers that the application ignored, as it does counters."""
    outcome = history.outcomes.get((ordinal, target.key), {})
    sent = ((pointers.last_name(at), value) for at, value in pointers.walk(target.body))
    return {
        name
        for name, value in sent
        if not (is_integer(value) and is_integer(outcome.get(name)) and outcome[name] != value)
    }


def _read_only(history: History) -> set[tuple[str, str]]:
    """By type and name, the fields that some write ignored, and that none was seen to set.

    A member that most creates send counts as set, since it may have been converted.
    """
    senders = Counter(
        (history.tools[ordinal], pointer)
        for ordinal, targets in history.targets.items()
        for target in targets
        for pointer, _ in pointers.walk(target.body, arrays=False)
    )
    ignored, heeded = set[tuple[str, str]](), set[tuple[str, str]]()
    for ordinal, targets in history.targets.items():
        tool = history.tools[ordinal]
        for target in targets:
            outcome = history.outcomes.get((ordinal, target.key), {})
            row = history.before[ordinal].row(target.type, target.key)
            for pointer, sent in pointers.walk(target.body, arrays=False):
                name = pointers.last_name(pointer)
                if (left := outcome.get(name, UNKNOWN)) is UNKNOWN:
                    continue
                if row and equal(row.cells.get(name, ABSENT), left):
                    ignored |= set() if _shows(left, sent) else {(target.type, name)}
                elif row or _shows(left, sent) or senders[tool, pointer] * 2 >= senders[tool, ""]:
                    heeded.add((target.type, name))
                else:
                    ignored.add((target.type, name))
    return ignored - heeded


def _shows(stored: Json, sent: Json) -> bool:
    """Whether something of a sent value is in a stored one, however it is spelled."""
    ours, theirs = (
        {as_text(leaf).strip().casefold() for _, leaf in pointers.leaves(value) if is_scalar(leaf)}
        for value in (stored, sent)
    )
    return not theirs or not ours.isdisjoint(theirs)


def observe(layout: Layout, starts: tuple[int, ...], batches: set[int]) -> Observation:
    """`batches` are the exchanges that only carry others, and change nothing themselves."""
    entities, idle = follow(layout, starts)
    layout = replace(layout, idle=layout.idle | idle)
    timeline = Timeline(layout, starts, batches | layout.idle)
    entities += note_copies(layout, entities, timeline)
    membership = Membership(layout, entities, timeline, starts)
    appeared = {entity: membership.appeared(entity) for entity in entities}
    born = {entity: suspects[0] for entity, suspects in appeared.items() if suspects}
    born |= {entity: entity.created_by for entity in entities if entity.created_by is not None}
    assign_keys(entities, born)
    observation = Observation(
        layout, starts, timeline, sorted(entities, key=lambda entity: entity.key), {}, {}, {}
    )
    deletes = _deletes_by_id(entities)
    for resource, members in _by_resource(layout, entities).items():
        views = observation.views[resource] = learn_views(resource, members, timeline)
        cells = observation.cells[resource] = _cells(members, views)
        relinking = relinking_writes(layout, resource)
        writer = HistoryWriter(cells, _numbered(members), views, timeline, relinking, deletes)
        for entity in members:
            observation.histories[entity] = writer.history_of(
                entity, appeared[entity], membership.vanished(entity)
            )
    return observation


def _deletes_by_id(entities: list[Entity]) -> dict[str, list[int]]:
    deletes: dict[str, list[int]] = {}
    for entity in entities:
        if entity.deleted and (id := entity.named.get(entity.resource.id_pointer)):
            deletes.setdefault(id, []).append(entity.writes[-1].ordinal)
    return deletes


def _by_resource(layout: Layout, entities: list[Entity]) -> dict[Resource, list[Entity]]:
    members: dict[Resource, list[Entity]] = {resource: [] for resource in layout.resources}
    for entity in entities:
        members[entity.resource].append(entity)
    return members


def _given_texts(row: Row) -> Hashable:
    """The texts that people gave an entity. They tell it from others even on another install."""
    texts = ((cell, value) for cell, value in row.cells.items() if isinstance(value, str) and is_field(cell))
    plain = (pair for pair in texts if not (is_token(pair[1]) or read_clock(pair[1]) or "://" in pair[1]))
    return row.type, frozenset(plain) or row.key


def _cells(entities: list[Entity], views: Views) -> list[str]:
    in_paths = (pointers.head(at) for entity in entities for at in entity.named if at.startswith("/" + SCOPE))
    one_of_each = {occurrence.variant: occurrence for entity in entities for occurrence in entity.occurrences}
    occurrences = sorted(
        one_of_each.values(),
        key=lambda occurrence: (
            occurrence.variant.writes,
            not occurrence.variant.addressed,
            bool(occurrence.variant.facet),
        ),
    )
    return list(
        dict.fromkeys([*in_paths, *(cell for occurrence in occurrences for cell in views.cells(occurrence))])
    )


def _numbered(entities: list[Entity]) -> set[str]:
    occurrences = (occurrence for entity in entities for occurrence in entity.occurrences[:2])
    return {
        name for occurrence in occurrences for name, value in occurrence.members.items() if is_integer(value)
    }
