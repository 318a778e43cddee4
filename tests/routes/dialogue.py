"""Short recordings, written as `("GET /users/7", answer)` or `("POST /users", sent, answer)`."""

from tracetwin.core.messages import Answer, Call, Exchange
from tracetwin.routes import find_routes
from tracetwin.values.data import ABSENT
from tracetwin.values.text import parse_query

MISSING = Answer(404, {"error": "not found"})
DONE = Answer(204)


def call(line, body=ABSENT, **headers):
    method, target = line.split(" ", 1)
    path, _, query = target.partition("?")
    return Call(method, path, parse_query(query), body, {k.replace("_", "-"): v for k, v in headers.items()})


def record(*steps):
    return [
        Exchange(n, call(line, *sent), got if isinstance(got, Answer) else Answer(200, got), n, n)
        for n, (line, *sent, got) in enumerate(steps)
    ]


def routes(*steps):
    return find_routes(record(*steps))


def templates(*steps):
    return {route.template for route in routes(*steps)}
