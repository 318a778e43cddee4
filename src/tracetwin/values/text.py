"""Words, slugs and percent-encoding."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import parse_qsl, quote, unquote, urlencode

Query = tuple[tuple[str, str], ...]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")

# A query's bytes that are not UTF-8 stand as private-use characters, which JSON can hold and surrogates not.
_KEPT_BYTES = {0xDC00 + byte: 0x10FE00 + byte for byte in range(0x80, 0x100)}
_RESTORED_BYTES = {kept: surrogate for surrogate, kept in _KEPT_BYTES.items()}
_COMMON_WORDS = frozenset({"id", "at", "on", "is", "has", "by", "of"})


def slug(text: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", text.lower()))


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    """The lower-case words of a name in any case style: `createdAt` and `created_at` have the same."""
    return tuple(word.lower() for word in _WORD.findall(name))


def singular(word: str) -> str:
    """A stem that a noun shares with its plural. It ranks guesses, and need not be a word."""
    if word.endswith("ies"):
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes")):
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us")) and len(word) > 2 else word


@lru_cache(maxsize=8192)
def stems(name: str) -> frozenset[str]:
    return frozenset(map(singular, words(name)))


def names_relate(one: str, other: str) -> bool:
    """Whether two names share a word that means something."""
    return bool((stems(one) & stems(other)) - _COMMON_WORDS) or (bool(one) and stems(one) == stems(other))


def is_word(value: object) -> bool:
    """Whether a value looks like one of a set of names, such as a status."""
    return isinstance(value, str) and re.fullmatch(r"[A-Za-z][A-Za-z_-]{0,23}", value) is not None


def token_spans(text: str, token: str) -> list[tuple[int, int]]:
    """Where a token stands in a text with no letter or digit joined to it."""
    spans: list[tuple[int, int]] = []
    start = text.find(token) if token else -1
    while start >= 0:
        end = start + len(token)
        joined = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
        if not joined:
            spans.append((start, end))
        start = text.find(token, start + 1 if joined else end)
    return spans


def printable(text: str) -> str:
    """Text with its invisible characters spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun, as in "3 routes"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def decode_segment(segment: str) -> str:
    """A path segment, percent-decoded once; as written if that gives no UTF-8."""
    try:
        return unquote(segment, errors="strict")
    except UnicodeDecodeError:
        return segment


def encode_segment(value: str) -> str:
    return quote(value, safe="")


def parse_query(text: str) -> Query:
    pairs = parse_qsl(text, keep_blank_values=True, errors="surrogateescape") if text else ()
    if "%" not in text:
        return tuple(pairs)
    return tuple((name.translate(_KEPT_BYTES), value.translate(_KEPT_BYTES)) for name, value in pairs)


def by_name(query: Iterable[tuple[str, str]]) -> Query:
    """A query in a standard order. The values of a repeated parameter keep theirs, which may matter."""
    return tuple(sorted(query, key=lambda pair: pair[0]))


def format_query(query: Query) -> str:
    pairs = [(name.translate(_RESTORED_BYTES), value.translate(_RESTORED_BYTES)) for name, value in query]
    return urlencode(pairs, errors="surrogateescape")
