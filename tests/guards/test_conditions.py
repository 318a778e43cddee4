"""Calls that say which state they expect."""

from dataclasses import replace

from dialogues import Shelf, notes, refusal, served

STALE = {"error": "Precondition failed"}


def with_header(app, ordinal, name, value):
    exchange = app.exchanges[ordinal]
    call = replace(exchange.call, headers=exchange.call.headers | {name: value})
    app.exchanges[ordinal] = replace(exchange, call=call)


def notes_with_entity_tags():
    app = notes(version=(4, 7, 2))
    with_header(app, app.update(11, {"title": "Oil"}, version=5), "if-match", '"4"')
    with_header(app, app.update(12, {"title": "Tar"}, version=8), "if-match", '"7"')
    return app


def edit(twin, tag):
    return twin.episode.request("PATCH", "/notes/13", {"title": "Wax"}, {"if-match": tag})


def test_if_match_is_checked_against_the_revision(twin_from):
    twin = twin_from(notes_with_entity_tags())
    assert served(edit(twin, '"2"'))["version"] == 3
    assert (refusal(stale := edit(twin, '"2"')), stale.status) == ("stale-lock", 412)
    assert served(edit(twin, "*"))["version"] == 4


def test_a_failed_if_match_is_answered_as_recorded(twin_from):
    app = notes_with_entity_tags()
    with_header(app, app.add("PATCH /notes/11", {"title": "Rig"}, STALE, 412), "if-match", '"4"')
    answer = edit(twin_from(app), '"1"')
    assert (answer.source, answer.status, answer.body) == ("state", 412, STALE)


def test_a_condition_that_was_never_recorded_is_not_ignored(twin_from):
    app = notes()
    app.update(11, {"title": "Oil"})
    assert refusal(edit(twin_from(app), '"abc"')) == "in-doubt"


def test_if_none_match_stops_a_create_only_if_the_id_is_taken(twin_from):
    app = Shelf("/zones", {"id": "north", "size": 1}, {"id": "south", "size": 2})
    app.create({"id": "east", "size": 3})
    app.create({"id": "west", "size": 4})
    rejected = app.add("POST /zones", {"id": "north", "size": 9}, {"existing": app.rows["north"]}, 412)
    with_header(app, rejected, "if-none-match", "*")
    twin, header = twin_from(app), {"if-none-match": "*"}
    taken = twin.episode.request("POST", "/zones", {"id": "south", "size": 5}, header)
    assert (taken.status, taken.body) == (412, {"existing": {"id": "south", "size": 2}})
    assert twin.post("/zones", {"id": "south", "size": 5}).status == 501
    assert twin.episode.request("POST", "/zones", {"id": "mid", "size": 5}, header).status == 201


def test_a_revision_in_the_query_is_checked_and_not_pinned(twin_from):
    app = notes(version=(4, 7, 2))
    app.update(11, {"title": "Oil"}, query="?cas=4", version=5)
    app.update(12, {"title": "Tar"}, version=8)
    app.add("PATCH /notes/11?cas=4", {"title": "Rig"}, app.rows[11], 409)
    twin = twin_from(app)
    now = served(twin.patch("/notes/13?cas=2", {"title": "Wax"}))
    stale = twin.patch("/notes/13?cas=2", {"title": "Jib"})
    assert (stale.source, stale.status, stale.body) == ("state", 409, now)


def test_a_flag_that_equals_a_first_revision_is_no_lock(twin_from):
    app = notes(version=(1, 7, 2))
    app.update(11, {"title": "Oil"}, query="?force=1", version=2)
    assert refusal(twin_from(app).patch("/notes/12?force=7", {"title": "Wax"})) == "query-not-accepted"


def test_a_stale_revision_in_the_body_is_answered_as_recorded(twin_from):
    app = notes(version=(4, 7, 2))
    app.update(11, {"title": "Oil", "version": 4}, version=5)
    app.update(12, {"title": "Tar", "version": 7}, version=8)
    app.add("PATCH /notes/12", {"title": "Rig", "version": 6}, {"error": "version 6 is not 8"}, 409)
    answer = twin_from(app).patch("/notes/13", {"title": "Wax", "version": 1})
    assert (answer.status, answer.body) == (409, {"error": "version 1 is not 2"})


def test_a_delete_that_was_rejected_without_its_revision_needs_one(twin_from):
    app = notes(stamp=(3, 5, 8))
    app.add("DELETE /notes/12", answer={"error": "conflict"}, status=409)
    app.delete(11, query="?stamp=3")
    twin = twin_from(app)
    assert (twin.delete("/notes/13").status, twin.delete("/notes/13").body) == (409, {"error": "conflict"})
    assert twin.delete("/notes/13?stamp=8").status == 204


def test_a_create_at_a_path_that_is_taken_gets_the_recorded_conflict(twin_from):
    app = Shelf("/zones", {"id": "north", "size": 1}, {"id": "south", "size": 2})
    for id, size in (("east", 3), ("west", 4)):
        app.rows[id] = {"id": id, "size": size}
        app.add(f"POST /zones/{id}", {"size": size}, app.rows[id], 201)
        app.look(id)
    app.add("POST /zones/north", {"size": 5}, {"error": "Zone north exists"}, 409)
    answer = twin_from(app).post("/zones/south", {"size": 6})
    assert (answer.source, answer.status, answer.body) == ("state", 409, {"error": "Zone south exists"})
