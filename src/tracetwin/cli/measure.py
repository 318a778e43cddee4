"""`tracetwin measure`"""

from pathlib import Path
from typing import Annotated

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
)
from tracetwin.cli.terminal import say, show_table, showing_progress
from tracetwin.core.errors import TracetwinError


def measure(
    path: Annotated[Path, typer.Argument(metavar="TWIN", help="A twin's folder or file.", readable=False)],
    url: UrlOption,
    reset: ResetOption = None,
    allow_writes: WritesOption = False,
    header: HeaderOption = None,
    exclude: ExcludeOption = None,
    max_calls: Annotated[int, typer.Option(metavar="N", min=1, help="The size of the sample.")] = 200,
    budget: BudgetOption = None,
    rate: RateOption = DEFAULT_RATE,
) -> None:
    """Measure a twin on fresh calls to a live application. The figure stays until the twin changes."""
    from tracetwin.live.questioning import Questioning
    from tracetwin.twin.fidelity import OUTCOMES

    limits = calling.limits_for(max_calls, allow_writes, exclude, reset)
    with showing_progress(logs=True) as progress, calling.interruptible():
        run, fidelity = Questioning(path, calling.client_for(url, header, rate), limits, progress).measure(
            budget
        )
    if fidelity:
        rows = [
            [line, str(tally.calls), *map(tally.share, OUTCOMES)] for line, tally in fidelity.routes.items()
        ]
        show_table(["", "calls", *OUTCOMES], rows)
        say()
        say(str(fidelity), "bold")
        say(fidelity.covers)
    calling.show_list("Left behind", run.left_behind)
    calling.exit_if_halted(run)
    if not fidelity:
        raise TracetwinError("No call could be sampled: all are excluded, or --max-calls is too low.")
