"""Each route with its verdict, its rules and their evidence; and what to record next."""

from tracetwin.core.operation import Operation
from tracetwin.core.verdict import Verdict
from tracetwin.report.difference import difference_view
from tracetwin.report.markup import Content, Markup, tag
from tracetwin.report.pieces import (
    badge,
    citations,
    facts,
    link_to,
    phrase,
    phrases,
    request_line,
    section,
    witness_of,
)
from tracetwin.routes import operation_name
from tracetwin.twin.model import Model
from tracetwin.twin.summary import summarise_operation, tier_of

_MAX_UNFOLDED = 2
_ROLES = {"when": "Runs if", "address": "Finds", "guard": "Checks", "effect": "Changes", "reply": "Answers"}


def routes_section(model: Model) -> Markup:
    by_type: dict[str | None, list[Verdict]] = {name: [] for name in (*model.schema.types, None)}
    for verdict in model.verdicts:
        by_type[verdict.type if verdict.type in by_type else None].append(verdict)
    groups = [
        tag(
            "div",
            tag("h3", "Of no type" if type is None else type),
            tag("div.rows", (_route(model, verdict) for verdict in verdicts)),
            data_group=True,
        )
        for type, verdicts in by_type.items()
        if verdicts
    ]
    return section("routes", "Routes", "Open a route for its rules and the exchanges behind them.", groups)


def to_do_section(model: Model) -> Markup | None:
    unserved = [verdict for verdict in model.verdicts if verdict.writes and not verdict.served]
    unserved.sort(key=lambda verdict: (verdict.inferred, not verdict.ordinals))
    if not unserved:
        return None
    rows = [
        _to_do(model, verdict, unfolded=position < _MAX_UNFOLDED) for position, verdict in enumerate(unserved)
    ]
    lead = "The writes that this recording does not confirm, and what would confirm them."
    return section("next", "What to record next", lead, tag("div.rows", rows))


def _to_do(model: Model, verdict: Verdict, *, unfolded: bool) -> Markup:
    return tag(
        "details",
        _summary(model, verdict, verdict.reason),
        tag("div.inside", _why_not_served(model, verdict)),
        open=unfolded,
        data_find=f"is:next {_search_terms(model, verdict)}",
    )


def _route(model: Model, verdict: Verdict) -> Markup:
    summary = _summary(model, verdict, None if verdict.effect in ("recorded", "none") else verdict.effect)
    evidence = {
        "Tool": tag("code", verdict.tool),
        "Learned from": citations(verdict.ordinals),
        "Confirmed by": citations(verdict.checked_record_ordinals) if verdict.served else None,
        "New each time": ", ".join(verdict.per_response_members),
    }
    inside = tag(
        "div.inside",
        _why_not_served(model, verdict) if verdict.explanation else None,
        facts(evidence),
        map(_rules, model.operations_of[verdict.tool]),
    )
    terms = f"is:route {_search_terms(model, verdict)}"
    return tag("details", summary, inside, id=f"route-{verdict.tool}", data_find=terms)


def _summary(model: Model, verdict: Verdict, aside: str | None) -> Markup:
    route = model.route_of[verdict.tool]
    line = request_line(route.method, f"{route.template} {operation_name(route.selector)}".rstrip())
    return tag("summary", line, " ", tag("span.faint.aside", aside), " ", badge(tier_of(model, verdict)))


def _search_terms(model: Model, verdict: Verdict) -> str:
    return f"is:{'write' if verdict.writes else 'read'} is:{tier_of(model, verdict)}"


def _why_not_served(model: Model, verdict: Verdict) -> Content:
    witness = witness_of(model, verdict)
    steps = [tag("li", phrase(step)) for step in verdict.record_next]
    return (
        tag("p", phrase(verdict.explanation)),
        difference_view(verdict.difference, witness) if verdict.difference else None,
        facts({"See": link_to(witness) if witness and not verdict.difference else None}),
        facts({"Record": tag("ol", steps) if steps else None}),
    )


def _rules(operation: Operation) -> Markup:
    summary = summarise_operation(operation)
    by_role: dict[str, list[str]] = {"Assumes": [operation.assumption] if operation.assumption else []}
    for rule in summary["rules"]:
        role = rule["role"]
        by_role.setdefault(_ROLES.get(role, role[0].upper() + role[1:]), []).append(rule["description"])
    by_role["Left open"] = summary["doubts"]
    return tag(
        "div.rules",
        tag("h4", f"{operation.kind.capitalize()} of {operation.type}, answered {operation.reply.status}"),
        facts({role: phrases(descriptions) for role, descriptions in by_role.items()}),
    )
