"""`tracetwin rollout`"""

from __future__ import annotations

import os
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

import typer

from tracetwin.cli.opening import InferOption, OverridesOption, TasksArgument, writing_to
from tracetwin.cli.several import TwinsArgument, open_twins
from tracetwin.cli.terminal import complain, say, showing_progress
from tracetwin.core.errors import TracetwinError
from tracetwin.values.data import JsonObject, UnusableJsonError, loads, quoted
from tracetwin.values.files import write_atomically
from tracetwin.values.text import count

if TYPE_CHECKING:
    from tracetwin.tasks import Task
    from tracetwin.tasks.rollouts import Failure, Job, Results, Runner

# So many failures in a row mean a broken policy or a model that is down, and not bad luck.
_MAX_FAILURES_IN_A_ROW = 10
_INTERRUPTED = 130


def rollout(
    path: TwinsArgument,
    tasks: TasksArgument,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model to run, or the one that --policy calls.")
    ] = None,
    base_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Its chat-completions endpoint, such as http://localhost:8000/v1."),
    ] = None,
    api_key_var: Annotated[
        str, typer.Option(metavar="NAME", help="The environment variable that holds the endpoint's key.")
    ] = "OPENAI_API_KEY",
    system: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The system prompt, in place of a short default.")
    ] = None,
    max_turns: Annotated[int, typer.Option(metavar="N", min=1, help="The model's turns in a rollout.")] = 30,
    retries: Annotated[int, typer.Option(metavar="N", min=0, help="Retries of a request that fails.")] = 4,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", min=0.1, help="For one request.")] = 600,
    parameter: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="A member of each request, such as temperature=0. Repeatable."
        ),
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(metavar="MODULE:FUNCTION", help="Run this instead. It takes an episode and a task."),
    ] = None,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="The JSON Lines file to write, or to resume."),
    ] = Path("rollouts.jsonl"),
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the run as a web page.")
    ] = None,
    mask: Annotated[
        str, typer.Option(metavar="keep|zero|drop", help="A masked rollout's reward: its score, 0 or none.")
    ] = "keep",
    tools: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Offer only these tools. Repeatable.")
    ] = None,
    attempts: Annotated[int, typer.Option(metavar="N", min=1, help="Rollouts of each task.")] = 1,
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Threads (1), or Ray workers (one for each free CPU)."),
    ] = None,
    ray: Annotated[
        bool, typer.Option("--ray", help="Run on Ray: the cluster at RAY_ADDRESS, or a local one.")
    ] = False,
    infer: InferOption = False,
    overrides: OverridesOption = None,
) -> None:
    """Run a model or a policy over tasks, and write each transcript, reward and mask."""
    from tracetwin.tasks import read_tasks
    from tracetwin.tasks.chat import SYSTEM_PROMPT, Chat
    from tracetwin.tasks.rewards import Mask
    from tracetwin.tasks.rollouts import Results, Runner, claimed, load_policy

    player: str | Chat
    if policy and not (base_url or system or parameter):
        load_policy(player := policy)
    elif model and base_url and not policy:
        _check_endpoint(base_url)
        prompt = SYSTEM_PROMPT if system is None else system
        player = Chat(model, base_url, api_key_var, prompt, max_turns, retries, timeout, _members(parameter))
    else:
        raise TracetwinError(
            "Name a model with --model and --base-url, or else a function of your own with --policy, "
            "which takes no --base-url, --system or --parameter."
        )
    if html and html.resolve() in (output.resolve(), tasks.resolve(), path.resolve()):
        raise TracetwinError(f"--html names {html}, which the run needs. Choose another name for the page.")
    given = read_tasks(tasks)
    options = {"infer": infer, "overrides": overrides and overrides.resolve(), "tools": tuple(tools or ())}
    runner = Runner(open_twins(path), player, options, model or os.environ.get("MODEL"), Mask.named(mask))
    _check_tools(runner, given)
    with writing_to(output), claimed(output):
        results = Results(output, runner.identity)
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
    if html:
        _write_page(results, html)
    if failures:
        first = failures[0]
        raise TracetwinError(
            f"{count(len(failures), 'rollout')} did not finish. Run again to retry.\n"
            f"The first, of {first.job.task.id}: {first.cause}"
        )


def _check_endpoint(base_url: str) -> None:
    if not find_spec("openai"):
        raise TracetwinError("--model needs the openai client. Install tracetwin with its extra `model`.")
    try:
        address = urlsplit(base_url)
        is_valid = address.scheme in ("http", "https") and bool(address.hostname) and address.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise TracetwinError(
            f"--base-url takes an address like http://localhost:8000/v1, not {quoted(base_url)}."
        )


def _members(parameters: list[str] | None) -> JsonObject:
    """A value is JSON, or else text."""
    members = {}
    for parameter in parameters or ():
        name, equals, text = parameter.partition("=")
        if not name or not equals or name in ("model", "messages", "tools", "stream"):
            raise TracetwinError(
                f"--parameter takes a setting such as temperature=0, not {quoted(parameter)}."
            )
        try:
            members[name] = loads(text)
        except UnusableJsonError:
            members[name] = text
    return members


def _check_tools(runner: Runner, tasks: list[Task]) -> None:
    """A task file of another twin fails here too, before Ray starts."""
    from tracetwin.engine.catalog import too_many
    from tracetwin.tasks import start

    offered = start(runner.twin, tasks[0], **runner.options).tools
    if warning := too_many(offered):
        complain(warning, "warning")
    names = {tool.name for tool in offered}
    lacking = [task for task in tasks if not names.issuperset(call.tool for call in task.reference)]
    if lacking and runner.options["tools"]:
        needs = f"the references of {count(len(lacking), 'task')} call, such as {quoted(lacking[0].id)}"
        complain(f"--tools leaves out tools that {needs}.", "warning")


def _run(
    runner: Runner, jobs: list[Job], workers: int | None, on_ray: bool
) -> Iterator[JsonObject | Failure]:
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
            if in_a_row == _MAX_FAILURES_IN_A_ROW or (in_a_row and failures[-1].is_final):
                break
            progress("Rolling out", done, total)
    return failures


def _summarise(results: Results, output: Path) -> None:
    from tracetwin.tasks.rewards import Means

    outcomes = [(outcome.graded, outcome.mask) for outcome in results.outcomes.values()]
    masked, means = sum(is_masked for _, is_masked in outcomes), Means.of(outcomes)
    say(f"{output} holds {count(len(outcomes), 'rollout')}, {masked} of them masked.")
    if means.with_masked_as_zero is not None:
        counted = f"{means.with_masked_as_zero:.3f}"
        others = "none" if means.of_unmasked is None else f"{means.of_unmasked:.3f}"
        say(f"Mean reward: {counted} with masked rollouts counted as 0, {others} without them.")


def _write_page(results: Results, path: Path) -> None:
    from tracetwin.report.run import render_run

    with writing_to(path):
        write_atomically(path, render_run(results.rollouts()).encode())
    say(f"Wrote {path}.")
