"""What a value itself says about being a secret."""

import re

from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json
from tracetwin.values.ids import is_uuid
from tracetwin.values.text import words

_RUN = re.compile(r"[A-Za-z0-9+/]{12,}")
_CASE_CHANGE = re.compile(r"[a-z][A-Z]")
_SEPARATORS = re.compile(r"[\s_./:,'-]+")
# A word in any case style, a number, or a short label such as `Q1`, `v2` or `oauth2`.
_READABLE = re.compile(
    r"[A-Za-z]?[a-z]{0,15}(?:[A-Z][a-z]{2,15})*|[A-Z]{1,15}|[0-9]{1,12}|[A-Za-z]{1,5}[0-9]|[A-Za-z][0-9]{2}"
)
_FILE = re.compile(r"[\w ./-]+\.(?:[a-z]{2,4}|mp[34])")
_FOLDER = re.compile(r"~?/[\w ./-]*|[A-Z]:\\[\w .\\-]*")
_VERDICTS = frozenset({"fail", "failed", "no", "ok", "pass", "passed", "skip", "skipped", "yes"})
# Visa, Mastercard, Discover, JCB and UnionPay; American Express; Diners Club.
_CARD = re.compile(r"(?:4[0-9]|5[1-5]|2[2-7]|35|6[0245])[0-9]{14}|3[47][0-9]{13}|3[068][0-9]{12}")


def is_opaque(value: str) -> bool:
    """Whether a text looks generated, and is long enough to be a credential."""
    if len(value) < 16 or " " in value or "://" in value:
        return False
    if is_uuid(value):
        return True
    return any(map(_is_random, _RUN.findall(value))) and not (reads_as_words(value) or _FILE.fullmatch(value))


def _is_random(run: str) -> bool:
    if re.search("[0-9]", run):
        return re.search("[A-Za-z]", run) is not None
    return len(_CASE_CHANGE.findall(run)) * 6 > len(run)  # random letters change case at one place in four


def reads_as_words(value: str) -> bool:
    """Whether a text is a sentence, a name, a path or a time, as opposed to a password or a token."""
    if value.startswith("arn:") or read_clock(value):
        return True
    pieces = _SEPARATORS.split(value.rstrip("?!") if " " in value else value)
    return all(not piece.isascii() or _READABLE.fullmatch(piece) for piece in pieces)


def is_ordinary_for(name: str, value: Json) -> bool:
    """Whether a value fits the other meaning of a name: tests that `pass`, or the working directory."""
    if name.lower() == "pass":
        return not isinstance(value, str) or value.lower() in _VERDICTS
    return name.lower() in ("pwd", "oldpwd") and isinstance(value, str) and bool(_FOLDER.fullmatch(value))


def is_caption_for(name: str, value: str) -> bool:
    """Whether a text is what a page shows for a field, as in `"password": "Enter your password"`."""
    mentions_name = bool(name) and not set(words(value[:200])).isdisjoint(words(name)[-1:])
    is_plain = value[0].isupper() and not any(map(str.isdigit, value)) and reads_as_words(value)
    return mentions_name and is_plain and (" " in value or value.istitle())


def is_card_number(text: str) -> bool:
    """The numbers that payment services publish for tests, such as 4242 4242 4242 4242, are nobody's."""
    digits = text.replace(" ", "").replace("-", "")
    return bool(_CARD.fullmatch(digits)) and passes_luhn(digits) and len(set(digits)) > 3


def passes_luhn(text: str) -> bool:
    digits = [int(char) for char in reversed(text) if char.isdecimal()]
    doubled = (sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return (sum(digits[::2]) + sum(doubled)) % 10 == 0
