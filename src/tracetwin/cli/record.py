"""`tracetwin record`"""

from __future__ import annotations

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracetwin.cli.terminal import complain, say
from tracetwin.values.text import count

if TYPE_CHECKING:
    from tracetwin.core.messages import Exchange
    from tracetwin.core.verdict import Verdict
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
    scrub: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Replace this field's values too. Repeatable.")
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Never replace this field's values. Repeatable.")
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Log no calls.")] = False,
) -> None:
    """Record an application through a proxy, and say what to do next."""
    from tracetwin.cli.overview import show_to_do, show_totals
    from tracetwin.live.coach import Coach
    from tracetwin.live.har import HarWriter
    from tracetwin.live.proxy import Proxy
    from tracetwin.live.wire import Origin

    origin = Origin(url)
    with (
        HarWriter(output, origin.url, scrub_fields=scrub or (), keep_fields=keep or ()) as har,
        Proxy(origin, port, har, partial(_log_call, quiet)) as proxy,
    ):
        coach = Coach(har, _tell, keep or ())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        with suppress(KeyboardInterrupt), coach.watching():
            say(f"Recording {origin.url} at {proxy.url}{_masked(origin.path)}", "bold")
            if har.earlier:
                complain(f"{output} exists. With the first call it is renamed to {har.earlier}.", "warning")
            say("Read each list first. After each write, read what it changed. Ctrl-C ends the recording.")
            proxy.serve_forever()
    har.check_nothing_lost()
    say()
    if not har.count:
        return say("No call came, so nothing was written.")
    if model := coach.review():
        show_totals(model)
        show_to_do(model, _TO_DO_LIMIT)
        say()
    say(f"Wrote {count(har.count, 'exchange')} to {output}. `tracetwin build` makes a twin of them.")


@contextmanager
def _if_anybody_reads() -> Iterator[None]:
    """A log on a full disk, or in a closed pipe, must not cost a client its answer."""
    with suppress(OSError, SystemExit):  # rich exits at a closed pipe
        yield


@_if_anybody_reads()
def _log_call(quiet: bool, exchange: Exchange | None, problem: str) -> None:
    """The query stays out of the line, since it may hold a credential."""
    from tracetwin.routes.selectors import operation_name, split_operations

    if exchange is None:
        complain(problem, "warning")
    elif exchange.answer.status and not quiet:
        call = exchange.call
        [(selector, _)] = split_operations(call.path, [exchange])
        line = f"{exchange.answer.status} {call.method} {_masked(call.path)} {operation_name(selector)}"
        say(line.rstrip()[:_LOGGED_CHARACTERS], "dim")


def _masked(path: str) -> str:
    """A terminal is shared more freely than a file, so nothing that looks like a token is shown."""
    from tracetwin.capture.scrubbing.looks import is_opaque

    return re.sub("[^/]+", lambda segment: "…" if is_opaque(segment[0]) else segment[0], path)


@_if_anybody_reads()
def _tell(model: Model, verdict: Verdict) -> None:
    from tracetwin.cli.overview import route_line

    if verdict.served:
        say(f"confirmed: {route_line(model, verdict)}", "green")
    else:
        say(
            f"not yet:   {route_line(model, verdict)}. Record {', then '.join(verdict.record_next)}.",
            "yellow",
        )
