"""What becomes of a member that every recorded call sent, when a call leaves it out."""

from dialogues import Recording, Shelf, notes, refusal, served


def inferred(answer):
    assert answer.ok and answer.source == "inferred", answer
    return answer.body


def labelled(word):
    return {"value": word, "label": word.capitalize()}


def notes_with_stages():
    app = notes(stage=[labelled(word) for word in ("done", "done", "draft")], memo=("", "Wet", "Dry"))
    for id, word in ((14, "done"), (15, "draft")):
        sent = {"title": f"Tar {id}", "stage": word, "memo": f"Memo {id}"}
        app.create(sent, id=id, stage=labelled(word))
    return app


def test_a_word_that_is_left_out_is_the_first_state(twin_from):
    made = served(twin_from(notes_with_stages()).post("/notes", {"title": "Wax"}))
    assert made == {"id": 14, "title": "Wax", "stage": labelled("draft"), "memo": ""}


def test_a_title_has_no_default(twin_from):
    twin = twin_from(notes_with_stages(), infer=True)
    assert refusal(twin.post("/notes", {"stage": "done", "memo": "Oily"})) == "member-missing"


def test_a_nested_member_takes_the_blank_of_the_application(twin_from):
    app = notes(by=[{"port": n * 4, "sign": f"Hand {n}"} for n in "abc"], memo=(None, "A", "B"))
    for id, port in ((14, "Leith"), (15, "Oban")):
        by = {"port": port, "sign": f"Hand {id}"}
        app.create({"title": f"Tar {id}", "by": by}, id=id, memo=None, by=by | {"port": port.lower()})
    made = inferred(twin_from(app, infer=True).post("/notes", {"title": "Wax", "by": {"port": "Wick"}}))
    assert made["by"] == {"port": "wick", "sign": None}


def test_a_store_that_shows_no_blanks_keeps_just_what_it_is_sent(twin_from):
    app = notes(pages=(3, 5, 8))
    app.create({"title": "Tar", "pages": 13}, id=14)
    assert inferred(twin_from(app, infer=True).post("/notes", {"title": "Wax"})) == {"id": 14, "title": "Wax"}


def test_a_position_has_no_default(twin_from):
    app = notes(position=(3, 5, 8), memo=(None, "A", "B"))
    app.create({"title": "Tar", "position": 13}, id=14, memo=None)
    assert refusal(twin_from(app, infer=True).post("/notes", {"title": "Wax"})) == "member-missing"


def test_a_document_that_is_replaced_gets_back_the_settings_that_it_started_with(twin_from):
    app = Recording()
    app.get("/alarm", {"bell": {"tone": 440, "loud": False}, "lamp": {"watts": 5}, "memo": ""})
    for tone, watts in ((500, 7), (600, 9)):
        sent = {"bell": {"tone": tone, "loud": True}, "lamp": {"watts": watts}}
        app.add("PUT /alarm", sent, sent | {"memo": ""})
        app.get("/alarm", sent | {"memo": ""})
    assert inferred(twin_from(app, infer=True).put("/alarm", {"lamp": {"watts": 3}}))["bell"] == {
        "tone": 440,
        "loud": False,
    }


def test_a_put_that_kept_one_field_is_taken_to_keep_the_others(twin_from):
    app = Shelf("/notes", {"id": 11, "title": "Oil", "memo": "Wet"}, {"id": 12, "title": "Rig", "memo": ""})
    app.create({"title": "Tar", "memo": "Sticky"}, id=13)
    app.update(13, {"title": "Wax"}, method="PUT")
    changed = inferred(twin_from(app, infer=True).put("/notes/11", {"memo": "Dry"}))
    assert changed == {"id": 11, "title": "Oil", "memo": "Dry"}


def test_a_create_without_its_address_is_neither_rejected_nor_inferred(twin_from):
    app = notes(email=("ada@example.org", "bo@example.org", "cy@example.org"))
    app.create({"title": "Tar", "email": "di@example.org"}, id=14)
    assert twin_from(app).post("/notes", {"title": "Wax"}).status == 501
    answer = twin_from(app, infer=True).post("/notes", {"title": "Wax"})
    assert (refusal(answer), answer.status) == ("member-missing", 501)


