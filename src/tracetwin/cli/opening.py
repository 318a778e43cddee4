"""The arguments that several commands take, and the files that they name."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tracetwin.cli.terminal import showing_progress
from tracetwin.core.errors import TracetwinError

if TYPE_CHECKING:
    from tracetwin.api import Twin

TwinArgument = Annotated[
    Path,
    typer.Argument(
        metavar="TWIN", help="A twin's folder or file, or a HAR file to build one from.", readable=False
    ),
]
FolderArgument = Annotated[
    Path, typer.Argument(metavar="FOLDER", help="A twin's folder, from `tracetwin init`.", readable=False)
]
TasksArgument = Annotated[
    Path, typer.Argument(metavar="TASKS", help="A JSON Lines file of tasks.", readable=False)
]
OpenApiOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="An OpenAPI document. It suggests; only exchanges confirm.", readable=False
    ),
]
InferOption = Annotated[bool, typer.Option("--infer", help="Also answer by convention and analogy.")]
OverridesOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Run this Python file, which corrects the twin.", readable=False),
]


def open_twin(path: Path) -> Twin:
    from tracetwin.api import build_or_load

    with showing_progress() as progress:
        return build_or_load(path, progress)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TracetwinError(f"{path} cannot be written: {error.strerror}.") from None
