"""Each route with its verdict, its limits, its rules and their evidence; and what to record next."""

from collections.abc import Sequence

from tracetwin.core.operation import Operation
from tracetwin.core.verdict import Verdict
from tracetwin.report.difference import difference_view
from tracetwin.report.evidence import Evidence, Rule
from tracetwin.report.markup import Content, Markup, tag
from tracetwin.report.pieces import (
    badge,
    citations,
    facts,
    folded,
    link_to,
    phrase,
    phrases,
    request_line,
    section,
    witness_of,
)
from tracetwin.report.review import Parameter, Review
from tracetwin.routes import line_of, operation_name
from tracetwin.twin.fidelity import OUTCOMES
from tracetwin.twin.model import Model
from tracetwin.twin.summary import is_handled, summarise_operation, tier_of, type_of
from tracetwin.values.text import count

_MAX_UNFOLDED = 2
_CITED_BY_A_RULE = 3
_ASSUMED_UNFOLDED = 3
_ROLES = {
    "when": "Runs if",
    "address": "Finds",
    "guard": "Checks",
    "precaution": "Refuses unless",
    "effect": "Changes",
    "reply": "Answers",
}


def routes_section(review: Review) -> Markup:
    model = review.model
    by_type: dict[str | None, list[Verdict]] = {name: [] for name in (*model.schema.types, None)}
    for verdict in model.verdicts:
        by_type[type_of(model, verdict)].append(verdict)
    groups = [
        tag(
            "div",
            tag("h3", "Of no one type" if type is None else type),
            tag("div.rows", (_route(review, verdict) for verdict in verdicts)),
            data_group=True,
        )
        for type, verdicts in by_type.items()
        if verdicts
    ]
    lead = "Open a route for its rules. A number leads to an exchange that shows the rule at work."
    return section("routes", "Routes", lead, groups)


def to_do_section(review: Review) -> Markup | None:
    unserved = [verdict for verdict in review.model.verdicts if verdict.writes and not verdict.served]
    unserved.sort(key=lambda verdict: (verdict.inferred, not verdict.ordinals))
    if not unserved:
        return None
    rows = [
        _to_do(review, verdict, unfolded=position < _MAX_UNFOLDED)
        for position, verdict in enumerate(unserved)
    ]
    lead = "The writes that this recording does not confirm, and what would confirm them."
    return section("next", "What to record next", lead, tag("div.rows", rows))


def _to_do(review: Review, verdict: Verdict, *, unfolded: bool) -> Markup:
    return tag(
        "details",
        _summary(review, verdict, verdict.reason),
        tag("div.inside", _why_not_served(review.model, verdict)),
        open=unfolded,
        data_find=f"is:next {_search_terms(review, verdict)}",
    )


def _route(review: Review, verdict: Verdict) -> Markup:
    model, tool = review.model, review.tool(verdict)
    route, handled = model.route_of[verdict.tool], is_handled(model, verdict)
    effect = "program" if handled else None if verdict.effect in ("recorded", "none") else verdict.effect
    parameters = [tag("li", _parameter(parameter)) for parameter in review.parameters(verdict)]
    evidence = {
        "Measured": _measured(review, verdict),
        "Limits": phrases(review.limits[verdict.tool]),
        "Tool": (tag("code", verdict.tool), " ", tag("span.faint", tool.description if tool else None)),
        "Recorded in" if handled else "Learned from": citations(verdict.ordinals),
        "Confirmed by": citations(review.confirmed_by(verdict)),
        "Not reproduced": citations(review.not_reproduced(verdict)),
        "Parameters": tag("ul.phrases", parameters) if parameters else None,
        "New each time": ", ".join(verdict.per_response_members),
    }
    operations = [] if handled else model.operations_of[verdict.tool]
    inside = tag(
        "div.inside",
        _why_not_served(model, verdict) if verdict.explanation else None,
        facts(evidence),
        (_rules(Evidence(model, verdict), operation) for operation in operations),
    )
    return tag(
        "details",
        _summary(review, verdict, effect),
        inside,
        id=f"route-{verdict.tool}",
        data_find=f"is:route {_search_terms(review, verdict)}",
        data_method=route.method,
        data_template=route.template,
    )


def _summary(review: Review, verdict: Verdict, aside: str | None) -> Markup:
    route, limits = review.model.route_of[verdict.tool], review.limits[verdict.tool]
    line = request_line(route.method, f"{route.template} {operation_name(route.selector)}".rstrip())
    mark = tag("span.mark.limited", count(len(limits), "limit"), title=" ".join(limits)) if limits else None
    tier = badge(tier_of(review.model, verdict))
    return tag("summary", line, " ", mark, " ", tag("span.faint.aside", aside), " ", tier)


def _search_terms(review: Review, verdict: Verdict) -> str:
    limited = " is:limited" if review.limits[verdict.tool] else ""
    return f"is:{'write' if verdict.writes else 'read'} is:{tier_of(review.model, verdict)}{limited}"


def _measured(review: Review, verdict: Verdict) -> str | None:
    line = line_of(review.model.route_of[verdict.tool])
    if not review.fidelity or not (tally := review.fidelity.routes.get(line)):
        return None
    shares = ", ".join(f"{tally.share(outcome)} {outcome}" for outcome in OUTCOMES)
    return f"{shares}, on {count(tally.calls, 'fresh call')}."


def _parameter(parameter: Parameter) -> Content:
    return tag("code", parameter.name), " ", phrase(parameter.description), " ", _proof(parameter.sent_in)


def _why_not_served(model: Model, verdict: Verdict) -> Content:
    witness = witness_of(model, verdict)
    steps = [tag("li", phrase(step)) for step in verdict.record_next]
    return (
        tag("p", phrase(verdict.explanation)),
        difference_view(verdict.difference, witness) if verdict.difference else None,
        facts({"See": link_to(witness) if witness and not verdict.difference else None}),
        facts({"Record": tag("ol", steps) if steps else None}),
    )


def _rules(evidence: Evidence, operation: Operation) -> Markup:
    by_role: dict[str, list[Rule]] = {}
    for rule in evidence.rules(operation):
        by_role.setdefault(_ROLES.get(rule.role, rule.role[0].upper() + rule.role[1:]), []).append(rule)
    rows: dict[str, Content] = {"Assumes": phrase(operation.assumption) if operation.assumption else None}
    for role, rules in by_role.items():
        rows[role] = tag("ul.phrases", _proven_first(rules))
    rows["Left open"] = phrases(summarise_operation(operation)["doubts"])
    return tag(
        "div.rules",
        tag("h4", f"{operation.kind.capitalize()} of {operation.type}, answered {operation.reply.status}"),
        facts(rows),
    )


def _proven_first(rules: list[Rule]) -> Content:
    proven = [_rule(rule) for rule in rules if rule.shown_by]
    assumed = [_rule(rule) for rule in rules if not rule.shown_by]
    rest = assumed[_ASSUMED_UNFOLDED:]
    more = tag("li", folded(f"and {len(rest):,} more assumed", tag("ul.phrases", rest))) if rest else None
    return proven, assumed[:_ASSUMED_UNFOLDED], more


def _rule(rule: Rule) -> Markup:
    doubt = tag("span.mark.limited", "in doubt") if rule.is_in_doubt and rule.shown_by else None
    return tag(
        "li" if rule.shown_by else "li.assumed", phrase(rule.description), " ", _proof(rule.shown_by), doubt
    )


def _proof(ordinals: Sequence[int]) -> Content:
    return citations(ordinals, _CITED_BY_A_RULE) or tag("span.mark", "assumed", title="No exchange shows it.")
