"""`tracetwin rollout`"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracetwin.cli.opening import (
    InferOption,
    OverridesOption,
    TasksArgument,
    TwinArgument,
    open_twin,
    writing_to,
)
from tracetwin.cli.terminal import complain, say, showing_progress
from tracetwin.core.errors import TracetwinError
from tracetwin.values.data import JsonObject
from tracetwin.values.text import count

if TYPE_CHECKING:
    from tracetwin.tasks.rollouts import Failure, Job, Results, Runner

# So many failures in a row mean a broken policy or a model that is down, and not bad luck.
_MAX_FAILURES_IN_A_ROW = 10
_INTERRUPTED = 130


def rollout(
    path: TwinArgument,
    tasks: TasksArgument,
    policy: Annotated[
        str,
        typer.Option(
            metavar="MODULE:FUNCTION", help="Is given an episode and a task, and returns its reply."
        ),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="The JSON Lines file to write, or to resume."),
    ] = Path("rollouts.jsonl"),
    attempts: Annotated[int, typer.Option(metavar="N", min=1, help="Rollouts of each task.")] = 1,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Threads (1), or Ray workers (one for each CPU).")
    ] = None,
    ray: Annotated[
        bool, typer.Option("--ray", help="Run on Ray: the cluster at RAY_ADDRESS, or a local one.")
    ] = False,
    infer: InferOption = False,
    overrides: OverridesOption = None,
) -> None:
    """Run a policy over tasks, and write each log, reward and mask."""
    from tracetwin.tasks import read_tasks, start
    from tracetwin.tasks.rollouts import Results, Runner, claimed, load_policy

    load_policy(policy)
    given = read_tasks(tasks)
    runner = Runner(open_twin(path), policy, {"infer": infer, "overrides": overrides and overrides.resolve()})
    # A task file of another twin fails here, before Ray starts.
    start(runner.twin, given[0], **runner.options)
    with writing_to(output), claimed(output):
        results = Results(output, policy)
        jobs = results.still_to_do(runner, given, attempts)
        if earlier := len(given) * attempts - len(jobs):
            say(f"Resuming: {output} already holds {count(earlier, 'rollout')}.")
        try:
            failures = _collect(_run(runner, jobs, workers, ray), results, len(jobs)) if jobs else []
        except KeyboardInterrupt:
            held = count(len(results.outcomes), "rollout")
            complain(f"{output} holds {held}. Run again to resume.", "stopped")
            raise typer.Exit(_INTERRUPTED) from None
    _summarise(results, output)
    if failures:
        first = failures[0]
        raise TracetwinError(
            f"{count(len(failures), 'rollout')} did not finish. Run again to retry.\n"
            f"The first, of {first.job.task.id}: {first.cause}"
        )


def _run(
    runner: Runner, jobs: list[Job], workers: int | None, on_ray: bool
) -> Iterator[JsonObject | Failure]:
    from importlib.util import find_spec

    from tracetwin.tasks.rollouts import run_here

    if not on_ray:
        return run_here(runner, jobs, workers or 1)
    if not find_spec("ray"):
        raise TracetwinError("--ray needs Ray. Install tracetwin with its extra `ray`.")
    from tracetwin.adapters.ray import run_on_ray

    return run_on_ray(runner, jobs, workers)


def _collect(outcomes: Iterator[JsonObject | Failure], results: Results, total: int) -> list[Failure]:
    failures: list[Failure] = []
    in_a_row = 0
    with results.appending() as add, showing_progress() as progress:
        progress("Rolling out", 0, total)
        for done, outcome in enumerate(outcomes, 1):
            if isinstance(outcome, dict):
                add(outcome)
                in_a_row = 0
            else:
                failures.append(outcome)
                in_a_row += 1
            if in_a_row == _MAX_FAILURES_IN_A_ROW:
                break
            progress("Rolling out", done, total)
    return failures


def _summarise(results: Results, output: Path) -> None:
    rewards = [outcome.reward for outcome in results.outcomes.values() if not outcome.mask]
    masked = len(results.outcomes) - len(rewards)
    mean = f" The mean reward of the others is {sum(rewards) / len(rewards):.3f}." if rewards else ""
    say(f"{output} holds {count(len(results.outcomes), 'rollout')}, {masked} of them masked.{mean}")
