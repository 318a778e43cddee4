"""Values that the application makes up, and words that only seem to decide them."""

import re
import string

from dialogues import notes, refusal, served, some_token

MIXED = string.ascii_letters + string.digits


def notes_with_revisions(*numbers):
    app = notes(rev=[f"{n}-{some_token(n)}" for n in (1, 4, 7)])
    for id, number in zip((11, 12), numbers, strict=True):
        app.update(id, {"title": f"Tar {id}"}, rev=f"{number}-{some_token(id)}")
    return app


def test_a_revision_counts_the_writes_of_its_entity(full):
    twin = full(notes_with_revisions(2, 5))
    revisions = [served(twin.patch("/notes/13", {"title": title}))["rev"] for title in ("Rig", "Wax")]
    assert [re.fullmatch(r"(\d)-[0-9a-f]{24}", each)[1] for each in revisions] == ["8", "9"]


def test_a_number_that_skips_is_no_count_of_writes(full):
    assert refusal(full(notes_with_revisions(3, 9)).patch("/notes/13", {"title": "Rig"}))


def test_a_prefix_vouches_for_a_short_token(full):
    app = notes(receipt=[f"txn_{n}{some_token(n, 13, MIXED)}" for n in range(3)])
    for id in (14, 15):
        app.create({"title": f"Tar {id}"}, id=id, receipt=f"txn_{id}{some_token(id, 12, MIXED)}")
    assert re.fullmatch(r"txn_\w{14}", served(full(app).post("/notes", {"title": "Rig"}))["receipt"])


def test_a_password_decides_nothing_and_its_hash_is_salted(full):
    app = notes(password_hash=[some_token(n, 40, MIXED) for n in range(3)])
    for id, password in ((14, "open-sesame"), (15, "swordfish")):
        sent = {"title": f"Tar {id}", "password": password}
        app.create(sent, id=id, drop=["password"], password_hash=some_token(id, 40, MIXED))
    assert (
        len(served(full(app).post("/notes", {"title": "Rig", "password": "hunter"}))["password_hash"]) == 40
    )


def test_a_start_date_of_today_is_not_taken_to_move_with_each_edit(full):
    app = notes(start_date=["2026-03-02"] * 3)
    app.update(11, {"title": "Tar"})
    assert served(full(app).patch("/notes/12", {"title": "Rig"}))["start_date"] == "2026-03-02"


def test_a_flag_that_a_form_sends_as_text_is_stored_as_a_flag(full):
    app = notes(done=(True, False, False))
    app.update(12, {"done": "true"}, done=True)
    twin = full(app)
    assert served(twin.patch("/notes/11", {"done": "false"}))["done"] is False
    assert refusal(twin.patch("/notes/11", {"done": "maybe"})) == "value-not-accepted"


def test_a_write_may_move_the_shared_revision_by_several(full):
    app = notes(modify_index=[31, 44, 38])
    app.create({"title": "Tar"}, id=14, modify_index=45)
    app.update(11, {"title": "Oil"}, modify_index=48)
    app.update(12, {"title": "Rig"}, modify_index=49)
    twin = full(app)
    twin.post("/notes", {"title": "Wax"})
    assert [served(twin.patch("/notes/13", {"title": each}))["modify_index"] for each in "ab"] == [48, 49]


def notes_with_tickets(*tickets):
    app = notes()
    for id, ticket in zip((11, 12, 13), tickets, strict=True):
        app.update(id, {"title": f"Tar {id}"}, answer={"taskId": ticket})
        app.create({"title": f"Rig {id}"}, id=id + 3)
    return app


def test_only_the_writes_that_queue_a_task_use_up_its_numbers(full):
    twin = full(notes_with_tickets(7, 8, 9))
    assert served(twin.patch("/notes/11", {"title": "Oil"})) == {"taskId": 7}
    twin.post("/notes", {"title": "Wax"})
    assert served(twin.patch("/notes/11", {"title": "Oil"})) == {"taskId": 8}


def test_task_numbers_that_jump_are_not_explained(full):
    assert refusal(full(notes_with_tickets(7, 19, 40)).patch("/notes/11", {"title": "Oil"}))
