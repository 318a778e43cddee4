"""Where an answer may hold an entity, and which of its fields could identify it."""

from tracetwin.core.parts import Expression
from tracetwin.learn.lexicon import ID_NAMES, NAME_NAMES
from tracetwin.learn.structure.arguments import Parameters, argument, is_id_value
from tracetwin.learn.structure.variants import Variant
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text
from tracetwin.values.ids import is_token, is_uuid
from tracetwin.values.text import words

MAX_ENVELOPE_DEPTH = 3
_MAX_PLACES = 20


def is_id_name(name: str) -> bool:
    return "".join(words(name)) in ID_NAMES


def id_rank(name: str) -> int:
    plain, ranked = "".join(words(name)), (*ID_NAMES, "*id", *NAME_NAMES)
    if plain not in ranked and words(name)[-1:] in (("id",), ("uuid",)):
        plain = "*id"
    return ranked.index(plain) if plain in ranked else len(ranked)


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

    def is_opaque(name: str) -> bool:
        return all(is_uuid(shown[name]) or is_token(shown[name]) for members in lists for shown in members)

    return [name for name in unique_fields(lists) if id_rank(name) < id_rank("") or is_opaque(name)]


def matching_fields(variant: Variant, source: Expression, parameters: Parameters) -> list[str]:
    """The pointers at which every entity that the variant shows holds what its call named."""
    found: list[str] | None = None
    for exchange in variant.exchanges:
        text = argument(source, exchange, parameters)
        for entity in variant.objects(exchange) if text is not None else ():
            if found is None:
                found = [at for at, _ in pointers.walk(entity, arrays=False) if 0 < at.count("/") <= 2]
                found += [f"{at}/*{end}" for at in found for end in ("", "/id") if at.count("/") == 1]
            found = [
                at
                for at in found
                if any(is_id_value(v) and as_text(v) == text for v in pointers.gather(entity, at))
            ]
    return sorted(found or (), key=lambda at: (at.count("/"), id_rank(pointers.last_name(at))))


def object_places(body: Json) -> list[str]:
    """Where one entity may lie: the root, a member, or an array of one."""
    places = []
    for at, value in pointers.walk(body, arrays=False):
        if at.count("/") <= MAX_ENVELOPE_DEPTH:
            if isinstance(value, dict):
                places.append(at)
            elif isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
                places.append(f"{at}/0")
    return places[:_MAX_PLACES]
