import re
from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values.data import ABSENT, Json, equal, is_scalar, kind
from tracetwin.values.text import words

_TIMING = re.compile(r"took|elapsed|(processing|execution|search|query|q)time")


@dataclass(frozen=True)
class PerResponse(Expression):
    """A member of the envelope is new in every answer. The twin keeps a recorded one.

    Example: `requestId` differs each time that the same read is repeated with no write between.
    Near miss: a list's `snapshot` is new each time, but each item's belongs to that item.
    """

    generated = True

    pointer: str
    value: Json

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        history, examples = question.history, question.examples
        if not all(map(is_scalar, question.values)):
            return
        repeats = [
            equal(one.value, other.value)
            for index, other in enumerate(examples)
            for one in examples[:index]
            if one.scene.call == other.scene.call and history.is_quiet(one.ordinal, other.ordinal)
        ]
        # The time that an answer took is often the same twice.
        timing = kind(question.values[0]) == "number" and _TIMING.match("".join(words(question.name)))
        if (timing and not examples[0].scene.row) or (len(repeats) > 1 and not any(repeats)):
            yield cls(question.pointer, question.values[0])

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return seen if kind(seen) == kind(self.value) else self.value

    def per_response(self) -> tuple[str, ...]:
        return (self.pointer[1:] if self.pointer.count("/") == 1 else self.pointer,)

    def describe(self) -> str:
        return "new in each answer, and served as recorded"
