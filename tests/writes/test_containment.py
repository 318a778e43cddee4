"""One odd exchange or unexplained field costs that cell, row or order, and not the route."""

import pytest
from dialogues import LONG_AGO, Recording, Shelf, ids, notes, refusal, served


def lamps():
    """No rule explains a checksum, which only the answer of a create and the item read show."""
    app = notes(checksum=(130, 877, 402), listing=lambda rows: [without(row, "checksum") for row in rows])
    app.create({"title": "Tar"}, id=14, checksum=512)
    app.create({"title": "Rig"}, id=15, checksum=66)
    return app


def without(row, name):
    return {field: value for field, value in row.items() if field != name}


def test_by_inference_a_write_takes_effect_without_the_field_that_no_rule_explains(twin_from):
    assert twin_from(lamps()).post("/notes", {"title": "Wax"}).status == 501
    twin = twin_from(lamps(), infer=True)
    made = twin.post("/notes", {"title": "Wax"})
    assert (made.source, made.body) == ("inferred", {"id": 14, "title": "Wax"})
    assert twin.get("/notes").body[-1] == made.body
    assert refusal(twin.get("/notes/14")) == "unknown-value"


def test_a_field_that_every_recorded_answer_lacks_costs_only_the_calls_whose_answers_need_it(twin_from):
    crews = Shelf("/crews", {"id": 1, "name": "Riggers", "load": 31}, {"id": 2, "name": "Cooks", "load": 17})

    def with_crew(row):
        return row | {"crew": crews.rows.get(row["crew"])}

    app = notes(crew=(1, 2, None), item=with_crew, listing=lambda rows: [*map(with_crew, rows)], within=crews)
    for id, title, crew, load in ((14, "Tar", 1, 58), (15, "Rig", 2, 12)):
        crews.rows[crew]["load"] = load
        app.create({"title": title, "crew": crew}, id=id)
        crews.list()
    twin = twin_from(app, infer=True)
    assert refusal(twin.post("/notes", {"title": "Wax", "crew": 1})) == "unknown-value"
    assert twin.post("/notes", {"title": "Wax", "crew": None}).body == {
        "id": 14,
        "title": "Wax",
        "crew": None,
    }


def test_a_write_that_is_not_served_still_rejects_what_it_was_seen_to(twin_from):
    app = lamps()
    app.add("POST /notes", {"title": ""}, {"error": "title may not be blank"}, 422)
    assert twin_from(app).post("/notes", {"title": " "}).status == 422


def test_a_read_that_was_turned_down_is_turned_down_again_and_others_are_served(twin_from):
    app = notes()
    app.rows[14] = {"id": 14, "title": "Sealed"}
    app.exchanges.clear()
    app.look(11, 12, 13)
    app.get("/notes/14", {"error": "Sealed by the court"}, 451)
    twin = twin_from(app)
    assert (twin.get("/notes/14").status, twin.get("/notes/14").source) == (451, "recording")
    assert served(twin.get("/notes/12"))["id"] == 12


def stations():
    names = ("Pier", "Dune", "Reef", "Cove", "Moor", "Bay")
    rows = (
        {"id": id, "name": name, "band": band}
        for id, name, band in zip((14, 11, 16, 12, 15, 13), names, ["am", "fm"] * 3, strict=True)
    )
    app = Shelf("/stations", *rows)
    app.get("/stations?band=am", [row for row in app.rows.values() if row["band"] == "am"])
    app.create({"name": "Loch", "band": "am"}, id=17, look=False)
    app.read(17)
    shuffled = [*app.rows.values()]
    shuffled.insert(2, shuffled.pop())
    app.get("/stations", shuffled)
    return app


def test_first_rows_are_inferred_to_keep_an_order_that_no_field_explains(twin_from):
    assert refusal(twin_from(stations()).get("/stations?band=fm")) == "in-doubt"
    twin = twin_from(stations(), infer=True)
    served(twin.post("/stations", {"name": "Tarn", "band": "am"}))
    answer = twin.get("/stations?band=fm")
    assert (answer.source, [row["id"] for row in answer.body]) == ("inferred", [11, 12, 13])


def test_no_place_is_inferred_for_a_new_row_where_a_recorded_one_landed_in_the_middle(twin_from):
    twin = twin_from(stations(), infer=True)
    served(twin.post("/stations", {"name": "Tarn", "band": "am"}))
    assert refusal(twin.get("/stations?band=am")) == "in-doubt"


def test_a_delete_that_spares_what_is_referred_to_follows_the_same_split(twin_from):
    app = Recording()
    names = {5: "Ada", 6: "Bo", 7: "Cy", 8: "Di"}
    coaches = Shelf(
        "/coaches", *({"id": id, "name": names[id], "retired": False} for id in names), within=app
    )
    Shelf("/classes", {"id": 21, "coach_id": 6}, {"id": 22, "coach_id": 8}, within=app)
    coaches.delete(5)
    app.add("DELETE /coaches/6")
    coaches.rows[6]["retired"] = True
    coaches.look(6)
    twin = twin_from(app)
    for id in (7, 8):
        assert twin.delete(f"/coaches/{id}").status == 204
    assert twin.get("/coaches/7").status == 404
    assert served(twin.get("/coaches/8"))["retired"] is True


def test_a_page_with_gaps_shows_a_default_filter(twin_from):
    app, states = Recording(), ["ready", "retired", "ready", "away", "ready", "retired", "away", "ready"]
    vans = [{"id": id, "state": state} for id, state in enumerate(states, 11)]
    listed = [van for van in vans if van["state"] != "retired"]
    app.get("/vans?retired=true&limit=20", vans)
    app.get("/vans?limit=3", listed[:3])
    app.get("/vans?limit=3&offset=2", listed[2:5])
    assert ids(twin_from(app).get("/vans?limit=2&offset=1")) == [13, 14]


