"""Values that look made up, or that look as if they followed from another, and do not."""

import base64
import random

from dialogues import Recording, Shelf, notes, refusal, served, some_token


def keys():
    return Shelf("/keys", *({"id": f"{name}.", "name": name} for name in ("dhcp", "certbot")))


def test_an_id_that_holds_a_sent_name_is_made_from_it(twin_from):
    app = keys()
    app.create({"name": "laptop"}, id="laptop.")
    assert served(twin_from(app).post("/keys", {"name": "given"}))["id"] == "given."


def with_long_values(name):
    values = [base64.b64encode(random.Random(n).randbytes(64)).decode() for n in range(5)]
    app = notes(**{name: values})
    for id in (14, 15):
        app.create({"title": f"Tar {id}"}, id=id, **{name: values[id - 11]})
    return app


def test_a_long_key_is_made_up_and_another_long_value_is_not(twin_from):
    made = served(twin_from(with_long_values("key")).post("/notes", {"title": "Wax"}))
    assert len(base64.b64decode(made["key"], validate=True)) == 64
    assert refusal(twin_from(with_long_values("packed")).post("/notes", {"title": "Wax"})) == "write-withheld"


def test_what_built_in_entities_share_is_no_formula(twin_from):
    rows = [("admin", None), ("reader", None), ("deployer", "Deploys"), ("observer", "Looks on")]
    roles = (
        {"id": 11 + n, "name": name, "about": about, "options": {} if about else {"immutable": True}}
        for n, (name, about) in enumerate(rows)
    )
    app = Shelf("/roles", *roles)
    for id, name in ((15, "backup"), (16, "support")):
        app.create({"name": name, "about": f"Does {name}"}, id=id, options={})
    assert served(twin_from(app).post("/roles", {"name": "minimal"}))["options"] == {}


def test_a_blank_that_only_updates_answer_pins_no_member(twin_from):
    app = notes(open=(True, True, False))
    for id, sent in ((11, {"title": "Tar"}), (13, {"open": True})):
        app.update(id, sent, answer=app.rows[id] | sent | {"extra": {}})
    assert served(twin_from(app).patch("/notes/12", {"open": False}))["extra"] == {}


def test_a_page_that_is_read_again_and_again_keeps_the_id_of_each_row(twin_from):
    app = Recording()
    parts = [{"ref": ref, "title": f"Part {ref}"} for ref in (305, 412, 977)]
    for _ in range(3):
        app.get("/parts", {"parts": parts})
    assert twin_from(app).get("/parts").body == {"parts": parts}


def test_ids_that_match_those_of_the_parents_by_chance_are_counted(twin_from):
    cars = Shelf("/cars", *({"id": 100 + n, "plate": f"AB {n}", "mechanic": n} for n in (7, 8, 2)))
    repairs = Shelf(
        "/repairs", *({"id": n, "car_id": 102, "work": f"Job {n}"} for n in range(1, 7)), within=cars
    )
    repairs.create({"car_id": 107, "work": "Brakes"}, id=7)
    repairs.create({"car_id": 108, "work": "Clutch"}, id=8)
    assert served(twin_from(cars).post("/repairs", {"car_id": 102, "work": "Tyres"}))["id"] == 7


def test_a_short_default_is_not_taken_for_the_initials_of_a_title(twin_from):
    app = notes(country=("US", "US", "FR"))
    app.create({"title": "Urban Survey"}, id=14, country="US")
    assert served(twin_from(app).post("/notes", {"title": "Tar Works"}))["country"] == "US"


def test_a_new_id_is_not_a_sent_number_that_ran_beside_the_sequence(twin_from):
    app = notes(crew_id=(3, 5, 4))
    for id, title in ((14, "Tar"), (15, "Rig")):
        app.create({"title": title, "crew_id": id}, id=id)
    assert served(twin_from(app).post("/notes", {"title": "Wax", "crew_id": 3}))["id"] == 14


def test_an_edit_does_not_always_set_a_value_that_one_call_sent_and_another_found(twin_from):
    app, rows = Recording(), {id: {"id": id, "title": f"Note {id}", "rank": id - 4} for id in (11, 12, 13)}
    app.get("/notes.json", [*rows.values()])
    for id, sent in ((13, {"title": "Tar"}), (12, {"title": "Rig", "rank_no": 9})):
        app.get(f"/notes/{id}.json", rows[id])
        rows[id] |= {"title": sent["title"], "rank": 9}
        app.add(f"PUT /notes/{id}.json", sent, rows[id])
        app.get(f"/notes/{id}.json", rows[id])
    assert served(twin_from(app).put("/notes/11.json", {"title": "Wax"}))["rank"] == 7


def test_an_id_that_respells_a_sent_text_is_not_made_up(twin_from):
    app = Shelf("/lists", {"id": "news.quay.example", "size": 4}, {"id": "crew.quay.example", "size": 9})
    for name in ("tide", "gear"):
        app.create({"address": f"{name}@quay.example"}, id=f"{name}.quay.example", size=0, drop=["address"])
    made = served(twin_from(app).post("/lists", {"address": "rope@quay.example"}))
    assert made["id"] == "rope.quay.example"


def test_a_digest_beside_a_list_that_never_changed_is_no_constant(twin_from):
    app = Recording()
    quays = Shelf("/quays", {"id": 1, "name": "North"}, {"id": 2, "name": "East"}, within=app)
    cranes = [{"id": 21, "quay_id": 1, "name": "Titan"}, {"id": 22, "quay_id": 2, "name": "Atlas"}]
    quays.get("/cranes", cranes)
    for _ in range(2):
        quays.get("/quays/1/cranes", {"entries": cranes[:1], "etag": some_token(1, 40)})
    assert twin_from(app).get("/quays/2/cranes").status == 501
