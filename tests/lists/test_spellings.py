"""The many ways in which a call may spell a filter or a sort."""

import json

import pytest
from dialogues import Recording, ids
from listings import BOOKS, assert_agrees, assert_refuses, filtering, record


def answering(answers):
    """A recording of the plain list, and of some queries with the ids that each lists."""
    recording = Recording()
    for query, listed in ({"": range(1, 8)} | answers).items():
        recording.get(f"/books?{query}", [BOOKS[id - 1] for id in listed])
    return recording


def condition(field, operator, value):
    return {"field": field, "op": operator, "value": value}


@pytest.mark.parametrize(
    ("recorded", "fresh"),
    [
        ("genre=in.(science,nature)", "genre=in.(craft,law)"),
        ("genre[0]=science&genre[1]=nature", "genre[0]=craft"),
        ('genre=["science","nature"]', 'genre=["craft"]'),
        ('where=[["genre","in",["science","nature"]]]', 'where=[["genre","in",["craft"]]]'),
        (
            "filters=" + json.dumps([condition("genre", "in", ["science", "nature"])]),
            "filters=" + json.dumps([condition("genre", "in", ["craft"])]),
        ),
    ],
)
def test_a_filter_is_read_in_its_own_spelling(twin_from, recorded, fresh):
    assert ids(twin_from(answering({recorded: [1, 3, 5, 6]})).get(f"/books?{fresh}")) == [2, 4, 7]


def test_terms_may_stand_in_brackets(twin_from):
    twin = twin_from(answering({"filter=(genre='craft')": [2, 4, 7], "filter=(year>2010)": [2, 4, 6]}))
    assert ids(twin.get("/books?filter=(genre='science' %26%26 year>2000)")) == [5]
    assert_refuses(twin, "filter=(genre='science' || year>2000)")


def test_conditions_in_a_body_are_learned_apart_and_hold_together(twin_from):
    recording, craft, recent = Recording(), condition("genre", "eq", "craft"), condition("year", "gt", 2010)
    for filters, listed in (([], range(1, 8)), ([craft], [2, 4, 7]), ([recent], [2, 4, 6])):
        body = {"filters": filters} if filters else {}
        recording.add("POST /books/search", body, [BOOKS[id - 1] for id in listed])
    twin, both = twin_from(recording), [condition("genre", "eq", "science"), condition("year", "gt", 2000)]
    assert ids(twin.post("/books/search", {"filters": both})) == [5]
    assert twin.post("/books/search", {"filters": both, "join": "or"}).refusal


@pytest.mark.parametrize(
    ("recorded", "fresh"),
    [
        ("sort=year,asc", "sort=year,desc"),
        ('sort=["year","ASC"]', 'sort=["year","DESC"]'),
        ('sort=[{"field":"year","dir":"asc"}]', 'sort=[{"field":"year","dir":"desc"}]'),
        ("order[year]=asc", "order[year]=desc"),
        ("$sort[year]=1", "$sort[year]=-1"),
        ("order_by=year&dir=f", "order_by=year&dir=b"),
    ],
)
def test_a_sort_is_turned_in_its_own_spelling(twin_from, recorded, fresh):
    twin = twin_from(answering({recorded: [7, 3, 1, 5, 2, 6, 4]}))
    assert ids(twin.get(f"/books?{fresh}")) == [4, 6, 2, 5, 1, 3, 7]


def test_a_word_of_the_field_is_not_an_operator(twin_from):
    rows = [book | {"lent_to": 5 + book["id"] % 3} for book in BOOKS]
    app = filtering(rows, lent_to=lambda row, value: row["lent_to"] == int(value))
    assert_agrees(twin_from(record(app, "", "lent_to=5")), app, "lent_to=6")


def test_a_truth_is_spelled_as_it_was_recorded(twin_from):
    app = filtering(lent=lambda row, value: row["lent"] == (value == "1"))
    twin = twin_from(record(app, "", "lent=1"))
    assert_agrees(twin, app, "lent=0")
    assert_refuses(twin, "lent=true")


def test_two_values_may_be_the_ends_of_a_range(twin_from):
    app = filtering(id__range=lambda row, value: int(value[0]) <= row["id"] <= int(value[2]))
    assert_agrees(twin_from(record(app, "", "id__range=2,3")), app, "id__range=2,6")


def test_a_day_as_a_bound_may_stand_for_its_end(twin_from):
    rows = [book | {"added": f"2026-01-0{book['id']}T08:00:00Z"} for book in BOOKS]
    app = filtering(rows, added_to=lambda row, value: row["added"][:10] <= value)
    assert_agrees(twin_from(record(app, "", "added_to=2026-01-04")), app, "added_to=2026-01-02")


def test_a_pattern_needs_its_recorded_wildcards(twin_from):
    twin = twin_from(answering({"title_like=*ets*": [5, 7]}))
    assert ids(twin.get("/books?title_like=*ird*")) == [3]
    assert_refuses(twin, "title_like=ird", "title_like=ird*")


def test_a_negation_is_in_doubt_on_a_null_until_one_is_recorded(twin_from):
    rows = [book | {"shelf": None if book["id"] == 3 else "AB"[book["id"] % 2]} for book in BOOKS]
    app = filtering(
        rows,
        genre=lambda row, value: row["genre"] == value,
        shelf_ne=lambda row, value: row["shelf"] not in (value, None),
    )
    assert_refuses(twin_from(record(app, "", "genre=craft", "genre=craft&shelf_ne=A")), "shelf_ne=B")
    assert_agrees(twin_from(record(app, "", "shelf_ne=A")), app, "shelf_ne=B")


def test_the_empty_boxes_of_a_form_are_no_filters(twin_from):
    app = filtering(genre=lambda row, value: value in ("", row["genre"]))
    assert_agrees(twin_from(record(app, "genre=", "genre=craft")), app, "genre=nature", "")


def test_a_value_that_stands_for_others_does_not_cost_the_filter(twin_from):
    twin = twin_from(answering({"genre=craft": [2, 4, 7], "genre=facts": [1, 3, 5, 6]}))
    assert ids(twin.get("/books?genre=nature")) == [3, 6]
    assert twin.get("/books?genre=facts").source == "recording"


def test_a_ranked_search_is_answered_where_it_finds_one(twin_from):
    twin = twin_from(answering({"q=rope": [7, 2]}))
    assert ids(twin.get("/books?q=flour")) == [4]
    assert_refuses(twin, "q=the")
