"""What a capture shows to become of the entities that refer to one that is deleted."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import RecordedCall, WriteEvidence
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Effect, Guard
from tracetwin.core.schema import Reference, Schema
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.language.aggregates import aggregates_in, counts_descendants, tracks_depth
from tracetwin.language.deletes import Dependents, Farewell, Fate, Moment, OnDelete, Restrict
from tracetwin.language.effects import ForEach
from tracetwin.language.embeds import lookup_of, spellings
from tracetwin.language.links import id_of, is_contained, named_ids, tree_references
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.effects.references import empty_links
from tracetwin.learn.synthesis.effects.related import moved_clocks, next_shown
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, equal, is_scalar
from tracetwin.values.text import singular, stems, token_spans, words

# These say that the caller, or the call, is at fault. They say nothing of the entity.
_OTHER_REASONS = frozenset({401, 404, 405, 410, 412, 428, 429})


def dependents(evidence: WriteEvidence) -> Iterator[Effect]:
    if evidence.operation.kind == "delete" and (fates := learn_fates(evidence)):
        yield Dependents(fates, _farewell(evidence), _touches(evidence, fates))


def restrictions(evidence: WriteEvidence) -> Iterator[Guard]:
    """The application's own error, while others refer to the entity."""
    if evidence.operation.kind != "delete":
        return
    alike = [
        sibling
        for sibling in evidence.siblings
        if sibling.operation.kind == "delete" and sibling.type == evidence.type
    ]
    for fate in learn_fates(evidence):
        if fate.outcome == "restrict" and fate.recorded and fate.reference.target == evidence.type.name:
            for teacher in (evidence, *alike):
                if cases := [c for c in teacher.rejections if fate.reference in blocked_by(teacher, c)]:
                    # A bulk route may word its error otherwise.
                    reply = None if evidence.operation.bulk else _error(teacher, fate.reference, cases)
                    yield Restrict(fate.reference, cases[0].exchange.answer.status, reply)
                    break


def learn_fates(evidence: WriteEvidence) -> tuple[Fate, ...]:
    """One for each reference that a delete may reach, from the evidence of all deletes."""
    # A route's own calls outrank those of its siblings: `?force=true` may cascade where others restrict.
    habits, own = _habits(evidence), _shown(evidence)
    fates, reached = [], [evidence.type.name]
    for type in reached:
        for reference in evidence.schema.references_to(type):
            if type == evidence.type.name and reference in own:
                fate = _fate(evidence, reference, own[reference], habits.shown)
            elif reference in habits.fates:
                fate = habits.fates[reference]
            else:
                outcomes = habits.shown.get(reference, set())
                fate = habits.fates[reference] = _fate(evidence, reference, outcomes, habits.shown)
            fates.append(fate)
            if fate.outcome == "cascade" and reference.type not in reached:
                reached.append(reference.type)
    return tuple(fates)


@dataclass
class _Habits:
    """What the deletes of all types show, worked out once."""

    shown: dict[Reference, set[OnDelete]] = field(default_factory=dict)
    fates: dict[Reference, Fate] = field(default_factory=dict)


def _habits(evidence: WriteEvidence) -> _Habits:
    memo = evidence.siblings[0].memo
    if _Habits not in memo:
        memo[_Habits] = _Habits()
        for sibling in (sibling for sibling in evidence.siblings if sibling.operation.kind == "delete"):
            for reference, outcomes in _shown(sibling).items():
                memo[_Habits].shown.setdefault(reference, set()).update(outcomes)
    habits: _Habits = memo[_Habits]
    return habits


def blocked_by(evidence: WriteEvidence, case: RecordedCall) -> list[Reference]:
    """The references that may be why a delete was turned down."""
    row = case.context.before
    if row is None or case.exchange.answer.status in _OTHER_REASONS:
        return []
    held = [
        reference
        for reference in evidence.schema.references_to(row.type)
        if case.context.referrers(reference, row)
    ]
    return [value for value in held if not any(_referrers(value, passed) for passed in evidence.cases)]


