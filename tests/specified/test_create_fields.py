"""The ten rules for the fields of a new entity, and what a create accepts."""

import re
from datetime import timedelta

import pytest
from dialogues import ORIGIN, TITLES, Recording, Shelf, notes, refusal, served, some_token, some_uuid

from tracetwin.values.clocks import SECOND, read_clock
from tracetwin.values.ids import is_uuid


def test_a_member_is_echoed_and_shows_in_later_reads(twin_from):
    app = notes()
    app.create({"title": "Paint the mast"}, id=14)
    twin = twin_from(app)
    answer = twin.post("/notes", {"title": "Tar"})
    assert (answer.status, served(answer)) == (201, {"id": 14, "title": "Tar"})
    assert served(twin.get("/notes/14")) == answer.body == served(twin.get("/notes"))[-1]


def test_an_id_that_the_client_sends_is_an_echo(twin_from):
    app = notes()
    app.create({"id": 14, "title": "Paint the mast"})
    assert served(twin_from(app).post("/notes", {"id": 70, "title": "Tar"}))["id"] == 70


def test_a_create_never_gives_two_entities_one_id(twin_from):
    app = notes()
    app.create({"id": 14, "title": "Paint the mast"})
    assert refusal(twin_from(app).post("/notes", {"id": 12, "title": "Tar"}))


def test_a_long_text_is_copied_from_inside_the_body(twin_from):
    app = notes()
    app.create({"draft": {"heading": "Paint the mast"}}, id=14, title="Paint the mast", drop=["draft"])
    assert (
        served(twin_from(app).post("/notes", {"draft": {"heading": "Tar the hull"}}))["title"]
        == "Tar the hull"
    )


def test_a_short_text_that_matches_by_chance_is_no_copy(twin_from):
    app = notes(stage=["new", "new", "done"])
    app.create({"title": "new"}, id=14, stage="new")
    answer = twin_from(app).post("/notes", {"title": "Tar"})
    assert refusal(answer) == "value-not-accepted"


def crews(**columns):
    whole = Recording()
    shelves = [
        Shelf(
            f"/crews/{crew}/notes",
            *({"id": id, "title": f"Note {id}"} | {n: f(crew) for n, f in columns.items()} for id in ids),
            within=whole,
        )
        for crew, ids in [("501", (11, 12)), ("502", (13, 14))]
    ]
    return shelves[0]


def test_a_field_takes_a_value_of_the_path(twin_from):
    app = crews(crew=str)
    app.create({"title": "Paint the mast"}, id=15, crew="501")
    twin = twin_from(app)
    assert served(twin.post("/crews/502/notes", {"title": "Tar"}))["crew"] == "502"
    assert [len(served(twin.get(f"/crews/{crew}/notes"))) for crew in (501, 502)] == [2, 3]


def test_a_value_of_the_path_is_decoded(twin_from):
    app = crews(crew=str)
    app.create({"title": "Paint the mast"}, id=15, crew="501")
    twin = twin_from(app)
    assert served(twin.post("/crews/%3502/notes", {"title": "Tar"}))["crew"] == "502"
    assert len(served(twin.get("/crews/502/notes"))) == 3


def test_a_text_that_holds_the_path_is_not_served_unchanged_in_another_collection(twin_from):
    app = crews(home=lambda crew: f"deck of {crew}")
    app.create({"title": "Paint the mast"}, id=15, home="deck of 501")
    twin = twin_from(app)
    assert served(twin.post("/crews/501/notes", {"title": "Tar"}))["home"] == "deck of 501"
    elsewhere = twin.post("/crews/502/notes", {"title": "Tar"})
    assert served(elsewhere)["home"] == "deck of 502"


def test_a_slug_follows_its_text(twin_from):
    app = notes(slug=["oil-the-winch", "count-the-flares", "splice-a-line"])
    app.create({"title": "Nuts & Bolts"}, id=14, slug="nuts-bolts")
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "Tar, and More!"}))["slug"] == "tar-and-more"
    assert served(twin.post("/notes", {"title": "Crème"}))["slug"] == "creme"
    assert refusal(twin.post("/notes", {"title": "Straße"})) == "in-doubt"


