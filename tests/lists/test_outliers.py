"""What nothing explains costs one value, one parameter or the order, and not the list."""

import base64
import json

from dialogues import Recording, Shelf, ids, refusal, served
from listings import BOOKS, assert_agrees, assert_refuses, equals, filtering, record

BY_GENRE = filtering(genre=equals("genre"))


def test_an_unexplained_argument_does_not_cost_the_one_beside_it(twin_from):
    recording = record(BY_GENRE, "")
    recording.get("/books?genre=craft&mood=dry", [BOOKS[1], BOOKS[6]])
    twin = twin_from(recording)
    assert_agrees(twin, BY_GENRE, "genre=nature")
    assert_refuses(twin, "genre=nature&mood=dry")


def test_a_member_that_one_argument_brings_costs_only_that_argument(twin_from):
    def app(sent):
        return {"items": filtering(genre=equals("genre"), year=equals("year"))(sent)}

    recording = record(app, "", "genre=craft")
    for year, hint in (("1998", "Wet"), ("2011", "Tied up")):
        recording.get(f"/books?year={year}", app({"year": year}) | {"hint": hint})
    twin = twin_from(recording)
    assert_agrees(twin, app, "genre=nature")
    assert_refuses(twin, "year=2005")


def test_a_value_that_lifts_the_default_filter_is_found_together_with_it(twin_from):
    rows = [book | {"state": "lost" if book["id"] == 4 else "shelved"} for book in BOOKS]

    def app(sent):
        kept = [row for row in rows if "include_lost" in sent or row["state"] != "lost"]
        return [row for row in kept if sent.get("genre") in (None, row["genre"])]

    twin = twin_from(record(app, "", "genre=craft&include_lost=true"))
    assert_agrees(twin, app, "genre=craft", "genre=nature")
    assert refusal(twin.get("/books?include_lost=true")) == "unknown-entity"


def test_two_bounds_that_name_no_field_are_found_together(twin_from):
    rows = [
        book | {"bought": f"2025-0{8 - book['id']}-01", "due": f"2026-01-1{book['id'] * 3 % 7}"}
        for book in BOOKS
    ]
    app = filtering(rows, since=lambda row, day: row["due"] >= day, until=lambda row, day: row["due"] <= day)
    twin = twin_from(record(app, "", "since=2026-01-12&until=2026-01-14"))
    assert_agrees(twin, app, "since=2026-01-15", "until=2026-01-11")


def test_a_token_that_no_call_sent_back_follows_the_page(twin_from):
    def app(sent):
        size = int(sent.get("limit", 20))
        token = base64.b64encode(json.dumps({"offset": size}).encode()).decode()
        return {"items": BOOKS[:size]} | ({"next_page_token": token} if size < 7 else {})

    assert_agrees(twin_from(record(app, "", "limit=2")), app, "limit=3")


def test_a_status_that_no_entity_ever_had_is_in_doubt(twin_from):
    rows = [book | {"status": "lent" if book["lent"] else "shelved"} for book in BOOKS]
    assert_refuses(
        twin_from(record(filtering(rows, status=equals("status")), "", "status=lent")), "status=open"
    )


def test_a_list_may_be_grouped_by_a_word_in_an_order_of_its_own(twin_from):
    def by_genre(rows):
        return sorted(
            rows, key=lambda row: (("nature", "science", "craft").index(row["genre"]), row["title"])
        )

    app = Shelf(
        "/books",
        *({name: book[name] for name in ("id", "title", "genre")} for book in BOOKS),
        listing=by_genre,
    )
    app.create({"title": "Moons", "genre": "science"}, id=8)
    app.create({"title": "Ants", "genre": "nature"}, id=9)
    twin = twin_from(app)
    twin.post("/books", {"title": "Glue", "genre": "craft"})
    assert ids(twin.get("/books")) == [6, 3, 5, 1, 4, 8, 2, 7]


def test_titles_that_happen_to_rise_with_the_ids_hold_no_answer_in_doubt(twin_from):
    app = Shelf(
        "/ports", *({"id": id, "name": name} for id, name in enumerate(("Ayr", "Bude", "Cork", "Deal"), 1))
    )
    app.create({"name": "Ely"}, id=5)
    twin = twin_from(app)
    twin.post("/ports", {"name": "Barry"})
    assert ids(twin.get("/ports")) == [1, 2, 3, 4, 5]


def test_an_order_that_no_field_explains_is_inferred_until_an_entity_is_added(twin_from):
    rows = ({"id": id, "name": name} for id, name in ((4, "Jazz"), (9, "Folk"), (2, "News"), (7, "Arts")))
    app = Shelf("/stations", *rows)
    for id, place in ((10, 1), (11, 3)):
        listed = [*app.rows.items()]
        app.rows = dict([*listed[:place], (id, {}), *listed[place:]])
        app.create({"name": f"Local {20 - id}"}, id=id)
    app.update(2, {"name": "Sport"})
    twin = twin_from(app, infer=True)
    twin.patch("/stations/9", {"name": "Blues"})
    answer = twin.get("/stations")
    assert (answer.source, [row["id"] for row in answer.body]) == ("inferred", [4, 9, 2, 7])
    twin.post("/stations", {"name": "Talk"})
    assert refusal(twin.get("/stations")) == "in-doubt"


def test_a_list_of_all_but_some_and_one_of_those_show_all(twin_from):
    rows = [book | {"archived": book["lent"]} for book in BOOKS]

    def app(sent):
        return [row for row in rows if str(row["archived"]).lower() == sent.get("archived", "false")]

    recording = record(app, "", "archived=true")
    recording.get("/books/1", rows[0])
    recording.get("/books/90", {"error": "Not found"}, 404)
    assert twin_from(recording).get("/books/91").status == 404


def test_a_new_parent_has_no_unseen_children(twin_from):
    app = Shelf(
        "/boats", *({"id": id, "name": name} for id, name in ((31, "Tern"), (32, "Gull"), (33, "Auk")))
    )
    app.create({"name": "Skua"}, id=34)
    for boat, trips in ((31, (1, 2)), (32, (3,))):
        app.get(f"/trips?boat_id={boat}", [{"id": id, "boat_id": boat, "miles": id * 7} for id in trips])
    twin = twin_from(app)
    id = served(twin.post("/boats", {"name": "Puffin"}))["id"]
    assert served(twin.get(f"/trips?boat_id={id}")) == []
    assert refusal(twin.get("/trips?boat_id=33")) == "unknown-entity"


def test_a_list_of_names_alone_is_sorted(twin_from):
    app, names = Recording(), ["Folk", "Jazz", "News"]
    app.get("/genres", [{"name": name} for name in names])
    app.get("/genres/Jazz", {"name": "Jazz"})
    for name in ("Gospel", "Blues"):
        app.add("POST /genres", {"name": name}, {"name": name}, 201)
        names = sorted([*names, name])
        app.get("/genres", [{"name": name} for name in names])
    twin = twin_from(app)
    twin.post("/genres", {"name": "Indie"})
    assert ids(twin.get("/genres"), "name") == ["Folk", "Indie", "Jazz", "News"]


def test_a_pattern_is_known_by_what_it_finds(twin_from):
    app = filtering(title=lambda row, value: row["title"].endswith(value[1:]))
    assert_agrees(twin_from(record(app, "", "title=*ets")), app, "title=*ds")
