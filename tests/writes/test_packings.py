"""Answers that hold their entities otherwise than as plain objects with their ids."""

from dialogues import NOT_FOUND, Recording, Shelf, notes, refusal, served


def roles(listing):
    """Roles whose answers do not repeat the name that their paths end in."""
    app, held = Recording(), {"deck": {"ttl": 30}, "galley": {"ttl": 90}, "helm": {"ttl": 45}}

    def look(*names):
        for name in names:
            app.get(f"/roles/{name}", held.get(name, NOT_FOUND), 200 if name in held else 404)
        app.get("/roles", listing(dict(sorted(held.items()))))

    look("deck", "galley")
    for name, ttl in (("watch", 15), ("bilge", 70), ("deck", 5), ("bilge", 75)):
        held[name] = {"ttl": ttl}
        app.add(f"PUT /roles/{name}", held[name])
        look(name, name)
    del held["watch"]
    app.add("DELETE /roles/watch")
    look("watch")
    return app


def test_a_list_of_names_follows_the_entities_that_paths_name(twin_from):
    twin = twin_from(roles(lambda held: {"keys": list(held)}))
    assert twin.put("/roles/anchor", {"ttl": 8}).ok and twin.delete("/roles/galley").ok
    assert served(twin.get("/roles/anchor")) == {"ttl": 8}
    assert served(twin.get("/roles")) == {"keys": ["anchor", "deck", "helm"]}
    assert twin.get("/roles/galley").body == NOT_FOUND


def test_an_entity_that_was_only_named_is_not_made_up(twin_from):
    assert refusal(twin_from(roles(list)).get("/roles/helm")) == "unknown-value"


def test_a_map_by_name_shows_its_entities(twin_from):
    twin = twin_from(roles(dict))
    twin.put("/roles/anchor", {"ttl": 8})
    assert served(twin.get("/roles/helm")) == {"ttl": 45}
    assert served(twin.get("/roles"))["anchor"] == {"ttl": 8}


def test_names_at_another_path_are_no_list_of_the_entities(twin_from):
    app = notes()
    app.get("/favourites", [11, 12, 13])
    app.create({"title": "Tar"}, id=14)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Wax"})
    assert twin.get("/favourites").body != [11, 12, 13, 14]


def test_a_map_whose_objects_hold_their_keys_is_a_list(twin_from):
    app = notes(listing=lambda rows: {str(row["id"]): row for row in rows})
    app.create({"title": "Tar"}, id=14)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Wax"})
    assert served(twin.get("/notes"))["14"] == {"id": 14, "title": "Wax"}


def test_entities_are_found_inside_wrappers(twin_from):
    app = notes(
        pages=(3, 5, 8), listing=lambda rows: {"edges": [{"node": row, "kind": "note"} for row in rows]}
    )
    app.create({"title": "Tar", "pages": 2}, id=14)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Wax", "pages": 9})
    assert served(twin.get("/notes"))["edges"][-1] == {
        "node": {"id": 14, "title": "Wax", "pages": 9},
        "kind": "note",
    }


def test_an_id_may_lie_in_a_part_of_its_entity(twin_from):
    def pod(name, image):
        return {"metadata": {"name": name, "zone": "east"}, "spec": {"image": image}}

    app, held = Recording(), {name: pod(name, f"{name}:1") for name in ("tide", "gull", "buoy")}
    for name in (None, "crane", "winch"):
        if name:
            held[name] = pod(name, f"registry/{len(name)}{name[0]}")
            app.add("POST /pods", held[name], held[name], 201)
        app.get(f"/pods/{name or 'tide'}", held[name or "tide"])
        app.get("/pods", {"items": list(held.values())})
    twin = twin_from(app)
    assert served(twin.post("/pods", pod("dredge", "mud:2"))) == pod("dredge", "mud:2")
    assert served(twin.get("/pods/dredge")) == pod("dredge", "mud:2")
    assert served(twin.get("/pods/gull")) == held["gull"]


def test_an_item_read_shows_which_field_identifies_the_listed(twin_from):
    app = Shelf(
        "/invites", *({"phrase": word, "uses": 3} for word in ("ahoy", "avast", "belay")), key="phrase"
    )
    app.create({"phrase": "fathom", "uses": 9})
    twin = twin_from(app)
    twin.post("/invites", {"phrase": "keel", "uses": 1})
    assert served(twin.get("/invites"))[-1] == {"phrase": "keel", "uses": 1}


def test_an_empty_array_that_is_left_out_stays_out(twin_from):
    app = Shelf("/notes", {"id": 11, "title": "Oil"}, listing=lambda rows: {"notes": rows} if rows else {})
    app.delete(11)
    app.create({"title": "Tar"}, id=12)
    twin = twin_from(app)
    twin.delete("/notes/11")
    assert served(twin.get("/notes")) == {}
