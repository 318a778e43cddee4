"""Grading: the expected changes happened, nothing else did, and the answer is right."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from tracetwin.api import Twin
from tracetwin.core.messages import Call
from tracetwin.core.route import Route
from tracetwin.core.state import State
from tracetwin.engine.documents import from_document
from tracetwin.engine.episode import Episode
from tracetwin.engine.log import Entry
from tracetwin.routes import operation_name
from tracetwin.tasks.assertions import is_right
from tracetwin.tasks.changes import changes_between, intended_changes, unknown_effects
from tracetwin.tasks.combined import documents_for, episodes_of, twins_of
from tracetwin.tasks.comparing import Comparison, Grade, name_of
from tracetwin.tasks.incidentals import incidentals_of
from tracetwin.tasks.playing import Played, failure, play, start, start_states
from tracetwin.tasks.stored import as_stored
from tracetwin.tasks.task import Change, Task, TaskError
from tracetwin.tasks.tier import GivenOverrides, on_tier, on_tier_of
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text, dumps, equal, is_scalar, quoted
from tracetwin.values.text import decode_segment

__all__ = ["Grade", "expected_changes", "grade", "is_right"]


def grade(
    twin: Twin,
    task: Task,
    end: Episode | JsonObject,
    answer: Json = None,
    *,
    infer: bool = False,
    overrides: GivenOverrides = None,
) -> Grade:
    """Grade an episode, or a state document, and the agent's final reply.

    `infer` and `overrides` say how the episode of a document was served. An episode knows that itself, and
    also which calls were made: a document cannot show that a rejected one was tried.
    """
    twin = on_tier_of(twin, end) if isinstance(end, Episode) else on_tier(twin, infer, overrides)
    grader, episodes = _Grader(twin, task), episodes_of(end) if isinstance(end, Episode) else {}
    logs = {name: episode._log.entries() for name, episode in episodes.items()}
    grades = [
        grader.grade_state(name, last, logs.get(name, [])) for name, last in grader.end_states(end).items()
    ]
    if logs:
        grades += [_grade_attempt(value, grader.attempts(logs)) for value in grader.rejected]
    if task.expects_answer:
        given = "none was given" if answer is None else f"the reply was {quoted(answer)}"
        grades.append(
            Grade.of_one(is_right(task.answer, answer), f"The answer is {quoted(task.answer)}, and {given}.")
        )
    return sum(grades, Grade())


def expected_changes(
    twin: Twin, task: Task, *, infer: bool = False, overrides: GivenOverrides = None
) -> tuple[Change, ...]:
    return _Grader(on_tier(twin, infer, overrides), task).expected


def loosened(changes: Iterable[Change], loose: JsonObject) -> tuple[Change, ...]:
    """The changes with a task's assertions in place of the values that they stand for."""
    return tuple(
        replace(
            change,
            fields={
                at: loose.get(change.type + at, loose.get(at, value)) for at, value in change.fields.items()
            },
        )
        for change in changes
    )


def rejected_values(twin: Twin, task: Task, calls: Sequence[Played]) -> tuple[str | int | float, ...]:
    """What the instruction gives, and the reference sends only in writes that the application turns down."""
    twins = twins_of(twin)
    writes = [played for played in calls if twins[played.twin]._model.verdict_of[played.tool].writes]
    accepted = {
        as_text(value) for played in writes if played.succeeded for value in _scalars(played.arguments)
    }
    tried = (value for played in writes if played.was_rejected for value in _scalars(played.arguments))
    only_tried = (value for value in tried if as_text(value) not in accepted and not isinstance(value, bool))
    return tuple(dict.fromkeys(value for value in only_tried if value and as_text(value) in task.instruction))


