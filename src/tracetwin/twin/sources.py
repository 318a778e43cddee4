"""What a twin is built from: recordings, read and scrubbed as the build options say."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike, fspath

from msgspec import Struct

from tracetwin.capture import read_capture, scrub
from tracetwin.core.errors import CaptureError
from tracetwin.core.messages import Capture, Exchange
from tracetwin.values.origins import relinked

Progress = Callable[[str, int, int | None], None]  # a stage, the work done, and its total if that is known


def silently(stage: str, done: int, total: int | None) -> None:
    """Progress that nobody watches."""


class Options(Struct, frozen=True, forbid_unknown_fields=True):
    origin: str | None = None
    scrub_fields: tuple[str, ...] = ()
    keep_fields: tuple[str, ...] = ()
    scrub_personal: bool = False
    allow_cut: bool = False


def read_scrubbed(
    paths: Sequence[str | PathLike[str]], options: Options, progress: Progress = silently
) -> Sequence[Capture]:
    if not paths:
        raise CaptureError("Name at least one recording to build from.")
    captures = [
        read_capture(
            name,
            origin=options.origin,
            allow_cut=options.allow_cut,
            progress=partial(progress, f"Reading {name}"),
        )
        for name in (fspath(path) for path in paths)
    ]
    progress("Replacing secrets", 0, None)
    scrubbed = scrub(
        captures, add=options.scrub_fields, keep=options.keep_fields, personal=options.scrub_personal
    )
    return [moved_to(scrubbed[0].origin, capture) for capture in scrubbed]


def moved_to(origin: str, capture: Capture) -> Capture:
    """The capture as if made at this origin. Another instance of an application links to its own port."""
    if capture.origin == origin:
        return capture
    exchanges = tuple(relinked_exchange(exchange, capture.origin, origin) for exchange in capture.exchanges)
    return replace(capture, origin=origin, exchanges=exchanges)


def relinked_exchange(exchange: Exchange, old: str, new: str) -> Exchange:
    call, answer = exchange.call, exchange.answer
    return replace(
        exchange,
        call=replace(call, body=relinked(call.body, old, new)),
        answer=replace(
            answer, body=relinked(answer.body, old, new), headers=relinked(answer.headers, old, new)
        ),
    )
