"""Clock spellings. An instant is a whole number of nanoseconds since 1970."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime, parsedate_to_datetime
from functools import lru_cache

from tracetwin.values.data import Json
from tracetwin.values.ids import is_digits

SECOND = 10**9

DAY = 86_400 * SECOND
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ISO = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:([T ])(\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z| ?[+-]\d\d:?\d\d| UTC|))?", re.ASCII
)
_HTTP_DATE = re.compile(r"[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT", re.ASCII)

# Only numbers between the years 2001 and 2096 are taken for instants, so each has one unit.
_EPOCH_SECONDS = (10**9, 4 * 10**9)


@dataclass(frozen=True)
class Spelling:
    style: str  # "iso", "date", "http", "epoch", "epoch-text" or "epoch-fraction"
    digits: int = 0  # after the seconds
    separator: str = "T"
    zone: str = ""

    @property
    def resolution(self) -> int:
        return DAY if self.style == "date" else int(10 ** (9 - self.digits))

    def spell(self, instant: int) -> Json:
        if self.style.startswith("epoch"):
            ticks = instant // self.resolution
            if self.style == "epoch-fraction":
                return ticks / 10**self.digits
            return str(ticks) if self.style == "epoch-text" else ticks
        seconds, fraction = divmod(instant, SECOND)
        local = EPOCH + timedelta(seconds=seconds + _offset(self.zone))
        if self.style == "http":
            return format_datetime(local, usegmt=True)
        day = local.date().isoformat()
        if self.style == "date":
            return day
        decimals = f".{fraction:09}"[: self.digits + 1] if self.digits else ""
        return f"{day}{self.separator}{local:%H:%M:%S}{decimals}{self.zone}"


def read_clock(value: Json) -> tuple[int, Spelling] | None:
    """The instant that a value names and how it is spelled, if it is a clock."""
    if isinstance(value, str):
        return _read_text(value) if 10 <= len(value) <= 40 else None
    if type(value) is int:
        return _read_epoch(value, "epoch")
    if type(value) is float and _EPOCH_SECONDS[0] <= value < _EPOCH_SECONDS[1]:
        return round(value * 10**6) * 1000, Spelling("epoch-fraction", 6)
    return None


def instant_of(value: Json) -> int | None:
    clock = read_clock(value)
    return clock[0] if clock else None


def _read_epoch(number: int, style: str) -> tuple[int, Spelling] | None:
    for digits in (0, 3, 6, 9):
        if _EPOCH_SECONDS[0] <= number // 10**digits < _EPOCH_SECONDS[1]:
            return number * 10 ** (9 - digits), Spelling(style, digits)
    return None


@lru_cache(maxsize=16384)
def _read_text(text: str) -> tuple[int, Spelling] | None:
    if is_digits(text):
        return _read_epoch(int(text), "epoch-text")
    try:
        if _HTTP_DATE.fullmatch(text):
            return int(parsedate_to_datetime(text).timestamp()) * SECOND, Spelling("http")
        if not (match := _ISO.fullmatch(text)):
            return None
        day, separator, time, fraction, zone = match.groups("")
        moment = datetime.fromisoformat(f"{day}T{time or '00:00:00'}+00:00")
    except ValueError:
        return None
    seconds = (moment - EPOCH) // timedelta(seconds=1) - _offset(zone)
    spelling = Spelling("iso", len(fraction), separator, zone) if time else Spelling("date")
    return seconds * SECOND + int(fraction.ljust(9, "0")), spelling


def _offset(zone: str) -> int:
    """A zone's distance from UTC, in seconds."""
    zone = zone.strip()
    if not zone.startswith(("+", "-")):
        return 0
    return int(f"{zone[0]}1") * (int(zone[1:3]) * 3600 + int(zone[-2:]) * 60)
