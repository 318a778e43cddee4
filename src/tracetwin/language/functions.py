"""The functions that `Apply` can name. Each is pure, so the learner can try it on recorded values.

To add a text function, add a row to `TEXT`, or to `ENCODINGS` if it brings in letters of its own. The learner
then tries it alone and after others. A twin file stores a function by its name, so renaming one needs a
migration.
"""

import base64
import calendar
import hashlib
import html
import operator
import re
import unicodedata
from collections.abc import Callable
from datetime import date
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_DOWN, ROUND_HALF_UP, Decimal
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple
from urllib.parse import quote

from tracetwin.language import arrays
from tracetwin.values import pointers
from tracetwin.values.clocks import DAY, SECOND, Spelling, instant_of, read_clock
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Blank,
    Json,
    JsonObject,
    as_text,
    distinct,
    dumps,
    equal,
    is_empty,
    is_integer,
    is_scalar,
    kind,
    merged,
    quoted,
)
from tracetwin.values.ids import is_digits
from tracetwin.values.text import slug

_FLAGS = {"true": True, "false": False, "True": True, "False": False}
_NUMBER = re.compile(r"-?[0-9]{1,13}(?:\.([0-9]{1,20}))?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_REVISION = re.compile(r"([0-9]{1,9})([-.:_])([A-Za-z0-9]{8,})")
_MARKUP = re.compile(r"<[a-z]+[ >]")
_CHANGED_BY_MARKUP = re.compile(r"""[<>&"'\n*`_\[]|--| - |\.\.\.|://""")
_SAFE_IN_A_URL = re.compile(r"[A-Za-z0-9._~:@/+-]*")
# Applications keep, drop or spell out these in a slug, each in its own way.
_TREATED_VARIOUSLY = re.compile(r"[^\x00-\x7f]|_|\w['./]\w")
_LONGEST_DURATION = 100 * 365 * DAY
_END_OF_TIME = 8000 * 365 * DAY  # later years have five digits

TIME_UNITS = {
    "milliseconds": SECOND // 1000,
    "seconds": SECOND,
    "minutes": 60 * SECOND,
    "hours": 3600 * SECOND,
    "days": DAY,
}
TEXT_UNITS: dict[str, Callable[[str], int]] = {
    "bytes": lambda text: len(text.encode()),
    "characters": len,
    "words": lambda text: len(text.split()),
}
DIGESTS: dict[str, Callable[[bytes], bytes]] = {
    "MD5": lambda data: hashlib.md5(data, usedforsecurity=False).digest(),
    "SHA-1": lambda data: hashlib.sha1(data, usedforsecurity=False).digest(),
    "SHA-256": lambda data: hashlib.sha256(data).digest(),
    "BLAKE2b-256": lambda data: hashlib.blake2b(data, digest_size=32).digest(),
}
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
    "divided by": operator.truediv,
}
ROUNDINGS = {"to the nearest": ROUND_HALF_UP, "down": ROUND_FLOOR, "up": ROUND_CEILING}


class UnfitValueError(Exception):
    """A function has no result for a value, so the call is refused."""


class Doubtful(NamedTuple):
    """A result on which applications differ. It is served if the call was recorded, or else by inference."""

    value: Json
    why: str
    is_likely: bool = True  # or else it is not even inferred


class Function(NamedTuple):
    phrase: str  # with a numbered slot for each argument, and a named one for each option
    compute: Callable[..., Json]
    # Given a recorded result and the other arguments, the part of it that the last argument made.
    last_part: Callable[..., Json] = lambda *_: ABSENT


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


def outline(text: str) -> str:
    """A text with `A` for each capital, `a` for each small letter and `9` for each digit."""
    return re.sub("[0-9]", "9", re.sub("[a-z]", "a", re.sub("[A-Z]", "A", text)))


def sorting_key(element: Json) -> tuple[bool, Any]:
    """An object sorts by its first plain value."""
    value = next((leaf for _, leaf in pointers.leaves(element) if is_scalar(leaf)), "")
    return isinstance(value, str), value


