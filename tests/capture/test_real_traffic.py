"""From a HAR file to the wire: what real clients and servers do."""

import base64
import gzip
import zlib

import pytest
from capture.hars import LISTING, ORIGIN, entry, har, posting, read, read_bytes
from cli.commands import run
from serve.sites import BASE, connect, refusal

import tracetwin
from tracetwin.capture import encode_capture, scrub
from tracetwin.capture.cookies import split_cookies
from tracetwin.values.data import UNKNOWN

FORM = "application/x-www-form-urlencoded"


@pytest.fixture
def twin(tmp_path):
    def twin(*entries):
        for second, recorded in enumerate(entries):
            recorded["startedDateTime"] = f"2026-03-02T09:00:{second:02}Z"
        (tmp_path / "app.har").write_text(har(*entries))
        tracetwin.build(tmp_path / "app.har").save(tmp_path / "app.twin")
        return tracetwin.load(tmp_path / "app.twin")

    return twin


def in_base64(raw):
    return {"text": base64.b64encode(raw).decode(), "encoding": "base64"}


def test_repeated_parameters_keep_their_order(twin):
    client = connect(
        twin(
            entry("GET /route?stop=quay&stop=mill&by=cart", {"minutes": 7}),
            entry("GET /route?stop=mill&stop=quay&by=cart", {"minutes": 9}),
        )
    )
    assert client.get("/route?by=cart&stop=quay&stop=mill").json() == {"minutes": 7}
    assert client.get("/route?stop=mill&by=cart&stop=quay").json() == {"minutes": 9}


def test_query_bytes_that_are_not_utf_8_stay_apart(twin, tmp_path):
    entries = entry("GET /find?q=caf%E9", {"n": 1}), entry("GET /find?q=caf%E8", {"n": 2})
    client = connect(twin(*entries))
    assert [client.get(f"/find?q=caf%{byte}").json() for byte in ("E9", "E8")] == [{"n": 1}, {"n": 2}]
    assert refusal(client.get("/find?q=caf%25E9"))[0] == 501
    assert read(tmp_path, *entries).exchanges[0].call.target == "/find?q=caf%E9"


@pytest.mark.parametrize("level", [1, 4, 6, 9])
@pytest.mark.parametrize("window", [15, 9, -15])
def test_an_answer_is_inflated_however_it_was_deflated(tmp_path, level, window):
    packed = in_base64(zlib.compress(b'{"a": 1}', level, window))
    deflated = entry(answer={}, headers={"Content-Encoding": "deflate"}, **packed)
    assert read(tmp_path, deflated).exchanges[0].answer.body == {"a": 1}


def test_a_compressed_request_is_read(tmp_path):
    posted = posting(mimeType="application/json", **in_base64(gzip.compress(b'{"a": 1}')))
    assert read(tmp_path, posted).exchanges[0].call.body == {"a": 1}


@pytest.mark.parametrize(
    ("content_type", "text"),
    [
        ("application/x-ndjson", '{"a": 1.50}\n'),
        ("application/x-ndjson", '{"a": 1}\r\n{"a": "é"}'),
        ("application/jsonl", "[1, 2]\n"),
        ("application/stream+json", '{"a": 1}\n{"a": 2}\n'),
        ("application/json", '{"a": 1}\n{"a": 2}\n'),
    ],
)
def test_json_lines_come_back_byte_for_byte(twin, content_type, text):
    response = connect(twin(entry("GET /events", mimeType=content_type, text=text))).get("/events")
    assert (response.content, response.headers["content-type"]) == (text.encode(), content_type)


@pytest.mark.parametrize(
    ("name", "value", "size", "form"),
    [
        ("user%5Bname%5D", "Zo%C3%AB+B", -1, {"user": {"name": "Zoë B"}}),
        ("name", "Ann+B", 10, {"name": "Ann B"}),
        ("name", "C++", 12, {"name": "C++"}),
        ("name", "C++", -1, {"name": "C++"}),
        ("name", "50% off", -1, {"name": "50% off"}),
        ("name", "a%20b", 12, {"name": "a%20b"}),
    ],
)
def test_form_parameters_are_decoded_once(tmp_path, name, value, size, form):
    posted = posting(mimeType=FORM, params=[{"name": name, "value": value}])
    posted["request"]["bodySize"] = size
    assert read(tmp_path, posted).exchanges[0].call.body == form


@pytest.mark.parametrize(
    ("written", "body"),
    [
        ("0.10000000000000001", [0.1]),
        ("0.10000000000000000555", [0.1]),
        ("0.10000000000000002", [0.10000000000000002]),
        ("0.100000000000000001", UNKNOWN),
    ],
)
def test_a_double_may_be_printed_to_any_precision(tmp_path, written, body):
    scale = entry("GET /scale", mimeType="application/json", text=f"[{written}]", at=1)
    assert read(tmp_path, LISTING, scale).exchanges[1].answer.body == body


def tools(method="PUT", slash=""):
    """A list, and two updates with the reads that confirm them."""
    rows = [{"id": 1, "name": "rake"}, {"id": 2, "name": "hoe"}]
    entries = [entry(f"GET /tools{slash}", rows)]
    for id, name in ((1, "adze"), (2, "rasp")):
        row = {"id": id, "name": name}
        entries += [
            entry(f"{method} /tools/{id}{slash}", row, sent={"name": name}),
            entry(f"GET /tools/{id}{slash}", row),
        ]
    return entries


