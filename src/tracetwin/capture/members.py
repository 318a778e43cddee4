"""Members of a HAR entry, read leniently: producers leave them out, null them, or quote their numbers."""

import math

from tracetwin.values.data import Json, JsonObject, as_text, is_scalar


def object_at(holder: JsonObject, name: str) -> JsonObject:
    value = holder.get(name)
    return value if isinstance(value, dict) else {}


def text_at(holder: JsonObject, name: str) -> str:
    value = holder.get(name)
    return value if isinstance(value, str) else ""


def number_at(holder: JsonObject, name: str) -> float:
    """A number, or -1 as HAR writes for one that is not known."""
    try:
        number = float(holder.get(name, -1))
    except (TypeError, ValueError, OverflowError):
        return -1
    return number if math.isfinite(number) else -1


def named_at(holder: JsonObject, name: str) -> list[JsonObject]:
    """The elements of a list of headers, cookies or parameters."""
    listed: Json = holder.get(name)
    if isinstance(listed, dict):
        return [{"name": key, "value": value} for key, value in listed.items()]
    if not isinstance(listed, list):
        return []
    return [entry for entry in listed if isinstance(entry, dict) and isinstance(entry.get("name"), str)]


def value_of(named: JsonObject) -> str:
    value = named.get("value")
    return as_text(value) if is_scalar(value) else ""


def pairs_at(holder: JsonObject, name: str) -> list[tuple[str, str]]:
    return [(entry["name"], value_of(entry)) for entry in named_at(holder, name)]
