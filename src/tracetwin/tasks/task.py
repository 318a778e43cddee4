"""A task, and the JSON Lines file that holds tasks."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import UNSET, Struct, UnsetType

from tracetwin.core.errors import TracetwinError
from tracetwin.engine.documents import DOCUMENT_DEPTH
from tracetwin.tasks.assertions import example_of, flaw_in, is_assertion
from tracetwin.values.data import Json, JsonObject, UnusableJsonError, canonical, dumps, loads, quoted
from tracetwin.values.files import write_atomically

TASK_VERSION = 1

# A smaller state stays on its task's line, which can then be used by itself.
_MAX_INLINE_STATE_BYTES = 20_000

_Pointer = Annotated[str, msgspec.Meta(pattern="^/")]


class TaskError(TracetwinError):
    """A task cannot be read, or does not fit the twin."""


class ToolCall(Struct, frozen=True, forbid_unknown_fields=True):
    """Among the arguments, `{"$answer": "/0/id"}` stands for `id` in the answer to call 0."""

    tool: str
    arguments: JsonObject = {}


class Change(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Among the fields, `{"$created": 0}` stands for a reference to the entity that change 0 creates."""

    change: Literal["created", "updated", "deleted"]
    type: str
    path: str = ""  # the collection, or the document; a created entity has its place among its fields
    id: str | None = None
    fields: dict[_Pointer, Any] = {}  # the new values
    removed: tuple[_Pointer, ...] = ()
    count: Annotated[int, msgspec.Meta(ge=1, le=100)] = 1  # how many such entities are created
    twin: str = ""  # which of several


