"""Texts that are cut at a separator, or joined by one."""

from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.doubts import Agreed
from tracetwin.rules.fields.inputs import Field, Sent
from tracetwin.rules.fields.sources import pointers_relate, sources, telling
from tracetwin.values.data import ABSENT, UNKNOWN, Blank, Json, distinct, quoted

_CUTS = "@/.:"
_JOINTS = (", ", ",", " ", ";", "\n")
_ENOUGH_VALUES = 2


@dataclass(frozen=True)
class Piece(Expression):
    """A field is what stands before or after a separator in a text.

    Example: `"extension": "png"` beside `"file": "tides.png"`, and `"txt"` beside `"log.txt"`.
    Near miss: a text without the separator leaves it unknown.
    """

    source: Expression
    separator: str
    last: bool  # the piece after the last separator, or else the one before the first

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        if not isinstance(example.value, str) or len(distinct(question.values)) < _ENOUGH_VALUES:
            return
        # Sample data often has a login that is the start of an address. Only a write shows that it follows.
        written = question.history.sent[question.type.name] if question.type else set()
        for source in sources(question, example):
            text = source.value
            if isinstance(source.expression, Field) and isinstance(text, str) and source.name in written:
                for separator in _CUTS:
                    if text.startswith(example.value + separator):
                        yield cls(source.expression, separator, last=False)
                    if text.endswith(separator + example.value):
                        yield cls(source.expression, separator, last=True)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        text = self.source.evaluate(scene)
        if not isinstance(text, str) or self.separator not in text:
            return UNKNOWN
        return text.split(self.separator)[-self.last]

    def describe(self) -> str:
        side = "after the last" if self.last else "before the first"
        return f"what stands {side} {quoted(self.separator)} in {self.source.describe()}"


@dataclass(frozen=True)
class Delimited(Expression):
    """An array of texts is kept as one text with a separator, or the other way round.

    Example: `"tags": "deck,bow"` is stored as `["deck", "bow"]`.
    Near miss: no recorded array had two elements, so the separator is not known.
    """

    source: Expression
    separator: str
    trimmed: bool = False

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        for source in sources(question, example) if isinstance(example.value, str | list) else ():
            array = example.value if isinstance(source.value, str) else source.value
            if not isinstance(array, list) or len(array) < 2 or type(source.value) is type(example.value):
                continue
            if isinstance(source.expression, Field | Sent) and pointers_relate(
                question.pointer, source.pointer
            ):
                for separator in _JOINTS:
                    readings = [cls(source.expression, separator, trimmed) for trimmed in (True, False)]
                    if readings := list(filter(question.survives, readings)):
                        yield Agreed(tuple(readings)) if readings[1:] else readings[0]

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        value = self.source.evaluate(scene)
        if value is None or isinstance(value, Blank):
            return value
        if isinstance(value, str):
            return [each.strip() if self.trimmed else each for each in value.split(self.separator) if each]
        is_of_texts = isinstance(value, list) and all(isinstance(each, str) for each in value)
        return self.separator.join(value) if is_of_texts else UNKNOWN

    def describe(self) -> str:
        return (
            f"{self.source.describe()}, delimited by {quoted(self.separator)}{' and trimmed' * self.trimmed}"
        )
