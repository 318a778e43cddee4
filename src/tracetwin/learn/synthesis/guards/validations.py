"""What the twin does about each constraint of an operation.

It rejects a call only on evidence: a rejection of this operation, of another write of its type, or of a like
constraint elsewhere. A constraint that is only suspected makes the twin refuse with 501.
"""

from collections.abc import Iterator

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.operation import Reply
from tracetwin.core.parts import members_read
from tracetwin.language.constraints.base import NOT_KNOWN, Constraint
from tracetwin.language.guards.rejects import Validation
from tracetwin.learn.synthesis.guards.candidates import Candidate, Kind
from tracetwin.learn.synthesis.guards.diagnosis import KINDS, Diagnosis, diagnoses_of, is_kept
from tracetwin.learn.synthesis.guards.inputs import inputs_of, writes_of_the_type
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT

_Found = Iterator[tuple[Kind, Validation]]


def validations_for(evidence: WriteEvidence) -> list[Validation]:
    """In the order of their checks. Of two about one thing, that with the nearer evidence is kept."""
    found = list(_shown(evidence))
    settled = {_topic(kind, validation.constraint) for kind, validation in found}
    for kind, validation in (*_of_the_type(evidence), *_suspected(evidence)):
        topic = _topic(kind, validation.constraint)
        if (
            topic not in settled
            and _may_take(evidence, validation.constraint)
            and is_kept(validation.constraint, evidence)
        ):
            found.append((kind, validation))
            settled.add(topic)
    return [validation for _, validation in sorted(found, key=lambda pair: KINDS.index(pair[0]))]


def _topic(kind: Kind, constraint: Constraint) -> tuple[Kind, str, tuple[str, ...]]:
    return kind, constraint.subject, constraint.headers_read()


def _shown(evidence: WriteEvidence) -> _Found:
    groups: dict[str, list[Diagnosis]] = {}
    for diagnosis in diagnoses_of(evidence):
        groups.setdefault(repr(diagnosis.constraint), []).append(diagnosis)
    for group in groups.values():
        replies = filter(None, (diagnosis.reply() for diagnosis in group))
        fitting = (reply for reply in replies if all(diagnosis.is_answered_by(reply) for diagnosis in group))
        yield (
            group[0].kind,
            Validation(group[0].constraint, _status(group[0]), next(fitting, None), shown=True),
        )


def _of_the_type(evidence: WriteEvidence) -> _Found:
    """What a create demands of a field, an update does too, and the other way round."""
    for diagnosis in (found for sibling in writes_of_the_type(evidence) for found in diagnoses_of(sibling)):
        holds_everywhere = diagnosis.constraint is diagnosis.candidate.constraint
        if diagnosis.kind.of_the_type and holds_everywhere and diagnosis.constraint.subject:
            yield diagnosis.kind, Validation(diagnosis.constraint, _status(diagnosis), _lent(diagnosis))


def _suspected(evidence: WriteEvidence) -> _Found:
    rejected = (sibling for sibling in evidence.siblings if sibling.rejections)
    diagnoses = [found for sibling in rejected for found in diagnoses_of(sibling)]
    for kind in KINDS:
        of_the_kind = [found for found in diagnoses if found.kind is kind]
        for candidate in kind.suspect(evidence, inputs_of(evidence)):
            likeness = set(candidate.likeness)
            if like := [found for found in of_the_kind if likeness.intersection(found.candidate.likeness)]:
                yield kind, _borrowed(evidence, candidate, like)
            elif kind.stands_alone:
                yield kind, Validation(candidate.constraint, candidate.status)


def _may_take(evidence: WriteEvidence, constraint: Constraint) -> bool:
    """Whether the operation takes the constraint's member, if only by inference."""
    member = constraint.subject
    if not member or any(pointers.get(case.context.body, member) is not ABSENT for case in evidence.cases):
        return True
    return any(pointers.within(member, at) for at in members_read(evidence.operation.effects))


def _borrowed(evidence: WriteEvidence, candidate: Candidate, like: list[Diagnosis]) -> Validation:
    """With the error of the nearest like rejection, reworded."""

    def nearness(diagnosis: Diagnosis) -> tuple[bool, ...]:
        theirs = diagnosis.evidence.operation
        return (
            diagnosis.answer is not None,
            diagnosis.candidate.names[0] == candidate.names[0],
            theirs.type == evidence.operation.type,
            theirs.kind == evidence.operation.kind,
        )

    model = max(like, key=nearness)
    renames = {model.evidence.operation.type: evidence.operation.type}
    renames |= reversed(list(zip(model.candidate.names, candidate.names, strict=True)))
    status = _status(model) if model.kind.carries_over else NOT_KNOWN
    return Validation(candidate.constraint, status, _lent(model, renames))


def _lent(diagnosis: Diagnosis, renames: dict[str, str] | None = None) -> Reply | None:
    """An error that points at a line of its request fits no other request."""
    places = pointers.leaves(diagnosis.case.exchange.answer.body)
    return None if any(pointers.last_name(at) == "line" for at, _ in places) else diagnosis.reply(renames)


def _status(diagnosis: Diagnosis) -> int:
    """Some applications reject with a 200 or a 500, which a refusal must not be taken for."""
    status = diagnosis.case.exchange.answer.status
    return status if 400 <= status < 500 else 400
