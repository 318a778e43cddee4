"""Checking a read. It confirms the writes that it shows, or else those or the read itself are to blame."""

from collections.abc import Iterator

from tracetwin.core.evidence import Sighting
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation
from tracetwin.core.parts import cells_read
from tracetwin.core.state import MEMBERSHIP
from tracetwin.core.verdict import Difference
from tracetwin.engine.run import Outcome
from tracetwin.gate.compare import compare, differences
from tracetwin.gate.findings import Miss, Obstacle
from tracetwin.gate.ledger import Entry
from tracetwin.gate.playback import Playback
from tracetwin.language.links import copies_in, id_member, source_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, equal

_ABSENCES = (400, 403, 404, 410)


def check_read(playback: Playback, exchange: Exchange) -> None:
    ordinal, sightings = exchange.ordinal, playback.shown_by(exchange.ordinal)
    is_lasting = exchange.answer.ok or (exchange.is_rejection and exchange.answer.status < 500)
    if ordinal in playback.history.overlapped or exchange.answer.body is UNKNOWN or not is_lasting:
        return
    for sighting in sightings:
        playback.learn_unknown(ordinal, sighting.type, sighting.key)
    reader = playback.by_tool[playback.history.tools[ordinal]][0]
    held = len(playback.state.tables[reader.type]) if reader.kind == "list" else 0
    if not playback.budgets[reader.tool].covers(held, len(sightings)):
        return
    outcome = playback.run(exchange, playback.state)
    if outcome.operation is None or outcome.answer.status == 501:
        return
    if _difference(exchange, outcome) is None:
        playback.findings[id(outcome.operation)].note_call(ordinal, outcome.assumptions)
        _confirm(playback, exchange, outcome.operation, sightings)
    else:
        for sighting in sightings:
            _blame_writes(playback, ordinal, sighting, outcome.operation)
    if any(compare(exchange.answer, outcome.answer)):
        _blame_read(playback, exchange)


def _confirm(playback: Playback, exchange: Exchange, reader: Operation, sightings: list[Sighting]) -> None:
    for sighting in sightings:
        type = playback.schema.types[sighting.type]
        formulas = [type.formulas.get(cell) for cell in sighting.cells] if type.formulas else []
        shown = {MEMBERSHIP, *sighting.cells, *cells_read(formulas)}.difference(type.volatile)
        for cell, entry in playback.ledger.writers(sighting.key).items():
            if cell in shown:
                entry.confirm(exchange.ordinal)
        for entry in _writers_of_copies(playback, sighting):
            entry.confirm(exchange.ordinal)
    for row, entry in playback.ledger.removed:
        # The read shows a delete if it would be answered otherwise with the row still there.
        if row.type == reader.type and not entry.checks:
            otherwise = playback.run(exchange, playback.state.put(row))
            if _difference(exchange, otherwise) and otherwise.answer.status != 501:
                entry.confirm(exchange.ordinal)


def _writers_of_copies(playback: Playback, sighting: Sighting) -> Iterator[Entry]:
    """An embedded copy that follows its source shows the writes to that source."""
    row, formulas = (
        playback.state.row(sighting.type, sighting.key),
        playback.schema.types[sighting.type].formulas,
    )
    for reference in playback.schema.references_from(sighting.type):
        for copy in copies_in(sighting.cells.get(reference.cell)) if reference.cell in formulas else ():
            if row and (source := source_of(playback.state, reference, row, copy)):
                shown = copy.keys() - {id_member(reference)}
                yield from (
                    entry for cell, entry in playback.ledger.writers(source.key).items() if cell in shown
                )


def _blame_writes(playback: Playback, ordinal: int, sighting: Sighting, reader: Operation) -> None:
    """Contradict the writes that left a row otherwise than a read shows it, and mend the row."""
    ours = playback.state.row(sighting.type, sighting.key)
    theirs = playback.history.before[ordinal].row(sighting.type, sighting.key)
    writers, latest = playback.ledger.writers(sighting.key), playback.ledger.latest(sighting.key)
    if theirs and latest and not ours:
        latest.contradict(Obstacle.survivor(latest.ordinal, ordinal))
        playback.state = playback.state.put(theirs)
    if ours is None or theirs is None:
        return
    cells = dict(ours.cells)
    for cell in sighting.cells:
        recorded, served = theirs.cells.get(cell, ABSENT), ours.cells.get(cell, ABSENT)
        if (difference := next(differences(recorded, served, pointers.child("", cell)), None)) is None:
            continue
        cells[cell] = recorded
        if entry := _to_blame(playback, latest, sighting.key, cell, reader) if latest else writers.get(cell):
            entry.contradict(Obstacle.mismatch("contradicted", ordinal, difference), cell)
    playback.put(ours, cells)


def _to_blame(playback: Playback, latest: Entry, key: int, cell: str, reader: Operation) -> Entry | None:
    """The write that set a cell; or the row's latest, if that was seen to change it or answered with it."""
    history, writer = playback.history, playback.ledger.writers(key).get(cell)
    left = history.outcomes.get((latest.ordinal, key), {}).get(cell, ABSENT)
    if writer is not latest and left is UNKNOWN:
        return None  # the change may be another write's
    found = history.before[latest.ordinal].row(reader.type, key)
    if (
        writer
        and found
        and not equal(found.cells.get(cell, ABSENT), left)
        and found.cells.get(cell) is not UNKNOWN
    ):
        return latest
    shown = [sighting for sighting in playback.shown_by(latest.ordinal) if sighting.key == key]
    return writer or (latest if reader.kind != "item" or not shown or cell in shown[0].cells else None)


def _blame_read(playback: Playback, exchange: Exchange) -> None:
    """A read is itself at fault if it is wrong even on the application's own state."""
    outcome = playback.run(exchange, playback.history.before[exchange.ordinal])
    if outcome.operation is None or outcome.answer.status == 501:
        return
    if (difference := next(compare(exchange.answer, outcome.answer), None)) is None:
        return
    finding = playback.findings[id(outcome.operation)]
    is_a_list = exchange.succeeded and outcome.operation.kind == "list"
    # An inference that fails says nothing against the answers that need none.
    counts = (is_a_list or playback.shown_by(exchange.ordinal)) and not outcome.assumptions
    mismatch = Obstacle.mismatch("contradicted", exchange.ordinal, difference)
    finding.misses.append(Miss(exchange.ordinal, mismatch if counts else None))


def _difference(exchange: Exchange, outcome: Outcome) -> Difference | None:
    """Any absence agrees with any other, since its wording is learned apart."""
    if exchange.answer.status in _ABSENCES or exchange.answer.body is None:
        absent = not outcome.answer.ok or outcome.answer.body is None
        return None if absent else Difference("status", exchange.answer.status, outcome.answer.status)
    return next(compare(exchange.answer, outcome.answer), None)
