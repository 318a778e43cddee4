"""What the names of parameters and fields suggest. Words only rank guesses."""

import re
from collections import Counter
from functools import lru_cache

from tracetwin.values import pointers
from tracetwin.values.text import singular, words

_SIGNS = {"==": "eq", "=": "eq", "!=": "ne", ">=": "gte", "<=": "lte", ">": "gt", "<": "lt", "~": "like"}
_SIGN = re.compile(r"[\[/]([=!<>~]+)(?:\]|$)|(\[[-!])")
_CONTAINS = ("contains", "contains, in the same case,")
_OPERATORS = {
    "eq equal equals exact in any": ("in",),
    "all cs": ("has all",),
    "ne neq not nin n exclude": ("not in",),
    "gte ge": (">=",),
    "lte le": ("<=",),
    "between range btw": ("between",),
    "gt greater": (">",),
    "lt less": ("<",),
    "min from since start oldest earliest": (">=", ">"),
    "max to until end latest newest": ("<=", "<"),
    "after": (">", ">="),
    "before": ("<", "<="),
    "like contains cont regex": _CONTAINS,
    "ilike icontains containsi ic": ("contains",),
    "prefix startswith starts sw": ("starts with", "starts, in any case, with"),
    "suffix endswith ends ew": ("ends with", "ends, in any case, with"),
    "iexact ie eqi": ("is, in any case,",),
}
_OPERATORS_OF = {word: operators for group, operators in _OPERATORS.items() for word in group.split()}
_FILLERS = frozenset({"filter", "where", "by", "at", "on", "is", "query", "q"})
# The members that stand for the object that holds them.
_HANDLES = frozenset({"id", "value", "name", "slug", "key", "login", "username", "title", "rendered", "raw"})

TITLE_WORDS = frozenset({"name", "title", "subject", "label", "summary", "username"})


@lru_cache(maxsize=1024)
def name_words(name: str) -> tuple[str, ...]:
    return words(_SIGN.sub(lambda sign: f" {_SIGNS.get(sign[1], 'not')} ", name))


def plain_name(name: str) -> str:
    """The last part of a parameter's name, without separators: `perpage` for `page[per_page]`."""
    parts = re.findall(r"[^\[\]/.]+", name)
    return "".join(words(parts[-1])) if parts else ""


@lru_cache(maxsize=16384)
def named_operators(name: str, pointer: str) -> tuple[str, ...]:
    """Those that a name asks for, apart from the words of its field: `assigned_to` is no upper bound."""
    said = Counter(name_words(name)) - Counter(words(pointer))
    found = [_OPERATORS_OF[word] for word in said if word in _OPERATORS_OF]
    if ("not in",) in found:
        return "not in", "is set and not in"  # SQL leaves out a null, and most other stores keep it
    return found[-1] if found else ()


@lru_cache(maxsize=16384)
def distance(name: str, pointer: str) -> int | None:
    """How far a field's name is from a parameter's: 0 if it is the one named, None if they are unrelated."""
    said = {singular(word) for word in name_words(name)}
    steps = [{singular(word) for word in words(step)} for step in pointers.steps(pointer) if step != "*"]
    own = set().union(*steps)
    own = own - _FILLERS or own
    if own and own <= said:
        return 0 if said - own <= _FILLERS | _OPERATORS_OF.keys() else 1
    if len(steps) > 1 and steps[0] and steps[0] <= said:
        return 2 if steps[-1] <= _HANDLES else 3
    telling = said - _FILLERS - {"id"}
    alike = any(one == other or one[:5] == other[:5] for one in telling for other in steps[0])
    return 4 if alike else None


@lru_cache(maxsize=4096)
def is_title(pointer: str) -> bool:
    """Whether a field is what a person would call the entity by."""
    return "".join(words(pointers.head(pointer))) in TITLE_WORDS


def has_word(pointer: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(pointer))
