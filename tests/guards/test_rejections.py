"""A recorded rejection teaches a demand, and the words to enforce it with."""

import pytest
from dialogues import Shelf, notes, refusal, served

FLAG = {"name": "Flags", "slug": "flags", "seats": 2, "status": "open", "notes": "New"}
NEW = FLAG | {"name": "Oars", "slug": "oars"}


def rooms():
    app = Shelf(
        "/rooms",
        {"id": 11, "name": "Galley", "slug": "galley", "seats": 4, "status": "open", "notes": "Warm"},
        {"id": 12, "name": "Bridge", "slug": "bridge", "seats": 3, "status": "shut", "notes": "High"},
        {"id": 13, "name": "Hold", "slug": "hold", "seats": 9, "status": "open", "notes": "Dark"},
    )
    app.create(FLAG, id=14)
    app.create({"name": "Loft", "slug": "loft", "seats": 6, "status": "shut", "notes": "Dry"}, id=15)
    app.update(11, {"name": "Kitchen", "status": "shut"})
    app.update(12, {"seats": 5, "status": "open"})
    return app


def rooms_rejecting(sent, error, status=422):
    app = rooms()
    app.add("POST /rooms", sent, error, status)
    return app


def without(body, *names):
    return {name: value for name, value in body.items() if name not in names}


def said(answer):
    return answer.source, answer.status, answer.body


def test_a_missing_member_gets_the_recorded_error(twin_from):
    twin = twin_from(rooms_rejecting(without(NEW, "slug"), {"error": "slug is required"}))
    answer = twin.post("/rooms", without(NEW, "slug") | {"name": "Mast"})
    assert said(answer) == ("state", 422, {"error": "slug is required"})
    assert served(twin.post("/rooms", NEW))["id"] == 14


@pytest.mark.parametrize(("strict", "status"), [(["/decks"], 501), (["/decks", "/masts"], 422)])
def test_it_takes_two_types_to_show_that_a_third_needs_its_name(twin_from, strict, status):
    app = rooms()
    for path in strict:
        other = Shelf(path, {"id": 1, "name": f"Fore{path}"}, {"id": 2, "name": f"Aft{path}"}, within=app)
        other.create({"name": f"Middle{path}"}, id=3)
        other.add(f"POST {path}", {}, {"error": "name is required"}, 422)
    assert twin_from(app).post("/rooms", without(NEW, "name")).status == status
    inferred = twin_from(app, infer=True).post("/rooms", without(NEW, "name"))
    assert said(inferred) == ("inferred", 422, {"error": "name is required"})


def test_a_member_that_the_error_does_not_name_is_not_blamed(twin_from):
    twin = twin_from(rooms_rejecting(without(NEW, "slug", "notes"), {"error": "slug is required"}))
    assert twin.post("/rooms", without(NEW, "notes")).source == "refused"


def test_an_error_that_echoes_the_call_echoes_the_new_one(twin_from):
    sent = without(NEW, "seats")
    twin = twin_from(rooms_rejecting(sent, {"missing": "seats", "input": sent}))
    other = sent | {"name": "Mast", "slug": "mast"}
    assert twin.post("/rooms", other).body == {"missing": "seats", "input": other}


def test_a_taken_name_is_put_into_the_error_with_its_holder(twin_from):
    error = {"message": "The name 'Hold' is taken.", "held_by": 13}
    twin = twin_from(rooms_rejecting(NEW | {"name": "Hold"}, error, 409))
    answer = twin.post("/rooms", NEW | {"name": "Bridge"})
    assert said(answer) == ("state", 409, {"message": "The name 'Bridge' is taken.", "held_by": 12})


def test_a_name_is_free_once_its_holder_is_renamed(twin_from):
    twin = twin_from(rooms_rejecting(NEW | {"name": "Hold"}, {"message": "name is taken"}, 409))
    served(twin.patch("/rooms/13", {"name": "Cellar"}))
    assert served(twin.post("/rooms", NEW | {"name": "Hold"}))["name"] == "Hold"


