import gzip
import http.client
import json
import re
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from cli.commands import run
from live.library import TOKEN, running, send
from live.recordings import LOOK, careful, proxying, record

import tracetwin
from tracetwin.capture import read_capture
from tracetwin.live.coach import Coach
from tracetwin.live.proxy import recording
from tracetwin.live.upstream import Upstream
from tracetwin.live.wire import Request


@pytest.fixture
def proxy(library, tmp_path):
    with proxying(library.url, tmp_path / "app.har") as proxy:
        yield proxy


def entries(path):
    return json.loads(path.read_text())["log"]["entries"]


@contextmanager
def recording_command(library, path, *options, **process_options):
    command = [sys.executable, "-m", "tracetwin", "record", library.url, "-o", path, "--port", "0"]
    with subprocess.Popen(
        [*command, *options], stdout=subprocess.PIPE, text=True, **process_options
    ) as process:
        try:
            yield process, re.search(r"at (\S+)", process.stdout.readline())[1]
        finally:
            process.kill()


def test_a_recording_builds_a_twin(tmp_path):
    episode = tracetwin.build(record(tmp_path / "app.har", careful(6, "Oars", "Sails"))).episode()
    created = episode.request("POST", "/books", {"title": "Knots", "status": "draft", "authorId": 1})
    assert (created.status, created.body["title"]) == (201, "Knots")


@pytest.mark.parametrize("chunked", [False, True])
def test_bytes_pass_unchanged(library, proxy, chunked):
    content = bytes(range(256))
    library.meddle = lambda heard: (418, heard.body, {"Content-Type": "application/x-raw", "X-Tea": "green"})
    reply = send(proxy.url, "PUT /a%2Fb?x=1+2&x=%7e", iter([content]) if chunked else content, {"X-Cup": "2"})
    assert (reply.status, reply.headers["X-Tea"], reply.content) == (418, "green", content)
    assert (library.heard[0].target, library.heard[0].headers["X-Cup"]) == ("/a%2Fb?x=1+2&x=%7e", "2")


def test_links_and_cookies_stay_on_the_proxy_and_the_file_keeps_the_applications(library, proxy):
    links = {"self": f"{library.url}/books", "other": f"{library.url}0/books"}
    headers = {
        "Location": f"{library.url}/books/1",
        "Set-Cookie": "sid=1; Domain=app.example; Secure; Path=/",
    }
    library.meddle = lambda heard: (201, links, headers)
    reply = send(proxy.url, "POST /books", {"like": f"{proxy.url}/books/2"}, {"Origin": proxy.url})
    assert json.loads(reply.content) == links | {"self": f"{proxy.url}/books"}
    assert (reply.headers["Location"], reply.headers["Set-Cookie"]) == (
        f"{proxy.url}/books/1",
        "sid=1; Path=/",
    )
    assert library.heard[0].body == {"like": f"{library.url}/books/2"}
    assert library.heard[0].headers["Origin"] == library.url
    assert json.loads(entries(proxy.har.path)[0]["response"]["content"]["text"]) == links


def test_an_answer_that_was_compressed_unasked_is_recorded_plain(library, proxy):
    library.meddle = lambda heard: (200, gzip.compress(b'{"a":1}'), {"Content-Encoding": "gzip"})
    assert send(proxy.url, "GET /a").content == b'{"a":1}'
    assert entries(proxy.har.path)[0]["response"]["content"]["text"] == '{"a":1}'


def test_credentials_reach_the_application_and_not_the_file(library, proxy):
    secrets = [TOKEN.split()[1], "c00k1eV4lue9x8y7z6w5", "q9Zr7LmN3vB8xK2pT5wY", "hunter2-x91"]
    library.meddle = lambda heard: (200, {"echo": secrets[0]})
    headers = {"Authorization": TOKEN, "Cookie": f"session={secrets[1]}"}
    send(proxy.url, f"POST /login?api_key={secrets[2]}", {"password": secrets[3]}, headers)
    assert all(secret in str(library.heard) for secret in secrets)
    assert [secret for secret in secrets if secret in proxy.har.path.read_text()] == []


def test_parallel_calls_are_all_recorded(proxy):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda line: send(proxy.url, line), LOOK * 4))
    assert len(entries(proxy.har.path)) == len(LOOK) * 4


@pytest.mark.parametrize(
    ("line", "headers", "status"),
    [
        ("GET /books", {"Host": "rebound.example"}, 403),
        ("GET {url}/books", {}, 400),
        ("POST /books", {"Content-Length": "-4"}, 400),
        ("POST /books", {"Content-Length": "9" * 12}, 413),
    ],
)
def test_a_bad_request_is_not_passed_on(library, proxy, line, headers, status):
    assert send(proxy.url, line.format(url=library.url), None, headers).status == status
    assert library.heard == []


@contextmanager
def raw_application(converse):
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def serve():
            with listener.accept()[0] as connection:
                connection.recv(65536)
                converse(connection)

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.join(10)


