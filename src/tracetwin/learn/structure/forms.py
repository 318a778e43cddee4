"""Forms: the successful calls of a route that answer alike, and where the entities lie in those answers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from tracetwin.core.messages import WRITE_METHODS, Exchange
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.learn.structure.flattening import flattened
from tracetwin.learn.structure.packing import PLAIN, Packing
from tracetwin.routes import match_template, operation_name, segments
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, JsonObject, as_text, frozen
from tracetwin.values.text import Query, words

PARAMETER = "{}"
Shape = tuple[str, ...]

_READING_WORDS = frozenset(
    """
    filter search query count list find get paginate lookup fetch read info show view browse history
    stats aggregate describe
    """.split()
)
_WRITING_WORDS = frozenset(
    """
    create add new update set edit delete remove save send mark run start import insert put
    """.split()
)


@dataclass(eq=False)
class Kind:
    """A type, while it is being worked out."""

    id_field: str | None
    template: str
    name: str = ""
    tracked_by: str | None = None  # a field that stays the same when an entity is renamed
    scope: tuple[str, ...] = ()
    forms: list[Form] = field(default_factory=list)
    defaults: dict[str, Expression] = field(default_factory=dict)  # the scope's values that a query gives

    @property
    def fields(self) -> set[str]:
        return {name for form in self.forms for each in form.all_objects() for name in each}


@dataclass(eq=False)
class Form:
    route: Route
    exchanges: list[Exchange]
    writes: bool
    projection: Query = ()  # the query that makes it show other fields than its route usually does
    pointer: str | None = None  # to the entity, or to the array of them
    many: bool = False
    kind: Kind | None = None
    bindings: dict[str, Expression] = field(default_factory=dict)  # by pointer, the values that a call names
    addressed: bool = False  # whether the bindings single out one entity
    facet: str | None = None  # the cell that holds the whole answer, if it is no entity
    links_at: str | None = None  # where in the answer the facet lies, if it is an array of other entities
    envelope: str | None = None  # the member of the request that holds an array of its one object
    elements: str | None = None  # the array in the request whose elements are the targets
    packing: Packing = PLAIN
    id_name: str = ""  # of an item read, the field that its call names
    tied_to: Form | None = None  # of a list, an item read that shows the same entities

    @property
    def shape(self) -> Shape:
        return shape_of(self.route.template)

    def objects(self, exchange: Exchange) -> list[JsonObject]:
        return [*map(flattened, self.objects_as_nested(exchange))]

    def objects_as_nested(self, exchange: Exchange) -> list[JsonObject]:
        found = None if self.pointer is None else pointers.get(exchange.answer.body, self.pointer)
        if self.packing is PLAIN:
            return [
                each for each in (found if isinstance(found, list) else [found]) if isinstance(each, dict)
            ]
        named = match_template(self.route.template, exchange.call.path) or {}
        in_path = next(reversed(named.values()), None)
        unpacked = (self.packing.unpack(each, key or in_path) for key, each in self.packing.elements(found))
        return [each for each in unpacked if each is not None]

    def sent(self, exchange: Exchange) -> Json:
        """A call's body, out of its envelope."""
        body = exchange.call.body
        return body if self.envelope is None else body[self.envelope][0]

    def all_objects(self) -> list[JsonObject]:
        return [each for exchange in self.exchanges for each in self.objects(exchange)]


def shape_of(template: str) -> Shape:
    """A template without the names of its parameters, its trailing slash, or an ending such as `.json`."""
    shape: list[str] = []
    for segment in filter(None, segments(template)):
        if "{" in segment:
            shape += [PARAMETER, *re.findall(r"\}:(\w+)$", segment)]
        else:
            shape.append(segment.removesuffix(".json"))
    return tuple(shape)


def verbs_of(route: Route) -> set[str]:
    """The words that say what a route does."""
    last = shape_of(route.template)[-1:] or ("",)
    return set(words(operation_name(route.selector) or last[0]))


def changes_state(route: Route, exchanges: Sequence[Exchange]) -> bool:
    """The method decides, except that a POST may only read: if it is named so, or repeats with no effect."""
    if route.method != "POST":
        return route.method in WRITE_METHODS
    succeeded = [each for each in exchanges if each.answer.ok]
    if any(each.answer.status != 200 for each in succeeded) or not succeeded:
        return True
    if "graphql" in route.selector:
        body = succeeded[0].call.body
        return not isinstance(body, dict) or bool(re.search(r"\bmutation\b", str(body.get("query"))))
    verbs = verbs_of(route)
    if not verbs.isdisjoint(_WRITING_WORDS) or all(map(_answers_only_a_new_id, succeeded)):
        return True
    if not all(isinstance(each.answer.body, dict | list | int) for each in succeeded):
        return True
    looks_up = all(map(_answers_by_sent_ids, succeeded)) or _repeats_a_list(succeeded)
    return verbs.isdisjoint(_READING_WORDS) and not looks_up


def _answers_only_a_new_id(exchange: Exchange) -> bool:
    body = exchange.answer.body
    if not isinstance(body, dict) or [name.lower() for name in body] != ["id"]:
        return False
    return all(value not in body.values() for _, value in pointers.leaves(exchange.call.body))


def _answers_by_sent_ids(exchange: Exchange) -> bool:
    """An object with one member for each id sent holds what was looked up, unless it only says "done"."""
    body = exchange.answer.body
    sent = {as_text(value) for at, value in pointers.leaves(exchange.call.body) if at[-1:].isdecimal()}
    return isinstance(body, dict) and bool(sent) and sent == body.keys() and True not in body.values()


def _repeats_a_list(exchanges: list[Exchange]) -> bool:
    listing = [
        (each.call.target, frozen(each.call.body), frozen(each.answer.body))
        for each in exchanges
        if _holds_many(each.answer.body) and not _holds_many(each.call.body, dict | int | str)
    ]
    return len(set(listing)) < len(listing)


def _holds_many(body: Json, kind: Json = dict) -> bool:
    members = body.values() if isinstance(body, dict) else [body]
    return any(isinstance(each, list) and each and isinstance(each[0], kind) for each in members)


def usable(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """The successful reads whose bodies can be learned from. A null is an absence."""
    answered = [each for each in exchanges if each.succeeded and each.answer.body is not UNKNOWN]
    # A setting may be null. Only where calls name different things does a null in an envelope mean none.
    names_things = len({(each.call.target, frozen(each.call.body)) for each in answered}) > 1
    return [
        each
        for each in answered
        if not (is_null(each.answer.body) if names_things else each.answer.body is None)
    ]


def is_null(body: Json) -> bool:
    """Whether a body is null, bare or in an envelope that holds nothing else."""
    while isinstance(body, dict) and len(body) == 1:
        body = next(iter(body.values()))
    return body is None
