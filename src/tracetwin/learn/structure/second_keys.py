"""Paths that take a second key in place of the id: `/halls/east-wing` beside `/halls/2`."""

from dataclasses import replace

from tracetwin.core.route import Route, SecondKey
from tracetwin.learn.structure.layout import Layout, Place
from tracetwin.learn.structure.payloads import places_holding, unique_fields
from tracetwin.learn.structure.variants import Shape, Variant, usable
from tracetwin.values import pointers


def find_second_keys(layout: Layout) -> dict[Shape, str]:
    """By path, the field that its item read was called with, in the calls that did not send the id."""
    keys = {}
    for variant in layout.variants:
        place = layout.places.get(variant.shape)
        shows_its_id = variant.addressed and not variant.packing.id_name
        if place and shows_its_id and (key := _second_key(layout, variant, place)):
            keys[variant.shape] = key
    return keys


def _second_key(layout: Layout, variant: Variant, place: Place) -> str | None:
    named = [
        (layout.parameters[exchange.ordinal][variant.route.parameters[-1]], variant.objects(exchange))
        for exchange in usable(layout.recorded(variant.route))
    ]
    others = [
        (text, shown)
        for text, shown in named
        if len(shown) == 1 and str(pointers.get(shown[0], place.pointers[-1])) != text
    ]
    fields = (pointers.head(at) for at in places_holding(others) if at.count("/") == 1)
    return next((name for name in fields if name in unique_fields(place.resource.lists_with(name))), None)


def parameters_by_id(layout: Layout, keys: dict[Shape, str]) -> list[dict[str, str]]:
    """Each exchange's parameters, as if it had sent the id."""
    parameters = list(layout.parameters)
    for shape, key in keys.items():
        place = layout.places[shape]
        id_name = pointers.head(place.pointers[-1])
        for route in layout.routes_through(shape):
            name = route.parameters[len(place.pointers) - 1]
            for ordinal in route.ordinals:
                text = parameters[ordinal][name]
                shown = place.resource.shown_near(key, text, ordinal)
                if id_name in shown and not place.resource.shown_near(id_name, text, ordinal):
                    parameters[ordinal] = parameters[ordinal] | {name: str(shown[id_name])}
    return parameters


def routes_by_either_key(layout: Layout, keys: dict[Shape, str]) -> list[Route]:
    """An application that looks an entity up by either key does so on every route through its path."""
    taken: dict[str, list[SecondKey]] = {}
    for shape in sorted(keys):
        place = layout.places[shape]
        second_key = SecondKey(place.resource.name, place.pointers, pointers.child("", keys[shape]))
        for route in layout.routes_through(shape):
            taken.setdefault(route.tool, []).append(second_key)
    return [replace(route, second_keys=tuple(taken.get(route.tool, ()))) for route in layout.routes]
