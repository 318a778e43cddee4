"""Finding the entities in the answers of a list."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.learn.lexicon import LIST_NAMES
from tracetwin.learn.structure.packing import PLAIN, Children, Packing
from tracetwin.learn.structure.payloads import (
    MAX_ENVELOPE_DEPTH,
    identities,
    is_id_name,
    is_opaque,
    unique_fields,
)
from tracetwin.learn.structure.resources import collection_shape, show_the_same_entities
from tracetwin.learn.structure.variants import Variant
from tracetwin.routes.spellings import names_operation
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, as_text, is_scalar
from tracetwin.values.text import stems

_MAX_ENVELOPE_LEAVES = 40
_MAX_MEMBERS_TRIED = 8


def likely_lists(variant: Variant) -> Iterator[Variant]:
    """The variant as a list of objects that ids tell apart."""
    for at, value in _containers(variant):
        likely_empty = value == [] and (not at or _is_named_as_a_list(variant, at))
        for packing in _object_packings(value) if not _lies_in_an_entity(variant, at) else ():
            trial = _fitted(variant, at, packing)
            if trial and (
                likely_empty or (trial.identities and _bears_out(packing, value, trial.identities))
            ):
                yield trial


def possible_lists(variant: Variant) -> Iterator[Variant]:
    """The variant as a list of any array of objects that some field tells apart, whatever lies around it."""
    for at, value in _containers(variant):
        if isinstance(value, list) and (trial := _fitted(variant, at, PLAIN)):
            for name in unique_fields(trial.lists())[:1]:
                yield replace(trial, id_name=name)


def tie(variant: Variant, item: Variant) -> list[Variant]:
    """The variant as a list of what an item read shows, if it is one. A query may make it a fuller one."""
    assert item.id_name
    if variant.many and any(item.id_name in entity for entity in variant.all_objects()[:1]):
        return []
    for at, value in _containers(variant):
        if at != variant.pointer and _lies_in_an_entity(variant, at):
            continue
        for packing in (*_object_packings(value), *([item.packing] if item.packing.id_at else [])):
            trial = _fitted(variant, at, packing)
            if trial and not variant.many and lists_the_items(trial, item):
                return [trial]
        for packing in _id_packings(value, item.id_name) if _stands_beside(variant, item) else ():
            if (trial := _fitted(variant, at, packing)) and _names_the_items(trial, item):
                return _split_off_fuller(_with_details(trial), value, item)
    return []


def _stands_beside(variant: Variant, item: Variant) -> bool:
    below = bool(variant.shape) and names_operation(variant.shape[-1])
    return collection_shape(item) in (
        collection_shape(variant),
        variant.shape[:-1] if below else variant.shape,
    )


def _containers(variant: Variant) -> list[tuple[str, Json]]:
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


def _lies_in_an_entity(variant: Variant, pointer: str) -> bool:
    """Whether an id stands beside it. Where operations share a path, the root's id is that of the call."""
    if not pointer or (variant.route.selector and pointer.count("/") == 1):
        return False
    holder = pointers.get(_fullest_body(variant), pointers.parent(pointer))
    return any(map(is_id_name, holder))


def _is_named_as_a_list(variant: Variant, pointer: str) -> bool:
    names = LIST_NAMES.union(*map(stems, variant.shape[-2:]))
    return not names.isdisjoint(stems(pointers.last_name(pointer)))


def _elements(container: Json) -> list[Json]:
    return list(container.values()) if isinstance(container, dict) else container


def _object_packings(container: Json) -> Iterator[Packing]:
    elements = _elements(container)
    if not all(isinstance(element, dict) for element in elements):
        return
    if isinstance(container, dict):
        yield Packing(keyed=True)
        return
    yield PLAIN
    members = elements[0].items() if elements else ()
    objects = [name for name, member in members if isinstance(member, dict)][:_MAX_MEMBERS_TRIED]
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


