"""Judging a folder's twin by its recordings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import get_args

from tracetwin.api import open_folder
from tracetwin.authoring.conduct import check_conduct, loading_findings
from tracetwin.authoring.findings import Findings, Kind
from tracetwin.authoring.runs import Run
from tracetwin.capture.bodies import media_type
from tracetwin.core.messages import Capture
from tracetwin.core.verdict import Difference
from tracetwin.gate.compare import first_unlike_element
from tracetwin.gate.rehearsal import Result, Step, rehearse
from tracetwin.program.applying import Program
from tracetwin.program.parts import FAILED
from tracetwin.routes import line_of
from tracetwin.routes.graphql_fields import root_fields
from tracetwin.twin.folder import Folder, recording_name
from tracetwin.twin.model import Model
from tracetwin.twin.sources import Progress, silently
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, quoted

# A twin need not repeat every header, but a client finds its way by these.
_NAVIGATING = re.compile(r"location|link|content-range|.*(total|count|cursor|next|page).*")
_SHOWN = 160  # characters of a value


def check(folder: Folder, progress: Progress = silently) -> Findings:
    findings = Findings()
    findings.counts.update(dict.fromkeys(get_args(Result), 0))
    loading_findings(folder.program, findings)
    episode = open_folder(folder, progress).episode()
    model, mode = episode._model, episode._mode
    program = mode.overrides if isinstance(mode.overrides, Program) else None
    runs = [
        Run(prefix, model, mode, list(rehearse(model, capture.exchanges, mode, exact_counters=from_seed)))
        for prefix, capture, from_seed in _stretches(
            folder.recordings(progress) | folder.transcripts(progress)
        )
    ]
    unchecked = program.unchecked if program else set()
    for run in runs:
        _compare(run, unchecked, findings)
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


def _compare(run: Run, unchecked: set[str], findings: Findings) -> None:
    writer: tuple[str, ...] = ()  # the handler of the last write, whose fault a later read may show
    for step in run.steps:
        found = list(_causes(run, step))
        result = "differs" if found and step.result == "agrees" else step.result
        lines = run.lines(step)
        if not unchecked.isdisjoint(lines) and result != "agrees":
            findings.counts["unchecked"] += 1
            continue
        findings.counts[result] += 1
        for kind, summary, detail in found:
            blamed = (
                lines if kind in ("crash", "refused") or step.after is not step.before else (*lines, *writer)
            )
            findings.add(
                kind, summary, replace(run.example(step, detail), lines=tuple(dict.fromkeys(blamed)))
            )
        if step.after is not step.before:
            writer = tuple(f"after {line}" for line in lines)


def _causes(run: Run, step: Step) -> Iterator[tuple[Kind, str, str]]:
    """Each difference with its cause. One wrong field has the same cause in every route that shows it."""
    recorded, ours, route = step.exchange.answer, step.answer, run.route(step)
    if ours.refusal and ours.refusal.code == FAILED:
        yield "crash", ours.refusal.message, ""
        return
    if ours.refusal:
        yield "refused", route, f"The application answers {recorded.status}. {ours.refusal.message}"
        return
    kind: Kind = "knock-on" if step.result == "knock-on" else "differs"
    for difference in (*step.differences, *_unserved_headers(step)):
        if difference.pointer == "status":
            sides = _sides(recorded.body, ours.body)
            yield kind, f"{route} answers {ours.status}, and the application {recorded.status}", sides
        elif isinstance(difference.recorded, list) and isinstance(difference.served, list):
            first = first_unlike_element(difference, lambda _: True)
            lengths = (
                f"the application has {len(difference.recorded)} elements, the twin {len(difference.served)}"
            )
            detail = f"{difference.pointer or 'the body'}: {lengths}; first at {_described(first)}"
            yield kind, f"{route} has another number of {_subject(difference, 'elements')}", detail
        else:
            how = (
                "is missing"
                if difference.served is ABSENT
                else "is extra"
                if difference.recorded is ABSENT
                else "differs"
            )
            yield kind, f"{_subject(difference, f'the body of {route}')} {how}", _described(difference)


def _unserved_headers(step: Step) -> Iterator[Difference]:
    recorded, ours = step.exchange.answer, step.answer
    if recorded.status != ours.status or ours.source != "override":
        return
    for name, value in recorded.headers.items():
        if name not in ours.headers and _NAVIGATING.fullmatch(name):
            yield Difference(f"header {name}", value)
    has_bodies = ours.body is not ABSENT and recorded.body is not ABSENT and recorded.content_type
    if has_bodies and media_type(ours.content_type) != media_type(recorded.content_type):
        yield Difference("header content-type", recorded.content_type, ours.content_type)


def _subject(difference: Difference, otherwise: str) -> str:
    if difference.pointer.startswith("header "):
        return f"the {difference.pointer}"
    name = pointers.last_name(difference.pointer)
    return quoted(name) if name else otherwise


def _described(difference: Difference) -> str:
    return f"{difference.pointer or 'the body'}: {_sides(difference.recorded, difference.served)}"


def _sides(recorded: Json, served: Json) -> str:
    return f"the application has {quoted(recorded, _SHOWN)}, the twin {quoted(served, _SHOWN)}"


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
