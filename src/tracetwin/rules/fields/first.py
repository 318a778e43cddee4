from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.sources import pointers_relate, sources, telling
from tracetwin.values.data import ABSENT, UNKNOWN, Json, equal, is_empty


@dataclass(frozen=True)
class First(Expression):
    """A field holds the first element of an array of a like name, or null.

    Example: `"assignee"` is the first of `"assignees"`.
    Near miss: an unrelated array starts with the same value.
    """

    source: Expression

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        for source in () if is_empty(example.value) else sources(question, example):
            starts_with_it = (
                isinstance(source.value, list) and source.value and equal(source.value[0], example.value)
            )
            if starts_with_it and pointers_relate(question.pointer, source.pointer):
                yield cls(source.expression)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        array = self.source.evaluate(scene)
        return array[0] if isinstance(array, list) and array else array if array is UNKNOWN else None

    def describe(self) -> str:
        return f"the first of {self.source.describe()}"
