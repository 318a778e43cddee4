"""What a capture shows to become of the entities that refer to one that is deleted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tracetwin.core.evidence import Case, History, Lesson
from tracetwin.core.schema import Reference, Schema
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.rules.relations.ancestry import Depth
from tracetwin.rules.relations.count import Count
from tracetwin.rules.relations.links import (
    empty_links,
    id_of,
    is_contained,
    named_ids,
    tree_references,
)
from tracetwin.rules.relations.lookup import Lookup
from tracetwin.rules.relations.other_view import spellings
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text
from tracetwin.values.text import stems

Outcome = Literal["restrict", "cascade", "clear", "dangle"]

# These say that the caller, or the call, is at fault. They say nothing of the entity.
_OTHER_REASONS = frozenset({401, 404, 405, 410, 412, 428, 429})
_SAMPLE = 20
_FEW = 4


@dataclass(frozen=True)
class Fate:
    reference: Reference
    outcome: Outcome
    recorded: bool  # or else it is a convention
    cleared: Json = None  # what stands for no reference
    needs_one: bool = False  # whether no array was seen empty, so that the last link may be replaced


def learn_fates(lesson: Lesson) -> tuple[Fate, ...]:
    """One for each reference that a delete may reach, from the evidence of all deletes."""
    deletes = [each for each in lesson.siblings if each.operation.kind == "delete"]
    shown = {reference: _shown(reference, deletes) for reference in lesson.schema.references}
    # A route's own calls outrank those of its siblings: `?force=true` may cascade where others restrict.
    for reference in lesson.schema.references_to(lesson.type.name):
        shown[reference] = _shown(reference, [lesson]) or shown[reference]
    fates, reached = [], [lesson.type.name]
    for type in reached:
        for reference in lesson.schema.references_to(type):
            fates.append(fate := _fate(lesson, reference, shown))
            if fate.outcome == "cascade" and reference.type not in reached:
                reached.append(reference.type)
    return tuple(fates)


def blocked_by(lesson: Lesson, case: Case) -> list[Reference]:
    """The references that may be why a delete was turned down."""
    row = case.scene.before
    if row is None or case.exchange.answer.status in _OTHER_REASONS:
        return []
    held = [each for each in lesson.schema.references_to(row.type) if case.scene.referrers(each, row)]
    return [each for each in held if not any(_referrers(each, passed) for passed in lesson.cases)]


def next_shown(history: History, row: Row, cell: str, ordinal: int) -> Json:
    """A cell as the first answer after an exchange shows it, unless the row is itself written first."""
    for later in range(ordinal + 1, len(history.exchanges)):
        if any(target.key == row.key for target in history.targets.get(later, ())):
            break
        for sighting in history.sightings.get(later, ()):
            if sighting.key == row.key and cell in sighting.cells:
                return sighting.cells[cell]
    return UNKNOWN


def _fate(lesson: Lesson, reference: Reference, shown: dict[Reference, set[Outcome]]) -> Fate:
    empties = empty_links(lesson.history, reference)
    cleared = ABSENT if reference.many else empties[-1] if empties else None
    outcomes = shown[reference]
    if not outcomes and _are_search_hits(lesson, reference.type):
        outcomes = {"cascade"}
    kinds = {each: (is_contained(lesson.schema, each), each.many) for each in shown}
    if not outcomes and any(kinds[reference]):
        # Containment works alike throughout an application, and so do arrays of links.
        outcomes = {
            each for other, seen in shown.items() if kinds[other] == kinds[reference] for each in seen
        }
        outcomes = outcomes if "restrict" not in outcomes else set()
    if len(outcomes) == 1:
        return Fate(reference, min(outcomes), True, cleared)
    needs_one = reference.many and not empties and len(lesson.history.rows[reference.type]) > _FEW
    return Fate(reference, _convention(lesson.schema, reference, empties, shown), False, cleared, needs_one)


def _are_search_hits(lesson: Lesson, type: str) -> bool:
    """What only a search shows, and no write makes, is drawn from other entities and goes with them."""
    last = lesson.schema.types[type].collection_template.rstrip("/").rpartition("/")[2]
    return "search" in stems(last) and all(each.operation.type != type for each in lesson.siblings)


def _convention(
    schema: Schema, reference: Reference, empties: list[Json], shown: dict[Reference, set[Outcome]]
) -> Outcome:
    if is_contained(schema, reference):
        return "cascade"
    formula = schema.types[reference.type].formulas.get(reference.cell)
    if isinstance(formula, Lookup) and formula.is_bare:
        return "dangle"  # a store of free-form records keeps a link as it was sent
    if reference.many or 0 in empties:
        return "clear"  # no foreign key can hold a 0, so the application itself tidies up
    if schema.types[reference.type].id_field is None:
        return "clear" if empties else "restrict"  # a document is never deleted
    if reference.type == reference.target and "parent" in stems(reference.cell):
        return "cascade" if _keeps_subtrees(schema, reference.type) else "restrict"
    habits = {each for other, seen in shown.items() if not (other.many or other.by_path) for each in seen}
    protective = any("restrict" in seen for seen in shown.values())
    if not empties:
        return "restrict" if protective else "cascade"
    # What is filed under a node of a tree outlives it.
    is_filed = bool(tree_references(schema, reference.target))
    return "restrict" if protective and "clear" not in habits and not is_filed else "clear"


def _keeps_subtrees(schema: Schema, type: str) -> bool:
    """An application that tracks depths, or counts over descendants, treats a subtree as one thing."""
    return any(
        isinstance(formula, Depth) or (isinstance(formula, Count) and formula.counted[0].below)
        for formula in schema.types[type].formulas.values()
    )


def _shown(reference: Reference, deletes: list[Lesson]) -> set[Outcome]:
    outcomes: set[Outcome] = set()
    for lesson in deletes:
        if any(reference in _likeliest(lesson, case) for case in lesson.rejections):
            outcomes.add("restrict")
        for case in (each for each in lesson.cases[:_SAMPLE] if each.scene.before):
            gone = _gone_with(lesson, case)
            for row in [each for each in gone.values() if each.type == reference.target][:_SAMPLE]:
                outcomes.update(_aftermath(lesson, reference, case, row, gone))
    return outcomes


def _likeliest(lesson: Lesson, case: Case) -> list[Reference]:
    """Of several references that were in the way, the one that the error names. Else none is sure."""
    held = blocked_by(lesson, case)
    error = str(case.exchange.answer.body).lower()
    if len({each.type for each in held}) > 1:
        return [each for each in held if each.type.lower().removesuffix("s") in error]
    return held


def _gone_with(lesson: Lesson, case: Case) -> dict[int, Row]:
    """The target of a delete, and those of its dependents, near or far, that vanished at that time."""
    assert case.scene.before
    vanished = {
        drift.key
        for drift in lesson.history.drifts
        if drift.cell == MEMBERSHIP and drift.old and case.exchange.ordinal in drift.suspects
    }
    gone = [case.scene.before]
    for row in gone if vanished else ():
        for reference in lesson.schema.references_to(row.type):
            dependents = [each for each in case.scene.referrers(reference, row) if each.key in vanished]
            vanished.difference_update(each.key for each in dependents)
            gone += dependents
    return {row.key: row for row in gone}


def _aftermath(
    lesson: Lesson, reference: Reference, case: Case, deleted: Row, gone: dict[int, Row]
) -> Iterator[Outcome]:
    if is_contained(lesson.schema, reference) and _was_born_with_children(lesson, reference, deleted):
        yield "cascade"
    for row in case.scene.referrers(reference, deleted)[:_SAMPLE]:
        if row.key == deleted.key:
            continue  # an entity that names itself shows nothing of what becomes of others
        if row.key in gone or reference.by_path:
            yield "cascade"
            continue
        for spelling in spellings(lesson.schema, reference):
            value = next_shown(lesson.history, row, spelling.cell, case.exchange.ordinal)
            if value is UNKNOWN:
                continue
            if as_text(id_of(reference, deleted)) in named_ids(spelling, {spelling.cell: value}):
                yield "dangle"
            elif reference.many or not value:
                yield "clear"


def _was_born_with_children(lesson: Lesson, reference: Reference, row: Row) -> bool:
    """A default child was there when its parent was deleted, even if no read showed that one."""
    return any(
        any(case.after and case.after.key == row.key for case in sibling.cases)
        and any(
            (each.type, each.cell, each.new) == (reference.type, MEMBERSHIP, True) for each in sibling.drifts
        )
        for sibling in lesson.siblings
        if sibling.operation.kind == "create"
    )


def _referrers(reference: Reference, case: Case) -> list[Row]:
    return case.scene.referrers(reference, case.scene.before) if case.scene.before else []
