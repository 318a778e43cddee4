import pytest
from dialogues import LONG_AGO, Shelf, ids, refusal, served, some_uuid


def harbour(*, spare=()):
    """Sites 21 and 22 have racks, and 23 and 24 have none. The delete of 24 is recorded."""
    sites = Shelf(
        "/sites", *({"id": 21 + n, "name": name} for n, name in enumerate(("Quay", "Lock", "Pier", "Mole")))
    )
    names = {"Alder": 21, "Birch": 21, "Cedar": 22, **dict.fromkeys(spare)}
    rows = ({"id": 51 + n, "name": name, "site_id": site} for n, (name, site) in enumerate(names.items()))
    racks = Shelf("/racks", *rows, within=sites)
    sites.delete(24)
    return sites, racks


def test_an_entity_that_nothing_refers_to_is_deleted(twin_from):
    twin = twin_from(harbour()[0])
    assert twin.delete("/sites/23").status == 204


def test_a_referenced_entity_is_refused_when_no_recorded_delete_shows_the_outcome(twin_from):
    assert refusal(twin_from(harbour()[0]).delete("/sites/22")) == "referenced-entity"


def test_by_convention_a_required_reference_cascades(twin_from):
    twin = twin_from(harbour()[0], infer=True)
    assert twin.delete("/sites/22").source == "inferred"
    assert [rack["site_id"] for rack in twin.get("/racks").body] == [21, 21]


def test_a_reference_that_some_entities_do_without_is_cleared_only_by_inference(twin_from):
    sites, _ = harbour(spare=("Spare",))
    assert refusal(twin_from(sites).delete("/sites/22")) == "referenced-entity"
    twin = twin_from(sites, infer=True)
    assert twin.delete("/sites/22").source == "inferred"
    assert [rack["site_id"] for rack in twin.get("/racks").body] == [21, 21, None, None]


def test_a_delete_is_not_taken_to_move_the_clock_that_a_create_moves(twin_from):
    rows = ({"id": 21 + n, "name": f"Site {n}", "active_at": at} for n, at in enumerate(LONG_AGO))
    sites = Shelf("/sites", *rows)
    rows = ({"id": 51 + n, "name": f"Rack {n}", "site_id": 21 + n} for n in range(3))
    racks = Shelf("/racks", *rows, within=sites)
    for id, site in ((54, 21), (55, 22)):
        sites.rows[site]["active_at"] = sites.now
        racks.create({"name": f"Rack {id}", "site_id": site}, id=id)
        sites.look(site)
    racks.delete(53)
    twin = twin_from(sites)
    assert twin.delete("/racks/52").status == 204
    assert refusal(twin.get("/sites/22")) == "unknown-value"


@pytest.mark.parametrize("restricts", [False, True])
def test_what_lies_under_a_path_goes_with_it_unless_the_application_restricts_deletes(twin_from, restricts):
    sites, _ = harbour()
    Shelf("/sites/23/logs", {"id": 71, "text": "Tide"}, {"id": 72, "text": "Wind"}, within=sites)
    if restricts:
        sites.add("DELETE /sites/21", answer={"detail": "It has racks"}, status=409)
    twin = twin_from(sites)
    assert refusal(twin.delete("/sites/23")) == ("referenced-entity" if restricts else None)
    assert twin.get("/sites/23/logs/71").ok == restricts


def test_a_recorded_cascade_is_repeated(twin_from):
    sites, racks = harbour()
    sites.delete(21)
    del racks.rows[51], racks.rows[52]
    racks.look(51)
    twin = twin_from(sites)
    served(twin.delete("/sites/22"))
    assert ids(twin.get("/racks")) == [51, 52]


def test_a_cascade_goes_on_to_the_grandchildren(twin_from):
    sites, racks = harbour()
    rows = ({"id": 81 + n, "name": f"Unit {n}", "rack_id": rack} for n, rack in enumerate((51, 53)))
    devices = Shelf("/devices", *rows, within=sites)
    sites.delete(21)
    del racks.rows[51], racks.rows[52], devices.rows[81]
    racks.list()
    devices.list()
    twin = twin_from(sites)
    served(twin.delete("/sites/22"))
    assert ids(twin.get("/devices")) == [81]


@pytest.mark.parametrize(("recorded", "expected"), [(None, None), (21, 22)])
def test_a_reference_is_cleared_or_left_dangling_as_recorded(twin_from, recorded, expected):
    sites, racks = harbour()
    sites.delete(21)
    racks.rows[51]["site_id"] = racks.rows[52]["site_id"] = recorded
    racks.list()
    twin = twin_from(sites)
    served(twin.delete("/sites/22"))
    assert served(twin.get("/racks/53"))["site_id"] == expected


