"""Laying out the writes: the target of each, and where its request and its answer hold that entity."""

from dataclasses import replace
from functools import cache, partial

from tracetwin.core.messages import Exchange
from tracetwin.learn.structure.arguments import argument, is_id_value
from tracetwin.learn.structure.choices import Chooser, Question
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.packing import PLAIN, flattened
from tracetwin.learn.structure.payloads import object_places
from tracetwin.learn.structure.variants import PARAMETER, Resource, Variant, is_null
from tracetwin.learn.structure.write_targets import Targets
from tracetwin.values import pointers
from tracetwin.values.data import JsonObject, as_text, grouped


class Writes:
    """Lays out the writes over one layout of the reads, as often as the search asks."""

    def __init__(self, layout: Layout) -> None:
        self._targets: dict[str, tuple[Targets, list[int]]] = {}
        idle = set(layout.idle)
        for write in layout.writes():
            # Where a write usually answers with its entity, a null says that there is none.
            nulls = [exchange.ordinal for exchange in write.exchanges if is_null(exchange.answer.body)]
            idle.update(nulls if len(nulls) * 2 < len(write.exchanges) else ())
            # A route may take one object, and also an array of them.
            effective = (exchange for exchange in write.exchanges if exchange.ordinal not in idle)
            for is_array, calls in grouped(effective, lambda call: isinstance(call.call.body, list)).items():
                subject = write.route.tool + " with an array" * is_array
                self._targets[subject] = (
                    Targets(layout, replace(write, exchanges=calls)),
                    [call.ordinal for call in calls],
                )
        self._layout = replace(layout, idle=frozenset(idle))
        self._with_payloads = cache(partial(_with_payloads, layout))

    def lay_out(self, chooser: Chooser) -> Layout:
        variants = list(self._layout.variants)
        for subject, (targets, ordinals) in self._targets.items():
            aimed = chooser.choose(Question.TARGET, subject, targets.options, ordinals)
            variants += self._with_payloads(aimed)
        return replace(self._layout, variants=tuple(variants))


def _with_payloads(layout: Layout, write: Variant) -> list[Variant]:
    """A variant for each place in which the answers show what was written."""
    if (resource := write.resource) is None:
        return [write]
    items = [read.packing for read in resource.variants if read.addressed]
    linked = [read.packing for read in resource.variants if read.packing.link and read.packing.inside == ""]
    packing = next(iter(items or linked), PLAIN)
    write = replace(write, envelope=_envelope(write, resource), packing=packing)
    groups = grouped(write.exchanges, partial(_payload, layout, write, resource))
    is_bulk = write.elements is not None
    return [
        replace(write, exchanges=calls, pointer=at, many=is_bulk and at is not None)
        for at, calls in groups.items()
    ]


def _envelope(write: Variant, resource: Resource) -> str | None:
    """The only member of every request, if it holds an array of one object."""
    names = set[str]()
    for body in (exchange.call.body for exchange in write.exchanges):
        match list(body.items()) if isinstance(body, dict) else None:
            case [(name, [dict()])] if write.elements is None and name not in resource.fields:
                names.add(name)
            case _:
                return None
    return names.pop() if len(names) == 1 else None


def _payload(layout: Layout, write: Variant, resource: Resource, exchange: Exchange) -> str | None:
    """Where an answer holds the entity that was written, or the array of them."""
    body, id = exchange.answer.body, resource.id_field
    if write.elements is not None:
        for at, value in pointers.walk(body, arrays=False):
            if isinstance(value, list) and value and isinstance(value[0], dict) and id in value[0]:
                return at
        return None
    scored = []
    for at in object_places(body):
        shown = flattened(pointers.get(body, at))
        shared = len(resource.fields & shown.keys())
        if write.packing.keyed:
            inner = [member for member in shown.values() if isinstance(member, dict)]
            fits = len(shown) == len(inner) == 1 and len(resource.fields & inner[0].keys()) * 2 > len(
                resource.fields
            )
        elif write.packing.id_at:
            fits = write.packing.unpack(shown) is not None
        elif id and not write.packing.id_name:
            fits = id in shown and not (write.addressed and _is_another(layout, write, exchange, shown))
        else:
            fits = shared * 2 > len(resource.fields)
        if fits and (at or not write.is_wrapped):
            scored.append((shared, -len(at), at))
    return max(scored)[2] if scored else None


def _is_another(layout: Layout, write: Variant, exchange: Exchange, shown: JsonObject) -> bool:
    """An envelope may have an id of its own, and an action may answer with a copy or a receipt."""
    assert write.resource
    pointer, source = list(write.bindings.items())[-1]
    held = pointers.get(shown, pointer)
    is_named = as_text(held) == argument(source, exchange, layout.parameters) if is_id_value(held) else None
    shared = len(write.resource.fields & shown.keys())
    if write.shape in layout.places or PARAMETER not in write.shape:
        return is_named is False and shared == 1 < len(shown)
    return shared * 2 <= len(write.resource.fields) or (exchange.answer.status == 201 and not is_named)
