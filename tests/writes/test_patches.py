"""JSON Patch, and SCIM's PatchOp."""

import pytest
from dialogues import Shelf, refusal, served

PATCH_OP = {"schemas": ["urn:ietf:params:scim:api:messages:2.0:PatchOp"]}


def step(op, path, *value):
    return {"op": op, "path": path} | ({"value": value[0]} if value else {})


def scim(*steps):
    return PATCH_OP | {"Operations": list(steps)}


def boats():
    rows = (
        {"id": id, "title": title, "berth": berth, "hull": {"wood": wood, "length": id - 4}, "tags": tags}
        for id, title, berth, wood, tags in (
            (11, "Kestrel", 4, "larch", ["sail"]),
            (12, "Petrel", 9, "cedar", ["oars", "hire"]),
            (13, "Fulmar", 6, "teak", []),
        )
    )
    return Shelf("/boats", *rows)


def patch(app, id, body, **stored):
    app.rows[id] = app.rows[id] | stored
    app.add(f"PATCH /boats/{id}", body, app.rows[id])
    app.look(id)


def patched_boats():
    app = boats()
    patch(app, 11, [step("replace", "/title", "Merlin")], title="Merlin")
    patch(app, 12, [step("replace", "/berth", 2), step("replace", "/title", "Skua")], berth=2, title="Skua")
    patch(app, 13, [step("replace", "/hull/wood", "pine")], hull={"wood": "pine", "length": 9})
    patch(app, 11, [step("add", "/tags/-", "race")], tags=["sail", "race"])
    return app


def test_a_patch_reaches_paths_that_no_call_sent(twin_from):
    twin = twin_from(patched_boats())
    served(twin.patch("/boats/12", [step("replace", "/hull/length", 20), step("add", "/tags/0", "new")]))
    boat = served(twin.get("/boats/12"))
    assert (boat["hull"], boat["tags"]) == ({"wood": "cedar", "length": 20}, ["new", "oars", "hire"])
    assert (boat["title"], boat["berth"]) == ("Petrel", 9)


def test_an_operation_that_no_call_showed_is_an_inference(twin_from):
    app, body = patched_boats(), [step("remove", "/tags/0"), step("remove", "/hull/wood")]
    assert refusal(twin_from(app).patch("/boats/12", body)) == "value-not-accepted"
    answer = twin_from(app, infer=True).patch("/boats/12", body)
    assert (answer.source, answer.body["tags"], answer.body["hull"]) == ("inferred", ["hire"], {"length": 8})


@pytest.mark.parametrize(
    "body",
    [
        [{"op": "move", "from": "/title", "path": "/tags/0"}],
        [step("replace", "/title", "Tern"), step("test", "/berth", 1)],
        [step("replace", "/tags/2", "far")],
        [step("replace", "/tags/-", "far")],
        [step("add", "/title/inner", 1)],
        [step("add", "/keel", "long")],
        [step("replace", "/id", 40)],
        [step("replace", "/hull/paint", "red")],
        [step("remove", "/berth")],
        [step("replace", "", {})],
        [step("replace", "title", "Tern")],
        [step("replace", "/title")],
        [],
        {"title": "Tern"},
    ],
)
def test_a_patch_that_would_fail_or_is_not_modelled_is_refused(twin_from, body):
    assert twin_from(patched_boats(), infer=True).patch("/boats/12", body).status == 501


def test_a_field_is_removed_as_it_was_seen_to_be(twin_from):
    app = patched_boats()
    for id in (11, 13):
        patch(app, id, [step("remove", "/berth")], berth=None)
    twin = twin_from(app)
    assert served(twin.patch("/boats/12", [step("remove", "/berth")]))["berth"] is None
    assert refusal(twin.patch("/boats/12", [step("remove", "/title")])) == "value-not-accepted"


def test_a_recorded_operation_that_is_not_modelled_costs_only_itself(twin_from):
    app = patched_boats()
    patch(app, 13, [{"op": "copy", "from": "/hull/wood", "path": "/title"}], title="pine")
    assert served(twin_from(app).patch("/boats/12", [step("replace", "/title", "Tern")]))["title"] == "Tern"