def test_a_link_to_a_deleted_entity_is_dropped(twin_from):
    tags = Shelf("/tags", {"id": 5, "name": "rope"}, {"id": 6, "name": "tar"}, {"id": 7, "name": "oil"})
    rows = {"id": 31, "title": "Splice", "tags": [5, 6]}, {"id": 32, "title": "Caulk", "tags": [6, 7]}
    notes = Shelf("/notes", *rows, within=tags)
    tags.delete(5)
    notes.rows[31]["tags"] = [6]
    notes.list()
    twin = twin_from(tags)
    served(twin.delete("/tags/6"))
    assert [note["tags"] for note in served(twin.get("/notes"))] == [[5], [7]]


@pytest.mark.parametrize(
    ("recorded", "expected"),
    [
        ("The site is in use.", "The site is in use."),
        ("Quay has racks", "Lock has racks"),
    ],
)
def test_a_restricted_delete_is_answered_with_the_applications_error(twin_from, recorded, expected):
    sites, _ = harbour()
    sites.add("DELETE /sites/21", answer={"detail": recorded}, status=409)
    answer = twin_from(sites).delete("/sites/22")
    assert (answer.status, answer.body) == (409, {"detail": expected})


@pytest.mark.parametrize("detail", ["Birch and Alder are in the way", "2 racks are in the way"])
def test_an_error_that_names_or_counts_the_dependents_is_not_repeated(twin_from, detail):
    sites, _ = harbour()
    sites.add("DELETE /sites/21", answer={"detail": detail}, status=409)
    answer = twin_from(sites).delete("/sites/22")
    assert (answer.status, refusal(answer)) == (409, "referenced-entity")


def test_a_restriction_ends_with_the_last_dependent(twin_from):
    sites, racks = harbour()
    sites.add("DELETE /sites/21", answer={"detail": "In use"}, status=409)
    racks.delete(52)
    twin = twin_from(sites)
    served(twin.delete("/racks/53"))
    assert twin.delete("/sites/22").status == 204


def test_an_error_is_not_put_down_to_a_reference_that_another_delete_got_past(twin_from):
    sites, racks = harbour()
    sites.add("DELETE /sites/21", answer={"detail": "Try later"}, status=409)
    sites.delete(22)
    del racks.rows[53]
    racks.list()
    assert twin_from(sites).delete("/sites/21").body != {"detail": "Try later"}


def counted_harbour():
    """Site 21 has two racks and 22 has one. A recorded `DELETE /sites/21` is left to the test."""
    counts = {"Quay": 2, "Lock": 1, "Pier": 0}
    rows = ({"id": 21 + n, "name": name, "rack_count": counts[name]} for n, name in enumerate(counts))
    sites = Shelf("/sites", *rows)
    rows = ({"id": 51 + n, "name": f"Rack {n}", "site_id": site} for n, site in enumerate((21, 21, 22)))
    return sites, Shelf("/racks", *rows, within=sites)


@pytest.mark.parametrize(("recorded", "expected"), [(2, 1), (0, 0)])
def test_a_deletes_answer_counts_the_dependents_before_or_after_as_recorded(twin_from, recorded, expected):
    sites, racks = counted_harbour()
    sites.delete(21, answer=sites.rows[21] | {"rack_count": recorded})
    del racks.rows[51], racks.rows[52]
    racks.list()
    assert served(twin_from(sites).delete("/sites/22"))["rack_count"] == expected


def test_a_deletes_answer_counts_the_dependents_before_unless_one_did_not(twin_from):
    sites, racks = counted_harbour()
    sites.delete(23, answer=sites.rows[23])
    del sites.rows[21], racks.rows[51], racks.rows[52]
    sites.add("DELETE /sites", {"ids": [21]})
    sites.list()
    racks.list()
    assert served(twin_from(sites).delete("/sites/22"))["rack_count"] == 1


def test_a_cascade_is_contradicted_by_a_dependent_that_a_later_read_still_finds(twin_from):
    sites, racks = harbour()
    sites.delete(21)
    del racks.rows[51], racks.rows[52]
    racks.list()
    rows = ({"id": 71, "text": "Tide"}, {"id": 72, "text": "Wind"})
    logs = Shelf("/sites/22/logs", *rows, within=sites)
    sites.delete(22)
    del racks.rows[53]
    logs.read(71)
    assert twin_from(sites).verdict("DELETE /sites/23").reason == "contradicted"


def test_a_delete_that_only_a_convention_would_restrict_is_refused_and_not_rejected(twin_from):
    sites, _ = harbour(spare=("Spare",))
    teams = Shelf("/teams", {"id": 5, "name": "Pilots"}, {"id": 6, "name": "Cooks"}, within=sites)
    Shelf("/boats", {"id": 81, "name": "Tern", "team_id": 5}, within=sites)
    teams.add("DELETE /teams/5", answer={"error": "It has boats"}, status=409)
    teams.delete(6)
    answer = twin_from(sites, infer=True).delete("/sites/22")
    assert (answer.status, refusal(answer)) == (501, "referenced-entity")


