import errno
import json
import os
import signal
import time
from types import SimpleNamespace

import pytest
from cli.commands import run
from live.library import TOKEN, running
from live.recordings import CASUAL, LOOK, careful, record

import tracetwin
from tracetwin.core.messages import Call
from tracetwin.live import client as client_module
from tracetwin.live.client import Client, HaltError
from tracetwin.live.explore.limits import Exclusion, Limits
from tracetwin.live.har import HarWriter


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return record(tmp_path_factory.mktemp("safety") / "casual.har", CASUAL)


@pytest.fixture(scope="module")
def model(capture):
    """Learned once, since every test starts from the same recording."""
    return tracetwin.build(capture).episode()._model


@pytest.fixture
def explore(capsys, capture, model, library, tmp_path, no_closing_build, monkeypatch):
    def explore(*options, start=capture, calls=60):
        if start == capture:
            monkeypatch.setattr("tracetwin.live.questioning.learn", lambda _: model)
        target = "--url", library.url, "-o", tmp_path / "explored.har"
        return run(capsys, "explore", start, *target, "--rate", 5000, "--max-calls", calls, *options)

    return explore


@pytest.fixture(scope="module")
def books_twin(tmp_path_factory):
    place = tmp_path_factory.mktemp("books")
    tracetwin.build(record(place / "start.har", careful(6, "Slack water"))).save(place / "books.twin")
    return place / "books.twin"


@pytest.fixture
def create(capsys, books_twin, library):
    """Sends one create as the explorer does, and tidies up."""

    def create(body):
        target = "--url", library.url, "--rate", 5000, "--allow-writes"
        return run(capsys, "ask", books_twin, *target, f"POST /books {json.dumps(body)}")

    return create


@pytest.fixture
def slept(monkeypatch):
    """The client's waits, on a clock that only they move."""
    waits = []
    clock = SimpleNamespace(
        sleep=waits.append, monotonic=lambda: sum(waits), time_ns=time.time_ns, time=lambda: 0
    )
    monkeypatch.setattr(client_module, "time", clock)
    return waits


def test_with_no_reset_only_the_recorded_setting_is_changed(explore, library):
    explore("--allow-writes", "--exclude", "/books*", "--exclude", "/authors*")
    assert [heard.body for heard in library.writes] == [{"motto": "Read more"}, {"motto": "Read on"}]


def test_with_a_reset_any_setting_is_changed(explore, library, tmp_path):
    explore("--reset", library.reset_command(tmp_path), "--exclude", "/books*", "--exclude", "/authors*")
    assert any("open" in heard.body for heard in library.writes)


def test_it_only_reads_unless_writes_are_allowed(explore, library):
    outcome = explore()
    assert (outcome.code, library.writes) == (0, [])
    assert "Only reads were sent" in outcome.out


def test_it_calls_neither_the_recorded_host_nor_one_that_an_answer_names(explore, library, capture, tmp_path):
    with running() as other:
        origin = json.loads(capture.read_text())["log"]["entries"][0]["request"]["url"].removesuffix(
            "/authors"
        )
        (start := tmp_path / "other.har").write_text(capture.read_text().replace(origin, other.url))
        elsewhere = {
            "/authors": (302, None, {"Location": f"{other.url}/authors"}),
            "/books": (200, list(library.books.values()), {"Link": f'<{other.url}/books?far=1>; rel="next"'}),
        }
        library.meddle = lambda heard: elsewhere.get(heard.target)
        assert explore(start=start).code == 0
    assert other.heard == []
    assert not any("far" in heard.target for heard in library.heard)


def test_a_url_is_required(capsys, capture, tmp_path):
    assert run(capsys, "explore", capture, "-o", tmp_path / "a.har").code == 2


