"""Rules for what a write does to counters and flags, and for fields that the recording hardly shows."""

from dialogues import LONG_AGO, Recording, Shelf, notes, refusal, served


def test_revisions_come_from_one_counter(twin_from):
    app = notes(modify_index=[31, 44, 38])
    app.update(11, {"title": "Oil it again"}, modify_index=45)
    app.create({"title": "Paint the mast"}, id=14, modify_index=46)
    app.update(13, {"title": "Splice it again"}, modify_index=47)
    twin = twin_from(app)
    answers = (
        twin.post("/notes", {"title": "Tar"}),
        *(twin.patch(f"/notes/{n}", {"title": "Wax"}) for n in (13, 11)),
    )
    assert [served(answer)["modify_index"] for answer in answers] == [45, 46, 47]


def test_a_number_below_one_that_is_held_is_no_revision(twin_from):
    app = notes(modify_index=[31, 44, 38])
    app.update(11, {"title": "Oil it again"}, modify_index=35)
    assert refusal(twin_from(app).patch("/notes/13", {"title": "Wax"}))


def test_an_increment_goes_with_the_member_that_caused_it(twin_from):
    app = notes(edits=[3, 8, 1], pinned=[False] * 3)
    app.update(11, {"title": "Oil it again"}, edits=4)
    app.update(12, {"pinned": True})
    twin = twin_from(app)
    assert [
        served(twin.patch("/notes/13", sent))["edits"] for sent in ({"pinned": True}, {"title": "Wax"})
    ] == [1, 2]


def test_an_action_recorded_both_ways_is_a_toggle(twin_from):
    app = notes(starred=[False, False, True])
    app.act(11, "star", starred=True)
    app.act(11, "star", starred=False)
    twin = twin_from(app)
    assert [served(twin.post("/notes/13/star"))["starred"] for _ in range(3)] == [False, True, False]


def test_an_action_recorded_one_way_is_inferred_only_from_where_it_started(twin_from):
    app = notes(starred=[False, False, True])
    app.act(11, "star", starred=True)
    twin = twin_from(app, infer=True)
    answer = twin.post("/notes/12/star")
    assert (answer.source, answer.body["starred"]) == ("inferred", True)
    assert refusal(twin.post("/notes/13/star"))


def test_a_put_clears_what_it_leaves_out(twin_from):
    app = notes(remark=["Stiff", "Damp", None])
    app.update(11, {"title": "Oil it again"}, method="PUT", remark=None)
    assert served(twin_from(app).put("/notes/12", {"title": "Wax"}))["remark"] is None


def with_sizes():
    app = notes(size=[130, 877, 402])
    for id, size in [(11, 512), (12, 95)]:
        sent = {"title": f"Paint mast {id * 3}"}
        app.update(id, sent, size=size, answer={"id": id} | sent)
    return app


def test_a_field_that_no_rule_explains_is_unknown_after_the_write(twin_from):
    twin = twin_from(with_sizes())
    assert served(twin.patch("/notes/13", {"title": "Wax"})) == {"id": 13, "title": "Wax"}
    assert refusal(twin.get("/notes/13")) and refusal(twin.get("/notes"))
    assert served(twin.get("/notes/12"))["size"] == 877


def test_a_write_whose_answer_shows_that_field_is_withheld(twin_from):
    app = notes(size=[130, 877, 402])
    app.update(11, {"title": "Oil it again"}, size=512)
    assert refusal(twin_from(app).patch("/notes/13", {"title": "Wax"})) == "write-withheld"


def read_singly(*locks):
    app, rows = Recording(), [{"id": id, "title": f"Note {id * 7}"} for id in range(11, 16)]
    app.get("/notes", rows)
    for row, locked in zip(rows, locks, strict=False):
        app.get(f"/notes/{row['id']}", row | {"locked": locked})
    return app


