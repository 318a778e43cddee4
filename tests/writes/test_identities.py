"""Entities whose addresses are not one generated id, and writes that do other than their method says."""

from dialogues import NOT_FOUND, Recording, Shelf, ids, mailbox, notes, refusal, served


def flags():
    return Shelf(
        "/flags", *({"key": key, "note": f"About {key}"} for key in ("billing", "export", "maps")), key="key"
    )


def put(app, key, note, status):
    app.rows[key] = {"key": key, "note": note}
    app.add(f"PUT /flags/{key}", {"note": note}, app.rows[key], status)
    app.look(key)


def test_a_put_creates_or_replaces_by_whether_the_entity_exists(twin_from):
    app = flags()
    put(app, "quotas", "Limits per seat", 201)
    put(app, "maps", "Shows the charts", 200)
    twin = twin_from(app)
    assert twin.put("/flags/zoom", {"note": "New"}).status == 201
    assert twin.put("/flags/zoom", {"note": "Newer"}).status == 200
    assert served(twin.get("/flags/zoom")) == {"key": "zoom", "note": "Newer"}


def test_a_put_that_only_ever_created_is_refused_on_an_entity_that_exists(twin_from):
    app = flags()
    put(app, "quotas", "Limits per seat", 201)
    assert refusal(twin_from(app).put("/flags/maps", {"note": "Again"})) == "in-doubt"


def test_an_update_may_rename_the_key(twin_from):
    app = Shelf(
        "/pools",
        *({"id": n, "name": name} for n, name in ((1, "north"), (2, "south"), (3, "east"))),
        key="name",
    )
    for old, new in (("north", "upper"), ("south", "lower")):
        app.rows = {
            new if name == old else name: row | {"name": new} if name == old else row
            for name, row in app.rows.items()
        }
        app.add(f"PATCH /pools/{old}", {"name": new}, app.rows[new])
        app.look(new, old)
    twin = twin_from(app)
    assert served(twin.patch("/pools/east", {"name": "outer"})) == {"id": 3, "name": "outer"}
    assert served(twin.get("/pools/outer"))["id"] == 3
    assert twin.get("/pools/east").body == NOT_FOUND
    assert refusal(twin.patch("/pools/outer", {"name": "north"}))


def test_a_key_of_two_segments_with_a_create_at_another_path(twin_from):
    app, rows = Recording(), []

    def repo(id, name):
        return {"id": id, "name": name, "owner": {"login": "marta"}, "about": f"The {name} code"}

    def look():
        app.get("/user/repos", rows)
        for row in rows:
            app.get(f"/repos/marta/{row['name']}", row)

    rows += [repo(1, "tides"), repo(2, "buoys")]
    look()
    for id, name in ((3, "rota"), (4, "crane")):
        rows.append(repo(id, name))
        app.add("POST /user/repos", {"name": name, "about": rows[-1]["about"]}, rows[-1], 201)
        look()
    twin = twin_from(app)
    made = served(twin.post("/user/repos", {"name": "locks", "about": "Gates"}))
    assert served(twin.get("/repos/marta/locks")) == made == repo(3, "locks") | {"about": "Gates"}


def test_a_delete_that_only_marks_leaves_the_entity_readable(twin_from):
    app = notes(state=("live", "live", "live"))
    for id in (11, 12):
        app.rows[id]["state"] = "trash"
        app.add(f"DELETE /notes/{id}")
        app.look(id)
    twin = twin_from(app)
    assert twin.delete("/notes/13").status == 204
    assert served(twin.get("/notes/13"))["state"] == "trash"


def test_a_read_may_mark_its_entity(twin_from):
    app = mailbox()
    twin = twin_from(app)
    served(twin.get("/mails/13"))
    assert ids(twin.get("/mails"), "seen") == [False, False, True]


