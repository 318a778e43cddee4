"""Where an answer may hold an entity, and which of its fields could identify it."""

from collections.abc import Iterable
from functools import lru_cache

from tracetwin.learn.lexicon import ID_NAMES, MOST_ENVELOPE_DEPTH, MOST_PLACES, NAME_NAMES
from tracetwin.learn.structure.arguments import is_id_value
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject
from tracetwin.values.ids import is_token, is_uuid
from tracetwin.values.text import words


def is_id_name(name: str) -> bool:
    return "".join(words(name)) in ID_NAMES


@lru_cache(maxsize=8192)
def id_rank(name: str) -> int:
    plain, ranked = "".join(words(name)), (*ID_NAMES, "*id", *NAME_NAMES)
    if plain not in ranked and words(name)[-1:] in (("id",), ("uuid",)):
        plain = "*id"
    return ranked.index(plain) if plain in ranked else len(ranked)


def is_opaque(id: Json) -> bool:
    """Whether an id is too random to be shared by chance."""
    return is_uuid(id) or is_token(id)


def unique_fields(lists: list[list[JsonObject]]) -> list[str]:
    """The fields that every object has and that lists do not repeat, the likeliest id first."""
    objects = [shown for members in lists for shown in members]
    found = []
    for name in objects[0] if objects else ():
        if all(is_id_value(shown.get(name)) for shown in objects):
            repeating = sum(len({shown[name] for shown in members}) < len(members) for members in lists)
            if repeating * 4 <= len(lists) - 1:
                found.append(name)
    return sorted(found, key=id_rank)


def identities(lists: list[list[JsonObject]]) -> list[str]:
    """The unique fields that are named or spelled as ids are."""
    objects = [shown for members in lists for shown in members]
    return [
        name
        for name in unique_fields(lists)
        if id_rank(name) < id_rank("") or all(is_opaque(shown[name]) for shown in objects)
    ]


def places_holding(named: Iterable[tuple[str, list[JsonObject]]]) -> list[str]:
    """The pointers at which each entity holds a text, in one of the objects that show it."""
    found: list[str] | None = None
    for text, versions in named:
        if found is None:
            walks = (pointers.walk(shown, arrays=False) for shown in versions)
            found = list(dict.fromkeys(at for walk in walks for at, _ in walk if 0 < at.count("/") <= 2))
            found += [f"{at}/*{end}" for at in found for end in ("", "/id") if at.count("/") == 1]
        found = [at for at in found if any(_holds(shown, at, text) for shown in versions)]
    return sorted(found or (), key=lambda at: (at.count("/"), id_rank(pointers.last_name(at))))


def _holds(entity: JsonObject, at: str, text: str) -> bool:
    """Applications often look a name up whatever its case and padding."""
    held = (str(value).lower() for value in pointers.gather(entity, at) if is_id_value(value))
    return text.strip().lower() in map(str.strip, held)


def object_places(body: Json) -> list[str]:
    """Where one entity may lie: the root, a member, or an array of one."""
    places: list[str] = []
    for at, value in pointers.walk(body, arrays=False):
        if at.count("/") > MOST_ENVELOPE_DEPTH or len(places) == MOST_PLACES:
            break
        if isinstance(value, dict):
            places.append(at)
        elif isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
            places.append(f"{at}/0")
    return places
