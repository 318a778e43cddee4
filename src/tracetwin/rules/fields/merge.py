from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.inputs import Sent
from tracetwin.rules.fields.sources import pointers_relate, sources, telling
from tracetwin.values.data import ABSENT, UNKNOWN, Json, merged


@dataclass(frozen=True)
class Merge(Expression):
    """A sent object is laid over the one held, member by member.

    Example: `{"paging": {"size": 100}}` leaves `paging.placement` as it was.
    Near miss: the object held had no other member, so it may as well have been replaced.
    """

    source: Expression
    pointer: str

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        for source in sources(question, example) if isinstance(example.value, dict) else ():
            sent = isinstance(source.expression, Sent) and isinstance(source.value, dict)
            if sent and (not source.pointer or pointers_relate(question.pointer, source.pointer)):
                yield cls(source.expression, question.pointer)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        old = scene.held_before(self.pointer)
        sent = self.source.evaluate(scene)
        return old if old is UNKNOWN or sent is ABSENT else merged(old, sent)

    def describe(self) -> str:
        return f"{self.source.describe()}, laid over what it was"
