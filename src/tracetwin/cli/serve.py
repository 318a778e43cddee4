"""`tracetwin serve`"""

from __future__ import annotations

import json
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any, TextIO

import typer

from tracetwin.cli.opening import OverridesOption, TwinArgument, open_twin
from tracetwin.cli.terminal import complain, private_output, say, show_table
from tracetwin.core.errors import TracetwinError
from tracetwin.serve.settings import DEFAULT_IDLE_SECONDS, DEFAULT_PORT, Settings
from tracetwin.values.limits import MAX_EPISODES
from tracetwin.values.text import count, printable

if TYPE_CHECKING:
    from tracetwin.engine.episode import Episode
    from tracetwin.engine.log import Entry
    from tracetwin.serve.site import Onward, Site

_ANSWERS, _ACCESS, _EPISODES = "Answers", "Access", "Episodes"
_PUBLIC_URL = re.compile(r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?", re.ASCII)
_TOKEN = re.compile(r"[!-~]+")
_LOGGED_CHARACTERS = 200


def _option(name: str, panel: str | None, help: str, **more: Any) -> Any:
    flag, _, metavar = name.partition(" ")
    return typer.Option(flag, metavar=metavar or None, help=help, rich_help_panel=panel, **more)


def serve(
    path: TwinArgument,
    port: Annotated[
        int, _option("--port N", None, "The port; 0 takes a free one.", envvar="MCP_PORT", min=0, max=65535)
    ] = DEFAULT_PORT,
    host: Annotated[
        str, _option("--host ADDRESS", None, "Where to listen.", envvar="MCP_HOST")
    ] = "127.0.0.1",
    name: Annotated[
        str | None, _option("--name NAME", None, "The name that clients see.", envvar="ENVIRONMENT_NAME")
    ] = None,
    stdio: Annotated[bool, _option("--stdio", None, "Speak MCP on standard input and output.")] = False,
    quiet: Annotated[bool, _option("--quiet", None, "Log no calls.")] = False,
    infer: Annotated[bool, _option("--infer", _ANSWERS, "Also answer by convention and analogy.")] = False,
    nearest: Annotated[
        bool, _option("--nearest", _ANSWERS, "Answer an unknown read with the nearest recording.")
    ] = False,
    replay_only: Annotated[bool, _option("--replay-only", _ANSWERS, "Use no state; serve no write.")] = False,
    tools: Annotated[
        list[str] | None, _option("--tools PATTERN", _ANSWERS, "Offer only these MCP tools. Repeatable.")
    ] = None,
    overrides: OverridesOption = None,
    seed: Annotated[int, _option("--seed N", _ANSWERS, "The default episode's seed.")] = 0,
    passthrough: Annotated[
        str | None,
        _option(
            "--passthrough URL",
            _ANSWERS,
            "Send reads that the twin refuses to this application, and record them.",
        ),
    ] = None,
    passthrough_writes: Annotated[
        bool, _option("--passthrough-writes", _ANSWERS, "Send on the writes that it refuses, too.")
    ] = False,
    allow_host: Annotated[
        list[str] | None, _option("--allow-host PATTERN", _ACCESS, "Accept this Host name. Repeatable.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, _option("--allow-origin PATTERN", _ACCESS, "Accept this Origin. Repeatable.")
    ] = None,
    public_url: Annotated[
        str | None, _option("--public-url URL", _ACCESS, "Where clients reach the server, behind a proxy.")
    ] = None,
    open_data_plane: Annotated[
        bool,
        _option("--open-data-plane", _ACCESS, "Off loopback too, let anyone control the default episode."),
    ] = False,
    data_dir: Annotated[
        Path | None, _option("--data-dir FOLDER", _ACCESS, "The only folder whose files data/add may read.")
    ] = None,
    allow_fetch: Annotated[
        list[str] | None,
        _option("--allow-fetch ORIGIN", _ACCESS, "Let data/add fetch from here. Repeatable."),
    ] = None,
    control_token: Annotated[
        str | None,
        _option(
            "--control-token TOKEN", _EPISODES, "Needed to create them.", envvar="TRACETWIN_CONTROL_TOKEN"
        ),
    ] = None,
    max_episodes: Annotated[
        int, _option("--max-episodes N", _EPISODES, "How many may exist at once.", min=0)
    ] = MAX_EPISODES,
    idle_seconds: Annotated[
        int, _option("--idle-seconds N", _EPISODES, "How long an unused one is kept.", min=1, max=10**9)
    ] = DEFAULT_IDLE_SECONDS,
) -> None:
    """Serve a twin: the application's routes, MCP and the data plane, on one port."""
    from tracetwin.program.overrides import Overrides
    from tracetwin.serve.access import is_loopback
    from tracetwin.serve.site import Site

    if public_url and not _PUBLIC_URL.fullmatch(public_url):
        raise TracetwinError("--public-url takes a URL such as https://twin.example/shop.")
    if control_token and not _TOKEN.fullmatch(control_token):
        raise TracetwinError("--control-token takes printable ASCII with no spaces.")
    if passthrough_writes and not passthrough:
        raise TracetwinError("--passthrough-writes needs --passthrough URL.")
    if passthrough and stdio:
        raise TracetwinError("--passthrough sends on HTTP calls, and --stdio takes none.")
    settings = Settings(
        name=printable(name or path.name.partition(".")[0] or "twin"),
        loopback=is_loopback(host) and not public_url,
        public_url=public_url.rstrip("/") if public_url else None,
        allowed_hosts=[host, *(allow_host or ())],
        allowed_origins=allow_origin or (),
        open_data_plane=open_data_plane,
        data_dir=data_dir,
        fetch_origins=allow_fetch or (),
        max_episodes=max_episodes,
        idle_seconds=idle_seconds,
    )
    if control_token:
        settings = replace(settings, control_token=control_token)

    def open_start() -> Callable[..., Episode]:
        return partial(
            open_twin(path).episode,
            seed=seed,
            infer=infer,
            nearest=nearest,
            replay_only=replay_only,
            tools=tools or (),
            overrides=Overrides.load(overrides) if overrides else None,
        )

    watch = None if quiet else partial(_log_call, sys.stderr)
    if stdio:
        with private_output() as replies:  # a program may print as early as when it is loaded
            _serve_stdio(Site(open_start(), settings), replies, watch)
    else:
        start = open_start()
        with _passing_through(passthrough, path, writes=passthrough_writes, quiet=quiet) as onward:
            _serve_http(Site(start, settings, watch, onward), host, port, show_token=not control_token)


@contextmanager
def _passing_through(url: str | None, twin: Path, *, writes: bool, quiet: bool) -> Iterator[Onward | None]:
    """The recording goes into the twin's folder. A twin with no folder leaves it in the current one."""
    if url is None:
        yield None
        return
    from tracetwin.live.keeping import Keeper
    from tracetwin.live.passthrough import Passthrough
    from tracetwin.live.upstream import Upstream
    from tracetwin.live.wire import Origin

    origin = Origin(url).url
    keeper = Keeper(twin, "passthrough") if twin.is_dir() else None
    har = keeper.har if keeper else Path(f"{twin.name.partition('.')[0]}-passthrough.har")
    upstream = Upstream(origin, har, **(keeper.fields if keeper else {}))
    log = (lambda line: None) if quiet else partial(_log, sys.stderr)
    complain(f"Refused {'calls' if writes else 'reads'} go on to {origin}, and into {har}.", "note")
    try:
        yield Passthrough(upstream, log, partial(complain, label="warning"), writes=writes)
    finally:
        upstream.close()
        if keeper:
            say(keeper.keep())


def _serve_stdio(site: Site, replies: IO[bytes], watch: partial[None] | None) -> None:
    from tracetwin.serve.stdio import serve_lines

    if problem := site.mcp.budget_problem:
        raise TracetwinError(problem)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serve_lines(site.mcp, site.default.episode, sys.stdin.buffer, replies, watch)


def _serve_http(site: Site, host: str, port: int, *, show_token: bool) -> None:
    from tracetwin.serve.server import listen, serve_until_signal, url_of

    with listen(host, port) as listener:
        url = site.settings.public_url or url_of(listener)
        serve_until_signal(site, listener, partial(_announce, site, url, show_token))


def _announce(site: Site, url: str, show_token: bool) -> None:
    from tracetwin.engine.catalog import too_many

    settings = site.settings
    closed = not (settings.loopback or settings.open_data_plane)
    say(f"Serving {settings.name} at {url}", "bold")
    rows = [
        ["MCP", f"{url}/mcp", count(len(site.default.episode._tools), "tool")],
        ["Data plane", f"{url}/agentenv", "needs the control token" if closed else ""],
        ["Episodes", f"{url}/_twin/episodes", "needs the control token"],
    ]
    show_table(["", "", ""], rows)
    if show_token:
        say(f"Control token: {settings.control_token}")
    say("MCP client configuration:")
    print(json.dumps({"mcpServers": {settings.name: {"type": "http", "url": f"{url}/mcp"}}}), flush=True)
    if problem := site.mcp.budget_problem or too_many(site.default.episode._tools.values()):
        complain(problem, "warning")


def _log_call(stream: TextIO, episode_id: int, entry: Entry) -> None:
    """Queries and bodies stay out of the line, since they may hold a client's credentials."""
    what = f"{entry.call.method} {entry.call.path}"[:_LOGGED_CHARACTERS] if entry.call else entry.tool
    notes = [
        f"[episode {episode_id}]" if episode_id else "",
        f"[{entry.fault}]" if entry.fault else "",
        f"({entry.refusal.code})" if entry.refusal else "",
    ]
    _log(stream, " ".join(filter(None, [f"{entry.status} {entry.source:<9}", what, *notes])))


def _log(stream: TextIO, line: str) -> None:
    with suppress(OSError):  # nobody reading the log is no reason to fail a call
        print(printable(line), file=stream, flush=True)
