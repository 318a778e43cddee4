"""Calls that name an entity which is not there."""

import pytest
from dialogues import Shelf, notes, refusal

from tracetwin.values.data import ABSENT


def said(answer):
    return answer.source, answer.status, answer.body


def test_the_missing_id_is_put_into_the_answer(twin_from):
    app = notes()
    app.get("/notes/99", {"code": 404, "id": 99, "message": "No note 99."}, 404)
    assert twin_from(app).get("/notes/7").body == {"code": 404, "id": 7, "message": "No note 7."}


def test_a_status_is_not_taken_for_the_id_that_it_equals(twin_from):
    app = notes()
    app.get("/notes/404", {"status": 404}, 404)
    assert twin_from(app).get("/notes/7").body == {"status": 404}


def test_a_write_answers_as_the_item_read_did(twin_from):
    app = notes()
    app.update(11, {"title": "Oil"})
    app.get("/notes/99", {"error": "Not yours"}, 403)
    assert said(twin_from(app).patch("/notes/7", {"title": "Tar"})) == ("state", 403, {"error": "Not yours"})


def test_a_deleted_entity_may_be_answered_otherwise_than_one_that_never_was(twin_from):
    app = notes()
    app.get("/notes/99", {"error": "Unknown"}, 404)
    app.delete(11, look=False)
    app.get("/notes/11", {"error": "Gone"}, 410)
    app.list()
    twin = twin_from(app)
    twin.delete("/notes/12")
    assert (twin.get("/notes/12").status, twin.get("/notes/7").status) == (410, 404)


def test_another_types_answer_is_reworded_as_an_inference(twin_from):
    app = notes()
    app.get("/notes/99", {"detail": "Note 99 not found"}, 404)
    Shelf("/boats", {"id": 21, "name": "Tern"}, {"id": 22, "name": "Skua"}, within=app)
    plain = twin_from(app).get("/boats/7")
    assert (refusal(plain), plain.status) == ("missing-entity", 404)
    assert said(twin_from(app, infer=True).get("/boats/7")) == (
        "inferred",
        404,
        {"detail": "Boat 7 not found"},
    )


def notes_with_replies():
    app = notes()
    Shelf("/notes/12/replies", {"id": 23, "text": "No"}, within=app)
    replies = Shelf("/notes/11/replies", {"id": 21, "text": "Aye"}, {"id": 22, "text": "Soon"}, within=app)
    replies.create({"text": "Done"}, id=24)
    replies.create({"text": "Again"}, id=25)
    return app


def test_a_missing_parent_answers_as_two_routes_below_it_did(twin_from):
    app = notes_with_replies()
    app.get("/notes/99/replies", {"error": "No thread 99"}, 404)
    app.get("/notes/98/replies/21", {"error": "No thread 98"}, 404)
    answer = twin_from(app).post("/notes/7/replies", {"text": "Hello"})
    assert said(answer) == ("state", 404, {"error": "No thread 7"})


def test_the_parents_own_answer_serves_below_it_only_as_an_inference(twin_from):
    app = notes_with_replies()
    app.get("/notes/99", {"error": "No note 99"}, 404)
    assert refusal(twin_from(app).post("/notes/7/replies", {"text": "Hello"})) == "missing-entity"
    answer = twin_from(app, infer=True).post("/notes/7/replies", {"text": "Hello"})
    assert said(answer) == ("inferred", 404, {"error": "No note 7"})


def notes_deleted_in_bulk(answer=ABSENT):
    app = notes()
    del app.rows[11], app.rows[12]
    app.add("DELETE /notes", {"ids": [11, 12]}, answer)
    app.list()
    return app


def test_a_bulk_call_is_taken_to_write_all_or_none(twin_from):
    answer = twin_from(notes_deleted_in_bulk()).delete("/notes", {"ids": [13, 7]})
    assert (refusal(answer), answer.status) == ("missing-entity", 404)


@pytest.mark.parametrize(("rejected", "status"), [(False, 501), (True, 422)])
def test_a_bulk_call_that_only_reports_may_skip_a_missing_id(twin_from, rejected, status):
    app = notes_deleted_in_bulk({"result": "done"})
    if rejected:
        app.add("DELETE /notes", {"ids": [99]}, {"error": "Unknown ids"}, 422)
    answer = twin_from(app).delete("/notes", {"ids": [13, 7]})
    assert (refusal(answer), answer.status) == ("missing-entity", status)


def test_an_unconfirmed_write_to_a_missing_entity_would_still_fail(twin_from):
    app = notes()
    app.update(11, {"title": "Oil"}, look=False)
    twin = twin_from(app)
    assert [twin.patch(f"/notes/{id}", {"title": "Tar"}).status for id in (12, 7)] == [501, 404]


def test_an_email_address_in_place_of_an_id_may_name_someone(twin_from):
    app = notes()
    app.read(99)
    assert twin_from(app).get("/notes/98").status == 404
    assert twin_from(app).get("/notes/cleo@example.org").status == 501
