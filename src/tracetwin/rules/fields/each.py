from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression, parts_of
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.inputs import Element
from tracetwin.rules.fields.sources import sources, telling
from tracetwin.values.data import ABSENT, UNKNOWN, Json, dumps, is_empty


@dataclass(frozen=True)
class Each(Expression):
    """An array is made from another, element by element.

    Example: `"tags": [4, 1]` is stored as `[{"id": 4}, {"id": 1}]`.
    Near miss: an array of the same length whose elements owe nothing to those sent.
    """

    source: Expression
    element: Expression
    empty: Json = ABSENT  # what stands for no elements, if not an empty array

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        if not isinstance(example.value, list) or not example.value or cls in question.asked_by:
            return
        empty = None if None in [*question.values, *question.held] and [] not in question.held else ABSENT
        for source in sources(question, example):
            if isinstance(source.value, list) and len(source.value) == len(example.value):
                element = question.ask(cls, _pairs(question, source.expression), "*")
                if element and any(isinstance(part, Element) for part in parts_of(element)):
                    yield cls(source.expression, element, empty)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        array = self.source.evaluate(scene)
        if not isinstance(array, list):
            return array
        fits = isinstance(seen, list) and len(seen) == len(array)
        values = [
            self.element.evaluate(replace(scene, element=element), seen[index] if fits else ABSENT)
            for index, element in enumerate(array)
        ]
        if any(value is UNKNOWN or value is ABSENT for value in values):
            return UNKNOWN
        return values if values or self.empty is ABSENT else self.empty

    def describe(self) -> str:
        return f"for each of {self.source.describe()}, {self.element.describe()}"


def _pairs(question: Question, source: Expression) -> Iterator[Example]:
    for example in question.examples:
        array = source.evaluate(example.scene)
        if isinstance(array, list) and isinstance(example.value, list) and not is_empty(array):
            for element, value in zip(_aligned(array, example.value), example.value, strict=False):
                yield Example(replace(example.scene, element=element), value, example.ordinal)


def _aligned(elements: list[Json], values: list[Json]) -> list[Json]:
    """The elements in the order of the values that hold them, in case the application sorted those."""
    order = [[element for element in elements if dumps(element) in dumps(value)] for value in values]
    return [found[0] for found in order] if all(len(found) == 1 for found in order) else elements
