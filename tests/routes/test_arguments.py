import pytest
from routes.dialogue import call, routes

from tracetwin.routes import ArgumentError, input_schema, to_arguments, to_call

(READ,) = routes(("GET /users/7?filter[id]=1&filter_id=2&id=3&$top=4&body=5", {"id": 7}))
(WRITE,) = routes(("PUT /users/7", {"name": "Ann"}, {"id": 7}))
(RPC,) = routes(("POST /rpc", {"jsonrpc": "2.0", "method": "add", "params": [1]}, {}))
(GRAPHQL,) = routes(("POST /graphql", {"query": "query Me { me }", "variables": {}}, {}))


def test_every_argument_is_described_and_has_a_name_that_model_apis_accept():
    schema = input_schema(READ, headers=["if-none-match"])
    names = {"id", "query_id", "filter_id", "query_filter_id", "top", "query_body", "if_none_match"}
    assert set(schema["properties"]) == names
    assert all(member["description"] for member in schema["properties"].values())
    assert (schema["required"], schema["additionalProperties"]) == (["id"], False)


def test_what_was_learned_refines_the_schema():
    body = {"type": "object", "required": ["name"]}
    schema = input_schema(WRITE, body=body, body_required=True, query={"mode": {"enum": ["fast"]}})
    assert schema["required"] == ["id", "body"]
    assert schema["properties"]["mode"]["enum"] == ["fast"]
    assert schema["properties"]["body"]["required"] == ["name"]


def test_numbers_booleans_arrays_and_nulls():
    arguments = {"id": 7.0, "query_filter_id": [1, "a b"], "top": True, "query_id": None}
    assert to_call(READ, arguments) == call("GET /users/7?filter[id]=1&filter[id]=a+b&$top=true")


def test_arguments_and_calls_convert_both_ways():
    sent = call("PUT /users/a%2Fb?tag=x&tag=y", {"name": "Bo"}, if_match='"3"')
    extras = {"query": ["tag"], "headers": ["if-match"]}
    arguments = to_arguments(WRITE, sent, **extras)
    assert arguments == {"id": "a/b", "tag": ["x", "y"], "if_match": '"3"', "body": {"name": "Bo"}}
    assert to_call(WRITE, arguments, **extras) == sent


def test_a_query_parameter_never_recorded_is_not_dropped_on_the_way():
    with pytest.raises(ArgumentError, match=r'no argument "force"\. It accepts id, body'):
        to_call(WRITE, to_arguments(WRITE, call("PUT /users/7?force=1")))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "takes an object"),
        ({}, "needs id"),
        ({"id": ""}, "is empty"),
        ({"id": [7]}, r"holds \[7\]"),
        ({"id": "\ud800"}, "surrogate"),
        ({"id": 7, "top": [{}]}, "or an array of those"),
        ({"id": 7, "body": {}}, 'no argument "body"'),
        ({"id": 7, "if_match": "a\nb"}, "one line"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(ArgumentError, match=message):
        to_call(READ, arguments, headers=["if-match"])


def test_the_operation_is_filled_in():
    sent = to_call(RPC, {"body": {"params": [2]}})
    assert sent.body == {"jsonrpc": "2.0", "method": "add", "params": [2]}
    assert to_arguments(RPC, sent) == {"body": {"params": [2]}}
    assert "method" not in input_schema(RPC)["properties"]["body"]["properties"]


def test_an_action_parameter_is_filled_in():
    (route,) = routes(("GET /api.php?action=list&page=1", []))
    assert list(input_schema(route)["properties"]) == ["page"]
    assert to_call(route, {"page": 2}) == call("GET /api.php?action=list&page=2")


def test_a_graphql_document_may_be_left_out():
    assert to_call(GRAPHQL, {}).body == {"query": "query Me { me }"}


def test_a_tool_runs_no_other_operation():
    with pytest.raises(ArgumentError, match='only the operation "add"'):
        to_call(RPC, {"body": {"method": "erase"}})
