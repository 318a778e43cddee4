import pytest
from sample_twins import POST, blog

from tracetwin import Fault, TracetwinError


def with_faults(*faults, seed=0):
    episode = blog().episode(seed=seed)
    episode.faults = faults
    return episode


def test_a_rate_limit_strikes_as_often_as_asked_and_applies_nothing():
    episode = with_faults(Fault("rate-limit", times=2, seconds=6.5))
    answers = [episode.request("POST", "/posts", POST) for _ in range(3)]
    assert [answer.status for answer in answers] == [429, 429, 201]
    assert (answers[0].headers, answers[0].source) == ({"retry-after": "7"}, "fault")
    assert (len(episode.diff()), episode.unanswered) == (1, 0)


@pytest.mark.parametrize("pattern", ["post_posts", "POST /po*"])
def test_a_fault_strikes_only_what_it_names(pattern):
    episode = with_faults(Fault("error", on=pattern, status=502))
    assert episode.request("GET", "/posts").status == 200
    assert episode.call("post_posts", {"body": POST}).status == 502


def test_a_lost_answer_is_a_write_that_was_applied():
    episode = with_faults(Fault("lost-answer"))
    assert episode.request("POST", "/posts", POST).status == 0
    assert episode.request("GET", "/posts/7").status == 200
    assert (episode.log[0]["status"], episode.log[0]["fault"]) == (201, "lost-answer")


def test_a_delay_waits_and_then_answers(monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", waits.append)
    assert with_faults(Fault("delay", seconds=30)).request("GET", "/posts").status == 200
    assert waits == [30]


def test_the_seed_decides_where_faults_strike_and_reset_repeats_it():
    def statuses(episode):
        return [episode.request("GET", "/posts/1").status for _ in range(200)]

    episode = with_faults(Fault("error", rate=0.25), seed=1)
    first = statuses(episode)
    episode.reset()
    assert statuses(episode) == first != statuses(with_faults(Fault("error", rate=0.25), seed=2))
    assert 30 < first.count(503) < 70


def test_a_log_with_faults_replays_without_them():
    episode, again = with_faults(Fault("error", rate=0.4), Fault("lost-answer", rate=0.5)), blog().episode()
    for _ in range(20):
        episode.request("POST", "/posts", POST)
    again.replay(episode.log)
    assert {entry.get("fault") for entry in episode.log} == {None, "error", "lost-answer"}
    assert again.state() == episode.state()


@pytest.mark.parametrize(
    "wrong",
    [{"kind": "flood"}, {"rate": 2}, {"times": -1}, {"seconds": float("nan")}, {"status": 404}, {"on": 3}],
)
def test_a_wrong_fault_says_which_member_is_wrong(wrong):
    with pytest.raises(TracetwinError, match=f"A fault's {next(iter(wrong))} is"):
        Fault(**{"kind": "error"} | wrong)


def test_faults_are_a_list_of_faults():
    with pytest.raises(TracetwinError, match="Faults are a list"):
        blog().episode().faults = Fault("error")
