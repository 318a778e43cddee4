from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.doubts import Agreed
from tracetwin.rules.fields.sources import pointers_relate, sources, telling
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, is_integer
from tracetwin.values.ids import is_digits
from tracetwin.values.text import stems

_COUNTING_WORDS = frozenset({"count", "total", "length", "num"})
_UNITS: dict[str, Callable[[str], int]] = {
    "bytes": lambda text: len(text.encode()),
    "characters": len,
    "words": lambda text: len(text.split()),
}


@dataclass(frozen=True)
class Length(Expression):
    """A number is the length of an array of the entity, or of a text in characters, bytes or words.

    Example: `X-Total-Count: 2` comes with a repository's two topics, and 3 with another's three.
    Near miss: `"priority": 2` on an entity with two tags.
    """

    source: Expression
    text: bool = False
    unit: str = ""  # of a text

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        if not all(is_integer(value) or is_digits(value) for value in question.values) or not int(
            example.value
        ):
            return
        counts = not _COUNTING_WORDS.isdisjoint(stems(question.name))
        for source in sources(question, example):
            if isinstance(source.value, list) and len(source.value) == int(example.value):
                named = pointers_relate(question.pointer, source.pointer)
                if (counts or named) and (
                    len(distinct(question.values)) > 1 or (counts and named) or question.purpose == "reply"
                ):
                    yield cls(source.expression, isinstance(example.value, str))
            elif isinstance(source.value, str) and _may_measure(question):
                rules = (cls(source.expression, isinstance(example.value, str), unit) for unit in _UNITS)
                if readings := tuple(filter(question.survives, rules)):
                    yield Agreed(readings) if readings[1:] else readings[0]

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        array = self.source.evaluate(scene)
        if array is UNKNOWN:
            return UNKNOWN
        length = len(array) if isinstance(array, list) else 0
        if self.unit and isinstance(array, str):
            length = _UNITS[self.unit](array)
        return str(length) if self.text else length

    def describe(self) -> str:
        return f"the length of {self.source.describe()}" + (f" in {self.unit}" if self.unit else "")


def _may_measure(question: Question) -> bool:
    named = not stems(question.name).isdisjoint(
        {"size", "length", "len", "byte", "char", "character", "word"}
    )
    return named and len(distinct(question.values)) > 2
