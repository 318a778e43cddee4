"""Writes to several entities, or to none."""

from dialogues import Shelf, ids, notes, refusal, served


def chores():
    states = ("done", "todo", "done", "late", "late", "todo")
    return Shelf(
        "/chores", *({"id": 11 + n, "title": f"Chore {n}", "state": state} for n, state in enumerate(states))
    )


def chores_deleted_by_state(*gone):
    app = chores()
    for state in ("done", "late"):
        app.get(f"/chores?state={state}", [row for row in app.rows.values() if row["state"] == state])
    app.add("DELETE /chores?state=done")
    for id in gone:
        del app.rows[id]
    app.look(*gone)
    return app


def test_a_delete_by_filter_removes_what_the_list_would_show(twin_from):
    twin = twin_from(chores_deleted_by_state(11, 13))
    assert twin.delete("/chores?state=late").status == 204
    assert ids(twin.get("/chores")) == [11, 12, 13, 16]


def test_a_delete_that_spared_a_match_is_withheld(twin_from):
    assert refusal(twin_from(chores_deleted_by_state(11)).delete("/chores?state=late")) == "write-withheld"


def test_a_delete_with_no_filter_is_refused(twin_from):
    assert refusal(twin_from(chores_deleted_by_state(11, 13)).delete("/chores")) == "query-not-accepted"


def test_a_bulk_answer_may_come_in_the_order_of_the_list(twin_from):
    app = notes()
    edits = [{"id": 13, "title": "Tar"}, {"id": 11, "title": "Wax"}]
    app.rows |= {edit["id"]: edit for edit in edits}
    app.add("PATCH /notes", edits, edits[::-1])
    app.look(11, 13)
    assert ids(twin_from(app).patch("/notes", [{"id": 12, "title": "A"}, {"id": 11, "title": "B"}])) == [
        11,
        12,
    ]


def test_a_second_delete_that_succeeds_is_the_answer_for_a_missing_entity(twin_from):
    app = notes()
    app.delete(11)
    app.add("DELETE /notes/11")
    twin = twin_from(app)
    assert [twin.delete("/notes/12").status for _ in range(2)] == [204, 204]
    assert ids(twin.get("/notes")) == [11, 13]


def test_an_argument_that_turns_a_list_into_sums_does_not_cost_the_list(twin_from):
    app = notes()
    app.get("/notes?aggregate=count", [{"count": 3}])
    app.delete(11)
    twin = twin_from(app)
    assert twin.get("/notes?aggregate=count").source == "recording"
    served(twin.delete("/notes/12"))
    assert ids(twin.get("/notes")) == [11, 13]
    assert refusal(twin.get("/notes?aggregate=count"))


def test_a_bulk_route_under_a_parent_makes_children(twin_from):
    projects = Shelf("/projects", {"id": 7, "name": "Quay"}, {"id": 8, "name": "Lock"})
    tasks = Shelf("/projects/7/tasks", {"id": 21, "title": "Oil"}, within=projects)
    made = [{"id": 22, "title": "Tar"}, {"id": 23, "title": "Wax"}]
    tasks.rows |= {each["id"]: each for each in made}
    tasks.add("POST /projects/7/tasks/bulk", [{"title": each["title"]} for each in made], made, 201)
    tasks.look(22)
    twin = twin_from(tasks)
    assert ids(twin.get("/projects/7/tasks")) == [21]
    served(twin.post("/projects/7/tasks/bulk", [{"title": "Caulk"}]))
    assert served(twin.get("/projects/7/tasks"))[-1] == {"id": 22, "title": "Caulk"}


def test_an_entity_that_an_earlier_list_lacked_was_not_there_at_the_start(twin_from):
    app = notes()
    app.add("POST /imports", {"file": "notes.csv"}, {"accepted": True}, 202)
    app.rows[14] = {"id": 14, "title": "Tar"}
    app.look(14)
    assert ids(twin_from(app).get("/notes")) == [11, 12, 13]


def test_an_array_of_names_makes_one_entity_for_each(twin_from):
    app = Shelf("/crew", *({"name": name, "admin": False} for name in ("ines", "jonas")), key="name")
    made = [{"name": name, "admin": False} for name in ("marta", "olaf")]
    app.rows |= {each["name"]: each for each in made}
    app.add("POST /crew", {"names": ["marta", "olaf"]}, made, 201)
    app.look("marta")
    twin = twin_from(app)
    assert len(served(twin.post("/crew", {"names": ["eva", "finn", "gus"]}))) == 3
    assert served(twin.get("/crew/finn")) == {"name": "finn", "admin": False}


def test_an_id_that_names_nothing_is_passed_over_only_by_inference(twin_from):
    app = notes()
    del app.rows[11]
    app.add("DELETE /notes", {"ids": [11]}, {"result": "ok"})
    app.look(11)
    assert twin_from(app).delete("/notes", {"ids": [12, 99]}).status == 501
    twin = twin_from(app, infer=True)
    assert twin.delete("/notes", {"ids": [12, 99]}).source == "inferred"
    assert [row["id"] for row in twin.get("/notes").body] == [11, 13]


def inserted_one_by_one(*options):
    app = notes()
    for id, title, echo in zip((14, 15, 16), ("Tar", "Rig", "Caulk"), options, strict=True):
        app.rows[id] = {"id": id, "title": title}
        app.add("POST /notes", {"items": [{"title": title}], "echo": echo}, {"items": [app.rows[id]]}, 201)
        app.look(id)
    return app


def test_an_array_beside_an_option_holds_any_number_of_new_entities(twin_from):
    twin = twin_from(inserted_one_by_one(True, True, True))
    made = served(twin.post("/notes", {"items": [{"title": "Wax"}, {"title": "Mop"}], "echo": True}))
    assert made == {"items": [{"id": 14, "title": "Wax"}, {"id": 15, "title": "Mop"}]}
    assert refusal(twin.post("/notes", {"items": [{"title": "Oar"}], "echo": False})) == "member-not-accepted"


def test_an_array_beside_a_member_that_varies_holds_one_entity(twin_from):
    twin = twin_from(inserted_one_by_one(True, False, True))
    assert twin.post("/notes", {"items": [{"title": "Wax"}, {"title": "Mop"}], "echo": True}).status == 501


def test_a_rejected_bulk_call_with_one_element_gives_the_error_for_such_calls_only(twin_from):
    app, error = inserted_one_by_one(True, True, True), {"errors": [{"title": "is required"}]}
    app.add("POST /notes", {"items": [{}], "echo": True}, error, 422)
    twin = twin_from(app)
    assert twin.post("/notes", {"items": [{}], "echo": True}).body == error
    answer = twin.post("/notes", {"items": [{"title": "Wax"}, {}], "echo": True})
    assert (answer.status, refusal(answer)) == (422, "value-not-accepted")
