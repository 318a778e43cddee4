"""Functions that rearrange an array of entities or children. `functions.py` names them for `Apply`."""

import hashlib

from tracetwin.core.context import refuse
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, canonical, is_scalar, quoted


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
