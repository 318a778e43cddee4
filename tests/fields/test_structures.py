"""Rules for arrays and objects."""

from dialogues import notes, refusal, served


def labelled(*names):
    return [{"name": name, "shown": True} for name in names]


def test_an_array_is_made_element_by_element(twin_from):
    app = notes(labels=[labelled("deck"), labelled("safety", "night"), []])
    app.create(
        {"title": "Paint the mast", "labels": ["paint", "aloft"]}, id=14, labels=labelled("paint", "aloft")
    )
    twin = twin_from(app)
    for names in (["wax", "bow", "keel"], []):
        assert served(twin.post("/notes", {"title": "Tar", "labels": names}))["labels"] == labelled(*names)
    assert refusal(twin.post("/notes", {"title": "Tar", "labels": [7]})) == "wrong-type"


def test_elements_that_owe_nothing_to_those_sent_are_not_made_from_them(twin_from):
    app = notes(labels=[labelled("deck"), labelled("safety", "night"), []])
    app.create({"title": "Paint the mast", "labels": ["p", "a"]}, id=14, labels=labelled("red", "high"))
    assert refusal(twin_from(app).post("/notes", {"title": "Tar", "labels": ["w", "b"]}))


def links(id):
    return [{"rel": "self", "href": f"/notes/{id}"}]


def test_each_element_of_a_fixed_array_has_its_rule(twin_from):
    app = notes(links=[links(id) for id in (11, 12, 13)])
    app.create({"title": "Paint the mast"}, id=14, links=links(14))
    twin = twin_from(app)
    assert [served(twin.post("/notes", {"title": "Tar"}))["links"] for _ in range(2)] == [
        links(14),
        links(15),
    ]


def test_an_array_whose_length_varies_is_not_fixed(twin_from):
    app = notes(links=[links(id) for id in (11, 12, 13)])
    app.create({"title": "Paint the mast"}, id=14, links=links(14))
    app.create({"title": "Mend the net"}, id=15, links=links(15) * 2)
    assert refusal(twin_from(app).post("/notes", {"title": "Tar"}))


def test_a_sent_object_is_laid_over_the_one_held(twin_from):
    app = notes(
        style=[{"size": size, "font": font} for size, font in [(10, "serif"), (12, "mono"), (9, "sans")]]
    )
    app.rows[11]["style"] = {"size": 30, "font": "serif"}
    app.add("PATCH /notes/11", {"style": {"size": 30}}, app.rows[11])
    app.look(11)
    twin = twin_from(app)
    assert served(twin.patch("/notes/12", {"style": {"size": 5}}))["style"] == {"size": 5, "font": "mono"}
    other = twin.patch("/notes/13", {"style": {"font": "slab"}})
    assert served(other)["style"] == {"size": 9, "font": "slab"}


def test_an_object_that_lost_a_member_was_replaced(twin_from):
    app = notes(style=[{"size": 10, "font": "serif"}, {"size": 12, "font": "mono"}, {"size": 9}])
    app.update(11, {"style": {"size": 30}})
    assert served(twin_from(app).patch("/notes/12", {"style": {"size": 5}}))["style"] == {"size": 5}


def test_an_object_that_had_no_other_member_may_have_been_merged_or_replaced(twin_from):
    app = notes(style=[{"size": 10}, {"size": 12, "font": "mono"}, {"size": 9}])
    app.update(11, {"style": {"size": 30}})
    twin = twin_from(app)
    assert served(twin.patch("/notes/13", {"style": {"size": 5}}))["style"] == {"size": 5}
    assert refusal(twin.patch("/notes/12", {"style": {"size": 5}}))


CREWS = (["ann", "bo"], ["cy"], [])


def test_a_field_is_the_first_of_an_array_of_a_like_name(twin_from):
    app = notes(assignees=CREWS, assignee=["ann", "cy", None])
    app.update(12, {"assignees": ["dee", "bo"]}, assignee="dee")
    twin = twin_from(app)
    for crew, first in [(["eve", "ann"], "eve"), ([], None)]:
        assert served(twin.patch("/notes/11", {"assignees": crew}))["assignee"] == first


def test_an_unrelated_array_that_starts_alike_is_not_followed(twin_from):
    app = notes(watchers=CREWS, author=["ann", "cy", None])
    app.update(12, {"watchers": ["cy", "bo"]})
    assert served(twin_from(app).patch("/notes/11", {"watchers": ["eve"]}))["author"] == "ann"


def test_arrays_that_are_all_in_order_leave_sorting_in_doubt(twin_from):
    app = notes(tags=[["aft", "deck", "oil"], ["night", "safety"], ["knot", "rope"]])
    app.update(12, {"tags": ["flare", "red"]})
    twin = twin_from(app)
    assert served(twin.patch("/notes/13", {"tags": ["bow", "wax"]}))["tags"] == ["bow", "wax"]
    assert refusal(twin.patch("/notes/13", {"tags": ["wax", "bow"]})) == "in-doubt"


def test_so_do_fewer_when_no_call_sent_two_elements(twin_from):
    app = notes(tags=[["aft", "deck", "oil"], ["safety"], []])
    app.update(12, {"tags": ["flare"]})
    assert refusal(twin_from(app).patch("/notes/13", {"tags": ["wax", "bow"]})) == "in-doubt"


def test_a_sent_array_is_filled_out_and_sorted(twin_from):
    def riders(*names):
        return [{"id": name, "paid": False} for name in sorted([*names, "driver"])]

    app = notes(riders=[riders("a"), riders("x", "b"), riders()])
    app.create({"title": "Tar", "riders": [{"id": "m"}, {"id": "c"}]}, id=14, riders=riders("m", "c"))
    sent = {"title": "Wax", "riders": [{"id": name} for name in "zak"]}
    assert served(twin_from(app).post("/notes", sent))["riders"] == riders(*"zak")
