import pytest
from sample_twins import POST, blog

from tracetwin import Fault
from tracetwin.engine import episode as episodes
from tracetwin.engine import repeats


@pytest.fixture
def worked_out(monkeypatch):
    """The calls that reached the interpreter."""
    calls, respond = [], episodes.respond

    def counting(model, state, call, value_source, mode):
        calls.append(str(call))
        return respond(model, state, call, value_source, mode)

    monkeypatch.setattr(episodes, "respond", counting)
    return calls


def test_a_repeated_call_is_worked_out_once_and_logged_each_time(worked_out):
    episode = blog().episode()
    episode.request("GET", "/posts/1").body.clear()
    assert episode.request("GET", "/posts/1").body["id"] == 1
    assert [episode.request("GET", "/nowhere").status for _ in range(2)] == [501, 501]
    assert worked_out == ["GET /posts/1", "GET /nowhere"]
    assert ([entry["number"] for entry in episode.log], episode.unanswered) == ([0, 1, 2, 3], 2)


def test_a_write_a_reset_and_a_query_each_change_the_answer():
    episode = blog().episode()
    before = episode.request("GET", "/posts").body
    created = episode.request("POST", "/posts", POST).body
    assert episode.request("GET", "/posts").body == [*before, created]
    episode.reset()
    assert episode.request("GET", "/posts").body == before
    assert len(episode.request("GET", "/posts?author=keeper").body) < len(before)


def test_an_episode_of_another_mode_gets_its_own_answer():
    sources = [blog().episode(replay_only=only).request("GET", "/posts").source for only in (False, True)]
    assert sources == ["state", "recording"]


def test_a_fault_strikes_a_repeated_call():
    episode = blog().episode()
    episode.request("GET", "/posts")
    episode.faults = [Fault("error", times=1)]
    assert [episode.request("GET", "/posts").status for _ in range(2)] == [503, 200]


def test_answers_past_the_limit_are_forgotten(worked_out, monkeypatch):
    monkeypatch.setattr(repeats, "MAX_REPEATS_BYTES", 1000)
    episode, targets = blog().episode(), ["/posts", "/posts", "/posts/1", "/posts/2", "/posts/1"]
    for target in targets:
        episode.request("GET", target)
    assert len(worked_out) == len(targets)
