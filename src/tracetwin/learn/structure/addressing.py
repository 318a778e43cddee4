"""How paths name the entities of each resource: its id, its scope, and the places that lead to it."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from tracetwin.core.parts import Expression
from tracetwin.language.inputs import PathValue, QueryValue
from tracetwin.learn.lexicon import CHANGING_WORDS, MOST_IDS_TRIED, READING_WORDS, SAMPLE_OF_ENTITIES
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.learn.structure.choices import Chooser, Question
from tracetwin.learn.structure.layout import Layout, Place, prefixes, scope_cell
from tracetwin.learn.structure.payloads import identities, is_id_name, places_holding
from tracetwin.learn.structure.resources import collection_shape, name_resource
from tracetwin.learn.structure.variants import PARAMETER, Resource, Shape, Variant
from tracetwin.routes import segments
from tracetwin.values import pointers
from tracetwin.values.data import as_text, distinct, grouped
from tracetwin.values.text import stems


def with_resources(layout: Layout, groups: list[list[Variant]], chooser: Chooser) -> Layout:
    """The layout with a resource for each group of variants whose entities some field identifies."""
    resources: dict[str, Resource] = {}
    bound: dict[Variant, Variant] = {}
    places: dict[Shape, Place] = {}
    collections: dict[Shape, Place] = {}
    for group in groups:
        if not (found := _Group(layout, group).place(resources, chooser)):
            continue
        # Where resources claim one path, a read outranks a mere likeness, and else the first resource wins.
        for shape, place in _implied_places(layout, found):
            places.setdefault(shape, place)
        for variant in group:
            place, route = found[variant], variant.route
            named = (
                place.bindings(route) | variant.bindings if variant.addressed else place.path_bindings(route)
            )
            bound[variant] = replace(variant, resource=place.resource, bindings=named)
            resources[place.resource.name] = place.resource
            if variant.addressed and not variant.bindings:
                places[variant.shape] = place
            elif not variant.addressed and not route.selector:
                collections.setdefault(collection_shape(variant), place)
    variants = tuple(bound.get(variant, variant) for variant in layout.variants)
    return replace(
        layout, resources=tuple(resources.values()), variants=variants, places=places, collections=collections
    )


class _Group:
    """The variants that show one resource."""

    def __init__(self, layout: Layout, variants: list[Variant]) -> None:
        self._layout, self._variants = layout, variants
        self._objects = [shown for variant in variants for shown in variant.all_objects()]
        self._items = sorted((variant for variant in variants if variant.addressed), key=self._rank_as_item)
        self._home = min(variants, key=self._rank_as_home)

    def _rank_as_item(self, variant: Variant) -> tuple[int, int]:
        return -len(self._layout.routes_at(variant.shape)), -len(variant.exchanges)

    def _rank_as_home(self, variant: Variant) -> tuple[int, ...]:
        shape = collection_shape(variant)
        above_items = any(collection_shape(item) == shape for item in self._items[:1])
        busy = -len(self._layout.routes_at(shape)), -len(variant.exchanges)
        return variant.addressed, not above_items, shape.count(PARAMETER), variant.writes, *busy

    def place(self, taken: Collection[str], chooser: Chooser) -> dict[Variant, Place]:
        """What the path of each variant names, that of the resource's own collection first."""
        group, home = self._variants, self._home
        candidates = identities([members for variant in group for members in variant.lists()])
        candidates = candidates or [
            name for variant in group if (name := (variant.tied_to or variant).id_name)
        ]
        ids = {item: self._id_pointer(item) for item in self._items}
        names = [pointers.head(at) for at in ids.values()][:1] or self._ids_by_paths(candidates)
        if not names:
            return {}
        ordinals = (ordinal for variant in group for ordinal in variant.ordinals)
        options = [(name, name) for name in names[:MOST_IDS_TRIED]]
        id_field = chooser.choose(Question.ID, home.route.tool, lambda: options, ordinals)
        outer = {
            prefix: self._cell(home, index) for index, prefix in enumerate(prefixes(collection_shape(home)))
        }
        cells = {variant: self._path_cells(variant, outer, ids.get(variant)) for variant in (home, *group)}
        defaults = dict(pair for item in self._items for pair in _query_scope(self._layout, item))
        own = [at for item in self._items[:1] for at in (*cells[item], *item.bindings) if at != ids[item]]
        template = home.route.template
        if collection_shape(home) != home.shape:
            template = "/" + "/".join(list(filter(None, segments(template)))[:-1])
        shown_by = [variant for variant in group if not variant.writes] or group
        resource = Resource(
            name_resource(template, shown_by, taken),
            id_field,
            template,
            tuple(shown_by),
            scope=tuple(dict.fromkeys([*outer.values(), *defaults, *own])),
            tracked_by=next(filter(is_id_name, candidates), None),
            defaults=defaults,
        )
        return {variant: Place(resource, given) for variant, given in cells.items()}

    def _id_pointer(self, item: Variant) -> str:
        if item.bindings:
            return list(item.bindings)[-1]

        def links_to_itself(at: str) -> int:
            """An id and a number in the parent agree at first. An entity's own link shows which is meant."""
            return sum(
                str(value).rstrip("/").endswith(f"/{item.shape[-2:][0]}/{pointers.get(shown, at)}")
                for shown in self._objects[:SAMPLE_OF_ENTITIES]
                for value in shown.values()
                if isinstance(value, str) and "/" in value
            )

        fields = item.places_holding(PathValue(item.route.parameters[-1]), self._layout.parameters)
        own = (at for at in fields if at.count("/") == 1)
        return max(own, key=lambda at: (links_to_itself(at), pointers.head(at) == item.id_name))

    def _ids_by_paths(self, candidates: list[str]) -> list[str]:
        """With no item read, the paths of writes and of child collections show which field is the id."""
        layout, collection = self._layout, collection_shape(self._home)
        named = {
            layout.parameters[ordinal][route.parameters[collection.count(PARAMETER)]]
            for shape in layout.item_shapes(collection)
            for route in layout.routes_through(shape)
            for ordinal in route.ordinals
        }
        usable = [name for name in candidates if all(name in shown for shown in self._objects)]
        held = {name: {as_text(shown[name]) for shown in self._objects} for name in usable}
        return sorted(usable, key=lambda name: -len(named & held[name]))

    def _path_cells(self, variant: Variant, outer: dict[Shape, str], id: str | None) -> tuple[str, ...]:
        """The pointer of the cell that each parameter of a variant's path gives."""
        known = ({variant.shape: id} if id and not variant.bindings else {}) | outer
        paths = prefixes(variant.shape)[: -1 if variant.lists_a_folder else None]
        return tuple(known.get(prefix) or self._cell(variant, index) for index, prefix in enumerate(paths))

    def _cell(self, variant: Variant, index: int) -> str:
        """A parameter gives a real field if the entities are also shown without it, else its own cell."""
        prefix = prefixes(variant.shape)[index]
        is_shown_without = any(other.shape[: len(prefix)] != prefix for other in self._variants)
        field = field_in_path(self._layout, variant, index, self._variants) if is_shown_without else None
        return field or scope_cell(variant.shape, index)


