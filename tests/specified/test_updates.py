"""What an update accepts, and what it changes without being sent."""

from datetime import timedelta

from dialogues import LONG_AGO, Recording, Shelf, notes, refusal, served, some_token, some_uuid

from tracetwin.values.ids import is_uuid


def next_second(twin):
    return f"{twin.episode.clock + timedelta(seconds=1):%Y-%m-%dT%H:%M:%SZ}"


def test_a_patch_needs_one_member_and_keeps_the_rest(twin_from):
    app = notes(likes=[2, 7, 5])
    app.update(11, {"title": "Oil it again", "likes": 9})
    twin = twin_from(app)
    assert served(twin.patch("/notes/12", {"title": "Wax"})) == {"id": 12, "title": "Wax", "likes": 7}
    assert refusal(twin.patch("/notes/12", {})) == "member-missing"


def test_a_put_needs_every_member_that_was_recorded(twin_from):
    app = notes(likes=[2, 7, 5], owner=["ann", "bo", "cy"])
    app.update(11, {"title": "Oil it again", "likes": 9}, method="PUT")
    twin = twin_from(app)
    assert served(twin.put("/notes/12", {"title": "Wax", "likes": 1}))["owner"] == "bo"
    assert refusal(twin.put("/notes/12", {"title": "Wax"})) == "member-missing"


def test_a_member_stored_otherwise_is_taken_only_as_recorded(twin_from):
    app = notes(colour=["#00f", "#0f0", "#00f"])
    app.update(11, {"colour": "red"}, colour="#f00")
    twin = twin_from(app)
    assert served(twin.patch("/notes/12", {"colour": "red"}))["colour"] == "#f00"
    assert refusal(twin.patch("/notes/12", {"colour": "teal"})) == "value-not-accepted"


def test_the_body_may_repeat_the_id_of_the_path(twin_from):
    app = notes()
    app.update(11, {"id": 11, "title": "Oil it again"}, method="PUT")
    twin = twin_from(app)
    assert served(twin.put("/notes/12", {"id": 12, "title": "Wax"})) == {"id": 12, "title": "Wax"}
    assert refusal(twin.put("/notes/12", {"id": 11, "title": "Wax"}))


def test_an_id_that_the_application_ignored_is_pinned_and_stores_nothing(twin_from):
    app = notes()
    app.update(11, {"id": 0, "title": "Oil it again"}, method="PUT", id=11)
    twin = twin_from(app)
    assert served(twin.put("/notes/12", {"id": 0, "title": "Wax"})) == {"id": 12, "title": "Wax"}
    assert refusal(twin.put("/notes/12", {"id": 5, "title": "Wax"}))


def test_an_update_that_changes_the_id_unasked_is_withheld(twin_from):
    app = notes()
    app.rows[40] = app.rows.pop(11) | {"id": 40, "title": "Oil it again"}
    app.add("PATCH /notes/11", {"title": "Oil it again"}, app.rows[40])
    app.look(11, 40)
    assert twin_from(app).verdict("PATCH /notes/11").reason == "unexplained-change"


def test_an_id_sent_both_as_the_paths_and_otherwise_never_moves_an_entity(twin_from):
    app = notes()
    app.update(11, {"id": 11, "title": "Oil it again"}, method="PUT")
    app.update(12, {"id": 0, "title": "Count them again"}, method="PUT", id=12)
    answer = twin_from(app).put("/notes/13", {"id": 11, "title": "Wax"})
    assert refusal(answer) == "in-doubt"


def test_a_patch_that_drops_a_field_is_never_served_as_keeping_it(twin_from):
    app = notes(likes=[2, 7, 5])
    app.update(11, {"title": "Oil it again"}, drop=["likes"])
    twin = twin_from(app)
    served(twin.patch("/notes/12", {"title": "Wax"}))
    assert "likes" not in served(twin.get("/notes/12"))


def test_an_update_stamps_the_time(twin_from):
    app = notes(created=LONG_AGO, updated=LONG_AGO)
    app.update(11, {"title": "Oil it again"}, updated=app.now)
    twin = twin_from(app)
    due, note = next_second(twin), served(twin.patch("/notes/12", {"title": "Wax"}))
    assert (note["created"], note["updated"]) == (LONG_AGO[1], due)


def test_an_update_adds_one(twin_from):
    app = notes(edits=[3, 8, 1])
    app.update(11, {"title": "Oil it again"}, edits=4)
    twin = twin_from(app)
    assert [served(twin.patch("/notes/12", {"title": title}))["edits"] for title in "AB"] == [9, 10]


def test_an_increment_that_another_call_skipped_is_unexplained(twin_from):
    app = notes(edits=[3, 8, 1])
    app.update(11, {"title": "Oil it again"}, edits=4)
    app.update(12, {"title": "Count them again"})
    assert twin_from(app).verdict("PATCH /notes/11").reason == "unexplained-change"


