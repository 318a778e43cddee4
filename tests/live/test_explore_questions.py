"""Questions whose answers a twin can learn from only if they are put in the right way."""

import re
from collections import namedtuple
from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from live.library import running
from live.recordings import record

import tracetwin
from tracetwin.capture import read_capture
from tracetwin.live.client import Client
from tracetwin.live.explore import Explorer, Limits
from tracetwin.live.explore.lab import Lab
from tracetwin.values.text import is_word

Explored = namedtuple("Explored", "writes twin pauses")


class Tickets:
    """An unknown state is ignored. Each write to a ticket logs an event, which takes a note's id."""

    def __init__(self, library):
        titles = ("Lamp is out", "Gate sticks", "Roof leaks", "Bell is mute")
        self.tickets = {
            id: {
                "id": id,
                "title": title,
                "due": f"2081-05-0{id}T12:00:00Z",
                "state": "open",
                "closed_at": None,
            }
            for id, title in enumerate(titles, 1)
        }
        self.tickets[4] |= {"state": "closed", "closed_at": "2024-03-01T09:00:00.000Z"}
        self.notes = {id: {} for id in self.tickets}
        self.notes[1] = {1: {"id": 1, "text": "Since Monday"}, 2: {"id": 2, "text": "Bulb ordered"}}
        self.last_ticket, self.last_note = 4, 2
        library.answer = self.answer

    def answer(self, method, target, body):
        match = re.fullmatch(r"/tickets(?:/(\d+)(/notes)?)?(?:/(\d+))?", target.partition("?")[0])
        if not match or (match[1] and int(match[1]) not in self.tickets):
            return 404, {"error": "Not found"}
        table, id = (self.notes[int(match[1])], match[3]) if match[2] else (self.tickets, match[1])
        if id and int(id) not in table:
            return 404, {"error": "Not found"}
        if method == "GET":
            listed = sorted(table.values(), key=lambda row: row.get("title", "").casefold())
            return 200, table[int(id)] if id else listed
        self.last_note += method != "OPTIONS"
        if method == "DELETE" and id:
            return 200, table.pop(int(id))
        if method == "POST" and match[2] and not id:
            table[self.last_note] = {"id": self.last_note, "text": body.get("text", "")}
            return 201, table[self.last_note]
        if method == "POST" and not id:
            id = self.last_ticket = self.last_ticket + 1
            table[id] = {"id": id, "title": "", "due": None, "state": "open", "closed_at": None}
            self.notes[id] = {}
            return 201, self.change(table[id], body)
        if method == "PATCH" and id and not match[2]:
            return 200, self.change(table[int(id)], body)
        return 405, {}

    def change(self, ticket, body):
        ticket |= {name: body[name] for name in ("title", "due") if name in body}
        if body.get("state") in ("open", "closed"):
            now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
            ticket |= {"state": body["state"], "closed_at": now if body["state"] == "closed" else None}
        return ticket


CALLS = [
    *("GET /tickets", "GET /tickets/1", "GET /tickets/2", "GET /tickets/1/notes", "GET /tickets/2/notes"),
    *("GET /tickets/1/notes/1", "GET /tickets/1/notes/2"),
    ("POST /tickets", {"title": "Door creaks", "due": "2081-06-01T12:00:00Z"}),
    ("PATCH /tickets/5", {"state": "closed"}),
    "GET /tickets/5",
    ("POST /tickets/1/notes", {"text": "Bulb came"}),
    "GET /tickets/1/notes",
]


@pytest.fixture(scope="module")
def explored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("questions")
    capture = read_capture(record(folder / "start.har", CALLS, Tickets))
    with running() as library, patch.object(Lab, "let_a_second_begin") as pause:
        Tickets(library)
        explorer = Explorer(
            capture, Client(library.url, {}, 5000), Limits(1500, writes=True), lambda *_: None
        )
        result = explorer.run(folder / "explored.har")
    return Explored(library.writes, tracetwin.Twin(result.after), pause.call_count)


def test_an_unknown_word_does_not_hide_what_the_known_ones_do(explored):
    words = {heard.body["state"] for heard in explored.writes if "state" in (heard.body or ())}
    assert len(words) > 2
    assert all(map(is_word, words))
    episode = explored.twin.episode()
    assert episode.request("PATCH", "/tickets/2", {"state": "closed"}).body["closed_at"]
    assert episode.request("PATCH", "/tickets/4", {"state": "open"}).body["closed_at"] is None


def test_the_words_are_gone_through_on_a_bare_entity_too(explored):
    bodies = [heard.body for heard in explored.writes]
    runs = [bodies[at : at + 3] for at in range(len(bodies))]
    assert [{}, {"state": "closed"}, {"state": "open"}] in runs


def test_it_finds_out_how_a_list_sorts_its_texts(explored):
    episode = explored.twin.episode()
    for title in ("Bay 9", "Écluse 1", "bay 10"):
        episode.request("POST", "/tickets", {"title": title, "due": "2081-07-01T12:00:00Z"})
    titles = [each["title"] for each in episode.request("GET", "/tickets").body]
    assert (titles[:2], titles[-1]) == (["bay 10", "Bay 9"], "Écluse 1")


def test_a_time_is_sent_with_other_hours(explored):
    sent = {heard.body.get("due") for heard in explored.writes if heard.body}
    assert len({due[11:] for due in sent if due and due.endswith("Z")}) > 2


def test_a_deadline_in_whole_seconds_does_not_slow_it_down(explored):
    assert explored.pauses == 0


def test_a_child_is_made_before_writes_to_parents_use_up_its_ids(explored):
    assert explored.twin.episode().request("POST", "/tickets/1/notes", {"text": "Fitted"}).body["id"] == 3
