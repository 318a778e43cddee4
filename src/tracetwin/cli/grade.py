"""`tracetwin grade`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tracetwin.cli.opening import InferOption, OverridesOption, TasksArgument
from tracetwin.cli.several import TwinsArgument, open_twins
from tracetwin.cli.terminal import say
from tracetwin.core.errors import StateError
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, UnusableJsonError, dumps, loads

_ENVELOPES = ("/result/parts/0/data", "/parts/0/data", "")
_FAILED = 3  # 1 is an error, and 2 a wrong use of the command


def grade(
    path: TwinsArgument,
    tasks: TasksArgument,
    state: Annotated[
        str,
        typer.Argument(metavar="STATE", help="What data/get gave, or its document; - for standard input."),
    ],
    task: Annotated[str | None, typer.Option(metavar="ID", help="Which task, if there are several.")] = None,
    answer: Annotated[str | None, typer.Option(metavar="TEXT", help="The agent's final reply.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the grade as JSON.")] = False,
    infer: InferOption = False,
    overrides: OverridesOption = None,
) -> None:
    """Grade a final state against a task. The exit status is 3 if the score is 0."""
    from tracetwin.tasks import grading
    from tracetwin.tasks.task import find_task, read_tasks

    chosen = find_task(read_tasks(tasks), task)
    outcome = grading.grade(
        open_twins(path), chosen, _read_document(state), answer, infer=infer, overrides=overrides
    )
    if as_json:
        print(dumps(outcome.to_json()))
    else:
        say(f"score: {outcome.score:g}", "bold")
        if 0 < outcome.partial < 1:
            say(f"partial credit: {outcome.partial:g}")
        for label, lines in (("missing", outcome.missing), ("extra", outcome.extra)):
            for line in lines:
                say(f"{label}: {line}")
    raise typer.Exit(0 if outcome.score else _FAILED)


def _read_document(name: str) -> Json:
    from tracetwin.engine.documents import DOCUMENT_DEPTH

    try:
        content = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
        value = loads(content, max_depth=DOCUMENT_DEPTH + 4)
    except OSError as error:
        raise StateError(f"{name} cannot be read: {error.strerror}.") from None
    except UnusableJsonError as error:
        raise StateError(f"{name} cannot be read: {error}.") from None
    return next(found for at in _ENVELOPES if (found := pointers.get(value, at)) is not ABSENT)
