import base64
import json

import pytest
from sample_twins import POST, blog
from serve.sites import connect
from surfaces import rpc

from tracetwin.serve import data_parts
from tracetwin.serve.server import serving_in_background
from tracetwin.serve.site import Site

EMPTY = json.dumps({"entities": []})


def get(client):
    (part,) = rpc(client, "/agentenv", "data/get")["result"]["parts"]
    return part["data"]


def add(client, *parts):
    return rpc(client, "/agentenv", "data/add", {"parts": parts})


def at(uri):
    return {"kind": "file", "file": {"uri": uri}}


def test_the_card_names_the_environment_and_its_paths():
    card = connect(name="blog").get("/.well-known/agent-env.json").json()
    assert (card["name"], card["url"], card["additionalInterfaces"][0]["url"]) == (
        "blog",
        "/agentenv",
        "/mcp",
    )


def test_get_reset_and_add_make_a_round_trip():
    client = connect()
    initial = get(client)
    client.post("/posts", json=POST)
    written = get(client)
    assert rpc(client, "/agentenv", "data/reset")["result"] == {}
    assert get(client) == initial != written
    assert add(client, {"kind": "data", "data": written})["result"] == {}
    assert get(client) == written
    assert client.get("/posts/7").json()["title"] == POST["title"]


def test_several_parts_of_any_kind_make_one_state():
    client = connect()
    document = get(client)
    first, second, *rest = document["entities"]
    encoded = base64.b64encode(json.dumps({"entities": [second]}).encode()).decode()
    add(client, {"kind": "text", "text": EMPTY})
    assert get(client)["entities"] == []
    add(
        client,
        {"kind": "text", "text": json.dumps({"entities": [first]})},
        {"kind": "file", "file": {"bytes": encoded}},
        {"kind": "data", "data": document | {"entities": rest}},
    )
    assert get(client) == document


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ({"kind": "data", "data": []}, "A state document is an object"),
        ({"kind": "data", "data": {"entities": [{"type": "x", "fields": {}}]}}, "entities[0]"),
        ({"kind": "text", "text": "{"}, "not JSON"),
        ({"kind": "file", "file": {"bytes": "é"}}, "base64"),
        ({"kind": "picture"}, "A part is of the kind"),
        (at("https://files.example/state.json"), "--allow-fetch"),
    ],
)
def test_a_bad_part_changes_nothing(part, words):
    client = connect()
    before = get(client)
    error = add(client, part)["error"]
    assert (error["code"], error["data"]) == (-32000, {"code": "add_failed"})
    assert words in error["message"]
    assert get(client) == before


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("{", -32700),
        ('[{"jsonrpc":"2.0","id":1,"method":"data/get"}]', -32600),
        ('{"jsonrpc":"2.0","id":1,"method":"data/drop"}', -32601),
        ('{"jsonrpc":"2.0","id":1,"method":"data/add","params":{"parts":[]}}', -32602),
    ],
)
def test_protocol_errors_come_with_status_200(body, code):
    response = connect().post("/agentenv", content=body)
    assert (response.status_code, response.json()["error"]["code"]) == (200, code)


def test_a_document_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(data_parts, "MAX_STATE_BYTES", 10)
    assert "larger than the limit" in add(connect(), {"kind": "text", "text": EMPTY})["error"]["message"]


def test_off_loopback_files_are_read_only_from_the_named_folder(tmp_path):
    folder, outside = tmp_path / "data", tmp_path / "outside.json"
    folder.mkdir()
    for path in (folder / "in side.json", outside):
        path.write_text(EMPTY)
    (folder / "link.json").symlink_to(outside)
    confined = connect(loopback=False, open_data_plane=True, data_dir=folder)
    assert add(confined, at((folder / "in side.json").as_uri()))["result"] == {}
    for uri in (outside.as_uri(), f"{folder.as_uri()}/../outside.json", (folder / "link.json").as_uri()):
        assert "--data-dir" in add(confined, at(uri))["error"]["message"]
    assert "is not a file" in add(confined, at(folder.as_uri()))["error"]["message"]
    assert "error" in add(connect(loopback=False, open_data_plane=True), at(outside.as_uri()))
    assert add(connect(), at(outside.as_uri()))["result"] == {}


def test_a_url_is_fetched_only_from_an_allowed_origin():
    with serving_in_background(Site.of(blog().episode(state={"entities": []}))) as url:
        assert "--allow-fetch" in add(connect(), at(f"{url}/_twin/state"))["error"]["message"]
        client = connect(fetch_origins=[url])
        assert "answered 404" in add(client, at(f"{url}/_twin/nothing"))["error"]["message"]
        assert add(client, at(f"{url}/_twin/state"))["result"] == {}
    assert client.get("/posts").json() == []
