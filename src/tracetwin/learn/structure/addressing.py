"""How paths name the entities of one resource: its id, its scope, and the places that lead to it."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from tracetwin.core.parts import Expression
from tracetwin.language.inputs import PathValue, QueryValue
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.learn.structure.choices import Chooser, Question
from tracetwin.learn.structure.layout import Layout, Place, prefixes, scope_cell
from tracetwin.learn.structure.payloads import identities, is_id_name, places_holding
from tracetwin.learn.structure.resources import collection_shape, name_resource, same_noun
from tracetwin.learn.structure.variants import PARAMETER, Resource, Shape, Variant, shape_of
from tracetwin.routes import segments
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text, distinct
from tracetwin.values.text import stems

_MAX_IDS_TRIED = 3


@dataclass(frozen=True)
class Addressing:
    resource: Resource
    variants: dict[Variant, Variant]  # each of its reads, with the resource and the bindings filled in
    read_places: dict[Shape, Place]  # the paths of its item reads
    implied_places: dict[Shape, Place]  # other paths that lie where an item read would
    collections: dict[Shape, Place]


def address(
    layout: Layout, group: list[Variant], taken: Collection[str], chooser: Chooser
) -> Addressing | None:
    """The resource that a group of variants shows; None if no field identifies its entities."""
    candidates = identities([members for variant in group for members in variant.lists()])
    candidates = candidates or [name for variant in group if (name := (variant.tied_to or variant).id_name)]
    items = [variant for variant in group if variant.addressed]
    items.sort(key=lambda variant: (-len(layout.routes_at(variant.shape)), -len(variant.exchanges)))
    home = min(group, key=lambda variant: _rank_as_home(layout, variant, items))
    ids = {variant: _id_pointer(layout, variant, group) for variant in items}
    names = [pointers.head(ids[items[0]])] if items else _ids_by_paths(layout, home, group, candidates)
    if not names:
        return None
    id_field = chooser.choose(
        (Question.ID, home.route.tool),
        lambda: ((name, name) for name in names[:_MAX_IDS_TRIED]),
        (ordinal for variant in group for ordinal in variant.ordinals),
    )
    shape = collection_shape(home)
    template = _template_of(home, shape)
    home_cells = [_bound_cell(layout, home, index, group) for index in range(shape.count(PARAMETER))]
    known = dict(zip(prefixes(shape), home_cells, strict=True))
    cells = {variant: _path_cells(layout, variant, group, known, ids.get(variant)) for variant in group}
    defaults = _query_scope(layout, items)
    own = [at for item in items[:1] for at in (*cells[item], *item.bindings) if at != ids[item]]
    shown_by = [variant for variant in group if not variant.writes] or group
    resource = Resource(
        name_resource(template, shown_by, taken),
        id_field,
        template,
        tuple(shown_by),
        scope=tuple(dict.fromkeys([*home_cells, *defaults, *own])),
        tracked_by=next(filter(is_id_name, candidates), None),
        defaults=defaults,
    )
    places = {variant: Place(resource, cells[variant]) for variant in group}
    lists = [variant for variant in reversed(group) if not variant.addressed and not variant.route.selector]
    return Addressing(
        resource,
        variants={variant: _bound(variant, places[variant]) for variant in group},
        read_places={variant.shape: places[variant] for variant in items if not variant.bindings},
        implied_places=_implied_places(layout, resource, shape, home_cells),
        collections={collection_shape(variant): places[variant] for variant in lists},
    )


def _implied_places(
    layout: Layout, resource: Resource, collection: Shape, outer: list[str]
) -> dict[Shape, Place]:
    read = {variant.shape for variant in resource.variants if variant.addressed}
    # In `/grants/{team}/{user}`, the first parameter alone names no grant.
    halves = {shape[:-1] for shape in read} - read
    shapes = [shape for shape in _item_shapes(layout, collection) if shape not in halves]
    return {
        shape: Place(resource, (*outer[: shape.count(PARAMETER) - 1], resource.id_pointer))
        for shape in (*shapes, *_shapes_elsewhere(layout, collection))
    }


def _rank_as_home(layout: Layout, variant: Variant, items: list[Variant]) -> tuple[bool | int, ...]:
    shape = collection_shape(variant)
    above_items = any(collection_shape(item) == shape for item in items[:1])
    busy = -len(layout.routes_at(shape)), -len(variant.exchanges)
    return variant.addressed, not above_items, shape.count(PARAMETER), *busy


def _template_of(variant: Variant, shape: Shape) -> str:
    if shape == variant.shape:
        return variant.route.template
    return "/" + "/".join(list(filter(None, segments(variant.route.template)))[:-1])


def _id_pointer(layout: Layout, variant: Variant, group: list[Variant]) -> str:
    if variant.bindings:
        return list(variant.bindings)[-1]
    fields = variant.places_holding(PathValue(variant.route.parameters[-1]), layout.parameters)
    objects = [entity for other in group for entity in other.all_objects()[:200]]

    def links_to_itself(at: str) -> int:
        """An id and a number in the parent agree at first. An entity's own link shows which is meant."""
        ends = [(entity, f"/{variant.shape[-2:][0]}/{pointers.get(entity, at)}") for entity in objects]
        return sum(
            any(str(value).rstrip("/").endswith(end) for value in shown.values()) for shown, end in ends
        )

    return max((at for at in fields if at.count("/") == 1), key=links_to_itself)


