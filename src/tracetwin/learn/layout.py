"""The layout of an application: its kinds of entity, and what each read shows of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tracetwin.core.messages import Exchange
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.core.schema import FACET, SCOPE
from tracetwin.learn.forms import PARAMETER, Form, Kind, Shape, changes_state, shape_of, usable
from tracetwin.learn.kinds import cluster, collection_shape, same_noun
from tracetwin.learn.payloads import (
    Parameters,
    identities,
    is_id_name,
    is_id_value,
    locate,
    matching_fields,
    object_places,
    split_projections,
)
from tracetwin.routes import segments
from tracetwin.rules.fields.inputs import PathValue, QueryValue
from tracetwin.values import pointers
from tracetwin.values.data import as_text, distinct, equal, frozen
from tracetwin.values.text import stems


@dataclass(frozen=True)
class Place:
    """A path that names one entity."""

    kind: Kind
    pointers: tuple[str, ...]  # that its parameters give, in order

    def bindings(self, route: Route) -> dict[str, Expression]:
        by_path = {at: PathValue(name) for at, name in zip(self.pointers, route.parameters, strict=False)}
        return self.kind.defaults | by_path


@dataclass
class Layout:
    exchanges: Sequence[Exchange]
    parameters: Parameters
    routes: Sequence[Route]
    writing: set[str] = field(default_factory=set)  # tools
    idle: set[int] = field(default_factory=set)  # the exchanges that look like writes and changed nothing
    kinds: list[Kind] = field(default_factory=list)
    forms: list[Form] = field(default_factory=list)
    places: dict[Shape, Place] = field(default_factory=dict)
    collections: dict[Shape, Place] = field(default_factory=dict)  # a path that lists a kind, or would

    def recorded(self, route: Route) -> list[Exchange]:
        return [self.exchanges[ordinal] for ordinal in route.ordinals]

    def places_along(self, shape: Shape) -> list[Place]:
        """The entities that a path runs through, outermost first."""
        return [self.places[shape[:end]] for end in range(1, len(shape) + 1) if shape[:end] in self.places]


def lay_out_reads(exchanges: Sequence[Exchange], parameters: Parameters, routes: Sequence[Route]) -> Layout:
    layout = Layout(exchanges, parameters, routes)
    layout.writing = {route.tool for route in routes if changes_state(route, layout.recorded(route))}
    reads = []
    for route in routes:
        if route.tool not in layout.writing and (recorded := usable(layout.recorded(route))):
            locate(form := Form(route, recorded, writes=False), parameters)
            reads += split_projections(form)
    showing = [form for form in reads if form.pointer is not None and not _repeats_a_field(form, reads)]
    for group in cluster([*showing, *_creates(layout, showing)]):
        _add_kind(layout, group)
    for form in reads:
        if form.kind is None:
            _add_facet_or_document(layout, form)
    layout.forms = [form for form in reads if form.kind]
    return layout


def scope_cell(shape: Shape, index: int) -> str:
    """The pointer of the cell that holds a path's parameter, named after the segment before it."""
    end = [position for position, each in enumerate(shape) if each == PARAMETER][index]
    literals = [each for each in shape[:end] if each != PARAMETER] or ["path"]
    repeats = sum(
        scope_cell(shape, earlier).partition(".")[0]
        == pointers.child("", SCOPE + literals[-1].partition(".")[0])
        for earlier in range(index)
    )
    return pointers.child("", SCOPE + literals[-1] + (f".{repeats + 1}" if repeats else ""))


def _creates(layout: Layout, reads: list[Form]) -> list[Form]:
    """What creates answer helps to find a kind's id, even where every recorded list was empty."""
    forms, listed = [], {collection_shape(form) for form in reads}
    for route in layout.routes:
        shape = shape_of(route.template)
        if (
            route.method != "POST"
            or route.tool not in layout.writing
            or route.selector
            or shape[-1:] == (PARAMETER,)
        ):
            continue
        recorded = [each for each in usable(layout.recorded(route)) if isinstance(each.answer.body, dict)]
        if recorded and (shape in listed or all(each.answer.status == 201 for each in recorded)):
            for place in object_places(recorded[0].answer.body)[:3]:
                form = Form(route, recorded, writes=True, pointer=place)
                if all(map(form.objects, recorded)) and any(
                    map(is_id_name, identities([form.all_objects()]))
                ):
                    forms.append(form)
                    break
    return forms


