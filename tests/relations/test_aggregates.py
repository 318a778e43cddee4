"""Fields that sum up the entities which refer to theirs."""

from dialogues import Shelf, served

LINES = (
    (7, 3, 120, "open"),
    (7, 2, 45, "sent"),
    (7, 1, 310, "void"),
    (8, 5, 80, "sent"),
    (8, 4, 15, "open"),
    (8, 2, 99, "done"),
    (9, 6, 70, "void"),
    (9, 1, 205, "done"),
    (9, 9, 12, "open"),
    (9, 2, 33, "open"),
)


def orders_that_show(derive):
    """Orders 7 to 9, each with what `derive` makes of it and its lines."""
    names = "order_id", "quantity", "price", "state"
    lines = Shelf(
        "/lines", *({"id": 31 + n} | dict(zip(names, row, strict=True)) for n, row in enumerate(LINES))
    )

    def shown(order):
        return order | derive(
            order, [line for line in lines.rows.values() if line["order_id"] == order["id"]]
        )

    rows = ({"id": id, "limit": limit} for id, limit in ((7, 12), (8, 30), (9, 21)))
    orders = Shelf("/orders", *rows, item=shown, listing=lambda rows: [*map(shown, rows)], within=lines)
    for id, (order, state) in enumerate(((7, "sent"), (8, "void"), (8, "open")), 41):
        lines.create({"order_id": order, "quantity": id - 30, "price": id * 3, "state": state}, id=id)
        orders.look(order)
    return lines


def after_a_line(twin, state="open"):
    served(twin.post("/lines", {"order_id": 7, "quantity": 10, "price": 1000, "state": state}))
    return served(twin.get("/orders/7"))


def test_a_sum_of_products(twin_from):
    app = orders_that_show(
        lambda _, lines: {"worth": sum(line["quantity"] * line["price"] for line in lines)}
    )
    assert after_a_line(twin_from(app))["worth"] == 10_760


def test_a_sum_leaves_out_one_state(twin_from):
    app = orders_that_show(
        lambda _, lines: {"worth": sum(line["price"] for line in lines if line["state"] != "void")}
    )
    twin = twin_from(app)
    assert [after_a_line(twin, state)["worth"] for state in ("void", "done")] == [165, 1165]


def test_a_count_takes_in_two_states(twin_from):
    app = orders_that_show(
        lambda _, lines: {"load": sum(line["state"] in ("open", "done") for line in lines)}
    )
    twin = twin_from(app)
    assert [after_a_line(twin, state)["load"] for state in ("sent", "done")] == [1, 2]


def test_a_field_is_another_less_a_count(twin_from):
    app = orders_that_show(lambda order, lines: {"spare": order["limit"] - len(lines)})
    assert after_a_line(twin_from(app))["spare"] == 8


def test_the_highest_of_a_field(twin_from):
    app = orders_that_show(lambda _, lines: {"top_price": max(line["price"] for line in lines)})
    assert after_a_line(twin_from(app))["top_price"] == 1000


def test_an_array_holds_the_children_in_one_state(twin_from):
    app = orders_that_show(
        lambda _, lines: {
            "waiting": [
                {"id": line["id"], "price": line["price"]} for line in lines if line["state"] == "open"
            ]
        }
    )
    twin = twin_from(app)
    assert [len(after_a_line(twin, state)["waiting"]) for state in ("void", "open")] == [1, 2]


def test_an_array_holds_the_children_in_the_order_of_a_field(twin_from):
    def by_price(_, lines):
        return {
            "lines": [
                {"id": line["id"], "price": line["price"]}
                for line in sorted(lines, key=lambda line: -line["price"])
            ]
        }

    order = after_a_line(twin_from(orders_that_show(by_price)))
    assert [line["price"] for line in order["lines"]] == [1000, 310, 120, 45]


def dishes_and_orders():
    menu = {5: ("Soup", 4.5), 6: ("Pie", 11.25), 7: ("Tart", 3.0)}
    dishes = Shelf(
        "/dishes", *({"id": id, "name": name, "price": price} for id, (name, price) in menu.items())
    )

    def priced(*wanted):
        lines = [
            {"dish_id": id, "count": count, "dish_name": menu[id][0], "cost": count * menu[id][1]}
            for id, count in wanted
        ]
        return {"lines": lines, "total": sum(line["cost"] for line in lines)}

    held = (priced((5, 2), (6, 1)), priced((7, 9)), priced((6, 4), (7, 1)))
    orders = Shelf("/orders", *({"id": 21 + n} | order for n, order in enumerate(held)), within=dishes)
    for id, wanted in ((24, ((5, 30), (6, 12))), (25, ((7, 50), (6, 3)))):
        orders.create(
            {"lines": [{"dish_id": dish, "count": count} for dish, count in wanted]}, id=id, **priced(*wanted)
        )
    return orders


def test_lines_that_are_sent_inside_an_order_are_priced_and_added_up(twin_from):
    lines = [{"dish_id": 6, "count": 2}, {"dish_id": 5, "count": 1}, {"dish_id": 7, "count": 3}]
    order = served(twin_from(dishes_and_orders()).post("/orders", {"lines": lines}))
    assert order["lines"][0] == {"dish_id": 6, "count": 2, "dish_name": "Pie", "cost": 22.5}
    assert order["total"] == 36


def threads_with(field):
    """Each thread's `field` is the time of its last post."""
    days = ((7, 3), (7, 9), (8, 12), (8, 5), (9, 20))
    rows = [
        {"id": 31 + n, "thread_id": id, "at": f"2026-01-{day:02}T08:00:00Z"}
        for n, (id, day) in enumerate(days)
    ]
    posts = Shelf("/posts", *rows)
    latest = {id: max(row["at"] for row in rows if row["thread_id"] == id) for id in (7, 8, 9)}
    threads = Shelf("/threads", *({"id": id, field: at} for id, at in latest.items()), within=posts)
    posts.delete(31)
    threads.look(7)
    return posts


def test_the_latest_time_among_the_children(twin_from):
    twin = twin_from(threads_with("last_post_at"))
    twin.delete("/posts/33")
    assert served(twin.get("/threads/8"))["last_post_at"] == "2026-01-05T08:00:00Z"


def test_a_time_that_a_few_children_happen_to_have_stays(twin_from):
    twin = twin_from(threads_with("created_at"))
    assert twin.delete("/posts/33").ok
    assert served(twin.get("/threads/8"))["created_at"] == "2026-01-12T08:00:00Z"
