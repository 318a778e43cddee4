"""From findings to verdicts, and to the operations that are served."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from tracetwin.core.evidence import History
from tracetwin.core.operation import Operation
from tracetwin.core.parts import parts_of
from tracetwin.core.route import Route
from tracetwin.core.verdict import Verdict
from tracetwin.gate.advice import reads_near, record_next
from tracetwin.gate.discords import Discord, discords
from tracetwin.gate.findings import Finding, Obstacle
from tracetwin.values.data import UNKNOWN

_INFERABLE = "unconfirmed"
_REASONS = ("no-observation", "unexplained-change", "contradicted", "side-effect", "incomplete-entities")


def judge(
    routes: Sequence[Route],
    writing: Collection[str],
    findings: Sequence[Finding],
    obstacles: Mapping[str, Obstacle],
    history: History,
) -> tuple[tuple[Operation, ...], tuple[Verdict, ...]]:
    served: list[Operation] = []
    by_tool: dict[str, list[tuple[Finding, Obstacle | None]]] = {route.tool: [] for route in routes}
    belied: dict[str, list[Discord]] = {route.tool: [] for route in routes}
    for discord in discords(history):
        belied[history.tools[discord.write]].append(discord)
    for finding in findings:
        obstacle = finding.contradiction
        if finding.operation.writes:
            obstacle = _against_write(finding, belied[finding.operation.tool])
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
            obstacle = obstacles.get(route.tool)
            obstacle = obstacle and _as_contradiction(obstacle, belied[route.tool])
            verdict = _without_operation(route, obstacle, routes, writing, history)
        verdicts.append(replace(verdict, record_next=record_next(verdict, route, routes, writing)))
    return tuple(served), tuple(verdicts)


def _against_write(finding: Finding, belied: list[Discord]) -> Obstacle | None:
    """The first obstacle, in the order of precedence."""
    calls = set(finding.calls)
    obstacles = [
        finding.unexplained,
        None if calls else finding.refused,
        finding.contradiction,
        *(each.obstacle for each in belied if each.decisive and each.write in calls),
        finding.side_effect,
    ]
    first = min(filter(None, obstacles), key=_precedence, default=None)
    return _as_contradiction(first, belied) if first else _unconfirmed(finding)


def _precedence(obstacle: Obstacle) -> tuple[int, float]:
    return _REASONS.index(obstacle.reason), math.inf if obstacle.shown_by is None else obstacle.shown_by


def _as_contradiction(obstacle: Obstacle, belied: list[Discord]) -> Obstacle:
    """No rule can explain a field on which a read belies the write's own answer, so name that read."""
    for discord in belied:
        ours, theirs = obstacle.difference, discord.obstacle.difference
        if obstacle.reason == "unexplained-change" and ours and theirs and ours.pointer == theirs.pointer:
            return discord.obstacle
    return obstacle


def _unconfirmed(finding: Finding) -> Obstacle | None:
    if not finding.confirmed_by:
        return Obstacle(_INFERABLE, "No later read shows its effect.")
    if not finding.checks:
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
    checks = (ordinal for each in served for ordinal in (each.checks if operation.writes else each.calls))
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


def _without_operation(
    route: Route,
    obstacle: Obstacle | None,
    routes: Sequence[Route],
    writing: Collection[str],
    history: History,
) -> Verdict:
    writes = route.tool in writing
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
    elif not succeeded and reads_near(route, routes, writing):
        obstacle = Obstacle("no-call", "No recorded call of it succeeded.")
    elif target and all(each.call.body is UNKNOWN for each in succeeded):
        obstacle = Obstacle("body-unusable", "The recording did not keep its request body in a usable form.")
    elif obstacle is None:
        obstacle = Obstacle("no-state-target", "No recorded read shows an entity or document that it writes.")
    return _with_obstacle(verdict, obstacle)
