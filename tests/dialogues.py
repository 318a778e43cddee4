"""Write a recording as a short dialogue, build a twin from it, and talk to that.

    def test_a_title_is_echoed(twin_from):
        app = Shelf("/notes", {"id": 11, "title": "Oil"}, {"id": 12, "title": "Rope"})
        app.create({"title": "Tar"}, id=13)
        assert served(twin_from(app).post("/notes", {"title": "Wax"})) == {"id": 13, "title": "Wax"}

A `Recording` takes any exchange. A `Shelf` is a recording of one collection, which remembers its rows and
reads them back after each write. The fixture `twin_from` (conftest.py) builds a twin, and afterwards
holds HTTP, MCP and Python to the same answers.
"""

import random
import uuid
from datetime import UTC, datetime, timedelta
from functools import partialmethod

from surfaces import same_everywhere

from tracetwin.api import Twin
from tracetwin.core.messages import Answer, Call, Capture, Exchange
from tracetwin.learn.build import learn
from tracetwin.values.clocks import SECOND
from tracetwin.values.data import ABSENT, clone, equal
from tracetwin.values.text import parse_query

ORIGIN = "https://app.example"
START = datetime(2026, 3, 2, 9, tzinfo=UTC)
NOT_FOUND = {"error": "Not found"}
TITLES = ("Oil the winch", "Count the flares", "Splice a line")
LONG_AGO = ("2026-01-05T08:00:00Z", "2026-01-09T17:30:00Z", "2026-02-11T12:15:00Z")


def some_uuid(seed):
    return str(uuid.UUID(int=random.Random(seed).getrandbits(128), version=4))


def some_token(seed, length=24, characters="0123456789abcdef"):
    return "".join(random.Random(seed).choices(characters, k=length))


class Recording:
    """Exchanges, seven seconds apart."""

    def __init__(self):
        self.exchanges, self.moment = [], START

    @property
    def now(self):
        """The time of the next exchange."""
        return self.moment.strftime("%Y-%m-%dT%H:%M:%SZ")

    def wait(self, seconds):
        self.moment += timedelta(seconds=seconds)

    def add(self, line, sent=ABSENT, answer=ABSENT, status=None, *, headers=None, lasting=0.02):
        """Record `add("POST /notes", sent, answer, 201)`, and give its ordinal."""
        method, target = line.split(" ", 1)
        path, _, query = target.partition("?")
        ordinal, started = len(self.exchanges), round(self.moment.timestamp() * 1000) * SECOND // 1000
        sent_headers = {} if sent is ABSENT else {"content-type": "application/json"}
        call = Call(method, path, parse_query(query), clone(sent), sent_headers)
        status = (204 if answer is ABSENT else 200) if status is None else status
        content_type = "" if answer is ABSENT else "application/json"
        answered = Answer(status, clone(answer), content_type, headers or {}, ordinal=ordinal)
        self.exchanges.append(Exchange(ordinal, call, answered, started, started + int(lasting * SECOND)))
        self.wait(7)
        return ordinal

    def get(self, target, answer, status=200, **more):
        return self.add(f"GET {target}", ABSENT, answer, status, **more)

    def learn(self):
        return learn([Capture(ORIGIN, tuple(self.exchanges))])

    def twin(self, **options):
        """`options` are those of `Twin.episode`."""
        return Conversation(Twin(self.learn()), **options)


