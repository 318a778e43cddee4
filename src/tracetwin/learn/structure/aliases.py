"""Calls that name a known entity away from its own path: `/avatars/{user}`, or `/usage?project=atlas`."""

from collections.abc import Collection, Iterable

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.learn.structure.arguments import argument, shared_arguments
from tracetwin.learn.structure.layout import Layout, Place
from tracetwin.learn.structure.variants import Resource, Shape
from tracetwin.values.text import stems

Address = tuple[str, ...]  # the values that a path gives to its parameters


def find_aliases(layout: Layout) -> dict[Shape, Place]:
    """A path names a resource if the values that it is called with name entities of that one alone."""
    others = {shape: found for shape, found in layout.addresses.items() if shape not in layout.places}
    known: dict[Place, set[Address]] = {
        Place(resource, (resource.id_pointer,)): {(id,) for id in resource.ids}
        for resource in layout.resources
        if others and resource.id_field and not resource.scope
    }
    for shape, place in layout.places.items():
        if place in known or len(place.pointers) > 1:
            known.setdefault(place, set()).update(layout.addresses.get(shape, ()))
    aliases = {}
    for shape, addresses in others.items():
        # Small numbers are ids of many resources, so there the path must name the resource as well.
        numbered = any(address[-1].isdecimal() for address in addresses)
        # A list that answers for a name which no entity has is only filtered by it.
        lists = any(read.many for read in layout.reads_at(shape))
        places = [
            place
            for place in known
            if (addresses <= known[place] if lists else are_mostly_among(addresses, known[place]))
            if not numbered or (len(place.pointers) == 1 and _is_named(place.resource, shape[-2:]))
        ]
        if len(places) == 1:
            aliases[shape] = places[0]
    return aliases


def are_mostly_among(addresses: set[Address], known: set[Address]) -> bool:
    """An entity may have been made under one path, and never read under the other."""
    named = {address for address in addresses & known if not address[-1].isdecimal()}
    return addresses <= known or len(named) > max(1, len(addresses) / 2)


def named_by_argument(
    resources: Iterable[Resource], route: Route, exchanges: list[Exchange]
) -> tuple[Resource, dict[str, Expression]] | None:
    """The resource that an argument is called after, if each call sends one of its ids there."""
    for source, name in shared_arguments(route, exchanges):
        sent = {argument(source, exchange) for exchange in exchanges}
        for resource in resources:
            if resource.id_field and not resource.scope and _is_named(resource, [name]):
                is_only_so = stems(name) <= stems(f"{resource.name} {resource.id_field}")
                if is_only_so and sent <= resource.ids.keys():
                    return resource, {resource.id_pointer: source}
    return None


def _is_named(resource: Resource, texts: Collection[str]) -> bool:
    return not stems(resource.name).isdisjoint(stems(" ".join(texts)))
