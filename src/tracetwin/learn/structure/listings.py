"""Whether a read shows a list of entities, and how it holds them.

Each array or map in its answers is tried with each packing. A list is likely if it shows the entities of an
item read, or if fields that are named as ids tell its objects apart.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from tracetwin.core.messages import Exchange
from tracetwin.learn.lexicon import (
    LIST_NAMES,
    MOST_ENVELOPE_DEPTH,
    MOST_ENVELOPE_LEAVES,
    MOST_OPTIONS,
    SAMPLE,
)
from tracetwin.learn.structure.choices import Option
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.packing import PLAIN, Children, Link, Packing
from tracetwin.learn.structure.payloads import identities, is_id_name, is_opaque, unique_fields
from tracetwin.learn.structure.resources import collection_shape, is_named_alike, show_the_same_entities
from tracetwin.learn.structure.self_links import is_link, with_ids_from_links
from tracetwin.learn.structure.variants import Variant
from tracetwin.routes.spellings import names_operation
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, as_text, equal, grouped, is_scalar
from tracetwin.values.text import stems

_IN_AN_INNER_ARRAY = re.compile(r"/\d+/[^/]+/\d+$")

Container = tuple[str, Json]  # an array or a map, with its pointer


def list_options(layout: Layout, read: Variant, items: list[Variant]) -> Iterator[Option[list[Variant]]]:
    """The read as a list, or as it is. `items` are the reads and writes that may name what it lists."""
    if parts := _parts(layout, read):
        yield "parts", [replace(read, packing=Packing(parts=parts))]
        return
    # A list may be a bare array, unless an argument puts it in an envelope.
    halves = grouped(read.exchanges, lambda exchange: isinstance(exchange.answer.body, list)).values()
    by_half = [
        next(_likely(layout, replace(read, exchanges=half), items), []) for half in halves if len(halves) > 1
    ]
    if by_half and all(by_half):
        yield "with and without an envelope", [*chain(*by_half)]
    likely = _likely(layout, read, items)
    labels = set()
    for option in islice(chain([next(likely, [read])], likely, _possible(read)), MOST_OPTIONS):
        if (label := (option[0].pointer, option[0].packing)) not in labels:
            labels.add(label)
            yield label, option


def _parts(layout: Layout, read: Variant) -> tuple[str, ...]:
    """The members of a document that routes below it show too, as `/setup/peers` does. They are no lists."""
    bodies = [exchange.answer.body for exchange in read.exchanges]
    if read.route.parameters or not all(isinstance(body, dict) for body in bodies):
        return ()
    return tuple(
        name
        for name, member in bodies[0].items()
        for route in layout.routes_at((*read.shape, name))
        if member and not is_scalar(member) and route.method == read.route.method == "GET"
        if any(equal(exchange.answer.body, member) for exchange in layout.recorded(route))
    )


def _likely(layout: Layout, read: Variant, items: list[Variant]) -> Iterator[list[Variant]]:
    containers = _containers(read, inside_entities=False)
    packed = [
        (with_ids_from_links(layout, trial), value)
        for at, value in containers
        for packing in _object_packings(value)
        if (trial := _fitted(read, at, packing))
    ]
    evident = [trial for trial, value in packed if _is_evident(trial, value)]
    shown = evident[0].all_objects()[:1] if evident else []
    for item in items:
        if evident and (item.writes or any(item.id_name in entity for entity in shown)):
            continue
        for trial in (trial for trial, _ in packed if not evident and lists_the_items(trial, item)):
            yield [replace(trial, tied_to=item)]
        is_near = _stands_beside(read, item) or item.packing.link
        if is_near and not (item.writes and _names_tags(layout, item)):
            yield from chain(*(_lists_of_ids(read, container, item) for container in containers))
    yield from ([_with_children_nested(trial, items)] for trial in evident)


def _possible(read: Variant) -> Iterator[list[Variant]]:
    """Any array of objects that some field tells apart, whatever lies around it."""
    for at, value in _containers(read, inside_entities=True):
        if isinstance(value, list) and (trial := _fitted(read, at, PLAIN)):
            yield from ([replace(trial, id_name=name)] for name in unique_fields(trial.lists())[:1])


def _containers(read: Variant, *, inside_entities: bool) -> list[Container]:
    """The arrays and maps of the fullest answer that may be what is listed, the likeliest first."""
    bodies = (exchange.answer.body for exchange in read.exchanges[:SAMPLE])
    body = max(bodies, key=lambda body: len(str(body)))

    def lies_beside_an_id(at: str) -> bool:
        """Where operations share a path, the root's id is that of the call. A list may link to itself."""
        is_payload = not at or (read.route.selector and at.count("/") == 1)
        beside = {} if is_payload else pointers.get(body, pointers.parent(at))
        return any(is_id_name(name) and not is_link(member) for name, member in beside.items())

    if isinstance(body, list) and len(body) == 2 and sum(isinstance(half, list) for half in body) == 1:
        # A pair is an envelope too, as `[rows, total]` is.
        return [(f"/{index}", half) for index, half in enumerate(body) if isinstance(half, list)]
    found = [
        (at, value)
        for at, value in pointers.walk(body, arrays=False)
        if isinstance(value, list | dict) and at.count("/") <= MOST_ENVELOPE_DEPTH
        if inside_entities or not lies_beside_an_id(at)
        if len(list(pointers.leaves(pointers.put(body, at, []), arrays=False))) <= MOST_ENVELOPE_LEAVES
    ]
    return sorted(found, key=lambda pair: (not pair[1], not _is_named_as_a_list(read, pair[0])))


