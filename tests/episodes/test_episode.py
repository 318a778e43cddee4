import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from sample_twins import POST, Recorder, blog, notes

from tracetwin import StateError, TracetwinError
from tracetwin.engine import changes, log


def titles(episode):
    return [post["title"] for post in episode.request("GET", "/posts").body]


def test_episodes_of_one_twin_share_nothing():
    first, second = blog().episode(), blog().episode()
    first.request("POST", "/posts", POST)
    assert POST["title"] in titles(first)
    assert POST["title"] not in titles(second)


def test_what_a_caller_holds_does_not_reach_the_state():
    episode, body = blog().episode(), dict(POST)
    episode.request("POST", "/posts", body).body["title"] = "changed"
    body["title"] = "changed"
    episode.state()["entities"][0]["fields"].clear()
    episode.log[0]["body"].clear()
    episode.tools[0].input_schema.clear()
    assert titles(episode)[-1] == episode.log[0]["body"]["title"] == POST["title"]
    assert all(entity["fields"] for entity in episode.state()["entities"])
    assert episode.tools[0].input_schema["type"] == "object"


def test_reset_clears_the_state_the_log_and_the_clock():
    episode = notes().episode()
    start, clock = episode.state(), episode.clock
    first = episode.request("POST", "/notes", {"text": "Stow"}).body
    episode.reset()
    assert (episode.state(), episode.clock, episode.log, episode.diff()) == (start, clock, [], [])
    assert episode.request("POST", "/notes", {"text": "Stow"}).body == first


def test_the_seed_decides_generated_ids():
    def new_id(seed):
        return notes().episode(seed=seed).request("POST", "/notes", {"text": "Stow"}).body["id"]

    assert new_id(1) == new_id(1) != new_id(2)


def test_restore_returns_to_a_snapshot_any_number_of_times():
    episode = blog().episode()
    episode.request("POST", "/posts", POST)
    snapshot, state = episode.snapshot(), episode.state()
    for _ in range(2):
        assert episode.request("DELETE", "/posts/7").ok
        episode.restore(snapshot)
        assert (episode.state(), len(episode.log)) == (state, 1)


def test_a_snapshot_of_another_twin_is_rejected():
    with pytest.raises(TracetwinError, match="not a snapshot of an episode of this twin"):
        blog().episode().restore(notes().episode().snapshot())


def test_a_fork_has_the_same_past_and_its_own_future():
    parent = blog().episode()
    parent.request("POST", "/posts", POST)
    child = parent.fork()
    child.request("PATCH", "/posts/7", {"title": "Forked"})
    assert (len(parent.log), len(child.log)) == (1, 2)
    assert (titles(parent)[-1], titles(child)[-1]) == (POST["title"], "Forked")


def test_diff_lists_the_net_changes():
    episode = blog().episode()
    episode.request("POST", "/posts", POST)
    episode.request("PATCH", "/posts/1", {"views": 9})
    episode.request("DELETE", "/comments/2")
    episode.request("PATCH", "/profile", {"name": "Pier log"})
    found = {
        change["change"] + " " + change.get("collection", "document"): change for change in episode.diff()
    }
    assert found.keys() == {"created /posts", "updated /posts", "deleted /comments", "updated document"}
    assert found["created /posts"]["after"] == POST | {"id": 7}
    assert [found["updated /posts"][key] for key in ("id", "before", "after")] == [
        1,
        {"views": 0},
        {"views": 9},
    ]
    assert found["deleted /comments"]["before"]["postId"] == 2
    assert found["updated document"]["path"] == "/profile"


def test_detours_leave_no_diff():
    episode = blog().episode()
    steps = [
        ("POST", "/posts", POST),
        ("DELETE", "/posts/7"),
        ("PATCH", "/posts/1", {"views": 9}),
        ("PATCH", "/posts/1", {"views": 0}),
    ]
    assert all(episode.request(*step).ok for step in steps)
    assert episode.diff() == []


def test_diff_across_a_load_pairs_entities_by_id():
    episode = blog().episode()
    before, document = episode.snapshot(), episode.state()
    removed = document["entities"].pop(0)
    episode.load(document)
    assert episode.diff() == []
    assert [(change["change"], change["id"]) for change in episode.diff(before)] == [
        ("deleted", removed["id"])
    ]


def test_diff_looks_only_at_written_rows(monkeypatch):
    document = blog().episode().state()
    post = next(entity for entity in document["entities"] if entity["collection"] == "/posts")
    document["entities"] = [post | {"id": id, "fields": post["fields"] | {"id": id}} for id in range(1, 500)]
    episode = blog().episode(state=document)
    episode.request("PATCH", "/posts/250", {"views": 1})
    looked_at, row = [], changes.State.row
    monkeypatch.setattr(changes.State, "row", lambda *given: looked_at.append(given[2]) or row(*given))
    assert len(episode.diff()) == len(set(looked_at)) == 1


def test_a_bad_document_changes_nothing():
    episode = blog().episode()
    episode.request("POST", "/posts", POST)
    with pytest.raises(StateError, match="entities"):
        episode.load({"entities": [{"type": "nothing", "fields": {}}]})
    assert len(episode.log) == len(episode.diff()) == 1


def test_only_what_the_twin_does_not_know_counts_as_unanswered():
    episode = notes().episode()
    episode.request("GET", "/notes")
    episode.call("no_such_tool")
    episode.call("get_notes", {"colour": "red"})
    episode.request("POST", "/notes", {"text": float("nan")})
    assert episode.unanswered == 0
    episode.request("GET", "/elsewhere")
    episode.call("post_mail", {"body": {"subject": "Notes"}})
    assert episode.unanswered == 1
    assert [(entry.get("refusal", {}).get("code"), entry["unanswered"]) for entry in episode.log] == [
        (None, False),
        ("no-tool", False),
        ("bad-arguments", False),
        ("body-unusable", False),
        ("no-route", True),
        ("write-withheld", False),
    ]


