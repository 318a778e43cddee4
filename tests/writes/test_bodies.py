"""Bodies that are not one plain object."""

from dialogues import Shelf, ids, notes, refusal, served


def wrapped(row):
    return {"notes": [row]}


def notes_in_arrays_of_one():
    app = notes(pinned=(False, True, False), item=wrapped, listing=lambda rows: {"notes": rows})
    for id, title in ((14, "Tar"), (15, "Wax")):
        app.rows[id] = {"id": id, "title": title, "pinned": False}
        app.add("POST /notes", wrapped({"title": title}), wrapped(app.rows[id]), 201)
        app.look(id)
    for id, change in ((11, {"title": "Oil"}), (12, {"pinned": False})):
        app.rows[id] |= change
        app.add(f"PUT /notes/{id}", wrapped(change), wrapped(app.rows[id]))
        app.look(id)
    return app


def test_an_array_of_one_is_learned_as_its_object(twin_from):
    twin = twin_from(notes_in_arrays_of_one())
    assert served(twin.post("/notes", wrapped({"title": "Rig"}))) == wrapped(
        {"id": 14, "title": "Rig", "pinned": False}
    )
    assert served(twin.put("/notes/14", wrapped({"pinned": True})))["notes"][0]["pinned"] is True


def test_a_second_object_in_that_array_is_refused(twin_from):
    twin = twin_from(notes_in_arrays_of_one())
    assert refusal(twin.post("/notes", {"notes": [{"title": "A"}, {"title": "B"}]})) == "body-not-accepted"


def notes_made_in_bulk():
    app = notes()
    made = [{"id": 14, "title": "Tar"}, {"id": 15, "title": "Wax"}]
    app.rows |= {row["id"]: row for row in made}
    app.add("POST /notes", [{"title": row["title"]} for row in made], made, 201)
    app.look(14, 15)
    return app


def test_an_array_of_objects_creates_one_entity_each(twin_from):
    twin = twin_from(notes_made_in_bulk())
    assert ids(twin.post("/notes", [{"title": "A"}, {"title": "B"}, {"title": "C"}])) == [14, 15, 16]
    assert ids(twin.get("/notes")) == [11, 12, 13, 14, 15, 16]


def test_a_bulk_create_with_one_bad_element_makes_nothing(twin_from):
    twin = twin_from(notes_made_in_bulk())
    assert refusal(twin.post("/notes", [{"title": "A"}, {"colour": "red"}]))
    assert ids(twin.get("/notes")) == [11, 12, 13]


def notes_edited_in_a_batch():
    app = notes()
    app.update(11, {"title": "Oil"})
    edits = {12: "Tar", 13: "Wax"}
    for id, title in edits.items():
        app.rows[id]["title"] = title
    requests = [
        {"method": "PATCH", "path": f"/notes/{id}", "body": {"title": title}} for id, title in edits.items()
    ]
    app.add(
        "POST /batch",
        {"requests": requests},
        {"responses": [{"status": 200, "body": app.rows[id]} for id in edits]},
    )
    app.look(12, 13)
    return app


def test_a_batch_answers_each_of_its_calls_in_turn(twin_from):
    twin = twin_from(notes_edited_in_a_batch())
    requests = [{"method": "PATCH", "path": "/notes/11", "body": {"title": "Rig"}}, {"path": "/notes/11"}]
    answer = {"status": 200, "body": {"id": 11, "title": "Rig"}}
    assert served(twin.post("/batch", {"requests": requests})) == {"responses": [answer, answer]}


def test_a_batch_with_one_unknown_call_changes_nothing(twin_from):
    twin = twin_from(notes_edited_in_a_batch())
    requests = [{"method": "PATCH", "path": "/notes/11", "body": {"title": "Rig"}}, {"path": "/tides"}]
    assert refusal(twin.post("/batch", {"requests": requests})) == "no-route"


def test_an_array_of_links_with_statuses_is_no_batch(twin_from):
    app = notes()
    app.add("POST /check", {"links": [{"url": "/notes/11", "depth": 2}]}, {"results": [{"status": 200}]})
    assert twin_from(app).verdict("POST /check").reason == "no-state-target"


