import json
from collections import namedtuple

import pytest
from cli.commands import run
from live.library import TOKEN, running
from live.recordings import CASUAL, careful, record

import tracetwin
from tracetwin.live.client import Client
from tracetwin.live.compare import Shadow
from tracetwin.live.explore.limits import Limits
from tracetwin.live.gains import gains, weakened_routes
from tracetwin.live.questioning import Questioning

Explored = namedtuple("Explored", "library before result har twin first_model")


@pytest.fixture(scope="module")
def explored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explore")
    capture, har = record(folder / "casual.har", CASUAL), folder / "explored.har"
    with running() as library:
        before, client = library.contents(), Client(library.url, {"Authorization": TOKEN}, 5000)
        questioning = Questioning(capture, client, Limits(1500, writes=True))
        result = questioning.explore(har)
    return Explored(library, before, result, har, tracetwin.Twin(result.after), questioning.model)


def test_it_ends_by_itself_with_a_gain(explored):
    gained = {
        what: after - before for what, before, after in gains(explored.first_model, explored.result.after)
    }
    assert explored.result.run.calls == len(explored.library.heard) < 1500
    assert gained["writes served"] > 0
    assert gained["rejections learned"] > 0


def test_a_route_that_more_evidence_costs_is_named_and_fails_the_run(capsys, library, tmp_path):
    def oddly(heard):
        if heard[:2] == ("POST", "/books"):
            status, book = library.answer("POST", "/books", heard.body)
            return status, book | {"title": str(len(library.heard) ** 3)}

    start, library.meddle = record(tmp_path / "start.har", careful(6, "Slack water", "Spring tide")), oddly
    target = "--url", library.url, "-o", tmp_path / "new.har", "--reset", library.reset_command(tmp_path)
    outcome = run(capsys, "explore", start, *target, "--rate", 5000, "--max-calls", 50)
    assert (outcome.code, "not with the new exchanges\n- POST /books" in outcome.out) == (3, True)


def test_a_route_that_is_served_and_right_less_often_is_named(explored, tmp_path):
    fewer_books = record(tmp_path / "fewer.har", CASUAL, lambda library: library.books.pop(5))
    episode, crawl = tracetwin.build(fewer_books).episode(), explored.result.run.results[:12]
    weakened = weakened_routes(crawl, Shadow(episode._model, episode._mode, explored.first_model.origin))
    assert weakened["GET /books"] == "Right for 0 of 1 call, and before for 1."
    assert "GET /authors" not in weakened


def test_everything_is_as_it_was(explored):
    assert explored.library.contents() == explored.before
    assert explored.result.run.left_behind == []


def test_no_write_names_an_entity_that_was_there(explored):
    authors, books, _ = explored.before
    theirs = {f"/authors/{id}" for id in authors} | {f"/books/{id}" for id in books}
    in_bulk = [heard for heard in explored.library.writes if isinstance(heard.body, list)]
    assert theirs.isdisjoint(heard.target for heard in explored.library.writes)
    assert in_bulk
    assert books.keys().isdisjoint(each["id"] for heard in in_bulk for each in heard.body)


def test_a_recorded_delete_by_filter_is_not_repeated(explored):
    deleted = [heard.target for heard in explored.library.writes if heard.method == "DELETE"]
    assert all(target.rpartition("/")[2].isdigit() for target in deleted)


def test_only_a_route_that_was_never_reached_is_listed_as_not_asked(explored):
    assert explored.result.not_asked == ["DELETE /books, which could change what the explorer did not make."]


def test_a_guess_that_taught_nothing_is_not_recorded(explored):
    recorded = [entry["request"]["url"] for entry in json.loads(explored.har.read_text())["log"]["entries"]]
    assert any("?sort=" in heard.target for heard in explored.library.heard)
    assert not any("?sort=" in url for url in recorded)


@pytest.mark.parametrize(
    "call",
    [
        ("GET", "/books?status=published"),
        ("GET", "/authors/3"),
        ("POST", "/books", {"status": "draft"}),
        ("PATCH", "/authors/2", {"name": "Bo Fen"}),
        ("PATCH", "/books/2", {"authorId": 55}),
        ("GET", "/books?limit=4"),
        ("POST", "/authors", {"name": "Di Reed"}),
        ("POST", "/authors", {"name": "Bo Marsh"}),
        ("DELETE", "/authors/1"),
        ("DELETE", "/books/3"),
    ],
    ids=str,
)
def test_its_twin_answers_what_the_first_recording_never_showed(explored, library, call):
    status, body = library.answer(*call[:2], call[2] if call[2:] else None)
    answer = explored.twin.episode().request(*call)
    assert (answer.status, answer.refusal) == (status, None)
    assert body is None or answer.body == body
