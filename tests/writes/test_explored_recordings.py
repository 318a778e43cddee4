"""What an explorer asks, and no ordinary caller does, costs no call that the recording served without it."""

from dialogues import NOT_FOUND, Recording, Shelf, notes, refusal, served, some_token

NAMES = ("Tar", "Pitch the seams", "Oakum", "New halyard", "Bilge pump", "Reef knots")


def crews():
    """Sailors with names for ids, and crews that list them."""
    sailors = Shelf("/sailors", *({"name": name, "age": 30} for name in ("ann", "bob", "cyd")), key="name")
    rows = (
        {"id": 1, "title": "Port", "sailors": ["ann", "bob"]},
        {"id": 2, "title": "Aft", "sailors": ["cyd"]},
    )
    return sailors, Shelf("/crews", *rows, within=sailors)


def test_a_derived_field_stays_derived_though_one_call_sent_it_in_vain(twin_from):
    rows = ({"id": id, "name": name} for id, name in ((1, "Ann Lee"), (2, "Bob Ray"), (3, "Cyd Orr")))
    owners = Shelf("/owners", *rows)
    app = notes(owner=(1, 2, 3), owner_name=("Ann Lee", "Bob Ray", "Cyd Orr"), within=owners)
    for id, title in enumerate(NAMES[:3], 14):
        app.create({"title": title, "owner": id - 13}, id=id, owner_name=owners.rows[id - 13]["name"])
    app.create({"title": "Rig", "owner": 1, "owner_name": "Bob Ray"}, id=17, owner_name="Ann Lee")
    owners.update(1, {"name": "Ann Fry"})
    owners.update(3, {"name": "Cyd Orme"})
    twin = twin_from(app)
    served(twin.patch("/owners/2", {"name": "Bob Roy"}))
    assert served(twin.get("/notes/12"))["owner_name"] == "Bob Roy"
    assert "owner_name" in twin.model.schema.types["notes"].formulas


def test_a_name_that_was_changed_before_any_read_is_not_laid_to_the_create(twin_from):
    app = Recording()
    rows = {1: {"id": 1, "name": "keel"}, 2: {"id": 2, "name": "mast"}}

    def look(id):
        app.get(f"/parts/get?id={id}", rows[id])
        app.get(f"/parts/get-by-name?name={rows[id]['name']}", rows[id])
        app.get("/parts/list", list(rows.values()))

    look(1)
    look(2)
    for id, name in enumerate(("boom", "sheet", "cleat", "winch", "tiller"), 3):
        app.add("POST /parts/create", {"name": name}, {"id": id})
        rows[id] = {"id": id, "name": name}
        if id % 2:
            look(id)
        app.add("POST /parts/update", {"id": id, "new_name": f"spare{name}"}, {})
        rows[id] = {"id": id, "name": f"spare{name}"}
        look(id)
    twin = twin_from(app)
    id = served(twin.post("/parts/create", {"name": "rudder"}))["id"]
    assert served(twin.get(f"/parts/get?id={id}"))["name"] == "rudder"


def test_an_unread_delete_is_not_laid_to_the_next_write_of_an_array_that_named_its_entity(twin_from):
    sailors, app = crews()

    def join(id, name):
        app.rows[id]["sailors"].append(name)
        app.add(f"POST /crews/{id}/sailors", {"sailors": [name]}, app.rows[id])
        app.look(id)

    join(1, "cyd")
    sailors.delete("bob")
    app.rows[1]["sailors"].remove("bob")
    app.look(1)
    join(2, "ann")
    sailors.create({"name": "dee", "age": 41})
    sailors.delete("cyd")
    for crew in app.rows.values():
        crew["sailors"].remove("cyd")
    join(1, "dee")
    assert served(twin_from(app).post("/crews/2/sailors", {"sailors": ["bob"]}))["sailors"] == ["cyd", "bob"]


def test_an_error_that_repeats_the_whole_body_blames_none_of_its_values(twin_from):
    app = notes(colour=("red", "tan", "red"))
    for id, title in enumerate(NAMES[:3], 14):
        app.create({"title": title, "colour": "tan"}, id=id)
    sent = {"title": "Rig the mast for the winter, then oil it", "colour": "red", "weight": 3}
    app.add("POST /notes", sent, {"message": f"Unexpected keys: {sent}"}, 400)
    title = "Rig the mast for the summer, then varnish it"
    assert served(twin_from(app).post("/notes", {"title": title, "colour": "red"}))["title"] == title


def test_the_names_of_entities_are_not_taken_for_a_fixed_set_of_words(twin_from):
    sailors, app = crews()
    for id, name in enumerate(("dee", "eve"), 3):
        sailors.create({"name": name, "age": 20 + id})
        app.create({"title": NAMES[id], "sailors": ["ann"]}, id=id)
    app.add("POST /crews", {"title": "Fore", "sailors": ["eve"], "rank": 1}, {"error": "Invalid keys"}, 400)
    twin = twin_from(app)
    served(twin.post("/sailors", {"name": "flo", "age": 52}))
    assert served(twin.post("/crews", {"title": "Fore", "sailors": ["flo"]}))["sailors"] == ["flo"]


def test_a_member_whose_rule_missed_some_calls_is_known_after_those_that_do_not_send_it(twin_from):
    app = notes(colour=("Red ochre", "Sea green", "Dark tan"))
    for title in NAMES[:2]:
        app.update(11, {"title": title})
    for number, shade in enumerate(["Pale", "Old", "Warm", "Cold", "Deep", "Soft", "Dull"] * 2):
        sent = {"colour": f"{shade} {'blue' if number < 7 else 'gold'}"}
        app.update(12, sent, **({"colour": "Dark tan"} if number in (8, 11) else {}))
    twin = twin_from(app)
    assert served(twin.patch("/notes/11", {"title": "Wax"}))["colour"] == "Red ochre"
    assert refusal(twin.patch("/notes/11", {"colour": "Rich teal"})) == "unknown-value"


def test_a_revision_whose_token_is_a_digest_may_recur(twin_from):
    rows = (
        {"id": id, "title": title, "rev": f"1-{some_token(title, 32)}"} for id, title in enumerate(NAMES, 1)
    )
    app = Shelf("/pages", *rows)
    for id, title in enumerate(("Wax", "Rig", "Wax"), 1):
        app.update(id, {"title": title}, rev=f"2-{some_token(title, 32)}")
    app.get("/pages/9", NOT_FOUND, 404)
    assert served(twin_from(app).patch("/pages/5", {"title": "Sail"}))["rev"].startswith("2-")


def test_a_formula_that_slips_in_one_answer_does_not_withhold_the_write(twin_from):
    owners = Shelf("/owners", *({"id": id, "name": NAMES[id], "note_count": 1} for id in (1, 2, 3)))
    app = notes(owner=(1, 2, 3), within=owners)
    for id in range(14, 64):
        owner = owners.rows[id % 2 + 1]
        app.create({"title": f"Chore {id}", "owner": owner["id"]}, id=id, look=id < 16)
        owner["note_count"] += 1
        owners.list()
    for name in ("Ann Fry", "Bob Roy", "Cyd Orr", "Dee Ash"):
        owners.update(1, {"name": name})
    owners.update(2, {"name": "Eve Low"}, note_count=25, look=False)
    assert served(twin_from(app).patch("/owners/3", {"name": "Flo Day"}))["note_count"] == 1
