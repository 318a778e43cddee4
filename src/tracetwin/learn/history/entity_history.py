"""One entity's history: its cells after each write, as far as answers show them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from tracetwin.core.evidence import Drift
from tracetwin.core.schema import SCOPE, shown_name
from tracetwin.core.state import MEMBERSHIP
from tracetwin.learn.history.entities import Entity, Write
from tracetwin.learn.history.folders import with_folder
from tracetwin.learn.history.late_changes import OtherWriters
from tracetwin.learn.history.timeline import Timeline
from tracetwin.learn.history.views import Views
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, JsonObject, equal, is_empty
from tracetwin.values.ids import is_digits

START = -1  # stands for an ordinal before every exchange


@dataclass
class _Interval:
    """The time from one write to the entity until the next."""

    write: Write | None
    shown: list[tuple[int, JsonObject]] = field(default_factory=list)
    first: JsonObject = field(default_factory=dict)  # the first value shown of each cell
    later: JsonObject = field(default_factory=dict)  # the next that a later interval shows
    ends_in_an_action: bool = False  # whether the next write has no body
    drifts: list[Drift] = field(default_factory=list)

    @property
    def is_after_a_delete(self) -> bool:
        return self.write is not None and self.write.kind == "delete"

    def shown_by(self, cell: str) -> int:
        return next(ordinal for ordinal, cells in self.shown if cell in cells)

    def changes(self, late: Iterable[str]) -> list[tuple[int, str, Json]]:
        """The values that cells take: after the likeliest cause, or else just before they are shown."""
        changes = [(self.shown_by(cell) - 1, cell, self.first[cell]) for cell in late]
        for drift in self.drifts:
            changes.append(
                (drift.suspects[0] if drift.suspects else drift.shown_by - 1, drift.cell, drift.new)
            )
        return sorted(changes, key=lambda change: change[0])

    @property
    def sent(self) -> JsonObject:
        body = self.write.body if self.write else {}
        return {pointers.last_name(at): value for at, value in pointers.walk(body, arrays=False)}


class EntityHistory:
    """It is made with the changes that reads reveal. `settle` then works out the versions."""

    def __init__(self, entity: Entity, views: Views, timeline: Timeline) -> None:
        self._entity, self._views, self._timeline = entity, views, timeline
        self._intervals = _intervals(entity, views)
        for interval in self._intervals:
            interval.drifts = list(self._drifts(interval))
        self.drifts = [drift for interval in self._intervals for drift in interval.drifts]
        self.versions: list[
            tuple[int, JsonObject | None]
        ] = []  # its cells after some exchanges; None if gone
        self.outcomes: dict[int, JsonObject] = {}  # of each write aimed at it

    def _drifts(self, interval: _Interval) -> Iterator[Drift]:
        last: dict[str, tuple[int, Json]] = {}
        for ordinal, cells in interval.shown if not interval.is_after_a_delete else ():
            for cell, value in cells.items():
                shown_by, old = last.get(cell, (ordinal, value))
                if not equal(old, value) and cell not in self._views.volatile:
                    # A copy in the answer of a write may show what that very write did.
                    suspects = self._timeline.suspects(shown_by, ordinal + (ordinal in self._entity.copies))
                    yield self._drift(cell, old, value, suspects, ordinal)
                last[cell] = ordinal, value

    def _drift(self, cell: str, old: Json, new: Json, suspects: tuple[int, ...], shown_by: int) -> Drift:
        return Drift(self._entity.resource.name, self._entity.key, cell, old, new, suspects, shown_by)

    def settle(self, writers: OtherWriters, born: int) -> None:
        """Work out its versions and outcomes. It is there after the exchange `born`."""
        held = dict.fromkeys(self._views.all_cells, UNKNOWN) | self._address_cells()
        last_shown: dict[str, int] = {}
        for interval in self._intervals:
            write = interval.write
            start = write.ordinal if write else born
            early, late = self._in_doubt(interval, start, held, last_shown, writers)
            if early:
                self.versions.append((start - 1, held | early))
            if write:
                held = held if write.kind == "create" else self._carried(held, interval)
                self.outcomes[start] = self._outcome(held, interval, start) | late
            if interval.is_after_a_delete:
                self.versions.append((start, None))
                return
            held = held | interval.first | late
            if write or self._entity.created_by is None:
                self.versions.append((start, held))
            for after, cell, value in interval.changes(late):
                held = held | {cell: value}
                self.versions.append((max(after, self.versions[-1][0]), held))
            last_shown |= {cell: ordinal for ordinal, cells in interval.shown for cell in cells}

    def note_folders(self) -> None:
        resource = self._entity.resource
        self.versions = [(n, cells and with_folder(resource, cells)) for n, cells in self.versions]
        self.outcomes = {n: with_folder(resource, cells) for n, cells in self.outcomes.items()}

    def note_membership(self, appeared: tuple[int, ...], vanished: tuple[int, int] | None) -> None:
        """`appeared` are the writes that may have made it unasked; it `vanished` between two exchanges."""
        if appeared:
            first_seen = self._entity.occurrences[0].ordinal
            self.drifts.append(self._drift(MEMBERSHIP, False, True, appeared, first_seen))
        if vanished:
            suspects = self._timeline.suspects(*vanished)
            self.versions.append((suspects[0] if suspects else vanished[1] - 1, None))
            self.drifts.append(self._drift(MEMBERSHIP, True, False, suspects, vanished[1]))

    def _address_cells(self) -> JsonObject:
        """What paths said of it. Its ids were always what they first were; a name may have been another."""
        entity, cells = self._entity, {}
        resource, first = entity.resource, self._intervals[0].later | self._intervals[0].first
        for at, text in entity.named.items():
            cell = pointers.head(at)
            is_fixed = at in resource.scope or cell in (resource.id_field, resource.tracked_by)
            if at.count("/") == 1 and (is_fixed or cell not in first):
                is_number = cell in self._views.numbered and is_digits(text)
                cells[cell] = first.get(cell, int(text) if is_number else text)
        return cells

    def _in_doubt(
        self,
        interval: _Interval,
        start: int,
        held: JsonObject,
        last_shown: dict[str, int],
        writers: OtherWriters,
    ) -> tuple[JsonObject, JsonObject]:
        """The cells that another write may have changed unseen: before this interval's own, and after it."""
        early, late = {}, {}
        sent, is_edited = interval.sent, interval.write is not None and interval.write.kind != "create"
        for cell, value in interval.first.items():
            old, is_sent = held.get(cell), shown_name(cell) in sent
            # A value that is sent replaces what was there, but an array may only be added to.
            if equal(old, value) or (is_sent and not isinstance(old, list)):
                continue
            if writes := writers.of(cell, old, value, is_edited=is_edited):
                if writes.intersection(self._timeline.between(last_shown.get(cell, start), start)):
                    early[cell] = UNKNOWN
                if not is_sent and writes.intersection(
                    self._timeline.between(start, interval.shown_by(cell))
                ):
                    late[cell] = UNKNOWN
        return early, late

    def _carried(self, held: JsonObject, interval: _Interval) -> JsonObject:
        """What no answer shows after a write is as before, unless it was sent or turns out otherwise."""
        sent, id = interval.sent, self._entity.resource.id_field

        def stays(cell: str, value: Json) -> bool:
            is_left_alone = (
                cell == id or cell.startswith(SCOPE) or equal(sent.get(shown_name(cell), value), value)
            )
            return is_left_alone and equal(interval.later.get(cell, value), value)

        carried = {cell: value if stays(cell, value) else UNKNOWN for cell, value in held.items()}
        # A read after the next write shows what this one stored, if that one was sent nothing.
        later = interval.later if interval.ends_in_an_action and not interval.first else {}
        return carried | {
            cell: value for cell, value in later.items() if equal(sent.get(shown_name(cell), UNKNOWN), value)
        }

    def _outcome(self, carried: JsonObject, interval: _Interval, start: int) -> JsonObject:
        """What the write is seen to have left. After a write of unknown aim, a read shows nothing of that."""
        outcome = {cell: value if cell in interval.later else UNKNOWN for cell, value in carried.items()}
        for shown_by, cells in reversed(interval.shown):
            if not self._timeline.opaque_between(start, shown_by):
                outcome |= cells
        return outcome


def _intervals(entity: Entity, views: Views) -> list[_Interval]:
    intervals = [_Interval(None), *map(_Interval, entity.writes)]
    shown = [(read.ordinal, views.cells(read)) for read in entity.settled_occurrences()]
    shown += [(read.ordinal, views.without(variant)) for read, variant in entity.lacking]
    for ordinal, cells in sorted([*shown, *entity.copies.items()], key=lambda pair: pair[0]):
        interval = intervals[entity.writes_until(ordinal)]
        interval.shown.append((ordinal, cells))
        interval.first = cells | interval.first
    for following, interval in pairwise(reversed(intervals)):
        interval.later = following.later | following.first
        interval.ends_in_an_action = following.write is not None and is_empty(following.write.body)
    return intervals
