"""One entity's history: its cells after each write, as far as answers show them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tracetwin.core.evidence import Drift
from tracetwin.core.schema import SCOPE, shown_name
from tracetwin.core.state import MEMBERSHIP
from tracetwin.learn.history.entities import Entity, Write
from tracetwin.learn.history.timeline import Timeline
from tracetwin.learn.history.views import Views
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, JsonObject, as_text, equal, is_empty, is_scalar
from tracetwin.values.ids import is_digits

START = -1  # stands for an ordinal before every exchange


@dataclass
class EntityHistory:
    # Its cells after some exchanges; None if it is gone.
    versions: list[tuple[int, JsonObject | None]] = field(default_factory=list)
    outcomes: dict[int, JsonObject] = field(default_factory=dict)  # of each write aimed at it
    drifts: list[Drift] = field(default_factory=list)


@dataclass
class _Interval:
    """The time from one write to the entity until the next."""

    write: Write | None
    shown: list[tuple[int, JsonObject]] = field(default_factory=list)
    late: set[str] = field(default_factory=set)  # cells first shown after another write may have set them

    def first_values(self) -> JsonObject:
        first: JsonObject = {}
        for _, cells in reversed(self.shown):
            first |= cells
        return first | dict.fromkeys(self.late, UNKNOWN)


@dataclass
class HistoryWriter:
    """Writes the histories of one resource's entities."""

    cells: list[str]  # all that the resource has
    numbered: set[str]  # the cells that hold whole numbers
    views: Views
    timeline: Timeline
    relinking: dict[str, set[int]]  # by each array of links, the writes that may change it from its other end
    deletes: dict[str, list[int]]  # of any resource, by the id of the entity that they removed

    def history_of(
        self, entity: Entity, appeared: tuple[int, ...], vanished: tuple[int, int] | None
    ) -> EntityHistory:
        """`appeared` are the writes that may have made it unasked; it `vanished` between two exchanges."""
        history, intervals = EntityHistory(), self._intervals(entity)
        firsts = [interval.first_values() for interval in intervals]
        upcoming = _upcoming(firsts)
        current = dict.fromkeys(self.cells, UNKNOWN) | self._address_cells(entity, upcoming[0] | firsts[0])
        last_shown: dict[str, int] = {}
        for interval, first, later in zip(intervals, firsts, upcoming, strict=True):
            write = interval.write
            ordinal = write.ordinal if write else appeared[0] if appeared else START
            if write and (stale := list(self._unlinked_unseen(current, first, last_shown, ordinal))):
                history.versions.append((ordinal - 1, current | dict.fromkeys(stale, UNKNOWN)))
            carried = self._carried(current, later, write) if write and write.kind != "create" else current
            if write and write.kind == "update" and not first:
                carried |= _shown_past_an_action(entity, write, later)
            if write:
                history.outcomes[ordinal] = self._outcome(interval, ordinal, carried, later)
            current = carried | first
            if write and write.kind == "delete":
                history.versions.append((ordinal, None))
                return history
            if write or entity.created_by is None:
                history.versions.append((ordinal, current))
            last_shown = {}
            for shown_by, cells in interval.shown:
                current = self._follow_drift(entity, history, current, cells, last_shown, shown_by)
        if appeared:
            first_seen = entity.occurrences[0].ordinal
            history.drifts.append(
                Drift(entity.resource.name, entity.key, MEMBERSHIP, False, True, appeared, first_seen)
            )
        if vanished:
            suspects = self.timeline.suspects(*vanished)
            history.versions.append((suspects[0] if suspects else vanished[1] - 1, None))
            history.drifts.append(
                Drift(entity.resource.name, entity.key, MEMBERSHIP, True, False, suspects, vanished[1])
            )
        return history

    def _intervals(self, entity: Entity) -> list[_Interval]:
        intervals = [_Interval(None), *map(_Interval, entity.writes)]
        shown = [
            *((read.ordinal, self.views.cells(read)) for read in entity.occurrences if not read.overlapped),
            *(
                (read.ordinal, {self.views.presence[variant.facet or ""]: False})
                for read, variant in entity.lacking
            ),
            *entity.copies.items(),
        ]
        for ordinal, cells in sorted(shown, key=lambda pair: pair[0]):
            intervals[entity.writes_until(ordinal)].shown.append((ordinal, cells))
        for interval in intervals:
            start = interval.write.ordinal if interval.write else START
            for cell, writes in self.relinking.items():
                shown_by = next((ordinal for ordinal, cells in interval.shown if cell in cells), start)
                if not writes.isdisjoint(self.timeline.between(start, shown_by)):
                    interval.late.add(cell)
        return intervals

    def _address_cells(self, entity: Entity, first: JsonObject) -> JsonObject:
        """What paths said of it. Its ids were always what they first were, unless an update sent them."""
        cells: JsonObject = {}
        for pointer, text in entity.named.items():
            cell = pointers.head(pointer) if pointer else ""
            if cell.startswith(SCOPE):
                cells[cell] = text
            elif pointer.count("/") == 1 and not _was_renamed_unseen(entity, cell, first.get(cell, text)):
                cells[cell] = first.get(
                    cell, int(text) if cell in self.numbered and is_digits(text) else text
                )
        return cells

    def _unlinked_unseen(
        self, held: JsonObject, left: JsonObject, last_shown: dict[str, int], ordinal: int
    ) -> Iterator[str]:
        """The arrays that lost an id by the time of a write, which a delete before it may have taken."""
        for cell, shown_by in last_shown.items():
            if isinstance(held.get(cell), list) and cell in left:
                lost = _texts_in(held[cell]) - _texts_in(left[cell])
                if any(shown_by < delete < ordinal for id in lost for delete in self.deletes.get(id, ())):
                    yield cell

    def _carried(self, current: JsonObject, later: JsonObject, write: Write) -> JsonObject:
        """Cells that no answer shows in an interval are as before, unless that is in doubt."""
        sent = {pointers.last_name(at): value for at, value in pointers.walk(write.body, arrays=False)}
        return {
            cell: value
            if equal(later.get(cell, value), value) and equal(sent.get(shown_name(cell), value), value)
            else UNKNOWN
            for cell, value in current.items()
        } | {
            cell: value
            for cell, value in current.items()
            if cell.startswith(SCOPE) or (cell not in later and cell == _id(write))
        }

    def _outcome(
        self, interval: _Interval, ordinal: int, carried: JsonObject, later: JsonObject
    ) -> JsonObject:
        """What the write is seen to have left. After a write of unknown aim, a read shows nothing of that."""
        outcome = {cell: value if cell in later else UNKNOWN for cell, value in carried.items()}
        for shown_by, cells in reversed(interval.shown):
            if not self.timeline.opaque_between(ordinal, shown_by):
                outcome |= cells
        return outcome | dict.fromkeys(interval.late, UNKNOWN)

    def _follow_drift(
        self,
        entity: Entity,
        history: EntityHistory,
        current: JsonObject,
        cells: JsonObject,
        last_shown: dict[str, int],
        ordinal: int,
    ) -> JsonObject:
        changes: dict[int, JsonObject] = {}
        for cell, value in cells.items():
            if cell in last_shown and not equal(current[cell], value) and cell not in self.views.volatile:
                suspects = self.timeline.suspects(last_shown[cell], ordinal + (ordinal in entity.copies))
                history.drifts.append(
                    Drift(entity.resource.name, entity.key, cell, current[cell], value, suspects, ordinal)
                )
                earliest = history.versions[-1][0]
                changes.setdefault(max(earliest, suspects[0] if suspects else ordinal - 1), {})[cell] = value
            elif cell in self.relinking and current[cell] is UNKNOWN:
                changes.setdefault(max(history.versions[-1][0], ordinal - 1), {})[cell] = value
            last_shown[cell] = ordinal
        for after in sorted(changes):
            current = current | changes[after]
            history.versions.append((after, current))
        return current


