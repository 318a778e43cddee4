"""Damaged input gives a capture or a clear error, and nothing else."""

import contextlib
import json
import random

import pytest
from capture.hars import LISTING, entry, har, posting, read_bytes
from capture.test_files import FORMS
from capture.test_scrubbing import PLANTED

from tracetwin.capture import decode_body, encode_body, scrub
from tracetwin.core.errors import CaptureError
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Blank, UnusableJsonError, check_storable

ODD_VALUES = [
    *(
        ABSENT,
        None,
        True,
        -1,
        0,
        304,
        1e308,
        10**400,
        float("nan"),
        [],
        {},
        [None],
        [{"name": "a", "value": {}}],
    ),
    *("", "\ud800", "\0", "base64", "http://[", "http://a:99999", "//", "0001-01-01T00:00:00+23:59", "=" * 9),
    *("multipart/form-data", "text/plain; charset=utf-7", "a/json; charset=hex", "a/b; charset*=\0''%"),
]
ENTRIES = [
    *PLANTED.values(),
    posting(mimeType="multipart/form-data", params=[{"name": "a[b]", "value": "1", "fileName": "f"}]),
    entry(mimeType="application/json", text="WzFd", encoding="base64", size=3, comment="", _file="x"),
]
PIECES = [
    *(
        b"--b\r\n",
        b"--b--",
        b'Content-Disposition: form-data; name="a[]"',
        b'; filename="f"',
        b"\r\n\r\n",
        b"\r\n",
    ),
    *(b"a", b"[", b"]", b"[]", b"[0]", b"=", b"&", b"%ff", b"\xff", b"{", b"}", b'"', b":", b"1", b"+2AA-"),
]


def outcome(folder, content):
    try:
        [capture] = scrub([read_bytes(folder, content)], add=["id"], personal=True)
    except CaptureError as error:
        assert "app.har" in str(error) and str(error).isprintable()
        return "error"
    for each in capture.exchanges:
        bodies = [body for body in (each.call.body, each.answer.body) if not isinstance(body, Blank)]
        check_storable(
            [bodies, str(each.call), each.call.headers, each.answer.headers, each.answer.content_type]
        )
    check_storable([capture.origin, capture.left_out, capture.scrubbed])
    return "capture"


@pytest.mark.parametrize("seed", range(3))
def test_odd_members(tmp_path, seed):
    chance, outcomes = random.Random(seed), set()
    for _ in range(300):
        damaged = chance.choice(ENTRIES)
        for _ in range(chance.randint(1, 3)):
            places = [pointer for pointer, _ in pointers.walk(damaged) if pointer]
            pointer, value = chance.choice(places), chance.choice(ODD_VALUES)
            if value is not ABSENT or not pointer[-1].isdigit():
                damaged = pointers.put(damaged, pointer, value)
        outcomes.add(outcome(tmp_path, json.dumps({"log": {"entries": [LISTING, damaged]}}).encode()))
    assert outcomes == {"capture", "error"}


@pytest.mark.parametrize("seed", range(3))
def test_damaged_bytes(tmp_path, seed):
    chance, outcomes = random.Random(seed), set()
    files = [*FORMS.values(), har(*ENTRIES[:5]).encode()]
    for _ in range(300):
        content = bytearray(chance.choice(files))
        for _ in range(chance.randint(1, 3)):
            start = chance.randrange(len(content))
            content[start : start + chance.randint(0, 2)] = chance.randbytes(chance.randint(0, 2))
        outcomes.add(outcome(tmp_path, bytes(content)))
    assert outcomes == {"capture", "error"}


@pytest.mark.parametrize(
    "content_type",
    ["application/x-www-form-urlencoded", "multipart/form-data; boundary=b", "text/plain; charset=utf-7", ""],
)
def test_any_body_that_decodes_can_be_stored_and_sent(content_type):
    chance, decoded = random.Random(0), 0
    head = PIECES[0] + PIECES[2] if "multipart" in content_type else b""
    for _ in range(1500):
        raw = head + b"".join(chance.choices(PIECES, k=chance.randint(1, 12))) + b"\r\n--b--" * bool(head)
        with contextlib.suppress(UnusableJsonError):
            body = decode_body(content_type, raw)
            decoded += 1
            assert (
                json.dumps(body, ensure_ascii=False).encode() and encode_body(content_type, body) is not None
            )
    assert decoded > 100
