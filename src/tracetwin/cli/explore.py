"""`tracetwin explore`"""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracetwin.cli import calling
from tracetwin.cli.calling import (
    DEFAULT_RATE,
    BudgetOption,
    ExcludeOption,
    HeaderOption,
    RateOption,
    ResetOption,
    UrlOption,
    WritesOption,
    show_list,
)
from tracetwin.cli.compare import DRIFT_STATUS
from tracetwin.cli.opening import OpenApiOption
from tracetwin.cli.terminal import complain, say, show_table, showing_progress
from tracetwin.core.errors import TracetwinError
from tracetwin.values.data import quoted
from tracetwin.values.text import count

if TYPE_CHECKING:
    from tracetwin.live.questioning import Exploration, Questioning

DEFAULT_MAX_CALLS = 1500
_FOLDER_MAX_CALLS = 800  # which leaves calls for after the repair
_FINDINGS_SHOWN = 50


def explore(
    path: Annotated[
        Path,
        typer.Argument(metavar="START", help="A twin's folder, a twin file or a HAR file.", readable=False),
    ],
    url: UrlOption,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="HAR", help="The file to write. A folder keeps its own."),
    ] = None,
    allow_writes: WritesOption = False,
    reset: ResetOption = None,
    header: HeaderOption = None,
    exclude: ExcludeOption = None,
    max_calls: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="The most calls to send, tidying up included: 1,500, or 800 for a folder.",
        ),
    ] = None,
    budget: BudgetOption = None,
    rate: RateOption = DEFAULT_RATE,
    openapi: OpenApiOption = None,
    learn: Annotated[
        bool, typer.Option("--learn", help="Keep the run with a folder's recordings, to be learned from.")
    ] = False,
    origin: Annotated[
        str | None, typer.Option(metavar="URL", help="A HAR's origin, if not the one with the most JSON.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the first round; send nothing.")] = False,
) -> None:
    """Question a live application, and keep its answers.

    Exits with 3 if a folder's twin differs from them, or if learning from them may cost a twin a route.
    """
    from tracetwin.live.questioning import Questioning

    if not (output or path.is_dir() or dry_run):
        raise typer.BadParameter("Only a folder keeps its own. Name a file to write.", param_hint="--output")
    if output and output.resolve() == path.resolve():
        raise TracetwinError(f"{output} is the recording to start from. Name another file to write.")
    client = calling.client_for(url, header, rate)
    usual = DEFAULT_MAX_CALLS if output or learn else _FOLDER_MAX_CALLS
    limits = calling.limits_for(max_calls or usual, allow_writes, exclude, reset)
    for name in client.echoes.too_short:
        complain(
            f"The value of {name} is too short or plain to be hidden where an answer repeats it.", "warning"
        )
    with showing_progress(logs=True) as progress:
        questioning = Questioning(path, client, limits, progress, origin)
        for idle in questioning.idle_exclusions():
            complain(f"--exclude {quoted(idle.given)} matches no path of the recording.", "warning")
        if dry_run:
            for line in questioning.first_round():
                say(line)
            return
        with calling.interruptible():
            exploration = questioning.explore(output, openapi, budget=budget, learns=learn)

    is_for_learning = bool(output or learn)
    if not is_for_learning or path.suffix == ".twin":
        _show_findings(exploration)
    _show_gains(questioning, exploration)
    show_list("Not asked", exploration.not_asked)
    show_list("Left behind", exploration.run.left_behind)
    _show_totals(questioning, exploration, limits.writes)
    if output and exploration.kept and not path.is_dir() and path.suffix != ".twin":
        both = shlex.join(["tracetwin", "build", str(output), str(path), "-o", "app.twin"])
        say(f"To learn from both: {both}")
    calling.exit_if_halted(exploration.run)
    if exploration.lost or exploration.unchecked or (exploration.findings and not is_for_learning):
        raise typer.Exit(DRIFT_STATUS)


def _show_findings(exploration: Exploration) -> None:
    from tracetwin.live.explore.findings import report

    prefix = f"{exploration.file.stem}:"
    for line in report(exploration.findings, exploration.short_sequences, _FINDINGS_SHOWN, prefix):
        say(line)


def _show_gains(questioning: Questioning, exploration: Exploration) -> None:
    from tracetwin.cli.overview import show_to_do
    from tracetwin.live.gains import gains

    if exploration.after:
        rows = [
            [what, f"{old:,}", f"{new:,}"] for what, old, new in gains(questioning.model, exploration.after)
        ]
        show_table(["", "before", "after"], rows)
        show_to_do(exploration.after, 8)
        show_list("Lost: answered before, and not with the new exchanges", exploration.lost)
    elif exploration.unchecked:
        complain(f"It is not known whether the twin lost routes: {exploration.unchecked}.", "warning")


def _show_totals(questioning: Questioning, exploration: Exploration, writes: bool) -> None:
    say()
    if not writes:
        say("Only reads were sent. With --reset or --allow-writes, it would try the writes too.")
    elif total := exploration.recorded_writes:
        missed = f" Not: {', '.join(exploration.unreached)}." if exploration.unreached else ""
        reached = total - len(exploration.unreached)
        say(
            f"The application accepted a call to {reached} of {count(total, 'recorded write route')}.{missed}"
        )
    if exploration.earlier:
        say(f"The earlier {exploration.file} is now {exploration.earlier}.")
    kept = (
        f"Wrote {count(exploration.kept, 'exchange')} to {exploration.file}"
        if exploration.kept
        else "Wrote nothing"
    )
    found = f"The twin parts from the application in {count(len(exploration.findings), 'way')}."
    say(f"Sent {count(exploration.run.calls, 'call')}. {kept}. {found} {questioning.budget or ''}".rstrip())