def test_credentials_are_sent_and_never_stored(explore, library, tmp_path, monkeypatch):
    secrets = TOKEN.split()[1], "w8Hd3Kq6Zp1Xc5Vn9Lm2"
    monkeypatch.setenv("TRACETWIN_HEADERS", json.dumps({"Authorization": TOKEN}))
    library.settings["caller"] = " and ".join(secrets)
    outcome = explore("--header", f"X-Pass-Along: {secrets[1]}", calls=15)
    assert {(heard.headers["Authorization"], heard.headers["X-Pass-Along"]) for heard in library.heard} == {
        (TOKEN, secrets[1])
    }
    stored = outcome.out + outcome.err + (tmp_path / "explored.har").read_text()
    assert not any(secret in stored for secret in secrets)


@pytest.mark.parametrize(
    ("header", "echo"),
    [
        ("X-Api-Key: hunter2secret", "hunter2secret"),
        ("X-Thing: sesame", "said\nsesame!"),
        ("X-Pin: 4711", 4711),
        ("Authorization: Basic YWRhOm9wZW51cA==", "openup"),
        ("Cookie: lang=en; sid=plain", "plain"),
        ('X-Thing: a"b/c d', "/login?as=a%22b%2Fc+d"),
        ('X-Thing: a"b/c d', 'a"b/c d'),
    ],
)
def test_a_given_value_is_not_stored_whatever_its_shape(explore, library, tmp_path, header, echo):
    library.settings["caller"] = echo
    explore("--header", header, calls=4)
    entries = json.loads((tmp_path / "explored.har").read_text())["log"]["entries"]
    [answer, *_] = (entry["response"] for entry in entries if entry["request"]["url"].endswith("/settings"))
    stored = json.loads(answer["content"]["text"])
    assert (stored["motto"], type(stored["caller"])) == ("Read on", type(echo))
    assert str(echo) not in str(stored["caller"])


def test_a_user_whose_password_is_its_name_is_not_renamed(explore, library, tmp_path):
    library.settings["caller"] = "admin"
    explore("--header", "Authorization: Basic YWRtaW46YWRtaW4=", calls=4)
    stored = (tmp_path / "explored.har").read_text()
    assert ("admin" in stored, "YWRtaW46YWRtaW4" in stored) == (True, False)


def test_a_value_too_short_to_hide_is_warned_of(explore):
    outcome = explore("--header", "X-Version: 1", "--header", "Accept: */*", "--dry-run")
    assert ("X-Version is too short" in outcome.err, "Accept" in outcome.err) == (True, False)


def test_an_earlier_output_is_kept(explore, tmp_path):
    explore(calls=5)
    earlier = (tmp_path / "explored.har").read_bytes()
    outcome = explore(calls=1)
    assert (outcome.code, "explored.1.har" in outcome.out) == (0, True)
    assert (tmp_path / "explored.1.har").read_bytes() == earlier


@pytest.mark.parametrize("calls", [1, 60])
def test_it_stops_if_every_answer_is_a_redirect(explore, library, calls):
    library.meddle = lambda heard: (302, None, {"Location": "/login?state=s3cret"})
    outcome = explore("--allow-writes", calls=calls)
    assert (outcome.code, 'the first to "/login"' in outcome.err, library.writes) == (1, True, [])


def test_a_malformed_header_is_refused_without_being_shown(explore, library):
    outcome = explore("--header", "Authorization s3cret")
    assert (outcome.code, "s3cret" in outcome.err, library.heard) == (1, False, [])


def test_it_keeps_off_what_is_excluded(explore, library):
    explore("--allow-writes", "--exclude", "/books*", "--exclude", "PATCH /settings")
    assert {heard.target.split("/")[1] for heard in library.writes} == {"authors"}
    assert not any(heard.target.startswith("/books") for heard in library.heard)


@pytest.mark.parametrize(
    "spelling",
    ["books/*", "delete /v1/books/*", " DELETE  books/{id}/", "/v1/Books/:id", "http://app.test/v1/books/*"],
)
def test_an_exclusion_has_several_spellings(spelling):
    limits = Limits(1, excluded=(Exclusion.parse(spelling),))
    assert limits.excludes("DELETE", "/v1/books/7")
    assert not limits.excludes("DELETE", "/v1/notebooks/7")
    assert limits.excludes("GET", "/v1/books/7") == ("delete" not in spelling.lower())


