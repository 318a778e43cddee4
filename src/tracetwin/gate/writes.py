"""Checking a write against its own answer, and against the entities that it was seen to change."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import Target
from tracetwin.core.messages import Exchange
from tracetwin.core.parts import cells_read, parts_of
from tracetwin.core.schema import FACET
from tracetwin.engine.run import Outcome
from tracetwin.gate.compare import compare, differences
from tracetwin.gate.findings import Finding, Miss, Obstacle
from tracetwin.gate.ledger import Entry, changed_cells
from tracetwin.gate.playback import Playback, Written
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, equal, is_empty


def check_write(playback: Playback, exchange: Exchange) -> Written:
    """Play a write, and return the rows that now stand as it left them."""
    ordinal, carried = exchange.ordinal, list[int]()
    targets = playback.history.targets.get(ordinal, [])
    for target in targets:
        playback.learn_unknown(ordinal, target.type, target.key)
    playback.learn_earlier_changes(ordinal)
    outcome = playback.run(exchange, playback.state, carried)
    if outcome.operation is None or not (targets or carried or outcome.touched or outcome.answer.refusal):
        return set()
    if outcome.answer.refusal and any(target.body is UNKNOWN for target in targets):
        return set()  # a patch that is not modelled, which the twin will refuse too
    finding = playback.findings[id(outcome.operation)]
    if not _answers_as_recorded(playback, exchange, outcome, finding):
        return set()
    entry = Entry(finding, ordinal, playback.batches.get(ordinal))
    if carried:
        finding.note_call(ordinal, outcome.assumptions, shows_its_target=True)
        playback.batches |= dict.fromkeys(carried, entry)
        return set()
    written = {(target.type, target.key) for target in targets} or {
        (row.type, row.key) for row in outcome.touched if row.type == outcome.operation.type
    }
    misses = (_missed_target(playback, ordinal, target, outcome) for target in targets)
    if miss := next(filter(None, misses if targets else _missed_rows(playback, ordinal, outcome)), None):
        entry.contradict(miss)
        return set()
    shown = not targets or _shows_its_target(playback, exchange, outcome)
    finding.note_call(ordinal, outcome.assumptions, shows_its_target=shown)
    _commit(playback, entry, outcome, written)
    return written


def _answers_as_recorded(playback: Playback, exchange: Exchange, outcome: Outcome, finding: Finding) -> bool:
    """A member that the answer leaves out, since its value is unknown, costs only that member."""
    ordinal = exchange.ordinal
    if refusal := outcome.answer.refusal:
        explanation = f"It would refuse exchange {ordinal}: {refusal.message}"
        finding.refused = finding.refused or Obstacle("unexplained-change", explanation)
        return False
    for difference in compare(exchange.answer, outcome.answer):
        if not (outcome.omitted and difference.served is ABSENT):
            mismatch = Obstacle.mismatch("unexplained-change", ordinal, difference)
            cells = _wrong_cells(playback, ordinal, outcome) if outcome.touched else ()
            formulas = _formulas_of(playback, finding.operation.type)
            is_derived = not formulas.isdisjoint(pointers.steps(difference.pointer))
            finding.misses += [Miss(ordinal, mismatch, cell) for cell in cells] or [
                Miss(ordinal, mismatch, is_in_a_formula=is_derived)
            ]
            return False
    if outcome.omitted:
        finding.omitted.update(cell for _, cell in outcome.omitted)
        finding.incomplete = finding.incomplete or _why_omitted(playback, ordinal, outcome)
    return True


def _formulas_of(playback: Playback, type: str) -> set[str]:
    """The cells that no write sets."""
    formulas = playback.schema.types[type].formulas if type in playback.schema.types else {}
    return {cell for cell, formula in formulas.items() if not formula.stores}


def _wrong_cells(playback: Playback, ordinal: int, outcome: Outcome) -> Iterator[str]:
    """The stored cells of its targets that a write's own answer shows otherwise."""
    for sighting in playback.shown_by(ordinal):
        row = outcome.state.row(sighting.type, sighting.key)
        id_field = playback.schema.types[sighting.type].id_field
        for cell, left in playback.history.outcomes.get((ordinal, sighting.key), {}).items():
            ours = row.cells.get(cell, ABSENT) if row else UNKNOWN
            is_claimed = cell in sighting.cells and cell != id_field and ours is not UNKNOWN
            if is_claimed and any(differences(left, ours)):
                yield cell


