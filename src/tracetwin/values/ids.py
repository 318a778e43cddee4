"""The shapes of generated identifiers."""

import re
import string

from tracetwin.values.data import Json

_UUID = re.compile(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_DIGITS = re.compile(r"0|[1-9][0-9]{0,30}")
_SERIAL = re.compile(r"([A-Za-z#_-]{0,12}|[A-Za-z0-9#_/-]{1,20}[_/-])([0-9]{1,31})")
_TOKEN = re.compile(r"[A-Za-z0-9_+/=-]{16,64}")


def is_uuid(value: Json) -> bool:
    return isinstance(value, str) and _UUID.fullmatch(value) is not None


def is_digits(value: Json) -> bool:
    """Whether a value is a whole number written as text."""
    return isinstance(value, str) and _DIGITS.fullmatch(value) is not None


def split_serial(value: Json) -> tuple[str, int] | None:
    """The fixed start and the number of a value such as `"INV-0042"`, `"2031/7"`, `"42"` or `42`."""
    if isinstance(value, int) and not isinstance(value, bool):
        return "", value
    found = _SERIAL.fullmatch(value) if isinstance(value, str) else None
    return (found[1], int(found[2])) if found else None


def is_token(value: Json) -> bool:
    """Whether a value looks opaque: 16 to 64 characters, with both letters and digits."""
    if not isinstance(value, str) or not _TOKEN.fullmatch(value):
        return False
    return any(char.isdigit() for char in value) and any(char.isalpha() for char in value)


def alphabet(samples: list[str]) -> str:
    """The character classes that tokens like these are drawn from."""
    seen = set("".join(samples))
    for hexadecimal in ("0123456789abcdef", "0123456789ABCDEF"):
        if seen <= set(hexadecimal) and not seen <= set(string.digits):
            return hexadecimal
    classes = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
    return "".join(characters for characters in classes if seen & set(characters))
