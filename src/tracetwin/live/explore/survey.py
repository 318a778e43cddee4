"""Reading all that the application holds, before anything is written, so that the recording stands alone."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urljoin, urlsplit

from tracetwin.capture.urls import origin_of
from tracetwin.core.messages import Answer, Call
from tracetwin.core.route import Route
from tracetwin.learn.structure.forms import shape_of
from tracetwin.live.explore.chart import Chart, Collection, Scope, Thing, filled, item_template, objects_in
from tracetwin.live.explore.lab import DeclinedError, Lab
from tracetwin.routes import match_template, parameters_of
from tracetwin.values import pointers
from tracetwin.values.data import Json, as_text, frozen
from tracetwin.values.ids import is_digits, is_uuid
from tracetwin.values.text import Query, is_word, parse_query, words

_PAGES = 20
_MOST_CHOICES = 8
_CURSOR = re.compile(r"[^\s{(]{61,}")  # which only its own run understands
_NEXT_LINK = re.compile(r'<([^>]*)>\s*;\s*rel="?next\b')
# Lists and items may each take this share of the calls, spread evenly over their routes.
_SHARE = 0.25


class Survey:
    """Each call is sent once, so surveying again with a better chart costs only what is new."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._answers: dict[object, Answer] = {}
        self._items_read: set[str] = set()
        self.choices: dict[str, dict[str, list[str]]] = {}  # by type and member, the words that it takes
        self.wideners: dict[str, list[Query]] = {}  # by template, the queries that show what a list hides

    def run(self, chart: Chart) -> None:
        self._lab.held = {name: {} for name in chart.collections}
        for collection in chart.collections.values():
            for route in collection.lists:
                self._read_lists(chart, collection, route)
        for collection in chart.collections.values():
            self._read_items(chart, collection)
        listed = {route.tool for each in chart.collections.values() for route in each.lists}
        for route in chart.reads:
            for path in [] if route.tool in listed or route.method != "GET" else self.paths(chart, route):
                self._try_implied_item(chart, route, self.read(Call("GET", path)), path)
            for exchange in chart.accepted(route):
                if exchange.call.query and _is_plain(exchange.call.query):
                    self.pages(exchange.call)

    def ask_for_choices(self, chart: Chart) -> None:
        """Some frameworks answer OPTIONS with the words that each member takes, which no entity need show."""
        for collection in chart.collections.values():
            for path in [path for route in collection.lists for path in self.paths(chart, route)][:1]:
                with suppress(DeclinedError):
                    answer = self._lab.read(Call("OPTIONS", path), lambda answer: False)
                    if not _shows_json(answer):
                        return
                    self.choices[collection.name] = dict(_choices_in(answer.body))

    def reads_items(self, collection: Collection) -> bool:
        return collection.item in self._items_read

    def read_again(self, chart: Chart) -> None:
        """A second read of each route shows which fields change by themselves."""
        again: dict[str, list[Call]] = {}
        for key, answer in self._answers.items():
            assert isinstance(key, tuple)
            call = Call("GET", key[1])
            if answer.ok and key[0] == "GET" and not key[2] and (match := chart.model.router.match(call)):
                again.setdefault(match[0].tool, []).append(call)
        for calls in again.values():
            for call in calls[:2]:
                self._lab.read(call)

    def read(self, call: Call, *, guess: bool = False) -> Answer:
        key = call.method, call.path, call.query, frozen(call.body)
        if key not in self._answers:
            self._answers[key] = Answer(0)
            with suppress(DeclinedError):
                self._answers[key] = self._lab.read(call, lambda answer: _shows_json(answer) or not guess)
        return self._answers[key]

    def pages(self, call: Call) -> list[Answer]:
        return self.follow(call, self.read, _PAGES)

    def follow(self, call: Call, read: Callable[[Call], Answer], pages: int) -> list[Answer]:
        answers = [read(call)]
        while len(answers) < pages and (query := self.next_page(call, answers[-1])):
            answers.append(read(replace(call, query=query)))
        return answers

    def next_page(self, call: Call, answer: Answer) -> Query | None:
        """Only the query of a link is taken, and only if it leads to the same path of the same origin."""
        links = _NEXT_LINK.findall(answer.headers.get("link", ""))
        links += [value for name, value in answer.headers.items() if "next" in name]
        links += [value for at, value in pointers.leaves(answer.body, arrays=False) if "next" in words(at)]
        for link in links:
            with suppress(ValueError):
                url = urljoin(self._lab.origin + call.path, link) if isinstance(link, str) else ""
                if origin_of(url) == self._lab.origin and urlsplit(url).path == call.path:
                    return parse_query(urlsplit(url).query)
        return None

    def paths(self, chart: Chart, route: Route) -> list[str]:
        """A route's paths that lead somewhere, the recorded ones first."""
        recorded = [exchange.call.path for exchange in chart.accepted(route)]
        owner, wanted = chart.owner(route.template), len(parameters_of(route.template))
        if route.method != "GET" and not wanted:
            return [route.template] if any(route in each.lists for each in chart.collections.values()) else []
        if owner and wanted == len(parameters_of(owner.item)) and self._lab.held[owner.name]:
            found = [thing.path(route.template) for thing in self._lab.held[owner.name].values()]
            found.sort(key=lambda path: path not in recorded)
        else:
            found = recorded if wanted else [route.template]
        return list(dict.fromkeys(found))[: self._allowance(chart)]

    def note(self, collection: Collection, answer: Answer, values: Scope) -> bool:
        """Take in what a read showed, and say whether any of it is new."""
        held = self._lab.held[collection.name]
        before = len(held)
        for thing in collection.things_in(answer.body, values) if answer.ok else ():
            known = held.setdefault(thing.address, thing)
            known.fields = known.fields | thing.fields
        return len(held) > before

    def _allowance(self, chart: Chart) -> int:
        return max(3, int(self._lab.limits.max_calls * _SHARE * 2 / max(1, len(chart.reads))))

    def _read_lists(self, chart: Chart, collection: Collection, route: Route) -> None:
        scopes = [values_in(route.template, path) for path in self.paths(chart, route)]
        for scope in scopes:
            for answer in self.pages(chart.listing(route, scope)):
                self.note(collection, answer, scope)
        wideners = self.wideners.setdefault(route.template, [])
        for call in self._wider_calls(chart, collection, route, scopes):
            scope = values_in(route.template, call.path)
            guess = call not in [each.call for each in chart.accepted(route)]
            if guess and not self._widens(collection, call, scope):
                continue
            if [each for each in self.pages(call) if self.note(collection, each, scope)]:
                wideners += [call.query] * (call.query not in wideners)
        for query in wideners:
            for scope in scopes:
                for answer in self.pages(replace(chart.listing(route, scope), query=query)):
                    self.note(collection, answer, scope)

    def _wider_calls(
        self, chart: Chart, collection: Collection, route: Route, scopes: list[Scope]
    ) -> Iterator[Call]:
        """A list often hides what is closed or archived, unless it is asked for all."""
        things = self._lab.held[collection.name].values()
        for name in ("state", "status"):
            shown = {frozen(thing.fields.get(name)) for thing in things}
            if route.method == "GET" and len(shown) == 1 and None not in shown:
                yield Call("GET", filled(route.template, scopes[0]), ((name, "all"),))
        yield from (each.call for each in chart.accepted(route) if _is_plain(each.call.query))

    def _widens(self, collection: Collection, call: Call, scope: Scope) -> bool:
        def shows_more(answer: Answer) -> bool:
            things = collection.things_in(answer.body, scope) if answer.ok else []
            return any(thing.address not in self._lab.held[collection.name] for thing in things)

        key = call.method, call.path, call.query, frozen(call.body)
        if key not in self._answers:
            with suppress(DeclinedError):
                if shows_more(answer := self._lab.read(call, shows_more)):
                    self._answers[key] = answer
        return key in self._answers

    def _read_items(self, chart: Chart, collection: Collection) -> None:
        things = list(self._lab.held[collection.name].values())
        recorded = any(shape_of(each.template) == shape_of(collection.item) for each in chart.reads)
        marks = any(
            each.method == "GET" and shape_of(each.template) == shape_of(collection.item)
            for each in chart.routes
        )
        if recorded:
            self._items_read.add(collection.item)
        elif marks:  # the recording shows that reading one changes it
            return
        if not things:
            return
        for thing in things[: self._allowance(chart)]:
            answer = self.read(Call("GET", thing.path(collection.item)), guess=not recorded)
            if not answer.ok and not recorded:
                return
            self._items_read.add(collection.item)
            for shown in collection.things_in(answer.body, thing.scope)[:1] if answer.ok else ():
                thing.fields = thing.fields | shown.fields
        for absent in absent_like(things):
            self.read(Call("GET", absent.path(collection.item)))
        self._read_below(chart, collection, things)

    def _read_below(self, chart: Chart, collection: Collection, things: list[Thing]) -> None:
        """Lists below an entity that is not there, and those that a reference implies."""
        for route in chart.reads:
            below = chart.owner(route.template) is collection and route.method == "GET"
            if below and len(parameters_of(route.template)) == len(parameters_of(collection.item)):
                for absent in absent_like(things):
                    self.read(Call("GET", absent.path(route.template)))
        for reference in chart.model.schema.references_to(collection.name):
            referring = chart.collections.get(reference.type)
            if referring and not referring.type.scope and not collection.type.scope:
                template = f"{collection.item.rstrip('/')}/{shape_of(referring.type.collection_template)[-1]}"
                for thing in things[:3]:
                    if not self.read(Call("GET", thing.path(template)), guess=True).ok:
                        break

    def _try_implied_item(self, chart: Chart, route: Route, answer: Answer, path: str) -> None:
        """A list whose entities no read has singled out is of no type, until one does."""
        if chart.effect(route)[1] is None:
            for fields in objects_in(answer.body, "id")[:2]:
                if fields is not answer.body:
                    self.read(Call("GET", filled(item_template(path), [as_text(fields["id"])])), guess=True)


