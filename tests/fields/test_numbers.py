"""Numbers that follow from what is sent, or from other fields."""

from dialogues import Shelf, notes, refusal, served


def test_a_number_that_is_sent_as_text_is_stored_as_a_number(twin_from):
    app = notes(price=(4.5, 12, 7.25))
    app.create({"title": "Tar", "price": "12.50"}, id=14, price=12.5)
    twin = twin_from(app)
    assert served(twin.post("/notes", {"title": "Wax", "price": "3.75"}))["price"] == 3.75
    assert refusal(twin.post("/notes", {"title": "Oil", "price": "cheap"}))


def test_a_number_is_another_at_a_fixed_rate(twin_from):
    app = notes(hours=(2, 5, 3), fee=(70, 175, 105))
    app.create({"title": "Tar", "hours": 4}, id=14, fee=140)
    assert served(twin_from(app).post("/notes", {"title": "Wax", "hours": 9}))["fee"] == 315


def test_a_number_counts_the_days_between_two_dates(twin_from):
    app = notes(start=("2031-05-01",) * 3, end=("2031-05-03", "2031-05-08", "2031-06-01"), days=(2, 7, 31))
    app.create({"title": "Tar", "start": "2031-07-01", "end": "2031-07-05"}, id=14, days=4)
    sent = {"title": "Wax", "start": "2032-02-27", "end": "2032-03-01"}
    assert served(twin_from(app).post("/notes", sent))["days"] == 3


def test_a_number_that_was_once_changed_is_stored_as_sent_only_by_inference(twin_from):
    app = notes(amount=(40, 900, 310))
    app.create({"title": "Tar", "amount": 350}, id=14)
    app.create({"title": "Wax", "amount": 18000, "note": "Large"}, id=15, amount=5000, drop=["note"])
    sent = {"title": "Oil", "amount": 275}
    assert refusal(twin_from(app).post("/notes", sent)) == "value-not-accepted"
    assert twin_from(app, infer=True).post("/notes", sent).body["amount"] == 275


def test_two_calls_that_differ_in_a_member_do_not_make_it_the_cause_of_another_field(twin_from):
    app = notes(fee=(1.5, 0.4, 2.2), pages=(1, 1, 6))
    app.create({"title": "Tar"}, id=14, fee=0.7, pages=1, answer={"id": 14})
    app.create({"title": "Wax", "pages": 9}, id=15, fee=3.2, answer={"id": 15})
    twin = twin_from(app)
    served(twin.post("/notes", {"title": "Oil", "pages": 4}))
    assert refusal(twin.get("/notes/14")) == "unknown-value"


def test_a_write_moves_a_number_of_the_entity_that_it_names(twin_from):
    parts = Shelf("/parts", {"id": 41, "name": "Rope", "stock": 50}, {"id": 42, "name": "Tar", "stock": 30})
    held = {"id": 71, "part_id": 41, "quantity": 1}, {"id": 72, "part_id": 42, "quantity": 6}
    orders = Shelf("/orders", *held, within=parts)
    for id, part, quantity in ((73, 41, 3), (74, 42, 5)):
        orders.create({"part_id": part, "quantity": quantity}, id=id)
        parts.rows[part]["stock"] -= quantity
        parts.look(part)
    twin = twin_from(parts)
    served(twin.post("/orders", {"part_id": 42, "quantity": 8}))
    assert [part["stock"] for part in served(twin.get("/parts"))] == [50, 22]


def test_a_count_may_leave_out_one_state(twin_from):
    crews = Shelf(
        "/crews",
        *({"id": id, "name": f"Crew {id}", "job_count": count} for id, count in ((21, 2), (22, 1), (23, 0))),
    )
    states = ((21, "open"), (21, "done"), (21, "void"), (22, "void"), (22, "done"), (23, "void"))
    rows = ({"id": 51 + n, "crew_id": crew, "state": state} for n, (crew, state) in enumerate(states))
    jobs = Shelf("/jobs", *rows, within=crews)
    jobs.update(51, {"state": "done"})
    jobs.update(53, {"state": "open"})
    crews.rows[21]["job_count"] = 3
    crews.look(21)
    twin = twin_from(crews)
    served(twin.patch("/jobs/55", {"state": "void"}))
    assert served(twin.get("/crews/22"))["job_count"] == 0


def test_a_number_that_one_create_got_and_few_entities_have_is_a_default_only_by_inference(twin_from):
    app = Shelf("/cars", *({"id": 11 + n, "rate": rate} for n, rate in enumerate((29, 29, 29, 51, 115, 62))))
    app.create({"model": "Estate"}, id=17, rate=62)
    assert refusal(twin_from(app).post("/cars", {"model": "Coach"})) == "unconfirmed"
    assert twin_from(app, infer=True).post("/cars", {"model": "Coach"}).body["rate"] == 62
