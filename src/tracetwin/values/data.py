"""JSON values: what they are, when they are equal, and how they are read and written."""

import enum
import json
import math
from collections.abc import Callable, Hashable, Iterable
from decimal import Decimal
from typing import Any, Final, NoReturn, TypeAlias, TypeVar

from tracetwin.values.limits import MAX_DEPTH
from tracetwin.values.text import printable

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class Blank(enum.Enum):
    """What stands where there is no JSON value."""

    ABSENT = "absent"  # there is none, not even null
    UNKNOWN = "unknown"  # there is one, and nothing showed it

    def __repr__(self) -> str:
        return self.name


ABSENT: Final = Blank.ABSENT
UNKNOWN: Final = Blank.UNKNOWN

_KINDS = {
    type(None): "null",
    bool: "boolean",
    int: "number",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}
_ALWAYS_STORABLE = frozenset({type(None), bool, int})
_SCALARS = (str, int, float)

# `json.dumps` would make these anew for each value.
_COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_CANONICAL = json.JSONEncoder(sort_keys=True, check_circular=False, separators=(",", ":"))


class UnusableJsonError(ValueError):
    """A text or value that could not be stored and given back exactly."""


def kind(value: Json) -> str:
    """The JSON Schema name of a value's type."""
    return _KINDS.get(type(value), "absent")


def is_integer(value: Json) -> bool:
    return type(value) is int


def is_scalar(value: Json) -> bool:
    return isinstance(value, _SCALARS)


def is_empty(value: Json) -> bool:
    """Whether a value is one that applications use for "nothing yet"."""
    return not value or isinstance(value, Blank)


def equal(left: Json, right: Json) -> bool:
    """JSON equality: 1 equals 1.0, and true equals neither."""
    if left is right:
        return True
    if left != right:
        return False
    if isinstance(left, dict):
        return all(equal(member, right[name]) for name, member in left.items())
    if isinstance(left, list):
        return all(map(equal, left, right))
    return isinstance(left, bool) == isinstance(right, bool)


def frozen(value: Json) -> Hashable:
    """A key that two values share exactly when they are `equal`."""
    if isinstance(value, dict):
        return frozenset((name, frozen(member)) for name, member in value.items())
    if isinstance(value, list):
        return ("array", *map(frozen, value))
    return ("boolean", value) if isinstance(value, bool) else value


def distinct(values: Any) -> list[Json]:
    """The values without repeats, in their first order."""
    return list({frozen(value): value for value in values}.values())


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items by their keys, both in their first order."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def clone(value: Json) -> Json:
    if isinstance(value, dict):
        return {name: clone(member) for name, member in value.items()}
    if isinstance(value, list):
        return [clone(element) for element in value]
    return value


def merged(base: Json, patch: Json) -> Json:
    """`patch` laid over `base`, object by object."""
    if not (isinstance(base, dict) and isinstance(patch, dict)):
        return patch
    return base | {name: merged(base.get(name), member) for name, member in patch.items()}


def as_text(value: Json) -> str:
    """A value as a path or a query spells it. A blank gives a text that no id is likely to equal."""
    if isinstance(value, str):
        return value
    return str(value) if is_integer(value) or isinstance(value, Blank) else dumps(value)


def dumps(value: Json) -> str:
    return _COMPACT.encode(value)


def canonical(value: Json) -> bytes:
    """The bytes to hash: the same for the same value, whatever the order of its members."""
    return _CANONICAL.encode(value).encode()


def quoted(value: Json, limit: int = 80) -> str:
    """A value made safe and short for a message."""
    if isinstance(value, Blank):
        return "nothing" if value is ABSENT else "an unknown value"
    text = printable(dumps(value))
    return text if len(text) <= limit else text[: limit - 1] + "…"


def loads(text: str | bytes, *, max_depth: int = MAX_DEPTH) -> Json:
    """Read JSON that can be written back exactly, or raise UnusableJsonError."""
    try:
        value = json.loads(text, parse_float=_exact_float, parse_constant=_no_constant)
    except RecursionError:
        raise UnusableJsonError(f"it nests deeper than {max_depth} levels") from None
    except UnusableJsonError:
        raise
    except ValueError as error:
        raise UnusableJsonError(f"it is not JSON ({error})") from None
    check_storable(value, max_depth=max_depth)
    return value


def check_storable(value: Json, *, max_depth: int = MAX_DEPTH) -> None:
    """Raise UnusableJsonError unless the value is JSON that any client reads back the same."""
    pending = [([value], 0)]  # the members of each array and object, with their depth
    while pending:
        members, depth = pending.pop()
        for value in members:
            if type(value) in _ALWAYS_STORABLE:
                continue
            if isinstance(value, str):
                _check_text(value)
            elif isinstance(value, (dict, list)):
                if depth >= max_depth:
                    raise UnusableJsonError(f"it nests deeper than {max_depth} levels")
                if isinstance(value, dict):
                    _check_names(value)
                    value = value.values()
                pending.append((value, depth + 1))
            elif type(value) is not float or not math.isfinite(value):
                raise UnusableJsonError(f"it holds a {type(value).__name__} that JSON cannot spell")


def _check_names(members: dict[Any, Json]) -> None:
    for name in members:
        if not isinstance(name, str):
            raise UnusableJsonError("it has a member whose name is not text")
        if name == "__proto__":
            raise UnusableJsonError("it has a member named __proto__")
        if not name.isascii():
            _check_text(name)


def _check_text(text: str) -> None:
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError:
        raise UnusableJsonError("it holds half of a surrogate pair") from None


def _exact_float(text: str) -> float:
    number = float(text)
    if repr(number) != text and not (math.isfinite(number) and _spells(Decimal(text), number)):
        raise UnusableJsonError(f"the number {text[:40]} would not be kept exactly")
    return number


def _spells(written: Decimal, number: float) -> bool:
    """Whether a decimal is a double's shortest form, or that double to more places, as C's `%.17g` prints."""
    places = len(written.as_tuple().digits) - 1
    return written in (Decimal(repr(number)), Decimal(f"{number:.{places}e}"))


def _no_constant(text: str) -> NoReturn:
    raise UnusableJsonError(f"{text} is not a JSON number")