def _fate(
    evidence: WriteEvidence,
    reference: Reference,
    outcomes: set[OnDelete],
    shown: dict[Reference, set[OnDelete]],
) -> Fate:
    empties = empty_links(evidence.history, reference)
    cleared = ABSENT if reference.many else empties[-1] if empties else None
    if not outcomes and _are_search_hits(evidence, reference.type):
        outcomes = {"cascade"}
    kinds = {other: (is_contained(evidence.schema, other), other.many) for other in (*shown, reference)}
    if not outcomes and any(kinds[reference]):
        # Containment works alike throughout an application, and so do arrays of links.
        outcomes = {
            outcome for other, seen in shown.items() if kinds[other] == kinds[reference] for outcome in seen
        }
        outcomes = outcomes if "restrict" not in outcomes else set()
    if len(outcomes) == 1:
        return Fate(reference, min(outcomes), True, cleared)
    needs_one = (
        reference.many and not empties and len(evidence.history.rows[reference.type]) > lexicon.FEW_ENTITIES
    )
    return Fate(reference, _convention(evidence.schema, reference, empties, shown), False, cleared, needs_one)


def _are_search_hits(evidence: WriteEvidence, type: str) -> bool:
    """What only a search shows, and no write makes, is drawn from other entities and goes with them."""
    last = evidence.schema.types[type].collection_template.rstrip("/").rpartition("/")[2]
    return "search" in stems(last) and all(sibling.operation.type != type for sibling in evidence.siblings)


def _convention(
    schema: Schema, reference: Reference, empties: list[Json], shown: dict[Reference, set[OnDelete]]
) -> OnDelete:
    if is_contained(schema, reference):
        return "cascade"
    if (view := lookup_of(schema, reference)) and view.is_bare:
        return "dangle"  # a store of free-variant records keeps a link as it was sent
    if reference.many or 0 in empties:
        return "clear"  # no foreign key can hold a 0, so the application itself tidies up
    if schema.types[reference.type].id_field is None:
        return "clear" if empties else "restrict"  # a document is never deleted
    if reference.type == reference.target and "parent" in stems(reference.cell):
        # An application that tracks depths, or counts over descendants, treats a subtree as one thing.
        type = schema.types[reference.type]
        return "cascade" if tracks_depth(type) or counts_descendants(type) else "restrict"
    habits = {
        outcome for other, seen in shown.items() if not (other.many or other.by_path) for outcome in seen
    }
    protective = any("restrict" in seen for seen in shown.values())
    if not empties:
        return "restrict" if protective else "cascade"
    # What is filed under a node of a tree outlives it.
    is_filed = bool(tree_references(schema, reference.target))
    return "restrict" if protective and "clear" not in habits and not is_filed else "clear"


def _shown(evidence: WriteEvidence) -> dict[Reference, set[OnDelete]]:
    """What one route's deletes were seen to do, for each reference that they show anything of."""
    outcomes: dict[Reference, set[OnDelete]] = {}
    for case in evidence.rejections:
        for reference in _likeliest(evidence, case):
            outcomes.setdefault(reference, set()).add("restrict")
    for case in (case for case in evidence.cases[: lexicon.SAMPLE] if case.context.before):
        gone = _gone_with(evidence, case)
        for row in list(gone.values())[: lexicon.SAMPLE]:
            for reference in evidence.schema.references_to(row.type):
                for outcome in _aftermath(evidence, reference, case, row, gone):
                    outcomes.setdefault(reference, set()).add(outcome)
    return outcomes


def _likeliest(evidence: WriteEvidence, case: RecordedCall) -> list[Reference]:
    """Of several references that were in the way, the one that the error names. Else none is sure."""
    held = blocked_by(evidence, case)
    error = str(case.exchange.answer.body).lower()
    if len({value.type for value in held}) > 1:
        return [value for value in held if value.type.lower().removesuffix("s") in error]
    return held


def _gone_with(evidence: WriteEvidence, case: RecordedCall) -> dict[int, Row]:
    """The target of a delete, and those of its dependents, near or far, that vanished at that time."""
    assert case.context.before
    vanished = {
        drift.key
        for drift in evidence.history.drifts
        if drift.cell == MEMBERSHIP and drift.old and case.exchange.ordinal in drift.suspects
    }
    gone = [case.context.before]
    for row in gone if vanished else ():
        for reference in evidence.schema.references_to(row.type):
            dependents = [
                referrer for referrer in case.context.referrers(reference, row) if referrer.key in vanished
            ]
            vanished.difference_update(dependent.key for dependent in dependents)
            gone += dependents
    return {row.key: row for row in gone}


