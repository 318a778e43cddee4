"""Words, slugs and percent-encoding."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, quote, unquote, urlencode

Query = tuple[tuple[str, str], ...]

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")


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
    return tuple(parse_qsl(text, keep_blank_values=True)) if text else ()


def format_query(query: Query) -> str:
    return urlencode(query)
