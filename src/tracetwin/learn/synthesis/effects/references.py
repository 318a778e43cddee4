"""What keeps references whole: links that both ends hold, and renames."""

from collections.abc import Iterator

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import Effect
from tracetwin.core.schema import Reference
from tracetwin.language.cases import Changed
from tracetwin.language.effects import ForEach, Refuse, When, unknown_cells, update
from tracetwin.language.integrity import mirror, renaming
from tracetwin.language.links import id_member, id_of, named_ids
from tracetwin.language.rows import Referrers, Unseen
from tracetwin.learn import lexicon
from tracetwin.learn.history.folders import FOLDER
from tracetwin.learn.synthesis.effects.related import next_shown
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, is_empty


def mirrors(evidence: WriteEvidence) -> Iterator[Effect]:
    schema, context = evidence.schema, evidence.history.context(evidence.schema, 0)
    for near in schema.references_from(evidence.type.name):
        rule = evidence.assignments.get(near.cell)
        if near.by_path or not (rule and rule.is_known) or evidence.operation.kind == "delete":
            continue
        for far in schema.references_from(near.target):
            formula = schema.types[far.type].formulas.get(far.cell)
            is_kept = formula.stores if formula else not id_member(far) and not far.by_path
            if far.target == near.type and far != near and is_kept and are_mirrored(context, near, far):
                empties = empty_links(evidence, far)
                yield mirror(near, far, empties[-1] if empties else [] if far.many else None)


def folder_contents(evidence: WriteEvidence) -> Iterator[Effect]:
    """What a folder shows of its contents is unknown after a write to one of them, seen to change or not."""
    for reference in evidence.schema.references_from(evidence.type.name):
        if reference.cell == FOLDER:
            rows, id = evidence.history.rows[reference.type], reference.target_pointers[-1]
            cells = (cell for row in rows for cell, held in row.cells.items() if _holds_copies(held, id))
            yield update(Referrers(reference.reversed), unknown_cells(*cells))


def _holds_copies(value: Json, id: str) -> bool:
    return isinstance(value, list) and bool(pointers.gather(value, f"/*{id}"))


def followed_renames(evidence: WriteEvidence) -> Iterator[Effect]:
    for reference, shown in _renames(evidence):
        if shown == {True}:
            yield from renaming(evidence.schema, reference, is_known=True)


def other_renames(evidence: WriteEvidence) -> Iterator[Effect]:
    """No recorded rename bears these out, so they explain no drift."""
    for reference, shown in _renames(evidence):
        if reference.cell == FOLDER:
            yield from _only_if_empty(reference)
        elif len(shown) != 1:
            yield from renaming(evidence.schema, reference, is_known=False)


def _only_if_empty(reference: Reference) -> Iterator[Effect]:
    """When a folder moves, all that lies in it gets another id, and no effect does that."""
    stop = Refuse("referenced-entity", "The twin does not move a folder that holds something.")
    unseen = ForEach(Unseen(reference, unlisted=True), (), "This may be a folder that holds something.")
    moved = (Changed(reference.target_pointers),)
    yield from (When(moved, effect) for effect in (ForEach(Referrers(reference), (stop,)), unseen))


def _renames(evidence: WriteEvidence) -> Iterator[tuple[Reference, set[bool]]]:
    """Each reference that an update may rename the target of, with whether referrers were seen to follow."""
    updates = [write for write in evidence.of_the_same_type if write.operation.kind == "update"]
    for reference in evidence.schema.references_to(evidence.type.name):
        # An update may come to accept a name that no recorded call sent, though hardly an id.
        at = reference.target_pointers[-1]
        may_change = (
            pointers.head(at) in evidence.assignments
            or pointers.last_name(at).lower() not in lexicon.FIXED_ID
        )
        if may_change and evidence.operation.kind == "update":
            yield reference, {seen for update in updates for seen in _follows(update, reference)}


def empty_links(evidence: WriteEvidence, reference: Reference) -> list[Json]:
    """The values by which entities were seen to refer to nothing."""
    history = evidence.history
    held = [row.cells.get(reference.cell, ABSENT) for row in history.rows[reference.type]]
    held += [
        drift.new for drift in history.drifts if (drift.type, drift.cell) == (reference.type, reference.cell)
    ]
    return [value for value in held if value is not UNKNOWN and (is_empty(value) or value == 0)]


def are_mirrored(context: EvalContext, one: Reference, other: Reference) -> bool:
    """Whether each link of either, where its other end is known, has its counterpart. One at least must."""
    answered = []
    for there, back in ((one, other), (other, one)):
        for row in [*context.state.tables[there.type]][: lexicon.SAMPLE]:
            ends = (end for end in context.referents(there, row) if end.cells.get(back.cell) is not UNKNOWN)
            answered += [any(row.key == found.key for found in context.referents(back, end)) for end in ends]
    return bool(answered) and all(answered)


def _follows(evidence: WriteEvidence, reference: Reference) -> Iterator[bool]:
    """For each referrer that was read after a rename, whether it had the new name."""
    for case in evidence.cases:
        old, new = case.context.before, case.after
        if old and new and id_of(reference, old) != id_of(reference, new):
            for row in case.context.referrers(reference, old)[:20]:
                value = next_shown(evidence.history, row, reference.cell, case.exchange.ordinal)
                if value is not UNKNOWN:
                    yield as_text(id_of(reference, new)) in named_ids(reference, {reference.cell: value})
