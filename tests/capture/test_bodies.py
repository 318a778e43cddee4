import pytest

from tracetwin.capture import decode_body, encode_body
from tracetwin.values.data import ABSENT, UNKNOWN, UnusableJsonError

FORM = "application/x-www-form-urlencoded"


@pytest.mark.parametrize(
    ("content_type", "raw", "body"),
    [
        ("application/json", b'{"a": 9223372036854775809}', {"a": 9223372036854775809}),
        ("application/vnd.api+json", b'"text"', "text"),
        ("application/json", b"\xef\xbb\xbf[1]", [1]),
        ("application/json", b"", ABSENT),
        ("application/json; charset=latin-1", b'"caf\xe9"', "café"),
        ("application/json; charset=nonsense", b"1", 1),
        ("", b'{"a": 1}', {"a": 1}),
        ("text/plain", b" [1]", [1]),
        (FORM, b'{"a": 1}', {"a": 1}),
        ("text/plain", b"12", "12"),
        ("text/plain", b"[warn] disk", "[warn] disk"),
        (FORM, b"a=1&a=2&b=&c=x+%26", {"a": ["1", "2"], "b": "", "c": "x &"}),
        (FORM, b"user[name]=c&user[tags][]=a", {"user": {"name": "c", "tags": ["a"]}}),
        (FORM, b"rows[1][n]=b&rows[0][n]=a", {"rows": [{"n": "a"}, {"n": "b"}]}),
        (FORM, b"rows[][n]=a&rows[][m]=b&rows[][n]=c", {"rows": [{"n": "a", "m": "b"}, {"n": "c"}]}),
        (FORM, b"rows[999999999]=a", {"rows": {"999999999": "a"}}),
    ],
)
def test_decoding(content_type, raw, body):
    assert decode_body(content_type, raw) == body


@pytest.mark.parametrize(
    ("content_type", "raw", "cause"),
    [
        ("application/json", b'{"a":', "not JSON"),
        ("application/json", b"[" * 100 + b"]" * 100, "deeper than 64"),
        ("application/octet-stream", b"\xff\xfe\x00", "not text"),
        (FORM, b"a=1&a[b]=2", "clashes"),
        (FORM, b"a" + b"[b]" * 2000 + b"=1", "deeper than 64"),
        (FORM, b"__proto__[a]=1", "__proto__"),
        ("multipart/form-data; boundary=x", b"--x\r\nContent-Disposition: form-data", "not a whole"),
    ],
)
def test_an_unusable_body_names_its_cause(content_type, raw, cause):
    with pytest.raises(UnusableJsonError, match=cause):
        decode_body(content_type, raw)


@pytest.mark.parametrize(
    "content_type", ["application/json", FORM, "multipart/form-data; boundary=b", "text/plain"]
)
def test_encoding_is_undone_by_decoding(content_type):
    body = {"name": "Zoë & co", "tags": ["a"], "rows": [{"n": "1"}, {"n": ""}], "owner": {"id": "7"}}
    assert decode_body(content_type, encode_body(content_type, body)) == body


def test_files_survive_a_multipart_form():
    body = {
        "note": {"filename": "a b.txt", "content_type": "text/plain", "text": "one\r\ntwo\r\n"},
        "logo": {"filename": "a.png", "content_type": "image/png", "base64": "iVD/AA=="},
    }
    assert decode_body("multipart/form-data", encode_body("multipart/form-data", body)) == body


def test_a_string_is_quoted_only_as_json():
    assert encode_body("application/json", "ok") == b'"ok"'
    assert encode_body("text/plain", "ok") == b"ok"
    assert encode_body("application/json", ABSENT) == encode_body("application/json", UNKNOWN) == b""
