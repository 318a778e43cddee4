"""Lists of links that no field shows, such as `/groups/7/users` where a user may be in several groups.

Such a list is no collection of its own. It is an array of its parent's, which only this route shows.
"""

from dataclasses import replace

from tracetwin.learn.structure.addressing import field_in_path
from tracetwin.learn.structure.layout import Layout, prefixes
from tracetwin.learn.structure.packing import PLAIN
from tracetwin.learn.structure.payloads import identities
from tracetwin.learn.structure.resources import collection_shape, same_noun
from tracetwin.learn.structure.variants import Variant
from tracetwin.values.data import Json


def lists_of_links(layout: Layout, groups: list[list[Variant]]) -> dict[Variant, Variant]:
    """Each such list, with what it is instead."""
    collections = {collection_shape(variant) for group in groups for variant in group}
    found = {}
    for group in groups:
        nested = [
            read
            for read in group
            if read.many and read.packing is PLAIN and not read.projection
            if read.is_below_a_parameter
            and any(parent[:-1] in collections for parent in prefixes(read.shape))
        ]
        for read in nested:
            outside = (other for other in group if other.shape[: len(read.shape) - 1] != read.shape[:-1])
            elsewhere = [other for other in outside if other not in nested and not other.writes]
            index = len(read.route.parameters) - 1
            if _shares_or_gains_entities(read, elsewhere) and not field_in_path(layout, read, index, group):
                found[read] = replace(read, links_at=read.pointer, pointer=None, many=False)
    return found


def is_at_the_path_of(write: Variant, listing: Variant) -> bool:
    """`PUT /group/7/user/3` is at that of `/group/7/users`."""
    *parent, noun = listing.shape
    below = write.shape[len(parent) :]
    return [*write.shape[: len(parent)]] == parent and bool(below) and same_noun(below[0], noun)


def _shares_or_gains_entities(read: Variant, elsewhere: list[Variant]) -> bool:
    """Whether an entity is listed under two parents, or joins a list when it has long been there."""
    if not (ids := identities([members for other in (read, *elsewhere) for members in other.lists()])):
        return False
    first_seen: dict[Json, int] = {}
    for other in elsewhere:
        for exchange in other.exchanges:
            for id in (entity[ids[0]] for entity in other.objects(exchange)):
                first_seen[id] = min(exchange.ordinal, first_seen.get(id, exchange.ordinal))
    parents: dict[Json, str] = {}
    last_read: dict[str, int] = {}
    for exchange in read.exchanges:
        path = exchange.call.path
        for id in first_seen.keys() & (entity[ids[0]] for entity in read.objects(exchange)):
            joins = id not in parents and first_seen[id] < last_read.get(path, -1)
            if joins or parents.setdefault(id, path) != path:
                return True
        if not exchange.call.query:
            last_read[path] = exchange.ordinal
    return False
