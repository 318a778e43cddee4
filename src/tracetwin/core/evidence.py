"""What a recording shows, arranged for the rules that learn from it."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

from tracetwin.core.context import EvalContext, Stop, ValueSource
from tracetwin.core.messages import Answer, Exchange
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.core.schema import EntityType, Schema
from tracetwin.core.state import Row, State
from tracetwin.values.data import UNKNOWN, Json, JsonObject

Purpose = Literal["create", "update", "formula", "reply"]
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Sighting:
    """What one answer showed of one row. A cell that its view could have shown and did not is ABSENT."""

    type: str
    key: int
    cells: JsonObject
    ordinal: int
    position: int = 0  # in its list


@dataclass(frozen=True)
class Target:
    """A row that a recorded write was aimed at."""

    type: str
    key: int
    kind: str  # "create", "update" or "delete"
    body: Json  # the part of the request that was meant for it


@dataclass(frozen=True)
class Drift:
    """A change that a read revealed, to a row that no write in between was aimed at."""

    type: str
    key: int
    cell: str  # MEMBERSHIP if the row came or went
    old: Json
    new: Json
    suspects: tuple[int, ...]  # the writes in between; the likeliest is first
    shown_by: int


@dataclass
class History:
    """The application's state through a capture, as well as its answers show it. No rule had a part in it."""

    exchanges: Sequence[Exchange]
    parameters: list[dict[str, str]]  # of each exchange's path
    tools: list[str]  # of each exchange
    starts: tuple[int, ...]  # the first ordinal of each capture; no two captures share a row
    # The state before and after each exchange, and the (type, key) of the rows that differ.
    before: list[State] = field(default_factory=list)
    after: list[State] = field(default_factory=list)
    changed: dict[int, list[tuple[str, int]]] = field(default_factory=dict)
    # Of each type, every row that there ever was, as it first stood.
    rows: dict[str, list[Row]] = field(default_factory=dict)
    # What each answer showed, in its order.
    sightings: dict[int, list[Sighting]] = field(default_factory=dict)
    # The aims of each write that may have changed something; none if they are not known.
    targets: dict[int, list[Target]] = field(default_factory=dict)
    # By (write, key), the cells that answers show the write to have left.
    outcomes: dict[tuple[int, int], JsonObject] = field(default_factory=dict)
    drifts: list[Drift] = field(default_factory=list)
    # The reads that ran at the same time as a write to what they show.
    overlapped: set[int] = field(default_factory=set)
    # The exchanges that showed each clock, UUID and token.
    shown_by: dict[Json, list[int]] = field(default_factory=dict)
    # Of each type, the names of the members that its writes sent, and that its creates sent.
    sent: dict[str, set[str]] = field(default_factory=dict)
    created_with: dict[str, set[str]] = field(default_factory=dict)

    @cached_property
    def writes(self) -> list[int]:
        return sorted(self.targets)

    def writes_between(self, first: int, last: int) -> list[int]:
        """The writes after one exchange and before another."""
        return self.writes[bisect_right(self.writes, first) : bisect_left(self.writes, last)]

    def capture_of(self, ordinal: int) -> int:
        return bisect_right(self.starts, ordinal) - 1

    def first_shown(self, value: Json, ordinal: int) -> int:
        """The first exchange of the same capture to show a value, or else the one given."""
        shown_by = self.shown_by.get(value, [])
        index = bisect_left(shown_by, self.starts[self.capture_of(ordinal)])
        return min(shown_by[index], ordinal) if index < len(shown_by) else ordinal

    def is_quiet(self, first: int, last: int) -> bool:
        """Whether nothing can have changed from one exchange to another."""
        same_capture = self.capture_of(first) == self.capture_of(last)
        return same_capture and bisect_left(self.writes, first) == bisect_right(self.writes, last)

    def context(self, schema: Schema, ordinal: int, *, after: bool = False) -> EvalContext:
        """The context of a recorded call, before or after its effect."""
        call, value_source = self.exchanges[ordinal].call, RecordedValues(self, ordinal)
        state = (self.after if after else self.before)[ordinal]
        parameters = self.parameters[ordinal]
        return EvalContext(
            schema, state, call, parameters, value_source, value_source.now(state), infer=True, body=call.body
        )


class RecordedValues(ValueSource):
    """Hands out what the application made up in one recorded call."""

    def __init__(self, history: History, ordinal: int) -> None:
        super().__init__(str(ordinal))
        self._history, self._ordinal = history, ordinal

    def now(self, state: State) -> int:
        return self._history.exchanges[self._ordinal].started

    def key(self, state: State) -> int:
        targets = self._history.targets.get(self._ordinal, ())
        born = (
            target.key
            for target in targets
            if target.kind == "create" and not state.row(target.type, target.key)
        )
        return next(born, max(state.next_key, self._history.after[-1].next_key))

    def seen_cells(self, row: Row) -> JsonObject:
        return self._history.outcomes.get((self._ordinal, row.key), {})

    def seen_answer(self) -> Answer:
        return self._history.exchanges[self._ordinal].answer


@dataclass(frozen=True)
class Example:
    context: EvalContext
    value: Json
    ordinal: int

    def outcome(self, expression: Expression) -> Json:
        try:
            return expression.evaluate(self.context, self.value)
        except Stop as stop:
            return stop  # equal to no value: the application did answer


@dataclass(frozen=True)
class RecordedCall:
    """One recorded call of an operation, on one target."""

    exchange: Exchange
    context: (
        EvalContext  # the state that the call found; `before` is its target then, and `row` as it was left
    )
    after: Row | None = None  # the target as the call left it, even if it then removed it


@dataclass(frozen=True)
class WriteEvidence:
    """All that the recording shows of one operation."""

    route: Route
    operation: Operation  # as far as it is learned
    schema: Schema
    history: History
    assignments: dict[str, Expression]  # the rule for each cell of its target that it changes
    cases: list[RecordedCall]  # the calls that succeeded
    rejections: list[
        RecordedCall
    ]  # the calls that the application turned down, though their target was there
    drifts: list[Drift]  # changes elsewhere, for which one of the cases is the likeliest cause
    explain: Callable[[Purpose, str, list[Example], EntityType | None], Expression | None]
    siblings: list[WriteEvidence] = field(default_factory=list)  # of all write operations, for analogies
    memo: dict[Hashable, Any] = field(default_factory=dict)  # what rules have worked out from it

    @property
    def type(self) -> EntityType:
        return self.schema.types[self.operation.type]

    @property
    def of_the_same_type(self) -> list[WriteEvidence]:
        return [sibling for sibling in self.siblings if sibling.operation.type == self.operation.type]

    def shared(self, work_out: Callable[..., _Result], *arguments: Hashable) -> _Result:
        """What a function gives for the evidence, where that is the same for all siblings."""
        memo, key = self.siblings[0].memo, (work_out, *arguments)
        if key not in memo:
            memo[key] = work_out(self, *arguments)
        result: _Result = memo[key]
        return result

    def held(self, cell: str) -> list[Json]:
        """What a cell first held, in each row of the type that is known to have it."""
        values = (row.cells.get(cell, UNKNOWN) for row in self.history.rows[self.operation.type])
        return [value for value in values if value is not UNKNOWN]
