"""Codes that are made of a text and a number."""

from dialogues import Shelf, notes, refusal, served


def test_a_code_is_the_start_of_a_name(twin_from):
    app = notes(code=("OIL", "COU", "SPL"))
    app.create({"title": "Paint the mast"}, id=14, code="PAI")
    assert served(twin_from(app).post("/notes", {"title": "Caulk the hull"}))["code"] == "CAU"


def test_one_code_that_starts_as_its_name_does_is_a_default(twin_from):
    app = notes(code=("PA", "PA", "GB"))
    app.create({"title": "Paint the mast"}, id=14, code="PA")
    assert served(twin_from(app).post("/notes", {"title": "Caulk the hull"}))["code"] == "PA"


def tickets(*refs):
    desks = Shelf("/desks", *({"id": id, "key": key} for id, key in ((5, "OPS"), (6, "WEB"), (7, "HR"))))
    desk_of = {desk["key"]: id for id, desk in desks.rows.items()}
    rows = [{"id": 41 + n, "desk_id": desk_of[ref.split("-")[0]], "ref": ref} for n, ref in enumerate(refs)]
    app = Shelf("/tickets", *rows[:-2], within=desks)
    for row in rows[-2:]:
        app.create({"desk_id": row["desk_id"]}, id=row["id"], ref=row["ref"])
    return app


def test_each_prefix_may_have_a_counter_of_its_own(twin_from):
    twin = twin_from(tickets("OPS-001", "OPS-002", "WEB-001", "OPS-003", "WEB-002"))
    assert [served(twin.post("/tickets", {"desk_id": id}))["ref"] for id in (6, 7)] == ["WEB-002", "HR-001"]


def test_all_prefixes_may_share_one_counter(twin_from):
    twin = twin_from(tickets("OPS-101", "OPS-102", "WEB-103", "OPS-104", "WEB-105"))
    assert [served(twin.post("/tickets", {"desk_id": id}))["ref"] for id in (6, 7)] == ["WEB-104", "HR-105"]


def test_a_prefix_may_hold_a_year(twin_from):
    app = notes(number=("INV-2026-0007", "INV-2026-0008", "INV-2026-0009"))
    app.create({"title": "Tar"}, id=14, number="INV-2026-0010")
    twin = twin_from(app)
    twin.post("/notes", {"title": "Wax"})
    assert served(twin.post("/notes", {"title": "Rig"}))["number"] == "INV-2026-0011"


def test_a_prefix_may_be_the_month_of_a_sent_date(twin_from):
    app = notes(day=("2031-05-02", "2031-05-20", "2031-06-01"), ref=("MAY-01", "MAY-02", "JUN-01"))
    app.create({"title": "Tar", "day": "2031-06-14"}, id=14, ref="JUN-02")
    assert served(twin_from(app).post("/notes", {"title": "Wax", "day": "2031-10-09"}))["ref"] == "OCT-01"


def test_an_action_gives_the_next_number_to_an_entity_that_had_none(twin_from):
    numbers = ("R-17", "R-18", None, None, None)
    app = Shelf("/bills", *({"id": 11 + n, "receipt": number} for n, number in enumerate(numbers)))
    app.act(13, "settle", receipt="R-19")
    assert served(twin_from(app).post("/bills/15/settle"))["receipt"] == "R-19"


def test_prefixes_that_nothing_explains_are_not_guessed(twin_from):
    app = notes(ref=("QX-1", "ZK-1", "QX-2"))
    app.create({"title": "Tar"}, id=14, ref="ZK-2")
    app.create({"title": "Wax"}, id=15, ref="QX-3")
    assert refusal(twin_from(app).post("/notes", {"title": "Rig"}))


def test_a_login_runs_the_starts_of_two_words_together(twin_from):
    held = (("Ada Whitlock", "whitla"), ("Ben Okoro", "okorob"), ("Cleo Marsh", "marshc"))
    app = Shelf(
        "/users",
        *({"id": 5 + n, "name": name, "mail": f"{login}@a.example"} for n, (name, login) in enumerate(held)),
    )
    app.create({"name": "Mira Castellanos"}, id=8, mail="castem@a.example")
    assert served(twin_from(app).post("/users", {"name": "Noah Fitzgerald"}))["mail"] == "fitzgn@a.example"


def test_a_number_counts_within_one_parent_and_one_word(twin_from):
    boats = Shelf("/boats", {"id": 5, "name": "Tern"}, {"id": 6, "name": "Skua"})
    held = ((5, "hull", 1), (5, "rig", 1), (6, "hull", 1), (5, "hull", 2))
    rows = (
        {"id": 31 + n, "boat_id": boat, "part": part, "try": turn}
        for n, (boat, part, turn) in enumerate(held)
    )
    app = Shelf("/surveys", *rows, within=boats)
    app.create({"boat_id": 6, "part": "rig"}, id=35, **{"try": 1})
    app.create({"boat_id": 5, "part": "hull"}, id=36, **{"try": 3})
    assert served(twin_from(app).post("/surveys", {"boat_id": 5, "part": "rig"}))["try"] == 2


def test_a_code_that_another_entity_has_is_not_given_again(twin_from):
    app = notes(code=("OIL", "COU", "SPL"))
    app.create({"title": "Paint the mast"}, id=14, code="PAI")
    assert refusal(twin_from(app).post("/notes", {"title": "Oil the hinges"})) == "in-doubt"


def test_a_text_that_is_tidied_is_stored_if_it_is_tidy_already(twin_from):
    app = notes(lot=("A/0012", "C/0340", "B/0007"))
    app.create({"title": "Tar", "lot": "d 52"}, id=14, lot="D/0052")
    app.create({"title": "Rig", "lot": "C/0033"}, id=15)
    assert served(twin_from(app).post("/notes", {"title": "Wax", "lot": "F/0101"}))["lot"] == "F/0101"
    assert refusal(twin_from(app, infer=True).post("/notes", {"title": "Wax", "lot": "g-8"})) == "in-doubt"
