"""Finding the entities in the answers of a list."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.learn.lexicon import LIST_NAMES
from tracetwin.learn.structure.packing import PLAIN, Packing
from tracetwin.learn.structure.payloads import (
    MAX_ENVELOPE_DEPTH,
    identities,
    is_id_name,
    unique_fields,
)
from tracetwin.learn.structure.variants import Variant
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, as_text
from tracetwin.values.text import stems

_MAX_ENVELOPE_LEAVES = 40
MAX_MEMBERS_TRIED = 8


def likely_lists(variant: Variant) -> Iterator[Variant]:
    """The variant as a list of objects that ids tell apart."""
    for at, value in containers(variant):
        likely_empty = value == [] and (not at or _is_named_as_a_list(variant, at))
        for packing in object_packings(value) if not lies_in_an_entity(variant, at) else ():
            trial = fitted(variant, at, packing)
            if trial and (
                likely_empty or (trial.identities and _bears_out(packing, value, trial.identities))
            ):
                yield trial


def possible_lists(variant: Variant) -> Iterator[Variant]:
    """The variant as a list of any array of objects that some field tells apart, whatever lies around it."""
    for at, value in containers(variant):
        if isinstance(value, list) and (trial := fitted(variant, at, PLAIN)):
            for name in unique_fields(trial.lists())[:1]:
                yield replace(trial, id_name=name)


def containers(variant: Variant) -> list[tuple[str, Json]]:
    """The arrays and maps that may be what is listed, the likeliest first."""
    body = _fullest_body(variant)
    found = [
        (at, value)
        for at, value in pointers.walk(body, arrays=False)
        if isinstance(value, list | dict) and at.count("/") <= MAX_ENVELOPE_DEPTH
        if len(list(pointers.leaves(pointers.put(body, at, []), arrays=False))) <= _MAX_ENVELOPE_LEAVES
    ]
    return sorted(found, key=lambda pair: (not pair[1], not _is_named_as_a_list(variant, pair[0])))


def _fullest_body(variant: Variant) -> Json:
    return max((exchange.answer.body for exchange in variant.exchanges[:50]), key=lambda body: len(str(body)))


def lies_in_an_entity(variant: Variant, pointer: str) -> bool:
    """Whether an id stands beside it. Where operations share a path, the root's id is that of the call."""
    if not pointer or (variant.route.selector and pointer.count("/") == 1):
        return False
    holder = pointers.get(_fullest_body(variant), pointers.parent(pointer))
    return any(map(is_id_name, holder))


def _is_named_as_a_list(variant: Variant, pointer: str) -> bool:
    names = LIST_NAMES.union(*map(stems, variant.shape[-2:]))
    return not names.isdisjoint(stems(pointers.last_name(pointer)))


def elements_of(container: Json) -> list[Json]:
    return list(container.values()) if isinstance(container, dict) else container


def object_packings(container: Json) -> Iterator[Packing]:
    elements = elements_of(container)
    if not all(isinstance(element, dict) for element in elements):
        return
    if isinstance(container, dict):
        yield Packing(keyed=True)
        return
    yield PLAIN
    members = elements[0].items() if elements else ()
    objects = [name for name, member in members if isinstance(member, dict)][:MAX_MEMBERS_TRIED]
    for inside in (pointers.child("", name) for name in objects):
        if len(objects) == 1:
            yield Packing(inside=inside)
        else:
            inner = [pointers.get(element, inside) for element in elements]
            ids = identities([inner]) if all(isinstance(element, dict) for element in inner) else []
            yield from (Packing(id_name=id, id_at=pointers.child(inside, id)) for id in ids[:2])


def _bears_out(packing: Packing, container: Json, ids: list[str]) -> bool:
    """Any object of objects looks like a map, and any object that embeds another like a wrapper."""
    if packing.keyed:
        return any(all(as_text(element.get(id)) == key for key, element in container.items()) for id in ids)
    if packing.inside:
        return all(len(element) < min(4, len(pointers.get(element, packing.inside))) for element in container)
    return True


def fitted(variant: Variant, pointer: str, packing: Packing) -> Variant | None:
    """An argument may turn a list into something else, such as sums. Those calls are only replayed."""
    trial = replace(variant, pointer=pointer, many=True, packing=packing)
    fitting = [exchange for exchange in variant.exchanges if fits(trial, exchange)]
    plainest = min(
        filter(trial.objects, fitting), key=lambda exchange: len(exchange.call.query), default=None
    )
    ids = identities([trial.objects(plainest)])[:1] if plainest else []
    kept = [
        exchange
        for exchange in fitting
        if all(id in shown for id in ids for shown in trial.objects(exchange))
    ]
    return replace(trial, exchanges=kept) if len(kept) * 2 > len(variant.exchanges) else None


def fits(variant: Variant, exchange: Exchange) -> bool:
    assert variant.pointer is not None
    found = pointers.get(exchange.answer.body, variant.pointer)
    if found is ABSENT:
        # Some encoders leave out an empty array, and may still give its total.
        body = exchange.answer.body
        return isinstance(body, dict) and not any(body.values())
    if not isinstance(found, dict if variant.packing.keyed else list):
        return found is None
    return variant.packing == PLAIN or len(variant.objects(exchange)) == len(found)
