import pytest
from routes.dialogue import DONE, MISSING, routes, templates

from tracetwin.core.messages import Answer

ANN = {"id": 1, "login": "ann", "bio": ""}
BOB = {"id": 2, "login": "bob", "bio": ""}
NOTES = {"id": 5, "name": "notes", "full_name": "ann/notes", "owner": ANN}


def test_one_number_is_a_parameter_and_a_verb_after_it_is_not():
    found = templates(
        ("POST /api/v1/posts/7/archive", {"id": 7, "state": "archive"}),
        ("POST /api/v1/posts/7/restore", {"id": 7, "state": "restore"}),
    )
    assert found == {"/api/v1/posts/{id}/archive", "/api/v1/posts/{id}/restore"}


@pytest.mark.parametrize("prefix", ["/api/2.0", "/rest/api/3", "/1", "/admin/api/2024-01"])
def test_a_version_stays_literal(prefix):
    assert templates((f"GET {prefix}/cards/7", {"id": 7})) == {prefix + "/cards/{id}"}


def test_an_answer_that_repeats_a_name_proves_it():
    assert templates(("GET /users/ann", {"data": ANN})) == {"/users/{login}"}


def test_a_page_that_states_its_own_name_is_no_entity():
    assert templates(("GET /api/health", {"name": "health"})) == {"/api/health"}


def test_a_list_at_another_path_gives_the_name():
    found = templates(("GET /things", [{"name": "kettle"}]), ("DELETE /thing/kettle", DONE))
    assert found == {"/things", "/thing/{name}"}


def test_a_create_body_gives_the_name():
    found = templates(("POST /zones", {"slug": "north"}, DONE), ("GET /zones/north/usage", {"used": 3}))
    assert found == {"/zones", "/zones/{slug}/usage"}


@pytest.mark.parametrize("listing", [["fog", "new-york"], {"fog": {"uses": 1}, "new-york": {"uses": 2}}])
def test_plain_texts_and_the_keys_of_a_map_are_names(listing):
    assert templates(("GET /tags", listing), ("DELETE /tags/new-york", DONE)) == {"/tags", "/tags/{name}"}


def test_a_login_seen_only_inside_another_entity():
    assert "/u/{login}/stars" in templates(
        ("GET /feed", [{"id": 3, "author": ANN}]), ("GET /u/ann/stars", [])
    )


def test_any_field_serves_when_several_answers_repeat_it():
    found = templates(
        ("GET /quotes/tin", {"symbol": "tin", "bid": 3}), ("GET /quotes/zinc", {"symbol": "zinc", "bid": 4})
    )
    assert found == {"/quotes/{symbol}"}


def test_names_at_the_root_need_a_second_witness():
    found = templates(("GET /_all", ["crew"]), ("GET /crew", {"db_name": "crew"}), ("GET /up", {"ok": True}))
    assert found == {"/_all", "/{db_name}", "/up"}


def test_a_collection_is_not_taken_for_an_entity_with_its_name():
    found = templates(
        ("GET /admin/menus", [{"id": 1, "name": "posts"}, {"id": 2, "name": "site"}]),
        ("GET /admin/posts", []),
        ("GET /admin/posts/3", {"id": 3}),
        ("GET /admin/site", {"title": "Harbour"}),
    )
    assert found == {"/admin/menus", "/admin/posts", "/admin/posts/{id}", "/admin/site"}


def test_a_literal_beside_ids_survives_an_entity_with_its_name():
    found = templates(
        ("GET /posts", [{"id": 7, "slug": "featured"}, {"id": 8, "slug": "other"}]),
        ("GET /posts/7", {"id": 7, "slug": "featured"}),
        ("GET /posts/featured", [{"id": 8, "slug": "other"}]),
    )
    assert found == {"/posts", "/posts/{id}", "/posts/featured"}


def test_literals_beside_names_stay_literal():
    found = templates(
        ("GET /users", [ANN, BOB, {"id": 3, "login": "signin", "bio": ""}]),
        ("GET /users/ann", ANN),
        ("GET /users/me", BOB),
        ("GET /users/whoami", BOB),
        ("GET /users/search?q=a", [ANN]),
        ("POST /users/signin", {"ok": True}),
    )
    assert found == {f"/users{rest}" for rest in ("", "/{login}", "/me", "/whoami", "/search", "/signin")}


