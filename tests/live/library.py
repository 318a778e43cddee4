"""A small application for the tests to start, with authors, their books, and settings."""

import json
import re
import shlex
import threading
import uuid
from collections import namedtuple
from contextlib import closing, contextmanager, suppress
from copy import deepcopy
from datetime import UTC, datetime
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN = "Bearer k7Qp2mXv9RtL4wZs8NbC"
STATUSES = ("draft", "published", "retired")

Heard = namedtuple("Heard", "method target headers body")
Reply = namedtuple("Reply", "status headers content")


class Library:
    """`meddle` may answer a call in its place, with a status, a body and headers."""

    def __init__(self):
        self.heard, self.url, self.meddle, self._reset_mark = [], "", lambda heard: None, None
        self.seed()

    def seed(self):
        names = ("Ada Quill", "Bo Marsh", "Cy Tern")
        titles = ("Tide tables", "Gull census", "Buoy repairs", "Night ferry", "Fog signals")
        self.authors = {id: {"id": id, "name": name} for id, name in enumerate(names, 1)}
        self.books = {
            id: {"id": id, "title": title, "status": STATUSES[id % 3], "authorId": id % 3 + 1}
            | {"ref": str(uuid.UUID(int=id << 70, version=4)), "updated": f"2024-03-0{id}T09:00:00.000Z"}
            for id, title in enumerate(titles, 1)
        }
        self.settings = {"motto": "Read on", "open": True}
        self.next_id = {"authors": 4, "books": 6}

    def reset_command(self, folder):
        """It leaves a file, which the next call finds."""
        self._reset_mark = folder / "reset"
        return f"echo > {shlex.quote(str(self._reset_mark))}"

    def catch_up(self):
        if self._reset_mark and self._reset_mark.exists():
            self._reset_mark.unlink()
            self.seed()

    def contents(self):
        return deepcopy((self.authors, self.books, self.settings))

    @property
    def writes(self):
        return [each for each in self.heard if each.method not in ("GET", "OPTIONS")]

    def answer(self, method, target, body):
        url = urlsplit(target)
        if url.path == "/settings":
            self.settings |= {n: v for n, v in (body or {}).items() if n in self.settings}
            return 200, self.settings
        if not (match := re.fullmatch(r"/(authors|books)(?:/(\d+))?", url.path)):
            return 404, {"error": "No such route"}
        table = getattr(self, match[1])
        if match[2] is None:
            return self._collection(method, match[1], table, dict(parse_qsl(url.query)), body)
        if not (row := table.get(int(match[2]))):
            return 404, {"error": "Not found"}
        if method == "PATCH":
            return self._store(match[1], row, body, 200)
        if method == "DELETE":
            if table is self.authors and any(book["authorId"] == row["id"] for book in self.books.values()):
                return 409, {"error": "This author has books"}
            del table[row["id"]]
            return 204, None
        return (200, row) if method == "GET" else (405, {"error": "Not allowed"})

    def _collection(self, method, name, table, query, body):
        rows = [row for row in table.values() if all(str(row.get(n, v)) == v for n, v in query.items())]
        if method == "POST":
            blank = {"title": None, "status": "draft", "authorId": None, "ref": str(uuid.uuid4())}
            return self._store(name, {"id": None} | (blank if name == "books" else {"name": None}), body, 201)
        if method == "PATCH":
            return 200, [self._store(name, table[each["id"]], each, 200)[1] for each in body]
        if method == "DELETE":
            return 200, [table.pop(row["id"]) for row in rows]
        return 200, rows[: int(query.get("limit", 100))]

    def _store(self, name, old, body, status):
        row = old | {
            n: v for n, v in body.items() if n in ("name", "title", "status", "authorId") and n in old
        }
        if not row.get("name", row.get("title")):
            return 422, {"error": "A name or title is required"}
        if name == "authors" and any(
            a["name"] == row["name"] and a is not old for a in self.authors.values()
        ):
            return 409, {"error": "That name is taken"}
        if name == "books":
            if row["status"] not in STATUSES:
                return 422, {"error": "No such status"}
            if row["authorId"] not in (None, *self.authors):
                return 422, {"error": "No such author"}
            row["updated"] = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        if row["id"] is None:
            row["id"], self.next_id[name] = self.next_id[name], self.next_id[name] + 1
        getattr(self, name)[row["id"]] = row
        return status, row


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        library, raw = self.server.library, self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = json.loads(raw) if "json" in (self.headers["Content-Type"] or "") else raw or None
        library.catch_up()
        library.heard.append(heard := Heard(self.command, self.path, dict(self.headers), body))
        try:
            status, answer, *headers = library.meddle(heard) or library.answer(self.command, self.path, body)
        except (TypeError, KeyError, ValueError, AttributeError):
            status, answer, headers = 500, {"error": "Internal error"}, []
        content = (
            answer if isinstance(answer, bytes) else b"" if answer is None else json.dumps(answer).encode()
        )
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json"} | dict(*headers)).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        with suppress(ConnectionError):  # an interrupted client hangs up
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_OPTIONS = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=(0.005,))
    thread.start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
        thread.join()


@contextmanager
def running(tls=None):
    library, server = Library(), ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.library, library.url = library, f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
    with serving(server):
        yield library


def send(url, line, body=None, headers=None):
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=10)) as connection:
        is_json = isinstance(body, dict | list)
        sent = ({"Content-Type": "application/json"} if is_json else {}) | (headers or {})
        connection.request(*line.split(), json.dumps(body) if is_json else body, sent)
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())
