"""Paths that name an entity in more ways than by one id in one segment."""

from dialogues import NOT_FOUND, Recording, Shelf, ids, refusal, served, some_token


def halls():
    codes = enumerate(("atrium", "east-wing", "crypt", "loft"), 1)
    app = Shelf("/halls", *({"id": id, "code": code, "seats": 20 * id} for id, code in codes))
    app.get("/halls/east-wing", app.rows[2])
    app.get("/halls/9", NOT_FOUND, 404)
    app.update(1, {"seats": 33})
    app.update(3, {"seats": 75})
    return app


def test_a_second_key_names_the_entity_on_every_route_through_its_path(twin_from):
    twin = twin_from(halls())
    assert ids(twin.get("/halls")) == [1, 2, 3, 4]
    assert served(twin.get("/halls/atrium")) == {"id": 1, "code": "atrium", "seats": 20}
    served(twin.patch("/halls/loft", {"seats": 5}))
    assert served(twin.get("/halls/4"))["seats"] == 5
    assert twin.get("/halls/cellar").status == 404


def notebook():
    app = Recording()
    pages = {"todo": "Oil", "boats/kestrel": "Red", "boats/tern": "Blue", "old/log/may": "Calm"}

    def look(key):
        found = key in pages
        app.get(
            f"/notes/{key}",
            {"data": {"text": pages[key], "locked": False}} if found else NOT_FOUND,
            200 if found else 404,
        )
        folder = key[: key.rfind("/") + 1]
        below = (key.removeprefix(folder).partition("/") for key in pages if key.startswith(folder))
        keys = sorted({name + slash for name, slash, _ in below})
        app.get(f"/notes/{folder}?list=1", {"data": {"keys": keys}})

    for key in ("todo", "boats/kestrel", "boats/none"):
        look(key)
    for key, text in (("boats/puffin", "Green"), ("shop", "Tar"), ("shop", "Wax"), ("boats/puffin", "Grey")):
        pages[key] = text
        app.add(f"PUT /notes/{key}", {"text": text})
        look(key)
    for key in ("shop", "boats/puffin"):
        del pages[key]
        app.add(f"DELETE /notes/{key}")
        look(key)
    return app


def test_keys_with_slashes_are_listed_folder_by_folder(twin_from):
    twin = twin_from(notebook())
    served(twin.put("/notes/quay/north/gate", {"text": "Shut"}))
    served(twin.delete("/notes/boats/tern"))
    assert served(twin.get("/notes/quay/north/gate"))["data"]["text"] == "Shut"
    assert served(twin.get("/notes/?list=1"))["data"]["keys"] == ["boats/", "old/", "quay/", "todo"]
    assert served(twin.get("/notes/quay?list=1"))["data"]["keys"] == ["north/"]
    assert served(twin.get("/notes/boats/?list=1"))["data"]["keys"] == ["kestrel"]
    assert twin.get("/notes/boats/tern").status == twin.get("/notes/sheds/one").status == 404


def test_a_folder_that_was_never_listed_may_hold_anything(twin_from):
    twin = twin_from(notebook())
    assert refusal(twin.get("/notes/old/?list=1")) == refusal(twin.get("/notes/old/june")) == "unknown-entity"


def test_the_keys_of_a_map_may_end_in_a_slash(twin_from):
    app, shelves = Recording(), {"maps": {"wood": "oak", "size": 3}, "logs": {"wood": "ash", "size": 5}}

    def look(name):
        app.get("/shelves", {f"{name}/": shelf for name, shelf in shelves.items()})
        app.get(f"/shelves/{name}", shelves[name])

    look("maps")
    for name, wood, size in (("charts", "teak", 8), ("flags", "pine", 1)):
        shelves[name] = {"wood": wood, "size": size}
        app.add(f"POST /shelves/{name}", shelves[name])
        look(name)
    twin = twin_from(app)
    served(twin.post("/shelves/ropes", {"wood": "elm", "size": 2}))
    assert served(twin.get("/shelves"))["ropes/"] == {"wood": "elm", "size": 2}
    assert served(twin.get("/shelves/logs")) == {"wood": "ash", "size": 5}


def test_a_word_after_a_verb_is_a_parameter_if_it_is_an_id(twin_from):
    app = Shelf("/pumps", *({"id": id, "state": "dry"} for id in ("bilge", "deck", "fire")))
    for id in ("bilge", "deck"):
        app.rows[id]["state"] = "primed"
    app.add("POST /prime/bilge", answer={"ok": True})
    app.add("POST /prime/deck", answer={"ok": True})
    app.look("bilge", "deck")
    twin = twin_from(app)
    served(twin.post("/prime/fire"))
    assert served(twin.get("/pumps/fire"))["state"] == "primed"


def test_a_word_that_was_recorded_once_is_a_parameter_if_that_explains_a_change(twin_from):
    app = Recording()
    pumps = [{"id": id, "state": "dry"} for id in ("bilge", "deck", "fire")]
    app.get("/pumps", pumps)
    pumps[0]["state"] = "primed"
    app.add("POST /prime/bilge", answer={"ok": True})
    app.get("/pumps", pumps)
    twin = twin_from(app, infer=True)
    assert twin.post("/prime/fire").ok
    assert [pump["state"] for pump in twin.get("/pumps").body] == ["dry", "dry", "primed"]
    assert twin.episode.call("post_prime_bilge").ok


def test_a_route_below_an_entity_may_find_nothing(twin_from):
    app = Shelf(
        "/boats", *({"id": id, "name": name} for id, name in enumerate(("Kestrel", "Tern", "Skua"), 11))
    )
    none = {"error": "No berth"}
    app.get("/boats/13/berth", {"quay": "East"})
    for id, quay in ((11, "North"), (12, "South")):
        app.get(f"/boats/{id}/berth", none, 404)
        app.add(f"PUT /boats/{id}/berth", {"quay": quay})
        app.get(f"/boats/{id}/berth", {"quay": quay})
        app.add(f"DELETE /boats/{id}/berth")
        app.get(f"/boats/{id}/berth", none, 404)
        app.look(id)
    twin = twin_from(app)
    served(twin.delete("/boats/13/berth"))
    assert (twin.get("/boats/13/berth").status, twin.get("/boats/13/berth").body) == (404, none)
    served(twin.put("/boats/11/berth", {"quay": "West"}))
    assert served(twin.get("/boats/11/berth")) == {"quay": "West"}
    assert ids(twin.get("/boats")) == [11, 12, 13]


def test_a_word_among_ids_that_answers_otherwise_is_no_entity(twin_from):
    app = Shelf(
        "/scenes",
        *({"id": some_token(n), "label": label, "dimmed": False} for n, label in enumerate(("Dawn", "Dusk"))),
    )
    app.get("/scenes/global", {"id": "global"})
    app.delete(some_token(0))
    twin = twin_from(app)
    assert served(twin.get("/scenes/global")) == {"id": "global"}
    served(twin.delete(f"/scenes/{some_token(1)}"))
    assert ids(twin.get("/scenes")) == [some_token(0)]
