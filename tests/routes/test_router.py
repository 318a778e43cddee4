import pytest
from routes.dialogue import call

from tracetwin.core.route import Route
from tracetwin.routes import Router

LINES = (
    *("GET /users/{id}", "DELETE /users/{id}", "GET /users/{id}.json", "GET /users/search"),
    *("GET /users/{id}/posts", "GET /sites/", "GET /files/{path+}", "GET /files/{path+}/history"),
)
ROUTER = Router(Route(line, *line.split()) for line in LINES)


@pytest.mark.parametrize(
    ("line", "template", "values"),
    [
        ("GET /users/search", "/users/search", {}),
        ("GET /users/%73earch", "/users/search", {}),
        ("GET /users/a%2Fb", "/users/{id}", {"id": "a/b"}),
        ("GET /users/7.json", "/users/{id}.json", {"id": "7"}),
        ("GET /users/search/posts", "/users/{id}/posts", {"id": "search"}),
        ("GET /files/a/b/history", "/files/{path+}/history", {"path": "a/b"}),
        ("GET /files/history", "/files/{path+}", {"path": "history"}),
    ],
)
def test_the_most_specific_route_wins(line, template, values):
    route, found = ROUTER.match(call(line))
    assert (route.template, found) == (template, values)


@pytest.mark.parametrize(
    ("line", "nearest"),
    [
        ("PUT /users/7/posts", "GET /users/{id}/posts"),
        ("GET /sites", "GET /sites/"),
        ("DELETE /user/7", "DELETE /users/{id}"),
        ("GET /users/7/post", "GET /users/{id}/posts"),
    ],
)
def test_a_call_never_recorded_has_only_a_nearest_route(line, nearest):
    assert ROUTER.match(call(line)) is None
    assert ROUTER.nearest(call(line)).tool == nearest


def test_no_routes_have_no_nearest():
    assert Router([]).nearest(call("GET /")) is None
