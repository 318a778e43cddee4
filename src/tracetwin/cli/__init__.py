"""The `tracetwin` command. A subcommand is one file here and one line below.

A command imports what it needs when it runs, so that the others, and `--help`, do not pay for it.
"""

from importlib.metadata import version
from typing import Annotated

import typer

from tracetwin.cli import (
    ask,
    build,
    check,
    compare,
    complete,
    explore,
    export,
    grade,
    init,
    inspect,
    measure,
    record,
    rollout,
    serve,
    show,
    tasks,
)
from tracetwin.cli.help import App
from tracetwin.cli.terminal import complain, guarded_output
from tracetwin.core.errors import TracetwinError

app = App(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

app.command()(record.record)
app.command()(build.build)
app.command()(init.init)
app.command()(complete.complete)
app.command()(show.show)
app.command()(check.check)
app.command()(serve.serve)
app.command()(inspect.inspect)
app.command()(explore.explore)
app.command()(ask.ask)
app.command()(measure.measure)
app.command()(compare.compare)
app.command()(tasks.tasks)
app.command()(grade.grade)
app.command()(rollout.rollout)
app.command()(export.export)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"tracetwin {version('tracetwin')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Learn a stateful twin of a web application from one recording."""


def main() -> None:
    try:
        with guarded_output():
            app(prog_name="tracetwin")
    except TracetwinError as error:
        complain(str(error))
        raise SystemExit(1) from None
