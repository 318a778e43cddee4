"""Writing to one collection in one scope. Each write is followed by the reads that show its effect."""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from tracetwin.core.messages import Answer, Call, Exchange
from tracetwin.core.route import Route
from tracetwin.live.explore.chart import Collection, Scope, Thing, filled, objects_in
from tracetwin.live.explore.forms import Form, find_forms
from tracetwin.live.explore.lab import NO_SUCH_ROUTE, DeclinedError, marks_in
from tracetwin.live.explore.members import Member, find_members
from tracetwin.live.explore.site import Site, refresh, remove
from tracetwin.live.explore.survey import values_in
from tracetwin.live.explore.trust import Trust
from tracetwin.values import pointers
from tracetwin.values.clocks import DAY, SECOND, read_clock
from tracetwin.values.data import ABSENT, Json, JsonObject, as_text, distinct, is_scalar
from tracetwin.values.text import words

_LOCK_WORDS = frozenset({"version", "rev", "revision", "lock", "etag", "updated", "modified"})
_NEIGHBOURS_READ = 5
_PAGES_SEARCHED = 10
_CLOSE_LOOKS = 2  # how many writes of a kind are followed by all the reads


class Bench:
    def __init__(self, site: Site, collection: Collection, scope: Scope, like: Scope | None = None) -> None:
        """`like` is the scope whose members it takes, if its own is new."""
        self.site, self.collection, self.scope = site, collection, scope
        self._lab, self._chart = site.lab, site.chart
        self.like = scope if like is None else like
        things = list(self._lab.held[collection.name].values())
        self._fields = {name for thing in things for name in thing.fields}
        for exchange in self._chart.accepted(collection.create):
            self._fields.update(*objects_in(exchange.answer.body, collection.id_field))
        self._here = {name for t in things if t.scope[: len(self.like)] == self.like for name in t.fields}
        self._coarse = any(_has_whole_seconds(each.fields) for each in things)
        self._lab.counts_seconds |= self._coarse
        self.creating, self.updating = find_forms(self._chart, collection, self._fields)
        self._plain = False
        self.undeletable = False

        creates = self._sent(self.creating, collection.create)
        at_item = [each for each in self._chart.at_item(collection) if each.method != "DELETE"]
        updates = [
            pair for route in at_item for pair in self._sent((self.updating or [self.creating])[0], route)
        ]
        self.members = find_members(self._chart, collection, self.like, self._lab.held, creates + updates)
        for name, words_taken in site.survey.choices.get(collection.name, {}).items():
            if name in self.members and self.members[name].is_choice:
                self.members[name].samples = distinct([*self.members[name].samples, *words_taken])
        self._opaque = {n: v for sent, _ in creates for n, v in sent.items() if n not in self.members}
        self._updated = {name for sent, _ in updates for name in sent}
        self._locks = [name for name in self.members if updates and _is_lock(name, updates)]
        usual = dict.fromkeys(name for sent, _ in creates or updates for name in sent)
        if not creates:
            usual |= dict.fromkeys(name for name, each in self.members.items() if each.samples != [""])
        self.usual = [
            each for name, each in self.members.items() if name in usual and name not in self._locks
        ]

    @property
    def title(self) -> str:
        return filled(self.collection.create_template, self.scope)

    @property
    def _create_line(self) -> str:
        return f"{self.creating.example.method} {self.title}"

    @property
    def changeable(self) -> list[Member]:
        return [each for name, each in self.members.items() if name not in self._locks]

    @property
    def updatable(self) -> list[Member]:
        """The usual members that recorded updates sent too, or else all of them."""
        members = [each for each in self.usual if not each.is_id]
        return [each for each in members if each.name in self._updated] or members

    def fresh(self, members: Iterable[Member], thing: Thing | None = None) -> JsonObject:
        """New values, other than those that an entity has."""
        return {
            each.name: self.site.inventor.fresh(
                each, other_than=self.held_by(thing, each) if thing else ABSENT, plain=self._plain
            )
            for each in members
        }

    def held_by(self, thing: Thing, member: Member) -> Json:
        found = pointers.gather(thing.fields, member.at)
        return found if "/*" in member.at else found[0] if found else ABSENT

    def make(self, **given: Json) -> Thing:
        """An entity to work on. If awkward values are turned down, plain ones are used from then on."""
        for _ in range(3):
            answer, thing = self.create(self.fresh(self.usual) | given)
            if thing:
                return thing
            if answer.ok or answer.status in NO_SUCH_ROUTE:
                break
            self._plain = True
        self.undeletable = answer.ok  # what it made cannot be found
        raise DeclinedError(f"{self._create_line} made nothing that could be worked on ({answer.status}).")

    def create(
        self, members: JsonObject, conditions: Mapping[str, str] | None = None
    ) -> tuple[Answer, Thing | None]:
        if self.undeletable:
            raise DeclinedError(f"What {self._create_line} makes could not be deleted, so no more was made.")
        if self._lab.limits.excludes("DELETE", filled(self.collection.item, [*self.scope, "1", "1"])):
            raise DeclinedError(
                f"What {self._create_line} makes could not be deleted, since that is excluded."
            )
        members = {name: value for name, value in (self._opaque | members).items() if value is not ABSENT}
        named = self._named(members) if self.collection.is_created_by_name else None
        call = self.creating.call(named.path(self.creating.template) if named else self.title, members)
        if conditions is not None:
            others = {name: value for name, value in call.headers.items() if not name.startswith("if-")}
            call = replace(call, headers={**others, **conditions})
        if self.site.writes[self.collection.name, "create"] < _CLOSE_LOOKS:
            self.pause()
        if named:
            answer = self._lab.create_by_name(self.collection, named, self.creating.template, call)
            made = [named] if answer.ok else []
        else:
            answer, made = self.send_create(call, [members])
        for thing in made:
            thing.sent = members
            self._read_back(thing, self.creating, members, answer)
            self._look_around(thing, "create")
        address = (*self.scope, as_text(members.get(self.collection.id_field)))
        for earlier in [each for each in self._lab.own if each.address == address and answer.ok and not made]:
            if earlier.type == self.collection.name:  # a duplicate may have replaced it
                self.look(earlier, "update")
        return answer, made[0] if made else None

    def send_create(self, call: Call, sent: list[JsonObject]) -> tuple[Answer, list[Thing]]:
        """Where the answer does not prove what was made, or the call failed midway, reads may."""
        lab, collection, is_marked = self._lab, self.collection, bool(marks_in(call.body))
        if not is_marked and collection.name in self.site.untraceable:
            return Answer(0), []
        before, doubts = [] if is_marked else self._read_all_pages(), len(lab.unaccounted)
        ids = [each[collection.id_field] for each in sent if collection.id_field in each]
        answer, made = lab.create(collection, self.scope, call, ids)
        if len(lab.unaccounted) == doubts:
            return answer, made
        shown = collection.things_in(answer.body, self.scope) if answer.ok else []
        if is_marked:
            for thing in shown:
                refresh(self.site, thing)
            made = lab.claim_marked(collection, shown, call.body)
            made = made or lab.claim_marked(collection, self._read_all_pages(), call.body)
        elif shown:
            made = lab.claim_listed(collection, shown, before, self._read_all_pages())
        if made or (is_marked and collection.lists and answer.status >= 500):
            lab.unaccounted.pop()
        elif answer.ok and not is_marked:
            self.site.untraceable.add(collection.name)
        return answer, made

    def update(self, thing: Thing, members: JsonObject, form: Form | None = None) -> Answer:
        """Change some members. A PUT is sent the others too, unless one is given as ABSENT."""
        if not self.updating:
            raise DeclinedError(f"No route updates what {self._create_line} makes.")
        form = form or self.updating[0]
        kept = {n: v for n, v in thing.sent.items() if n != self.collection.id_field or n in members}
        whole = kept | members if form.is_whole else members
        locks = {name: thing.fields.get(name, ABSENT) for name in self._locks}
        sent = {name: value for name, value in (locks | whole).items() if value is not ABSENT}
        self._check_id(sent.get(self.collection.id_field), thing)
        neighbours = self.neighbours(thing)
        self.pause()
        answer = self._lab.change(
            thing, form.template, form.call(thing.path(form.template), sent), guess=form.implied
        )
        if (
            form.implied
            and answer.status in NO_SUCH_ROUTE
            and not self.site.writes[thing.type, form.example.method]
        ):
            self.updating.remove(form)
            raise DeclinedError("")
        if answer.ok:
            self.site.writes[thing.type, form.example.method] += 1
            thing.sent = thing.sent | sent
        if answer.ok or answer.status >= 500:
            # A word such as "closed" may take it off a list, or out of a count.
            telling = any(self.members[name].is_choice for name in members if name in self.members)
            self._read_back(thing, form, members, answer)
            self._look_around(thing, "update", neighbours, closely=telling and self._is_news(members))
        return answer

    def delete(self, thing: Thing, *, closely: bool = False) -> Answer:
        if closely:
            self.pause()
        answer = remove(self.site, thing)
        self.undeletable |= answer.status in (403, *NO_SUCH_ROUTE) and thing in self._lab.own
        if not self._lab.tidying:
            self.look(thing, "delete", closely=closely)
        return answer

    def pause(self) -> None:
        if self._coarse:
            self._lab.let_a_second_begin()

    def look(
        self, thing: Thing, kind: str, former: list[Thing] | None = None, *, closely: bool = False
    ) -> None:
        """Read the entity, and around it. After the first few deletes, only if `closely`."""
        if closely or kind != "delete" or self.site.writes[thing.type, kind] < _CLOSE_LOOKS:
            is_there = refresh(self.site, thing).ok
            if is_there and kind == "delete" and thing not in self._lab.own:
                self.site.lingering.add(self.collection.item)
        self._look_around(thing, kind, former, closely=closely)

    def _read_back(self, thing: Thing, form: Form, members: JsonObject, answer: Answer) -> None:
        trust = self.site.trust.setdefault((thing.type, form.example.method), Trust())
        shown = self.collection.things_in(answer.body, thing.scope) if answer.ok else []
        answered = next((each.fields for each in shown if each.id == thing.id), None)
        if answered is not None and trust.covers(members):
            thing.fields = answered
        elif refresh(self.site, thing).ok and answer.ok:
            trust.note(members, answered, thing.fields)

    def _look_around(
        self, thing: Thing, kind: str, former: list[Thing] | None = None, *, closely: bool = False
    ) -> None:
        """At first, and `closely`, read its list and the entities that it refers to."""
        self.site.writes[thing.type, kind] += 1
        closely |= self.site.writes[thing.type, kind] <= _CLOSE_LOOKS
        if closely:
            self.read_list(thing)
        present = self.neighbours(thing)
        for neighbour in list(dict.fromkeys([*present, *(former or ())]))[:_NEIGHBOURS_READ]:
            came_or_went = former is not None and (neighbour in present) != (neighbour in former)
            if closely or came_or_went or (thing.type, kind, neighbour.type) in self.site.stirs:
                before = _clocks(neighbour.fields)
                refresh(self.site, neighbour)
                if _clocks(neighbour.fields) != before:
                    self.site.stirs.add((thing.type, kind, neighbour.type))

    def read_list(self, sought: Thing | None = None, pages: int = 1) -> list[Thing]:
        """The list, and its wider forms if it hides what is sought."""
        things: list[Thing] = []
        for route in self.collection.lists[:1]:
            call = self._chart.listing(route, self.scope)
            for query in [call.query, *self.site.survey.wideners.get(route.template, [])[:1]]:
                with suppress(DeclinedError):
                    for answer in self.site.survey.follow(replace(call, query=query), self._lab.read, pages):
                        things += self.collection.things_in(answer.body, self.scope) if answer.ok else []
                if sought and any(each.id == sought.id for each in things):
                    break
        return things

    def neighbours(self, thing: Thing) -> list[Thing]:
        """The entity whose path it lies under, and those that it refers to."""
        owner = self._chart.owner(self.collection.create_template)
        known = [*self._lab.own, *self._lab.held[owner.name].values()] if owner else []
        found = [each for each in known if owner and (each.type, each.address) == (owner.name, self.scope)]
        for member in self.members.values():
            named = pointers.gather(thing.fields, member.at) if member.target else []
            own = [each for each in self._lab.own if each.type == member.target and each is not thing]
            candidates = (*member.referents, *own)
            found += [each for each in candidates if pointers.get(each.fields, member.target_at) in named]
        return found

    def _named(self, members: JsonObject) -> Thing:
        """The entity that a create by name is to make."""
        collection = self.collection
        assert collection.create
        recorded = values_in(collection.create.template, self._chart.accepted(collection.create)[0].call.path)
        id = members.get(collection.id_field) or self.site.inventor.name_like(recorded[-1])
        return Thing(collection.name, self.scope, as_text(id), {collection.id_field: id})

    def _is_news(self, members: JsonObject) -> bool:
        """Whether a member has been changed only a few times."""
        self.site.writes.update((self.collection.name, f"/{name}") for name in members)
        return any(self.site.writes[self.collection.name, f"/{name}"] <= _CLOSE_LOOKS + 1 for name in members)

    def _check_id(self, id: Json, thing: Thing) -> None:
        if is_scalar(id) and as_text(id) != thing.id:
            raise DeclinedError(f"An update of {self.title} whose body names another entity.")

    def _read_all_pages(self) -> list[Thing]:
        return self.read_list(pages=_PAGES_SEARCHED)

    def _sent(self, form: Form, route: Route | None) -> list[tuple[JsonObject, Exchange]]:
        """What recorded calls sent: in this scope, or in any whose entities have the same fields."""
        pairs = []
        for exchange in self._chart.accepted(route):
            sent = pointers.get(exchange.call.body, form.at)
            if route and isinstance(sent, dict):
                here = values_in(route.template, exchange.call.path)[: len(self.like)] == self.like
                if here or not self._here or self._fields & sent.keys() <= self._here:
                    pairs.append((sent, exchange))
        return pairs


def _is_lock(name: str, updates: list[tuple[JsonObject, Exchange]]) -> bool:
    return not _LOCK_WORDS.isdisjoint(words(name)) and all(name in sent for sent, _ in updates)


def _clocks(fields: JsonObject) -> list[Json]:
    return [value for value in fields.values() if read_clock(value)]


def _has_whole_seconds(fields: JsonObject) -> bool:
    """A time that is still to come was set by a client, and says nothing of the application's clock."""
    clocks, tomorrow = filter(None, map(read_clock, fields.values())), time.time_ns() + DAY
    return any(spelling.resolution == SECOND and instant < tomorrow for instant, spelling in clocks)
