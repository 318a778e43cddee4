"""Parameters that are known by what they do, whatever they are called."""

import base64

from dialogues import Recording, ids, refusal, served

SEEDS = [
    {"id": id, "name": name, "sown": f"2026-0{month}-01"}
    for id, (name, month) in enumerate(
        [("runner bean", 3), ("snap pea", 1), ("broad bean", 5), ("leek", 2), ("sweet pea", 6), ("kale", 4)],
        1,
    )
]


def token(skip, take):
    return base64.b64encode(f'{{"skip":{skip},"take":{take}}}'.encode()).decode()


def page(rows, skip=0, take=20):
    return {
        "items": rows[skip : skip + take],
        "next": token(skip + take, take) if rows[skip + take :] else None,
    }


def test_a_parameter_that_puts_rows_in_the_order_of_the_field_it_names_is_a_sort(twin_from):
    app = Recording()
    app.get("/seeds", SEEDS)
    app.get("/seeds?by=name", sorted(SEEDS, key=lambda seed: seed["name"]))
    app.get("/seeds?by=-sown", sorted(SEEDS, key=lambda seed: seed["sown"], reverse=True))
    assert ids(twin_from(app).get("/seeds?by=-name")) == [5, 2, 1, 4, 6, 3]


def test_one_that_names_a_field_and_moves_no_row_is_not(twin_from):
    app = Recording()
    app.get("/seeds", SEEDS)
    app.get("/seeds?highlight=id", SEEDS)
    assert refusal(twin_from(app).get("/seeds?highlight=-id")) == "query-not-accepted"


def test_a_cursor_may_hold_both_the_place_and_the_size(twin_from):
    app = Recording()
    app.get("/seeds", page(SEEDS))
    app.get("/seeds?take=4", page(SEEDS, 0, 4))
    app.get(f"/seeds?next={token(4, 4)}", page(SEEDS, 4, 4))
    twin = twin_from(app)
    assert served(twin.get("/seeds?take=2")) == page(SEEDS, 0, 2)
    assert served(twin.get(f"/seeds?next={token(2, 2)}")) == page(SEEDS, 2, 2)
