"""Where the request and the answer of a write hold its entity."""

from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.learn.structure.arguments import argument, is_id_value
from tracetwin.learn.structure.flattening import flattened
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.packing import PLAIN, Packing
from tracetwin.learn.structure.payloads import object_places
from tracetwin.learn.structure.variants import PARAMETER, Resource, Variant
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text


def with_payloads(layout: Layout, variant: Variant) -> list[Variant]:
    """A variant for each place in which the answers show what was written."""
    if variant.resource is None:
        return [variant]
    variant = replace(
        variant, envelope=_envelope(variant, variant.resource), packing=_own_packing(variant.resource)
    )
    groups: dict[tuple[str | None, bool], list[Exchange]] = {}
    for exchange in variant.exchanges:
        groups.setdefault(_payload(layout, variant, exchange), []).append(exchange)
    return [replace(variant, exchanges=calls, pointer=at, many=many) for (at, many), calls in groups.items()]


def entity_answered(resource: Resource, exchange: Exchange) -> JsonObject:
    """The object in a write's answer that has an id, and mostly the fields of a resource. Empty if none."""
    for at in object_places(exchange.answer.body):
        shown = flattened(pointers.get(exchange.answer.body, at))
        shared = len(resource.fields & shown.keys())
        if is_id_value(shown.get(resource.id_field or "")) and shared * 2 > len(
            resource.fields | shown.keys()
        ):
            return shown
    return {}


def _envelope(variant: Variant, resource: Resource) -> str | None:
    members = {_array_of_one(exchange.call.body) for exchange in variant.exchanges}
    member = members.pop() if len(members) == 1 else None
    return member if variant.elements is None and member not in resource.fields else None


def _array_of_one(body: Json) -> str | None:
    match list(body.items()) if isinstance(body, dict) else None:
        case [(name, [dict()])]:
            return str(name)
    return None


def _own_packing(resource: Resource) -> Packing:
    """How an answer holds one entity of a resource."""
    return next((variant.packing for variant in resource.variants if variant.addressed), PLAIN)


def _payload(layout: Layout, variant: Variant, exchange: Exchange) -> tuple[str | None, bool]:
    """The pointer to what was written, and whether that is an array."""
    assert variant.resource
    body, fields, id = exchange.answer.body, variant.resource.fields, variant.resource.id_field
    if variant.elements is not None:
        for at, value in pointers.walk(body, arrays=False):
            if isinstance(value, list) and value and isinstance(value[0], dict) and id in value[0]:
                return at, True
        return None, False
    is_wrapped = any(not key.startswith("header:") for key in variant.route.selector)
    scored = []
    for at in object_places(body):
        shown = flattened(pointers.get(body, at))
        shared = len(fields & shown.keys())
        if variant.packing.id_at:
            fits = variant.packing.unpack(shown) is not None
        elif id and not variant.packing.id_name:
            fits = id in shown and not (variant.addressed and _is_another(layout, variant, exchange, shown))
        else:
            fits = shared * 2 > len(fields)
        if fits and (at or not is_wrapped):
            scored.append((shared, -len(at), at))
    return (max(scored)[2] if scored else None), False


def _is_another(layout: Layout, variant: Variant, exchange: Exchange, shown: JsonObject) -> bool:
    """An envelope may have an id of its own, and an action may answer with a copy or a receipt."""
    assert variant.resource
    pointer, source = list(variant.bindings.items())[-1]
    held = pointers.get(shown, pointer)
    is_named = as_text(held) == argument(source, exchange, layout.parameters) if is_id_value(held) else None
    shared = len(variant.resource.fields & shown.keys())
    if variant.shape in layout.places or PARAMETER not in variant.shape:
        return is_named is False and shared == 1 < len(shown)
    return shared * 2 <= len(variant.resource.fields) or (exchange.answer.status == 201 and not is_named)