def test_a_new_id_passes_over_those_that_unseen_entities_may_hold(twin_from):
    app = Recording()
    app.get("/notes/11", {"id": 11, "title": "Oil"})
    app.add("POST /notes", {"title": "Tar"}, {"id": 40, "title": "Tar"}, 201)
    app.get("/notes/40", {"id": 40, "title": "Tar"})
    assert served(twin_from(app).post("/notes", {"title": "Wax"}))["id"] == 40


def crew():
    return Shelf(
        "/crew", *({"name": name, "paused": False} for name in ("ines", "jonas", "marta")), key="name"
    )


def test_a_write_may_name_its_entity_away_from_that_path(twin_from):
    app = crew()
    for name in ("ines", "ines", "jonas"):
        app.rows[name]["paused"] = True
        app.add(f"POST /system/pause?crew={name}")
        app.look(name)
    twin = twin_from(app)
    assert twin.post("/system/pause?crew=marta").ok
    assert served(twin.get("/crew/marta"))["paused"] is True


def test_a_path_that_takes_the_ids_of_a_type_shows_more_of_its_entities(twin_from):
    app = crew()
    app.get("/lockers/ines", {"size": 4, "bay": "north"})
    app.get("/lockers/jonas", {"size": 9, "bay": "south"})
    app.delete("marta")
    twin = twin_from(app)
    twin.delete("/crew/ines")
    assert twin.get("/lockers/ines").status == 404
    assert served(twin.get("/lockers/jonas")) == {"size": 9, "bay": "south"}


def test_small_numbers_do_not_tie_a_path_to_a_type(twin_from):
    app = notes()
    app.get("/lockers/11", {"size": 4})
    app.delete(12)
    twin = twin_from(app)
    twin.delete("/notes/11")
    assert served(twin.get("/lockers/11")) == {"size": 4}


def test_two_arguments_may_name_one_entity(twin_from):
    app, rows = Recording(), [("tides", "1", "Draft"), ("tides", "2", "Final"), ("gulls", "1", "Count")]
    held = [{"name": name, "version": version, "note": note} for name, version, note in rows]
    app.get("/editions/search", {"editions": held})
    app.get("/editions/get?name=tides&version=1", {"edition": held[0]})
    assert served(twin_from(app).get("/editions/get?name=gulls&version=1")) == {"edition": held[2]}


def test_a_parent_that_only_its_children_show_takes_new_ones(twin_from):
    app = Recording()
    app.get("/projects/7", {"id": 7, "name": "Quay"})
    tasks = Shelf("/projects/8/tasks", {"id": 21, "title": "Oil"}, within=app)
    tasks.create({"title": "Tar"}, id=22)
    twin = twin_from(tasks)
    assert served(twin.post("/projects/8/tasks", {"title": "Wax"}))["title"] == "Wax"
    assert refusal(twin.get("/projects/8")) == "unknown-value"
    assert refusal(twin.post("/projects/9/tasks", {"title": "Wax"})) == "unknown-entity"


def test_a_name_where_a_number_is_due_may_be_another_key(twin_from):
    app = notes(slug=("oil", "flares", "line"))
    app.read(99)
    twin = twin_from(app)
    assert refusal(twin.get("/notes/flares")) == "unknown-entity"
    assert twin.get("/notes/rope").body == NOT_FOUND


def test_a_delete_shows_which_field_identifies_the_listed(twin_from):
    app, held = Recording(), [{"phrase": word, "uses": 3} for word in ("ahoy", "avast", "belay")]
    app.get("/phrases", held)
    app.add("DELETE /phrases/avast")
    app.get("/phrases", held[::2])
    twin = twin_from(app)
    assert twin.delete("/phrases/ahoy").ok
    assert served(twin.get("/phrases")) == held[1:]


def test_a_create_that_was_answered_with_a_blank_id_never_makes_two_entities_with_it(twin_from):
    app = notes()
    app.create({"title": "Tar"}, id="", look=False)
    twin = twin_from(app, infer=True)
    twin.post("/notes", {"title": "Wax"})
    assert refusal(twin.post("/notes", {"title": "Rig"})) == "in-doubt"
    twin.episode.load(twin.episode.state())