def test_case_matters_until_a_rejection_shows_that_it_does_not(twin_from):
    error = {"message": "name is taken"}
    exact = twin_from(rooms_rejecting(NEW | {"name": "Hold"}, error, 409))
    assert refusal(exact.post("/rooms", NEW | {"name": "BRIDGE"})) == "in-doubt"
    loose = twin_from(rooms_rejecting(NEW | {"name": "hOLD"}, error, 409))
    assert said(loose.post("/rooms", NEW | {"name": "BRIDGE"})) == ("state", 409, error)


def test_complaints_filed_by_member_are_given_for_just_those_at_fault(twin_from):
    error = {"name": ["This name is taken."], "slug": ["This slug is taken."]}
    twin = twin_from(rooms_rejecting(NEW | {"name": "Hold", "slug": "hold"}, error, 400))
    assert twin.post("/rooms", NEW | {"slug": "bridge"}).body == {"slug": ["This slug is taken."]}
    assert twin.post("/rooms", NEW | {"name": "Bridge", "slug": "bridge"}).body == error


def test_an_error_that_lists_the_choices_closes_the_set(twin_from):
    def error(word):
        return {"error": f"status {word} is not one of open, shut or flooded"}

    twin = twin_from(rooms_rejecting(NEW | {"status": "sunk"}, error("sunk")))
    assert said(twin.post("/rooms", NEW | {"status": "lost"})) == ("state", 422, error("lost"))
    assert served(twin.post("/rooms", NEW | {"status": "flooded"}))["status"] == "flooded"


def test_an_unlisted_set_is_known_only_as_far_as_it_was_seen(twin_from):
    app = rooms_rejecting(NEW | {"status": "sunk"}, {"status": ["sunk is not a valid choice."]})
    twin = twin_from(app)
    assert twin.post("/rooms", NEW | {"status": "sunk"}).source == "state"
    assert said(twin.post("/rooms", NEW | {"status": "lost"}))[:2] == ("refused", 422)
    inferred = twin_from(app, infer=True).post("/rooms", NEW | {"status": "lost"})
    assert said(inferred) == ("inferred", 422, {"status": ["lost is not a valid choice."]})


def test_a_bound_holds_beyond_the_rejected_number_and_is_in_doubt_short_of_it(twin_from):
    twin = twin_from(rooms_rejecting(NEW | {"seats": 500}, {"error": "500 seats exceed the maximum"}))
    assert twin.post("/rooms", NEW | {"seats": 700}).body == {"error": "700 seats exceed the maximum"}
    assert refusal(twin.post("/rooms", NEW | {"seats": 100})) == "in-doubt"
    assert served(twin.post("/rooms", NEW | {"seats": 7}))["seats"] == 7


def test_a_number_that_the_error_is_not_about_sets_no_bound(twin_from):
    twin = twin_from(rooms_rejecting(NEW | {"seats": 500, "name": "Hold"}, {"error": "name is taken"}))
    assert served(twin.post("/rooms", NEW | {"seats": 700}))["seats"] == 700


def test_a_wrong_type_is_answered_unless_it_may_be_converted(twin_from):
    error = {"error": "seats must be an integer"}
    twin = twin_from(rooms_rejecting(NEW | {"seats": "many"}, error))
    assert said(twin.post("/rooms", NEW | {"seats": "few"})) == ("state", 422, error)
    assert twin.post("/rooms", NEW | {"seats": "4"}).source == "refused"


def test_a_blank_name_and_a_malformed_slug_get_their_own_errors(twin_from):
    app = rooms_rejecting(NEW | {"name": ""}, {"error": "name may not be blank"})
    app.add("POST /rooms", NEW | {"slug": "a b"}, {"error": "'a b' is no valid slug"}, 422)
    twin = twin_from(app)
    assert twin.post("/rooms", NEW | {"name": ""}).body == {"error": "name may not be blank"}
    assert twin.post("/rooms", NEW | {"slug": "up/down"}).body == {"error": "'up/down' is no valid slug"}


def test_a_known_error_is_given_beside_a_fault_that_is_only_suspected(twin_from):
    twin = twin_from(rooms_rejecting(NEW | {"name": "Hold"}, {"error": "name is taken"}))
    assert said(twin.post("/rooms", NEW | {"name": "Hold", "slug": "a b"}))[:2] == ("state", 422)


