"""What the twin does about each candidate, given the rejections that the recording holds."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.operation import Reply
from tracetwin.language.guards.rejects import NOT_KNOWN, Constraint
from tracetwin.learn.synthesis.guards import priors
from tracetwin.learn.synthesis.guards.candidate import Candidate
from tracetwin.learn.synthesis.guards.candidates import candidates_of, passes
from tracetwin.learn.synthesis.guards.diagnosis import Diagnosis, diagnoses_of
from tracetwin.learn.synthesis.guards.priors import Belief
from tracetwin.values import pointers
from tracetwin.values.text import words


def constraints_of(evidence: WriteEvidence) -> list[Constraint]:
    """In the order of their checks: what rejections proved, and beyond that what they make likely."""
    found = list(_recorded(evidence))
    for candidate in candidates_of(evidence):
        for constraint in _weighed(evidence, candidate):
            if all(constraint.fault != other.fault for _, other in found) and passes(constraint, evidence):
                found.append((candidate, constraint))
    return [constraint for _, constraint in sorted(found, key=lambda pair: priors.KINDS.index(pair[0].kind))]


def _weighed(evidence: WriteEvidence, candidate: Candidate) -> Iterator[Constraint]:
    """The constraints that a candidate amounts to, by the nearest rejections of its kind."""
    same_kind = _precedents(evidence).get(candidate.kind, [])
    same_name = [other for other in same_kind if candidate.like and other.candidate.like == candidate.like]
    of_the_type = (other for other in same_kind if other.evidence.type is evidence.type)
    same_field = [other for other in of_the_type if other.candidate.topic == candidate.topic]
    if candidate.kind is priors.REFERENCE and not same_kind:
        yield from _where_references_are_enforced(evidence, candidate)
    # What a create demands of a value, an update does too, and the other way round.
    for precedent in same_field if candidate.kind not in (priors.REQUIRED, priors.STATE, priors.LOCK) else ():
        for fault in precedent.proof.faults:
            yield _by_precedent(
                evidence, replace(precedent.candidate, fault=fault), priors.REJECT, [precedent]
            )
    belief, like = candidate.prior.alone, list[Diagnosis]()
    for nearer, precedents in zip(candidate.prior[1:], (same_kind, same_name, same_field), strict=False):
        belief, like = (Belief(nearer), precedents) if precedents else (belief, like)
    if belief is priors.REJECT and like and not _is_a_habit(evidence, candidate, same_kind):
        belief = priors.INFER
    if belief is not priors.NONE and not any(precedent.proof.is_complete for precedent in same_field):
        yield _by_precedent(evidence, candidate, belief, like)


def _is_a_habit(evidence: WriteEvidence, candidate: Candidate, same_kind: list[Diagnosis]) -> bool:
    """Whether rejections speak for this type. One other type may have rules of its own, but for its keys."""
    types = {diagnosis.evidence.type.name for diagnosis in same_kind}
    return candidate.prior.is_general or evidence.type.name in types or len(types) > 1


def _recorded(evidence: WriteEvidence) -> Iterator[tuple[Candidate, Constraint]]:
    groups: dict[str, tuple[Constraint, list[Diagnosis]]] = {}
    for diagnosis in diagnoses_of(evidence):
        for fault in diagnosis.proof.faults:
            constraint = Constraint(fault, "known", given=diagnosis.candidate.given)
            groups.setdefault(repr(constraint), (constraint, []))[1].append(diagnosis)
    for constraint, group in groups.values():
        replies = filter(None, (diagnosis.reply() for diagnosis in group))
        fitting = (reply for reply in replies if all(diagnosis.is_answered_by(reply) for diagnosis in group))
        candidate, status = group[0].candidate, _status(group[0])
        yield (
            candidate,
            replace(constraint, status=status, reply=next(fitting, None), code=candidate.kind.code),
        )


def _precedents(evidence: WriteEvidence) -> dict[priors.Kind, list[Diagnosis]]:
    """The diagnoses of all writes, by kind."""
    memo = (evidence.siblings or [evidence])[0].memo
    if priors.Kind not in memo:
        memo[priors.Kind] = {}
        for diagnosis in (found for sibling in evidence.siblings for found in diagnoses_of(sibling)):
            memo[priors.Kind].setdefault(diagnosis.candidate.kind, []).append(diagnosis)
    precedents: dict[priors.Kind, list[Diagnosis]] = memo[priors.Kind]
    return precedents


def _by_precedent(
    evidence: WriteEvidence, candidate: Candidate, belief: Belief, like: list[Diagnosis]
) -> Constraint:
    """With the error of the nearest like rejection, reworded."""
    constraint = Constraint(
        candidate.fault, "possible" if belief is priors.OPEN else "suspected", given=candidate.given
    )
    if belief > priors.INFER:
        return constraint
    if not like:
        return replace(constraint, status=candidate.status, code=candidate.kind.code)

    def nearness(diagnosis: Diagnosis) -> tuple[bool, ...]:
        theirs, ours = diagnosis.evidence.operation, evidence.operation
        same_name = diagnosis.candidate.names[0] == candidate.names[0]
        return diagnosis.answer is not None, same_name, theirs.type == ours.type, theirs.kind == ours.kind

    model = max(like, key=nearness)
    reply = _reworded(model, evidence, candidate)
    if belief is priors.INFER:
        return replace(constraint, reply=reply)
    return Constraint(
        candidate.fault, _support(model), _status(model), reply, candidate.given, candidate.kind.code
    )


def _where_references_are_enforced(evidence: WriteEvidence, candidate: Candidate) -> list[Constraint]:
    """An application that will not let a delete leave a reference dangling will not let a write do so.

    Its error is likely the one for a missing entity. An unknown id in an array is often just dropped.
    """
    if candidate.prior is not priors.KEY or "/*" in candidate.fault.subject.name:
        return []
    writes = (write.operation for write in evidence.siblings if write.type.name == candidate.names[1])
    reply = next(filter(None, (operation.address.missing_reply() for operation in writes)), None)
    return [
        Constraint(candidate.fault, _support(model), _status(model, 400), reply, code=candidate.kind.code)
        for model in _precedents(evidence).get(priors.DEPENDENTS, [])[:1]
    ]


def _support(model: Diagnosis) -> Literal["known", "suspected"]:
    """An application that rejects inside a 200 has no status to say it with, only its words."""
    return "known" if model.case.exchange.answer.ok else "suspected"


def _reworded(model: Diagnosis, evidence: WriteEvidence, candidate: Candidate) -> Reply | None:
    if any(pointers.last_name(at) == "line" for at, _ in pointers.leaves(model.case.exchange.answer.body)):
        return None  # an error that points at a line of its request fits no other request
    theirs, ours = model.evidence.route.tool, evidence.route.tool
    verbs = [[word for word in words(a) if word not in words(b)] for a, b in ((theirs, ours), (ours, theirs))]
    renames = {verbs[0][0]: verbs[1][0]} if all(len(verb) == 1 for verb in verbs) else {}
    renames[model.evidence.operation.type] = evidence.operation.type
    renames |= reversed(list(zip(model.candidate.names, candidate.names, strict=False)))
    return model.reply(renames)


def _status(diagnosis: Diagnosis, instead: int | None = None) -> int:
    """Of a refusal that stands for an error. A 500 must not be taken for the twin's, nor a 200 for a 4xx."""
    status = diagnosis.case.exchange.answer.status
    return NOT_KNOWN if status < 400 else instead or (status if status < 500 else 400)
