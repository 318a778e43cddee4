"""OpenEnv: an environment in which each client session plays the tasks in an episode of its own."""

import itertools
import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from openenv.core.env_server import http_server
from openenv.core.env_server.interfaces import Environment
from openenv.core.env_server.mcp_types import (
    CallToolAction,
    CallToolObservation,
    ListToolsAction,
    ListToolsObservation,
    Tool,
    ToolError,
    ToolErrorType,
)
from openenv.core.env_server.types import Action, Observation, State

from tracetwin.adapters.results import call_tool, report
from tracetwin.api import Twin
from tracetwin.engine.episode import Episode
from tracetwin.tasks import Task, start
from tracetwin.tasks.task import find_task

# An application's tools start with their HTTP method, so none has this name.
FINISH = Tool(
    name="finish",
    description="End the task. Call this last, with the answer if the task asks for one.",
    input_schema={
        "type": "object",
        "properties": {"answer": {"type": "string", "description": "The answer alone."}},
        "additionalProperties": False,
    },
)


class TaskObservation(Observation):
    task_id: str
    instruction: str


class TwinEnvironment(Environment):
    """`reset` takes a `task_id`, or a `seed` that picks a task. With neither, tasks are dealt in turn."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, twin: Twin, tasks: Sequence[Task], turns: Iterator[int], infer: bool) -> None:
        super().__init__()
        self._twin, self._tasks, self._turns, self._infer = twin, list(tasks), turns, infer
        self._playing: tuple[Task, Episode] | None = None
        self._state = State()

    def reset(self, seed: int | None = None, episode_id: str | None = None, **options: Any) -> Observation:
        if (task_id := options.get("task_id")) is not None:
            task = find_task(self._tasks, task_id)
        else:
            task = self._tasks[(next(self._turns) if seed is None else seed) % len(self._tasks)]
        self._playing = task, start(self._twin, task, infer=self._infer)
        self._state = State(episode_id=episode_id or task.id)
        return TaskObservation(task_id=task.id, instruction=task.instruction)

    def step(self, action: Action, timeout_s: float | None = None, **options: Any) -> Observation:
        if isinstance(action, ListToolsAction):
            return ListToolsObservation(tools=[*self._tools(), FINISH])
        if self._playing is None:
            return _failed(action, "No task is open. Call reset first.")
        task, episode = self._playing
        self._state.step_count += 1
        if action.tool_name == FINISH.name:
            self._playing = None
            outcome = report(self._twin, task, episode, action.arguments.get("answer"))
            return CallToolObservation(
                tool_name=FINISH.name, result=outcome, reward=outcome["score"], done=True
            )
        text, _ = call_tool(episode, action.tool_name, action.arguments)
        return CallToolObservation(tool_name=action.tool_name, result=json.loads(text), reward=0.0)

    @property
    def state(self) -> State:
        return self._state

    def _tools(self) -> Iterator[Tool]:
        for tool in self._twin.episode(infer=self._infer).tools:
            yield Tool(name=tool.name, description=tool.description, input_schema=tool.input_schema)


def create_app(twin: Twin, tasks: Sequence[Task], *, infer: bool = False, sessions: int = 1000) -> Any:
    """The ASGI application, for uvicorn."""
    environment = partial(TwinEnvironment, twin, tasks, itertools.count(), infer)
    return http_server.create_app(
        environment, CallToolAction, CallToolObservation, max_concurrent_envs=sessions
    )


def _failed(action: CallToolAction, message: str) -> Observation:
    error = ToolError(error_type=ToolErrorType.EXECUTION_ERROR, message=message)
    return CallToolObservation(tool_name=action.tool_name, result=None, error=error)
