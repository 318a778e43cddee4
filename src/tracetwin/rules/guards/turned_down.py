from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tracetwin.core.evidence import Case, Lesson
from tracetwin.core.parts import Guard
from tracetwin.core.scene import Scene, Stop, refuse
from tracetwin.rules.guards.demands.demand import NOT_KNOWN
from tracetwin.rules.guards.diagnosis import lasting_rejections
from tracetwin.rules.guards.wording import mentions, quotes, remarks
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, JsonObject, equal, quoted


@dataclass(frozen=True)
class Rejection:
    """What a call must share with a rejected one to count as the same."""

    sent: JsonObject  # by pointer
    parameters: dict[str, str] = field(default_factory=dict)
    cells: JsonObject = field(default_factory=dict)  # of its target

    def covers(self, scene: Scene) -> bool:
        held = scene.before.cells if scene.before else {}
        return (
            all(scene.parameters.get(name) == value for name, value in self.parameters.items())
            and all(equal(pointers.get(scene.call.body, at), value) for at, value in self.sent.items())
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

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Guard]:
        found: dict[str, tuple[Rejection, int]] = {}
        for case in _bulk_rejections(lesson) if lesson.operation.bulk else lasting_rejections(lesson):
            if not _is_explained(lesson, case) and (rejection := _widest(lesson, case)):
                found.setdefault(repr(rejection), (rejection, case.exchange.ordinal))
        if found:
            yield cls(tuple(each for each, _ in found.values()), tuple(each for _, each in found.values()))

    def check(self, scene: Scene) -> None:
        for rejection, ordinal in zip(self.rejections, self.ordinals, strict=True):
            if rejection.covers(scene):
                what = " and ".join(quoted(at) for at in rejection.sent if at) or "call"
                reason = f"Exchange {ordinal} sent the same {what} and was rejected"
                refuse("in-doubt", f"{reason}, and no rule explains why.")

    def doubt(self) -> str:
        ordinals = ", ".join(map(str, self.ordinals[:8]))
        return f"No rule explains why the application rejected exchange {ordinals}."

    def describe(self) -> str:
        return ""


def _bulk_rejections(lesson: Lesson) -> list[Case]:
    exchanges = (lesson.history.exchanges[ordinal] for ordinal in lesson.route.ordinals)
    rejected = (each for each in exchanges if each.is_rejection and each.call.body is not UNKNOWN)
    return [Case(each, lesson.history.scene(lesson.schema, each.ordinal)) for each in rejected]


def _is_explained(lesson: Lesson, case: Case) -> bool:
    if lesson.operation.bulk:
        return False  # nothing says which of its elements was at fault
    try:
        lesson.operation.perform(replace(case.scene, assumptions=[], touched=[]))
    except Stop as stop:
        return stop.answer.status != NOT_KNOWN
    return False


def _widest(lesson: Lesson, case: Case) -> Rejection | None:
    """The members that the error names, or else the call, or else the call on its target as it stood."""
    scene = case.scene
    said = "\n".join(remarks(case.exchange.answer.body, scene.body))
    named = {
        at: value
        for at, value in pointers.leaves(scene.body, arrays=False)
        if at and (mentions(said, pointers.last_name(at)) or quotes(said, value))
    }
    cells = scene.before.cells if scene.before else {}
    call = Rejection({"": scene.body}, scene.parameters)
    accounts = [call, replace(call, cells={cell: v for cell, v in cells.items() if v is not UNKNOWN})]
    for account in [Rejection(named), *accounts] if named else accounts:
        if not any(account.covers(accepted.scene) for accepted in lesson.cases):
            return account
    return None
