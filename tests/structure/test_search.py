"""Structures that the first guess gets wrong, and that the cost of the capture puts right."""

import pytest
from dialogues import NOT_FOUND, TITLES, Recording, Shelf, ids, refusal, served, some_token, some_uuid


def test_a_write_may_name_its_entity_in_the_body(twin_from):
    app = Shelf("/tickets", *({"no": no, "seat": f"A{no}"} for no in (3, 7, 8, 9)), key="no")
    for no, seat in ((7, "B2"), (8, "C4")):
        app.rows[no]["seat"] = seat
        app.add("PATCH /tickets", {"no": no, "seat": seat}, {"no": no})
        app.look(no)
    for no in (7, 9):
        del app.rows[no]
        app.add("DELETE /tickets", {"no": no}, {"no": no})
        app.look(no)
    twin = twin_from(app)
    assert served(twin.patch("/tickets", {"no": 3, "seat": "D1"})) == {"no": 3}
    assert served(twin.get("/tickets/3")) == {"no": 3, "seat": "D1"}
    assert served(twin.delete("/tickets", {"no": 3})) == {"no": 3}
    assert ids(twin.get("/tickets"), "no") == [7, 8, 9]


def test_a_write_whose_names_say_nothing_is_placed_by_its_effect(twin_from):
    app = Shelf("/lamps", *({"id": id, "room": room} for id, room in enumerate(TITLES, 11)))
    for id, room in ((11, "Galley"), (13, "Bridge")):
        app.rows[id]["room"] = room
        app.add("POST /do/shift", {"which": id, "room": room}, {"ok": True})
        app.look(id)
    for id in (11, 13):
        del app.rows[id]
        app.add("POST /do/scrap", {"which": id}, {"ok": True})
        app.look(id)
    twin = twin_from(app)
    served(twin.post("/do/shift", {"which": 12, "room": "Hold"}))
    assert served(twin.get("/lamps/12"))["room"] == "Hold"
    served(twin.post("/do/scrap", {"which": 12}))
    assert ids(twin.get("/lamps")) == [11, 13]


def sheets():
    app, towns, jobs = Recording(), some_token(1, 15), some_token(2, 15)
    cities = [{"id": n, "city": city, "port": n > 1} for n, city in enumerate(("Perth", "Oban", "Wick"), 1)]
    tasks = [{"id": n, "task": task, "hours": 5 + n} for n, task in enumerate(TITLES, 1)]
    first = Shelf(f"/sheets/{towns}/rows", *cities, within=app)
    second = Shelf(f"/sheets/{jobs}/rows", *tasks, within=app)
    for id, city, task in ((4, "Troon", "Tar"), (5, "Alloa", "Wax")):
        first.create({"city": city, "port": id == 4}, id=id)
        second.create({"task": task, "hours": id * 3}, id=id)
    return app, towns, jobs


def test_unlike_things_under_one_parameter_are_types_of_their_own(twin_from):
    app, towns, jobs = sheets()
    twin = twin_from(app)
    made = twin.post(f"/sheets/{towns}/rows", {"city": "Ayr", "port": True})
    assert served(made) == {"id": 4, "city": "Ayr", "port": True}
    assert served(twin.post(f"/sheets/{jobs}/rows", {"task": "Rig", "hours": 2})).keys() == {
        "id",
        "task",
        "hours",
    }


def test_a_tool_that_the_search_split_keeps_working_under_its_name(twin_from):
    app, towns, _ = sheets()
    episode = twin_from(app).episode
    assert "get_sheets_rows" not in [tool.name for tool in episode.tools]
    assert ids(episode.call("get_sheets_rows", {"id": towns})) == [1, 2, 3]


