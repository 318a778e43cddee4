"""Calls that are like the recorded ones which a write could not explain."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Effect, Guard
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, kind, quoted

# A place in a body, and a class of values. `/*` stands for any element of an array.
Trait = tuple[str, str]

LEFT_OUT = "left out"
_LONG_TEXT = 100
_LARGE_NUMBER = 10**6


def traits_of(value: Json, pointer: str = "") -> Iterator[Trait]:
    """The classes that a body and its members fall in. Applications treat the values of a class alike."""
    yield from ((pointer, name) for name in _classes(value))
    if isinstance(value, dict):
        for name, member in value.items():
            yield from traits_of(member, pointers.child(pointer, name))
    elif isinstance(value, list):
        for element in value:
            yield from traits_of(element, f"{pointer}/*")


def _classes(value: Json) -> list[str]:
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


def _first_found(traits: Iterable[Trait], body: Json) -> Trait | None:
    found = set(traits_of(body))
    sent = {pointer for pointer, _ in found}
    matching = (
        trait for trait in traits if trait in found or (trait[1] == LEFT_OUT and trait[0] not in sent)
    )
    return next(matching, None)


def _phrase(traits: Iterable[Trait]) -> str:
    return " or ".join(f"{quoted(pointer) if pointer else 'the body'} is {name}" for pointer, name in traits)


@dataclass(frozen=True)
class NoOutlier(Guard):
    """A call is refused if it has a trait that only the unexplained calls of its operation had.

    Example: of forty creates, only the one with a padded name was answered otherwise.
    """

    traits: tuple[Trait, ...]

    def check(self, context: EvalContext) -> None:
        if trait := _first_found(self.traits, context.call.body):
            refuse("in-doubt", f"No rule explains the recorded calls in which {_phrase([trait])}.")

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
        if context.row and (not self.traits or _first_found(self.traits, context.call.body)):
            context.row = context.store(replace(context.row, cells=context.row.cells | {self.cell: UNKNOWN}))

    def doubt(self) -> str:
        return f"After this write, {self.describe()}."

    def describe(self) -> str:
        return f"{quoted(self.cell)} is unknown" + (f" if {_phrase(self.traits)}" if self.traits else "")
