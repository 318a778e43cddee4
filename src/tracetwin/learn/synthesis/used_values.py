"""Writes aimed at a value that entities share, where a read lists the values in use."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation, Reply
from tracetwin.core.route import Route
from tracetwin.language.aggregates import arrays_in_use
from tracetwin.language.guards.choice import SameQuery
from tracetwin.language.guards.members import Member, Members
from tracetwin.language.inputs import PathValue, Sent
from tracetwin.language.used_values import Respell, UsedValue
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT


def used_value_operations(background: Background) -> Iterator[Operation]:
    """The rivals for each such route, the likeliest first."""
    arrays = arrays_in_use(background.schema)
    for route in background.layout.routes if arrays else ():
        calls = [exchange for exchange in background.layout.recorded(route) if exchange.succeeded]
        # A write that is aimed at no entity has an empty list of targets, and a read has none.
        unaimed = all(background.history.targets.get(call.ordinal) == [] for call in calls)
        if not (calls and unaimed and len(route.parameters) == 1):
            continue
        for type, cell in arrays:
            for effect in _guesses(route, calls[0], type, cell):
                if _is_in_use(background, effect, calls[0]) and (
                    found := _operation(background, route, effect, calls)
                ):
                    yield found


def _is_in_use(background: Background, effect: Respell, exchange: Exchange) -> bool:
    context = background.context(exchange)
    try:
        return bool(effect.old.holders(context, effect.old.source.evaluate(context)))
    except Stop:
        return False


def _guesses(route: Route, first: Exchange, type: str, cell: str) -> Iterator[Respell]:
    old, body = UsedValue(type, cell, PathValue(route.parameters[0])), first.call.body
    if body is ABSENT:
        yield Respell(old, None)
    elif isinstance(body, dict) and len(body) == 1:
        for sorts in (False, True):
            yield Respell(old, Sent(pointers.child("", next(iter(body)))), sorts)


def _operation(
    background: Background, route: Route, effect: Respell, calls: list[Exchange]
) -> Operation | None:
    type, first = effect.old.type, calls[0].call
    if (reply := _reply(background, type, calls)) is None:
        return None
    missing, taken = _rejections(background, route, effect)
    accepted = Member(("absent",))
    if first.body is not ABSENT:
        accepted = Member(("object",), members=dict.fromkeys(first.body, Member(("string",), required=True)))
    return Operation(
        route.tool,
        "update",
        type,
        replace(effect.old, missing=_reply(background, type, missing)),
        reply,
        when=(SameQuery(first.query),),
        guards=(Members(accepted),),
        effects=(replace(effect, taken=_reply(background, type, taken)),),
    )


def _rejections(
    background: Background, route: Route, effect: Respell
) -> tuple[list[Exchange], list[Exchange]]:
    """The rejected calls that named a value which is not in use, and those whose new name is."""
    missing, taken = [], []
    for exchange in (
        exchange for exchange in background.layout.recorded(route) if 400 <= exchange.answer.status < 500
    ):
        context = background.context(exchange)
        new = effect.new.evaluate(context) if effect.new else None
        with suppress(Stop):
            if not effect.old.holders(context, effect.old.source.evaluate(context)):
                missing.append(exchange)
            elif isinstance(new, str) and effect.old.holders(context, new):
                taken.append(exchange)
    return missing, taken


def _reply(background: Background, type: str, exchanges: list[Exchange]) -> Reply | None:
    cases = [RecordedCall(exchange, background.context(exchange)) for exchange in exchanges]
    try:
        return learn_reply(background.explainer, background.schema.types[type], cases) if cases else None
    except Unexplained:
        return None