class Shelf(Recording):
    """A recording that starts by listing a collection and reading each of its rows.

    A write takes what is `sent`, and as keywords whatever else the application stored. Its answer is the row
    unless another is given, and the row and the list are read after it unless `look` is false.
    """

    def __init__(self, path, *rows, key="id", item=None, listing=None, within=None):
        """`item` and `listing` wrap or reorder what is shown. `within` is a recording to carry on."""
        self._whole = within or Recording()
        self.path, self.key, self.rows = path, key, {row[key]: dict(row) for row in rows}
        self.item, self.listing = item or (lambda row: row), listing or (lambda rows: rows)
        self.look(*self.rows)

    exchanges = property(lambda self: self._whole.exchanges)

    @property
    def moment(self):
        return self._whole.moment

    @moment.setter
    def moment(self, moment):
        self._whole.moment = moment

    def list(self, query=""):
        return self.get(self.path + query, self.listing([*self.rows.values()]))

    def read(self, id):
        if id not in self.rows:
            return self.get(f"{self.path}/{id}", NOT_FOUND, 404)
        return self.get(f"{self.path}/{id}", self.item(self.rows[id]))

    def look(self, *ids):
        for id in ids:
            self.read(id)
        self.list()

    def create(self, sent, /, *, answer=None, look=True, query="", drop=(), **stored):
        row = {name: value for name, value in (sent | stored).items() if name not in drop}
        self.rows[row[self.key]] = row
        shown = self.item(row) if answer is None else answer
        return self._write(f"POST {self.path}{query}", sent, shown, 201, look, row[self.key])

    def update(self, id, sent, /, *, method="PATCH", answer=None, look=True, query="", drop=(), **stored):
        changed = self.rows[id] | sent | stored
        row = self.rows[id] = {name: value for name, value in changed.items() if name not in drop}
        shown = self.item(row) if answer is None else answer
        return self._write(f"{method} {self.path}/{id}{query}", sent, shown, None, look, id)

    def act(self, id, verb, /, *, answer=None, status=None, look=True, **stored):
        self.rows[id] |= stored
        shown = self.item(self.rows[id]) if answer is None else answer
        return self._write(f"POST {self.path}/{id}/{verb}", ABSENT, shown, status, look, id)

    def delete(self, id, /, *, answer=ABSENT, look=True, query=""):
        del self.rows[id]
        return self._write(f"DELETE {self.path}/{id}{query}", ABSENT, answer, None, look, id)

    def _write(self, line, sent, answer, status, look, id):
        ordinal = self.add(line, sent, answer, status)
        if look:
            self.look(id)
        return ordinal


def notes(*, item=None, listing=None, within=None, **columns):
    """A shelf of notes 11 to 13, each with a title. A keyword adds a field, with its three values."""
    columns = {"id": (11, 12, 13), "title": TITLES} | columns
    rows = ({name: values[n] for name, values in columns.items()} for n in range(3))
    return Shelf("/notes", *rows, item=item, listing=listing, within=within)


def mailbox():
    """Mails 11 to 13. The first two are opened, and the list then shows each as seen."""
    app = Recording()
    mails = [{"id": id, "title": f"Mail {id}", "seen": False} for id in (11, 12, 13)]
    app.get("/mails", mails)
    for mail in mails[:2]:
        app.get(f"/mails/{mail['id']}", {"id": mail["id"], "title": mail["title"]})
        mail["seen"] = True
        app.get("/mails", mails)
    return app


class Conversation:
    """An episode that checks, as it goes, that a refusal changes nothing."""

    def __init__(self, twin, **options):
        self.twin, self.model, self.episode = twin, twin._model, twin.episode(**options)
        self._options, self._steps = options, []

    def request(self, method, target, body=ABSENT):
        before = self.episode.state(), self.episode.clock
        answer = self.episode.request(method, target, body)
        if answer.refusal:
            assert equal(self.episode.state(), before[0]), "A refusal changed the state."
            assert self.episode.clock == before[1], "A refusal moved the clock."
        self._steps.append((method, target, body))
        return answer

    get = partialmethod(request, "GET")
    post = partialmethod(request, "POST")
    put = partialmethod(request, "PUT")
    patch = partialmethod(request, "PATCH")
    delete = partialmethod(request, "DELETE")

    def verdict(self, line):
        """The verdict on the route that would take a call, such as `"PATCH /notes/11"`."""
        return self.model.verdict_of[self._route(line).tool]

    def tool(self, line):
        """The tool of that route, if the catalog lists it."""
        return next((each for each in self.episode.tools if each.name == self._route(line).tool), None)

    def check_surfaces(self):
        same_everywhere(self.twin, *self._steps, **self._options)

    def _route(self, line):
        return self.model.router.match(Call(*line.split(" ")))[0]


def refusal(answer):
    """The code of a refusal, or None for an answer of the application's."""
    return answer.refusal and answer.refusal.code


def served(answer):
    """The body of a success that came from the state."""
    assert answer.ok and answer.source == "state", f"{answer.source} {answer.status}: {answer.body}"
    return answer.body


def ids(answer, key="id"):
    return [row[key] for row in served(answer)]