def test_a_second_address_has_its_own_literal():
    post = {"posts": [{"id": 7, "slug": "new-year"}]}
    found = templates(
        ("GET /posts/7/", post), ("GET /posts/slug/new-year/", post), ("GET /posts/slug/no/", MISSING)
    )
    assert found == {"/posts/{id}/", "/posts/slug/{slug}/"}


def test_a_collection_beside_ids_stays_literal_even_if_nothing_was_found():
    found = templates(("GET /issues/7", {"id": 7}), ("GET /issues/comments/9", MISSING))
    assert found == {"/issues/{id}", "/issues/comments/{id}"}


@pytest.mark.parametrize("absence", [MISSING, Answer(403), None, {"data": None}, Answer(422)])
def test_a_text_that_found_nothing_joins_the_values_beside_it(absence):
    (route,) = routes(("GET /users/7", {"id": 7}), ("GET /users/nobody", absence))
    assert (route.template, route.ordinals) == ("/users/{id}", (0, 1))


def test_a_missing_page_proves_no_parameter():
    assert templates(("GET /admin/nowhere", MISSING)) == {"/admin/nowhere"}


def test_a_rejected_action_beside_ids_stays_literal():
    assert "/jobs/purge" in templates(("GET /jobs/7", {"id": 7}), ("POST /jobs/purge", {}, Answer(422)))


def test_siblings_that_answer_alike():
    found = templates(("GET /sky/oslo", {"wind": 3, "rain": 0}), ("GET /sky/rome", {"wind": 1, "rain": 2}))
    assert found == {"/sky/{name}"}


def test_lists_and_counts_that_look_alike_are_different_routes():
    steps = [
        (f"GET /shop/{kind}{rest}", body)
        for kind in ("brands", "shelves")
        for rest, body in (("", {"count": 1, "results": [{"id": 1, "name": "x"}]}), ("/count", {"n": 1}))
    ]
    assert len(templates(*steps)) == 4


def test_a_key_of_two_segments_holds_on_every_route_below_it():
    found = templates(
        ("GET /user/repos", [NOTES]),
        ("GET /repos/search", [NOTES]),
        ("GET /repos/ann/notes/issues/2", {"id": 40, "number": 2}),
        ("DELETE /repos/ann/notes/issues/2/labels/3", DONE),
        ("GET /repos/nobody/nothing/issues/1", MISSING),
    )
    issue = "/repos/{owner}/{name}/issues/{number}"
    assert found == {"/user/repos", "/repos/search", issue, issue + "/labels/{id}"}


def test_a_key_of_two_segments_seen_only_in_an_embedded_entity():
    found = templates(
        ("GET /repos/ann/notes/issues", [{"id": 4, "repository": {"name": "notes", "owner": "ann"}}])
    )
    assert found == {"/repos/{owner}/{name}/issues"}


def test_an_entity_named_like_a_verb_does_not_make_the_verb_a_parameter():
    job = {"id": 7, "name": "retry"}
    found = templates(("GET /jobs", [job]), ("GET /jobs/7", job), ("POST /jobs/7/retry", DONE))
    assert "/jobs/{id}/retry" in found


def test_nested_ids_get_distinct_names():
    (route,) = routes(("GET /boards/1/cards/2", {"id": 2}))
    assert route.parameters == ("id", "card_id")


def test_a_format_is_not_part_of_the_id():
    found = templates(
        ("GET /posts.json", [{"id": 7}]), ("GET /posts/7.json", {"id": 7}), ("GET /posts/x.json", MISSING)
    )
    assert found == {"/posts.json", "/posts/{id}.json"}


def test_an_extension_is_part_of_a_file_name():
    found = templates(("GET /files/a.json", {"name": "a.json"}), ("GET /files/b.txt", MISSING))
    assert found == {"/files/{name}"}


def test_values_are_compared_after_decoding():
    found = templates(("GET /towns", [{"name": "Tromsø"}]), ("DELETE /towns/Troms%C3%B8", DONE))
    assert found == {"/towns", "/towns/{name}"}


