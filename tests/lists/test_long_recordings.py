"""A recording that shows more must not leave the twin with less."""

from dialogues import LONG_AGO, Shelf, ids, notes, refusal, some_uuid
from listings import BOOKS, assert_agrees, assert_refuses, equals, filtering, record


def by(field, *, falling=False, rows=BOOKS):
    return sorted(rows, key=lambda row: row[field], reverse=falling)


def test_one_list_among_many_decides_the_order(twin_from):
    app = notes(updated=LONG_AGO, listing=lambda rows: sorted(rows, key=lambda row: row["updated"])[::-1])
    for _ in range(40):
        app.list()
    app.create({"title": "Tar"}, id=14, updated=app.now)
    app.update(12, {"title": "Oil"}, updated=app.now)
    app.update(13, {"title": "Rag"}, updated=app.now)
    app.update(14, {"title": "Pin"}, updated=app.now)
    for _ in range(50):
        app.list()
    twin = twin_from(app)
    twin.patch("/notes/11", {"title": "Wax"})
    assert ids(twin.get("/notes")) == [11, 13, 12]


def test_one_list_among_many_shows_a_default_filter(twin_from):
    app = notes(shown=(True, True, True), listing=lambda rows: [row for row in rows if row["shown"]])
    for _ in range(40):
        app.list()
    app.update(12, {"shown": False})
    app.update(12, {"shown": True})
    for _ in range(50):
        app.list()
    twin = twin_from(app)
    twin.patch("/notes/11", {"shown": False})
    assert ids(twin.get("/notes")) == [12, 13]


def test_ties_among_nulls_are_broken_in_the_recorded_collation(twin_from):
    def listing(rows):
        return sorted(rows, key=lambda row: (row["due"] or 0, row["title"]))

    cells = [("Sail", None), ("Mast", None), ("Rope", 9), ("Keel", 4)]
    rows = [{"id": n, "title": title, "due": due} for n, (title, due) in enumerate(cells, 1)]
    app = Shelf("/jobs", *rows, listing=listing)
    app.create({"title": "anchor", "due": None}, id=5)
    app.create({"title": "Hull", "due": 6}, id=6)
    unsure = twin_from(app)
    unsure.post("/jobs", {"title": "Oar", "due": None})
    assert refusal(unsure.get("/jobs")) == "in-doubt"
    app.create({"title": "Pump", "due": None}, id=7)
    twin = twin_from(app)
    twin.post("/jobs", {"title": "Oar", "due": None})
    assert ids(twin.get("/jobs")) == [2, 5, 1, 4, 3]


def test_random_ids_in_order_are_the_order(twin_from):
    keys = sorted(some_uuid(n) for n in range(6))
    app = Shelf("/tags", *({"id": id, "size": n % 2} for n, id in enumerate(keys[:5])))
    app.create({"size": 1}, id=keys[5])
    twin = twin_from(app)
    for _ in range(4):
        twin.post("/tags", {"size": 0})
    listed = ids(twin.get("/tags"))
    assert len(listed) == 9 and listed == sorted(listed)


def test_a_word_that_does_not_sort_costs_only_that_word(twin_from):
    def app(sent):
        word = sent.get("sort", "blurb")
        return BOOKS if "blurb" in word else by(word.lstrip("-"), falling=word[0] == "-")

    recording = record(app, "", "sort=year", "sort=-title", "sort=-blurb")
    assert_agrees(twin_from(recording), app, "sort=-year", "sort=title")
    assert_refuses(twin_from(recording, infer=True), "sort=blurb")


def test_ties_in_no_order_cost_only_the_sorts_that_tie(twin_from):
    def app(sent):
        word = sent.get("sort", "id")
        return by(word.lstrip("-"), falling=word[0] == "-", rows=[BOOKS[n] for n in (3, 0, 6, 2, 1, 5, 4)])

    twin = twin_from(record(app, "", "sort=-year", "sort=genre"))
    assert_agrees(twin, app, "sort=year")
    assert refusal(twin.get("/books?sort=-genre")) == "in-doubt"


def test_a_sign_for_falling_is_taken_from_another_list(twin_from):
    def app(sent):
        word = sent.get("sort", "id")
        return by(word.lstrip("-"), falling=word[0] == "-")

    def shelves(sent):
        return [{"id": row["id"] + 20, "label": row["blurb"], "year": row["year"]} for row in app(sent)]

    recording = record(app, "", "sort=title")
    assert_refuses(twin_from(recording), "sort=-title")
    assert_agrees(
        twin_from(record(shelves, "", "sort=-year", path="/shelves", into=recording)), app, "sort=-title"
    )


