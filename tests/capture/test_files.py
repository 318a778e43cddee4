"""The file around the entries: encodings, archives, damage and limits."""

import gzip
import io
import json
import sys
import tracemalloc
import zipfile
from types import SimpleNamespace

import pytest
from capture.hars import LISTING, entry, har, lines, read, read_bytes

from tracetwin.capture import document, read_capture, reader, source
from tracetwin.core.errors import CaptureError
from tracetwin.values.data import UNKNOWN

TEXT = har(LISTING, entry("GET /items/1", {"id": 1}, at=1))
ATTACHED = entry("GET /fruit", mimeType="application/octet-stream", size=-1, _file="body.bin")


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


FORMS = {
    "plain": TEXT.encode(),
    "byte order mark": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "utf-16 without a mark": TEXT.encode("utf-16-be"),
    "gzip": gzip.compress(TEXT.encode()),
    "gzipped utf-16": gzip.compress(TEXT.encode("utf-16")),
    "zip": zipped({"out/app.har": TEXT, "__MACOSX/out/._app.har": "x", "out/a.png": "x"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_capture_from_a_file_or_a_pipe(tmp_path, monkeypatch, form):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(FORMS[form])))
    capture = read_bytes(tmp_path, FORMS[form])
    assert capture.exchanges[0].answer.body == [{"id": 1, "name": "Zoë 東京"}]
    assert capture == read_capture("-") == read_bytes(tmp_path, FORMS["plain"])


@pytest.mark.parametrize("size", [1, 2, 3, 7, 64])
def test_where_chunks_end_changes_nothing(size):
    text = json.dumps(
        {"n": -1.5e10, "log": {"pages": [True], "entries": [{"a": "\\é😀"}, 1234.5, None], "z": 1}}
    )
    chunks = (text[start : start + size] for start in range(0, len(text), size))
    assert list(document.Document("x", chunks).entries()) == json.loads(text)["log"]["entries"]


def test_bytes_that_are_not_text_spoil_only_their_own_body(tmp_path):
    text = har(LISTING, entry("GET /a.png", mimeType="image/png", text="RAW"), entry("GET /b", ["OLD"]))
    capture = read_bytes(tmp_path, text.encode().replace(b"RAW", b"\\udc00\xff\x01").replace(b"OLD", b"\xe9"))
    assert [each.answer.body is UNKNOWN for each in capture.exchanges] == [False, True]
    assert "not UTF-8" in str(capture.left_out)


def test_bodies_are_read_from_side_files(tmp_path):
    (tmp_path / "body.bin").write_text("[1]")
    assert read(tmp_path, ATTACHED).exchanges[0].answer.body == [1]
    packed = zipped({"a/har.har": har(ATTACHED), "a/body.bin": "[2]"})
    assert read_bytes(tmp_path, packed).exchanges[0].answer.body == [2]


@pytest.mark.parametrize("name", ["../outside.json", "link.json", "absolute", "missing.json", "nul\0"])
def test_a_side_file_is_never_read_outside_the_folder(tmp_path, name):
    outside, folder = tmp_path / "outside.json", tmp_path / "har"
    outside.write_text("[1]")
    folder.mkdir()
    (folder / "link.json").symlink_to(outside)
    attached = entry(
        "GET /a", mimeType="application/json", _file=str(outside) if name == "absolute" else name
    )
    capture = read(folder, LISTING, attached)
    assert capture.exchanges[1].answer.body is UNKNOWN
    assert "side file" in str(capture.left_out)


def test_a_cut_file_is_used_only_on_request_and_with_a_warning(tmp_path):
    cut = TEXT[: TEXT.index("/items/1")].encode()
    with pytest.raises(CaptureError, match=r"cut short: it ends in entry 2, at line \d+.*--allow-cut"):
        read_bytes(tmp_path, cut)
    capture = read_bytes(tmp_path, cut, allow_cut=True)
    assert lines(capture) == ["GET /items"]
    assert "cut short in entry 2" in str(capture.left_out)


def test_a_cut_is_recognised_wherever_it_falls():
    text = json.dumps({"log": {"entries": [{"a": [True, None, -1.5e-9, {}], "b": {"c": {}}, "é": "\n😀"}]}})
    for end in range(1, len(text)):
        with pytest.raises(document.CutFileError):
            list(document.Document("x", iter([text[:end]])).entries())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "is empty"),
        (b"<html>", "not a HAR file"),
        (b'{"openapi": "3.1.0"}', 'no "log" with "entries"'),
        (b'{"log": {"entries": {}}}', "not an array"),
        (b'{"log": {"entries": []}}', "has no entries"),
        (b'{"log": {"entries": [\n{"a": 1,}]}}', "not valid JSON in entry 1, at line 2, column 9"),
        (b'{"log": {"entries": [' + b"[" * 100_000, "nests too deeply"),
        (TEXT.encode() * 2, "more text follows"),
        (har(LISTING, 5).encode(), "entry 2 is a JSON number"),
        (har({"request": {"method": "GET"}}).encode(), "entry 1 has no request.url"),
        (har(entry("GET http://host:port/")).encode(), "entry 1 has a request.url without"),
        (har(entry(status="fine")).encode(), 'entry 1 has the response.status "fine"'),
        (FORMS["gzip"][:-60], "cut short"),
        (FORMS["gzip"][:-8] + b"\0" * 8, "damaged"),
        (FORMS["zip"][:-60], "damaged or cut archive"),
        (zipped({"a.har": TEXT, "b.har": TEXT}), 'exactly one .har file, and holds "a.har", "b.har"'),
        (b"BZh91AY", "packed with bzip2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_a_clear_error(tmp_path, content, message):
    with pytest.raises(CaptureError, match=message):
        read_bytes(tmp_path, content)


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "none.har", tmp_path):
        with pytest.raises(CaptureError, match=f"{path.name} cannot be read"):
            read_capture(path)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"app.har": content})])
def test_a_compression_bomb_is_refused(tmp_path, pack):
    with pytest.raises(CaptureError, match="compression bomb"):
        read_bytes(tmp_path, pack(b'{"log": ' + b" " * 34 * 2**20))


@pytest.mark.parametrize(
    ("module", "limit", "value", "message"),
    [
        (source, "MAX_CAPTURE_BYTES", 500, "limit for one recording"),
        (reader, "MAX_EXCHANGES", 1, "more than 1 API calls"),
        (document, "MAX_ENTRIES", 1, "more than 1 entries"),
        (document, "MAX_ENTRY_BYTES", 1000, "in entry 3.*limit for one entry"),
    ],
)
def test_limits(tmp_path, monkeypatch, module, limit, value, message):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(CaptureError, match=message):
        read(tmp_path, LISTING, LISTING, entry("GET /a.png", mimeType="image/png", text="x" * 2**21))


def test_assets_are_not_held_and_progress_is_told(tmp_path):
    path = tmp_path / "large.har"
    size = path.write_bytes(
        json.dumps(
            {
                "log": {
                    "entries": [LISTING, *[entry("GET /a.png", mimeType="image/png", text="x" * 10**5)] * 300]
                }
            }
        ).encode()
    )
    told = []
    tracemalloc.start()
    try:
        capture = read_capture(path, progress=lambda done, total: told.append((done, total)))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert capture.left_out == {"assets": 300}
    assert peak < size / 3
    assert len(told) > 10 and told == sorted(told) and told[-1] == (size, size)
