"""Applications whose writes are called otherwise than the library's."""

import threading
from copy import deepcopy
from urllib.parse import unquote

import pytest
from cli.commands import run
from dialogues import Recording
from live.recordings import careful, record

import tracetwin
from tracetwin.learn.build import learn
from tracetwin.live.explore.guide import Guide


class Devices:
    """Devices have an id of the caller's choice, and any write to an id replaces what was there."""

    def __init__(self, library):
        seeded = {"hall": ("Front hall", "lamp"), "loft": ("Top loft", "fan"), "shed": ("Old shed", "lamp")}
        self.held = {id: {"deviceID": id, "note": note, "kind": kind} for id, (note, kind) in seeded.items()}
        library.answer = self.answer

    def answer(self, method, target, body):
        path, _, query = target.partition("?")
        id = unquote(path.removeprefix("/devices").strip("/"))
        if method in ("POST", "PUT"):
            return self.store(id or body.get("deviceID"), body)
        if not id:
            return self.list(query) if method == "GET" else (405, {})
        if id not in self.held or method not in ("GET", "DELETE"):
            return 404, {"error": "Not found"}
        return self.delete(id) if method == "DELETE" else (200, self.held[id])

    def list(self, query):
        return 200, list(self.held.values())

    def store(self, id, body):
        if not id:
            return 400, {"error": "An id is required"}
        old = self.held.get(id, {"deviceID": id, "note": "", "kind": "lamp"})
        self.held[id] = old | {name: body[name] for name in ("note", "kind") if name in body}
        return 204, None

    def delete(self, id):
        del self.held[id]
        return 204, None


LOOK = ["GET /devices", "GET /devices/hall", "GET /devices/loft", "GET /devices/none"]
NEW = {"yard": {"note": "Back yard", "kind": "fan"}, "gate": {"note": "Side gate", "kind": "lamp"}}


def with_reads(id, *writes):
    return [call for write in writes for call in (write, f"GET /devices/{id}", "GET /devices")]


def by_post(id):
    return with_reads(id, ("POST /devices", {"deviceID": id} | NEW[id]))


def by_put(id):
    return with_reads(id, (f"PUT /devices/{id}", NEW[id]))


@pytest.fixture
def explore(capsys, library, tmp_path):
    def explore(creates, application=Devices, more=(), calls=110):
        lines = [
            *LOOK,
            *creates("yard"),
            *creates("gate"),
            *more,
            *with_reads("yard", "DELETE /devices/yard"),
        ]
        start, devices = record(tmp_path / "start.har", lines, Devices), application(library)
        before, target = deepcopy(devices.held), ("--url", library.url, "-o", tmp_path / "new.har")
        outcome = run(
            capsys, "explore", start, *target, "--rate", 5000, "--allow-writes", "--max-calls", calls
        )
        return outcome, before, devices.held

    return explore


@pytest.mark.parametrize("creates", [by_post, by_put])
@pytest.mark.usefixtures("no_closing_build")
def test_a_create_that_replaces_is_tried_with_new_ids_only(explore, tmp_path, creates):
    outcome, before, after = explore(creates)
    assert (outcome.code, after) == (0, before)
    assert "Left behind" not in outcome.out
    episode = tracetwin.build(tmp_path / "new.har").episode()
    line, body = creates("yard")[0]
    assert episode.request(*line.split(), body).ok


@pytest.mark.usefixtures("no_closing_build")
def test_it_finds_out_that_an_id_has_a_format(explore, tmp_path):
    class Strict(Devices):
        def store(self, id, body):
            return (422, {"error": "Invalid deviceID"}) if " " in (id or "") else super().store(id, body)

    explore(by_post, Strict, calls=400)
    episode = tracetwin.build(tmp_path / "new.har").episode()
    assert episode.request("POST", "/devices", {"deviceID": "yard"} | NEW["yard"]).ok
    assert not episode.request("POST", "/devices", {"deviceID": "side gate"} | NEW["gate"]).ok


@pytest.mark.usefixtures("no_closing_build")
def test_a_put_that_was_recorded_in_part_is_sent_in_part(explore, library):
    changes = ("PUT /devices/gate", {"note": "Iron gate"}), ("PUT /devices/gate", {"kind": "fan"})
    explore(by_post, more=with_reads("gate", *changes))
    assert ["note"] in [list(heard.body) for heard in library.writes if heard.method == "PUT"]


@pytest.mark.usefixtures("no_closing_build")
def test_a_create_that_wrote_over_an_old_entity_is_reported_and_not_sent_again(explore, library):
    class OnePerKind(Devices):
        def store(self, id, body):
            return super().store("loft" if body.get("kind") == "fan" else "hall", body)

    outcome, _, _ = explore(by_post, OnePerKind)
    assert len(library.writes) == 1
    assert "which a create wrote over" in outcome.out


@pytest.mark.usefixtures("no_closing_build")
def test_what_a_delete_only_marks_is_listed_as_left_behind(explore):
    class Archiving(Devices):
        def delete(self, id):
            return 204, None

    assert "which a read still shows after a delete" in explore(by_post, Archiving, calls=30)[0].out


@pytest.mark.usefixtures("no_closing_build")
def test_an_application_that_fails_on_unknown_parameters_is_not_asked_many(explore, library):
    class Brittle(Devices):
        def list(self, query):
            return (500, {}) if query else super().list(query)

    outcome, _, _ = explore(by_post, Brittle)
    assert (outcome.code, sum("?" in heard.target for heard in library.heard)) == (0, 2)
    assert library.writes