def test_containers_that_the_client_makes(twin_from):
    app, boxes = Recording(), {"deeds": {"d1": "Mill"}, "maps": {"m1": "Coast", "m2": "Moor"}}

    def look(box, *keys):
        app.get("/_all", sorted(boxes))
        if box not in boxes:
            return app.get(f"/{box}", NOT_FOUND, 404)
        app.get(f"/{box}", {"box": box, "sealed": False})
        for key in keys:
            app.get(f"/{box}/{key}", {"key": key, "title": boxes[box][key]})

    look("maps", "m1", "m2")
    look("deeds", "d1")
    for box, key, title in (("letters", "l1", "Dear Ann"), ("plans", "p1", "Loft")):
        boxes[box] = {}
        app.add(f"PUT /{box}", answer={"ok": True}, status=201)
        look(box)
        boxes[box][key] = title
        app.add(f"PUT /{box}/{key}", {"title": title}, {"ok": True}, 201)
        look(box, key)
    for box in ("letters", "plans"):
        del boxes[box]
        app.add(f"DELETE /{box}", answer={"ok": True})
        look(box)
    twin = twin_from(app)
    served(twin.put("/wills"))
    served(twin.put("/wills/w1", {"title": "Last"}))
    assert served(twin.get("/wills/w1")) == {"key": "w1", "title": "Last"}
    assert served(twin.get("/_all")) == ["deeds", "maps", "wills"]


def test_a_link_route_sets_the_reference_of_the_entities_that_it_is_sent(twin_from):
    app = Recording()
    Shelf("/choirs", {"id": 1, "name": "Dawn chorus"}, {"id": 2, "name": "Night owls"}, within=app)
    people = (("Ines", 1), ("Omar", 2), ("Petra", None), ("Ravi", None), ("Sana", None))
    rows = ({"id": id, "name": name, "choir_id": choir} for id, (name, choir) in enumerate(people, 5))
    singers = Shelf("/singers", *rows, within=app)

    def members(choir):
        rows = (row for row in singers.rows.values() if row["choir_id"] == choir)
        app.get(f"/choirs/{choir}/singers", [{"id": row["id"], "name": row["name"]} for row in rows])

    for choir, id in ((2, 9), (1, 8)):
        members(choir)
        singers.rows[id]["choir_id"] = choir
        app.add(f"POST /choirs/{choir}/singers", [{"id": id}], True, 201)
        singers.look(id)
        members(choir)
    twin = twin_from(app)
    assert served(twin.post("/choirs/1/singers", [{"id": 7}])) is True
    assert served(twin.get("/singers/7"))["choir_id"] == 1
    assert ids(twin.get("/choirs/1/singers")) == [5, 7]
    assert ids(twin.get("/choirs")) == [1, 2]


def test_one_entity_under_two_paths(twin_from):
    app, pages = Recording(), {"help": ["Ask us"], "news": ["None yet", "Spring fair"]}

    def look(name):
        app.get("/about", {"data": {"keys": sorted(pages)}})
        if name not in pages:
            app.get(f"/about/{name}", NOT_FOUND, 404)
            return app.get(f"/text/{name}", NOT_FOUND, 404)
        app.get(f"/text/{name}", {"data": {"body": pages[name][-1], "revision": len(pages[name])}})
        app.get(f"/about/{name}", {"data": {"latest": len(pages[name]), "locked": False}})

    look("help")
    look("news")
    for name, body in (("home", "Welcome"), ("links", "See also"), ("home", "Hello"), ("news", "Regatta")):
        pages.setdefault(name, []).append(body)
        app.add(f"POST /text/{name}", {"body": body}, {"data": {"revision": len(pages[name])}})
        look(name)
    for name in ("home", "links"):
        del pages[name]
        app.add(f"DELETE /about/{name}")
        look(name)
    twin = twin_from(app)
    assert served(twin.post("/text/rules", {"body": "Be kind"})) == {"data": {"revision": 1}}
    assert served(twin.get("/text/rules"))["data"] == {"body": "Be kind", "revision": 1}
    assert served(twin.get("/about/rules"))["data"] == {"latest": 1, "locked": False}
    assert served(twin.get("/about"))["data"]["keys"] == ["help", "news", "rules"]
    served(twin.delete("/about/help"))
    assert twin.get("/text/help").status == 404


