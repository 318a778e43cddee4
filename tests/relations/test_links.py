import pytest
from dialogues import Shelf, refusal, served, some_uuid


def labelled(first):
    labels = Shelf(
        "/labels", *({"id": 5 + n, "name": name} for n, name in enumerate(("bug", "docs", "easy", "old")))
    )
    rows = {"id": 31, "title": "Leak", "labels": first}, {"id": 32, "title": "Rust", "labels": [6, 8]}
    issues = Shelf("/issues", *rows, within=labels)

    def write(line, after, *sent):
        issues.rows[31]["labels"] = after
        issues.add(line, *sent)
        issues.look(31)

    write("POST /issues/31/labels", [*first, 7], {"labels": [7]})
    write("DELETE /issues/31/labels/7", first)
    write("POST /issues/31/labels", [*first, 8], {"labels": [8]})
    write("DELETE /issues/31/labels/8", first)
    return issues


def test_a_link_is_added_to_those_held(twin_from):
    twin = twin_from(labelled([5]))
    served(twin.post("/issues/31/labels", {"labels": [6]}))
    assert served(twin.get("/issues/31"))["labels"] == [5, 6]


def test_one_link_is_removed(twin_from):
    twin = twin_from(labelled([5]))
    served(twin.delete("/issues/32/labels/6"))
    assert served(twin.get("/issues/32"))["labels"] == [8]


def test_a_call_that_only_ever_met_an_empty_array_may_add_or_replace(twin_from):
    assert refusal(twin_from(labelled([])).post("/issues/32/labels", {"labels": [5]})) == "in-doubt"


@pytest.mark.parametrize("held", [[], ["rope"]])
def test_an_update_that_sent_the_whole_array_replaces(twin_from, held):
    notes = Shelf("/notes", {"id": 31, "tags": held}, {"id": 32, "tags": ["tar"]})
    notes.update(31, {"tags": [*held, "oil"]})
    assert served(twin_from(notes).patch("/notes/32", {"tags": ["wax"]}))["tags"] == ["wax"]


def test_unrecorded_cases_are_refused(twin_from):
    twin = twin_from(labelled([5]))
    assert refusal(twin.delete("/issues/32/labels/5"))
    assert refusal(twin.post("/issues/32/labels", {"labels": [99]}))


def tagged_mails(*, kept=()):
    tags = (["alert", "rope"], ["ferry", "rope"], ["tar"])
    mails = Shelf(
        "/mails", *({"id": 31 + n, "subject": f"Notice {n}", "tags": each} for n, each in enumerate(tags))
    )

    def look():
        mails.list()
        mails.get("/tags", sorted({*kept, *(tag for mail in mails.rows.values() for tag in mail["tags"])}))

    def respell(line, old, new, *sent):
        for mail in mails.rows.values():
            mail["tags"] = sorted(filter(None, (new if tag == old else tag for tag in mail["tags"])))
        mails.add(line, *sent)
        look()

    look()
    mails.delete(33)
    look()
    respell("PUT /tags/rope", "rope", "cordage", {"name": "cordage"})
    respell("PUT /tags/alert", "alert", "warning", {"name": "warning"})
    respell("DELETE /tags/ferry", "ferry", None)
    respell("DELETE /tags/warning", "warning", None)
    return mails


def test_a_list_of_the_values_in_use_follows_the_entities(twin_from):
    twin = twin_from(tagged_mails())
    served(twin.delete("/mails/31"))
    assert served(twin.get("/tags")) == ["ferry", "rope", "tar"]


def test_a_list_that_keeps_unused_values_does_not_lose_them(twin_from):
    twin = twin_from(tagged_mails(kept=("tar",)))
    served(twin.delete("/mails/33"))
    answer = twin.get("/tags")
    assert "tar" in served(answer)


def test_a_value_is_renamed_and_deleted_everywhere(twin_from):
    twin = twin_from(tagged_mails())
    served(twin.put("/tags/ferry", {"name": "tug"}))
    served(twin.delete("/tags/alert"))
    assert [mail["tags"] for mail in served(twin.get("/mails"))] == [["rope"], ["rope", "tug"], ["tar"]]


def test_renaming_a_value_to_one_in_use_is_refused(twin_from):
    assert refusal(twin_from(tagged_mails()).put("/tags/ferry", {"name": "rope"})) == "in-doubt"


def test_a_link_that_came_last_by_chance_leaves_the_order_in_doubt(twin_from):
    app = Shelf("/jobs", {"id": 31, "tags": ["oil", "rope"]}, {"id": 32, "tags": ["hemp"]})
    for id, tag in ((31, "tar"), (32, "wax")):
        app.rows[id] = {"id": id, "tags": [*app.rows[id]["tags"], tag]}
        app.add(f"POST /jobs/{id}/tags", {"tag": tag}, app.rows[id])
        app.look(id)
    twin = twin_from(app)
    assert served(twin.post("/jobs/31/tags", {"tag": "wire"}))["tags"] == ["oil", "rope", "wire"]
    assert refusal(twin.post("/jobs/32/tags", {"tag": "cork"})) == "in-doubt"


def test_a_parent_that_a_path_names_stays_the_parent_beside_its_id(twin_from):
    ids = {name: some_uuid(name) for name in ("north", "south", "west")}
    pools = Shelf("/pools", *({"name": name, "id": id} for name, id in ids.items()), key="name")
    for number, name in enumerate(("north", "south")):
        first = {"id": 21 + number, "title": f"Lane of {name}", "pool_id": ids[name]}
        lanes = Shelf(f"/pools/{name}/lanes", first, within=pools)
        lanes.create({"title": f"Spare in {name}"}, id=23 + number, pool_id=ids[name])
    assert served(twin_from(pools).post("/pools/west/lanes", {"title": "Slow"}))["pool_id"] == ids["west"]
