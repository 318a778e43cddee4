"""What the twin does about each demand of an operation, from its own rejections and those of others."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Lesson
from tracetwin.core.operation import Reply
from tracetwin.core.parts import members_read
from tracetwin.rules.guards.demands.conditions import Vacant
from tracetwin.rules.guards.demands.demand import NOT_KNOWN, Demand
from tracetwin.rules.guards.demands.distinct import Distinct
from tracetwin.rules.guards.demands.inputs import inputs_of, writes_of_the_type
from tracetwin.rules.guards.diagnosis import DEMANDS, Precedent, is_kept, precedents_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT

_INVALID, _UNPROCESSABLE = 400, 422


@dataclass(frozen=True)
class Ruling:
    demand: Demand
    status: int  # of the refusal, when there is no reply to give
    reply: Reply | None = None
    shown: bool = False  # whether this very operation was seen to reject such a call


def rulings_for(lesson: Lesson) -> list[Ruling]:
    if "rulings" not in lesson.memo:
        rulings = list(_shown(lesson))
        settled = {_topic(each.demand) for each in rulings}
        for ruling in (*_of_the_type(lesson), *_suspected(lesson)):
            if _topic(ruling.demand) not in settled and is_kept(ruling.demand, lesson):
                rulings.append(ruling)
                settled.add(_topic(ruling.demand))
        lesson.memo["rulings"] = sorted(rulings, key=lambda each: DEMANDS.index(type(each.demand.general)))
    result: list[Ruling] = lesson.memo["rulings"]
    return result


def usual_rejection(lesson: Lesson) -> int:
    """The status with which the application most often turns down what a body holds."""
    precedents = (each for sibling in lesson.siblings for each in precedents_of(sibling))
    statuses = Counter(map(_status, precedents))
    return max((_INVALID, _UNPROCESSABLE), key=lambda status: statuses[status])


def _topic(demand: Demand) -> tuple[type, str, tuple[str, ...]]:
    return type(demand), demand.subject, demand.headers_read()


def _shown(lesson: Lesson) -> Iterator[Ruling]:
    groups: dict[str, list[Precedent]] = {}
    for precedent in precedents_of(lesson):
        groups.setdefault(repr(precedent.demand), []).append(precedent)
    for group in groups.values():
        replies = filter(None, (each.reply() for each in group))
        reply = next((reply for reply in replies if all(each.is_answered_by(reply) for each in group)), None)
        yield Ruling(group[0].demand, _status(group[0]), reply, shown=True)


def _of_the_type(lesson: Lesson) -> Iterator[Ruling]:
    """What a create demands of a field, an update does too, and the other way round."""
    for sibling in writes_of_the_type(lesson):
        for precedent in precedents_of(sibling):
            if (
                precedent.demand.of_the_type
                and precedent.demand.subject
                and _may_take(lesson, precedent.demand)
            ):
                yield Ruling(precedent.demand, _status(precedent), _lent(precedent))


def _suspected(lesson: Lesson) -> Iterator[Ruling]:
    precedents = [each for sibling in lesson.siblings for each in precedents_of(sibling)]
    for rule in DEMANDS:
        for demand in rule.suspect(lesson, inputs_of(lesson)):
            if not _may_take(lesson, demand):
                continue
            if like := [each for each in precedents if demand.reads_like(each.demand)]:
                yield _borrowed(lesson, demand, max(like, key=lambda each: _nearness(lesson, demand, each)))
            elif demand.stands_alone:
                yield Ruling(demand, _unshown_status(lesson, demand, precedents))


def _unshown_status(lesson: Lesson, demand: Demand, precedents: list[Precedent]) -> int:
    if isinstance(demand, Distinct) and any(isinstance(each.demand, Vacant) for each in precedents):
        return NOT_KNOWN  # where a caller must ask for a taken id to be rejected, it otherwise is not
    return usual_rejection(lesson) if demand.basic and precedents else demand.usual_status


def _may_take(lesson: Lesson, demand: Demand) -> bool:
    """Whether the operation takes the demand's member, if only by inference."""
    member = demand.subject
    if not member or any(pointers.get(case.scene.body, member) is not ABSENT for case in lesson.cases):
        return True
    return any(pointers.within(member, at) for at in members_read(lesson.operation.effects))


def _nearness(lesson: Lesson, demand: Demand, precedent: Precedent) -> tuple[bool, ...]:
    theirs = precedent.lesson.operation
    return (
        precedent.answer is not None,
        precedent.demand.name == demand.name,
        theirs.type == lesson.operation.type,
        theirs.kind == lesson.operation.kind,
    )


def _borrowed(lesson: Lesson, demand: Demand, precedent: Precedent) -> Ruling:
    renames = {precedent.lesson.operation.type: lesson.operation.type}
    renames |= reversed(list(zip(precedent.demand.names(), demand.names(), strict=True)))
    likely = demand.follows_from(precedent.demand)
    return Ruling(demand, _status(precedent) if likely else NOT_KNOWN, _lent(precedent, renames))


def _lent(precedent: Precedent, renames: dict[str, str] | None = None) -> Reply | None:
    """An error that points at a line of its request fits no other request."""
    places = pointers.leaves(precedent.case.exchange.answer.body)
    return None if any(pointers.last_name(at) == "line" for at, _ in places) else precedent.reply(renames)


def _status(precedent: Precedent) -> int:
    """Some applications reject with a 200 or a 500, which a refusal must not be taken for."""
    status = precedent.case.exchange.answer.status
    return status if 400 <= status < 500 else _INVALID
