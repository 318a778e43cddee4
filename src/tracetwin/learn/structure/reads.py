"""Laying out the reads: which show entities, which show more of one, and which are documents."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from tracetwin.core.messages import Exchange
from tracetwin.core.route import Route
from tracetwin.core.schema import FACET
from tracetwin.learn.structure.addressing import add_kind
from tracetwin.learn.structure.aliases import add_aliases, named_by_argument
from tracetwin.learn.structure.forms import PARAMETER, Form, Kind, changes_state, shape_of, usable
from tracetwin.learn.structure.kinds import cluster, collection_shape, name_kinds
from tracetwin.learn.structure.layout import Layout, Place, prefixes, scope_cell
from tracetwin.learn.structure.link_lists import as_array_of_its_parent, lists_of_links
from tracetwin.learn.structure.listings import locate_list, show_the_same_entities, tie
from tracetwin.learn.structure.packing import Packing
from tracetwin.learn.structure.payloads import (
    Parameters,
    identities,
    is_id_name,
    is_id_value,
    locate_by_arguments,
    locate_by_path_alone,
    locate_item,
    object_places,
    split_projections,
)
from tracetwin.routes import operation_name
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
            for form in _located(Form(route, recorded, writes=False), parameters):
                reads += split_projections(form)
    reads = _with_tied_lists(layout, reads)
    showing = [form for form in reads if form.pointer is not None and not _repeats_a_field(form, reads)]
    for form in lists_of_links(showing, parameters):
        as_array_of_its_parent(form)
        showing.remove(form)
    for group in cluster([*showing, *_creates(layout, showing)]):
        add_kind(layout, group)
    name_kinds(layout.kinds)
    add_aliases(layout)
    for form in reads:
        if form.kind is None:
            _add_facet_or_document(layout, form)
    name_kinds(layout.kinds)
    layout.forms = [form for form in reads if form.kind]
    return layout


def _located(form: Form, parameters: Parameters) -> list[Form]:
    """The form; or two, for a list that is a bare array unless an argument puts it in an envelope."""
    halves = [
        replace(form, exchanges=[each for each in form.exchanges if isinstance(each.answer.body, kind)])
        for kind in (list, dict)
    ]
    if all(each.exchanges and locate_list(each) and each.all_objects() for each in halves):
        return halves
    _locate(form, parameters)
    return [form]


def _locate(form: Form, parameters: Parameters) -> None:
    """Decide whether a read shows one entity, a list of them or neither."""
    places = object_places(form.exchanges[0].answer.body)[:20]
    # An entity holds arrays too. But a root that repeats an argument, or an array of one, may be a list.
    surest = [at for at in places if at and not at.endswith("/0")]
    if not (_locate_in_path(form, parameters) or locate_by_arguments(form, surest) or locate_list(form)):
        locate_by_arguments(form, places)


def _locate_in_path(form: Form, parameters: Parameters) -> bool:
    """An argument may turn an item read into something else. Those calls are only replayed."""
    if locate_item(form, parameters):
        return True
    plain = [each for each in form.exchanges if not each.call.query]
    if not len(form.exchanges) / 2 < len(plain) < len(form.exchanges):
        return False
    if found := locate_item(trial := replace(form, exchanges=plain), parameters):
        form.exchanges, form.pointer, form.addressed, form.id_name = plain, trial.pointer, True, trial.id_name
    return found


def _with_tied_lists(layout: Layout, reads: list[Form]) -> list[Form]:
    """An item read shows how to take a list, and a list shows that what a path names is an entity."""
    located = {collection_shape(form) for form in reads if form.pointer is not None}
    unnamed = {
        form: item
        for form in reads
        if form.pointer is None and form.shape[:-1] not in located and (item := locate_by_path_alone(form))
    }
    items = [*(form for form in reads if form.addressed), *unnamed.values()]
    for item in items:
        _lift_out_of_its_part(item, reads)
    forms, only_written = [], list(_named_by_writes(layout, reads))
    for form in reads:
        candidates = [] if form.addressed else items if form.many else [*items, *only_written]
        ties = ([replace(each, tied_to=item) for each in tie(form, item)] for item in candidates)
        forms += next(filter(None, ties), [form])
    deleted = {shape_of(route.template) for route in layout.routes if route.method == "DELETE"}
    listed = {form.tied_to for form in forms}
    proved = {form: item for form, item in unnamed.items() if item in listed or item.shape in deleted}
    return [proved.get(form, form) for form in forms]


def _named_by_writes(layout: Layout, reads: list[Form]) -> Iterator[Form]:
    """Where nothing reads a single entity, the paths of its writes still give its id."""
    read = {form.shape for form in reads}
    # A tag that entities carry in an array is a value that they share, and has no life of its own.
    fields = (value for form in reads for each in form.all_objects() for value in each.values())
    carried = {each for value in fields if isinstance(value, list) for each in value if isinstance(each, str)}
    for route in layout.routes:
        shape, calls = shape_of(route.template), [each for each in layout.recorded(route) if each.succeeded]
        if calls and shape[-1:] == (PARAMETER,) and shape not in read:
            name = route.parameters[-1]
            packing = Packing(inside=None, id_name=name)
            if carried.isdisjoint(layout.parameters[each.ordinal][name] for each in calls):
                yield Form(route, calls, True, pointer="", addressed=True, packing=packing, id_name=name)


def _lift_out_of_its_part(item: Form, reads: list[Form]) -> None:
    """An id may lie in one part of its entity, as in `metadata.name`. A list shows where the whole is."""
    part = item.pointer and pointers.child("", pointers.steps(item.pointer)[-1])
    for form in reads if item.pointer and part else ():
        assert item.pointer
        if form.many and pointers.parent(form.packing.id_at or "") == part:
            packing = Packing(id_name=item.id_name, id_at=pointers.child(part, item.id_name))
            whole = replace(item, pointer=pointers.parent(item.pointer), packing=packing)
            relisted = replace(form, packing=packing)
            if show_the_same_entities(relisted, whole):
                item.pointer, item.packing, form.packing, form.tied_to = whole.pointer, packing, packing, item
                return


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
    if not prefixes(form.shape) and (named := named_by_argument(layout, form.route, form.exchanges)):
        form.kind, form.bindings = named
        form.pointer, form.many, form.addressed, form.facet = None, False, True, _facet(form, form.shape[-1:])
        return
    usual = min(form.exchanges, key=lambda each: len(each.call.query) + len(str(each.call.body))).call
    form.exchanges = [
        e for e in form.exchanges if e.call.query == usual.query and equal(e.call.body, usual.body)
    ]
    form.pointer, form.many, form.addressed, form.projection = None, False, True, usual.query
    outer = prefixes(form.shape)
    if outer and (place := layout.named_by(outer[-1])):
        form.kind, form.bindings = place.kind, place.bindings(form.route)
        beside = outer[-1][-2:-1] if outer[-1] in layout.aliases else ()
        form.facet = _facet(form, (*beside, *form.shape[len(outer[-1]) :]))
        return
    cells = tuple(scope_cell(form.shape, index) for index in range(len(outer)))
    form.kind = Kind(None, form.route.template, scope=cells, forms=[form])
    form.bindings = Place(form.kind, cells).bindings(form.route)
    if all(isinstance(each.answer.body, dict) for each in form.exchanges):
        form.pointer = _document_pointer(form)
    else:
        form.facet = FACET + "body"
    layout.kinds.append(form.kind)


def _facet(form: Form, segments: tuple[str, ...]) -> str:
    return FACET + ("_".join(filter(None, (*segments, operation_name(form.route.selector)))) or "body")


def _document_pointer(form: Form) -> str:
    """The root, or its one member if that is named as an envelope is."""
    names = {name for each in form.exchanges for name in each.answer.body}
    if len(names) != 1 or not all(
        isinstance(v, dict) for e in form.exchanges for v in e.answer.body.values()
    ):
        return ""
    name = names.pop()
    return pointers.child("", name) if name in ("data", "result", *form.shape[-1:]) else ""
