"""`tracetwin build`"""

import gc
from pathlib import Path
from typing import Annotated

import typer

from tracetwin.cli.terminal import say, showing_progress
from tracetwin.core.errors import TracetwinError

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # learning makes few cycles, and keeps most of what it makes
_TO_DO_LIMIT = 8

CapturesArgument = Annotated[
    list[str],
    typer.Argument(
        metavar="CAPTURE...",
        help="HAR files, or - for standard input. The first gives the initial state; all give evidence.",
    ),
]
OriginOption = Annotated[
    str | None,
    typer.Option(metavar="URL", help="The origin to learn, if not the one with the most JSON."),
]
ScrubOption = Annotated[
    list[str] | None, typer.Option(metavar="FIELD", help="Replace this field's values too. Repeatable.")
]
KeepOption = Annotated[
    list[str] | None, typer.Option(metavar="FIELD", help="Never replace this field's values. Repeatable.")
]
AllowCutOption = Annotated[bool, typer.Option("--allow-cut", help="Use a recording that is cut short.")]
PersonalOption = Annotated[
    bool,
    typer.Option("--scrub-personal", help="Replace e-mail addresses, phone numbers and IP addresses."),
]


def build(
    captures: CapturesArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="TWIN", help="The twin file to write.")],
    origin: OriginOption = None,
    scrub: ScrubOption = None,
    keep: KeepOption = None,
    allow_cut: AllowCutOption = False,
    scrub_personal: PersonalOption = False,
) -> None:
    """Learn a twin from a recording."""
    from tracetwin import api
    from tracetwin.cli.overview import show_omissions, show_to_do, show_totals

    if any(output.resolve() == Path(capture).resolve() for capture in captures):
        raise TracetwinError(f"{output} is the recording itself. Name another file for the twin.")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    with showing_progress() as progress:
        twin = api.build(
            *captures,
            origin=origin,
            scrub_fields=scrub or (),
            keep_fields=keep or (),
            scrub_personal=scrub_personal,
            allow_cut=allow_cut,
            progress=progress,
        )
    twin.save(output)
    show_totals(twin._model)
    show_to_do(twin._model, _TO_DO_LIMIT)
    show_omissions(twin._model)
    say()
    say(f"Wrote {output}. `tracetwin inspect` lists its routes, and `tracetwin serve` runs it.")
    say("It is a first draft. To have your coding agent complete it, start with `tracetwin init`.")
