"""Running a policy over tasks, with results that survive being stopped."""

import asyncio
import hashlib
import importlib
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from tracetwin.api import Twin
from tracetwin.core.errors import TracetwinError
from tracetwin.engine.episode import Episode
from tracetwin.tasks.chat import Chat, EndpointError, EndpointUnusableError
from tracetwin.tasks.playing import start
from tracetwin.tasks.rewards import Mask, judge
from tracetwin.tasks.task import Task
from tracetwin.values.data import Json, JsonObject, UnusableJsonError, canonical, check_storable, quoted

ROLLOUT_VERSION = 1

Policy = Callable[[Episode, Task], Json]

_OPENING = b'{"version":'


class Job(NamedTuple):
    task: Task
    attempt: int


class Failure(NamedTuple):
    """A rollout that did not finish. It has no reward, and is run again next time."""

    job: Job
    cause: str
    is_final: bool = False  # whether every other rollout would fail too


@dataclass(frozen=True)
class Runner:
    """All that a process needs to run rollouts. It can be pickled."""

    twin: Twin
    policy: str | Chat  # module:function, or a model
    options: dict[str, Any] = field(default_factory=dict)  # of `Twin.episode`
    model: str | None = None  # the one that a policy of the user's calls
    mask: Mask = Mask.KEEP

    @property
    def identity(self) -> JsonObject:
        """What all lines of one file have in common."""
        settings: JsonObject = {"tools": sorted(self.options.get("tools", ())), "mask": self.mask.value}
        if isinstance(chat := self.policy, str):
            return {"policy": self.policy, "model": self.model, "settings": settings}
        settings |= {"system": chat.system, "max_turns": chat.max_turns, "parameters": chat.parameters}
        return {"policy": "chat", "model": chat.model, "settings": settings}

    def digest(self, task: Task) -> str:
        """Tells a task from an edited one with its id, and from the same one on another tier."""
        tier = [bool(self.options.get(name)) for name in ("infer", "overrides")]
        return hashlib.sha256(canonical([task.to_json(), tier])).hexdigest()[:10]

    def run(self, job: Job) -> JsonObject | Failure:
        task = job.task
        episode = start(self.twin, task, **self.options)
        if isinstance(self.policy, Chat):
            played = _play_model(self.policy, job, episode)
        else:
            played = _play_policy(load_policy(self.policy), job, episode)
        if isinstance(played, Failure):
            return played
        return {
            "version": ROLLOUT_VERSION,
            "task": task.id,
            "attempt": job.attempt,
            **self.identity,
            "digest": self.digest(task),
            "kind": task.kind,
            "difficulty": task.difficulty,
            "instruction": task.instruction,
            **judge(self.twin, task, episode, played["answer"], self.mask),
            **played,
            "log": episode.log,
            "diff": episode.diff(),
        }


def _play_model(chat: Chat, job: Job, episode: Episode) -> JsonObject | Failure:
    try:
        conversation = chat.converse(episode, job.task.instruction)
    except EndpointError as error:
        return Failure(job, str(error), isinstance(error, EndpointUnusableError))
    return {"answer": conversation.reply} | asdict(conversation)


def _play_policy(policy: Policy, job: Job, episode: Episode) -> JsonObject | Failure:
    try:
        answer = policy(episode, job.task)
        answer = asyncio.run(answer) if inspect.iscoroutine(answer) else answer
    except (Exception, SystemExit) as error:  # the policy is the user's code, and may fail in any way
        return Failure(job, _describe(error))
    try:
        check_storable(answer)
    except UnusableJsonError as error:
        return Failure(job, f"The policy must return text, other JSON or None, and {error}.")
    return {"answer": answer}


def load_policy(name: str) -> Policy:
    """Import `module:function`. The working directory is searched too, as `python -m` would."""
    module, _, function = name.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), function)):
        raise TracetwinError(f"A policy is named module:function, not {quoted(name)}.")
    if module not in sys.modules and os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        policy: Policy | None = getattr(importlib.import_module(module), function, None)
    except (Exception, SystemExit) as error:
        raise TracetwinError(f"The policy's module {module} cannot be imported: {_describe(error)}") from None
    if not callable(policy):
        raise TracetwinError(f"The module {module} has no function {function}.")
    return policy


def run_here(runner: Runner, jobs: Iterable[Job], threads: int = 1) -> Iterator[JsonObject | Failure]:
    """Each result as it comes. Threads help a policy that waits for a model."""
    waiting = iter(jobs)
    if threads == 1:
        yield from map(runner.run, waiting)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: set[Future[JsonObject | Failure]] = set()
        while running := running | {
            pool.submit(runner.run, j) for j in islice(waiting, threads - len(running))
        }:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in finished)


class Outcome(msgspec.Struct, frozen=True):
    """What resuming needs of a line of results."""

    version: int
    task: str
    attempt: int
    policy: str
    reward: float | None
    mask: bool
    digest: str = ""
    # The first release wrote none of these.
    score: float | None = None
    model: str | None = None
    served_by: str | None = None
    settings: JsonObject | None = None

    @property
    def graded(self) -> float:
        """The score, whatever a mask was taken to mean."""
        return (self.reward or 0.0) if self.score is None else self.score


