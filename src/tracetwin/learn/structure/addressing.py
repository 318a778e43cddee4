"""How paths name the entities of one kind: its id, its scope, and the places that lead to it."""

from tracetwin.core.parts import Expression
from tracetwin.learn.structure.forms import PARAMETER, Form, Kind, Shape, shape_of
from tracetwin.learn.structure.kinds import collection_shape, same_noun
from tracetwin.learn.structure.layout import Layout, Place, prefixes, scope_cell
from tracetwin.learn.structure.payloads import (
    identities,
    is_id_name,
    is_id_value,
    matching_fields,
)
from tracetwin.routes import segments
from tracetwin.rules.fields.inputs import PathValue, QueryValue
from tracetwin.values import pointers
from tracetwin.values.data import as_text, distinct
from tracetwin.values.text import stems


def add_kind(layout: Layout, group: list[Form]) -> None:
    candidates = identities([form.objects(each) for form in group for each in form.exchanges])
    candidates += [form.tied_to.id_name for form in group if form.tied_to and not candidates]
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
        _bind(layout, form, group, dict(zip(prefixes(shape), home_cells, strict=True)), ids.get(form))
    own = [at for at in items[0].bindings if at != ids[items[0]]] if items else list(kind.defaults)
    kind.scope = tuple(dict.fromkeys([*home_cells, *own]))
    # In `/grants/{team}/{user}`, the first parameter alone names no grant.
    halves = {form.shape[:-1] for form in items} - {form.shape for form in items}
    for implied in (each for each in _item_shapes(layout, shape) if each not in halves):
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


def _id_pointer(layout: Layout, form: Form, group: list[Form]) -> str:
    if form.bindings:
        return list(form.bindings)[-1]
    fields = matching_fields(form, PathValue(form.route.parameters[-1]), layout.parameters)
    objects = [each for other in group for each in other.all_objects()[:200]]

    def links_to_itself(at: str) -> int:
        """An id and a number in the parent agree at first. An entity's own link shows which is meant."""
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
    """A parameter gives a real field if the entities are also shown without it, else a cell of its own."""
    prefix, source = prefixes(form.shape)[index], PathValue(form.route.parameters[index])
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
        for index, prefix in enumerate(prefixes(form.shape))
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