def _implied_places(layout: Layout, found: dict[Variant, Place]) -> Iterator[tuple[Shape, Place]]:
    """The paths that lie where an item read would, also without the nearest parent: `/notes/{}`."""
    home, place = next(iter(found.items()))
    collection, resource = collection_shape(home), place.resource
    read = {variant.shape for variant in found if variant.addressed}
    # In `/grants/{team}/{user}`, the first parameter alone names no grant.
    halves = {shape[:-1] for shape in read} - read
    # Nor does that of `/crates/{dock}` name a crate, if the path lists crates.
    lists = {variant.shape for variant in found if variant.many and not variant.lists_a_folder}
    shapes = [shape for shape in layout.item_shapes(collection) if shape not in halves | lists]
    if collection[-2:-1] == (PARAMETER,):
        shortened = [(*collection[:end], collection[-1], PARAMETER) for end in (-2, -3)]
        shapes += [
            shape for shape in shortened if layout.routes_at(shape) and not layout.routes_at(shape[:-1])
        ]
    # A verb may stand before the id, as in `/notes/edit/{}` beside `/notes/view/{}`.
    verbs_follow = {
        shape[:-2] for shape in read if shape[-1:] == (PARAMETER,) and shape[-2:][0] in READING_WORDS
    }
    for above in sorted({collection, *verbs_follow}):
        edits = ((*above, verb, PARAMETER) for verb in sorted(CHANGING_WORDS))
        shapes += [shape for shape in edits if layout.routes_at(shape)]
    for shape in (shape for shape in shapes if not _takes_other_ids(layout, shape, resource)):
        yield shape, Place(resource, (*place.pointers[: shape.count(PARAMETER) - 1], resource.id_pointer))


def _takes_other_ids(layout: Layout, shape: Shape, resource: Resource) -> bool:
    """Whether reads of a path found several entities, and none by an id that any answer showed."""
    reads = [read for read in layout.reads_at(shape) if not read.addressed]
    named = {[*layout.parameters[ordinal].values()][-1] for read in reads for ordinal in read.ordinals}
    return len(named) > 1 and bool(resource.ids) and named.isdisjoint(resource.ids)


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
        objects = (
            shown for other in group if other.route is not variant.route for shown in other.all_objects()
        )
        versions = grouped(objects, lambda shown: as_text(shown.get(id)))
        members = dict.fromkeys((text, as_text(shown[id])) for text, shown in listed)
        # Only other routes show the field, and they need not have shown every entity.
        fields = places_holding((text, versions[member]) for text, member in members if member in versions)
        fields = [at for at in fields if at != pointers.child("", id)]
    noun, values = stems(scope_cell(variant.shape, index)), {text for text, _ in listed}
    named = [at for at in fields if noun & stems(at)]
    return next(iter(named or [at for at in fields if len(values) > 1 or not min(values).isdecimal()]), None)


def _query_scope(layout: Layout, item: Variant) -> Iterator[tuple[str, Expression]]:
    """The query parameters that are part of an entity's address: with a default, or sent by every call."""
    through = (call for route in layout.routes_through(item.shape) for call in layout.recorded(route))
    queries = [dict(call.call.query) for call in through if call.succeeded and not item.bindings]
    for name in item.query_names:
        unsent = (exchange for exchange in item.exchanges if name not in dict(exchange.call.query))
        plain = [shown for exchange in unsent for shown in item.objects(exchange)]
        for at in item.places_holding(QueryValue(name)):
            defaults = distinct(pointers.get(shown, at) for shown in plain)
            if stems(name) == stems(at) and len(defaults) == 1 and is_id_value(defaults[0]):
                yield at, QueryValue(name, defaults[0])
            elif stems(name) == stems(at) and queries and all(name in query for query in queries):
                yield at, QueryValue(name)
