"""`tracetwin init`"""

from pathlib import Path
from typing import Annotated

import typer

from tracetwin.cli.build import (
    AllowCutOption,
    CapturesArgument,
    KeepOption,
    OriginOption,
    PersonalOption,
    ScrubOption,
)
from tracetwin.cli.opening import OpenApiOption
from tracetwin.cli.terminal import say, showing_progress
from tracetwin.core.errors import TracetwinError


def init(
    captures: CapturesArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="The folder to write.")],
    add: Annotated[
        bool, typer.Option("--add", help="Add the recordings to a folder that holds a twin.")
    ] = False,
    origin: OriginOption = None,
    scrub: ScrubOption = None,
    keep: KeepOption = None,
    allow_cut: AllowCutOption = False,
    scrub_personal: PersonalOption = False,
    openapi: OpenApiOption = None,
) -> None:
    """Make a twin's folder, for you or your coding agent to complete."""
    from tracetwin.api import learned_model
    from tracetwin.authoring import init as authoring
    from tracetwin.capture.openapi import read_document
    from tracetwin.cli.overview import show_omissions, show_totals, show_unconfirmed
    from tracetwin.twin.folder import Folder
    from tracetwin.twin.sources import Options

    options = Options(origin, tuple(scrub or ()), tuple(keep or ()), scrub_personal, allow_cut)
    if add and options != Options():
        raise TracetwinError(f"With --add, the options are those in {Folder(output).manifest_file}.")
    document = read_document(openapi) if openapi else None
    with showing_progress() as progress:
        if add:
            added = authoring.add_recordings(captures, Folder(output), progress)
        else:
            model = learned_model(authoring.init(captures, output, options, progress))
    if document:
        authoring.add_description(document, Folder(output))
    if add:
        say(f"Added {', '.join(map(str, added))}. `tracetwin check` replays all the recordings.")
        return
    show_totals(model)
    show_omissions(model)
    if openapi:
        show_unconfirmed(model, openapi)
    say()
    say(f"Wrote {output}. `tracetwin complete {output} --agent COMMAND` has your coding agent complete it.")
