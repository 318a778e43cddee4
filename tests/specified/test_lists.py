"""Where a new entity is listed, how arrays are ordered, and what an envelope holds."""

import pytest
from dialogues import LONG_AGO, TITLES, Recording, Shelf, ids, notes, refusal, served, some_uuid


def by(field, reverse=False):
    return lambda rows: sorted(rows, key=lambda row: row[field], reverse=reverse)


def titles(answer):
    return [row["title"] for row in served(answer)]


UUIDS = [some_uuid(n) for n in (1, 2, 3, 4)]


@pytest.mark.parametrize(
    ("listing", "place"),
    [(by("id"), 3), (by("id", True), 0), (by("made"), 3), (by("made", True), 0)],
    ids=["by id", "by id, falling", "by time", "by time, falling"],
)
def test_a_new_entity_takes_its_place_in_the_order(twin_from, listing, place):
    app = notes(made=[LONG_AGO[1], LONG_AGO[0], LONG_AGO[2]], listing=listing)
    app.create({"title": "Paint the mast"}, id=14, made=app.now)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Tar"})
    assert titles(twin.get("/notes")).index("Tar") == place


@pytest.mark.parametrize(
    ("listing", "place"), [(list, 3), (lambda rows: rows[::-1], 0)], ids=["last", "first"]
)
def test_with_no_sorted_field_it_goes_where_a_later_list_showed(twin_from, listing, place):
    app = notes(id=[sorted(UUIDS)[n] for n in (1, 3, 0)], listing=listing)
    app.create({"title": "Paint the mast"}, id=sorted(UUIDS)[2])
    twin = twin_from(app)
    twin.post("/notes", {"title": "Tar"})
    assert titles(twin.get("/notes")).index("Tar") == place


def test_with_no_evidence_it_goes_last(twin_from):
    app = notes(id=[12, 13, 11])
    app.create({"title": "Paint the mast"}, id=14, look=False)
    app.read(14)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Tar"})
    assert ids(twin.get("/notes")) == [12, 13, 11, 14]


def test_a_list_sorted_by_another_field_stays_sorted(twin_from):
    app = notes(listing=by("title"))
    app.create({"title": "Paint the mast"}, id=14)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Dry the sails"})
    assert titles(twin.get("/notes")) == sorted([*TITLES, "Dry the sails"])


def test_a_list_sorted_by_a_random_id_stays_sorted(twin_from):
    first, second, third, fourth = sorted(UUIDS)
    app = notes(id=[first, third, fourth], listing=by("id"))
    app.create({"title": "Paint the mast"}, id=second)
    twin = twin_from(app)
    for _ in range(4):
        twin.post("/notes", {"title": "Tar"})
    assert (listed := ids(twin.get("/notes"))) == sorted(listed)


def test_places_that_no_rule_explains_are_not_guessed(twin_from):
    app = notes(id=[12, 13, 11])
    app.create({"title": "Paint the mast"}, id=14)
    app.rows = {15: {}} | app.rows
    app.create({"title": "Mend the net"}, id=15)
    twin = twin_from(app)
    served(twin.post("/notes", {"title": "Tar"}))
    assert refusal(twin.get("/notes")) == "in-doubt"


def test_the_first_order_comes_from_a_whole_list_that_asks_for_none(twin_from):
    app = Recording()
    rows = [{"id": id, "title": title} for id, title in zip((12, 13, 11), TITLES, strict=True)]
    app.get("/notes/11", rows[2])
    app.get("/notes?sort=title", by("title")(rows))
    app.get("/notes", rows)
    assert ids(twin_from(app).get("/notes")) == [12, 13, 11]


@pytest.mark.parametrize("name", ["sort", "order_by", "_order", "direction"])
def test_a_sort_parameter_that_changed_nothing_is_not_inert(twin_from, name):
    app = notes()
    app.list(f"?{name}=asc")
    answer = twin_from(app).get(f"/notes?{name}=desc")
    assert ids(answer) == [13, 12, 11]


def only_paged(query):
    app = Recording()
    rows = [{"id": 11 + n, "title": title} for n, title in enumerate(TITLES)]
    app.get(f"/notes?{query}", rows)
    app.get("/notes/11", rows[0])
    rows.append({"id": 14, "title": "Paint the mast"})
    app.add("POST /notes", {"title": "Paint the mast"}, rows[-1], 201)
    app.get("/notes/14", rows[-1])
    return app, rows


@pytest.mark.parametrize("query", ["limit=50&offset=0", "page=1&per_page=30", "_start=0&_end=25"])
def test_a_page_with_room_to_spare_is_the_whole_list(twin_from, query):
    app, rows = only_paged(query)
    app.get(f"/notes?{query}", rows)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Tar"})
    answer = twin.get("/notes")
    assert (ids(answer), answer.exact_match) == ([11, 12, 13, 14], False)