@pytest.mark.parametrize(
    ("spell", "shape"),
    [
        (lambda n: 100 + n, "103"),
        (lambda n: str(100 + n), "'103'"),
        (some_uuid, r"'[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}'"),
        (some_token, "'[0-9a-f]{24}'"),
        (lambda n: some_token(n, 12, "ABCDEFGHJKMNPQRSTVWXYZ0123456789"), "'[0-9A-Z]{12}'"),
    ],
    ids=["number", "digits", "uuid", "hex", "capitals"],
)
def test_an_id_is_generated_in_its_recorded_shape(twin_from, spell, shape):
    app = Shelf("/notes", *({"id": spell(n), "title": title} for n, title in enumerate(TITLES)))
    app.create({"title": "Paint the mast"}, id=spell(3))
    twin = twin_from(app)
    first, second = (served(twin.post("/notes", {"title": "Tar"}))["id"] for _ in range(2))
    assert re.fullmatch(shape, repr(first)) and first != second
    assert served(twin.get(f"/notes/{first}"))["title"] == "Tar"


CLOCKS = {
    "zulu": lambda at: f"{at:%Y-%m-%dT%H:%M:%S}Z",
    "milliseconds": lambda at: f"{at:%Y-%m-%dT%H:%M:%S}.000Z",
    "offset": lambda at: f"{at + timedelta(hours=2):%Y-%m-%dT%H:%M:%S.%f}+02:00",
    "space": lambda at: f"{at:%Y-%m-%d %H:%M:%S}",
    "epoch": lambda at: int(at.timestamp()),
    "epoch-milliseconds": lambda at: int(at.timestamp()) * 1000,
}


@pytest.mark.parametrize("spell", CLOCKS.values(), ids=CLOCKS)
def test_a_clock_keeps_its_spelling(twin_from, spell):
    app = notes(made=[spell(Recording().moment - timedelta(days=days)) for days in (9, 5, 2)])
    app.create({"title": "Paint the mast"}, id=14, made=spell(app.moment))
    twin = twin_from(app)
    due = twin.episode.clock + timedelta(seconds=1)
    assert served(twin.post("/notes", {"title": "Tar"}))["made"] == spell(due)


def test_a_time_five_minutes_ahead_is_not_now(twin_from):
    app = notes(expires=["2026-01-01T00:00:00Z", "2026-01-04T00:00:00Z", "2026-02-01T00:00:00Z"])
    app.create({"title": "Paint"}, id=14, expires=CLOCKS["zulu"](app.moment + timedelta(minutes=5)))
    twin = twin_from(app)
    expires, _ = read_clock(served(twin.post("/notes", {"title": "Tar"}))["expires"])
    assert expires == twin.model.write_clock + 301 * SECOND


def test_a_time_that_an_earlier_answer_showed_is_not_now(twin_from):
    opened = "2026-03-02T08:58:00Z"
    app = notes(season=[opened] * 3)
    app.create({"title": "Paint the mast"}, id=14, season=opened)
    assert served(twin_from(app).post("/notes", {"title": "Tar"}))["season"] == opened


def test_a_number_continues_its_sequence(twin_from):
    app = notes(position=[4, 5, 6])
    app.create({"title": "Paint the mast"}, id=14, position=7)
    twin = twin_from(app)
    assert [served(twin.post("/notes", {"title": "Tar"}))["position"] for _ in range(2)] == [7, 8]


def test_a_sequence_runs_within_its_collection(twin_from):
    whole = Recording()
    first = Shelf("/crews/501/notes", *({"id": 10 + n, "rank": n} for n in (1, 2, 3)), within=whole)
    Shelf("/crews/502/notes", {"id": 14, "rank": 1}, {"id": 15, "rank": 2}, within=whole)
    first.create({"title": "Paint the mast"}, id=16, rank=4, drop=["title"])
    answer = twin_from(whole).post("/crews/502/notes", {"title": "Paint the mast"})
    assert served(answer) == {"id": 16, "rank": 3}


def test_a_later_create_out_of_sequence_is_unexplained(twin_from):
    app = notes(position=[4, 5, 6])
    app.create({"title": "Paint the mast"}, id=14, position=7)
    app.create({"title": "Tar the hull"}, id=15, position=3)
    assert twin_from(app).verdict("POST /notes").reason == "unexplained-change"


