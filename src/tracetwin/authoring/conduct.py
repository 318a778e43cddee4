"""The ways in which a program can agree with a recording and still be no twin."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tracetwin.authoring.findings import Example, Findings
from tracetwin.authoring.outside import watching
from tracetwin.authoring.runs import Run
from tracetwin.authoring.variations import variations
from tracetwin.core.messages import Answer
from tracetwin.gate.compare import compare
from tracetwin.gate.rehearsal import Step
from tracetwin.program.overrides import Overrides
from tracetwin.program.parts import FAILED
from tracetwin.values import pointers
from tracetwin.values.data import Json, quoted

_WATCHED = 2  # calls of each route and status; watching makes them slow
_VARIED = 2  # calls of each route
_READS_AFTER = 2  # a value that was stored unchecked may break a later read
_FEWEST_RENAMED = 3  # one rejected text may be an expression or a name from a list
# Prose, as against an id, a date or one of a set of names.
_FREE_TEXT = re.compile(r"[^\W\d_]{2}\w*(?: [\w'-]+)+[.!?]?")

Chosen = Iterator[tuple[Run, int, Step]]


def loading_findings(program: Path, findings: Findings) -> None:
    with watching(program) as uses:
        Overrides.load(program)
    for line, advice in uses.items():
        findings.add("outside-state", f"{line}: {advice}", Example("", "when the program is loaded", "", ()))


def check_conduct(runs: Sequence[Run], program: Path, findings: Findings) -> None:
    _check_repeatable(runs, findings)
    _check_no_outside_source(runs, program, findings)
    _check_not_memorised(runs, findings)
    _check_variations(runs, findings)


def _handled(runs: Sequence[Run]) -> Chosen:
    return ((run, index, step) for run in runs for index, step in enumerate(run.steps) if run.lines(step))


def _check_repeatable(runs: Sequence[Run], findings: Findings) -> None:
    """Made again after all the others, a call meets whatever they left in the program's own variables."""
    for run, _, step in _handled(runs):
        _, answer = run.again(step)
        if difference := next(compare(step.answer, answer), None):
            summary = (
                "The same call, state, seed and clock gave two answers. Keep nothing in the program's "
                "variables: use a type, with graded=False for bookkeeping"
            )
            values = f"{quoted(difference.recorded)}, then {quoted(difference.served)}"
            findings.add("outside-state", summary, run.example(step, f"{difference.pointer}: {values}"))


def _check_no_outside_source(runs: Sequence[Run], program: Path, findings: Findings) -> None:
    watched: Counter[object] = Counter()
    for run, _, step in _handled(runs):
        watched[step.tool, step.answer.status] += 1
        if watched[step.tool, step.answer.status] <= _WATCHED:
            with watching(program) as uses:
                run.again(step)
            for line, advice in uses.items():
                findings.add("outside-state", f"{line}: {advice}", run.example(step, ""))


def _check_not_memorised(runs: Sequence[Run], findings: Findings) -> None:
    """A text that a write brought in is sent under another name. The old one must then show nowhere."""
    rejected: list[Example] = []
    accepted = 0
    for run, index, step in _handled(runs):
        if not run.writes(step) or step.result != "agrees" or not step.exchange.succeeded:
            continue
        if not (names := _new_names(step)):
            continue
        call = replace(step.call, body=_renamed(step.call.body, names), raw=None)
        state, answer = run.again(step, call)
        if answer.status != step.answer.status:
            rejected.append(run.example(step, f"The twin answers {answer.status}.", call))
            continue
        accepted += 1
        reads = [(read, run.again(read, state=state)[1]) for read in run.reads_after(index)]
        for shown_by, shown in [(step, answer), *reads]:
            if old := _old_name_in(shown, names, shown_by):
                sent = f"exchange {step.exchange.ordinal} sent {quoted(names[old])}"
                detail = f"It shows {quoted(old)}, though {sent} instead."
                findings.add(
                    "memorised",
                    f"{run.route(shown_by)} repeats a recorded text",
                    run.example(shown_by, detail),
                )
    for example in rejected if not accepted and len(rejected) >= _FEWEST_RENAMED else ():
        findings.add("memorised", "No write takes any text but the recorded one", example)


def _new_names(step: Step) -> dict[str, str]:
    """Another spelling for each free text that a call sent and that the state did not hold."""
    sent = [value for _, value in pointers.leaves(step.call.body) if isinstance(value, str)]
    if not (texts := list(filter(_FREE_TEXT.fullmatch, sent))):
        return {}
    held = repr([row.cells for row in step.before.rows()])
    # The length and the case stay, so that the new name is as valid as the old.
    return {
        text: text[0] + _other_letter(text[1]) + text[2:] for text in texts if repr(text)[1:-1] not in held
    }


def _other_letter(letter: str) -> str:
    other = "y" if letter.lower() == "x" else "x"
    return other.upper() if letter.isupper() else other


def _renamed(value: Json, names: dict[str, str]) -> Json:
    if isinstance(value, dict):
        return {name: _renamed(member, names) for name, member in value.items()}
    if isinstance(value, list):
        return [_renamed(element, names) for element in value]
    return names.get(value, value) if isinstance(value, str) else value


def _old_name_in(answer: Answer, names: dict[str, str], step: Step) -> str | None:
    """An old name may be a default too, but the new one then shows beside it. A read may itself send it."""
    shown = [value for _, value in pointers.leaves(answer.body) if isinstance(value, str)]
    return next(
        (
            old
            for old, new in names.items()
            if old in shown and new not in shown and old not in dict(step.call.query).values()
        ),
        None,
    )


def _check_variations(runs: Sequence[Run], findings: Findings) -> None:
    varied: dict[str | None, set[object]] = {}
    for run, index, step in _handled(runs):
        shapes = varied.setdefault(step.tool, set())
        if len(shapes) >= _VARIED or _shape(step) in shapes or not step.answer.ok or step.tool is None:
            continue
        shapes.add(_shape(step))
        declared = [
            name
            for operation in run.model.operations_of[step.tool]
            for name in operation.address.query_schema()
        ]
        attempts = [
            (call, step.before) for call in variations(run.model.route_of[step.tool], step.call, declared)
        ]
        for call, start in [*attempts, (step.call, step.after)]:
            state, answer = run.again(step, call, start)
            answers = [("The call is varied.", answer)]
            for read in run.reads_after(index)[:_READS_AFTER] if state is not start else ():
                answers.append(
                    (f"The call is varied, and then {read.call} fails.", run.again(read, state=state)[1])
                )
            for detail, answer in answers:
                if answer.refusal and answer.refusal.code == FAILED:
                    # A message may quote the value, and one line is one cause whatever it was sent.
                    line, _, error = answer.refusal.message.partition(": ")
                    findings.add(
                        "crash", f"{line} fails on varied calls", run.example(step, f"{detail} {error}", call)
                    )


def _shape(step: Step) -> object:
    members = step.call.body if isinstance(step.call.body, dict) else ()
    return frozenset(members), frozenset(dict(step.call.query))
