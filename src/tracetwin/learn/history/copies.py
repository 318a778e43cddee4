"""What embedded copies mean for the history.

A clock may be seen to move in a copy first, or only there. And a copy that changes with its source is still
the same link.
"""

from collections.abc import Iterator
from itertools import pairwise

from tracetwin.core.evidence import Drift, History
from tracetwin.core.schema import Schema
from tracetwin.language.links import copies_in, id_member, named_ids, source_of
from tracetwin.learn.history.entities import Entity, Write
from tracetwin.learn.history.entity_history import EntityHistory
from tracetwin.learn.history.observe import Observation
from tracetwin.values import pointers
from tracetwin.values.clocks import instant_of
from tracetwin.values.data import UNKNOWN, Json
from tracetwin.values.text import stems

Readings = list[tuple[int, Json]]  # of one clock, each with the exchange that showed it


def amend_by_copies(observation: Observation, schema: Schema, history: History) -> History:
    """The history, after amending the entity histories that it is drawn from."""
    amended = [_date_clocks(observation, schema, history), _keep_links(observation, schema)]
    return observation.history() if any(amended) else history


def _keep_links(observation: Observation, schema: Schema) -> bool:
    """Between two copies of the same entities, a link that no write named did not change."""
    amended = False
    for entity in observation.entities:
        versions = observation.histories[entity].versions
        for reference in filter(id_member, schema.references_from(entity.resource.name)):
            cell = reference.cell
            naming = {write.exchange.ordinal for write in entity.writes if _names(write, cell)}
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


def _date_clocks(observation: Observation, schema: Schema, history: History) -> bool:
    """Make each clock move as early as a copy shows that it did."""
    readings: dict[tuple[int, str], Readings] = {}
    outrun: dict[tuple[int, str], None] = {}
    for key, cell, ordinal, value, held in _copied_clocks(schema, history):
        readings.setdefault((key, cell), []).append((ordinal, value))
        if _is_later(value, held):
            outrun[key, cell] = None
    if not outrun:
        return False
    for sightings in history.sightings.values():
        for sighting in sightings:
            for cell, value in sighting.cells.items():
                if (sighting.key, cell) in outrun:
                    readings[sighting.key, cell].append((sighting.ordinal, value))
    entities = {entity.key: entity for entity in observation.entities}
    for key, cell in outrun:
        _redate(observation, entities[key], cell, sorted(readings[key, cell], key=lambda pair: pair[0]))
    return True


def _copied_clocks(schema: Schema, history: History) -> Iterator[tuple[int, str, int, Json, Json]]:
    """The source's key and cell, the exchange, the copy's value, and what the history has for the source."""
    embeds = {type: list(filter(id_member, schema.references_from(type))) for type in schema.types}
    for ordinal, sightings in history.sightings.items():
        state = history.after[ordinal]
        for sighting in sightings if ordinal not in history.overlapped else ():
            row = state.row(sighting.type, sighting.key)
            for reference in embeds[sighting.type]:
                for copy in copies_in(sighting.cells.get(reference.cell)):
                    if row and (source := source_of(state, reference, row, copy)):
                        for cell, value in copy.items():
                            if isinstance(value, str | int) and instant_of(value) is not None:
                                yield source.key, cell, ordinal, value, source.cells.get(cell)


def _redate(observation: Observation, entity: Entity, cell: str, readings: Readings) -> None:
    timeline = observation.histories[entity]
    timeline.drifts = [drift for drift in timeline.drifts if drift.cell != cell]
    own_writes = {write.exchange.ordinal for write in entity.writes}
    for (earlier, old), (later, new) in pairwise(readings):
        suspects = observation.writes.suspects(earlier, later + 1)
        if _is_later(new, old) and suspects and own_writes.isdisjoint(suspects):
            timeline.drifts.append(Drift(entity.resource.name, entity.key, cell, old, new, suspects, later))
            timeline.outcomes.setdefault(suspects[0], {})[cell] = new
            _advance(timeline, suspects[0], cell, new)


def _advance(timeline: EntityHistory, write: int, cell: str, value: Json) -> None:
    """From a write on, the clock stands at a value or later."""
    before = [version for version in timeline.versions if version[0] < write]
    after = timeline.versions[len(before) :]
    if before and (not after or after[0][0] != write):
        after.insert(0, (write, before[-1][1]))
    timeline.versions = before + [
        (ordinal, cells | {cell: value} if cells and _is_later(value, cells.get(cell)) else cells)
        for ordinal, cells in after
    ]


def _is_later(one: Json, other: Json) -> bool:
    first, second = instant_of(one), instant_of(other)
    return first is not None and second is not None and first > second
