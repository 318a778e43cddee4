"""With no rejection recorded, a call in real doubt is refused and an ordinary one is served."""

import pytest
from dialogues import Shelf, notes, refusal, served

NEW = {"name": "Tides", "color": "ff0000", "about": "Blue", "status": "open", "board_id": 21, "limit": 3}


def tags(second_name="Ropes"):
    app = Shelf("/boards", {"id": 21, "title": "Deck"}, {"id": 22, "title": "Dock"})
    first = NEW | {"id": 11, "name": "Sails", "color": "00ff00", "about": "All canvas"}
    second = NEW | {"id": 12, "name": second_name, "about": "All line", "status": "shut"}
    app = Shelf("/tags", first, second, within=app)
    app.create(NEW | {"name": "Oars", "color": "0000ff", "about": "Wood", "board_id": 22, "limit": 5}, id=13)
    app.create(NEW | {"name": "Nets", "status": "shut"}, id=14)
    return app


@pytest.mark.parametrize(
    "change",
    [
        {"name": "Sails"},
        {"name": "SAILS"},
        {"name": " "},
        {"color": "seagreen"},
        {"status": "sunk"},
        {"board_id": 99},
        {"limit": -2},
    ],
)
def test_a_call_in_doubt_is_refused_as_unknown(twin_from, change):
    answer = twin_from(tags()).post("/tags", NEW | change)
    assert (refusal(answer), answer.status) == ("in-doubt", 501)


@pytest.mark.parametrize("change", [{}, {"about": "All canvas"}, {"color": "00ff00"}, {"limit": 900}])
def test_an_ordinary_call_is_served(twin_from, change):
    assert served(twin_from(tags()).post("/tags", NEW | change)) == NEW | change | {"id": 13}


def test_a_name_that_two_entities_share_may_be_repeated(twin_from):
    assert served(twin_from(tags("Sails")).post("/tags", NEW | {"name": "Sails"}))["id"] == 13


def test_a_reference_that_was_accepted_dangling_may_dangle(twin_from):
    app = tags()
    app.create(NEW | {"name": "Lost", "board_id": 98}, id=15)
    assert served(twin_from(app).post("/tags", NEW | {"board_id": 99}))["board_id"] == 99


@pytest.mark.parametrize("infer", [False, True])
@pytest.mark.parametrize(
    "change", [{"name": "Sails"}, {"status": "sunk"}, {"board_id": 99}, {"name": " "}, {"color": "sea"}]
)
def test_a_rejection_of_something_else_is_no_reason_to_invent_one(twin_from, change, infer):
    app = tags()
    app.add("POST /tags", NEW | {"limit": "many"}, {"error": "limit must be a number"}, 422)
    answer = twin_from(app, infer=infer).post("/tags", NEW | change)
    assert (answer.source, answer.status) == ("refused", 501)


@pytest.mark.parametrize(
    ("more", "code"), [({"role": "guest"}, "in-doubt"), ({"note": "Came by boat"}, None)]
)
def test_an_entity_that_only_ties_two_others_together_is_not_made_twice(twin_from, more, code):
    app = Shelf("/boards", {"id": 21, "title": "Deck"}, {"id": 22, "title": "Dock"})
    Shelf("/users", {"id": 5, "nick": "Ada"}, {"id": 6, "nick": "Bo"}, within=app)
    visits = Shelf("/visits", {"id": 41, "board_id": 21, "user_id": 5} | more, within=app)
    visits.create({"board_id": 22, "user_id": 5} | more, id=42)
    visits.create({"board_id": 21, "user_id": 6} | more, id=43)
    twin = twin_from(app)
    served(twin.post("/visits", {"board_id": 22, "user_id": 6} | more))
    assert refusal(twin.post("/visits", {"board_id": 21, "user_id": 5} | more)) == code


@pytest.mark.parametrize(("held", "code"), [("open-day", "in-doubt"), ("Regatta", None)])
def test_a_chosen_id_with_a_space_is_in_doubt_where_others_avoid_one(twin_from, held, code):
    app = Shelf("/passes", {"id": held, "uses": 3}, {"id": "guests", "uses": 5})
    app.create({"id": "crew", "uses": 8})
    app.create({"id": "press", "uses": 2})
    assert refusal(twin_from(app).post("/passes", {"id": "late entry", "uses": 4})) == code


