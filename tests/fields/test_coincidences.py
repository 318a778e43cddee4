"""Values that look made up, or that look as if they followed from another, and do not."""

import base64
import random

from dialogues import Shelf, notes, refusal, served


def keys():
    return Shelf("/keys", *({"id": f"{name}.", "name": name} for name in ("dhcp", "certbot")))


def test_an_id_that_holds_a_sent_name_is_made_from_it(full):
    app = keys()
    app.create({"name": "laptop"}, id="laptop.")
    assert served(full(app).post("/keys", {"name": "given"}))["id"] == "given."


def test_an_error_that_quotes_an_id_without_its_dot_quotes_the_new_one(full):
    app = keys()
    app.get("/keys/nothing.", {"error": "No key is named 'nothing'"}, 404)
    assert full(app).get("/keys/never.").body == {"error": "No key is named 'never'"}


def with_long_values(name):
    values = [base64.b64encode(random.Random(n).randbytes(64)).decode() for n in range(5)]
    app = notes(**{name: values})
    for id in (14, 15):
        app.create({"title": f"Tar {id}"}, id=id, **{name: values[id - 11]})
    return app


def test_a_long_key_is_made_up_and_another_long_value_is_not(full):
    made = served(full(with_long_values("key")).post("/notes", {"title": "Wax"}))
    assert len(base64.b64decode(made["key"], validate=True)) == 64
    assert refusal(full(with_long_values("packed")).post("/notes", {"title": "Wax"})) == "write-withheld"


def test_what_built_in_entities_share_is_no_formula(full):
    rows = [("admin", None), ("reader", None), ("deployer", "Deploys"), ("observer", "Looks on")]
    roles = (
        {"id": 11 + n, "name": name, "about": about, "options": {} if about else {"immutable": True}}
        for n, (name, about) in enumerate(rows)
    )
    app = Shelf("/roles", *roles)
    for id, name in ((15, "backup"), (16, "support")):
        app.create({"name": name, "about": f"Does {name}"}, id=id, options={})
    assert served(full(app).post("/roles", {"name": "minimal"}))["options"] == {}


def test_a_blank_that_only_updates_answer_pins_no_member(full):
    app = notes(open=(True, True, False))
    for id, sent in ((11, {"title": "Tar"}), (13, {"open": True})):
        app.update(id, sent, answer=app.rows[id] | sent | {"extra": {}})
    assert served(full(app).patch("/notes/12", {"open": False}))["extra"] == {}


def test_a_deadline_may_be_stored_as_the_end_of_its_day(full):
    app = notes(due=(None, None, None))
    app.create({"title": "Tar", "due": "2031-07-14T09:00:00Z"}, id=14, due="2031-07-14T23:59:59Z")
    twin = full(app)
    made = served(twin.post("/notes", {"title": "Wax", "due": "2032-01-05T18:30:00Z"}))
    assert made["due"] == "2032-01-05T23:59:59Z"
    assert refusal(twin.post("/notes", {"title": "Rig", "due": "2032-01-05T23:30:00-05:00"}))


def test_a_code_in_another_case_than_all_others_is_in_doubt(full):
    app = notes(code=("SPRING", "TIDE5", "DOCK"))
    app.create({"title": "Tar", "code": "TAR10"}, id=14)
    twin = full(app)
    assert served(twin.post("/notes", {"title": "wax", "code": "WAX"}))["code"] == "WAX"
    assert refusal(twin.post("/notes", {"title": "Rig", "code": "rig"})) == "in-doubt"


def test_a_kind_whose_words_hold_digits_is_a_closed_set(full):
    app = notes(algorithm=("sha256", "sha512", "sha256"))
    app.create({"title": "Tar", "algorithm": "sha512"}, id=14)
    assert refusal(full(app).post("/notes", {"title": "Wax", "algorithm": "rot13"})) == "in-doubt"


def test_a_field_that_a_terse_list_leaves_out_is_not_taken_to_be_absent(full):
    app = Shelf("/notes")
    rows = [{"id": id, "title": f"Note {id}", "pages": id * 3} for id in (11, 12, 13)]
    app.exchanges.clear()
    for query, names in (("", ()), ("?verbose=2", ("title",)), ("?show=title", ("title",)), ("?show=x", ())):
        app.get(f"/notes{query}", [{name: row[name] for name in ("id", *names)} for row in rows])
    app.get("/notes/11", rows[0])
    twin = full(app)
    assert served(twin.get("/notes/11")) == rows[0]
    assert refusal(twin.get("/notes/12")) == "unknown-value"


def test_a_field_named_in_two_words_refers_to_a_type_named_in_one(full):
    rules = Shelf("/taxrules", {"id": 1, "name": "Full"}, {"id": 2, "name": "Reduced"})
    app = notes(tax_rule=(1, 2, 1), within=rules)
    app.create({"title": "Tar", "tax_rule": 2}, id=14)
    assert refusal(full(app).post("/notes", {"title": "Wax", "tax_rule": 7})) == "in-doubt"


def test_an_update_may_answer_with_just_its_id(full):
    app = notes()
    for id in (11, 12):
        app.update(id, {"title": f"Tar {id}"}, answer=id)
    assert served(full(app).patch("/notes/13", {"title": "Wax"})) == 13


def test_the_statistics_of_a_parent_are_not_served_after_a_write_to_its_children(full):
    crews = Shelf("/crews", {"id": 21, "name": "Dawn"}, {"id": 22, "name": "Dusk"})
    app = Shelf("/crews/21/hands", {"id": 31, "pay": 40}, {"id": 32, "pay": 55}, within=crews)
    app.get("/crews/21/statistics", {"mean": 47.5})
    for id in (31, 32):
        app.update(id, {"pay": id * 3})
    twin = full(app)
    assert served(twin.get("/crews/21/statistics")) == {"mean": 47.5}
    served(twin.patch("/crews/21/hands/31", {"pay": 9}))
    assert refusal(twin.get("/crews/21/statistics")) == "stale-recording"