def test_a_value_that_was_ignored_does_not_cost_the_filter(twin_from):
    def test(row, value):
        return row["genre"] == value or value == "nothing"

    app = filtering(genre=test)
    recording = record(app, "", "genre=craft", "genre=science", "genre=nothing")
    assert_agrees(twin_from(recording), app, "genre=nature")
    assert twin_from(recording).get("/books?genre=nothing").body == list(BOOKS)
    assert_refuses(twin_from(recording), "genre=poetry")
    assert_agrees(twin_from(recording, infer=True), lambda sent: BOOKS, "genre=poetry", source="inferred")


def test_only_the_first_of_a_repeated_parameter_may_count(twin_from):
    recording = record(filtering(genre=equals("genre")), "", "genre=craft")
    recording.get("/books?genre=science&genre=craft", [BOOKS[0], BOOKS[4]])
    assert ids(twin_from(recording).get("/books?genre=nature&genre=science")) == [3, 6]


def test_unexplained_several_values_leave_single_ones(twin_from):
    app = filtering(genre=equals("genre"))
    recording = record(app, "", "genre=craft", "genre=science")
    recording.get("/books?genre=craft,science", [BOOKS[2]])
    assert_agrees(twin_from(recording), app, "genre=nature")
    assert_refuses(twin_from(recording, infer=True), "genre=craft,nature")


def test_a_recording_decides_what_a_comma_is(twin_from):
    separating = filtering(in_genre=lambda row, value: row["genre"] in value.split(","))
    twin = twin_from(record(separating, "", "in_genre=craft", "in_genre=craft,science"))
    assert_agrees(twin, separating, "in_genre=nature,craft")
    literal = filtering(genre=equals("genre"))
    twin = twin_from(record(literal, "", "genre=craft", "genre=craft,science"))
    assert_agrees(twin, literal, "genre=nature,craft")


def test_a_bound_on_the_id_is_not_a_page_size(twin_from):
    app = filtering(by("title"), id__lte=lambda row, value: row["id"] <= int(value))
    assert_agrees(twin_from(record(app, "", "id__lte=1", "id__lte=3", "id__lte=5")), app, "id__lte=4")


def test_a_size_may_count_only_beside_a_page(twin_from):
    def app(sent):
        size, page = int(sent.get("limit", 30)), int(sent.get("page", 0))
        return BOOKS[(page - 1) * size : page * size] if page else BOOKS

    twin = twin_from(record(app, "", "limit=2", "limit=2&page=1", "limit=2&page=2"))
    assert_agrees(twin, app, "limit=3", "limit=3&page=2")


def test_a_last_page_shows_what_its_size_does(twin_from):
    def app(sent):
        size, page = int(sent.get("limit", 30)), int(sent.get("page", 1))
        return BOOKS[(page - 1) * size : page * size]

    assert_agrees(twin_from(record(app, "", "limit=4&page=2")), app, "limit=2&page=3")


def test_an_argument_that_adds_totals_keeps_the_filters(twin_from):
    def app(sent):
        rows = [row for row in BOOKS if sent.get("genre") in (None, row["genre"])]
        return {"meta": {"filter_count": len(rows)}, "data": rows} if "meta" in sent else {"data": rows}

    twin = twin_from(record(app, "", "", "genre=science", "genre=craft&meta=count"))
    assert_agrees(twin, app, "genre=nature", "genre=nature&meta=count")
    assert_refuses(twin, "meta=all")


def test_an_expansion_does_not_cost_the_selection(twin_from):
    def app(sent):
        named = sent.get("fields", "").split(",")
        if "*" in named:
            return [row | {"shelf": {"floor": 2}} for row in BOOKS]
        return [{name: row[name] for name in named} for row in BOOKS] if "fields" in sent else BOOKS

    twin = twin_from(record(app, "", "fields=id,title", "fields=*,shelf.floor"))
    assert_agrees(twin, app, "fields=id,year")
    assert_refuses(twin, "fields=*,shelf.room")


def test_terms_are_taken_from_another_list(twin_from):
    def shelves(sent):
        rows = [{"id": 20 + n, "room": room} for n, room in enumerate(["hall", "attic", "hall"])]
        return [row for row in rows if sent.get("filter") in (None, f"room:{row['room']}")]

    app = filtering(filter=lambda row, value: value == f"genre:{row['genre']}")
    recording = record(shelves, "", "filter=room:hall", path="/shelves", into=record(app, ""))
    assert_agrees(twin_from(recording), app, "filter=genre:craft")
    assert_refuses(twin_from(recording), "filter=year:1998")
