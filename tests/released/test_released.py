"""What the first release stored still opens, and behaves as it did."""

import gzip
import json
import re
from pathlib import Path

import pytest
from cli.commands import run

import tracetwin
from tracetwin.tasks import grade, read_tasks, reference_policy, start
from tracetwin.values.data import ABSENT

HERE = Path(__file__).parent
TWINS = sorted(path.name.removesuffix(".twin.gz") for path in HERE.glob("twins/*.twin.gz"))
# A state document does not say in which order children were linked to their parent.
ORDERED_BY_LINKING = {"a-child-that-was-moved-stands-last-if-one"}


def read(name):
    return gzip.decompress((HERE / f"{name}.gz").read_bytes())


@pytest.fixture
def unpacked(tmp_path):
    def unpack(name):
        path = tmp_path / Path(name).name
        path.write_bytes(read(name))
        return path

    return unpack


def outcome(episode, call):
    """An answer as the files hold it. Refusals may be worded anew, so they are all alike."""
    answer = episode.request(call["method"], call["target"], call.get("body", ABSENT), call.get("headers"))
    if answer.refusal:
        return None
    head = {name: getattr(answer, name) for name in ("status", "source", "content_type", "headers")}
    return head if answer.body is ABSENT else head | {"body": answer.body}


def assert_plays_as_released(episode, released):
    for call, answer in zip(released["calls"], released["answers"], strict=True):
        assert outcome(episode, call) == answer, call
    assert episode.state() == released["state"]


def tool_names(episode):
    return {tool.name for tool in episode.tools}


def test_the_twins_hold_every_class_of_format_1():
    texts = [read(f"twins/{name}.twin").decode() for name in TWINS]
    named = {kind for text in texts for kind in re.findall(r'"\$": "([A-Z]\w+)"', text)}
    assert named == set((HERE / "classes.txt").read_text().split())


@pytest.mark.parametrize("name", TWINS)
def test_a_twin_answers_as_it_did(name, unpacked):
    twin = tracetwin.load(unpacked(f"twins/{name}.twin"))
    released = json.loads(read(f"twins/{name}.answers.json"))
    assert tool_names(twin.episode()) >= set(released["tools"])
    assert tool_names(twin.episode(infer=True)) >= set(released["inferred_tools"])
    assert twin.episode().state() == released["state"]
    for calls in released["runs"]:
        assert_plays_as_released(twin.episode(infer=calls["infer"]), calls)
    written = released["runs"][0]["state"]
    if name not in ORDERED_BY_LINKING:
        assert twin.episode(state=written).state() == written


@pytest.mark.parametrize("name", ["json-server", "kinto", "gitea"])
def test_tasks_are_graded_as_they_were(name, unpacked):
    twin = tracetwin.load(unpacked(f"twins/{name}.twin"))
    grades = json.loads(read(f"tasks/{name}.grades.json"))
    tasks = read_tasks(unpacked(f"tasks/{name}.tasks.jsonl"))
    assert [task.id for task in tasks] == list(grades)
    for task in tasks:
        released, episode = grades[task.id], start(twin, task)
        assert grade(twin, task, episode).score == released["untouched"]
        assert grade(twin, task, released["state"], released["reply"]).score == released["done"]
        reply = reference_policy(episode, task)
        assert grade(twin, task, episode, reply).score == released["done"]


def test_a_file_of_rollouts_is_resumed(unpacked, capsys):
    twin, tasks = unpacked("twins/json-server.twin"), unpacked("tasks/json-server.tasks.jsonl")
    path = unpacked("tasks/json-server.rollouts.jsonl")
    *kept, last = path.read_text().splitlines(keepends=True)
    path.write_text("".join(kept))
    result = run(capsys, "rollout", twin, tasks, "--policy", "tracetwin.tasks:reference_policy", "-o", path)
    assert result.code == 0, result.err
    *unchanged, added = path.read_text().splitlines(keepends=True)
    assert unchanged == kept
    for member in ("task", "attempt", "reward", "mask"):
        assert json.loads(added)[member] == json.loads(last)[member]


def test_the_log_of_a_rollout_replays_to_its_end_state(unpacked):
    twin = tracetwin.load(unpacked("twins/json-server.twin"))
    tasks = {task.id: task for task in read_tasks(unpacked("tasks/json-server.tasks.jsonl"))}
    grades = json.loads(read("tasks/json-server.grades.json"))
    for rollout in map(json.loads, read("tasks/json-server.rollouts.jsonl").splitlines()):
        episode = start(twin, tasks[rollout["task"]])
        episode.replay(rollout["log"])
        assert episode.state() == grades[rollout["task"]]["state"]


def test_an_overrides_file_answers_as_it_did(unpacked):
    twin = tracetwin.load(unpacked("overrides/blog.twin"))
    episode = twin.episode(overrides=HERE / "overrides" / "overrides.py")
    released = json.loads(read("overrides/blog.answers.json"))
    assert tool_names(episode) >= set(released["tools"])
    assert_plays_as_released(episode, released)
