"""Calls that are unlike the others of their route."""

from dialogues import notes, refusal, served

TAGS = (["deck"], ["bow", "aft"], ["mast"])


def notes_with_operators():
    app = notes(pages=(3, 5, 8), tags=TAGS)
    app.update(11, {"pages": 30}, answer={"ok": True})
    app.update(12, {"pages": 50}, answer={"ok": True})
    app.update(11, {"pages": {"op": "add", "by": 2}}, pages=32, answer={"ok": True, "pages": 32})
    app.update(13, {"pages": {"op": "add", "by": 7}}, pages=15, answer={"ok": True, "pages": 15})
    app.update(11, {"tags": {"push": ["keel"]}}, tags=["deck", "keel"], answer={"ok": True})
    app.update(13, {"tags": {"push": ["oar"]}}, tags=["mast", "oar"], answer={"ok": True})
    return app


def test_an_operator_is_learned_apart_from_the_plain_form(twin_from):
    twin = twin_from(notes_with_operators())
    assert served(twin.patch("/notes/13", {"pages": 4})) == {"ok": True}
    assert served(twin.patch("/notes/13", {"pages": {"op": "add", "by": 5}})) == {"ok": True, "pages": 9}


def test_an_operator_that_was_never_recorded_is_refused(twin_from):
    twin = twin_from(notes_with_operators(), infer=True)
    assert refusal(twin.patch("/notes/13", {"pages": {"op": "halve", "by": 5}})) == "value-not-accepted"


def test_elements_are_added_to_an_array_of_any_length(twin_from):
    twin = twin_from(notes_with_operators())
    twin.patch("/notes/12", {"tags": {"push": ["hull", "sail"]}})
    assert served(twin.get("/notes/12"))["tags"] == ["bow", "aft", "hull", "sail"]
    assert refusal(twin.patch("/notes/12", {"tags": {"push": ["bow"]}})) == "in-doubt"


def test_an_array_that_was_empty_is_not_taken_to_be_added_to(twin_from):
    app = notes(tags=([], [], ["mast"]))
    app.update(11, {"tags": ["keel"]})
    app.update(12, {"tags": ["oar"]})
    assert served(twin_from(app).patch("/notes/13", {"tags": ["hull"]}))["tags"] == ["hull"]


def notes_with_one_odd_answer(ordinary):
    app = notes()
    for id in ordinary:
        app.update(id, {"title": f"Tar {id}"}, answer={"ok": True})
    app.update(13, {"title": "Wax", "audit": True}, drop=["audit"], answer={"ok": True, "score": 0.37})
    return app


def test_one_unexplained_call_withholds_only_calls_like_it(twin_from):
    twin = twin_from(notes_with_one_odd_answer((11, 12)), infer=True)
    assert served(twin.patch("/notes/11", {"title": "Rig"})) == {"ok": True}
    assert refusal(twin.patch("/notes/11", {"title": "Rig", "audit": True})) == "in-doubt"


def test_a_single_ordinary_call_is_too_few(twin_from):
    assert not twin_from(notes_with_one_odd_answer((11,))).verdict("PATCH /notes/11").served
