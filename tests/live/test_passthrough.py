"""A served twin sends on what it refuses. The blog's twin knows none of the library's routes."""

import json
import signal
import subprocess
import sys

import httpx
import pytest
from live.library import TOKEN
from sample_twins import BLOG_HAR, POST, blog, notes

from tracetwin.authoring.init import init
from tracetwin.live.passthrough import Passthrough
from tracetwin.live.upstream import Upstream
from tracetwin.serve.site import Site
from tracetwin.testing.transport import SiteTransport
from tracetwin.twin.sources import Options


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def connect(library, tmp_path, warnings):
    upstream = Upstream(library.url, tmp_path / "passed.har")

    def connect(twin=None, *, writes=False):
        onward = Passthrough(upstream, lambda line: None, warnings.append, writes=writes)
        transport = SiteTransport(Site((twin or blog()).episode, onward=onward))
        return httpx.Client(
            transport=transport, base_url="http://localhost", headers={"authorization": TOKEN}
        )

    yield connect
    upstream.close()


def test_only_a_refused_read_is_sent_on_and_it_is_marked_and_recorded(connect, library, tmp_path):
    client = connect()
    assert client.get("/posts/1").headers["tracetwin-source"] == "state"
    assert client.post("/posts", json=[1]).status_code == 501
    response = client.get("/authors/1")
    assert (response.json()["name"], response.headers["tracetwin-source"]) == ("Ada Quill", "passthrough")
    assert "tracetwin-parted" not in response.headers
    (entry,) = json.loads((tmp_path / "passed.har").read_text())["log"]["entries"]
    assert (entry["request"]["url"], len(library.heard)) == (f"{library.url}/authors/1", 1)


def test_no_write_is_sent_on_unless_allowed(connect, library):
    client = connect()
    responses = [
        client.post("/authors", json={"name": "Di Wren"}),
        client.get("/authors/1?_method=DELETE"),
        client.get("/authors/1", headers={"x-http-method-override": "DELETE"}),
        connect(notes()).post("/mail"),
    ]
    assert ([response.status_code for response in responses], library.heard) == ([501] * 4, [])


def test_a_write_in_the_twin_parts_the_states_until_a_reset(connect, warnings):
    client = connect()
    client.post("/posts", json=POST)
    for _ in range(2):
        assert client.get("/authors").headers["tracetwin-parted"].startswith("the twin holds writes")
    assert len(warnings) == 1
    client.post("/_twin/reset")
    assert "tracetwin-parted" not in client.get("/authors").headers


def test_a_write_that_is_sent_on_parts_the_states_for_good(connect, library):
    client = connect(writes=True)
    assert client.post("/authors", json={"name": "Di Wren"}).status_code == 201
    assert library.authors[4]["name"] == "Di Wren"
    assert client.get("/posts").headers["tracetwin-parted"].startswith("the application holds writes")


def test_the_command_keeps_its_recording_in_the_folder(library, tmp_path):
    folder = init([str(BLOG_HAR)], tmp_path / "blog", Options(keep_fields=("token",)))
    library.meddle = lambda heard: (200, {"name": "Ada Quill", "token": "north"})
    command = [
        sys.executable,
        "-m",
        "tracetwin",
        "serve",
        folder.path,
        "--port=0",
        "--passthrough",
        library.url,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            httpx.get(f"{url}/authors/1", headers={"authorization": TOKEN}, trust_env=False)
        finally:
            server.send_signal(signal.SIGTERM)
        assert "200 passthrough GET /authors/1" in server.communicate(timeout=60)[1]
    recorded = (folder.recordings_folder / "passthrough.har").read_text()
    assert ("Ada Quill" in recorded, TOKEN.split()[1] in recorded) == (True, False)
    assert "north" in recorded  # as the folder's options say
