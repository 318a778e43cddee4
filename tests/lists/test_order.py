import re

import pytest
from dialogues import LONG_AGO, Shelf, ids, notes, refusal, served
from listings import BOOKS, assert_agrees, assert_refuses, record


def sorting(sent):
    text = " ".join(sent.values()).lower() or "id"
    field = re.search("id|title|year|genre", text)[0]
    return sorted(BOOKS, key=lambda row: row[field], reverse=text.startswith("-") or "desc" in text)


@pytest.mark.parametrize(
    ("recorded", "fresh"),
    [
        ("ordering=-year", "ordering=year"),
        ("order=year desc", "order=year asc"),
        ("sort=title:asc", "sort=title:desc"),
        ("sort=YEAR_DESC", "sort=YEAR_ASC"),
        ("sort=year&order=desc", "sort=year&order=asc"),
    ],
)
def test_a_sort_runs_the_other_way(twin_from, recorded, fresh):
    assert_agrees(twin_from(record(sorting, "", recorded)), sorting, fresh)


def test_another_field_is_sure_only_after_two_were_recorded(twin_from):
    assert_refuses(twin_from(record(sorting, "", "sort=-year")), "sort=title")
    twin = twin_from(record(sorting, "", "sort=-year", "sort=title"))
    assert_agrees(twin, sorting, "sort=-id")
    assert_refuses(twin, "sort=price")


def test_ties_are_in_doubt_until_a_recording_shows_them(twin_from):
    twin = twin_from(record(sorting, "", "sort=genre"), infer=True)
    assert_agrees(twin, sorting, "sort=genre")
    assert_agrees(twin, sorting, "sort=-genre", source="inferred")


def test_an_order_that_no_field_has_is_only_replayed(twin_from):
    recording = record(sorting, "")
    recording.get("/books?sort=popular", [BOOKS[n] for n in (4, 0, 6, 2, 1, 5, 3)])
    twin = twin_from(recording)
    assert twin.get("/books?sort=popular").source == "recording"
    assert_agrees(twin, sorting, "")


def test_a_create_goes_first_where_one_did(twin_from):
    app = notes(listing=lambda rows: rows[::-1])
    app.create({"title": "Tar"}, id=14)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Wax"})
    assert ids(twin.get("/notes")) == [14, 13, 12, 11]


def test_a_create_takes_its_place_by_title(twin_from):
    app = notes(listing=lambda rows: sorted(rows, key=lambda row: row["title"]))
    app.create({"title": "Paint"}, id=14)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Dust"})
    assert ids(twin.get("/notes")) == [12, 14, 11, 13]


def test_titles_that_happen_to_rise_do_not_place_a_create(twin_from):
    app = notes(title=("Anchor", "Buoy", "Cleat"))
    app.create({"title": "Davit"}, id=14, look=False)
    app.read(14)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Awning"})
    assert ids(twin.get("/notes")) == [11, 12, 13, 14]


def test_an_update_moves_a_row_to_the_top(twin_from):
    app = notes(updated=LONG_AGO, listing=lambda rows: sorted(rows, key=lambda row: row["updated"])[::-1])
    app.update(12, {"title": "Tar"}, updated=app.now)
    twin = twin_from(app)
    twin.patch("/notes/11", {"title": "Wax"})
    assert ids(twin.get("/notes")) == [11, 13, 12]


def test_rival_orders_are_refused_where_they_part(twin_from):
    app = notes(updated=LONG_AGO, listing=lambda rows: rows[::-1])
    app.update(13, {"title": "Tar"}, updated=app.now)
    twin = twin_from(app)
    twin.patch("/notes/13", {"title": "Wax"})
    assert ids(twin.get("/notes")) == [13, 12, 11]
    twin.patch("/notes/11", {"title": "Wax"})
    assert refusal(twin.get("/notes")) == "in-doubt"


