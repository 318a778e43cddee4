"""Laying out the reads: which show entities, which show more of one, and which are documents."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from tracetwin.core.messages import Exchange
from tracetwin.learn.structure.access import access_options
from tracetwin.learn.structure.addressing import Addressing, address
from tracetwin.learn.structure.aliases import find_aliases
from tracetwin.learn.structure.choices import Chooser, Option, Question
from tracetwin.learn.structure.documents import with_facets_and_documents
from tracetwin.learn.structure.forms import PARAMETER, Form, Shape, shape_of, usable
from tracetwin.learn.structure.items import (
    item_by_path_alone,
    items_in_path,
    likely_items_by_arguments,
    possible_items_by_arguments,
)
from tracetwin.learn.structure.kinds import cluster, collection_shape
from tracetwin.learn.structure.layout import Layout, Place
from tracetwin.learn.structure.link_lists import as_array_of_its_parent, lists_of_links
from tracetwin.learn.structure.listings import likely_lists, possible_lists, show_the_same_entities, tie
from tracetwin.learn.structure.packing import Packing
from tracetwin.learn.structure.payloads import identities, is_id_name, object_places
from tracetwin.learn.structure.projections import split_projections
from tracetwin.routes.logins import find_logins
from tracetwin.values import pointers
from tracetwin.values.data import Json, frozen

_MAX_OPTIONS = 6


def lay_out_reads(layout: Layout, chooser: Chooser) -> Layout:
    """The layout with its kinds, its places and the forms of its reads."""
    layout = replace(layout, writing=_writing(layout, chooser))
    reads = []
    for route in layout.routes:
        if route.tool not in layout.writing and (recorded := _identifying(usable(layout.recorded(route)))):
            options = partial(_payload_options, layout, Form(route, recorded, writes=False))
            for form in chooser.choose((Question.PAYLOAD, route.tool), options, route.ordinals):
                reads += split_projections(form)
    reads = _with_tied_lists(layout, _with_whole_entities(reads))
    showing = [form for form in reads if form.pointer is not None and not _repeats_a_field(form, reads)]
    links = lists_of_links(showing, layout.parameters)
    showing = [form for form in showing if form not in links]
    groups = _joined(cluster([*showing, *_creates(layout, showing)]), chooser)
    addressings: dict[str, Addressing] = {}
    for group in groups:
        if addressing := address(layout, group, addressings, chooser):
            addressings[addressing.kind.name] = addressing
    reads = [as_array_of_its_parent(form) if form in links else form for form in reads]
    layout = _with_kinds(layout, reads, list(addressings.values()))
    return with_facets_and_documents(replace(layout, aliases=find_aliases(layout)))


def _writing(layout: Layout, chooser: Chooser) -> frozenset[str]:
    writing = set()
    for route in layout.routes:
        options = partial(access_options, layout, route)
        if chooser.choose((Question.ACCESS, route.tool), options, route.ordinals):
            writing.add(route.tool)
    return frozenset(writing - find_logins(layout.routes, layout.exchanges))


def _identifying(exchanges: list[Exchange]) -> list[Exchange]:
    """A GraphQL selection may leave out the id, and then it does not say which entity it shows."""
    selections = ((call, pointers.walk(call.call.selection)) for call in exchanges if call.call.selection)
    with_ids = [
        call for call, members in selections if any(is_id_name(pointers.last_name(at)) for at, _ in members)
    ]
    if not with_ids:
        return exchanges
    return [call for call in exchanges if call in with_ids or not any(call.call.selection.values())]


def _payload_options(layout: Layout, form: Form) -> Iterator[Option[list[Form]]]:
    """Whether a read shows one entity, a list of them or neither, and where."""
    # A list may be a bare array, unless an argument puts it in an envelope.
    halves = [
        replace(form, exchanges=[call for call in form.exchanges if isinstance(call.answer.body, kind)])
        for kind in (list, dict)
    ]
    if all(half.exchanges for half in halves):
        lists = [found for half in halves for found in islice(likely_lists(half), 1) if found.all_objects()]
        if len(lists) == len(halves):
            yield "lists with and without an envelope", lists
    places = object_places(form.exchanges[0].answer.body)
    # An entity holds arrays too. But a root that repeats an argument, or an array of one, may be a list.
    surest = [at for at in places if at and not at.endswith("/0")]
    likely = chain(
        items_in_path(form, layout.parameters),
        likely_items_by_arguments(form, surest),
        likely_lists(form),
        likely_items_by_arguments(form, [at for at in places if at not in surest]),
        [form],
    )
    default = next(likely)
    yield "default", [default]
    others: Iterator[Form]
    if default.addressed:
        others = (other for other in likely if other.addressed)
    else:
        others = chain(
            likely, possible_lists(form), possible_items_by_arguments(form, dict.fromkeys([*surest, *places]))
        )
    labels = {_label(default), _label(form)}
    for other in others:
        if _label(other) not in labels and len(labels) <= _MAX_OPTIONS:
            labels.add(_label(other))
            yield _label(other), [other]


def _label(form: Form) -> tuple[object, ...]:
    return form.many, form.pointer, form.packing, "" if form.many else form.id_name


def _with_whole_entities(reads: list[Form]) -> list[Form]:
    """An id may lie in one part of its entity, as in `metadata.name`. A list shows where the whole is."""
    changed: dict[Form, Form] = {}
    nested_ids = [form for form in reads if form.many and form.packing.id_at]
    for item in reads if nested_ids else ():
        if not (item.addressed and item.pointer):
            continue
        part = pointers.child("", pointers.steps(item.pointer)[-1])
        packing = Packing(id_name=item.id_name, id_at=pointers.child(part, item.id_name))
        whole = replace(item, pointer=pointers.parent(item.pointer), packing=packing)
        for form in nested_ids:
            relisted = replace(form, packing=packing, tied_to=whole)
            if pointers.parent(form.packing.id_at or "") == part and show_the_same_entities(relisted, whole):
                changed |= {item: whole, form: relisted}
                break
    return [changed.get(form, form) for form in reads]


def _with_tied_lists(layout: Layout, reads: list[Form]) -> list[Form]:
    """An item read shows how to take a list, and a list shows that what a path names is an entity."""
    located = {collection_shape(form) for form in reads if form.pointer is not None}
    unnamed = {
        form: item
        for form in reads
        if form.pointer is None and form.shape[:-1] not in located and (item := item_by_path_alone(form))
    }
    items = [*(form for form in reads if form.addressed), *unnamed.values()]
    id_names = {item.id_name for item in items}
    forms, only_written = [], list(_named_by_writes(layout, reads))
    for form in reads:
        shows_the_ids = form.many and any(id_names <= shown.keys() for shown in form.all_objects()[:1])
        candidates = [] if form.addressed or shows_the_ids else items if form.many else items + only_written
        ties = ([replace(tied, tied_to=item) for tied in tie(form, item)] for item in candidates)
        forms += next(filter(None, ties), [form])
    deleted = {shape_of(route.template) for route in layout.routes if route.method == "DELETE"}
    listed = {form.tied_to for form in forms}
    proved = {form: item for form, item in unnamed.items() if item in listed or item.shape in deleted}
    return [proved.get(form, form) for form in forms]


def _named_by_writes(layout: Layout, reads: list[Form]) -> Iterator[Form]:
    """Where nothing reads a single entity, the paths of its writes still give its id."""
    read = {form.shape for form in reads}
    # A tag that entities carry in an array is a value that they share, and has no life of its own.
    fields = (value for form in reads for shown in form.all_objects() for value in shown.values())
    carried = {tag for value in fields if isinstance(value, list) for tag in value if isinstance(tag, str)}
    for route in layout.routes:
        shape, calls = shape_of(route.template), [call for call in layout.recorded(route) if call.succeeded]
        if calls and shape[-1:] == (PARAMETER,) and shape not in read:
            name = route.parameters[-1]
            packing = Packing(inside=None, id_name=name)
            if carried.isdisjoint(layout.parameters[call.ordinal][name] for call in calls):
                yield Form(route, calls, True, pointer="", addressed=True, packing=packing, id_name=name)


def _creates(layout: Layout, reads: list[Form]) -> Iterator[Form]:
    """What creates answer helps to find a kind's id, even where every recorded list was empty."""
    listed = {collection_shape(form) for form in reads}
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
            trials = [Form(route, recorded, writes=True, pointer=place) for place in places]
            # An envelope may have an id of its own, and then the entity is the one with more fields.
            fullest_first = sorted(filter(_shows_ids, trials), key=lambda form: -len(form.all_objects()[0]))
            yield from fullest_first[:1]


