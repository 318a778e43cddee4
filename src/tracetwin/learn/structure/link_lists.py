"""Lists of links that no field shows, such as `/groups/7/users` where a user may be in several groups.

Such a list is no collection of its own. It is an array of its parent's, which only this route shows.
"""

from dataclasses import replace

from tracetwin.learn.structure.addressing import field_in_path
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.packing import PLAIN
from tracetwin.learn.structure.payloads import identities
from tracetwin.learn.structure.resources import collection_shape, same_noun
from tracetwin.learn.structure.variants import PARAMETER, Resource, Variant
from tracetwin.values.data import Json


def lists_of_links(layout: Layout, groups: list[list[Variant]]) -> list[Variant]:
    collections = {collection_shape(variant) for group in groups for variant in group}
    found = []
    for group in groups:
        nested = [
            variant
            for variant in group
            if variant.many and variant.packing is PLAIN and not variant.projection
            if variant.shape[-2:-1] == (PARAMETER,) and variant.shape[:-2] in collections
        ]
        for variant in nested:
            parent, index = variant.shape[:-1], len(variant.route.parameters) - 1
            outside = (other for other in group if other.shape[: len(parent)] != parent)
            elsewhere = [other for other in outside if other not in nested and not other.writes]
            is_linked = bool(elsewhere) and _shares_or_gains_entities(variant, elsewhere)
            if is_linked and not field_in_path(layout, variant, index, group):
                found.append(variant)
    return found


def as_array_of_its_parent(variant: Variant) -> Variant:
    return replace(variant, facet_at=variant.pointer or "", holds_links=True, pointer=None, many=False)


def relinking_writes(layout: Layout, resource: Resource) -> dict[str, set[int]]:
    """By each array of links, the writes that may change it from its other end."""
    if selected := _selected_arrays(resource):
        others = (
            variant for variant in layout.variants if variant.writes and variant.resource is not resource
        )
        elsewhere = {ordinal for variant in others for ordinal in variant.ordinals}
        return dict.fromkeys(selected, elsewhere)
    if all(not variant.holds_links for variant in layout.variants_of(resource)):
        return {}
    arrays = [variant for variant in layout.variants if variant.holds_links]
    opposite = [
        variant.shape
        for variant in arrays
        if variant.resource is not resource and same_noun(variant.shape[-1], resource.name)
    ]
    writes = {
        exchange.ordinal
        for variant in layout.variants
        if variant.writes and any(variant.shape[: len(shape)] == shape for shape in opposite)
        for exchange in variant.exchanges
    }
    return {variant.facet: writes for variant in arrays if variant.resource is resource and variant.facet}


def _selected_arrays(resource: Resource) -> list[str]:
    """The arrays of objects that only some GraphQL selections show."""
    shown = (
        entity
        for variant in resource.variants
        if "field" in variant.route.selector
        for entity in variant.all_objects()
    )
    arrays = ((name, value) for entity in shown for name, value in entity.items() if isinstance(value, list))
    return list(dict.fromkeys(name for name, array in arrays if array and isinstance(array[0], dict)))


def _shares_or_gains_entities(variant: Variant, elsewhere: list[Variant]) -> bool:
    """Whether an entity is listed under two parents, or joins a list when it has long been there."""
    ids = identities([members for other in (variant, *elsewhere) for members in other.lists()])
    if not ids:
        return False
    first_seen: dict[Json, int] = {}
    for other in elsewhere:
        for exchange in other.exchanges:
            for id in (entity[ids[0]] for entity in other.objects(exchange)):
                first_seen[id] = min(exchange.ordinal, first_seen.get(id, exchange.ordinal))
    parents: dict[Json, set[str]] = {}
    last_read: dict[str, int] = {}
    for exchange in variant.exchanges:
        path = exchange.call.path
        for id in (entity[ids[0]] for entity in variant.objects(exchange) if entity[ids[0]] in first_seen):
            joins = path not in parents.get(id, ()) and first_seen[id] < last_read.get(path, -1)
            parents.setdefault(id, set()).add(path)
            if joins or len(parents[id]) > 1:
                return True
        if not exchange.call.query:
            last_read[path] = exchange.ordinal
    return False
