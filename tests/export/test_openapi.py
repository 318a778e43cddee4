"""What the document says. tests_extra/openapi has a validator check it."""

from dataclasses import replace

from report.recordings import HOSTILE, dispatching, hostile
from sample_twins import blog, notes

from tracetwin.capture.forms import MULTIPART, URLENCODED
from tracetwin.export.answer_schemas import answer_schema
from tracetwin.export.openapi import openapi_document
from tracetwin.routes.schemas import describe


def paths_of(twin):
    return openapi_document(twin._model)["paths"]


def json_schema(part):
    return part["content"]["application/json"]["schema"]


def test_each_route_is_an_operation_named_for_its_tool():
    paths = paths_of(blog())
    for route in blog()._model.routes:
        assert paths[route.template][route.method.lower()]["operationId"] == route.tool
    assert [(each["name"], each["in"]) for each in paths["/posts/{id}"]["parameters"]] == [("id", "path")]


def test_a_request_body_is_that_of_the_tool():
    (tool,) = (tool for tool in notes().tools if tool.name == "post_notes")
    body = paths_of(notes())["/notes"]["post"]["requestBody"]
    assert body["required"]
    assert json_schema(body)["required"] == tool.input_schema["properties"]["body"]["required"] == ["text"]


def test_query_parameters_keep_the_names_that_are_sent():
    names = {each["name"] for each in paths_of(blog())["/posts"]["get"]["parameters"]}
    assert {"_page", "_limit", "author"} <= names


def test_each_recorded_status_is_a_response():
    paths = paths_of(notes())
    read, delete = (paths["/notes/{id}"][method]["responses"] for method in ("get", "delete"))
    assert list(read) == ["200", "404", "default"]
    assert json_schema(read["404"]) == {"type": "object", "properties": {"error": {"type": "string"}}}
    assert "content" not in delete["204"]
    assert "location" in paths["/notes"]["post"]["responses"]["201"]["headers"]


def test_a_withheld_write_is_described_and_marked():
    operation = paths_of(notes())["/mail"]["post"]
    assert operation["x-tracetwin-tools"] == {"post_mail": "withheld"}
    assert "subject" in json_schema(operation["requestBody"])["properties"]


def test_a_route_that_was_never_recorded_claims_no_shape_for_its_answer():
    operation = paths_of(blog())["/comments/{id}"]["patch"]
    assert operation["x-tracetwin-tools"] == {"patch_comments_by_id": "inferred"}
    assert json_schema(operation["responses"]["200"]) == {}


def test_operations_named_in_the_body_share_one_entry():
    choices = json_schema(paths_of(dispatching())["/rpc"]["post"]["requestBody"])["anyOf"]
    assert [each["properties"]["method"]["const"] for each in choices] == ["tide.height", "tide.turns"]
    assert all("method" in each["required"] for each in choices)


def test_operations_named_in_the_query_share_one_entry():
    (action,) = paths_of(dispatching())["/api.php"]["get"]["parameters"]
    assert (action["required"], sorted(action["schema"]["enum"])) == (True, ["berths", "wind"])


def test_a_repeated_parameter_is_an_array_and_an_unusual_method_an_extension():
    item = paths_of(dispatching())["/buoys"]
    assert sorted(item) == ["get", "x-purge"]
    assert item["get"]["parameters"][0]["schema"]["type"] == "array"


def test_templates_that_differ_in_names_only_are_one_path():
    model = notes()._model
    renamed = {"template": "/notes/{key+}", "parameters": ("key",)}
    routes = [replace(each, **renamed) if each.method == "DELETE" else each for each in model.routes]
    paths = openapi_document(replace(model, routes=tuple(routes)))["paths"]
    (item,) = (item for path, item in paths.items() if path.startswith("/notes/"))
    assert sorted(item) == ["delete", "get", "parameters", "patch"]


def test_recorded_text_is_not_markdown_in_a_description():
    model = hostile()._model
    routes = [
        replace(route, template="/<img>") if route.tool == "post_things" else route for route in model.routes
    ]
    create = openapi_document(replace(model, routes=tuple(routes)))["paths"]["/<img>"]["post"]
    assert "\\<img" in create["description"]
    assert "<" not in create["description"].replace("\\<", "")
    assert HOSTILE in json_schema(create["requestBody"])["properties"]


def test_an_answer_schema_admits_all_that_was_recorded():
    answers = [{"id": 1, "price": 2, "tags": [], "end": None}, {"id": 2, "price": 2.5, "tags": ["a", None]}]
    assert answer_schema(answers)["properties"] == {
        "id": {"type": "integer"},
        "price": {"type": "number"},
        "tags": {"type": "array", "items": {"type": ["null", "string"]}},
        "end": {},
    }


def test_the_keys_of_a_map_are_not_taken_for_names():
    assert answer_schema([{"7f3a9c21e4b0": True, "12": False}]) == {
        "type": "object",
        "additionalProperties": {"type": "boolean"},
    }


def test_a_form_says_how_its_objects_arrays_and_files_are_encoded():
    upload = {"filename": "a.txt", "content_type": "text/plain", "text": "tide"}
    form = {"title": "Tide", "user": {"name": "Ada"}, "tags": ["a", "b"], "rows": [{"n": "1"}]}
    model = notes()._model
    route = model.route_of["post_mail"]
    for media_type, body in [(URLENCODED, form), (MULTIPART, form | {"scan": upload})]:
        exchanges = [
            replace(exchange, call=replace(exchange.call, headers={"content-type": media_type}))
            for exchange in model.exchanges
        ]
        routes = (model.route_of | {route.tool: replace(route, body_schema=describe([body]))}).values()
        document = openapi_document(replace(model, routes=tuple(routes), exchanges=tuple(exchanges)))
        content = document["paths"]["/mail"]["post"]["requestBody"]["content"][media_type]
        styles = {name: how.get("style") for name, how in content["encoding"].items() if name != "scan"}
        assert styles == {"user": "deepObject", "tags": "form", "rows": "deepObject"}
    assert content["schema"]["properties"]["scan"] == {"type": "string", "format": "binary"}
