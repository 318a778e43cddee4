"""What a capture shows to become of the entities that refer to one that is deleted."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import RecordedCall, WriteEvidence
from tracetwin.core.parts import Effect, rows_read
from tracetwin.core.schema import Reference
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.language.aggregates import tracks_depth
from tracetwin.language.integrity import Action, OnDelete, deletion
from tracetwin.language.links import id_of, is_contained, named_ids, tree_references
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.effects.references import empty_links
from tracetwin.learn.synthesis.effects.related import moved_clocks, next_shown
from tracetwin.learn.synthesis.guards.diagnosis import diagnoses_of
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, equal
from tracetwin.values.text import stems

_Shown = dict[Reference, set[Action]]


def dependents(evidence: WriteEvidence) -> Iterator[Effect]:
    """The removal, with a rule for each reference that it may reach, from the evidence of all deletes."""
    if evidence.operation.kind != "delete":
        return
    rules, reached, own = [], [evidence.type.name], _shown(evidence)
    for type in reached:
        for reference in evidence.schema.references_to(type):
            # A route's own calls outrank its siblings': `?force=true` may cascade where others restrict.
            rule = _rule(evidence, reference, own.get(reference) if type == reached[0] else None)
            if rule.action == "clear" and rule.is_known:
                clocks = moved_clocks(evidence, reference)
                rule = replace(rule, cells={drift.cell: clock for drift, _, clock in clocks})
            rules.append(rule)
            if rule.action == "cascade" and reference.type not in reached:
                reached.append(reference.type)
    counts = list(_counts_shown(evidence)) if rules else []
    are_worked_out_after = any(has_moved for _, has_moved in counts)
    yield from deletion(rules, () if are_worked_out_after else tuple(dict(counts)))


def _rule(evidence: WriteEvidence, reference: Reference, own: set[Action] | None) -> OnDelete:
    schema, shown = evidence.schema, evidence.shared(_shown_by_all)
    empties = evidence.shared(empty_links, reference)
    cleared = ABSENT if reference.many else empties[-1] if empties else None
    actions = own or shown.get(reference, set())
    form = (is_contained(schema, reference), reference.many)
    if not actions and any(form):
        # Containment works alike throughout an application, and so do arrays of links.
        alike = (seen for other, seen in shown.items() if (is_contained(schema, other), other.many) == form)
        actions = set().union(*alike) - {"restrict"}
    if len(actions) == 1:
        return OnDelete(reference, min(actions), True, cleared)
    action, is_plain = _convention(evidence, reference, empties, shown)
    is_known = is_plain and not actions and not evidence.shared(_rejects_some_delete)
    # If no array was seen empty, the application may put another link in place of the last.
    needs_one = (
        reference.many and not empties and len(evidence.history.rows[reference.type]) > lexicon.FEW_ENTITIES
    )
    return OnDelete(reference, action, is_known, UNKNOWN if needs_one else cleared)


def _rejects_some_delete(evidence: WriteEvidence) -> bool:
    """For whatever reason but a missing entity, and also on a route where no delete succeeded."""
    by_method = (exchange for exchange in evidence.history.exchanges if exchange.call.method == "DELETE")
    deletes = (sibling for sibling in evidence.siblings if sibling.operation.kind == "delete")
    others = (case.exchange for delete in deletes for case in delete.rejections)
    return any(
        exchange.is_rejection and exchange.answer.status not in (404, 405, 410, 412)
        for exchange in (*by_method, *others)
    )


def _shown_by_all(evidence: WriteEvidence) -> _Shown:
    shown: _Shown = {}
    for delete in (sibling for sibling in evidence.siblings if sibling.operation.kind == "delete"):
        for reference, actions in _shown(delete).items():
            shown.setdefault(reference, set()).update(actions)
    return shown


def _convention(
    evidence: WriteEvidence, reference: Reference, empties: list[Json], shown: _Shown
) -> tuple[Action, bool]:
    """The likeliest action, and whether the entities show it in an application that restricts no delete."""
    schema, type = evidence.schema, evidence.schema.types[reference.type]
    is_searched = "search" in stems(type.collection_template.rstrip("/").rpartition("/")[2])
    if is_contained(schema, reference) or is_searched:
        return "cascade", True
    if (view := type.formulas.get(reference.cell)) and view.shows_dangling_links:
        return "dangle", False  # a store of free-form records keeps a link as it was sent
    if reference.many or 0 in empties:
        return "clear", True  # no foreign key can hold a 0, so the application itself tidies up
    if type.id_field is None:
        return "clear" if empties else "restrict", False  # a document is never deleted
    if reference.type == reference.target and "parent" in stems(reference.cell):
        # An application that tracks depths, or counts over descendants, treats a subtree as one thing.
        counts_descendants = any(rows.walks == "down" for rows in rows_read(type.formulas))
        return "cascade" if tracks_depth(type) or counts_descendants else "restrict", False
    habits = set().union(*(seen for other, seen in shown.items() if not (other.many or other.by_path)))
    protects = any("restrict" in seen for seen in shown.values())
    if not empties:
        return "restrict" if protects else "cascade", False
    # What is filed under a node of a tree outlives it.
    if protects and "clear" not in habits and not tree_references(schema, reference.target):
        return "restrict", False
    # That a reference may be empty does not say that a delete empties it: most databases restrict by default.
    return "clear", "clear" in habits


def _shown(evidence: WriteEvidence) -> _Shown:
    """What one route's deletes were seen to do, for each reference that they show anything of."""
    blamed = {diagnosis.candidate.like for diagnosis in diagnoses_of(evidence)}
    references = evidence.schema.references_to(evidence.type.name)
    shown: _Shown = {reference: {"restrict"} for reference in references if reference in blamed}
    for case in (case for case in evidence.cases[: lexicon.SAMPLE] if case.context.before):
        gone = _gone_with(evidence, case)
        for row in list(gone.values())[: lexicon.SAMPLE]:
            for reference in evidence.schema.references_to(row.type):
                for action in _aftermath(evidence, reference, case, row, gone):
                    shown.setdefault(reference, set()).add(action)
    return shown


