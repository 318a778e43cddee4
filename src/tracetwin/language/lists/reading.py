"""What a parameter of a list may mean, what a call then asks for, and the page that it gets."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, Page, refuse
from tracetwin.core.parts import Part
from tracetwin.core.state import Row
from tracetwin.language.lists.terms import Texts
from tracetwin.values.data import JsonObject, quoted

Aspect = Literal["rows", "order", "window", "fields"]
Role = Literal["size", "offset", "number", "cursor", "end"]  # of a parameter that asks for a window


@dataclass
class ListRequest:
    """What a call asks of a collection. Each argument fills in its part."""

    type: str
    conditions: list[Condition] = field(default_factory=list)
    lifted: bool = False  # whether the filter that applies by default does not
    keys: list[tuple[str, bool | None]] = field(default_factory=list)  # pointers, and whether each falls
    falling: bool | None = None  # for the keys that do not say
    reverse: bool = False
    limit: int | None = None
    unlimited: bool = False
    offset: int = 0
    end: int | None = None
    page: int | None = None  # counted from 0
    start: Callable[[list[Row]], int] | None = None  # finds a cursor's place among the rows in order
    fields: tuple[str, ...] | None = None

    @property
    def is_sized(self) -> bool:
        return bool(self.limit or self.unlimited or self.end)


class Reading(Part):
    """One meaning of a parameter."""

    aspect: ClassVar[Aspect] = "rows"
    general: ClassVar[bool] = True  # whether it gives a meaning to values that were not recorded
    late: ClassVar[bool] = False  # whether it looks at what the other arguments ask for
    role: ClassVar[Role | None] = None

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        raise NotImplementedError

    def leading_to(self, relation: str, page: Page, context: EvalContext, seen: str | None) -> str:
        """The value that asks for the next page, or the like. `seen` is the one that a recording shows."""
        refuse("unknown-value", f"No recorded call shows how to ask for the {relation} page.")

    def keywords(self) -> JsonObject:
        """JSON Schema for the values that it takes."""
        return {}


@dataclass(frozen=True)
class Parameter(Part):
    """An argument that a list takes, with every reading of it that the recording leaves."""

    name: str
    readings: tuple[Reading, ...]
    values: tuple[Texts, ...] | None = None  # the only ones that it takes, if it does not take any
    assumption: str | None = None  # why it is only an inference
    reorders: bool = False  # whether what it keeps stands in an order of its own, as in a ranked search

    @property
    def aspect(self) -> Aspect:
        return self.readings[0].aspect

    def takes(self, name: str, texts: Texts) -> bool:
        return name == self.name and (self.values is None or texts in self.values)

    def doubt(self) -> str | None:
        if self.assumption or len(self.readings) < 2:
            return None
        return f"{quoted(self.name)} {', or '.join(reading.describe() for reading in self.readings[:3])}."

    def describe(self) -> str:
        return f"{quoted(self.name)} {self.readings[0].describe()}"
