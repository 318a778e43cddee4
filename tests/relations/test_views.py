"""One reference, shown in several ways."""

import pytest
from dialogues import Recording, Shelf, refusal, served

TAGS = {5: ("rope", "Laid"), 6: ("tar", "Black"), 7: ("oil", "Boiled")}
LINKS = {31: [6, 5], 32: [7, 6], 33: [6], 34: []}


def tagged(in_list, in_item, unread=None):
    """Notes whose list and item reads show their tags through two functions. Tag 7 is renamed."""
    tags = Shelf("/tags", *({"id": id, "name": name, "hint": hint} for id, (name, hint) in TAGS.items()))

    def shown(row, view):
        return {"id": row["id"], "title": row["title"]} | view([tags.rows[id] for id in row["tags"]])

    notes = Shelf("/notes", within=tags)
    tags.exchanges.pop()
    notes.rows = {id: {"id": id, "title": f"Note {id}", "tags": list(links)} for id, links in LINKS.items()}
    notes.item, notes.listing = (
        lambda row: shown(row, in_item),
        lambda rows: [shown(r, in_list) for r in rows],
    )
    notes.look(*(id for id in LINKS if id != unread))
    tags.update(7, {"name": "wax"})
    return tags, notes


def whole(tags):
    return {"tags": tags}


def brief(tags):
    return {"tags": [{"id": tag["id"], "name": tag["name"]} for tag in tags]}


def by_id(tags):
    return {"tags": [tag["id"] for tag in tags]}


def with_the_first(tags):
    return {"tags": tags, "main": tags[0] if tags else None}


@pytest.mark.parametrize(
    ("in_list", "in_item"), [(brief, whole), (whole, brief), (by_id, whole), (whole, by_id)]
)
def test_a_rename_shows_in_every_view_of_a_reference(twin_from, in_list, in_item):
    twin = twin_from(tagged(in_list, in_item)[0])
    tag = served(twin.patch("/tags/6", {"name": "pitch"}))
    assert served(twin.get("/notes/33"))["tags"] == in_item([tag])["tags"]
    assert served(twin.get("/notes"))[2]["tags"] == in_list([tag])["tags"]


@pytest.mark.parametrize("view", [with_the_first, brief, by_id])
def test_a_dropped_link_is_gone_from_every_view(twin_from, view):
    tags, notes = tagged(view, with_the_first if view is with_the_first else whole)
    tags.delete(5)
    notes.rows[31]["tags"].remove(5)
    notes.look(31)
    twin = twin_from(tags)
    served(twin.delete("/tags/7"))
    assert served(twin.get("/notes"))[1] == {"id": 32, "title": "Note 32"} | view([tags.rows[6]])


def test_a_view_that_shows_only_some_of_the_links_is_not_made_to_show_all(twin_from):
    twin = twin_from(tagged(lambda tags: brief(tags[:1]), whole)[0])
    assert served(twin.get("/notes"))[0]["tags"] == [{"id": 6, "name": "tar"}]


def test_the_links_that_only_a_list_showed_serve_the_item_read(twin_from):
    tags, _ = tagged(by_id, whole, unread=32)
    assert [tag["hint"] for tag in served(twin_from(tags).get("/notes/32"))["tags"]] == ["Boiled", "Black"]


def test_a_dropped_link_that_only_the_list_showed_is_evidence_too(twin_from):
    tags, notes = tagged(by_id, whole)
    tags.delete(5)
    notes.rows[31]["tags"].remove(5)
    notes.list()
    twin = twin_from(tags)
    served(twin.delete("/tags/7"))
    assert served(twin.get("/notes/32"))["tags"] == [tags.rows[6]]


