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


def test_a_delete_by_filter_removes_what_the_list_would_show(full):
    twin = full(chores_deleted_by_state(11, 13))
    assert twin.delete("/chores?state=late").status == 204
    assert ids(twin.get("/chores")) == [11, 12, 13, 16]


def test_a_delete_that_spared_a_match_is_withheld(full):
    assert refusal(full(chores_deleted_by_state(11)).delete("/chores?state=late")) == "write-withheld"


def test_a_delete_with_no_filter_is_refused(full):
    assert refusal(full(chores_deleted_by_state(11, 13)).delete("/chores")) == "query-not-accepted"


def test_a_bulk_answer_may_come_in_the_order_of_the_list(full):
    app = notes()
    edits = [{"id": 13, "title": "Tar"}, {"id": 11, "title": "Wax"}]
    app.rows |= {edit["id"]: edit for edit in edits}
    app.add("PATCH /notes", edits, edits[::-1])
    app.look(11, 13)
    assert ids(full(app).patch("/notes", [{"id": 12, "title": "A"}, {"id": 11, "title": "B"}])) == [11, 12]


def test_a_second_delete_that_succeeds_is_the_answer_for_a_missing_entity(full):
    app = notes()
    app.delete(11)
    app.add("DELETE /notes/11")
    twin = full(app)
    assert [twin.delete("/notes/12").status for _ in range(2)] == [204, 204]
    assert ids(twin.get("/notes")) == [11, 13]


def test_an_argument_that_turns_a_list_into_sums_does_not_cost_the_list(full):
    app = notes()
    app.get("/notes?aggregate=count", [{"count": 3}])
    app.delete(11)
    twin = full(app)
    assert twin.get("/notes?aggregate=count").source == "recording"
    served(twin.delete("/notes/12"))
    assert ids(twin.get("/notes")) == [11, 13]
    assert refusal(twin.get("/notes?aggregate=count"))
