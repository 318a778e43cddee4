"""The layout of an application: its resources, and what each read shows of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.core.schema import SCOPE
from tracetwin.language.inputs import PathValue
from tracetwin.learn.structure.arguments import Parameters
from tracetwin.learn.structure.variants import PARAMETER, Resource, Shape, Variant, shape_of
from tracetwin.values import pointers
from tracetwin.values.data import JsonObject, grouped
from tracetwin.values.text import singular


@dataclass(frozen=True)
class Place:
    """A path that names one entity."""

    resource: Resource
    pointers: tuple[str, ...]  # that its parameters give, in order

    def bindings(self, route: Route) -> dict[str, Expression]:
        return self.resource.defaults | self.path_bindings(route)

    def path_bindings(self, route: Route) -> dict[str, Expression]:
        return {at: PathValue(name) for at, name in zip(self.pointers, route.parameters, strict=False)}


@dataclass(frozen=True)
class Layout:
    exchanges: Sequence[Exchange]
    parameters: Parameters
    routes: Sequence[Route]
    writing: frozenset[str] = frozenset()  # tools
    idle: frozenset[int] = frozenset()  # the exchanges that succeeded, and found no entity to show or change
    resources: tuple[Resource, ...] = ()
    variants: tuple[Variant, ...] = ()
    places: Mapping[Shape, Place] = field(default_factory=dict)
    aliases: Mapping[Shape, Place] = field(default_factory=dict)  # paths that name another path's entity
    collections: Mapping[Shape, Place] = field(default_factory=dict)  # a path that lists a resource, or would
    # By exchange, the objects that stood inside a GraphQL answer's entities, each with its field's name.
    nested: Mapping[int, list[tuple[str, JsonObject]]] = field(default_factory=dict)
    type_names: frozenset[str] = frozenset()  # that GraphQL documents gave

    def variants_of(self, resource: Resource) -> list[Variant]:
        return self._variants_by_resource.get(resource, [])

    def reads_at(self, shape: Shape) -> list[Variant]:
        return self._reads_by_shape.get(shape, [])

    def places_of(self, resource: Resource) -> dict[Shape, Place]:
        return {shape: self.places[shape] for shape in self._shapes_by_resource.get(resource, ())}

    def routes_through(self, prefix: Shape) -> list[Route]:
        return self._routes_by_prefix.get(prefix, [])

    def routes_at(self, shape: Shape) -> list[Route]:
        return [route for route in self.routes_through(shape) if shape_of(route.template) == shape]

    def item_shapes(self, collection: Shape) -> list[Shape]:
        """The recorded paths that put one parameter after a collection's, or after its singular."""
        return self._item_shapes.get(_in_the_singular(collection), []) if collection else []

    @cached_property
    def _variants_by_resource(self) -> dict[Resource | None, list[Variant]]:
        return grouped(self.variants, lambda variant: variant.resource)

    @cached_property
    def _reads_by_shape(self) -> dict[Shape, list[Variant]]:
        return grouped((read for read in self.variants if not read.writes), lambda read: read.shape)

    @cached_property
    def _shapes_by_resource(self) -> dict[Resource, list[Shape]]:
        return grouped(self.places, lambda shape: self.places[shape].resource)

    @cached_property
    def _routes_by_prefix(self) -> dict[Shape, list[Route]]:
        by_prefix: dict[Shape, list[Route]] = {}
        for route in self.routes:
            shape = shape_of(route.template)
            for end in range(len(shape) + 1):
                by_prefix.setdefault(shape[:end], []).append(route)
        return by_prefix

    @cached_property
    def _item_shapes(self) -> dict[Shape, list[Shape]]:
        shapes = (shape for shape in self._routes_by_prefix if shape[-1:] == (PARAMETER,))
        return grouped(shapes, lambda shape: _in_the_singular(shape[:-1]))

    @cached_property
    def addresses(self) -> dict[Shape, set[tuple[str, ...]]]:
        """By each path that ends in a parameter, the values of the calls that succeeded at it or below."""
        addresses: dict[Shape, set[tuple[str, ...]]] = {}
        for route in self.routes:
            succeeded = (exchange for exchange in self.recorded(route) if exchange.succeeded)
            for values in {tuple(self.parameters[exchange.ordinal].values()) for exchange in succeeded}:
                for count, prefix in enumerate(prefixes(shape_of(route.template)), 1):
                    addresses.setdefault(prefix, set()).add(values[:count])
        return addresses

    @cached_property
    def route_of(self) -> dict[int, Route]:
        return {ordinal: route for route in self.routes for ordinal in route.ordinals}

    def recorded(self, route: Route) -> list[Exchange]:
        return [self.exchanges[ordinal] for ordinal in route.ordinals]

    def writes(self) -> Iterator[Variant]:
        """The calls of each write that succeeded, with no target yet."""
        for route in (route for route in self.routes if route.tool in self.writing):
            if calls := [call for call in self.recorded(route) if call.succeeded]:
                yield Variant(route, calls, writes=True)

    def places_along(self, shape: Shape) -> list[Place]:
        """The entities that a path runs through, outermost first."""
        return [place for end in range(1, len(shape) + 1) if (place := self.named_by(shape[:end]))]

    def named_by(self, shape: Shape) -> Place | None:
        return self.places.get(shape) or self.aliases.get(shape)


def _in_the_singular(shape: Shape) -> Shape:
    return *shape[:-1], *(singular(last.lower()) for last in shape[-1:])


def prefixes(shape: Shape) -> list[Shape]:
    """A path up to each of its parameters."""
    return [shape[: end + 1] for end, segment in enumerate(shape) if segment == PARAMETER]


def scope_cell(shape: Shape, index: int) -> str:
    """The pointer of the cell that holds a path's parameter, named after the segment before it."""
    nouns = [
        [segment for segment in ("path", *prefix) if segment != PARAMETER][-1] for prefix in prefixes(shape)
    ]
    number = nouns[: index + 1].count(nouns[index])
    return pointers.child("", SCOPE + nouns[index] + (f".{number}" if number > 1 else ""))