def test_an_order_that_may_be_chance_is_not_imposed_after_a_rename(twin_from):
    tags = Shelf("/tags", {"id": 5, "name": "tar"}, {"id": 6, "name": "oil"}, {"id": 7, "name": "rope"})
    rows = {"id": 31, "tags": [tags.rows[6], tags.rows[5]]}, {"id": 32, "tags": [tags.rows[7]]}
    Shelf("/notes", *rows, within=tags)
    tags.update(7, {"name": "line"})
    twin = twin_from(tags)
    served(twin.patch("/tags/6", {"name": "pitch"}))
    assert [tag["name"] for tag in served(twin.get("/notes/31"))["tags"]] == ["pitch", "tar"]
    served(twin.patch("/tags/6", {"name": "wax"}))
    assert refusal(twin.get("/notes/31")) == "in-doubt"


def test_a_field_that_a_terse_list_leaves_out_is_not_taken_to_be_absent(twin_from):
    app = Shelf("/notes")
    rows = [{"id": id, "title": f"Note {id}", "pages": id * 3} for id in (11, 12, 13)]
    app.exchanges.clear()
    for query, names in (("", ()), ("?verbose=2", ("title",)), ("?show=title", ("title",)), ("?show=x", ())):
        app.get(f"/notes{query}", [{name: row[name] for name in ("id", *names)} for row in rows])
    app.get("/notes/11", rows[0])
    twin = twin_from(app)
    assert served(twin.get("/notes/11")) == rows[0]
    assert refusal(twin.get("/notes/12")) == "unknown-value"


def test_a_search_that_spells_a_blank_as_the_list_does_says_nothing_of_the_item_read(twin_from):
    app = Recording()
    items = [{"id": 11 + n, "title": f"Note {n}", "cc": cc} for n, cc in enumerate(([], ["ines"], []))]
    listed = [item | {"cc": item["cc"] or None} for item in items]
    app.get("/notes", listed)
    app.get("/notes/11", items[0])
    app.get("/notes/12", items[1])
    app.add("POST /ping")
    app.get("/search?q=note", listed[1:])
    app.add("POST /ping")
    app.get("/notes/13", items[2])
    assert served(twin_from(app).get("/notes/13")) == items[2]


def test_a_member_that_only_writes_answer_with_is_in_no_read(twin_from):
    app = Shelf("/pens", {"id": 11, "title": "North", "gate": "oak"}, {"id": 12, "title": "South"})
    for id, title in ((13, "East"), (14, "West")):
        app.create({"title": title}, id=id, answer={"id": id, "title": title, "outcome": "made"})
    twin = twin_from(app)
    assert served(twin.post("/pens", {"title": "Yard"}))["outcome"] == "made"
    assert served(twin.get("/pens/13")) == {"id": 13, "title": "Yard"}


def test_a_flag_that_makes_a_field_null_chooses_another_view(twin_from):
    app, texts = Recording(), {11: "Dear Ann", 12: "Dear Bob", 13: "Dear Cy", 14: "Dear Di"}
    terse = {id: {"id": id, "title": f"Letter {id}", "text": None} for id in texts}
    app.get("/letters", [*terse.values()])
    for id in (11, 12, 13):
        app.get(f"/letters/{id}", terse[id] | {"text": texts[id]})
    for id in (11, 12):
        app.get(f"/letters/{id}?brief=1", terse[id])
    twin = twin_from(app)
    assert served(twin.get("/letters/13?brief=1"))["text"] is None
    assert served(twin.get("/letters/13"))["text"] == "Dear Cy"
    assert refusal(twin.get("/letters/14")) == "unknown-value"


def test_the_usual_value_does_not_stand_in_for_an_unusual_one_that_a_write_left_unknown(twin_from):
    app = Shelf("/pens", *({"id": id, "title": f"Pen {id}"} for id in range(11, 17)))
    for id in (11, 12, 13, 14):
        app.get(f"/pens/{id}/feed", {"mix": "oats" if id == 11 else "hay"})
    for id in (15, 16):
        app.update(id, {"title": f"Stall {id}"})
    twin = twin_from(app, infer=True)
    assert twin.get("/pens/15/feed").body == {"mix": "hay"}
    assert twin.patch("/pens/11", {"title": "Yard"}).ok
    assert refusal(twin.get("/pens/11/feed")) == "unknown-value"
