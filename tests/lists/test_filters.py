import json

import pytest
from dialogues import NOT_FOUND, Recording, ids, refusal, served
from listings import BOOKS, assert_agrees, assert_refuses, equals, filtering, record

GENRES = {"science": 1, "craft": 2, "nature": 3}
# A parameter, its test, a recorded value and one that was not.
FILTERS = [
    ("genre", equals("genre"), "craft", "nature"),
    ("lent", equals("lent"), "true", "false"),
    ("tag", lambda row, value: value in row["tags"], "moon", "birds"),
    ("kind", equals("genre"), "craft", "science"),
    ("genre__in", lambda row, value: row["genre"] in value.split(","), "craft,nature", "science,craft"),
    ("genre_ne", lambda row, value: row["genre"] != value, "craft", "nature"),
    ("min_year", lambda row, value: row["year"] >= int(value), "2005", "2011"),
    ("year[lt]", lambda row, value: row["year"] < int(value), "2000", "2011"),
    ("filter[genre][_eq]", equals("genre"), "craft", "nature"),
    ("title_like", lambda row, value: value.lower() in row["title"].lower(), "sea", "RD"),
    ("prefix", lambda row, value: row["title"].startswith(value), "K", "Co"),
    ("filter", lambda row, value: value == f"genre:{row['genre']}", "genre:craft", "genre:nature"),
    ("filter", lambda row, value: f'"{row["genre"]}"' in value, 'genre=="craft"', 'genre == "nature"'),
    ("where", lambda row, value: row["year"] > int(value[9:-1]), "(year,gt,2000)", "(year,gt,2011)"),
    (
        "filter",
        lambda row, value: row["year"] >= json.loads(value)["year"]["_gte"],
        '{"year":{"_gte":2000}}',
        '{"year":{"_gte":1987}}',
    ),
]


@pytest.mark.parametrize(("name", "test", "recorded", "fresh"), FILTERS, ids=[each[0] for each in FILTERS])
def test_a_filter_takes_a_value_that_was_not_recorded(twin_from, name, test, recorded, fresh):
    app = filtering(**{name: test})
    assert_agrees(twin_from(record(app, "", f"{name}={recorded}")), app, f"{name}={fresh}")


def test_filters_that_always_come_together_are_told_apart(twin_from):
    app = filtering(genre=equals("genre"), lent=equals("lent"))
    twin = twin_from(record(app, "", "genre=craft&lent=false", "genre=science&lent=true"))
    assert_agrees(twin, app, "genre=nature&lent=false", "lent=true")


def test_a_filter_that_left_nothing_out_takes_only_its_recorded_value(twin_from):
    app = filtering([row | {"shelf": "top"} for row in BOOKS], shelf=equals("shelf"))
    twin = twin_from(record(app, "", "shelf=top"))
    assert_agrees(twin, app, "shelf=top")
    assert_refuses(twin, "shelf=low")


def test_a_parameter_that_changed_nothing_is_inert_only_for_that_value(twin_from):
    app = filtering(format=lambda row, value: True)
    twin = twin_from(record(app, "", "format=json"))
    assert_agrees(twin, app, "format=json")
    assert_refuses(twin, "format=csv", "colour=red")


def test_a_bound_that_no_row_touched_is_in_doubt_on_the_row_that_does(twin_from):
    app = filtering(min_year=lambda row, value: row["year"] >= int(value))
    twin = twin_from(record(app, "", "min_year=2000"))
    assert_agrees(twin, app, "min_year=2012")
    assert_refuses(twin, "min_year=2011", "min_year=soon")


def test_values_that_the_application_may_read_otherwise_are_refused(twin_from):
    twin = twin_from(record(filtering(genre=equals("genre")), "", "genre=craft"))
    assert served(twin.get("/books?genre=poetry")) == []
    assert_refuses(
        twin, "genre=all", "genre=", "genre=CRAFT", "genre=craft,nature", "genre=craft&genre=nature"
    )


def test_a_flag_stands_for_a_condition_and_another_word_is_refused(twin_from):
    app = filtering(q=lambda row, value: row["lent"] == (value == "is:lent"))
    recording = record(app, "", "q=is:unlent")
    assert_agrees(twin_from(recording), app, "q=is:unlent")
    assert_refuses(twin_from(recording), "q=is:lost")


def test_a_filter_names_a_referenced_entity(twin_from):
    rows = [{"id": row["id"] + 10, "title": row["title"], "genre_id": GENRES[row["genre"]]} for row in BOOKS]
    app = filtering(rows, genre=lambda row, value: row["genre_id"] == GENRES[value])
    recording = record(app, "", "genre=craft")
    recording.get("/genres", [{"id": id, "slug": slug} for slug, id in GENRES.items()])
    twin = twin_from(recording)
    assert_agrees(twin, app, "genre=nature")
    assert_refuses(twin, "genre=poetry")