def _is_named_as_a_list(read: Variant, pointer: str) -> bool:
    names = LIST_NAMES.union(*map(stems, read.shape[-2:]))
    return not pointer or not names.isdisjoint(stems(pointers.last_name(pointer)))


def _object_packings(container: Json) -> Iterator[Packing]:
    """The ways in which elements that hold their own ids may hold their entities."""
    elements = list(container.values()) if isinstance(container, dict) else container
    if not all(isinstance(element, dict) for element in elements):
        return
    if isinstance(container, dict):
        yield Packing(keyed=True)
        return
    yield PLAIN
    members = elements[0].items() if elements else ()
    objects = [pointers.child("", name) for name, member in members if isinstance(member, dict)]
    for inside in objects[:MOST_OPTIONS]:
        inner = [pointers.get(element, inside) for element in elements]
        if len(objects) == 1:
            yield Packing(inside=inside)
        elif all(isinstance(element, dict) for element in inner):
            for id in identities([inner])[:2]:
                yield Packing(id_name=id, id_at=pointers.child(inside, id))


def _is_evident(trial: Variant, container: Json) -> bool:
    """Any object of objects looks like a map, and any object that embeds another like a wrapper."""
    if container == []:
        return _is_named_as_a_list(trial, trial.pointer or "")
    ids = trial.identities
    if trial.packing.keyed:
        return any(all(as_text(element.get(id)) == key for key, element in container.items()) for id in ids)
    if ids and (inside := trial.packing.inside):
        return all(len(element) < min(4, len(pointers.get(element, inside))) for element in container)
    return bool(ids)


def _fitted(read: Variant, pointer: str, packing: Packing) -> Variant | None:
    """An argument may turn a list into something else, such as sums. Those calls are only replayed."""
    trial = replace(read, pointer=pointer, many=True, packing=packing)
    fitting = [exchange for exchange in read.exchanges if _fits(trial, exchange)]
    plainest = min(filter(trial.objects, fitting), key=lambda call: len(call.call.query), default=None)
    for id in identities([trial.objects(plainest)])[:1] if plainest else ():
        fitting = [call for call in fitting if all(id in shown for shown in trial.objects(call))]
    return replace(trial, exchanges=fitting) if len(fitting) * 2 > len(read.exchanges) else None


def _fits(trial: Variant, exchange: Exchange) -> bool:
    body = exchange.answer.body
    found = pointers.get(body, trial.pointer or "")
    if found is ABSENT:
        # Some encoders leave out an empty array, and may still give its total.
        return isinstance(body, dict) and not any(body.values())
    if not isinstance(found, dict if trial.packing.keyed else list):
        return found is None
    return trial.packing == PLAIN or len(trial.objects(exchange)) == len(found)


def _stands_beside(read: Variant, item: Variant) -> bool:
    is_below = bool(read.shape) and names_operation(read.shape[-1])
    return collection_shape(item) in (collection_shape(read), read.shape[:-1] if is_below else read.shape)


