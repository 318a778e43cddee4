"""`tracetwin explore`"""

from __future__ import annotations

import shlex
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracetwin.cli.calling import DEFAULT_RATE, HeaderOption, RateOption, WritesOption, client_for
from tracetwin.cli.terminal import complain, say, show_table, showing_progress
from tracetwin.core.errors import TracetwinError
from tracetwin.values.data import quoted
from tracetwin.values.text import count

if TYPE_CHECKING:
    from tracetwin.live.explore import Exploration

DEFAULT_MAX_CALLS = 1500


def explore(
    capture: Annotated[str, typer.Argument(metavar="CAPTURE", help="A HAR file to start from.")],
    url: Annotated[
        str, typer.Option("--url", metavar="URL", help="The application's origin. No other is called.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="HAR", help="The file to write.")],
    allow_writes: WritesOption = False,
    header: HeaderOption = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Keep off '/admin/*', or off 'DELETE /users/*'. Repeatable."),
    ] = None,
    max_calls: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most calls to send, tidying up included.")
    ] = DEFAULT_MAX_CALLS,
    rate: RateOption = DEFAULT_RATE,
    origin: Annotated[
        str | None, typer.Option(metavar="URL", help="CAPTURE's origin, if not the one with the most JSON.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the first round; send nothing.")] = False,
) -> None:
    """Ask a live application what a recording left open, and record its answers."""
    from tracetwin.capture import read_capture
    from tracetwin.live.explore import Exclusion, Explorer, Limits

    if output.resolve() == Path(capture).resolve():
        raise TracetwinError(f"{output} is the recording to start from. Name another file to write.")
    client = client_for(url, header, rate)
    limits = Limits(max_calls, allow_writes, tuple(map(Exclusion.parse, exclude or ())))
    for name in client.echoes.too_short:
        complain(
            f"The value of {name} is too short or plain to be hidden where an answer repeats it.", "warning"
        )
    with showing_progress() as progress:
        explorer = Explorer(read_capture(capture, origin=origin), client, limits, progress)
        for idle in explorer.idle_exclusions():
            complain(f"--exclude {quoted(idle.given)} matches no path of the recording.", "warning")
        if dry_run:
            for line in explorer.first_round():
                say(line)
            return
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            exploration = explorer.run(output)
        finally:
            signal.signal(signal.SIGTERM, usual)
    _show(exploration, output, allow_writes)
    if any(new < old for what, old, new in exploration.gains if what != "writes withheld"):
        both = shlex.join(["tracetwin", "build", str(output), capture, "-o", "app.twin"])
        say(f"Not all that {capture} shows could be repeated. To keep it: {both}")
    if exploration.halted:
        complain(exploration.halted, "stopped")
        raise typer.Exit(1)


def _show(exploration: Exploration, output: Path, allow_writes: bool) -> None:
    from tracetwin.cli.overview import show_to_do

    if exploration.after:
        show_table(
            ["", "before", "after"], [[what, f"{old:,}", f"{new:,}"] for what, old, new in exploration.gains]
        )
        show_to_do(exploration.after, 8)
    for heading, lines in (("Not asked", exploration.not_asked), ("Left behind", exploration.left_behind)):
        if lines:
            say()
            say(heading, "bold")
            for line in lines:
                say(f"- {line}")
    say()
    kept = (
        f"Wrote {count(exploration.kept, 'exchange')} to {output}." if exploration.kept else "Wrote nothing."
    )
    say(f"Sent {count(exploration.calls, 'call')}. {kept}")
    if exploration.earlier:
        say(f"The earlier {output} is now {exploration.earlier}.")
    if not allow_writes:
        say("Only reads were sent. With --allow-writes, it would try the writes too.")
