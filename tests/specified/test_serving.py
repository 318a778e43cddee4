"""Served writes: the catalog, refusals, generated values, and the state document."""

from datetime import timedelta

import pytest
from dialogues import LONG_AGO, NOT_FOUND, TITLES, Recording, Shelf, ids, notes, refusal, served, some_uuid
from surfaces import client_of, rpc

from tracetwin.core.errors import StateError
from tracetwin.values.limits import MAX_DEPTH, MAX_STATE_BYTES


def recorded():
    app = notes(likes=[2, 7, 5], extra=[{"a": 1}, {"b": 2}, {"c": 3}], updated=LONG_AGO)
    app.create({"title": "Paint the mast", "likes": 40, "extra": {"d": 4}}, id=14, updated=app.now)
    app.update(11, {"title": "Oil it again", "likes": 9}, updated=app.now)
    app.delete(12)
    app.add("POST /mail", {"subject": "Notes"}, {"queued": True}, 202)
    return app


NEW = {"title": "Tar", "likes": 3, "extra": {"e": 5}}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 0


def test_the_catalog_adds_the_writes_that_are_served(twin_from):
    names = {tool.name for tool in twin_from(recorded()).episode.tools}
    assert names == {"get_notes", "get_notes_by_id", "post_notes", "patch_notes_by_id", "delete_notes_by_id"}


def test_replay_only_offers_and_serves_no_write(twin_from):
    twin = twin_from(recorded(), replay_only=True)
    assert {tool.name for tool in twin.episode.tools} == {"get_notes", "get_notes_by_id"}
    assert refusal(twin.delete("/notes/12")) == "replay-only"


def test_a_withheld_write_never_repeats_its_recorded_success(twin_from):
    for options in ({}, {"nearest": True}):
        assert (
            refusal(twin_from(recorded(), **options).post("/mail", {"subject": "Notes"})) == "write-withheld"
        )


@pytest.mark.parametrize(
    ("body", "code", "status"),
    [
        (["Tar"], "wrong-type", 501),
        ({"likes": 3, "extra": {}}, "member-missing", 501),
        (NEW | {"colour": "red"}, "member-not-accepted", 501),
        (NEW | {"likes": "many"}, "wrong-type", 501),
        (NEW | {"likes": True}, "wrong-type", 501),
        (NEW | {"extra": {"__proto__": 1}}, "body-unusable", 400),
        (NEW | {"extra": nested(MAX_DEPTH + 1)}, "body-unusable", 400),
        (NEW | {"likes": float("nan")}, "body-unusable", 400),
    ],
)
def test_a_body_unlike_the_recorded_one_is_refused(twin_from, body, code, status):
    episode = twin_from(recorded()).episode
    before, answer = episode.state(), episode.request("POST", "/notes", body)
    assert (refusal(answer), answer.status, episode.state()) == (code, status, before)


def test_the_refusal_of_a_member_names_those_that_are_accepted(twin_from):
    message = twin_from(recorded()).patch("/notes/11", {"colour": "red"}).refusal.message
    assert all(name in message for name in ('"colour"', '"title"', '"likes"'))


def test_a_write_that_would_pass_the_states_limit_is_refused(twin_from, monkeypatch):
    twin = twin_from(recorded())
    assert MAX_STATE_BYTES == 32 * 2**20
    monkeypatch.setattr("tracetwin.engine.run.MAX_STATE_BYTES", twin.model.initial.size + 1000)
    episode, long = twin.episode, {"title": "x" * 2000}
    assert refusal(episode.request("POST", "/notes", NEW | long)) == "resource_constraint"
    assert refusal(episode.request("PATCH", "/notes/11", long)) == "resource_constraint"
    assert episode.diff() == [] and episode.request("POST", "/notes", NEW).ok


def test_an_answer_that_would_lack_a_recorded_field_is_refused(twin_from):
    app = notes(likes=[2, 7, 5], listing=lambda rows: [{"id": r["id"], "title": r["title"]} for r in rows])
    app.rows[10] = {"id": 10, "title": "Only ever listed"}
    app.exchanges.pop()
    app.rows = dict(sorted(app.rows.items()))
    app.list()
    app.update(11, {"title": "Oil it again"})
    twin = twin_from(app)
    assert served(twin.patch("/notes/12", {"title": "Wax"}))["likes"] == 7
    assert refusal(twin.patch("/notes/10", {"title": "Wax"})) == "unknown-value"


def test_a_write_to_a_missing_entity_answers_as_the_item_read_did(twin_from):
    twin = twin_from(recorded())
    for answer in (twin.patch("/notes/99", {"likes": 1}), twin.delete("/notes/99")):
        assert (answer.status, answer.body) == (404, NOT_FOUND)


def test_a_writes_own_latest_absence_comes_first(twin_from):
    app = recorded()
    app.add("DELETE /notes/12", answer={"error": "Gone before"}, status=404)
    app.add("DELETE /notes/12", answer={"error": "Gone already"}, status=410)
    answer = twin_from(app).delete("/notes/99")
    assert (answer.status, answer.body) == (410, {"error": "Gone already"})


