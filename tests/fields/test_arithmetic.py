"""Numbers and times that take more than one step to work out."""

from datetime import date, timedelta
from math import ceil

from dialogues import Shelf, refusal, served


def shelf_of(columns, derive, *sent, path="/jobs", within=None):
    """Entities with these columns and what `derive` adds, and a create for each body."""
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    app = Shelf(path, *({"id": 11 + n} | row | derive(row) for n, row in enumerate(rows)), within=within)
    for id, body in enumerate(sent, 11 + len(rows)):
        app.create(body, id=id, **derive(body))
    return app


def test_three_numbers_under_two_operations(twin_from):
    app = shelf_of(
        {"hours": (2, 5, 3, 8), "rate": (40, 55, 70, 35), "parts": (15, 120, 0, 64)},
        lambda job: {"bill": job["hours"] * job["rate"] + job["parts"]},
        {"hours": 4, "rate": 45, "parts": 31},
    )
    assert served(twin_from(app).post("/jobs", {"hours": 7, "rate": 10, "parts": 3}))["bill"] == 73


def tanks():
    app = shelf_of(
        {"volume": (900, 400, 650), "filled": (120, 310, 45)},
        lambda tank: {"room": tank["volume"] - tank["filled"]},
        {"volume": 500, "filled": 70},
        path="/tanks",
    )
    app.update(12, {"filled": 55}, room=345)
    return app


def test_a_difference_follows_an_edit(twin_from):
    assert served(twin_from(tanks()).patch("/tanks/11", {"filled": 1}))["room"] == 899


def test_a_difference_that_was_never_negative_may_stop_at_zero(twin_from):
    assert refusal(twin_from(tanks()).patch("/tanks/11", {"filled": 950})) == "in-doubt"


def test_of_numbers_that_add_up_the_one_that_changes_with_each_is_derived(twin_from):
    app = shelf_of(
        {"due_at": (9000, 4000, 6500), "driven": (1200, 3100, 450)},
        lambda van: {"to_go": van["due_at"] - van["driven"]},
        path="/vans",
    )
    app.update(12, {"driven": 3300}, to_go=700)
    assert served(twin_from(app).patch("/vans/11", {"driven": 2000}))["to_go"] == 7000


def test_a_rate_is_found_through_its_rounding(twin_from):
    app = shelf_of(
        {"words": (1210, 340, 2950, 5001, 820, 7777, 199)},
        lambda text: {"minutes": ceil(text["words"] / 200)},
        {"words": 4321},
    )
    assert served(twin_from(app).post("/jobs", {"words": 401}))["minutes"] == 3


def test_a_tax_is_rounded_to_the_cent(twin_from):
    app = shelf_of(
        {"net": (1012.37, 848.99, 2301.11, 977.42, 1450.18)},
        lambda sale: {"tax": round(sale["net"] * 0.19, 2)},
        {"net": 3120.76},
    )
    assert served(twin_from(app).post("/jobs", {"net": 10.07}))["tax"] == 1.91


