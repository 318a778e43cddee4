"""Entities with no id field, only a link to themselves that ends in the id: `{"url": "/depots/5/"}`."""

from dataclasses import replace

from tracetwin.learn.lexicon import SAMPLE, SELF_LINKS
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.packing import PLAIN, Packing, id_in_link
from tracetwin.learn.structure.payloads import id_rank, is_id_name
from tracetwin.learn.structure.variants import PARAMETER, Variant, shape_of
from tracetwin.routes import parameters_of
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text


def with_ids_from_links(layout: Layout, variant: Variant) -> Variant:
    """The variant with an id for each entity, if only their links give one, and else as it is."""
    objects = variant.all_objects() if variant.packing is PLAIN else []
    for at in SELF_LINKS if objects else ():
        link = pointers.get(objects[0], at)
        if not is_link(link) or any(is_id_name(name) for name in objects[0].keys() - {pointers.head(at)}):
            continue
        for template in _item_templates(layout, variant):
            if _gives_new_ids(objects[:SAMPLE], at, template):
                name = _id_name(parameters_of(template)[-1], objects[0])
                return replace(variant, packing=Packing(id_name=name, id_at=at, link=template))
    return variant


def is_link(value: Json) -> bool:
    return isinstance(value, str) and value.startswith(("/", "http://", "https://"))


def _item_templates(layout: Layout, variant: Variant) -> list[str]:
    """The paths that a link may lead to: those of routes, or one that no call took, below a collection's."""
    recorded = (route.template for route in layout.routes if shape_of(route.template)[-1:] == (PARAMETER,))
    below = [] if variant.addressed else [variant.route.template.rstrip("/") + "/{id}"]
    return list(dict.fromkeys([*recorded, *below]))


def _gives_new_ids(objects: list[JsonObject], at: str, template: str) -> bool:
    """Whether every link fits a template, and no field holds what the links end in."""
    repeating = set(objects[0])
    for shown in objects:
        if (id := id_in_link(pointers.get(shown, at), template)) is None:
            return False
        repeating = {name for name in repeating if as_text(shown.get(name)) == str(id)}
    return not repeating


def _id_name(parameter: str, shown: JsonObject) -> str:
    """Another view may show the id as a field, and then the parameter is named after that."""
    names = (parameter, "id") if id_rank(parameter) < id_rank("") else ("id",)
    return next((name for name in names if name not in shown), "pk")