def test_a_missing_entity_is_no_404_where_errors_come_with_a_200(twin_from):
    app = Recording()
    for type, ids_held in (("van", ("V7K2Q", "V9M4T")), ("hire", ("H3B8X", "H5C1Z"))):
        rows = [{"id": id, f"{type}_note": f"About {id}"} for id in ids_held]
        app.get(f"/{type}s.list", {"ok": True, f"{type}s": rows})
        for row in rows:
            app.get(f"/{type}s.info?{type}={row['id']}", {"ok": True, type: row})
    app.get("/vans.info?van=V0000", {"ok": False, "error": "van_not_found"})
    assert twin_from(app).get("/hires.info?hire=H0000").status == 501
    answer = twin_from(app, infer=True).get("/hires.info?hire=H0000")
    assert (answer.status, answer.body) == (200, {"ok": False, "error": "hire_not_found"})


def test_an_answer_may_show_a_time_as_the_call_found_it(twin_from):
    app = notes(changed_at=LONG_AGO)
    for id in (11, 12):
        title = f"Tar {id}"
        app.update(id, {"title": title}, answer=app.rows[id] | {"title": title}, changed_at=app.now)
    twin = twin_from(app)
    assert served(twin.patch("/notes/13", {"title": "Wax"}))["changed_at"] == LONG_AGO[2]
    assert served(twin.get("/notes/13"))["changed_at"] > LONG_AGO[2]


def test_a_delete_that_answers_with_a_field_of_the_item_read_needs_it_only_of_its_own_entity(twin_from):
    app = notes(
        log=("Leaks aft", "Sound hull", "New keel"), listing=lambda rows: [without(r, "log") for r in rows]
    )
    del app.exchanges[:]
    app.look(11)
    app.delete(12, answer=app.rows[12])
    twin = twin_from(app)
    assert served(twin.delete("/notes/11"))["log"] == "Leaks aft"
    assert refusal(twin.delete("/notes/13")) == "unknown-value"


def test_a_member_that_no_rule_explains_costs_only_the_calls_that_send_it(twin_from):
    app = notes(pages=(3, 5, 8), route=("A7", "K2", "M9"), memo=("", "", ""))
    app.update(11, {"title": "Oil"})
    app.update(12, {"pages": 6})
    app.update(11, {"route": "north by the coast"}, route="Q4")
    app.update(13, {"route": "over the pass"}, route="B8")
    app.create({"title": "Tar", "pages": 2, "memo": "Sticky", "route": "along the canal"}, id=14, route="Z1")
    assert served(twin_from(app).patch("/notes/12", {"memo": "Dry"}))["route"] == "K2"


def test_a_write_whose_answer_no_rule_explains_still_rejects_what_it_was_seen_to(twin_from):
    app = notes()
    for id, score in ((11, 0.37), (12, 0.82)):
        app.update(id, {"title": f"Tar {id}"}, answer={"score": score})
    app.add("PATCH /notes/13", {"title": ""}, {"error": "title may not be blank"}, 422)
    twin = twin_from(app)
    assert twin.patch("/notes/12", {"title": " "}).status == 422
    assert refusal(twin.patch("/notes/12", {"title": "Wax"})) == "write-withheld"
    assert '"/score"' in twin.verdict("PATCH /notes/12").explanation


@pytest.mark.parametrize(("others", "code"), [(4, None), (3, "unconfirmed")])
def test_an_action_is_believed_where_reads_bore_out_the_answers_of_others(twin_from, others, code):
    steps = ("oil", "tar", "stow", "lash")[:others]
    app = notes(**{f"{step}_state": ("due", "due", "due") for step in (*steps, "seal")})
    for step in (*steps, "seal"):
        for id in (11, 12):
            app.act(id, step, look=step != "seal", **{f"{step}_state": "done"})
    assert refusal(twin_from(app).post("/notes/13/seal")) == code


def test_by_inference_an_unseen_word_costs_only_the_field_that_it_decides(twin_from):
    app = notes(mode=("air", "sea", "air"), pace=("fast", "slow", "fast"))
    for id, mode, pace in ((14, "air", "fast"), (15, "sea", "slow")):
        app.create(
            {"title": f"Crate {id}", "via": mode},
            id=id,
            mode=mode,
            pace=pace,
            drop=["via"],
            answer={"id": id},
        )
    sent = {"title": "Keg", "via": "rail"}
    assert refusal(twin_from(app).post("/notes", sent)) == "value-not-accepted"
    twin = twin_from(app, infer=True)
    assert twin.post("/notes", sent).body == {"id": 14}
    assert refusal(twin.get("/notes/14")) == "unknown-value"


def test_an_edit_that_is_seen_to_change_a_field_takes_the_blame_and_not_the_create(twin_from):
    app = notes(done=(False, True, False))
    for id, title in ((14, "Tar"), (15, "Rig")):
        app.create({"title": title}, id=id, done=False)
    for id, title in ((11, "Oil"), (12, "Wax"), (13, "Rum"), (15, "Net")):
        app.update(id, {"change": ["title", title]}, title=title, drop=["change"], answer={})
    app.update(14, {"change": [None, 1]}, done=True, drop=["change"], answer={})
    assert served(twin_from(app).post("/notes", {"title": "Keg"}))["done"] is False
