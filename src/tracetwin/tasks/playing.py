"""Starting a task's episode, and making its calls."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import msgspec

from tracetwin.api import Twin
from tracetwin.core.messages import Answer, Call, Exchange
from tracetwin.core.state import Row, State
from tracetwin.engine.episode import Episode
from tracetwin.tasks.combined import documents_for, episodes_of, owner_of, twins_of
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
    twin: str = ""  # which of several took it

    @property
    def succeeded(self) -> bool:
        """Some applications answer 200 to everything, and put the failure in the body."""
        says_no = any(pointers.get(self.answer.body, flag) is False for flag in ("/ok", "/success"))
        return not says_no and Exchange(0, Call("POST", "/"), self.answer, 0, 0).succeeded

    @property
    def was_rejected(self) -> bool:
        """Whether the application itself turned the call down."""
        return not self.succeeded and not self.answer.refusal and self.answer.status < 500


def start(twin: Twin, task: Task, **options: Any) -> Episode:
    """An episode in the task's start state, with an empty log. It takes the options of `Twin.episode`."""
    options.setdefault("seed", task.seed)
    return begin(twin.episode(**options), twin, task)


def begin(episode: Episode, twin: Twin, task: Task) -> Episode:
    """Make the task's start state the one that an episode is in, and is reset to."""
    states = start_states(on_tier_of(twin, episode), task)
    for name, part in episodes_of(episode).items():
        part._start = states[name]
    episode.reset()
    return episode


def start_state(twin: Twin, task: Task) -> State:
    return start_states(twin, task)[""]


def start_states(twin: Twin, task: Task) -> dict[str, State]:
    """The state that each of the twins starts a task in."""
    if task.evidence_id not in ("", evidence_id(twin)):
        raise TaskError(f"The task {quoted(task.id)} was made for a twin with another initial state.")
    episode = episode_from(twin, task.state, task.seed)
    for number, played in enumerate(play(episode, task.setup)):
        if not played.answer.ok:
            raise TaskError(f"Setup call {number} of the task {quoted(task.id)} fails: {failure(played)}")
    return {name: part._state for name, part in episodes_of(episode).items()}


def episode_from(twin: Twin, document: JsonObject | None, seed: int) -> Episode:
    """As `Twin.episode`, but the same document gives the same state, so a diff costs only what changed."""
    episode, twins = twin.episode(seed=seed), twins_of(twin)
    if document is not None:
        documents = {"": document} if "" in twins else documents_for(twins, document)
        for name, own in documents.items():
            episodes_of(episode)[name]._begin(_loaded(twins[name], _Document(own)))
    return episode


class _Document:
    """A state document as a key, by its content."""

    def __init__(self, value: JsonObject) -> None:
        self.value, self._content = value, msgspec.json.encode(value)

    def __hash__(self) -> int:
        return len(self._content)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Document) and self._content == other._content


@lru_cache(maxsize=8)
def _loaded(twin: Twin, document: _Document) -> State:
    return twin.episode(state=document.value)._state


def evidence_id(twin: Twin) -> str:
    return ",".join(
        f"{name}={part._model.evidence_id}" if name else part._model.evidence_id
        for name, part in sorted(twins_of(twin).items())
    )


def play(episode: Episode, calls: Iterable[ToolCall]) -> Iterator[Played]:
    """Make the calls in turn."""
    bodies: list[Json] = []
    for call in calls:
        played = attempt(episode, call.tool, with_answers(call.arguments, bodies))
        bodies.append(played.answer.body)
        yield played


def attempt(episode: Episode, tool: str, arguments: JsonObject) -> Played:
    name, own = owner_of(episode, tool)
    part = episodes_of(episode)[name]
    before = part._state
    answer = episode.call(tool, arguments)
    return Played(own, arguments, answer, before, part._state, name)


def written_rows(played: Played) -> Iterator[tuple[Row | None, Row | None]]:
    """Each row that a call stored or removed, as it was and as it is."""
    for type in sorted(played.after.tables) if played.after is not played.before else ():
        for key in played.after.tables[type].keys_that_may_differ(played.before.tables[type]):
            old, new = played.before.row(type, key), played.after.row(type, key)
            if old is not new:
                yield old, new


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
    return task.reply
