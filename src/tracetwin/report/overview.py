"""The twin at a glance, and what the build left out."""

from collections import Counter
from collections.abc import Mapping

from tracetwin.core.verdict import Verdict
from tracetwin.report.markup import Markup, tag
from tracetwin.report.pieces import TIER_LABELS, section
from tracetwin.twin.model import Model
from tracetwin.twin.summary import TIERS, tier_of
from tracetwin.values.text import count


def overview(model: Model) -> Markup:
    entities = sum(model.schema.types[row.type].id_field is not None for row in model.rows)
    totals = [
        count(len(model.exchanges), "exchange"),
        count(len(model.routes), "route"),
        count(len(model.schema.types), "type"),
        count(entities, "entity", "entities"),
    ]
    reads = [verdict for verdict in model.verdicts if not verdict.writes]
    writes = [verdict for verdict in model.verdicts if verdict.writes]
    return tag(
        "section",
        tag("h1", tag("span.faint", "Twin of "), model.origin),
        tag("p.lead", " · ".join(totals)),
        tag("div.columns", _scorecard(model, "read", reads), _scorecard(model, "write", writes)),
        id="overview",
        data_group=True,
    )


def _scorecard(model: Model, noun: str, verdicts: list[Verdict]) -> Markup:
    if not verdicts:
        return tag("div.card", tag("p.score", tag("b", 0), f" {noun}s were recorded"))
    tiers = {verdict.tool: tier_of(model, verdict) for verdict in verdicts}
    tally = Counter(tiers.values())
    # The list of routes has the same links, so these stay out of the keyboard's way.
    blocks = [
        tag(f"a.{tier}", href=f"#route-{tool}", title=f"{tool}: {TIER_LABELS[tier]}", tabindex=-1)
        for tool, tier in sorted(tiers.items(), key=lambda pair: TIERS.index(pair[1]))
    ]
    legend = [
        tag(
            f"button.{tier}",
            f"{tally[tier]:,} {TIER_LABELS[tier]}",
            data_search=f"is:route is:{noun} is:{tier}",
        )
        for tier in TIERS
        if tally[tier]
    ]
    return tag(
        "div.card",
        tag("p.score", tag("b", tally["state"]), f" of {count(len(verdicts), noun)} answered from the state"),
        tag("div.blocks", blocks, aria_hidden="true"),
        tag("div.legend", legend),
    )


def omissions_section(model: Model) -> Markup | None:
    cards = [
        _tally(title, counts)
        for title, counts in (("Left out", model.left_out), ("Replaced with stand-ins", model.scrubbed))
        if counts
    ]
    lead = "What the recording held and the twin does not."
    return section("omissions", "Omissions", lead, tag("div.columns", cards)) if cards else None


def _tally(title: str, counts: Mapping[str, int]) -> Markup:
    rows = ((tag("dt", f"{number:,}"), tag("dd", what)) for what, number in counts.items())
    return tag("div.card", tag("h3", title), tag("dl.facts.tally", rows), data_find="")
