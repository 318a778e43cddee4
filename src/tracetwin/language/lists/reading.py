"""What a parameter of a list may mean, and what a call then asks for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, Literal

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, Page, refuse
from tracetwin.core.parts import Part
from tracetwin.core.state import Row
from tracetwin.language.lists.arguments import Texts
from tracetwin.language.lists.matching import describe_condition
from tracetwin.values.data import JsonObject, quoted

Role = Literal["filter", "sort", "fields", "size", "offset", "number", "end", "range", "cursor"]
PAGING = frozenset({"size", "offset", "number", "end", "range", "cursor"})
Sent = list[tuple["Parameter", Texts]]

_OTHER_SIDE: dict[tuple[str, Texts], tuple[str, Texts]] = {
    ("in", ("true",)): ("in", ("false",)),
    ("in", ("false",)): ("in", ("true",)),
    ("is set", ()): ("is empty", ()),
    ("is empty", ()): ("is set", ()),
}


@dataclass
class ListRequest:
    """What a call asks of a collection. Each argument fills in its part."""

    type: str
    sent: Sent = field(default_factory=list)  # each argument, with the parameter that takes it
    conditions: list[Condition] = field(default_factory=list)
    lifted: bool = False  # whether the filter that applies by default does not
    keys: tuple[tuple[str, bool | None], ...] = ()  # the pointers to sort by, and whether each falls
    falling: bool | None = None  # for the keys that do not say
    reverse: bool = False
    limit: int | None = None  # 0 asks for all
    places: dict[Role, int] = field(default_factory=dict)  # its offset, number and end, counted from 0
    start: Callable[[list[Row]], int] | None = None  # finds a cursor's place among the rows in order
    fields: tuple[str, ...] | None = None

    @property
    def is_sized(self) -> bool:
        return self.limit is not None or "end" in self.places

    @property
    def paged_by(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter, _ in self.sent if parameter.pages)


class Reading(Part):
    """One meaning of a parameter."""

    role: Role = "filter"
    general: ClassVar[bool] = True  # whether it gives a meaning to values that were not recorded
    late: ClassVar[bool] = False  # whether it looks at what the other arguments ask for

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        raise NotImplementedError

    def leading_to(self, relation: str, page: Page, context: EvalContext, seen: str | None) -> str:
        """The value that asks for the next page, or the like. `seen` is the one that a recording shows."""
        refuse("unknown-value", f"No recorded call shows how to ask for the {relation} page.")

    def opposite(self) -> Flag | None:
        """What keeps just the other entities, if it stands for a condition that has two sides."""
        return None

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
    def role(self) -> Role:
        return self.readings[0].role

    @property
    def pages(self) -> bool:
        return self.role in PAGING

    def takes(self, name: str, texts: Texts) -> bool:
        return name == self.name and (self.values is None or texts in self.values)

    def doubt(self) -> str | None:
        if self.assumption or len(self.readings) < 2:
            return None
        return f"{quoted(self.name)} {', or '.join(reading.describe() for reading in self.readings[:3])}."

    def describe(self) -> str:
        return f"{quoted(self.name)} {self.readings[0].describe()}"


@dataclass(frozen=True)
class Flag(Reading):
    """A recorded value stands for an unspoken condition, lifts the default one, or does nothing.

    Example: `is:unread` lists the messages whose `Read` is false, `state=all` also lists the closed issues,
    and `format=json` lists what the call without it lists.
    Near miss: `view=mine` lists two entities that share a colour, and no word links the two.
    """

    general = False

    condition: Condition | None = None
    lifts: bool = False

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        request.conditions += [self.condition] if self.condition else []
        request.lifted |= self.lifts

    def opposite(self) -> Flag | None:
        if self.condition and (other := _OTHER_SIDE.get((self.condition.operator, self.condition.values))):
            return Flag(Condition(self.condition.pointer, *other))
        return None

    def describe(self) -> str:
        if self.condition:
            return f"keeps those whose {describe_condition(self.condition)}"
        return "lifts the default filter" if self.lifts else "changes nothing"


@dataclass(frozen=True)
class Selection(Reading):
    """A parameter names the fields to show, or those to leave out.

    Example: `_fields=title` shows `title`, and `id` as always; `omit=body` shows all the others.
    Near miss: `fields=author` adds the author to all the usual fields.
    """

    role = "fields"

    always: tuple[str, ...]
    known: tuple[str, ...]
    unsure: tuple[str, ...] = ()  # no recorded call left these out, so they too may be shown always
    omits: bool = False

    def apply(self, texts: Texts, request: ListRequest, context: EvalContext) -> None:
        named = split_at_commas(texts)
        for name in (name for name in named if name not in self.known):
            context.assume("in-doubt", f"{quoted(name)} is not a field that the recording shows.")
        for name in (name for name in self.unsure if (name in named) == self.omits):
            context.assume("in-doubt", f"No recorded call shows whether {quoted(name)} can be left out.")
        if self.omits:
            held = (cell for row in context.state.tables[request.type] for cell in row.cells)
            request.fields = tuple(name for name in dict.fromkeys([*self.known, *held]) if name not in named)
        else:
            request.fields = None if "*" in named else (*named, *self.always)

    def describe(self) -> str:
        return f"names the fields to {'leave out' if self.omits else 'show'}"


def split_at_commas(texts: Texts) -> list[str]:
    return [part.strip() for text in texts for part in text.split(",")]
