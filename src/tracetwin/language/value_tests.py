"""The tests of one value that a predicate can name."""

import operator
import re
from collections.abc import Callable

from tracetwin.values.data import ABSENT, Json, as_text, distinct, equal, is_empty, kind

# Each is loose: a text that fails it is no such thing by any application's reading.
FORMATS = {
    "an email address": r".+@.+",
    "a URL": r"[a-zA-Z][a-zA-Z0-9+.-]*://\S+",
    "a UUID": r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    "a date": r"[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])([T ][0-9]{2}:[0-9]{2}\S*)?",
    "a colour": r"#?([0-9a-fA-F]{3}|[0-9a-fA-F]{6})",
    "a path": r"/.*",
    "a name that ends in a dot": r"\S+\.\S+\.",
    "a slug": r"[\w.-]+",
    "in upper case": r"[^a-z]*",
    "in lower case": r"[^A-Z]*",
    "a number or a flag": r"-?\d*\.?\d+|(?i:true|false)",
}


def _is_among(value: Json, values: list[Json]) -> bool:
    return any(equal(value, other) for other in values)


def _ordered(compare: Callable[[Json, Json], bool]) -> Callable[[Json, Json], bool]:
    """Numbers compare with numbers, and dates with dates."""

    def test(value: Json, bound: Json) -> bool:
        is_comparable = kind(value) == kind(bound) and kind(value) in ("number", "string") and value != ""
        return is_comparable and compare(value, bound)

    return test


def _is_unlike(value: Json, format: str) -> bool:
    return isinstance(value, str) and bool(value) and not re.fullmatch(FORMATS.get(format, format), value)


def _is_other_than(value: Json, held: Json) -> bool:
    """A path, a query and an entity tag spell any value as a text."""
    spellings = (as_text(value), *re.findall(r'"([^"]*)"', as_text(value)))
    return value not in (ABSENT, "*") and not equal(value, held) and as_text(held) not in spellings


def _of_text(test: Callable[[str], bool]) -> Callable[[Json, Json], bool]:
    return lambda value, _: isinstance(value, str) and test(value)


# Each name completes "the value is ...", and is followed by the operand.
TESTS: dict[str, Callable[[Json, Json], bool]] = {
    "missing": lambda value, _: value is ABSENT,
    "there": lambda value, _: value is not ABSENT,
    "empty": lambda value, _: is_empty(value),
    "set": lambda value, _: not is_empty(value),
    "blank": lambda value, _: isinstance(value, str) and not value.strip(),
    "of type": lambda value, types: kind(value) in types,
    "not of type": lambda value, types: kind(value) not in types,
    "not": _is_unlike,
    "spelled with": lambda value, signs: isinstance(value, str) and set(signs) <= set(value),
    "one of": _is_among,
    "none of": lambda value, known: value is not ABSENT and not _is_among(value, known),
    "a word other than": lambda value, known: isinstance(value, str) and value not in ("", *known),
    "other than": _is_other_than,
    "unequal to": lambda value, other: not equal(value, other),
    "spelled as": lambda value, other: as_text(value) == as_text(other),
    "below": _ordered(operator.lt),
    "above": _ordered(operator.gt),
    "at most": _ordered(operator.le),
    "at least": _ordered(operator.ge),
    "shorter than": lambda value, length: isinstance(value, str) and 0 < len(value) < length,
    "longer than": lambda value, length: isinstance(value, str) and len(value) > length,
    "without content": lambda value, _: value in ("", [], {}),
    "padded": _of_text(lambda text: text != text.strip()),
    "in capitals": _of_text(str.isupper),
    "without capitals": _of_text(str.islower),
    "beyond ASCII": _of_text(lambda text: not text.isascii()),
    "marked up": _of_text(lambda text: any(sign in text for sign in '<>&"')),
    "a numeral": _of_text(str.isdecimal),
    "a fraction": lambda value, _: kind(value) == "number" and value % 1 != 0,
    "repetitive": lambda value, _: isinstance(value, list) and len(distinct(value)) < len(value),
}