def test_a_field_that_three_entities_agree_on_holds_for_the_rest(twin_from):
    assert served(twin_from(read_singly(False, False, False)).get("/notes/15"))["locked"] is False


def test_a_field_that_differs_is_not_known(twin_from):
    assert refusal(twin_from(read_singly(False, False, True, False)).get("/notes/15")) == "unknown-value"


def test_with_two_witnesses_it_is_an_inference(twin_from):
    assert refusal(twin_from(read_singly(True, True)).get("/notes/15"))
    assert twin_from(read_singly(True, True), infer=True).get("/notes/15").source == "inferred"


def test_an_id_keeps_its_prefix(twin_from):
    app = Shelf("/charges", *({"id": f"ch_{n}Fq2Lm8Zx{n}Tb5Wd1Ke", "cents": 100 * n} for n in (1, 2, 3)))
    app.create({"cents": 950}, id="ch_7Hs4Np9Vy3Rc6Jg0Au")
    id = served(twin_from(app).post("/charges", {"cents": 5}))["id"]
    assert id.startswith("ch_") and len(id) == 21 and id not in app.rows


def loans():
    app = notes(state=("open", "open", "lost"), reason=(None, None, None))
    app.rows[11] |= {"state": "renewed", "reason": "Slow reader"}
    app.add("POST /notes/11/renew", {"reason": "Slow reader"}, app.rows[11])
    app.look(11)
    return app


def test_an_action_with_a_body_moves_a_status_on_from_where_the_recorded_one_stood(twin_from):
    twin = twin_from(loans())
    renewed = served(twin.post("/notes/12/renew", {"reason": "At sea"}))
    assert (renewed["state"], renewed["reason"]) == ("renewed", "At sea")
    assert refusal(twin.post("/notes/13/renew", {"reason": "At sea"}))


def test_a_copy_takes_its_fields_from_the_entity_that_the_path_names(twin_from):
    app = notes(pages=(4, 9, 2))
    for id, original in ((14, 11), (15, 12)):
        app.rows[id] = app.rows[original] | {"id": id, "title": app.rows[original]["title"] + " (Copy)"}
        app.add(f"POST /notes/{original}/copy", answer=app.rows[id], status=201)
        app.look(id)
    assert served(twin_from(app).post("/notes/13/copy")) == {
        "id": 14,
        "title": "Splice a line (Copy)",
        "pages": 2,
    }


def test_an_action_with_a_body_raises_a_flag_that_it_once_found_raised(twin_from):
    app = notes(flagged=(False,) * 3, reason=("",) * 3)
    for id, reason in ((11, "Wrong price"), (12, "Sold already"), (11, "No photo")):
        app.rows[id] |= {"flagged": True, "reason": reason}
        app.add(f"POST /notes/{id}/flag", {"reason": reason}, app.rows[id])
        app.look(id)
    flagged = served(twin_from(app).post("/notes/13/flag", {"reason": "Listed twice"}))
    assert (flagged["flagged"], flagged["reason"]) == (True, "Listed twice")


def test_an_action_clears_a_text_whatever_it_was(twin_from):
    app = notes(hold=("Unpaid", "Damaged", "Lost"))
    app.act(11, "release", hold=None)
    assert served(twin_from(app).post("/notes/13/release"))["hold"] is None


def test_an_action_that_another_undoes_is_no_toggle(twin_from):
    app = notes(locked=(False,) * 3)
    app.act(11, "lock", locked=True)
    app.act(11, "unlock", locked=False)
    assert served(twin_from(app).post("/notes/12/lock"))["locked"] is True


def test_a_clock_that_the_other_updates_move_is_moved_by_one_that_came_too_soon_to_tell(twin_from):
    app = notes(state=("open",) * 3, updated=LONG_AGO)
    app.update(11, {"title": "Tar"}, updated=app.now, look=False)
    app.wait(-6.5)
    app.act(11, "close", state="closed")
    assert served(twin_from(app).post("/notes/12/close"))["updated"] > LONG_AGO[2]