def test_a_rejected_body_is_no_absence(twin_from):
    app = recorded()
    app.add("PATCH /notes/11", {"likes": -1}, {"error": "Too few likes"}, 400)
    assert twin_from(app).patch("/notes/99", {"likes": 1}).body == NOT_FOUND


def test_with_no_recorded_absence_a_missing_entity_is_refused(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"})
    twin = twin_from(app)
    answers = twin.get("/notes/99"), twin.patch("/notes/99", {"title": "Wax"})
    assert all(refusal(answer) and answer.status == 404 for answer in answers)


def test_each_write_moves_the_clock_by_a_second(twin_from):
    twin = twin_from(recorded())
    start = twin.episode.clock
    twin.post("/notes", NEW), twin.get("/notes"), twin.post("/notes", {}), twin.delete("/notes/11")
    assert twin.episode.clock == start + timedelta(seconds=2)


def test_the_number_of_a_deleted_entity_is_not_used_again(twin_from):
    twin = twin_from(recorded())
    twin.delete("/notes/13")
    assert served(twin.post("/notes", NEW))["id"] == 14
    twin.delete("/notes/14")
    assert served(twin.post("/notes", NEW))["id"] == 15


def with_uuids():
    app = notes(id=[some_uuid(n) for n in range(3)], made=LONG_AGO)
    app.create({"title": "Paint the mast"}, id=some_uuid(3), made=app.now)
    return app


def test_a_reset_starts_the_generated_values_again(twin_from):
    episode = twin_from(with_uuids()).episode

    def make_two():
        return [served(episode.request("POST", "/notes", {"title": "Tar"})) for _ in range(2)]

    first = make_two()
    episode.reset()
    assert make_two() == first and first[0]["id"] != first[1]["id"]


def test_a_load_restarts_the_clock_and_skips_the_values_that_are_held(twin_from):
    episode = twin_from(with_uuids()).episode
    first = served(episode.request("POST", "/notes", {"title": "Tar"}))
    episode.load(episode.state())
    second = served(episode.request("POST", "/notes", {"title": "Tar"}))
    assert second["made"] == first["made"] and second["id"] != first["id"]


def test_a_load_restarts_the_sequences_from_what_it_holds(twin_from):
    episode = twin_from(recorded()).episode
    episode.request("POST", "/notes", NEW), episode.request("DELETE", "/notes/14")
    episode.load(episode.state())
    assert served(episode.request("POST", "/notes", NEW))["id"] == 14


def test_a_written_entity_cites_no_exchange_and_loads_back_unchanged(twin_from):
    episode = twin_from(recorded()).episode
    episode.request("POST", "/notes", NEW), episode.request("PATCH", "/notes/11", {"likes": 2**70})
    document = episode.state()
    assert {each["id"]: "ordinals" in each for each in document["entities"]} == {
        11: False,
        12: True,
        13: True,
        14: False,
    }
    episode.reset()
    episode.load(document)
    assert episode.state() == document


def test_a_document_that_would_grow_past_the_limit_is_not_loaded(twin_from, monkeypatch):
    episode = twin_from(recorded()).episode
    document = episode.state()
    monkeypatch.setattr("tracetwin.engine.documents.MAX_STATE_BYTES", 100)
    with pytest.raises(StateError, match="MiB"):
        episode.load(document)


def test_a_write_says_where_it_went(twin_from):
    twin = twin_from(recorded())
    answers = twin.post("/notes", NEW), twin.patch("/notes/14", {"likes": 1}), twin.delete("/notes/14")
    assert [(each.source, each.provenance) for each in answers] == [
        ("state", {"view": view, "type": "notes", "collection": "/notes", "id": 14})
        for view in ("create", "update", "delete")
    ]


def test_a_collection_outlives_its_last_entity_and_its_spellings_are_one(twin_from):
    whole = Recording()
    first = Shelf(
        "/crews/501/notes", {"id": 11, "title": TITLES[0]}, {"id": 12, "title": TITLES[1]}, within=whole
    )
    Shelf("/crews/502/notes", {"id": 13, "title": TITLES[2]}, within=whole)
    whole.get("/crews/503/notes", [])
    first.create({"title": "Paint the mast"}, id=14)
    first.delete(11)
    twin = twin_from(whole)
    twin.delete("/crews/502/notes/13")
    assert served(twin.get("/crews/502/notes")) == []
    for spelling, crew in [("%3502", 502), ("%3503", 503)]:
        made = served(twin.post(f"/crews/{spelling}/notes", {"title": "Tar"}))
        assert served(twin.get(f"/crews/{crew}/notes")) == [made]
    assert ids(twin.get("/crews/501/notes")) == [11, 12]


def test_a_write_tool_changes_the_next_read_over_mcp(twin_from):
    with client_of(twin_from(recorded()).episode) as client:

        def use(name, **arguments):
            result = rpc(client, "/mcp", "tools/call", {"name": name, "arguments": arguments})["result"]
            return result["structuredContent"]

        made = use("post_notes", body=NEW)
        assert made["state"] == {
            "source": "state",
            "view": "create",
            "type": "notes",
            "collection": "/notes",
            "id": 14,
        }
        assert use("get_notes_by_id", id=14)["body"] == made["body"]
        rpc(client, "/agentenv", "data/reset")
        assert use("get_notes_by_id", id=14)["status"] == 404
