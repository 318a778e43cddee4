"""What becomes of a member that a write was never sent."""

import pytest
from dialogues import LONG_AGO, Recording, Shelf, notes, refusal, served


def kilns(within=None):
    """Three fields are seen to be stored as sent."""
    rows = (
        {"id": 41 + n, "name": f"Kiln {n}", "cone": 4 + 3 * n, "site": f"Shed {n}", "lit": False}
        | {
            "sign": {"en": f"Bay {n}"},
            "status": ("cold", "hot")[n % 2],
            "firing_count": 7 * n,
            "checked_on": LONG_AGO[n],
        }
        for n in range(3)
    )
    app = Shelf("/kilns", *rows, within=within)
    app.update(41, {"name": "Old kiln", "cone": 12})
    app.update(42, {"site": "The yard"})
    return app


def test_a_plain_field_is_stored_where_all_others_were(twin_from):
    app, sent = kilns(), {"lit": True, "sign": {"en": "North bay"}}
    twin = twin_from(app)
    assert served(twin.patch("/kilns/43", sent)) == served(twin.get("/kilns/43")) == app.rows[43] | sent


@pytest.mark.parametrize("sent", [{"status": "hot"}, {"firing_count": 3}, {"checked_on": LONG_AGO[0]}])
def test_a_state_a_count_and_a_time_are_stored_only_by_inference(twin_from, sent):
    assert refusal(twin_from(kilns()).patch("/kilns/43", sent)) == "member-not-accepted"
    answer = twin_from(kilns(), infer=True).patch("/kilns/43", sent)
    assert (answer.source, answer.body) == ("inferred", kilns().rows[43] | sent)


def test_an_object_that_could_be_merged_or_replaced_is_in_doubt(twin_from):
    assert refusal(twin_from(kilns()).patch("/kilns/43", {"sign": {"de": "Nord"}})) == "in-doubt"


def test_one_ignored_member_puts_the_other_fields_of_its_type_in_doubt(twin_from):
    app = kilns()
    app.update(43, {"firing_count": 99}, firing_count=14)
    assert refusal(twin_from(app).patch("/kilns/42", {"lit": True})) == "member-not-accepted"


def test_a_field_that_an_action_sets_is_in_doubt(twin_from):
    app = kilns()
    app.act(41, "light", lit=True)
    assert refusal(twin_from(app).patch("/kilns/42", {"lit": True})) == "member-not-accepted"


def test_a_route_below_an_entity_takes_none_of_its_other_fields(twin_from):
    app = kilns()
    for id, site in ((41, "The loft"), (42, "The barn")):
        app.rows[id]["site"] = site
        app.add(f"POST /kilns/{id}/move", {"site": site}, app.rows[id])
        app.look(id)
    twin = twin_from(app, infer=True)
    assert served(twin.post("/kilns/43/move", {"site": "The quay"}))["site"] == "The quay"
    assert refusal(twin.post("/kilns/43/move", {"site": "The quay", "cone": 2})) == "member-not-accepted"


def test_a_document_follows_the_habit_of_the_types(twin_from):
    app = kilns()
    app.get("/settings", {"theme": "dark", "rows": 20})
    app.add("PATCH /settings", {"rows": 50}, {"theme": "dark", "rows": 50})
    app.get("/settings", {"theme": "dark", "rows": 50})
    assert served(twin_from(app).patch("/settings", {"theme": "light"})) == {"theme": "light", "rows": 20}


def test_a_bulk_edit_takes_what_the_single_one_does(twin_from):
    app = notes(pages=(3, 5, 8))
    app.update(11, {"title": "Oil", "pages": 4})
    for ids, pages in (([11, 12], 21), ([12, 13], 34)):
        for id in ids:
            app.rows[id]["pages"] = pages
        app.add("PATCH /notes", {"ids": ids, "set": {"pages": pages}}, [app.rows[id] for id in ids])
        app.look(*ids)
    changed = served(twin_from(app).patch("/notes", {"ids": [11, 13], "set": {"title": "Tar"}}))
    assert [row["title"] for row in changed] == ["Tar", "Tar"]


def test_by_inference_a_reference_is_spelled_as_another_was(twin_from):
    app = Recording()
    Shelf("/boats", {"id": 71, "name": "Wren"}, {"id": 72, "name": "Tern"}, within=app)
    Shelf("/crews", {"id": 81, "name": "Dawn"}, {"id": 82, "name": "Dusk"}, within=app)
    trips = notes(boat=[{"id": id} for id in (71, 72, 71)], crew=({"id": 81}, {"id": 82}, None), within=app)
    for id, boat in ((14, 72), (15, 71)):
        trips.create(
            {"title": f"Tar {id}", "boatId": boat}, id=id, boat={"id": boat}, crew=None, drop=["boatId"]
        )
    sent = {"title": "Wax", "boatId": 71, "crewId": 82}
    assert refusal(twin_from(app).post("/notes", sent)) == "member-not-accepted"
    assert twin_from(app, infer=True).post("/notes", sent).body["crew"] == {"id": 82}


def test_an_object_that_was_sent_in_part_takes_its_other_members(twin_from):
    app = kilns()
    vents = ({"id": 51 + n, "flap": {"angle": 10 + 7 * n, "colour": f"Red {n}"}} for n in range(3))
    shelf = Shelf("/vents", *vents, within=app)
    for id, angle in ((51, 45), (52, 80)):
        shelf.update(id, {"flap": {"angle": angle}}, flap=shelf.rows[id]["flap"] | {"angle": angle})
    changed = served(twin_from(app).patch("/vents/53", {"flap": {"colour": "Deep blue"}}))
    assert changed["flap"] == {"angle": 24, "colour": "Deep blue"}


