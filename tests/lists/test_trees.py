import pytest
from dialogues import Shelf, ids
from listings import assert_agrees, assert_refuses, filtering, record

_PLACES = [
    (1, "North", None, 2),
    (2, "South", None, 1),
    (3, "Bay", 1, 2),
    (4, "Quay", 2, 1),
    (5, "Alley", 3, 1),
    (6, "Yard", 4, 1),
    (7, "Pier", 1, 1),
]
PLACES = [dict(zip(("id", "name", "parent_id", "position"), each, strict=True)) for each in _PLACES]


def depth_first(rows, field, parent=None):
    children = sorted((row for row in rows if row["parent_id"] == parent), key=lambda row: row[field])
    return [each for child in children for each in (child, *depth_first(rows, field, child["id"]))]


def lies_below(row, ancestor):
    parent = row["parent_id"]
    return parent is not None and (str(parent) == ancestor or lies_below(PLACES[parent - 1], ancestor))


@pytest.mark.parametrize(
    ("field", "expected"), [("position", [2, 4, 6, 1, 8, 7, 3, 5]), ("id", [1, 3, 5, 7, 8, 2, 4, 6])]
)
def test_siblings_stand_by_a_field(twin_from, field, expected):
    app = Shelf("/places", *PLACES, listing=lambda rows: depth_first(rows, field))
    app.create({"name": "Cove", "parent_id": 4, "position": 5}, id=8)
    app.create({"name": "Dock", "parent_id": 1, "position": 4}, id=9)
    twin = twin_from(app)
    twin.post("/places", {"name": "Mole", "parent_id": 1, "position": 0})
    assert ids(twin.get("/places")) == expected


def test_a_filter_by_an_ancestor(twin_from):
    app = filtering(PLACES, ancestor=lies_below)
    twin = twin_from(record(app, "", "ancestor=1", path="/places"))
    assert_agrees(twin, app, "ancestor=2", "ancestor=3", path="/places")
    assert_refuses(twin, "ancestor=99", path="/places")


def test_a_filter_by_parent_keeps_to_children(twin_from):
    app = filtering(PLACES, parent_id=lambda row, value: str(row["parent_id"]) == value)
    twin = twin_from(record(app, "", "parent_id=3", path="/places"))
    assert_agrees(twin, app, "parent_id=1", path="/places")


@pytest.mark.parametrize(("shows_depth", "expected"), [(True, [31, 32, 33]), (False, [31])])
def test_a_filter_by_a_node_is_taken_for_its_branch_where_nodes_show_their_depth(
    twin_from, shows_depth, expected
):
    depths = (0, 0, 1, 1, 2, 2, 1)
    rows = [row | {"depth": depth} if shows_depth else row for row, depth in zip(PLACES, depths, strict=True)]
    boats = [{"id": 31 + n, "name": f"Boat {n}", "place_id": place} for n, place in enumerate((1, 5, 7, 6))]
    app = Shelf("/boats", *boats, within=Shelf("/places", *rows))
    app.get("/boats?place_id=5", boats[1:2])
    assert twin_from(app).get("/boats?place_id=1").status == 501
    assert [row["id"] for row in twin_from(app, infer=True).get("/boats?place_id=1").body] == expected


@pytest.mark.parametrize("field", ["order", "priority"])
def test_the_field_that_places_siblings_may_have_another_name(twin_from, field):
    rows = [{field if name == "position" else name: value for name, value in row.items()} for row in PLACES]
    app = Shelf("/places", *rows, listing=lambda rows: depth_first(rows, field))
    app.create({"name": "Cove", "parent_id": 4, field: 5}, id=8)
    app.create({"name": "Dock", "parent_id": 1, field: 4}, id=9)
    twin = twin_from(app)
    twin.post("/places", {"name": "Mole", "parent_id": 1, field: 0})
    assert ids(twin.get("/places")) == [2, 4, 6, 1, 8, 7, 3, 5]


def test_a_filter_by_a_node_is_its_branch_where_nodes_count_what_lies_in_theirs(twin_from):
    counts = (3, 1, 1, 1, 1, 1, 1)
    rows = [row | {"boat_count": count} for row, count in zip(PLACES, counts, strict=True)]
    boats = [{"id": 31 + n, "name": f"Boat {n}", "place_id": place} for n, place in enumerate((1, 5, 7, 6))]
    app = Shelf("/boats", *boats, within=Shelf("/places", *rows))
    app.get("/boats?place_id=5", boats[1:2])
    assert ids(twin_from(app).get("/boats?place_id=1")) == [31, 32, 33]
