"""Lists that only an item read makes sense of: bare ids, maps, and entities packed with other things."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.learn.structure.aliases import are_mostly_among
from tracetwin.learn.structure.items import (
    item_by_path_alone,
)
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.listings import (
    MAX_MEMBERS_TRIED,
    containers,
    elements_of,
    fits,
    fitted,
    lies_in_an_entity,
    object_packings,
)
from tracetwin.learn.structure.packing import PLAIN, Children, Packing
from tracetwin.learn.structure.payloads import (
    is_opaque,
)
from tracetwin.learn.structure.resources import (
    collection_shape,
    is_named_alike,
    show_the_same_entities,
)
from tracetwin.learn.structure.variants import PARAMETER, Variant, shape_of
from tracetwin.routes.spellings import names_operation
from tracetwin.values import pointers
from tracetwin.values.data import Json, is_scalar


def with_tied_lists(layout: Layout, reads: list[Variant]) -> list[Variant]:
    """An item read shows how to take a list, and a list shows that what a path names is an entity."""
    reads = _with_whole_entities(reads)
    located = {collection_shape(variant) for variant in reads if variant.many or variant.addressed}
    unnamed = {
        variant: item
        for variant in reads
        if variant.pointer is None and variant.shape[:-1] not in located
        if (item := item_by_path_alone(variant))
    }
    items = [*(variant for variant in reads if variant.addressed), *unnamed.values()]
    only_written = list(_named_by_writes(layout, reads))
    variants = [tied for variant in reads for tied in _tied(variant, items, only_written)]
    listed = {variant.tied_to for variant in variants}
    proved = {variant: item for variant, item in unnamed.items() if item in listed}
    for variant, item in unnamed.items():
        # A path that takes the names of another's entities shows more of those, whatever its DELETE does.
        is_deleted = any(route.method == "DELETE" for route in layout.routes_at(item.shape))
        others = (
            other for other in items if other.shape != item.shape and other in (*reads, *proved.values())
        )
        if is_deleted and not any(_takes_the_same_names(layout, item, other) for other in others):
            proved[variant] = item
    return [proved.get(variant, variant) for variant in variants]


def _tied(variant: Variant, items: list[Variant], only_written: list[Variant]) -> list[Variant]:
    """The variant as a list of what some item read shows, if it is one."""
    if variant.addressed or variant.packing.parts:
        return [variant]
    if variant.packing.in_folder:
        for item in (item for item in items if collection_shape(item) == collection_shape(variant)):
            return [replace(variant, packing=replace(variant.packing, id_name=item.id_name), tied_to=item)]
        return []
    listed = variant.all_objects() if variant.many else []
    for item in items if variant.many else (*items, *only_written):
        if not (listed and item.id_name in listed[0]) and (tied := _tie(variant, item)):
            return [replace(listing, tied_to=item) for listing in tied]
    is_mixed = variant.packing is PLAIN and len(set(map(frozenset, listed))) > 1
    for item in (item for item in items if is_mixed and is_named_alike(variant, item)):
        variant = _with_children_nested(variant, item)
    return [variant]


def _takes_the_same_names(layout: Layout, item: Variant, other: Variant) -> bool:
    names = {address for address in layout.addresses[item.shape] if not address[-1].isdecimal()}
    return len(names) > 1 and are_mostly_among(names, layout.addresses.get(other.shape, set()))


def _named_by_writes(layout: Layout, reads: list[Variant]) -> Iterator[Variant]:
    """Where nothing reads a single entity, the paths of its writes still give its id."""
    read = {variant.shape for variant in reads}
    # A tag that entities carry in an array is a value that they share, and has no life of its own.
    fields = (value for variant in reads for shown in variant.all_objects() for value in shown.values())
    carried = {tag for value in fields if isinstance(value, list) for tag in value if isinstance(tag, str)}
    for route in layout.routes:
        shape, calls = shape_of(route.template), [call for call in layout.recorded(route) if call.succeeded]
        if calls and shape[-1:] == (PARAMETER,) and shape not in read:
            name = route.parameters[-1]
            packing = Packing(inside=None, id_name=name)
            if carried.isdisjoint(layout.parameters[call.ordinal][name] for call in calls):
                yield Variant(route, calls, True, pointer="", addressed=True, packing=packing, id_name=name)


def _with_whole_entities(reads: list[Variant]) -> list[Variant]:
    """An id may lie in one part of its entity, as in `metadata.name`. A list shows where the whole is."""
    changed: dict[Variant, Variant] = {}
    nested_ids = [variant for variant in reads if variant.many and variant.packing.id_at]
    for item in reads if nested_ids else ():
        if not (item.addressed and item.pointer):
            continue
        part = pointers.child("", pointers.steps(item.pointer)[-1])
        packing = Packing(id_name=item.id_name, id_at=pointers.child(part, item.id_name))
        whole = replace(item, pointer=pointers.parent(item.pointer), packing=packing)
        for variant in nested_ids:
            relisted = replace(variant, packing=packing, tied_to=whole)
            if pointers.parent(variant.packing.id_at or "") == part and _lists_the_items(relisted, whole):
                changed |= {item: whole, variant: relisted}
                break
    return [changed.get(variant, variant) for variant in reads]


def _tie(variant: Variant, item: Variant) -> list[Variant]:
    """The variant as a list of what an item read shows, if it is one. A query may make it a fuller one."""
    assert item.id_name
    for at, value in containers(variant):
        if at != variant.pointer and lies_in_an_entity(variant, at):
            continue
        for packing in (*object_packings(value), *([item.packing] if item.packing.id_at else [])):
            trial = fitted(variant, at, packing)
            if trial and not variant.many and _lists_the_items(trial, item):
                return [trial]
        for packing in _id_packings(value, item.id_name) if _stands_beside(variant, item) else ():
            if (trial := fitted(variant, at, packing)) and _names_the_items(trial, item):
                return _split_off_fuller(_with_details(trial), value, item)
    return []


def _stands_beside(variant: Variant, item: Variant) -> bool:
    below = bool(variant.shape) and names_operation(variant.shape[-1])
    return collection_shape(item) in (
        collection_shape(variant),
        variant.shape[:-1] if below else variant.shape,
    )


def _id_packings(container: Json, name: str) -> Iterator[Packing]:
    first = next(iter(elements_of(container)), None)
    if isinstance(container, dict):
        ending = "/" if all(key.endswith("/") for key in container) else ""
        yield Packing(
            keyed=True, inside="" if isinstance(first, dict) else None, id_name=name, key_ending=ending
        )
    elif isinstance(first, dict):
        members = [member for member in first if is_scalar(first[member])][:MAX_MEMBERS_TRIED]
        yield from (
            Packing(inside=None, id_name=name, id_at=pointers.child("", member)) for member in members
        )
    else:
        yield Packing(inside=None, id_name=name, id_at="")


def _lists_the_items(variant: Variant, item: Variant) -> bool:
    id = item.id_name
    if not all(is_scalar(entity.get(id)) for entity in variant.all_objects()):
        return False
    shares_ids = not variant.versions(id).keys().isdisjoint(item.versions(id))
    return shares_ids and (_stands_beside(variant, item) or show_the_same_entities(variant, item, id))


def _names_the_items(variant: Variant, item: Variant) -> bool:
    listed, read = (set(one.versions(item.id_name)) for one in (variant, item))
    return len(listed & read) >= min(2, len(read)) or (len(listed) > 1 and all(map(is_opaque, listed | read)))


def _with_details(variant: Variant) -> Variant:
    """An array of ids may stand in an answer more than once, and a map beside it may tell more of each."""
    if variant.packing.id_at != "":
        return variant
    keyed = Packing(keyed=True, id_name=variant.packing.id_name)
    arrays, maps = list[Variant](), list[Variant]()
    for at, value in containers(variant):
        trial = replace(variant, pointer=at, packing=keyed if isinstance(value, dict) else variant.packing)
        if _ids_listed(trial) == _ids_listed(variant):
            (maps if isinstance(value, dict) else arrays).append(trial)
    fullest = maps[0] if maps else variant
    places = (array.pointer or "" for array in arrays if array.pointer != fullest.pointer)
    return replace(fullest, ids_at=tuple(places))


def _ids_listed(variant: Variant) -> list[set[Json]]:
    return [{shown[variant.packing.id_name] for shown in members} for members in variant.lists()]


def _with_children_nested(variant: Variant, item: Variant) -> Variant:
    """A flat list may show each entity followed by the children that an item read shows inside it."""
    listed = variant.lists()[0]
    ids = [shown.get(item.id_name) for shown in listed]
    for parent in (shown for shown in item.all_objects()[:MAX_MEMBERS_TRIED] if shown[item.id_name] in ids):
        for member, value in parent.items():
            if isinstance(value, list) and value and all(child in listed for child in value):
                for reference in (name for name, held in value[0].items() if held == parent[item.id_name]):
                    return replace(
                        variant, packing=Packing(children=Children(member, reference, item.id_name))
                    )
    return variant


def _split_off_fuller(variant: Variant, fullest: Json, item: Variant) -> list[Variant]:
    """With an argument such as `include_docs=true`, each element holds its entity beside the id."""
    first = elements_of(fullest)[0]
    for name in first if isinstance(first, dict) and not variant.packing.keyed else ():
        fuller = replace(variant, packing=Packing(inside=pointers.child("", name)))
        showing = [call for call in variant.exchanges if fuller.objects(call) and fits(fuller, call)]
        fuller = replace(fuller, exchanges=showing)
        if not _lists_the_items(fuller, item):
            continue
        common = set.intersection(*(set(exchange.call.query) for exchange in fuller.exchanges))
        plain = [
            exchange for exchange in variant.exchanges if common and not common <= set(exchange.call.query)
        ]
        if not plain:
            return [
                replace(
                    fuller, exchanges=[exchange for exchange in variant.exchanges if fits(fuller, exchange)]
                )
            ]
        return [replace(fuller, projection=tuple(sorted(common))), replace(variant, exchanges=plain)]
    return [variant]
