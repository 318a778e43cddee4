from hypothesis import given, settings
from hypothesis import strategies as st
from routes.dialogue import DONE, MISSING, record, routes

from tracetwin.core.messages import Answer
from tracetwin.routes import Router, find_routes, to_arguments, to_call

TEXTS = ["", "users", "ann", "7", "7.json", "a%2Fb", "%ff", "{x}", "search", "v1", "ann:go", "U(1)", "é"]
NAMES = st.sampled_from(["ann", "users", 7, "ann/7", "users/ann/search", "7.json", "é/{x}", "/"])
ENTITIES = st.dictionaries(st.sampled_from(["id", "name", "path", "owner", "body", "名", "2"]), NAMES)
PATHS = st.lists(st.sampled_from(TEXTS), min_size=1, max_size=4).map("/".join)
STEPS = st.tuples(
    st.builds("{} /{}".format, st.sampled_from(["GET", "POST", "DELETE"]), PATHS),
    st.sampled_from([MISSING, DONE, None]) | ENTITIES | st.lists(ENTITIES, max_size=2),
)


@settings(deadline=None)
@given(st.lists(STEPS, max_size=8))
def test_every_exchange_matches_the_one_route_that_lists_it(steps):
    exchanges = record(*steps)
    found = find_routes(exchanges)
    assert sorted(ordinal for route in found for ordinal in route.ordinals) == list(range(len(steps)))
    assert len({route.tool for route in found}) == len(found)
    for exchange in exchanges:
        route, values = Router(found).match(exchange.call)
        assert exchange.ordinal in route.ordinals
        assert tuple(values) == route.parameters
        again = to_call(route, to_arguments(route, exchange.call))
        assert Router(found).match(again) == (route, values)


def test_a_body_schema_holds_the_types_of_accepted_bodies_and_no_values():
    (route,) = routes(
        (
            "POST /notes?notify=1",
            {"text": "private", "tags": ["a"], "due": None, "seen": {"1042": True}},
            DONE,
        ),
        ("POST /notes", {"text": None}, DONE),
        ("POST /notes", {"text": 5}, Answer(400)),
    )
    assert route.query == ("notify",)
    assert route.body_schema["properties"] == {
        "text": {"type": ["null", "string"]},
        "tags": {"type": "array", "items": {"type": "string"}},
        "due": {},
        "seen": {"type": "object"},
    }
