"""No client can hold the server up, or make it grow without end. The limits are made small here."""

import http.client
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from urllib.parse import urlsplit

import pytest
from sample_twins import POST, blog

from tracetwin.engine import episode as episodes
from tracetwin.serve import connection, pool, server
from tracetwin.serve.site import Site
from tracetwin.values.limits import KIB, MIB

GET = b"GET /posts/1 HTTP/1.1\r\nhost: localhost\r\n\r\n"
UPLOAD = b"POST /posts HTTP/1.1\r\nhost: localhost\r\ncontent-length: 1000000\r\n\r\n"


class Served:
    def __init__(self, stack):
        self.episode, self._stack = blog().episode(), stack
        url = urlsplit(stack.enter_context(server.serving_in_background(Site.of(self.episode))))
        self._address = url.hostname, url.port

    def connect(self, sent=b""):
        client = self._stack.enter_context(socket.create_connection(self._address, timeout=20))
        client.sendall(sent)
        return client

    def request(self, method, path, body=None):
        with closing(http.client.HTTPConnection(*self._address, timeout=20)) as client:
            client.request(method, path, body and json.dumps(body), {"content-type": "application/json"})
            response = client.getresponse()
            return response.status, json.load(response)


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda: Served(stack)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "MAX_STALL_SECONDS", 0.3)
    monkeypatch.setattr(server, "_SWEEP_SECONDS", 0.02)


def read_to_end(client):
    received = b""
    with suppress(ConnectionError):
        while chunk := client.recv(MIB):
            received += chunk
    return received


def test_stalled_clients_are_dropped_and_an_idle_one_is_kept(serve, impatient):
    served = serve()
    idle = served.connect(GET)
    assert idle.recv(4096).startswith(b"HTTP/1.1 200")
    stalled = [served.connect(sent) for sent in (b"", b"\r\n", GET[:20], UPLOAD + b"{")]
    assert [read_to_end(client) for client in stalled] == [b""] * 4
    idle.sendall(GET)
    assert idle.recv(4096).startswith(b"HTTP/1.1 200")


def test_a_byte_now_and_then_buys_no_time(serve, impatient):
    client = serve().connect(UPLOAD)
    with pytest.raises(ConnectionError):
        for _ in range(400):
            client.sendall(b" ")
            time.sleep(0.05)


def test_at_the_limit_of_connections_the_quietest_makes_room(serve, monkeypatch):
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 70)
    served = serve()
    silent = [served.connect() for _ in range(100)]
    assert served.request("GET", "/posts/1")[0] == 200
    silent[0].settimeout(5)
    assert read_to_end(silent[0]) == b""


def test_unfinished_uploads_share_one_limit(serve, monkeypatch):
    monkeypatch.setattr(pool, "MAX_BUFFERED_BYTES", 100 * KIB)
    served = serve()
    first = served.connect(UPLOAD + b" " * 60 * KIB)
    served.request("GET", "/posts/1")
    second = served.connect(UPLOAD + b" " * 60 * KIB)
    first.settimeout(5)
    assert read_to_end(first) == b""
    second.sendall(b" " * (1_000_000 - 60 * KIB))
    assert second.recv(4096).startswith(b"HTTP/1.1 ")


def test_a_client_that_does_not_read_is_not_answered_until_it_does(serve):
    served = serve()
    served.episode.request("PATCH", "/posts/1", {"title": "a" * MIB})
    client = served.connect(GET * 60)
    client.shutdown(socket.SHUT_WR)
    for _ in range(10):  # each gives the pipeline a turn
        assert served.request("GET", "/posts/2")[0] == 200
    assert len(served.episode.log) < 40
    assert client.makefile("rb").read().count(b"HTTP/1.1 200") == 60


def test_a_client_that_never_reads_is_dropped(serve, impatient):
    served = serve()
    served.episode.request("PATCH", "/posts/1", {"title": "a" * MIB})
    client = served.connect(GET * 60)
    with pytest.raises(ConnectionError):
        for _ in range(400):
            client.sendall(GET)
            time.sleep(0.05)


@pytest.mark.parametrize(("views", "status", "ids"), [([1] * 50_000, 501, [7]), (4, 201, [7, 8])])
def test_a_large_body_holds_up_no_other_call(serve, monkeypatch, views, status, ids):
    served, started, go_on, respond = serve(), threading.Event(), threading.Event(), episodes.respond

    def slowly(model, state, call, *rest):
        if len(call.body["title"]) > KIB:
            started.set()
            assert go_on.wait(20)
        return respond(model, state, call, *rest)

    monkeypatch.setattr(episodes, "respond", slowly)
    with ThreadPoolExecutor(1) as threads:
        large = threads.submit(served.request, "POST", "/posts", POST | {"title": "a" * MIB, "views": views})
        assert started.wait(20)
        assert served.request("POST", "/posts", POST) == (201, POST | {"id": 7})
        go_on.set()
        assert large.result()[0] == status
    assert [change["id"] for change in served.episode.diff()] == ids
    assert [entry["status"] for entry in served.episode.log] == [201, status]