def test_a_rate_that_never_needed_rounding_is_in_doubt_where_it_does(twin_from):
    app = shelf_of({"area": (500, 720, 1000)}, lambda lot: {"built": lot["area"] * 2 // 5}, {"area": 540})
    twin = twin_from(app)
    assert served(twin.post("/jobs", {"area": 50}))["built"] == 20
    assert refusal(twin.post("/jobs", {"area": 51})) == "in-doubt"


def test_two_small_numbers_show_no_law(twin_from):
    app = shelf_of({"width": (2,), "depth": (3,)}, lambda box: {"shelf": 6}, {"width": 3, "depth": 4})
    app.create({"width": 2, "depth": 4}, id=13, shelf=8)
    assert refusal(twin_from(app).post("/jobs", {"width": 5, "depth": 5}))


RATES = {"oak": 12, "ash": 7, "elm": 20}


def test_a_rate_may_depend_on_a_word(twin_from):
    app = shelf_of(
        {"wood": ("oak", "ash", "elm") * 3, "metres": (3, 5, 2, 8, 4, 9, 6, 11, 7)},
        lambda order: {"cost": order["metres"] * RATES[order["wood"]]},
        {"wood": "oak", "metres": 10},
    )
    twin = twin_from(app)
    assert served(twin.post("/jobs", {"wood": "elm", "metres": 13}))["cost"] == 260
    assert refusal(twin.post("/jobs", {"wood": "yew", "metres": 13}))


def test_a_default_is_looked_up_among_the_entities_of_the_same_group(twin_from):
    app = shelf_of(
        {"wood": ("oak", "ash", "elm") * 3},
        lambda order: {"deposit": RATES[order["wood"]]},
        {"wood": "oak"},
    )
    assert served(twin_from(app).post("/jobs", {"wood": "ash"}))["deposit"] == 7


def test_a_few_entities_that_agree_make_no_table(twin_from):
    app = shelf_of(
        {"wood": ("oak", "ash", "oak")}, lambda order: {"bay": RATES[order["wood"]]}, {"wood": "oak"}
    )
    assert served(twin_from(app).post("/jobs", {"wood": "ash"}))["bay"] == 12


def after(day, days):
    return str(date.fromisoformat(day) + timedelta(days=days))


def test_a_date_lies_a_fixed_period_after_another(twin_from):
    app = shelf_of(
        {"lent": ("2031-05-01", "2031-06-20", "2031-07-04")},
        lambda loan: {"back": after(loan["lent"], 21)},
        {"lent": "2031-08-15"},
    )
    assert served(twin_from(app).post("/jobs", {"lent": "2032-02-10"}))["back"] == "2032-03-02"


def test_an_end_lies_as_many_minutes_after_its_start_as_was_sent(twin_from):
    app = shelf_of(
        {"starts": ("2031-05-01T09:00:00Z", "2031-05-02T14:00:00Z"), "length": (30, 45)},
        lambda slot: {"ends": slot["starts"].replace(":00:00", f":{slot['length']}:00")},
        {"starts": "2031-05-03T11:00:00Z", "length": 15},
    )
    made = served(twin_from(app).post("/jobs", {"starts": "2031-05-04T23:30:00Z", "length": 90}))
    assert made["ends"] == "2031-05-05T01:00:00Z"


def test_a_year_later_is_counted_in_months(twin_from):
    app = shelf_of(
        {"issued": ("2031-05-01", "2032-06-20", "2030-07-04")},
        lambda card: {"expires": f"{int(card['issued'][:4]) + 1}{card['issued'][4:]}"},
        {"issued": "2031-08-15"},
    )
    assert served(twin_from(app).post("/jobs", {"issued": "2035-09-10"}))["expires"] == "2036-09-10"


def cloths_and_jobs(derive):
    held = ((5, 14, 120), (6, 9, 85), (7, 21, 240))
    cloths = Shelf("/cloths", *({"id": id, "usual_days": days, "price": price} for id, days, price in held))
    return shelf_of(
        {"cloth_id": (5, 6, 7), "metres": (2, 4, 3)},
        lambda job: derive(job, cloths.rows[job["cloth_id"]]),
        {"cloth_id": 6, "metres": 5},
        within=cloths,
    )


def test_a_number_is_taken_from_the_entity_referred_to_under_another_name(twin_from):
    app = cloths_and_jobs(lambda _, cloth: {"days": cloth["usual_days"]})
    assert served(twin_from(app).post("/jobs", {"cloth_id": 7, "metres": 1}))["days"] == 21


def test_a_product_may_take_a_number_of_the_entity_referred_to(twin_from):
    app = cloths_and_jobs(lambda job, cloth: {"cost": job["metres"] * cloth["price"]})
    assert served(twin_from(app).post("/jobs", {"cloth_id": 7, "metres": 10}))["cost"] == 2400


def test_a_sent_fraction_is_added_to_a_balance(twin_from):
    app = shelf_of({"credit": (10.5, 3.25, 0.0)}, lambda _: {})
    for id, amount, credit in ((11, 2.25, 12.75), (12, 0.1, 3.35)):
        app.update(id, {"amount": amount}, method="POST", credit=credit, drop=["amount"])
    assert served(twin_from(app).post("/jobs/11", {"amount": 0.2}))["credit"] == 10.7


def test_a_rate_by_word_is_found_through_its_rounding(twin_from):
    shares = {"town": 0.7, "park": 0.25}
    app = shelf_of(
        {"zone": ("town", "park") * 2, "area": (1801, 950, 333, 362)},
        lambda lot: {"built": int(lot["area"] * shares[lot["zone"]])},
        {"zone": "town", "area": 544},
    )
    assert served(twin_from(app).post("/jobs", {"zone": "park", "area": 1003}))["built"] == 250


def test_a_word_goes_with_the_range_that_a_number_lies_in(twin_from):
    app = shelf_of(
        {"mark": (81, 12, 55, 78, 39, 64, 92, 22, 47, 70)},
        lambda paper: {"grade": "high" if paper["mark"] >= 70 else "fair" if paper["mark"] >= 45 else "low"},
        {"mark": 58},
    )
    twin = twin_from(app)
    assert [served(twin.post("/jobs", {"mark": mark}))["grade"] for mark in (3, 50, 99)] == [
        "low",
        "fair",
        "high",
    ]
    assert refusal(twin.post("/jobs", {"mark": 67}))


def test_a_null_in_a_product_gives_a_null_by_inference(twin_from):
    app = shelf_of({"hours": (2, 5, 3, 8)}, lambda job: {"fee": job["hours"] * 35}, {"hours": 4})
    app.update(11, {"hours": 6}, fee=210)
    answer = twin_from(app, infer=True).patch("/jobs/12", {"hours": None})
    assert (answer.source, answer.body["fee"]) == ("inferred", None)


def test_a_flag_may_be_stored_as_a_number(twin_from):
    app = shelf_of({"on": (1, 0, 0)}, lambda _: {})
    app.update(12, {"on": True}, on=1)
    assert served(twin_from(app).patch("/jobs/11", {"on": False}))["on"] == 0
