"""Printing. Recorded text is never read as markup, and its control characters are spelled out."""

from __future__ import annotations

import codecs
import io
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import IO, TYPE_CHECKING

from tracetwin.core.errors import TracetwinError
from tracetwin.values.text import printable

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.text import Text

_SECONDS_BETWEEN_LINES = 15

# Output that goes to a file or a pipe is not folded to fit a screen.
_UNFOLDED_WIDTH = 400


def plain(text: str, style: str = "") -> Text:
    from rich.text import Text

    return Text(printable(text), style)


def console(*, stderr: bool = False) -> Console:
    from rich.console import Console

    on_screen = (sys.stderr if stderr else sys.stdout).isatty()
    width = None if on_screen else _UNFOLDED_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def say(text: str = "", style: str = "") -> None:
    console().print(plain(text, style), soft_wrap=True)


def complain(message: str, label: str = "error") -> None:
    first, *rest = message.split("\n")
    errors = console(stderr=True)
    errors.print(plain(f"{label}:", "bold red"), plain(first), soft_wrap=True)
    for line in rest:
        errors.print(plain(line), soft_wrap=True)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> None:
    from rich.table import Table

    table = Table(box=None, pad_edge=False, show_header=any(headings))
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*(plain(cell) if isinstance(cell, str) else cell for cell in row))
    _show(table)


@contextmanager
def showing_progress(*, logs: bool = False) -> Iterator[Callable[[str, int, int | None], None]]:
    """A bar on a terminal, which goes when the work is done. Gives a function of stage, done and total.

    Where there is no terminal, `logs` asks for a line now and then.
    """
    if not sys.stderr.isatty():
        yield _logging_progress() if logs else lambda stage, done, total: None
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console(stderr=True), transient=True) as progress:
        current = ""

        def advance(stage: str, done: int, total: int | None) -> None:
            nonlocal current
            if stage != current:
                current = stage
                for task in progress.task_ids:
                    progress.remove_task(task)
                progress.add_task(printable(stage), total=total)
            progress.update(progress.task_ids[0], completed=done, total=total)

        yield advance


def _logging_progress() -> Callable[[str, int, int | None], None]:
    last = time.monotonic()

    def log(stage: str, done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            share = f": {done:,} of {total:,}" if total else ""
            print(printable(stage) + share, file=sys.stderr, flush=True)

    return log


@contextmanager
def guarded_output() -> Iterator[None]:
    """Escape what standard output cannot encode, and make an error of the system's one plain line."""
    codecs.register_error("json-escape", _json_escape)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="json-escape")
    try:
        try:
            yield
        except TracetwinError:
            with suppress(OSError):  # the command's own error says more
                _flush()
            raise
        finally:
            _flush()
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        raise SystemExit(1) from None
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise TracetwinError(f"{place}{error.strerror or error}.") from None


@contextmanager
def private_output() -> Iterator[IO[bytes]]:
    """Standard output for the caller alone. What any other code or process prints goes to standard error."""
    with os.fdopen(os.dup(1), "wb") as output, redirect_stdout(sys.stderr):
        os.dup2(2, 1)
        try:
            yield output
        finally:
            os.dup2(output.fileno(), 1)


def _json_escape(error: UnicodeError) -> tuple[str, int]:
    """Unlike Python's own escapes, these leave JSON valid."""
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Or else Python tries again as it exits, and prints the failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _show(renderable: RenderableType) -> None:
    """Print without the spaces that pad the last column."""
    screen = console()
    with screen.capture() as captured:
        screen.print(renderable)
    for line in captured.get().splitlines():
        print(line.rstrip())
