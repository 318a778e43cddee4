"""Writes aimed at a value that entities share, where a read lists the values in use."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation, Reply
from tracetwin.core.parts import Expression, parts_of
from tracetwin.core.route import Route
from tracetwin.language.guards.choice import SameQuery
from tracetwin.language.guards.members import Member, Members
from tracetwin.language.inputs import PathValue, Sent
from tracetwin.language.used_values import UsedValue, new_name, respelling
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, as_text


def used_value_operations(background: Background) -> Iterator[Operation]:
    """The rivals for each such route, the likeliest first."""
    formulas = [type.formulas for type in background.schema.types.values()]
    arrays = dict.fromkeys(place for part in parts_of(formulas) for place in part.values_listed())
    for route in background.layout.routes if arrays else ():
        calls = [exchange for exchange in background.layout.recorded(route) if exchange.succeeded]
        # A write that is aimed at no entity has an empty list of targets, and a read has none.
        unaimed = all(background.history.targets.get(call.ordinal) == [] for call in calls)
        for type, cell in arrays if calls and unaimed and len(route.parameters) == 1 else ():
            old = UsedValue(type, cell, PathValue(route.parameters[0]))
            if _is_in_use(background, old, old.source, calls[0]):
                yield from _operations(background, route, old, calls)


def _operations(
    background: Background, route: Route, old: UsedValue, calls: list[Exchange]
) -> Iterator[Operation]:
    """A call with no body drops the value, and one with a single member renames it."""
    body, reply = calls[0].call.body, _reply(background, old.type, calls)
    if reply is None or not (body is ABSENT or (isinstance(body, dict) and len(body) == 1)):
        return
    rejected = [
        exchange for exchange in background.layout.recorded(route) if 400 <= exchange.answer.status < 500
    ]
    missing = [
        exchange for exchange in rejected if _is_in_use(background, old, old.source, exchange) is False
    ]
    address = replace(old, missing=_reply(background, old.type, missing))
    operation = Operation(route.tool, "update", old.type, address, reply, (SameQuery(calls[0].call.query),))
    if body is ABSENT:
        yield replace(operation, guards=(Members(Member(("absent",))),), effects=(respelling(old, None),))
        return
    new = Sent(pointers.child("", next(iter(body))))
    taken = [call for call in rejected if call not in missing and _is_in_use(background, old, new, call)]
    accepted = Member(("object",), members=dict.fromkeys(body, Member(("string",), required=True)))
    guards = Members(accepted), new_name(old, new.pointer, _reply(background, old.type, taken))
    for sorts in (False, True):
        yield replace(operation, guards=guards, effects=(respelling(old, new, sorts),))


def _is_in_use(background: Background, used: UsedValue, value: Expression, exchange: Exchange) -> bool | None:
    """None if that is not known."""
    context = background.context(exchange)
    with suppress(Stop):
        return bool(used.holders(context, as_text(value.evaluate(context))))
    return None


def _reply(background: Background, type: str, exchanges: list[Exchange]) -> Reply | None:
    cases = [RecordedCall(exchange, background.context(exchange)) for exchange in exchanges]
    try:
        return learn_reply(background.explainer, background.schema.types[type], cases) if cases else None
    except Unexplained:
        return None