def _texts_in(value: Json) -> set[str]:
    return {as_text(leaf) for _, leaf in pointers.leaves(value) if is_scalar(leaf)}


def _was_renamed_unseen(entity: Entity, cell: str, name: Json) -> bool:
    """Whether the first name that an answer shows came from an update, and not from the create."""
    shown_by = next((read.ordinal for read in entity.occurrences if cell in read.members), None)
    if cell == entity.resource.id_field or shown_by is None:
        return False
    earlier = entity.writes[: entity.writes_until(shown_by)]
    senders = [write for write in earlier if name in (value for _, value in pointers.leaves(write.body))]
    return entity.created_by is not None and bool(senders) and senders[0].kind == "update"


def _shown_past_an_action(entity: Entity, write: Write, later: JsonObject) -> JsonObject:
    """The sent values that a read shows after the next write, if that one was sent nothing."""
    following = entity.writes[entity.writes_until(write.ordinal) :][:1]
    if not following or not is_empty(following[0].body):
        return {}
    sent = {pointers.last_name(at): value for at, value in pointers.walk(write.body, arrays=False)}
    return {cell: value for cell, value in later.items() if equal(sent.get(shown_name(cell), UNKNOWN), value)}


def _id(write: Write) -> str | None:
    return write.variant.resource.id_field if write.variant.resource else None


def _upcoming(firsts: list[JsonObject]) -> list[JsonObject]:
    """For each interval, the next value that a later one shows of each cell."""
    result: list[JsonObject] = [{}]
    for first in reversed(firsts[1:]):
        result.append(result[-1] | first)
    return result[::-1]
