"""Values that depend on whether something is empty, changed, or done already."""

from dialogues import LONG_AGO, ids, notes, refusal, served


def notes_stamped_on_change():
    app = notes(updated_at=LONG_AGO)
    app.update(11, {"title": "Oil"}, updated_at=app.now)
    app.update(12, {"title": app.rows[12]["title"]})
    return app


def test_a_clock_moves_only_when_the_update_changes_something(twin_from):
    twin = twin_from(notes_stamped_on_change())
    assert served(twin.patch("/notes/13", {"title": "Splice a line"}))["updated_at"] == LONG_AGO[2]
    assert served(twin.patch("/notes/13", {"title": "Tar"}))["updated_at"] > LONG_AGO[2]


def test_a_clock_that_also_stayed_after_a_real_change_is_not_explained(twin_from):
    app = notes_stamped_on_change()
    app.update(13, {"title": "Wax"})
    assert refusal(twin_from(app).patch("/notes/12", {"title": "Tar"}))


def notes_whose_blank_remark_is(stored):
    app = notes(remark=("Stiff", "Damp", "Frayed"))
    app.update(11, {"remark": "Oiled"})
    app.update(12, {"remark": "Dried"})
    app.update(11, {"remark": ""}, remark=stored)
    return app


def test_a_blank_may_be_stored_as_null(twin_from):
    twin = twin_from(notes_whose_blank_remark_is(None))
    assert served(twin.patch("/notes/13", {"remark": ""}))["remark"] is None
    assert served(twin.patch("/notes/13", {"remark": "New"}))["remark"] == "New"


def test_a_blank_may_be_ignored(twin_from):
    twin = twin_from(notes_whose_blank_remark_is("Oiled"))
    assert served(twin.patch("/notes/13", {"remark": ""}))["remark"] == "Frayed"


def test_a_count_follows_the_length_of_its_array(twin_from):
    app = notes(tags=(["a"], ["b", "a"], []), tag_count=(1, 2, 0))
    app.update(11, {"tags": ["c", "a"]}, tag_count=2)
    assert served(twin_from(app).patch("/notes/13", {"tags": ["z", "x", "y"]}))["tag_count"] == 3


def test_a_number_that_only_happens_to_be_a_length_stays(twin_from):
    app = notes(tags=(["a"], ["b", "a"], []), priority=(1, 2, 0))
    app.update(11, {"tags": ["c"]})
    assert served(twin_from(app).patch("/notes/12", {"tags": ["z"]}))["priority"] == 2


def test_a_second_soft_delete_is_in_doubt(twin_from):
    app = notes(state=("live", "live", "live"))
    app.rows[11]["state"] = "trash"
    app.add("DELETE /notes/11", answer=app.rows[11])
    app.look(11)
    twin = twin_from(app)
    assert served(twin.delete("/notes/12"))["state"] == "trash"
    assert refusal(twin.delete("/notes/12")) == "in-doubt"


def test_a_link_holds_the_new_token_and_not_another(twin_from):
    app = notes(id=("a1f0c3d2e4b5a6978899aabb", "b2e1d4c3f5a6b7988990bbcc", "c3d2e5f4a6b7c8099001ccdd"))
    for id in ("d4c3f6a5b7c8d9100112ddee", "e5b4a7f6c8d9e0211223eeff"):
        app.rows[id] = {"id": id, "title": f"Chore {id[0]}"}
        headers = {"location": f"https://app.example/notes/{id}/"}
        app.add("POST /notes", {"title": app.rows[id]["title"]}, app.rows[id], 201, headers=headers)
        app.look(id)
    twin = twin_from(app)
    made = twin.post("/notes", {"title": "Tar"})
    assert made.headers["location"] == f"https://app.example/notes/{ids(twin.get('/notes'))[-1]}/"


def test_a_sent_member_is_echoed_though_a_template_fits_too(twin_from):
    app = notes(slug=("oil", "flares", "line"), remark=("Stiff", "Damp", "Frayed"))
    for id in (11, 12):
        app.update(id, {"remark": f"Left {app.rows[id]['slug']}"})
        app.update(id, {"title": f"Chore {id}"})
    assert served(twin_from(app).patch("/notes/13", {"remark": "Settled in"}))["remark"] == "Settled in"


def test_held_entities_tell_which_of_two_words_sets_a_clock(twin_from):
    app = notes(state=("sent", "sent", "draft"), starred=(False, True, True), posted=(*LONG_AGO[:2], None))
    app.create({"title": "Tar", "state": "draft", "starred": False}, id=14, posted=None)
    app.create({"title": "Rig", "state": "sent", "starred": True}, id=15, posted=app.now)
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "Wax", "state": "draft", "starred": True}))["posted"] is None
    assert served(twin.post("/notes", {"title": "Oil", "state": "sent", "starred": False}))["posted"]
