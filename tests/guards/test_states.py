"""Writes that need an entity in some state, and errors that come inside a 200."""

import pytest
from dialogues import Recording, Shelf, refusal, served

STATES = ("draft", "draft", "draft", "packed", "packed", "shipped", "cancelled", "draft", "draft", "packed")


def parcels(*, rejected=True):
    """A parcel is packed and then shipped. Only drafts were cancelled."""
    rows = ({"id": 11 + n, "label": f"Box {n}", "status": status} for n, status in enumerate(STATES))
    app = Shelf("/parcels", *rows)
    for id, verb, status in ((11, "pack", "packed"), (12, "pack", "packed"), (11, "ship", "shipped")):
        act(app, id, verb, status)
    act(app, 12, "ship", "shipped")
    act(app, 18, "cancel", "cancelled")
    act(app, 19, "cancel", "cancelled")
    if rejected:
        app.add("POST /parcels/13/ship", answer={"error": "Cannot ship a parcel that is draft"}, status=409)
    return app


def act(app, id, verb, status):
    app.rows[id]["status"] = status
    app.act(id, verb)


def said(answer):
    return answer.source, answer.status, answer.body


@pytest.mark.parametrize("call", ["17/ship", "16/ship", "14/pack", "16/cancel", "17/cancel"])
def test_where_one_action_was_rejected_for_its_state_the_others_keep_to_theirs(twin_from, call):
    assert twin_from(parcels()).post(f"/parcels/{call}").status == 409
    assert twin_from(parcels(rejected=False)).post(f"/parcels/{call}").status == 501


def test_the_error_is_reworded_for_the_other_action_and_state(twin_from):
    answer = twin_from(parcels(), infer=True).post("/parcels/16/pack")
    assert said(answer) == ("inferred", 409, {"error": "Cannot pack a parcel that is shipped"})


@pytest.mark.parametrize("infer", [False, True])
def test_a_cancel_is_not_rejected_from_a_state_that_is_still_under_way(twin_from, infer):
    assert twin_from(parcels(), infer=infer).post("/parcels/14/cancel").status == 501


def loans():
    rows = ({"id": 31 + n, "name": f"Reader {n}", "is_barred": n > 1} for n in range(4))
    app = Shelf("/loans", {"id": 51, "reader_id": 31, "days": 3}, within=Shelf("/readers", *rows))
    app.create({"reader_id": 31, "days": 7}, id=52)
    app.create({"reader_id": 32, "days": 14}, id=53)
    return app


def test_the_state_of_an_entity_that_the_call_names_may_be_in_the_way(twin_from):
    app = loans()
    app.add("POST /loans", {"reader_id": 33, "days": 7}, {"error": "Reader 2 is barred"}, 409)
    twin = twin_from(app)
    answer = twin.post("/loans", {"reader_id": 34, "days": 3})
    assert said(answer) == ("state", 409, {"error": "Reader 3 is barred"})
    assert served(twin.post("/loans", {"reader_id": 32, "days": 3}))["id"] == 52


def test_a_range_that_an_error_spells_out_holds_at_both_ends(twin_from):
    app = loans()
    app.add("POST /loans", {"reader_id": 31, "days": 90}, {"error": "days must be between 2 and 28"}, 422)
    twin = twin_from(app)
    statuses = [twin.post("/loans", {"reader_id": 31, "days": days}).status for days in (1, 2, 28, 29)]
    assert statuses == [422, 201, 201, 422]


def test_a_rejection_at_one_end_of_a_range_says_nothing_of_the_other(twin_from):
    app = loans()
    app.add("POST /loans", {"reader_id": 31, "days": 0}, {"error": "days must be positive"}, 422)
    assert served(twin_from(app).post("/loans", {"reader_id": 31, "days": 60}))["days"] == 60