def test_a_write_that_was_not_answered_is_recorded_as_such(tmp_path):
    with raw_application(lambda connection: None) as url, proxying(url, tmp_path / "a.har") as proxy:
        assert send(proxy.url, "DELETE /books/1").status == 502
    assert [entry["response"]["status"] for entry in entries(tmp_path / "a.har")] == [0]


def test_an_early_hint_is_not_taken_for_the_answer(tmp_path):
    hint = b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>; rel=preload\r\n\r\n"
    answer = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n[]"
    with (
        raw_application(lambda c: c.sendall(hint + answer)) as url,
        proxying(url, tmp_path / "a.har") as proxy,
    ):
        assert send(proxy.url, "GET /books").content == b"[]"
    assert [entry["response"]["status"] for entry in entries(tmp_path / "a.har")] == [200]


@pytest.mark.parametrize(
    ("asked", "head"),
    [
        ("", "200 OK\r\nContent-Type: text/event-stream"),
        ("", "200 OK\r\nContent-Type: application/x-ndjson"),
        (
            "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Key: a\r\n",
            "101 Switching\r\nUpgrade: websocket",
        ),
    ],
)
def test_a_stream_arrives_before_it_ends(tmp_path, asked, head):
    arrived = threading.Event()

    def converse(connection):
        connection.sendall(f"HTTP/1.1 {head}\r\n\r\nfirst".encode())
        arrived.wait(10)

    with raw_application(converse) as url, proxying(url, tmp_path / "a.har") as proxy:
        with socket.create_connection(proxy.server_address, 5) as client:
            client.sendall(f"GET /events HTTP/1.1\r\nHost: localhost\r\n{asked}\r\n".encode())
            received = b""
            while b"first" not in received and (chunk := client.recv(4096)):
                received += chunk
        arrived.set()
    assert b"first" in received


def test_a_websocket_passes_both_ways(tmp_path):
    def converse(connection):
        connection.sendall(b"HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\n\r\n")
        connection.sendall(connection.recv(64).upper())

    asked = b"GET /ws HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nSec-WebSocket-Key: a\r\n\r\n"
    with (
        raw_application(converse) as url,
        recording(url, tmp_path / "a.har") as proxy,
        socket.create_connection(proxy.server_address, 5) as client,
    ):
        client.sendall(asked)
        assert client.recv(4096).startswith(b"HTTP/1.1 101")
        client.sendall(b"ping")
        assert client.recv(64) == b"PING"


def test_a_stream_is_recorded_whole_and_its_links_are_changed_across_pieces(tmp_path):
    def converse(connection):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: application/x-ndjson\r\n")
        connection.sendall(b"Transfer-Encoding: chunked\r\n\r\n")
        for byte in lines(url, url):
            connection.sendall(b"1\r\n%c\r\n" % byte)
        connection.sendall(b"0\r\n\r\n")

    def lines(origin, other):
        return f'{{"self": "{origin}/a"}}\n{{"other": "{other}0"}}\n'.encode()

    with raw_application(converse) as url, recording(url, tmp_path / "a.har") as proxy:
        assert send(proxy.url, "GET /watch").content == lines(proxy.url, url)
    assert read_capture(tmp_path / "a.har").exchanges[0].answer.body.encode() == lines(url, url)


def test_a_stream_that_breaks_off_is_neither_passed_on_nor_recorded_as_whole(tmp_path):
    answer = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\n[1]\r\n"
    with (
        raw_application(lambda connection: connection.sendall(answer)) as url,
        recording(url, tmp_path / "a.har") as proxy,
        pytest.raises(http.client.IncompleteRead),
    ):
        send(proxy.url, "GET /watch")
    assert "text" not in entries(tmp_path / "a.har")[0]["response"]["content"]


def test_two_slashes_stay_and_the_headers_that_connection_names_do_not(tmp_path):
    answer = b"HTTP/1.1 200 OK\r\nConnection: X-Hop\r\nX-Hop: 1\r\nContent-Length: 2\r\n\r\n[]"
    with raw_application(lambda c: c.sendall(answer)) as url, recording(url, tmp_path / "a.har") as proxy:
        reply = send(proxy.url, "GET //a", None, {"Connection": "keep-alive, X-Mine", "X-Mine": "1"})
    [request] = (entry["request"] for entry in entries(tmp_path / "a.har"))
    assert request["url"] == f"{url}//a"
    assert "X-Mine" not in str(request) and "X-Hop" not in reply.headers


@pytest.mark.parametrize("encoding", ["gzip", "br"])
def test_a_compressed_request_hides_no_secret_in_the_file(library, proxy, encoding):
    library.meddle = lambda heard: (200, {})
    packed = gzip.compress(b'{"password": "hunter2-x91"}')
    send(proxy.url, "POST /login", packed, {"Content-Encoding": encoding, "Content-Type": "text/plain"})
    text = entries(proxy.har.path)[0]["request"]["postData"].get("text", "")
    assert library.heard[0].body == packed
    assert ("password" in text, "hunter2" in text, bool(text)) == (
        encoding == "gzip",
        False,
        encoding == "gzip",
    )


