"""The guard that holds a call to the application's constraints, and to what the recording tested."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal, NoReturn

from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.messages import Answer
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Guard, Part
from tracetwin.language.guards.errors import at_fault
from tracetwin.language.predicates import Match, Predicate, Subject
from tracetwin.values.data import Json, equal

NOT_KNOWN = 501
IF_MATCH, IF_NONE_MATCH = "if-match", "if-none-match"


@dataclass(frozen=True)
class Constraint(Part):
    """What makes a call invalid, and how well the recording shows that.

    A known constraint gives the application's error, with the call's own values put in. A suspected one
    gives a refusal, and its error only as an inference. A possible one lets an inference go through.

    Example: a second `"name": "region"` was answered `'region' already exists`; any taken name now is.
    Near miss: no two tags share a name, but none was rejected. A taken name is then refused with 501.
    """

    fault: Predicate
    support: Literal["known", "suspected", "possible"] = "suspected"
    status: int = NOT_KNOWN  # of the refusal, where there is no reply to give
    reply: Reply | None = None
    given: tuple[Predicate, ...] = ()  # the calls that it applies to
    code: str = "in-doubt"  # of the refusal
    why: str | None = None  # what the recording left open

    @property
    def rejects(self) -> bool:
        return self.status != NOT_KNOWN or self.reply is not None

    def match(self, context: EvalContext) -> Match | None:
        return self.fault.match(context) if all(test.match(context) for test in self.given) else None

    def doubt(self) -> str | None:
        return self.why

    def describe(self) -> str:
        return " and ".join(predicate.describe() for predicate in (*self.given, self.fault))


_Broken = tuple[Constraint, Match]


@dataclass(frozen=True)
class Constraints(Guard):
    """A call that breaks a constraint is rejected as the application would, or else refused."""

    constraints: tuple[Constraint, ...]
    answers: bool = False
    late: bool = False
    lists_all: bool = False  # whether an error was seen to hold an array of several complaints

    def check(self, context: EvalContext) -> None:
        matches = ((constraint, constraint.match(context)) for constraint in self.constraints)
        broken = [(constraint, match) for constraint, match in matches if match]
        if rejected := [pair for pair in broken if pair[0].rejects and pair[1].is_sure]:
            self._reject(rejected, context)
        for constraint, match in broken:
            fault = match.message[:1].upper() + match.message[1:]
            message = f"{fault} {constraint.why or 'No recorded call shows what that does.'}"
            if constraint.support == "possible" or not match.is_sure:
                context.assume("in-doubt", message)
            else:
                refuse(constraint.code, message)

    def _reject(self, broken: list[_Broken], context: EvalContext) -> NoReturn:
        known = [pair for pair in broken if pair[0].support == "known"]
        # An error speaks of the first fault, or of all. So it is known only if no other value is at fault.
        worded = {constraint.fault.subject for constraint, _ in known if constraint.reply}
        if all(constraint.fault.subject in worded for constraint, _ in broken):
            raise Stop(self._error(known, context))
        if context.infer and any(constraint.reply for constraint, _ in broken):
            context.assume("in-doubt", f"{broken[0][1].message} The application rejected a like call.")
            raise Stop(self._error(broken, context))
        _refuse(*min(known or broken, key=lambda pair: pair[0].status))

    def _error(self, broken: list[_Broken], context: EvalContext) -> Answer:
        """An application that gives several complaints gives one for each value. Any other, the first."""
        answers: dict[Subject, Answer] = {}
        for constraint, match in broken:
            if constraint.reply and constraint.fault.subject not in answers:
                about = at_fault(context, match.value, match.holder)
                try:
                    answer = constraint.reply.render(about, {"view": "rejection", "reason": match.message})
                except Stop:  # that the call fails is known, though not all that the error would say
                    _refuse(replace(constraint, reply=None), match)
                answers[constraint.fault.subject] = answer
        first = next(iter(answers.values()))
        bodies = (answer.body for answer in answers.values() if answer.status == first.status)
        return replace(first, body=reduce(self._joined, bodies))

    def _joined(self, first: Json, second: Json) -> Json:
        if self.lists_all and isinstance(first, list) and isinstance(second, list):
            return [*first, *second]
        if not (isinstance(first, dict) and isinstance(second, dict)):
            return first
        if first.keys().isdisjoint(second):
            return first | second
        differing = [name for name in first if not equal(first[name], second.get(name))]
        if len(differing) != 1:
            return first
        return first | {differing[0]: self._joined(first[differing[0]], second.get(differing[0]))}

    def rejections(self) -> tuple[tuple[Part, int | None], ...]:
        known = (constraint for constraint in self.constraints if constraint.support == "known")
        return tuple(
            (constraint, constraint.reply.ordinal if constraint.reply else None) for constraint in known
        )

    def members_required(self) -> tuple[str, ...]:
        general = (constraint for constraint in self.constraints if not constraint.given)
        return tuple(member for constraint in general for member in constraint.fault.members_required())

    def headers_read(self) -> tuple[str, ...]:
        checked = (constraint for constraint in self.constraints if constraint.rejects)
        subjects = (test.subject for constraint in checked for test in (*constraint.given, constraint.fault))
        return tuple(subject.name for subject in subjects if subject.place == "header")

    def describe(self) -> str:
        if self.answers:
            return "; ".join(
                f"rejects a call if {constraint.describe()}" for constraint, _ in self.rejections()
            )
        suspected = (constraint for constraint in self.constraints if constraint.support == "suspected")
        plain = [constraint.describe() for constraint in suspected if _is_plain(constraint.fault.subject)]
        return f"cannot answer if {', or if '.join(plain)}" if plain else ""


def refusing_if(code: str, *faults: Predicate) -> Guard:
    """The guard against calls of which the recording shows nothing."""
    return Constraints(tuple(Constraint(fault, code=code) for fault in faults))


def _is_plain(subject: Subject) -> bool:
    """Whether a caller can tell from a description which calls are meant."""
    return bool(subject.member) or subject.place in ("call", "query", "written")


def _refuse(constraint: Constraint, match: Match) -> NoReturn:
    hint = " With --infer, the twin would answer as for a like call." if constraint.reply else ""
    if constraint.status == NOT_KNOWN:
        refuse(constraint.code, f"{match.message} No recorded call shows what that does.{hint}")
    reason = "The application would reject that, in words that the recording does not show."
    refuse(constraint.code, f"{match.message} {reason}{hint}", constraint.status)
