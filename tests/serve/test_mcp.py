import base64
import io
import json

import pytest
from sample_twins import POST, blog, notes
from serve.sites import connect
from surfaces import rpc

from tracetwin.serve import stdio, tool_results
from tracetwin.serve.mcp import NEW_REVISION, OLD_REVISIONS, Mcp


def call(client, name, **arguments):
    return rpc(client, "/mcp", "tools/call", {"name": name, "arguments": arguments})


def new_style(method, params=None, *, revision=NEW_REVISION, meta=None, **headers):
    meta = meta or {
        "io.modelcontextprotocol/protocolVersion": revision,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    sent = {"mcp-protocol-version": revision, "mcp-method": method}
    sent |= {f"mcp-{name}": value for name, value in headers.items()}
    message = {"jsonrpc": "2.0", "id": "a", "method": method, "params": (params or {}) | {"_meta": meta}}
    return connect().post("/mcp", json=message, headers=sent)


@pytest.mark.parametrize("asked", [*OLD_REVISIONS, "1999-01-01", {}])
def test_initialize_agrees_on_a_revision(asked):
    result = rpc(connect(name="blog"), "/mcp", "initialize", {"protocolVersion": asked})["result"]
    assert result["protocolVersion"] == (asked if asked in OLD_REVISIONS else "2025-11-25")
    assert (result["capabilities"], result["serverInfo"]["name"]) == ({"tools": {}}, "blog")


def test_tools_carry_closed_schemas_and_hints():
    tools = {tool["name"]: tool for tool in rpc(connect(), "/mcp", "tools/list")["result"]["tools"]}
    assert tools.keys() == {tool.name for tool in blog().tools}
    assert all(tool["inputSchema"]["additionalProperties"] is False for tool in tools.values())
    hints = [
        [tools[name]["annotations"][f"{hint}Hint"] for hint in ("readOnly", "destructive", "idempotent")]
        for name in ("get_posts", "post_posts", "delete_posts_by_id")
    ]
    assert hints == [[True, False, True], [False, False, False], [False, True, True]]


def test_a_result_is_structured_and_repeated_as_text():
    result = call(connect(), "post_posts", body=POST)["result"]
    content = result["structuredContent"]
    assert json.loads(result["content"][0]["text"]) == content
    assert (content["status"], content["body"]) == (201, POST | {"id": 7})
    assert content["state"].items() >= {"source": "state", "view": "create", "id": 7}.items()


def test_the_applications_error_is_an_answer_and_a_refusal_is_a_tool_error():
    missing = call(connect(), "get_posts_by_id", id=999)["result"]
    assert (missing["isError"], missing["structuredContent"]["status"]) == (False, 404)
    for result, code in [
        (call(connect(), "get_posts_by_id")["result"], "bad-arguments"),
        (call(connect(notes()), "post_mail")["result"], "write-withheld"),
    ]:
        assert (result["isError"], result["structuredContent"]["error"]["code"]) == (True, code)


def test_an_unknown_tool_is_a_protocol_error_that_names_the_nearest():
    error = call(connect(), "get_post")["error"]
    assert error["code"] == -32602
    assert "get_posts" in error["message"]


@pytest.mark.parametrize("value", ['"\\ud800"', "NaN", "0.10000000000000000001", "[" * 200 + "]" * 200])
def test_a_value_that_cannot_be_kept_is_refused_under_the_calls_id(value):
    params = f'{{"name":"post_posts","arguments":{{"body":{{"title":{value}}}}}}}'
    reply = connect().post(
        "/mcp", content=f'{{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{params}}}'
    )
    assert reply.json()["id"] == 4
    assert reply.json()["result"]["structuredContent"]["error"]["code"] == "body-unusable"


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("{", -32700),
        ("[]", -32600),
        ('{"id":1,"method":"ping"}', -32600),
        ('{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600),
        ('{"jsonrpc":"2.0","id":1,"method":"ping","params":3}', -32602),
        ('{"jsonrpc":"2.0","id":1,"method":"prompts/list"}', -32601),
    ],
)
def test_a_malformed_message_gets_its_error(body, code):
    reply = connect().post("/mcp", content=body).json()
    assert reply["error"]["code"] == code
    assert reply.get("id", "left out") == (1 if '"id":1' in body else "left out")


def test_notifications_batches_and_other_methods():
    client = connect()
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert client.post("/mcp", json=notification).status_code == 202
    batch = client.post("/mcp", json=[notification, {"jsonrpc": "2.0", "id": 1, "method": "ping"}])
    assert batch.json() == [{"jsonrpc": "2.0", "id": 1, "result": {}}]
    assert client.get("/mcp").status_code == client.delete("/mcp").status_code == 405


def test_the_new_revision_needs_no_opening():
    listed = new_style("tools/list").json()["result"]
    assert (listed["resultType"], listed["ttlMs"], listed["cacheScope"]) == ("complete", 0, "private")
    name = f"=?base64?{base64.b64encode(b'get_posts').decode()}?="
    assert new_style("tools/call", {"name": "get_posts"}, name=name).json()["result"]["isError"] is False


def test_every_revision_that_is_spoken_is_listed():
    listed = new_style("server/discover").json()["result"]["supportedVersions"]
    assert sorted(listed) == [*OLD_REVISIONS, NEW_REVISION]
    assert new_style("tools/list", revision="2031-01-01").json()["error"]["data"]["supported"] == listed
    assert all(new_style("tools/list", revision=revision).json()["result"]["tools"] for revision in listed)


def test_the_event_stream_of_the_oldest_revision_is_not_offered():
    response = connect().get("/mcp", headers={"accept": "text/event-stream"})
    assert (response.status_code, response.headers["allow"]) == (405, "POST")


def test_the_new_revision_checks_its_envelope():
    responses = [
        new_style("tools/list", meta={"other": 1}),
        new_style("tools/call", {"name": "get_posts"}, name="get_comments"),
        new_style("tools/call", {"name": "get_posts"}),
        new_style("tools/list", revision="2031-01-01"),
        new_style("ping"),
    ]
    assert [(each.status_code, each.json()["error"]["code"]) for each in responses] == [
        (400, -32602),
        (400, -32020),
        (400, -32020),
        (400, -32022),
        (404, -32601),
    ]


def test_past_the_discovery_budget_the_error_says_how_to_choose(monkeypatch):
    monkeypatch.setattr(tool_results, "DISCOVERY_BUDGET_BYTES", 2048)
    client = connect()
    assert "--tools" in rpc(client, "/mcp", "tools/list")["error"]["message"]
    assert client.get("/posts").status_code == 200


def test_stdio_goes_on_after_bad_and_oversized_lines(monkeypatch):
    monkeypatch.setattr(stdio, "MAX_REQUEST_BYTES", 100)
    lines = [b"nonsense", b"", b"x" * 500, b'{"jsonrpc":"2.0","id":1,"method":"ping"}']
    episode, replies = blog().episode(), io.BytesIO()
    stdio.serve_lines(Mcp("blog", episode._tools), episode, io.BytesIO(b"\n".join(lines)), replies)
    unread, oversized, pong = map(json.loads, replies.getvalue().splitlines())
    assert (unread["error"]["code"], oversized["error"]["code"], pong["result"]) == (-32700, -32600, {})
