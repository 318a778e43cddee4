"""One small project is tested under xdist, and each test here looks at one of its outcomes."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from sample_twins import blog

PROJECT = """
import httpx, pytest

POST = {"title": "Slack water", "author": "mate", "views": 4, "draft": False}

@pytest.fixture
def client(twin_transport):
    return httpx.Client(transport=twin_transport, base_url="https://api.example")

@pytest.mark.parametrize("turn", range(4))
def test_fresh(turn, twin_url, twin_episode, client):
    assert httpx.post(f"{twin_url}/posts", json=POST, trust_env=False).json()["id"] == 7
    assert client.get("/posts/7").status_code == 200
    assert [entry["tool"] for entry in twin_episode.log] == ["post_posts", "get_posts_by_id"]

@pytest.mark.tracetwin(state="empty.json")
def test_seeded(client):
    assert client.get("/posts").json() == []

def test_swallowed(client, twin_episode):
    client.get("/elsewhere")
    twin_episode.reset()

def test_in_python(twin_episode):
    twin_episode.request("GET", "/elsewhere")

def test_repeated(client):
    client.get("/elsewhere")
    client.get("/elsewhere")

def test_raised(client):
    client.get("/elsewhere").raise_for_status()

@pytest.mark.tracetwin(allow_unanswered=True)
def test_allowed(client):
    assert client.get("/elsewhere").status_code == 501

@pytest.mark.tracetwin("missing.twin")
def test_missing(twin_episode):
    pass
"""


@pytest.fixture(scope="module")
def problems(tmp_path_factory):
    """What each test of the project reported; nothing if it passed."""
    folder = tmp_path_factory.mktemp("project")
    blog().save(folder / "blog.twin")
    (folder / "pytest.ini").write_text("[pytest]\ntracetwin = blog.twin\n")
    (folder / "empty.json").write_text('{"entities": []}')
    (folder / "test_project.py").write_text(PROJECT)
    plugins = "-p", "tracetwin.testing.plugin", "-p", "xdist.plugin"
    command = [sys.executable, "-m", "pytest", *plugins, "-n2", "--strict-markers", "--junitxml=report.xml"]
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1, done.stdout + done.stderr
    cases = ElementTree.parse(folder / "report.xml").iter("testcase")
    return {case.get("name"): "".join(case.itertext()) for case in cases}


def test_each_test_gets_a_fresh_episode_by_url_and_by_transport(problems):
    assert [problems[f"test_fresh[{turn}]"] for turn in range(4)] == [""] * 4


def test_a_marker_gives_seed_data_and_can_allow_refusals(problems):
    assert problems["test_seeded"] == problems["test_allowed"] == ""


@pytest.mark.parametrize("name", ["test_swallowed", "test_in_python", "test_raised"])
def test_an_unanswered_call_fails_the_test_with_its_explanation(problems, name):
    assert "could not answer 1 of this test's calls" in problems[name]
    assert "No recorded route matches" in problems[name]


def test_a_repeated_call_counts_each_time(problems):
    assert "could not answer 2 of" in problems["test_repeated"]


def test_a_missing_twin_is_one_line(problems):
    assert problems["test_missing"].startswith("Cannot read")
    assert "\n" not in problems["test_missing"]
