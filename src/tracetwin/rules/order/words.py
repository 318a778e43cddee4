"""The one vocabulary of parameters that ask for an order."""

from tracetwin.values.text import words

_SORT_WORDS = frozenset(
    {"sort", "sortby", "order", "orderby", "ordering", "direction", "dir", "reverse", "desc"}
)


def is_sort_parameter(name: str) -> bool:
    return not _SORT_WORDS.isdisjoint(words(name))
