"""From findings to verdicts, and to the operations that are served."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from tracetwin.core.evidence import History
from tracetwin.core.operation import Operation
from tracetwin.core.parts import parts_of
from tracetwin.core.route import Route
from tracetwin.core.schema import shown_name
from tracetwin.core.verdict import Verdict
from tracetwin.engine.replay import line
from tracetwin.gate.advice import Adviser
from tracetwin.gate.findings import Finding, Obstacle
from tracetwin.gate.read_after_write import Contradiction, contradictions
from tracetwin.values.data import UNKNOWN

_PRECEDENCE = ("no-observation", "unexplained-change", "contradicted", "side-effect", "incomplete-entities")
_WRITES_THAT_VOUCH = 4


@dataclass(frozen=True)
class _Judged:
    finding: Finding
    obstacle: Obstacle | None = None
    inferable: bool = False  # whether it is served with --infer in spite of the obstacle
    partial: bool = False  # whether an inference may leave an unknown field out of its answer

    @property
    def operation(self) -> Operation:
        proposed = self.finding.operation
        assumption = self.obstacle.explanation if self.obstacle else proposed.assumption
        return replace(proposed, reply=replace(proposed.reply, partial=self.partial), assumption=assumption)


def judge(
    routes: Sequence[Route],
    writing: Collection[str],
    findings: Sequence[Finding],
    obstacles: Mapping[str, Obstacle],
    history: History,
) -> tuple[tuple[Operation, ...], tuple[Verdict, ...]]:
    """The operations to keep, and a verdict for each route. `obstacles` say why a route has no answer."""
    contradicted: dict[str, list[Contradiction]] = {route.tool: [] for route in routes}
    for contradiction in contradictions(history):
        contradicted[history.tools[contradiction.write]].append(contradiction)
    listed = _cells_listed(findings, history)
    if not any(contradicted.values()):
        findings = _with_answers_believed(findings)
    by_tool: dict[str, list[_Judged]] = {route.tool: [] for route in routes}
    for finding in findings:
        tool, type = finding.operation.tool, finding.operation.type
        if finding.operation.writes:
            by_tool[tool].append(_judge_write(finding, contradicted[tool], listed.get(type, set()), history))
        else:
            by_tool[tool].append(_judge_read(finding))
    adviser, verdicts = Adviser(routes, writing, history), []
    for route in routes:
        answers = any(judged.finding.calls for judged in by_tool[route.tool])
        if by_tool[route.tool] and (answers or route.tool not in obstacles):
            verdict = _verdict(route, by_tool[route.tool])
            standing = [judged.finding for judged in by_tool[route.tool] if not judged.finding.is_beaten]
            unexplained = () if verdict.withheld else _unexplained(standing, history)
            verdict = replace(verdict, unexplained_ordinals=unexplained)
        else:
            obstacle = obstacles.get(route.tool)
            obstacle = obstacle and _as_contradiction(obstacle, contradicted[route.tool])
            verdict = _without_operation(route, obstacle, adviser)
        verdicts.append(adviser.advise(verdict, route))
    kept = (judged.operation for operations in by_tool.values() for judged in _kept(operations))
    return tuple(kept), tuple(verdicts)


def _with_answers_believed(findings: Sequence[Finding]) -> Sequence[Finding]:
    """Where reads bore out the answers of several writes, another write's own answers confirm it."""
    showing = [finding for finding in findings if finding.shows_its_target and not finding.failed]
    if len({finding.operation.tool for finding in showing if finding.checks}) < _WRITES_THAT_VOUCH:
        return findings
    believed = {id(finding) for finding in showing if not finding.checks and len(finding.calls) > 1}
    return [replace(finding, is_believed=id(finding) in believed) for finding in findings]


def _kept(operations: list[_Judged]) -> list[_Judged]:
    """Those that are served. A withheld write keeps one of each set of rivals, to turn down invalid calls."""
    if served := [judged for judged in operations if judged.obstacle is None or judged.inferable]:
        return served
    writes = (judged for judged in operations if judged.finding.operation.writes)
    return list({repr(judged.finding.operation.when): judged for judged in writes}.values())


def _cells_listed(findings: Sequence[Finding], history: History) -> dict[str, set[str]]:
    """By type, the cells that its lists show."""
    listed: dict[str, set[str]] = {}
    for finding in findings:
        for read in finding.calls if finding.operation.kind == "list" else ():
            for sighting in history.sightings.get(read, [])[:1]:
                listed.setdefault(sighting.type, set()).update(map(shown_name, sighting.cells))
    return listed


def _is_worth_a_gap(finding: Finding, listed: set[str]) -> bool:
    """An answer that lacks a field is wrong, so it is inferred only if reads then show the effect."""
    unknown = set(map(shown_name, finding.omitted))
    return finding.operation.kind == "delete" or bool(listed and unknown and listed.isdisjoint(unknown))


def _judge_read(finding: Finding) -> _Judged:
    """A rare odd answer costs that call. More of them put the others in doubt."""
    obstacle = next(iter(finding.objections), None)
    return _Judged(finding, obstacle, inferable=bool(obstacle) and len(finding.missed) < len(finding.calls))


