"""The evaluation context: everything that a node may look at while one call is answered."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NoReturn, Protocol

from tracetwin.core.messages import Answer, Call, Refusal, refusing
from tracetwin.core.parts import Expression
from tracetwin.core.schema import Reference, Schema
from tracetwin.core.state import MEMBERSHIP, Row, State
from tracetwin.values import pointers
from tracetwin.values.clocks import SECOND
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, is_scalar

Dispatch = Callable[[State, Call], tuple[State, Answer]]

# Formulas follow references, and references can form a ring.
_MAX_FORMULA_DEPTH = 12


class Stop(Exception):
    """Ends a call early, and leaves the state as it was."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer


def refuse(code: str, message: str, status: int = 501) -> NoReturn:
    raise Stop(refusing(Refusal(code, message, status)))


class ValueSource:
    """Hands out what the application would generate. The gate's source hands out the recorded values."""

    # A replay moves counters on by this, to see which values follow from them.
    counter_offset = 0

    def __init__(self, seed: str = "") -> None:
        self.seed = seed

    def now(self, state: State) -> int:
        return state.clock + SECOND

    def key(self, state: State) -> int:
        return state.next_key

    def seen_cells(self, row: Row) -> JsonObject:
        """What the recording shows of a row after this call."""
        return {}

    def seen_answer(self) -> Answer | None:
        return None


class Pager(Protocol):
    """A parameter that asks for a part of a list."""

    @property
    def role(self) -> str | None: ...

    def leading_to(self, relation: str, page: Page, context: EvalContext, seen: str | None) -> str: ...


