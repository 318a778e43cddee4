"""`tracetwin build`"""

import gc
import re
from pathlib import Path
from typing import Annotated

import typer

from tracetwin.cli.opening import OpenApiOption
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
    each_origin: Annotated[
        bool,
        typer.Option("--each-origin", help="Write a twin of every origin, into the folder that -o names."),
    ] = False,
    scrub: ScrubOption = None,
    keep: KeepOption = None,
    allow_cut: AllowCutOption = False,
    scrub_personal: PersonalOption = False,
    openapi: OpenApiOption = None,
) -> None:
    """Learn a twin from a recording."""
    from tracetwin import api
    from tracetwin.capture.reader import OTHER_ORIGIN
    from tracetwin.cli.overview import show_omissions, show_to_do, show_totals, show_unconfirmed

    if any(output.resolve() == Path(capture).resolve() for capture in captures):
        raise TracetwinError(f"{output} is the recording itself. Name another file for the twin.")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if each_origin and (origin or "-" in captures):
        raise TracetwinError("--each-origin goes with neither --origin nor standard input.")
    plans = _plan_each_origin(captures, output, allow_cut) if each_origin else [(origin, captures, output)]
    for wanted, sources, path in plans:
        with showing_progress() as progress:
            twin = api.build(
                *sources,
                origin=wanted,
                scrub_fields=scrub or (),
                keep_fields=keep or (),
                scrub_personal=scrub_personal,
                allow_cut=allow_cut,
                openapi=openapi,
                progress=progress,
            )
        twin.save(path)
        show_totals(twin._model)
        show_to_do(twin._model, _TO_DO_LIMIT)
        show_omissions(twin._model)
        if openapi:
            show_unconfirmed(twin._model, openapi)
        say()
        say(f"Wrote {path}. `tracetwin inspect` lists its routes, and `tracetwin serve` runs it.")
    if not each_origin and any(reason.startswith(OTHER_ORIGIN) for reason in twin._model.left_out):
        say(f"This is {twin._model.origin}. --origin takes another origin, and --each-origin all of them.")
    say("It is a first draft. To have your coding agent complete it, start with `tracetwin init`.")


def _plan_each_origin(
    captures: list[str], folder: Path, allow_cut: bool
) -> list[tuple[str | None, list[str], Path]]:
    """Each origin that answered with JSON, with the recordings that hold it and the file for its twin."""
    from tracetwin.capture.reader import api_origins

    sources: dict[str, list[str]] = {}
    for capture in captures:
        for origin in api_origins(capture, allow_cut=allow_cut):
            sources.setdefault(origin, []).append(capture)
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise TracetwinError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    names: list[str] = []
    for origin in sources:
        name = re.sub(r"[^\w.]+", "-", origin.partition("://")[2]).strip("-.")
        names.append(f"{name}-{len(names) + 1}" if name in names else name)  # the same host by http and https
    return [
        (origin, sources[origin], folder / f"{name}.twin")
        for origin, name in zip(sources, names, strict=True)
    ]