def _unexplained(findings: list[Finding], history: History) -> tuple[int, ...]:
    """The missed calls, but for those that the same call, at other times, shows to be a passing fault."""
    missed = [ordinal for finding in findings for ordinal in finding.missed]
    agreed = [ordinal for finding in findings for ordinal in finding.calls if ordinal not in missed]
    misses, agreements = (
        Counter(line(history.exchanges[ordinal].call) for ordinal in ordinals)
        for ordinals in (missed, agreed if missed else ())
    )
    outweighed = {call for call, count in misses.items() if agreements[call] > count}
    return tuple(sorted(read for read in missed if line(history.exchanges[read].call) not in outweighed))


def _judge_write(
    finding: Finding, contradicted: list[Contradiction], listed: set[str], history: History
) -> _Judged:
    calls = set(finding.calls)
    obstacles = [
        *finding.objections,
        None if calls else finding.refused,
        *(found.obstacle for found in contradicted if found.decisive and found.write in calls),
    ]
    if first := min(filter(None, obstacles), key=_precedence, default=None):
        return _Judged(finding, _as_contradiction(first, contradicted))
    # A GraphQL call says which fields it needs, so one that is unknown costs only the calls that select it.
    selects = any(history.exchanges[ordinal].call.selection for ordinal in calls)
    partial = finding.operation.reply.partial and not selects and _is_worth_a_gap(finding, listed)
    if finding.incomplete and len(finding.assumed) == len(finding.calls):
        if selects:
            return _Judged(finding, _unconfirmed(replace(finding, assumed=[])), inferable=True)
        obstacle = _as_contradiction(finding.incomplete, contradicted)
        if obstacle.reason == "incomplete-entities":
            # Other entities may hold what these lacked. Only a delete surely leaves that as it was.
            is_served = finding.operation.kind == "delete" and finding.checks
            return _Judged(finding, None if is_served else obstacle, inferable=True, partial=partial)
        # Unless its own fields are unknown, other calls may not need what these lacked.
        rules = (rule for effect in finding.operation.effects for rule in effect.assignments().values())
        may_answer = partial or not any(rule.was_seen_to_change for rule in rules)
        return _Judged(finding, obstacle, may_answer and obstacle.reason != "contradicted", partial)
    return _Judged(finding, _unconfirmed(finding), inferable=True, partial=partial)


def _precedence(obstacle: Obstacle) -> tuple[int, float]:
    return _PRECEDENCE.index(obstacle.reason), math.inf if obstacle.shown_by is None else obstacle.shown_by


def _as_contradiction(obstacle: Obstacle, contradicted: list[Contradiction]) -> Obstacle:
    """No rule can explain a field on which a read contradicts the write's own answer, so name that read."""
    for found in contradicted:
        ours, theirs = obstacle.difference, found.obstacle.difference
        if obstacle.reason == "unexplained-change" and ours and theirs and ours.pointer == theirs.pointer:
            return found.obstacle
    return obstacle


def _unconfirmed(finding: Finding) -> Obstacle | None:
    if not (finding.confirmed_by or finding.is_believed):
        why = "No later read shows its effect."
    elif not (finding.checks or finding.is_believed):
        why = f"Its effect was learned from exchange {finding.confirmed_by[0]}, and no other read checks it."
    elif len(finding.assumed) == len(finding.calls):
        why = finding.assumed[0]
    else:
        return None
    return Obstacle("unconfirmed", why)


def _verdict(route: Route, operations: list[_Judged]) -> Verdict:
    """A route is served if one of its operations is."""
    best = min(operations, key=lambda judged: (judged.obstacle is not None, not judged.inferable))
    operation = best.finding.operation
    served = [judged.finding for judged in operations if judged.obstacle is None] or [best.finding]
    checks = {read for finding in served for read in (finding.checks if operation.writes else finding.calls)}
    verdict = Verdict(
        route.tool,
        operation.writes,
        effect=operation.kind.removesuffix("-write") if operation.writes or not best.obstacle else "recorded",
        served=best.obstacle is None,
        type=operation.type,
        ordinals=route.ordinals,
        checked_record_ordinals=tuple(sorted(checks)),
        per_response_members=tuple(
            name for part in parts_of(operation.reply) for name in part.per_response()
        ),
    )
    return (
        _with_obstacle(replace(verdict, inferred=best.inferable), best.obstacle) if best.obstacle else verdict
    )


def _with_obstacle(verdict: Verdict, obstacle: Obstacle) -> Verdict:
    return replace(
        verdict,
        reason=obstacle.reason,
        explanation=obstacle.explanation,
        difference=obstacle.difference,
        contradicted_by=obstacle.shown_by if obstacle.reason in ("contradicted", "side-effect") else None,
    )


def _without_operation(route: Route, obstacle: Obstacle | None, adviser: Adviser) -> Verdict:
    history, writes = adviser.history, route.tool in adviser.writing
    succeeded = adviser.successes(route)
    target = next((target for call in succeeded for target in history.targets.get(call, ())), None)
    effect = "recorded" if not writes else target.kind if target else "none"
    type = target.type if target else None
    if not writes:
        obstacle = Obstacle("no-view", "No view of the state reproduces its answers.")
    elif not succeeded and adviser.reads_near(route):
        obstacle = Obstacle("no-call", "No recorded call of it succeeded.")
    elif target and all(history.exchanges[call].call.body is UNKNOWN for call in succeeded):
        obstacle = Obstacle("body-unusable", "The recording did not keep its request body in a usable form.")
    elif obstacle is None:
        obstacle = Obstacle("no-state-target", "No recorded read shows an entity or document that it writes.")
    verdict = Verdict(route.tool, writes, effect, served=False, type=type, ordinals=route.ordinals)
    return _with_obstacle(verdict, obstacle)
