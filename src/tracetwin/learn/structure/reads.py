"""Laying out the reads: which show one entity, which a list of them, and of which resource."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tracetwin.core.messages import Exchange
from tracetwin.learn.lexicon import SAMPLE
from tracetwin.learn.structure.access import writing_tools
from tracetwin.learn.structure.addressing import with_resources
from tracetwin.learn.structure.aliases import are_mostly_among, find_aliases
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.learn.structure.choices import Chooser, Question
from tracetwin.learn.structure.documents import with_facets_and_documents
from tracetwin.learn.structure.folders import folder_listings
from tracetwin.learn.structure.items import apart_from_its_list, item_options, payload_pointer, with_added_id
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.link_lists import lists_of_links
from tracetwin.learn.structure.listings import list_options, lists_the_items
from tracetwin.learn.structure.packing import Packing
from tracetwin.learn.structure.payloads import identities, is_id_name, object_places
from tracetwin.learn.structure.projections import flagged_reads, split_projections
from tracetwin.learn.structure.resources import cluster, collection_shape, subject_of
from tracetwin.learn.structure.same_types import joined
from tracetwin.learn.structure.second_keys import with_second_keys
from tracetwin.learn.structure.self_links import with_ids_from_links
from tracetwin.learn.structure.variants import PARAMETER, Shape, Variant, usable
from tracetwin.values import pointers
from tracetwin.values.data import Json, frozen


def lay_out_reads(layout: Layout, chooser: Chooser) -> Layout:
    """The layout with its resources, its places and the variants of its reads."""
    layout = replace(layout, writing=writing_tools(layout, chooser))
    laid_out = _with_entities(layout, chooser)
    if by_id := with_second_keys(layout, laid_out):
        laid_out = _with_entities(by_id, chooser)
    return with_facets_and_documents(laid_out)


def _with_entities(layout: Layout, chooser: Chooser) -> Layout:
    reads = _with_whole_entities(_with_lists(layout, list(_reads(layout, chooser)), chooser))
    layout = replace(layout, variants=tuple(reads))
    showing = [read for read in reads if read.pointer is not None and not _repeats_a_field(layout, read)]
    groups = cluster([*showing, *_creates(layout, showing)])
    if links := lists_of_links(layout, groups):
        groups = cluster([variant for group in groups for variant in group if variant not in links])
    # An item read may answer `{}` for an entity that is not there.
    by_argument = (call for read in reads if read.bindings for call in layout.recorded(read.route))
    idle = frozenset(call.ordinal for call in by_argument if call.answer.body == {})
    layout = replace(layout, variants=tuple(links.get(read, read) for read in reads), idle=idle)
    layout = with_resources(layout, joined(groups, chooser), chooser)
    return replace(layout, aliases=find_aliases(layout))


def _reads(layout: Layout, chooser: Chooser) -> Iterator[Variant]:
    """The reads of one entity and of folders, and the others as they are."""
    folders = folder_listings(layout)
    for route in (route for route in layout.routes if route.tool not in layout.writing):
        recorded = _identifying(usable(layout.recorded(route)))
        if listing := folders.get(route.tool):
            yield listing
            listed = set(listing.ordinals)
            recorded = [exchange for exchange in recorded if exchange.ordinal not in listed]
        whole = Variant(route, recorded, writes=False)
        if halves := apart_from_its_list(whole):
            yield from halves
        elif recorded:
            options = partial(item_options, layout, whole)
            read = chooser.choose(Question.ITEM, route.tool, options, route.ordinals)
            yield from split_projections(read)
            yield from flagged_reads(layout, read, recorded)


def _identifying(exchanges: list[Exchange]) -> list[Exchange]:
    """A GraphQL selection may leave out the id, and then it does not say which entity it shows."""

    def selects_an_id(exchange: Exchange) -> bool:
        return any(is_id_name(pointers.last_name(at)) for at, _ in pointers.walk(exchange.call.selection))

    if not any(map(selects_an_id, exchanges)):
        return exchanges
    return [call for call in exchanges if selects_an_id(call) or not any(call.call.selection.values())]


def _with_lists(layout: Layout, reads: list[Variant], chooser: Chooser) -> list[Variant]:
    """An item shows how to take a list, and a list shows that what a path names is an entity."""
    unnamed = {read: item for read in reads if (item := _named_by_path_alone(read))}
    items = [*(read for read in reads if read.addressed), *unnamed.values(), *_only_written(layout, reads)]
    variants: list[Variant] = []
    for read in reads:
        if read.addressed or read.projection:
            variants.append(read)
        elif read.packing.in_folder:
            for item in [item for item in items if collection_shape(item) == collection_shape(read)][:1]:
                packing = replace(read.packing, id_name=item.id_name)
                variants.append(replace(read, packing=packing, tied_to=item))
        else:
            options = partial(list_options, layout, read, items)
            for listing in chooser.choose(Question.LIST, read.route.tool, options, read.route.ordinals):
                variants += split_projections(listing)
    listed = {variant.tied_to for variant in variants}
    located = {collection_shape(read) for read in variants if read.pointer is not None and not read.tied_to}
    entities = [item for item in items if not item.writes and (item in reads or item in listed)]
    for read, item in unnamed.items():
        is_entity = item in listed or _is_deleted_itself(layout, read, entities)
        is_as_it_is = read in variants or _is_listed_whole(item, variants)
        if is_entity and is_as_it_is and read.shape[:-1] not in located:
            calls = set(read.ordinals)
            kept = (variant if calls.isdisjoint(variant.ordinals) else item for variant in variants)
            variants = list(dict.fromkeys(kept))
            entities.append(item)
    return variants


def _is_listed_whole(item: Variant, variants: list[Variant]) -> bool:
    """An entity may look like the envelope of an array that it holds. Its own list shows that it is none."""
    lists = (listing for listing in variants if listing.tied_to is item)
    return any(shown in listing.all_objects() for listing in lists for shown in item.all_objects()[:SAMPLE])


def _named_by_path_alone(read: Variant) -> Variant | None:
    """The read as that of an entity whose answers do not repeat the id that its path ends in."""
    are_objects = all(isinstance(exchange.answer.body, dict) for exchange in read.exchanges)
    if read.pointer is None and read.ends_in_a_parameter and are_objects and not read.projection:
        return with_added_id(replace(read, pointer=payload_pointer(read)), read.route.parameters[-1])
    return None


def _is_deleted_itself(layout: Layout, read: Variant, entities: list[Variant]) -> bool:
    """A path that takes the names of another's entities shows more of those, whatever its DELETE does."""
    names = {address for address in layout.addresses[read.shape] if not address[-1].isdecimal()}
    others = (layout.addresses.get(item.shape, set()) for item in entities if item.shape != read.shape)
    is_deleted = any(route.method == "DELETE" for route in layout.routes_at(read.shape))
    return is_deleted and not (len(names) > 1 and any(are_mostly_among(names, known) for known in others))


