"""Writes at a verb below an entity's path."""

import pytest
from dialogues import notes, refusal, served

from tracetwin.values.data import ABSENT


@pytest.mark.parametrize("answer", [None, ABSENT], ids=["the entity", "nothing"])
def test_an_action_sets_a_field_once_a_call_found_it_set(twin_from, answer):
    app = notes(archived=[False, False, True])
    for _ in range(2):
        app.act(11, "archive", archived=True, answer=answer)
    twin = twin_from(app)
    for id in (12, 13):
        assert twin.post(f"/notes/{id}/archive").ok
        assert served(twin.get(f"/notes/{id}"))["archived"] is True


def test_an_action_that_may_be_a_toggle_is_withheld(twin_from):
    app = notes(starred=[False, False, True])
    app.act(11, "star", starred=True)
    app.act(12, "star", starred=True)
    twin = twin_from(app)
    assert not twin.verdict("POST /notes/11/star").served
    assert refusal(twin.post("/notes/13/star"))


def test_a_toggle_is_not_taken_for_a_stamp(twin_from):
    app = notes(starred=[False, False, True])
    app.act(11, "star", starred=True)
    app.act(11, "star", starred=False)
    twin = twin_from(app)
    assert [served(twin.post(f"/notes/{id}/star"))["starred"] for id in (12, 13)] == [True, False]


def test_a_call_must_have_found_every_field_set(twin_from):
    app = notes(archived=[False, True, False], folder=["inbox", "inbox", "inbox"])
    app.act(11, "archive", archived=True, folder="attic")
    app.act(12, "archive", archived=True, folder="attic")
    assert refusal(twin_from(app).post("/notes/13/archive"))


def test_a_verb_that_answers_201_updates_nothing(twin_from):
    app = notes()
    for id in (14, 15):
        app.rows[id] = app.rows[11] | {"id": id}
        app.add("POST /notes/11/duplicate", answer=app.rows[id], status=201)
        app.look(11, id)
    twin = twin_from(app)
    served(twin.post("/notes/12/duplicate"))
    assert len(served(twin.get("/notes"))) == 4


def test_an_answer_that_is_not_the_entity_is_not_stored_in_it(twin_from):
    app = notes(likes=[2, 7, 5])
    for job in (901, 902):
        app.act(11, "export", answer={"id": job, "state": "queued"})
    twin = twin_from(app)
    twin.post("/notes/12/export")
    assert served(twin.get("/notes/12")) == app.rows[12]


def test_an_action_leaves_a_read_to_the_update_before_it(twin_from):
    app = notes(archived=[True, False, False])
    app.update(11, {"title": "Oil it again"}, answer=ABSENT, look=False)
    app.act(11, "archive", answer=ABSENT)
    twin = twin_from(app)
    assert twin.patch("/notes/12", {"title": "Wax"}).ok
    twin.post("/notes/13/archive")
    assert served(twin.get("/notes/13"))["title"] == app.rows[13]["title"]
