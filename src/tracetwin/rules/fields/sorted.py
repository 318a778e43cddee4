from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.doubts import Agreed
from tracetwin.rules.fields.each import Each
from tracetwin.rules.fields.inputs import Sent
from tracetwin.rules.fields.sources import pointers_relate, sources, telling
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, distinct, equal, is_scalar


@dataclass(frozen=True)
class Sorted(Expression):
    """An array is stored in order.

    Example: `"tags": ["rota", "pilots"]` is read back as `["pilots", "rota"]`.
    Near miss: the values that it already held come first, which happened to be alphabetical.
    """

    source: Expression

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        if not isinstance(example.value, list) or not all(map(_in_order, question.values)):
            return
        several = any(
            isinstance(value, list) and len(value) > 1 for value in [*question.values, *question.held]
        )
        arrays = [
            source.expression
            for source in sources(question, example)
            if isinstance(source.value, list) and pointers_relate(question.pointer, source.pointer)
        ]
        for source in [
            *(each for each in arrays if isinstance(each, Sent)),
            *(Each.propose(question) if several else ()),
        ]:
            if not question.survives(cls(source)):
                continue
            if _is_sorted_when_read(question, example.value):
                yield cls(source)
            kept_first = KeptFirst(source, question.pointer)
            if not question.survives(source):
                yield Agreed((cls(source), kept_first)) if question.survives(kept_first) else cls(source)
            elif _held_are_sorted(question):
                yield cls(source) if _another_write_sorted(question) else Agreed((cls(source), source))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        array = self.source.evaluate(scene)
        return sorted(array, key=_key) if isinstance(array, list) else array

    def describe(self) -> str:
        return f"{self.source.describe()}, sorted"


@dataclass(frozen=True)
class KeptFirst(Expression):
    """An update replaces an array, but the elements that it had come before the new ones.

    Example: `"assignees": ["marta", "ines"]` is read back as ines and marta, since ines was there already.
    Near miss: the array is stored as sent, and no update sent an old element after a new one.
    """

    source: Expression
    pointer: str

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        for source in Each.propose(question):
            if not question.survives(source):
                yield cls(source, question.pointer)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        array = self.source.evaluate(scene)
        old = pointers.get(scene.before.cells, self.pointer) if scene.before else []
        if not isinstance(array, list) or not isinstance(old, list):
            return array
        return sorted(array, key=lambda element: not any(equal(element, each) for each in old))

    def describe(self) -> str:
        return f"{self.source.describe()}, with the values that it had first"


def _key(element: Json) -> tuple[bool, Any]:
    value = next((leaf for _, leaf in pointers.leaves(element) if is_scalar(leaf)), "")
    return isinstance(value, str), value


def _in_order(value: Json) -> bool:
    return not isinstance(value, list) or value == sorted(value, key=_key)


def _is_sorted_when_read(question: Question, array: list[Json]) -> bool:
    formula = question.type and question.type.formulas.get(pointers.head(question.pointer))
    return bool(formula and formula.stores and len(array) > 1 and formula.stored(array[::-1]) == array)


def _held_are_sorted(question: Question) -> bool:
    """Whether the arrays are in order more often than chance has them, which makes sorting a rival."""
    held = replace(question, purpose="formula").held
    longer = distinct(each for each in [*held, *question.values] if isinstance(each, list) and len(each) > 1)
    return all(map(_in_order, longer)) and sum(len(value) - 1 for value in longer) >= 2


def _another_write_sorted(question: Question) -> bool:
    """Whether any write of the type was sent an array out of order, and left it here in order."""
    history, type = question.history, question.type and question.type.name
    for ordinal, targets in history.targets.items():
        for target in (each for each in targets if each.type == type):
            left = pointers.get(history.outcomes.get((ordinal, target.key), {}), question.pointer)
            sent = (value for _, value in pointers.walk(target.body, arrays=False))
            if any(not _in_order(array) and equal(sorted(array, key=_key), left) for array in sent):
                return True
    return False
