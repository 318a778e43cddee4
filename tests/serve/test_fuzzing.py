"""Damaged input gets an answer or a clear error. The transport lets any other exception through."""

import json
import random
from contextlib import suppress
from urllib.parse import quote

import pytest
from sample_twins import POST, blog, notes
from serve.sites import TOKEN, connect
from surfaces import rpc

import tracetwin
from tracetwin.twin.file import checksum, decode_model, encode_model
from tracetwin.twin.model import Model
from tracetwin.values.data import clone

ODD_VALUES = [
    *(None, True, 0, -1, 7, 1.5, 10**30, 1e300, float("nan")),
    *("", "7", "x", "/", "/a/*", "{", "%ff", "٣", "\ud800", "\r\n\x00", "9" * 5000),
    *(
        [],
        [[]],
        [None],
        ["a", "b"],
        {},
        {"id": 1},
        {"__proto__": 1},
        {"$": "absent"},
        {"$": "unknown"},
        {"$": []},
    ),
]
TWINS = pytest.mark.parametrize("make_twin", [blog, notes])


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damaged(value, chance):
    """A copy with one member or element removed, or replaced by an odd value or by another of its own."""
    root = [clone(value)]
    spots = list(places(root))
    (holder, key), (other, other_key) = chance.choice(spots), chance.choice(spots)
    draw = chance.random()
    if draw < 0.2 and holder is not root:
        del holder[key]
    else:
        holder[key] = clone(other[other_key] if draw < 0.4 else chance.choice(ODD_VALUES))
    return root[0]


def recorded_calls(twin):
    calls = {(each.call.method, each.call.target): each.call for each in twin._model.exchanges}
    return list(calls.values())


def play_recorded_calls(twin, episode):
    for call in recorded_calls(twin):
        assert 200 <= episode.request(call.method, call.target, call.body).status <= 501


@TWINS
def test_damaged_state_documents(make_twin):
    twin, chance, outcomes = make_twin(), random.Random(1), set()
    client = connect(twin)
    document = twin.episode().state()
    for _ in range(200):
        before = client.get("/_twin/state").json()
        params = damaged({"parts": [{"kind": "data", "data": document}]}, chance)
        message = {"jsonrpc": "2.0", "id": 1, "method": "data/add", "params": params}
        reply = client.post("/agentenv", content=json.dumps(message)).json()
        after = client.get("/_twin/state").json()
        outcomes.add("error" in reply)
        if "error" in reply:
            assert after == before
        else:
            episode = twin.episode(state=after)
            assert episode.state() == after
            play_recorded_calls(twin, episode)
    assert outcomes == {True, False}


@TWINS
def test_damaged_requests(make_twin):
    twin, chance = make_twin(), random.Random(2)
    client, calls = connect(twin), recorded_calls(twin)
    for _ in range(500):
        call, before = chance.choice(calls), client.get("/_twin/state").json()
        odd = quote(str(chance.choice(ODD_VALUES)), safe="%", errors="replace")
        target = chance.choice(
            [
                call.target,
                call.target,
                f"{call.path}/{odd}",
                f"{call.target}{odd}",
                f"{call.path}?{odd}={odd}",
            ]
        )
        body = json.dumps(damaged(call.body if isinstance(call.body, dict) else POST, chance))
        media_type = chance.choice(
            ["application/json"] * 6 + ["multipart/form-data", "text/plain;charset=hex"]
        )
        response = client.request(call.method, target, content=body, headers={"content-type": media_type})
        if not response.is_success:
            assert client.get("/_twin/state").json() == before
    state = client.get("/_twin/state").json()
    assert rpc(client, "/agentenv", "data/add", {"parts": [{"kind": "data", "data": state}]})["result"] == {}


def test_damaged_mcp_messages():
    client, chance = connect(), random.Random(3)
    meta = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
    call = {"name": "patch_posts_by_id", "arguments": {"id": 1, "body": {"views": 2}}}
    for _ in range(500):
        method = chance.choice(["tools/call"] * 4 + ["initialize", "tools/list"])
        params = call | chance.choice([{}, {}, {"_meta": meta}, {"protocolVersion": "2025-06-18"}])
        message = damaged({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, chance)
        response = client.post("/mcp", content=json.dumps(message))
        assert response.status_code == 202 or response.json()
        assert response.status_code < 500


def test_damaged_orders():
    client, chance = connect(notes()), random.Random(4)
    client.post("/notes", json={"text": "Stow"})
    client.get("/elsewhere")
    fault = {"kind": "error", "on": "x", "rate": 0.5, "times": 1, "seconds": 0, "status": 500}
    orders = [
        ("POST", "/_twin/episodes", {"seed": 1, "state": {"entities": []}, "faults": [fault]}),
        ("POST", "/_twin/replay", client.get("/_twin/log").json()),
        ("POST", "/_twin/replay", client.get("/_twin/log").json()),
        ("POST", "/_twin/clock", {"now": "2030-01-01T00:00:00Z", "advance": 1}),
        ("POST", "/_twin/restore", client.post("/_twin/snapshot").json()),
        ("PUT", "/_twin/faults", {"faults": [fault]}),
    ]
    for _ in range(500):
        client.post("/_twin/reset")
        method, path, body = chance.choice(orders)
        response = client.request(method, path, content=json.dumps(damaged(body, chance)), headers=TOKEN)
        assert response.is_success or (response.is_client_error and response.json()["detail"])
        assert client.get("/_twin/log").is_success


@TWINS
def test_a_changed_or_cut_twin_file_is_rejected(make_twin):
    chance, content = random.Random(5), encode_model(make_twin()._model)
    document = json.loads(content)
    assert encode_model(decode_model(content.replace(b"\n", b"\r\n"))) == content
    for _ in range(60):
        changed = json.dumps(damaged(document, chance))
        with pytest.raises(tracetwin.TwinFileError):
            decode_model(content[: chance.randrange(len(content) - 1)])
        if changed != json.dumps(document):
            with pytest.raises(tracetwin.TwinFileError):
                decode_model(changed.encode())


@TWINS
def test_a_damaged_twin_file_with_a_fitting_checksum_loads_or_is_rejected(make_twin):
    chance, document, outcomes = random.Random(6), json.loads(encode_model(make_twin()._model)), set()
    for _ in range(100):
        section = chance.choice(sorted(document))
        changed = document | {section: damaged(document[section], chance)}
        with suppress(UnicodeEncodeError):
            changed["checksum"] = checksum(changed)
        try:
            outcomes.add(type(decode_model(json.dumps(changed).encode())))
        except tracetwin.TwinFileError as error:
            outcomes.add(type(error))
    assert outcomes == {Model, tracetwin.TwinFileError}
