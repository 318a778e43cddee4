"""Changes to the entities that a write's target refers to, or that refer to it."""

from collections.abc import Iterator
from itertools import islice

from tracetwin.core.evidence import Drift, Example, History, RecordedCall, WriteEvidence
from tracetwin.core.parts import Effect, Expression, parts_of
from tracetwin.core.schema import Reference
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.language.doubts import Unknown
from tracetwin.language.effects import reached, turned_to, unknown_cells, update
from tracetwin.language.generated import Clock
from tracetwin.language.integrity import touch
from tracetwin.language.predicates import changed_cells
from tracetwin.language.rows import Referrers
from tracetwin.learn import lexicon
from tracetwin.values import pointers
from tracetwin.values.clocks import SECOND, instant_of, read_clock
from tracetwin.values.data import UNKNOWN, Json, JsonObject, equal
from tracetwin.values.text import is_word


def touches(evidence: WriteEvidence) -> Iterator[Effect]:
    """A write moves a clock of the entity that its target refers to."""
    # A clock that counts seconds hides a touch that follows another closely, so siblings testify too.
    witnesses = [evidence, *evidence.of_the_same_type]
    for reference in _one_per_target(evidence.schema.references_from(evidence.type.name)):
        moved = {drift.cell: drift.new for witness in witnesses for drift, _ in _touches(witness, reference)}
        for cell, value in (_kept_up(evidence, reference) | moved).items():
            if clock := read_clock(value):
                yield from _touch(evidence, reference, cell, Clock(clock[1]))


def other_changes(evidence: WriteEvidence) -> Iterator[Effect]:
    """A cell that changed only on related entities is explained as an update of those, or is unknown."""
    groups: dict[tuple[str, str], list[Drift]] = {}
    for drift in evidence.drifts:
        if drift.cell != MEMBERSHIP:
            groups.setdefault((drift.type, drift.cell), []).append(drift)
    upward = [reference.reversed for reference in evidence.schema.references_from(evidence.type.name)]
    ways = [*upward, *evidence.schema.references_to(evidence.type.name)]
    for (type, cell), drifts in groups.items():
        for way in islice((way for way in ways if way.type == type and _reaches(evidence, way, drifts)), 1):
            moves = (
                way in upward
                and evidence.operation.kind == "update"
                and way.reversed.cell in evidence.assignments
            )
            cells = unknown_cells(cell) if moves else {cell: _explained(evidence, way, cell)}
            is_an_edit = way in upward and all(is_word(drift.new) for drift in drifts)
            yield update(Referrers(way), cells | (_edit_clocks(evidence, way.reversed) if is_an_edit else {}))


def _edit_clocks(evidence: WriteEvidence, reference: Reference) -> dict[str, Expression]:
    """An entity that is given a new state is stamped as by any edit, though a coarse clock may hide that."""
    history = evidence.history
    held = {
        cell: value for row in history.rows[reference.target] for cell, value in row.cells.items() if value
    }
    return {
        cell: Clock(clock[1])
        for cell, value in held.items()
        if lexicon.suggests(cell, lexicon.EDITING - {"last"}) and (clock := read_clock(value))
        if not any(_left_alone(history, case, reference, cell) for case in evidence.cases[: lexicon.SAMPLE])
    }


def _explained(evidence: WriteEvidence, way: Reference, cell: str) -> Expression:
    """One change is enough only for a plain rule, and only if no call left the cell alone."""
    pointer, examples = pointers.child("", cell), _examples(evidence, way, cell)
    rule = evidence.explain("update", pointer, examples, evidence.schema.types[way.type])
    shown = [example for example in examples if example.value is not UNKNOWN]
    changes = sum(not equal(example.context.held_before(pointer), example.value) for example in shown)
    is_plain = not any(part.doubt() for part in parts_of(rule))
    return (
        rule
        if rule and changes and is_plain + (changes > 1) + (changes == len(shown)) > 1
        else Unknown(pointer)
    )


def moved_clocks(evidence: WriteEvidence, way: Reference) -> Iterator[tuple[Drift, RecordedCall, Clock]]:
    """The clocks that moved on, each with a call to whose target the clock's entity is joined."""
    cases = {case.exchange.ordinal: case for case in evidence.cases}
    for drift in evidence.drifts:
        clock = read_clock(drift.new) if drift.type == way.type else None
        if clock is None or clock[0] <= (instant_of(drift.old) or 0):
            continue
        for case in (cases[ordinal] for ordinal in drift.suspects if ordinal in cases):
            if any(row.key == drift.key for row in _related(case, way)):
                yield drift, case, Clock(clock[1])


def next_shown(history: History, row: Row, cell: str, ordinal: int) -> Json:
    """A cell as the first answer after an exchange shows it, unless the row is itself written first."""
    for later in range(ordinal + 1, len(history.exchanges)):
        if any(target.key == row.key for target in history.targets.get(later, ())):
            break
        for sighting in history.sightings.get(later, ()):
            if sighting.key == row.key and cell in sighting.cells:
                return sighting.cells[cell]
    return UNKNOWN


