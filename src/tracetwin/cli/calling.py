"""The options of the commands that call a live application."""

from __future__ import annotations

import os
import shlex
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from tracetwin.cli.terminal import complain, say

if TYPE_CHECKING:
    from tracetwin.live.client import Client
    from tracetwin.live.explore.limits import Limits
    from tracetwin.live.explore.runs import Run

DEFAULT_RATE = 10.0
URL_VARIABLE, RESET_VARIABLE = "TRACETWIN_URL", "TRACETWIN_RESET"
RATE_VARIABLE, WRITES_VARIABLE = "TRACETWIN_RATE", "TRACETWIN_ALLOW_WRITES"
EXCLUDE_VARIABLE = "TRACETWIN_EXCLUDE"  # one pattern a line

HeaderOption = Annotated[
    list[str] | None,
    typer.Option(
        "--header",
        "-H",
        metavar="'NAME: VALUE'",
        help="Sent with every call, and never stored. Repeatable; or set TRACETWIN_HEADERS to a JSON object.",
    ),
]
RateOption = Annotated[
    float, typer.Option(metavar="N", envvar=RATE_VARIABLE, help="The most calls to send in a second.")
]
WritesOption = Annotated[
    bool,
    typer.Option(
        "--allow-writes",
        envvar=WRITES_VARIABLE,
        help="Send writes too. Only for an instance that you can throw away.",
    ),
]
UrlOption = Annotated[
    str,
    typer.Option(
        "--url",
        metavar="URL",
        envvar=URL_VARIABLE,
        help=f"The application's origin, or set {URL_VARIABLE}. No other is called.",
    ),
]
ResetOption = Annotated[
    str | None,
    typer.Option(
        metavar="COMMAND",
        envvar=RESET_VARIABLE,
        help=f"A shell command that puts the seed back, so anything may be written. Or {RESET_VARIABLE}.",
    ),
]
ExcludeOption = Annotated[
    list[str] | None,
    typer.Option(metavar="PATTERN", help="Keep off '/admin/*', or off 'DELETE /users/*'. Repeatable."),
]
BudgetOption = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, help="Set the calls that a folder may send in all, at first 2,000."),
]


def client_for(url: str, headers: list[str] | None, rate: float) -> Client:
    from tracetwin.live.client import Client, read_headers

    return Client(url, read_headers(headers or (), os.environ), rate)


def limits_for(max_calls: int, allow_writes: bool, exclude: list[str] | None, reset: str | None) -> Limits:
    from tracetwin.live.explore.limits import Exclusion, Limits

    patterns = [*(exclude or ()), *filter(None, os.environ.get(EXCLUDE_VARIABLE, "").splitlines())]
    return Limits(
        max_calls, allow_writes or bool(reset), tuple(map(Exclusion.parse, patterns)), reset or None
    )


def live_variables(
    url: str, reset: str | None, allow_writes: bool, exclude: list[str] | None, rate: float
) -> dict[str, str]:
    """The environment in which another process questions the same instance, within the same limits."""
    client_for(url, None, rate)
    limits = limits_for(1, allow_writes, exclude, reset)
    return {
        URL_VARIABLE: url,
        # The agent works in the folder, and the command may name files from here.
        RESET_VARIABLE: f"cd {shlex.quote(os.getcwd())} && {reset}"
        if reset and os.name == "posix"
        else reset or "",
        WRITES_VARIABLE: str(int(allow_writes)),
        EXCLUDE_VARIABLE: "\n".join(exclusion.given for exclusion in limits.excluded),
        RATE_VARIABLE: str(rate),
    }


@contextmanager
def interruptible() -> Iterator[None]:
    """SIGTERM counts as Ctrl-C, so that a run tidies up."""
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


def show_list(heading: str, lines: Sequence[str]) -> None:
    if lines:
        say()
        say(heading, "bold")
        for line in lines:
            say(f"- {line}")


def exit_if_halted(run: Run) -> None:
    if run.halted:
        complain(run.halted, "stopped")
        raise typer.Exit(1)
