"""What the explorer asks of an application with nested paths, states, readings and batches."""

import json
import re
from collections import namedtuple
from copy import deepcopy
from urllib.parse import parse_qsl, urlsplit

import pytest
from cli.commands import run
from live.library import running
from live.recordings import record

from tracetwin.capture import read_capture
from tracetwin.live.client import Client
from tracetwin.live.explore.guide import Guide
from tracetwin.live.explore.limits import Limits
from tracetwin.live.explore.variations import Variations
from tracetwin.live.questioning import Questioning

Answered = namedtuple("Answered", "method target body status")
MOVES = {"start": ("booked", "running"), "finish": ("running", "done")}


class Depots:
    """Trips lie below a depot's name, and are numbered within it. A depot's meter only rises."""

    def __init__(self, library):
        self.depots, self.trips, self.made, self.answered = {}, {}, 0, []
        for name in ("north", "south"):
            self.route("POST", "/depots", {}, {"name": name})
            for title in ("Early run", "Late run"):
                self.route("POST", f"/depots/{name}/trips", {}, {"title": title, "cargo": "salt"})
            self.trips[name][2]["state"] = "done"
        library.answer = self.answer

    def answer(self, method, target, body):
        url = urlsplit(target)
        status, shown = self.route(method, url.path, dict(parse_qsl(url.query)), body)
        self.answered.append(Answered(method, target, body, status))
        return status, deepcopy(shown)

    def route(self, method, path, query, body):
        if (method, path) == ("POST", "/batch"):
            answers = [self.route(call["method"], call["path"], {}, call["body"]) for call in body["calls"]]
            return 200, [{"status": status, "body": shown} for status, shown in answers]
        found = re.fullmatch(r"/depots(?:/([^/]+)(/trips)?(?:/(\d+)(?:/(start|finish))?)?)?", path)
        if not found or (found[1] and found[1] not in self.depots):
            return 404, {"error": "Not found"}
        name, trips, number, action = found.groups()
        if number:
            return self.trip(method, name, int(number), action, body)
        return self.trip_list(method, name, query, body) if trips else self.depot(method, name, body)

    def depot(self, method, name, body):
        if method == "GET":
            return 200, self.depots[name] if name else list(self.depots.values())
        if method == "DELETE" and name:
            del self.depots[name], self.trips[name]
            return 204, None
        if method != "POST" or not isinstance(name := body.get("name"), str) or name in ("", *self.depots):
            return 422, {"error": "A new name is required"}
        self.depots[name], self.trips[name] = {"id": 500 + len(self.answered) + self.made, "name": name}, {}
        self.depots[name]["meter_km"] = 1000
        return 201, self.depots[name]

    def trip_list(self, method, name, query, body):
        trips = self.trips[name]
        if method == "GET":
            return 200, [trip for trip in trips.values() if "state" in query or trip["state"] != "done"]
        if method == "DELETE":
            gone = [number for number, trip in trips.items() if trip["cargo"] == query.get("cargo")]
            return 200, [trips.pop(number) for number in gone]
        if not body.get("title"):
            return 422, {"error": "A title is required"}
        self.made += 1
        trip = {"id": self.made, "number": max(trips, default=0) + 1, "state": "booked", "views": 0}
        trips[trip["number"]] = trip | {"title": body["title"], "cargo": body.get("cargo"), "start_km": None}
        return 201, trips[trip["number"]]

    def trip(self, method, name, number, action, body):
        if not (trip := self.trips[name].get(number)) or method in ("PUT", "DELETE"):
            return 404, {"error": "Not found"}
        depot = self.depots[name]
        if action and trip["state"] != MOVES[action][0]:
            return 409, {"error": f"It is {trip['state']}"}
        if action == "finish":
            if not isinstance(body.get("end_km"), int) or body["end_km"] <= depot["meter_km"]:
                return 422, {"error": "The meter cannot go back"}
            depot["meter_km"] = body["end_km"]
        if action:
            trip |= {"state": MOVES[action][1], "start_km": depot["meter_km"]}
        elif method == "PATCH":
            trip |= {member: body[member] for member in ("title", "views") if member in body}
        return 200, trip


def batch(path):
    return "POST /batch", {"calls": [{"method": "PATCH", "path": path, "body": {"views": 40}}]}


TRIPS = "/depots/north/trips"
CALLS = [
    *("GET /depots", "GET /depots/north", "GET /depots/south", f"GET {TRIPS}", f"GET {TRIPS}?state=all"),
    *(f"GET {TRIPS}/1", "GET /depots/south/trips"),  # where a trip's id is its number too
    ("POST /depots", {"name": "east"}),
    (f"POST {TRIPS}", {"title": "Night run", "cargo": "coal"}),
    (f"PATCH {TRIPS}/3", {"views": 1}),
    f"POST {TRIPS}/3/start",
    (f"POST {TRIPS}/3/finish", {"end_km": 1250}),
    (f"POST {TRIPS}", {"title": "", "cargo": "never sent otherwise"}),
    batch(f"{TRIPS}/1"),
    f"DELETE {TRIPS}?cargo=coal",
    "DELETE /depots/east",
]


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    return record(tmp_path_factory.mktemp("depots") / "start.har", CALLS, Depots)


@pytest.fixture(scope="module")
def explored(start):
    with running() as library, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Questioning, "_learn_from", lambda *_, **__: None)
        depots = Depots(library)
        depots.seeded = deepcopy(depots.trips)
        questioning = Questioning(start, Client(library.url, {}, 5000), Limits(330, writes=True))
        depots.result = questioning.explore(start.with_name("explored.har"))
    return depots


