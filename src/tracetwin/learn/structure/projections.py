"""Query parameters that change which fields a read shows."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.variants import Variant
from tracetwin.values.data import Json, JsonObject, grouped


def split_projections(read: Variant) -> list[Variant]:
    """A variant for each query parameter that changes which fields the same entity shows."""
    if read.projection or not read.query_names or not read.identities:
        return [read]
    projecting = _projecting(read, read.exchanges)
    if not projecting:
        return [read]
    # `fields=title` may show just what `verbose=1` does, and so hide it.
    plainer = [call for call in read.exchanges if projecting.isdisjoint(dict(call.call.query))]
    names = projecting | _projecting(read, plainer)
    groups = grouped(read.exchanges, lambda call: tuple(pair for pair in call.call.query if pair[0] in names))
    return [
        replace(read, exchanges=groups[query], projection=query)
        for query in sorted(groups, key=len, reverse=True)
    ]


def flagged_reads(layout: Layout, item: Variant, recorded: list[Exchange]) -> Iterator[Variant]:
    """For each query, such as `?raw`, with which an item read shows something else of its entity."""
    if not item.addressed or item.bindings:
        return
    ids, usual = item.versions(item.id_name), {exchange.call.query for exchange in item.exchanges}
    for query, calls in grouped(recorded, lambda exchange: exchange.call.query).items():
        named = (layout.parameters[call.ordinal][item.route.parameters[-1]] for call in calls)
        if query and query not in usual and not ids.keys().isdisjoint(named):
            yield Variant(item.route, calls, writes=False, projection=query)


def _projecting(read: Variant, exchanges: list[Exchange]) -> set[str]:
    """The parameters with which most entities show other fields than they do without."""
    shown: list[tuple[dict[str, str], Json, frozenset[str]]] = [
        (dict(exchange.call.query), entity[read.identities[0]], _outline(entity, read))
        for exchange in exchanges
        for entity in read.objects(exchange)
    ]
    found = set()
    for name in read.query_names:
        usual = {(id, fields) for query, id, fields in shown if name not in query}
        known = {id for id, _ in usual}
        differs = [(id, fields) not in usual for query, id, fields in shown if name in query and id in known]
        if sum(differs) * 2 > len(differs):
            found.add(name)
    return found


def _outline(shown: JsonObject, read: Variant) -> frozenset[str]:
    """The fields, and those of their objects: a parameter may put an entity in place of its id or stub.

    An item read may leave a field out by making it null. In a list, a filter would look the same.
    """
    shown = {name: value for name, value in shown.items() if value is not None or read.many}
    inner = ((name, value) for name, value in shown.items() if isinstance(value, dict))
    return frozenset([*shown, *(f"{name}/{member}" for name, value in inner for member in ("", *value))])