def _only_written(layout: Layout, reads: list[Variant]) -> Iterator[Variant]:
    """Where nothing reads a single entity, the paths of its writes still give its id."""
    shapes = {read.shape for read in reads}
    for write in layout.writes():
        if write.ends_in_a_parameter and write.shape not in shapes:
            name = write.route.parameters[-1]
            packing = Packing(inside=None, id_name=name)
            yield replace(write, pointer="", addressed=True, packing=packing, id_name=name)


def _with_whole_entities(reads: list[Variant]) -> list[Variant]:
    """An id may lie in one part of its entity, as in `metadata.name`. A list shows where the whole is."""
    changed: dict[Variant, Variant] = {}
    lists = (read for read in reads if read.many and read.packing.inside == "")
    for listing in (read for read in lists if read.packing.id_at and not (read.packing.link or read.tied_to)):
        part = pointers.parent(listing.packing.id_at or "")
        for item in (read for read in reads if read.addressed and (read.pointer or "").endswith(part)):
            packing = Packing(id_name=item.id_name, id_at=pointers.child(part, item.id_name))
            whole = replace(item, pointer=pointers.parent(item.pointer or ""), packing=packing)
            relisted = replace(listing, packing=packing, tied_to=whole)
            if lists_the_items(relisted, whole):
                changed |= {item: whole, listing: relisted}
    return [changed.get(read, read) for read in reads]


def _creates(layout: Layout, reads: list[Variant]) -> Iterator[Variant]:
    """What creates answer helps to find a resource's id, even where every recorded list was empty."""
    listed = {collection_shape(read) for read in reads}
    for write in layout.writes():
        recorded = [call for call in usable(write.exchanges) if isinstance(call.answer.body, dict)]
        if write.route.method != "POST" or write.route.selector or write.ends_in_a_parameter or not recorded:
            continue
        # Children that only their parent shows are a part of it.
        says_created = all(call.answer.status == 201 for call in recorded)
        is_read = any(subject_of(read)[-2:] == subject_of(write)[-2:] for read in reads)
        if write.shape in listed or (says_created and (is_read or not _parents_field(layout, write.shape))):
            places = object_places(recorded[0].answer.body)[:3]
            placed = (replace(write, exchanges=recorded, pointer=at) for at in places)
            trials = filter(_shows_ids, (with_ids_from_links(layout, trial) for trial in placed))
            # An envelope may have an id of its own, and then the entity is the one with more fields.
            yield from sorted(trials, key=lambda trial: -len(trial.all_objects()[0]))[:1]


def _shows_ids(create: Variant) -> bool:
    # After a reset, an application gives the same id to another entity.
    has_an_id = all(is_id_value(shown.get("id")) for shown in create.all_objects())
    return all(create.lists()) and (has_an_id or any(map(is_id_name, identities([create.all_objects()]))))


def _repeats_a_field(layout: Layout, read: Variant) -> bool:
    """Whether a list below an entity only shows one of that entity's fields."""
    has_items = any(below.addressed for below in layout.reads_at((*read.shape, PARAMETER)))
    if not (read.many and read.is_below_a_parameter) or has_items:
        return False
    return not set(map(frozen, _parents_field(layout, read.shape))).isdisjoint(map(frozen, read.lists()))


def _parents_field(layout: Layout, shape: Shape) -> list[Json]:
    """What the entity above a path has held, in the field that the path's last segment names."""
    parents = (read for read in layout.reads_at(shape[:-1]) if read.addressed and shape)
    return [value for read in parents for shown in read.all_objects() if (value := shown.get(shape[-1]))]
