"""What a generated application may do beyond plain reads and writes.

To try a new rule against random applications, write a trait with the hooks that it needs and list it below.
"""

import re
from urllib.parse import urlencode

from dialogues import ORIGIN, some_token

from tracetwin.values.data import ABSENT

VERBS = (
    "Oil",
    "Count",
    "Splice",
    "Paint",
    "Mend",
    "Tar",
    "Stow",
    "Scrub",
    "Rig",
    "Wax",
    "Caulk",
    "Hoist",
    "Lash",
    "Sound",
    "Trim",
    "Bail",
)
THINGS = (
    "winch",
    "flares",
    "line",
    "mast",
    "net",
    "hull",
    "sails",
    "deck",
    "keel",
    "tiller",
    "anchor",
    "chart",
    "galley",
    "bilge",
    "hatch",
)
STAGES = ("open", "held", "done")


class Rejected(Exception):
    """The arguments are the status and the body."""


def phrase(dice):
    return f"{dice.choice(VERBS)} {dice.choice(THINGS)} and {dice.choice(THINGS)}"


class Trait:
    chance = 0.3  # of a resource having it

    def __init__(self, resource, dice):
        self.resource = resource

    def members(self, dice):
        """What a body may hold."""
        return {}

    def leave_out(self, body, dice):
        """A create's body, perhaps without what is optional."""
        return body

    def calls(self, dice):
        """Further calls that a client may make."""
        return []

    def respond(self, method, steps, body):
        """The status and the body, for a route of its own."""

    def check(self, sent):
        """May reject a body."""

    def created(self, row, sent):
        """May change a new row."""

    def updated(self, row, sent):
        """May change a row that was updated."""

    def check_unreferenced(self, row):
        """May reject a delete."""

    def deleting(self, row):
        """May reject a delete, or do more."""

    def shown(self, row):
        """Fields that are worked out for each read."""
        return {}

    def selected(self, rows, query):
        return rows

    def paged(self, rows, query):
        return rows

    def query(self, **parameters):
        return "GET", f"{self.resource.path}?{urlencode(parameters)}", ABSENT


class Times(Trait):
    chance = 0.7

    def created(self, row, sent):
        row["created_at"] = row["updated_at"] = self.resource.now()

    def updated(self, row, sent):
        row["updated_at"] = self.resource.now()


class Slug(Trait):
    def __init__(self, resource, dice):
        super().__init__(resource, dice)
        self.follows = dice.random() < 0.5

    def created(self, row, sent):
        row["slug"] = "-".join(re.findall("[a-z]+", row["title"].lower()))

    def updated(self, row, sent):
        if self.follows:
            self.created(row, sent)


class Version(Trait):
    def created(self, row, sent):
        row["version"] = 1

    def updated(self, row, sent):
        row["version"] += 1


class Etag(Trait):
    def created(self, row, sent):
        row["etag"] = self.resource.app.random_value(some_token, self.resource, row, "etag")

    updated = created


class Link(Trait):
    def shown(self, row):
        return {"url": f"{ORIGIN}{self.resource.path}/{row['id']}"}


class Effort(Trait):
    """An optional number with a default."""

    chance = 0.5

    def members(self, dice):
        return {"effort": dice.randint(1, 40)}

    def leave_out(self, body, dice):
        return {name: value for name, value in body.items() if name != "effort" or dice.random() < 0.6}

    def created(self, row, sent):
        row.setdefault("effort", 5)


class Labels(Trait):
    def __init__(self, resource, dice):
        super().__init__(resource, dice)
        self.arrange = dice.choice([list, sorted])

    def members(self, dice):
        return {"labels": dice.sample(THINGS, dice.randint(0, 4))}

    def created(self, row, sent):
        row["labels"] = self.arrange(row["labels"])

    updated = created


class Archive(Trait):
    """An action that sets a flag."""

    verb, flag = "archive", "archived"

    def created(self, row, sent):
        row[self.flag] = False

    def calls(self, dice):
        # The first few are called most, so that some call finds its flag set.
        ids = [*self.resource.rows][: dice.choice([1, 2, 9])]
        return [
            ("POST", f"{self.resource.path}/{id}/{self.verb}", ABSENT)
            for id in dice.sample(ids, len(ids[:1]))
        ]

    def respond(self, method, steps, body):
        if steps[1:] == [self.verb]:
            row = self.resource.find(steps[0])
            row[self.flag] = self.after(row[self.flag])
            return self.resource.answer("update", row)

    def after(self, flag):
        return True


class Star(Archive):
    """An action that looks the same, and is a toggle."""

    verb, flag = "star", "starred"

    def after(self, flag):
        return not flag


class BulkDelete(Trait):
    def calls(self, dice):
        ids = [row["id"] for row in self.resource.rows.values()]
        return (
            [("DELETE", self.resource.path, {"ids": dice.sample(ids, dice.randint(1, 2))})] if ids[4:] else []
        )

    def respond(self, method, steps, body):
        if method == "DELETE" and not steps:
            rows = [self.resource.find(id) for id in body["ids"]]
            for row in rows:
                for trait in self.resource.traits:
                    trait.check_unreferenced(row)
            for row in rows:
                self.resource.delete(row)
            return 204, ABSENT


class BulkUpdate(Trait):
    def calls(self, dice):
        rows = dice.sample([*self.resource.rows.values()], min(len(self.resource.rows), dice.randint(1, 3)))
        body = [{"id": row["id"], "title": phrase(dice)} for row in rows]
        return [("PATCH", self.resource.path, body)] if body else []

    def respond(self, method, steps, body):
        if method == "PATCH" and not steps:
            resource = self.resource
            return 200, [resource.show(resource.update(resource.find(each["id"]), each)) for each in body]


class Order(Trait):
    chance = 0.5

    def __init__(self, resource, dice):
        super().__init__(resource, dice)
        self.by_title = dice.random() < 0.4

    def selected(self, rows, query):
        return sorted(rows, key=lambda row: row["title"]) if self.by_title else rows[::-1]


class Stage(Trait):
    """A word that lists are filtered by."""

    chance = 0.5

    def members(self, dice):
        return {"stage": dice.choice(STAGES)}

    def calls(self, dice):
        return [self.query(stage=dice.choice(STAGES))]

    def selected(self, rows, query):
        return [row for row in rows if query.get("stage", row["stage"]) == row["stage"]]


class Search(Trait):
    def calls(self, dice):
        return [self.query(q=dice.choice(THINGS))]

    def selected(self, rows, query):
        return [row for row in rows if query.get("q", "") in row["title"].lower()]


class Sorting(Trait):
    def calls(self, dice):
        return [self.query(sort=dice.choice(["title", "-title"]))]

    def selected(self, rows, query):
        if "sort" not in query:
            return rows
        return sorted(rows, key=lambda row: row["title"], reverse=query["sort"].startswith("-"))


class Paging(Trait):
    def calls(self, dice):
        return [self.query(limit=dice.randint(1, 4), offset=dice.randint(0, 4))]

    def paged(self, rows, query):
        return rows[int(query.get("offset", 0)) :][: int(query.get("limit", 100))]


FIELDS = (Times, Slug, Version, Etag, Link, Effort, Labels)
WRITES = (Archive, Star, BulkDelete, BulkUpdate)
QUERIES = (Order, Stage, Search, Sorting, Paging)
TRAITS = (*FIELDS, *WRITES, *QUERIES)
