"""The twin at a glance: how far to trust it, what its verdicts mean, and what the build left out."""

from collections import Counter
from collections.abc import Mapping

from tracetwin.capture.scrubbing.kept import random_values_kept
from tracetwin.core.verdict import Verdict
from tracetwin.report.markup import Markup, tag
from tracetwin.report.pieces import TIER_LABELS, badge, section
from tracetwin.report.review import Review
from tracetwin.twin.fidelity import NEVER_MEASURED, OUTCOMES, Fidelity
from tracetwin.twin.model import Model
from tracetwin.twin.summary import TIERS, application_types, entity_count, tier_of
from tracetwin.values.text import count

_MEANINGS = {
    "state": "Rules or a program work out the answer from the entities, so it follows your writes. "
    "That is checked against the recording only.",
    "inferred": "The recording does not confirm it. It is refused, unless --infer allows a guess.",
    "recording": "Only the very calls that were recorded are answered, until a write may have changed them.",
    "withheld": "Always refused: a write whose effect is not known, or a route that a program left behind.",
}
_LIMITED = (
    "Answered from the state, but only for some values, or with a field left unknown. Its row says which."
)
_OUTCOMES = {
    "faithful": "as the application did",
    "refused": "said that it could not answer",
    "misleading": "answered, and wrongly",
}


def overview(review: Review) -> Markup:
    model = review.model
    totals = [
        count(len(model.exchanges), "exchange"),
        count(len(model.routes), "route"),
        count(len(application_types(model)), "type"),
        count(entity_count(model), "entity", "entities"),
    ]
    reads = [verdict for verdict in model.verdicts if not verdict.writes]
    writes = [verdict for verdict in model.verdicts if verdict.writes]
    return tag(
        "section",
        tag("h1", tag("span.faint", "Twin of "), model.origin),
        tag("p.lead", " · ".join(totals)),
        _measured(review.fidelity) if review.fidelity else _not_measured(),
        tag("div.columns", _scorecard(review, "read", reads), _scorecard(review, "write", writes)),
        _key(),
        id="overview",
        data_group=True,
    )


def _measured(fidelity: Fidelity) -> Markup:
    tally = fidelity.overall
    shares = [
        tag("p.score", tag("b", share), f" {outcome} {interval}", tag("small", _OUTCOMES[outcome]))
        for outcome in OUTCOMES
        for share, _, interval in [tally.share(outcome).partition(" ")]
    ]
    sample = f"Measured against the application on {count(tally.calls, 'fresh call')} of {fidelity.date}"
    return tag(
        "div.card",
        tag("div.columns", shares),
        tag("p.faint", f"{sample}, with 95% intervals. {fidelity.covers}"),
        id="fidelity",
    )


def _not_measured() -> Markup:
    before, command, after = NEVER_MEASURED.split("`")
    scope = " What follows says how the twin fits its own recording, and not how it answers other calls."
    return tag(
        "div.card.notice",
        tag("h3", "Fidelity unknown"),
        tag("p", before, tag("code", command), after, scope),
        id="fidelity",
    )


def _scorecard(review: Review, noun: str, verdicts: list[Verdict]) -> Markup:
    if not verdicts:
        return tag("div.card", tag("p.score", tag("b", 0), f" {noun}s were recorded"))
    tiers = {verdict.tool: tier_of(review.model, verdict) for verdict in verdicts}
    tally, limited = Counter(tiers.values()), {tool for tool in tiers if review.limits[tool]}
    # The list of routes has the same links, so these stay out of the keyboard's way.
    blocks = [
        tag(
            f"a.{tier}.limited" if tool in limited else f"a.{tier}",
            href=f"#route-{tool}",
            title=f"{tool}: {TIER_LABELS[tier]}{', with limits' if tool in limited else ''}",
            tabindex=-1,
        )
        for tool, tier in sorted(tiers.items(), key=lambda pair: (TIERS.index(pair[1]), pair[0] in limited))
    ]
    entries = [(tier, tally[tier], TIER_LABELS[tier]) for tier in TIERS]
    entries.insert(1, ("limited", len(limited), "of them with limits"))
    legend = [
        tag(f"button.{term}", f"{number:,} {label}", data_search=f"is:route is:{noun} is:{term}")
        for term, number, label in entries
        if number
    ]
    return tag(
        "div.card",
        tag("p.score", tag("b", tally["state"]), f" of {count(len(verdicts), noun)} answered from the state"),
        tag("div.blocks", blocks, aria_hidden="true"),
        tag("div.legend", legend),
    )


def _key() -> Markup:
    rows = [(badge(tier), _MEANINGS[tier]) for tier in TIERS]
    rows.insert(1, (tag("span.mark.limited", "with limits"), _LIMITED))
    return tag(
        "div.card", tag("dl.facts.verdicts", ((tag("dt", mark), tag("dd", text)) for mark, text in rows))
    )


def omissions_section(model: Model) -> Markup | None:
    tallies = {
        "Left out": model.left_out,
        "Replaced with stand-ins": model.scrubbed,
        "Kept, though they look random": random_values_kept(model.exchanges, model.scrubbed),
    }
    cards = [_tally(title, counts) for title, counts in tallies.items() if counts]
    lead = "What the recording held and the twin does not, and what to look at before you share it."
    return section("omissions", "Omissions", lead, tag("div.columns", cards)) if cards else None


def _tally(title: str, counts: Mapping[str, int]) -> Markup:
    rows = ((tag("dt", f"{number:,}"), tag("dd", what)) for what, number in counts.items())
    return tag("div.card", tag("h3", title), tag("dl.facts.tally", rows), data_find="")
