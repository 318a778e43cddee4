"""What recorders write, and what is made of it."""

import base64
import gzip

import pytest
from capture.hars import LISTING, ORIGIN, entry, lines, posting, read

from tracetwin.capture import drop_cache_busters, encode_body
from tracetwin.core.errors import CaptureError
from tracetwin.values.clocks import instant_of
from tracetwin.values.data import ABSENT, UNKNOWN

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"


def b64(raw):
    return base64.b64encode(raw).decode()


@pytest.mark.parametrize(
    "content",
    [
        {"text": b64(b"[1]"), "encoding": "base64"},
        {"text": b64(gzip.compress(b"[1]")), "encoding": "base64"},
        {"text": "[1]", "encoding": "base64"},
        {"text": "[1]", "encoding": "utf-8"},
        {"text": "[1]", "mimeType": "text/html"},
        {"text": "[1]", "mimeType": "x-unknown"},
        {"text": "[1]", "size": 900},
    ],
)
def test_json_is_found_however_it_is_stored(tmp_path, content):
    recorded = entry(
        headers={"Content-Encoding": "gzip", "Content-Length": "23"}, **{"mimeType": JSON} | content
    )
    answer = read(tmp_path, recorded).exchanges[0].answer
    assert (answer.body, answer.headers) == ([1], {})


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ({"size": 900_000}, "record again"),
        ({"size": 0}, "did not keep"),
        ({"size": 900_000, "text": "", "comment": "Body discarded"}, 'exchange 1: "Body discarded"'),
        ({"size": 900_000, "text": '[{"id": 1}, {"i'}, "cut short"),
        ({"size": 2**21, "text": "x" * 2**20, "mimeType": "text/csv"}, "cut short"),
        ({"text": "[NaN]"}, "NaN is not a JSON number"),
    ],
)
def test_a_body_that_is_not_whole_is_unknown_and_counted(tmp_path, content, reason):
    capture = read(tmp_path, LISTING, entry("GET /big", **{"mimeType": JSON} | content))
    assert capture.exchanges[1].answer.body is UNKNOWN
    [(told, count)] = capture.left_out.items()
    assert reason in told and count == 1


def test_empty_and_plain_answers_are_kept(tmp_path):
    capture = read(
        tmp_path,
        LISTING,
        entry("DELETE /items/1", status=204, mimeType="x-unknown", size=-1),
        entry("HEAD /items", mimeType=JSON, headers={"Content-Length": "90"}),
        entry("PUT /tags", sent={}, mimeType="text/plain", text="ok"),
        entry("GET /items/9", status=404, mimeType="text/html", text="<h1>No</h1>"),
        entry("GET /items/8", status=400, mimeType=JSON, text="Bad id"),
    )
    assert [(each.answer.status, each.answer.body) for each in capture.exchanges[1:]] == [
        (204, ABSENT),
        (200, ABSENT),
        (200, "ok"),
        (404, "<h1>No</h1>"),
        (400, "Bad id"),
    ]
    assert capture.left_out == {}


@pytest.mark.parametrize(
    ("post_data", "body"),
    [
        ({"mimeType": FORM, "text": "a=1", "params": [{"name": "a", "value": "2"}]}, {"a": "1"}),
        (
            {"mimeType": FORM, "text": "", "params": [{"name": "a", "value": "1"}, {"name": "a"}]},
            {"a": ["1", ""]},
        ),
        ({"mimeType": FORM}, ABSENT),
        ({"mimeType": JSON, "params": [{"name": '{"a":1}', "value": ""}]}, {"a": 1}),
        ({"mimeType": JSON, "text": b64(b'{"a":1}'), "encoding": "base64"}, {"a": 1}),
    ],
)
def test_request_bodies(tmp_path, post_data, body):
    assert read(tmp_path, posting(**post_data)).exchanges[0].call.body == body


def test_json_sent_as_a_form_is_labelled_json(tmp_path):
    call = read(tmp_path, posting(mimeType=FORM, text='{"a": 1}')).exchanges[0].call
    assert (call.body, call.headers) == ({"a": 1}, {"content-type": JSON})


def test_a_request_body_that_was_not_kept_is_unknown(tmp_path):
    recorded = entry("POST /items", {"id": 1}, asking={"Content-Length": "20"})
    assert read(tmp_path, recorded).exchanges[0].call.body is UNKNOWN


