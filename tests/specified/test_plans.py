"""Which effect a write has, what it is learned from, and how it answers."""

import pytest
from dialogues import TITLES, Recording, Shelf, ids, notes, refusal, served
from sample_twins import Recorder

from tracetwin.twin.summary import summarise
from tracetwin.values.data import ABSENT, UNKNOWN


def test_each_write_is_classified(twin_from):
    app = notes()
    app.get("/settings", {"theme": "dark", "rows": 20})
    app.create({"title": "Paint the mast"}, id=14)
    for method in ("PUT", "PATCH", "POST"):
        app.update(11, {"title": f"Oil it by {method}"}, method=method)
    app.delete(12)
    app.add("PATCH /settings", {"rows": 50}, {"theme": "dark", "rows": 50})
    app.get("/settings", {"theme": "dark", "rows": 50})
    app.add("POST /mail", {"subject": "Notes"}, {"queued": True}, 202)
    writes = summarise(twin_from(app).model)["writes"]
    assert {f"{each['method']} {each['template']}": (each["effect"], each["reason"]) for each in writes} == {
        "POST /notes": ("create", None),
        "PUT /notes/{id}": ("update", None),
        "PATCH /notes/{id}": ("update", None),
        "POST /notes/{id}": ("update", None),
        "DELETE /notes/{id}": ("delete", None),
        "PATCH /settings": ("document", None),
        "POST /mail": ("none", "no-state-target"),
    }


def test_the_clock_starts_in_the_second_after_the_last_exchange(twin_from):
    assert summarise(twin_from(notes()).model)["write_clock"] == "2026-03-02T09:00:22Z"


def test_a_plan_is_learned_from_calls_that_succeeded(twin_from):
    app = notes()
    app.add("POST /notes", {"heading": "Paint"}, {"error": "A title is needed"}, 422)
    app.create({"title": "Paint the mast"}, id=14)
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "Tar"}))["title"] == "Tar"
    assert not twin.post("/notes", {"heading": "Tar"}).ok


def test_a_write_that_never_succeeded_has_no_plan(twin_from):
    app = notes()
    app.add("POST /notes", {"title": "Paint"}, {"error": "Closed for the winter"}, 403)
    assert twin_from(app).verdict("POST /notes").reason == "no-call"


def test_having_no_target_comes_before_having_no_call(twin_from):
    app = notes()
    app.add("POST /mail", {"subject": "Notes"}, {"error": "Closed for the winter"}, 403)
    assert twin_from(app).verdict("POST /mail").reason == "no-state-target"


def test_a_body_that_was_not_kept_is_unusable(twin_from):
    app = notes()
    app.rows[14] = {"id": 14, "title": "Paint the mast"}
    app.add("POST /notes", UNKNOWN, app.rows[14], 201)
    app.look(14)
    assert twin_from(app).verdict("POST /notes").reason == "body-unusable"


@pytest.mark.parametrize(
    "text",
    [
        '{"title": "Paint',
        '{"title": "Paint", "weight": 0.1234567890123456789012}',
        '{"title": "Paint", "__proto__": {}}',
    ],
    ids=["cut short", "inexact", "__proto__"],
)
def test_a_body_that_could_not_enter_the_state_is_unusable(text):
    old, new, recorder = {"id": 11, "title": "Oil"}, {"id": 12, "title": "Paint"}, Recorder()
    recorder.add("GET /notes", [old])
    recorder.add("GET /notes/11", old)
    recorder.add("POST /notes", new, sent={}, status=201)
    recorder.entries[-1]["request"]["postData"]["text"] = text
    recorder.add("GET /notes/12", new)
    assert recorder.build()._model.verdict_of["post_notes"].reason == "body-unusable"


@pytest.mark.parametrize(
    "wrap",
    [lambda row: row, lambda row: {"ok": True, "note": row}, lambda row: [row], lambda row: {"notes": [row]}],
    ids=["root", "member", "array", "array in a member"],
)
def test_an_answer_renders_the_entity_where_it_was_recorded(twin_from, wrap):
    app = notes(item=wrap)
    app.create({"title": "Paint the mast"}, id=14)
    app.update(11, {"title": "Oil it again"})
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "Tar"})) == wrap({"id": 14, "title": "Tar"})
    assert served(twin.patch("/notes/12", {"title": "Wax"})) == wrap({"id": 12, "title": "Wax"})


@pytest.mark.parametrize(
    "spell",
    [lambda id: id, lambda id: {"id": id}, lambda id: {"created": id}],
    ids=["bare", "field", "member"],
)
def test_a_create_may_answer_with_the_id_alone(twin_from, spell):
    app = notes(likes=[2, 0, 2])
    app.create({"title": "Paint the mast"}, id=14, likes=0, answer=spell(14))
    twin = twin_from(app)
    assert [served(twin.post("/notes", {"title": "Tar"})) for _ in range(2)] == [spell(14), spell(15)]
    assert served(twin.get("/notes/15")) == {"id": 15, "title": "Tar", "likes": 0}


def test_a_create_with_no_answer_is_observed_in_the_list_that_newly_shows_it(twin_from):
    app = notes()
    app.create({"title": "Paint the mast"}, id=14, answer=ABSENT, look=False)
    app.list()
    app.read(14)
    twin = twin_from(app)
    answer = twin.post("/notes", {"title": "Tar"})
    assert (answer.status, answer.body, answer.content_type) == (201, ABSENT, "")
    assert served(twin.get("/notes"))[-1] == {"id": 14, "title": "Tar"}


