"""Query parameters that change which fields a read shows."""

from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.learn.structure.variants import Variant
from tracetwin.values.data import Json, JsonObject


def split_projections(variant: Variant) -> list[Variant]:
    """A variant for each query parameter that changes which fields the same entity shows."""
    ids = variant.identities
    names = dict.fromkeys(name for exchange in variant.exchanges for name, _ in exchange.call.query)
    if not ids or not names or variant.projection:
        return [variant]
    shown = {
        exchange.ordinal: {o[ids[0]]: _outline(o) for o in variant.objects(exchange)}
        for exchange in variant.exchanges
    }
    projecting = [name for name in names if _projects(variant, name, shown)]
    # `fields=title` may show just what `verbose=1` does, and so hide it.
    others = (
        exchange for exchange in variant.exchanges if dict(exchange.call.query).keys().isdisjoint(projecting)
    )
    plainer = {exchange.ordinal: shown[exchange.ordinal] for exchange in others}
    projecting += [name for name in names if projecting and _projects(variant, name, plainer)]
    groups: dict[tuple[tuple[str, str], ...], list[Exchange]] = {}
    for exchange in variant.exchanges:
        groups.setdefault(tuple(pair for pair in exchange.call.query if pair[0] in projecting), []).append(
            exchange
        )
    return [
        replace(variant, exchanges=members, projection=query)
        for query, members in sorted(groups.items(), key=lambda group: -len(group[0]))
    ]


def _outline(shown: JsonObject) -> frozenset[str]:
    """The fields, and those of their objects: a parameter may put an entity in place of its id or stub."""
    inner = ((name, value) for name, value in shown.items() if isinstance(value, dict))
    return frozenset([*shown, *(f"{name}/{member}" for name, value in inner for member in ("", *value))])


def _projects(variant: Variant, name: str, shown: dict[int, dict[Json, frozenset[str]]]) -> bool:
    usual: dict[Json, set[frozenset[str]]] = {}
    sending = shown.keys() & {
        exchange.ordinal for exchange in variant.exchanges if name in dict(exchange.call.query)
    }
    for ordinal in shown.keys() - sending:
        for id, fields in shown[ordinal].items():
            usual.setdefault(id, set()).add(fields)
    differs = [
        fields not in usual[id] for ordinal in sending for id, fields in shown[ordinal].items() if id in usual
    ]
    return bool(differs) and sum(differs) * 2 > len(differs)