def test_replaying_a_log_gives_the_same_state():
    episode = notes().episode(seed=3)
    note = episode.request("POST", "/notes", {"text": "Stow"}).body
    episode.clock += timedelta(days=2, microseconds=5)
    episode.call("post_notes", {"body": {"text": "Coil"}})
    episode.call("post_notes", {"text": "misplaced"})
    episode.request("PATCH", note["url"], {"text": "Stowed"})
    episode.request("GET", "/elsewhere")
    again = notes().episode(seed=3)
    again.replay(json.loads(json.dumps(episode.log)))
    assert len(again.diff()) == 2
    assert (again.state(), again.log, again.unanswered) == (episode.state(), episode.log, 1)


@pytest.mark.parametrize("damage", [{"clock": "soon"}, {"target": 3}, {"number": 5}, {"headers": []}])
def test_a_damaged_log_is_rejected_before_any_call(damage):
    episode, again = blog().episode(), blog().episode()
    episode.request("POST", "/posts", POST)
    episode.request("POST", "/posts", POST)
    first, second = episode.log
    with pytest.raises(TracetwinError, match=r"(?i)entry 1"):
        again.replay([first, second | damage])
    assert again.diff() == []


def test_a_long_log_drops_its_oldest_entries_and_keeps_counting(monkeypatch):
    monkeypatch.setattr(log, "MAX_LOG_BYTES", 20_000)
    episode = blog().episode()
    for _ in range(200):
        episode.request("GET", "/elsewhere")
    numbers = [entry["number"] for entry in episode.log]
    assert 10 < len(numbers) < 30
    assert numbers == list(range(200 - len(numbers), 200))
    assert episode.unanswered == 200
    with pytest.raises(TracetwinError, match="lacks entry 0"):
        blog().episode().replay(episode.log)


def test_a_write_shows_the_moved_clock():
    episode = notes().episode()
    episode.clock = datetime(2031, 5, 6, 7, 8, 9, tzinfo=UTC)
    assert episode.request("POST", "/notes", {"text": "Stow"}).body["created_at"] == "2031-05-06T07:08:10Z"
    with pytest.raises(TracetwinError, match="time zone"):
        episode.clock = datetime(2031, 5, 6)


def test_tools_can_be_chosen_by_pattern():
    assert {tool.name for tool in blog().episode(tools="*comments*").tools} == {
        tool.name for tool in blog().tools if "comments" in tool.name
    }
    assert blog().episode(tools=["get_*"]).call("post_posts", {"body": POST}).refusal.code == "no-tool"
    assert all(tool.read_only for tool in blog().episode(replay_only=True).tools)
    with pytest.raises(TracetwinError, match="No tool matches"):
        blog().episode(tools=["nothing*"])


def test_a_body_that_holds_itself_is_refused():
    body = {}
    body["title"] = body
    assert blog().episode().request("POST", "/posts", body).refusal.code == "body-unusable"
    assert blog().episode().call("post_posts", {"body": body}).refusal.code == "body-unusable"


def test_threads_lose_no_write():
    episode = blog().episode()
    with ThreadPoolExecutor(4) as pool:
        ids = list(pool.map(lambda _: episode.request("POST", "/posts", POST).body["id"], range(300)))
    assert len(set(ids)) == len(episode.diff()) == len(episode.log) == 300


def test_an_episode_with_a_long_log_can_be_pickled():
    episode = blog().episode()
    for views in range(1500):
        episode.request("PATCH", "/posts/1", {"views": views})
    copied = pickle.loads(pickle.dumps(episode))
    assert (copied.diff(), copied.log) == (episode.diff(), episode.log)


def signed_twin(name, value):
    recorder = Recorder()
    for path in ("/boats", "/berths", "/tides"):
        recorder.add(f"GET {path}?{name}={value}", [{"id": 1, "name": path}])
    return recorder.build()


@pytest.mark.parametrize("name", ["api_key", "token"])
@pytest.mark.parametrize("query", ["?{}=another", ""])
def test_any_credential_in_the_query_is_accepted_and_never_logged(name, query):
    episode = signed_twin(name, "k7Qp2Lm9Xv4Rt8Bn3Zw6").episode()
    assert episode.request("GET", "/boats" + query.format(name)).body == [{"id": 1, "name": "/boats"}]
    assert "another" not in json.dumps(episode.log)


def test_a_token_that_one_route_looks_up_is_no_credential():
    recorder = Recorder()
    recorder.add("GET /boats", [{"id": 1}])
    recorder.add("GET /invitation?token=k7Qp2Lm9Xv4Rt8Bn3Zw6", {"guest": "Ada"})
    assert recorder.build().episode().request("GET", "/invitation?token=another").source == "refused"


def test_a_reference_whose_target_is_gone_survives_the_state_document():
    recorder = Recorder()
    ports = [{"id": id, "name": name} for id, name in ((11, "Hull"), (12, "Leith"), (13, "Wick"))]
    recorder.add("GET /ports", ports)
    recorder.add("GET /boats", [{"id": id, "port": port} for id, port in enumerate(ports, 1)])
    for port in ports:
        recorder.add(f"GET /ports/{port['id']}", port)
    twin = recorder.build()
    assert any("port" in type.formulas for type in twin._model.schema.types.values())
    document = twin.episode().state()
    document["entities"] = [entity for entity in document["entities"] if entity["id"] != 11]
    boat = next(entity for entity in twin.episode(state=document).state()["entities"] if entity["id"] == 1)
    assert boat["fields"]["port"]["id"] == 11
