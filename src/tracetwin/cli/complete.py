"""`tracetwin complete`"""

import signal
from typing import Annotated

import typer

from tracetwin.cli.calling import (
    DEFAULT_RATE,
    BudgetOption,
    ExcludeOption,
    RateOption,
    ResetOption,
    WritesOption,
    live_variables,
)
from tracetwin.cli.compare import DRIFT_STATUS
from tracetwin.cli.opening import FolderArgument, writing_to
from tracetwin.cli.terminal import say, showing_progress


def complete(
    path: FolderArgument,
    agent: Annotated[
        str,
        typer.Option(
            metavar="COMMAND", help="A shell command that runs your coding agent on standard input."
        ),
    ],
    rounds: Annotated[int, typer.Option(metavar="N", min=1, help="How often to run the agent, at most.")] = 4,
    minutes: Annotated[
        float, typer.Option(metavar="N", min=0.001, max=100_000, help="How long it may work in all.")
    ] = 30,
    url: Annotated[
        str | None,
        typer.Option(
            "--url", metavar="URL", help="A live instance, to explore between rounds and measure by."
        ),
    ] = None,
    reset: ResetOption = None,
    allow_writes: WritesOption = False,
    exclude: ExcludeOption = None,
    rate: RateOption = DEFAULT_RATE,
    budget: BudgetOption = None,
) -> None:
    """Have your coding agent complete a folder's twin. Exits with 3 if `check` still finds something.

    The agent sees the scrubbed recordings. It, and the program that it writes, run with your rights.
    """
    from tracetwin.authoring.complete import Completion
    from tracetwin.live import repairing
    from tracetwin.twin.folder import Folder

    folder = Folder(path)
    folder.recording_files()
    variables = live_variables(url, reset, allow_writes, exclude, rate) if url else {}
    if url and budget:
        repairing.set_budget(folder, budget)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the best version is put back
    with (
        writing_to(path),
        showing_progress() as progress,
        Completion(folder, agent, minutes, say, progress, variables) as completion,
    ):
        if url:
            repairing.repair(completion, folder, rounds, variables, say)
        else:
            completion.run(rounds)
    say(f"Kept: {completion.best.summary}")
    if url and completion.best.report is not None:
        for line in repairing.measure(folder, variables).splitlines():
            say(line)
    if not completion.best.passes:
        raise typer.Exit(DRIFT_STATUS)
