"""Numbers that come from the numbers of related entities."""

from dialogues import Shelf, refusal, served


def issues_with_hours(name="spent_hours", first=((21, 0.1), (21, 2.5), (22, 1.0))):
    rows = ({"id": 41 + n, "issue_id": issue, "hours": hours} for n, (issue, hours) in enumerate(first))
    entries = Shelf("/entries", *rows)

    def shown(issue):
        own = (each["hours"] for each in entries.rows.values() if each["issue_id"] == issue["id"])
        return issue | {name: float(sum(own))}

    issues = ({"id": id, "title": f"Issue {id}"} for id in (21, 22, 23))
    Shelf("/issues", *issues, item=shown, listing=lambda rows: [*map(shown, rows)], within=entries)
    entries.create({"issue_id": 22, "hours": 4.0}, id=44)
    entries.create({"issue_id": 21, "hours": 0.5}, id=45)
    return entries


def test_a_sum_follows_its_terms(twin_from):
    twin = twin_from(issues_with_hours())
    for hours in (0.1, 0.2):
        served(twin.post("/entries", {"issue_id": 23, "hours": hours}))
    assert served(twin.get("/issues/23"))["spent_hours"] == 0.3


def test_a_number_that_equals_that_of_an_only_child_is_no_sum(twin_from):
    twin = twin_from(issues_with_hours("longest_hours", first=((21, 2.5), (22, 1.0))))
    served(twin.post("/entries", {"issue_id": 21, "hours": 0.5}))
    assert served(twin.get("/issues/21"))["longest_hours"] == 2.5


def orders(*, follows):
    prices = {5: 1250, 6: 340, 7: 990}
    products = Shelf("/products", *({"id": id, "price": price} for id, price in prices.items()))
    rows = ({"id": 30 + id, "product_id": id, "price": price} for id, price in prices.items())
    shelf = Shelf("/orders", *rows, within=products)
    shelf.create({"product_id": 6}, id=38, price=340)
    shelf.create({"product_id": 7}, id=39, price=990)
    products.create({"price": 15}, id=8)
    products.update(8, {"price": 20})
    if follows:
        products.update(5, {"price": 1300})
        shelf.rows[35]["price"] = 1300
        shelf.look(35)
    return shelf


def test_a_value_that_may_have_been_taken_once_is_in_doubt_when_its_source_changes(twin_from):
    twin = twin_from(orders(follows=False))
    served(twin.patch("/products/6", {"price": 360}))
    assert refusal(twin.get("/orders/36")) == "unknown-value"
    assert served(twin.post("/orders", {"product_id": 6}))["price"] == 360


def test_a_value_that_was_seen_to_follow_its_source_does(twin_from):
    twin = twin_from(orders(follows=True))
    served(twin.patch("/products/6", {"price": 360}))
    assert served(twin.get("/orders/36"))["price"] == 360
