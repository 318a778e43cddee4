"""Entities that keep their fields one level down, as those of JSON:API do in `attributes`.

The learner sees such an entity flat, so that each field is a cell like any other. Its views put them back.
"""

from tracetwin.values import pointers
from tracetwin.values.data import JsonObject

_HOLDERS = ("attributes", "fields", "properties")
_RELATIONSHIPS = "relationships"
_MAX_OUTER_MEMBERS = 7  # with more, a member of such a name is just another field


def holder_of(entity: JsonObject) -> str:
    if len(entity) > _MAX_OUTER_MEMBERS or "id" not in entity:
        return ""
    return next((name for name in _HOLDERS if isinstance(entity.get(name), dict)), "")


def inner_places(entity: JsonObject) -> dict[str, str]:
    """Where each field lies that is not at the top. None do, if two would get the same name."""
    if not (holder := holder_of(entity)):
        return {}
    places = [(name, pointers.child(f"/{holder}", name)) for name in entity[holder]]
    for name, parts in _relationships(entity).items():
        at = pointers.child(f"/{_RELATIONSHIPS}", name)
        places += [(name if part == "data" else f"{name}.{part}", pointers.child(at, part)) for part in parts]
    names = [*entity, *(name for name, _ in places)]
    return dict(places) if len(set(names)) == len(names) else {}


def flattened(entity: JsonObject) -> JsonObject:
    if not (places := inner_places(entity)):
        return entity
    emptied = {pointers.head(at) for at in places.values()}
    outer = {name: value for name, value in entity.items() if name not in emptied}
    return outer | {name: pointers.get(entity, at) for name, at in places.items()}


def _relationships(entity: JsonObject) -> dict[str, JsonObject]:
    found = entity.get(_RELATIONSHIPS)
    is_standard = isinstance(found, dict) and all(
        isinstance(value, dict) and value for value in found.values()
    )
    return found if is_standard and found else {}
