"""The one vocabulary of parameters that ask for an order."""

from tracetwin.values.text import words

_SORT_WORDS = frozenset(
    {"sort", "sortby", "order", "orderby", "ordering", "direction", "dir", "reverse", "desc", "descending"}
) | {"sorts", "sorting"}
# With one of these, "order" is what a customer places.
_FILTER_WORDS = frozenset({"id", "ids", "number", "status", "date", "filter", "where"})


def is_sort_parameter(name: str) -> bool:
    return not _SORT_WORDS.isdisjoint(words(name)) and _FILTER_WORDS.isdisjoint(words(name))


def is_direction(word: str) -> bool:
    return word.lower() in ("asc", "desc", "ascending", "descending")


def direction_of(word: str) -> bool:
    """Whether a word such as `DESC` asks for a falling order."""
    return word.lower().startswith("desc")
