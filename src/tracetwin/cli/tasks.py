"""`tracetwin tasks`"""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracetwin.cli.opening import InferOption, OverridesOption, TwinArgument, open_twin
from tracetwin.cli.terminal import complain, say, show_table, showing_progress
from tracetwin.core.errors import TracetwinError
from tracetwin.values.text import count

if TYPE_CHECKING:
    from tracetwin.api import Twin
    from tracetwin.tasks import Task


def tasks(
    path: TwinArgument,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="TASKS", help="The JSON Lines file to write.")
    ] = None,
    number: Annotated[int, typer.Option("--number", "-n", metavar="N", min=1, help="How many tasks.")] = 100,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same tasks.")] = 0,
    split: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="Hold out this share, such as 0.2: write NAME.train and NAME.test."
        ),
    ] = None,
    check: Annotated[
        Path | None,
        typer.Option(metavar="TASKS", help="Check this file's tasks, and generate none.", readable=False),
    ] = None,
    infer: InferOption = False,
    overrides: OverridesOption = None,
) -> None:
    """Generate checked tasks for agents, or check your own."""
    from tracetwin.tasks.tier import on_tier

    if output is None and (check is None or split is not None):
        raise TracetwinError("Name the file to write with -o.")
    if output and output.resolve() == path.resolve():
        raise TracetwinError(f"{output} is the twin itself. Name another file for the tasks.")
    if split is not None and not 0 < split < 1:
        raise TracetwinError("--split takes the test set's share, between 0 and 1.")
    twin = on_tier(open_twin(path), infer, overrides)
    made = _checked(twin, check) if check else _generated(twin, number, seed)
    if output:
        _write(made, output, split)


def _generated(twin: Twin, number: int, seed: int) -> list[Task]:
    from tracetwin.tasks.generation.generator import (
        generate,
        takes_several_writes,
        uncovered_writes,
        why_refused,
    )

    with showing_progress() as progress:
        made = generate(twin, number, seed, lambda done: progress("Generating tasks", done, number))
    if not made:
        raise TracetwinError("No task can be made: the twin's state serves no write and shows no entity.")
    kinds = Counter(task.kind for task in made).most_common()
    show_table(["kind", "tasks"], ([kind, str(amount)] for kind, amount in kinds))
    say(f"{sum(takes_several_writes(twin, task) for task in made)} of {len(made)} take several writes.")
    if len(made) < number:
        complain(f"The twin has no more than {count(len(made), 'different task')} to give.", "warning")
    reasons = {tool: why_refused(twin, tool) for tool in uncovered_writes(twin, made)}
    for tool, reason in reasons.items():
        if reason:
            complain(f"No task calls {tool}, which the twin refuses on its entities: {reason}", "warning")
    if others := [tool for tool, reason in reasons.items() if not reason]:
        complain(f"No task calls {', '.join(others)}.", "warning")
    return made


def _checked(twin: Twin, path: Path) -> list[Task]:
    from tracetwin.tasks import check, read_tasks

    given, passed = read_tasks(path), []
    for task in given:
        try:
            passed.append(check(twin, task))
        except TracetwinError as error:
            complain(str(error), task.id)
    if len(passed) < len(given):
        raise TracetwinError(f"{len(given) - len(passed)} of {count(len(given), 'task')} failed the check.")
    say(f"{count(len(passed), 'task')} passed the check.")
    return passed


def _write(made: list[Task], output: Path, test_share: float | None) -> None:
    from tracetwin.tasks import split, write_tasks

    files = {output: made}
    if test_share is not None:
        names = (output.with_name(f"{output.stem}.{part}{output.suffix}") for part in ("train", "test"))
        files = dict(zip(names, split(made, test_share), strict=True))
        if not all(files.values()):
            raise TracetwinError(
                f"Splitting {count(len(made), 'task')} at {test_share} leaves one set empty."
            )
    for file, content in files.items():
        write_tasks(file, content)
        say(f"Wrote {count(len(content), 'task')} to {file}.")
