"""A compact JSON Schema of recorded bodies: names and types, and none of their values."""

from collections.abc import Sequence

from tracetwin.routes.spellings import looks_generated
from tracetwin.values.data import Json, JsonObject, kind

_MAX_DEPTH = 4
_MAX_MEMBERS = 64
_MAX_NAME = 64


def describe(values: Sequence[Json], depth: int = _MAX_DEPTH) -> JsonObject:
    """A schema that all these values meet. It leaves objects open, for other members may be accepted."""
    kinds = sorted({kind(value) for value in values})
    if kinds in ([], ["null"]):
        return {}
    schema: JsonObject = {"type": kinds[0] if len(kinds) == 1 else kinds}
    if "array" in kinds:
        elements = [element for value in values if isinstance(value, list) for element in value]
        schema["items"] = describe(elements, depth - 1) if depth else {}
    if "object" in kinds and depth:
        members: dict[str, list[Json]] = {}
        for value in values:
            for name, member in value.items() if isinstance(value, dict) else ():
                members.setdefault(name, []).append(member)
        # The keys of a map are recorded data, not names.
        names = [name for name in members if len(name) <= _MAX_NAME and not looks_generated(name)]
        if names:
            schema["properties"] = {name: describe(members[name], depth - 1) for name in names[:_MAX_MEMBERS]}
    return schema