@pytest.mark.parametrize(("member", "fine", "bad"), [("code", 0, 4012), ("outcome", "done", "denied")])
def test_errors_inside_a_success(twin_from, member, fine, bad):
    def wrapped(data):
        return {member: fine, "data": data}

    def failure(text):
        return {member: bad, "msg": text}

    rows = ({"id": id, "label": label} for id, label in enumerate(TITLES, 11))
    app = Shelf("/parcels", *rows, item=wrapped, listing=wrapped)
    app.get("/parcels/99", failure("no such parcel"))
    for id, label in ((14, "Tar"), (15, "Wax")):
        app.add("POST /parcels", {}, failure("label is required"))
        app.rows[id] = {"id": id, "label": label}
        app.add("POST /parcels", {"label": label}, wrapped(app.rows[id]))
        app.look(id)
    twin = twin_from(app)
    assert twin.post("/parcels", {}).body == failure("label is required")
    assert twin.get("/parcels/50").body == failure("no such parcel")
    assert served(twin.post("/parcels", {"label": "Rope"})) == wrapped({"id": 14, "label": "Rope"})


def test_an_id_that_is_sent_twice(twin_from):
    app, vats = Recording(), {id: {"id": id, "brew": brew} for id, brew in (("a1", "Stout"), ("b2", "Mild"))}
    for id, brew in (("c3", "Porter"), ("d4", "Lager")):
        app.get("/vats", [*vats.values()])
        vats[id] = {"id": id, "brew": brew}
        app.add("POST /vats", vats[id], vats[id], 201)
        app.get(f"/vats/show?vat={id}&vat_no={id}", vats[id])
    twin = twin_from(app)
    served(twin.post("/vats", {"id": "e5", "brew": "Bitter"}))
    assert served(twin.get("/vats/show?vat=e5&vat_no=e5"))["brew"] == "Bitter"
    assert refusal(twin.get("/vats/show?vat=e5&vat_no=a1")) == "in-doubt"


def test_an_envelope_with_an_id_of_its_own_is_no_entity(twin_from):
    serials = iter(range(1000))

    def wrapped(data):
        return {"id": some_uuid(next(serials)), "data": data}

    rows = ({"id": id, "title": title} for id, title in enumerate(TITLES, 11))
    app = Shelf("/notes", *rows, item=wrapped, listing=wrapped)
    app.create({"title": "Tar"}, id=14)
    app.create({"title": "Wax"}, id=15)
    twin = twin_from(app)
    made = served(twin.post("/notes", {"title": "Rig"}))["data"]
    assert served(twin.get("/notes"))["data"][3:] == [made] == [{"id": 14, "title": "Rig"}]


def recipes():
    app, step_ids = Recording(), iter(range(101, 200))

    def steps(recipe, *texts):
        return [{"id": next(step_ids), "text": text, "recipe": recipe} for text in texts]

    rows = [(1, "Soup", ("Chop", "Boil")), (2, "Toast", ("Slice",))]
    app = Shelf(
        "/recipes", *({"id": id, "title": title, "steps": steps(id, *texts)} for id, title, texts in rows)
    )
    for id, title, texts in ((3, "Tea", ("Steep", "Pour")), (4, "Jam", ("Pick", "Stir", "Jar"))):
        app.create(
            {"title": title, "steps": [{"text": text} for text in texts]}, id=id, steps=steps(id, *texts)
        )
    return app, steps


def test_children_that_are_written_inside_their_parent(twin_from):
    twin = twin_from(recipes()[0])
    made = served(twin.post("/recipes", {"title": "Rice", "steps": [{"text": "Rinse"}, {"text": "Steam"}]}))
    assert made["steps"] == [
        {"id": 104, "text": "Rinse", "recipe": 3},
        {"id": 105, "text": "Steam", "recipe": 3},
    ]
    assert served(twin.get("/recipes/3")) == made


