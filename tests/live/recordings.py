"""Recordings of the library, made through the proxy."""

from contextlib import contextmanager

from live.library import running, send, serving

from tracetwin.live.har import HarWriter
from tracetwin.live.proxy import Proxy
from tracetwin.live.wire import Origin

LOOK = ["GET /authors", "GET /authors/1", "GET /books", "GET /books/1", "GET /books/2", "GET /settings"]

CASUAL = [
    *LOOK,
    ("POST /books", {"title": "Slack water", "status": "draft", "authorId": 2}),
    "GET /books",
    ("PATCH /books", [{"id": 1, "status": "retired"}, {"id": 6, "status": "published"}]),
    "DELETE /books?status=retired",
    "GET /books",
    ("PATCH /settings", {"motto": "Read more"}),
    "GET /settings",
]


def careful(first_id, *titles):
    """Each write is read back."""
    calls = [*LOOK, "GET /books/999"]
    for id, title in enumerate(titles, first_id):
        look = [f"GET /books/{id}", "GET /books"]
        calls += [("POST /books", {"title": title, "status": "draft", "authorId": id % 3 + 1}), *look]
        calls += [(f"PATCH /books/{id}", {"title": f"{title} again"}), *look]
    return [*calls, f"DELETE /books/{id}", *look]


@contextmanager
def proxying(url, path, watch=lambda *_: None):
    origin = Origin(url)
    with HarWriter(path, origin.url) as har, serving(Proxy(origin, 0, har, watch)) as proxy:
        yield proxy


def record(path, calls, prepare=lambda library: None):
    with running() as library, proxying(library.url, path) as proxy:
        prepare(library)
        for call in calls:
            send(proxy.url, *([call] if isinstance(call, str) else call))
    return path
