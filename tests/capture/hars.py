"""Small builders for HAR files."""

import json

from tracetwin.capture import read_capture

ORIGIN = "https://app.example"


def named(pairs):
    return [{"name": name, "value": value} for name, value in (pairs or {}).items()]


def entry(
    line="GET /items", answer=None, *, status=200, sent=None, at=0, asking=None, headers=None, **content
):
    """One entry. `answer` and `sent` are JSON values; further keywords are members of `response.content`."""
    method, url = line.split(" ", 1)
    request = {"method": method, "url": ORIGIN + url if url[0] == "/" else url, "headers": named(asking)}
    if sent is not None:
        request["postData"] = {"mimeType": "application/json", "text": json.dumps(sent)}
    if answer is not None:
        content = {"mimeType": "application/json", "text": json.dumps(answer, ensure_ascii=False)} | content
    return {
        "startedDateTime": f"2026-03-02T09:00:{at:02}.000Z",
        "time": 20,
        "request": request,
        "response": {"status": status, "headers": named(headers), "content": content},
    }


def posting(**post_data):
    posted = entry("POST /items", {"id": 1}, status=201)
    posted["request"]["postData"] = post_data
    return posted


def har(*entries):
    return json.dumps({"log": {"version": "1.2", "entries": entries}}, ensure_ascii=False, indent=1)


def read_bytes(folder, content, **options):
    path = folder / "app.har"
    path.write_bytes(content)
    return read_capture(path, **options)


def read(folder, *entries, **options):
    return read_bytes(folder, har(*entries).encode(), **options)


def lines(capture):
    return [str(exchange.call) for exchange in capture.exchanges]


LISTING = entry("GET /items", [{"id": 1, "name": "Zoë 東京"}])
