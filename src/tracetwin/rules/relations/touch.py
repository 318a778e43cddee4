from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from tracetwin.core.evidence import Case, Drift, History, Lesson
from tracetwin.core.parts import Effect
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.rules.fields.clock import Clock, is_creation_time
from tracetwin.rules.relations.fates import next_shown
from tracetwin.rules.relations.links import forget, related_rows
from tracetwin.values import pointers
from tracetwin.values.clocks import SECOND, instant_of, read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, equal, quoted
from tracetwin.values.text import stems

_SAMPLE = 50


@dataclass(frozen=True)
class Touch(Effect):
    """A write moves a clock of the entity that its target refers to, and of the one that it referred to.

    Example: a new comment sets its issue's `updated_at`.
    Near miss: another recorded comment left the clock of its issue where it was.
    """

    reference: Reference
    cell: str
    clock: Clock
    harmless: tuple[str, ...] | None = None  # the cells that an update was seen to change with no touch

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Effect]:
        # A clock that counts seconds hides a touch that follows another closely, so siblings testify too.
        witnesses = [lesson, *(each for each in lesson.siblings if each.type == lesson.type)]
        for reference in _one_per_target(lesson.schema.references_from(lesson.type.name)):
            moved = {drift.cell: drift.new for each in witnesses for drift, _ in _touches(each, reference)}
            for cell, value in (_kept_up(lesson, reference) | moved).items():
                clock = read_clock(value)
                assert clock
                if rule := cls(reference, cell, Clock(clock[1]))._fitted(lesson):
                    yield rule

    def _fitted(self, lesson: Lesson) -> "Touch | None":
        touching = [case for drift, case in _touches(lesson, self.reference) if drift.cell == self.cell]
        still = [case for case in lesson.cases[:_SAMPLE] if self._left_alone(lesson.history, case)]
        if not still:
            # With no evidence of its own, an update may well leave alone what a create or a delete touches.
            return self if touching or lesson.operation.kind != "update" else None
        if lesson.operation.kind != "update":
            return None
        harmless = {cell for case in still for cell in _changed(case.scene)}
        told_apart = any(not harmless.issuperset(_changed(case.scene)) for case in touching)
        return replace(self, harmless=tuple(sorted(harmless))) if told_apart else None

    def _left_alone(self, history: History, case: Case) -> bool:
        ordinal = case.exchange.ordinal
        for row in related_rows(case.scene, self.reference, upward=True):
            drifts = [each for each in history.drifts if (each.key, each.cell) == (row.key, self.cell)]
            later = [each for each in drifts if each.shown_by >= ordinal]
            if later and ordinal in later[0].suspects:
                shown = later[0].new
            else:
                shown = later[0].old if later else next_shown(history, row, self.cell, ordinal)
            clock = None if shown is UNKNOWN else read_clock(shown)
            if clock and clock[0] + clock[1].resolution <= case.exchange.started:
                unmoved = equal(shown, row.cells.get(self.cell))
                if unmoved or len(later[0].suspects if later else ()) > 1:
                    return True
        return False

    def apply(self, scene: Scene) -> None:
        if self.harmless is not None and set(self.harmless).issuperset(_changed(scene)):
            return
        if scene.row and None in scene.row.addresses(self.reference.pointers):
            forget(scene, self.reference.target, self.cell)  # it touches one, and we cannot say which
        for row in related_rows(scene, self.reference, upward=True):
            scene.store(self.touched(scene, row))

    def touched(self, scene: Scene, row: Row) -> Row:
        seen = scene.mint.seen_cells(row).get(self.cell) or _shown_in_a_copy(scene, row, self.cell)
        return replace(row, cells=row.cells | {self.cell: self.clock.evaluate(scene, seen)})

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return ((self.reference.target, self.cell),)

    def describe(self) -> str:
        unless = f", unless only {', '.join(map(quoted, self.harmless))} change" if self.harmless else ""
        return f"{quoted(self.cell)} of its {self.reference.target} becomes the time of the call{unless}"


def _shown_in_a_copy(scene: Scene, row: Row, cell: str) -> Json:
    """A recorded call may end in a later second than it began, and only its answer tells."""
    answer, id = scene.mint.seen_answer(), scene.schema.types[row.type].id_field or ""
    for at, copy in pointers.walk(answer.body) if answer else ():
        is_it = isinstance(copy, dict) and equal(copy.get(id), row.cells.get(id, ABSENT))
        if is_it and stems(pointers.last_name(at)) & stems(row.type):
            return copy.get(cell, ABSENT)
    return ABSENT


def _one_per_target(references: list[Reference]) -> list[Reference]:
    """A row that lies under its parent's path may name that parent in a field as well."""
    parents = {each.target for each in references if each.by_path}
    return [each for each in references if each.by_path or each.target not in parents]


def moved_clocks(
    lesson: Lesson, reference: Reference, *, upward: bool
) -> Iterator[tuple[Drift, Case, Clock]]:
    """The clocks that moved on, each with a call whose target refers to the clock's entity, or it to that."""
    cases = {case.exchange.ordinal: case for case in lesson.cases}
    type = reference.target if upward else reference.type
    for drift in lesson.drifts:
        clock = read_clock(drift.new) if drift.type == type else None
        if clock is None or clock[0] <= (instant_of(drift.old) or 0):
            continue
        for case in (cases[ordinal] for ordinal in drift.suspects if ordinal in cases):
            if any(row.key == drift.key for row in related_rows(case.scene, reference, upward=upward)):
                yield drift, case, Clock(clock[1])


def _touches(lesson: Lesson, reference: Reference) -> Iterator[tuple[Drift, Case]]:
    """The parents' clocks that moved on to the time of a call."""
    for drift, case, clock in moved_clocks(lesson, reference, upward=True):
        if clock.evaluate(case.scene, drift.new) == drift.new:
            yield drift, case


def _kept_up(lesson: Lesson, reference: Reference) -> JsonObject:
    """The parents' clocks that the first state shows to follow their newest children, each with a value."""
    if lesson.operation.kind != "create":
        return {}
    scene = lesson.history.scene(lesson.schema, 0)
    verdicts: dict[str, dict[str, Json]] = {}
    for parent in islice(scene.state.tables[reference.target], _SAMPLE):
        children = scene.referrers(reference, parent)
        newest = max((born for child in children if (born := _birth(child))), default=0)
        for cell, value in parent.cells.items():
            if not is_creation_time(cell) and newest and (instant := instant_of(value)) is not None:
                if instant < newest - SECOND:
                    verdicts.setdefault(cell, {})["behind"] = value
                elif instant <= newest + SECOND and 0 < _birth(parent) < instant - SECOND:
                    verdicts.setdefault(cell, {})["level"] = value
    return {cell: seen["level"] for cell, seen in verdicts.items() if "behind" not in seen}


def _birth(row: Row) -> int:
    return min(
        (instant_of(value) or 0 for cell, value in row.cells.items() if is_creation_time(cell)), default=0
    )


def _changed(scene: Scene) -> list[str]:
    """The target's cells that the call changed, apart from clocks."""
    old, new = (row.cells if row else {} for row in (scene.before, scene.row))
    return [cell for cell, value in new.items() if not equal(old.get(cell), value) and not read_clock(value)]
