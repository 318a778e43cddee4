from dataclasses import replace

import pytest
from routes.dialogue import call, record, routes

from tracetwin.routes import Router, find_routes, line_of, to_arguments, to_call
from tracetwin.routes.graphql import operation_of


def rpc(method):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": {}}


def test_each_json_rpc_method_is_a_route():
    router = Router(routes(("POST /rpc", rpc("task.get"), {}), ("POST /rpc", rpc("closeTask"), {})))
    assert [route.tool for route in router.routes] == ["post_rpc_close_task", "post_rpc_task_get"]
    assert router.match(call("POST /rpc", rpc("task.get")))[0].ordinals == (0,)
    assert router.match(call("POST /rpc", rpc("never.recorded"))) is None


def test_calls_that_name_no_operation_share_a_route():
    found = routes(("POST /rpc", rpc("ping"), {}), ("POST /rpc", [rpc("ping")], []))
    assert {route.ordinals: bool(route.selector) for route in found} == {(0,): True, (1,): False}


def test_a_member_named_method_is_usually_data():
    (route,) = routes(
        ("POST /payments", {"method": "card", "sum": 1}, {"id": 1, "method": "card", "last4": "4242"}),
        ("POST /payments", {"method": "cash", "sum": 2}, {"id": 2, "method": "cash"}),
    )
    assert route.selector == {}


def test_an_action_parameter_of_a_script():
    (route,) = routes(("GET /api.php?action=list", []))
    assert route.selector == {"query:action": "list"}


def test_an_action_parameter_that_changes_the_kind_of_answer():
    found = routes(("GET /mail?op=count", {"unread": 2}), ("GET /mail?op=folders", [{"name": "in"}]))
    assert [route.tool for route in found] == ["get_mail_count", "get_mail_folders"]


def test_an_action_parameter_that_filters():
    (route,) = routes(("GET /audit?action=login", [{"id": 1}]), ("GET /audit?action=logout", []))
    assert (route.selector, route.query) == ({}, ("action",))


def test_operations_named_in_the_path_stay_literal():
    found = routes(
        *((f"POST /api/thing.{verb}", {"id": 1}, {"id": 1, "ok": True}) for verb in ("create", "info"))
    )
    assert [route.tool for route in found] == ["post_thing_create", "post_thing_info"]


def test_a_header_that_names_the_operation():
    calls = [
        call("POST /", {"id": 1}, x_amz_target=f"Notes_2024.{name}") for name in ("GetNote", "DeleteNote")
    ]
    exchanges = [replace(each, call=calls[each.ordinal]) for each in record(("POST /", {}), ("POST /", {}))]
    delete, get = find_routes(exchanges)
    assert (delete.tool, line_of(get)) == ("post_delete_note", "POST / GetNote")
    assert to_call(get, to_arguments(get, calls[0])) == calls[0]
    unknown = call("POST /", {"id": 1}, x_amz_target="Notes_2024.GetNotes")
    assert Router([delete, get]).match(unknown) is None
    assert Router([delete, get]).nearest(unknown) is get


def test_graphql_documents_of_one_name_are_told_apart_by_what_they_ask_for():
    documents = ['{ book(isbn: "a") { id } }', "{ book(isbn: $n) { id title } }", '{book(isbn: "b"){id}}']
    router = Router(routes(*(("POST /graphql", {"query": each}, {}) for each in documents)))
    assert {route.ordinals for route in router.routes} == {(0, 2), (1,)}
    assert router.match(call("POST /graphql", {"query": '{ book(isbn: "a") { year } }'})) is None


def test_each_graphql_operation_is_a_route():
    found = routes(
        ("POST /graphql", {"query": "{ books { id } }"}, {}),
        ("POST /graphql", {"query": "query Me { me }"}, {}),
    )
    assert {route.selector["graphql"] for route in found} == {"books", "Me"}


@pytest.mark.parametrize(
    ("body", "operation"),
    [
        ({"query": "query A { a } query B { b }", "operationName": "B"}, "B"),
        ({"query": 'mutation ($x: In = {a: ")"}) { made: addBook(x: $x) { id } }'}, "addBook"),
        ({"query": "# query Not\nfragment F on Book { id } query Shelf { ...F }"}, "Shelf"),
        ({"operationName": "Persisted", "extensions": {}}, "Persisted"),
        ({"query": "query about tides"}, None),
        ({"query": '{"match": "tides"}'}, None),
    ],
)
def test_the_operation_of_a_graphql_call(body, operation):
    assert operation_of(call("POST /graphql", body)) == operation