def test_a_create_takes_the_other_members_of_an_object_that_it_fills_in(twin_from):
    app = kilns()
    vents = ({"id": 51 + n, "flap": {"angle": 10 + 7 * n, "shut": False}} for n in range(3))
    shelf = Shelf("/vents", *vents, within=app)
    for id, angle in ((54, 45), (55, 80)):
        shelf.create({"flap": {"angle": angle}}, id=id, flap={"angle": angle, "shut": False})
    flap = {"angle": 33, "shut": True}
    assert served(twin_from(app).post("/vents", {"flap": flap}))["flap"] == flap


def test_a_stamp_that_follows_real_changes_moves_with_a_field_that_was_never_sent(twin_from):
    app = notes(pages=(3, 5, 8), memo=("Wet", "Dry", "Damp"), pinned=(False,) * 3, updated_at=LONG_AGO)
    app.update(11, {"title": "Oil", "pages": 4}, updated_at=app.now)
    app.update(12, {"memo": "Soaked"}, updated_at=app.now)
    app.update(13, {"memo": "Damp"})
    app.update(11, {"title": "Oil", "pages": 4})
    twin = twin_from(app)
    assert served(twin.patch("/notes/13", {"pinned": False}))["updated_at"] == LONG_AGO[2]
    assert served(twin.patch("/notes/13", {"pinned": True}))["updated_at"] > LONG_AGO[2]


def test_a_field_that_no_rule_explains_may_follow_one_that_was_never_sent(twin_from):
    app = notes(pages=(3, 5, 8), memo=("Wet", "Dry", "Damp"), pinned=(False,) * 3, weight=(130, 877, 402))
    for id, weight in ((14, 512), (15, 66)):
        app.create(
            {"title": f"Tar {id}", "pages": id + 6, "memo": f"New {id}"}, id=id, pinned=False, weight=weight
        )
    app.update(11, {"title": "Oil"})
    twin = twin_from(app)
    assert served(twin.patch("/notes/12", {"title": "Wax"}))["weight"] == 877
    assert refusal(twin.patch("/notes/12", {"pages": 90})) == "unknown-value"


def test_a_null_that_changed_nothing_does_not_count_as_an_ignored_member(twin_from):
    app = kilns()
    app.update(43, {"site": None}, site="Shed 2")
    assert served(twin_from(app).patch("/kilns/42", {"lit": True}))["lit"] is True


def test_a_tally_and_a_verdict_may_be_read_only(twin_from):
    rows = (
        {"id": 11 + n, "title": f"Note {n}", "memo": f"Memo {n}", "rank": 7 * n + 2}
        | {"views": views, "verified": n > 1, "pinned": n == 0}
        for n, views in enumerate((0, 12, 40, 7))
    )
    app = Shelf("/notes", *rows)
    for id in (15, 16):
        sent = {"title": f"Tar {id}", "memo": f"Wet {id}", "rank": id * 3}
        app.create(sent, id=id, views=0, verified=False, pinned=False)
        app.update(id - 4, {"title": f"Oil {id}"})
    twin = twin_from(app)
    assert served(twin.patch("/notes/12", {"pinned": True}))["pinned"] is True
    assert twin.patch("/notes/12", {"views": 3}).status == 501
    assert twin.patch("/notes/12", {"verified": True}).status == 501


def test_a_type_that_insists_on_a_member_may_have_defaults_for_the_fields_that_all_have(twin_from):
    app = Shelf(
        "/pens",
        {"id": 11, "title": "North", "area": 40, "gate": "oak"},
        {"id": 12, "title": "South", "area": 55},
    )
    for id, title, area in ((13, "East", 21), (14, "West", 34)):
        app.create({"title": title, "area": area}, id=id)
    assert served(twin_from(app).post("/pens", {"title": "Yard"})) == {"id": 13, "title": "Yard"}
    app.add("POST /pens", {"area": 8}, {"error": "title is required"}, 422)
    twin = twin_from(app)
    assert refusal(twin.post("/pens", {"title": "Yard"})) == "member-missing"
    assert served(twin.post("/pens", {"title": "Yard", "area": 9, "gate": "ash"}))["gate"] == "ash"


def test_a_patch_to_where_the_entity_is_read_takes_the_fields_of_the_create(twin_from):
    app = Recording()
    kites = {id: {"id": id, "name": name, "kind": "box"} for id, name in ((21, "Tern"), (22, "Skua"))}

    def look(id):
        app.get(f"/kites/one?kite={id}", kites[id])
        app.get("/kites", [*kites.values()])

    look(21)
    look(22)
    kites[23] = {"id": 23, "name": "Gull", "kind": "delta"}
    app.add("POST /kites", {"name": "Gull", "kind": "delta"}, kites[23], 201)
    look(23)
    for id, name in ((21, "Petrel"), (23, "Fulmar")):
        kites[id]["name"] = name
        app.add(f"PATCH /kites/one?kite={id}", {"name": name}, kites[id])
        look(id)
    answer = twin_from(app, infer=True).patch("/kites/one?kite=22", {"kind": "delta"})
    assert answer.body == {"id": 22, "name": "Skua", "kind": "delta"}
