"""Inspect AI: a task with one sample, and one episode, for each of a file's tasks."""

import math
from collections.abc import Awaitable, Callable
from typing import Any

from inspect_ai import Task as InspectTask
from inspect_ai import task
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver
from inspect_ai.tool import ToolDef, ToolError, ToolParams
from inspect_ai.util import store

from tracetwin.adapters.results import Setting, call_tool
from tracetwin.engine.catalog import Tool
from tracetwin.engine.episode import Episode
from tracetwin.tasks import read_tasks
from tracetwin.tasks.combined import load_twins
from tracetwin.tasks.rewards import Mask
from tracetwin.values.data import JsonObject

_LOG = "tracetwin:log"


@task
def twin_tasks(
    twin: str,
    tasks: str,
    infer: bool = False,
    message_limit: int = 60,
    tools: str | list[str] | None = None,
    mask: str = "keep",
) -> InspectTask:
    """The tools are given in the task's setup, so `--solver` may replace the plain tool loop."""
    setting = Setting(load_twins(twin), infer, tools or (), Mask.named(mask)).checked()
    by_id = {given.id: given for given in read_tasks(tasks)}

    def judge(state: TaskState) -> JsonObject:
        return setting.judge_log(by_id[state.sample_id], state.store.get(_LOG, []), state.output.completion)

    @solver
    def twin_episode() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            _send_plain_schemas()
            episode = setting.start(by_id[state.sample_id])
            state.tools = [_define(episode, tool).as_tool() for tool in episode.tools]
            return state

        return solve

    @scorer(metrics=[mean(), stderr()])
    def twin_state() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            outcome = judge(state)
            return Score(
                value=_or_unscored(outcome["reward"]),
                answer=state.output.completion,
                explanation="\n".join([*outcome["missing"], *outcome["extra"]])
                or "Nothing is missing or extra.",
                metadata=outcome,
            )

        return score

    @scorer(metrics={"*": [mean()]})
    def twin_means() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            outcome = judge(state)
            earned, is_masked = outcome["score"], outcome["mask"]
            values = {
                "masked_as_zero": Mask.ZERO.reward(earned, is_masked),
                "unmasked": Mask.DROP.reward(earned, is_masked),
                "masked": float(is_masked),
                "partial": outcome["partial"],
            }
            return Score(value={name: _or_unscored(value) for name, value in values.items()})

        return score

    return InspectTask(
        dataset=[
            Sample(
                given.instruction, id=given.id, metadata={"kind": given.kind, "difficulty": given.difficulty}
            )
            for given in by_id.values()
        ],
        setup=twin_episode(),
        solver=generate(),
        scorer=[twin_state(), twin_means()],
        message_limit=message_limit,
    )


def _or_unscored(value: float | None) -> float:
    """Inspect leaves a NaN out of its metrics."""
    return math.nan if value is None else value


def _send_plain_schemas() -> None:
    """Inspect's OpenAI-compatible providers call every schema strict. One with optional members is not."""
    model = get_model()
    if hasattr(model.api, "strict_tools") and "strict_tools" not in model.model_args:
        model.api.strict_tools = False


def _define(episode: Episode, tool: Tool) -> ToolDef:
    parameters = ToolParams.model_validate(_schema_for_inspect(tool))
    caller = _caller(episode, tool.name)
    # A list that is cut short would make a right count impossible.
    return ToolDef(caller, tool.name, tool.description, parameters, parallel=False, max_output=0)


def _schema_for_inspect(tool: Tool) -> JsonObject:
    """Inspect demands a description of each argument. It would turn down the id "7", which others take."""
    properties = dict(tool.input_schema["properties"])
    for name in list(properties)[: len(tool.route.parameters)]:
        if properties[name].get("type") == "integer":
            either = [{"type": "integer"}, {"type": "string"}]
            properties[name] = {"description": properties[name].get("description", name), "anyOf": either}
    described = {name: {"description": name} | member for name, member in properties.items()}
    return tool.input_schema | {"properties": described}


def _caller(episode: Episode, name: str) -> Callable[..., Awaitable[str]]:
    async def execute(**kwargs: Any) -> str:
        text, is_error = call_tool(episode, name, kwargs)
        store().set(_LOG, episode.log)
        if is_error:
            raise ToolError(text)
        return text

    return execute