def by_state(sent):
    rows = [
        {"id": row["id"], "title": row["title"], "state": "closed" if row["lent"] else "open"}
        for row in BOOKS
    ]
    return [row for row in rows if sent.get("state", "open") in (row["state"], "all")]


def test_a_default_filter_is_lifted_by_its_parameter_and_by_a_wildcard(twin_from):
    assert_agrees(
        twin_from(record(by_state, "", "state=all", "state=closed")), by_state, "", "state=open", "state=all"
    )


def test_an_entity_that_a_default_filter_may_hide_is_not_said_to_be_missing(twin_from):
    recording = record(by_state, "")
    recording.get("/books/1", by_state({})[0])
    recording.get("/books/90", NOT_FOUND, 404)
    assert refusal(twin_from(recording).get("/books/2")) == "unknown-entity"
    assert twin_from(record(by_state, "state=all", into=recording)).get("/books/91").body == NOT_FOUND


def test_a_filtered_list_shows_nothing_of_the_rest(twin_from):
    twin = twin_from(record(filtering(genre=equals("genre")), "genre=craft"), infer=True)
    assert_refuses(twin, "", "genre=nature")


def searching(*fields):
    return filtering(q=lambda row, value: any(value.lower() in row[field].lower() for field in fields))


def test_a_search_finds_text_in_each_field_that_a_recording_needed(twin_from):
    app = searching("title", "blurb")
    assert_agrees(twin_from(record(app, "", "q=sea")), app, "q=birds", "q=ROPE", "q=zebra")


def test_a_search_is_in_doubt_only_where_an_untested_field_would_decide(twin_from):
    app = searching("title")
    twin = twin_from(record(app, "", "q=knot"))
    assert_agrees(twin, app, "q=comet")
    assert_refuses(twin, "q=rope", "q=kn*")
    assert_agrees(twin_from(record(app, "", "q=sea")), app, "q=rope")


def test_two_filters_by_a_fields_name_speak_for_a_third_of_their_kind(twin_from):
    rows = [book | {"status": ("new", "worn")[book["id"] % 2]} for book in BOOKS]
    app = filtering(rows, **{field: equals(field) for field in rows[0]})
    by_categories = record(app, "", "genre=craft", "lent=true")
    assert_agrees(twin_from(by_categories), app, "status=worn")
    assert_refuses(twin_from(by_categories), "year=1998")
    assert_agrees(twin_from(by_categories, infer=True), app, "year=1998", source="inferred")
    assert ids(twin_from(record(app, "", "year=1998", "id=6")).get("/books?title=Owls")) == [6]
    assert_refuses(twin_from(record(app, "", "genre=craft")), "lent=true")


def test_a_post_filters_by_its_body_and_a_count_follows_it(twin_from):
    recording = Recording()
    recording.add("POST /books/filter", {}, BOOKS)
    recording.add("POST /books/filter", {"tags": {"all_": ["birds"]}}, [BOOKS[2], BOOKS[5]])
    recording.add("POST /books/count", {}, 7)
    twin = twin_from(recording)
    assert ids(twin.post("/books/filter", {"tags": {"all_": ["sea", "moon"]}})) == [1]
    assert served(twin.post("/books/count", {"tags": {"all_": ["sea"]}})) == 3
    assert refusal(twin.post("/books/filter", {"tags": {"none_": ["sea"]}})) == "query-not-accepted"


def test_fields_are_selected(twin_from):
    def app(sent):
        names = ["id", *sent["fields"].split(",")] if sent else BOOKS[0]
        return [{name: row[name] for name in names} for row in BOOKS]

    twin = twin_from(record(app, "", "fields=title"))
    assert_agrees(twin, app, "fields=year,genre")
    assert_refuses(twin, "fields=price")


def test_a_tool_names_the_values_that_a_parameter_is_held_to(twin_from):
    app = filtering(format=lambda row, value: True, lent=equals("lent"))
    properties = (
        twin_from(record(app, "", "format=json", "lent=true")).tool("GET /books").input_schema["properties"]
    )
    assert properties["format"]["enum"] == ["json"]
    assert "boolean" in properties["lent"]["type"]


def test_an_unrecorded_argument_is_read_by_its_name_only_as_an_inference(twin_from):
    app = filtering(
        max_year=lambda row, value: row["year"] <= int(value), tag=lambda row, value: value in row["tags"]
    )
    recording = record(app, "")
    assert_refuses(twin_from(recording), "max_year=2000")
    twin = twin_from(recording, infer=True)
    assert_agrees(twin, app, "max_year=2000", "tag=moon", source="inferred")
    assert_refuses(twin, "view=compact", "limit=2", "q=genre:craft")


def test_a_value_that_every_row_holds_may_be_a_default_that_hides_others(twin_from):
    app = filtering([row | {"namespace": "default"} for row in BOOKS])
    assert_refuses(twin_from(record(app, ""), infer=True), "namespace=cargo")