def test_an_update_borrows_the_creates_error_only_as_an_inference(twin_from):
    app = rooms_rejecting(NEW | {"name": "Hold"}, {"error": "name Hold is taken"}, 409)
    assert said(twin_from(app).patch("/rooms/11", {"name": "Bridge"}))[:2] == ("refused", 409)
    answer = twin_from(app, infer=True).patch("/rooms/11", {"name": "Bridge"})
    assert said(answer) == ("inferred", 409, {"error": "name Bridge is taken"})
    assert served(twin_from(app).patch("/rooms/12", {"name": "Bridge"}))["name"] == "Bridge"


def test_an_error_is_reworded_for_another_member_and_type(twin_from):
    app = rooms_rejecting(without(NEW, "slug"), {"slug": ["A Room needs its slug."]}, 400)
    lofts = Shelf("/sail_lofts", {"id": 41, "name": "Upper"}, {"id": 42, "name": "Lower"}, within=app)
    lofts.create({"name": "Outer"}, id=43)
    lofts.create({"name": "Inner"}, id=44)
    answer = twin_from(app, infer=True).post("/sail_lofts", {})
    assert said(answer) == ("inferred", 400, {"name": ["A Sail loft needs its name."]})


def test_the_tool_says_what_a_rejection_showed(twin_from):
    tool = twin_from(rooms_rejecting(NEW | {"name": "Hold"}, {"error": "name is taken"})).tool("POST /rooms")
    assert tool.input_schema["properties"]["body"]["properties"]["status"]["enum"] == ["shut", "open"]


