"""A JSON Schema of recorded answers, detailed enough to generate a client from."""

from collections.abc import Sequence

from tracetwin.routes.spellings import looks_generated
from tracetwin.values.data import Json, JsonObject, is_integer, kind


def answer_schema(values: Sequence[Json]) -> JsonObject:
    """A schema that all these values meet.

    It requires no member and forbids none, for a recording can prove neither.
    """
    kinds = {"integer" if is_integer(value) else kind(value) for value in values}
    if kinds <= {"null"}:
        return {}  # a member that was always null may hold anything
    if "number" in kinds:
        kinds.discard("integer")
    schema: JsonObject = {"type": sorted(kinds) if len(kinds) > 1 else min(kinds)}
    if "array" in kinds:
        schema["items"] = answer_schema(
            [element for value in values if type(value) is list for element in value]
        )
    return schema | _members_schema([value for value in values if isinstance(value, dict)])


def _members_schema(objects: list[JsonObject]) -> JsonObject:
    members: dict[str, list[Json]] = {}
    for shown in objects:
        for name, value in shown.items():
            members.setdefault(name, []).append(value)
    if not members:
        return {}
    # The keys of a map are recorded data, not names.
    named = {name: values for name, values in members.items() if not looks_generated(name)}
    if named:
        return {"properties": {name: answer_schema(values) for name, values in named.items()}}
    return {
        "additionalProperties": answer_schema([member for values in members.values() for member in values])
    }
