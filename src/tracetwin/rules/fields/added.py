from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.inputs import Sent
from tracetwin.rules.fields.sources import names_relate, sources
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, is_integer


@dataclass(frozen=True)
class Added(Expression):
    """A sent number is added to a field, or taken from it.

    Example: `{"quantity": 3}` takes `"stock"` from 10 to 7, and `{"quantity": 5}` from 7 to 2.
    Near miss: no call showed what happens below zero, so that is in doubt.
    """

    pointer: str
    source: Expression
    sign: int

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if not all(map(is_integer, question.values)):
            return
        for source in sources(question, question.examples[0]):
            if isinstance(source.expression, Sent) and is_integer(source.value):
                amounts = distinct(each.outcome(source.expression) for each in question.examples)
                if len(amounts) > 1 or (amounts != [1] and names_relate(question.name, source.name)):
                    yield from (cls(question.pointer, source.expression, sign) for sign in (1, -1))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        old = scene.held_before(self.pointer)
        amount = self.source.evaluate(scene)
        if not is_integer(old) or not is_integer(amount):
            return UNKNOWN if old is UNKNOWN else ABSENT
        new = old + self.sign * amount
        if new != seen and (new < 0 or amount <= 0):
            scene.assume("in-doubt", f"No recorded call changes {old} by {self.sign * amount}, or the like.")
        return new

    def describe(self) -> str:
        return f"what it was, {'plus' if self.sign > 0 else 'minus'} {self.source.describe()}"
