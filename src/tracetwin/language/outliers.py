"""Calls that are like the recorded ones which a write could not explain."""

import operator
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Effect, Guard
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, kind, quoted

SENT, LEFT_OUT, EQUAL, ABOVE, BELOW = "sent", "left out", "equal to", "above", "below"
_LONG_TEXT = 100
_LARGE_NUMBER = 10**6


class Trait(NamedTuple):
    """Something that is true of one place in a body."""

    pointer: str  # `/*` stands for any element of an array
    test: str  # one of the classes, or of the names above
    operand: Json = None

    def holds(self, body: Json) -> bool:
        values = [value for pointer, value in places_in(body) if pointer == self.pointer]
        if self.test in (SENT, LEFT_OUT):
            return bool(values) == (self.test == SENT)
        if self.test == EQUAL:
            return self.operand in values
        if self.test in (ABOVE, BELOW):
            compare = operator.gt if self.test == ABOVE else operator.lt
            return any(kind(value) == "number" and compare(value, self.operand) for value in values)
        return any(self.test in classes_of(value) for value in values)

    def __str__(self) -> str:
        operand = "" if self.operand is None else f" {quoted(self.operand)}"
        return f"{quoted(self.pointer) if self.pointer else 'the body'} is {self.test}{operand}"


def places_in(value: Json, pointer: str = "") -> Iterator[tuple[str, Json]]:
    yield pointer, value
    if isinstance(value, dict):
        for name, member in value.items():
            yield from places_in(member, pointers.child(pointer, name))
    elif isinstance(value, list):
        for element in value:
            yield from places_in(element, f"{pointer}/*")


def classes_of(value: Json) -> list[str]:
    """Applications treat the values of a class alike."""
    tests = {f"of type {kind(value)}": value is not ABSENT, "empty": value in ("", [], {})}
    if isinstance(value, str):
        tests |= {
            "padded": value != value.strip(),
            "long": len(value) > _LONG_TEXT,
            "in capitals": value.isupper(),
            "without capitals": value.islower(),
            "beyond ASCII": not value.isascii(),
            "marked up": any(sign in value for sign in '<>&"'),
            "a numeral": value.isdecimal(),
        }
    elif isinstance(value, list):
        tests["repetitive"] = any(element in value[:index] for index, element in enumerate(value))
    elif kind(value) == "number":
        tests |= {
            "zero": value == 0,
            "negative": value < 0,
            "a fraction": value % 1 != 0,
            "large": value >= _LARGE_NUMBER,
        }
    return [name for name, holds in tests.items() if holds]


def _phrase(traits: Iterable[Trait]) -> str:
    return " or ".join(map(str, traits))


@dataclass(frozen=True)
class NoOutlier(Guard):
    """A call is refused if it has a trait that only the unexplained calls of its operation had.

    Example: of forty creates, only the one with a padded name was answered otherwise.
    """

    traits: tuple[Trait, ...]

    def check(self, context: EvalContext) -> None:
        for trait in self.traits:
            if trait.holds(context.call.body):
                refuse("in-doubt", f"No rule explains the recorded calls in which {trait}.")

    def describe(self) -> str:
        return f"it is refused if {_phrase(self.traits)}"


@dataclass(frozen=True)
class MarkUnknown(Effect):
    """A cell of the target becomes unknown, since its rule missed some recorded calls.

    With `traits`, only calls that have one of them do that.

    Example: a name is stored as sent, but a very long one was cut.
    """

    cell: str
    traits: tuple[Trait, ...] = ()

    def apply(self, context: EvalContext) -> None:
        if context.row and (not self.traits or any(trait.holds(context.call.body) for trait in self.traits)):
            context.row = context.store(replace(context.row, cells=context.row.cells | {self.cell: UNKNOWN}))

    def doubt(self) -> str:
        return f"After this write, {self.describe()}."

    def describe(self) -> str:
        return f"{quoted(self.cell)} is unknown" + (f" if {_phrase(self.traits)}" if self.traits else "")