def _shows_ids(form: Form) -> bool:
    return all(map(form.objects, form.exchanges)) and any(map(is_id_name, identities([form.all_objects()])))


def _repeats_a_field(form: Form, reads: list[Form]) -> bool:
    """Whether a list below an entity only shows one of that entity's fields."""
    if not (form.many and form.shape[-2:-1] == (PARAMETER,)):
        return False
    if any(other.shape == (*form.shape, PARAMETER) for other in reads):
        return False
    held = {frozen(value) for value in _parents_field(form.shape, reads)}
    return any(frozen(form.objects(exchange)) in held for exchange in form.exchanges)


def _parents_field(shape: Shape, reads: list[Form]) -> list[Json]:
    """What the entity above a path has held, in the field that the path's last segment names."""
    parents = (form for form in reads if form.addressed and shape and form.shape == shape[:-1])
    return [value for form in parents for shown in form.all_objects() if (value := shown.get(shape[-1]))]


def _joined(groups: list[list[Form]], chooser: Chooser) -> list[list[Form]]:
    """Item reads that no list accompanies may show the entities of a list elsewhere."""
    lists = [group for group in groups if not any(form.addressed for form in group)]
    for items in [group for group in groups if all(form.addressed for form in group)]:
        name = (Question.SAME_TYPE, items[0].route.tool)
        ordinals = (ordinal for form in items for ordinal in form.ordinals)
        if listing := chooser.choose(name, partial(_listing_options, items[0], lists), ordinals):
            joined = [*(replace(form, tied_to=items[0]) for form in listing), *items]
            groups = [joined if group is listing else group for group in groups if group is not items]
            lists = [group for group in lists if group is not listing]
    return groups


