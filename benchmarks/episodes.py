"""What episodes cost: in memory, on a large state, a thousand at once, and a hundred thousand in one server.

    python benchmarks/episodes.py [TWIN] [--episodes 10000] [--entities 100000] [--concurrent 1000]
                                  [--held 100000]

TWIN, a twin or a HAR, is the one whose episodes are weighed: by default NetBox. The other parts use the blog.
The exit status is 1 if a target is missed.
"""

import argparse
import asyncio
import gc
import json
import resource
import sys
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import uvloop
from load import BLOG, Connection, Server, report, running, serve_command

from tracetwin import Twin
from tracetwin.api import build_or_load
from tracetwin.capture import encode_body
from tracetwin.core.state import Row
from tracetwin.serve.settings import Settings
from tracetwin.serve.site import Site
from tracetwin.serve.wire import Request, Response
from tracetwin.tasks.task import Task, ToolCall
from tracetwin.values.text import format_query

NETBOX = BLOG.parent / "corpus" / "netbox.har.gz"
WRITES = 5
SMALL = 100
CONNECTIONS = 16
SAME = 1.5  # the ratio within which two timings count as the same
POST = {"title": "Slack water", "author": "mate", "views": 4, "draft": False}


def served_writes(twin: Twin) -> list[Request]:
    """The first of the recorded writes that change the twin's state, as requests."""
    episode, writes = twin.episode(), []
    for call in (exchange.call for exchange in twin._model.exchanges if exchange.call.method != "GET"):
        before = episode.snapshot()
        episode.request(call.method, call.target, call.body, call.headers)
        if episode.diff(before):
            headers = call.headers | {"host": "localhost"}
            body = encode_body(headers.get("content-type", ""), call.body)
            writes.append(Request(call.method, call.path, format_query(call.query), headers, body))
    if len(writes) < WRITES:
        sys.exit(f"The twin serves fewer than {WRITES} of its recorded writes.")
    return writes[:WRITES]


def weigh(twin: Twin, episodes: int) -> bool:
    """Each episode is hosted as `serve` hosts it, and parses its own copy of each body."""
    site, writes = Site(twin.episode, Settings(max_episodes=episodes + 1)), served_writes(twin)

    def add_episode(seed: int) -> None:
        prefix = site.registry.add(twin.episode(seed=seed)).agent_prefix
        for write in writes:
            response = site.handle(replace(write, path=prefix + write.path))
            assert isinstance(response, Response) and response.status < 300, response

    add_episode(0)  # builds the indexes that all share
    tracemalloc.start()
    for seed in range(episodes):
        add_episode(seed)
    gc.collect()
    each = tracemalloc.get_traced_memory()[0] / episodes / 1000
    tracemalloc.stop()
    return report(
        f"{each:.1f} KB each for {episodes:,} episodes after {WRITES} writes (at most 20)", each <= 20
    )


def with_posts(blog: Twin, count: int) -> Twin:
    """The twin that a recording with that many posts would give."""
    others = [row for row in blog._model.rows if "title" not in row.cells]
    type = next(row.type for row in blog._model.rows if "title" in row.cells)
    first_key = blog._model.initial.next_key
    posts = [Row(type, first_key + id, POST | {"title": "A", "id": id}) for id in range(1, count + 1)]
    return Twin(replace(blog._model, rows=(*others, *posts)))


def timings(twin: Twin) -> dict[str, float]:
    episode = twin.episode()
    assert episode.request("POST", "/posts", POST).ok

    def write(*request: object) -> Callable[[], None]:
        def on_a_fork() -> None:
            assert episode.fork().request(*request).ok

        return on_a_fork

    actions = {
        "create an episode": twin.episode,
        "reset": episode.fork().reset,
        "fork": episode.fork,
        "diff": episode.diff,
        "write: create": write("POST", "/posts", POST),
        "write: update": write("PATCH", "/posts/50", {"views": 5}),
        "write: delete": write("DELETE", "/posts/50"),
    }
    return {
        name: min(timeit.repeat(action, number=100, repeat=30)) * 10**4 for name, action in actions.items()
    }


def scale(twin_with: Callable[[int], Twin], entities: int) -> bool:
    small, large = (timings(twin_with(count)) for count in (SMALL, entities))
    met = []
    for name in small:
        ratio, allowed = large[name] / small[name], 3 if name.startswith("write") else SAME
        figures = f"{small[name]:.1f} µs on {SMALL} entities, {large[name]:.1f} µs on {entities:,}"
        met.append(report(f"{name}: {figures}: {ratio:.2f} times (at most {allowed})", ratio <= allowed))
    return all(met)


