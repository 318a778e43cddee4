"""What is served only on request, and what several recordings teach together."""

from dialogues import ORIGIN, Conversation, Shelf, ids, notes, refusal, served

from tracetwin.api import Twin
from tracetwin.core.messages import Capture
from tracetwin.learn.build import learn


def inferred(answer):
    assert answer.ok and answer.source == "inferred", answer
    return answer.body


def notes_with_one_patch():
    app = notes(pages=(3, 5, 8))
    app.update(11, {"title": "Oil"})
    return app


def test_an_edit_takes_a_field_that_a_create_stored_if_the_two_treat_the_others_alike(twin_from):
    app = notes_with_one_patch()
    app.create({"title": "Tar", "pages": 13}, id=14)
    assert served(twin_from(app).patch("/notes/12", {"pages": 2}))["pages"] == 2


def test_by_inference_an_edit_stores_an_object_and_a_field_that_was_always_null(twin_from):
    app = notes(label=[{"en": text} for text in ("North", "South", "East")], limits=(None, None, None))
    app.update(11, {"title": "Oil"})
    sent = {"label": {"en": "West"}, "limits": {"depth": 4}}
    assert inferred(twin_from(app, infer=True).patch("/notes/12", sent)) == app.rows[12] | sent


def test_a_field_that_no_write_was_sent_is_patched_only_by_inference(twin_from):
    assert (
        refusal(twin_from(notes_with_one_patch()).patch("/notes/12", {"pages": 2})) == "member-not-accepted"
    )
    assert (
        inferred(twin_from(notes_with_one_patch(), infer=True).patch("/notes/12", {"pages": 2}))["pages"] == 2
    )


def test_later_answers_that_show_an_inference_say_so(twin_from):
    twin = twin_from(notes_with_one_patch(), infer=True)
    twin.patch("/notes/12", {"pages": 2})
    assert [twin.get(path).source for path in ("/notes/12", "/notes", "/notes/13")] == [
        "inferred",
        "inferred",
        "state",
    ]


def test_a_write_that_was_never_read_back_is_an_inference(twin_from):
    app = notes()
    app.delete(11, look=False)
    assert refusal(twin_from(app).delete("/notes/12")) == "unconfirmed"
    twin = twin_from(app, infer=True)
    inferred(twin.delete("/notes/12"))
    assert [row["id"] for row in inferred(twin.get("/notes"))] == [11, 13]


def test_a_member_that_the_recording_shows_ignored_is_not_inferred_to_be_stored(twin_from):
    app = notes(pages=(3, 5, 8))
    app.update(11, {"title": "Oil", "pages": 40}, pages=3)
    assert (
        refusal(twin_from(app, infer=True).patch("/notes/12", {"title": "Tar", "pages": 2}))
        == "value-not-accepted"
    )


def test_a_listed_type_gets_the_item_routes_of_its_sibling(twin_from):
    app = notes()
    app.update(11, {"title": "Oil"})
    app.delete(12)
    app.get("/crews", [{"id": 1, "name": "Dawn", "size": 4}, {"id": 2, "name": "Dusk", "size": 6}])
    assert refusal(twin_from(app).get("/crews/1"))
    twin = twin_from(app, infer=True)
    assert (
        inferred(twin.patch("/crews/2", {"size": 7}))
        == inferred(twin.get("/crews/2"))
        == {"id": 2, "name": "Dusk", "size": 7}
    )
    inferred(twin.delete("/crews/1"))
    assert twin.get("/crews/1").status == 404


def test_no_route_is_inferred_without_a_sibling_that_has_it(twin_from):
    app = notes()
    assert refusal(twin_from(app, infer=True).delete("/notes/11")) == "no-route"


def test_a_second_recording_gives_evidence_and_no_state():
    first = notes()
    second = Shelf("/notes", {"id": 11, "title": "Another install"}, {"id": 40, "title": "With other rows"})
    second.create({"title": "Tar"}, id=41)
    second.update(40, {"title": "Wax"})
    twin = Conversation(Twin(learn([Capture(ORIGIN, tuple(each.exchanges)) for each in (first, second)])))
    assert served(twin.post("/notes", {"title": "Rig"})) == {"id": 14, "title": "Rig"}
    assert served(twin.patch("/notes/12", {"title": "Bail"}))["title"] == "Bail"
    assert ids(twin.get("/notes")) == [11, 12, 13, 14]
    assert served(twin.get("/notes/11")) == first.rows[11]


def test_an_entity_that_two_recordings_share_makes_no_closed_set():
    recordings = [notes(code=("oil", "flare", "line")) for _ in range(2)]
    recordings[0].create({"title": "Tar", "code": "tar"}, id=14)
    twin = Conversation(Twin(learn([Capture(ORIGIN, tuple(each.exchanges)) for each in recordings])))
    assert served(twin.post("/notes", {"title": "Rig", "code": "rig"}))["code"] == "rig"


def test_an_inferred_item_read_has_its_siblings_envelope_under_its_own_name(twin_from):
    app = notes(item=lambda row: {"note": row})
    app.get("/tags", [{"id": 31, "name": "rope"}, {"id": 32, "name": "tar"}])
    assert twin_from(app, infer=True).get("/tags/32").body == {"tag": {"id": 32, "name": "tar"}}
