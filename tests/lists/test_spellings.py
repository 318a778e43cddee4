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


def test_an_operator_on_texts_brings_its_fellows(twin_from):
    twin = twin_from(answering({'filter=title co "o"': [2, 5, 6], 'filter=blurb sw "r"': [2]}))
    assert ids(twin.get('/books?filter=blurb ew "ROPE"')) == [7]
    assert ids(twin.get('/books?filter=title sw "Co" and blurb co "afar"')) == [5]
    assert_refuses(twin, 'filter=title gt "M"')


def test_a_term_may_ask_whether_a_field_is_present(twin_from):
    twin = twin_from(answering({"filter=tags pr": [1, 2, 3, 5, 6, 7], 'filter=genre eq "nature"': [3, 6]}))
    assert ids(twin.get('/books?filter=tags pr and genre eq "craft"')) == [2, 7]


def test_a_negated_word_shows_that_the_plain_one_is_there(twin_from):
    twin = twin_from(answering({"q=is:unlent": [1, 3, 4, 6, 7]}))
    assert ids(twin.get("/books?q=is:lent")) == [2, 5]
    recording = answering({"q=is:lent": [2, 5]})
    assert_refuses(twin_from(recording), "q=is:unlent")
    assert len(twin_from(recording, infer=True).get("/books?q=is:unlent").body) == 5


def test_the_name_of_a_sort_may_give_its_direction(twin_from):
    by_year, by_title = [7, 3, 1, 5, 2, 6, 4], [4, 5, 2, 7, 6, 3, 1]
    twin = twin_from(answering({"order=title": by_title, "order_desc=year": by_year[::-1]}))
    assert ids(twin.get("/books?order=year")) == by_year
    assert ids(twin.get("/books?order_desc=title")) == by_title[::-1]
    inferred = twin_from(answering({}), infer=True).get("/books?order_desc=year")
    assert [book["id"] for book in inferred.body] == by_year[::-1]


def test_an_object_may_name_the_fields_to_show_or_to_leave_out(twin_from):
    def app(sent):
        named = json.loads(sent.get("select", "{}"))
        others = not any(named.values())
        return [
            {name: book[name] for name in book if named.get(name, others or name == "id")} for book in BOOKS
        ]

    twin = twin_from(record(app, "", 'select={"title":1}', 'select={"blurb":0}'))
    assert_agrees(twin, app, 'select={"year":1,"genre":1}', 'select={"tags":0,"year":0}')
    assert_refuses(twin, 'select={"id":0}', 'select={"year":1,"tags":0}')


def test_a_parameter_may_name_the_fields_to_leave_out(twin_from):
    def app(sent):
        return [{name: book[name] for name in book if name != sent.get("skipFields")} for book in BOOKS]

    assert_agrees(twin_from(record(app, "", "skipFields=tags")), app, "skipFields=year")


def test_two_keys_of_an_object_show_that_a_term_takes_any(twin_from):
    rows = [
        {"id": book["id"], "marks": {name: str(book[name]) for name in book if name != "id"}}
        for book in BOOKS
    ]

    def app(sent):
        key, _, value = sent.get("filter", "").partition("=")
        return [row for row in rows if not key or row["marks"][key] == value]

    assert_refuses(twin_from(record(app, "", "filter=genre=craft")), "filter=title=Owls")
    twin = twin_from(record(app, "", "filter=genre=craft", "filter=year=1998"))
    assert_agrees(twin, app, "filter=title=Owls")


def test_a_parameter_may_be_named_after_the_state_that_it_hides(twin_from):
    twin = twin_from(answering({"craft=false": [1, 3, 5, 6], "year_gt=2000": [2, 4, 5, 6]}))
    assert ids(twin.get("/books?craft=false&year_gt=1990")) == [1, 5, 6]
    assert_refuses(twin, "craft=true")


@pytest.mark.parametrize(
    ("recorded", "listed", "fresh", "expected"),
    [
        ("filter=genre:eq:craft", [2, 4, 7], "filter=genre:eq:nature", [3, 6]),
        ("filter=genre||$eq||craft", [2, 4, 7], "filter=genre||$eq||nature", [3, 6]),
        ("filter=genre==craft;year>2000", [2, 4], "filter=year>1980;genre==nature", [3, 6]),
        ("genre=!craft", [1, 3, 5, 6], "genre=!nature", [1, 2, 4, 5, 7]),
        ("year=1990..2010", [1, 5], "year=2000..2016", [2, 5, 6]),
        ("tags__isnull=true", [4], "tags__isnull=false", [1, 2, 3, 5, 6, 7]),
        ("sort=yearAsc", [7, 3, 1, 5, 2, 6, 4], "sort=yearDesc", [4, 6, 2, 5, 1, 3, 7]),
        (
            "sort=year&ascending=true",
            [7, 3, 1, 5, 2, 6, 4],
            "sort=year&ascending=false",
            [4, 6, 2, 5, 1, 3, 7],
        ),
        ("sort=year&dir=-1", [4, 6, 2, 5, 1, 3, 7], "sort=year&dir=1", [7, 3, 1, 5, 2, 6, 4]),
        ("sort=year&dir=Desc", [4, 6, 2, 5, 1, 3, 7], "sort=year&dir=Asc", [7, 3, 1, 5, 2, 6, 4]),
    ],
)
def test_one_call_shows_a_spelling(twin_from, recorded, listed, fresh, expected):
    assert ids(twin_from(answering({recorded: listed})).get(f"/books?{fresh}")) == expected


def test_a_value_that_may_hold_an_operator_is_not_taken_to_match_nothing(twin_from):
    twin = twin_from(answering({"genre=craft": [2, 4, 7]}), infer=True)
    assert_refuses(twin, "genre=!craft", "genre=-craft", "genre=craft|nature", "genre=cra*")
    assert ids(twin.get("/books?genre=sci-fi")) == []
