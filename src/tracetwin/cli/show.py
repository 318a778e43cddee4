"""`tracetwin show`"""

import re
from typing import Annotated

import typer

from tracetwin.cli.opening import FolderArgument
from tracetwin.core.errors import TracetwinError
from tracetwin.values.data import quoted
from tracetwin.values.text import printable

_RANGE = re.compile(r"#?(?:(.+):)?([0-9]{1,9})(?:-([0-9]{1,9}))?")


def show(
    path: FolderArgument,
    chosen: Annotated[
        list[str] | None,
        typer.Argument(metavar="[EXCHANGE]...", help="One in full, as 12 or NAME:12; or a range, as 10-40."),
    ] = None,
    by_route: Annotated[bool, typer.Option("--by-route", help="Group the exchanges by route.")] = False,
    route: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Only the routes or calls that hold this, in the transcripts too."),
    ] = None,
) -> None:
    """Print a folder's recordings in few tokens."""
    from tracetwin.api import learned_model
    from tracetwin.authoring import show as lines
    from tracetwin.authoring.check import label_prefixes
    from tracetwin.twin.folder import Folder, recording_name

    folder = Folder(path)
    captures = folder.recordings() | (folder.transcripts() if chosen or route else {})
    labelled = {
        recording_name(file): [
            lines.Labelled(f"{prefix}{exchange.ordinal}", exchange) for exchange in captures[file].exchanges
        ]
        for file, prefix in label_prefixes(list(captures)).items()
    }
    exchanges = [] if chosen else [exchange for recording in labelled.values() for exchange in recording]
    output: list[str] = []
    for text in chosen or ():
        if not (match := _RANGE.fullmatch(text)):
            raise TracetwinError(f"An exchange is named like 12, 10-40 or NAME:12, not {quoted(text)}.")
        name, first, last = match[1] or next(iter(labelled)), int(match[2]), match[3]
        if name not in labelled:
            raise TracetwinError(f"There is no recording {quoted(name)}. There are {', '.join(labelled)}.")
        if first >= len(labelled[name]):
            raise TracetwinError(f"The exchanges of {name} go from 0 to {len(labelled[name]) - 1}.")
        if last and int(last) < first:
            raise TracetwinError(f"A range starts with its lower number, as {last}-{first} does.")
        if last:
            exchanges += labelled[name][first : int(last) + 1]
        else:
            output += lines.in_full(*labelled[name][first])
    if route is not None:
        model = learned_model(folder)
        if not (exchanges := [one for one in exchanges if lines.is_of_route(model, one.exchange, route)]):
            raise TracetwinError(f"No route or call holds {quoted(route)}.")
    output += lines.by_route(learned_model(folder), exchanges) if by_route else lines.timeline(exchanges)
    print(*map(printable, output), sep="\n")
