"""Proposing the constraints that depend on what the state holds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.schema import Reference, is_field
from tracetwin.language.constraints.base import Certainty
from tracetwin.language.constraints.state import (
    IF_MATCH,
    IF_NONE_MATCH,
    Current,
    Distinct,
    Locked,
    NotWhile,
    Refers,
    Vacant,
    unique_key,
)
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.guards.candidates import Candidate, Kind, RejectedCall
from tracetwin.learn.synthesis.guards.inputs import Input, writes_of_the_type
from tracetwin.learn.synthesis.guards.wording import mentions
from tracetwin.learn.synthesis.locks import locked_cells
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, as_text, is_empty, is_scalar
from tracetwin.values.text import is_word, stems, words

_CALLS_SEARCHED = 20


def _suspect_unique(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    for input in inputs:
        is_a_name = (
            _is_a_name(evidence, input) and len(input.held) > 1 and input.stored not in evidence.type.scope
        )
        if is_a_name or input.stored in evidence.type.address[-1:]:
            for unique in _borne_out(Distinct(input.member, input.stored), evidence, inputs):
                yield Candidate(unique, (input.name,))
    if ends := _ends_of_a_link(evidence, inputs):
        yield Candidate(Distinct(ends[0].member, ends[0].stored, {ends[1].stored: ends[1].member}), ())


def _blame_unique(evidence: WriteEvidence, inputs: list[Input], call: RejectedCall) -> Iterator[Candidate]:
    for input in inputs:
        if not input.stored or not Distinct(input.member, input.stored).violation(call.context):
            continue
        is_a_reference = any(input is other for other in _referring_inputs(evidence, inputs))
        if is_a_reference and lexicon.DUPLICATE_CUES.isdisjoint(stems(call.said)):
            continue  # references repeat as a rule, so the error is likelier about what this one names
        named = {
            other.stored: other.member
            for other in _referring_inputs(evidence, inputs)
            if other is not input and stems(other.name) - {"id"} <= stems(call.said)
        }
        for unique in _borne_out(Distinct(input.member, input.stored, named), evidence, inputs):
            violation = unique.violation(call.context)
            any_case = violation is not None and violation.certainty is Certainty.OPEN
            yield Candidate(replace(unique, any_case=any_case), (input.name,))


def _borne_out(unique: Distinct, evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Distinct]:
    """The constraint if the entities keep it, or else within the first reference that makes them."""
    others = (input for input in _referring_inputs(evidence, inputs) if input.stored != unique.stored)
    for within in (unique.within, *(unique.within | {other.stored: other.member} for other in others)):
        if evidence.type.id_field and not _has_repeats(
            evidence, (*evidence.type.scope, *within, unique.stored)
        ):
            yield replace(unique, within=within)
            return


def _is_a_name(evidence: WriteEvidence, input: Input) -> bool:
    """`name` and `tag_name` name a tag; its `author_name` does not."""
    *qualifiers, last = words(input.name) or ("",)
    own = stems(evidence.type.name) | {"user"}
    return bool(input.texts) and last in lexicon.UNIQUE_NAMES and set(qualifiers) <= own


def _ends_of_a_link(evidence: WriteEvidence, inputs: list[Input]) -> list[Input]:
    """The two members of an entity that only ties two things together, as a membership or a grant does."""
    references = _referring_inputs(evidence, inputs)
    named = [input for input in inputs if input.stored and words(input.name)[1:] == ("name",)]
    ends = (
        references
        if len(references) == 2
        else [input for input in named if lexicon.LINK_END & stems(input.name)]
    )
    others = (
        input
        for input in inputs
        if all(input is not end for end in ends) and input.name.lower() != "description"
    )
    is_bare = all(
        isinstance(value, bool | dict) or is_word(value) for input in others for value in input.sent
    )
    if len(ends) != 2 or not is_bare or not evidence.type.id_field:
        return []
    return [] if _has_repeats(evidence, (*evidence.type.scope, *(input.stored for input in ends))) else ends


def _referring_inputs(evidence: WriteEvidence, inputs: list[Input]) -> list[Input]:
    referring = {reference.cell for reference in evidence.schema.references_from(evidence.type.name)} | {
        "parent"
    }
    return [input for input in inputs if input.stored and pointers.head(input.stored) in referring]


def _has_repeats(evidence: WriteEvidence, at: tuple[str, ...]) -> bool:
    """Whether two entities agree at some pointers, when a capture starts or when one ends."""
    history = evidence.history
    ends = (*(start - 1 for start in history.starts[1:]), -1)
    for state in (
        *(history.before[start] for start in history.starts),
        *(history.after[end] for end in ends),
    ):
        rows = [
            [pointers.get(row.cells, pointer) for pointer in at] for row in state.tables[evidence.type.name]
        ]
        keys = [tuple(map(unique_key, row)) for row in rows if not is_empty(row[-1]) and UNKNOWN not in row]
        if len(set(keys)) < len(keys):
            return True
    return False


def _referring(refers: Refers) -> Candidate:
    return Candidate(refers, (refers.by in lexicon.REFERENCE_KEYS,), (refers.target,))


def _suspect_reference(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    contexts = [case.context for write in writes_of_the_type(evidence) for case in write.cases]
    for reference in _references(evidence):
        for input in (input for input in inputs if reference.cell in input.cells):
            guesses = _ways_to_refer(reference, input)
            if not any(input.sent) and stems(input.name) | {"id"} == stems(reference.cell) | {"id"}:
                yield _referring(
                    guesses[0]
                )  # it was only ever sent empty, but its name says that it takes an id
            yield from islice((_referring(guess) for guess in guesses if _is_used(guess, contexts)), 1)
    # A member such as the `user_id` of an action names an entity, though no field keeps it.
    for input in (input for input in inputs if not input.cells):
        noun, inner = stems(input.name) - {"id"}, "/*" if isinstance(input.sent[0], list) else ""
        for type in evidence.schema.types.values():
            guess = Refers(input.member, inner, type.name, type.address[-1]) if type.id_field else None
            if guess and noun == stems(type.name) and type is not evidence.type and _is_used(guess, contexts):
                yield _referring(guess)


def _is_used(refers: Refers, contexts: list[EvalContext]) -> bool:
    return any(map(refers.ids, contexts)) and not any(map(refers.violation, contexts))


def _blame_reference(evidence: WriteEvidence, inputs: list[Input], call: RejectedCall) -> Iterator[Candidate]:
    yield from _suspect_reference(evidence, inputs)
    known = {reference.cell for reference in _references(evidence)}
    for input in inputs:
        if known.isdisjoint(input.cells) and any("id" in words(cell) for cell in input.cells[:1]):
            targets = list(_holding_all(evidence, input))
            yield from (
                map(_referring, targets) if len(targets) == 1 and mentions(call.said, input.name) else ()
            )


def _holding_all(evidence: WriteEvidence, input: Input) -> Iterator[Refers]:
    """A `payer_id` is named for no type, but may hold only the ids of one."""
    seen = {as_text(value) for value in input.seen if is_scalar(value)}
    for type in evidence.schema.types.values():
        ids = {as_text(row.cells.get(type.id_field or "")) for row in evidence.history.rows[type.name]}
        is_within_reach = type is not evidence.type and set(type.scope) <= set(evidence.type.scope)
        if type.id_field and is_within_reach and len(seen) > 2 and seen <= ids:
            yield Refers(input.member, "", type.name, type.address[-1], type.scope)


def _ways_to_refer(reference: Reference, input: Input) -> list[Refers]:
    *scope, id = reference.target_pointers
    keys = (id, *lexicon.REFERENCE_KEYS)
    if any(isinstance(value, list) for value in input.sent):
        places = [*(("/*", key) for key in keys), *((f"/*{key}", key) for key in keys)]
    else:
        places = [("", key) for key in keys]
    return [Refers(input.member, inner, reference.target, by, tuple(scope)) for inner, by in places]


def _references(evidence: WriteEvidence) -> list[Reference]:
    """The type's references, and its `parent` even if no entity was seen to have one."""
    type = evidence.type
    references = evidence.schema.references_from(type.name)
    for cell in ("parent", "parent_id", "parentId"):
        if type.id_field and cell in evidence.assignments and all(known.cell != cell for known in references):
            references.append(Reference(type.name, (pointers.child("", cell),), type.name, type.address[-1:]))
    return references


