from hypothesis import given
from hypothesis import strategies as st

from tracetwin.routes import fill, match_template, parameters_of, segments

TEMPLATE = "/users/{id}/files/{path+}.json"


def test_the_parts_of_a_template():
    assert parameters_of(TEMPLATE) == ("id", "path")
    assert segments("/sites/{id}/") == ("sites", "{id}", "")


def test_only_a_spanning_value_keeps_its_slashes():
    assert fill(TEMPLATE, {"id": "a/b", "path": "c d/e"}) == "/users/a%2Fb/files/c%20d/e.json"


def test_a_value_is_decoded_once():
    assert match_template("/tags/{name}", "/tags/50%2525") == {"name": "50%25"}


def test_paths_of_another_form_do_not_match():
    for path in (
        "/users/7/files/.json",
        "/users//files/a.json",
        "/users/7/files/a",
        "/users/7/files/a.json/b",
    ):
        assert match_template(TEMPLATE, path) is None


@given(st.text(min_size=1), st.text(min_size=1))
def test_matching_undoes_filling(id, path):
    assert match_template(TEMPLATE, fill(TEMPLATE, {"id": id, "path": path})) == {"id": id, "path": path}
