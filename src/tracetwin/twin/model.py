"""All that `build` learns."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property

import msgspec

from tracetwin.capture.headers import tunnelled_method
from tracetwin.capture.variants import choosing_headers_of
from tracetwin.core.messages import Exchange, SlashRedirect
from tracetwin.core.operation import Operation
from tracetwin.core.parts import members_read
from tracetwin.core.route import Route
from tracetwin.core.schema import Schema
from tracetwin.core.state import Row, State
from tracetwin.core.verdict import Verdict
from tracetwin.routes import Router
from tracetwin.routes.logins import credential_members, find_logins
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, canonical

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
    revalidating: tuple[str, ...] = ()  # the tools that were recorded to answer 304
    former_routes: tuple[Route, ...] = ()  # tools of release 0.1 that are no longer listed, and still work
    slash_redirects: tuple[SlashRedirect, ...] = ()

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
    def tunnels_methods(self) -> bool:
        """Whether the application was seen to take a method from a header."""
        return any(tunnelled_method(exchange.call.headers) for exchange in self.exchanges)

    @cached_property
    def choosing_headers(self) -> frozenset[str]:
        """The request headers that were seen to choose an answer."""
        return frozenset(name for exchange in self.exchanges for name in choosing_headers_of(exchange.call))

    @cached_property
    def credentials_of(self) -> dict[str, list[str]]:
        """The members of each tool's body that hold a credential. One whose value is used is data."""
        logins, by_tool = find_logins(self.routes, self.exchanges), {}
        for route in self.routes:
            recorded = [self.exchanges[ordinal] for ordinal in route.ordinals]
            found = credential_members(recorded, of_login=route.tool in logins)
            operations = self.operations_of[route.tool] if found else []
            used = members_read(operations)
            if any(operation.kind.startswith("handled") for operation in operations):
                used.append("")  # an override may look at anything
            by_tool[route.tool] = [
                at for at in found if not any(pointers.within(at, member) for member in used)
            ]
        return by_tool

    @cached_property
    def types_listed_by_last_write(self) -> set[str]:
        return {
            operation.type
            for operation in self.operations
            if any(order.by_last_write for order in operation.address.usual_orders())
        }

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
    return len(msgspec.json.encode(row.cells)) + _ENTITY_OVERHEAD_BYTES