@pytest.mark.skipif(not shutil.which("openssl"), reason="it makes the certificate")
def test_an_https_application_is_recorded_if_its_certificate_is_trusted(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=library -days 1"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with running(tls) as library:
        with proxying(library.url, tmp_path / "a.har") as proxy:
            assert b"not trusted" in send(proxy.url, "GET /books").content
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with proxying(library.url, tmp_path / "a.har") as proxy:
            assert send(proxy.url, "GET /books").status == 200


def test_the_coach_tells_of_a_write_when_its_standing_changes(proxy):
    told = []
    coach = Coach(proxy.har, lambda model, verdict: told.append((verdict.tool, verdict.served)))
    for line in [*LOOK, "DELETE /books/2", None, "GET /books/2", None, "GET /books", None]:
        send(proxy.url, line) if line else coach.review()
    assert told == [("delete_books_by_id", False), ("delete_books_by_id", True)]


def test_a_killed_recorder_loses_no_finished_exchange(library, tmp_path):
    with recording_command(library, tmp_path / "app.har") as (process, url):
        for line in LOOK:
            send(url, line)
        process.kill()
    assert len(entries(tmp_path / "app.har")) == len(LOOK)


def test_an_interrupted_recorder_says_what_to_record_next(library, tmp_path):
    with recording_command(library, tmp_path / "app.har") as (process, url):
        for line in [*LOOK, "DELETE /books/2"]:
            send(url, line)
        process.send_signal(signal.SIGINT)
        printed = process.stdout.read()
        assert process.wait() == 0
    assert "204 DELETE /books/2" in printed
    assert "not yet:   DELETE /books/{id}" in printed
    assert "Wrote 7 exchanges" in printed


def test_the_log_names_operations_and_no_secret_and_fields_are_added_and_kept(library, tmp_path):
    secret, har = "q9Zr7LmN3vB8xK2pT5wY", tmp_path / "app.har"
    library.meddle = lambda heard: (200, {"ssn": "078-05-1120", "token": "north"})
    with recording_command(library, har, "--scrub", "ssn", "--keep", "token") as (process, url):
        send(url, "POST /rpc", {"jsonrpc": "2.0", "id": 1, "method": "books.list"})
        send(url, "POST /", {}, {"X-Amz-Target": "Queues.ListQueues"})
        send(url, f"GET /bot{secret}/me?key={secret}")
        printed = [process.stdout.readline().strip() for _ in range(4)][1:]
    assert printed == ["200 POST /rpc books.list", "200 POST / ListQueues", "200 GET /…/me"]
    assert "078-05" not in har.read_text() and "north" in har.read_text()


def test_on_a_full_disk_the_file_stays_whole_and_the_loss_is_reported(library, tmp_path):
    resource = pytest.importorskip("resource")
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))}
    with recording_command(library, tmp_path / "a.har", stderr=subprocess.PIPE, **limited) as (process, url):
        assert [send(url, "GET /books/1").status for _ in range(8)] == [200] * 8
        process.send_signal(signal.SIGINT)
        printed, complaints = process.communicate()
    lost = 8 - len(entries(tmp_path / "a.har"))
    assert 1 < lost < 8 and f"Lost {lost} calls" in complaints
    assert process.returncode == 1 and "Wrote" not in printed


def test_a_log_that_nobody_reads_costs_no_answer(library, tmp_path):
    with recording_command(library, tmp_path / "a.har") as (process, url):
        process.stdout.readline()
        process.stdout.close()
        assert [send(url, "GET /books/1").status for _ in range(2)] == [200] * 2
    assert len(entries(tmp_path / "a.har")) == 2


def test_single_calls_are_sent_on_and_recorded(library, tmp_path):
    upstream = Upstream(library.url, tmp_path / "a.har")
    assert upstream.send(Request("GET", "/books/1", [("host", "twin.example")])).status == 200
    upstream.close()
    assert [str(exchange.call) for exchange in read_capture(tmp_path / "a.har").exchanges] == ["GET /books/1"]


def test_an_earlier_file_is_kept_under_another_name(tmp_path):
    contents = [record(tmp_path / "app.har", LOOK[:length]).read_bytes() for length in (3, 2, 1)]
    assert [(tmp_path / name).read_bytes() for name in ("app.1.har", "app.2.har", "app.har")] == contents


def test_a_recorder_that_hears_nothing_leaves_an_earlier_file_alone(library, tmp_path):
    (har := tmp_path / "app.har").write_text("earlier")
    with proxying(library.url, har):
        pass
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_bad_arguments_get_one_message(capsys, library, tmp_path):
    har, port = tmp_path / "a.har", library.url.rpartition(":")[2]
    assert "must look like" in run(capsys, "record", "localhost", "-o", har).err
    assert "s3cret" not in run(capsys, "record", f"http://ada:s3cret@127.0.0.1:{port}", "-o", har).err
    assert "Cannot write" in run(capsys, "record", library.url, "-o", tmp_path / "no" / "a.har").err
    assert "busy" in run(capsys, "record", library.url, "-o", har, "--port", port).err
