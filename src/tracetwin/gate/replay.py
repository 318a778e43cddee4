"""The one judge: it plays a capture to the operations, and edits none of them.

The operations' writes move the state on. Whatever else changed, the state takes from the history, so each
read tests only the operations that it depends on.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from tracetwin.core.evidence import History, RecordedValues, Sighting, Target
from tracetwin.core.messages import Answer, Call, Exchange, Refusal, refusing
from tracetwin.core.operation import Operation
from tracetwin.core.parts import cells_read
from tracetwin.core.schema import FACET, Schema
from tracetwin.core.state import MEMBERSHIP, Row, State
from tracetwin.core.verdict import Difference
from tracetwin.engine.run import Outcome, run
from tracetwin.gate.budget import Budget
from tracetwin.gate.compare import compare, differences
from tracetwin.gate.findings import Finding, Miss, Obstacle
from tracetwin.gate.ledger import Entry, Ledger, changed_cells
from tracetwin.gate.side_effects import SideEffects
from tracetwin.language.links import copies_in, id_member, source_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, JsonObject, equal, is_empty

_ABSENCES = (400, 403, 404, 410)
_MAX_ROUNDS = 5

Written = set[tuple[str, int]]  # the (type, key) of some rows


def replay(
    schema: Schema,
    operations: Sequence[Operation],
    history: History,
    amended: Callable[[Finding], Operation | None],
) -> list[Finding]:
    """What the capture shows of each operation.

    Writes that take the same calls are rivals, and the first is played. One that fails gives way to the next,
    and what `amended` proposes in its place joins them last.
    """
    failed: list[Finding] = []
    groups = _rivals(operations)
    for rounds_left in reversed(range(_MAX_ROUNDS)):
        gate = _Gate(schema, [rivals[0] for rivals in groups], history)
        for exchange in history.exchanges:
            gate.play(exchange)
        beaten = []
        for rivals in groups if rounds_left else ():
            finding = gate.findings[id(rivals[0])]
            if successors := _successors(finding, rivals[1:], amended):
                rivals[:] = successors
                beaten.append(finding)
        if not beaten:
            break
        failed += [replace(finding, is_beaten=True) for finding in beaten]
    return [*failed, *gate.findings.values()]


def _successors(
    finding: Finding, rivals: list[Operation], amended: Callable[[Finding], Operation | None]
) -> list[Operation]:
    if not (finding.operation.writes and finding.failed):
        return []
    amendment = [operation for operation in [amended(finding)] if operation]
    # One that is nearly always right gives way only to its own amendment.
    if finding.calls and not finding.objections:
        return amendment and [*amendment, *rivals]
    return [*rivals, *amendment]


def _rivals(operations: Sequence[Operation]) -> list[list[Operation]]:
    groups: dict[object, list[Operation]] = {}
    for operation in operations:
        takes = (operation.tool, repr(operation.when)) if operation.writes else id(operation)
        groups.setdefault(takes, []).append(operation)
    return list(groups.values())


class _Gate:
    def __init__(self, schema: Schema, operations: Sequence[Operation], history: History) -> None:
        self.findings = {id(operation): Finding(operation) for operation in operations}
        self._schema, self._history = schema, history
        self._by_tool: dict[str, list[Operation]] = {}
        for operation in operations:
            self._by_tool.setdefault(operation.tool, []).append(operation)
        self._budgets = {tool: Budget() for tool in self._by_tool}
        self._batches: dict[int, Entry] = {}  # by the ordinal of each call that one carried
        self._state, self._ledger, self._side_effects = State(), Ledger(), SideEffects()

    def play(self, exchange: Exchange) -> None:
        history, ordinal = self._history, exchange.ordinal
        if ordinal in history.starts:
            self._state, self._ledger, self._side_effects = history.before[ordinal], Ledger(), SideEffects()
        aimed_at = {target.key for target in history.targets.get(ordinal, ())}
        for key in aimed_at:
            self._side_effects.withdraw(key)
        if ordinal not in history.targets and ordinal not in history.overlapped:
            for sighting in self._shown_by(ordinal):
                self._side_effects.check(sighting, history.before[ordinal].row(sighting.type, sighting.key))
        written: Written = set()
        if operations := self._by_tool.get(history.tools[ordinal]):
            if not operations[0].writes:
                self._read(exchange)
            elif exchange.succeeded:
                written = self._write(exchange)
        for type, key in history.changed.get(ordinal, ()):
            if (type, key) not in written:
                self._follow_history(ordinal, type, key, whole=key in aimed_at)

    def _run(self, exchange: Exchange, state: State, carried: list[int] | None = None) -> Outcome:
        """`carried` is given the ordinals of the calls in a batch, which follow it in the timeline."""
        history, ordinal = self._history, exchange.ordinal
        following = count(ordinal + 1)

        def dispatch(state: State, call: Call) -> tuple[State, Answer]:
            inner = history.exchanges[min(next(following), len(history.exchanges) - 1)]
            if carried is None or inner.call != call or history.tools[inner.ordinal] not in self._by_tool:
                return state, refusing(Refusal("write-withheld", "No operation takes it."))
            carried.append(inner.ordinal)
            outcome = self._run(inner, state)
            return outcome.state, outcome.answer

        operations, parameters = self._by_tool[history.tools[ordinal]], history.parameters[ordinal]
        value_source = RecordedValues(history, ordinal)
        return run(
            self._schema,
            operations,
            state,
            exchange.call,
            parameters,
            value_source,
            infer=True,
            dispatch=dispatch,
        )

    def _shown_by(self, ordinal: int) -> list[Sighting]:
        return self._history.sightings.get(ordinal, [])

    # Writes

    def _write(self, exchange: Exchange) -> Written:
        """Play a write, and return the rows that now stand as it left them."""
        ordinal, carried = exchange.ordinal, list[int]()
        targets = self._history.targets.get(ordinal, [])
        for target in targets:
            self._learn_unknown(ordinal, target.type, target.key)
        self._learn_earlier_changes(ordinal)
        outcome = self._run(exchange, self._state, carried)
        if outcome.operation is None or not (targets or carried or outcome.touched or outcome.answer.refusal):
            return set()
        finding = self.findings[id(outcome.operation)]
        if not self._answers_as_recorded(exchange, outcome, finding):
            return set()
        entry = Entry(finding, ordinal, self._batches.get(ordinal))
        if carried:
            finding.note_call(ordinal, outcome.assumptions, shows_its_target=True)
            self._batches |= dict.fromkeys(carried, entry)
            return set()
        written = {(target.type, target.key) for target in targets} or {
            (row.type, row.key) for row in outcome.touched if row.type == outcome.operation.type
        }
        misses = (self._missed_target(ordinal, target, outcome) for target in targets)
        if miss := next(filter(None, misses if targets else self._missed_rows(ordinal, outcome)), None):
            entry.contradict(miss)
            return set()
        shown = not targets or self._shows_its_target(exchange, outcome)
        finding.note_call(ordinal, outcome.assumptions, shows_its_target=shown)
        self._commit(entry, outcome, written)
        return written

    def _answers_as_recorded(self, exchange: Exchange, outcome: Outcome, finding: Finding) -> bool:
        """A member that the answer leaves out, since its value is unknown, costs only that member."""
        ordinal = exchange.ordinal
        if refusal := outcome.answer.refusal:
            explanation = f"It would refuse exchange {ordinal}: {refusal.message}"
            finding.refused = finding.refused or Obstacle("unexplained-change", explanation)
            return False
        for difference in compare(exchange.answer, outcome.answer):
            if not (outcome.omitted and difference.served is ABSENT):
                mismatch = Obstacle.mismatch("unexplained-change", ordinal, difference)
                cells = self._wrong_cells(ordinal, outcome) if outcome.touched else ()
                formulas = self._formulas_of(finding.operation.type)
                is_derived = not formulas.isdisjoint(pointers.steps(difference.pointer))
                finding.misses += [Miss(ordinal, mismatch, cell) for cell in cells] or [
                    Miss(ordinal, mismatch, is_in_a_formula=is_derived)
                ]
                return False
        if outcome.omitted:
            finding.omitted.update(cell for _, cell in outcome.omitted)
            finding.incomplete = finding.incomplete or self._why_omitted(ordinal, outcome)
        return True

    def _formulas_of(self, type: str) -> set[str]:
        """The cells that no write sets."""
        formulas = self._schema.types[type].formulas if type in self._schema.types else {}
        return {cell for cell, formula in formulas.items() if not formula.stores}

    def _wrong_cells(self, ordinal: int, outcome: Outcome) -> Iterator[str]:
        """The stored cells of its targets that a write's own answer shows otherwise."""
        for sighting in self._shown_by(ordinal):
            row = outcome.state.row(sighting.type, sighting.key)
            id_field = self._schema.types[sighting.type].id_field
            for cell, left in self._history.outcomes.get((ordinal, sighting.key), {}).items():
                ours = row.cells.get(cell, ABSENT) if row else UNKNOWN
                is_claimed = cell in sighting.cells and cell != id_field and ours is not UNKNOWN
                if is_claimed and any(differences(left, ours)):
                    yield cell

    def _why_omitted(self, ordinal: int, outcome: Outcome) -> Obstacle:
        """An answer lacks a value either because no rule gives it, or because no read showed it."""
        row, cell = outcome.omitted[0]
        old, pointer = self._state.row(row.type, row.key), pointers.child("", cell)
        held = old.cells.get(cell, ABSENT) if old else ABSENT
        if held is UNKNOWN:
            return Obstacle.unread(ordinal, pointer)
        shown = self._history.outcomes.get((ordinal, row.key), {}).get(cell, UNKNOWN)
        # Of an object, the member at fault was not sent, and is neither as it was nor as another entity's.
        another = old or next(iter(self._state.tables[row.type]), row)
        sent = [value for _, value in pointers.leaves(self._history.exchanges[ordinal].call.body)]
        for at, value in pointers.leaves(shown, arrays=False) if isinstance(shown, dict) else ():
            if value not in sent and value != pointers.get(another.cells, pointer + at):
                return Obstacle.change(ordinal, pointer + at, pointers.get(held, at), value)
        return Obstacle.change(ordinal, pointer, held, shown)

    def _missed_target(self, ordinal: int, target: Target, outcome: Outcome) -> Obstacle | None:
        """Whether the operation removes an entity that the application kept, or the other way round."""
        if (outcome.state.row(target.type, target.key) is None) == (target.kind == "delete"):
            return None
        if target.kind == "delete":
            return Obstacle("contradicted", f"Exchange {ordinal} removed its entity, as other calls did not.")
        later = range(ordinal + 1, len(self._history.exchanges))
        showing = (read for read in later if any(seen.key == target.key for seen in self._shown_by(read)))
        return Obstacle.survivor(ordinal, next(showing, None))

    def _missed_rows(self, ordinal: int, outcome: Outcome) -> Iterator[Obstacle]:
        """The rows that changed as the targets of a write did, though it passed them over."""
        touched = {row.key for row in outcome.touched}
        changes = {
            (row.type, cell)
            for row in outcome.touched
            for cell in changed_cells(
                self._state.row(row.type, row.key), outcome.state.row(row.type, row.key)
            )
        }
        for drift in self._history.drifts:
            is_due_to_it = drift.suspects[:1] == (ordinal,) and (drift.type, drift.cell) in changes
            if is_due_to_it and drift.key not in touched:
                yield Obstacle.side_effect(drift)

    def _shows_its_target(self, exchange: Exchange, outcome: Outcome) -> bool:
        """Whether a write's answer holds the entity, or the whole of a document below it."""
        body = exchange.answer.body
        facets = (value for row in outcome.touched for cell, value in row.cells.items() if cell[:1] == FACET)
        return any(len(sighting.cells) > 1 for sighting in self._shown_by(exchange.ordinal)) or (
            not is_empty(body) and any(equal(value, body) for value in facets)
        )

    def _commit(self, entry: Entry, outcome: Outcome, written: Written) -> None:
        keys = {key for _, key in written}
        for other in outcome.touched:
            if other.key not in keys and (old := self._state.row(other.type, other.key)):
                self._side_effects.add(entry, keys, old, outcome.state.row(other.type, other.key))
        for type, key in sorted(written):
            row = outcome.state.row(type, key)
            self._ledger.record(entry, self._state.row(type, key), row)
            self._state = self._state.with_row(type, key, row and replace(row, inferred=False))
        self._state = replace(self._state, writes=outcome.state.writes, removed=outcome.state.removed)

    # Reads

    def _read(self, exchange: Exchange) -> None:
        ordinal, sightings = exchange.ordinal, self._shown_by(exchange.ordinal)
        is_lasting = exchange.answer.ok or (exchange.is_rejection and exchange.answer.status < 500)
        if ordinal in self._history.overlapped or exchange.answer.body is UNKNOWN or not is_lasting:
            return
        for sighting in sightings:
            self._learn_unknown(ordinal, sighting.type, sighting.key)
        reader = self._by_tool[self._history.tools[ordinal]][0]
        held = len(self._state.tables[reader.type]) if reader.kind == "list" else 0
        if not self._budgets[reader.tool].covers(held, len(sightings)):
            return
        outcome = self._run(exchange, self._state)
        if outcome.operation is None or outcome.answer.status == 501:
            return
        if _difference(exchange, outcome) is None:
            self.findings[id(outcome.operation)].note_call(ordinal, outcome.assumptions)
            self._confirm(exchange, outcome.operation, sightings)
        else:
            for sighting in sightings:
                self._blame_writes(ordinal, sighting, outcome.operation)
        if any(compare(exchange.answer, outcome.answer)):
            self._blame_read(exchange)

    def _confirm(self, exchange: Exchange, reader: Operation, sightings: list[Sighting]) -> None:
        for sighting in sightings:
            type = self._schema.types[sighting.type]
            formulas = [type.formulas.get(cell) for cell in sighting.cells] if type.formulas else []
            shown = {MEMBERSHIP, *sighting.cells, *cells_read(formulas)}.difference(type.volatile)
            for cell, entry in self._ledger.writers(sighting.key).items():
                if cell in shown:
                    entry.confirm(exchange.ordinal)
            for entry in self._writers_of_copies(sighting):
                entry.confirm(exchange.ordinal)
        for row, entry in self._ledger.removed:
            # The read shows a delete if it would be answered otherwise with the row still there.
            if row.type == reader.type and not entry.checks:
                otherwise = self._run(exchange, self._state.put(row))
                if _difference(exchange, otherwise) and otherwise.answer.status != 501:
                    entry.confirm(exchange.ordinal)

    def _writers_of_copies(self, sighting: Sighting) -> Iterator[Entry]:
        """An embedded copy that follows its source shows the writes to that source."""
        row, formulas = (
            self._state.row(sighting.type, sighting.key),
            self._schema.types[sighting.type].formulas,
        )
        for reference in self._schema.references_from(sighting.type):
            for copy in copies_in(sighting.cells.get(reference.cell)) if reference.cell in formulas else ():
                if row and (source := source_of(self._state, reference, row, copy)):
                    shown = copy.keys() - {id_member(reference)}
                    yield from (
                        entry for cell, entry in self._ledger.writers(source.key).items() if cell in shown
                    )

    def _blame_writes(self, ordinal: int, sighting: Sighting, reader: Operation) -> None:
        """Contradict the writes that left a row otherwise than a read shows it, and mend the row."""
        ours = self._state.row(sighting.type, sighting.key)
        theirs = self._history.before[ordinal].row(sighting.type, sighting.key)
        writers, latest = self._ledger.writers(sighting.key), self._ledger.latest(sighting.key)
        if theirs and latest and not ours:
            latest.contradict(Obstacle.survivor(latest.ordinal, ordinal))
            self._state = self._state.put(theirs)
        if ours is None or theirs is None:
            return
        cells = dict(ours.cells)
        for cell in sighting.cells:
            recorded, served = theirs.cells.get(cell, ABSENT), ours.cells.get(cell, ABSENT)
            if (difference := next(differences(recorded, served, pointers.child("", cell)), None)) is None:
                continue
            cells[cell] = recorded
            if entry := self._to_blame(latest, sighting.key, cell, reader) if latest else writers.get(cell):
                entry.contradict(Obstacle.mismatch("contradicted", ordinal, difference), cell)
        self._put(ours, cells)

    def _to_blame(self, latest: Entry, key: int, cell: str, reader: Operation) -> Entry | None:
        """The write that set a cell; or else the row's latest, as for a field that it answered with."""
        writer = self._ledger.writers(key).get(cell)
        if (
            writer is not latest
            and self._history.outcomes.get((latest.ordinal, key), {}).get(cell) is UNKNOWN
        ):
            return None  # the change may be another write's
        shown = [sighting for sighting in self._shown_by(latest.ordinal) if sighting.key == key]
        return writer or (latest if reader.kind != "item" or not shown or cell in shown[0].cells else None)

    def _blame_read(self, exchange: Exchange) -> None:
        """A read is itself at fault if it is wrong even on the application's own state."""
        outcome = self._run(exchange, self._history.before[exchange.ordinal])
        if outcome.operation is None or outcome.answer.status == 501:
            return
        if (difference := next(compare(exchange.answer, outcome.answer), None)) is None:
            return
        finding = self.findings[id(outcome.operation)]
        is_a_list = exchange.succeeded and outcome.operation.kind == "list"
        # An inference that fails says nothing against the answers that need none.
        counts = (is_a_list or self._shown_by(exchange.ordinal)) and not outcome.assumptions
        mismatch = Obstacle.mismatch("contradicted", exchange.ordinal, difference)
        finding.misses.append(Miss(exchange.ordinal, mismatch if counts else None))

    # Keeping in step with the history

    def _learn_unknown(self, ordinal: int, type: str, key: int) -> None:
        """Fill in what the model does not claim to know, so that the rest can be checked."""
        ours, theirs = self._state.row(type, key), self._history.before[ordinal].row(type, key)
        if ours and theirs and ours is not theirs and UNKNOWN in ours.cells.values():
            unknown = (cell for cell, value in ours.cells.items() if value is UNKNOWN)
            self._put(ours, ours.cells | {cell: theirs.cells.get(cell, ABSENT) for cell in unknown})

    def _learn_earlier_changes(self, ordinal: int) -> None:
        """Take over what a write's answer is the first to show, if the history lays it to another write."""
        for sighting in self._shown_by(ordinal):
            left = self._history.outcomes.get((ordinal, sighting.key), {})
            earlier = {cell: value for cell, value in sighting.cells.items() if left.get(cell) is UNKNOWN}
            if earlier and (ours := self._state.row(sighting.type, sighting.key)):
                self._put(ours, ours.cells | earlier)

    def _follow_history(self, ordinal: int, type: str, key: int, *, whole: bool) -> None:
        old, new = self._history.before[ordinal].row(type, key), self._history.after[ordinal].row(type, key)
        ours = self._state.row(type, key)
        if whole or old is None or new is None or ours is None:
            self._state = self._state.with_row(type, key, new)
            self._ledger.forget(key)
        else:
            changed = changed_cells(old, new)
            self._put(ours, ours.cells | {cell: new.cells.get(cell, ABSENT) for cell in changed})
            self._ledger.forget_cells(key, changed)

    def _put(self, row: Row, cells: JsonObject) -> None:
        present = {cell: value for cell, value in cells.items() if value is not ABSENT}
        self._state = self._state.put(replace(row, cells=present))


def _difference(exchange: Exchange, outcome: Outcome) -> Difference | None:
    """Any absence agrees with any other, since its wording is learned apart."""
    if exchange.answer.status in _ABSENCES or exchange.answer.body is None:
        absent = not outcome.answer.ok or outcome.answer.body is None
        return None if absent else Difference("status", exchange.answer.status, outcome.answer.status)
    return next(compare(exchange.answer, outcome.answer), None)