def _aftermath(
    evidence: WriteEvidence, reference: Reference, case: RecordedCall, deleted: Row, gone: dict[int, Row]
) -> Iterator[OnDelete]:
    if is_contained(evidence.schema, reference) and _was_born_with_children(evidence, reference, deleted):
        yield "cascade"
    for row in case.context.referrers(reference, deleted)[: lexicon.SAMPLE]:
        if row.key == deleted.key:
            continue  # an entity that names itself shows nothing of what becomes of others
        if row.key in gone or reference.by_path:
            yield "cascade"
            continue
        for spelling in spellings(evidence.schema, reference):
            value = next_shown(evidence.history, row, spelling.cell, case.exchange.ordinal)
            if value is UNKNOWN:
                continue
            if as_text(id_of(reference, deleted)) in named_ids(spelling, {spelling.cell: value}):
                yield "dangle"
            elif reference.many or not value:
                yield "clear"


def _was_born_with_children(evidence: WriteEvidence, reference: Reference, row: Row) -> bool:
    """A default child was there when its parent was deleted, even if no read showed that one."""
    return any(
        any(case.after and case.after.key == row.key for case in sibling.cases)
        and any(
            (drift.type, drift.cell, drift.new) == (reference.type, MEMBERSHIP, True)
            for drift in sibling.drifts
        )
        for sibling in evidence.siblings
        if sibling.operation.kind == "create"
    )


def _referrers(reference: Reference, case: RecordedCall) -> list[Row]:
    return case.context.referrers(reference, case.context.before) if case.context.before else []


def _farewell(evidence: WriteEvidence) -> Farewell:
    summaries = {cell for cell, formula in evidence.type.formulas.items() if aggregates_in(formula)}
    cells: set[str] = set()
    moments: set[Moment] = set()
    for case in evidence.cases:
        row, ordinal = case.context.before, case.exchange.ordinal
        for sighting in evidence.history.sightings.get(ordinal, ()):
            if row is None or sighting.key != row.key:
                continue
            for cell in summaries & sighting.cells.keys():
                cells.add(cell)
                if not equal(sighting.cells[cell], case.context.field(row, cell)):
                    moments.add("after")
                elif _has_dependents(case.context, row):
                    moments.add("before")
    # A counter of one state can be the same at both moments, so one that moved decides.
    return Farewell(tuple(sorted(cells)), min(moments, default=None))


def _has_dependents(context: EvalContext, row: Row) -> bool:
    return any(context.referrers(reference, row) for reference in context.schema.references_to(row.type))


def _touches(evidence: WriteEvidence, fates: tuple[Fate, ...]) -> tuple[ForEach, ...]:
    found = {}
    for reference in (fate.reference for fate in fates if fate.outcome == "clear" and fate.recorded):
        for drift, _, clock in moved_clocks(evidence, reference, upward=False):
            found[reference, drift.cell] = ForEach(reference, False, {drift.cell: clock})
    return tuple(found.values())


def _error(evidence: WriteEvidence, reference: Reference, cases: list[RecordedCall]) -> Reply | None:
    """The application's error. None if it counts or names the dependents, which differ by call."""
    for case in cases:
        rows = _referrers(reference, case)
        names = [value for row in rows for cell, value in row.cells.items() if cell.lower() in lexicon.LABEL]
        marks = [as_text(mark) for mark in (len(rows), *names) if is_scalar(mark) and mark not in ("", 1)]
        texts = [as_text(leaf) for _, leaf in pointers.leaves(case.exchange.answer.body)]
        counts_one = len(rows) == 1 and any(_counts_one(text, reference) for text in texts)
        if counts_one or any(token_spans(text, mark) for text in texts for mark in marks):
            return None
    return evidence.learn_reply(cases)


def _counts_one(text: str, reference: Reference) -> bool:
    """Whether a 1 counts dependents, as in "1 related rack". In "1 error occurred" it does not."""
    following = (word for _, end in token_spans(text, "1") for word in words(text[end:])[:2])
    return text == "1" or not (lexicon.DEPENDENT | stems(reference.type)).isdisjoint(map(singular, following))
