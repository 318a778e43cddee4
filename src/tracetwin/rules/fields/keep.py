from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.clock import Clock, is_creation_time
from tracetwin.rules.fields.doubts import Assumed
from tracetwin.rules.fields.echo import Echo
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json


@dataclass(frozen=True)
class Keep(Expression):
    """An update leaves a value as it was.

    Example: `PATCH {"title": "B"}` leaves `"author": "Ann"`.
    Near miss: `updated_at` did not move, but the call came in the very second that it names.
    """

    pointer: str

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        keep = cls(question.pointer)
        if not question.survives(keep):
            return
        if question.name and not is_creation_time(question.name):
            for clock in filter(question.survives, Clock.spelled_as(question)):
                yield Assumed(clock, f"No recorded update came late enough to show if {question.name} moves.")
        if not _is_set_by_callers(question):
            yield keep
        yield from Echo.propose(question)
        yield keep

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return pointers.get(scene.before.cells, self.pointer) if scene.before else ABSENT

    def describe(self) -> str:
        return "as it was"


def _is_set_by_callers(question: Question) -> bool:
    """Whether a member sent with the value that it had would have been stored, had it been another."""
    if question.type is None or question.pointer in question.type.address:
        return False
    return question.name in question.history.created_with[question.type.name]