class _Grader:
    """The reference is played only where the stored changes do not settle the grade."""

    def __init__(self, twin: Twin, task: Task) -> None:
        self._twin, self._twins, self._task = twin, twins_of(twin), task

    @cached_property
    def expected(self) -> tuple[Change, ...]:
        if self._task.changes is not None:
            return loosened(self._task.changes, self._task.loose)
        for number, played in enumerate(self._reference):
            if played.answer.refusal:
                raise TaskError(
                    f"Reference call {number} of {quoted(self._task.id)} is refused: {failure(played)}"
                )
        return loosened(intended_changes(self._twin, self._reference), self._task.loose)

    @property
    def rejected(self) -> tuple[str | int | float, ...]:
        task = self._task
        if task.rejected or task.kind != "rejection":
            return task.rejected
        return rejected_values(
            self._twin, task, [played for played in self._reference if not played.answer.refusal]
        )

    def attempts(self, logs: dict[str, list[Entry]]) -> Iterator[Call]:
        """The writes that the application judged, of the sort that the reference makes.

        PUT may stand for PATCH, but a search or a write elsewhere that quotes the value is no attempt.
        """
        for name, log in logs.items():
            model = self._twins[name]._model
            tools = {played.tool for played in self._calls_to(name)} & model.route_of.keys()
            sorts = {_sort_of(model.route_of[tool]) for tool in tools if model.verdict_of[tool].writes}
            for entry in log:
                route = None if entry.refusal else model.route_of.get(entry.tool or "")
                if entry.call and route and _sort_of(route) in sorts:
                    yield entry.call

    def end_states(self, end: Episode | JsonObject) -> dict[str, State]:
        if isinstance(end, Episode):
            return {name: part._state for name, part in episodes_of(end).items()}
        documents = {"": end} if "" in self._twins else documents_for(self._twins, end)
        states = dict(self._first)
        for name, document in documents.items():
            twin = self._twins[name]
            states[name] = as_stored(twin, from_document(twin._model, document), states[name], self._of(name))
        return states

    def grade_state(self, name: str, last: State, log: list[Entry]) -> Grade:
        twin, first, expected = self._twins[name], self._first[name], self._of(name)
        schema, incidentals = twin._model.schema, incidentals_of(twin)
        writes = [entry for entry in log if _is_accepted_write(twin, entry)]
        sent = {
            (pointers.last_name(pointer), value)
            for entry in writes
            for pointer, value in pointers.leaves(entry.call.body if entry.call else None)
            if isinstance(value, str)
        }
        actual = changes_between(schema, first, last, incidentals)
        outcome = Comparison(expected, actual, incidentals, sent).best()
        if expected and outcome.extra and _entities(actual) <= _entities(expected):
            # What the reference does too is not extra, though a tool that was never recorded generates it.
            calls = self._calls_to(name)
            incidentals = incidentals.including(twin, calls)
            usual = changes_between(schema, first, calls[-1].after, incidentals) if calls else []
            actual = changes_between(schema, first, last, incidentals)
            outcome = Comparison(expected, actual, incidentals, sent, usual).best()
        outcome += Grade(extra=tuple(self._unknown_effects(name, last)))
        if not expected and not outcome.extra:
            outcome += Grade(extra=tuple(self._unseen_writes(name, writes)))
        return outcome.about(name)

    def _unknown_effects(self, name: str, last: State) -> Iterator[str]:
        """Another way to make an expected change may leave more unknown than the reference's does."""
        twin, first, expected = self._twins[name], self._first[name], self._of(name)
        effects = unknown_effects(twin._model.schema, first, last)
        calls = self._calls_to(name) if effects else []
        usual = unknown_effects(twin._model.schema, first, calls[-1].after) if calls else []
        allowed = {(change.type, change.path, change.id) for change in (*usual, *expected)}
        allowed |= {(change.type, "", None) for change in expected}
        for effect in effects:
            is_incidental = all(
                incidentals_of(twin).cover(effect.type, at, created=False) for at in effect.removed
            )
            if (effect.type, effect.path, effect.id) not in allowed and not (
                effect.removed and is_incidental
            ):
                what = name_of(effect) if effect.path else f"the {effect.type}"
                yield f"A write changed {what} in a way that is not known."

    def _unseen_writes(self, name: str, writes: list[Entry]) -> Iterator[str]:
        """A learned write may do more than the state shows. A program's author has said all that one does."""
        for entry in writes:
            if entry.source != "override" and entry.tool not in {
                played.tool for played in self._calls_to(name)
            }:
                yield f"{entry.call} is a write, and nothing was to be changed."

    def _of(self, name: str) -> list[Change]:
        return [change for change in self.expected if change.twin == name]

    def _calls_to(self, name: str) -> list[Played]:
        return [played for played in self._reference if played.twin == name]

    @cached_property
    def _first(self) -> dict[str, State]:
        return start_states(self._twin, self._task)

    @cached_property
    def _reference(self) -> list[Played]:
        return list(play(start(self._twin, self._task), self._task.reference))


def _entities(changes: Iterable[Change]) -> int:
    """How many entities some changes create or delete."""
    return sum(change.count for change in changes if change.change != "updated")


def _is_accepted_write(twin: Twin, entry: Entry) -> bool:
    """Logging in changes nothing that a task could be about."""
    verdict = twin._model.verdict_of.get(entry.tool or "")
    is_write = verdict is not None and verdict.writes and not twin._model.credentials_of.get(verdict.tool)
    return is_write and entry.status < 400


def _sort_of(route: Route) -> tuple[str, str, str]:
    return route.method.replace("PUT", "PATCH"), route.template, operation_name(route.selector)


def _grade_attempt(value: str | int | float, attempts: Iterable[Call]) -> Grade:
    """The state shows that it did not go through, and a status may not: some errors come with a 200."""
    return Grade.of_one(
        any(_sends(call, value) for call in attempts),
        f"No write that sends {quoted(value)} was tried and turned down.",
    )


def _sends(call: Call, value: str | int | float) -> bool:
    sent = (*_scalars(call.body), *map(decode_segment, call.path.split("/")), *dict(call.query).values())
    # A GraphQL document may hold the value itself, in place of a variable.
    document = pointers.get(call.body, "/query")
    literal = rf"(?<![\w.]){re.escape(dumps(value))}(?![\w.])"
    is_in_document = isinstance(document, str) and re.search(literal, document) is not None
    return is_in_document or any(as_text(value) == as_text(scalar) or equal(value, scalar) for scalar in sent)


def _scalars(value: Json) -> list[Json]:
    return [leaf for _, leaf in pointers.leaves(value) if is_scalar(leaf)]
