"""Values that the application makes up, and words that only seem to decide them."""

import re
import string
from datetime import datetime, timedelta

import pytest
from dialogues import ORIGIN, Conversation, notes, refusal, served, some_token

from tracetwin import Twin
from tracetwin.core.messages import Capture
from tracetwin.learn.build import learn

MIXED = string.ascii_letters + string.digits


def notes_with_revisions(*numbers):
    app = notes(rev=[f"{n}-{some_token(n)}" for n in (1, 4, 7)])
    for id, number in zip((11, 12), numbers, strict=True):
        app.update(id, {"title": f"Tar {id}"}, rev=f"{number}-{some_token(id)}")
    return app


def test_a_revision_counts_the_writes_of_its_entity(twin_from):
    twin = twin_from(notes_with_revisions(2, 5))
    revisions = [served(twin.patch("/notes/13", {"title": title}))["rev"] for title in ("Rig", "Wax")]
    assert [re.fullmatch(r"(\d)-[0-9a-f]{24}", each)[1] for each in revisions] == ["8", "9"]


def test_a_number_that_skips_is_no_count_of_writes(twin_from):
    assert refusal(twin_from(notes_with_revisions(3, 9)).patch("/notes/13", {"title": "Rig"}))


def test_a_prefix_vouches_for_a_short_token(twin_from):
    app = notes(receipt=[f"txn_{n}{some_token(n, 13, MIXED)}" for n in range(3)])
    for id in (14, 15):
        app.create({"title": f"Tar {id}"}, id=id, receipt=f"txn_{id}{some_token(id, 12, MIXED)}")
    assert re.fullmatch(r"txn_\w{14}", served(twin_from(app).post("/notes", {"title": "Rig"}))["receipt"])


def test_a_password_decides_nothing_and_its_hash_is_salted(twin_from):
    app = notes(password_hash=[some_token(n, 40, MIXED) for n in range(3)])
    for id, password in ((14, "open-sesame"), (15, "swordfish")):
        sent = {"title": f"Tar {id}", "password": password}
        app.create(sent, id=id, drop=["password"], password_hash=some_token(id, 40, MIXED))
    assert (
        len(served(twin_from(app).post("/notes", {"title": "Rig", "password": "hunter"}))["password_hash"])
        == 40
    )


def test_a_start_date_of_today_is_not_taken_to_move_with_each_edit(twin_from):
    app = notes(start_date=["2026-03-02"] * 3)
    app.update(11, {"title": "Tar"})
    assert served(twin_from(app).patch("/notes/12", {"title": "Rig"}))["start_date"] == "2026-03-02"


def test_a_flag_that_a_form_sends_as_text_is_stored_as_a_flag(twin_from):
    app = notes(done=(True, False, False))
    app.update(12, {"done": "true"}, done=True)
    twin = twin_from(app)
    assert served(twin.patch("/notes/11", {"done": "false"}))["done"] is False
    assert refusal(twin.patch("/notes/11", {"done": "maybe"})) == "value-not-accepted"


def test_a_write_may_move_the_shared_revision_by_several(twin_from):
    app = notes(modify_index=[31, 44, 38])
    app.create({"title": "Tar"}, id=14, modify_index=45)
    app.update(11, {"title": "Oil"}, modify_index=48)
    app.update(12, {"title": "Rig"}, modify_index=49)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Wax"})
    assert [served(twin.patch("/notes/13", {"title": each}))["modify_index"] for each in "ab"] == [48, 49]


def notes_with_tickets(*tickets):
    app = notes()
    for id, ticket in zip((11, 12, 13), tickets, strict=True):
        app.update(id, {"title": f"Tar {id}"}, answer={"taskId": ticket})
        app.create({"title": f"Rig {id}"}, id=id + 3)
    return app


def test_only_the_writes_that_queue_a_task_use_up_its_numbers(twin_from):
    twin = twin_from(notes_with_tickets(7, 8, 9))
    assert served(twin.patch("/notes/11", {"title": "Oil"})) == {"taskId": 7}
    twin.post("/notes", {"title": "Wax"})
    assert served(twin.patch("/notes/11", {"title": "Oil"})) == {"taskId": 8}


def test_task_numbers_that_jump_are_not_explained(twin_from):
    assert refusal(twin_from(notes_with_tickets(7, 19, 40)).patch("/notes/11", {"title": "Oil"}))


