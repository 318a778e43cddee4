"""Where an answer differs from a recorded one."""

from collections.abc import Callable, Iterator
from itertools import zip_longest

from tracetwin.core.messages import Answer
from tracetwin.core.verdict import Difference
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, equal


def compare(recorded: Answer, served: Answer) -> Iterator[Difference]:
    """The status, the body by pointer, and each header that the twin gives."""
    if recorded.status != served.status:
        yield Difference("status", recorded.status, served.status)
        return
    yield from differences(recorded.body, served.body)
    for name, value in () if recorded.is_only_a_body else served.headers.items():
        if value != recorded.headers.get(name):
            yield Difference(f"header {name}", recorded.headers.get(name, ABSENT), value)


def differences(recorded: Json, served: Json, pointer: str = "") -> Iterator[Difference]:
    if recorded is UNKNOWN or equal(recorded, served):
        return
    if isinstance(recorded, dict) and isinstance(served, dict):
        for name in dict.fromkeys([*recorded, *served]):
            yield from differences(
                recorded.get(name, ABSENT), served.get(name, ABSENT), pointers.child(pointer, name)
            )
    elif isinstance(recorded, list) and isinstance(served, list) and len(recorded) == len(served):
        for index, pair in enumerate(zip(recorded, served, strict=True)):
            yield from differences(*pair, pointers.child(pointer, index))
    else:
        yield Difference(pointer, recorded, served)


def first_unlike_element(lists: Difference, counts: Callable[[Difference], bool]) -> Difference:
    """Where lists of different lengths part: in an element that both have, or where the shorter ends."""
    pairs = enumerate(zip_longest(lists.recorded, lists.served, fillvalue=ABSENT))
    found = (
        difference
        for at, pair in pairs
        for difference in differences(*pair, pointers.child(lists.pointer, at))
    )
    return next(filter(counts, found), lists)