def test_multipart_calls_are_equal_whatever_their_boundary(tmp_path):
    form = '--{0}\r\nContent-Disposition: form-data; name="a"\r\n\r\n1\r\n--{0}--\r\n'
    posts = [posting(mimeType=f"multipart/form-data; boundary={b}", text=form.format(b)) for b in "xy"]
    first, second = read(tmp_path, *posts).exchanges
    assert first.call == second.call and first.call.body == {"a": "1"}


@pytest.mark.parametrize("failure", [{"status": 0}, {"status": -1}, {"_failureText": "net::ERR_ABORTED"}])
def test_an_unanswered_read_is_counted_and_an_unanswered_write_is_kept(tmp_path, failure):
    failed = [
        entry("GET /items", mimeType=JSON, size=-1),
        entry("POST /items", sent={}, mimeType=JSON, size=-1),
    ]
    for each in failed:
        each["response"].update(failure)
    capture = read(tmp_path, *failed, LISTING)
    assert [(each.call.method, each.answer.status) for each in capture.exchanges] == [
        ("POST", 0),
        ("GET", 200),
    ]
    assert capture.left_out["reads that got no answer"] == 1
    assert "effect is unknown" in str(capture.left_out)


def test_an_empty_answer_that_the_page_did_not_read_is_whole(tmp_path):
    deleted = entry("DELETE /items/1", status=204)
    deleted["response"]["_failureText"] = "net::ERR_ABORTED"
    assert read(tmp_path, LISTING, deleted).exchanges[1].answer.status == 204


def test_a_304_is_a_read_only_with_a_body(tmp_path):
    asking = {"If-None-Match": '"1"'}
    capture = read(tmp_path, entry(answer=[1], status=304, asking=asking), entry(status=304, asking=asking))
    [exchange] = capture.exchanges
    assert (exchange.answer.status, exchange.answer.body, exchange.call.headers) == (200, [1], {})
    assert capture.left_out == {"304 answers without a body": 1}


def test_a_cached_copy_counts_only_as_the_first_sight(tmp_path):
    cached = LISTING | {"_fromCache": "disk"}
    capture = read(tmp_path, cached, entry("DELETE /items/1", status=204), cached)
    assert lines(capture) == ["GET /items", "DELETE /items/1"]


def test_exchanges_are_ordered_by_start_across_zones(tmp_path):
    first = entry("GET /first", [1]) | {"startedDateTime": "2026-03-02T10:59:59.1234567+02:00"}
    capture = read(tmp_path, entry("GET /last", [1], at=5), LISTING, entry("GET /tied", [1]), first)
    assert lines(capture) == ["GET /first", "GET /items", "GET /tied", "GET /last"]
    assert [each.ordinal for each in capture.exchanges] == [0, 1, 2, 3]
    assert capture.exchanges[1].ended == instant_of("2026-03-02T09:00:00.020Z")


@pytest.mark.parametrize("started", [None, 1772442000, "yesterday", {}])
def test_without_times_the_order_is_the_files(tmp_path, started):
    capture = read(tmp_path, entry("GET /a", [1], at=9), LISTING | {"startedDateTime": started}, LISTING)
    assert lines(capture)[0] == "GET /a"
    assert capture.exchanges[1].ended < instant_of("1972-01-01T00:00:00Z")
    assert "file's order" in str(capture.left_out)


def test_only_headers_with_a_meaning_are_kept(tmp_path):
    asking = {":path": "/", "Authorization": "x", "Cookie": "a=b", "X-Api-Key": "k", "If-None-Match": "*"}
    headers = {":status": "200", "Set-Cookie": "a=b", "Access-Control-Allow-Origin": "*", "Date": "today"}
    recorded = entry("PUT /a", [1], asking=asking, headers=headers | {"X-Total": 3, "Link": "<a>\r\nX: y"})
    recorded["response"]["cookies"] = [{"name": "a", "expires": "Wed, 21 Oct 2026 07:28:00 GMT"}]
    [exchange] = read(tmp_path, recorded).exchanges
    assert exchange.call.headers == {"if-none-match": "*"}
    assert exchange.answer.headers == {"x-total": "3", "link": "<a> X: y"}


def test_a_guard_line_is_stripped_and_can_be_restored(tmp_path):
    answer = read(tmp_path, entry(mimeType=JSON, text=")]}'\n[1]")).exchanges[0].answer
    assert answer.body == [1]
    assert encode_body(answer.content_type, answer.body, answer.headers) == b")]}'\n[1]"