class LoggedRefusal(msgspec.Struct):
    code: str
    message: str


class LoggedCall(msgspec.Struct):
    status: int
    tool: str | None = None
    method: str = ""
    target: str = ""
    body: Any = None
    refusal: LoggedRefusal | None = None
    unanswered: bool = False


class Rollout(Outcome, frozen=True):
    """What a reader wants of a line of results."""

    kind: str = ""
    difficulty: str = ""
    instruction: str = ""
    partial: float | None = None
    missing: tuple[str, ...] = ()
    extra: tuple[str, ...] = ()
    answer: Any = None
    stop: str = ""
    usage: dict[str, int] = {}
    messages: tuple[JsonObject, ...] = ()
    log: tuple[LoggedCall, ...] = ()
    diff: tuple[JsonObject, ...] | None = None


_Line = TypeVar("_Line", bound=Outcome)


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Keep other runs off a file of results, which would gain each rollout twice."""
    if path.exists() and not path.is_file():
        raise TracetwinError(f"{path} is no plain file, so rollouts cannot be resumed from it.")
    with path.open("ab") as file:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise TracetwinError(
                    f"Another run is writing {path}. Stop it, or name another file."
                ) from None
        yield


class Results:
    """A JSON Lines file that gains one line for each finished rollout."""

    def __init__(self, path: Path, identity: JsonObject) -> None:
        self._path, self._whole_bytes = path, 0
        self.outcomes: dict[tuple[str, int], Outcome] = {}
        for outcome, size in self._read(Outcome) if path.exists() else ():
            self._check_same_run(outcome, identity)
            self.outcomes[outcome.task, outcome.attempt] = outcome
            self._whole_bytes += size
        self._served_by = {outcome.served_by for outcome in self.outcomes.values() if outcome.served_by}

    def rollouts(self) -> list[Rollout]:
        return [rollout for rollout, _ in self._read(Rollout)]

    def _check_same_run(self, outcome: Outcome, identity: JsonObject) -> None:
        if outcome.version != ROLLOUT_VERSION:
            raise TracetwinError(
                f"{self._path} has version {outcome.version}. Upgrade tracetwin to add to it."
            )
        if outcome.policy != identity["policy"]:
            raise self._of_another(quoted(outcome.model or outcome.policy))
        if outcome.settings is not None and outcome.model != identity["model"]:
            raise self._of_another(
                f"the model {quoted(outcome.model)}" if outcome.model else "no named model"
            )
        for name, earlier in (outcome.settings or {"tools": [], "mask": Mask.KEEP.value}).items():
            if earlier != identity["settings"].get(name):
                raise self._of_another(f"a run whose setting {name} was {quoted(earlier)}")

    def _of_another(self, what: str) -> TracetwinError:
        return TracetwinError(f"{self._path} holds rollouts of {what}. Name another file.")

    def still_to_do(self, runner: Runner, tasks: Sequence[Task], attempts: int) -> list[Job]:
        digests = {task.id: runner.digest(task) for task in tasks}
        for outcome in self.outcomes.values():
            if outcome.digest and digests.get(outcome.task, outcome.digest) != outcome.digest:
                raise TracetwinError(
                    f"{self._path} holds a rollout of {quoted(outcome.task)} from before the task, "
                    "--infer or --overrides changed. Name another file."
                )
        jobs = (Job(task, attempt) for attempt in range(attempts) for task in tasks)
        return [job for job in jobs if (job.task.id, job.attempt) not in self.outcomes]

    @contextmanager
    def appending(self) -> Iterator[Callable[[JsonObject], None]]:
        with self._path.open("ab") as file:
            file.truncate(self._whole_bytes)

            def add(result: JsonObject) -> None:
                # A local server answers to any name, with whichever model it has loaded.
                if len(self._served_by) == 1 and result.get("served_by") not in (*self._served_by, None):
                    then, now = quoted(min(self._served_by)), quoted(result["served_by"])
                    raise self._of_another(f"{then}, and the endpoint now serves {now}")
                self._whole_bytes += file.write(msgspec.json.encode(result) + b"\n")
                file.flush()
                self.outcomes[result["task"], result["attempt"]] = msgspec.convert(result, Outcome)

            yield add

    def _read(self, type: type[_Line]) -> Iterator[tuple[_Line, int]]:
        """Each whole line, with its size."""
        with self._path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n") and _OPENING.startswith(line[: len(_OPENING)]):
                    return  # the last run was killed while it wrote this line
                try:
                    yield msgspec.json.decode(line, type=type), len(line)
                except (msgspec.DecodeError, UnicodeDecodeError):
                    raise TracetwinError(
                        f"{self._path}, line {number}, is no rollout. Name another file."
                    ) from None


def _describe(error: BaseException) -> str:
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")
    ]
    where = (
        f" ({frames[-1].filename}, line {frames[-1].lineno})" if not isinstance(error, ImportError) else ""
    )
    return f"{type(error).__name__}: {error}{where}"
