from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values.data import ABSENT, Json, distinct, is_integer
from tracetwin.values.ids import is_digits
from tracetwin.values.text import stems

_WORDS = frozenset({"count", "total", "length", "num", "result", "found", "deleted", "updated", "affected"})


@dataclass(frozen=True)
class Total(Expression):
    """A number in an answer counts the entities that match, or those that it shows.

    Example: `"count": 5` beside five results, and `"count": 6` after a create.
    Near miss: `"page": 1` beside one result.
    """

    matching: bool = True
    text: bool = False

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        values = question.values
        if (
            not all(is_integer(value) or is_digits(value) for value in values)
            or question.examples[0].scene.row
        ):
            return
        if len(distinct(values)) > 1 or not _WORDS.isdisjoint(stems(question.name)) or not question.name:
            yield from (cls(matching, isinstance(values[0], str)) for matching in (True, False))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        number = scene.page.total if self.matching and scene.page else len(scene.rows)
        return str(number) if self.text else number

    def describe(self) -> str:
        return f"the number of entities {'that match' if self.matching else 'shown'}"
