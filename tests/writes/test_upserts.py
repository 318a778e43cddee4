"""Writes that name their entity in the body, and may find it there or not."""

from dialogues import Recording, Shelf, ids, notes, refusal, served

KEYS = ("flag", "lamp", "rope")


def cages():
    return Shelf(
        "/cages", *({"id": id, "width": width} for id, width in (("elm", 12), ("fir", 17), ("oak", 25)))
    )


def test_a_create_that_was_seen_to_replace_an_entity_does_so_again(twin_from):
    app = cages()
    for id, width in (("pine", 40), ("pine", 44), ("fir", 31)):
        app.create({"id": id, "width": width})
    twin = twin_from(app)
    served(twin.post("/cages", {"id": "elm", "width": 50}))
    served(twin.post("/cages", {"id": "yew", "width": 60}))
    assert ids(twin.get("/cages"), "width") == [50, 17, 25, 60]


def test_a_create_that_was_seen_to_answer_with_the_entity_that_it_found_changes_nothing(twin_from):
    app = cages()
    app.create({"id": "pine", "width": 40})
    app.add("POST /cages", {"id": "fir", "width": 44}, app.rows["fir"])
    app.add("POST /cages", {"id": "oak", "width": 46}, app.rows["oak"])
    app.look("fir", "oak")
    answer = twin_from(app, infer=True).post("/cages", {"id": "elm", "width": 50})
    assert (answer.status, answer.body) == (200, {"id": "elm", "width": 12})


def test_a_bulk_put_changes_the_entities_that_it_finds_and_makes_the_others(twin_from):
    app = cages()
    for sent in ({"fir": 31, "pine": 40}, {"ash": 44, "oak": 52}):
        rows = [{"id": id, "width": width} for id, width in sent.items()]
        app.rows |= {row["id"]: row for row in rows}
        app.add("PUT /cages", rows, [{"id": id} for id in sent])
        app.look(*sent)
    twin = twin_from(app)
    assert ids(twin.put("/cages", [{"id": "yew", "width": 60}, {"id": "elm", "width": 50}])) == ["yew", "elm"]
    assert ids(twin.get("/cages"), "width") == [50, 17, 25, 60]


def test_a_route_may_take_one_object_that_names_its_entity_or_an_array_of_them(twin_from):
    app = cages()
    for body in (
        {"id": "elm", "width": 31},
        {"id": "fir", "width": 33},
        [{"id": "elm", "width": 35}, {"id": "oak", "width": 37}],
    ):
        sent = body if isinstance(body, list) else [body]
        app.rows |= {row["id"]: row for row in sent}
        app.add("PATCH /cages", body, {"changed": len(sent)})
        app.look(*(row["id"] for row in sent))
    twin = twin_from(app)
    assert served(twin.patch("/cages", {"id": "oak", "width": 1})) == {"changed": 1}
    assert served(twin.patch("/cages", [{"id": "fir", "width": 2}])) == {"changed": 1}
    assert ids(twin.get("/cages"), "width") == [12, 2, 1]


def lockers():
    """A PUT creates or replaces. Each write takes the next revision, and updates follow their creates."""
    rows = ({"key": key, "text": key.title(), "tier": 0, "rev": rev} for rev, key in enumerate(KEYS, 21))
    app = Shelf("/lockers", *rows, key="key")
    for rev, key, text in ((24, "oar", "Ash"), (25, "oar", "Elm"), (26, "net", "Jute"), (27, "net", "Hemp")):
        app.rows[key] = {"key": key, "text": text, "tier": 0, "rev": rev}
        app.add(f"PUT /lockers/{key}", {"text": text}, True)
        app.look(key)
    app.delete("oar")
    return app


def test_revisions_that_no_two_entities_share_come_from_one_counter(twin_from):
    twin = twin_from(lockers())
    served(twin.put("/lockers/flag", {"text": "Red"}))
    assert served(twin.get("/lockers/flag"))["rev"] == 24


def test_a_store_that_creates_or_replaces_may_not_mind_a_delete_of_nothing(twin_from):
    app = lockers()
    assert twin_from(app).delete("/lockers/rum").status == 501
    app.add("DELETE /lockers/oar", answer={"error": "Not found"}, status=404)
    assert twin_from(app).delete("/lockers/rum").body == {"error": "Not found"}


def test_a_query_parameter_that_a_field_takes_may_have_any_value(twin_from):
    app = notes(tier=(0, 0, 0))
    app.update(11, {"title": "Tar"}, query="?tier=7", tier=7)
    app.update(12, {"title": "Rig"}, query="?tier=3", tier=3)
    twin = twin_from(app)
    assert served(twin.patch("/notes/13?tier=42", {"title": "Wax"})) == {"id": 13, "title": "Wax", "tier": 42}
    assert refusal(twin.patch("/notes/13", {"title": "Wax"})) == "query-not-accepted"