def test_a_gap_in_the_ids_is_no_obstacle(twin_from):
    app = notes()
    app.create({"title": "Paint the mast"}, id=14)
    app.create({"title": "Tar the hull"}, id=19)
    assert served(twin_from(app).post("/notes", {"title": "Tar"}))["id"] == 14


def test_a_later_clock_in_another_spelling_is_unexplained(twin_from):
    app = notes(made=["2026-01-01T00:00:00Z", "2026-01-04T00:00:00Z", "2026-02-01T00:00:00Z"])
    app.create({"title": "Paint the mast"}, id=14, made=app.now)
    app.create({"title": "Tar the hull"}, id=15, made=CLOCKS["space"](app.moment))
    assert twin_from(app).verdict("POST /notes").reason == "unexplained-change"


def test_a_uuid_of_its_own_is_generated_and_a_shared_one_is_kept(twin_from):
    app = notes(pairing=[some_uuid(n) for n in range(3)], tenant=[some_uuid(9)] * 3)
    app.create({"title": "Paint the mast"}, id=14, pairing=some_uuid(3), tenant=some_uuid(9))
    note = served(twin_from(app).post("/notes", {"title": "Tar"}))
    assert is_uuid(note["pairing"]) and note["pairing"] not in map(some_uuid, range(4))
    assert note["tenant"] == some_uuid(9)


def test_a_later_unique_value_that_is_no_uuid_is_unexplained(twin_from):
    app = notes(pairing=[some_uuid(n) for n in range(3)])
    app.create({"title": "Paint the mast"}, id=14, pairing=some_uuid(3))
    app.create({"title": "Tar the hull"}, id=15, pairing="none yet")
    assert twin_from(app).verdict("POST /notes").reason == "unexplained-change"


def test_a_text_is_rebuilt_around_the_new_id(twin_from):
    app = notes(url=[f"{ORIGIN}/notes/{id}" for id in (11, 12, 13)])
    app.create({"title": "Paint the mast"}, id=14, url=f"{ORIGIN}/notes/14")
    twin = twin_from(app)
    twin.post("/notes", {"title": "Tar"})
    assert served(twin.post("/notes", {"title": "Wax"}))["url"] == f"{ORIGIN}/notes/15"


def test_an_id_inside_a_longer_word_is_no_slot(twin_from):
    app = notes(format=["v2140"] * 3)
    app.create({"title": "Paint the mast"}, id=14, format="v2140")
    twin = twin_from(app)
    twin.post("/notes", {"title": "Tar"})
    assert served(twin.post("/notes", {"title": "Wax"}))["format"] == "v2140"


def test_any_other_field_is_a_constant(twin_from):
    app = notes(likes=[3, 0, 8], flags=[{"hidden": False}] * 3)
    app.create({"title": "Paint the mast"}, id=14, likes=0, flags={"hidden": False})
    note = served(twin_from(app).post("/notes", {"title": "Tar"}))
    assert (note["likes"], note["flags"]) == (0, {"hidden": False})


def test_a_member_stored_otherwise_is_pinned(twin_from):
    app = notes(colour=["#00f", "#0f0", "#00f"])
    app.create({"title": "Paint the mast", "colour": "red"}, id=14, colour="#f00")
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "Tar", "colour": "red"}))["colour"] == "#f00"
    assert refusal(twin.post("/notes", {"title": "Tar", "colour": "teal"})) == "value-not-accepted"


def test_a_member_that_no_answer_shows_is_pinned(twin_from):
    app = notes()
    app.create({"title": "Paint the mast", "notify": True}, id=14, drop=["notify"])
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "Tar", "notify": True})) == {"id": 14, "title": "Tar"}
    assert refusal(twin.post("/notes", {"title": "Tar", "notify": False})) == "value-not-accepted"


def test_a_later_create_that_stores_a_member_otherwise_spoils_the_echo(twin_from):
    app = notes()
    app.create({"title": "Paint the mast"}, id=14)
    app.create({"title": "Darn it all"}, id=15, title="**** it all")
    assert refusal(twin_from(app).post("/notes", {"title": "Darn the sail"}))