class Task(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """An instruction, where it starts, one way to carry it out, and what must come of it."""

    id: str = ""
    instruction: Annotated[str, msgspec.Meta(min_length=1)]
    kind: str = ""
    difficulty: str = ""
    wording: str = ""  # which templates a generated instruction was made from
    evidence_id: str = ""  # of the twin that it was checked on
    seed: int = 0
    state: JsonObject | None = None  # a state document, in place of the initial state
    setup: tuple[ToolCall, ...] = ()  # made before the agent starts
    reference: tuple[ToolCall, ...]
    changes: tuple[Change, ...] | None = None  # None for whatever the reference changes
    loose: JsonObject = {}  # assertions in place of the reference's values, by "/field" or "type/field"
    rejected: tuple[str | int | float, ...] = ()  # values that the agent must try, and see turned down
    answer: str | int | float | bool | list[str | int | float] | JsonObject | UnsetType = UNSET

    def __post_init__(self) -> None:
        fields = (value for change in self.changes or () for value in change.fields.values())
        answers = [self.answer] if isinstance(self.answer, dict) else []
        for assertion in (*filter(is_assertion, fields), *self.loose.values(), *answers):
            if flaw := flaw_in(assertion):
                raise ValueError(flaw.removesuffix("."))

    @property
    def expects_answer(self) -> bool:
        return self.answer is not UNSET

    @property
    def reply(self) -> Json:
        """A final reply that is right, or None if any is."""
        return example_of(self.answer) if self.expects_answer else None

    def to_json(self) -> JsonObject:
        members: JsonObject = msgspec.json.decode(msgspec.json.encode(self))
        return {"version": TASK_VERSION} | members

    @staticmethod
    def from_json(value: Json) -> "Task":
        """A task without an id is given one that follows from its content."""
        if not isinstance(value, dict):
            raise TaskError(f"A task is a JSON object, not {quoted(value)}.")
        members = dict(value)
        if (version := members.pop("version", TASK_VERSION)) != TASK_VERSION:
            raise TaskError(f"The task has version {quoted(version)}. Upgrade tracetwin to read it.")
        try:
            return identified(msgspec.convert(members, Task))
        except msgspec.ValidationError as error:
            raise TaskError(f"That is not a task: {error}.") from None


def identified(task: Task) -> Task:
    if task.id:
        return task
    content = msgspec.to_builtins([task.instruction, task.state, task.setup, task.reference])
    digest = hashlib.sha256(canonical(content)).hexdigest()[:10]
    return msgspec.structs.replace(task, id=f"{task.kind or 'task'}-{digest}")


def read_tasks(path: str | PathLike[str]) -> list[Task]:
    """The tasks of a JSON Lines file. A `state` that is a text names a file in the same folder."""
    try:
        lines = Path(path).read_bytes().splitlines()
    except OSError as error:
        raise TaskError(f"{path} cannot be read: {error.strerror}.") from None
    tasks: dict[str, Task] = {}
    states: dict[str, JsonObject] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            task = _with_state(loads(line, max_depth=DOCUMENT_DEPTH + 4), Path(path).parent, states)
        except UnusableJsonError as error:
            raise TaskError(f"{path}, line {number}, cannot be read: {error}.") from None
        except TaskError as error:
            raise TaskError(f"{path}, line {number}: {error}") from None
        if task.id in tasks:
            raise TaskError(f"{path}, line {number}: An earlier task has the id {quoted(task.id)}.")
        tasks[task.id] = task
    if not tasks:
        raise TaskError(f"{path} holds no task.")
    return list(tasks.values())


def _with_state(value: Json, folder: Path, states: dict[str, JsonObject]) -> Task:
    """Tasks that name the same file share its document."""
    name = value.get("state") if isinstance(value, dict) else None
    if not isinstance(name, str):
        return Task.from_json(value)
    if name not in states:
        if Path(name).name != name or not name.isprintable():
            raise TaskError(f"The state {quoted(name)} must be the name of a file beside the tasks.")
        states[name] = read_state(folder / name)
    return msgspec.structs.replace(Task.from_json(value | {"state": {"file": name}}), state=states[name])


def read_state(path: Path) -> JsonObject:
    try:
        document = loads(path.read_bytes(), max_depth=DOCUMENT_DEPTH + 2)
    except OSError as error:
        raise TaskError(f"{path} cannot be read: {error.strerror}.") from None
    except UnusableJsonError as error:
        raise TaskError(f"{path} cannot be read: {error}.") from None
    if not isinstance(document, dict):
        raise TaskError(f"{path} holds no state document.")
    return document


def write_tasks(path: str | PathLike[str], tasks: Iterable[Task]) -> None:
    """Write a JSON Lines file. A large state that several tasks share goes into one file beside it."""
    tasks, lines = list(tasks), []
    sharers = Counter(id(task.state) for task in tasks)
    stored: dict[int, Json] = {}
    try:
        for task in tasks:
            members = msgspec.structs.replace(task, state=None).to_json()
            if task.state is not None:
                key = id(task.state)
                if key not in stored:
                    stored[key] = _store(task.state, Path(path).parent) if sharers[key] > 1 else task.state
                members["state"] = stored[key]
            lines.append(f"{dumps(members)}\n")
        write_atomically(Path(path), "".join(lines).encode())
    except OSError as error:
        raise TaskError(f"{path} cannot be written: {error.strerror}.") from None


def _store(state: JsonObject, folder: Path) -> Json:
    """What stands for a state on a task's line. A file is named by its content, so none is overwritten."""
    content = dumps(state).encode()
    if len(content) <= _MAX_INLINE_STATE_BYTES:
        return state
    name = f"state-{hashlib.sha256(content).hexdigest()[:10]}.json"
    write_atomically(folder / name, content)
    return name


def find_task(tasks: list[Task], id: str | None) -> Task:
    """The task with an id. The only task of a file needs none."""
    if id is None and len(tasks) > 1:
        raise TaskError(f"There are {len(tasks)} tasks. Name one by its id, such as {quoted(tasks[0].id)}.")
    for task in tasks:
        if id in (None, task.id):
            return task
    raise TaskError(f"No task has the id {quoted(id)}. The first is {quoted(tasks[0].id)}.")
