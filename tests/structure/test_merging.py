"""Words that are values of the parameter beside them, and routes that show one type."""

from dialogues import Recording, Shelf, ids, refusal, served

CRATES = [
    {"id": 1, "dock": "east", "label": "Rope"},
    {"id": 2, "dock": "west", "label": "Salt"},
    {"id": 3, "dock": "west", "label": "Wool"},
    {"id": 4, "dock": "north", "label": "Coal"},
    {"id": 5, "dock": "south", "label": "Flax"},
]


def yard():
    app = Recording()
    app.get("/crates", CRATES)
    for dock in ("east", "north", "west", "far"):
        app.get(f"/crates/{dock}", [crate for crate in CRATES if crate["dock"] == dock])
    return app


def test_a_word_whose_rows_repeat_it_is_a_value_of_the_parameter_beside_it(twin_from):
    twin = twin_from(yard())
    assert {route.template for route in twin.model.routes} == {"/crates", "/crates/{dock}"}
    assert ids(twin.get("/crates/south")) == [5]


def test_the_tool_of_a_merged_word_still_works(twin_from):
    assert ids(twin_from(yard()).episode.call("get_crates_west", {})) == [2, 3]


def test_a_word_whose_rows_do_not_repeat_it_stays_a_literal(twin_from):
    app = yard()
    app.get("/crates/heavy", CRATES[2:4])
    assert "/crates/heavy" in {route.template for route in twin_from(app).model.routes}


def test_a_create_away_from_its_collection_makes_no_type_of_its_own(twin_from):
    app = Shelf("/fines", *({"id": id, "pence": 15 * id, "days": id + 3} for id in (1, 2, 3)))
    for id, pence, days in ((4, 70, 9), (5, 20, 2), (6, 95, 12)):
        app.rows[id] = {"id": id, "pence": pence, "days": days}
        app.add("POST /fines/-/add", {"pence": pence, "days": days}, app.rows[id], 201)
        app.look(id)
    twin = twin_from(app)
    served(twin.post("/fines/-/add", {"pence": 40, "days": 5}))
    assert served(twin.get("/fines"))[-1] == {"id": 4, "pence": 40, "days": 5}


def seats(item_path):
    app = Recording()
    rows = {id: {"id": id, "row": id + 2, "price": 10 * id} for id in (1, 2, 3, 4)}
    app.get("/seats", [*rows.values()])
    for id, price in ((1, 77), (2, 64), (3, 31)):
        app.get(f"{item_path}/{id}", rows[id])
        rows[id]["price"] = price
        app.add(f"PATCH {item_path}/{id}", {"price": price}, rows[id])
        app.get(f"{item_path}/{id}", rows[id])
        app.get("/seats", [*rows.values()])
    return app


def test_paths_with_no_word_in_common_show_one_type_if_that_explains_more(twin_from):
    twin = twin_from(seats("/places"))
    served(twin.patch("/places/4", {"price": 52}))
    assert served(twin.get("/seats"))[-1]["price"] == 52


def test_namesakes_whose_ids_stand_for_other_values_stay_apart(twin_from):
    app = Recording()
    app.get("/stalls/seats", [{"id": id, "row": id + 2, "price": 10 * id} for id in (1, 2, 3, 4)])
    app.get("/gallery/seats/2", {"id": 2, "row": 9, "price": 5})
    assert refusal(twin_from(app).get("/gallery/seats/3"))
