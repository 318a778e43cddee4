"""Which constraint each recorded rejection shows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import RecordedCall, WriteEvidence
from tracetwin.core.messages import Answer
from tracetwin.core.operation import Reply
from tracetwin.language.constraints.base import Constraint, Local, Violation
from tracetwin.language.guards.errors import at_fault
from tracetwin.learn.synthesis.guards.candidates import Candidate, Kind, RejectedCall
from tracetwin.learn.synthesis.guards.inputs import inputs_of
from tracetwin.learn.synthesis.guards.state import LOCK, PHASE, REFERENCE, REVISION, UNIQUE, VACANCY
from tracetwin.learn.synthesis.guards.values import (
    BOUND,
    CASE,
    CHARACTERS,
    CHOICE,
    FILLED,
    FORMAT,
    REQUIRED,
    TYPE,
)
from tracetwin.learn.synthesis.guards.wording import (
    Wording,
    fresh_rules,
    mentions,
    quotes,
    remarks,
    reproduces,
)
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN
from tracetwin.values.text import stems

# In the order in which applications tend to check them: the body's variant first, and then the state.
KINDS = (
    REQUIRED,
    TYPE,
    FILLED,
    FORMAT,
    CHOICE,
    REFERENCE,
    BOUND,
    CHARACTERS,
    CASE,
    VACANCY,
    LOCK,
    REVISION,
    UNIQUE,
    PHASE,
)

_NOT_FOUND = (404, 410)
# So many of an operation's rejections are studied. Building stays linear, and more would mostly repeat them.
_MAX_REJECTIONS = 40


@dataclass(frozen=True)
class Diagnosis:
    """A rejection, with a constraint that it shows."""

    evidence: WriteEvidence
    case: RecordedCall
    kind: Kind
    candidate: Candidate
    constraint: Constraint  # the candidate's, within one collection if it holds only there
    violation: Violation
    answer: Answer | None  # the part of the error that is about this constraint alone, if there is one

    @property
    def context(self) -> EvalContext:
        """As the error was worded."""
        return at_fault(self.case.context, self.violation.value, self.violation.holder)

    def reply(self, renames: dict[str, str] | None = None) -> Reply | None:
        if self.answer is None or self.answer.body is UNKNOWN:
            return None
        fresh = fresh_rules(self.evidence.explain, self.context, self.case.exchange)
        return Wording(self.context, self.answer, renames or {}, fresh).reply(self.case.exchange.ordinal)

    def is_answered_by(self, reply: Reply) -> bool:
        return self.answer is None or reproduces(reply, self.context, self.answer)


def lasting_rejections(evidence: WriteEvidence) -> list[RecordedCall]:
    return [case for case in evidence.rejections if case.exchange.is_rejection]


def diagnoses_of(evidence: WriteEvidence) -> list[Diagnosis]:
    if "diagnoses" not in evidence.memo:
        cases = lasting_rejections(evidence)[:_MAX_REJECTIONS]
        evidence.memo["diagnoses"] = [found for case in cases for found in _diagnose(evidence, case)]
    diagnoses: list[Diagnosis] = evidence.memo["diagnoses"]
    return diagnoses


def is_kept(constraint: Constraint, evidence: WriteEvidence) -> bool:
    """Whether every call that the application accepted satisfies a constraint."""
    key = ("kept", repr(constraint))
    if key not in evidence.memo:
        contexts = (replace(case.context, row=case.context.before or case.after) for case in evidence.cases)
        evidence.memo[key] = not any(map(constraint.violation, contexts))
    return bool(evidence.memo[key])


def _diagnose(evidence: WriteEvidence, case: RecordedCall) -> Iterator[Diagnosis]:
    for part in _parts(case) or [case.exchange.answer]:
        said = "\n".join(remarks(part.body, case.context.body))
        possible = [found for found in _broken(evidence, case, part, said) if _fits_the_status(found, said)]
        scores = [_score(found, part, said) for found in possible]
        by_subject: dict[str, Diagnosis] = {}
        for found, score in zip(possible, scores, strict=True):
            if score == max(scores) and (score or (len(possible) == 1 and _is_suspected(found))):
                by_subject.setdefault(found.candidate.names[0], found)
        for found in by_subject.values():
            yield found if len(by_subject) == 1 else replace(found, answer=None)


def _broken(evidence: WriteEvidence, case: RecordedCall, part: Answer, said: str) -> Iterator[Diagnosis]:
    """The constraints that a rejected call breaks, and that no accepted one does."""
    names = evidence.route.parameters[: evidence.type.collection_template.count("{")]
    under = {name: case.context.parameters[name] for name in names}
    inputs, call = inputs_of(evidence), RejectedCall(case.context, said)
    for kind in KINDS:
        for candidate in kind.blame(evidence, inputs, call) if kind.blame else kind.suspect(evidence, inputs):
            constraint = candidate.constraint
            if not (violation := constraint.violation(case.context)):
                continue
            if under and mentions(said, candidate.names[0]) and not is_kept(constraint, evidence):
                constraint = Local(constraint, under)
            if is_kept(constraint, evidence):
                yield Diagnosis(evidence, case, kind, candidate, constraint, violation, part)


def _is_named(found: Diagnosis, said: str) -> bool:
    return any(mentions(said, name) for name in found.candidate.names)


def _fits_the_status(found: Diagnosis, said: str) -> bool:
    """A 404 may be for something that the body names, or for a target that went where no read saw it go."""
    if found.case.exchange.answer.status not in _NOT_FOUND or found.kind.not_found:
        return True
    return quotes(said, found.violation.value) or _is_named(found, said)


def _is_suspected(found: Diagnosis) -> bool:
    suspects = found.kind.suspect(found.evidence, inputs_of(found.evidence))
    subject = found.constraint.subject
    return found.kind.by_state or any(suspect.constraint.subject == subject for suspect in suspects)


def _score(found: Diagnosis, answer: Answer, said: str) -> int:
    """How much of an error speaks for a constraint."""
    cues = found.kind.cues
    cued = not cues.isdisjoint(stems(said)) or (answer.status == 409 and "conflict" in cues)
    asked_for = answer.status == found.candidate.status
    return 2 * _is_named(found, said) + 2 * quotes(said, found.violation.value) + cued + 4 * asked_for


def _parts(case: RecordedCall) -> list[Answer]:
    """An error that files a complaint under each of several members, as one error for each."""
    answer = case.exchange.answer
    sent = {pointers.last_name(at) for at, _ in pointers.walk(case.context.body, arrays=False)}
    for at, found in pointers.walk(answer.body, arrays=False):
        complaints = found.values() if isinstance(found, dict) else ()
        several = len(complaints) > 1 and all(isinstance(texts, list) and texts for texts in complaints)
        if several and (not at or sent & found.keys()):
            bodies = (pointers.put(answer.body, at, {name: texts}) for name, texts in found.items())
            return [replace(answer, body=body) for body in bodies]
    return []
