"""Playing a capture's timeline to a model.

The model's writes move the state on. Whatever else changed, the state takes from the history, so each read
tests only the operations that it depends on.
"""

from collections.abc import Sequence
from dataclasses import replace

from tracetwin.core.evidence import History, RecordedMint, Sighting, Target
from tracetwin.core.messages import Exchange, Refusal
from tracetwin.core.operation import Operation, Reply
from tracetwin.core.parts import cells_read
from tracetwin.core.schema import FACET, Schema
from tracetwin.core.state import MEMBERSHIP, Row, State
from tracetwin.core.verdict import Difference
from tracetwin.engine.run import Outcome, run
from tracetwin.gate.allowance import Allowance
from tracetwin.gate.claims import Claims
from tracetwin.gate.compare import compare, differences
from tracetwin.gate.findings import Finding, Obstacle
from tracetwin.gate.ledger import Entry, Ledger
from tracetwin.rules.fields.constant import Constant
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, equal, is_empty

_ABSENCES = (400, 403, 404, 410)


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
        self._allowances = {tool: Allowance() for tool in self._by_tool}
        self._state, self._ledger, self._claims = State(), Ledger(), Claims()

    def play(self, exchange: Exchange) -> None:
        history, ordinal = self._history, exchange.ordinal
        if ordinal in history.starts:
            self._state, self._ledger, self._claims = history.before[ordinal], Ledger(), Claims()
        aimed_at = {target.key for target in history.targets.get(ordinal, ())}
        for key in aimed_at:
            self._claims.withdraw(key)
        if ordinal not in history.targets and ordinal not in history.overlapped:
            for sighting in self._shown_by(ordinal):
                self._claims.check(sighting, history.before[ordinal].row(sighting.type, sighting.key))
        modelled: set[int] = set()
        if operations := self._by_tool.get(history.tools[ordinal]):
            if not operations[0].writes:
                self._read(exchange)
            elif exchange.answer.ok and history.targets.get(ordinal):
                modelled = self._write(exchange)
        for type, key in history.changed.get(ordinal, ()):
            if key not in modelled:
                self._follow_history(ordinal, type, key, whole=key in aimed_at)

    def _run(self, exchange: Exchange, state: State, only: Sequence[Operation] = ()) -> Outcome:
        history, ordinal = self._history, exchange.ordinal
        operations, mint = only or self._by_tool[history.tools[ordinal]], RecordedMint(history, ordinal)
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
            finding.refused = finding.refused or self._why_refused(exchange, outcome.operation, refusal)
            return set()
        if difference := next(compare(exchange.answer, outcome.answer), None):
            finding.unexplained = finding.unexplained or Obstacle.mismatch(
                "unexplained-change", ordinal, difference
            )
            return set()
        for target in targets:
            if (outcome.state.row(target.type, target.key) is None) != (target.kind == "delete"):
                for rival in self._by_tool[outcome.operation.tool]:
                    if rival.when == outcome.operation.when and not self.findings[id(rival)].contradiction:
                        self.findings[id(rival)].contradict(self._other_fate(ordinal, target))
                return set()
        self._note_call(finding, ordinal, outcome)
        finding.shows_its_target |= self._shows_its_target(exchange, outcome)
        entry, aimed_at = Entry(finding, ordinal), {target.key for target in targets}
        for other in outcome.touched:
            if other.key not in aimed_at and (old := self._state.row(other.type, other.key)):
                self._claims.add(entry, aimed_at, old, outcome.state.row(other.type, other.key))
        for target in targets:
            row = outcome.state.row(target.type, target.key)
            self._ledger.record(entry, self._state.row(target.type, target.key), row)
            self._state = self._state.with_row(target.type, target.key, row and replace(row, inferred=False))
        self._state = replace(self._state, writes=outcome.state.writes, removed=outcome.state.removed)
        return aimed_at

    def _shows_its_target(self, exchange: Exchange, outcome: Outcome) -> bool:
        """Whether a write's answer holds the entity, or the whole of a document below it."""
        body = exchange.answer.body
        facets = (value for row in outcome.touched for cell, value in row.cells.items() if cell[:1] == FACET)
        return any(len(each.cells) > 1 for each in self._shown_by(exchange.ordinal)) or (
            not is_empty(body) and any(equal(value, body) for value in facets)
        )

    def _why_refused(self, exchange: Exchange, operation: Operation, refusal: Refusal) -> Obstacle:
        """An answer can lack a value since no rule gives it, or since no read showed it."""
        ordinal, message = exchange.ordinal, f"It would refuse exchange {exchange.ordinal}: {refusal.message}"
        if refusal.code != "unknown-value":
            return Obstacle("unexplained-change", message)
        silent = replace(operation, reply=Reply(operation.reply.status, "", Constant(ABSENT)))
        after = self._run(exchange, self._state, [silent]).state
        for sighting in self._shown_by(ordinal):
            old, new = (state.row(sighting.type, sighting.key) for state in (self._state, after))
            for cell, value in sighting.cells.items() if new else ():
                held = old.cells.get(cell, ABSENT) if old else ABSENT
                if new and new.cells.get(cell) is UNKNOWN and held is not UNKNOWN:
                    return Obstacle.change(ordinal, pointers.child("", cell), held, value)
        return Obstacle(
            "unexplained-change" if operation.kind == "create" else "incomplete-entities", message
        )

    def _other_fate(self, ordinal: int, target: Target) -> Obstacle:
        """One call of a route removed its entity, and another left it there."""
        if target.kind == "delete":
            return Obstacle("contradicted", f"Exchange {ordinal} removed its entity, as other calls did not.")
        later = (each for n in range(ordinal + 1, len(self._history.exchanges)) for each in self._shown_by(n))
        shown_by = next((each.ordinal for each in later if each.key == target.key), None)
        return Obstacle.survivor(ordinal, shown_by)

    def _shown_by(self, ordinal: int) -> list[Sighting]:
        return self._history.sightings.get(ordinal, [])

    def _note_call(self, finding: Finding, ordinal: int, outcome: Outcome) -> None:
        finding.calls.append(ordinal)
        finding.assumed += outcome.assumptions[:1]

    def _read(self, exchange: Exchange) -> None:
        ordinal, sightings = exchange.ordinal, self._shown_by(exchange.ordinal)
        tells_of_the_state = exchange.answer.ok or exchange.answer.status in _ABSENCES
        if ordinal in self._history.overlapped or exchange.answer.body is UNKNOWN or not tells_of_the_state:
            return
        for sighting in sightings:
            self._learn_unknown(ordinal, sighting.type, sighting.key)
        reader = self._by_tool[self._history.tools[ordinal]][0]
        held = len(self._state.tables[reader.type]) if reader.kind == "list" else 0
        if not self._allowances[reader.tool].covers(held, len(sightings)):
            return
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
        if outcome.operation and outcome.answer.status != 501:
            finding, difference = self.findings[id(outcome.operation)], self._difference(exchange, outcome)
            if difference and (sightings or (exchange.answer.ok and outcome.operation.kind == "list")):
                finding.contradict(Obstacle.mismatch("contradicted", ordinal, difference))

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
                entry.finding.contradict(Obstacle.mismatch("contradicted", ordinal, difference))
        self._put(ours, cells)

    def _answered_with(self, entry: Entry, key: int, cell: str) -> bool:
        """A write is answerable for a field that it did not set if its answer showed that, or none."""
        shown = [each for each in self._shown_by(entry.ordinal) if each.key == key]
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