def _repeats_a_field(form: Form, reads: list[Form]) -> bool:
    """Whether a list below an entity only shows one of that entity's fields."""
    if not form.many or any(each.shape == (*form.shape, PARAMETER) for each in reads):
        return False
    parents = (
        o for each in reads if each.addressed and each.shape == form.shape[:-1] for o in each.all_objects()
    )
    held = {frozen(parent[form.shape[-1]]) for parent in parents if parent.get(form.shape[-1])}
    return any(frozen(form.objects(each)) in held for each in form.exchanges)


def _add_kind(layout: Layout, group: list[Form]) -> None:
    candidates = identities([form.objects(each) for form in group for each in form.exchanges])
    items = [form for form in group if form.addressed]
    items.sort(key=lambda form: (-_routes_at(layout, form.shape), -len(form.exchanges)))
    home = min(group, key=lambda form: _rank_as_home(layout, form, items))
    ids = {form: _id_pointer(layout, form, group) for form in items}
    id_field = pointers.head(ids[items[0]]) if items else _id_by_paths(layout, home, group, candidates)
    if id_field is None:
        return
    shape = collection_shape(home)
    kind = Kind(id_field, _template_of(home, shape), forms=group)
    kind.tracked_by = next(filter(is_id_name, candidates), None)
    home_cells = [_bound_cell(layout, home, index, group) for index in range(shape.count(PARAMETER))]
    kind.defaults = _query_scope(layout, items, group)
    kind.scope = tuple(home_cells)
    for form in group:
        form.kind = kind
        _bind(layout, form, group, dict(zip(_prefixes(shape), home_cells, strict=True)), ids.get(form))
    own = [at for at in items[0].bindings if at != ids[items[0]]] if items else list(kind.defaults)
    kind.scope = tuple(dict.fromkeys([*home_cells, *own]))
    for implied in _item_shapes(layout, shape):
        layout.places.setdefault(implied, Place(kind, (*home_cells, pointers.child("", id_field))))
    for implied in _shapes_elsewhere(layout, shape):
        outer = home_cells[: implied.count(PARAMETER) - 1]
        layout.places.setdefault(implied, Place(kind, (*outer, pointers.child("", id_field))))
    kind.forms = [form for form in group if not form.writes] or group
    layout.kinds.append(kind)


def _routes_at(layout: Layout, shape: Shape) -> int:
    return sum(shape_of(route.template) == shape for route in layout.routes)


def _rank_as_home(layout: Layout, form: Form, items: list[Form]) -> tuple[bool | int, ...]:
    shape = collection_shape(form)
    above_items = any(collection_shape(item) == shape for item in items[:1])
    return form.addressed, not above_items, shape.count(PARAMETER), -_routes_at(layout, shape)


def _template_of(form: Form, shape: Shape) -> str:
    if shape == form.shape:
        return form.route.template
    return "/" + "/".join(list(filter(None, segments(form.route.template)))[:-1])


def _prefixes(shape: Shape) -> list[Shape]:
    return [shape[: end + 1] for end, each in enumerate(shape) if each == PARAMETER]


def _id_pointer(layout: Layout, form: Form, group: list[Form]) -> str:
    if form.bindings:
        return next(iter(form.bindings))
    fields = matching_fields(form, PathValue(form.route.parameters[-1]), layout.parameters)
    objects = [each for other in group for each in other.all_objects()[:200]]

    def links_to_itself(at: str) -> int:
        """An id and a number within the parent agree at first. An entity's own link shows which the path takes."""
        ends = [(each, f"/{form.shape[-2:][0]}/{pointers.get(each, at)}") for each in objects]
        return sum(any(str(value).rstrip("/").endswith(end) for value in each.values()) for each, end in ends)

    return max((at for at in fields if at.count("/") == 1), key=links_to_itself)