def test_a_full_page_contradicts_no_create_and_is_not_the_whole_list(twin_from):
    app, rows = only_paged("limit=3")
    app.get("/notes?limit=3", rows[:3])
    twin = twin_from(app)
    assert twin.post("/notes", {"title": "Tar"}).ok
    page = twin.get("/notes?limit=3")
    assert len(served(page)) == 3


def test_a_recorded_filter_is_not_repeated_once_a_write_may_have_changed_it(twin_from):
    app = notes()
    app.get("/notes?mood=salty", [app.rows[12]])
    app.delete(11)
    twin = twin_from(app)
    assert twin.get("/notes?mood=salty").body == [app.rows[12]]
    twin.delete("/notes/12")
    assert refusal(twin.get("/notes?mood=salty")) == "query-not-accepted"


TAGS = (["deck", "oil"], ["safety"], ["rope"])


def test_an_array_that_was_read_back_sorted_is_sorted(twin_from):
    app = notes(tags=TAGS)
    app.update(12, {"tags": ["tools", "safety", "aft"]}, tags=["aft", "safety", "tools"])
    twin = twin_from(app)
    twin.patch("/notes/13", {"tags": ["wax", "rope", "bow"]})
    assert served(twin.get("/notes/13"))["tags"] == ["bow", "rope", "wax"]


def test_an_array_that_only_the_reads_sort_is_sorted_only_there(twin_from):
    app = notes(tags=TAGS)
    sent = {"tags": ["tools", "safety", "aft"]}
    app.update(12, sent, answer=app.rows[12] | sent, tags=["aft", "safety", "tools"])
    twin = twin_from(app)
    assert served(twin.patch("/notes/13", {"tags": ["wax", "rope", "bow"]}))["tags"] == ["wax", "rope", "bow"]
    assert served(twin.get("/notes/13"))["tags"] == ["bow", "rope", "wax"]


def test_an_order_that_the_held_values_explain_is_no_sort(twin_from):
    app = notes(tags=TAGS)
    app.update(12, {"tags": ["tools", "safety"]}, tags=["safety", "tools"])
    assert refusal(twin_from(app).patch("/notes/13", {"tags": ["bow", "rope"]})) == "in-doubt"


def test_a_later_read_out_of_order_retires_the_sort_and_spares_other_writes(twin_from):
    app = notes(tags=TAGS)
    app.update(12, {"tags": ["tools", "safety", "aft"]}, tags=["aft", "safety", "tools"])
    app.update(11, {"tags": ["mast", "bow", "keel"]}, tags=["keel", "mast", "bow"])
    app.delete(11)
    twin = twin_from(app)
    assert refusal(twin.patch("/notes/13", {"tags": ["wax", "rope", "bow"]}))
    assert twin.delete("/notes/13").ok


def with_request_ids(listing=True, item=True):
    serials = iter(range(100, 200))

    def wrap(fresh):
        return lambda data: {"request_id": some_uuid(next(serials) if fresh else 0), "data": data}

    app = notes(item=wrap(item), listing=wrap(listing))
    for _ in range(2):
        app.look(11, 12)
    return app


def test_a_member_that_is_new_in_every_answer_is_named_and_kept_as_recorded(twin_from):
    app = with_request_ids()
    app.update(11, {"title": "Oil it again"})
    twin = twin_from(app)
    assert twin.verdict("GET /notes/11").per_response_members == ("request_id",)
    assert twin.patch("/notes/13", {"title": "Wax"}).ok
    first, second = (served(twin.get("/notes/13")) for _ in range(2))
    assert first == second and first["data"]["title"] == "Wax"


def test_a_collections_proof_does_not_pass_to_its_items(twin_from):
    twin = twin_from(with_request_ids(item=False))
    assert twin.verdict("GET /notes").per_response_members == ("request_id",)
    assert twin.verdict("GET /notes/11").per_response_members == ()


def test_a_member_that_once_stayed_the_same_is_not_per_response(twin_from):
    serials = iter([1, 2, 2, 3])
    app = notes(listing=lambda rows: {"snapshot": some_uuid(next(serials)), "data": rows})
    app.list(), app.list(), app.list()
    assert twin_from(app).verdict("GET /notes").per_response_members == ()


@pytest.mark.parametrize(
    "count",
    [lambda n: {"total": n}, lambda n: {"paging": {"rows": n, "first": True}}, lambda n: {"/total": n}],
    ids=["beside the list", "nested", "named like a pointer"],
)
def test_a_total_is_counted_from_the_state(twin_from, count):
    app = notes(listing=lambda rows: {"data": rows} | count(len(rows)))
    app.create({"title": "Paint the mast"}, id=14)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Tar"}), twin.post("/notes", {"title": "Wax"})
    listed = served(twin.get("/notes"))
    assert listed == {"data": listed["data"]} | count(5)


def test_a_number_that_once_equalled_the_count_is_no_total(twin_from):
    app = Shelf("/notes", *notes().rows.values(), listing=lambda rows: {"data": rows, "meta": {"schema": 3}})
    app.create({"title": "Paint the mast"}, id=14)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Tar"})
    assert served(twin.get("/notes"))["meta"] == {"schema": 3}