def test_it_says_so_if_there_is_nothing_to_ask(capsys, library, tmp_path):
    start, target = (
        record(tmp_path / "start.har", LOOK, Devices),
        ("--url", library.url, "-o", tmp_path / "a.har"),
    )
    outcome = run(capsys, "explore", start, *target, "--exclude", "GET")
    assert (outcome.code, "nothing to ask" in outcome.err) == (1, True)


def test_a_build_that_fails_is_reported_and_fails_the_run(explore, monkeypatch):
    monkeypatch.setattr(
        "tracetwin.live.questioning.learn", lambda found: learn(found) if len(found) == 1 else [][0]
    )
    outcome, before, after = explore(by_post, calls=30)
    assert (after, outcome.code) == (before, 3)
    assert "whether the twin lost routes: the build failed with IndexError" in outcome.err


def test_an_instance_at_another_port_costs_no_route_that_answers_with_a_link(capsys, library, tmp_path):
    def linking(library):
        def with_location(heard):
            if heard[:2] == ("POST", "/books"):
                status, book = library.answer("POST", "/books", heard.body)
                return status, book, {"Location": f"{library.url}/books/{book.get('id')}"}

        library.meddle = with_location

    start, new = record(tmp_path / "start.har", careful(6, "Slack water"), linking), tmp_path / "new.har"
    linking(library)
    target = "--url", library.url, "-o", new, "--reset", library.reset_command(tmp_path)
    outcome = run(capsys, "explore", start, *target, "--rate", 5000, "--max-calls", 25)
    assert "- POST /books" not in outcome.out
    made = (
        tracetwin.build(new, start)
        .episode()
        .request("POST", "/books", {"title": "Ebb", "status": "draft", "authorId": 1})
    )
    assert made.headers["location"] == f"{library.url}/books/6"


def test_a_slow_build_is_not_waited_for(explore, monkeypatch, tmp_path):
    released = threading.Event()
    monkeypatch.setattr("tracetwin.live.questioning._LONGEST_BUILD_SECONDS", 0)
    monkeypatch.setattr(
        "tracetwin.live.questioning.learn", lambda found: learn(found) if len(found) == 1 else released.wait()
    )
    outcome, _, _ = explore(by_post, calls=30)
    released.set()
    assert (outcome.code, "the build did not end in 0 seconds" in outcome.err) == (3, True)
    assert f"tracetwin build {tmp_path / 'new.har'}" in outcome.out


@pytest.mark.usefixtures("no_closing_build")
def test_a_list_that_needs_a_switch_is_read_with_it(capsys, library, tmp_path):
    calls = ["GET /books?all=true", "GET /books/1", "GET /books/2", "GET /books?all=true&limit=2"]
    start, target = record(tmp_path / "start.har", calls), ("--url", library.url, "-o", tmp_path / "a.har")
    library.meddle = lambda heard: (405, {}) if heard.target == "/books" else None
    run(capsys, "explore", start, *target, "--max-calls", 20, "--rate", 5000)
    assert library.heard[0].target == "/books?all=true"


@pytest.mark.usefixtures("no_closing_build")
def test_for_the_learner_a_body_names_no_other_id_than_its_path(capsys, library, tmp_path):
    puts = [(f"PUT /devices/{id}", {"deviceID": id} | NEW["yard"]) for id in ("hall", "loft")]
    start = record(tmp_path / "start.har", [*LOOK, *with_reads("hall", *puts)], Devices)
    Devices(library)
    target = ("--url", library.url, "-o", tmp_path / "new.har")
    limits = ("--exclude", "DELETE /devices/*", "--max-calls", 200)
    run(capsys, "explore", start, *target, "--rate", 5000, "--reset", "true", *limits)
    sent = [heard for heard in library.writes if heard.method == "PUT" and "deviceID" in heard.body]
    assert len(sent) > 5
    assert all(unquote(heard.target) == f"/devices/{heard.body['deviceID']}" for heard in sent)


def test_paths_with_no_noun_take_theirs_from_the_lists_that_show_their_ids():
    app = Recording()
    app.get("/_racks", ["maps"])
    app.get("/maps", {"rack_name": "maps"})
    app.add("PUT /logs", answer={"ok": True}, status=201)
    app.get("/logs", {"rack_name": "logs"})
    app.get("/_racks", ["logs", "maps"])
    app.add("PUT /tides", answer={"ok": True}, status=201)
    app.get("/tides", {"rack_name": "tides"})
    guide = Guide(app.exchanges)
    assert {endpoint.kind for endpoint in guide.endpoints} == {"rack"}
    assert {key.id for key in guide.created} == {"logs", "tides"}


def test_a_create_by_path_names_no_entity_of_another_kind_that_has_the_same_name():
    app = Recording()
    app.get("/users", [{"name": "ann"}, {"name": "bob"}])
    app.get("/teams", [{"name": "red"}])
    for name in ("ann", "tan"):
        app.add(f"PUT /teams/{name}", {"motto": "Onward"}, {"name": name, "motto": "Onward"}, 201)
        app.get(f"/teams/{name}", {"name": name, "motto": "Onward"})
    (create,) = Guide(app.exchanges).usable("create")
    assert [example.named for example in create.examples] == [{}, {}]
