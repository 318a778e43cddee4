"""verifiers: a taskset. Each rollout runs this module as its tool server, which holds its episode."""

import asyncio
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import verifiers.v1 as vf
from mcp.types import CallToolResult, TextContent, Tool

from tracetwin.adapters.results import Setting, call_tool
from tracetwin.api import Twin
from tracetwin.core.errors import TracetwinError
from tracetwin.tasks import Task, read_tasks
from tracetwin.tasks.combined import load_twins, named_paths
from tracetwin.tasks.rewards import Mask
from tracetwin.values.data import JsonObject


class TwinData(vf.TaskData):
    twin: str
    task: dict[str, Any]
    infer: bool
    tools: tuple[str, ...] = ()
    mask: Mask = Mask.KEEP


class TwinState(vf.State):
    log: list[dict[str, Any]] = []  # noqa: RUF012 - pydantic copies a default


class TwinConfig(vf.TasksetConfig):
    twin: Path | None = None
    """The twin's file or folder."""
    tasks: Path | None = None
    """The JSON Lines file of tasks."""
    infer: bool = False
    """Whether the twin also answers by convention and analogy."""
    tools: list[str] = []  # noqa: RUF012 - pydantic copies a default
    """Globs over the names of the tools to offer. With none, all are."""
    mask: Mask = Mask.KEEP
    """What a masked rollout earns: its score, zero, or an error that drops it."""


class TwinTools(vf.Toolset[vf.ToolsetConfig, TwinState]):
    TOOL_PREFIX = None

    async def setup_task(self, data: TwinData) -> None:
        self._episode = _setting(data).start(Task.from_json(data.task))

    def register(self, mcp: Any) -> None:
        # The state is sent back whole after each call, so calls made at once would lose each other's.
        turn, call_in_state = asyncio.Lock(), self._with_state(self._call)

        async def call(name: str, arguments: JsonObject, *_: Any, **__: Any) -> Any:
            async with turn:
                return await call_in_state(name, arguments)

        mcp.list_tools, mcp.call_tool = self._list, call

    async def _list(self) -> list[Tool]:
        tools = self._episode.tools
        return [
            Tool(name=tool.name, description=tool.description, input_schema=tool.input_schema)
            for tool in tools
        ]

    def _call(self, name: str, arguments: JsonObject) -> CallToolResult:
        text, is_error = call_tool(self._episode, name, arguments)
        self.state.log = self._episode.log
        return CallToolResult(content=[TextContent(type="text", text=text)], is_error=is_error)


class TwinTask(vf.Task[TwinData, TwinState]):
    @classmethod
    def toolsets(cls, config: vf.TaskConfig) -> list[TwinTools]:
        return [TwinTools(vf.ToolsetConfig())]

    @vf.reward
    async def score_of_state(self, trace: vf.Trace) -> float:
        reward: float | None = self._judge(trace)["reward"]
        if reward is None:
            raise TracetwinError("The rollout is masked, and so dropped: the twin could not answer a call.")
        return reward

    @vf.metric
    async def mask(self, trace: vf.Trace) -> float:
        return float(any(entry["unanswered"] for entry in trace.state.log))

    @vf.metric
    async def masked_as_zero(self, trace: vf.Trace) -> float:
        outcome = self._judge(trace)
        return 0.0 if outcome["mask"] else float(outcome["score"])

    @vf.metric
    async def partial(self, trace: vf.Trace) -> float:
        return float(self._judge(trace)["partial"])

    def _judge(self, trace: vf.Trace) -> JsonObject:
        return _setting(self.data).judge_log(
            Task.from_json(self.data.task), trace.state.log, trace.last_reply
        )


class TwinTaskset(vf.Taskset[TwinTask, TwinConfig]):
    def load(self) -> Iterator[TwinTask]:
        if not (self.config.twin and self.config.tasks):
            raise TracetwinError("Name the files with --env.taskset.twin and --env.taskset.tasks.")
        config = self.config
        twin = _absolute(self.config.twin)
        Setting(_open(twin), config.infer, config.tools).checked()
        shared = {"twin": twin, "infer": config.infer, "tools": config.tools, "mask": config.mask}
        for task in read_tasks(self.config.tasks):
            yield TwinTask(
                TwinData(id=task.id, prompt=task.instruction, task=task.to_json(), **shared), config.task
            )


def _absolute(twin: Path) -> str:
    """A tool server may run in another directory."""
    several = ",".join(f"{name}={path.resolve()}" for name, path in named_paths(twin).items())
    return several or str(twin.resolve())


def _setting(data: TwinData) -> Setting:
    return Setting(_open(data.twin), data.infer, data.tools, data.mask)


@cache
def _open(path: str) -> Twin:
    return load_twins(path)


if __name__ == "__main__":
    TwinTools.run()
