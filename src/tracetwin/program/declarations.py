"""What a program declares, as plain values, and the line that an error in it came from."""

import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Literal

from tracetwin.core.errors import TracetwinError
from tracetwin.values.data import JsonObject, quoted


class OverridesError(TracetwinError):
    """A program cannot be loaded, does not fit its twin, or contradicts the recording."""


@dataclass(frozen=True)
class ToolSpec:
    """What a handler says of its tool. Whatever it leaves open comes from the recording."""

    description: str | None = None
    read_only: bool | None = None
    query: dict[str, JsonObject] = field(default_factory=dict)
    body_schema: JsonObject | None = None
    headers: dict[str, str] = field(default_factory=dict)
    offered: bool = True


@dataclass(frozen=True)
class Declaration:
    """What a function of the program stands in for."""

    kind: Literal["field", "guard", "route"]
    subject: tuple[str, str]  # a type and a field, or a method and a template
    checked: bool
    place: str  # the file and line that declare it
    selector: dict[str, str] = field(default_factory=dict)  # as in a route
    replaces: tuple[tuple[str, str], ...] = ()  # the methods and templates of learned routes
    tool: ToolSpec = ToolSpec()

    def __str__(self) -> str:
        return f"{self.place}: the {self.kind} {('.' if self.kind == 'field' else ' ').join(self.subject)}"

    def explain(self, error: BaseException) -> str:
        """An error inside the function, with the line that it came from."""
        return explain(error, self.place.rpartition(", line ")[0], self.place)


@dataclass(frozen=True)
class TypeDeclaration:
    name: str
    key: tuple[str, ...]  # the fields that single out an entity, its own id last; none for a document
    references: dict[str, str]  # from a field, or a pointer, to a type
    seed: list[JsonObject] | None
    graded: bool
    ungraded: tuple[str, ...]
    place: str


def caller() -> str:
    """The file and line of the program that is making a declaration."""
    frame = sys._getframe(2)
    return f"{frame.f_code.co_filename}, line {frame.f_lineno}"


def explain(error: BaseException, file: str, otherwise: str) -> str:
    """An error with the innermost line of a file that it passed through."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == file]
    place = f"{file}, line {lines[-1]}" if lines else otherwise
    kind = "" if isinstance(error, TracetwinError) else f"{type(error).__name__}: "
    return f"{place}: {kind}{error}"


def no_such(place: str, what: str, name: str, known: Iterable[str]) -> OverridesError:
    close = get_close_matches(name, list(known), n=1, cutoff=0.3)
    hint = f" The nearest is {quoted(close[0])}." if close else ""
    return OverridesError(f"{place}: The twin has no {what} {quoted(name)}.{hint}")
