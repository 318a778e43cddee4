"""From findings to verdicts, and to the operations that are served."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from tracetwin.core.evidence import History
from tracetwin.core.operation import Operation
from tracetwin.core.parts import parts_of
from tracetwin.core.route import Route
from tracetwin.core.verdict import Verdict
from tracetwin.gate.advice import record_next
from tracetwin.gate.findings import Finding, Obstacle
from tracetwin.values.data import UNKNOWN

_INFERABLE = "unconfirmed"


def judge(
    routes: Sequence[Route],
    writing: Collection[str],
    findings: Sequence[Finding],
    obstacles: Mapping[str, Obstacle],
    history: History,
) -> tuple[tuple[Operation, ...], tuple[Verdict, ...]]:
    served: list[Operation] = []
    by_tool: dict[str, list[tuple[Finding, Obstacle | None]]] = {route.tool: [] for route in routes}
    for finding in findings:
        obstacle = _against_write(finding) if finding.operation.writes else finding.contradiction
        by_tool[finding.operation.tool].append((finding, obstacle))
        if obstacle is None:
            served.append(finding.operation)
        elif obstacle.reason == _INFERABLE:
            served.append(replace(finding.operation, assumption=obstacle.explanation))
    verdicts = []
    for route in routes:
        if judged := by_tool[route.tool]:
            verdict = _verdict(route, judged)
        else:
            verdict = _without_operation(route, route.tool in writing, obstacles.get(route.tool), history)
        verdicts.append(replace(verdict, record_next=record_next(verdict, route, routes, writing)))
    return tuple(served), tuple(verdicts)


def _against_write(finding: Finding) -> Obstacle | None:
    """The first obstacle, in the order of precedence."""
    refused = finding.refused if not finding.calls else None
    incomplete = refused if refused and refused.reason == "incomplete-entities" else None
    obstacle = (
        finding.unexplained
        or (None if incomplete else refused)
        or finding.contradiction
        or finding.side_effect
    )
    return obstacle or incomplete or _unconfirmed(finding)


def _unconfirmed(finding: Finding) -> Obstacle | None:
    if not finding.confirmed_by:
        return Obstacle(_INFERABLE, "No later read shows its effect.")
    learned_from_a_read = not finding.shows_its_target and finding.operation.kind in ("create", "update")
    if learned_from_a_read and len(finding.confirmed_by) < 2:
        return Obstacle(
            _INFERABLE,
            f"Its effect was learned from exchange {finding.confirmed_by[0]}, and no other read checks it.",
        )
    if len(finding.assumed) == len(finding.calls):
        return Obstacle(_INFERABLE, finding.assumed[0] if finding.assumed else "No recorded call ran it.")
    return None


def _verdict(route: Route, judged: list[tuple[Finding, Obstacle | None]]) -> Verdict:
    """A route is served if one of its operations is."""
    finding, obstacle = min(
        judged, key=lambda pair: (pair[1] is not None, bool(pair[1] and pair[1].reason != _INFERABLE))
    )
    operation = finding.operation
    served = [each for each, against in judged if against is None] or [finding]
    checks = (
        ordinal for each in served for ordinal in (each.confirmed_by if operation.writes else each.calls)
    )
    minted = [name for part in parts_of(operation.reply) for name in part.per_response()]
    verdict = Verdict(
        route.tool,
        operation.writes,
        effect=operation.kind.removesuffix("-write") if operation.writes or not obstacle else "recorded",
        served=obstacle is None,
        type=operation.type,
        ordinals=route.ordinals,
        checked_record_ordinals=tuple(sorted(set(checks))),
        per_response_members=tuple(minted),
    )
    return _with_obstacle(verdict, obstacle) if obstacle else verdict


def _with_obstacle(verdict: Verdict, obstacle: Obstacle) -> Verdict:
    return replace(
        verdict,
        inferred=obstacle.reason == _INFERABLE,
        reason=obstacle.reason,
        explanation=obstacle.explanation,
        difference=obstacle.difference,
        contradicted_by=obstacle.shown_by if obstacle.reason in ("contradicted", "side-effect") else None,
    )


def _without_operation(route: Route, writes: bool, obstacle: Obstacle | None, history: History) -> Verdict:
    succeeded = [history.exchanges[n] for n in route.ordinals if history.exchanges[n].answer.ok]
    target = next((target for each in succeeded for target in history.targets.get(each.ordinal, ())), None)
    effect = "recorded" if not writes else target.kind if target else "none"
    verdict = Verdict(
        route.tool,
        writes,
        effect,
        served=False,
        type=target.type if target else None,
        ordinals=route.ordinals,
    )
    if not writes:
        obstacle = Obstacle("no-view", "No view of the state reproduces its answers.")
    elif not succeeded:
        obstacle = Obstacle("no-call", "No recorded call of it succeeded.")
    elif target and all(each.call.body is UNKNOWN for each in succeeded):
        obstacle = Obstacle("body-unusable", "The recording did not keep its request body in a usable form.")
    elif obstacle is None:
        obstacle = Obstacle("no-state-target", "No recorded read shows an entity or document that it writes.")
    return _with_obstacle(verdict, obstacle)