def test_an_application_that_protects_a_referenced_entity_rejects_an_unknown_reference(twin_from):
    app = loans()
    unknown = {"reader_id": 77, "days": 7}
    assert twin_from(app).post("/loans", unknown).status == 501
    app.add("DELETE /readers/34")
    app.get("/readers/34", {"error": "Not found"}, 404)
    app.add("DELETE /readers/31", answer={"error": "The reader has loans"}, status=409)
    answer = twin_from(app).post("/loans", unknown)
    assert (answer.source, answer.status) == ("refused", 400)


def test_an_end_before_its_start_is_rejected_as_one_was(twin_from):
    app = Shelf("/stays", {"id": 11, "starts_on": "2026-05-01", "ends_on": "2026-05-04"})
    app.create({"starts_on": "2026-06-01", "ends_on": "2026-06-09"}, id=12)
    app.create({"starts_on": "2026-07-02", "ends_on": "2026-07-03"}, id=13)
    backwards = {"starts_on": "2026-09-09", "ends_on": "2026-09-01"}
    assert refusal(twin_from(app).post("/stays", backwards)) == "in-doubt"
    error = {"error": "ends_on is before starts_on"}
    app.add("POST /stays", {"starts_on": "2026-08-05", "ends_on": "2026-08-02"}, error, 422)
    assert said(twin_from(app).post("/stays", backwards)) == ("state", 422, error)


class Depot(Recording):
    """Every answer is 200, with `ok` and either the entity or an error."""

    def __init__(self):
        super().__init__()
        self.rows = {
            noun: {
                f"{noun[0].upper()}{n}K7": {"id": f"{noun[0].upper()}{n}K7", "name": f"{noun} {n}"}
                for n in (1, 2)
            }
            for noun in ("van", "bay", "lift")
        }
        for noun, rows in self.rows.items():
            self.look(noun)
            for n in (3, 4):
                row = rows[id] = {"id": (id := f"{noun[0].upper()}{n}K7"), "name": f"new {noun} {n}"}
                self.add(f"POST /{noun}s.create", {"name": row["name"]}, {"ok": True, noun: row})
                self.look(noun)

    def look(self, noun):
        self.get(f"/{noun}s.list", {"ok": True, f"{noun}s": [*self.rows[noun].values()]})
        for id, row in self.rows[noun].items():
            self.get(f"/{noun}s.info?{noun}={id}", {"ok": True, noun: row})


def test_an_error_inside_a_200_is_given_in_that_form_for_other_types_too(twin_from):
    app = Depot()
    app.add("POST /vans.create", {}, {"ok": False, "error": "missing_argument", "argument": "name"})
    for noun in ("van", "bay"):
        app.get(f"/{noun}s.info?{noun}=X9K7", {"ok": False, "error": f"{noun}_not_found"})
    twin = twin_from(app)
    missing = {"ok": False, "error": "missing_argument", "argument": "name"}
    assert twin.post("/lifts.create", {}).status == 501
    assert said(twin_from(app, infer=True).post("/lifts.create", {})) == ("inferred", 200, missing)
    assert said(twin.get("/lifts.info?lift=L9K7")) == ("state", 200, {"ok": False, "error": "lift_not_found"})
    assert len(served(twin.get("/lifts.list"))["lifts"]) == 2


def test_one_types_error_inside_a_200_is_no_evidence_of_anothers_wording(twin_from):
    app = Depot()
    app.get("/vans.info?van=X9K7", {"ok": False, "error": "van_not_found"})
    assert said(twin_from(app).get("/lifts.info?lift=L9K7"))[:2] == ("refused", 501)


def test_an_action_that_cannot_be_repeated_may_still_start_from_other_states(twin_from):
    app = parcels(rejected=False)
    app.add("POST /parcels/14/pack", answer={"error": "Already packed"}, status=409)
    twin = twin_from(app)
    assert said(twin.post("/parcels/15/pack")) == ("state", 409, {"error": "Already packed"})
    assert twin.post("/parcels/16/ship").status == 409
    assert twin.post("/parcels/13/ship").status == 501