def berths():
    app = Shelf("/piers", {"id": 21, "name": "North"}, {"id": 22, "name": "South"})
    rows = [{"id": 31 + n, "name": name, "pier_id": 21 + n // 2} for n, name in enumerate("ABA")]
    app = Shelf("/berths", *rows, within=app)
    app.create({"name": "C", "pier_id": 21}, id=34)
    app.create({"name": "D", "pier_id": 22}, id=35)
    return app


def test_a_dangling_reference_gets_the_error_with_its_id(twin_from):
    app = berths()
    app.add("POST /berths", {"name": "E", "pier_id": 999}, {"error": "No pier has the id 999."}, 400)
    answer = twin_from(app).post("/berths", {"name": "F", "pier_id": 77})
    assert said(answer) == ("state", 400, {"error": "No pier has the id 77."})


def test_a_name_may_be_unique_within_a_reference(twin_from):
    app = berths()
    app.add("POST /berths", {"name": "B", "pier_id": 21}, {"error": "name already exists"}, 409)
    twin = twin_from(app)
    assert twin.post("/berths", {"name": "A", "pier_id": 22}).status == 409
    assert served(twin.post("/berths", {"name": "B", "pier_id": 22}))["id"] == 34


def test_a_state_that_stopped_an_action_stops_it_on_any_entity(twin_from):
    app = notes(status=("draft", "sent", "draft"))
    app.update(11, {"title": "Oil"})
    app.update(13, {"title": "Tar"})
    app.add("PATCH /notes/12", {"title": "Wax"}, {"error": "Note 12 is sent, and cannot change."}, 409)
    app.create({"title": "Rig", "status": "sent"}, id=14)
    app.create({"title": "Jib", "status": "draft"}, id=15)
    twin = twin_from(app)
    served(twin.post("/notes", {"title": "Aft", "status": "sent"}))
    assert twin.patch("/notes/14", {"title": "Fore"}).body == {"error": "Note 14 is sent, and cannot change."}
    assert served(twin.patch("/notes/11", {"title": "Fore"}))["title"] == "Fore"


def test_an_unexplained_rejection_is_never_accepted(twin_from):
    twin = twin_from(rooms_rejecting(NEW | {"notes": "Free rum"}, {"error": "'Free rum' looks like spam"}))
    assert refusal(twin.post("/rooms", NEW | {"name": "Bar", "notes": "Free rum"})) == "in-doubt"
    assert served(twin.post("/rooms", NEW))["notes"] == "New"


def test_a_wordless_rejection_stops_only_the_same_call(twin_from):
    twin = twin_from(rooms_rejecting(NEW, {}, 403))
    assert refusal(twin.post("/rooms", NEW)) == "in-doubt"
    assert served(twin.post("/rooms", NEW | {"name": "Mast"}))["name"] == "Mast"


def test_a_rate_limit_teaches_nothing(twin_from):
    assert (
        served(twin_from(rooms_rejecting(NEW, {"error": "slow down"}, 429)).post("/rooms", NEW))["id"] == 14
    )


def test_ids_are_held_to_the_characters_seen_once_one_is_rejected(twin_from):
    app = Shelf("/zones", {"id": "north-1", "size": 1}, {"id": "south-2", "size": 2})
    for id, size in (("east-3", 3), ("west-4", 4)):
        app.rows[id] = {"id": id, "size": size}
        app.add(f"PUT /zones/{id}", {"size": size}, app.rows[id], 201)
        app.look(id)
    assert served(twin_from(app).put("/zones/up$", {"size": 5}))["id"] == "up$"
    app.add("PUT /zones/bad!", {"size": 5}, {"error": "invalid id bad!"}, 400)
    twin = twin_from(app)
    assert twin.put("/zones/worse!", {"size": 6}).body == {"error": "invalid id worse!"}
    assert twin.put("/zones/up$", {"size": 5}).source == "refused"
    assert served(twin.put("/zones/mid-5", {"size": 5}))["id"] == "mid-5"


def test_a_demand_that_another_collection_does_without_holds_only_in_its_own(twin_from):
    app = Shelf("/lists", {"id": 21, "label": "Tasks"}, {"id": 22, "label": "Seeds"})
    tasks = Shelf("/lists/21/items", {"id": 31, "due": "May", "rank": 1}, within=app)
    seeds = Shelf("/lists/22/items", {"id": 32, "due": None, "rank": 2}, within=app)
    tasks.create({"due": "June", "rank": 3}, id=33)
    seeds.create({"rank": 4}, id=34, due=None)
    app.add("POST /lists/21/items", {"rank": 5}, {"error": "due is required"}, 400)
    twin = twin_from(app)
    assert said(twin.post("/lists/21/items", {"rank": 6})) == ("state", 400, {"error": "due is required"})
    assert served(twin.post("/lists/22/items", {"rank": 6}))["due"] is None


def people():
    rows = (
        {"id": 61 + n, "name": name, "email": f"{name}@app.example"} for n, name in enumerate(("al", "bo"))
    )
    app = Shelf("/people", *rows, within=rooms_rejecting(without(NEW, "name"), {"error": "name is required"}))
    app.create({"name": "cy", "email": "cy@app.example"}, id=63)
    app.create({"name": "di", "email": "di@app.example"}, id=64)
    return app


@pytest.mark.parametrize("member", ["name", "slug"])
def test_that_a_member_was_always_sent_does_not_show_that_it_is_needed(twin_from, member):
    answer = twin_from(rooms()).post("/rooms", without(NEW, member))
    assert (answer.source, answer.status) == ("refused", 501)


def test_a_needed_name_says_nothing_of_a_slug_or_of_a_name_beside_an_email_address(twin_from):
    twin = twin_from(people())
    assert twin.post("/rooms", without(NEW, "slug")).status == 501
    assert twin.post("/people", {"email": "ed@app.example"}).status == 501


@pytest.mark.parametrize("infer", [False, True])
def test_a_taken_name_that_was_rejected_says_nothing_of_a_taken_email_address(twin_from, infer):
    app = people()
    app.add("POST /rooms", NEW | {"name": "Hold"}, {"error": "name is taken"}, 409)
    answer = twin_from(app, infer=infer).post("/people", {"name": "ed", "email": "al@app.example"})
    assert (answer.source, answer.status) == ("refused", 501)


def test_a_rejection_that_comes_with_a_200_is_answered_as_recorded(twin_from):
    app = Shelf(
        "/boats", {"id": 11, "name": "Tern", "port": "Hull"}, {"id": 12, "name": "Auk", "port": "Leith"}
    )
    app.create({"name": "Skua", "port": "Wick"}, id=13)
    error = {"errors": [{"message": 'Variable "$name" was not provided.'}]}
    app.add("POST /boats", {"port": "Oban"}, error, 200)
    answer = twin_from(app).post("/boats", {"port": "Ayr"})
    assert (answer.source, answer.status, answer.body) == ("state", 200, error)


def test_a_404_for_an_entity_that_went_unseen_teaches_nothing_of_its_state(twin_from):
    rows = (
        {"id": 11 + n, "name": f"Job {n}", "stage": stage} for n, stage in enumerate(("open", "held", "held"))
    )
    app = Shelf("/jobs", *rows)
    app.update(11, {"name": "Oil"})
    app.add("PATCH /jobs/12", {"name": "Tar"}, {"error": "Not found"}, 404)
    assert twin_from(app).patch("/jobs/13", {"name": "Wax"}).status != 404


def test_a_rejection_shows_what_a_field_named_for_no_type_refers_to(twin_from):
    hands = Shelf("/hands", *({"id": 31 + n, "name": f"Hand {n}"} for n in range(4)))
    app = notes(payer_id=(31, 32, 33), within=hands)
    for id, payer in ((14, 32), (15, 33)):
        app.create({"title": f"Tar {id}", "payer": payer}, id=id, payer_id=payer, drop=["payer"])
    app.add("POST /notes", {"title": "Lost", "payer": 77}, {"payer": ["Not a valid choice."]}, 400)
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "Wax", "payer": 34}))["payer_id"] == 34
    assert twin.post("/notes", {"title": "Rig", "payer": 55}).body == {"payer": ["Not a valid choice."]}


