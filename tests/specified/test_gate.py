"""Which reads check a write, whom a failed one blames, and the verdict that follows."""

import pytest
from dialogues import NOT_FOUND, TITLES, Recording, Shelf, notes, refusal, served

from tracetwin.values.data import ABSENT


def test_a_served_write_lists_the_reads_that_confirmed_it(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"}, look=False)
    app.read(12)
    read = app.read(11)
    verdict = twin_from(app).verdict("PATCH /notes/11")
    assert (verdict.served, verdict.reason, verdict.checked_record_ordinals) == (True, None, (read,))


def test_a_write_that_no_read_follows_is_unconfirmed(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"}, look=False)
    twin = twin_from(app)
    assert twin.verdict("PATCH /notes/11").reason == "unconfirmed"
    assert "GET /notes/{id}" in " ".join(twin.verdict("PATCH /notes/11").record_next)
    assert refusal(twin.patch("/notes/11", {"title": "Oil it again"}))
    assert twin.tool("PATCH /notes/11") is None


def test_a_read_that_shows_none_of_the_changes_leaves_them_for_a_later_one(twin_from):
    app = notes(likes=[2, 7, 5], listing=lambda rows: [{"id": r["id"], "title": r["title"]} for r in rows])
    app.update(11, {"likes": 9}, look=False)
    app.list()
    assert twin_from(app).verdict("PATCH /notes/11").reason == "unconfirmed"
    read = app.read(11)
    assert twin_from(app).verdict("PATCH /notes/11").checked_record_ordinals == (read,)


def test_a_volatile_field_neither_contradicts_nor_confirms(twin_from):
    app = notes(views=[20, 70, 50])
    for views in (23, 29):
        app.rows[11]["views"] = views
        app.read(11)
    app.update(11, {"views": 0}, look=False)
    app.read(11)
    app.update(12, {"title": "Count them again"}, method="PUT", look=False)
    app.rows[12]["views"] = 77
    app.read(12)
    twin = twin_from(app)
    assert (twin.verdict("PATCH /notes/11").served, twin.verdict("PUT /notes/11").served) == (False, True)


def test_the_read_that_a_write_was_learned_from_does_not_confirm_it(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"}, answer=ABSENT, look=False)
    app.read(11)
    assert twin_from(app).verdict("PATCH /notes/11").reason == "unconfirmed"
    second = app.read(11)
    assert twin_from(app).verdict("PATCH /notes/11").checked_record_ordinals == (second,)


def test_a_read_that_differs_contradicts_and_is_named_with_both_values(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"}, look=False)
    app.rows[11]["title"] = TITLES[0]
    first = app.read(11)
    app.read(11)
    verdict = twin_from(app).verdict("PATCH /notes/11")
    assert (verdict.reason, verdict.contradicted_by) == ("contradicted", first)
    assert (verdict.difference.recorded, verdict.difference.served) == (TITLES[0], "Oil it again")
    assert all(text in verdict.explanation for text in ("/title", TITLES[0], "Oil it again"))


def test_one_contradiction_outweighs_any_confirmations(twin_from):
    app = notes()
    app.update(12, {"title": "Count them again"})
    app.update(11, {"title": "Oil it again"}, look=False)
    app.rows[11]["title"] = TITLES[0]
    app.read(11)
    assert twin_from(app).verdict("PATCH /notes/11").reason == "contradicted"


@pytest.mark.parametrize("read", [lambda app: app.read(11), Shelf.list], ids=["item", "list"])
def test_a_delete_whose_entity_is_still_shown_is_contradicted(twin_from, read):
    app = notes()
    app.delete(12)
    app.add("DELETE /notes/11")
    ordinal = read(app)
    verdict = twin_from(app).verdict("DELETE /notes/11")
    assert (verdict.reason, verdict.contradicted_by) == ("contradicted", ordinal)


def test_a_create_whose_entity_is_then_missing_is_contradicted(twin_from):
    app = notes()
    app.create({"title": "Paint the mast"}, id=14)
    app.add("POST /notes", {"title": "Tar the hull"}, {"id": 15, "title": "Tar the hull"}, 201)
    read = app.read(15)
    verdict = twin_from(app).verdict("POST /notes")
    assert (verdict.reason, verdict.contradicted_by) == ("contradicted", read)


def test_a_create_that_the_list_leaves_out_is_never_listed(twin_from):
    app = notes()
    app.create({"title": "Paint the mast"}, id=14, look=False)
    app.read(14)
    del app.rows[14]
    app.list()
    twin = twin_from(app)
    twin.post("/notes", {"title": "Tar"})
    assert refusal(twin.get("/notes")) == "stale-recording"


@pytest.mark.parametrize(
    ("status", "body"), [(400, NOT_FOUND), (404, NOT_FOUND), (410, NOT_FOUND), (200, None)]
)
def test_a_recorded_absence_confirms_a_delete_and_answers_for_what_is_missing(twin_from, status, body):
    app = notes()
    app.delete(11, look=False)
    app.get("/notes/11", body, status)
    twin = twin_from(app)
    assert twin.delete("/notes/12").status == 204
    answer = twin.get("/notes/12")
    assert (answer.status, answer.body, answer.provenance["view"]) == (status, body, "missing")


def test_a_failure_of_the_server_is_no_absence(twin_from):
    app = notes()
    app.delete(11, look=False)
    app.get("/notes/11", {"error": "Out of order"}, 500)
    assert twin_from(app).verdict("DELETE /notes/11").reason == "unconfirmed"


def test_a_successful_read_that_lacks_the_entity_confirms_nothing(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"}, look=False)
    app.get("/notes/11", {"notice": "Come back later"})
    assert not twin_from(app).verdict("PATCH /notes/11").served


def test_a_read_that_overlaps_the_write_checks_nothing(twin_from):
    app = notes()
    changed = app.rows[11] | {"title": "Oil it again"}
    app.add("PATCH /notes/11", {"title": "Oil it again"}, changed, lasting=10)
    app.read(11)
    assert twin_from(app).verdict("PATCH /notes/11").reason == "unconfirmed"
    app.rows[11] = changed
    later = app.read(11)
    assert twin_from(app).verdict("PATCH /notes/11").checked_record_ordinals == (later,)


def test_a_write_that_a_later_one_overwrote_is_not_confirmed(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"}, look=False)
    app.update(11, {"title": "Oil it once more"}, method="PUT")
    twin = twin_from(app)
    assert (twin.verdict("PATCH /notes/11").reason, twin.verdict("PUT /notes/11").reason) == (
        "unconfirmed",
        None,
    )


def test_a_write_that_a_later_one_overwrote_is_not_blamed(twin_from):
    app = notes()
    app.update(12, {"title": "Count them again"})
    app.update(11, {"title": "Oil it again"}, look=False)
    app.update(11, {"title": "Oil it once more"}, method="PUT", look=False)
    app.rows[11]["title"] = "Something else"
    app.read(11)
    twin = twin_from(app)
    assert twin.patch("/notes/13", {"title": "Wax"}).ok
    assert refusal(twin.put("/notes/13", {"title": "Wax"}))


def test_a_delete_erases_the_updates_before_it(twin_from):
    app = notes()
    app.update(11, {"title": "Oil it again"}, look=False)
    app.delete(11)
    twin = twin_from(app)
    assert (twin.verdict("PATCH /notes/11").reason, twin.verdict("DELETE /notes/11").reason) == (
        "unconfirmed",
        None,
    )


def test_one_read_confirms_each_write_whose_effect_it_shows(twin_from):
    app = notes(likes=[2, 7, 5])
    app.update(11, {"title": "Oil it again"}, look=False)
    app.update(11, {"likes": 9}, method="POST", look=False)
    read = app.read(11)
    twin = twin_from(app)
    assert {twin.verdict(f"{m} /notes/11").checked_record_ordinals for m in ("PATCH", "POST")} == {(read,)}


def test_an_update_is_blamed_only_for_a_field_that_it_wrote_or_showed(twin_from):
    app = notes(likes=[2, 7, 5])
    app.update(11, {"title": "Oil it again"}, answer={"id": 11, "title": "Oil it again"}, look=False)
    app.update(11, {"likes": 9}, method="POST", answer={"id": 11, "likes": 9}, look=False)
    app.rows[11]["likes"] = 2
    app.read(11)
    twin = twin_from(app)
    assert (twin.verdict("PATCH /notes/11").reason, twin.verdict("POST /notes/11").reason) == (
        None,
        "contradicted",
    )


def test_an_update_is_blamed_for_a_field_that_its_answer_showed_otherwise(twin_from):
    app = notes(likes=[2, 7, 5])
    app.update(11, {"title": "Oil it again"}, look=False)
    app.rows[11]["likes"] = 40
    app.read(11)
    assert not twin_from(app).verdict("PATCH /notes/11").served


def test_after_a_failed_read_the_copy_is_back_in_step(twin_from):
    app = notes(likes=[2, 7, 5])
    app.update(11, {"title": "Oil it again"}, look=False)
    app.rows[11]["title"] = TITLES[0]
    app.look(11)
    app.update(11, {"likes": 9}, method="POST")
    app.delete(12)
    twin = twin_from(app)
    assert [twin.verdict(f"{m} /notes/11").served for m in ("PATCH", "POST", "DELETE")] == [False, True, True]


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("POST /notes/11/jobs/run", 200),
        ("POST /notes/11/jobs/run", 302),
        ("POST /notes/11/jobs/run", 500),
        ("POST /notes/11/jobs/run", 0),
        ("DELETE /notes", 202),
        ("POST /", 200),
    ],
    ids=["below the item", "redirected", "failed", "unanswered", "at the collection", "above it"],
)
def test_a_write_that_is_not_modelled_excuses_what_follows(twin_from, line, status):
    app = notes(likes=[2, 7, 5])
    app.update(12, {"title": "Count them again"})
    app.update(11, {"title": "Oil it again"}, look=False)
    app.add(line, {"job": "recount"}, ABSENT, status)
    app.rows[11]["likes"] = 40
    app.look(11)
    assert twin_from(app).verdict("PATCH /notes/11").served


def test_a_rejected_write_excuses_nothing(twin_from):
    app = notes(likes=[2, 7, 5])
    app.update(12, {"title": "Count them again"})
    app.update(11, {"title": "Oil it again"}, look=False)
    app.add("POST /notes/11/jobs/run", {"job": "recount"}, {"error": "Not allowed"}, 403)
    app.rows[11]["likes"] = 40
    app.look(11)
    assert not twin_from(app).verdict("PATCH /notes/11").served


def test_after_a_write_that_is_not_modelled_the_sent_members_are_still_checked(twin_from):
    app = notes(likes=[2, 7, 5])
    app.update(11, {"title": "Oil it again"}, look=False)
    app.add("POST /notes/11/jobs/run", {"job": "recount"}, ABSENT, 302)
    app.rows[11]["likes"] = 40
    read = app.read(11)
    assert twin_from(app).verdict("PATCH /notes/11").checked_record_ordinals == (read,)


def test_an_earlier_write_that_is_not_modelled_excuses_nothing(twin_from):
    app = notes()
    app.add("POST /notes/11/jobs/run", {"job": "recount"}, ABSENT, 302)
    app.update(11, {"title": "Oil it again"}, look=False)
    app.rows[11]["title"] = TITLES[0]
    app.read(11)
    assert twin_from(app).verdict("PATCH /notes/11").reason == "contradicted"


def with_remarks(**columns):
    app = notes(**columns)
    rows = [{"id": 51, "text": "First of all"}, {"id": 52, "text": "And another thing"}]
    return app, Shelf("/notes/11/remarks", *rows, within=app)


def test_a_change_to_an_entity_that_no_write_touched_makes_that_field_unknown(twin_from):
    app, remarks = with_remarks(heat=[20, 70, 50])
    remarks.create({"text": "Hear, hear"}, id=53)
    app.rows[11]["heat"] = 34
    app.read(11)
    twin = twin_from(app)
    served(twin.post("/notes/11/remarks", {"text": "Aye"}))
    assert refusal(twin.get("/notes/11")) == "unknown-value"


def test_a_side_effect_on_an_unrelated_path_is_never_left_out(twin_from):
    app = notes()
    app.get("/quota", {"plan": "small", "left": 870})
    app.create({"title": "Paint the mast"}, id=14)
    app.get("/quota", {"plan": "small", "left": 512})
    twin = twin_from(app)
    served(twin.post("/notes", {"title": "Tar"}))
    assert refusal(twin.get("/quota")) == "unknown-value"


def test_a_contradiction_comes_before_no_confirmation(twin_from):
    app, remarks = with_remarks(heat=[20, 70, 50])
    remarks.create({"text": "Hear, hear"}, id=53, look=False)
    app.rows[11]["heat"] = 34
    app.read(11)
    assert twin_from(app).verdict("POST /notes/11/remarks").reason == "unconfirmed"
    del remarks.rows[53]
    remarks.read(53)
    assert twin_from(app).verdict("POST /notes/11/remarks").reason == "contradicted"


def test_a_read_that_embeds_a_created_entity_is_never_served_without_it(twin_from):
    app, remarks = with_remarks(latest=[{"id": 52, "text": "And another thing"}, None, None])
    remarks.create({"text": "Hear, hear"}, id=53)
    app.rows[11]["latest"] = remarks.rows[53]
    app.read(11)
    twin = twin_from(app)
    made, note = twin.post("/notes/11/remarks", {"text": "Aye"}), twin.get("/notes/11")
    assert served(note)["latest"] == served(made)


def test_an_answer_with_a_field_that_no_read_shows_is_not_made_up(twin_from):
    app = notes()
    app.delete(11, answer=app.rows[11] | {"source": "*Oil* the winch"})
    assert refusal(twin_from(app).delete("/notes/12"))


def test_such_a_write_is_served_only_for_entities_that_hold_those_fields(twin_from):
    app = notes()
    draft = {"id": 14, "title": "Paint the mast", "format": "plain"}
    app.create({"title": "Paint the mast"}, id=14, answer=draft)
    app.delete(14, answer=draft)
    twin = twin_from(app)
    assert refusal(twin.delete("/notes/12")) == "unknown-value"
    made = served(twin.post("/notes", {"title": "Tar"}))
    assert served(twin.delete("/notes/14")) == made


def test_an_id_is_matched_once_decoded(twin_from):
    whole = Recording()
    app = Shelf("/tags", *({"id": id, "uses": n} for n, id in enumerate(["k7", "m8", "p9"])), within=whole)
    app.rows["k7"]["uses"] = 9
    app.add("PATCH /tags/%6B7", {"uses": 9}, app.rows["k7"])
    app.read("k7")
    twin = twin_from(whole)
    assert (
        served(twin.patch("/tags/%6D8", {"uses": 4}))
        == served(twin.get("/tags/m8"))
        == {"id": "m8", "uses": 4}
    )
