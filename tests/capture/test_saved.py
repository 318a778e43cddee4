import base64
import json

import pytest
from capture.hars import LISTING, entry, posting, read, read_bytes

from tracetwin import CaptureError
from tracetwin.capture import encode_capture, scrub
from tracetwin.values.data import UNKNOWN

TOKEN = "Zk3j9xQ2mPq81LwTa7Vb4NcR5dYe6UfH"
PNG = b"\x89PNG\xff\xfe"
ASKING = {
    "Authorization": f"Bearer {TOKEN}",
    "Cookie": "sid=1",
    "Host": "app.example",
    "Idempotency-Key": "first",
    "Referer": f"https://app.example/?t={TOKEN}",
    "X-Api-Key": "k",
    "X-Tenant": "north",
}


@pytest.fixture
def capture(tmp_path):
    [scrubbed] = scrub(
        [
            read(
                tmp_path,
                entry("GET /items?tag=a&tag=b+c", [{"id": 1, "weight": 1.0}], asking=ASKING),
                posting(mimeType="image/png", text=base64.b64encode(PNG).decode(), encoding="base64"),
                posting(mimeType="application/x-www-form-urlencoded", text="a=1&a=2&password=Autumn2031x"),
                entry("GET /logo.png", at=1, mimeType="image/png") | {"_reset": True},
                entry("GET /lost", at=2, mimeType="application/json", size=9),
                entry("GET /items", status=304, at=3, asking={"If-None-Match": '"1"'}),
                entry("DELETE /items/1", status=0, at=4),
            )
        ]
    )
    return scrubbed


def test_a_call_keeps_its_headers_but_for_credentials_and_those_of_the_connection(capture):
    headers = capture.exchanges[0].call.all_headers
    assert list(headers) == ["idempotency-key", "referer", "x-tenant"]
    assert TOKEN not in headers["referer"]


def test_a_reset_belongs_to_the_next_call(capture):
    assert [str(capture.exchanges[ordinal].call) for ordinal in capture.resets] == ["GET /lost"]


def test_a_saved_capture_comes_back_whole(capture, tmp_path):
    again = read_bytes(tmp_path, encode_capture(capture))
    assert again == capture
    assert again.left_out and again.scrubbed and again.revalidated
    assert again.exchanges[0].call.other_headers == capture.exchanges[0].call.other_headers
    assert (again.exchanges[1].call.body, again.exchanges[1].call.raw) == (UNKNOWN, PNG)


def test_times_that_har_cannot_spell_come_back_too(tmp_path):
    [untimed] = scrub([read(tmp_path, *[LISTING | {"startedDateTime": ""}] * 2)])
    assert read_bytes(tmp_path, encode_capture(untimed)) == untimed


def test_a_saved_capture_is_scrubbed_again_only_when_more_is_asked(capture, tmp_path):
    again = read_bytes(tmp_path, encode_capture(capture))
    assert scrub([again]) == [capture]
    assert scrub([again], add=["weight"])[0].exchanges[0].answer.body != capture.exchanges[0].answer.body


def test_a_damaged_entry_is_named(capture, tmp_path):
    document = json.loads(encode_capture(capture))
    del document["log"]["entries"][1]["response"]["content"]
    with pytest.raises(CaptureError, match="entry 2 is damaged: it lacks 'content'"):
        read_bytes(tmp_path, json.dumps(document).encode())
