"""A few calls that no rule explains cost the calls like them, and no others."""

import pytest
from dialogues import Shelf, notes, refusal, served

NAMES = ("Tar", "Pitch the seams", "Oakum", "New halyard", "Bilge pump", "Reef knots")
LONG = "Rope " * 30 + "end"


def with_one_long_title(**options):
    app = notes(done=(False, True, False))
    for id, title in enumerate(NAMES, 14):
        app.create({"title": title}, id=id, done=False, **{name: make(id) for name, make in options.items()})
    app.create(
        {"title": LONG},
        id=20,
        done=False,
        title="Too long",
        **{name: make(20) for name, make in options.items()},
    )
    return app


def test_an_ordinary_call_is_served_though_an_odd_one_is_unexplained(twin_from):
    twin = twin_from(with_one_long_title())
    assert served(twin.post("/notes", {"title": "Wax"}))["title"] == "Wax"


@pytest.mark.parametrize("infer", [False, True])
def test_a_call_like_the_odd_one_is_refused(twin_from, infer):
    twin = twin_from(with_one_long_title(), infer=infer)
    assert refusal(twin.post("/notes", {"title": "Sail " * 40 + "end"})) == "unknown-value"


def test_if_the_answer_does_not_need_the_cell_only_its_reads_are_refused(twin_from):
    twin = twin_from(with_one_long_title(answer=lambda id: {"id": id}))
    id = served(twin.post("/notes", {"title": "Sail " * 40 + "end"}))["id"]
    assert refusal(twin.get(f"/notes/{id}")) == "unknown-value"
    assert served(twin.get("/notes/11"))["id"] == 11


def test_an_odd_call_that_looks_like_the_others_puts_them_all_in_doubt(twin_from):
    app = notes()
    for id, title in enumerate(NAMES, 14):
        app.create({"title": title}, id=id)
    app.create({"title": "Caulk"}, id=20, title="Zq81")
    assert twin_from(app).post("/notes", {"title": "Wax"}).status == 501


def test_one_odd_call_among_very_many_costs_only_itself(twin_from):
    app = notes()
    for id in range(14, 34):
        app.create({"title": f"{NAMES[id % 6]} {'and more ' * (id // 6)}rope"}, id=id, look=id > 30)
    app.create({"title": "Coil"}, id=34, title="Zq81")
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "Wax"}))["title"] == "Wax"
    assert refusal(twin.post("/notes", {"title": "Coil"})) == "in-doubt"


def test_a_rule_is_kept_within_the_range_where_it_held(twin_from):
    app = notes(metres=(12, 40, 7), spool=("S1", "S1", "S1"))
    spools = {5: "S1", 30: "S1", 18: "S1", 44: "S1", 9: "S1", 21: "S1", 310: "Q9", 720: "B4"}
    for id, (metres, spool) in enumerate(spools.items(), 14):
        app.create({"title": NAMES[id % 6] + "s" * (id // 20), "metres": metres}, id=id, spool=spool)
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "Wax", "metres": 25}))["spool"] == "S1"
    assert refusal(twin.post("/notes", {"title": "Wax", "metres": 100})) == "unknown-value"


def test_an_edit_is_not_blamed_for_a_change_that_it_is_only_the_first_to_show(twin_from):
    app = notes(stage=("new", "new", "new"))
    app.update(11, {"title": "Tar"})
    app.update(12, {"title": "Pitch"})
    jobs = Shelf("/jobs", {"id": 71, "note": 11}, within=app)
    for job, note, stage in ((72, 12, "Q7"), (73, 13, "B4")):
        jobs.create({"note": note}, id=job)
        app.rows[note]["stage"] = stage
        if note == 12:
            app.read(note)
    app.update(13, {"title": "Oakum"})
    assert served(twin_from(app).patch("/notes/11", {"title": "Wax"}))["stage"] == "new"


def test_a_count_that_was_once_sent_as_it_stood_is_still_worked_out(twin_from):
    app = notes(job_count=(2, 1, 0))
    rows = ({"id": id, "note_id": note} for id, note in ((71, 11), (72, 11), (73, 12)))
    jobs = Shelf("/jobs", *rows, within=app)
    app.update(12, {"title": "Tar", "job_count": 1})
    app.update(13, {"title": "Wax", "job_count": 9}, job_count=0)
    twin = twin_from(app)
    assert set(twin.model.schema.types["notes"].formulas) == {"job_count"}
    assert served(twin.get("/jobs")) == list(jobs.rows.values())
