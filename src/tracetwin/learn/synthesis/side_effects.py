"""Which write caused each change to an entity that no write was aimed at."""

from collections import Counter
from itertools import pairwise

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import Drift, History
from tracetwin.core.messages import Exchange
from tracetwin.core.schema import Schema
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, equal


def blame_drifts(schema: Schema, history: History) -> dict[int, list[Drift]]:
    """The drifts that each write may have caused. A write of unknown aim, or time, is blamed first."""
    groups: dict[tuple[str, str], list[Drift]] = {}
    for drift in history.drifts:
        groups.setdefault((drift.type, drift.cell), []).append(drift)
    blamed: dict[int, list[Drift]] = {}
    for (_, cell), drifts in groups.items():
        if cell != MEMBERSHIP and any(not drift.suspects for drift in drifts):
            continue
        drifts = [
            drift for drift in drifts if drift.suspects and all(history.targets[n] for n in drift.suspects)
        ]
        cleared = _cleared(history, drifts) if cell != MEMBERSHIP else set()
        suspects = [_narrowed(schema, history, drift, cleared) for drift in drifts]
        counts = Counter(tool for ordinals in suspects for tool in {history.tools[n] for n in ordinals})
        for drift, ordinals in zip(drifts, suspects, strict=True):
            most = max(counts[history.tools[n]] for n in ordinals)
            for ordinal in (n for n in ordinals if counts[history.tools[n]] == most):
                blamed.setdefault(ordinal, []).append(drift)
    return blamed


def _narrowed(schema: Schema, history: History, drift: Drift, cleared: set[str]) -> list[int]:
    related = [n for n in drift.suspects if _is_related(schema, history, drift, n)]
    if drift.shown_by in related:
        return [drift.shown_by]  # a write's own answer showed the change
    named = [n for n in related if _was_named_by_the_cell(schema, history, drift, n)]
    suspects = (
        named
        or related
        or [n for n in drift.suspects if history.tools[n] not in cleared]
        or list(drift.suspects)
    )
    return [n for n in suspects if _ran_at(history.exchanges[n], drift.new)] or suspects


def _ran_at(exchange: Exchange, value: Json) -> bool:
    """Whether a value is a clock that was read during an exchange."""
    clock = read_clock(value)
    return clock is not None and exchange.started - clock[1].resolution < clock[0] <= exchange.ended


def _is_related(schema: Schema, history: History, drift: Drift, ordinal: int) -> bool:
    """Whether the write's target refers to the row that drifted, or that row to it."""
    for after in (False, True):
        context = history.context(schema, ordinal, after=after)
        drifted = context.state.row(drift.type, drift.key)
        for target in history.targets[ordinal]:
            row = context.state.row(target.type, target.key)
            if row and drifted and (_refers(context, row, drifted) or _refers(context, drifted, row)):
                return True
    return False


def _was_named_by_the_cell(schema: Schema, history: History, drift: Drift, ordinal: int) -> bool:
    """Whether a write deleted the very entity that the changed cell referred to."""
    context = history.context(schema, ordinal)
    drifted = context.state.row(drift.type, drift.key)
    deleted = {target.key for target in history.targets[ordinal] if target.kind == "delete"}
    references = (
        reference for reference in schema.references_from(drift.type) if reference.cell == drift.cell
    )
    return drifted is not None and any(
        found.key in deleted for reference in references for found in context.referents(reference, drifted)
    )


def _refers(context: EvalContext, row: Row, other: Row) -> bool:
    references = context.schema.references_from(row.type)
    return any(
        found.key == other.key for reference in references for found in context.referents(reference, row)
    )


def _cleared(history: History, drifts: list[Drift]) -> set[str]:
    """The tools that were called between two sightings of the cell that agree."""
    keys = {drift.key for drift in drifts[:20]}
    shown: dict[int, list[tuple[int, object]]] = {key: [] for key in keys}
    for ordinal, sightings in sorted(history.sightings.items()) if drifts else ():
        for sighting in sightings:
            if sighting.key in keys and drifts[0].cell in sighting.cells:
                shown[sighting.key].append((ordinal, sighting.cells[drifts[0].cell]))
    return {
        history.tools[write]
        for values in shown.values()
        for (first, old), (last, new) in pairwise(values)
        if equal(old, new)
        for write in history.writes_between(first, last)
    }
