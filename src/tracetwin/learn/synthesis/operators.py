"""The calls of a write that send an operator, such as `{"increment": 2}`, are learned apart."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import History
from tracetwin.language.guards.choice import sending
from tracetwin.learn.synthesis.calls import Aimed, Calls
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Blank, Json


def by_operator(calls: Calls, history: History) -> list[Calls]:
    """The ordinary calls, then those of each operator. None unless there are both."""
    if calls.patch_at is not None:
        return []
    members = dict.fromkeys(at for aimed in calls.writes for at in _operators(calls, aimed, history))
    ordinary = _part(calls, dict.fromkeys(members, False))
    return [ordinary, *(_part(calls, {at: True}) for at in members)] if members and ordinary.writes else []


def _operators(calls: Calls, aimed: Aimed, history: History) -> Iterator[str]:
    """The members sent as an object that left their field without one."""
    write, entity = aimed
    left = history.outcomes.get((write.exchange.ordinal, entity.key), {})
    start = "" if calls.variant.envelope is None else pointers.child("", calls.variant.envelope) + "/0"
    for at, value in pointers.walk(write.body, arrays=False) if calls.variant.elements is None else ():
        stored = left.get(pointers.last_name(at), ABSENT)
        is_another_kind = stored is not None and not isinstance(stored, dict | Blank)
        is_an_operator = isinstance(value, dict) and "data" not in value  # which only wraps a relationship
        if at and calls.kind == "update" and is_an_operator and is_another_kind:
            yield start + at


def _part(calls: Calls, is_an_object: dict[str, bool]) -> Calls:
    """The calls that send each of some members as an object, or do not."""

    def belongs(body: Json) -> bool:
        return all(isinstance(pointers.get(body, at), dict) == wanted for at, wanted in is_an_object.items())

    writes = [aimed for aimed in calls.writes if belongs(aimed[0].exchange.call.body)]
    variants = Counter(write.variant for write, _ in writes)
    variant = max(variants, key=variants.__getitem__, default=calls.variant)
    marks = (sending(at, "object", wanted) for at, wanted in is_an_object.items())
    return replace(calls, variant=variant, writes=writes, marks=(*calls.marks, *marks))
