"""Values that a new entity takes from what it belongs to."""

from dialogues import Shelf, refusal, served


def crews_and_jobs():
    crews = Shelf("/crews", {"id": 21, "name": "Dawn"}, {"id": 22, "name": "Dusk"})
    rows = [(31, 21, 1), (32, 21, 2), (33, 22, 1), (34, 21, 3)]
    jobs = ({"id": id, "title": f"Job {id}", "crew": crew, "turn": turn} for id, crew, turn in rows)
    return Shelf("/jobs", *jobs, within=crews)


def test_a_number_counts_within_the_entity_that_is_referred_to(twin_from):
    app = crews_and_jobs()
    app.create({"title": "Tar", "crew": 21}, id=35, turn=4)
    app.create({"title": "Rig", "crew": 21}, id=36, turn=5)
    assert served(twin_from(app).post("/jobs", {"title": "Wax", "crew": 22}))["turn"] == 2


def test_a_reference_is_inherited_though_it_never_varied(twin_from):
    rows = [(41, 31, 21), (42, 33, 22), (43, 32, 21)]
    logs = ({"id": id, "text": f"Log {id}", "job": job, "crew": crew} for id, job, crew in rows)
    app = Shelf("/logs", *logs, within=crews_and_jobs())
    app.create({"text": "Tar", "job": 34}, id=44, crew=21)
    assert served(twin_from(app).post("/logs", {"text": "Wax", "job": 33}))["crew"] == 22


def test_an_id_may_be_quoted_under_another_name(twin_from):
    app = Shelf("/pools", *({"name": name, "slots": 2} for name in ("mail", "sync", "scan")), key="name")
    for name in ("mail", "sync"):
        app.update(name, {"pool": name, "slots": 5}, drop=["pool"])
    twin = twin_from(app)
    assert served(twin.patch("/pools/scan", {"pool": "scan", "slots": 3})) == {"name": "scan", "slots": 3}
    assert refusal(twin.patch("/pools/scan", {"pool": "mail", "slots": 3})) == "value-not-accepted"


def test_a_blank_is_not_copied_from_an_embedded_entity(twin_from):
    crews = Shelf(
        "/crews", {"id": 21, "name": "Dawn", "flag": None}, {"id": 22, "name": "Dusk", "flag": "Red"}
    )
    jobs = [
        {"id": 31 + n, "title": f"Job {n}", "crew": crews.rows[21 + n], "flag": f"No {n}"} for n in (0, 1)
    ]
    app = Shelf("/jobs", *jobs, within=crews)
    for id in (33, 34):
        app.create({"title": f"Tar {id}", "crew": 21}, id=id, crew=crews.rows[21], flag=None)
    assert served(twin_from(app).post("/jobs", {"title": "Wax", "crew": 22}))["flag"] is None


def test_an_entity_shows_the_one_that_its_path_goes_through(twin_from):
    shops = Shelf("/shops", {"id": 1, "name": "High Street"}, {"id": 2, "name": "Quayside"})
    jobs = [
        Shelf(f"/shops/{id}/jobs", {"id": 30 + id, "title": f"Hem {id}", "shop": shop}, within=shops)
        for id, shop in shops.rows.items()
    ]
    jobs[0].create({"title": "Cuffs"}, id=33, shop=shops.rows[1])
    assert served(twin_from(shops).post("/shops/2/jobs", {"title": "Zip"}))["shop"] == shops.rows[2]


def test_the_first_child_of_a_parent_is_its_default(twin_from):
    crews = Shelf("/crews", *({"id": id, "name": f"Watch {id}"} for id in (21, 22, 23)))
    app = Shelf("/berths", {"id": 31, "crew_id": 21, "is_default": True}, within=crews)
    app.create({"crew_id": 22}, id=32, is_default=True)
    app.create({"crew_id": 22}, id=33, is_default=False)
    twin = twin_from(app)
    assert [served(twin.post("/berths", {"crew_id": id}))["is_default"] for id in (21, 23)] == [False, True]


def test_a_child_embeds_the_parent_that_its_path_names_even_the_first_child(twin_from):
    quays = Shelf(
        "/quays", *({"id": id, "name": name} for id, name in enumerate(("North", "East", "West"), 1))
    )
    cranes = [{"id": id, "quay": quays.rows[1], "name": f"Crane {id}"} for id in (21, 22, 23, 24)]
    quays.get("/quays/1/cranes", cranes)
    quays.get("/quays/2/cranes", [])
    for id, name in ((25, "Goliath"), (26, "Titan")):
        cranes.append({"id": id, "quay": quays.rows[1], "name": name})
        quays.add("POST /quays/1/cranes", {"name": name}, cranes[-1], 201)
        quays.get(f"/cranes/{id}", cranes[-1])
        quays.get("/quays/1/cranes", cranes)
    made = served(twin_from(quays).post("/quays/2/cranes", {"name": "Atlas"}))
    assert made == {"id": 25, "quay": {"id": 2, "name": "East"}, "name": "Atlas"}
