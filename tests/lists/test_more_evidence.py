"""What an explorer adds to a recording must not cost the twin what it served."""

from dialogues import ORIGIN, Conversation, Shelf, notes, served

from tracetwin.api import Twin
from tracetwin.core.messages import Capture
from tracetwin.learn.build import learn


def test_a_selection_of_only_the_id_does_not_remove_the_other_fields():
    app = Shelf("/notes", {"id": 11, "title": "Oil", "size": 3}, {"id": 12, "title": "Rope", "colour": "red"})
    app.create({"title": "Tar", "size": 5}, id=13)
    app.update(13, {"title": "Pitch"})
    app.get("/notes?fields=title", [{"id": id, "title": row["title"]} for id, row in app.rows.items()])
    app.create({"title": "Wax", "size": 7}, id=14, look=False)
    app.update(11, {"size": 4}, look=False)
    app.get("/notes?fields=id", [{"id": id} for id in app.rows])
    for id, row in app.rows.items():
        app.update(id, {"title": f"{row['title']} again"})
    assert served(app.twin().patch("/notes/11", {"title": "Grease"})) == {
        "id": 11,
        "title": "Grease",
        "size": 3,
    }


def test_a_set_that_a_reset_shuffles_is_not_changed_by_a_write():
    app, resets = notes(readers=(["ann", "bob"], ["cy"], [])), [0]
    app.update(12, {"title": "Count the buoys"})
    app.rows[12]["title"] = "Count the flares"
    app.rows[11]["readers"] = ["bob", "ann"]
    resets.append(len(app.exchanges))
    app.update(13, {"title": "Coil a line"})
    app.read(11)
    twin = Conversation(Twin(learn([Capture(ORIGIN, tuple(app.exchanges), resets=tuple(resets))])))
    twin.patch("/notes/12", {"title": "Stow the flares"})
    assert served(twin.get("/notes/11"))["readers"] == ["ann", "bob"]
