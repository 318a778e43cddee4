"""`tracetwin ask`"""

import sys
from typing import Annotated

import typer

from tracetwin.cli import calling
from tracetwin.cli.calling import (
    DEFAULT_RATE,
    BudgetOption,
    ExcludeOption,
    RateOption,
    ResetOption,
    UrlOption,
    WritesOption,
)
from tracetwin.cli.compare import DRIFT_STATUS
from tracetwin.cli.opening import TwinArgument
from tracetwin.cli.terminal import say
from tracetwin.values.text import count


def ask(
    path: TwinArgument,
    url: UrlOption,
    calls: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CALL]...", help="Such as 'GET /posts/7'. Without any, lines of standard input."
        ),
    ] = None,
    reset: ResetOption = None,
    allow_writes: WritesOption = False,
    exclude: ExcludeOption = None,
    budget: BudgetOption = None,
    rate: RateOption = DEFAULT_RATE,
) -> None:
    """Send your own calls to a live application and to its twin. Exits with 3 if they differ.

    A folder keeps the exchanges, and counts them against its budget. Credentials come from TRACETWIN_HEADERS.
    """
    from tracetwin.live.explore.script import read_script
    from tracetwin.live.questioning import Questioning

    sequences = read_script("\n".join(calls) if calls else sys.stdin.buffer.read().decode(errors="replace"))
    limits = calling.limits_for(sys.maxsize, allow_writes, exclude, reset)
    questioning = Questioning(path, calling.client_for(url, None, rate), limits)
    with calling.interruptible():
        run, file = questioning.ask(sequences, say, budget)
    calling.show_list("Left behind", run.left_behind)
    if run.is_spent:
        say("The rest was not sent, for want of calls.")
    kept = f", kept as {file.stem}" if file else ""
    say(f"Sent {count(run.calls, 'call')}{kept}. {questioning.budget or ''}".rstrip())
    calling.exit_if_halted(run)
    if not all(result.agrees for result in run.results):
        raise typer.Exit(DRIFT_STATUS)
