"""Functions of times and dates."""

import calendar
import re
from collections.abc import Callable
from datetime import date
from functools import partial

from tracetwin.language.functions.function import Function, UnfitValueError, on_text, unless_null
from tracetwin.values.clocks import DAY, SECOND, Spelling, instant_of, read_clock
from tracetwin.values.data import (
    UNKNOWN,
    Json,
    JsonObject,
    is_integer,
    quoted,
)

_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_LONGEST_DURATION = 100 * 365 * DAY
_END_OF_TIME = 8000 * 365 * DAY  # later years have five digits

TIME_UNITS = {
    "milliseconds": SECOND // 1000,
    "seconds": SECOND,
    "minutes": 60 * SECOND,
    "hours": 3600 * SECOND,
    "days": DAY,
}


def _respelled(value: Json, spelling: JsonObject, ends_the_day: bool = False) -> Json:
    if not (clock := read_clock(value)):
        raise UnfitValueError(f"{quoted(value)} was sent where the recording shows a time.")
    instant, given = clock
    if ends_the_day:
        if given.zone.strip() not in ("", "Z", "UTC", "+00:00"):
            raise UnfitValueError(f"No recorded call shows in which zone the day {quoted(value)} ends.")
        instant += DAY - SECOND - instant % DAY
    return Spelling(**spelling).spell(instant)


def _time_between(start: Json, end: Json, unit: str) -> Json:
    first, last = instant_of(start), instant_of(end)
    if first is None or last is None or (last - first) % TIME_UNITS[unit]:
        return UNKNOWN
    return (last - first) // TIME_UNITS[unit]


def _later(start: Json, count: Json, unit: str, spelling: JsonObject) -> Json:
    if (instant := instant_of(start)) is None or not is_integer(count):
        return UNKNOWN
    if unit != "months":
        span = count * TIME_UNITS[unit]
    elif (day := _date(start)) and abs(count) < 1200 and 100 < day.year < 9000:
        years, month = divmod(day.month - 1 + count, 12)
        if day.day > calendar.monthrange(day.year + years, month + 1)[1]:
            return UNKNOWN  # applications go back to the month's end, or on into the next
        span = (date(day.year + years, month + 1, day.day) - day).days * DAY
    else:
        return UNKNOWN
    return Spelling(**spelling).spell(instant + span) if 0 <= instant + span < _END_OF_TIME else UNKNOWN


def _date(value: Json) -> date | None:
    """The day that a text spells, in its own zone."""
    is_spelled = isinstance(value, str) and _DATE.match(value) and read_clock(value)
    return date.fromisoformat(value[:10]) if is_spelled else None


def _part_of_date(pattern: str, text: str) -> Json:
    return day.strftime(pattern) if (day := _date(text)) else UNKNOWN


def _duration(span: Json, unit: str) -> int:
    if not is_integer(span) or not 0 < span * TIME_UNITS[unit] <= _LONGEST_DURATION:
        raise UnfitValueError(f"No recorded call shows what {quoted(span)} {unit} give.")
    return int(span * TIME_UNITS[unit])


# These only ever come first.
DATE_PARTS: dict[str, Callable[[str], Json]] = {
    "as its year": partial(_part_of_date, "%Y"),
    "as its year in two digits": partial(_part_of_date, "%y"),
    "as its month in two digits": partial(_part_of_date, "%m"),
    "as its month in three letters": partial(_part_of_date, "%b"),
    "as its day of the week": partial(_part_of_date, "%A"),
    "as eight digits": partial(_part_of_date, "%Y%m%d"),
}


FUNCTIONS: dict[str, Function] = {
    **{name: Function(f"{{0}}, {name}", on_text(compute)) for name, compute in DATE_PARTS.items()},
    "respelled": Function("{0}, in another spelling", unless_null(_respelled)),
    "time between": Function("the {unit} from {0} to {1}", _time_between),
    "later": Function("{0} and then {1} {unit}", _later),
    "duration": Function("{0} in {unit}", unless_null(_duration)),
}