def _gone_with(evidence: WriteEvidence, case: RecordedCall) -> dict[int, Row]:
    """The target of a delete, and those of its dependents, near or far, that vanished at that time."""
    assert case.context.before
    drifts = (drift for drift in evidence.history.drifts if drift.cell == MEMBERSHIP and drift.old)
    vanished = {drift.key for drift in drifts if case.exchange.ordinal in drift.suspects}
    gone = [case.context.before]
    for row in gone if vanished else ():
        for reference in evidence.schema.references_to(row.type):
            found = [other for other in case.context.referrers(reference, row) if other.key in vanished]
            vanished.difference_update(other.key for other in found)
            gone += found
    return {row.key: row for row in gone}


def _aftermath(
    evidence: WriteEvidence, reference: Reference, case: RecordedCall, deleted: Row, gone: dict[int, Row]
) -> Iterator[Action]:
    for row in case.context.referrers(reference, deleted)[: lexicon.SAMPLE]:
        if row.key == deleted.key:
            continue  # an entity that names itself shows nothing of what becomes of others
        if row.key in gone or reference.by_path:
            yield "cascade"
            continue
        views = evidence.schema.types[reference.type].formulas.values()
        for spelling in filter(None, (reference, *(view.shown_as(reference) for view in views))):
            value = next_shown(evidence.history, row, spelling.cell, case.exchange.ordinal)
            if value is UNKNOWN:
                continue
            if as_text(id_of(reference, deleted)) in named_ids(spelling, {spelling.cell: value}):
                yield "dangle"
            elif reference.many or not value:
                yield "clear"


def _counts_shown(evidence: WriteEvidence) -> Iterator[tuple[str, bool]]:
    """The cells of a delete's response that sum up other entities, each with whether the delete moved it."""
    summaries = [cell for cell, formula in evidence.type.formulas.items() if rows_read(formula)]
    for case in evidence.cases:
        row = case.context.before
        for sighting in evidence.history.sightings.get(case.exchange.ordinal, ()):
            for cell in summaries:
                if row and sighting.key == row.key and cell in sighting.cells:
                    yield cell, not equal(sighting.cells[cell], case.context.field(row, cell))
