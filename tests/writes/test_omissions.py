"""What is inferred for a member that every recorded call sent, when a call leaves it out."""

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