def _listing_options(item: Form, lists: list[list[Form]]) -> Iterator[Option[list[Form]]]:
    yield "none", []
    read = {frozen(shown[item.id_name]) for shown in item.all_objects()}
    for group in lists:
        listed = [shown for form in group for shown in form.all_objects()]
        ids = {frozen(shown[item.id_name]) for shown in listed if item.id_name in shown}
        if not read.isdisjoint(ids) and all(item.id_name in shown for shown in listed):
            yield group[0].route.tool, group


def _empty_answers(layout: Layout, reads: list[Form]) -> Iterator[int]:
    """An item read may answer `{}` for an entity that is not there."""
    for form in reads:
        if form.addressed and form.bindings:
            yield from (call.ordinal for call in layout.recorded(form.route) if call.answer.body == {})


def _with_kinds(layout: Layout, reads: list[Form], found: list[Addressing]) -> Layout:
    """Where kinds claim one path, a read outranks a mere likeness, and else the first kind wins."""
    bound = {form.signature: bound for addressing in found for form, bound in addressing.forms.items()}
    places: dict[Shape, Place] = {}
    collections: dict[Shape, Place] = {}
    for addressing in reversed(found):
        places |= addressing.implied_places
        collections |= addressing.collections
    for addressing in found:
        places |= addressing.read_places
    return replace(
        layout,
        kinds=tuple(addressing.kind for addressing in found),
        forms=tuple(bound.get(form.signature, form) for form in reads),
        idle=frozenset(_empty_answers(layout, reads)),
        places=places,
        collections=collections,
    )
