"""Writes that are held to what another entity has: a balance, a stock, or a free day."""

import pytest
from dialogues import Shelf, served


def bank(error=None):
    """A payment lowers its account's balance. One of 300 from an account that has 75 may be rejected."""
    held = enumerate((("Ann", 900), ("Bob", 120), ("Cy", 10), ("Di", 75)), 21)
    accounts = Shelf("/accounts", *({"id": id, "owner": who, "balance": has} for id, (who, has) in held))
    payments = Shelf("/payments", {"id": 51, "account_id": 24, "amount": 40}, within=accounts)
    for id, account, amount in ((52, 21, 150), (53, 22, 100), (54, 21, 55)):
        payments.create({"account_id": account, "amount": amount}, id=id)
        accounts.rows[account]["balance"] -= amount
        accounts.look(account)
    if error:
        payments.add("POST /payments", {"account_id": 24, "amount": 300}, {"error": error}, 422)
    return payments


@pytest.mark.parametrize("error", ["Insufficient funds", "The amount exceeds the balance"])
def test_an_amount_is_held_to_the_balance_and_not_to_the_amount_that_was_rejected(twin_from, error):
    twin = twin_from(bank(error))
    served(twin.post("/payments", {"account_id": 21, "amount": 400}))
    answer = twin.post("/payments", {"account_id": 23, "amount": 50})
    assert (answer.source, answer.status, answer.body) == ("state", 422, {"error": error})


def test_an_error_that_states_the_balance_is_not_given_for_another_account(twin_from):
    answer = twin_from(bank("Only 75 available")).post("/payments", {"account_id": 23, "amount": 50})
    assert (answer.source, answer.status) == ("refused", 422)


def test_an_overdraft_is_in_doubt_if_none_was_tried(twin_from):
    twin = twin_from(bank())
    assert twin.post("/payments", {"account_id": 23, "amount": 11}).status == 501
    served(twin.post("/payments", {"account_id": 23, "amount": 10}))


def hotel(sent, error, status):
    rooms = Shelf("/rooms", *({"id": 21 + n, "seats": seats} for n, seats in enumerate((4, 10, 2))))
    bookings = Shelf("/bookings", {"id": 51, "room_id": 21, "day": "2026-04-01", "guests": 3}, within=rooms)
    for id, room, day, guests in ((52, 22, "2026-04-02", 8), (53, 23, "2026-04-03", 1)):
        bookings.create({"room_id": room, "day": day, "guests": guests}, id=id)
    bookings.add("POST /bookings", sent, {"error": error}, status)
    return bookings


def test_a_fixed_limit_is_not_taken_for_the_seats(twin_from):
    twin = twin_from(hotel({"room_id": 21, "day": "2026-05-01", "guests": 90}, "guests: 20 at most", 400))
    served(twin.post("/bookings", {"room_id": 23, "day": "2026-05-02", "guests": 5}))
    assert twin.post("/bookings", {"room_id": 22, "day": "2026-05-03", "guests": 21}).status == 400


def test_a_day_that_is_taken_in_one_room_is_free_in_another(twin_from):
    sent = {"room_id": 21, "day": "2026-04-01", "guests": 1}
    twin = twin_from(hotel(sent, "The room is already booked on that day", 409))
    assert twin.post("/bookings", sent).status == 409
    served(twin.post("/bookings", sent | {"room_id": 22}))
