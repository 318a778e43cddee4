"""JSON pointers (RFC 6901). In `gather`, the step `*` stands for every element of an array."""

from collections.abc import Iterator
from functools import lru_cache

from tracetwin.values.data import ABSENT, UNKNOWN, Json


@lru_cache(maxsize=8192)
def steps(pointer: str) -> tuple[str, ...]:
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:])


def child(pointer: str, name: str | int) -> str:
    if isinstance(name, str) and ("~" in name or "/" in name):
        name = name.replace("~", "~0").replace("/", "~1")
    return f"{pointer}/{name}"


def parent(pointer: str) -> str:
    return pointer.rpartition("/")[0]


def head(pointer: str) -> str:
    return steps(pointer)[0]


@lru_cache(maxsize=8192)
def tail(pointer: str) -> str:
    """The pointer without its first step."""
    return "".join(pointer[1:].partition("/")[1:])


def last_name(pointer: str) -> str:
    """The last step that names a member."""
    return next((step for step in reversed(steps(pointer)) if step != "*" and not step.isdecimal()), "")


def within(pointer: str, outer: str) -> bool:
    return pointer == outer or pointer.startswith(outer + "/")


def get(value: Json, pointer: str) -> Json:
    """The value at a pointer; ABSENT if there is none, and UNKNOWN inside an unknown value."""
    for step in steps(pointer):
        if isinstance(value, dict):
            value = value.get(step, ABSENT)
        elif isinstance(value, list) and step.isascii() and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return UNKNOWN if value is UNKNOWN else ABSENT
    return value


def gather(value: Json, pointer: str) -> list[Json]:
    """Every value that a pointer reaches."""
    before, star, after = pointer.partition("/*")
    found = get(value, before)
    if not star or found is UNKNOWN:
        return [] if found is ABSENT else [found]
    return [inner for element in found for inner in gather(element, after)] if isinstance(found, list) else []


def put(value: Json, pointer: str, new: Json) -> Json:
    """A copy with `new` at the pointer, sharing all else. ABSENT removes a member."""
    if not pointer:
        return new
    step, rest = head(pointer), tail(pointer)
    if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
        index = int(step)
        return [*value[:index], put(value[index], rest, new), *value[index + 1 :]]
    members = dict(value) if isinstance(value, dict) else {}
    members[step] = put(members.get(step), rest, new)
    if members[step] is ABSENT:
        del members[step]
    return members


def walk(value: Json, *, arrays: bool = True) -> Iterator[tuple[str, Json]]:
    """Every pointer with its value, the root included, shallowest first."""
    level = [("", value)]
    while level:
        yield from level
        level = [
            (child(pointer, name), member)
            for pointer, outer in level
            for name, member in _members(outer, arrays)
        ]


def leaves(value: Json, *, arrays: bool = True) -> Iterator[tuple[str, Json]]:
    return ((pointer, found) for pointer, found in walk(value, arrays=arrays) if not _members(found, arrays))


def _members(value: Json, arrays: bool) -> list[tuple[str | int, Json]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if arrays and isinstance(value, list) else []