def test_an_update_renews_a_slug(twin_from):
    app = notes(slug=["oil-the-winch", "count-the-flares", "splice-a-line"])
    app.update(11, {"title": "Oil it again"}, slug="oil-it-again")
    assert served(twin_from(app).patch("/notes/12", {"title": "Wax On"}))["slug"] == "wax-on"


def test_a_slug_that_another_call_left_alone_is_unexplained(twin_from):
    app = notes(slug=["oil-the-winch", "count-the-flares", "splice-a-line"])
    app.update(11, {"title": "Oil it again"}, slug="oil-it-again")
    app.update(12, {"title": "Count them again"})
    assert twin_from(app).verdict("PATCH /notes/11").reason == "unexplained-change"


def test_any_other_change_is_unexplained_and_is_named(twin_from):
    app = notes(score=[31, 78, 55])
    ordinal = app.update(11, {"title": "Oil it again"}, score=64)
    verdict = twin_from(app).verdict("PATCH /notes/11")
    assert verdict.reason == "unexplained-change"
    assert (verdict.difference.pointer, verdict.difference.recorded, verdict.difference.served) == (
        "/score",
        64,
        31,
    )
    assert f"xchange {ordinal}" in verdict.explanation and "/score" in verdict.record_next[0]


def test_a_member_that_one_call_echoes_and_another_does_not_is_no_echo(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"})
    app.update(12, {"title": "Darn it all"}, title="**** it all")
    assert refusal(twin_from(app).patch("/notes/13", {"title": "Darn the sail"}))


def test_an_update_renews_a_uuid(twin_from):
    app = notes(revision=[some_uuid(n) for n in range(3)])
    app.update(11, {"title": "Oil it again"}, revision=some_uuid(3))
    revision = served(twin_from(app).patch("/notes/12", {"title": "Wax"}))["revision"]
    assert is_uuid(revision) and revision not in map(some_uuid, range(4))


def test_an_update_renews_a_token_of_the_types_own_length(twin_from):
    app = notes(etag=[some_token(n, 32) for n in range(3)])
    app.update(11, {"title": "Oil it again"}, etag=some_token(3, 32))
    etag = served(twin_from(app).patch("/notes/12", {"title": "Wax"}))["etag"]
    assert len(etag) == 32 and etag not in (some_token(n, 32) for n in range(4))


def test_a_token_of_another_length_than_its_types_is_unexplained(twin_from):
    app = notes(etag=[some_token(n, 32) for n in range(3)])
    app.update(11, {"title": "Oil it again"}, etag=some_token(3, 20))
    assert twin_from(app).verdict("PATCH /notes/11").reason == "unexplained-change"


def test_an_update_names_its_editor_beside_the_creator(twin_from):
    people = ["ann", "bo", "cy"]
    app = notes(created_by=people, updated_by=people, created_by_id=[71, 72, 73], updated_by_id=[71, 72, 73])
    app.update(11, {"title": "Oil it again"}, updated_by="dee", updated_by_id=74)
    note = served(twin_from(app).patch("/notes/12", {"title": "Wax"}))
    assert (note["created_by"], note["updated_by"], note["updated_by_id"]) == ("bo", "dee", 74)


def test_an_editor_with_no_creator_beside_it_is_unexplained(twin_from):
    app = notes(updated_by=["ann", "bo", "cy"])
    app.update(11, {"title": "Oil it again"}, updated_by="dee")
    assert twin_from(app).verdict("PATCH /notes/11").reason == "unexplained-change"


def test_a_value_that_a_command_derives_needs_its_recorded_start(twin_from):
    app = notes(stage=["draft", "draft", "live"])
    app.update(11, {"action": "advance"}, stage="review", drop=["action"])
    twin = twin_from(app)
    assert served(twin.patch("/notes/12", {"action": "advance"}))["stage"] == "review"
    assert refusal(twin.patch("/notes/13", {"action": "advance"})) == "in-doubt"
    assert refusal(twin.patch("/notes/11", {"action": "retreat"})) == "value-not-accepted"


def fresh_note():
    """Note 14 was made in the very second of the next exchange."""
    app = notes(created=LONG_AGO, updated=LONG_AGO)
    app.create({"title": "Paint the mast"}, id=14, created=app.now, updated=app.now, look=False)
    app.wait(-6.5)
    return app


def test_an_unsent_clock_in_the_calls_own_second_leaves_it_unconfirmed(twin_from):
    app = fresh_note()
    app.update(14, {"title": "Paint it again"})
    assert twin_from(app).verdict("PATCH /notes/14").reason == "unconfirmed"


def test_another_call_shows_that_clock_stamped(twin_from):
    app = fresh_note()
    app.update(14, {"title": "Paint it again"})
    app.update(11, {"title": "Oil it again"}, updated=app.now)
    twin = twin_from(app)
    due = next_second(twin)
    assert served(twin.patch("/notes/12", {"title": "Wax"}))["updated"] == due


def test_a_creation_clock_in_the_calls_own_second_is_no_obstacle(twin_from):
    app = notes(created=LONG_AGO)
    app.create({"title": "Paint the mast"}, id=14, created=app.now, look=False)
    app.wait(-6.5)
    app.update(14, {"title": "Paint it again"})
    assert served(twin_from(app).patch("/notes/12", {"title": "Wax"}))["created"] == LONG_AGO[1]


def test_a_sent_clock_in_the_calls_own_second_is_stamped_and_must_be_the_one_held(twin_from):
    app = fresh_note()
    app.update(14, {"title": "Paint it again", "updated": app.rows[14]["updated"]}, method="PUT")
    twin = twin_from(app)
    assert refusal(twin.put("/notes/12", {"title": "Wax", "updated": LONG_AGO[0]}))
    due = next_second(twin)
    assert served(twin.put("/notes/12", {"title": "Wax", "updated": LONG_AGO[1]}))["updated"] == due


def audits():
    return [{"touched": moment, "channel": "api"} for moment in LONG_AGO]


def test_a_clock_inside_an_object_moves_with_creates_and_updates(twin_from):
    app = notes(audit=audits())
    app.create({"title": "Paint the mast"}, id=14, audit={"touched": app.now, "channel": "api"})
    app.update(11, {"title": "Oil it again"}, audit={"touched": app.now, "channel": "api"})
    twin = twin_from(app)
    for method, path in [("POST", "/notes"), ("PATCH", "/notes/12")]:
        due = next_second(twin)
        assert served(twin.request(method, path, {"title": "Wax"}))["audit"] == {
            "touched": due,
            "channel": "api",
        }


def test_a_nested_clock_that_one_call_left_alone_is_unexplained(twin_from):
    app = notes(audit=audits())
    app.update(11, {"title": "Oil it again"}, audit={"touched": app.now, "channel": "api"})
    app.update(12, {"title": "Count them again"})
    assert twin_from(app).verdict("PATCH /notes/11").reason == "unexplained-change"


def test_a_body_in_an_envelope_is_learned_as_its_object(twin_from):
    app = notes(likes=[2, 7, 5])
    sent = {"title": "Oil it again", "likes": 9}
    app.update(11, {"note": sent}, drop=["note"], **sent)
    twin = twin_from(app)
    assert served(twin.patch("/notes/12", {"note": {"title": "Wax"}})) == {
        "id": 12,
        "title": "Wax",
        "likes": 7,
    }
    assert refusal(twin.patch("/notes/12", {"title": "Wax"}))


def test_a_write_takes_only_its_recorded_query(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"}, query="?notify=false")
    twin = twin_from(app)
    assert served(twin.patch("/notes/12?notify=false", {"title": "Wax"}))["title"] == "Wax"
    assert refusal(twin.patch("/notes/12?notify=true", {"title": "Wax"}))
    assert refusal(twin.patch("/notes/12", {"title": "Wax"}))


def test_a_call_with_another_query_neither_teaches_nor_confirms(twin_from):
    app = notes(likes=[2, 7, 5])
    app.update(11, {"title": "Oil it again", "likes": 9}, query="?import=true")
    app.update(12, {"title": "Count them again"}, look=False)
    assert refusal(twin_from(app).patch("/notes/13", {"title": "Wax"}))


def test_a_state_word_that_moves_other_fields_stays_as_recorded(twin_from):
    app = notes(state=["open", "open", "held"], closed_at=[None] * 3)
    app.update(11, {"state": "closed"}, closed_at=app.now)
    twin = twin_from(app)
    due = next_second(twin)
    assert served(twin.patch("/notes/12", {"state": "closed"}))["closed_at"] == due
    assert refusal(twin.patch("/notes/13", {"state": "merged"}))
    assert "'closed'" in str(twin.tool("PATCH /notes/12").input_schema)


def test_a_reference_beside_its_object_never_leaves_the_wrong_object(twin_from):
    whole = Recording()
    people = {71: "Ann Reed", 72: "Bo Lund", 73: "Cy Marsh"}
    Shelf("/people", *({"id": id, "name": name} for id, name in people.items()), within=whole)
    owners = [{"id": id, "name": name} for id, name in people.items()]
    app = notes(owner_id=[*people], owner=owners, within=whole)
    app.update(11, {"owner_id": 72}, owner=owners[1])
    twin = twin_from(whole)
    assert served(twin.patch("/notes/13", {"owner_id": 72}))["owner"] == owners[1]
    other = twin.patch("/notes/12", {"owner_id": 73})
    assert served(other)["owner"] == owners[2]