@dataclass(frozen=True)
class Page:
    """Where the rows that a list shows stand among all that its query matches."""

    total: int
    offset: int = 0
    limit: int | None = None
    shown: Sequence[Row] = ()
    following: Row | None = None  # the first row of the next page
    matching: list[Row] | None = None  # the rows of all pages, if they are all known
    fields: tuple[str, ...] | None = None  # those to show, if the call names them
    pagers: dict[str, Pager] = dataclasses.field(default_factory=dict)  # the route's, by name
    sent: tuple[str, ...] = ()  # the pagers that the call sent

    @property
    def end(self) -> int:
        return self.offset + len(self.shown)

    @property
    def has_next(self) -> bool:
        return self.end < self.total

    @property
    def index(self) -> int:
        """Which page it is, counted from 0."""
        return self.offset // self.limit if self.limit else 0

    @property
    def count(self) -> int:
        return -(-self.total // self.limit) if self.limit else min(self.total, 1)

    def pager(self, *roles: str) -> str | None:
        """The route's first parameter in one of these roles, unless the call sent another."""
        names = (name for name, reading in self.pagers.items() if reading.role in roles)
        return min(names, key=lambda name: name not in self.sent, default=None)


@dataclass(slots=True)
class EvalContext:
    schema: Schema
    state: State  # effects move it on; it is thrown away if the call stops
    call: Call
    parameters: dict[str, str]  # of the path, decoded
    value_source: ValueSource
    now: int
    infer: bool = False
    body: Json = ABSENT  # what is sent for the current target: the call's body, or one element of it
    before: Row | None = None  # the current target as the call found it
    row: Row | None = None  # and as it stands now
    rows: list[Row] = dataclasses.field(default_factory=list)  # all the targets, or a list's page
    page: Page | None = None
    element: Json = ABSENT  # the array element or offending value that an expression is about
    answered: Json = ABSENT  # the answer's body, while its headers are worked out
    assumptions: list[str] = dataclasses.field(default_factory=list)
    touched: list[Row] = dataclasses.field(default_factory=list)  # the rows stored or removed
    omitted: list[tuple[Row, str]] | None = None  # the unknown cells left out of the answer, if it may
    dispatch: Dispatch | None = None  # answers a call that this one carries
    _draws: list[None] = dataclasses.field(default_factory=list)
    _worked_out: dict[tuple[int, str], tuple[Row, State, Json]] = dataclasses.field(default_factory=dict)
    _depth: int = 0

    def assume(self, code: str, message: str) -> None:
        """Go on, as an inference, if those are served; else refuse, saying what was not shown."""
        if not self.infer:
            refuse(code, f"{message} With --infer, the twin would answer by convention.")
        self.assumptions.append(message)

    def doubt(self, message: str) -> None:
        """Assume something on which applications differ. A replay need not, since it compares."""
        if not self.is_recorded:
            self.assume("in-doubt", message)

    @property
    def is_recorded(self) -> bool:
        return self.value_source.seen_answer() is not None

    def about(self, row: Row | None) -> EvalContext:
        """The same call, turned to another row."""
        return dataclasses.replace(self, before=row, row=row)

    def evaluate_on(self, row: Row, expression: Expression) -> Json:
        outer, self.row = self.row, row
        try:
            return expression.evaluate(self)
        finally:
            self.row = outer

    def random_bytes(self, count: int) -> bytes:
        """Bytes that depend only on the seed, the call's place in the episode, and the draws before."""
        self._draws.append(None)
        place = f"{self.value_source.seed} {self.call.method} {self.state.writes} {len(self._draws)}"
        return hashlib.shake_256(place.encode()).digest(count)

    def field(self, row: Row, cell: str) -> Json:
        """A cell as a read would show it now."""
        if row.inferred and not self.assumptions:
            self.assumptions.append("It shows the effect of an inferred write.")
        if self.state.unknown and (row.type, cell) in self.state.unknown:
            return UNKNOWN
        formula = self.schema.types[row.type].formulas.get(cell)
        if formula is None:
            return row.cells.get(cell, ABSENT)
        if not formula.stores and cell in row.cells and not self.state.row(row.type, row.key):
            return row.cells[cell]  # a deleted entity is shown as it last stood
        if self._depth > _MAX_FORMULA_DEPTH:
            return UNKNOWN
        known = self._worked_out.get((row.key, cell))
        if known and known[0] is row and known[1] is self.state:
            return known[2]
        outer, self.row = self.row, row
        self._depth += 1
        try:
            value = formula.evaluate(self)
        except Stop:
            # The learner reads any cell of any row, and a formula that has no answer there must not stop it.
            if not self.is_recorded:
                raise
            value = UNKNOWN
        finally:
            self.row = outer
            self._depth -= 1
        # A row that is not stored may still be changing, and an assumption must be noted each time.
        if value is not UNKNOWN and not self.assumptions and self.state.row(row.type, row.key) is row:
            self._worked_out[row.key, cell] = row, self.state, value
        return value

    def value(self, row: Row, pointer: str) -> Json:
        steps = pointers.steps(pointer)
        held = self.field(row, steps[0])
        return held if len(steps) == 1 else pointers.get(held, pointers.tail(pointer))

    def held_before(self, pointer: str) -> Json:
        """What the target held when the call found it. A new entity held nothing."""
        return pointers.get(self.before.cells, pointer) if self.before else ABSENT

    def values(self, row: Row, pointer: str) -> list[Json]:
        return pointers.gather(self.field(row, pointers.head(pointer)), pointers.tail(pointer))

    def referents(self, reference: Reference, row: Row) -> list[Row]:
        """The rows that a row refers to."""
        table = self.state.tables[reference.target]
        addresses = (values for values in row.addresses(reference.pointers) if values is not None)
        return [found for values in addresses for found in table.find(reference.target_pointers, values)]

    def referrers(self, reference: Reference, row: Row) -> list[Row]:
        """The rows that refer to a row."""
        table = self.state.tables[reference.type]
        addresses = (values for values in row.addresses(reference.target_pointers) if values is not None)
        return [found for values in addresses for found in table.find(reference.pointers, values)]

    def knows_members(self, type: str, row: Row | None = None) -> bool:
        """Whether an answer may rest on which rows a type has, or on one of them being there."""
        if (row.inferred if row else type in self.state.inferred) and not self.assumptions:
            self.assumptions.append("It shows the effect of an inferred write.")
        return (type, MEMBERSHIP) not in self.state.unknown

    def remove(self, row: Row) -> None:
        id = row.cells.get(self.schema.types[row.type].id_field or "")
        removed = (
            self.state.removed.set((row.type, as_text(id)), None) if is_scalar(id) else self.state.removed
        )
        self.state = dataclasses.replace(self.state.remove(row), removed=removed)
        self.touched.append(row)

    def store(self, row: Row) -> Row:
        inferred = row.inferred or bool(self.assumptions)
        stored = Row(row.type, row.key, row.cells, inferred=inferred, written_at=self.now)
        self.state = self.state.put(stored)
        self.touched.append(stored)
        return stored
