"""All that `build` learns."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property

from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation
from tracetwin.core.route import Route
from tracetwin.core.schema import Schema
from tracetwin.core.state import Row, State
from tracetwin.core.verdict import Verdict
from tracetwin.routes import Router
from tracetwin.values.data import UNKNOWN, canonical, dumps

# What a state document spends on one entity besides its fields, at most.
_ENTITY_OVERHEAD_BYTES = 256


@dataclass(frozen=True)
class Recording:
    """A recorded read that may be repeated, for as long as no write has touched what it shows."""

    ordinal: int
    depends_on: tuple[str, ...] = ()  # types


@dataclass(frozen=True)
class Model:
    origin: str
    write_clock: int
    routes: tuple[Route, ...]
    schema: Schema
    operations: tuple[Operation, ...]
    verdicts: tuple[Verdict, ...]  # one for each route
    rows: tuple[Row, ...]  # the initial state
    recordings: tuple[Recording, ...]
    exchanges: tuple[Exchange, ...]
    left_out: dict[str, int] = field(default_factory=dict)
    scrubbed: dict[str, int] = field(default_factory=dict)

    @cached_property
    def router(self) -> Router:
        return Router(self.routes)

    @cached_property
    def route_of(self) -> dict[str, Route]:
        return {route.tool: route for route in self.routes}

    @cached_property
    def verdict_of(self) -> dict[str, Verdict]:
        return {verdict.tool: verdict for verdict in self.verdicts}

    @cached_property
    def operations_of(self) -> dict[str, list[Operation]]:
        by_tool: dict[str, list[Operation]] = {route.tool: [] for route in self.routes}
        for operation in self.operations:
            by_tool[operation.tool].append(operation)
        return by_tool

    @cached_property
    def recording_at(self) -> dict[int, Recording]:
        return {recording.ordinal: recording for recording in self.recordings}

    @cached_property
    def initial(self) -> State:
        state = State.of(self.schema.types, self.rows, self.write_clock)
        return replace(state, size=sum(map(size_of, self.rows)))

    @cached_property
    def evidence_id(self) -> str:
        known = [[row.type, {n: v for n, v in row.cells.items() if v is not UNKNOWN}] for row in self.rows]
        return hashlib.sha256(canonical(known)).hexdigest()


def size_of(row: Row | None) -> int:
    """About how many bytes a row takes in a state document."""
    if row is None:
        return 0
    known = {name: None if value is UNKNOWN else value for name, value in row.cells.items()}
    return len(dumps(known).encode()) + _ENTITY_OVERHEAD_BYTES