def test_a_form_sends_text_and_the_entity_holds_a_number(twin_from):
    app = notes(pages=(3, 5, 8))
    app.create({"title": "Tar", "pages": "21"}, id=14, pages=21)
    app.create({"title": "Wax", "pages": "34"}, id=15, pages=34)
    assert served(twin_from(app).post("/notes", {"title": "Rig", "pages": "55"}))["pages"] == 55


def test_a_write_may_answer_in_plain_text(twin_from):
    app = notes()
    for id in (11, 12):
        app.update(id, {"title": f"Chore {id}"}, answer="ok")
    twin = twin_from(app)
    assert served(twin.patch("/notes/13", {"title": "Rig"})) == "ok"
    assert served(twin.get("/notes/13"))["title"] == "Rig"


def notes_in_a_batch_without_statuses():
    app = notes()
    app.update(11, {"title": "Oil"}, answer={"id": 11})
    app.rows[12]["title"] = "Tar"
    requests = [{"method": "PATCH", "path": "/notes/12", "body": {"title": "Tar"}}]
    app.add("POST /batch", {"requests": requests}, [{"success": {"id": 12}}])
    app.look(12)
    return app


def test_a_batch_may_answer_without_statuses(twin_from):
    twin = twin_from(notes_in_a_batch_without_statuses(), infer=True)
    edit = {"method": "PATCH", "path": "/notes/13", "body": {"title": "Rig"}}
    assert served(twin.post("/batch", {"requests": [edit]})) == [{"success": {"id": 13}}]
    assert refusal(twin.post("/batch", {"requests": [edit | {"path": "/notes/99"}]}))


def test_a_field_that_is_sent_back_unchanged_is_let_pass_by_inference(twin_from):
    app = notes()
    app.update(11, {"title": "Oil"})
    assert refusal(twin_from(app).patch("/notes/12", {"id": 12, "title": "Rig"})) == "member-not-accepted"
    twin = twin_from(app, infer=True)
    assert twin.patch("/notes/12", {"id": 12, "title": "Rig"}).body == {"id": 12, "title": "Rig"}
    assert refusal(twin.patch("/notes/12", {"id": 40, "title": "Rig"})) == "member-not-accepted"


def test_another_remark_is_inferred_to_have_no_effect_either(twin_from):
    app = notes()
    app.update(11, {"title": "Oil", "why": "It was too long"}, drop=["why"])
    sent = {"title": "Rig", "why": "A slip of the pen"}
    assert refusal(twin_from(app).patch("/notes/12", sent)) == "value-not-accepted"
    assert twin_from(app, infer=True).patch("/notes/12", sent).source == "inferred"


def test_a_delete_that_names_its_entity_in_the_body_may_leave_a_mark(twin_from):
    app = notes(stage=["active"] * 3)
    for id in (11, 12):
        app.rows[id]["stage"] = "deleted"
        app.add("POST /notes/delete", {"id": id}, {})
        app.look(id)
    twin = twin_from(app)
    served(twin.post("/notes/delete", {"id": 13}))
    assert served(twin.get("/notes/13"))["stage"] == "deleted"


def test_an_update_may_answer_with_just_its_id(twin_from):
    app = notes()
    for id in (11, 12):
        app.update(id, {"title": f"Tar {id}"}, answer=id)
    assert served(twin_from(app).patch("/notes/13", {"title": "Wax"})) == 13


def test_a_body_that_joins_an_array_must_have_the_recorded_members(twin_from):
    app, held = Shelf("/crews", {"id": 21, "name": "Dawn"}), [{"hail": "Ahoy there", "loud": True}]
    app.get("/crews/21/calls", held)
    for call in ({"hail": "All hands", "loud": False}, {"hail": "Stand by", "loud": True}):
        app.add("POST /crews/21/calls", call)
        held.append(call)
        app.get("/crews/21/calls", held)
    twin = twin_from(app)
    assert twin.post("/crews/21/calls", {"hail": "Belay that", "loud": False}).ok
    assert refusal(twin.post("/crews/21/calls", {"other": 1})) == "member-missing"
