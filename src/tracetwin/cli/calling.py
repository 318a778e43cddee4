"""The options of the commands that call a live application."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tracetwin.live.client import Client

DEFAULT_RATE = 10.0

HeaderOption = Annotated[
    list[str] | None,
    typer.Option(
        "--header",
        "-H",
        metavar="'NAME: VALUE'",
        help="Sent with every call, and never stored. Repeatable; or set TRACETWIN_HEADERS to a JSON object.",
    ),
]
RateOption = Annotated[float, typer.Option(metavar="N", help="The most calls to send in a second.")]
WritesOption = Annotated[
    bool,
    typer.Option("--allow-writes", help="Send writes too. Only for an instance that you can throw away."),
]


def client_for(url: str, headers: list[str] | None, rate: float) -> Client:
    from tracetwin.live.client import Client, read_headers

    return Client(url, read_headers(headers or (), os.environ), rate)
