"""Which questions suit the learner. It seeks one rule for all that it is shown, so nonsense costs it routes.

A coding agent has no such trouble, and is asked everything.
"""

from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.session import Result
from tracetwin.live.explore.unsent import UNKNOWN_MEMBER
from tracetwin.live.explore.variations import ORDINARY, PAGING, SORTING, Change
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, is_integer
from tracetwin.values.text import words

# An application that checks these rejects them, which costs one call. One that takes them is soon spared.
WRONG_VALUES = frozenset({"of nothing", "without its format", "no date", "a text", "-1", "long"})
_OF_WRITES = WRONG_VALUES | {"left out", "null", "empty", "taken", "an unknown word"}
_OF_WRITES |= {"padded", "in another case", "taken, in another case", "with accents and signs"}
_OF_ANY_READ = frozenset({"left out", "of nothing", "1000"})
_OF_FILTERS = frozenset({"two words", "two", "twice", "in part"})


def is_worth_varying(endpoint: Endpoint) -> bool:
    """Not a batch, whose changed paths would be taken for routes, or a delete that a change would widen."""
    return not (endpoint.plainest.carried or endpoint.deletes_by_filter)


def is_worth_asking(example: Example, change: Change) -> bool:
    """An odd read can be left out of the HAR once it is answered. An odd write cannot."""
    if example.endpoint.reads or change.rank <= ORDINARY:
        return not (change.label.startswith("-") and _has_direction(example))
    is_inner_reference = change.slot in example.named and change.slot != example.subject
    if is_inner_reference and change.label == "null":
        return False
    return change.label in _OF_WRITES


def is_worth_adding(slot: str, value: Json) -> bool:
    """Not a member that nothing has, an object that may hold rules of its own, or the application's stamp."""
    is_stamp = is_integer(value) and read_clock(value) is not None
    return pointers.last_name(slot) != UNKNOWN_MEMBER and not isinstance(value, dict) and not is_stamp


def is_worth_keeping(change: Change, result: Result) -> bool:
    """Whether the answer to a changed read is a lesson. What a list makes of nonsense is none."""
    if not result.accepted:
        return result.answer.status < 500
    if arranges(change.slot):
        return bool(result.shown) and (change.rank == ORDINARY or change.label == "1000")
    is_empty = not result.shown and change.label == "an unknown word"
    return change.rank == ORDINARY or is_empty or change.label in _OF_ANY_READ | _OF_FILTERS


def arranges(slot: str) -> bool:
    """Whether a parameter sorts or pages, and so means little without the others that do."""
    return bool({*PAGING, *SORTING, "dir", "direction"} & set(words(pointers.last_name(slot))))


def _has_direction(example: Example) -> bool:
    return any(value in ("asc", "desc") for value in example.slots.values())
