"""What an explorer adds to a recording must not cost the twin what it served."""

from dialogues import ORIGIN, Shelf, notes, served

from tracetwin.core.messages import Capture
from tracetwin.learn.history.resets import sequences_of


def test_selections_that_show_only_the_id_do_not_remove_the_other_fields():
    app = Shelf("/notes", {"id": 11, "title": "Oil", "size": 3}, {"id": 12, "title": "Rope", "colour": "red"})
    app.update(12, {"title": "Twine"})
    app.get("/notes?fields=title", [{"id": id, "title": row["title"]} for id, row in app.rows.items()])
    for selected in ("id", "weight", "height"):
        app.get(f"/notes?fields={selected}", [{"id": id} for id in app.rows])
    app.update(11, {"title": "Tar"})
    app.update(12, {"title": "Cord"})
    assert served(app.twin().patch("/notes/11", {"title": "Wax"})) == {"id": 11, "title": "Wax", "size": 3}


def test_a_set_that_a_reset_shuffles_keeps_one_order_within_a_sequence():
    app = notes(readers=(["ann", "bob"], ["cy"], []))
    app.update(12, {"title": "Count the buoys"})
    app.rows[11]["readers"] = ["bob", "ann"]
    reset = app.update(13, {"title": "Coil a line"})
    app.read(11)
    _, second = sequences_of(Capture(ORIGIN, tuple(app.exchanges), resets=(0, reset)))
    reads = [exchange for exchange in second.exchanges if exchange.call.path == "/notes/11"]
    assert [read.answer.body["readers"] for read in reads] == [["bob", "ann"], ["bob", "ann"]]
