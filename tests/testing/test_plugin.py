"""One small project is tested under xdist, and each test here looks at one of its outcomes."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from sample_twins import BLOG_HAR, blog

from tracetwin.authoring.init import init
from tracetwin.twin.sources import Options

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

@pytest.mark.tracetwin("folder")
def test_folder(client):
    assert client.post("/posts", json=POST).json()["id"] == 7

@pytest.mark.tracetwin("blog.twin", name="archive", state="empty.json")
def test_named(twins, twin_episode):
    assert httpx.post(f"{twins['archive'].url}/posts", json=POST, trust_env=False).status_code == 201
    assert (len(twins["archive"].episode.diff()), twin_episode.diff()) == (1, [])
    assert twins["blog"].episode is twin_episode
    assert sorted(twins) == ["archive", "blog"]

@pytest.mark.tracetwin("folder")
@pytest.mark.tracetwin("blog.twin")
def test_two_unnamed(twins):
    assert twins["blog"].episode.request("GET", "/posts/1").ok
    twins["folder"].episode.request("GET", "/elsewhere")

@pytest.mark.filterwarnings("error")
@pytest.mark.tracetwin("folder", "blog.twin")
def test_one_of_two(twin_episode):
    pass

@pytest.mark.filterwarnings("error::tracetwin.testing.RejectionWarning")
@pytest.mark.parametrize("whose", ["twin", "application"])
def test_rejected(client, whose):
    response = client.post("/posts", json={"__proto__": 1}) if whose == "twin" else client.get("/posts/999")
    assert response.is_client_error

@pytest.fixture
def hiding_sdk(client):
    if client.post("/posts", json={"__proto__": 1}).is_error:
        raise RuntimeError("Something went wrong")

def test_hidden(hiding_sdk):
    pass

class TestPrepared:
    @pytest.fixture
    def twin_episode(self, twin_episode):
        twin_episode.request("POST", "/posts", POST)
        return twin_episode

    def test_prepared(self, client):
        assert client.get("/posts/7").status_code == 200
"""


@pytest.fixture(scope="module")
def problems(tmp_path_factory):
    """What each test of the project reported; nothing if it passed."""
    folder = tmp_path_factory.mktemp("project")
    blog().save(folder / "blog.twin")
    init([str(BLOG_HAR)], folder / "folder", Options())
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


def test_a_marker_takes_a_folder_and_a_project_may_prepare_the_episode(problems):
    assert problems["test_folder"] == problems["test_prepared"] == ""


def test_several_twins_are_told_apart_by_name(problems):
    assert problems["test_named"] == ""
    assert problems["test_two_unnamed"].startswith("The twin folder could not answer 1 of")


def test_a_second_twin_is_never_ignored_in_silence(problems):
    assert "Take blog from `twins`" in problems["test_one_of_two"]


def test_only_the_twins_own_rejection_gives_a_warning(problems):
    assert "RejectionWarning: The twin itself" in problems["test_rejected[twin]"]
    assert problems["test_rejected[application]"] == ""


def test_a_failure_shows_the_reason_that_an_sdk_hid(problems):
    assert "rejected 1 of this test's calls" in problems["test_hidden"]
    assert (
        blog().episode().request("POST", "/posts", {"__proto__": 1}).refusal.message
        in problems["test_hidden"]
    )
