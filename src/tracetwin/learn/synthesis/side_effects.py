"""Which write caused each change to an entity that no write was aimed at."""

from collections import Counter
from dataclasses import replace
from itertools import islice

from tracetwin.core.evidence import Drift, History
from tracetwin.core.messages import Exchange
from tracetwin.core.schema import Schema
from tracetwin.core.state import MEMBERSHIP
from tracetwin.learn import lexicon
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
        suspects = [_narrowed(schema, history, drift) for drift in drifts]
        counts = Counter(tool for ordinals in suspects for tool in {history.tools[n] for n in ordinals})
        for drift, ordinals in zip(drifts, suspects, strict=True):
            most = max(counts[history.tools[n]] for n in ordinals)
            likeliest = tuple(n for n in ordinals if counts[history.tools[n]] == most)
            for ordinal in likeliest:
                blamed.setdefault(ordinal, []).append(replace(drift, suspects=likeliest))
    return blamed


def _narrowed(schema: Schema, history: History, drift: Drift) -> list[int]:
    """The closest suspects, and of those, the ones that ran when a clock of the row says."""
    closeness = {n: _closeness(schema, history, drift, n) for n in drift.suspects}
    if closeness.get(drift.shown_by):
        return [drift.shown_by]  # a write's own answer showed the change
    row = history.after[drift.shown_by].row(drift.type, drift.key)
    clocks = row.cells.values() if row and drift.cell == MEMBERSHIP else [drift.new]
    ranks = {
        n: (
            close,
            any(_ran_at(history.exchanges[n], value) for value in clocks),
            not (close and closeness.keys() - {n} and _is_cleared_by_others(schema, history, drift, n)),
        )
        for n, close in closeness.items()
    }
    best = max(ranks.values())
    return [n for n, rank in ranks.items() if rank == best]


def _is_cleared_by_others(schema: Schema, history: History, drift: Drift, ordinal: int) -> bool:
    """Whether another entity had reached the status that a write left, with no such change beside it.

    A hire that is confirmed, and whose van is still ready, shows that confirming does not take the van.
    """
    first, target = history.context(schema, 0), history.targets[ordinal][0]
    left = history.after[ordinal].row(target.type, target.key)
    status = (
        {cell: v for cell, v in left.cells.items() if lexicon.suggests(cell, lexicon.PHASE)} if left else {}
    )
    rows = islice(first.state.tables[target.type].rows.values(), lexicon.SAMPLE) if status else ()
    return any(
        equal(other.cells.get(drift.cell), drift.old)
        for row in rows
        if all(equal(row.cells.get(cell), value) for cell, value in status.items())
        for reference in schema.references_from(target.type)
        if reference.target == drift.type
        for other in first.referents(reference, row)
    )


def _ran_at(exchange: Exchange, value: Json) -> bool:
    """Whether a value is a clock that was read during an exchange."""
    clock = read_clock(value)
    return clock is not None and exchange.started - clock[1].resolution < clock[0] <= exchange.ended


def _closeness(schema: Schema, history: History, drift: Drift, ordinal: int) -> int:
    """1 if the write's target refers to the row that drifted, or that row to it.

    2 if it deleted the very entity that the changed cell, or the vanished row, referred to.
    """
    born = history.after[drift.shown_by].row(drift.type, drift.key) if drift.cell == MEMBERSHIP else None
    kinds, closeness = {target.key: target.kind for target in history.targets[ordinal]}, 0
    for after in (False, True):
        context = history.context(schema, ordinal, after=after)
        if (drifted := context.state.row(drift.type, drift.key) or born) is None:
            continue
        for reference in schema.references_from(drift.type):
            for kind in (kinds[row.key] for row in context.referents(reference, drifted) if row.key in kinds):
                closeness = max(
                    closeness, 1 + (kind == "delete" and drift.cell in (reference.cell, MEMBERSHIP))
                )
        referrers = (
            row for link in schema.references_to(drift.type) for row in context.referrers(link, drifted)
        )
        closeness = max(closeness, any(row.key in kinds for row in referrers))
    return closeness
