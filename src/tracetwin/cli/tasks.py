"""`tracetwin tasks`"""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracetwin.cli.opening import InferOption, OverridesOption
from tracetwin.cli.several import TwinsArgument, open_twins
from tracetwin.cli.terminal import complain, say, show_table, showing_progress
from tracetwin.core.errors import TracetwinError
from tracetwin.values.text import count

if TYPE_CHECKING:
    from tracetwin.api import Twin
    from tracetwin.tasks import Task
    from tracetwin.values.data import JsonObject


def tasks(
    path: TwinsArgument,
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
    hold_out: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORK", help="Put all tasks of a kind, or that call a tool (a glob), in NAME.test."
        ),
    ] = None,
    kind: Annotated[
        list[str] | None,
        typer.Option("--kind", metavar="KIND", help="Only this kind, such as decline. Repeatable."),
    ] = None,
    difficulty: Annotated[
        list[str] | None, typer.Option(metavar="LEVEL", help="Only easy, medium or hard tasks. Repeatable.")
    ] = None,
    state: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Start from this state document.", readable=False)
    ] = None,
    entities: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="First grow the start state to so many entities.")
    ] = None,
    infer: InferOption = False,
    overrides: OverridesOption = None,
) -> None:
    """Generate checked tasks for agents, or check your own."""
    from tracetwin.tasks.task import read_state
    from tracetwin.tasks.tier import on_tier

    if output is None and (check is None or split is not None or hold_out):
        raise TracetwinError("Name the file to write with -o.")
    if output and output.resolve() in (path.resolve(), state and state.resolve()):
        what = "twin" if output.resolve() == path.resolve() else "state"
        raise TracetwinError(f"{output} is the {what} itself. Name another file for the tasks.")
    if split is not None and not 0 < split < 1:
        raise TracetwinError("--split takes the test set's share, between 0 and 1.")
    if check and (state or entities):
        raise TracetwinError(
            'A task that is checked names its own "state". Leave out --state and --entities.'
        )
    twin = on_tier(open_twins(path), infer, overrides)
    if check:
        made = _selected(_checked(twin, check), kind or [], difficulty or [])
    else:
        document = read_state(state) if state else None
        document = _grown(twin, entities, seed, document) if entities else document
        made = _generated(twin, number, seed, document, kind or [], difficulty or [])
    if output:
        _write(made, output, split, hold_out or [])


def _grown(twin: Twin, entities: int, seed: int, state: JsonObject | None) -> JsonObject:
    from tracetwin.tasks import grow

    with showing_progress() as progress:
        grown = grow(
            twin, entities, seed, lambda done: progress("Growing the state", done, entities), state=state
        )
    for name, document in grown.get("twins", {"The start state": grown}).items():
        size = len(document["entities"])
        say(f"{name} has {count(size, 'entity', 'entities')}.")
        if size < entities:
            complain("The twin refuses more creates, or could no longer list what they make.", "warning")
    return grown


def _generated(
    twin: Twin, number: int, seed: int, state: JsonObject | None, kinds: list[str], difficulties: list[str]
) -> list[Task]:
    from tracetwin.tasks.generation.assembling import DIFFICULTIES
    from tracetwin.tasks.generation.generator import LONG, Generator

    generator = Generator(twin, number, seed, state, kinds, difficulties)
    with showing_progress() as progress:
        made = generator.run(lambda done: progress("Generating tasks", done, number))
    if not made:
        cause = next(iter(generator.masked.values()), "The twin's state has no such write or entity.")
        raise TracetwinError(f"No task can be made. {cause}")
    cells = Counter((task.kind, task.difficulty) for task in made)
    found = [kind for kind, _ in Counter(task.kind for task in made).most_common()]
    rows = ([kind, *(str(cells[kind, difficulty]) for difficulty in DIFFICULTIES)] for kind in found)
    show_table(["kind", *DIFFICULTIES], rows)
    say(f"{sum(len(task.reference) >= LONG for task in made)} of {len(made)} take {LONG} calls or more.")
    if len(made) < number:
        complain(f"The twin has no more than {count(len(made), 'different task')} to give.", "warning")
    uncovered = {} if kinds or difficulties else generator.uncovered_writes()
    for tool, reason in uncovered.items():
        if reason:
            complain(f"No task calls {tool}, {reason}", "warning")
    if others := [tool for tool, reason in uncovered.items() if not reason]:
        complain(f"No task calls {', '.join(others)}.", "warning")
    return made


def _selected(tasks: list[Task], kinds: list[str], difficulties: list[str]) -> list[Task]:
    tasks = [task for task in tasks if not kinds or task.kind in kinds]
    tasks = [task for task in tasks if not difficulties or task.difficulty in difficulties]
    if not tasks:
        raise TracetwinError("No task is of that kind and difficulty.")
    return tasks


def _checked(twin: Twin, path: Path) -> list[Task]:
    from tracetwin.tasks import read_tasks
    from tracetwin.tasks.checking import examine

    given, passed = read_tasks(path), []
    for task in given:
        try:
            checked, unanswered = examine(twin, task)
        except TracetwinError as error:
            complain(str(error), task.id)
            continue
        passed.append(checked)
        for read in unanswered:
            complain(f"An agent that looks around in {task.id} would be masked: {read}", "warning")
    if len(passed) < len(given):
        raise TracetwinError(f"{len(given) - len(passed)} of {count(len(given), 'task')} failed the check.")
    say(f"{count(len(passed), 'task')} passed the check.")
    return passed


def _write(made: list[Task], output: Path, test_share: float | None, hold_out: list[str]) -> None:
    from tracetwin.tasks import split, write_tasks

    files = {output: made}
    if test_share or hold_out:
        names = (output.with_name(f"{output.stem}.{part}{output.suffix}") for part in ("train", "test"))
        files = dict(zip(names, split(made, test_share or 0, hold_out=hold_out), strict=True))
        if not all(files.values()):
            at = f" at {test_share}" if test_share else ""
            raise TracetwinError(f"Splitting {count(len(made), 'task')}{at} leaves one set empty.")
    for file, content in files.items():
        write_tasks(file, content)
        say(f"Wrote {count(len(content), 'task')} to {file}.")