def test_a_tree_is_listed_depth_first(twin_from):
    def depth_first(rows, parent=None):
        children = sorted((row for row in rows if row["parent_id"] == parent), key=lambda row: row["name"])
        return [each for child in children for each in (child, *depth_first(rows, child["id"]))]

    places = [(1, "North", None), (2, "East", None), (3, "Bay", 1), (4, "Quay", 2), (5, "Alley", 2)]
    rows = [{"id": id, "name": name, "parent_id": parent} for id, name, parent in places]
    app = Shelf("/places", *rows, listing=depth_first)
    app.create({"name": "Cove", "parent_id": 1}, id=6)
    app.create({"name": "Dock", "parent_id": 2}, id=7)
    twin = twin_from(app)
    twin.post("/places", {"name": "Mole", "parent_id": 2})
    assert ids(twin.get("/places")) == [2, 5, 6, 4, 1, 3]


def test_a_total_inside_a_paging_object_follows_a_create(twin_from):
    app = notes(listing=lambda rows: {"list": rows, "pageInfo": {"totalRows": len(rows), "page": 1}})
    app.create({"title": "Tar"}, id=14)
    twin = twin_from(app)
    for title in ("Wax", "Oil"):
        twin.post("/notes", {"title": title})
    assert served(twin.get("/notes"))["pageInfo"] == {"totalRows": 5, "page": 1}


def test_a_title_whose_place_depends_on_the_collation_is_in_doubt(twin_from):
    app = notes(listing=lambda rows: sorted(rows, key=lambda row: row["title"]))
    app.create({"title": "Paint"}, id=14)
    for title in ("anchor", "Éperon"):
        twin = twin_from(app)
        twin.post("/notes", {"title": title})
        assert refusal(twin.get("/notes")) == "in-doubt"


def test_ids_place_a_row_among_those_that_no_list_showed_it_with(twin_from):
    def by_state(rows):
        return sorted(rows, key=lambda row: (row["state"], -row["id"]))

    app = notes(state=("open", "done", "open"), listing=by_state)
    app.update(11, {"state": "done"})
    app.create({"title": "Tar", "state": "open"}, id=14)
    twin = twin_from(app)
    twin.patch("/notes/13", {"state": "done"})
    assert ids(twin.get("/notes")) == [13, 12, 11]


def test_equals_in_a_falling_rank_are_in_doubt_until_some_are_recorded(twin_from):
    app = notes(priority=(3, 9, 6), listing=lambda rows: sorted(rows, key=lambda row: -row["priority"]))
    app.create({"title": "Tar", "priority": 7}, id=14)
    twin = twin_from(app)
    twin.post("/notes", {"title": "Wax", "priority": 6})
    assert refusal(twin.get("/notes")) == "in-doubt"


def test_one_entity_out_of_order_leaves_the_order_unexplained(twin_from):
    def by_title(rows):
        return sorted(rows, key=lambda row: (row["id"] != 1, row["title"]))

    rows = (
        {"id": id, "title": title} for id, title in enumerate(("Inbox", "Tax", "Boat", "Work", "Home"), 1)
    )
    app = Shelf("/folders", *rows, listing=by_title)
    app.create({"title": "Car"}, id=6)
    twin = twin_from(app)
    twin.post("/folders", {"title": "Art"})
    assert refusal(twin.get("/folders")) == "in-doubt"


def rewritten(app, *ids):
    for id in ids:
        app.rows[id] = app.rows.pop(id)
        app.update(id, {"title": f"Edit {len(app.exchanges)}"})
    return app


def test_an_edited_entity_may_move_to_the_end_and_stays_there_in_a_state_document(twin_from):
    twin = twin_from(rewritten(notes(), 12, 11, 13, 12))
    twin.patch("/notes/11", {"title": "Wax"})
    assert ids(twin.get("/notes")) == [12, 13, 11]
    loaded = twin.twin.episode(state=twin.episode.state())
    assert ids(loaded.request("GET", "/notes")) == [12, 13, 11]
    assert loaded.state() == twin.episode.state()


def test_edited_entities_that_only_sometimes_move_leave_the_order_unexplained(twin_from):
    app = rewritten(notes(), 12, 11)
    app.update(13, {"title": "A stays first"})
    app.update(12, {"title": "Z stays second"})
    twin = twin_from(app)
    twin.patch("/notes/11", {"title": "Wax"})
    assert twin.get("/notes").status == 501