def test_an_id_that_an_action_takes_must_name_an_entity(twin_from):
    users = Shelf("/users", {"id": 5, "nick": "Ada"}, {"id": 6, "nick": "Bo"}, {"id": 7, "nick": "Cy"})
    rooms = Shelf("/rooms", {"id": 21, "visits": 4}, {"id": 22, "visits": 9}, within=users)
    for room, user in ((21, 5), (22, 6), (21, 7)):
        rooms.rows[room]["visits"] += 1
        rooms.add(f"POST /rooms/{room}/enter", {"user_id": user}, rooms.rows[room])
        rooms.look(room)
    twin = twin_from(rooms)
    served(twin.post("/rooms/22/enter", {"user_id": 5}))
    assert refusal(twin.post("/rooms/22/enter", {"user_id": 99}))


@pytest.mark.parametrize(("name", "code"), [("scopes", "in-doubt"), ("topics", None)])
def test_an_unseen_word_among_scopes_is_in_doubt(twin_from, name, code):
    app = Shelf("/keys", {"id": 11, name: ["read"]}, {"id": 12, name: ["write", "admin"]})
    app.create({name: ["read", "write"]}, id=13)
    app.create({name: ["write", "read"]}, id=14)
    twin = twin_from(app)
    served(twin.post("/keys", {name: ["admin"]}))
    assert refusal(twin.post("/keys", {name: ["read", "wirte"]})) == code


def test_a_queued_create_of_a_taken_id_does_not_make_ids_shareable(twin_from):
    app = Shelf("/shelves", {"uid": "books", "size": 3}, {"uid": "films", "size": 5}, key="uid")
    for sent in ({"uid": "maps", "size": 8}, {"uid": "songs", "size": 2}):
        app.create(sent, answer={"queued": True})
    app.add("POST /shelves", {"uid": "books", "size": 3}, {"queued": True}, 201)
    twin = twin_from(app)
    served(twin.post("/shelves", {"uid": "plans", "size": 4}))
    assert refusal(twin.post("/shelves", {"uid": "films", "size": 4}))


def test_a_code_in_another_case_than_all_others_is_in_doubt(twin_from):
    app = notes(code=("SPRING", "TIDE5", "DOCK"))
    app.create({"title": "Tar", "code": "TAR10"}, id=14)
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "wax", "code": "WAX"}))["code"] == "WAX"
    assert refusal(twin.post("/notes", {"title": "Rig", "code": "rig"})) == "in-doubt"


def test_a_kind_whose_words_hold_digits_is_a_closed_set(twin_from):
    app = notes(algorithm=("sha256", "sha512", "sha256"))
    app.create({"title": "Tar", "algorithm": "sha512"}, id=14)
    assert refusal(twin_from(app).post("/notes", {"title": "Wax", "algorithm": "rot13"})) == "in-doubt"


def test_a_field_named_in_two_words_refers_to_a_type_named_in_one(twin_from):
    rules = Shelf("/taxrules", {"id": 1, "name": "Full"}, {"id": 2, "name": "Reduced"})
    app = notes(tax_rule=(1, 2, 1), within=rules)
    app.create({"title": "Tar", "tax_rule": 2}, id=14)
    assert refusal(twin_from(app).post("/notes", {"title": "Wax", "tax_rule": 7})) == "in-doubt"


def test_a_first_negative_number_is_in_doubt(twin_from):
    app = notes(places=(2, 5, 1))
    app.create({"title": "Tar", "places": 3}, id=14)
    assert refusal(twin_from(app).post("/notes", {"title": "Wax", "places": -1})) == "in-doubt"


def test_a_category_with_a_single_word_takes_another(twin_from):
    app = notes(format=("plain", "plain", "plain"))
    app.create({"title": "Tar", "format": "plain"}, id=14)
    assert served(twin_from(app).post("/notes", {"title": "Wax", "format": "rich"}))["format"] == "rich"


@pytest.mark.parametrize(("rejected", "status"), [(False, 201), (True, 501)])
def test_an_entitys_only_text_is_in_doubt_if_taken_once_any_duplicate_was_rejected(
    twin_from, rejected, status
):
    app = tags()
    topics = Shelf("/topics", {"id": 41, "label": "Clay work"}, {"id": 42, "label": "Glass work"}, within=app)
    topics.create({"label": "Wood work"}, id=43)
    if rejected:
        app.add("POST /tags", NEW | {"name": "Sails"}, {"error": "name is taken"}, 409)
    assert twin_from(app).post("/topics", {"label": "Clay work"}).status == status