def hives(*, frames=(1, 1, 4, 1)):
    rows = (
        {"id": 21 + n, "name": f"Hive {n}", "frames": count, "queen": None, "notes": f"Calm {n}"}
        for n, count in enumerate(frames)
    )
    app = Shelf("/hives", *rows)
    for id in (25, 26):
        sent = {"name": f"Hive {id}", "frames": id - 18, "queen": {"en": f"Bess {id}"}, "notes": f"New {id}"}
        app.create(sent, id=id)
    return app


def test_a_create_defaults_to_the_blank_or_the_value_that_most_entities_hold(twin_from):
    twin = twin_from(hives())
    made = {"id": 25, "name": "Eaves", "frames": 1, "queen": None, "notes": None}
    assert served(twin.post("/hives", {"name": "Eaves"})) == served(twin.get("/hives"))[-1] == made


def test_a_value_that_few_entities_share_is_a_default_only_by_inference(twin_from):
    app = hives(frames=(6, 9, 6, 4))
    assert refusal(twin_from(app).post("/hives", {"name": "Eaves"})) == "member-missing"
    assert inferred(twin_from(app, infer=True).post("/hives", {"name": "Eaves"}))["frames"] == 6


def test_a_recorded_rejection_outweighs_a_default(twin_from):
    app = hives()
    app.add(
        "POST /hives", {"name": "Bare", "queen": None, "notes": "x"}, {"error": "frames is required"}, 422
    )
    assert twin_from(app, infer=True).post("/hives", {"name": "Eaves"}).status == 422


def test_a_put_may_leave_out_a_member_where_keeping_and_resetting_agree(twin_from):
    app = hives()
    whole = {"name": "Gable", "frames": 3, "queen": None, "notes": "Swarmed"}
    app.update(25, whole, method="PUT")
    twin, sent = twin_from(app), {"name": "Porch", "queen": None, "notes": "Quiet"}
    assert served(twin.put("/hives/21", sent))["frames"] == 1
    assert refusal(twin.put("/hives/23", sent)) == "member-missing"


def test_a_put_that_was_seen_to_keep_a_field_keeps_another(twin_from):
    app = hives()
    app.update(25, {"name": "Gable", "frames": 3}, method="PUT")
    assert served(twin_from(app).put("/hives/23", {"name": "Porch"}))["frames"] == 4


def test_a_put_that_was_seen_to_clear_a_field_resets_another(twin_from):
    app = hives()
    app.update(25, {"name": "Gable", "frames": 3}, method="PUT", queen=None, notes=None)
    app.update(26, {"name": "Ridge", "frames": 5}, method="PUT", queen=None, notes=None)
    assert served(twin_from(app).put("/hives/23", {"name": "Porch"}))["frames"] == 1


def test_null_is_taken_where_the_application_has_nulls_and_no_empty_texts(twin_from):
    app = notes(pages=(3, 5, 8), memo=(None, "Wet", "Dry"))
    app.update(11, {"title": "Oil", "pages": 4})
    twin = twin_from(app)
    assert served(twin.patch("/notes/12", {"pages": None}))["pages"] is None
    assert refusal(twin.patch("/notes/12", {"title": None})) == "wrong-type"


def test_a_status_that_can_be_cleared_may_still_start_as_a_word(twin_from):
    held = enumerate(("Todo", None, "Done", "Todo", "Doing"), 11)
    app = Shelf("/cards", *({"id": id, "title": f"Card {id}", "status": status} for id, status in held))
    app.create({"title": "Tar", "status": "Doing"}, id=16)
    app.create({"title": "Oil", "status": "Done"}, id=17)
    assert refusal(twin_from(app).post("/cards", {"title": "Wax"})) == "member-missing"
    assert inferred(twin_from(app, infer=True).post("/cards", {"title": "Wax"}))["status"] == "Todo"


def test_a_number_that_only_a_few_entities_share_is_a_default_only_by_inference(twin_from):
    held = enumerate((18, 1, 15, 9, 1, 22), 11)
    app = Shelf("/cards", *({"id": id, "title": f"Card {id}", "effort": n, "memo": ""} for id, n in held))
    app.create({"title": "Tar", "effort": 12}, id=17, memo="")
    app.create({"title": "Oil", "effort": 24}, id=18, memo="")
    assert refusal(twin_from(app).post("/cards", {"title": "Wax"})) == "member-missing"