def task_of(number: int) -> Task:
    """No two agents write the same values, so a write that crossed episodes would fail both."""
    post, views = POST | {"title": f"Post of agent {number}"}, 1000 + number
    return Task(
        instruction=f"Add the post {json.dumps(post)}, and set the views of post 1 to {views}.",
        seed=number,
        reference=(
            ToolCall("post_posts", {"body": post}),
            ToolCall("patch_posts_by_id", {"id": 1, "body": {"views": views}}),
        ),
    )


async def rollout(server: Server, number: int, everyone: asyncio.Barrier) -> bool:
    """Whether an episode scored 0 before its agent acted and 1 after, and showed only that agent's writes."""
    connection, task = await Connection.to(server), task_of(number)
    token = {"authorization": "Bearer benchmark"}
    episode = json.loads(await connection.send("POST", "/_twin/episodes", {"task": task.to_json()}, token))
    mcp, control = (urlsplit(episode[name]).path for name in ("mcp_url", "control_url"))
    idle = json.loads(await connection.send("POST", f"{control}/grade"))
    await everyone.wait()
    created, updated = [
        (await connection.call_tool(mcp, call.tool, call.arguments))["structuredContent"]["body"]
        for call in task.reference
    ]
    await everyone.wait()
    posts = (await connection.call_tool(mcp, "get_posts", {}))["structuredContent"]["body"]
    done = json.loads(await connection.send("POST", f"{control}/grade"))
    await connection.send("DELETE", control)
    connection.transport.close()
    saw_its_own = posts[0] == updated and posts[6:] == [created]
    return saw_its_own and (idle["score"], done["score"], done["mask"]) == (0, 1, False)


async def rollouts(server: Server, count: int) -> list[bool]:
    everyone = asyncio.Barrier(count)
    return await asyncio.gather(*(rollout(server, number, everyone) for number in range(count)))


def crowd(blog: Twin, count: int) -> bool:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 4 * count + 256), most_files))
    with tempfile.TemporaryDirectory() as folder:
        blog.save(path := Path(folder, "blog.twin"))
        with running(serve_command(path, "--control-token", "benchmark")) as server:
            start = time.perf_counter()
            passed = sum(uvloop.run(rollouts(server, count)))
            figures = f"{time.perf_counter() - start:.1f} s, {server.peak_megabytes():.0f} MB"
    return report(f"{passed:,} of {count:,} concurrent MCP episodes scored 1: {figures}", passed == count)


async def fill(server: Server, count: int) -> int:
    """Start episodes and write in each. Gives how many still show their own write once all exist."""
    token = {"authorization": "Bearer benchmark"}

    async def start(connection: Connection, numbers: range) -> list[tuple[str, int]]:
        made = []
        for number in numbers:
            episode = json.loads(await connection.send("POST", "/_twin/episodes", {"seed": number}, token))
            path = urlsplit(episode["url"]).path
            await connection.send("POST", f"{path}/posts", POST | {"views": number})
            made.append((path, number))
        return made

    async def count_intact(connection: Connection, made: list[tuple[str, int]]) -> int:
        posts = [(json.loads(await connection.send("GET", f"{path}/posts/7")), n) for path, n in made]
        connection.transport.close()
        return sum(post["views"] == number for post, number in posts)

    connections = [await Connection.to(server) for _ in range(CONNECTIONS)]
    shares = [range(first, count, CONNECTIONS) for first in range(CONNECTIONS)]
    made = await asyncio.gather(*map(start, connections, shares))
    return sum(await asyncio.gather(*map(count_intact, connections, made)))


def hold(blog: Twin, count: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        blog.save(path := Path(folder, "blog.twin"))
        flags = "--control-token", "benchmark", "--max-episodes", str(count)
        with running(serve_command(path, *flags)) as server:
            intact, peak = uvloop.run(fill(server, count)), server.peak_megabytes()
    figures = f"{intact:,} of {count:,} episodes held over HTTP, each with a write and a read"
    return report(f"{figures}: {peak:.0f} MB (under 1,000)", intact == count and peak < 1000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("twin", nargs="?", type=Path, default=NETBOX)
    parser.add_argument("--episodes", type=int, default=10_000)
    parser.add_argument("--entities", type=int, default=100_000)
    parser.add_argument("--concurrent", type=int, default=1000)
    parser.add_argument("--held", type=int, default=100_000)
    options = parser.parse_args()
    blog = build_or_load(BLOG)
    met = [
        weigh(build_or_load(options.twin), options.episodes),
        scale(partial(with_posts, blog), options.entities),
        crowd(blog, options.concurrent),
        hold(blog, options.held),
    ]
    sys.exit(not all(met))
