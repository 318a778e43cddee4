"""The argument of the commands that take one twin or several."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracetwin.cli.opening import open_twin

if TYPE_CHECKING:
    from tracetwin.api import Twin

TwinsArgument = Annotated[
    Path,
    typer.Argument(
        metavar="TWIN",
        help="A twin's folder or file, a HAR file, or several as NAME=PATH,NAME=PATH.",
        readable=False,
    ),
]


def open_twins(path: Path) -> Twin:
    from tracetwin.tasks.combined import load_twins

    return load_twins(path, open_twin)
