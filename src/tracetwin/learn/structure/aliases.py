"""Calls that name a known entity away from its own path: `/avatars/{user}`, or `/usage?project=atlas`."""

from collections.abc import Iterable
from operator import ne

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.learn.structure.arguments import argument, shared_arguments
from tracetwin.learn.structure.layout import Layout, Place, prefixes
from tracetwin.learn.structure.variants import PARAMETER, Resource, Shape, shape_of
from tracetwin.values.data import as_text
from tracetwin.values.text import stems


def find_aliases(layout: Layout) -> dict[Shape, Place]:
    """A path's first parameter names a resource if all its values are ids of that one alone."""
    values: dict[tuple[str, ...], set[str]] = {}
    for route in layout.routes:
        for prefix in prefixes(shape_of(route.template))[:1]:
            succeeded = (exchange for exchange in layout.recorded(route) if exchange.succeeded)
            named = (layout.parameters[exchange.ordinal][route.parameters[0]] for exchange in succeeded)
            values.setdefault(prefix, set()).update(named)
    ids = {
        resource: _ids(resource) for resource in layout.resources if resource.id_field and not resource.scope
    }
    aliases = {}
    for prefix, texts in values.items():
        if not texts or prefix in layout.places:
            continue
        # Small numbers are ids of many resources, so there the path must name the resource as well.
        numeric = any(map(str.isdecimal, texts))
        resources = [
            resource
            for resource in ids
            if _are_mostly_among(texts, ids[resource], numeric)
            and (not numeric or _is_named(resource, prefix[-2:]))
        ]
        if len(resources) == 1:
            aliases[prefix] = Place(resources[0], (resources[0].id_pointer,))
    return _parallel_places(layout) | aliases


def _are_mostly_among(texts: set[str], ids: set[str | None], numeric: bool) -> bool:
    """An entity may have been made under one path, and never read under the other."""
    return texts <= ids or (not numeric and len(texts & ids) > max(1, len(texts) / 2))


def _parallel_places(layout: Layout) -> dict[Shape, Place]:
    """`/{store}/text/{name}` beside `/{store}/about/{name}`, where both are called with the same values."""
    values: dict[Shape, set[str]] = {}
    for route in layout.routes:
        for count, prefix in enumerate(prefixes(shape_of(route.template)), 1):
            named = (
                list(layout.parameters[e.ordinal].values()) for e in layout.recorded(route) if e.succeeded
            )
            addresses = ("/".join(path[:count]) for path in named if not path[count - 1].isdecimal())
            values.setdefault(prefix, set()).update(addresses)
    aliases = {}
    for prefix, texts in values.items():
        for shape, place in layout.places.items() if prefix not in layout.places and len(texts) > 1 else ():
            is_parallel = len(shape) == len(prefix) and sum(map(ne, shape, prefix)) == 1
            is_parallel = is_parallel and shape.count(PARAMETER) == prefix.count(PARAMETER) > 1
            if is_parallel and _are_mostly_among(texts, set(values.get(shape, ())), numeric=False):
                aliases[prefix] = place
    return aliases


def named_by_argument(
    layout: Layout, route: Route, exchanges: list[Exchange]
) -> tuple[Resource, dict[str, Expression]] | None:
    """The resource that an argument is called after, if each call sends one of its ids there."""
    for source, name in shared_arguments(route, exchanges):
        sent = {argument(source, exchange, ()) for exchange in exchanges}
        for resource in layout.resources:
            if resource.id_field and not resource.scope:
                is_called_so = _is_named(resource, [name]) and stems(name) <= stems(
                    f"{resource.name} {resource.id_field}"
                )
                if is_called_so and sent <= _ids(resource):
                    return resource, {resource.id_pointer: source}
    return None


def _ids(resource: Resource) -> set[str | None]:
    shown = (entity for variant in resource.variants for entity in variant.all_objects())
    return {as_text(entity[resource.id_field]) for entity in shown if resource.id_field in entity}


def _is_named(resource: Resource, texts: Iterable[str]) -> bool:
    return not stems(resource.name).isdisjoint(stems(" ".join(texts)))
