"""What only a real socket shows."""

import gzip
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import httpx
import pytest
from sample_twins import POST, blog

from tracetwin import Fault
from tracetwin.serve.server import serving_in_background
from tracetwin.serve.site import Site
from tracetwin.serve.wire import Response, encode_headers
from tracetwin.values.limits import MAX_HEAD_BYTES, MAX_REQUEST_BYTES


@pytest.fixture
def episode():
    return blog().episode()


@pytest.fixture
def client(episode):
    with (
        serving_in_background(Site.of(episode)) as url,
        httpx.Client(base_url=url, trust_env=False) as client,
    ):
        yield client


def connect(client):
    address = urlsplit(str(client.base_url))
    return socket.create_connection((address.hostname, address.port), timeout=10)


def exchange_bytes(client, sent):
    with connect(client) as connection:
        connection.sendall(sent)
        return connection.recv(4096)


def test_many_clients_see_one_state(client):
    with ThreadPoolExecutor(8) as pool:
        ids = list(pool.map(lambda _: client.post("/posts", json=POST).json()["id"], range(40)))
    assert sorted(ids) == list(range(7, 47))


def test_head_leaves_the_connection_usable(client):
    assert int(client.head("/posts").headers["content-length"]) == len(client.get("/posts").content)


def test_an_oversized_chunked_body_is_refused(client, episode):
    chunks = (b" " * (MAX_REQUEST_BYTES // 8) for _ in range(10))
    assert client.post("/posts", content=chunks).status_code == 413
    assert (client.get("/posts").status_code, episode.diff()) == (200, [])


def test_bytes_that_are_not_http_get_400(client):
    assert exchange_bytes(client, b"\x16\x03\x01 nonsense\r\n\r\n").startswith(b"HTTP/1.1 400")
    assert client.get("/posts").status_code == 200


def test_endless_headers_are_refused(client):
    sent = b"GET /posts HTTP/1.1\r\nx: ".ljust(MAX_HEAD_BYTES + 1, b"a")
    assert exchange_bytes(client, sent).startswith(b"HTTP/1.1 431")
    assert client.post("/posts", json=POST | {"title": "a" * 4 * MAX_HEAD_BYTES}).status_code == 201
    assert len(client.get("/posts/7").content) > 4 * MAX_HEAD_BYTES


def test_a_client_that_waits_for_leave_or_asks_to_close_is_answered(client):
    head = b"POST /posts HTTP/1.1\r\nhost: localhost\r\ncontent-length: 2\r\nexpect: 100-continue\r\n\r\n"
    assert exchange_bytes(client, head).startswith(b"HTTP/1.1 100")
    assert client.get("/posts/1", headers={"connection": "close"}).json()["id"] == 1


def test_pipelined_requests_are_answered_in_order(client, episode):
    episode.faults = [Fault("delay", on="GET /posts/2", seconds=0.01)]
    heads = [b"GET /posts/%d HTTP/1.1\r\nhost: localhost\r\n" % id for id in (1, 2, 3, 4)]
    with connect(client) as connection:
        connection.sendall(b"\r\n".join(heads) + b"connection: close\r\n\r\n")
        answers = connection.makefile("rb").read()
    assert re.findall(rb'"id":(\d)', answers) == [b"1", b"2", b"3", b"4"]


def test_a_streamed_request_is_answered_as_a_whole_one_is(client, episode):
    answers = []
    for content in (json.dumps(POST).encode(), iter([json.dumps(POST).encode()])):
        episode.reset()
        response = client.post("/posts", content=content, headers={"content-type": "application/json"})
        del response.headers["date"]
        answers.append((response.status_code, response.headers, response.content))
    assert answers[0] == answers[1]
    assert answers[0][0] == 201


@pytest.mark.parametrize("streamed", [False, True])
def test_an_offer_of_http_2_is_declined_and_its_body_is_read(client, episode, caplog, streamed):
    offer = {"connection": "Upgrade, HTTP2-Settings", "upgrade": "h2c", "http2-settings": "AAMAAABk"}
    content, headers = json.dumps(POST).encode(), offer | {"content-type": "application/json"}
    created = client.post("/posts", content=iter([content]) if streamed else content, headers=headers)
    assert created.json() == client.get("/posts/7", headers=offer).json() == POST | {"id": 7}
    assert (len(episode.log), caplog.records) == (2, [])


def test_a_tunnel_is_refused(client):
    sent = b"CONNECT /posts HTTP/1.1\r\nhost: localhost\r\nconnection: upgrade\r\nupgrade: h2c\r\n\r\n"
    assert exchange_bytes(client, sent).startswith(b"HTTP/1.1 501")


def test_a_delayed_write_is_applied_once(client, episode):
    episode.faults = [Fault("delay", seconds=0.01)]
    assert client.post("/posts", json=POST).status_code == 201
    assert len(episode.diff()) == len(episode.log) == 1


def test_a_lost_answer_closes_the_connection_after_the_write(client, episode, caplog):
    episode.faults = [Fault("lost-answer")]
    with pytest.raises(httpx.RemoteProtocolError, match="without sending a response"):
        client.post("/posts", json=POST)
    assert client.get("/posts/7").status_code == 200
    assert not caplog.records


def test_a_delay_holds_up_no_other_call(client, episode):
    episode.faults = [Fault("delay", on="get_comments", seconds=600)]
    with pytest.raises(httpx.ReadTimeout):
        client.get("/comments", timeout=0.05)
    assert client.get("/posts").status_code == 200


def test_a_bug_is_told_apart_from_an_answer(client, episode, monkeypatch, caplog):
    monkeypatch.setattr(episode, "_send", lambda call: 1 / 0)
    response = client.get("/posts")
    assert (response.status_code, response.json()["code"]) == (500, "bug")
    assert "ZeroDivisionError" in caplog.text


def test_stored_text_cannot_add_a_header():
    response = Response(200, {"location": "/a\r\nSet-Cookie: b", "bad name": "c"})
    assert encode_headers(response) == [(b"location", b"/a  Set-Cookie: b")]


def test_a_refusal_shows_in_the_exception_of_a_client_that_hides_the_body(client):
    response = client.get("/p%C5%82ots")
    assert response.headers["tracetwin-refusal"].startswith("no-route: No recorded route matches")
    with pytest.raises(httpx.HTTPStatusError, match=r"501 Not Implemented \(tracetwin no-route: No recorded"):
        response.raise_for_status()


def test_no_answer_may_be_cached(client):
    assert {client.get(path).headers["cache-control"] for path in ("/posts", "/elsewhere")} == {"no-store"}


def test_a_method_of_the_applications_own_reaches_the_twin(client, episode):
    assert client.request("LIST", "/posts").json()["code"] == "no-route"
    assert client.get("/posts").status_code == 200
    assert [entry["method"] for entry in episode.log] == ["LIST", "GET"]


def test_a_compressed_body_is_read_within_the_limit(client):
    def post(content):
        headers = {"content-type": "application/json", "content-encoding": "gzip"}
        return client.post("/posts", content=content, headers=headers)

    assert post(gzip.compress(json.dumps(POST).encode())).json() == POST | {"id": 7}
    assert post(gzip.compress(b" " * (MAX_REQUEST_BYTES + 1), 1)).status_code == 413
    assert post(b"not gzip").json()["code"] == "encoded-body"


def test_each_cookie_has_a_line_of_its_own():
    response = Response(200, {"set-cookie": "a=1; Path=/, b=2"})
    assert encode_headers(response) == [(b"set-cookie", b"a=1; Path=/"), (b"set-cookie", b"b=2")]
