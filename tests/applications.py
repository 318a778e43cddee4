"""Small applications made from a seed, to record, and then to compare with their twins.

An application keeps projects and tasks. Each of the two has a `Style`, and some traits (traits.py): a trait
adds a field, a route, a query parameter or a relation, and the calls that use it.
"""

import random
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import parse_qsl

from dialogues import START, Recording, some_token, some_uuid
from relation_traits import RELATIONS
from traits import TRAITS, Rejected, phrase

from tracetwin.values.data import ABSENT

CLOCKS = (
    lambda at: f"{at:%Y-%m-%dT%H:%M:%S}Z",
    lambda at: f"{at:%Y-%m-%dT%H:%M:%S}.{at.microsecond // 1000:03}Z",
    lambda at: f"{at + timedelta(hours=2):%Y-%m-%dT%H:%M:%S.%f}+02:00",
    lambda at: f"{at:%Y-%m-%d %H:%M:%S}",
    lambda at: int(at.timestamp()),
)
ITEMS = (lambda row: row, lambda row: row, lambda row: {"data": row}, lambda row: {"ok": True, "result": row})
LISTS = (
    lambda rows, total: rows,
    lambda rows, total: {"items": rows, "total": total},
    lambda rows, total: {"data": rows, "meta": {"count": total, "format": "v2"}},
)
NOT_FOUND = Rejected(404, {"error": "Not found"})


@dataclass(frozen=True)
class Style:
    ids: str
    clock: object
    item: object
    listing: object
    update_method: str
    answers: dict  # for each kind of write: "entity", "id" or "nothing"

    @classmethod
    def draw(cls, dice):
        answers = {
            "create": dice.choice(["entity", "entity", "entity", "id"]),
            "update": dice.choice(["entity", "entity", "nothing"]),
            "delete": dice.choice(["nothing", "nothing", "entity", "id"]),
        }
        choices = (
            ["number", "number", "digits", "uuid", "token"],
            CLOCKS,
            ITEMS,
            LISTS,
            ["PATCH", "PATCH", "PUT"],
        )
        return cls(*map(dice.choice, choices), answers)


class Resource:
    def __init__(self, app, name, dice, traits):
        self.app, self.name, self.path, self.style = app, name, f"/{name}", Style.draw(dice)
        self.traits = [trait(self, dice) for trait in traits if dice.random() < trait.chance]
        self.rows, self._last_number = {}, dice.choice([0, 0, 40, 1000])

    def now(self):
        return self.style.clock(self.app.now)

    def find(self, id):
        if str(id) not in self.rows:
            raise NOT_FOUND
        return self.rows[str(id)]

    def show(self, row):
        return row | {name: value for trait in self.traits for name, value in trait.shown(row).items()}

    def create(self, sent):
        self._each("check", sent)
        row = {"id": self._new_id()} | sent
        self._each("created", row, sent)
        self.rows[str(row["id"])] = row
        return row

    def update(self, row, sent):
        self._each("check", sent)
        row |= sent
        self._each("updated", row, sent)
        return row

    def delete(self, row):
        self._each("deleting", row)
        return self.rows.pop(str(row["id"]))

    def answer(self, kind, row):
        style, status = self.style.answers[kind], 201 if kind == "create" else 200
        if style == "nothing":
            return 204, ABSENT
        return status, {"id": row["id"]} if style == "id" else self.style.item(self.show(row))

    def respond(self, method, steps, query, body):
        for trait in self.traits:
            if answer := trait.respond(method, steps, body):
                return answer
        if not steps:
            return self._list(query) if method == "GET" else self.answer("create", self.create(body))
        row = self.find(steps[0])
        if method == "GET":
            return 200, self.style.item(self.show(row))
        if method == "DELETE":
            return self.answer("delete", self.delete(row))
        return self.answer("update", self.update(row, body))

    def some_id(self, dice):
        """Now and then that of an entity which was deleted."""
        gone = [id for id in self.app.seen.get(self.name, ()) if str(id) not in self.rows]
        held = [row["id"] for row in self.rows.values()]
        return dice.choice(gone if gone and (dice.random() < 0.1 or not held) else held)

    def some_body(self, dice, *, whole=True):
        members = {"title": phrase(dice)}
        for trait in self.traits:
            members |= trait.members(dice)
        if whole:
            return members
        return {
            name: members[name] for name in dice.sample([*members], min(len(members), dice.randint(1, 2)))
        }

    def some_call(self, dice):
        item, method = f"{self.path}/{self.some_id(dice)}", self.style.update_method
        body = self.some_body(dice)
        for trait in self.traits:
            body = trait.leave_out(body, dice)
        calls = [
            ("GET", item, ABSENT),
            ("GET", self.path, ABSENT),
            ("POST", self.path, body),
            *[(method, item, self.some_body(dice, whole=method == "PUT"))] * 2,
            ("DELETE", item, ABSENT) if len(self.rows) > 2 else ("POST", self.path, body),
        ]
        return dice.choice(calls + [call for trait in self.traits for call in trait.calls(dice)])

    def _list(self, query):
        rows = [self.show(row) for row in self.rows.values()]
        for trait in self.traits:
            rows = trait.selected(rows, query)
        total = len(rows)
        for trait in self.traits:
            rows = trait.paged(rows, query)
        return 200, self.style.listing(rows, total)

    def _new_id(self):
        self._last_number += 1
        if self.style.ids in ("number", "digits"):
            id = self._last_number if self.style.ids == "number" else str(self._last_number)
        else:
            id = self.app.random_value(
                some_uuid if self.style.ids == "uuid" else some_token, self, None, "id"
            )
        self.app.seen.setdefault(self.name, []).append(id)
        return id

    def _each(self, hook, *arguments):
        for trait in self.traits:
            getattr(trait, hook)(*arguments)


