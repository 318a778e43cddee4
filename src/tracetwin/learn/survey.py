"""Laying out the reads: which show entities, which show more of one, and which are documents."""

from collections.abc import Iterator, Sequence
from itertools import islice

from tracetwin.core.messages import Exchange
from tracetwin.core.route import Route
from tracetwin.core.schema import FACET
from tracetwin.learn.addressing import add_kind
from tracetwin.learn.forms import PARAMETER, Form, Kind, changes_state, shape_of, usable
from tracetwin.learn.kinds import cluster, collection_shape
from tracetwin.learn.layout import Layout, Place, prefixes, scope_cell
from tracetwin.learn.payloads import (
    Parameters,
    identities,
    is_id_name,
    is_id_value,
    locate,
    object_places,
    split_projections,
)
from tracetwin.routes.logins import find_logins
from tracetwin.values import pointers
from tracetwin.values.data import equal, frozen


def lay_out_reads(exchanges: Sequence[Exchange], parameters: Parameters, routes: Sequence[Route]) -> Layout:
    layout = Layout(exchanges, parameters, routes)
    layout.writing = {route.tool for route in routes if changes_state(route, layout.recorded(route))}
    layout.writing -= find_logins(routes, exchanges)
    reads = []
    for route in routes:
        if route.tool not in layout.writing and (recorded := usable(layout.recorded(route))):
            locate(form := Form(route, recorded, writes=False), parameters)
            reads += split_projections(form)
    showing = [form for form in reads if form.pointer is not None and not _repeats_a_field(form, reads)]
    for group in cluster([*showing, *_creates(layout, showing)]):
        add_kind(layout, group)
    for form in reads:
        if form.kind is None:
            _add_facet_or_document(layout, form)
    layout.forms = [form for form in reads if form.kind]
    return layout


def _creates(layout: Layout, reads: list[Form]) -> Iterator[Form]:
    """What creates answer helps to find a kind's id, even where every recorded list was empty."""
    listed = {collection_shape(form) for form in reads}
    for route in layout.routes:
        shape = shape_of(route.template)
        posts = route.method == "POST" and route.tool in layout.writing and not route.selector
        recorded = [each for each in usable(layout.recorded(route)) if isinstance(each.answer.body, dict)]
        if not posts or not recorded or shape[-1:] == (PARAMETER,):
            continue
        if shape in listed or all(each.answer.status == 201 for each in recorded):
            places = object_places(recorded[0].answer.body)[:3]
            trials = (Form(route, recorded, writes=True, pointer=place) for place in places)
            yield from islice(filter(_shows_ids, trials), 1)


def _shows_ids(form: Form) -> bool:
    return all(map(form.objects, form.exchanges)) and any(map(is_id_name, identities([form.all_objects()])))


def _repeats_a_field(form: Form, reads: list[Form]) -> bool:
    """Whether a list below an entity only shows one of that entity's fields."""
    if not (form.many and form.shape) or any(each.shape == (*form.shape, PARAMETER) for each in reads):
        return False
    parents = (
        o for each in reads if each.addressed and each.shape == form.shape[:-1] for o in each.all_objects()
    )
    held = {frozen(parent[form.shape[-1]]) for parent in parents if parent.get(form.shape[-1])}
    return any(frozen(form.objects(each)) in held for each in form.exchanges)


def _add_facet_or_document(layout: Layout, form: Form) -> None:
    """What is left shows more of the entity that its path runs through, or else is a document."""
    if not any(
        isinstance(each.answer.body, dict | list) or is_id_value(each.answer.body) for each in form.exchanges
    ):
        return
    usual = min(form.exchanges, key=lambda each: len(each.call.query) + len(str(each.call.body))).call
    form.exchanges = [
        e for e in form.exchanges if e.call.query == usual.query and equal(e.call.body, usual.body)
    ]
    form.pointer, form.many, form.addressed, form.projection = None, False, True, usual.query
    outer = prefixes(form.shape)
    if outer and (place := layout.places.get(outer[-1])):
        form.kind, form.bindings = place.kind, place.bindings(form.route)
        form.facet = FACET + ("_".join(form.shape[len(outer[-1]) :]) or "body")
        return
    cells = tuple(scope_cell(form.shape, index) for index in range(len(outer)))
    form.kind = Kind(None, form.route.template, scope=cells, forms=[form])
    form.bindings = Place(form.kind, cells).bindings(form.route)
    if all(isinstance(each.answer.body, dict) for each in form.exchanges):
        form.pointer = _document_pointer(form)
    else:
        form.facet = FACET + "body"
    layout.kinds.append(form.kind)


def _document_pointer(form: Form) -> str:
    """The root, or its one member if that is named as an envelope is."""
    names = {name for each in form.exchanges for name in each.answer.body}
    if len(names) != 1 or not all(
        isinstance(v, dict) for e in form.exchanges for v in e.answer.body.values()
    ):
        return ""
    name = names.pop()
    return pointers.child("", name) if name in ("data", "result", *form.shape[-1:]) else ""