def test_children_that_only_their_parent_shows_are_written_one_by_one(twin_from):
    app, steps = recipes()
    for id, text in ((1, "Serve"), (2, "Butter")):
        app.rows[id]["steps"] += steps(id, text)
        app.add(f"POST /recipes/{id}/steps", {"text": text}, app.rows[id]["steps"][-1], 201)
        app.look(id)
    for id, index, text in ((1, 0, "Dice"), (4, 1, "Whisk")):
        step = app.rows[id]["steps"][index] = app.rows[id]["steps"][index] | {"text": text}
        app.add(f"PATCH /recipes/{id}/steps/{step['id']}", {"text": text}, step)
        app.look(id)
    for id, index in ((1, 1), (3, 0)):
        app.add(f"DELETE /recipes/{id}/steps/{app.rows[id]['steps'].pop(index)['id']}")
        app.look(id)
    twin = twin_from(app)
    assert served(twin.post("/recipes/2/steps", {"text": "Eat"})) == {"id": 104, "text": "Eat", "recipe": 2}
    assert served(twin.patch("/recipes/2/steps/103", {"text": "Cut"})) == {
        "id": 103,
        "text": "Cut",
        "recipe": 2,
    }
    served(twin.delete("/recipes/1/steps/101"))
    assert [step["text"] for step in served(twin.get("/recipes/2"))["steps"]] == ["Cut", "Eat"]
    assert [step["text"] for step in served(twin.get("/recipes/1"))["steps"]] == ["Boil"]


def test_operations_on_one_path_whose_id_lies_inside_a_typed_value(twin_from):
    app, items = Recording(), {}

    def call(operation, sent, answer):
        exchange = app.exchanges[app.add("POST /", {"Table": "orders", **sent}, answer)]
        exchange.call.headers["x-amz-target"] = f"Store.{operation}"

    def item(key, status):
        return {"pk": {"S": key}, "status": {"S": status}}

    def look(key):
        call("GetItem", {"Key": {"pk": {"S": key}}}, {"Item": items[key]} if key in items else {})
        call("Scan", {}, {"Items": [*items.values()], "Count": len(items)})

    items |= {key: item(key, status) for key, status in (("o-1", "open"), ("o-2", "paid"), ("o-3", "held"))}
    for key in ("o-1", "o-2", "o-9"):
        look(key)
    for key, status in (("o-4", "packed"), ("o-5", "shipped")):
        items[key] = item(key, status)
        call("PutItem", {"Item": items[key]}, {})
        look(key)
    for key in ("o-4", "o-1"):
        del items[key]
        call("DeleteItem", {"Key": {"pk": {"S": key}}}, {})
        look(key)
    episode = twin_from(app).episode

    def use(tool, **sent):
        return served(episode.call(tool, {"body": {"Table": "orders", **sent}}))

    use("post_put_item", Item=item("o-7", "returned"))
    use("post_delete_item", Key={"pk": {"S": "o-2"}})
    assert use("post_get_item", Key={"pk": {"S": "o-7"}}) == {"Item": item("o-7", "returned")}
    assert use("post_get_item", Key={"pk": {"S": "o-2"}}) == {}
    assert use("post_scan")["Count"] == 3


def test_a_path_that_was_recorded_with_and_without_a_slash_takes_both(twin_from):
    app = Shelf("/notes", *({"id": id, "title": title} for id, title in enumerate(TITLES, 11)))
    assert refusal(twin_from(app).get("/notes/12/")) == "no-route"
    app.get("/notes/11/", app.rows[11])
    twin = twin_from(app)
    assert served(twin.get("/notes/12/")) == served(twin.get("/notes/12")) == app.rows[12]
    assert [tool.name for tool in twin.episode.tools] == ["get_notes", "get_notes_by_id"]


def test_a_bulk_delete_finds_entities_that_only_a_bulk_create_showed(twin_from):
    app = Shelf("/notes", *({"id": id, "title": title} for id, title in enumerate(TITLES, 11)))
    made = [{"id": 14, "title": "Tar"}, {"id": 15, "title": "Wax"}]
    app.add("POST /notes", [{"title": row["title"]} for row in made], made, 201)
    app.add("DELETE /notes", [{"id": 14}, {"id": 15}])
    app.look(14, 15)
    twin = twin_from(app)
    served(twin.delete("/notes", [{"id": 11}, {"id": 13}]))
    assert ids(twin.get("/notes")) == [12]