@pytest.mark.parametrize(
    "pattern", ["", "DELTE /books/*", "PUT,DELETE /books", "/books?status=*", "^/books", "/books, /authors"]
)
def test_an_exclusion_that_can_match_nothing_is_an_error(explore, library, pattern):
    outcome = explore("--exclude", pattern)
    assert (outcome.code, "can match no call" in outcome.err, library.heard) == (1, True, [])


def test_an_exclusion_that_matches_nothing_is_warned_of(explore):
    outcome = explore("--exclude", "/setings", "--exclude", "delete /authors/3", "--dry-run")
    assert outcome.err == 'warning: --exclude "/setings" matches no path of the recording.\n'


def test_it_makes_nothing_that_it_may_not_delete(explore, library):
    explore("--allow-writes", "--exclude", "DELETE *")
    assert {heard.target for heard in library.writes} == {"/settings"}


def test_a_dry_run_prints_the_first_round_and_sends_nothing(explore, library, tmp_path):
    outcome = explore("--allow-writes", "--dry-run")
    assert "GET /books/3\n" in outcome.out
    assert "POST /books: /body/title left out\n" in outcome.out
    assert (library.heard, list(tmp_path.iterdir())) == ([], [])


@pytest.mark.parametrize("calls", [1, 30, 75])
def test_it_tidies_up_within_its_calls(explore, library, calls):
    before = library.contents()
    assert "for want of calls" in explore("--allow-writes", calls=calls).out
    assert len(library.heard) <= calls
    assert library.contents() == before


def test_an_old_entity_that_a_create_answers_with_is_not_taken_for_its_own(explore, library):
    old = {"/authors": library.authors[3], "/books": library.books[5]}
    library.meddle = lambda heard: (201, old[heard.target]) if heard.method == "POST" else None
    outcome = explore("--allow-writes", calls=90)
    assert {heard.target for heard in library.writes} == {"/authors", "/books", "/settings"}
    assert "Left behind" in outcome.out


BODIES = [{"title": "Neap tide tt71"}, {"status": "draft"}]  # with a made-up text, and with none


@pytest.mark.parametrize("body", BODIES)
def test_an_unlisted_entity_that_a_create_answers_with_is_not_taken_for_its_own(create, library, body):
    def get_or_create(heard):
        if heard.method == "POST":
            return 201, library.books[50]
        if heard.target == "/books":
            return 200, [book for book in library.books.values() if book["id"] != 50]

    library.books[50], library.meddle = library.books[1] | {"id": 50}, get_or_create
    outcome = create(body)
    assert [heard.method for heard in library.writes] == ["POST"]
    assert "- perhaps book 50" in outcome.out


@pytest.mark.parametrize("body", BODIES)
def test_a_create_that_answers_with_an_id_alone_is_found_by_a_read_and_deleted(create, library, body):
    def tersely(heard):
        if heard.method == "POST":
            return 201, {"id": library.answer("POST", "/books", {"title": "Untitled"} | heard.body)[1]["id"]}

    before, library.meddle = library.contents(), tersely
    outcome = create(body)
    assert [heard.target for heard in library.writes] == ["/books", "/books/6"]
    assert (library.contents(), "Left behind" in outcome.out) == (before, False)


def test_a_create_that_is_not_implemented_leaves_nothing_behind(create, library):
    library.meddle = lambda heard: (501, {}) if heard.method == "POST" else None
    outcome = create({"status": "draft"})
    assert (len(library.writes), "Left behind" in outcome.out) == (1, False)


def test_old_entities_are_not_moved_to_a_new_one_through_its_list_of_them(explore, library, tmp_path):
    def listing_books(library):
        usual = library.answer

        def with_books(row):
            if not isinstance(row, dict) or "name" not in row:
                return row
            return row | {
                "books": [id for id, book in library.books.items() if book["authorId"] == row["id"]]
            }

        def answer(method, target, body):
            status, shown = usual(method, target, body)
            taken = body.get("books") if status < 300 and target.startswith("/authors") and body else None
            for id in library.books.keys() & (taken or ()):
                library.books[id]["authorId"] = shown["id"]
            return status, list(map(with_books, shown)) if isinstance(shown, list) else with_books(shown)

        library.answer = answer

    calls = [*LOOK, ("POST /authors", {"name": "Di Reed", "books": [2]}), "GET /authors/4", "GET /books"]
    start, before = record(tmp_path / "start.har", calls, listing_books), library.contents()
    listing_books(library)
    explore("--allow-writes", start=start, calls=100)
    assert any(heard.target == "/authors" for heard in library.writes)
    assert library.contents() == before


