import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import permutations

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.doubts import Agreed
from tracetwin.rules.fields.inputs import Field, Sent
from tracetwin.rules.fields.sources import sources
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, Blank, Json, as_text, distinct, is_scalar, quoted
from tracetwin.values.text import words

_SIGNS: dict[str, Callable[[Decimal, Decimal], Decimal]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
}
_SCALES = (60, 100, 1000, 1024, 3600, 0.01, 0.001)  # between common units
_NUMBER = re.compile(r"-?[0-9]{1,13}(?:\.([0-9]{1,13}))?")
_MAX_OPERANDS = 16
_ENOUGH_VALUES = 3


@dataclass(frozen=True)
class Arithmetic(Expression):
    """A number is the sum, difference or product of two fields, or one field in another unit.

    Example: `"total": 750` beside `"price": 250` and `"quantity": 3`, and likewise on every entity.
    Near miss: it holds for only two totals, as it may by chance.
    """

    left: Expression
    sign: str
    right: Expression
    places: int | None = None  # if it is written as text

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        filled = [each for each in question.examples if _number(each.value)]
        if len(distinct(each.value for each in filled)) < _ENOUGH_VALUES or "id" in words(question.name):
            return
        example = max(filled, key=lambda each: len(as_text(each.value)))
        places = _places(example.value) if isinstance(example.value, str) else None
        varying: list[tuple[Expression, Decimal]] = [
            (source.expression, number)
            for source in sources(question, example)
            if isinstance(source.expression, Field) and "id" not in words(source.name)
            if (number := _number(source.value)) and not read_clock(source.value)
            if any(each.outcome(source.expression) != source.value for each in filled)
        ]
        operands = varying[:_MAX_OPERANDS]
        pairs = [(one, sign, other) for one, other in permutations(operands, 2) for sign in _SIGNS]
        pairs += [(one, "times", (Constant(n), Decimal(str(n)))) for one in operands for n in _SCALES]
        for (left, first), sign, (right, second) in pairs:
            if _SIGNS[sign](first, second) == _number(example.value):
                yield cls(left, sign, right, places)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        left, right = (_number(each.evaluate(scene)) for each in (self.left, self.right))
        if left is None or right is None:
            return UNKNOWN
        result = _SIGNS[self.sign](left, right)
        if self.places is not None:
            return _spelled(result, self.places)
        return int(result) if result == int(result) else float(result)

    def describe(self) -> str:
        return f"{self.left.describe()} {self.sign} {self.right.describe()}"


@dataclass(frozen=True)
class Decimals(Expression):
    """A sent number is stored as text, with a fixed number of decimal places.

    Example: `"price": 4.5` is stored as `"4.50"`.
    Near miss: a number with more places than that would be rounded or rejected, so it is refused.
    """

    source: Expression
    places: int

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if not all(isinstance(value, str) and _places(value) > 1 for value in question.values):
            return
        if len(places := {_places(each) for each in (*question.values, *question.held) if each}) > 1:
            return
        for source in sources(question, question.examples[0]):
            if isinstance(source.expression, Sent) and source.name == question.name:
                rule = cls(source.expression, min(places))
                yield Agreed((rule, source.expression)) if question.survives(source.expression) else rule

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        value = self.source.evaluate(scene)
        if value is None or isinstance(value, Blank):
            return value
        if (number := _number(value)) is None or (text := _spelled(number, self.places)) is UNKNOWN:
            refuse("value-not-accepted", f"{quoted(value)} is no number of up to {self.places} places.")
        return text

    def describe(self) -> str:
        return f"{self.source.describe()}, with {self.places} decimal places"


def _number(value: Json) -> Decimal | None:
    return Decimal(as_text(value)) if is_scalar(value) and _NUMBER.fullmatch(as_text(value)) else None


def _places(value: Json) -> int:
    found = _NUMBER.fullmatch(value) if isinstance(value, str) else None
    return len(found[1] or "") if found else 0


def _spelled(number: Decimal, places: int) -> Json:
    """Applications round in several ways, so a number that needs it is unknown."""
    text = f"{number:.{places}f}"
    return text if Decimal(text) == number else UNKNOWN