def _id_packings(container: Json, name: str) -> Iterator[Packing]:
    first = next(iter(_elements(container)), None)
    if isinstance(container, dict):
        ending = "/" if all(key.endswith("/") for key in container) else ""
        yield Packing(
            keyed=True, inside="" if isinstance(first, dict) else None, id_name=name, key_ending=ending
        )
    elif isinstance(first, dict):
        members = [member for member in first if is_scalar(first[member])][:_MAX_MEMBERS_TRIED]
        yield from (
            Packing(inside=None, id_name=name, id_at=pointers.child("", member)) for member in members
        )
    else:
        yield Packing(inside=None, id_name=name, id_at="")


def _fitted(variant: Variant, pointer: str, packing: Packing) -> Variant | None:
    """An argument may turn a list into something else, such as sums. Those calls are only replayed."""
    trial = replace(variant, pointer=pointer, many=True, packing=packing)
    fitting = [exchange for exchange in variant.exchanges if _fits(trial, exchange)]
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


def _fits(variant: Variant, exchange: Exchange) -> bool:
    assert variant.pointer is not None
    found = pointers.get(exchange.answer.body, variant.pointer)
    if found is ABSENT:
        # Some encoders leave out an empty array, and may still give its total.
        body = exchange.answer.body
        return isinstance(body, dict) and not any(body.values())
    if not isinstance(found, dict if variant.packing.keyed else list):
        return found is None
    return variant.packing == PLAIN or len(variant.objects(exchange)) == len(found)


def lists_the_items(variant: Variant, item: Variant) -> bool:
    id = item.id_name
    if not all(is_scalar(entity.get(id)) for entity in variant.all_objects()):
        return False
    shares_ids = not variant.versions(id).keys().isdisjoint(item.versions(id))
    return shares_ids and (_stands_beside(variant, item) or show_the_same_entities(variant, item, id))


def _names_the_items(variant: Variant, item: Variant) -> bool:
    listed, read = (set(one.versions(item.id_name)) for one in (variant, item))
    return len(listed & read) >= min(2, len(read)) or (len(listed) > 1 and all(map(is_opaque, listed | read)))


def _with_details(variant: Variant) -> Variant:
    """Beside an array of ids, a map may tell more of each entity."""
    packing = Packing(keyed=True, id_name=variant.packing.id_name)
    for at, value in _containers(variant) if variant.packing.id_at == "" else ():
        trial = replace(variant, pointer=at, packing=packing, ids_at=variant.pointer)
        if isinstance(value, dict) and _ids_listed(trial) == _ids_listed(variant):
            return trial
    return variant


def _ids_listed(variant: Variant) -> list[set[Json]]:
    return [{shown[variant.packing.id_name] for shown in members} for members in variant.lists()]


def with_children_nested(variant: Variant, item: Variant) -> Variant:
    """A flat list may show each entity followed by the children that an item read shows inside it."""
    listed = variant.lists()[0]
    ids = [shown.get(item.id_name) for shown in listed]
    for parent in (shown for shown in item.all_objects()[:_MAX_MEMBERS_TRIED] if shown[item.id_name] in ids):
        for member, value in parent.items():
            if isinstance(value, list) and value and all(child in listed for child in value):
                for reference in (name for name, held in value[0].items() if held == parent[item.id_name]):
                    return replace(
                        variant, packing=Packing(children=Children(member, reference, item.id_name))
                    )
    return variant


def _split_off_fuller(variant: Variant, fullest: Json, item: Variant) -> list[Variant]:
    """With an argument such as `include_docs=true`, each element holds its entity beside the id."""
    first = _elements(fullest)[0]
    for name in first if isinstance(first, dict) and not variant.packing.keyed else ():
        fuller = replace(variant, packing=Packing(inside=pointers.child("", name)))
        showing = [call for call in variant.exchanges if fuller.objects(call) and _fits(fuller, call)]
        fuller = replace(fuller, exchanges=showing)
        if not lists_the_items(fuller, item):
            continue
        common = set.intersection(*(set(exchange.call.query) for exchange in fuller.exchanges))
        plain = [
            exchange for exchange in variant.exchanges if common and not common <= set(exchange.call.query)
        ]
        if not plain:
            return [
                replace(
                    fuller, exchanges=[exchange for exchange in variant.exchanges if _fits(fuller, exchange)]
                )
            ]
        return [replace(fuller, projection=tuple(sorted(common))), replace(variant, exchanges=plain)]
    return [variant]
