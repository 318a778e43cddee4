"""The differences of a replay, each with its cause. A wrong field is one cause wherever it shows."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from tracetwin.authoring.findings import Kind
from tracetwin.authoring.runs import Run
from tracetwin.capture.bodies import media_type
from tracetwin.core.messages import Exchange
from tracetwin.core.verdict import Difference
from tracetwin.gate.compare import first_unlike_element
from tracetwin.gate.rehearsal import Step
from tracetwin.program.parts import FAILED
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, as_text, is_scalar, kind, quoted

# A twin need not repeat every header, but a client finds its way by these.
_NAVIGATING = re.compile(r"location|link|content-range|.*(total|count|cursor|next|page).*")
_SHOWN = 160  # characters of a value
_MAX_NAMED = 12  # members in one summary


@dataclass(frozen=True)
class Cause:
    kind: Kind
    subject: str
    fault: str
    detail: str
    member: bool = False  # whether the subject is a member that only one side has

    @property
    def summary(self) -> str:
        return f"{self.subject} {self.fault}".rstrip()


def causes_of(runs: Sequence[Run]) -> list[list[Cause]]:
    """For each step of the runs in turn, the causes of its differences."""
    found = _members_joined([causes for run in runs for causes in _causes_in(run)])
    # What also goes wrong when no write is missed does not follow from one.
    independent = {cause.summary for causes in found for cause in causes if cause.kind == "differs"}

    def settled(cause: Cause) -> Cause:
        return replace(cause, kind="differs") if cause.summary in independent else cause

    return [list(map(settled, causes)) for causes in found]


def _causes_in(run: Run) -> Iterator[list[Cause]]:
    recorded: set[str] = set()
    if any(step.result == "knock-on" for step in run.steps):
        recorded.update(_texts(row.cells for row in run.model.initial.rows()))
        recorded.update(_texts(part for step in run.steps for part in _contents(step.exchange)))
    missed: set[str] = set()
    for step in run.steps:
        causes = [_refusal(run, step)] if step.answer.refusal else []
        for difference in (*step.differences, *_unserved_headers(step)):
            follows = step.result == "knock-on" and _may_follow(difference, missed, recorded)
            causes.append(_cause(run, step, difference, "knock-on" if follows else "differs"))
        yield causes
        if step.missed:
            missed.update(_texts(_contents(step.exchange)))


def _may_follow(difference: Difference, missed: set[str], recorded: set[str]) -> bool:
    """Whether a missed write can explain a difference, given the texts of those writes and of all exchanges.

    It leaves the twin with other entities, counts and values, but with no new shape or wording.
    """
    theirs, ours = difference.recorded, difference.served
    if theirs is ABSENT or ours is ABSENT:
        return difference.pointer.startswith("header ") or pointers.last_name(difference.pointer) in missed
    if theirs is None or ours is None:
        return True
    is_wording = isinstance(ours, str) and not re.search(r"\d", ours)
    return kind(theirs) == kind(ours) and (not is_wording or ours in recorded)


def _contents(exchange: Exchange) -> list[Json]:
    return [exchange.call.body, exchange.answer.body, exchange.call.path.split("/")]


def _texts(values: Iterable[Json]) -> Iterator[str]:
    """Every name and scalar, at any depth."""
    for value in values:
        if isinstance(value, dict):
            yield from _texts([*value, *value.values()])
        elif isinstance(value, list):
            yield from _texts(value)
        elif is_scalar(value):
            yield as_text(value)


def _members_joined(found: list[list[Cause]]) -> list[list[Cause]]:
    """Members that are missing, or extra, in the very same answers have one cause."""
    answers: dict[tuple[str, str], set[int]] = {}
    for index, causes in enumerate(found):
        for cause in causes:
            if cause.member:
                answers.setdefault((cause.subject, cause.fault), set()).add(index)
    together: dict[tuple[str, frozenset[int]], list[str]] = {}
    for (subject, fault), indexes in answers.items():
        together.setdefault((fault, frozenset(indexes)), []).append(subject)
    names_with = {(name, fault): names for (fault, _), names in together.items() for name in names}

    def joined(cause: Cause) -> Cause:
        if not cause.member or len(names := names_with[cause.subject, cause.fault]) == 1:
            return cause
        if len(names) > _MAX_NAMED:
            names = [*names[: _MAX_NAMED - 1], f"{len(names) - _MAX_NAMED + 1} more"]
        subject = f"{', '.join(names[:-1])} and {names[-1]}"
        return replace(cause, subject=subject, fault=cause.fault.replace("is ", "are "))

    return [list(map(joined, causes)) for causes in found]


def _refusal(run: Run, step: Step) -> Cause:
    refusal = step.answer.refusal
    assert refusal
    if refusal.code == FAILED:
        return Cause("crash", refusal.message, "", "")
    detail = f"The application answers {step.exchange.answer.status}. {refusal.message}"
    return Cause("refused", run.route(step), "", detail)


def _cause(run: Run, step: Step, difference: Difference, kind: Kind) -> Cause:
    theirs, ours, route = difference.recorded, difference.served, run.route(step)
    if difference.pointer == "status":
        bodies = _sides(step.exchange.answer.body, step.answer.body)
        return Cause(kind, route, f"answers {ours}, and the application {theirs}", bodies)
    if isinstance(theirs, list) and isinstance(ours, list):
        first = first_unlike_element(difference, lambda _: True)
        lengths = f"the application has {len(theirs)} elements, the twin {len(ours)}"
        detail = f"{difference.pointer or 'the body'}: {lengths}; first at {_described(first)}"
        return Cause(kind, route, f"has another number of {_subject(difference) or 'elements'}", detail)
    subject = _subject(difference) or f"the body of {route}"
    if ours is not ABSENT and theirs is not ABSENT:
        return Cause(kind, subject, "differs", _described(difference))
    fault = "is missing" if ours is ABSENT else "is extra"
    return Cause(kind, subject, fault, _described(difference), member=difference.pointer.startswith("/"))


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


def _subject(difference: Difference) -> str | None:
    if difference.pointer.startswith("header "):
        return f"the {difference.pointer}"
    name = pointers.last_name(difference.pointer)
    return quoted(name) if name else None


def _described(difference: Difference) -> str:
    return f"{difference.pointer or 'the body'}: {_sides(difference.recorded, difference.served)}"


def _sides(recorded: Json, served: Json) -> str:
    return f"the application has {quoted(recorded, _SHOWN)}, the twin {quoted(served, _SHOWN)}"