def _suspect_revision(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    return map(_locking, _locks_outside_the_body(evidence))


def _suspect_lock(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    for lock in _locks_outside_the_body(evidence):
        yield Candidate(Locked(lock), (lock.carrier,), (lock.carrier,))


def _locks_outside_the_body(evidence: WriteEvidence) -> Iterator[Current]:
    in_query = (name for guard in evidence.operation.when for name in guard.revision_parameters())
    for place, carrier in (("header", IF_MATCH), *(("query", name) for name in in_query)):
        yield from _locks(place, carrier, writes_of_the_type(evidence)) or _locks(place, carrier, [evidence])


def _blame_revision(evidence: WriteEvidence, inputs: list[Input], call: RejectedCall) -> Iterator[Candidate]:
    yield from _suspect_revision(evidence, inputs)
    for input in inputs if call.context.before else ():
        locks = _locks("body", input.member, [evidence])
        yield from (
            _locking(lock) for lock in locks if words(pointers.head(lock.pointer)) == words(input.name)
        )


def _locking(lock: Current) -> Candidate:
    """A caller who quotes a revision asks to be turned down if it is stale."""
    return Candidate(lock, (lock.place,), status=412 if lock.place == "header" else 409)


def _locks(place: str, carrier: str, writes: list[WriteEvidence]) -> list[Current]:
    calls = [
        (Current(place, carrier, "").sent(case.context), case, evidence.operation.kind == "delete")
        for evidence in writes
        for case in evidence.cases
    ]
    quotes = [
        (sent, case.context.before, None if removes else case.after)
        for sent, case, removes in calls
        if case.context.before
    ]
    unborn = tuple(dict.fromkeys(text for sent, case, _ in calls if not case.context.before for text in sent))
    return [
        Current(place, carrier, pointers.child("", cell), unborn)
        for cell in locked_cells(carrier, quotes)[:1]
    ]


def _suspect_vacancy(evidence: WriteEvidence, inputs: list[Input]) -> Iterator[Candidate]:
    calls = (
        case.exchange.call
        for write in evidence.siblings or [evidence]
        for case in (*write.cases[:_CALLS_SEARCHED], *write.rejections[:_CALLS_SEARCHED])
    )
    if any(IF_NONE_MATCH in call.headers for call in calls):
        ids = (input.member for input in inputs if input.stored in evidence.type.address[-1:])
        yield Candidate(Vacant(next(ids, "") if evidence.operation.kind == "create" else ""), status=412)


def _blame_phase(evidence: WriteEvidence, inputs: list[Input], call: RejectedCall) -> Iterator[Candidate]:
    row, said = call.context.before, stems(call.said)
    references = (
        evidence.schema.references_to(evidence.type.name) if evidence.operation.kind == "delete" else []
    )
    in_use = row and any(call.context.referrers(reference, row) for reference in references)
    for pointer, value in pointers.leaves(row.cells if row else {}, arrays=False):
        if in_use and stems(f"{pointer} {value}").isdisjoint(said):
            continue  # what refers to it is the likelier cause
        if pointer and is_field(cell := pointers.head(pointer)) and pointer not in evidence.type.address:
            set_here = cell in evidence.assignments and not any(cell in input.cells for input in inputs)
            is_state = set_here or not lexicon.PHASE.isdisjoint(stems(cell))
            flag_named = isinstance(value, bool) and stems(cell) - {"is"} <= said
            if flag_named or (is_state and (is_word(value) or isinstance(value, bool))):
                yield Candidate(NotWhile(pointer, value), (), (cell,))


# That one type's names are unique says little of another's, so it is only ever an inference.
UNIQUE = Kind(_suspect_unique, _blame_unique, lexicon.DUPLICATE_CUES, carries_over=False)
REFERENCE = Kind(_suspect_reference, _blame_reference, lexicon.REFERENCE_CUES, not_found=True)
REVISION = Kind(_suspect_revision, _blame_revision, lexicon.STALE_CUES)
LOCK = Kind(_suspect_lock, None, lexicon.STALE_CUES, stands_alone=False)
VACANCY = Kind(_suspect_vacancy, None, lexicon.EXISTS_CUES)
PHASE = Kind(lambda *_: (), _blame_phase, lexicon.PHASE_CUES, of_the_type=False, by_state=True)
