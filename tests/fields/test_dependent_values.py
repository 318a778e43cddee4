"""Rules for values that depend on what is held: amounts, siblings and fields that may be empty."""

from dialogues import Recording, Shelf, notes, refusal, served


def taking(*orders):
    app = notes(stock=[10, 40, 25])
    for id, quantity, left in orders:
        app.update(id, {"quantity": quantity}, method="POST", stock=left, drop=["quantity"])
    return app


def test_a_sent_number_is_taken_from_a_field(twin_from):
    twin = twin_from(taking((11, 3, 7), (12, 5, 35)))
    assert served(twin.post("/notes/13", {"quantity": 20}))["stock"] == 5
    assert refusal(twin.post("/notes/13", {"quantity": 6})) == "in-doubt"


def test_one_difference_that_equals_a_sent_number_is_no_sum(twin_from):
    assert refusal(twin_from(taking((11, 3, 7))).post("/notes/13", {"quantity": 20}))


def crews(sizes, schemas):
    whole, ids = Recording(), iter(range(11, 99))
    shelves = [
        Shelf(
            f"/crews/{501 + crew}/notes",
            *({"id": (id := next(ids)), "title": f"Note {id * 7}", "schema": schema} for _ in range(size)),
            within=whole,
        )
        for crew, (size, schema) in enumerate(zip(sizes, schemas, strict=True))
    ]
    shelves[0].create({"title": "Paint the mast"}, id=next(ids), schema=schemas[0])
    return whole


def test_a_field_is_as_on_the_others_in_its_collection(twin_from):
    twin = twin_from(crews([3, 3, 0], [7, 4, None]))
    assert served(twin.post("/crews/502/notes", {"title": "Tar"}))["schema"] == 4
    assert refusal(twin.post("/crews/503/notes", {"title": "Tar"}))


def test_collections_of_one_do_not_show_that(twin_from):
    answer = twin_from(crews([1, 1], [7, 4])).post("/crews/502/notes", {"title": "Tar"})
    assert served(answer)["schema"] == 7


def with_links(*pages):
    def row(id, page):
        return {"id": id, "title": f"Note {id * 7}", "page": page, "link": page and f"/wiki/{page}"}

    app = Shelf("/notes", *(row(id, page) for id, page in enumerate(pages, 11)))
    app.update(11, {"page": "masts"}, link="/wiki/masts")
    return app


def test_a_field_has_one_rule_while_another_is_empty_and_a_second_while_it_is_not(twin_from):
    app = with_links("winch", "flares", None, None)
    app.update(12, {"page": None}, link=None)
    twin = twin_from(app)
    assert served(twin.patch("/notes/13", {"page": "hulls"}))["link"] == "/wiki/hulls"
    assert served(twin.patch("/notes/11", {"page": None}))["link"] is None


def test_where_it_was_never_empty_nothing_is_guessed(twin_from):
    assert refusal(twin_from(with_links("winch", "flares", "lines")).patch("/notes/11", {"page": None}))


def test_a_sent_value_is_wrapped_and_a_null_is_not(twin_from):
    app = notes(tenant=[{"id": 71}, None, {"id": 75}])
    app.update(11, {"tenant": 78}, tenant={"id": 78})
    app.update(13, {"tenant": None})
    twin = twin_from(app)
    assert [served(twin.patch("/notes/12", {"tenant": id}))["tenant"] for id in (75, None)] == [
        {"id": 75},
        None,
    ]


def test_an_object_of_several_members_is_not_one_wrapped_value(twin_from):
    app = notes(place=[{"deck": 2, "berth": 14}, None, {"deck": 5, "berth": 30}])
    sent = {"place_deck": 7, "place_berth": 41}
    app.update(11, sent, place={"deck": 7, "berth": 41}, drop=sent)
    twin = twin_from(app)
    assert served(twin.patch("/notes/12", {"place_deck": 3, "place_berth": 9}))["place"] == {
        "deck": 3,
        "berth": 9,
    }
    assert refusal(twin.patch("/notes/12", {"place_deck": None, "place_berth": 9}))


def test_a_field_follows_the_member_of_its_name_only_when_that_is_sent(twin_from):
    app = notes(tags=[["deck"], ["safety", "night"], []])
    app.update(11, {"tags": ["rope", "aft"]})
    app.update(12, {"title": "Count them again"})
    twin = twin_from(app)
    assert served(twin.patch("/notes/12", {"tags": ["wax"]}))["tags"] == ["wax"]
    assert served(twin.patch("/notes/11", {"title": "Wax"}))["tags"] == ["deck"]


def test_a_parents_number_that_equals_a_default_is_not_inherited(twin_from):
    whole = Recording()
    Shelf(
        "/crews",
        *({"id": id, "name": f"Watch {id * 3}", "level": id - 500} for id in (501, 502, 503)),
        within=whole,
    )
    app = notes(crew_id=[501, 502, 503], level=[1, 4, 1], within=whole)
    app.create({"title": "Paint the mast", "crew_id": 501}, id=14, level=1)
    assert served(twin_from(whole).post("/notes", {"title": "Tar", "crew_id": 503}))["level"] == 1


def test_an_embedded_entity_goes_with_its_id_though_no_call_changed_that(twin_from):
    whole = Recording()
    watches = [{"id": id, "name": f"Watch {id * 3}"} for id in (501, 502, 503)]
    Shelf("/crews", *watches, within=whole)
    app = notes(crew_id=[501, 502, 503], crew=watches, within=whole)
    app.create({"title": "Paint the mast", "crew_id": 502}, id=14, crew=watches[1])
    app.update(11, {"title": "Oil it again", "crew_id": 501}, method="PUT")
    assert served(twin_from(whole).put("/notes/12", {"title": "Wax", "crew_id": 503}))["crew"] == watches[2]


def jobs_whose_load_is_unexplained():
    app = notes(crew=(2, 3, 5), load=(731, 212, 958))
    for id, sent, load in ((14, {"title": "Tar", "crew": 4}, 377), (15, {"title": "Wax", "crew": 7}, 640)):
        app.create(sent, id=id, load=load, answer={"id": id})
    app.update(11, {"title": "Oil", "crew": 2}, method="PUT", answer={"id": 11})
    app.update(12, {"title": "Count", "crew": 3}, method="PUT", answer={"id": 12})
    return app


def test_an_unexplained_field_outlasts_a_change_that_was_recorded(twin_from):
    twin = twin_from(jobs_whose_load_is_unexplained())
    served(twin.put("/notes/13", {"title": "Splice", "crew": 5}))
    assert served(twin.get("/notes/13"))["load"] == 958


def test_an_unexplained_field_may_follow_a_member_that_was_only_sent_back(twin_from):
    twin = twin_from(jobs_whose_load_is_unexplained())
    served(twin.put("/notes/13", {"title": "Splice", "crew": 6}))
    assert refusal(twin.get("/notes/13")) == "unknown-value"


def test_a_default_is_not_taken_for_a_copy_from_an_optional_reference(twin_from):
    goals = Shelf(
        "/goals", {"id": 31, "name": "May", "state": "open"}, {"id": 32, "name": "June", "state": "shut"}
    )
    app = notes(goal_id=(31, None, 32), state=("open", "shut", "open"), within=goals)
    app.create({"title": "Tar", "goal_id": 31}, id=14, state="open")
    assert served(twin_from(app).post("/notes", {"title": "Wax", "goal_id": 32}))["state"] == "open"
