"""What stands around a list may change with the call."""

from dialogues import ORIGIN, Recording, Shelf, ids, notes, served, some_token
from listings import BOOKS, assert_agrees, assert_refuses, equals, filtering, record

BY_GENRE = filtering(genre=equals("genre"))


def test_an_argument_may_put_a_list_in_an_envelope(twin_from):
    def app(sent):
        if "page" not in sent:
            return BY_GENRE(sent)
        page, size = int(sent["page"]), int(sent["size"])
        return {"items": BOOKS[(page - 1) * size : page * size], "total": len(BOOKS)}

    twin = twin_from(record(app, "", "genre=craft", "page=1&size=4", "page=2&size=4"))
    assert_agrees(twin, app, "page=3&size=2", "genre=nature")
    assert_refuses(twin, "size=2")


def test_an_empty_list_may_be_left_out_beside_its_total(twin_from):
    app = filtering(year=equals("year"))

    def wrapped(sent):
        return {"total": len(app(sent))} | ({"items": app(sent)} if app(sent) else {})

    assert_agrees(twin_from(record(wrapped, "", "year=2011", "year=1900")), wrapped, "year=1998", "year=1901")


def test_the_time_that_an_answer_took_does_not_cost_the_list(twin_from):
    recording = Recording()
    for query, took in (("", 1), ("", 1), ("genre=craft", 4)):
        recording.get(
            f"/books?{query}", {"hits": BY_GENRE({"genre": "craft"}) if query else BOOKS, "took": took}
        )
    assert served(twin_from(recording).get("/books?genre=nature"))["hits"] == BY_GENRE({"genre": "nature"})


def test_an_argument_that_fills_in_a_stub_is_not_idle(twin_from):
    def app(sent):
        shelf = {"code": "A"} | ({"room": "Attic"} if "include" in sent else {})
        return [book | {"shelf": shelf} for book in BOOKS[: int(sent.get("limit", 20))]]

    assert_agrees(
        twin_from(record(app, "", "limit=3", "include=shelf")), app, "include=shelf&limit=2", "limit=2"
    )


def test_ties_in_a_falling_clock_may_stand_oldest_first(twin_from):
    def by_day(rows):
        return sorted(rows, key=lambda row: row["created"], reverse=True)

    first = [{"id": some_token(n), "title": title, "created": "2026-01-05"} for n, title in enumerate("BCA")]
    app = Shelf("/notes", *first, listing=by_day)
    for n, title in ((3, "E"), (4, "D")):
        app.create({"title": title, "created": "2026-02-01"}, id=some_token(n))
    twin = twin_from(app)
    twin.post("/notes", {"title": "F", "created": "2026-03-01"})
    assert ids(twin.get("/notes"), "title") == list("FBCA")


def test_a_number_beside_the_list_sums_a_field(twin_from):
    def app(sent):
        return {"items": BY_GENRE(sent), "year_sum": sum(book["year"] for book in BY_GENRE(sent))}

    assert_agrees(twin_from(record(app, "", "genre=craft")), app, "genre=nature")


def test_the_links_of_a_list_that_was_never_paged_repeat_its_filter(twin_from):
    def listing(rows, query=""):
        return {"data": rows, "links": {"first": f"{ORIGIN}/notes?{query}page=1", "next": None}}

    app = notes(shelf=("top", "low", "top"), listing=listing)
    app.get("/notes?shelf=top", listing([app.rows[11], app.rows[13]], "shelf=top&"))
    assert served(twin_from(app).get("/notes?shelf=low")) == listing([app.rows[12]], "shelf=low&")


def directory(sent, rows=BOOKS):
    rows, start = (
        [row for row in rows if sent.get("genre") in (None, row["genre"])],
        int(sent.get("startAt", 1)),
    )
    shown = rows[start - 1 :][: int(sent.get("count", 99))]
    return {"total": len(rows), "startAt": start, "perPage": len(shown), "books": shown}


def test_a_place_under_the_name_of_its_parameter_stands_on_an_empty_page_too(twin_from):
    twin = twin_from(record(directory, "", "genre=craft", "count=2", "count=2&startAt=3"))
    assert_agrees(twin, directory, "genre=law")


def test_where_an_empty_page_starts_is_else_in_doubt(twin_from):
    recording = record(directory, "", "genre=craft")
    assert_refuses(twin_from(recording), "genre=law")
    assert_agrees(twin_from(recording, infer=True), directory, "genre=law", source="inferred")


def test_a_size_that_just_counts_the_rows_does_not_cut_the_list(twin_from):
    app = notes(listing=lambda rows: {"notes": rows, "perPage": len(rows), "total": len(rows)})
    app.create({"title": "Tar"}, id=14)
    twin = twin_from(app)
    for title in ("Wax", "Oakum"):
        served(twin.post("/notes", {"title": title}))
    assert len(served(twin.get("/notes"))["notes"]) == 5


def test_a_list_that_is_not_truncated_may_have_a_next_page(twin_from):
    def app(sent):
        rest = [book for book in BOOKS if book["id"] > int(sent.get("next", 0))]
        size = int(sent.get("size", 50))
        return {
            "rows": rest[:size],
            "next": str(rest[size - 1]["id"]) if rest[size:] else None,
            "truncated": False,
        }

    assert_agrees(twin_from(record(app, "", "size=2", "size=2&next=2")), app, "size=3", "size=3&next=3")
