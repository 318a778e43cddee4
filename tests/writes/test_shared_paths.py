"""Operations that share one path, and take their ids from the body."""

import itertools

import pytest
from dialogues import TITLES, Recording, Shelf, refusal, served

ROWS = [{"id": id, "title": title} for id, title in zip((11, 12, 13), TITLES, strict=True)]


def json_rpc(serials=None):
    serials = serials or itertools.count(1)

    def speak(verb, arguments, result):
        id = next(serials)
        sent = {"jsonrpc": "2.0", "id": id, "method": f"notes.{verb}", "params": arguments}
        outcome = {"error": {"code": 4, "message": "No such note"}} if result is None else {"result": result}
        return "POST /rpc", sent, {"jsonrpc": "2.0", "id": id, **outcome}

    return speak


def graphql():
    def speak(verb, arguments, result):
        kind = "query" if verb in ("list", "get") else "mutation"
        name = f"{verb}Note{'s' * (verb == 'list')}"
        declared = ", ".join(f"${key}: {'Int' if key == 'id' else 'String'}" for key in arguments)
        passed = ", ".join(f"{key}: ${key}" for key in arguments)
        heading, field = (f"{name}({declared})", f"{name}({passed})") if arguments else (name, name)
        sent = {"query": f"{kind} {heading} {{ {field} {{ id title }} }}", "variables": arguments}
        errors = {"errors": [{"message": "No such note"}]} if result is None else {}
        return "POST /graphql", sent, {"data": {name: result}, **errors}

    return speak


def dotted():
    def speak(verb, arguments, result):
        shown = {"notes" if verb == "list" else "note": result}
        answer = {"ok": False, "error": "not_found"} if result is None else {"ok": True, **shown}
        return f"POST /api/notes.{verb}", arguments, answer

    return speak


def record(speak):
    app, rows = Recording(), {row["id"]: row for row in ROWS}

    def look(id):
        app.add(*speak("get", {"id": id}, rows.get(id)))
        app.add(*speak("list", {}, [*rows.values()]))

    look(11)
    look(12)
    for id, title in ((14, "Tar the hull"), (15, "Wax the sail")):
        rows[id] = {"id": id, "title": title}
        app.add(*speak("create", {"title": title}, rows[id]))
        look(id)
    for id, title in ((11, "Grease the winch"), (12, "Check the flares")):
        rows[id] = {"id": id, "title": title}
        app.add(*speak("update", rows[id], rows[id]))
        look(id)
    for id in (14, 12):
        app.add(*speak("delete", {"id": id}, rows.pop(id)))
        look(id)
    return app


@pytest.mark.parametrize("protocol", [json_rpc, graphql, dotted])
def test_each_operation_is_a_tool_over_one_state(twin_from, protocol):
    speak = protocol()
    twin = twin_from(record(speak))

    def check(verb, arguments, result):
        line, sent, expected = speak(verb, arguments, result)
        assert served(twin.request(*line.split(), sent)) == expected

    new = {"id": 14, "title": "Bail out"}
    check("create", {"title": "Bail out"}, new)
    check("update", {"id": 13, "title": "Coil a line"}, {"id": 13, "title": "Coil a line"})
    check("delete", {"id": 11}, ROWS[0])
    check("get", {"id": 11}, None)
    check("get", {"id": 14}, new)
    check("list", {}, [ROWS[1], {"id": 13, "title": "Coil a line"}, new])
    assert len(twin.episode.tools) == 5


def test_an_operation_that_was_never_recorded_is_refused(twin_from):
    speak = json_rpc()
    twin = twin_from(record(speak))
    line, sent, _ = speak("archive", {"id": 11}, {})
    assert refusal(twin.request(*line.split(), sent)) == "no-route"


def test_a_create_of_another_type_is_no_update_of_the_entity_that_it_names(twin_from):
    app, note = Recording(), {"id": 11, "title": "Oil"}
    app.get("/notes.list", [note, {"id": 12, "title": "Rope"}])
    app.add(
        "POST /notes.createReminder", {"note_id": 11, "at": "dawn"}, {"id": 3, "note_id": 11, "at": "dawn"}
    )
    app.get("/notes.list", [note, {"id": 12, "title": "Rope"}])
    twin = twin_from(app)
    assert served(twin.get("/notes.list"))[0] == note
    assert twin.verdict("POST /notes.createReminder").reason == "no-state-target"


def test_a_null_in_place_of_the_entity_says_that_it_is_missing(twin_from):
    app, held = Recording(), {11: {"id": 11, "title": "Oil"}, 12: {"id": 12, "title": "Rope"}}
    app.get("/notes.list", list(held.values()))
    for id, title in ((11, "Tar"), (12, "Wax"), (99, "Pitch")):
        held.get(id, {})["title"] = title
        app.add("POST /notes.update", {"id": id, "title": title}, {"note": held.get(id)})
        app.get(f"/notes.get?id={id}", {"note": held.get(id)})
    twin = twin_from(app)
    assert served(twin.post("/notes.update", {"id": 12, "title": "Caulk"}))["note"]["title"] == "Caulk"
    assert twin.post("/notes.update", {"id": 50, "title": "Caulk"}).body == {"note": None}
    assert twin.get("/notes.get?id=50").body == {"note": None}


def test_a_put_that_names_a_new_entity_in_its_body_makes_it(twin_from):
    app = Shelf("/nodes", *({"name": name, "port": 70} for name in ("alder", "birch", "cedar")), key="name")
    for name, port in (("elm", 81), ("birch", 82), ("fir", 83), ("elm", 84)):
        app.rows[name] = {"name": name, "port": port}
        app.add("PUT /register/node", app.rows[name], True)
        app.look(name)
    twin = twin_from(app)
    assert twin.get("/nodes/elm").status == 404
    assert twin.put("/register/node", {"name": "oak", "port": 9}).ok
    assert served(twin.get("/nodes/oak")) == {"name": "oak", "port": 9}


def test_a_post_that_answers_only_a_new_id_writes_whatever_it_is_called(twin_from):
    app = Shelf("/query", {"id": 11, "title": "Oil"}, {"id": 12, "title": "Rope"})
    app.rows[13] = {"id": 13, "title": "Tar"}
    app.add("POST /query", {"title": "Tar"}, {"id": 13})
    app.look(13)
    assert served(twin_from(app).post("/query", {"title": "Wax"})) == {"id": 13}