@pytest.mark.parametrize(("status", "calls"), [(401, 1), (500, 3)])
def test_it_stops_on_a_401_or_repeated_failures(explore, library, status, calls):
    library.meddle = lambda heard: (status, {"error": "No"})
    outcome = explore("--allow-writes")
    assert (outcome.code, len(library.heard), str(status) in outcome.err) == (1, calls, True)


def test_when_it_is_stopped_it_keeps_its_file_and_lists_what_it_left(explore, library, tmp_path):
    library.meddle = lambda heard: (401, {}) if library.writes and heard.method == "GET" else None
    outcome = explore("--allow-writes", calls=100)
    assert f"Left behind\n- {library.writes[0].target}/" in outcome.out
    assert (
        json.loads((tmp_path / "explored.har").read_text())["log"]["entries"][-1]["response"]["status"] == 201
    )


def test_when_its_file_cannot_be_written_it_lists_what_it_left(explore, library, monkeypatch):
    append = HarWriter._append

    def append_until_full(har, piece):
        if len(library.writes) > 1:
            raise OSError(errno.ENOSPC, "No space left on device")
        append(har, piece)

    monkeypatch.setattr(HarWriter, "_append", append_until_full)
    outcome = explore("--allow-writes", calls=100)
    assert (outcome.code, "No space left" in outcome.err) == (1, True)
    assert f"Left behind\n- {library.writes[0].target}/" in outcome.out


def test_when_it_is_interrupted_it_tidies_up(explore, library, tmp_path):
    def interrupt(heard):
        if library.heard[-2:-1] == library.writes[:1] != []:
            os.kill(os.getpid(), signal.SIGTERM)

    before, library.meddle = library.contents(), interrupt
    outcome = explore("--allow-writes", calls=100)
    assert (outcome.code, outcome.err, library.contents()) == (1, "stopped: Interrupted.\n", before)
    assert json.loads((tmp_path / "explored.har").read_text())["log"]["entries"]


def test_calls_keep_to_the_rate(library, slept):
    client = Client(library.url, {}, rate=4)
    for _ in range(3):
        client.send(Call("GET", "/books"))
    assert slept == [0, 0.25, 0.25]


@pytest.mark.parametrize("asked", ["7", "Thu, 01 Jan 1970 00:00:07 GMT"])
def test_retry_after_is_honoured(library, slept, asked):
    library.meddle = lambda heard: (429, {}, {"Retry-After": asked}) if len(library.heard) == 1 else None
    assert Client(library.url, {}, rate=4).send(Call("GET", "/books")).answer.ok
    assert slept == [0, 7]


def test_retry_after_is_honoured_with_any_error(library, slept):
    library.meddle = lambda heard: (403, {}, {"Retry-After": "7"}) if len(library.heard) == 1 else None
    assert Client(library.url, {}, rate=4).send(Call("GET", "/books")).answer.ok
    assert slept == [0, 7]


def test_a_write_that_failed_is_not_sent_again_but_the_next_call_waits(library, slept):
    library.meddle = lambda heard: (503, {}, {"Retry-After": "7"}) if heard.method == "DELETE" else None
    client = Client(library.url, {}, rate=4)
    client.send(Call("DELETE", "/books/1"))
    client.send(Call("GET", "/books"))
    assert (len(library.writes), slept) == (1, [0, 7])


def test_an_application_that_keeps_asking_for_patience_is_left_alone(library, slept):
    library.meddle = lambda heard: (429, {})
    with pytest.raises(HaltError, match="Lower --rate"):
        Client(library.url, {}, rate=4).send(Call("GET", "/books"))
    assert slept == [0, 1, 2, 4, 8]