@pytest.mark.parametrize(("root", "depths", "left"), [(None, False, 5), (None, True, 2), (0, False, 4)])
def test_by_convention_the_delete_of_a_parent_depends_on_the_kind_of_tree(twin_from, root, depths, left):
    tree = {11: (root, 0), 12: (11, 1), 13: (12, 2), 14: (root, 0), 15: (root, 0)}
    rows = ({"id": id, "parent": up} | ({"depth": n} if depths else {}) for id, (up, n) in tree.items())
    folders = Shelf("/folders", *rows)
    folders.delete(15)
    twin = twin_from(folders, infer=True)
    twin.delete("/folders/11")
    assert len(twin.get("/folders").body) == left


def test_a_guess_does_not_empty_an_array_that_was_never_seen_empty(twin_from):
    tags = Shelf("/tags", *({"id": id, "name": f"Tag {id}"} for id in (5, 6, 7)))
    Shelf("/notes", *({"id": 31 + n, "tags": [5, 6] if n else [5]} for n in range(5)), within=tags)
    tags.delete(7)
    twin = twin_from(tags, infer=True)
    twin.delete("/tags/5")
    assert twin.get("/notes/32").body["tags"] == [6]
    assert refusal(twin.get("/notes/31")) == "unknown-value"


@pytest.mark.parametrize(("moves", "new"), [("updated", None), ("memo", "Site gone")])
def test_what_else_changes_on_a_dependent_that_is_cleared_does_not_stay_as_it_was(twin_from, moves, new):
    sites = Shelf("/sites", {"id": 21, "name": "Quay"}, {"id": 22, "name": "Lock"})
    rows = ({"id": 51 + n, "site_id": 21 + n, "updated": LONG_AGO[n], "memo": f"Rack {n}"} for n in (0, 1))
    racks = Shelf("/racks", *rows, within=sites)
    racks.rows[51] |= {"site_id": None, moves: new or sites.now}
    sites.delete(21)
    racks.look(51)
    twin = twin_from(sites)
    twin.delete("/sites/22")
    rack = twin.get("/racks/52")
    if new:
        assert refusal(rack) == "unknown-value"
    else:
        assert served(rack)["updated"] > LONG_AGO[-1]


def test_an_entity_whose_events_repeat_its_id_does_not_refer_to_itself(twin_from):
    tags = Shelf("/tags", *({"id": some_uuid(n), "name": f"Tag {n}"} for n in range(3)))
    own = [some_uuid(10 + n) for n in range(3)]
    rows = ({"id": id, "history": [{"id": id}] * n, "tags": [some_uuid(n % 2)]} for n, id in enumerate(own))
    alerts = Shelf("/alerts", *rows, within=tags)
    alerts.delete(own[2])
    tags.delete(some_uuid(2))
    twin = twin_from(tags)
    served(twin.delete(f"/tags/{some_uuid(0)}"))
    assert [alert["tags"] for alert in served(twin.get("/alerts"))] == [[], [some_uuid(1)], []]
    assert twin.delete(f"/alerts/{own[1]}").status == 204


def test_a_route_that_only_ever_rejected_keeps_a_bulk_delete_from_guessing(twin_from):
    tags = Shelf("/tags", *({"id": id, "name": f"Tag {id}"} for id in (5, 6, 7)))
    Shelf("/notes", {"id": 31, "tags": [5]}, {"id": 32, "tags": [5, 6]}, {"id": 33, "tags": []}, within=tags)
    tags.add("DELETE /tags/5", answer={"error": "It still has notes"}, status=409)
    del tags.rows[7]
    tags.add("DELETE /tags", {"ids": [7]})
    tags.look(7)
    assert refusal(twin_from(tags).delete("/tags", {"ids": [6]})) == "referenced-entity"


def test_a_cascade_reaches_down_a_tree_further_than_it_was_recorded(twin_from):
    parents = {31: None, 32: 31, 33: 32, 34: 33, 35: None, 36: 35, 37: None}
    rows = ({"id": id, "name": f"Bin {id - 30}", "parent_id": parent} for id, parent in parents.items())
    bins = Shelf("/bins", *rows)
    del bins.rows[36]
    bins.delete(35)
    twin = twin_from(bins)
    assert twin.delete("/bins/31").status == 204
    assert ids(twin.get("/bins")) == [35, 36, 37]


def test_an_entity_that_is_addressed_by_a_name_goes_with_that_name_though_no_list_had_shown_it(twin_from):
    guests = Shelf("/guests", *({"login": login, "age": 30} for login in ("ines", "omar")), key="login")
    held = [{"door": door, "guest": "ines", "level": 1} for door in ("front", "cellar")]
    held += [{"door": "front", "guest": "omar", "level": 2}]
    guests.get("/passes", held)
    for one in held:
        guests.get(f"/passes/{one['door']}/{one['guest']}", one)
    for login in ("lena", "yuki"):
        guests.create({"login": login, "age": 41})
        guests.add(f"PUT /passes/cellar/{login}", {"level": 3}, status=201)
        guests.get(f"/passes/cellar/{login}", {"door": "cellar", "guest": login, "level": 3})
        guests.delete(login)
        guests.get("/passes", held)
    twin = twin_from(guests)
    served(twin.delete("/guests/ines"))
    assert served(twin.get("/passes")) == held[2:]