@lru_cache(maxsize=16384)
def _number_in(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def _slug(text: str) -> Json:
    letters = unicodedata.normalize("NFKD", text)
    result = slug(letters.encode("ascii", "ignore").decode())
    unaccented = "".join(letter for letter in letters if not unicodedata.combining(letter))
    if _TREATED_VARIOUSLY.search(unaccented) or not result:
        return Doubtful(result, f"The recording does not show what the slug of {quoted(text)} would be.")
    return result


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


def _piece(text: Json, separator: str, index: int) -> Json:
    if not isinstance(text, str) or separator not in text:
        return UNKNOWN
    return text.split(separator)[index]


def _stripped(text: Json, prefix: str, suffix: str) -> Json:
    if not isinstance(text, str):
        return text
    inner = text.removeprefix(prefix).removesuffix(suffix)
    result = UNKNOWN if prefix.startswith("<") and re.search("[<&]", inner) else inner
    if text.startswith(prefix) and text.endswith(suffix):
        return result
    return Doubtful(result, f"{quoted(text)} lacks the {quoted(prefix + suffix)} recorded.")


def _shortened(text: Json, count: int) -> Json:
    return text[:count] if isinstance(text, str) else UNKNOWN


def _delimited(value: Json, separator: str, trimmed: bool) -> Json:
    if isinstance(value, str):
        return [piece.strip() if trimmed else piece for piece in value.split(separator) if piece]
    is_of_texts = isinstance(value, list) and all(isinstance(piece, str) for piece in value)
    return separator.join(value) if is_of_texts else UNKNOWN


def _joined(values: Json, separator: str) -> Json:
    return separator.join(map(as_text, values)) if all(map(is_scalar, values)) else UNKNOWN


def _template(*values: Json, texts: list[str]) -> Json:
    for value in values:
        if not is_scalar(value):
            return ABSENT if value is ABSENT else UNKNOWN
    fillers, opening = list(map(as_text, values)), texts[0]
    result = opening + "".join(filler + text for filler, text in zip(fillers, texts[1:], strict=True))
    if all(_needs_no_escaping(filler, opening) for filler in fillers):
        return result
    # Renderers of markup differ too much for a guess.
    why = f"The recording does not show how {quoted(result)} would be escaped."
    return Doubtful(result, why, is_likely=not _MARKUP.search(opening))


def _needs_no_escaping(text: str, opening: str) -> bool:
    """The opening of a template says whether it is JSON, markup, a URL or plain text."""
    if text.isalnum() and text.isascii():
        return True
    if text.startswith(("http://", "https://")) and not _MARKUP.search(opening):
        return True
    if opening.startswith(("{", "[")):
        return dumps(text)[1:-1] == text
    if _MARKUP.search(opening):
        return bool(text) and not _CHANGED_BY_MARKUP.search(text)
    return not opening.startswith(("http", "/")) or bool(_SAFE_IN_A_URL.fullmatch(text))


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


def digest_input(value: Json) -> list[str] | None:
    """What a value adds to a digest. A map adds its keys and values, in the order of the keys."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, dict) and all(isinstance(member, str) for member in value.values()):
        return [text for pair in sorted(value.items()) for text in pair]
    return [] if value is None else None


def _digest(*values: Json, algorithm: str, separator: str = "", in_base64: bool = False) -> Json:
    inputs = list(map(digest_input, values))
    if None in inputs:
        return UNKNOWN
    digest = DIGESTS[algorithm](separator.join(text for texts in inputs for text in texts or ()).encode())
    return base64.b64encode(digest).decode() if in_base64 else digest.hex()


def _on_text(compute: Callable[[str], Json]) -> Callable[[Json], Json]:
    """Numbers and flags are taken as text. Anything else stays as it is."""
    return lambda value: compute(as_text(value)) if is_scalar(value) else value


def _unless_null(compute: Callable[..., Json]) -> Callable[..., Json]:
    return lambda value, **options: (
        value if value is None or isinstance(value, Blank) else compute(value, **options)
    )


def _if_known(compute: Callable[..., Json]) -> Callable[..., Json]:
    return lambda value, **options: UNKNOWN if value is UNKNOWN else compute(value, **options)


TEXT: dict[str, Callable[[str], Json]] = {
    "as a slug": _slug,
    "trimmed": str.strip,
    "in lower case": str.lower,
    "in upper case": str.upper,
    "capitalised": str.capitalize,
    "in title case": str.title,
    "with single spaces": lambda text: " ".join(text.split()),
    "without spaces": lambda text: text.replace(" ", ""),
    "with only its letters and digits": lambda text: "".join(filter(str.isalnum, text)),
    "with underscores for spaces": lambda text: text.replace(" ", "_"),
    "cut to its last four characters": lambda text: text[-4:],
    "cut to its first word": lambda text: "".join(text.split()[:1]),
    "cut to its last word": lambda text: "".join(text.split()[-1:]),
    "as its initials": lambda text: "".join(word[0] for word in text.split()),
    "as a slug without accented letters": slug,
}
# These only ever come first.
DATE_PARTS: dict[str, Callable[[str], Json]] = {
    "as its year": partial(_part_of_date, "%Y"),
    "as its year in two digits": partial(_part_of_date, "%y"),
    "as its month in two digits": partial(_part_of_date, "%m"),
    "as its month in three letters": partial(_part_of_date, "%b"),
    "as its day of the week": partial(_part_of_date, "%A"),
    "as eight digits": partial(_part_of_date, "%Y%m%d"),
}
# These only ever come last.
ENCODINGS: dict[str, Callable[[str], Json]] = {
    "escaped for HTML": html.escape,
    "percent-encoded": lambda text: quote(text, safe=""),
    "in Base64": lambda text: base64.b64encode(text.encode()).decode(),
    **{f"as its {name}": partial(_digest, algorithm=name) for name in DIGESTS},
}
FUNCTIONS: dict[str, Function] = {
    # Texts
    **{
        name: Function(f"{{0}}, {name}", _on_text(compute))
        for name, compute in (TEXT | DATE_PARTS | ENCODINGS).items()
    },
    "shortened": Function("the first {count} characters of {0}", _unless_null(_shortened)),
    "first piece": Function("what stands before the first {separator} in {0}", partial(_piece, index=0)),
    "last piece": Function("what stands after the last {separator} in {0}", partial(_piece, index=-1)),
    "stripped": Function("{0} without {prefix} before and {suffix} after it", _stripped),
    "delimited": Function("{0}, delimited by {separator}", _unless_null(_delimited)),
    "joined": Function("{0}, joined by {separator}", _unless_null(_joined)),
    "outlined": Function("the outline of {0}", _on_text(outline)),
    "digest": Function("the {algorithm} of {all}", _digest),
    "template": Function("the text {texts} around {all}", _template),
    # Changes of type
    "as text": Function("{0}, as text", _on_text(str)),
    "as a whole number": Function("{0}, as a whole number", _whole_number),
    "as a number": Function("{0}, as a number", _unless_null(_number)),
    "as a fraction": Function("{0}", _unless_null(float)),
    "as a flag": Function("{0}, as a flag", _on_text(_flag)),
    "as 0 or 1": Function("{0}, as 0 or 1", lambda flag: int(flag) if isinstance(flag, bool) else flag),
    "with places": Function("{0}, with {places} decimal places", _unless_null(_with_places)),
    # Times
    "respelled": Function("{0}, in another spelling", _unless_null(_respelled)),
    "time between": Function("the {unit} from {0} to {1}", _time_between),
    "later": Function("{0} and then {1} {unit}", _later),
    "duration": Function("{0} in {unit}", _unless_null(_duration)),
    # Numbers and flags
    **{sign: Function(f"({{0}} {sign} {{1}})", partial(_arithmetic, sign)) for sign in OPERATORS},
    "rounded": Function("{0}, rounded {way} in steps of {step}", _unless_null(_rounded)),
    "in bands": Function("by the band that {0} lies in, of {bands}", _unless_null(_band)),
    "not below zero": Function("{0}, but not below 0", lambda number: 0 if _is_negative(number) else number),
    "or zero": Function("{0}, or 0", _if_known(lambda number: 0 if is_empty(number) else number)),
    "raised": Function("{0}, plus {1}", partial(_adjusted, sign=1)),
    "lowered": Function("{0}, minus {1}", partial(_adjusted, sign=-1)),
    "incremented": Function("one more than {0}", lambda old: old + 1 if is_integer(old) else UNKNOWN),
    "next revision": Function("the revision number after {0}", _next_revision),
    "negated": Function("the opposite of {0}", lambda flag: not flag if isinstance(flag, bool) else UNKNOWN),
    "is empty": Function("{0} is empty", _if_known(is_empty)),
    # Arrays and objects
    "length": Function("the length of {0}", _if_known(_length)),
    "sum of members": Function("the sum of {members} over {0}", _added_members),
    "first": Function(
        "the first of {0}", _if_known(lambda array: array[0] if isinstance(array, list) and array else None)
    ),
    "sorted": Function(
        "{0}, sorted", lambda array: sorted(array, key=sorting_key) if isinstance(array, list) else array
    ),
    "child": Function("the one of {0} whose id is {1}, or with no id the last", arrays.child),
    "spliced": Function("{0}, with {2} for the one whose id is {1}", arrays.spliced, arrays.splice_seen),
    "flattened": Function("{0}, each followed by its {member}", arrays.flattened),
    "keyed": Function(
        "{1}, as a map by {0}",
        arrays.as_map,
        lambda seen, _: list(seen.values()) if isinstance(seen, dict) else ABSENT,
    ),
    "digest of JSON": Function("a digest of {0}", arrays.digest_of),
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
