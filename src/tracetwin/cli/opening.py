"""The twin that a command's argument names."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracetwin.cli.terminal import showing_progress

if TYPE_CHECKING:
    from tracetwin.api import Twin

TwinArgument = Annotated[
    Path, typer.Argument(metavar="TWIN", help="A twin file, or a HAR file to build one from.", readable=False)
]
OverridesOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Run this Python file, which corrects the twin.", readable=False),
]


def open_twin(path: Path) -> Twin:
    from tracetwin.api import build_or_load

    with showing_progress() as progress:
        return build_or_load(path, progress)
