"""What a twin serves and withholds, as `build` and `inspect` print it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.text import Text

from tracetwin.capture.openapi import operations_in, read_document
from tracetwin.capture.scrubbing.kept import random_values_kept
from tracetwin.cli.terminal import plain, say, show_table
from tracetwin.core.verdict import Verdict
from tracetwin.routes import line_of
from tracetwin.twin.described import unconfirmed
from tracetwin.twin.model import Model
from tracetwin.twin.summary import TIERS, application_types, entity_count, is_handled, tier_of
from tracetwin.values.text import count

STYLES = {"state": "green", "inferred": "cyan", "recording": "yellow", "withheld": "red"}

_MEANINGS = {
    "state": "answered from the state",
    "inferred": "answered by inference, with --infer",
    "recording": "answered from the recording",
    "withheld": "withheld",
}


def show_totals(model: Model) -> None:
    entities = entity_count(model)
    say(
        f"{model.origin}: {count(len(model.exchanges), 'exchange')}, {count(len(model.routes), 'route')}, "
        f"{count(len(application_types(model)), 'type')}, {count(entities, 'entity', 'entities')}"
    )
    say()
    rows: list[list[str | Text]] = []
    for tier in TIERS:
        writes = [verdict.writes for verdict in model.verdicts if tier_of(model, verdict) == tier]
        if writes:
            rows.append([plain(_MEANINGS[tier], STYLES[tier]), *map(str, map(writes.count, (False, True)))])
    show_table(["", "reads", "writes"], rows)


def show_routes(
    model: Model, verdicts: list[Verdict], limits: Mapping[str, Sequence[str]] | None = None
) -> None:
    rows: list[list[str | Text]] = []
    for verdict in verdicts:
        tier = tier_of(model, verdict)
        answered = plain(tier, STYLES[tier])
        if limited := (limits or {}).get(verdict.tool):
            answered += plain(f", {count(len(limited), 'limit')}", "yellow")
        effect = "program" if is_handled(model, verdict) else verdict.effect
        rows.append([verdict.tool, route_line(model, verdict), effect, answered])
    show_table(["tool", "route", "effect", "answered from"], rows)


def show_to_do(model: Model, limit: int | None = None) -> None:
    """Each write that the recording did not confirm, and what would."""
    unserved = [verdict for verdict in model.verdicts if verdict.writes and not verdict.served]
    if not unserved:
        return
    say()
    say("To serve more writes", "bold")
    for verdict in unserved[:limit]:
        say(f"- {route_line(model, verdict)}{' (served with --infer)' if verdict.inferred else ''}")
        say(f"    {verdict.explanation}")
        for advice in verdict.record_next:
            say(f"    Record: {advice}")
    if limit is not None and len(unserved) > limit:
        say(f"  and {len(unserved) - limit} more, which `tracetwin inspect` lists")


def show_omissions(model: Model) -> None:
    _show_counts("Left out", model.left_out)
    _show_counts("Replaced with stand-ins", model.scrubbed)
    kept = random_values_kept(model.exchanges, model.scrubbed)
    _show_counts("Kept, though they look random (--scrub FIELD replaces them)", kept)


def route_line(model: Model, verdict: Verdict) -> str:
    return line_of(model.route_of[verdict.tool])


def _show_counts(heading: str, counts: Mapping[str, int]) -> None:
    if counts:
        say()
        say(heading, "bold")
        show_table(["", ""], [[f"{number:>6,}", what] for what, number in counts.items()])


def show_unconfirmed(model: Model, openapi: Path, most: int = 8) -> None:
    if lines := unconfirmed(model, operations_in(read_document(openapi))):
        more = f" and {len(lines) - most:,} more" if len(lines) > most else ""
        say()
        say(f"Described, but not served until an exchange confirms them: {', '.join(lines[:most])}{more}.")
        say("`tracetwin explore --openapi` tries them on a live instance.")