def _touch(evidence: WriteEvidence, reference: Reference, cell: str, clock: Clock) -> Iterator[Effect]:
    """The touch, unless some call left the clock alone and nothing tells that call from the others."""
    touching = [case for drift, case in _touches(evidence, reference) if drift.cell == cell]
    cases = evidence.cases[: lexicon.SAMPLE]
    still = [case for case in cases if _left_alone(evidence.history, case, reference, cell)]
    is_update = evidence.operation.kind == "update"
    harmless = {changed for case in still for changed in changed_cells(case.context)}
    # With no evidence of its own, a delete may or may not touch what a create does. An update seldom does.
    if not still and not touching and evidence.operation.kind == "delete":
        yield touch(reference, unknown_cells(cell))
    elif not still and (touching or not is_update):
        yield touch(reference, {cell: clock})
    elif still and is_update and any(set(changed_cells(case.context)) - harmless for case in touching):
        yield touch(reference, {cell: clock}, harmless)


def _related(case: RecordedCall, way: Reference) -> Iterator[Row]:
    return filter(None, reached(case.context, Referrers(way)))


def _reaches(evidence: WriteEvidence, way: Reference, drifts: list[Drift]) -> bool:
    reached = {(case.exchange.ordinal, row.key) for case in evidence.cases for row in _related(case, way)}
    return all(any((ordinal, drift.key) in reached for ordinal in drift.suspects) for drift in drifts)


def _examples(evidence: WriteEvidence, way: Reference, cell: str) -> list[Example]:
    """What each call left in the related rows."""
    history, examples = evidence.history, []
    # Those of the evidence come first, since their suspects are narrowed.
    drifts = [d for d in (*evidence.drifts, *history.drifts) if (d.type, d.cell) == (way.type, cell)]
    for case in evidence.cases[: lexicon.SAMPLE]:
        ordinal = case.exchange.ordinal
        for row in _related(case, way):
            blamed = [drift for drift in drifts if drift.key == row.key and ordinal in drift.suspects]
            if blamed and len(blamed[0].suspects) > 1:
                continue
            value = blamed[0].new if blamed else next_shown(history, row, cell, ordinal)
            examples.append(Example(turned_to(case.context, row), value, ordinal))
    return examples


def _left_alone(history: History, case: RecordedCall, reference: Reference, cell: str) -> bool:
    ordinal = case.exchange.ordinal
    for row in _related(case, reference.reversed):
        drifts = [drift for drift in history.drifts if (drift.key, drift.cell) == (row.key, cell)]
        later = [drift for drift in drifts if drift.shown_by >= ordinal]
        if later and ordinal in later[0].suspects:
            shown = later[0].new
        else:
            shown = later[0].old if later else next_shown(history, row, cell, ordinal)
        clock = None if shown is UNKNOWN else read_clock(shown)
        if clock and clock[0] + clock[1].resolution <= case.exchange.started:
            unmoved = equal(shown, row.cells.get(cell))
            if unmoved or len(later[0].suspects if later else ()) > 1:
                return True
    return False


def _one_per_target(references: list[Reference]) -> list[Reference]:
    """A row that lies under its parent's path may name that parent in a field as well."""
    parents = {reference.target for reference in references if reference.by_path}
    return [reference for reference in references if reference.by_path or reference.target not in parents]


def _touches(evidence: WriteEvidence, reference: Reference) -> Iterator[tuple[Drift, RecordedCall]]:
    """The parents' clocks that moved on to the time of a call."""
    for drift, case, clock in moved_clocks(evidence, reference.reversed):
        if clock.evaluate(case.context, drift.new) == drift.new:
            yield drift, case


def _kept_up(evidence: WriteEvidence, reference: Reference) -> JsonObject:
    """The parents' clocks that the first state shows to follow their newest children, each with a value."""
    if evidence.operation.kind != "create":
        return {}
    context = evidence.history.context(evidence.schema, 0)
    verdicts: dict[str, dict[str, Json]] = {}
    for parent in islice(context.state.tables[reference.target], lexicon.SAMPLE):
        children = context.referrers(reference, parent)
        newest = max((born for child in children if (born := _birth(child))), default=0)
        for cell, value in parent.cells.items():
            if not lexicon.is_creation_time(cell) and newest and (instant := instant_of(value)) is not None:
                if instant < newest - SECOND:
                    verdicts.setdefault(cell, {})["behind"] = value
                elif instant <= newest + SECOND and 0 < _birth(parent) < instant - SECOND:
                    verdicts.setdefault(cell, {})["level"] = value
    return {cell: seen["level"] for cell, seen in verdicts.items() if "behind" not in seen}


def _birth(row: Row) -> int:
    return min(
        (instant_of(value) or 0 for cell, value in row.cells.items() if lexicon.is_creation_time(cell)),
        default=0,
    )