def test_a_create_that_nothing_shows_has_no_observation(twin_from):
    app = notes()
    app.add("POST /notes", {"title": "Paint the mast"}, {"ok": True}, 201)
    assert twin_from(app).verdict("POST /notes").reason == "no-observation"


def test_an_update_that_nothing_shows_has_no_observation(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"}, answer={"ok": True}, look=False)
    assert twin_from(app).verdict("PATCH /notes/11").reason == "no-observation"


def test_an_update_may_answer_with_a_fixed_body(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"}, answer={"ok": True})
    twin = twin_from(app)
    assert served(twin.patch("/notes/12", {"title": "Wax"})) == {"ok": True}
    assert served(twin.get("/notes/12"))["title"] == "Wax"


def test_an_answer_shows_only_the_fields_that_it_was_recorded_with(twin_from):
    app = notes(likes=[2, 0, 5])
    app.update(11, {"title": "Oil it again"}, answer={"id": 11, "title": "Oil it again"})
    twin = twin_from(app)
    assert served(twin.patch("/notes/13", {"title": "Wax"})) == {"id": 13, "title": "Wax"}
    assert served(twin.get("/notes/13"))["likes"] == 5


def test_a_delete_removes_its_entity(twin_from):
    app = notes()
    app.delete(11)
    twin = twin_from(app)
    answer = twin.delete("/notes/12")
    assert (answer.status, answer.body) == (204, ABSENT)
    assert ids(twin.get("/notes")) == [11, 13]


def test_a_delete_answers_with_the_entity_that_it_removed(twin_from):
    app = notes()
    app.delete(11, answer={"deleted": True, "was": app.rows[11]})
    assert served(twin_from(app).delete("/notes/12")) == {
        "deleted": True,
        "was": {"id": 12, "title": TITLES[1]},
    }


def test_an_answer_never_names_the_recorded_entity_in_place_of_the_called_one(twin_from):
    app = notes()
    app.delete(11, answer={"message": "Note 11 is gone"})
    assert served(twin_from(app).delete("/notes/12")) == {"message": "Note 12 is gone"}


def test_a_delete_takes_no_body(twin_from):
    app = notes()
    app.delete(11)
    assert refusal(twin_from(app).delete("/notes/12", {"force": True}))


def settings(document, *writes):
    """Each write is a method, what it sent, and the document that it left."""
    app = Recording()
    Shelf("/notes", {"id": 11, "title": "Oil"}, {"id": 12, "title": "Tar"}, within=app)
    app.get("/settings", document)
    for method, sent, left in writes:
        app.add(f"{method} /settings", sent, left)
        app.get("/settings", left)
    return app


def test_a_document_write_merges(twin_from):
    sent = {"theme": "light", "rows": 50}
    twin = twin_from(
        settings({"theme": "dark", "rows": 20, "zone": "UTC"}, ("PATCH", sent, sent | {"zone": "UTC"}))
    )
    answer = twin.patch("/settings", {"rows": 5})
    assert served(answer) == served(twin.get("/settings")) == {"theme": "dark", "rows": 5, "zone": "UTC"}
    assert answer.provenance == {"view": "document-write", "path": "/settings"}


def test_a_document_write_takes_no_member_that_was_never_sent(twin_from):
    app = settings({"theme": "dark", "rows": 20}, ("PATCH", {"rows": 50}, {"theme": "dark", "rows": 50}))
    assert refusal(twin_from(app).patch("/settings", {"theme": "light"})) == "member-not-accepted"


def test_a_put_replaces_a_document(twin_from):
    sent = {"theme": "light", "rows": 50}
    twin = twin_from(settings({"theme": "dark", "rows": 20, "zone": "UTC"}, ("PUT", sent, sent)))
    twin.put("/settings", {"theme": "sepia", "rows": 5})
    assert served(twin.get("/settings")) == {"theme": "sepia", "rows": 5}


def test_a_document_write_goes_to_the_object_that_holds_its_members(twin_from):
    def document(rows):
        return {"ok": True, "prefs": {"theme": "dark", "rows": rows}}

    twin = twin_from(settings(document(20), ("PATCH", {"rows": 50}, document(50))))
    twin.patch("/settings", {"rows": 5})
    assert served(twin.get("/settings")) == document(5)


def test_a_document_keeps_the_types_of_its_members(twin_from):
    twin = twin_from(
        settings({"theme": "dark", "rows": 20}, ("PATCH", {"rows": 50}, {"theme": "dark", "rows": 50}))
    )
    assert refusal(twin.patch("/settings", {"rows": "many"})) == "wrong-type"


def test_a_document_is_written_only_where_the_state_holds_it(twin_from):
    app = notes()
    for id in (11, 12):
        app.get(f"/notes/{id}/sharing", {"public": False, "days": id - 4})
    app.add("PUT /notes/11/sharing", {"public": True, "days": 3}, {"public": True, "days": 3})
    app.get("/notes/11/sharing", {"public": True, "days": 3})
    twin = twin_from(app)
    twin.put("/notes/12/sharing", {"public": True, "days": 9})
    assert served(twin.get("/notes/12/sharing")) == {"public": True, "days": 9}
    assert served(twin.get("/notes/11/sharing")) == {"public": False, "days": 7}
    assert not twin.put("/notes/99/sharing", {"public": True, "days": 9}).ok