def test_an_upsert_that_sends_its_own_name():
    found = templates(("GET /pool/edge", {"Name": "edge"}), ("POST /pool/loft", {"Name": "loft"}, DONE))
    assert found == {"/pool/{name}"}


def test_a_list_whose_only_entity_bears_its_name():
    assert templates(("GET /admin/tags", {"tags": [{"id": 1, "slug": "tags"}]})) == {"/admin/tags"}


def test_the_keys_of_a_store_of_plain_values():
    steps = [
        step for key in ("wind", "rain") for step in ((f"PUT /kv/{key}", 3, DONE), (f"GET /kv/{key}", 3))
    ]
    assert templates(*steps) == {"/kv/{name}"}


def wrapped(data):
    return {f"fact{number}": None for number in range(9)} | {"data": data}


def test_a_large_envelope_does_not_make_two_views_alike():
    found = templates(
        ("GET /kv/about", wrapped({"keys": ["tide"]})),
        ("GET /kv/about/tide", wrapped({"made": 1, "version": 2})),
        ("GET /kv/value/tide", wrapped({"height": 3, "unit": "m"})),
    )
    assert found == {"/kv/about", "/kv/about/{name}", "/kv/value/{name}"}


def test_kinds_whose_lists_look_alike_are_told_apart_by_their_entities():
    found = templates(
        ("GET /people/crew/id", {"keys": [], "total": 0}),
        ("GET /people/team/id", {"keys": [], "total": 0}),
        ("GET /people/crew/id/1", {"id": 1, "rank": "mate"}),
        ("GET /people/team/id/2", {"id": 2, "size": 4}),
    )
    assert {"/people/crew/id/{id}", "/people/team/id/{id}"} < found


def test_a_name_proved_by_one_route_is_a_value_in_another():
    found = templates(("GET /users/ann", ANN), ("PUT /boats/7/ann", DONE), ("GET /quota/ann", {"left": 3}))
    assert found == {"/users/{login}", "/boats/{id}/{login}", "/quota/{login}"}


def test_a_literal_among_literals_survives_a_namesake_that_another_route_proves():
    found = templates(
        ("GET /tags/mail", {"name": "mail"}),
        ("GET /settings/mail", {"host": "a"}),
        ("GET /settings/theme", {"dark": True}),
    )
    assert found == {"/tags/{name}", "/settings/mail", "/settings/theme"}


def test_an_address_with_a_sigil_is_a_value():
    assert templates(("GET /profile/%40ann%3Achat.test", {"shown": "Ann"})) == {"/profile/{id}"}


def test_two_ways_to_get_one_thing_stay_literal():
    run = {"run": {"id": 1, "name": "a"}}
    found = templates(("GET /runs/get?id=1", run), ("GET /runs/get-by-name?name=a", run))
    assert found == {"/runs/get", "/runs/get-by-name"}


def test_a_listed_link_gives_the_name():
    topics = {"topics": [{"name": "harbours/north/topics/tides"}]}
    found = templates(
        ("GET /topics", topics), ("DELETE /topics/tides", DONE), ("POST /topics/tides:publish", {}, DONE)
    )
    assert found == {"/topics", "/topics/{name}", "/topics/{name}:publish"}


def test_the_location_of_a_create_gives_the_name():
    made = Answer(201, headers={"location": "http://app.test/pastes/brave-otter"})
    found = templates(("POST /pastes", {"text": "a"}, made), ("GET /pastes/brave-otter", {"text": "a"}))
    assert found == {"/pastes", "/pastes/{name}"}


def test_a_name_that_the_client_chose():
    assert templates(("PUT /hosts/labs", {}, Answer(201))) == {"/hosts/{name}"}
    assert templates(("PUT /hosts/labs", {}, DONE), ("DELETE /hosts/labs", DONE)) == {"/hosts/{name}"}


@pytest.mark.parametrize("path", ["/user/avatar", "/settings/mail", "/posts/7/subscription"])
def test_a_single_thing_that_is_put_and_deleted_is_no_name(path):
    (found,) = templates((f"PUT {path}", {}, Answer(201)), (f"DELETE {path}", DONE))
    assert found == path.replace("7", "{id}")


