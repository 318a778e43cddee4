import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from cli.commands import run
from sample_twins import POST, blog
from surfaces import rpc

NOISY = """
import os
from tracetwin import Overrides

overrides = Overrides()
print("loading")
os.write(1, b"below Python")
"""


@pytest.fixture
def twin(tmp_path):
    blog().save(tmp_path / "blog.twin")
    return tmp_path / "blog.twin"


@contextmanager
def serving(*arguments, **variables):
    """The process, a client, and what it printed on starting."""
    command = [sys.executable, "-m", "tracetwin", "serve", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        command, text=True, env=os.environ | {"MCP_PORT": "0"} | variables, **pipes
    ) as server:
        try:
            lines = []
            for line in server.stdout:
                lines.append(line)
                if line.startswith("{"):
                    break
            assert lines, server.stderr.read()
            with httpx.Client(base_url=lines[0].split()[-1], trust_env=False) as client:
                yield server, client, lines
        finally:
            server.kill()


def test_serve_announces_itself_logs_calls_and_stops_on_a_signal(twin):
    with serving(twin) as (server, client, lines):
        (configuration,) = json.loads(lines[-1])["mcpServers"].values()
        rpc(client, configuration["url"], "tools/call", {"name": "post_posts", "arguments": {"body": POST}})
        token = next(line.split()[-1] for line in lines if line.startswith("Control token"))
        episode = client.post("/_twin/episodes", headers={"authorization": f"Bearer {token}"}).json()
        client.get(f"{episode['url']}/elsewhere?password=hunter2")
        server.send_signal(signal.SIGTERM)
        assert server.wait(20) == 0
        assert [line.split() for line in server.stderr] == [
            ["201", "state", "POST", "/posts"],
            ["501", "refused", "GET", "/elsewhere", "[episode", "1]", "(no-route)"],
        ]


def test_flags_and_the_environment_are_honoured(twin):
    flags = "--quiet", "--replay-only", "--nearest", "--tools", "get_posts*", "--control-token", "given"
    with serving(twin, *flags, ENVIRONMENT_NAME="harbour") as (server, client, lines):
        assert "given" not in "".join(lines)
        assert client.get("/.well-known/agent-env.json").json()["name"] == "harbour"
        assert client.post("/posts", json=POST).json()["code"] == "replay-only"
        assert client.get("/posts?author=nobody").headers["tracetwin-source"] == "recording"
        tools = rpc(client, "/mcp", "tools/list")["result"]["tools"]
        assert {tool["name"] for tool in tools} == {"get_posts", "get_posts_by_id"}
        server.send_signal(signal.SIGINT)
        assert (server.wait(20), server.stderr.read()) == (0, "")


def test_stdio_prints_only_replies_and_ends_with_its_input(twin, tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    params = {"name": "get_posts_by_id", "arguments": {"id": 1}}
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    command = [
        sys.executable,
        "-m",
        "tracetwin",
        "serve",
        twin,
        "--stdio",
        "--overrides",
        tmp_path / "noisy.py",
    ]
    done = subprocess.run(command, input=message, capture_output=True, text=True, check=True, timeout=60)
    assert json.loads(done.stdout)["result"]["structuredContent"]["body"]["id"] == 1
    assert all(text in done.stderr for text in ("GET /posts/1", "loading", "below Python"))


def test_a_busy_port_says_so(capsys, twin):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = run(capsys, "serve", twin, "--port", port)
    assert outcome == (1, "", f"error: Port {port} is busy. Choose another with --port.\n")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--tools", "nothing*"], "No tool matches"),
        (["--public-url", 'http://a"b'], "--public-url takes"),
        (["--control-token", "two words"], "--control-token takes"),
    ],
)
def test_a_wrong_flag_is_explained(capsys, twin, flags, words):
    outcome = run(capsys, "serve", twin, *flags)
    assert outcome.code == 1
    assert words in outcome.err
