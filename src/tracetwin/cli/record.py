"""`tracetwin record`"""

from __future__ import annotations

import signal
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracetwin.cli.terminal import complain, say
from tracetwin.values.text import count

if TYPE_CHECKING:
    from tracetwin.core.verdict import Verdict
    from tracetwin.live.wire import Request
    from tracetwin.twin.model import Model

DEFAULT_PORT = 18766

_LOGGED_CHARACTERS = 200
_TO_DO_LIMIT = 8


def record(
    url: Annotated[str, typer.Argument(metavar="URL", help="The application, over http or https.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="HAR", help="The file to write.")],
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The proxy's port; 0 takes a free one.")
    ] = DEFAULT_PORT,
    quiet: Annotated[bool, typer.Option("--quiet", help="Log no calls.")] = False,
) -> None:
    """Record an application through a proxy, and say what to do next."""
    from tracetwin.cli.overview import show_to_do, show_totals
    from tracetwin.live.coach import Coach
    from tracetwin.live.har import HarWriter
    from tracetwin.live.proxy import Proxy
    from tracetwin.live.wire import Origin

    origin = Origin(url)
    with HarWriter(output, origin.url) as har, Proxy(origin, port, har, partial(_log_call, quiet)) as proxy:
        coach = Coach(har, _tell)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        with suppress(KeyboardInterrupt), coach.watching():
            say(f"Recording {origin.url} at {proxy.url}{origin.path}", "bold")
            if har.earlier:
                complain(f"{output} exists. With the first call it is renamed to {har.earlier}.", "warning")
            say("Read each list first. After each write, read what it changed. Ctrl-C ends the recording.")
            proxy.serve_forever()
    say()
    if not har.count:
        return say("No call came, so nothing was written.")
    if model := coach.review():
        show_totals(model)
        show_to_do(model, _TO_DO_LIMIT)
        say()
    say(f"Wrote {count(har.count, 'exchange')} to {output}. `tracetwin build` makes a twin of them.")


def _log_call(quiet: bool, request: Request, status: int, problem: str) -> None:
    """The query stays out of the line, since it may hold a credential."""
    if problem:
        complain(problem, "warning")
    elif not quiet:
        say(f"{status} {request.method} {request.target.partition('?')[0]}"[:_LOGGED_CHARACTERS], "dim")


def _tell(model: Model, verdict: Verdict) -> None:
    from tracetwin.cli.overview import route_line

    if verdict.served:
        say(f"confirmed: {route_line(model, verdict)}", "green")
    else:
        say(
            f"not yet:   {route_line(model, verdict)}. Record {', then '.join(verdict.record_next)}.",
            "yellow",
        )
