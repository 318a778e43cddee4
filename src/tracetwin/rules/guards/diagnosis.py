"""Which demand each recorded rejection shows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Case, Lesson
from tracetwin.core.messages import Answer
from tracetwin.core.operation import Reply
from tracetwin.core.scene import Scene
from tracetwin.rules.guards.demands.bounded import Bounded
from tracetwin.rules.guards.demands.conditions import Current, Vacant
from tracetwin.rules.guards.demands.demand import Demand, Offence
from tracetwin.rules.guards.demands.distinct import Distinct
from tracetwin.rules.guards.demands.inputs import inputs_of
from tracetwin.rules.guards.demands.local import Local
from tracetwin.rules.guards.demands.one_of import OneOf
from tracetwin.rules.guards.demands.refers import Refers
from tracetwin.rules.guards.demands.required import Filled, NotOfType, Required
from tracetwin.rules.guards.demands.spelling import Formatted, InOneCase, Spelled
from tracetwin.rules.guards.demands.standing import NotWhile
from tracetwin.rules.guards.wording import (
    Wording,
    at_fault,
    fresh_rules,
    mentions,
    quotes,
    remarks,
    reproduces,
)
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN
from tracetwin.values.text import stems

# In the order in which applications tend to check them: the body's form first, and then the state.
DEMANDS: tuple[type[Demand], ...] = (
    *(Required, NotOfType, Filled, Formatted, OneOf, Refers, Bounded, Spelled, InOneCase),
    *(Vacant, Current, Distinct, NotWhile),
)

_NOT_THERE = (404, 410)
# So many of an operation's rejections are studied. Building stays linear, and more would mostly repeat them.
_MAX_REJECTIONS = 40


@dataclass(frozen=True)
class Precedent:
    """A rejection, with a demand that it shows."""

    lesson: Lesson
    case: Case
    demand: Demand
    scene: Scene  # as the error was worded
    answer: Answer | None  # the part of the error that is about this demand alone, if there is one

    def reply(self, renames: dict[str, str] | None = None) -> Reply | None:
        if self.answer is None or self.answer.body is UNKNOWN:
            return None
        fresh = fresh_rules(self.lesson.explain, self.scene, self.case.exchange)
        return Wording(self.scene, self.answer, renames or {}, fresh).reply(self.case.exchange.ordinal)

    def is_answered_by(self, reply: Reply) -> bool:
        return self.answer is None or reproduces(reply, self.scene, self.answer)


def lasting_rejections(lesson: Lesson) -> list[Case]:
    return [case for case in lesson.rejections if case.exchange.is_rejection]


def precedents_of(lesson: Lesson) -> list[Precedent]:
    if "precedents" not in lesson.memo:
        cases = lasting_rejections(lesson)[:_MAX_REJECTIONS]
        lesson.memo["precedents"] = [each for case in cases for each in _diagnose(lesson, case)]
    precedents: list[Precedent] = lesson.memo["precedents"]
    return precedents


def is_kept(demand: Demand, lesson: Lesson) -> bool:
    """Whether every call that the application accepted satisfies a demand."""
    key = ("kept", repr(demand))
    if key not in lesson.memo:
        scenes = (replace(case.scene, row=case.scene.before or case.after) for case in lesson.cases)
        lesson.memo[key] = not any(map(demand.offence, scenes))
    return bool(lesson.memo[key])


def _diagnose(lesson: Lesson, case: Case) -> Iterator[Precedent]:
    answer, parts = case.exchange.answer, _parts(case)
    for part in parts or [answer]:
        said = "\n".join(remarks(part.body, case.scene.body))
        scored = [
            (_score(demand.general, offence, part, said), demand, offence)
            for demand, offence in _broken(lesson, case, said)
            if answer.status not in _NOT_THERE or _may_be_not_found(demand.general, offence, said)
        ]
        best = max((score for score, _, _ in scored), default=0)
        by_subject: dict[tuple[str, ...], tuple[Demand, Offence]] = {}
        for score, demand, offence in scored:
            if score == best and (score or (len(scored) == 1 and _is_suspected(demand, lesson))):
                by_subject.setdefault(demand.names()[:1], (demand, offence))
        for demand, offence in by_subject.values():
            scene = at_fault(case.scene, offence.value, offence.holder)
            yield Precedent(lesson, case, demand, scene, part if len(by_subject) == 1 else None)


def _broken(lesson: Lesson, case: Case, said: str) -> Iterator[tuple[Demand, Offence]]:
    names = lesson.route.parameters[: lesson.type.collection_template.count("{")]
    under = {name: case.scene.parameters[name] for name in names}
    for rule in DEMANDS:
        for demand in rule.blame(lesson, inputs_of(lesson), case.scene, said):
            if not (offence := demand.offence(case.scene)):
                continue
            if is_kept(demand, lesson):
                yield demand, offence
            elif under and mentions(said, demand.name) and is_kept(Local(demand, under), lesson):
                yield Local(demand, under), offence


def _may_be_not_found(demand: Demand, offence: Offence, said: str) -> bool:
    """Something that the body names may be missing. Or the target is, and went where no read saw it go."""
    return (
        isinstance(demand, Refers)
        or quotes(said, offence.value)
        or any(mentions(said, name) for name in demand.names())
    )


def _is_suspected(demand: Demand, lesson: Lesson) -> bool:
    suspects = type(demand).suspect(lesson, inputs_of(lesson))
    return isinstance(demand, NotWhile) or any(each.subject == demand.subject for each in suspects)


def _score(demand: Demand, offence: Offence, answer: Answer, said: str) -> int:
    """How much of an error speaks for a demand."""
    named = any(mentions(said, name) for name in demand.names())
    cued = not demand.cues.isdisjoint(stems(said)) or (answer.status == 409 and "conflict" in demand.cues)
    asked_for = answer.status == demand.usual_status
    return 2 * named + 2 * quotes(said, offence.value) + cued + 4 * asked_for


def _parts(case: Case) -> list[Answer]:
    """An error that files a complaint under each of several members, as one error for each."""
    answer = case.exchange.answer
    sent = {pointers.last_name(at) for at, _ in pointers.walk(case.scene.body, arrays=False)}
    for at, found in pointers.walk(answer.body, arrays=False):
        complaints = found.values() if isinstance(found, dict) else ()
        several = len(complaints) > 1 and all(isinstance(each, list) and each for each in complaints)
        if several and (not at or sent & found.keys()):
            bodies = (pointers.put(answer.body, at, {name: each}) for name, each in found.items())
            return [replace(answer, body=body) for body in bodies]
    return []