def moved(line, status, location, **more):
    return entry(
        line, status=status, headers={"Location": location}, mimeType="text/html", text="<a>Moved</a>", **more
    )


@pytest.mark.parametrize("method", ["MERGE", "UPSERT"])
def test_an_unusual_method_may_write(twin, method):
    episode = twin(*tools(method)).episode()
    assert episode.request(method, "/tools/1", {"name": "saw"}).status == 200
    assert episode.request("GET", "/tools/1").body == {"id": 1, "name": "saw"}


def test_a_missing_slash_is_redirected_on_every_route_and_is_no_tool(twin):
    redirects = moved("GET /tools", 301, f"{ORIGIN}/tools/"), moved("PUT /tools/1", 307, "/tools/1/", sent={})
    shed = twin(*redirects, *tools(slash="/"))
    client = connect(shed)
    read, write = client.get("/tools/2?a=1"), client.put("/tools/2", json={"name": "saw"})
    assert (read.status_code, read.headers["location"]) == (301, f"{BASE}/tools/2/?a=1")
    assert (write.status_code, write.headers["location"]) == (307, "/tools/2/")
    assert client.get("/tools/2/").json()["name"] == "hoe"
    assert refusal(client.get("/elsewhere")) == (501, "no-route")
    assert [tool.name for tool in shed.tools] == ["get_tools", "get_tools_by_id", "put_tools_by_id"]


def test_a_route_that_has_moved_sends_every_call_on(twin):
    redirects = (moved(f"PUT /old/gear/{id}", 308, f"/tools/{id}", sent={}) for id in (1, 2))
    answer = twin(*tools(), *redirects).episode().request("PUT", "/old/gear/9", {"name": "saw"})
    assert (answer.status, answer.headers) == (308, {"location": "/tools/9"})


def test_a_temporary_redirect_is_only_repeated(twin):
    client = connect(twin(moved("GET /latest/1", 302, "/builds/1"), *tools()))
    assert client.get("/latest/1").headers["location"] == "/builds/1"
    assert refusal(client.get("/latest/2"))[0] == 501


def variants():
    return (
        entry("GET /stock", {"rakes": 2}, asking={"Accept": "application/json"}),
        entry("GET /stock", asking={"Accept": "text/csv"}, mimeType="text/csv", text="rakes\n2\n"),
        entry("GET /plan", ["north"], asking={"Shed-Version": "1"}),
        entry("GET /plan", {"beds": ["north"]}, asking={"Shed-Version": "2"}),
    )


def test_a_header_may_choose_the_answer(twin):
    client = connect(twin(*variants()))
    assert client.get("/stock").json() == {"rakes": 2}
    assert client.get("/stock", headers={"Accept": "text/csv, */*;q=0.1"}).text == "rakes\n2\n"
    answers = [client.get("/plan", headers={"Shed-Version": version}) for version in "1213"]
    assert [answer.json() for answer in answers[:3]] == [["north"], {"beds": ["north"]}, ["north"]]
    assert refusal(answers[3]) == (501, "not-recorded")


def test_a_header_that_is_new_on_every_call_chooses_nothing(tmp_path):
    reads = (entry("GET /time", {"now": now}, asking={"X-Request-Id": str(now)}) for now in range(3))
    assert [exchange.call.headers for exchange in read(tmp_path, *reads).exchanges] == [{}] * 3


def test_a_saved_capture_keeps_its_redirects_and_choosing_headers(tmp_path):
    [capture] = scrub([read(tmp_path, moved("GET /tools", 301, "/tools/"), *variants())])
    assert capture.slash_redirects and capture.exchanges[-1].call.headers == {"shed-version": "2"}
    assert read_bytes(tmp_path, encode_capture(capture)) == capture


def test_each_origin_can_have_a_twin(capsys, tmp_path):
    (path := tmp_path / "app.har").write_text(har(*tools(), entry("GET http://mail.example:81/inbox", [])))
    printed = run(capsys, "build", path, "-o", tmp_path / "app.twin").out
    assert "http://mail.example:81" in printed and "--each-origin" in printed
    run(capsys, "build", path, "--each-origin", "-o", tmp_path / "twins")
    assert (
        tracetwin.load(tmp_path / "twins/mail.example-81.twin").episode().request("GET", "/inbox").body == []
    )
    assert tracetwin.load(tmp_path / "twins/app.example.twin").episode().request("GET", "/tools").ok


def test_a_login_sets_its_cookies_with_other_values(twin):
    login = entry("POST /login", {"ok": True}, sent={"user": "ann", "password": "invented-phrase-41"})
    login["response"]["headers"] = [
        {
            "name": "Set-Cookie",
            "value": "sid=k3J9x0Qm7Zp2Lw8V; Expires=Wed, 04 Mar 2026 10:00:00 GMT; Path=/",
        },
        {"name": "Set-Cookie", "value": "who=ann.lee; Domain=app.example; Secure; HttpOnly"},
    ]
    episode = twin(login, entry("GET /me", {"name": "ann.lee"}, headers={"Set-Cookie": "seen=1"})).episode()
    answer = episode.request("POST", "/login", {"user": "ann", "password": "another"})
    sid, who = split_cookies(answer.headers["set-cookie"])
    assert sid.startswith("sid=") and sid.endswith("; Path=/") and "k3J9" not in sid and "Expires" not in sid
    assert who.startswith("who=") and who.endswith("; HttpOnly") and "ann" not in who and "Domain" not in who
    me = episode.request("GET", "/me")
    assert (me.body, me.headers) == ({"name": "ann.lee"}, {})