def _item_shapes(layout: Layout, collection: Shape) -> list[Shape]:
    """The recorded paths that put one parameter after a collection's, or after its singular."""
    found = []
    for route in layout.routes:
        shape = shape_of(route.template)[: len(collection) + 1]
        beside = shape[len(collection) :] == (PARAMETER,) and shape[:-2] == collection[:-1]
        if collection and beside and same_noun(shape[-2], collection[-1]):
            found.append(shape)
    return found


def _shapes_elsewhere(layout: Layout, collection: Shape) -> list[Shape]:
    """The item paths that leave out a collection's nearest parent: `/notes/{}` for `/topics/{}/notes`."""
    if collection[-2:-1] != (PARAMETER,):
        return []
    shortened = [(*collection[:end], collection[-1], PARAMETER) for end in (-2, -3)]
    recorded = {shape_of(route.template) for route in layout.routes}
    return [shape for shape in shortened if shape in recorded and shape[:-1] not in recorded]


def _id_by_paths(layout: Layout, home: Form, group: list[Form], candidates: list[str]) -> str | None:
    """With no item read, the paths of writes and of child collections show which field is the id."""
    shapes, index = _item_shapes(layout, collection_shape(home)), collection_shape(home).count(PARAMETER)
    named = {
        layout.parameters[ordinal][route.parameters[index]]
        for route in layout.routes
        if any(shape_of(route.template)[: len(shape)] == shape for shape in shapes)
        for ordinal in route.ordinals
    }
    objects = [each for form in group for each in form.all_objects()]
    return max(
        candidates, key=lambda name: len(named & {as_text(each[name]) for each in objects}), default=None
    )


def _bound_cell(layout: Layout, form: Form, index: int, group: list[Form]) -> str:
    """A parameter gives a real field if the entities are also shown without it, and else a cell of its own."""
    prefix, source = _prefixes(form.shape)[index], PathValue(form.route.parameters[index])
    if any(other.shape[: len(prefix)] != prefix for other in group):
        values = {
            layout.parameters[each.ordinal][source.parameter] for each in form.exchanges if form.objects(each)
        }
        noun = stems(scope_cell(form.shape, index))
        fields = matching_fields(form, source, layout.parameters)
        named = [at for at in fields if not noun.isdisjoint(stems(at))]
        if telling := named or [at for at in fields if len(values) > 1 or not min(values).isdecimal()]:
            return telling[0]
    return scope_cell(form.shape, index)


def _bind(layout: Layout, form: Form, group: list[Form], known: dict[Shape, str], id: str | None) -> None:
    assert form.kind
    by_path = form.addressed and not form.bindings
    cells = [
        known.get(prefix)
        or (id if id and by_path and prefix == form.shape else _bound_cell(layout, form, index, group))
        for index, prefix in enumerate(_prefixes(form.shape))
    ]
    place = Place(form.kind, tuple(cells))
    bindings = place.bindings(form.route) | form.bindings
    form.bindings = bindings if form.addressed else {at: v for at, v in bindings.items() if at in cells}
    if by_path:
        layout.places[form.shape] = place
    elif not form.addressed and not form.route.selector:
        layout.collections.setdefault(collection_shape(form), place)


def _query_scope(layout: Layout, items: list[Form], group: list[Form]) -> dict[str, Expression]:
    """A query parameter that, like a namespace, is part of an entity's address and has a default."""
    found: dict[str, Expression] = {}
    for form in items:
        for name in dict.fromkeys(name for each in form.exchanges for name, _ in each.call.query):
            plain = [
                o for each in form.exchanges if name not in dict(each.call.query) for o in form.objects(each)
            ]
            for at in matching_fields(form, QueryValue(name), layout.parameters):
                defaults = distinct(pointers.get(each, at) for each in plain)
                if stems(name) == stems(at) and len(defaults) == 1 and is_id_value(defaults[0]):
                    found[at] = QueryValue(name, defaults[0])
    return found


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
    prefixes = _prefixes(form.shape)
    if prefixes and (place := layout.places.get(prefixes[-1])):
        form.kind, form.bindings = place.kind, place.bindings(form.route)
        form.facet = FACET + ("_".join(form.shape[len(prefixes[-1]) :]) or "body")
        return
    cells = tuple(scope_cell(form.shape, index) for index in range(len(prefixes)))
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
