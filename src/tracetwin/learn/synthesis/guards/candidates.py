"""Every constraint that a write may have, and the test that a true one must pass."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import members_read
from tracetwin.language.guards.rejects import Constraint
from tracetwin.language.predicates import Names, Subject
from tracetwin.learn.synthesis.guards import state, values
from tracetwin.learn.synthesis.guards.candidate import Candidate
from tracetwin.learn.synthesis.guards.locks import preconditions
from tracetwin.learn.synthesis.guards.members import Member, members_of, places
from tracetwin.values import pointers


def candidates_of(evidence: WriteEvidence) -> Iterator[Candidate]:
    """Those about members are drawn from the whole type, and kept if this write takes the member."""
    members, read = members_of(evidence), members_read(evidence.operation.effects)
    sent = {at for case in evidence.cases for at, _ in places(case.context.body)}
    tried = {at for case in evidence.rejections for at, _ in places(case.context.body)}
    stored = {member.pointer for member in members if any(pointers.within(member.pointer, at) for at in read)}
    of_members, links = _of_members(evidence, members)
    yield from values.required(evidence, [member for member in members if member.pointer in sent])
    taken = sent | tried | stored
    yield from (candidate for candidate in of_members if candidate.fault.subject.member in taken)
    yield from _of_the_new_id(evidence, members)
    yield from preconditions(evidence, members)
    links = [link for link in links if link.subject.member in sent]
    yield from state.states(evidence, links)
    yield from state.supplies(evidence, [member for member in members if member.pointer in sent], links)
    if evidence.operation.kind == "delete":
        yield from state.dependents(evidence)


def passes(constraint: Constraint, evidence: WriteEvidence, *, late: bool = False) -> bool:
    """Whether a constraint lets through every call that the application accepted."""
    for case in evidence.cases:
        context = replace(case.context, row=case.context.before or case.after)
        if late:
            context = replace(case.context, state=evidence.history.after[case.exchange.ordinal])
        if (match := constraint.match(context)) and match.is_sure:
            return False
    return True


def _of_members(evidence: WriteEvidence, members: list[Member]) -> tuple[list[Candidate], list[Names]]:
    memo, key = (evidence.of_the_same_type or [evidence])[0].memo, (Candidate, len(members))
    if key not in memo:
        references = list(state.references(evidence, members))
        candidates = [
            *(candidate for member in members for candidate in values.of_value(evidence, member)),
            *values.periods(members),
            *(candidate for _, candidate in references),
            *state.unique(evidence, members),
        ]
        memo[key] = candidates, [link for link, _ in references]
    found: tuple[list[Candidate], list[Names]] = memo[key]
    return found


def _of_the_new_id(evidence: WriteEvidence, members: list[Member]) -> Iterator[Candidate]:
    """Where a call creates at an entity's path, the caller chooses its id."""
    id, subject = evidence.type.id_field, Subject("path")
    if id is None or any(member.stored == evidence.type.address[-1] for member in members):
        return
    if all(
        case.after and subject.values(case.context) == [case.after.cells.get(id)] for case in evidence.cases
    ):
        texts = [value for value in evidence.held(id) if isinstance(value, str)]
        yield from values.characters(subject, id, texts, is_id=True)