def test_a_browsers_other_traffic_is_counted(tmp_path):
    capture = read(
        tmp_path,
        entry("GET /", mimeType="text/html", text="<html>"),
        entry("GET /old", status=302, asking={"Sec-Fetch-Dest": "document"}),
        entry("GET /app", mimeType="text/javascript", text="{ let a }"),
        entry("GET /app.js.map", {"version": 3}),
        entry("GET /favicon.ico", status=404, mimeType="text/plain", text="no"),
        entry("OPTIONS /items", status=204, asking={"Access-Control-Request-Method": "PUT"}),
        entry("GET wss://app.example/live", status=101),
        entry("GET /events", mimeType="text/event-stream", text="data: 1"),
        entry("GET data:application/json,[]", []),
        entry("GET chrome-extension://abc/a.json", []),
        entry("POST https://stats.example/hit", {}),
        entry("GET https://APP.example:443/repos/chart.js", {"id": 1}),
        LISTING,
    )
    assert (capture.origin, lines(capture)) == (ORIGIN, ["GET /repos/chart.js", "GET /items"])
    assert capture.left_out == {
        "pages": 2,
        "assets": 3,
        "preflights": 1,
        "websockets": 1,
        "event streams": 1,
        "data:, extension and other URLs that are not HTTP": 2,
        "calls to another origin, https://stats.example": 1,
    }


def test_a_submitted_form_is_kept_without_its_page(tmp_path):
    submitted = entry(
        "POST /save", asking={"Sec-Fetch-Dest": "document"}, mimeType="text/html", text="<html>"
    )
    assert read(tmp_path, LISTING, submitted).exchanges[1].answer.body is UNKNOWN


@pytest.mark.parametrize("origin", ["http://other.example:81/api/", "other.example:81"])
def test_another_origin_can_be_named(tmp_path, origin):
    capture = read(
        tmp_path, LISTING, LISTING, entry("GET http://me:pw@other.example:81/a", [1]), origin=origin
    )
    assert (capture.origin, lines(capture)) == ("http://other.example:81", ["GET /a"])


def test_an_origin_that_is_not_there_lists_those_that_are(tmp_path):
    with pytest.raises(
        CaptureError, match=r'no entry for "b.example". Origins seen: https://app.example \(1\)'
    ):
        read(tmp_path, LISTING, origin="b.example")


def test_traffic_without_usable_json_fails_and_says_why(tmp_path):
    with pytest.raises(CaptureError, match=r"no JSON API.*app.example \(2\).*pages \(1\).*did not keep"):
        read(tmp_path, entry("GET /", mimeType="text/html", text="<p>"), entry(mimeType=JSON, size=9))


def test_urls_are_escaped_and_lose_their_cache_busters(tmp_path):
    listed = entry("GET /b", [1])
    listed["request"]["queryString"] = [{"name": "page", "value": "2"}]
    capture = read(tmp_path, entry("GET /é a%2Fb?_=1772442000123&q=a+b&=#top", [1]), listed)
    assert lines(capture) == ["GET /%C3%A9%20a%2Fb?q=a+b", "GET /b?page=2"]


def test_only_parameters_that_cannot_mean_anything_are_cache_busters():
    meaningful = (("since", "1772442000123"), ("_since", "1772442000123"), ("v", "2"), ("_page", "1"))
    busters = (
        ("_", "x"),
        ("cacheBust", "a"),
        ("t", "1772442000123"),
        ("r", "0.123456789"),
        ("0.123456789", ""),
    )
    assert drop_cache_busters(busters + meaningful) == meaningful


def test_a_write_ends_when_its_answer_begins(tmp_path):
    slow = {"time": 300, "timings": {"wait": 80, "receive": 220}}
    capture = read(tmp_path, LISTING | slow, entry("DELETE /items/1", status=204, at=1) | slow)
    assert [(each.ended - each.started) // 10**6 for each in capture.exchanges] == [300, 80]


@pytest.mark.parametrize(("sent", "meant"), [("POST", "DELETE"), ("GET", "GET")])
def test_a_post_is_the_write_that_its_override_names(tmp_path, sent, meant):
    capture = read(tmp_path, entry(f"{sent} /notes/7", {}, asking={"X-HTTP-Method-Override": "delete"}))
    assert capture.exchanges[0].call.method == meant
