"""Starting a task's episode, and making its calls."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tracetwin.api import Twin
from tracetwin.core.messages import Answer
from tracetwin.core.state import State
from tracetwin.engine.episode import Episode
from tracetwin.tasks.task import Task, TaskError, ToolCall
from tracetwin.tasks.tier import on_tier_of
from tracetwin.values import pointers
from tracetwin.values.data import Blank, Json, JsonObject, quoted

ANSWER = "$answer"


@dataclass(frozen=True)
class Played:
    """One call as it was made, between the states around it."""

    tool: str
    arguments: JsonObject
    answer: Answer
    before: State
    after: State


def start(twin: Twin, task: Task, **options: Any) -> Episode:
    """An episode in the task's start state, with an empty log. It takes the options of `Twin.episode`."""
    options.setdefault("seed", task.seed)
    return begin(twin.episode(**options), twin, task)


def begin(episode: Episode, twin: Twin, task: Task) -> Episode:
    """Make the task's start state the one that an episode is in, and is reset to."""
    episode._start = start_state(on_tier_of(twin, episode), task)
    episode.reset()
    return episode


def start_state(twin: Twin, task: Task) -> State:
    if task.evidence_id not in ("", twin._model.evidence_id):
        raise TaskError(f"The task {quoted(task.id)} was made for a twin with another initial state.")
    episode = twin.episode(seed=task.seed, state=task.state)
    for number, played in enumerate(play(episode, task.setup)):
        if not played.answer.ok:
            raise TaskError(f"Setup call {number} of the task {quoted(task.id)} fails: {failure(played)}")
    return episode._state


def play(episode: Episode, calls: Iterable[ToolCall]) -> Iterator[Played]:
    """Make the calls in turn."""
    bodies: list[Json] = []
    for call in calls:
        played = attempt(episode, call.tool, with_answers(call.arguments, bodies))
        bodies.append(played.answer.body)
        yield played


def attempt(episode: Episode, tool: str, arguments: JsonObject) -> Played:
    before = episode._state
    answer = episode.call(tool, arguments)
    return Played(tool, arguments, answer, before, episode._state)


def with_answers(value: Json, bodies: list[Json]) -> Json:
    """Arguments with each `{"$answer": pointer}` replaced by what it points at in the earlier bodies."""
    if isinstance(value, list):
        return [with_answers(element, bodies) for element in value]
    if not isinstance(value, dict):
        return value
    if value.keys() != {ANSWER}:
        return {name: with_answers(member, bodies) for name, member in value.items()}
    pointer = value[ANSWER]
    is_pointer = isinstance(pointer, str) and pointer.startswith("/")
    if not is_pointer or isinstance(found := pointers.get(bodies, pointer), Blank):
        raise TaskError(f'{quoted(pointer)} points at nothing in the earlier answers. "/0/id" is a pointer.')
    return found


def failure(played: Played) -> str:
    refusal = played.answer.refusal
    if refusal and refusal.code == "no-tool":
        return (
            f"{refusal.message} A task that needs --overrides or --infer is given them wherever it is used."
        )
    return refusal.message if refusal else f"{played.tool} is answered with {played.answer.status}."


def reference_policy(episode: Episode, task: Task) -> Json:
    """Make a task's reference calls, and give its answer."""
    list(play(episode, task.reference))
    return task.answer if task.expects_answer else None
