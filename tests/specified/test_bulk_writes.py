"""Writes at a collection whose bodies name the entities."""

from datetime import timedelta

import pytest
from dialogues import LONG_AGO, Recording, Shelf, ids, refusal, served, some_uuid

from tracetwin.values.data import ABSENT


def five_notes(**fields):
    return Shelf("/notes", *({"id": id, "title": f"Note {id * 7}"} | fields for id in range(11, 16)))


def deleting(sent, answer=ABSENT):
    app = five_notes()
    del app.rows[11], app.rows[12]
    app.add("DELETE /notes", sent, answer)
    app.look(11)
    return app


BODIES = {
    "ids": list,
    "ids in a member": lambda named: {"ids": named},
    "objects": lambda named: [{"id": id} for id in named],
}


@pytest.mark.parametrize("naming", BODIES.values(), ids=BODIES)
def test_a_delete_removes_each_entity_that_it_names(twin_from, naming):
    twin = twin_from(deleting(naming([11, 12])))
    assert twin.delete("/notes", naming([15, 12, 13])).status == 204
    assert ids(twin.get("/notes")) == [11, 14]


@pytest.mark.parametrize(
    "named", [[13, 99], [13, 13], [13, "%314"], []], ids=["missing", "twice", "encoded", "none"]
)
def test_it_deletes_all_or_none(twin_from, named):
    twin = twin_from(deleting([11, 12]))
    assert refusal(twin.delete("/notes", named))
    assert ids(twin.get("/notes")) == [11, 12, 13, 14, 15]


def test_a_delete_needs_its_other_members_as_recorded(twin_from):
    twin = twin_from(deleting({"ids": [11, 12], "forever": True}))
    assert refusal(twin.delete("/notes", {"ids": [13]}))
    assert refusal(twin.delete("/notes", {"ids": [13], "forever": False}))
    assert twin.delete("/notes", {"ids": [13], "forever": True}).ok


ANSWERS = {
    "fixed": lambda named: {"ok": True},
    "ids": list,
    "ids as text": lambda named: [str(id) for id in named],
    "entities": lambda named: [{"id": id, "title": f"Note {id * 7}"} for id in named],
}


@pytest.mark.parametrize("answering", ANSWERS.values(), ids=ANSWERS)
def test_the_answer_follows_the_entities_in_the_bodys_order(twin_from, answering):
    twin = twin_from(deleting([12, 11], answering([12, 11])))
    assert served(twin.delete("/notes", [15, 13, 14])) == answering([15, 13, 14])


def test_an_answer_that_counts_them_follows_the_call(twin_from):
    twin = twin_from(deleting([11, 12], {"deleted": 2}))
    assert served(twin.delete("/notes", [13, 14, 15])) == {"deleted": 3}


def test_a_sentence_that_names_them_is_never_repeated(twin_from):
    twin = twin_from(deleting([11, 12], {"message": "Removed 11, 12"}))
    assert refusal(twin.delete("/notes", [13, 14, 15])) == "write-withheld"


def test_each_updated_entity_has_values_of_its_own_and_all_share_the_clock(twin_from):
    app = Shelf(
        "/notes",
        *(
            {"id": id, "likes": 2, "edits": id - 9, "rev": some_uuid(id), "updated": LONG_AGO[0]}
            for id in (11, 12, 13)
        ),
    )
    sent = [{"id": 11, "likes": 40}, {"id": 12, "likes": 50}]
    for each in sent:
        row = app.rows[each["id"]]
        row |= each | {"edits": row["edits"] + 1, "rev": some_uuid(each["likes"]), "updated": app.now}
    app.add("PATCH /notes", sent, [app.rows[11], app.rows[12]])
    app.look(11, 12)
    twin = twin_from(app)
    start = twin.episode.clock
    first, second = served(twin.patch("/notes", [{"id": 13, "likes": 7}, {"id": 11, "likes": 8}]))
    assert [(each["id"], each["likes"], each["edits"]) for each in (first, second)] == [
        (13, 7, 5),
        (11, 8, 3),
    ]
    assert first["rev"] != second["rev"] and first["updated"] == second["updated"]
    assert twin.episode.clock == start + timedelta(seconds=1)
    assert refusal(twin.patch("/notes", [{"id": 12, "likes": 7}, {"id": 11, "likes": "many"}]))


def test_the_ids_are_those_of_the_collection_that_is_called(twin_from):
    whole = Recording()
    first, _ = (
        Shelf(
            f"/crews/{crew}/notes", *({"id": id, "title": f"Note {crew + id}"} for id in held), within=whole
        )
        for crew, held in [(501, (11, 12, 13)), (502, (11, 12))]
    )
    del first.rows[11], first.rows[12]
    whole.add("DELETE /crews/501/notes", [11, 12])
    first.look(11)
    twin = twin_from(whole)
    assert refusal(twin.delete("/crews/502/notes", [13]))
    assert twin.delete("/crews/502/notes", [11]).ok
    assert [ids(twin.get(f"/crews/{crew}/notes")) for crew in (501, 502)] == [[11, 12, 13], [12]]
