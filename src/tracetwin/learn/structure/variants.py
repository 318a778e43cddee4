"""Route variants: the successful calls of a route that answer alike, and where their entities lie."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression, takes_from
from tracetwin.core.route import Route
from tracetwin.learn.lexicon import CHANGING_WORDS, MOST_VERSIONS
from tracetwin.learn.structure.arguments import Parameters, argument, is_id_value
from tracetwin.learn.structure.packing import PLAIN, Packing, flattened
from tracetwin.learn.structure.payloads import identities, is_opaque, places_holding
from tracetwin.routes import match_template, segments
from tracetwin.routes.selectors import action_name
from tracetwin.routes.templates import decoded_segments
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, JsonObject, frozen
from tracetwin.values.text import Query, words

PARAMETER = "{}"
Shape = tuple[str, ...]
Index = dict[str, list[tuple[int, JsonObject]]]  # by a key's value, the objects shown, each with its exchange


@dataclass(frozen=True, eq=False)
class Resource:
    """A type of entity, as far as the structure decides it. A document has no id."""

    name: str
    id_field: str | None
    template: str
    variants: tuple[Variant, ...]  # those that it was inferred from
    scope: tuple[str, ...] = ()
    tracked_by: str | None = None  # a field that stays the same when an entity is renamed
    defaults: dict[str, Expression] = field(default_factory=dict)  # the scope's values that a query gives
    _indexes: dict[str, Index] = field(default_factory=dict, init=False, repr=False)

    @property
    def id_pointer(self) -> str:
        return pointers.child("", self.id_field or "")

    @property
    def lasting_id(self) -> str:
        return self.tracked_by or self.id_field or ""

    @cached_property
    def lists(self) -> list[list[JsonObject]]:
        """The objects of each answer."""
        return [members for variant in self.variants for members in variant.lists()]

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset(name for members in self.lists for shown in members for name in shown)

    @cached_property
    def keys(self) -> list[str]:
        """The fields by which a call may name an entity, the id first."""
        names = [name for name in identities(self.lists) if name.lower() == "name"]
        read_by = [variant.id_name for variant in self.variants if variant.addressed]
        return list(dict.fromkeys([self.id_field or "", *names, *read_by]))

    @property
    def ids(self) -> Index:
        return self.shown_by(self.id_field or "")

    @cached_property
    def has_opaque_ids(self) -> bool:
        return self.id_field is not None and all(map(is_opaque, self.ids))

    def shown_by(self, key: str) -> Index:
        if key not in self._indexes:
            index = self._indexes[key] = {}
            answers = ((exchange, variant) for variant in self.variants for exchange in variant.exchanges)
            for exchange, variant in sorted(answers, key=lambda pair: pair[0].ordinal):
                for shown in variant.objects(exchange):
                    if is_id_value(shown.get(key)):
                        index.setdefault(str(shown[key]), []).append((exchange.ordinal, shown))
        return self._indexes[key]


@dataclass(frozen=True, eq=False)
class Variant:
    route: Route
    exchanges: list[Exchange]
    writes: bool
    projection: Query = ()  # the query that makes it show other fields than its route usually does
    pointer: str | None = None  # to the entity, or to the array of them
    many: bool = False
    resource: Resource | None = None
    bindings: dict[str, Expression] = field(default_factory=dict)  # by pointer, the values that a call names
    addressed: bool = False  # whether the bindings single out one entity
    removes: bool = False  # whether a write is taken to delete its target, until a read shows otherwise
    facet: str | None = None  # the cell that holds the whole answer, if it is no entity
    facet_at: str = ""  # where in the answer the facet lies
    links_at: str | None = None  # the same, if the facet is an array of other entities
    envelope: str | None = None  # the member of the request that holds an array of its one object
    elements: str | None = None  # the array in the request whose elements are the targets
    packing: Packing = PLAIN
    id_name: str = ""  # of a read, the field that names its entities, if the variant itself shows which
    tied_to: Variant | None = None  # of a list, an item read that shows the same entities
    _objects: dict[int, list[JsonObject]] = field(default_factory=dict, init=False, repr=False)

    @property
    def shape(self) -> Shape:
        return shape_of(self.route.template)

    @property
    def ordinals(self) -> Iterator[int]:
        return (exchange.ordinal for exchange in self.exchanges)

    @property
    def lists_a_folder(self) -> bool:
        """Whether its path ends in the name of a folder. The path of the top folder does not."""
        return self.packing.in_folder and self.route.template.endswith("+}")

    @property
    def ends_in_a_parameter(self) -> bool:
        return self.shape[-1:] == (PARAMETER,)

    @property
    def is_below_a_parameter(self) -> bool:
        return self.shape[-2:-1] == (PARAMETER,)

    @property
    def is_wrapped(self) -> bool:
        """Whether the root of its answers is a protocol's envelope, as where a body names the operation."""
        return any(not key.startswith("header:") for key in self.route.selector)

    @property
    def only_changes(self) -> bool:
        """Whether a write's name says that its entity is there already."""
        return bool(verbs_of(self.route) & CHANGING_WORDS)

    @cached_property
    def query_names(self) -> list[str]:
        return list(dict.fromkeys(name for exchange in self.exchanges for name, _ in exchange.call.query))

    @cached_property
    def signature(self) -> Hashable:
        """What two variants share if they read the same exchanges in the same way."""
        places = (self.pointer, self.facet, self.elements, self.packing, *self.bindings.items())
        return *self.ordinals, self.writes, self.many, self.addressed, self.removes, *places

    def objects(self, exchange: Exchange) -> list[JsonObject]:
        if exchange.ordinal not in self._objects:
            self._objects[exchange.ordinal] = [*map(flattened, self.objects_as_nested(exchange))]
        return self._objects[exchange.ordinal]

    def objects_as_nested(self, exchange: Exchange) -> list[JsonObject]:
        found = None if self.pointer is None else pointers.get(exchange.answer.body, self.pointer)
        if self.packing is PLAIN:
            elements = found if isinstance(found, list) else [found]
            return [element for element in elements if isinstance(element, dict)]
        named = self._id_named_by(exchange)
        unpacked = (self.packing.unpack(value, key or named) for key, value in self.packing.elements(found))
        return [entity for entity in unpacked if entity is not None]

    def _id_named_by(self, exchange: Exchange) -> str | None:
        if self.writes and not self.addressed and (location := exchange.answer.headers.get("location")):
            return decoded_segments(location.rstrip("/"))[-1]
        source = next(reversed(self.bindings.values()), None)
        if source and not takes_from(source, "path"):
            return argument(source, exchange)
        in_path = match_template(self.route.template, exchange.call.path) or {}
        is_the_top_folder = self.packing.in_folder and not self.lists_a_folder
        return None if is_the_top_folder else next(reversed(in_path.values()), None)

    def sent(self, exchange: Exchange) -> Json:
        """A call's body, out of its envelope."""
        body = exchange.call.body
        return body if self.envelope is None else body[self.envelope][0]

    def all_objects(self) -> list[JsonObject]:
        return [shown for exchange in self.exchanges for shown in self.objects(exchange)]

    def lists(self) -> list[list[JsonObject]]:
        return [self.objects(exchange) for exchange in self.exchanges]

    @cached_property
    def identities(self) -> list[str]:
        return identities(self.lists())

    def versions(self, id: str) -> dict[str, list[JsonObject]]:
        """By their ids, the first few different objects that it shows of each entity."""
        versions: dict[str, list[JsonObject]] = {}
        for shown in (shown for shown in self.all_objects() if is_id_value(shown.get(id))):
            if len(known := versions.setdefault(str(shown[id]), [])) < MOST_VERSIONS and shown not in known:
                known.append(shown)
        return versions

    def places_holding(self, source: Expression, parameters: Parameters = ()) -> list[str]:
        """The pointers at which every entity shown holds what its call named."""
        named = (
            (argument(source, exchange, parameters), self.objects(exchange)) for exchange in self.exchanges
        )
        return places_holding((text, [shown]) for text, objects in named if text for shown in objects)


@lru_cache(maxsize=8192)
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
    return set(words(action_name(route.selector) or last[0]))


def usable(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """The successful reads whose bodies can be learned from. A null is an absence."""
    answered = [
        exchange for exchange in exchanges if exchange.succeeded and exchange.answer.body is not UNKNOWN
    ]
    # A setting may be null. Only where calls name different things does a null in an envelope mean none.
    names_things = len({(exchange.call.target, frozen(exchange.call.body)) for exchange in answered}) > 1
    return [
        exchange
        for exchange in answered
        if not (is_null(exchange.answer.body) if names_things else exchange.answer.body is None)
    ]


def is_null(body: Json) -> bool:
    """Whether a body is null, bare or in an envelope that holds nothing else."""
    while isinstance(body, dict) and len(body) == 1:
        body = next(iter(body.values()))
    return body is None
