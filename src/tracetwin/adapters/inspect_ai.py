"""Inspect AI: a task with one sample, and one episode, for each of a file's tasks."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from inspect_ai import Task as InspectTask
from inspect_ai import task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
from inspect_ai.tool import ToolDef, ToolError, ToolParams
from inspect_ai.util import store

from tracetwin.adapters.results import call_tool, replayed, report
from tracetwin.api import Twin, build_or_load
from tracetwin.engine.catalog import Tool
from tracetwin.engine.episode import Episode
from tracetwin.tasks import Task, read_tasks, start

_LOG = "tracetwin:log"


@task
def twin_tasks(twin: str, tasks: str, infer: bool = False, message_limit: int = 60) -> InspectTask:
    """The tools are given in the task's setup, so `--solver` may replace the plain tool loop."""
    loaded = build_or_load(Path(twin))
    by_id = {each.id: each for each in read_tasks(tasks)}

    @solver
    def twin_episode() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            episode = start(loaded, by_id[state.sample_id], infer=infer)
            state.tools = [_define(episode, tool).as_tool() for tool in episode.tools]
            return state

        return solve

    @scorer(metrics=[mean(), stderr()])
    def twin_state() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            return _score(loaded, by_id[state.sample_id], state, infer)

        return score

    return InspectTask(
        dataset=[
            Sample(each.instruction, id=each.id, metadata={"kind": each.kind}) for each in by_id.values()
        ],
        setup=twin_episode(),
        solver=generate(),
        scorer=twin_state(),
        message_limit=message_limit,
    )


def _define(episode: Episode, tool: Tool) -> ToolDef:
    parameters = ToolParams.model_validate(tool.input_schema)
    return ToolDef(_caller(episode, tool.name), tool.name, tool.description, parameters, parallel=False)


def _caller(episode: Episode, name: str) -> Callable[..., Awaitable[str]]:
    async def execute(**kwargs: Any) -> str:
        text, is_error = call_tool(episode, name, kwargs)
        store().set(_LOG, episode.log)
        if is_error:
            raise ToolError(text)
        return text

    return execute


def _score(twin: Twin, task: Task, state: TaskState, infer: bool) -> Score:
    episode = replayed(twin, task, state.store.get(_LOG, []), infer=infer)
    outcome = report(twin, task, episode, state.output.completion)
    explanation = "\n".join([*outcome["missing"], *outcome["extra"]]) or "Nothing is missing or extra."
    return Score(
        value=outcome["score"], answer=state.output.completion, explanation=explanation, metadata=outcome
    )