def _item_shapes(layout: Layout, collection: Shape) -> list[Shape]:
    """The recorded paths that put one parameter after a collection's, or after its singular."""
    if not collection:
        return []
    beside = (shape_of(route.template) for route in layout.routes_through(collection[:-1]))
    shapes = dict.fromkeys(shape[: len(collection) + 1] for shape in beside if len(shape) > len(collection))
    return [shape for shape in shapes if shape[-1] == PARAMETER and same_noun(shape[-2], collection[-1])]


def _shapes_elsewhere(layout: Layout, collection: Shape) -> list[Shape]:
    """The item paths that leave out a collection's nearest parent: `/notes/{}` for `/topics/{}/notes`."""
    if collection[-2:-1] != (PARAMETER,):
        return []
    shortened = [(*collection[:end], collection[-1], PARAMETER) for end in (-2, -3)]
    return [shape for shape in shortened if layout.routes_at(shape) and not layout.routes_at(shape[:-1])]


def _ids_by_paths(layout: Layout, home: Variant, group: list[Variant], candidates: list[str]) -> list[str]:
    """With no item read, the paths of writes and of child collections show which field is the id."""
    shapes, index = _item_shapes(layout, collection_shape(home)), collection_shape(home).count(PARAMETER)
    named = {
        layout.parameters[ordinal][route.parameters[index]]
        for shape in shapes
        for route in layout.routes_through(shape)
        for ordinal in route.ordinals
    }
    objects = [entity for variant in group for entity in variant.all_objects()]
    usable = [name for name in candidates if all(name in shown for shown in objects)]
    return sorted(usable, key=lambda name: -len(named & {as_text(shown[name]) for shown in objects}))


def field_in_path(layout: Layout, variant: Variant, index: int, group: list[Variant]) -> str | None:
    """The field that holds one of a path's parameters, as this variant or another shows its entities."""
    name, id = variant.route.parameters[index], next(iter(variant.identities), "")
    listed = [
        (layout.parameters[exchange.ordinal][name], shown)
        for exchange in variant.exchanges
        for shown in variant.objects(exchange)
    ]
    fields = places_holding((text, [shown]) for text, shown in listed)
    if not fields and id and variant.many:
        versions: dict[Json, list[JsonObject]] = {}
        for shown in (shown for other in group if other is not variant for shown in other.all_objects()):
            versions.setdefault(as_text(shown.get(id)), []).append(shown)
        members = dict.fromkeys((text, as_text(shown[id])) for text, shown in listed)
        fields = places_holding((text, versions.get(member, [])) for text, member in members)
        fields = [at for at in fields if at != pointers.child("", id)]
    noun, values = stems(scope_cell(variant.shape, index)), {text for text, _ in listed}
    named = [at for at in fields if not noun.isdisjoint(stems(at))]
    return next(iter(named or [at for at in fields if len(values) > 1 or not min(values).isdecimal()]), None)


def _bound_cell(layout: Layout, variant: Variant, index: int, group: list[Variant]) -> str:
    """A parameter gives a real field if the entities are also shown without it, else a cell of its own."""
    prefix = prefixes(variant.shape)[index]
    is_shown_without = any(other.shape[: len(prefix)] != prefix for other in group)
    field = field_in_path(layout, variant, index, group) if is_shown_without else None
    return field or scope_cell(variant.shape, index)


def _path_cells(
    layout: Layout, variant: Variant, group: list[Variant], known: dict[Shape, str], id: str | None
) -> tuple[str, ...]:
    """The pointer of the cell that each parameter of a variant's path gives."""
    own = {variant.shape: id} if id and not variant.bindings else {}
    outer = prefixes(variant.shape)[: -1 if variant.lists_a_folder else None]
    return tuple(
        known.get(prefix) or own.get(prefix) or _bound_cell(layout, variant, index, group)
        for index, prefix in enumerate(outer)
    )


def _bound(variant: Variant, place: Place) -> Variant:
    bindings = (
        place.bindings(variant.route) | variant.bindings
        if variant.addressed
        else place.path_bindings(variant.route)
    )
    return replace(variant, resource=place.resource, bindings=bindings)


def _query_scope(layout: Layout, items: list[Variant]) -> dict[str, Expression]:
    """A query parameter that, like a namespace, is part of an entity's address and has a default."""
    found: dict[str, Expression] = {}
    for variant in items:
        for name in dict.fromkeys(name for exchange in variant.exchanges for name, _ in exchange.call.query):
            unsent = (exchange for exchange in variant.exchanges if name not in dict(exchange.call.query))
            plain = [shown for exchange in unsent for shown in variant.objects(exchange)]
            for at in variant.places_holding(QueryValue(name), layout.parameters):
                defaults = distinct(pointers.get(shown, at) for shown in plain)
                if stems(name) == stems(at) and len(defaults) == 1 and is_id_value(defaults[0]):
                    found[at] = QueryValue(name, defaults[0])
    return found
