"""Which candidate each recorded rejection shows: one that the call breaks, and no accepted call does."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import RecordedCall, WriteEvidence
from tracetwin.core.messages import Answer
from tracetwin.core.operation import Reply
from tracetwin.language.guards.errors import at_fault
from tracetwin.language.guards.rejects import Constraint
from tracetwin.language.predicates import Is, Match, Subject
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.guards import priors
from tracetwin.learn.synthesis.guards.candidate import Candidate, Proof
from tracetwin.learn.synthesis.guards.candidates import candidates_of, passes
from tracetwin.learn.synthesis.guards.wording import Wording, mentions, quotes, remarks, reproduces
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, as_text
from tracetwin.values.text import stems, token_spans

# These speak of an entity that the call names, or of a revision that it quotes.
_TELLING_STATUSES = (404, 405, 410, 412, 428)
# So many of an operation's rejections in the same words are studied. More would mostly repeat them.
_MAX_ALIKE = 12
_NAMED = 2


@dataclass(frozen=True)
class Diagnosis:
    """A rejection, with a constraint that it shows."""

    evidence: WriteEvidence
    case: RecordedCall
    candidate: Candidate
    match: Match
    proof: Proof
    answer: Answer | None  # the part of the error that is about this constraint alone, if there is one
    said: str  # the texts of that part

    @cached_property
    def support(self) -> int:
        """How much of the error speaks for it."""
        candidate, status = self.candidate, self.case.exchange.answer.status
        names = candidate.names[: 2 if candidate.kind is priors.REFERENCE else 1]
        is_named = any(mentions(self.said, name) for name in names)
        is_cued = (
            bool(self._cues)
            or self.proof.is_complete
            or (status == 409 and "conflict" in candidate.kind.cues)
        )
        return (
            _NAMED * (is_named + quotes(self.said, self.match.value) + 2 * (status == candidate.status))
            + is_cued
        )

    @property
    def needs(self) -> int:
        """An error that names some member, or has a telling status, must name any other culprit."""
        status, kind = self.case.exchange.answer.status, self.candidate.kind
        is_telling = status in _TELLING_STATUSES and kind is not priors.REFERENCE
        return max(
            self.candidate.prior.cost, _NAMED * (is_telling or bool(_members_named(self.case, self.said)))
        )

    @property
    def rank(self) -> tuple[int, ...]:
        """The lowest is the likeliest. Only the first three places tell constraints on two values apart."""
        candidate = self.candidate
        others = candidate.names[1:] if candidate.kind in (priors.UNIQUE, priors.SUPPLY) else ()
        nouns = (stems(name) - {"id"} for name in others)
        also_named = sum(len(noun) for noun in nouns if noun <= stems(self.said))
        return (
            -self.support,
            candidate.prior.cost,
            -self._cues,
            priors.KINDS.index(candidate.kind),
            -also_named,
        )

    @property
    def _cues(self) -> int:
        return len(self.candidate.kind.cues & stems(self.said))

    @property
    def context(self) -> EvalContext:
        """As the error was worded."""
        return at_fault(self.case.context, self.match.value, self.match.holder)

    def reply(self, renames: dict[str, str] | None = None) -> Reply | None:
        if self.answer is None or self.answer.body is UNKNOWN or self._states_the_supply(self.answer):
            return None
        wording = Wording(self.context, self.case.exchange, self.answer, self.evidence.explain, renames or {})
        return (
            None
            if self.candidate.kind is priors.DEPENDENTS and wording.names_dependents()
            else wording.reply()
        )

    def _states_the_supply(self, answer: Answer) -> bool:
        """An error such as "Only 5 seats left" fits no other entity."""
        if self.candidate.kind is not priors.SUPPLY or self.match.holder is None:
            return False
        supply = self.case.context.field(self.match.holder, self.candidate.names[1])
        return any(token_spans(as_text(said), as_text(supply)) for _, said in pointers.leaves(answer.body))

    def is_answered_by(self, reply: Reply) -> bool:
        return self.answer is None or reproduces(reply, self.context, self.answer)


def diagnoses_of(evidence: WriteEvidence) -> list[Diagnosis]:
    if Diagnosis not in evidence.memo:
        alike: dict[Hashable, list[RecordedCall]] = {}
        for case in (case for case in evidence.rejections if case.exchange.is_rejection):
            said = stems("\n".join(remarks(case.exchange.answer.body, case.context.body)))
            sent = stems(" ".join(as_text(value) for _, value in pointers.leaves(case.context.body)))
            alike.setdefault(frozenset(filter(str.isalpha, said - sent)), []).append(case)
        candidates = list(candidates_of(evidence)) if alike else []
        cases = (case for cases in alike.values() for case in cases[:_MAX_ALIKE])
        evidence.memo[Diagnosis] = [
            found for case in cases for found in _diagnose(evidence, case, candidates)
        ]
    diagnoses: list[Diagnosis] = evidence.memo[Diagnosis]
    return diagnoses


def _diagnose(
    evidence: WriteEvidence, case: RecordedCall, candidates: list[Candidate]
) -> Iterator[Diagnosis]:
    """For each complaint, the candidate that it says most of. If it names several, each is at fault."""
    matches = ((candidate, candidate.constraint.match(case.context)) for candidate in candidates)
    broken = [(candidate, match) for candidate, match in matches if match and match.value is not UNKNOWN]
    for answer in complaints(case):
        said = "\n".join(remarks(answer.body, case.context.body))
        possible = []
        for candidate, match in broken:
            proof = candidate.narrow(match.value, said) if candidate.narrow else Proof((candidate.fault,))
            possible.append(Diagnosis(evidence, case, candidate, match, proof, answer, said))
        admissible = (found for found in possible if found.support >= found.needs)
        ranked = sorted(filter(None, map(_borne_out, admissible)), key=lambda found: found.rank)
        is_named = bool(ranked) and ranked[0].support >= _NAMED
        places = 1 if is_named else 3
        tied = (found for found in reversed(ranked) if found.rank[:places] == ranked[0].rank[:places])
        best = {found.candidate.names[0]: found for found in tied}
        if len(best) == 1:
            yield ranked[0]
        elif is_named:
            yield from (replace(found, answer=None) for found in best.values())


def _members_named(case: RecordedCall, said: str) -> tuple[str, ...]:
    names = (pointers.last_name(at) for at, _ in pointers.leaves(case.context.body, arrays=False))
    return tuple(
        name for name in names if name.lower() not in lexicon.ERROR_ENVELOPE | {"id"} and mentions(said, name)
    )


def _borne_out(found: Diagnosis) -> Diagnosis | None:
    """A constraint may hold in one collection only, as where each has a schema of its own."""
    evidence, candidate = found.evidence, found.candidate
    names = evidence.route.parameters[: evidence.type.collection_template.count("{")]
    here = tuple(Is(Subject("path", name), "one of", [found.case.context.parameters[name]]) for name in names)
    is_named = mentions(found.said, candidate.names[0])
    for given in (candidate.given, (*here, *candidate.given))[: 2 if here and is_named else 1]:
        if all(passes(Constraint(fault, given=given), evidence) for fault in found.proof.faults):
            return replace(found, candidate=replace(candidate, given=given))
    return None


def complaints(case: RecordedCall) -> list[Answer]:
    """An error that files several complaints, by member or in an array, as one error for each."""
    answer = case.exchange.answer
    sent = {pointers.last_name(at) for at, _ in pointers.walk(case.context.body, arrays=False)}
    for at, found in pointers.walk(answer.body, arrays=False):
        parts: list[object] = []
        if isinstance(found, list) and all(isinstance(complaint, dict) for complaint in found):
            parts = [[complaint] for complaint in found]
        elif isinstance(found, dict) and (not at or sent & found.keys()):
            is_by_member = all(isinstance(texts, list) and texts for texts in found.values())
            parts = [{name: texts} for name, texts in found.items() if is_by_member]
        if len(parts) > 1:
            return [replace(answer, body=pointers.put(answer.body, at, part)) for part in parts]
    return [answer]
