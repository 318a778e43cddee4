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

from tracetwin.adapters.results import Setting
from tracetwin.api import Twin
from tracetwin.engine.episode import Episode
from tracetwin.serve.links import Links
from tracetwin.serve.tool_results import tool_result
from tracetwin.tasks import Task
from tracetwin.tasks.rewards import Mask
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

    def __init__(self, setting: Setting, tasks: Sequence[Task], turns: Iterator[int]) -> None:
        super().__init__()
        self._setting, self._tasks, self._turns = setting, list(tasks), turns
        self._playing: tuple[Task, Episode] | None = None
        self._state = State()

    def reset(self, seed: int | None = None, episode_id: str | None = None, **options: Any) -> Observation:
        if (task_id := options.get("task_id")) is not None:
            task = find_task(self._tasks, task_id)
        else:
            task = self._tasks[(next(self._turns) if seed is None else seed) % len(self._tasks)]
        self._playing = task, self._setting.start(task)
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
            outcome = self._setting.judge(task, episode, action.arguments.get("answer"))
            return CallToolObservation(
                tool_name=FINISH.name, result=outcome, reward=outcome["reward"], done=True
            )
        answer = episode.call(action.tool_name, action.arguments)
        text = tool_result(answer, Links("", ""))["content"][0]["text"]
        return CallToolObservation(tool_name=action.tool_name, result=json.loads(text), reward=0.0)

    @property
    def state(self) -> State:
        return self._state

    def _tools(self) -> Iterator[Tool]:
        for tool in self._setting.offered():
            yield Tool(name=tool.name, description=tool.description, input_schema=tool.input_schema)


def create_app(
    twin: Twin,
    tasks: Sequence[Task],
    *,
    infer: bool = False,
    sessions: int = 1000,
    tools: Sequence[str] = (),
    mask: str = "keep",
) -> Any:
    """The ASGI application, for uvicorn."""
    setting = Setting(twin, infer, tools, Mask.named(mask)).checked()
    environment = partial(TwinEnvironment, setting, tasks, itertools.count())
    return http_server.create_app(
        environment, CallToolAction, CallToolObservation, max_concurrent_envs=sessions
    )


def _failed(action: CallToolAction, message: str) -> Observation:
    error = ToolError(error_type=ToolErrorType.EXECUTION_ERROR, message=message)
    return CallToolObservation(tool_name=action.tool_name, result=None, error=error)
