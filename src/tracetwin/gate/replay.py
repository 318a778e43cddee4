"""Playing a capture's timeline to a model.

The model's writes move the state on. Whatever else changed, the state takes from the history, so each read
tests only the operations that it depends on.
"""

from collections.abc import Sequence
from dataclasses import replace

from tracetwin.core.evidence import History, RecordedMint, Sighting
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation
from tracetwin.core.parts import cells_read
from tracetwin.core.schema import Schema
from tracetwin.core.state import MEMBERSHIP, Row, State
from tracetwin.core.verdict import Difference
from tracetwin.engine.run import Outcome, run
from tracetwin.gate.compare import compare, differences
from tracetwin.gate.findings import Finding, Obstacle
from tracetwin.gate.ledger import Entry, Ledger
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, equal


def replay(schema: Schema, operations: Sequence[Operation], history: History) -> list[Finding]:
    """What the capture shows of each operation, in their order."""
    gate = _Gate(schema, operations, history)
    for exchange in history.exchanges:
        gate.play(exchange)
    return list(gate.findings.values())


class _Gate:
    def __init__(self, schema: Schema, operations: Sequence[Operation], history: History) -> None:
        self.findings = {id(operation): Finding(operation) for operation in operations}
        self._schema, self._history = schema, history
        self._by_tool: dict[str, list[Operation]] = {}
        for operation in operations:
            self._by_tool.setdefault(operation.tool, []).append(operation)
        self._state, self._ledger = State(), Ledger()

    def play(self, exchange: Exchange) -> None:
        history, ordinal = self._history, exchange.ordinal
        if ordinal in history.starts:
            self._state, self._ledger = history.before[ordinal], Ledger()
        modelled: set[int] = set()
        if operations := self._by_tool.get(history.tools[ordinal]):
            if not operations[0].writes:
                self._read(exchange)
            elif exchange.answer.ok and history.targets.get(ordinal):
                modelled = self._write(exchange)
        aimed_at = {target.key for target in history.targets.get(ordinal, ())}
        for type, key in history.changed.get(ordinal, ()):
            if key not in modelled:
                self._follow_history(ordinal, type, key, whole=key in aimed_at)

    def _run(self, exchange: Exchange, state: State) -> Outcome:
        history, ordinal = self._history, exchange.ordinal
        operations, mint = self._by_tool[history.tools[ordinal]], RecordedMint(history, ordinal)
        return run(
            self._schema, operations, state, exchange.call, history.parameters[ordinal], mint, infer=True
        )

    def _write(self, exchange: Exchange) -> set[int]:
        """Apply a write, and give the keys of the rows that now stand as the model has them."""
        ordinal, targets = exchange.ordinal, self._history.targets[exchange.ordinal]
        for target in targets:
            self._learn_unknown(ordinal, target.type, target.key)
        outcome = self._run(exchange, self._state)
        if outcome.operation is None:
            return set()
        finding = self.findings[id(outcome.operation)]
        if refusal := outcome.answer.refusal:
            reason = "incomplete-entities" if refusal.code == "unknown-value" else "unexplained-change"
            finding.refused = finding.refused or Obstacle(
                reason, f"It would refuse exchange {ordinal}: {refusal.message}"
            )
            return set()
        if difference := next(compare(exchange.answer, outcome.answer), None):
            finding.unexplained = finding.unexplained or Obstacle.mismatch(
                "unexplained-change", ordinal, difference
            )
            return set()
        self._note_call(finding, ordinal, outcome)
        finding.shows_its_target |= any(
            len(each.cells) > 1 for each in self._history.sightings.get(ordinal, ())
        )
        entry = Entry(finding, ordinal)
        for target in targets:
            row = outcome.state.row(target.type, target.key)
            self._ledger.record(entry, self._state.row(target.type, target.key), row)
            self._state = self._state.with_row(target.type, target.key, row and replace(row, inferred=False))
        self._state = replace(self._state, writes=outcome.state.writes, removed=outcome.state.removed)
        return {target.key for target in targets}

    def _note_call(self, finding: Finding, ordinal: int, outcome: Outcome) -> None:
        finding.calls.append(ordinal)
        finding.assumed += outcome.assumptions[:1]

    def _read(self, exchange: Exchange) -> None:
        ordinal, sightings = exchange.ordinal, self._history.sightings.get(exchange.ordinal, [])
        if ordinal in self._history.overlapped or exchange.answer.body is UNKNOWN:
            return
        for sighting in sightings:
            self._learn_unknown(ordinal, sighting.type, sighting.key)
        outcome = self._run(exchange, self._state)
        if outcome.operation is None or outcome.answer.status == 501:
            return
        if self._difference(exchange, outcome) is None:
            self._note_call(self.findings[id(outcome.operation)], ordinal, outcome)
            self._confirm(exchange, outcome, sightings)
            return
        for sighting in sightings:
            self._blame(ordinal, sighting, outcome.operation)
        outcome = self._run(exchange, self._history.before[ordinal])
        if outcome.operation and outcome.answer.status != 501 and sightings:
            finding, difference = self.findings[id(outcome.operation)], self._difference(exchange, outcome)
            if difference:
                finding.contradiction = finding.contradiction or Obstacle.mismatch(
                    "contradicted", ordinal, difference
                )

    def _difference(self, exchange: Exchange, outcome: Outcome) -> Difference | None:
        if not exchange.answer.ok or exchange.answer.body is None:
            absent = not outcome.answer.ok or outcome.answer.body is None
            return None if absent else Difference("status", exchange.answer.status, outcome.answer.status)
        return next(compare(exchange.answer, outcome.answer), None)

    def _confirm(self, exchange: Exchange, outcome: Outcome, sightings: list[Sighting]) -> None:
        for sighting in sightings:
            type = self._schema.types[sighting.type]
            through_formulas = (
                cells_read([type.formulas.get(cell) for cell in sighting.cells]) if type.formulas else []
            )
            for cell, entry in self._ledger.writers(sighting.key).items():
                shown = cell == MEMBERSHIP or cell in sighting.cells or cell in through_formulas
                if shown and cell not in type.volatile:
                    entry.confirm(exchange.ordinal)
        assert outcome.operation
        for row, entry in self._ledger.removed:
            # The read shows a delete if it would be answered otherwise with the row still there.
            if row.type == outcome.operation.type and not entry.checks:
                otherwise = self._run(exchange, self._state.put(row))
                if self._difference(exchange, otherwise) and otherwise.answer.status != 501:
                    entry.confirm(exchange.ordinal)

    def _blame(self, ordinal: int, sighting: Sighting, reader: Operation) -> None:
        ours, theirs = (
            state.row(sighting.type, sighting.key) for state in (self._state, self._history.before[ordinal])
        )
        if ours is None or theirs is None:
            return
        writers, latest = self._ledger.writers(sighting.key), self._ledger.latest(sighting.key)
        cells = dict(ours.cells)
        for cell in sighting.cells:
            recorded, served = theirs.cells.get(cell, ABSENT), ours.cells.get(cell, ABSENT)
            if (difference := next(differences(recorded, served, pointers.child("", cell)), None)) is None:
                continue
            cells[cell] = recorded
            answerable = latest and (reader.kind != "item" or self._answered_with(latest, sighting.key, cell))
            if entry := writers.get(cell) or (latest if answerable else None):
                finding = entry.finding
                finding.contradiction = finding.contradiction or Obstacle.mismatch(
                    "contradicted", ordinal, difference
                )
        self._put(ours, cells)

    def _answered_with(self, entry: Entry, key: int, cell: str) -> bool:
        """Whether a write is answerable for a field that it did not set: its answer showed it, or showed none."""
        shown = [each for each in self._history.sightings.get(entry.ordinal, ()) if each.key == key]
        return not shown or cell in shown[0].cells

    def _learn_unknown(self, ordinal: int, type: str, key: int) -> None:
        """Fill in what the model does not claim to know, so that the rest can be checked."""
        ours, theirs = self._state.row(type, key), self._history.before[ordinal].row(type, key)
        if ours and theirs and ours is not theirs and UNKNOWN in ours.cells.values():
            self._put(
                ours, {c: theirs.cells.get(c, ABSENT) if v is UNKNOWN else v for c, v in ours.cells.items()}
            )

    def _follow_history(self, ordinal: int, type: str, key: int, *, whole: bool) -> None:
        old, new = self._history.before[ordinal].row(type, key), self._history.after[ordinal].row(type, key)
        ours = self._state.row(type, key)
        if whole or old is None or new is None or ours is None:
            self._state = self._state.with_row(type, key, new)
            self._ledger.forget(key)
        else:
            cells = dict.fromkeys([*old.cells, *new.cells])
            changed = (
                cell for cell in cells if not equal(old.cells.get(cell, ABSENT), new.cells.get(cell, ABSENT))
            )
            self._put(ours, ours.cells | {cell: new.cells.get(cell, ABSENT) for cell in changed})

    def _put(self, row: Row, cells: dict[str, object]) -> None:
        self._state = self._state.put(replace(row, cells={c: v for c, v in cells.items() if v is not ABSENT}))
