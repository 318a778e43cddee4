"""A link that both of its ends hold."""

from dialogues import Shelf, refusal, served


def groups_and_users(first_users_groups=(31,)):
    held = {5: list(first_users_groups), 6: [31, 32], 7: [], 8: []}
    users = Shelf("/users", *({"id": id, "group_ids": ids} for id, ids in held.items()))
    rows = {"id": 31, "user_ids": [5, 6]}, {"id": 32, "user_ids": [6]}, {"id": 33, "user_ids": []}
    groups = Shelf("/groups", *rows, within=users)
    # Either end can be sent, so neither is worked out from the other.
    users.update(8, {"group_ids": [33]})
    groups.rows[33]["user_ids"] = [8]
    users.rows[7]["group_ids"] = [32]
    groups.update(32, {"user_ids": [6, 7]})
    return groups


def test_a_link_is_made_and_broken_at_its_other_end(twin_from):
    twin = twin_from(groups_and_users())
    served(twin.patch("/groups/32", {"user_ids": [5, 7]}))
    assert [user["group_ids"] for user in served(twin.get("/users"))] == [[31, 32], [31], [32], []]


def test_a_new_link_whose_place_is_in_doubt_is_not_shown(twin_from):
    twin = twin_from(groups_and_users())
    served(twin.patch("/groups/33", {"user_ids": [7]}))
    served(twin.patch("/groups/31", {"user_ids": [5, 6, 7]}))
    assert refusal(twin.get("/users/7")) == "unknown-value"


def test_arrays_that_do_not_answer_each_other_are_not_mirrored(twin_from):
    twin = twin_from(groups_and_users(first_users_groups=(32,)))
    served(twin.patch("/groups/31", {"user_ids": [5]}))
    answer = twin.get("/users/6")
    assert served(answer)["group_ids"] == [31, 32]
