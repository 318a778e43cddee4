"""Guards that hold a call to the application's constraints."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import NoReturn

from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.messages import Answer
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Guard
from tracetwin.language.constraints.base import NOT_KNOWN, Certainty, Constraint, Violation
from tracetwin.language.guards.errors import at_fault
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject, equal, quoted


@dataclass(frozen=True)
class Validation:
    constraint: Constraint
    status: int  # of the refusal, when there is no reply to give
    reply: Reply | None = None
    shown: bool = False  # whether this very operation was seen to reject such a call


@dataclass(frozen=True)
class Rejects(Guard):
    """A call that breaks a constraint gets the error that a rejection showed, with its own value put in.

    Example: a second `"name": "region"` was answered `'region' already exists`; any taken name now is.
    Near miss: the error was recorded for another member or type. It is then given only as an inference.
    """

    answers = True

    validations: tuple[Validation, ...]

    def check(self, context: EvalContext) -> None:
        broken = [
            pair for pair in _broken(self.validations, context) if pair[1].certainty is not Certainty.OPEN
        ]
        if not broken:
            return
        shown = [pair for pair in broken if pair[0].shown and pair[1].certainty is Certainty.PLAIN]
        # An error speaks of the first fault, or of all. So it is known only if no other member is at fault.
        known = {validation.constraint.subject for validation, _ in shown if validation.reply}
        if all(validation.constraint.subject in known for validation, _ in broken):
            raise Stop(reduce(_joined, _rendered(shown, context)))
        if context.infer and any(validation.reply for validation, _ in broken):
            context.assume("in-doubt", f"{broken[0][1].message} The application rejected a like call.")
            raise Stop(reduce(_joined, _rendered(broken, context)))
        validation, violation = min(shown or broken, key=lambda pair: pair[0].status)
        _refuse(validation, violation, context)

    def members_required(self) -> tuple[str, ...]:
        return tuple(
            member for validation in self.validations for member in validation.constraint.members_required()
        )

    def headers_read(self) -> tuple[str, ...]:
        return tuple(name for validation in self.validations for name in validation.constraint.headers_read())

    def describe(self) -> str:
        return "; ".join(
            validation.constraint.describe() for validation in self.validations if validation.shown
        )


@dataclass(frozen=True)
class Doubts(Guard):
    """A call that an application may well reject, in a way that no recorded call shows, is refused.

    Example: no two tags share a name, and a create sends one that is taken.
    Near miss: a create sends a description that another tag has.
    """

    suspected: tuple[Constraint, ...]
    shown: tuple[Constraint, ...] = ()  # rejections showed these, though not just where they end

    def check(self, context: EvalContext) -> None:
        for constraint in (*self.suspected, *self.shown):
            if (violation := constraint.violation(context)) is None:
                continue
            message = f"{violation.message} No recorded call shows what that does."
            if violation.certainty is Certainty.OPEN:
                context.assume("in-doubt", message)
            else:
                refuse("in-doubt", message)

    def describe(self) -> str:
        return "; ".join(constraint.describe() for constraint in self.suspected)


@dataclass(frozen=True)
class Rejection:
    """What a call must share with a rejected one to count as the same."""

    sent: JsonObject  # by pointer
    parameters: dict[str, str] = field(default_factory=dict)
    cells: JsonObject = field(default_factory=dict)  # of its target

    def covers(self, context: EvalContext) -> bool:
        held = context.before.cells if context.before else {}
        return (
            all(context.parameters.get(name) == value for name, value in self.parameters.items())
            and all(equal(pointers.get(context.call.body, at), value) for at, value in self.sent.items())
            and all(equal(held.get(cell, ABSENT), value) for cell, value in self.cells.items())
        )


@dataclass(frozen=True)
class TurnedDown(Guard):
    """A call that was rejected, for a reason that no rule can name, is refused.

    Example: `"coupon": "SPRING"` was answered `SPRING has run out`, so any call with that coupon is refused.
    Near miss: a call was answered 429, which says nothing of the call.
    """

    rejections: tuple[Rejection, ...]
    ordinals: tuple[int, ...]

    def check(self, context: EvalContext) -> None:
        for rejection, ordinal in zip(self.rejections, self.ordinals, strict=True):
            if rejection.covers(context):
                what = " and ".join(quoted(at) for at in rejection.sent if at) or "call"
                reason = f"Exchange {ordinal} sent the same {what} and was rejected"
                refuse("in-doubt", f"{reason}, and no rule explains why.")

    def doubt(self) -> str:
        ordinals = ", ".join(map(str, self.ordinals[:8]))
        return f"No rule explains why the application rejected exchange {ordinals}."

    def describe(self) -> str:
        return ""


def _broken(
    validations: tuple[Validation, ...], context: EvalContext
) -> Iterator[tuple[Validation, Violation]]:
    return (
        (validation, violation)
        for validation in validations
        if (violation := validation.constraint.violation(context))
    )


def _rendered(broken: list[tuple[Validation, Violation]], context: EvalContext) -> list[Answer]:
    """One answer for each member at fault."""
    answers: dict[str, Answer] = {}
    for validation, violation in broken:
        if validation.reply and validation.constraint.subject not in answers:
            provenance = {"view": "rejection", "reason": violation.message}
            try:
                answer = validation.reply.render(
                    at_fault(context, violation.value, violation.holder), provenance
                )
            except Stop:
                # That the call fails is known, though not all that the error would say.
                _refuse(replace(validation, reply=None), violation, context)
            answers[validation.constraint.subject] = answer
    return list(answers.values())


def _joined(first: Answer, second: Answer) -> Answer:
    """An application that files its complaints by member gives them all. Any other gives the first."""
    if first.status != second.status:
        return first
    return replace(first, body=_filed_together(first.body, second.body))


def _filed_together(first: Json, second: Json) -> Json:
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return first
    if first.keys().isdisjoint(second):
        return first | second
    differing = [name for name in first if not equal(first[name], second.get(name))]
    if len(differing) == 1:
        return first | {differing[0]: _filed_together(first[differing[0]], second.get(differing[0]))}
    return first


def _refuse(validation: Validation, violation: Violation, context: EvalContext) -> NoReturn:
    hint = " With --infer, the twin would answer as for a like call." if validation.reply else ""
    if validation.status == NOT_KNOWN or not (validation.shown or violation.certainty is Certainty.PLAIN):
        refuse("in-doubt", f"{violation.message} No recorded call shows what that does.{hint}")
    reason = "The application would reject that, in words that the recording does not show."
    refuse(validation.constraint.code, f"{violation.message} {reason}{hint}", validation.status)
