"""One pass over a capture: the state that the operations have reached, and what was found so far."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from tracetwin.core.evidence import History, RecordedValues, Sighting
from tracetwin.core.messages import Answer, Call, Exchange, Refusal, refusing
from tracetwin.core.operation import Operation
from tracetwin.core.schema import Schema
from tracetwin.core.state import Row, State
from tracetwin.engine.run import Outcome, run
from tracetwin.gate.budget import Budget
from tracetwin.gate.findings import Finding
from tracetwin.gate.ledger import Entry, Ledger, changed_cells
from tracetwin.gate.side_effects import SideEffects
from tracetwin.values.data import ABSENT, UNKNOWN, JsonObject

Written = set[tuple[str, int]]  # the (type, key) of some rows


class Playback:
    """The operations' writes move its state on. Whatever else changed, it takes from the history."""

    def __init__(self, schema: Schema, operations: Sequence[Operation], history: History) -> None:
        self.findings = {id(operation): Finding(operation) for operation in operations}
        self.schema, self.history = schema, history
        self.by_tool: dict[str, list[Operation]] = {}
        for operation in operations:
            self.by_tool.setdefault(operation.tool, []).append(operation)
        self.budgets = {tool: Budget() for tool in self.by_tool}
        self.batches: dict[int, Entry] = {}  # by the ordinal of each call that one carried
        self.state, self.ledger, self.side_effects = State(), Ledger(), SideEffects()

    def start_at(self, ordinal: int) -> None:
        """Each capture begins with a state of its own."""
        self.state, self.ledger, self.side_effects = self.history.before[ordinal], Ledger(), SideEffects()

    def run(self, exchange: Exchange, state: State, carried: list[int] | None = None) -> Outcome:
        """`carried` is given the ordinals of the calls in a batch, which follow it in the timeline."""
        history, ordinal = self.history, exchange.ordinal
        following = count(ordinal + 1)

        def dispatch(state: State, call: Call) -> tuple[State, Answer]:
            inner = history.exchanges[min(next(following), len(history.exchanges) - 1)]
            if carried is None or inner.call != call or history.tools[inner.ordinal] not in self.by_tool:
                return state, refusing(Refusal("write-withheld", "No operation takes it."))
            carried.append(inner.ordinal)
            outcome = self.run(inner, state)
            return outcome.state, outcome.answer

        operations, parameters = self.by_tool[history.tools[ordinal]], history.parameters[ordinal]
        value_source = RecordedValues(history, ordinal)
        return run(
            self.schema,
            operations,
            state,
            exchange.call,
            parameters,
            value_source,
            infer=True,
            dispatch=dispatch,
        )

    def shown_by(self, ordinal: int) -> list[Sighting]:
        return self.history.sightings.get(ordinal, [])

    def learn_unknown(self, ordinal: int, type: str, key: int) -> None:
        """Fill in what the model does not claim to know, so that the rest can be checked."""
        ours, theirs = self.state.row(type, key), self.history.before[ordinal].row(type, key)
        if ours and theirs and ours is not theirs and UNKNOWN in ours.cells.values():
            unknown = (cell for cell, value in ours.cells.items() if value is UNKNOWN)
            self.put(ours, ours.cells | {cell: theirs.cells.get(cell, ABSENT) for cell in unknown})

    def learn_earlier_changes(self, ordinal: int) -> None:
        """Take over what a write's answer is the first to show, if the history lays it to another write."""
        for sighting in self.shown_by(ordinal):
            left = self.history.outcomes.get((ordinal, sighting.key), {})
            earlier = {cell: value for cell, value in sighting.cells.items() if left.get(cell) is UNKNOWN}
            if earlier and (ours := self.state.row(sighting.type, sighting.key)):
                self.put(ours, ours.cells | earlier)

    def follow_history(self, ordinal: int, type: str, key: int, *, whole: bool) -> None:
        old, new = self.history.before[ordinal].row(type, key), self.history.after[ordinal].row(type, key)
        ours = self.state.row(type, key)
        if whole or old is None or new is None or ours is None:
            self.state = self.state.with_row(type, key, new)
            self.ledger.forget(key)
        else:
            changed = changed_cells(old, new)
            self.put(ours, ours.cells | {cell: new.cells.get(cell, ABSENT) for cell in changed})
            self.ledger.forget_cells(key, changed)

    def put(self, row: Row, cells: JsonObject) -> None:
        present = {cell: value for cell, value in cells.items() if value is not ABSENT}
        self.state = self.state.put(replace(row, cells=present))
