from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values.data import ABSENT, UNKNOWN, Json, is_integer
from tracetwin.values.text import words


@dataclass(frozen=True)
class Increment(Expression):
    """An update adds one to a number.

    Example: `"version"` goes from 3 to 4 on one entity, and from 8 to 9 on another.
    Near miss: it rises when the text is edited, and not when the page is pinned.
    """

    pointer: str

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if "id" in words(question.name):
            return  # a reference that moved to the next entity
        # An action that takes 0 to 1 may as well set a flag, or a position.
        if all(map(is_integer, question.values)) and any(
            each.value > 1 or each.scene.body for each in question.examples
        ):
            yield cls(question.pointer)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        old = scene.held_before(self.pointer)
        return old + 1 if is_integer(old) else UNKNOWN

    def describe(self) -> str:
        return "one more than it was"
