"""Guards that hold a call to the application's demands."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from typing import NoReturn

from tracetwin.core.evidence import Lesson
from tracetwin.core.messages import Answer
from tracetwin.core.parts import Guard
from tracetwin.core.scene import Scene, Stop, refuse
from tracetwin.rules.guards.demands.demand import NOT_KNOWN, Certainty, Demand, Offence
from tracetwin.rules.guards.rulings import Ruling, rulings_for, usual_rejection
from tracetwin.rules.guards.wording import at_fault
from tracetwin.values.data import Json, equal


@dataclass(frozen=True)
class Rejects(Guard):
    """A call that breaks a demand gets the error that a rejection showed, with its own value put in.

    Example: a second `"name": "region"` was answered `'region' already exists`; any taken name now is.
    Near miss: the error was recorded for another member or type. It is then given only as an inference.
    """

    answers = True

    rulings: tuple[Ruling, ...]

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Guard]:
        if rulings := tuple(each for each in rulings_for(lesson) if each.reply or each.status != NOT_KNOWN):
            yield cls(rulings)

    def check(self, scene: Scene) -> None:
        broken = [pair for pair in _broken(self.rulings, scene) if pair[1].certainty is not Certainty.OPEN]
        if not broken:
            return
        shown = [pair for pair in broken if pair[0].shown and pair[1].certainty is Certainty.PLAIN]
        # An error speaks of the first fault, or of all. So it is known only if no other member is at fault.
        known = {ruling.demand.subject for ruling, _ in shown if ruling.reply}
        if all(ruling.demand.subject in known for ruling, _ in broken):
            raise Stop(reduce(_joined, _rendered(shown, scene)))
        if scene.infer and any(ruling.reply for ruling, _ in broken):
            scene.assume("in-doubt", f"{broken[0][1].message} The application rejected a like call.")
            raise Stop(reduce(_joined, _rendered(broken, scene)))
        ruling, offence = min(shown or broken, key=lambda pair: pair[0].status)
        _refuse(ruling, offence, scene)

    def headers_read(self) -> tuple[str, ...]:
        return tuple(name for each in self.rulings for name in each.demand.headers_read())

    def describe(self) -> str:
        return "; ".join(each.demand.describe() for each in self.rulings if each.shown)


@dataclass(frozen=True)
class Doubts(Guard):
    """A call that an application may well reject, in a way that no recorded call shows, is refused.

    Example: no two tags share a name, and a create sends one that is taken.
    Near miss: a create sends a description that another tag has.
    """

    suspected: tuple[Demand, ...]
    shown: tuple[Demand, ...] = ()  # rejections showed these, though not just where they end
    status: int = NOT_KNOWN  # with --infer, of the refusal of a call that most applications reject

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Guard]:
        if rulings := rulings_for(lesson):
            suspected = tuple(each.demand for each in rulings if not each.shown)
            yield cls(
                suspected, tuple(each.demand for each in rulings if each.shown), usual_rejection(lesson)
            )

    def check(self, scene: Scene) -> None:
        for demand in (*self.suspected, *self.shown):
            if (offence := demand.offence(scene)) is None:
                continue
            message = f"{offence.message} No recorded call shows what that does."
            if offence.certainty is Certainty.OPEN:
                scene.assume("in-doubt", message)
            elif scene.infer and demand.customary:
                scene.expect_rejection(demand.general.code, offence.message, self.status)
            else:
                refuse("in-doubt", message)

    def describe(self) -> str:
        return "; ".join(each.describe() for each in self.suspected if each.stands_alone)


def _broken(rulings: tuple[Ruling, ...], scene: Scene) -> Iterator[tuple[Ruling, Offence]]:
    return ((each, offence) for each in rulings if (offence := each.demand.offence(scene)))


def _rendered(broken: list[tuple[Ruling, Offence]], scene: Scene) -> list[Answer]:
    """One answer for each member at fault."""
    answers: dict[str, Answer] = {}
    for ruling, offence in broken:
        if ruling.reply and ruling.demand.subject not in answers:
            provenance = {"view": "rejection", "reason": offence.message}
            try:
                answer = ruling.reply.render(at_fault(scene, offence.value, offence.holder), provenance)
            except Stop:
                # That the call fails is known, though not all that the error would say.
                _refuse(replace(ruling, reply=None), offence, scene)
            answers[ruling.demand.subject] = answer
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


def _refuse(ruling: Ruling, offence: Offence, scene: Scene) -> NoReturn:
    hint = " With --infer, the twin would answer as for a like call." if ruling.reply else ""
    if ruling.status == NOT_KNOWN or not (ruling.shown or offence.certainty is Certainty.PLAIN):
        if scene.infer and ruling.demand.customary:
            scene.expect_rejection(ruling.demand.general.code, offence.message, ruling.status)
        refuse("in-doubt", f"{offence.message} No recorded call shows what that does.{hint}")
    reason = "The application would reject that, in words that the recording does not show."
    refuse(ruling.demand.general.code, f"{offence.message} {reason}{hint}", ruling.status)
