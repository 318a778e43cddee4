"""A small lending library: its recording, and a program that completes its twin."""

from dialogues import ORIGIN, Recording, some_token, some_uuid

from tracetwin.authoring.init import init
from tracetwin.capture import encode_capture
from tracetwin.core.messages import Capture
from tracetwin.twin.sources import Options

BOOKS = [
    {"id": 1, "title": "Salt and rope"},
    {"id": 2, "title": "Night watch"},
    {"id": 3, "title": "Low water"},
]

PROGRAM = '''\
from tracetwin import Answer, Overrides

app = Overrides()
app.type("books")
app.type("loans", references={"book": "books"}, seed=[])
app.counter("slips", start=41)


def sent_text(call, name):
    if not isinstance(call.body, dict) or not isinstance(call.body.get(name), str):
        call.reject(422, {"error": f"{name} is required"})
    return call.body[name]


def named(call, type):
    return call.get(type, id=call.parameters["id"]) or call.reject(404, {"error": "Not found"})


@app.route("GET /books")
def list_books(call):
    """List the books."""
    return Answer(200, call.find("books"))


@app.route("GET /books/{id}")
def read_book(call):
    """Read a book."""
    return Answer(200, named(call, "books"))


@app.route("POST /books", body_schema={"type": "object", "properties": {"title": {"type": "string"}}})
def add_book(call):
    """Add a book."""
    return Answer(201, call.create("books", {"title": sent_text(call, "title")}))


@app.route("POST /books/{id}/lend")
def lend(call):
    """Lend a book to a reader."""
    loan = {
        "id": call.uuid(),
        "book": named(call, "books")["id"],
        "reader": sent_text(call, "reader"),
        "slip": f"S-{call.next('slips')}",
        "code": call.token(12),
        "at": call.now.strftime("%Y-%m-%dT%H:%M:%SZ"),
    }
    return Answer(201, call.create("loans", loan), headers={"location": f"/loans/{loan['id']}"})


@app.route("GET /loans/{id}")
def read_loan(call):
    """Read a loan."""
    return Answer(200, named(call, "loans"))
'''


def recording():
    app, books = Recording(), list(BOOKS)
    app.get("/books", books)
    for book in books:
        app.get(f"/books/{book['id']}", book)
    for title in ("Spring tide", "Dead reckoning", "Fair winds"):
        books.append({"id": len(books) + 1, "title": title})
        app.add("POST /books", {"title": title}, books[-1], 201)
        app.get("/books", books)
    for number, reader in enumerate(("Ada Quill", "Bo Marsh"), 1):
        loan = {"id": some_uuid(number), "book": number, "reader": reader, "slip": f"S-{40 + number}"}
        loan |= {"code": some_token(number, 12), "at": app.now}
        link = {"location": f"/loans/{loan['id']}"}
        app.add(f"POST /books/{number}/lend", {"reader": reader}, loan, 201, headers=link)
        app.get(link["location"], loan)
    app.get("/books/9", {"error": "Not found"}, 404)
    return app


def write_har(app, path):
    path.write_bytes(encode_capture(Capture(ORIGIN, tuple(app.exchanges))))
    return path


def folder_of(app, tmp_path, program=None):
    """The path of a twin's folder for a recording."""
    folder = init([str(write_har(app, tmp_path / "work.har"))], tmp_path / "twin", Options())
    if program is not None:
        folder.program.write_text(program)
    return folder.path


def library(tmp_path, *edits):
    """The library's folder. Each edit is a text of the program, and what stands in its place."""
    program = PROGRAM
    for old, new in edits:
        assert old in program
        program = program.replace(old, new)
    return folder_of(recording(), tmp_path, program)
