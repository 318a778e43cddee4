"""References that are neither a plain id nor a plain copy."""

import pytest
from dialogues import Shelf, refusal, served

TEAMS = {21: "Otters", 22: "Herons", 23: "Pikes", 24: "Terns"}


def matches(link):
    teams = Shelf("/teams", *({"id": id, "name": name} for id, name in TEAMS.items()))
    teams.delete(24)
    rows = ({"id": 51 + n, "venue": f"Pitch {n}", "home": link(id)} for n, id in enumerate((21, 22, 21)))
    shelf = Shelf("/matches", *rows, within=teams)
    shelf.create({"venue": "Lane", "home": link(22)}, id=54)
    shelf.create({"venue": "Park", "home": link(21)}, id=55)
    return shelf


@pytest.mark.parametrize(
    "link",
    [
        lambda id: {"__type": "Pointer", "className": "Team", "id": id},
        lambda id: {"id": id, "href": f"/teams/{id}"},
    ],
)
def test_a_bare_link_that_names_its_type_is_a_reference(twin_from, link):
    twin = twin_from(matches(link))
    assert served(twin.post("/matches", {"venue": "Green", "home": link(21)}))["home"] == link(21)
    assert refusal(twin.post("/matches", {"venue": "Green", "home": link(99)}))
    assert refusal(twin.delete("/teams/22")) == "referenced-entity"


def test_a_link_to_some_other_type_is_none(twin_from):
    assert twin_from(matches(lambda id: {"type": "clubs", "id": id})).delete("/teams/22").status == 204


def test_a_copy_may_join_several_fields(twin_from):
    names = {5: ("Mara", "Voss"), 6: ("Jonas", "Berg"), 7: ("Priya", "Nair")}
    users = Shelf("/users", *({"id": id, "first": a, "last": b} for id, (a, b) in names.items()))
    rows = ({"id": 30 + id, "assigned_to": {"id": id, "name": " ".join(names[id])}} for id in (5, 6))
    Shelf("/issues", *rows, within=users)
    users.update(7, {"last": "Rao"})
    twin = twin_from(users)
    served(twin.patch("/users/5", {"last": "Holt"}))
    assert served(twin.get("/issues/35"))["assigned_to"]["name"] == "Mara Holt"


def test_links_keep_an_order_that_none_of_their_members_explains(twin_from):
    devices = Shelf("/devices", *({"id": id, "name": f"Unit {id}"} for id in (5, 6, 7, 8)))
    held = {31: (7, 5, 6), 32: (8, 5, 7), 33: (6, 8, 5)}
    rows = [{"id": id, "devices": [{"name": "", "id": each} for each in ids]} for id, ids in held.items()]
    assert served(twin_from(Shelf("/folders", *rows, within=devices)).get("/folders")) == rows


def entries(projects_of_issues):
    projects = Shelf(
        "/projects", {"id": 5, "name": "Shop"}, {"id": 6, "name": "Yard"}, {"id": 7, "name": "Web"}
    )
    rows = ({"id": 21 + n, "project": projects.rows[id]} for n, id in enumerate(projects_of_issues))
    Shelf("/issues", *rows, within=projects)
    log = Shelf("/entries", {"id": 41, "issue_id": 21, "project": projects.rows[5]}, within=projects)
    log.create({"issue_id": 22}, id=42, project=projects.rows[6])
    log.create({"issue_id": 21}, id=43, project=projects.rows[5])
    return log


def test_a_new_entity_takes_over_a_reference_of_the_one_that_it_names(twin_from):
    assert (
        served(twin_from(entries((5, 6, 7))).post("/entries", {"issue_id": 23}))["project"]["name"] == "Web"
    )


def test_a_reference_that_matched_only_once_is_not_taken_over(twin_from):
    assert refusal(twin_from(entries((5, 5, 7))).post("/entries", {"issue_id": 23}))


def test_a_sent_id_must_name_an_entity_however_deep_it_lies(twin_from):
    hosts = Shelf("/hosts", *({"id": id, "name": f"Host {id}"} for id in (21, 22, 23)))
    queues = Shelf("/queues", {"id": 51, "host_id": 21}, {"id": 52, "host_id": 22}, within=hosts)
    for id, host in ((53, 22), (54, 21), (55, 23)):
        queues.create({"on": [{"ref": host}]}, id=id, host_id=host, drop=("on",))
    twin = twin_from(queues)
    assert served(twin.post("/queues", {"on": [{"ref": 22}]}))["host_id"] == 22
    assert refusal(twin.post("/queues", {"on": [{"ref": 99}]})) == "in-doubt"


def test_one_recorded_value_is_enough_where_all_the_first_entities_agree(twin_from):
    projects = Shelf("/projects", {"id": 5, "name": "Shop"}, {"id": 6, "name": "Yard"})
    Shelf(
        "/issues",
        {"id": 21, "project": 5},
        {"id": 22, "project": 6},
        {"id": 23, "project": 5},
        within=projects,
    )
    rows = {"id": 41, "issue": 21, "project": 5}, {"id": 42, "issue": 22, "project": 6}
    log = Shelf("/entries", *rows, within=projects)
    log.create({"issue": 21}, id=43, project=5)
    log.create({"issue": 23}, id=44, project=5)
    assert served(twin_from(log).post("/entries", {"issue": 22}))["project"] == 6


def test_by_convention_a_bare_link_outlives_its_entity(twin_from):
    twin = twin_from(matches(lambda id: {"type": "Team", "id": id}), infer=True)
    twin.delete("/teams/22")
    assert twin.get("/matches/52").body["home"] == {"type": "Team", "id": 22}
