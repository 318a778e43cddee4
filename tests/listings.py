"""Small applications that list books, and a check that a twin answers as they do.

An application is a function from a call's arguments to a body, or to a body and headers.
"""

from dialogues import Recording

from tracetwin.values.text import parse_query

_COLUMNS = ("id", "title", "blurb", "genre", "year", "lent", "tags")
_BOOKS = (
    (1, "Tides", "Why the sea rises", "science", 1998, False, ["sea", "moon"]),
    (2, "Knots", "Rope for sailors", "craft", 2011, True, ["sea"]),
    (3, "Sea Birds", "Gulls and terns", "nature", 1987, False, ["birds"]),
    (4, "Bread", "Flour and patience", "craft", 2020, False, []),
    (5, "Comets", "Ice from afar", "science", 2005, True, ["moon"]),
    (6, "Owls", "Birds of the night", "nature", 2015, False, ["birds", "moon"]),
    (7, "Nets", "Mending rope", "craft", 1979, False, ["sea"]),
)
BOOKS = [dict(zip(_COLUMNS, book, strict=True)) for book in _BOOKS]


def answer_of(app, query):
    answer = app(dict(parse_query(query)))
    return answer if isinstance(answer, tuple) else (answer, {})


def record(app, *queries, path="/books", into=None):
    recording = into or Recording()
    for query in queries:
        body, headers = answer_of(app, query)
        recording.get(f"{path}?{query}" if query else path, body, headers=headers)
    return recording


def assert_agrees(twin, app, *queries, path="/books", source="state"):
    for query in queries:
        answer = twin.get(f"{path}?{query}" if query else path)
        assert answer.source == source, f"{query}: {answer.body}"
        assert (answer.body, answer.headers) == answer_of(app, query), query


def assert_refuses(twin, *queries, path="/books"):
    for query in queries:
        answer = twin.get(f"{path}?{query}" if query else path)
        assert answer.refusal and answer.status == 501, f"{query}: {answer.body}"


def filtering(rows=BOOKS, **tests):
    """An application with a test of a row and a value for each parameter."""
    return lambda sent: [row for row in rows if all(tests[name](row, value) for name, value in sent.items())]


def equals(field):
    return lambda row, value: str(row[field]).lower() == value
