"""Reads that show no entity of their own: a facet shows more of one, and a document has no id."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain

from tracetwin.core.schema import FACET
from tracetwin.learn.lexicon import SAMPLE
from tracetwin.learn.structure.aliases import named_by_argument
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.learn.structure.items import payload_pointer
from tracetwin.learn.structure.layout import Layout, Place, prefixes, scope_cell
from tracetwin.learn.structure.members import as_member
from tracetwin.learn.structure.packing import Packing
from tracetwin.learn.structure.resources import agreement, name_resource
from tracetwin.learn.structure.variants import Resource, Variant
from tracetwin.routes.selectors import action_name
from tracetwin.values import pointers
from tracetwin.values.data import equal


def with_facets_and_documents(layout: Layout) -> Layout:
    """Every variant gets a resource, unless its answers are neither JSON nor a name."""
    resources = {resource.name: resource for resource in layout.resources}
    variants: list[Variant] = []
    for variant in layout.variants:
        bodies = (exchange.answer.body for exchange in variant.exchanges)
        if variant.resource:
            variants.append(variant)
        elif any(isinstance(body, dict | list) or is_id_value(body) for body in bodies):
            packing = Packing(parts=variant.packing.parts)
            whole = replace(variant, pointer=None, many=False, addressed=True, packing=packing)
            placed = (
                _as_facet(layout, whole)
                or _as_member_of_a_document(layout, _usual_calls(whole), variants)
                or _as_document(_usual_calls(whole), resources)
            )
            variants.append(placed)
            assert placed.resource
            resources[placed.resource.name] = placed.resource
    return replace(layout, resources=tuple(resources.values()), variants=tuple(variants))


def _as_facet(layout: Layout, variant: Variant) -> Variant | None:
    """More of the entity that the path runs through, or that an argument names."""
    outer = prefixes(variant.shape)
    at = payload_pointer(variant) if variant.links_at is None else variant.links_at
    variant = replace(variant, facet_at=at)
    if not outer and (named := named_by_argument(layout.resources, variant.route, variant.exchanges)):
        return replace(
            variant, resource=named[0], bindings=named[1], facet=_facet(variant, variant.shape[-1:])
        )
    if outer and (place := layout.named_by(outer[-1])):
        beside = outer[-1][-2:-1] if outer[-1] in layout.aliases else ()
        below = variant.shape[len(outer[-1]) :]
        facet = replace(
            _usual_calls(variant),
            resource=place.resource,
            bindings=place.bindings(variant.route),
            facet=_facet(variant, (*beside, *below, *chain(*variant.projection))),
        )
        view = replace(facet, pointer=at, facet=None, facet_at="")
        if below and variant.links_at is None and _shows_the_entity(layout, view):
            return view
        may_be_a_member = len(below) == 1 and not beside and variant.links_at is None
        above = [read for read in layout.variants_of(place.resource) if not read.projection]
        return (as_member(layout, facet, above) if may_be_a_member else None) or facet
    return None


def _shows_the_entity(layout: Layout, view: Variant) -> bool:
    """Whether a route below an entity, such as `/boats/5/show`, repeats its id and agrees in its fields."""
    assert view.resource
    resource, (pointer, source) = view.resource, list(view.bindings.items())[-1]
    payloads = (pointers.get(call.answer.body, view.pointer or "") for call in view.exchanges)
    if not all(isinstance(payload, dict) for payload in payloads):
        return False
    if pointer not in view.places_holding(source, layout.parameters):
        return False
    id = pointers.head(pointer)
    pairs = (
        (ours, theirs)
        for name, versions in view.versions(id).items()
        for ours in versions
        for _, theirs in resource.shown_by(id).get(name, ())[:SAMPLE]
    )
    return any(agreement(*pair, id) for pair in pairs)


def _as_member_of_a_document(layout: Layout, variant: Variant, placed: list[Variant]) -> Variant | None:
    if not variant.shape or variant.ends_in_a_parameter:
        return None
    for above in (read for read in placed if read.shape == variant.shape[:-1] and not read.facet):
        if (document := above.resource) and not document.id_field:
            bindings = Place(document, document.scope).bindings(variant.route)
            return as_member(layout, replace(variant, resource=document, bindings=bindings), [above])
    return None


def _as_document(variant: Variant, taken: Collection[str]) -> Variant:
    if all(isinstance(exchange.answer.body, dict) for exchange in variant.exchanges):
        variant = replace(variant, pointer="" if variant.packing.parts else payload_pointer(variant))
    else:
        variant = replace(variant, facet=FACET + "body")
    template = variant.route.template
    cells = tuple(scope_cell(variant.shape, index) for index in range(len(prefixes(variant.shape))))
    resource = Resource(name_resource(template, [variant], taken), None, template, (variant,), scope=cells)
    return replace(variant, resource=resource, bindings=Place(resource, cells).bindings(variant.route))


def _usual_calls(variant: Variant) -> Variant:
    """The calls with the plainest arguments. Others may ask for something else, and are only replayed."""
    usual = min((e.call for e in variant.exchanges), key=lambda call: len(call.query) + len(str(call.body)))
    alike = [e for e in variant.exchanges if e.call.query == usual.query and equal(e.call.body, usual.body)]
    return replace(variant, exchanges=alike, projection=usual.query)


def _facet(variant: Variant, segments: tuple[str, ...]) -> str:
    return FACET + ("_".join(filter(None, (*segments, action_name(variant.route.selector)))) or "body")
