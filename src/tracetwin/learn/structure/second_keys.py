"""Paths that take a second key in place of the id: `/halls/east-wing` beside `/halls/2`."""

from dataclasses import replace

from tracetwin.core.route import SecondKey
from tracetwin.learn.structure.layout import Layout, Place
from tracetwin.learn.structure.payloads import places_holding, unique_fields
from tracetwin.learn.structure.variants import Variant, usable
from tracetwin.values import pointers


def with_second_keys(layout: Layout, laid_out: Layout) -> Layout | None:
    """The layout as if every call had sent the id; None if they all did.

    An application that looks an entity up by either key does so on every route through its path.
    """
    keys = {
        item.shape: key
        for item in laid_out.variants
        if item.addressed and not item.packing.id_name and (place := laid_out.places.get(item.shape))
        if (key := _second_key(layout, item, place))
    }
    if not keys:
        return None
    routes, parameters = {route.tool: route for route in layout.routes}, list(layout.parameters)
    for shape, key in sorted(keys.items()):
        place = laid_out.places[shape]
        resource, id = place.resource, pointers.head(place.pointers[-1])
        second_key = SecondKey(resource.name, place.pointers, pointers.child("", key))
        for route in layout.routes_through(shape):
            routes[route.tool] = replace(route, second_keys=(*routes[route.tool].second_keys, second_key))
            name = route.parameters[len(place.pointers) - 1]
            for ordinal in route.ordinals:
                text = parameters[ordinal][name]
                # A key may pass from one entity to another, so the nearest answer says whose it is.
                owners = [
                    (abs(n - ordinal), shown)
                    for n, shown in resource.shown_by(key).get(text, ())
                    if id in shown
                ]
                if owners and text not in resource.shown_by(id):
                    _, nearest = min(owners, key=lambda owner: owner[0])
                    parameters[ordinal] = parameters[ordinal] | {name: str(nearest[id])}
    return replace(layout, routes=list(routes.values()), parameters=parameters)


def _second_key(layout: Layout, item: Variant, place: Place) -> str | None:
    """The unique field that an item read was called with, in the calls that did not send the id."""
    named = (
        (layout.parameters[exchange.ordinal][item.route.parameters[-1]], item.objects(exchange))
        for exchange in usable(layout.recorded(item.route))
    )
    others = (
        (text, shown)
        for text, shown in named
        if len(shown) == 1 and str(pointers.get(shown[0], place.pointers[-1])) != text
    )
    for name in (pointers.head(at) for at in places_holding(others) if at.count("/") == 1):
        lists = [members for members in place.resource.lists if members and name in members[0]]
        if name in unique_fields(lists):
            return name
    return None
