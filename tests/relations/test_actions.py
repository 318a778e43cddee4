"""Actions that change or make a related entity, and changes that show late."""

from dialogues import NOT_FOUND, Shelf, ids, refusal, served


def rentals():
    bikes = Shelf("/bikes", *({"id": 21 + n, "name": f"Bike {n}", "state": "free"} for n in range(4)))
    rows = ({"id": 51 + n, "bike_id": 21 + n, "status": "booked", "rate": 30 + 7 * n} for n in range(4))
    return bikes, Shelf("/rentals", *rows, within=bikes)


def start(rentals, id):
    rentals.rows[id]["status"] = "running"
    rentals.act(id, "start")


def test_an_action_sets_the_state_of_the_entity_that_its_target_refers_to(twin_from):
    bikes, app = rentals()
    for id in (51, 52):
        start(app, id)
        bikes.rows[id - 30]["state"] = "out"
        bikes.look(id - 30)
    twin = twin_from(app)
    served(twin.post("/rentals/54/start"))
    assert [bike["state"] for bike in served(twin.get("/bikes"))] == ["free", "free", "free", "out"]


def billing(*billed):
    _, app = rentals()
    bills = Shelf("/bills", {"id": 81, "rental_id": 53, "rate": 44, "kind": "hire"}, within=app)
    for id in (51, 52):
        start(app, id)
        if id in billed:
            bills.rows[id + 31] = {
                "id": id + 31,
                "rental_id": id,
                "rate": app.rows[id]["rate"],
                "kind": "hire",
            }
        bills.list()
    return app


def test_an_action_makes_an_entity_that_refers_to_its_target(twin_from):
    twin = twin_from(billing(51, 52))
    served(twin.post("/rentals/54/start"))
    assert served(twin.get("/bills"))[-1] == {"id": 82, "rental_id": 54, "rate": 51, "kind": "hire"}


def test_an_entity_that_only_one_of_two_actions_made_is_not_made_up(twin_from):
    twin = twin_from(billing(51))
    served(twin.post("/rentals/54/start"))
    assert refusal(twin.get("/bills")) == "unknown-entity"


def test_a_delete_keeps_an_entity_that_others_refer_to_as_one_did(twin_from):
    coaches = Shelf("/coaches", *({"id": 5 + n, "name": f"Coach {n}", "retired": False} for n in range(6)))
    Shelf("/classes", *({"id": 41 + n, "coach_id": 6 + 2 * n} for n in range(3)), within=coaches)
    for id in (5, 7):
        coaches.delete(id)
    for id in (6, 8):
        coaches.rows[id]["retired"] = True
        coaches.add(f"DELETE /coaches/{id}")
        coaches.look(id)
    twin = twin_from(coaches)
    served(twin.delete("/coaches/9"))
    served(twin.delete("/coaches/10"))
    assert twin.get("/coaches/9").status == 404
    assert served(twin.get("/coaches/10"))["retired"] is True


def test_a_child_that_is_missed_late_went_with_the_delete_and_not_with_an_edit(twin_from):
    pupils = Shelf("/pupils", *({"id": 7 + n, "name": f"Pupil {n}"} for n in range(3)))
    marks = Shelf(
        "/marks", *({"id": 71 + n, "pupil_id": 7 + n, "score": 50 + n} for n in range(3)), within=pupils
    )
    pupils.update(9, {"name": "Nia"})
    pupils.update(9, {"name": "Noor"})
    pupils.delete(9)
    marks.get("/marks/73", NOT_FOUND, 404)
    twin = twin_from(pupils)
    served(twin.patch("/pupils/7", {"name": "Ana"}))
    assert served(twin.get("/marks/71"))["score"] == 50
    served(twin.delete("/pupils/8"))
    assert ids(twin.get("/marks")) == [71, 73]


def test_a_rename_that_only_a_copy_showed_is_served(twin_from):
    houses = Shelf("/houses", {"id": 3, "name": "Ash"}, {"id": 4, "name": "Elm"})
    rows = ({"id": 71 + n, "nick": f"Pupil {n}", "house": dict(houses.rows[3 + n])} for n in range(2))
    pupils = Shelf("/pupils", *rows, within=houses)
    houses.update(3, {"name": "Oak"}, look=False)
    pupils.rows[71]["house"] = houses.rows[3]
    pupils.look(71)
    twin = twin_from(houses)
    served(twin.patch("/houses/4", {"name": "Yew"}))
    assert served(twin.get("/pupils/72"))["house"] == {"id": 4, "name": "Yew"}


def test_a_route_that_links_entities_shows_at_both_ends(twin_from):
    choirs = Shelf("/choirs", {"id": 1, "name": "Dawn"}, {"id": 2, "name": "Dusk"})
    rows = (
        {"id": id, "name": f"Voice {id}", "choir_id": choir}
        for id, choir in ((4, None), (6, 1), (8, None), (9, None))
    )
    singers = Shelf("/singers", *rows, within=choirs)

    def look(choir):
        members = [row for row in singers.rows.values() if row["choir_id"] == choir]
        singers.get(f"/choirs/{choir}/singers", [{"id": row["id"], "name": row["name"]} for row in members])

    look(1)
    for choir, singer in ((2, 9), (1, 8)):
        singers.add(f"POST /choirs/{choir}/singers", [{"id": singer}], True)
        singers.rows[singer]["choir_id"] = choir
        singers.look(singer)
        look(choir)
    twin = twin_from(choirs)
    served(twin.post("/choirs/1/singers", [{"id": 4}]))
    assert served(twin.get("/singers/4"))["choir_id"] == 1
    assert ids(twin.get("/choirs/1/singers")) == [4, 6]
    assert ids(twin.get("/choirs")) == [1, 2]


def test_held_entities_show_which_of_two_actions_changed_the_related_one(twin_from):
    bikes = Shelf("/bikes", *({"id": 21 + n, "name": f"Bike {n}", "state": "free"} for n in range(4)))
    rows = ({"id": 51 + n, "bike_id": 21 + n, "status": "paid" if n == 2 else "booked"} for n in range(4))
    app = Shelf("/rentals", *rows, within=bikes)
    for id in (51, 52):
        app.rows[id]["status"] = "paid"
        app.act(id, "pay")
        start(app, id)
        bikes.rows[id - 30]["state"] = "out"
        bikes.look(id - 30)
    twin = twin_from(app)
    served(twin.post("/rentals/54/pay"))
    assert served(twin.get("/bikes/24"))["state"] == "free"
    served(twin.post("/rentals/54/start"))
    assert served(twin.get("/bikes/24"))["state"] == "out"


def test_an_unexplained_change_follows_only_the_calls_that_send_what_caused_it(twin_from):
    tags = Shelf("/tags", {"id": 5, "name": "rope"}, {"id": 6, "name": "tar"})
    app = Shelf(
        "/notes", *({"id": 11 + n, "title": f"Note {n}", "topic": None} for n in range(3)), within=tags
    )
    app.update(11, {"title": "Oil"})
    tags.list()
    app.update(12, {"title": "Wax", "topic": "Deck work"})
    tags.rows[7] = {"id": 7, "name": "deck"}
    tags.list()
    twin = twin_from(app)
    served(twin.patch("/notes/13", {"title": "Rig"}))
    assert ids(twin.get("/tags")) == [5, 6]
    served(twin.patch("/notes/13", {"topic": "Sail work"}))
    assert refusal(twin.get("/tags")) == "unknown-entity"
