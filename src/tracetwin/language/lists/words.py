"""What the names and values of a list's arguments suggest. Words only rank guesses."""

import re
from collections import Counter
from functools import lru_cache

from tracetwin.values import pointers
from tracetwin.values.text import singular, words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


SEARCH_NAMES = _set("q s query search searchterm term keyword keywords text")
FIELD_WORDS = _set("field key name property attribute column col id")  # in a condition that is an object
OR_WORDS = _set("or any should nor not")
PROJECTIONS = _set("projection select fields")  # of an object whose names are the fields to show
WILDCARDS = _set("all any *")
SPECIAL_VALUES = _set("null none me 0 -1")  # have a meaning of their own, where no entity holds them
TRUTHS = (("false", "true"), ("0", "1"), ("False", "True"), ("no", "yes"))

_TITLES = _set("name title subject label summary username")
_SORT_WORDS = _set(
    "sort sorts sorting sortby order orderby ordering direction dir reverse asc ascending desc descending"
)
_NOT_SORT_WORDS = _set("id ids number status date filter where")  # with these, an order is a purchase
_FILLERS = _set("filter where by at on is query q")
_HANDLES = _set("id value name slug key login username title rendered raw")  # stand for their object
_SIGNS = {"==": "eq", "=": "eq", "!=": "ne", ">=": "gte", "<=": "lte", ">": "gt", "<": "lt", "~": "like"}
_SIGN = re.compile(r"[\[/]([=!<>~]+)(?:\]|$)|(\[[-!])")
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
    "like contains cont co regex": ("contains", "contains, in the same case,"),
    "ilike icontains containsi ic": ("contains",),
    "prefix startswith starts sw": ("starts with", "starts, in any case, with"),
    "suffix endswith ends ew": ("ends with", "ends, in any case, with"),
    "pr": ("is set",),
    "iexact ie eqi": ("is, in any case,",),
}
_OPERATORS_OF = {word: operators for group, operators in _OPERATORS.items() for word in group.split()}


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
    return "".join(words(pointers.head(pointer))) in _TITLES


def is_sort_parameter(name: str) -> bool:
    return not _SORT_WORDS.isdisjoint(words(name)) and _NOT_SORT_WORDS.isdisjoint(words(name))


def named_direction(name: str) -> bool | None:
    """Whether a parameter's own name says that its field falls, as `sort_desc` does."""
    return next((word.startswith("desc") for word in words(name) if is_direction(word)), None)


def is_direction(word: str) -> bool:
    return word.lower() in ("asc", "desc", "ascending", "descending")