def post_unshown(app, body, *stored):
    app.rows |= {row["id"]: row for row in stored}
    app.add("POST /cages", body, {"queued": True})
    app.look(*(row["id"] for row in stored))


def test_a_create_that_shows_nothing_updates_the_entities_whose_ids_it_sends(twin_from):
    app = cages()
    for sent in ({"pine": 40}, {"pine": 44}, {"ash": 19, "fir": 31}):
        rows = [{"id": id, "width": width} for id, width in sent.items()]
        post_unshown(app, rows, *rows)
    twin = twin_from(app)
    served(twin.post("/cages", [{"id": "yew", "width": 60}, {"id": "elm", "width": 50}]))
    assert ids(twin.get("/cages"), "width") == [50, 17, 25, 60]


def test_a_create_that_ignores_the_id_that_it_is_sent_is_no_update(twin_from):
    app = notes()
    for id, title in ((14, "Tar the deck"), (15, "Rig the boom")):
        app.create({"id": 11, "title": title}, id=id, answer={"queued": True})
    twin = twin_from(app)
    served(twin.post("/notes", {"id": 11, "title": "Wax the rail"}))
    assert ids(twin.get("/notes")) == [11, 12, 13, 14]


def test_a_bulk_action_beside_the_collection_may_make_what_it_does_not_find(twin_from):
    app = cages()
    for sent in ({"fir": 31}, {"pine": 40, "oak": 52}, {"elm": 13, "ash": 44}):
        rows = [{"id": id, "width": width} for id, width in sent.items()]
        app.rows |= {row["id"]: row for row in rows}
        app.add("POST /cages/sync", {"rows": rows}, {"ok": True})
        app.look(*sent)
    twin = twin_from(app)
    served(twin.post("/cages/sync", {"rows": [{"id": "yew", "width": 60}, {"id": "elm", "width": 50}]}))
    assert ids(twin.get("/cages"), "width") == [50, 17, 25, 60]


def test_a_put_that_was_seen_to_merge_stores_any_member_and_keeps_the_rest(twin_from):
    app = Shelf(
        "/cages", {"id": "elm", "width": 12, "lid": "mesh"}, {"id": "fir", "width": 17, "floor": "sand"}
    )
    app.update("elm", {"width": 14}, method="PUT")
    app.update("fir", {"floor": "bark"}, method="PUT")
    twin = twin_from(app)
    assert served(twin.put("/cages/elm", {"width": 30})) == {"id": "elm", "width": 30, "lid": "mesh"}


def faults():
    """A fault that is reported again, by its deck and part, is counted."""
    rows = (
        {"id": id, "deck": deck, "part": part, "grade": grade, "reports": 1}
        for id, deck, part, grade in (
            (11, "fore", "pump", 1),
            (12, "fore", "lamp", 1),
            (13, "aft", "pump", 1),
        )
    )
    app = Shelf("/faults", *rows)
    for id, deck, part in ((14, "aft", "lamp"), (15, "mid", "hatch")):
        app.create({"deck": deck, "part": part, "grade": id - 13}, id=id, reports=1)
    for id in (11, 14, 11):
        row = app.rows[id]
        app.create({name: row[name] for name in ("deck", "part", "grade")}, id=id, reports=row["reports"] + 1)
    return app


def test_a_create_may_find_its_entity_by_ordinary_fields(twin_from):
    twin = twin_from(faults())
    again = served(twin.post("/faults", {"deck": "aft", "part": "pump", "grade": 1}))
    new = served(twin.post("/faults", {"deck": "aft", "part": "hatch", "grade": 1}))
    assert [(fault["id"], fault["reports"]) for fault in (again, new)] == [(13, 2), (14, 1)]


def test_a_create_that_agrees_in_what_may_be_the_key_is_refused(twin_from):
    twin = twin_from(faults(), infer=True)
    assert refusal(twin.post("/faults", {"deck": "aft", "part": "pump", "grade": 2})) == "in-doubt"


def test_a_reply_gives_the_version_of_its_own_entity_and_not_the_recorded_one(twin_from):
    app, pages = Recording(), {"intro": ["Hi"], "rules": ["One", "Two"]}

    def look(name):
        app.get(f"/content/{name}", {"body": pages[name][-1], "version": len(pages[name])})
        app.get(f"/meta/{name}", {"name": name, "versions": len(pages[name])})
        app.get("/meta", sorted(pages))

    look("intro")
    look("rules")
    for name, body in (("faq", "Why"), ("faq", "How"), ("news", "New")):
        pages.setdefault(name, []).append(body)
        app.add(f"POST /content/{name}", {"body": body}, {"version": len(pages[name])})
        look(name)
    twin = twin_from(app)
    assert served(twin.post("/content/rules", {"body": "Three"})) == {"version": 3}
    assert served(twin.post("/content/house-style", {"body": "Plain"})) == {"version": 1}
