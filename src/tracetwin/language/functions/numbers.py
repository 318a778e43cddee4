"""Functions of numbers and flags, and changes of type."""

import operator
import re
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal
from functools import lru_cache, partial, reduce
from typing import Any

from tracetwin.language.functions.function import (
    Doubtful,
    Function,
    UnfitValueError,
    if_known,
    on_text,
    unless_null,
)
from tracetwin.values import pointers
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Json,
    is_empty,
    is_integer,
    is_scalar,
    kind,
    quoted,
)
from tracetwin.values.ids import is_digits

_FLAGS = {"true": True, "false": False, "True": True, "False": False}
_NUMBER = re.compile(r"-?[0-9]{1,13}(?:\.([0-9]{1,20}))?")
_REVISION = re.compile(r"([0-9]{1,9})([-.:_])([A-Za-z0-9]{8,})")
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
    "divided by": operator.truediv,
}
ROUNDINGS = {"to the nearest": ROUND_HALF_UP, "down": ROUND_FLOOR, "up": ROUND_CEILING}


def as_number(value: Json) -> Decimal | None:
    """The number that a value is, or spells."""
    return _number_in(str(value)) if is_scalar(value) else None


def decimal_places(value: Json) -> int:
    found = _NUMBER.fullmatch(value) if isinstance(value, str) else None
    return len(found[1] or "") if found else 0


def json_number(number: Decimal) -> int | float:
    return int(number) if number == int(number) else float(number)


def add_up(values: list[Json]) -> Json:
    """In decimal, as a database adds: 0.1 and 0.2 make 0.3."""
    terms = [as_number(value) for value in values if not is_empty(value)]
    return UNKNOWN if None in terms else json_number(sum(filter(None, terms), Decimal()))


def split_revision(value: Json) -> re.Match[str] | None:
    """The count, the separator and the token of a revision such as `2-226526fb`."""
    return _REVISION.fullmatch(value) if isinstance(value, str) else None


@lru_cache(maxsize=16384)
def _number_in(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def _whole_number(value: Json) -> Json:
    if isinstance(value, str) and not is_digits(value):
        raise UnfitValueError(f"{quoted(value)} was sent where the recording shows digits.")
    return int(value) if isinstance(value, str) else value


def _number(value: Json) -> Json:
    if (number := as_number(value)) is None:
        raise UnfitValueError(f"{quoted(value)} was sent where the recording shows a number.")
    return json_number(number)


def _flag(text: str) -> bool:
    if text not in _FLAGS:
        raise UnfitValueError(f"{quoted(text)} was sent where the recording shows true or false.")
    return _FLAGS[text]


def _spelled(number: Decimal, places: int) -> Json:
    """Applications round in several ways, so a number that needs it is unknown."""
    text = f"{number:.{places}f}"
    return text if Decimal(text) == number else UNKNOWN


def _with_places(value: Json, places: int) -> Json:
    if (number := as_number(value)) is None or (text := _spelled(number, places)) is UNKNOWN:
        raise UnfitValueError(f"{quoted(value)} is no number of up to {places} places.")
    return text


def _arithmetic(sign: str, left: Json, right: Json, places: int | None = None) -> Json:
    first, second = as_number(left), as_number(right)
    if None in (left, right):
        return Doubtful(None, "The recording does not show what a null adds up to.")
    if first is None or second is None or (sign == "divided by" and not second):
        return UNKNOWN
    result = OPERATORS[sign](first, second)
    return json_number(result) if places is None else _spelled(result, places)


def _rounded(value: Json, way: str, step: float) -> Json:
    if (number := as_number(value)) is None:
        return UNKNOWN
    size = Decimal(str(step))
    steps = (number / size).to_integral_value(ROUNDINGS[way])
    if ROUNDINGS[way] == ROUND_HALF_UP and steps != (number / size).to_integral_value(ROUND_HALF_DOWN):
        return Doubtful(json_number(steps * size), f"Applications round {quoted(value)} up or down.")
    return json_number(steps * size)


def _band(value: Json, bands: list[list[Json]]) -> Json:
    """Each band has its lowest and highest known number, and its result. The outer two have no end."""
    if (number := as_number(value)) is None:
        return UNKNOWN
    within = min(max(float(number), bands[0][0]), bands[-1][1])
    return next((result for lowest, highest, result in bands if lowest <= within <= highest), UNKNOWN)


def _added_members(array: Json, members: list[str]) -> Json:
    """Over the objects of an array, the sum of one member, or of the product of two."""
    if not isinstance(array, list):
        return UNKNOWN
    factors = [[pointers.get(element, member) for member in members] for element in array]
    terms = [reduce(partial(_arithmetic, "times"), pair) for pair in factors]
    return UNKNOWN if UNKNOWN in terms else add_up(terms)


def _adjusted(old: Json, amount: Json, sign: int) -> Json:
    if kind(old) != "number" or kind(amount) != "number":
        return UNKNOWN if old is UNKNOWN else ABSENT
    new = json_number(Decimal(str(old)) + sign * Decimal(str(amount)))
    if new < 0 or amount <= 0:
        return Doubtful(new, f"No recorded call changes {old} by {sign * amount}, or the like.")
    return new


def _is_negative(value: Json) -> bool:
    return kind(value) == "number" and value < 0


def _next_revision(last: Json, separator: str) -> Json:
    if last is ABSENT:
        return f"1{separator}"
    parts = split_revision(last)
    return f"{int(parts[1]) + 1}{separator}" if parts else UNKNOWN


FUNCTIONS: dict[str, Function] = {
    "as text": Function("{0}, as text", on_text(str)),
    "as a whole number": Function("{0}, as a whole number", _whole_number),
    "as a number": Function("{0}, as a number", unless_null(_number)),
    "as a fraction": Function("{0}", unless_null(float)),
    "as a flag": Function("{0}, as a flag", on_text(_flag)),
    "as 0 or 1": Function("{0}, as 0 or 1", lambda flag: int(flag) if isinstance(flag, bool) else flag),
    "with places": Function("{0}, with {places} decimal places", unless_null(_with_places)),
    **{sign: Function(f"({{0}} {sign} {{1}})", partial(_arithmetic, sign)) for sign in OPERATORS},
    "rounded": Function("{0}, rounded {way} in steps of {step}", unless_null(_rounded)),
    "in bands": Function("by the band that {0} lies in, of {bands}", unless_null(_band)),
    "not below zero": Function("{0}, but not below 0", lambda number: 0 if _is_negative(number) else number),
    "or zero": Function("{0}, or 0", if_known(lambda number: 0 if is_empty(number) else number)),
    "raised": Function("{0}, plus {1}", partial(_adjusted, sign=1)),
    "lowered": Function("{0}, minus {1}", partial(_adjusted, sign=-1)),
    "incremented": Function("one more than {0}", lambda old: old + 1 if is_integer(old) else UNKNOWN),
    "next revision": Function("the revision number after {0}", _next_revision),
    "negated": Function("the opposite of {0}", lambda flag: not flag if isinstance(flag, bool) else UNKNOWN),
    "sum of members": Function("the sum of {members} over {0}", _added_members),
    "is empty": Function("{0} is empty", if_known(is_empty)),
}
