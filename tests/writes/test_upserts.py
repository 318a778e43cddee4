"""Writes that name their entity in the body, and may find it there or not."""

from dialogues import Shelf, ids, served


def cages():
    return Shelf(
        "/cages", *({"id": id, "width": width} for id, width in (("elm", 12), ("fir", 17), ("oak", 25)))
    )


def test_a_create_that_was_seen_to_replace_an_entity_does_so_again(twin_from):
    app = cages()
    for id, width in (("pine", 40), ("pine", 44), ("fir", 31)):
        app.create({"id": id, "width": width})
    twin = twin_from(app)
    served(twin.post("/cages", {"id": "elm", "width": 50}))
    served(twin.post("/cages", {"id": "yew", "width": 60}))
    assert ids(twin.get("/cages"), "width") == [50, 17, 25, 60]


def test_a_create_that_was_seen_to_answer_with_the_entity_that_it_found_changes_nothing(twin_from):
    app = cages()
    app.create({"id": "pine", "width": 40})
    app.add("POST /cages", {"id": "fir", "width": 44}, app.rows["fir"])
    app.add("POST /cages", {"id": "oak", "width": 46}, app.rows["oak"])
    app.look("fir", "oak")
    answer = twin_from(app, infer=True).post("/cages", {"id": "elm", "width": 50})
    assert (answer.status, answer.body) == (200, {"id": "elm", "width": 12})


def test_a_bulk_put_changes_the_entities_that_it_finds_and_makes_the_others(twin_from):
    app = cages()
    for sent in ({"fir": 31, "pine": 40}, {"ash": 44, "oak": 52}):
        rows = [{"id": id, "width": width} for id, width in sent.items()]
        app.rows |= {row["id"]: row for row in rows}
        app.add("PUT /cages", rows, [{"id": id} for id in sent])
        app.look(*sent)
    twin = twin_from(app)
    assert ids(twin.put("/cages", [{"id": "yew", "width": 60}, {"id": "elm", "width": 50}])) == ["yew", "elm"]
    assert ids(twin.get("/cages"), "width") == [50, 17, 25, 60]


def test_a_route_may_take_one_object_that_names_its_entity_or_an_array_of_them(twin_from):
    app = cages()
    for body in (
        {"id": "elm", "width": 31},
        {"id": "fir", "width": 33},
        [{"id": "elm", "width": 35}, {"id": "oak", "width": 37}],
    ):
        sent = body if isinstance(body, list) else [body]
        app.rows |= {row["id"]: row for row in sent}
        app.add("PATCH /cages", body, {"changed": len(sent)})
        app.look(*(row["id"] for row in sent))
    twin = twin_from(app)
    assert served(twin.patch("/cages", {"id": "oak", "width": 1})) == {"changed": 1}
    assert served(twin.patch("/cages", [{"id": "fir", "width": 2}])) == {"changed": 1}
    assert ids(twin.get("/cages"), "width") == [12, 2, 1]
