"""What an OpenAPI document or GraphQL introspection suggests, and applications in other styles."""

import json

import graphql
import pytest
from cli.commands import run
from live.recordings import record

import tracetwin
from tracetwin.capture.openapi import operations_in, read_document

VERSION_3 = """
openapi: 3.0.3
paths:
  /authors:
    get: {summary: Everyone who wrote a book.}
  /books:
    get:
      parameters:
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {$ref: "other.yaml#/Page"}
  /shelves:
    get: {}
components:
  schemas:
    Status: {type: string, enum: [draft, retired], default: draft}
"""
VERSION_2 = {
    "swagger": "2.0",
    "basePath": "/v1",
    "paths": {
        "/posts": {
            "post": {"parameters": [{"in": "body", "name": "post", "schema": {"$ref": "#/definitions/Post"}}]}
        }
    },
    "definitions": {
        "Post": {
            "required": ["title"],
            "properties": {"title": {"type": "string"}, "parent": {"$ref": "#/definitions/Post"}},
        }
    },
}


@pytest.fixture
def document(tmp_path):
    (path := tmp_path / "api.yaml").write_text(VERSION_3)
    (tmp_path / "other.yaml").write_text("Page: {name: page, in: query}")
    return path


@pytest.fixture
def explore(capsys, library, tmp_path):
    def explore(calls, *options, application=lambda library: None):
        start = record(tmp_path / "start.har", calls, application)
        application(library)
        run(capsys, "init", start, "-o", tmp_path / "twin")
        return run(capsys, "explore", tmp_path / "twin", "--url", library.url, "--rate", 5000, *options)

    return explore


def test_version_2_is_read_and_a_schema_may_hold_itself(tmp_path):
    (path := tmp_path / "api.json").write_text(json.dumps(VERSION_2))
    [operation] = operations_in(read_document(path))
    assert (operation.route.template, operation.required) == ("/v1/posts", ("/body/title",))
    assert "/body/parent/title" in operation.slots


def test_no_reference_outside_the_file_is_followed(document):
    assert [list(operation.slots) for operation in operations_in(read_document(document))] == [
        [],
        ["/query/status"],
        [],
    ]


@pytest.mark.parametrize("text", ["{", "a: [", "- 1", "openapi: 3.0.0", "\0"])
def test_another_file_is_named_in_an_error(capsys, tmp_path, text):
    (path := tmp_path / "api.yaml").write_text(text)
    outcome = run(capsys, "build", "examples/blog.har.gz", "-o", tmp_path / "a.twin", "--openapi", path)
    assert (outcome.code, "api.yaml" in outcome.err) == (1, True)


@pytest.mark.parametrize("command", ["build", "init"])
def test_a_document_describes_tools_and_serves_nothing(capsys, tmp_path, document, command):
    start = record(tmp_path / "start.har", ["GET /authors", "GET /books", "GET /books?status=draft"])
    outcome = run(capsys, command, start, "-o", tmp_path / "twin", "--openapi", document)
    assert "until an exchange confirms them: GET /shelves." in outcome.out
    twin = tracetwin.load(tmp_path / "twin")
    tools = {tool.name: tool for tool in twin.tools}
    assert tools["get_authors"].description.startswith("Everyone who wrote a book.")
    assert '"draft", "retired"' in tools["get_books"].input_schema["properties"]["status"]["description"]
    assert twin.episode().request("GET", "/shelves").refusal


def test_described_routes_and_words_are_tried(explore, library, document):
    explore(["GET /authors"], "--openapi", document, "--max-calls", 60)
    assert {"/shelves", "/books?status=retired", "/books?status=draft"} <= {
        heard.target for heard in library.heard
    }


def test_graphql_is_explored_by_its_schema_and_a_query_is_a_read(explore, library, tmp_path):
    schema = graphql.build_schema("""
        enum Status { draft published retired }
        type Book { id: ID!, title: String }
        type Query { books(status: Status): [Book], book(id: ID!): Book }
        type Mutation { clear: Boolean }
    """)

    def application(library):
        root = {
            "books": lambda _, status=None: [
                b for b in library.books.values() if status in (None, b["status"])
            ],
            "book": lambda _, id: library.books.get(int(id)),
        }

        def answer(method, target, body):
            return 200, graphql.graphql_sync(
                schema, body["query"], root, None, body.get("variables")
            ).formatted

        library.answer = answer

    explore([("POST /graphql", {"query": "query All { books { id title } }"})], application=application)
    variables = [heard.body.get("variables") for heard in library.heard]
    assert {"status": "retired"} in variables and {"id": "3"} in variables
    assert not any(heard.body["query"].startswith("mutation") for heard in library.heard)
    assert "enum Status" in (tmp_path / "twin" / "schema.graphql").read_text()


def test_bare_ids_go_into_the_body_of_a_post_that_only_reads(explore, library):
    def application(library):
        def answer(method, target, body):
            if target == "/books.list":
                return 200, {"ok": True, "keys": [f"b{id}" for id in library.books]}
            book = library.books.get(int(body["book"][1:]))
            return 200, {"ok": True, "title": book["title"]} if book else {"ok": False, "error": "not_found"}

        library.answer = answer

    calls = [
        ("POST /books.list", {}),
        ("POST /books.info", {"book": "b2"}),
        ("POST /books.delete", {"book": "b2"}),
    ]
    explore(calls, "--max-calls", 30, application=application)
    assert {"b1", "b2"} <= {heard.body.get("book") for heard in library.heard}
    assert "/books.delete" not in {heard.target for heard in library.heard}


def test_a_revision_is_bound_to_the_live_one(explore, library, tmp_path):
    def application(library):
        usual = type(library).answer.__get__(library)
        library.authors = {id: author | {"rev": id * 100} for id, author in library.authors.items()}

        def answer(method, target, body):
            if method == "PATCH" and (author := library.authors.get(int(target[9:]))):
                if body.get("rev") != author["rev"]:
                    return 409, {"error": "Stale"}
                author["rev"] += 1
            return usual(method, target, body)

        library.answer = answer

    calls = ["GET /authors", "GET /authors/1", ("PATCH /authors/1", {"name": "Ada Fen", "rev": 100})]
    explore(calls, "--reset", "true", "--max-calls", 40, application=application)
    assert sum(author["rev"] % 100 for author in library.authors.values() if "rev" in author) > 2