def test_a_route_may_take_patches_and_plain_objects(twin_from):
    app = patched_boats()
    app.update(11, {"title": "Hobby"})
    app.update(12, {"title": "Shag"})
    twin = twin_from(app)
    served(twin.patch("/boats/13", {"title": "Tern"}))
    boat = served(twin.patch("/boats/13", [step("replace", "/berth", 1)]))
    assert (boat["title"], boat["berth"]) == ("Tern", 1)


def crews():
    app = boats()
    for id, row in app.rows.items():
        row["hands"] = [{"value": f"hand-{id}", "role": "mate"}]
    app = Shelf("/boats", *app.rows.values())
    cook = {"value": "hand-40", "role": "cook"}
    patch(app, 11, scim(step("replace", "title", "Merlin")), title="Merlin")
    patch(app, 13, scim(step("replace", "hull.wood", "pine")), hull={"wood": "pine", "length": 9})
    patch(app, 12, scim(step("add", "hands", [cook])), hands=[*app.rows[12]["hands"], cook])
    patch(app, 12, scim(step("remove", 'hands[value eq "hand-12"]')), hands=[cook])
    return app


def test_scim_has_dotted_paths_filters_and_operations_without_a_path(twin_from):
    twin, pilot = twin_from(crews()), {"value": "hand-50", "role": "pilot"}
    served(twin.patch("/boats/11", scim(step("add", "hands", [pilot]))))
    served(twin.patch("/boats/11", scim(step("remove", 'hands[role eq "mate"]'))))
    served(
        twin.patch("/boats/11", scim({"op": "replace", "value": {"title": "Tern", "hull": {"length": 3}}}))
    )
    boat = served(twin.get("/boats/11"))
    assert (boat["title"], boat["hull"], boat["hands"]) == ("Tern", {"wood": "larch", "length": 3}, [pilot])


@pytest.mark.parametrize(
    "body",
    [
        scim(step("remove", 'hands[value eq "hand-99"]')),
        scim(step("remove", 'hands[value co "hand"]')),
        scim(step("add", "hands", [{"value": "hand-11"}])),
        {"Operations": [step("replace", "title", "Tern")]},
    ],
)
def test_a_scim_patch_on_which_servers_differ_is_refused(twin_from, body):
    assert twin_from(crews(), infer=True).patch("/boats/11", body).status == 501


def test_a_type_that_rejected_an_unknown_member_stores_no_other(twin_from):
    app = Shelf("/boats", {"id": 11, "title": "Kestrel", "berth": 4}, {"id": 12, "title": "Petrel"})
    app.update(11, {"title": "Merlin"})
    app.update(12, {"berth": 2})
    assert served(twin_from(app).patch("/boats/11", {"keel": "long"}))["keel"] == "long"
    app.add("PATCH /boats/11", {"mast": "tall"}, {"error": "mast is no attribute"}, 400)
    assert refusal(twin_from(app).patch("/boats/11", {"keel": "long"})) == "member-not-accepted"


def test_a_patch_may_lie_in_any_member_that_is_no_field(twin_from):
    app = boats()
    for id, title in ((11, "Merlin"), (12, "Skua")):
        patch(app, id, {"edits": [step("replace", "/title", title)]}, title=title)
    boat = served(twin_from(app).patch("/boats/13", {"edits": [step("replace", "/title", "Tern")]}))
    assert boat == app.rows[13] | {"title": "Tern"}


def test_a_field_that_holds_a_patch_is_only_stored(twin_from):
    app = Shelf("/boats", *({"id": id, "title": f"Boat {id}", "edits": []} for id in (11, 12, 13)))
    for id, title in ((11, "Merlin"), (12, "Skua")):
        app.update(id, {"edits": [step("replace", "/title", title)]})
    edits = [step("replace", "/title", "Tern")]
    assert served(twin_from(app).patch("/boats/13", {"edits": edits})) == app.rows[13] | {"edits": edits}