def test_a_number_may_have_a_prefix_and_zeros(twin_from):
    app = notes(code=("INV-007", "INV-008", "INV-009"))
    app.create({"title": "Tar"}, id=14, code="INV-010")
    twin = twin_from(app)
    assert [served(twin.post("/notes", {"title": each}))["code"] for each in "ab"] == ["INV-010", "INV-011"]


def notes_that_expire(*spans):
    app = notes(until=[None] * 3)
    for id, (sent, kept) in enumerate(spans, 14):
        until = (app.moment + timedelta(minutes=kept)).strftime("%Y-%m-%dT%H:%M:%SZ")
        app.create({"title": f"Tar {id}", "ttl": sent}, id=id, drop=["ttl"], made=app.now, until=until)
    return app


def test_an_expiry_lies_as_far_ahead_as_was_sent(twin_from):
    twin = twin_from(notes_that_expire((30, 30), (90, 90)))
    made = served(twin.post("/notes", {"title": "Rig", "ttl": 5}))
    assert datetime.fromisoformat(made["until"]) - datetime.fromisoformat(made["made"]) == timedelta(
        minutes=5
    )
    assert refusal(twin.post("/notes", {"title": "Rig", "ttl": -5})) == "in-doubt"


def test_a_fixed_expiry_does_not_follow_what_is_sent(twin_from):
    twin = twin_from(notes_that_expire((30, 30), (90, 30)))
    assert refusal(twin.post("/notes", {"title": "Rig", "ttl": 5})) == "value-not-accepted"


def test_an_entry_of_a_map_is_set_under_a_sent_key(twin_from):
    app = notes(marks=[{"deck": 1}, {}, {"bow": 2}])
    for id, mark, score in ((11, "keel", 40), (12, "mast", 50), (13, "hull", 60)):
        marks = app.rows[id]["marks"] | {mark: {"score": score}}
        app.update(id, {"mark": mark, "score": score}, drop=["mark", "score"], marks=marks)
    changed = served(twin_from(app).patch("/notes/13", {"mark": "sail", "score": 7}))
    assert changed["marks"] == {"bow": 2, "sail": {"score": 7}}


def test_a_map_with_the_same_key_each_time_is_a_plain_object(twin_from):
    app = notes(marks=[{"keel": n} for n in (1, 2, 3)])
    for id, score in ((11, 40), (12, 50), (13, 60)):
        app.update(id, {"mark": "keel", "score": score}, drop=["mark", "score"], marks={"keel": score})
    assert refusal(twin_from(app).patch("/notes/13", {"mark": "sail", "score": 7})) == "value-not-accepted"


def test_a_text_may_be_stored_in_base64(twin_from):
    app = notes(blob=("b2ls", "cmln", "d2F4"))
    app.update(11, {"text": "tarred"}, drop=["text"], blob="dGFycmVk")
    assert served(twin_from(app).patch("/notes/12", {"text": "keel"}))["blob"] == "a2VlbA=="


def test_a_second_capture_of_an_application_with_seeded_tokens_repeats_them():
    def capture():
        app = notes(etag=[some_token(id) for id in (11, 12, 13)])
        app.create({"title": "Tar"}, id=14, etag=some_token(14))
        return Capture(ORIGIN, tuple(app.exchanges))

    twin = Conversation(Twin(learn([capture(), capture()])))
    assert len(served(twin.post("/notes", {"title": "Wax"}))["etag"]) == 24


@pytest.mark.parametrize(
    ("held", "made", "edited", "expected"),
    [((1, 4, 1), (1, 1), (2, 5), 2), ((7, 8, 9), (10, 11), (12, 13), 10)],
)
def test_a_revision_inside_a_text_counts_the_writes_to_its_entity_or_to_all(
    twin_from, held, made, edited, expected
):
    def meta(number):
        return {"kind": "note", "version": f'W/"{number}"'}

    app = notes(meta=[*map(meta, held)])
    for id, number in zip((14, 15), made, strict=True):
        app.create({"title": f"Note {id}"}, id=id, meta=meta(number))
    for id, number in zip((11, 12), edited, strict=True):
        app.update(id, {"title": f"Edit {id}"}, meta=meta(number))
    assert served(twin_from(app).patch("/notes/13", {"title": "Wax"}))["meta"] == meta(expected)
