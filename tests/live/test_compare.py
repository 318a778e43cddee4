import json

import pytest
from cli.commands import run
from live.library import TOKEN
from live.recordings import LOOK, careful, record

import tracetwin


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    tracetwin.build(record(folder / "app.har", careful(6, "Oars", "Sails"))).save(folder / "app.twin")
    return folder / "app.twin"


def compared(capsys, *arguments):
    outcome = run(capsys, "compare", *arguments, "--json", "--rate", "5000")
    return outcome.code, json.loads(outcome.out)


def test_other_ids_tokens_and_clocks_are_no_difference(capsys, twin, tmp_path):
    calls = careful(41, "Knots", "Bends")
    later = record(tmp_path / "later.har", calls, lambda library: library.next_id.update(books=41))
    code, report = compared(capsys, twin, later)
    assert (code, report["counts"]["agrees"]) == (0, len(calls))


def test_a_changed_value_is_named_by_its_pointer(capsys, twin, tmp_path):
    later = record(tmp_path / "later.har", LOOK, lambda library: library.books[2].update(title="Terns"))
    code, report = compared(capsys, twin, later)
    assert code == 3
    assert report["calls"][2]["differences"] == [
        {"pointer": "/1/title", "application": "Terns", "twin": "Gull census"}
    ]
    assert (
        '/title: the application has "Terns", the twin "Gull census"'
        in run(capsys, "compare", twin, later).out
    )
    assert run(capsys, "compare", twin, later, "--ignore", "title").code == 0


@pytest.mark.parametrize(
    ("gone", "first", "line"),
    [
        (2, "/1/id", "first at /1/id: the application has 3, the twin 2"),
        (5, "/4", 'first at /4: the application has nothing, the twin {"id":5'),
    ],
)
def test_lists_of_different_lengths_are_told_where_they_part(capsys, twin, tmp_path, gone, first, line):
    later = record(tmp_path / "later.har", ["GET /books"], lambda library: library.books.pop(gone))
    [difference] = compared(capsys, twin, later)[1]["calls"][0]["differences"]
    assert (difference["lengths"], difference["first"]["pointer"]) == ({"application": 4, "twin": 5}, first)
    printed = run(capsys, "compare", twin, later).out
    assert "the body: the application has 4 elements, the twin 5 elements" in printed
    assert line in printed


def test_a_given_header_is_not_shown_in_a_difference(capsys, twin, library):
    library.settings["caller"] = "hunter2"
    code, report = compared(capsys, twin, "--url", library.url, "--header", "X-Thing: hunter2")
    assert (code, "hunter2" in json.dumps(report)) == (3, False)


@pytest.mark.parametrize(
    "change", [{"updated": "2024-03-02T09:00:01.000Z"}, {"ref": "0" * 8 + "-0000" * 3 + "-" + "0" * 12}]
)
def test_a_clock_or_token_that_the_twin_did_not_make_up_must_be_the_same(capsys, twin, tmp_path, change):
    later = record(tmp_path / "later.har", LOOK, lambda library: library.books[2].update(change))
    assert compared(capsys, twin, later)[1]["counts"]["differs"] == 2


def test_a_refusal_and_what_follows_from_it_are_drift_only_if_strict(capsys, twin, tmp_path):
    later = record(tmp_path / "later.har", [("POST /authors", {"name": "Di Reed"}), "GET /authors"])
    code, report = compared(capsys, twin, later)
    assert (code, [call["result"] for call in report["calls"]]) == (0, ["refused", "knock-on"])
    assert compared(capsys, twin, later, "--strict")[0] == 3


def test_a_secret_is_neither_compared_nor_shown(capsys, tmp_path):
    first, later = (
        record(tmp_path / f"{password}.har", LOOK, lambda app, p=password: app.settings.update(password=p))
        for password in ("hunter2-x91", "swordfish-77")
    )
    assert compared(capsys, first, later)[0] == 0


def test_a_live_application_is_only_read(capsys, twin, library):
    code, report = compared(capsys, twin, "--url", library.url, "--header", f"Authorization: {TOKEN}")
    assert (code, library.writes) == (0, [])
    assert report["skipped"] > 0
    assert {heard.headers["Authorization"] for heard in library.heard} == {TOKEN}


def test_a_read_that_changes_something_needs_writes_allowed(capsys, library, tmp_path):
    def marking(library):
        def read_and_mark(heard):
            if book := library.books.get(heard.target.startswith("/books/") and int(heard.target[7:])):
                book["seen"] = True
                return 200, {"id": book["id"], "title": book["title"]}

        for book in library.books.values():
            book["seen"] = False
        library.meddle = read_and_mark

    calls = ["GET /books", "GET /books/1", "GET /books", "GET /books/2", "GET /books"]
    start = record(tmp_path / "start.har", calls, marking)
    marking(library)
    code, report = compared(capsys, start, "--url", library.url)
    assert (code, report["skipped"]) == (0, 2)
    assert not any(book["seen"] for book in library.books.values())


def test_an_override_is_compared_with_the_application(capsys, twin, library, tmp_path):
    library.books[1]["title"] = "Tide tables (new)"
    assert compared(capsys, twin, "--url", library.url)[0] == 3
    (tmp_path / "overrides.py").write_text(
        "from tracetwin import Overrides\n"
        "overrides = Overrides()\n"
        "@overrides.field('books', 'title', checked=False)\n"
        "def title(book, call):\n"
        "    return book['title'] + ' (new)' * (book['id'] == 1)\n"
    )
    code, report = compared(capsys, twin, "--url", library.url, "--overrides", tmp_path / "overrides.py")
    assert code == 0
    assert "override" in {call["source"] for call in report["calls"]}


def test_live_writes_follow_the_ids_that_the_application_gives(capsys, twin, library):
    library.next_id["books"] = 30
    code, report = compared(capsys, twin, "--url", library.url, "--allow-writes")
    assert (code, report["skipped"], report["counts"]["refused"]) == (0, 0, 0)
    assert [heard.target for heard in library.writes][1:] == ["/books/30", "/books", "/books/31", "/books/31"]


def test_an_id_whose_create_failed_is_not_written_to(capsys, twin, library):
    library.meddle = lambda heard: (403, {"error": "No"}) if heard.method == "POST" else None
    code, _ = compared(capsys, twin, "--url", library.url, "--allow-writes")
    assert (code, {heard.method for heard in library.writes}) == (3, {"POST"})


def test_there_must_be_something_to_compare_with(capsys, twin):
    outcome = run(capsys, "compare", twin)
    assert (outcome.code, "--url" in outcome.err) == (1, True)
