"""One project's tests run against a real application, are recorded, and then run against its twin."""

import json
import os
import subprocess
import sys

import pytest
from live.library import TOKEN, running

PROJECT = """
import os, httpx, pytest

pytestmark = pytest.mark.tracetwin("twins/library")
HEADERS = {"authorization": os.environ["TOKEN"]}

def test_by_url(twin_url):
    with httpx.Client(base_url=twin_url, headers=HEADERS, trust_env=False) as client:
        assert len(client.get("/authors").json()) >= 3
        for name in ("Di Wren", "Ed Skua"):
            id = client.post("/authors", json={"name": name}).json()["id"]
            assert client.get(f"/authors/{id}").json()["name"] == name
            assert client.get("/authors").json()[-1]["id"] == id

def test_by_transport(twin_transport):
    client = httpx.Client(transport=twin_transport, base_url=os.environ["FIXED"], headers=HEADERS)
    assert client.get("/authors/1").json()["name"] == "Ada Quill"

@pytest.mark.tracetwin(intercept=True)
def test_by_a_fixed_url():
    assert httpx.get(os.environ["FIXED"] + "/authors/2", headers=HEADERS, trust_env=False).json()["id"] == 2

def test_of_the_episode(twin_episode):
    assert twin_episode.diff() == []
"""


@pytest.fixture
def library():
    with running() as library:
        yield library


@pytest.fixture
def run(tmp_path, library):
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    (tmp_path / "test_project.py").write_text(PROJECT)

    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "-p", "tracetwin.testing.plugin", "-q", *arguments]
        variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "TOKEN": TOKEN, "FIXED": library.url}
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=120
        )
        return done.stdout + done.stderr

    return run


def test_tests_are_recorded_into_a_folder_and_then_pass_on_its_twin(run, library, tmp_path):
    output = run("--twin-record", library.url)
    assert "3 passed, 1 skipped" in output and "Recorded" in output, output
    recorded = (tmp_path / "twins/library/recordings/pytest.har").read_text()
    assert len(json.loads(recorded)["log"]["entries"]) == len(library.heard) == 9
    assert TOKEN.split()[1] not in recorded

    assert "4 passed" in (output := run()), output
    assert len(library.heard) == 9

    assert "1 passed" in run("--twin-record", f"library={library.url}", "-k", "transport")
    assert len(list((tmp_path / "twins/library/recordings").iterdir())) == 2


def test_a_live_run_records_nothing(run, library, tmp_path):
    assert "3 passed, 1 skipped" in (output := run("--twin-live", library.url)), output
    assert (len(library.heard), (tmp_path / "twins").exists()) == (9, False)


def test_a_url_that_could_stand_for_either_of_two_twins_runs_nothing(run, library):
    output = run("--twin-live", library.url, "-o", "tracetwin_twins=mail = twins/mail")
    assert "must stand for one twin, as NAME=URL. These tests use: library, mail." in output
    assert library.heard == []