def test_a_key_in_parentheses():
    found = templates(("GET /People('ann')/Trips", {"value": []}), ("GET /Books(ID=2)", {"ID": 2}))
    assert found == {"/People('{id}')/Trips", "/Books(ID={id})"}


def test_sections_that_answer_alike_stay_literal():
    link = {"data": {"type": "people", "id": "9"}}
    assert (
        len(templates(*[(f"GET /posts/1/relationships/{name}", link) for name in ("author", "editor")])) == 2
    )


TABLES = [
    ("GET /tables", [{"name": "books"}, {"name": "loans"}]),
    ("GET /tables/books/rows", [{"id": 1, "title": "Emma", "year": 1815}]),
]
LOANS = ("GET /tables/loans/rows", [{"id": 1, "book": 1, "due": "May"}])


def test_tables_with_columns_of_their_own_get_routes_of_their_own():
    assert templates(*TABLES, LOANS) == {"/tables", "/tables/books/rows", "/tables/loans/rows"}


def test_tables_share_a_route_if_they_are_alike_or_are_entities():
    alike = ("GET /tables/loans/rows", [{"id": 1, "title": "Ulysses", "due": "May"}])
    assert "/tables/{name}/rows" in templates(*TABLES, alike)
    assert "/tables/{name}/rows" in templates(*TABLES, LOANS, ("DELETE /tables/loans", DONE))


def test_a_name_that_the_client_chose_below_a_list():
    made = ("POST /shops/1/role/ci", {}, DONE), ("DELETE /shops/1/role/ci", DONE)
    assert "/shops/{id}/role/{name}" in templates(("GET /shops/1/role", []), *made)
    assert templates(*made) == {"/shops/{id}/role/ci"}


def test_a_single_thing_beside_ids_is_no_name():
    found = templates(("GET /users/7", {"id": 7}), ("POST /users/pin", {}, DONE), ("DELETE /users/pin", DONE))
    assert "/users/pin" in found


def test_a_long_code_in_capitals_is_a_value():
    assert templates(("DELETE /devices/AJ6G43O-MQEL67M-YCLYVAA", DONE)) == {"/devices/{id}"}


def test_a_list_with_a_format_gives_the_name():
    found = templates(("GET /tag.json", [{"slug": "fog"}]), ("DELETE /tag/fog.json", DONE))
    assert found == {"/tag.json", "/tag/{slug}.json"}


@pytest.mark.parametrize(("prefix", "login"), [("/shop/admin", "admin"), ("/shop/office/v1", "office")])
def test_a_prefix_survives_a_user_with_its_name(prefix, login):
    user = {"id": 1, "login": login}
    found = templates((f"GET {prefix}/users", [user]), (f"GET {prefix}/users/{login}", user))
    assert found == {f"{prefix}/users", prefix + "/users/{login}"}


def test_a_prefix_survives_a_namesake_that_another_route_proves():
    found = templates(("GET /shop/office/tags/office", {"name": "office"}))
    assert found == {"/shop/office/tags/{name}"}


def test_a_name_with_a_number_does_not_make_the_listed_names_literal():
    listed = {"request_id": "r-1", "data": {"keys": ["web", "deploy"]}}
    reads = [(f"GET /auth/role/{name}", {"ttl": 60, "uses": 0}) for name in ("web", "deploy", "build104")]
    assert len(templates(("GET /auth/role", listed), *reads)) == 2


def test_a_name_with_a_number_does_not_make_its_scope_a_collection():
    names = "mail", "orders", "build104"
    reads = [(f"GET /queues/shop/{name}", {"name": name, "size": 1}) for name in names]
    assert "/queues/shop/{name}" not in templates(("GET /hosts/shop", {"name": "shop"}), *reads)


def test_a_write_that_only_failed_joins_the_names_that_were_read():
    failed = "PUT /policies/finance", {"text": "?"}, Answer(400, {"error": "illegal char"})
    assert templates(("GET /policies/ops", {"name": "ops"}), failed) == {"/policies/{name}"}
