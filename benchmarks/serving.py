"""A served twin beside json-server 0.17 and the MCP SDK's echo server, in one run.

    python benchmarks/serving.py [--seconds 3] [--rounds 3] [--peers FOLDER]

The two peers are installed into FOLDER with npm and pip, unless they are there already. The servers take
turns, and each figure is the median of the rounds. The exit status is 1 if a target is missed.
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import uvloop
from load import BLOG, Connection, Server, report, running, serve_command

import tracetwin

CONNECTIONS = 16
REVISIONS = ("2026-07-28", "2025-11-25")
# The mix repeats its reads, which a twin would answer from memory.
WITHOUT_REUSE = """
from tracetwin.cli import main
from tracetwin.engine.repeats import Repeats
Repeats.find = Repeats.keep = lambda *_: None
main()
"""

Turn = Callable[[Connection], Awaitable[int]]  # makes some requests, and says how many


class Figures(NamedTuple):
    per_second: float
    cpu_microseconds: float


async def mix(connection: Connection) -> int:
    """Ten item reads, three list reads, and a create, an update and a delete."""
    for index in range(10):
        await connection.send("GET", f"/posts/{index % 6 + 1}")
    for _ in range(3):
        await connection.send("GET", "/posts")
    post = {"title": "Slack water", "author": "mate", "views": 4, "draft": False}
    id = json.loads(await connection.send("POST", "/posts", post))["id"]
    await connection.send("PATCH", f"/posts/{id}", {"views": 5})
    await connection.send("DELETE", f"/posts/{id}")
    return 16


async def call(name: str, arguments: object, revision: str, connection: Connection) -> int:
    await connection.call_tool("/mcp", name, arguments, revision)
    return 1


async def measure(server: Server, turn: Turn, seconds: float) -> Figures:
    async def keep_busy(connection: Connection) -> int:
        requests = 0
        while time.perf_counter() < start + seconds:
            requests += await turn(connection)
        connection.transport.close()
        return requests

    connections = [await Connection.to(server) for _ in range(CONNECTIONS)]
    start, cpu = time.perf_counter(), server.cpu_seconds()
    requests = sum(await asyncio.gather(*map(keep_busy, connections)))
    return Figures(requests / (time.perf_counter() - start), (server.cpu_seconds() - cpu) / requests * 10**6)


def compare(title: str, sides: dict[str, tuple[Server, Turn]], options: argparse.Namespace) -> list[Figures]:
    rounds = [
        [uvloop.run(measure(server, turn, options.seconds)) for server, turn in sides.values()]
        for _ in range(1 + options.rounds)
    ]
    warm = zip(*rounds[1:], strict=True)
    medians = [Figures(*map(statistics.median, zip(*side, strict=True))) for side in warm]
    print(title)
    for name, figures in zip(sides, medians, strict=True):
        print(f"  {name:<24}{figures.per_second:>8,.0f} a second{figures.cpu_microseconds:>8,.0f} µs of CPU")
    return medians


def install_peers(folder: Path) -> tuple[Path, Path]:
    json_server, python = folder / "node_modules/json-server/lib/cli/bin.js", folder / "venv/bin/python"
    if not json_server.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, "json-server@0.17"], check=True)
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        subprocess.run([python, "-m", "pip", "-q", "install", "mcp>=2,<3", "httptools", "uvloop"], check=True)
    return json_server, python


def write_databases(twin: tracetwin.Twin, folder: Path) -> None:
    """json-server is usually run on a JSON file, which it keeps up to date. A script it keeps in memory."""
    episode = twin.episode()
    data = {name: episode.request("GET", f"/{name}").body for name in ("posts", "comments", "profile")}
    (folder / "db.json").write_text(json.dumps(data))
    (folder / "db.js").write_text(f"module.exports = () => ({json.dumps(data)})")


def run(options: argparse.Namespace, folder: Path) -> bool:
    json_server, python = install_peers(options.peers or folder)
    twin = tracetwin.build(BLOG)
    twin.save(folder / "blog.twin")
    write_databases(twin, folder)
    flags = "--quiet", "--host", "127.0.0.1", "--port"
    with (
        running(serve_command(folder / "blog.twin", program=WITHOUT_REUSE)) as served,
        running(serve_command(folder / "blog.twin")) as reusing,
        running(["node", json_server, folder / "db.json", *flags]) as on_file,
        running(["node", json_server, folder / "db.js", *flags]) as in_memory,
        running([python, Path(__file__).with_name("sdk_echo.py")]) as sdk,
    ):
        servers = {
            "tracetwin, no reuse": served,
            "tracetwin": reusing,
            "json-server, db.json": on_file,
            "json-server, in memory": in_memory,
        }
        ours, _, *theirs = compare(
            "Reads and writes", {name: (s, mix) for name, s in servers.items()}, options
        )
        usual, best = (ours.per_second / each.per_second for each in theirs)
        ratios = f"{usual:.1f} times json-server's requests a second on db.json (at least 3.5)"
        met = [report(f"{ratios}; {best:.1f} in memory", usual >= 3.5)]
        for revision in REVISIONS:
            sides: dict[str, tuple[Server, Turn]] = {
                "tracetwin, no reuse": (served, partial(call, "get_posts_by_id", {"id": 1}, revision)),
                "SDK echo": (sdk, partial(call, "echo", {"text": "x" * 200}, revision)),
            }
            ours, theirs = compare(f"tools/call, {revision}", sides, options)
            share = ours.cpu_microseconds / theirs.cpu_microseconds
            met.append(report(f"{share:.2f} of the SDK's CPU a call (at most 0.33)", share <= 1 / 3))
        peak = served.peak_megabytes()
        met.append(report(f"{peak:.0f} MB resident at the peak (under 100)", peak < 100))
    return all(met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", type=Path)
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(not run(parser.parse_args(), Path(temporary)))