def calls_to(depots, method, pattern):
    return [call for call in depots.answered if call.method == method and re.search(pattern, call.target)]


def test_every_recorded_write_is_reached_and_no_seeded_trip_changes(explored):
    assert (explored.result.run.halted, explored.result.unreached) == (None, [])
    for name, trips in explored.seeded.items():
        assert {number: explored.trips[name][number] for number in trips} == trips


def test_what_went_with_its_parent_is_not_listed_as_left_behind(explored):
    left = {f"/depots/{name}/trips/{number}" for name, trips in explored.trips.items() for number in trips}
    assert explored.depots.keys() == {"north", "south"}
    assert set(explored.result.run.left_behind) == {path for path in left if path[-2:] not in ("/1", "/2")}


def test_each_list_is_read_without_its_default_filter_and_each_entity_by_its_number(explored):
    first_write = next(index for index, call in enumerate(explored.answered) if call.method != "GET")
    crawled = {call.target: call.status for call in explored.answered[:first_write]}
    assert {
        "/depots/south/trips?state=all",
        "/depots/south/trips/1",
        "/depots/south/trips/2",
    } < crawled.keys()
    assert set(crawled.values()) == {200}


def test_a_recorded_rejection_is_asked_again(explored):
    assert any(call.status == 422 and call.body.get("title") == "" for call in explored.answered[:80])


def test_a_reading_rises_above_what_the_entity_holds(explored):
    accepted = [call for call in calls_to(explored, "POST", f"{TRIPS}/.*/finish") if call.status == 200]
    assert [call.body["end_km"] for call in accepted[:2]] == [1250, 1500]


def test_an_action_is_tried_in_each_state_that_a_history_leads_to(explored):
    assert {call.status for call in calls_to(explored, "POST", "/start$")} >= {200, 409}
    assert {call.status for call in calls_to(explored, "POST", "/finish$")} >= {200, 409}


def test_a_delete_by_filter_runs_below_a_parent_of_its_own(explored):
    deletes = calls_to(explored, "DELETE", r"\?cargo=coal")
    assert deletes and all("tt" in call.target.split("/")[2] for call in deletes)
    path, before = (
        deletes[0].target.partition("?")[0],
        explored.answered[: explored.answered.index(deletes[0])],
    )
    assert "coal" in [call.body["cargo"] for call in before if call[:2] == ("POST", path)]


def test_a_guessed_delete_that_never_works_is_given_up_and_not_recorded(explored):
    assert 0 < len(calls_to(explored, "DELETE", r"/trips/\d+$")) <= 4
    recorded = read_capture(explored.result.file).exchanges
    assert not any(re.fullmatch(r"DELETE .*/trips/\d+", str(exchange.call)) for exchange in recorded)


def test_a_count_that_equals_an_id_names_no_entity(start):
    guide = Guide(read_capture(start).exchanges)
    [edit] = (endpoint for endpoint in guide.endpoints if endpoint.route.method == "PATCH")
    assert "/body/views" not in edit.references


@pytest.mark.parametrize("blank", ["", " ", "\n\t"])
def test_a_blank_text_can_be_varied(start, blank):
    guide = Guide(read_capture(start).exchanges)
    create = next(example for example in guide.examples if "/body/title" in example.slots)
    labels = [change.label for change in Variations(guide, guide.inventory).of(create, "/body/title", blank)]
    assert "long" in labels and "one word" not in labels


@pytest.mark.parametrize(
    ("line", "options"),
    [
        (batch(f"{TRIPS}/1"), ["--allow-writes"]),
        (batch("/elsewhere/1"), ["--allow-writes"]),
        (batch(f"{TRIPS}/1"), ["--reset", "true", "--exclude", "PATCH /depots/*"]),
    ],
)
def test_the_limits_hold_for_the_calls_inside_a_batch(capsys, library, start, line, options):
    Depots(library)
    script = f"{line[0]} {json.dumps(line[1])}"
    outcome = run(capsys, "ask", start, "--url", library.url, "--rate", 5000, *options, script)
    assert ("not sent" in outcome.out, library.writes) == (True, [])


def test_short_copies_that_look_alike_are_of_the_kinds_that_their_routes_name(tmp_path):
    def short(name):
        return {"id": 1, "name": name, "slug": name.lower(), "note": ""}

    def application(library):
        site = {"id": 1, "region": short("North"), "tenant": short("Marlin"), "crew": short("Owls")}
        shown = {"/regions/1": short("North"), "/sites/1": site, "/tenants/1": short("Marlin")}
        library.answer = lambda method, target, body: (200, shown[target])

    start = record(tmp_path / "start.har", ["GET /regions/1", "GET /sites/1", "GET /tenants/1"], application)
    held = Guide(read_capture(start).exchanges).inventory.held
    assert sorted(key.kind for key in held) == ["crew", "region", "site", "tenant"]


def test_a_word_that_only_options_lists_is_sent(capsys, library, tmp_path, no_closing_build):
    def application(library):
        usual, choices = library.answer, [{"value": "draft"}, {"value": "banned"}]
        described = 200, {"actions": {"POST": {"status": {"choices": choices}}}}
        library.answer = lambda method, target, body: (
            described if method == "OPTIONS" else usual(method, target.rstrip("/"), body)
        )

    calls = ["GET /books/", ("POST /books/", {"title": "Slack water", "status": "draft"})]
    start, target = record(tmp_path / "start.har", calls, application), ("-o", tmp_path / "new.har")
    application(library)
    options = "--url", library.url, "--rate", 5000, "--reset", "true", "--max-calls", 90
    run(capsys, "explore", start, *target, *options)
    assert "banned" in [heard.body.get("status") for heard in library.writes if heard.method == "POST"]
