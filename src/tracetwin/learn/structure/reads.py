"""Laying out the reads: which show entities, which show more of one, and which are documents."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tracetwin.core.messages import Exchange
from tracetwin.learn.structure.access import access_options
from tracetwin.learn.structure.addressing import Addressing, address
from tracetwin.learn.structure.aliases import find_aliases
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.learn.structure.choices import Chooser, Question
from tracetwin.learn.structure.documents import with_facets_and_documents
from tracetwin.learn.structure.folders import folder_listings
from tracetwin.learn.structure.layout import Layout, Place
from tracetwin.learn.structure.link_lists import as_array_of_its_parent, lists_of_links
from tracetwin.learn.structure.payload_options import payload_options
from tracetwin.learn.structure.payloads import identities, is_id_name, object_places
from tracetwin.learn.structure.projections import split_projections
from tracetwin.learn.structure.resources import cluster, collection_shape
from tracetwin.learn.structure.second_keys import find_second_keys, parameters_by_id, routes_by_either_key
from tracetwin.learn.structure.ties import with_tied_lists
from tracetwin.learn.structure.variants import PARAMETER, Shape, Variant, shape_of, usable
from tracetwin.routes.logins import find_logins
from tracetwin.values import pointers
from tracetwin.values.data import Json, frozen


def lay_out_reads(layout: Layout, chooser: Chooser) -> Layout:
    """The layout with its resources, its places and the variants of its reads."""
    layout = replace(layout, writing=_writing(layout, chooser))
    laid_out = _with_entities(layout, chooser)
    if keys := find_second_keys(laid_out):
        routes, parameters = routes_by_either_key(laid_out, keys), parameters_by_id(laid_out, keys)
        laid_out = _with_entities(replace(layout, routes=routes, parameters=parameters), chooser)
    return with_facets_and_documents(laid_out)


def _with_entities(layout: Layout, chooser: Chooser) -> Layout:
    reads = with_tied_lists(layout, list(_reads(layout, chooser)))
    showing = [read for read in reads if read.pointer is not None and not _repeats_a_field(read, reads)]
    groups = cluster([*showing, *_creates(layout, showing)])
    if links := lists_of_links(layout, groups):
        groups = cluster([variant for group in groups for variant in group if variant not in links])
    addressings: dict[str, Addressing] = {}
    for group in groups:
        if addressing := address(layout, group, addressings, chooser):
            addressings[addressing.resource.name] = addressing
    reads = [as_array_of_its_parent(variant) if variant in links else variant for variant in reads]
    layout = _with_resources(layout, reads, list(addressings.values()))
    return replace(layout, aliases=find_aliases(layout))


def _reads(layout: Layout, chooser: Chooser) -> Iterator[Variant]:
    folders = folder_listings(layout)
    for route in (route for route in layout.routes if route.tool not in layout.writing):
        recorded = _identifying(usable(layout.recorded(route)))
        if listing := folders.get(route.tool):
            yield listing
            listed = set(listing.ordinals)
            recorded = [exchange for exchange in recorded if exchange.ordinal not in listed]
        if recorded:
            options = partial(payload_options, layout, Variant(route, recorded, writes=False))
            for variant in chooser.choose((Question.PAYLOAD, route.tool), options, route.ordinals):
                yield from split_projections(variant)


def _writing(layout: Layout, chooser: Chooser) -> frozenset[str]:
    writing = set()
    for route in layout.routes:
        options = partial(access_options, layout, route)
        if chooser.choose((Question.ACCESS, route.tool), options, route.ordinals):
            writing.add(route.tool)
    return frozenset(writing - find_logins(layout.routes, layout.exchanges))


def _identifying(exchanges: list[Exchange]) -> list[Exchange]:
    """A GraphQL selection may leave out the id, and then it does not say which entity it shows."""

    def selects_an_id(exchange: Exchange) -> bool:
        return any(is_id_name(pointers.last_name(at)) for at, _ in pointers.walk(exchange.call.selection))

    if not any(map(selects_an_id, exchanges)):
        return exchanges
    return [call for call in exchanges if selects_an_id(call) or not any(call.call.selection.values())]


def _creates(layout: Layout, reads: list[Variant]) -> Iterator[Variant]:
    """What creates answer helps to find a resource's id, even where every recorded list was empty."""
    listed = {collection_shape(variant) for variant in reads}
    for route in layout.routes:
        shape = shape_of(route.template)
        posts = route.method == "POST" and route.tool in layout.writing and not route.selector
        recorded = [call for call in usable(layout.recorded(route)) if isinstance(call.answer.body, dict)]
        if not posts or not recorded or shape[-1:] == (PARAMETER,):
            continue
        if shape not in listed and _parents_field(shape, reads):
            continue  # only their parent shows these children, so they are a part of it
        if shape in listed or all(call.answer.status == 201 for call in recorded):
            places = object_places(recorded[0].answer.body)[:3]
            trials = [Variant(route, recorded, writes=True, pointer=place) for place in places]
            # An envelope may have an id of its own, and then the entity is the one with more fields.
            fullest_first = sorted(
                filter(_shows_ids, trials), key=lambda variant: -len(variant.all_objects()[0])
            )
            yield from fullest_first[:1]


def _shows_ids(variant: Variant) -> bool:
    if not all(map(variant.objects, variant.exchanges)):
        return False
    # After a reset, an application gives the same id to another entity.
    has_an_id = all(is_id_value(shown.get("id")) for shown in variant.all_objects())
    return has_an_id or any(map(is_id_name, identities([variant.all_objects()])))


def _repeats_a_field(variant: Variant, reads: list[Variant]) -> bool:
    """Whether a list below an entity only shows one of that entity's fields."""
    if not (variant.many and variant.shape[-2:-1] == (PARAMETER,)):
        return False
    if any(other.shape == (*variant.shape, PARAMETER) for other in reads):
        return False
    held = {frozen(value) for value in _parents_field(variant.shape, reads)}
    return any(frozen(variant.objects(exchange)) in held for exchange in variant.exchanges)


def _parents_field(shape: Shape, reads: list[Variant]) -> list[Json]:
    """What the entity above a path has held, in the field that the path's last segment names."""
    parents = (variant for variant in reads if variant.addressed and shape and variant.shape == shape[:-1])
    return [
        value for variant in parents for shown in variant.all_objects() if (value := shown.get(shape[-1]))
    ]


def _empty_answers(layout: Layout, reads: list[Variant]) -> Iterator[int]:
    """An item read may answer `{}` for an entity that is not there."""
    for variant in reads:
        if variant.addressed and variant.bindings:
            yield from (call.ordinal for call in layout.recorded(variant.route) if call.answer.body == {})


def _with_resources(layout: Layout, reads: list[Variant], found: list[Addressing]) -> Layout:
    """Where resources claim one path, a read outranks a mere likeness, and else the first resource wins."""
    bound = {
        variant.signature: bound for addressing in found for variant, bound in addressing.variants.items()
    }
    places: dict[Shape, Place] = {}
    collections: dict[Shape, Place] = {}
    for addressing in reversed(found):
        places |= addressing.implied_places
        collections |= addressing.collections
    for addressing in found:
        places |= addressing.read_places
    return replace(
        layout,
        resources=tuple(addressing.resource for addressing in found),
        variants=tuple(bound.get(variant.signature, variant) for variant in reads),
        idle=frozenset(_empty_answers(layout, reads)),
        places=places,
        collections=collections,
    )