def values_in(template: str, path: str) -> Scope:
    return tuple((match_template(template, path) or {}).values())


def absent_like(things: list[Thing]) -> list[Thing]:
    """Two entities that are not there, with ids of the usual shape."""
    model = things[0]
    if is_digits(model.id):
        highest = max(int(thing.id) for thing in things if is_digits(thing.id))
        ids = [str(highest + 90_017), str(highest + 80_423)]
    elif is_uuid(model.id):
        ids = ["7d3f1c52-0000-4000-8000-5a1e0c9b4e61", "19b8e6a4-0000-4000-8000-c27d40f3a958"]
    else:
        ids = ["nothing-here", "nor-here-either"]
    return [Thing(model.type, model.scope, id, {}) for id in ids]


def _choices_in(description: Json) -> Iterator[tuple[str, list[str]]]:
    for at, listed in pointers.walk(description, arrays=False):
        if pointers.last_name(at) in ("choices", "enum") and isinstance(listed, list):
            values = [each.get("value") if isinstance(each, dict) else each for each in listed]
            if 0 < len(values) <= _MOST_CHOICES and all(map(is_word, values)):
                yield pointers.last_name(pointers.parent(at)), list(map(str, values))


def _is_plain(query: Query) -> bool:
    return bool(query) and not any(_CURSOR.fullmatch(value) for _, value in query)


def _shows_json(answer: Answer) -> bool:
    return answer.ok and isinstance(answer.body, dict | list)
