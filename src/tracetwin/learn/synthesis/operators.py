"""The calls of a write that send an operator, such as `{"increment": 2}`, are learned apart."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import History
from tracetwin.language.guards.choice import Sends
from tracetwin.learn.synthesis.calls import Aimed, Calls
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Blank


def by_operator(calls: Calls, history: History) -> list[Calls]:
    """The ordinary calls, then those of each operator. None unless there are both."""
    operators = dict.fromkeys(mark for aimed in calls.writes for mark in _operators(calls, aimed, history))
    ordinary = _without(calls, tuple(operators))
    if not operators or not ordinary.writes:
        return []
    return [ordinary, *(_with(calls, mark) for mark in operators)]


def _operators(calls: Calls, aimed: Aimed, history: History) -> Iterator[Sends]:
    """The members sent as an object, such as `{"increment": 2}`, that left their field without one."""
    write, entity = aimed
    left = history.outcomes.get((write.exchange.ordinal, entity.key), {})
    for at, value in pointers.walk(write.body, arrays=False) if calls.variant.elements is None else ():
        stored = left.get(pointers.last_name(at), ABSENT)
        is_another_kind = stored is not None and not isinstance(stored, dict | Blank)
        is_an_operator = isinstance(value, dict) and "data" not in value  # which only wraps a relationship
        if at and calls.kind == "update" and is_an_operator and is_another_kind:
            yield Sends(_start(calls) + at, "object")


def _start(calls: Calls) -> str:
    """Where the part of a body that is meant for the entity lies."""
    return "" if calls.variant.envelope is None else pointers.child("", calls.variant.envelope) + "/0"


def _with(calls: Calls, mark: Sends) -> Calls:
    writes = [aimed for aimed in calls.writes if mark.is_in(aimed[0].exchange.call.body)]
    return _part(calls, writes, [mark])


def _without(calls: Calls, marks: tuple[Sends, ...]) -> Calls:
    writes = [aimed for aimed in calls.writes if not any(m.is_in(aimed[0].exchange.call.body) for m in marks)]
    return _part(calls, writes, [replace(mark, wanted=False) for mark in marks])


def _part(calls: Calls, writes: list[Aimed], marks: list[Sends]) -> Calls:
    variants = Counter(write.variant for write, _ in writes)
    variant = max(variants, key=variants.__getitem__, default=calls.variant)
    return replace(calls, variant=variant, writes=writes, marks=(*calls.marks, *marks))
