"""The shape of a body: what is left of it when the values are taken away."""

from collections.abc import Hashable

from tracetwin.core.messages import Answer
from tracetwin.values.data import Json, JsonObject, is_scalar, kind

# An envelope holds its payload and a few facts about it. An object with more members is an entity.
_MAX_ENVELOPE_MEMBERS = 8
_PAYLOAD_MEMBERS = ("data", "result", "results", "items", "payload", "response")
_ENTITY_MEMBERS = frozenset({"id", "uuid", "key", "slug", "name"})
_ABSENCE_STATUSES = (403, 404, 410)


def shape(value: Json, depth: int = 2) -> Hashable:
    if isinstance(value, list):
        return ("array", shape(value[0], depth) if value else None)
    if not isinstance(value, dict):
        return kind(value)
    # An entity's own members may be null in one answer and filled in the next.
    opens = depth > 1 and _may_be_envelope(value)
    return frozenset(
        (name, shape(member, depth - 1) if opens and _holds_objects(member) else None)
        for name, member in value.items()
    )


def _may_be_envelope(value: JsonObject) -> bool:
    return len(value) <= _MAX_ENVELOPE_MEMBERS or _payload(value) is not None


def _payload(value: JsonObject) -> Json:
    """What an object holds under a name that envelopes use, unless it is an entity itself."""
    if _has_identity(value):
        return None
    held = (member for name, member in value.items() if name.lower() in _PAYLOAD_MEMBERS)
    return next((member for member in held if isinstance(member, dict | list)), None)


def _has_identity(value: JsonObject) -> bool:
    return any(name.lower() in _ENTITY_MEMBERS for name in value)


def _holds_objects(value: Json) -> bool:
    return bool(value) and isinstance(value[0] if isinstance(value, list) and value else value, dict)


def is_listing(body: Json) -> bool:
    """Whether a body is an array, bare or in an envelope."""
    if not isinstance(body, dict):
        return isinstance(body, list)
    if (payload := _payload(body)) is not None:
        return is_listing(payload)
    if len(body) > _MAX_ENVELOPE_MEMBERS or _has_identity(body):
        return False
    if len(body) == 1:
        return is_listing(*body.values())
    return any(
        member == [] or (isinstance(member, list) and _holds_objects(member)) for member in body.values()
    )


def rows(body: Json) -> list[JsonObject]:
    """The objects that a listing holds."""
    if isinstance(body, dict):
        inner = _payload(body) or next(filter(_holds_objects, body.values()), None)
        return rows(inner) if is_listing(body) else []
    return [element for element in body if isinstance(element, dict)] if isinstance(body, list) else []


def outline(value: Json, depth: int = 2) -> set[str]:
    """The names and kinds in a body's upper levels, for telling how much two bodies have in common."""
    if isinstance(value, list):
        return {"[]"} | (outline(value[0], depth) if value else set())
    if not isinstance(value, dict):
        return {kind(value)}
    inner = (name for name, member in value.items() if depth > 1 and _holds_objects(member))
    return set(value) | {f"{name}/{form}" for name in inner for form in outline(value[name], depth - 1)}


def subjects(body: Json) -> list[JsonObject]:
    """The objects that may be the one entity a body is about: itself, or what its envelope holds."""
    found: list[JsonObject] = []
    level = [body]
    for _ in range(3):
        level = [value[0] if isinstance(value, list) and len(value) == 1 else value for value in level]
        objects = [value for value in level if isinstance(value, dict)]
        found += objects
        level = [
            member
            for entity in objects
            for member in entity.values()
            if not is_scalar(member) and (isinstance(member, dict) or _may_be_envelope(entity))
        ]
    return found


def says_absent(answer: Answer) -> bool:
    """Whether an answer is one that applications give for an entity that they do not have."""
    if not answer.ok:
        return answer.status in _ABSENCE_STATUSES
    body = answer.body
    return body is None or (isinstance(body, dict) and list(body.values()) == [None])