def _names_tags(layout: Layout, write: Variant) -> bool:
    """A tag that listed entities carry in an array is a value that they share, and has no life of its own."""
    names = write.versions(write.id_name)
    leaves = (leaf for exchange in layout.exchanges for leaf in pointers.leaves(exchange.answer.body))
    return any(_IN_AN_INNER_ARRAY.search(at) for at, tag in leaves if isinstance(tag, str) and tag in names)


def lists_the_items(trial: Variant, item: Variant) -> bool:
    id = item.id_name
    if not all(is_scalar(entity.get(id)) for entity in trial.all_objects()):
        return False
    shares_ids = not trial.versions(id).keys().isdisjoint(item.versions(id))
    return shares_ids and (_stands_beside(trial, item) or show_the_same_entities(trial, item, id))


def _lists_of_ids(read: Variant, container: Container, item: Variant) -> Iterator[list[Variant]]:
    """The read as a list whose keys, texts or members are the ids that an item is named by."""
    (at, value), id = container, item.id_name
    first = next(iter(value.values() if isinstance(value, dict) else value), None)
    members = first if isinstance(first, dict) else {}
    if isinstance(value, dict) and not _stands_beside(read, item):
        return
    if isinstance(value, dict):
        ending = "/" if all(key.endswith("/") for key in value) else ""
        packings = [
            Packing(keyed=True, inside="" if first == members else None, id_name=id, key_ending=ending)
        ]
    else:
        places = [pointers.child("", name) for name in members if is_scalar(members[name])] or [""]
        # An element may show the entity, and only have another name for its id.
        shows_more = not item.writes and any(len(members.keys() & shown) > 1 for shown in item.all_objects())
        in_its_path = Link("".join(item.shape[-2:-1]) + "/", "/" * item.route.template.endswith("/"))
        packings = [item.packing] if item.packing.id_at else []
        packings += [
            Packing(inside="" if shows_more else None, id_name=id, id_at=place, link=link)
            for link in (None, in_its_path)
            for place in places[:MOST_OPTIONS]
            if _stands_beside(read, item) and (not link or is_link(pointers.get(first, place)))
        ]
    for trial in filter(None, (_fitted(read, at, packing) for packing in packings)):
        listed, named = set(trial.versions(id)), set(item.versions(id))
        are_random = len(listed) > 1 and all(map(is_opaque, listed | named))
        if are_random or len(listed & named) >= min(2, len(named)):
            listing = replace(trial, tied_to=item)
            yield [listing] if trial.packing.keyed else _with_fuller_apart(listing, list(members), item)


def _with_fuller_apart(listing: Variant, members: list[str], item: Variant) -> list[Variant]:
    """With an argument such as `include_docs=true`, a member of each element holds its entity."""
    for name in members:
        fuller = replace(listing, packing=Packing(inside=pointers.child("", name)))
        fitting = [call for call in listing.exchanges if _fits(fuller, call)]
        fuller = replace(fuller, exchanges=list(filter(fuller.objects, fitting)))
        if lists_the_items(fuller, item):
            asked = set.intersection(*(set(call.call.query) for call in fuller.exchanges))
            if plain := [call for call in listing.exchanges if not asked <= set(call.call.query)]:
                return [replace(fuller, projection=tuple(sorted(asked))), replace(listing, exchanges=plain)]
            return [replace(fuller, exchanges=fitting)]
    return [listing]


def _with_children_nested(listing: Variant, items: list[Variant]) -> Variant:
    """A flat list may show each entity followed by the children that an item read shows inside it."""
    if listing.packing is not PLAIN or len(set(map(frozenset, listing.all_objects()))) < 2:
        return listing
    listed = listing.lists()[0]
    for item in (item for item in items if is_named_alike(listing, item)):
        id, ids = item.id_name, [shown.get(item.id_name) for shown in listed]
        for parent in (shown for shown in item.all_objects()[:SAMPLE] if shown[id] in ids):
            for member, value in parent.items():
                if isinstance(value, list) and value and all(child in listed for child in value):
                    for reference in (name for name, held in value[0].items() if held == parent[id]):
                        return replace(listing, packing=Packing(children=Children(member, reference, id)))
    return listing
