"""A list does not answer 200 where the recording shows an error."""

from listings import BOOKS, assert_agrees, assert_refuses, equals, filtering, record

INVALID = {"error": "Invalid request"}
FILTERS = filtering(genre=equals("genre"), year=equals("year"))


def rejecting(recording, query, status=400, body=INVALID):
    recording.get(f"/books?{query}", body, status)
    return recording


def paged(sent):
    size = int(sent.get("limit", 20))
    return BOOKS[(int(sent.get("page", 1)) - 1) * size :][:size]


def test_a_rejected_size_bounds_the_others(twin_from):
    twin = twin_from(rejecting(record(paged, "", "limit=3"), "limit=50"))
    assert twin.get("/books?limit=50").status == 400
    assert_refuses(twin, "limit=60", "limit=30")
    assert_agrees(twin, paged, "limit=5")


def test_a_rejected_field_shows_that_not_any_field_sorts(twin_from):
    def app(sent):
        return sorted(BOOKS, key=lambda book: book[sent.get("sort", "id")])

    recording = record(app, "", "sort=title", "sort=year")
    assert_agrees(twin_from(recording), app, "sort=id")
    assert_refuses(twin_from(rejecting(recording, "sort=blurb")), "sort=id")


def test_a_rejected_value_is_not_inferred_to_match_nothing(twin_from):
    twin = twin_from(rejecting(record(FILTERS, "", "genre=craft"), "genre=law"), infer=True)
    assert_refuses(twin, "genre=poetry")
    assert_agrees(twin, FILTERS, "genre=nature")


def test_filters_that_were_rejected_together_are_answered_apart(twin_from):
    twin = twin_from(rejecting(record(FILTERS, "", "genre=craft", "year=2011"), "genre=science&year=1998"))
    assert_refuses(twin, "genre=nature&year=1987")
    assert_agrees(twin, FILTERS, "genre=science", "year=1998")


def test_an_error_stands_for_a_page_after_the_last(twin_from):
    twin = twin_from(rejecting(record(paged, "", "limit=3", "limit=3&page=2"), "limit=3&page=4", 404))
    answer = twin.get("/books?limit=5&page=3")
    assert (answer.status, answer.body, answer.source) == (404, INVALID, "state")
    assert_agrees(twin, paged, "limit=2&page=4")


def test_an_error_stands_for_an_empty_list(twin_from):
    twin = twin_from(rejecting(record(FILTERS, "", "year=2011"), "year=1900", 404))
    assert (twin.get("/books?year=1901").status, twin.get("/books?year=1998").status) == (404, 200)


def test_an_error_that_repeats_the_value_is_not_given_for_another(twin_from):
    twin = twin_from(
        rejecting(record(FILTERS, "", "year=2011"), "year=1900", 404, {"error": "None from 1900"})
    )
    assert_refuses(twin, "year=1901")
