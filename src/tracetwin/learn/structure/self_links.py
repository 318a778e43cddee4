"""Entities with no id field, only a link or a long name that ends in the id: `{"url": "/depots/5/"}`."""

import re
from dataclasses import replace

from tracetwin.learn.lexicon import LONGEST_LINK, MOST_ENVELOPE_DEPTH, SAMPLE, SELF_LINKS
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.packing import PLAIN, Link, Packing, link_text
from tracetwin.learn.structure.payloads import id_rank, is_id_name
from tracetwin.learn.structure.variants import PARAMETER, Variant, shape_of
from tracetwin.routes import match_template
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text
from tracetwin.values.text import stems


def as_linked_item(layout: Layout, item: Variant) -> Variant | None:
    """An item read, if some text in its entity ends in the value that its path does."""
    parameter = item.route.parameters[-1]
    for exchange in [exchange for exchange in item.exchanges if item.objects(exchange)][:1]:
        shown, id = item.objects(exchange)[0], layout.parameters[exchange.ordinal][parameter]
        leaves = (leaf for leaf in pointers.leaves(shown) if leaf[0].count("/") <= MOST_ENVELOPE_DEPTH)
        for at, text in sorted(leaves, key=lambda leaf: leaf[0] not in SELF_LINKS):
            if link := _link_to(id, text, item.route.template):
                return replace(item, packing=Packing(id_name=_id_name(parameter, shown), id_at=at, link=link))
    return None


def with_ids_from_links(layout: Layout, variant: Variant) -> Variant:
    """A list or a create with an id for each entity, if only their links give one, and else as it is."""
    objects = variant.all_objects()[:SAMPLE] if variant.packing is PLAIN else []
    for at in SELF_LINKS if objects else ():
        text = pointers.get(objects[0], at)
        if not is_link(text) or any(map(is_id_name, objects[0].keys() - {pointers.head(at)})):
            continue
        for template in _item_templates(layout, variant):
            for parameter, id in list((match_template(template, link_text(text)) or {}).items())[-1:]:
                if (link := _link_to(id, text, template)) and _gives_new_ids(objects, at, link):
                    packing = Packing(id_name=_id_name(parameter, objects[0]), id_at=at, link=link)
                    return replace(variant, packing=packing)
    return variant


def is_link(value: Json) -> bool:
    return isinstance(value, str) and value.startswith(("/", "http://", "https://"))


def _link_to(id: str, text: Json, template: str) -> Link | None:
    """What stands around an id at the end of a text that names its collection, or that is its path."""
    if not isinstance(text, str) or len(text) > LONGEST_LINK:
        return None
    if not (found := re.search(rf"\b(\w*)(\W\W?){re.escape(id)}(\W*|\.json)$", link_text(text))):
        return None
    noun, separator, after = found.groups()
    if noun and stems(noun) <= stems(re.sub(r"\{.*?\}", "", template)):
        return Link(noun + separator, after)
    return Link(separator, after) if is_link(text) and match_template(template, link_text(text)) else None


def _item_templates(layout: Layout, variant: Variant) -> list[str]:
    """The paths that a link may lead to: those of routes, or one that no call took, below a collection's."""
    recorded = (route.template for route in layout.routes if shape_of(route.template)[-1:] == (PARAMETER,))
    return list(dict.fromkeys([*recorded, variant.route.template.rstrip("/") + "/{id}"]))


def _gives_new_ids(objects: list[JsonObject], at: str, link: Link) -> bool:
    """Whether every object has such a link, and no field holds what the links end in."""
    repeating = set(objects[0])
    for shown in objects:
        if (id := link.id_in(pointers.get(shown, at))) is None:
            return False
        repeating = {name for name in repeating if as_text(shown.get(name)) == str(id)}
    return not repeating


def _id_name(parameter: str, shown: JsonObject) -> str:
    """Another view may show the id as a field, and then the parameter is named after that."""
    names = (parameter, "id") if id_rank(parameter) < id_rank("") else ("id",)
    return next((name for name in names if name not in shown), "pk")