def test_complaints_in_an_array_are_taken_apart_and_given_together(twin_from):
    no_slug, negative = {"at": "slug", "says": "is required"}, {"at": "seats", "says": "must be positive"}
    twin = twin_from(rooms_rejecting(without(NEW, "slug") | {"seats": -1}, {"errors": [no_slug, negative]}))
    assert twin.post("/rooms", NEW | {"seats": -3}).body == {"errors": [negative]}
    assert twin.post("/rooms", without(NEW, "slug") | {"seats": -3}).body == {"errors": [no_slug, negative]}


def test_a_value_is_taken_if_it_is_once_the_application_has_tidied_it(twin_from):
    app = Shelf("/carts", {"id": 11, "plate": "AB12"}, {"id": 12, "plate": "CD34"})
    app.create({"plate": "ef56"}, id=13, plate="EF56")
    app.create({"plate": "gh78"}, id=14, plate="GH78")
    app.add("POST /carts", {"plate": "AB12"}, {"error": "plate_taken"}, 409)
    assert said(twin_from(app).post("/carts", {"plate": "cd34"})) == ("state", 409, {"error": "plate_taken"})


def test_an_element_of_an_array_may_be_at_fault(twin_from):
    app = Shelf("/teas", *({"id": 31 + n, "name": f"Tea {n}"} for n in range(3)))
    app = Shelf("/orders", {"id": 51, "lines": [{"tea_id": 31, "cups": 1}]}, within=app)
    app.create({"lines": [{"tea_id": 32, "cups": 2}, {"tea_id": 31, "cups": 3}]}, id=52)
    app.create({"lines": [{"tea_id": 33, "cups": 4}]}, id=53)
    app.add("POST /orders", {"lines": [{"tea_id": 99, "cups": 2}]}, {"error": "Unknown tea_id 99"}, 400)
    answer = twin_from(app).post("/orders", {"lines": [{"tea_id": 31, "cups": 1}, {"tea_id": 77, "cups": 1}]})
    assert said(answer) == ("state", 400, {"error": "Unknown tea_id 77"})


def test_a_taken_name_that_was_rejected_is_no_reason_to_reject_another_types(twin_from):
    app = rooms_rejecting(NEW | {"name": "Hold"}, {"error": "name is taken"}, 409)
    lofts = Shelf("/lofts", {"id": 41, "name": "Upper"}, {"id": 42, "name": "Lower"}, within=app)
    lofts.create({"name": "Outer"}, id=43)
    assert said(twin_from(app, infer=True).post("/lofts", {"name": "Upper"}))[:2] == ("refused", 501)