def _why_omitted(playback: Playback, ordinal: int, outcome: Outcome) -> Obstacle:
    """An answer lacks a value either because no rule gives it, or because no read showed it."""
    row, cell = outcome.omitted[0]
    # A formula is unknown because something that it reads is.
    sources = cells_read(playback.schema.types[row.type].formulas.get(cell))
    cell = next((source for source in sources if row.cells.get(source) is UNKNOWN), cell)
    old, pointer = playback.state.row(row.type, row.key), pointers.child("", cell)
    held = old.cells.get(cell, ABSENT) if old else ABSENT
    if held is UNKNOWN:
        return Obstacle.unread(ordinal, pointer)
    shown = playback.history.outcomes.get((ordinal, row.key), {}).get(cell, UNKNOWN)
    rules = (
        [effect.assignments().get(cell) for effect in outcome.operation.effects] if outcome.operation else []
    )
    inside = max((part.member_at_fault() for part in parts_of(rules)), default="")
    return Obstacle.change(ordinal, pointer + inside, pointers.get(held, inside), pointers.get(shown, inside))


def _missed_target(playback: Playback, ordinal: int, target: Target, outcome: Outcome) -> Obstacle | None:
    """Whether the operation removes an entity that the application kept, or the other way round."""
    if (outcome.state.row(target.type, target.key) is None) == (target.kind == "delete"):
        return None
    if target.kind == "delete":
        return Obstacle("contradicted", f"Exchange {ordinal} removed its entity, as other calls did not.")
    later = range(ordinal + 1, len(playback.history.exchanges))
    showing = (read for read in later if any(seen.key == target.key for seen in playback.shown_by(read)))
    return Obstacle.survivor(ordinal, next(showing, None))


def _missed_rows(playback: Playback, ordinal: int, outcome: Outcome) -> Iterator[Obstacle]:
    """The rows that changed as the targets of a write did, though it passed them over."""
    touched = {row.key for row in outcome.touched}
    changes = {
        (row.type, cell)
        for row in outcome.touched
        for cell in changed_cells(playback.state.row(row.type, row.key), outcome.state.row(row.type, row.key))
    }
    for drift in playback.history.drifts:
        is_due_to_it = drift.suspects[:1] == (ordinal,) and (drift.type, drift.cell) in changes
        if is_due_to_it and drift.key not in touched:
            yield Obstacle.side_effect(drift)


def _shows_its_target(playback: Playback, exchange: Exchange, outcome: Outcome) -> bool:
    """Whether a write's answer holds the entity, or the whole of a document below it."""
    body = exchange.answer.body
    facets = (value for row in outcome.touched for cell, value in row.cells.items() if cell[:1] == FACET)
    return any(len(sighting.cells) > 1 for sighting in playback.shown_by(exchange.ordinal)) or (
        not is_empty(body) and any(equal(value, body) for value in facets)
    )


def _commit(playback: Playback, entry: Entry, outcome: Outcome, written: Written) -> None:
    keys = {key for _, key in written}
    for other in outcome.touched:
        if other.key not in keys and (old := playback.state.row(other.type, other.key)):
            playback.side_effects.add(entry, keys, old, outcome.state.row(other.type, other.key))
    for type, key in sorted(written):
        row = outcome.state.row(type, key)
        playback.ledger.record(entry, playback.state.row(type, key), row)
        playback.state = playback.state.with_row(type, key, row and replace(row, inferred=False))
    playback.state = replace(playback.state, writes=outcome.state.writes, removed=outcome.state.removed)
