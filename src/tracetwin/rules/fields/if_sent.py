from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression, members_read
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.doubts import Agreed
from tracetwin.rules.fields.keep import Keep
from tracetwin.rules.fields.sources import pointers_relate
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, equal, quoted

_MAX_TRIGGERS = 12


@dataclass(frozen=True)
class IfSent(Expression):
    """A field follows one rule when a member is sent, and another when it is left out.

    Example: `"priority"` is echoed when sent, and is otherwise 3; an update keeps what it is not sent.
    Near miss: two members were always sent together, so a call with one of them alone is in doubt.
    """

    member: str
    then: Expression
    otherwise: Expression

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.asked_by.count(cls) >= 2:
            return
        yield from cls.on(question, _splits(question)[:_MAX_TRIGGERS])

    @classmethod
    def on(cls, question: Question, splits: list[list[str]]) -> Iterator[Expression]:
        for members in splits:
            sent = [each for each in question.examples if _sends(each, members[0])]
            others = [each for each in question.examples if not _sends(each, members[0])]
            if (otherwise := question.ask(cls, others)) and (then := question.ask(cls, sent)):
                read = [
                    each for each in members if any(pointers.within(at, each) for at in members_read(then))
                ]
                named = [each for each in members if pointers_relate(question.pointer, each)]
                readings = tuple(cls(member, then, otherwise) for member in (read or named)[-1:] or members)
                yield readings[0] if len(readings) == 1 else Agreed(readings)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        sent = pointers.get(scene.body, self.member) is not ABSENT
        return (self.then if sent else self.otherwise).evaluate(scene, seen)

    def describe(self) -> str:
        return f"{self.then.describe()} if {quoted(self.member)} is sent, else {self.otherwise.describe()}"


class IfNamed(Expression):
    """A field follows the member of its own name when that is sent, before its parts are looked at singly.

    Example: one update sends `"tags": ["a"]`, and another leaves the tags alone.
    Near miss: the member is named for another field.
    """

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.asked_by[-1:] != (IfSent,):
            named = [
                at for group in _splits(question) for at in group if pointers.last_name(at) == question.name
            ]
            yield from IfSent.on(question, [[member] for member in named[:2]])


def _sends(example: Example, member: str) -> bool:
    return pointers.get(example.scene.body, member) is not ABSENT


def _splits(question: Question) -> list[list[str]]:
    """The members that only some examples send, grouped by which do, the likeliest cause first."""
    walked = (
        pointer for each in question.examples for pointer, _ in pointers.walk(each.scene.body, arrays=False)
    )
    groups: dict[tuple[bool, ...], list[str]] = {}
    for member in dict.fromkeys(walked):
        senders = tuple(_sends(each, member) for each in question.examples)
        if not all(senders):
            groups.setdefault(senders, []).append(member)

    def rank(group: list[str]) -> tuple[bool, bool]:
        others = (each for each in question.examples if not _sends(each, group[0]))
        named = any(pointers_relate(question.pointer, member) for member in group)
        return not named, not all(equal(each.outcome(Keep(question.pointer)), each.value) for each in others)

    return sorted(groups.values(), key=rank)
