"""Judging a folder's twin by its recordings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import get_args

from tracetwin.api import open_folder
from tracetwin.authoring.causes import causes_of
from tracetwin.authoring.conduct import check_conduct, loading_findings
from tracetwin.authoring.findings import Findings
from tracetwin.authoring.runs import Run
from tracetwin.core.messages import Capture
from tracetwin.gate.rehearsal import Result, rehearse
from tracetwin.program.applying import Program
from tracetwin.routes import line_of
from tracetwin.routes.graphql_fields import root_fields
from tracetwin.twin.folder import Folder, recording_name
from tracetwin.twin.model import Model
from tracetwin.twin.sources import Progress, silently


def check(folder: Folder, progress: Progress = silently) -> Findings:
    findings = Findings()
    findings.counts.update(dict.fromkeys(get_args(Result), 0))
    captures = folder.recordings(progress) | folder.transcripts(progress)
    loading_findings(folder.program, findings)
    episode = open_folder(folder, progress).episode()
    model, mode = episode._model, episode._mode
    program = mode.overrides if isinstance(mode.overrides, Program) else None
    runs = [
        Run(prefix, model, mode, list(rehearse(model, capture.exchanges, mode, exact_counters=from_seed)))
        for prefix, capture, from_seed in _stretches(captures)
    ]
    _compare(runs, program.unchecked if program else set(), findings)
    if program:
        check_conduct(runs, folder.program, findings)
        _note_routes(model, program, runs, findings)
    return findings


def label_prefixes(files: Sequence[Path]) -> dict[Path, str]:
    """What stands before the number of an exchange. The first recording needs nothing."""
    return {file: f"{recording_name(file)}:" if index else "" for index, file in enumerate(files)}


def _stretches(captures: dict[Path, Capture]) -> Iterator[tuple[str, Capture, bool]]:
    """Each stretch between resets, and whether the application is known to have started at the seed."""
    for file, prefix in label_prefixes(list(captures)).items():
        capture = captures[file]
        for start, end in pairwise(sorted({0, *capture.resets, len(capture.exchanges)})):
            yield (
                prefix,
                replace(capture, exchanges=capture.exchanges[start:end]),
                not prefix or start in capture.resets,
            )


def _compare(runs: Sequence[Run], unchecked: set[str], findings: Findings) -> None:
    causes_by_step = iter(causes_of(runs))
    for run in runs:
        writer: tuple[str, ...] = ()  # the handler of the last write, whose fault a later read may show
        for step in run.steps:
            causes, lines = next(causes_by_step), run.lines(step)
            result = "differs" if any(cause.kind == "differs" for cause in causes) else step.result
            if not unchecked.isdisjoint(lines) and result != "agrees":
                findings.counts["unchecked"] += 1
                continue
            findings.counts[result] += 1
            wrote = step.after is not step.before
            blamed = lines if wrote or step.answer.refusal else (*lines, *writer)
            for cause in causes:
                findings.add(
                    cause.kind, cause.summary, replace(run.example(step, cause.detail), lines=blamed)
                )
            if wrote:
                writer = tuple(f"after {line}" for line in lines)


def _note_routes(model: Model, program: Program, runs: Sequence[Run], findings: Findings) -> None:
    agreeing = (step for run in runs for step in run.steps if step.result == "agrees")
    successful = [step for step in agreeing if step.exchange.answer.status < 400]
    # A GraphQL document goes to the route of its first root field, and confirms the others too.
    fields = {field.name for step in successful for field in root_fields(step.call)}
    confirmed = {step.tool for step in successful}
    confirmed.update(route.tool for route in model.routes if route.selector.get("field") in fields)
    handlers = {
        tool: function.declaration
        for tool, function in program.handlers.items()
        if function.declaration.tool.offered
    }

    def lines(tools: Iterable[str]) -> list[str]:
        return [line_of(model.route_of[tool]) for tool in tools]

    findings.note(
        "No successful exchange confirms these routes",
        lines(tool for tool in handlers if tool not in confirmed),
    )
    findings.note(
        "These routes are not checked", lines(tool for tool in handlers if not handlers[tool].checked)
    )
    findings.note(
        "These tools have no description",
        lines(tool for tool in handlers if not handlers[tool].tool.description),
    )
    findings.note(
        "These routes are not handled, and only repeat the recording until a write",
        lines(
            route.tool
            for route in model.routes
            if not model.operations_of[route.tool] and any(n in model.recording_at for n in route.ordinals)
        ),
    )
    findings.note(
        "These routes are left to the learned twin",
        lines(tool for tool, ops in model.operations_of.items() if ops and tool not in program.handlers),
    )
