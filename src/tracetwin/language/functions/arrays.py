"""Functions of arrays and objects."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import Any

from tracetwin.core.context import refuse
from tracetwin.language.functions.function import Doubtful, Function, if_known
from tracetwin.values import pointers
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Blank,
    Json,
    as_text,
    canonical,
    distinct,
    equal,
    is_scalar,
    merged,
    quoted,
)

TEXT_UNITS: dict[str, Callable[[str], int]] = {
    "bytes": lambda text: len(text.encode()),
    "characters": len,
    "words": lambda text: len(text.split()),
}


def sorting_key(element: Json) -> tuple[bool, Any]:
    """An object sorts by its first plain value."""
    value = next((leaf for _, leaf in pointers.leaves(element) if is_scalar(leaf)), "")
    return isinstance(value, str), value


def _length(value: Json, unit: str = "") -> Json:
    if unit and isinstance(value, str):
        return TEXT_UNITS[unit](value)
    return len(value) if isinstance(value, list) else 0


def _kept_first(old: Json, array: Json) -> Json:
    if not isinstance(array, list) or not isinstance(old, list):
        return array
    return sorted(array, key=lambda element: not any(equal(element, kept) for kept in old))


def _extended(old: Json, sent: Json, removes: bool) -> Json:
    if old is UNKNOWN or isinstance(sent, Blank):
        return old if sent is ABSENT else UNKNOWN
    held = old if isinstance(old, list) else []
    named = sent if isinstance(sent, list) else [sent]
    if removes:
        return [element for element in held if not any(equal(element, other) for other in named)]
    once = distinct([*held, *named])
    if len(once) < len(held) + len(named):
        return Doubtful(once, f"The array may or may not hold {quoted(sent)} twice.")
    return once


def _with_entry(old: Json, key: Json, value: Json) -> Json:
    if old is UNKNOWN or not is_scalar(key) or isinstance(value, Blank):
        return UNKNOWN
    return (old if isinstance(old, dict) else {}) | {as_text(key): value}


def place_of(children: Json, id: Json) -> int | None:
    """Where the child with an id stands in its parent's array."""
    objects = enumerate(children if isinstance(children, list) else ())
    ids = ((place, child.get("id")) for place, child in objects if isinstance(child, dict))
    return next((place for place, own in ids if is_scalar(own) and as_text(own) == as_text(id)), None)


def child(children: Json, id: Json) -> Json:
    """With no id, the last."""
    if not isinstance(children, list) or not children:
        return UNKNOWN
    return children[-1 if id is None else _place(children, id)]


def spliced(children: Json, id: Json, changes: Json) -> Json:
    """The child with an id gives way to one copy of itself for each change, so to none if there is none."""
    if not isinstance(children, list):
        return UNKNOWN
    place = _place(children, id)
    if not isinstance(changes, list):
        return UNKNOWN
    return [*children[:place], *(children[place] | change for change in changes), *children[place + 1 :]]


def splice_seen(seen: Json, children: Json, id: Json) -> Json:
    place = place_of(children, id)
    return seen[place : place + 1] if isinstance(seen, list) and place is not None else ABSENT


def flattened(parents: Json, member: str) -> Json:
    """Each parent, followed by the children that it holds."""
    if not isinstance(parents, list):
        return parents
    flat = []
    for parent in parents:
        if not isinstance(children := parent.get(member), list):
            return UNKNOWN
        flat += [{name: value for name, value in parent.items() if name != member}, *children]
    return flat


def as_map(keys: Json, values: Json, ending: str = "") -> Json:
    if not isinstance(keys, list) or not isinstance(values, list) or not all(map(is_scalar, keys)):
        return UNKNOWN
    return {as_text(key) + ending: value for key, value in zip(keys, values, strict=True)}


def digest_of(value: Json) -> Json:
    return UNKNOWN if value is UNKNOWN else hashlib.sha256(canonical(value)).hexdigest()


def _place(children: list[Json], id: Json) -> int:
    if (place := place_of(children, id)) is None:
        refuse("unknown-entity", f"No child has the id {quoted(id)}, and no recorded call shows the answer.")
    return place


FUNCTIONS: dict[str, Function] = {
    "length": Function("the length of {0}", if_known(_length)),
    "first": Function(
        "the first of {0}", if_known(lambda array: array[0] if isinstance(array, list) and array else None)
    ),
    "sorted": Function(
        "{0}, sorted", lambda array: sorted(array, key=sorting_key) if isinstance(array, list) else array
    ),
    "child": Function("the one of {0} whose id is {1}, or with no id the last", child),
    "spliced": Function("{0}, with {2} for the one whose id is {1}", spliced, splice_seen),
    "flattened": Function("{0}, each followed by its {member}", flattened),
    "keyed": Function(
        "{1}, as a map by {0}",
        as_map,
        lambda seen, _: list(seen.values()) if isinstance(seen, dict) else ABSENT,
    ),
    "digest of JSON": Function("a digest of {0}", digest_of),
    "kept first": Function("{1}, with the values of {0} first", _kept_first),
    "appended": Function(
        "{0}, and then {1}",
        partial(_extended, removes=False),
        lambda seen, _: seen[-1] if isinstance(seen, list) and seen else ABSENT,
    ),
    "without": Function("{0}, without {1}", partial(_extended, removes=True)),
    "merged": Function(
        "{1}, laid over {0}", lambda old, sent: old if old is UNKNOWN or sent is ABSENT else merged(old, sent)
    ),
    "with entry": Function(
        "{0}, where {1} has {2}",
        _with_entry,
        lambda seen, _, key: pointers.get(seen, pointers.child("", as_text(key))),
    ),
}