class Application:
    def __init__(self, seed, traits=TRAITS, relations=RELATIONS):
        dice = self._dice = random.Random(f"application {seed}")
        self.now, self.seen, self.suggest = START - timedelta(days=90), {}, lambda *place: None
        self.resources = projects, tasks = [
            Resource(self, name, dice, traits) for name in ("projects", "tasks")
        ]
        if relations and dice.random() < 0.7:
            dice.choice(relations).join(projects, tasks, dice)
        for resource in self.resources:
            for _ in range(dice.randint(4, 7)):
                self._pass_time()
                resource.create(resource.some_body(dice))
        for resource in self.resources:
            for row in dice.sample([*resource.rows.values()], 3):
                self._pass_time()
                resource.update(row, resource.some_body(dice, whole=False))

    def random_value(self, shape, resource, row, name):
        """A twin draws other values than the application would, so a comparison may suggest the twin's."""
        drawn = shape(self._dice.random())
        suggested = self.suggest(resource.name, row and row["id"], name)
        fresh = isinstance(suggested, str) and suggested != (row or {}).get(name)
        return suggested if fresh and len(suggested) == len(drawn) else drawn

    def respond(self, method, target, body):
        """The status and the body."""
        path, _, query = target.partition("?")
        name, *steps = path.strip("/").split("/")
        resource = next(each for each in self.resources if each.name == name)
        try:
            return resource.respond(method, steps, dict(parse_qsl(query)), body)
        except Rejected as rejected:
            return rejected.args

    def some_call(self, dice):
        return dice.choice(self.resources).some_call(dice)

    def _pass_time(self):
        self.now += timedelta(hours=self._dice.randint(1, 70), milliseconds=self._dice.randint(0, 10**6))


def record(app, seed, calls=60):
    """Look at everything, then make random calls, and mostly look at what each write did."""
    dice, recording = random.Random(f"recording {seed}"), Recording()

    def call(method, target, body=ABSENT):
        app.now = recording.moment + timedelta(milliseconds=dice.randint(1, 15))
        status, answer = app.respond(method, target, body)
        recording.add(f"{method} {target}", body, answer, status)

    for resource in app.resources:
        call("GET", resource.path)
        for id in resource.rows:
            call("GET", f"{resource.path}/{id}")
    for _ in range(calls):
        call(*(made := app.some_call(dice)))
        method, (name, *steps) = made[0], made[1].strip("/").split("/")
        if method != "GET" and dice.random() < 0.8:
            call("GET", f"/{name}/{steps[0] if steps else app.seen[name][-1]}")
            for resource in app.resources:
                call("GET", resource.path)
    return recording
