"""Writes aimed at a value that entities share, where a read lists the values in use."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import Case
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation, Reply
from tracetwin.core.parts import parts_of
from tracetwin.core.route import Route
from tracetwin.core.scene import Stop
from tracetwin.gate.findings import Finding
from tracetwin.learn.context import Context
from tracetwin.learn.replies import Unexplained, learn_reply
from tracetwin.rules.fields.inputs import PathValue, Sent
from tracetwin.rules.guards.members import Member, Members
from tracetwin.rules.guards.query import SameQuery
from tracetwin.rules.relations.in_use import InUse
from tracetwin.rules.relations.respell import Respell, UsedValue
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, equal


def used_value_findings(context: Context) -> Iterator[Finding]:
    """An operation for each such route, with the reads that confirm it."""
    formulas = [type.formulas for type in context.schema.types.values()]
    arrays = dict.fromkeys(
        (part.type, pointers.head(part.pointer))
        for part in parts_of(formulas)
        if isinstance(part, InUse) and part.pointer.endswith("/*")
    )
    for route in context.layout.routes if arrays else ():
        calls = [each for each in context.layout.recorded(route) if each.answer.ok]
        # A write that is aimed at no entity has an empty list of targets, and a read has none.
        if (
            len(route.parameters) != 1
            or not calls
            or any(context.history.targets.get(n.ordinal) != [] for n in calls)
        ):
            continue
        for effect in (each for type, cell in arrays for each in _guesses(route, calls[0], type, cell)):
            if (confirmed_by := _confirmations(context, effect, calls)) and (
                operation := _operation(context, route, effect, calls)
            ):
                yield Finding(operation, [each.ordinal for each in calls], [], True, confirmed_by)
                break


def _guesses(route: Route, first: Exchange, type: str, cell: str) -> Iterator[Respell]:
    old, body = UsedValue(type, cell, PathValue(route.parameters[0])), first.call.body
    if body is ABSENT:
        yield Respell(old, None)
    elif isinstance(body, dict) and len(body) == 1:
        for sorts in (False, True):
            yield Respell(old, Sent(pointers.child("", next(iter(body)))), sorts)


def _confirmations(context: Context, effect: Respell, calls: list[Exchange]) -> list[int]:
    """The reads that show the effect. None at all if one before the next write shows something else."""
    history, cell, reads = context.history, effect.old.cell, []
    for exchange in calls:
        scene = context.scene(exchange)
        try:
            next(effect.old.locate(scene))
            effect.apply(scene)
        except Stop:
            return []
        changed = {row.key for row in scene.touched}
        later_writes = history.writes_between(exchange.ordinal, len(history.exchanges))
        for ordinal in range(exchange.ordinal + 1, min(later_writes, default=len(history.exchanges))):
            for sighting in history.sightings.get(ordinal, ()):
                row = scene.state.row(effect.old.type, sighting.key)
                if row and cell in sighting.cells:
                    if not equal(sighting.cells[cell], row.cells.get(cell)):
                        return []
                    reads += [ordinal] if row.key in changed else []
    return sorted(set(reads))


def _operation(context: Context, route: Route, effect: Respell, calls: list[Exchange]) -> Operation | None:
    def reply_of(exchanges: list[Exchange]) -> Reply | None:
        cases = [Case(each, context.scene(each)) for each in exchanges]
        try:
            return (
                learn_reply(context.explainer, context.schema.types[effect.old.type], cases)
                if cases
                else None
            )
        except Unexplained:
            return None

    missing, taken = [], []
    for exchange in context.layout.recorded(route):
        if 400 <= exchange.answer.status < 500:
            scene = context.scene(exchange)
            new = effect.new.evaluate(scene) if effect.new else None
            try:
                if not effect.old.holders(scene, effect.old.source.evaluate(scene)):
                    missing.append(exchange)
                elif isinstance(new, str) and effect.old.holders(scene, new):
                    taken.append(exchange)
            except Stop:
                continue
    if (reply := reply_of(calls)) is None:
        return None
    address = replace(effect.old, missing=reply_of(missing))
    body = calls[0].call.body
    accepted = (
        Member(("absent",))
        if body is ABSENT
        else Member(("object",), members=dict.fromkeys(body, Member(("string",), required=True)))
    )
    return Operation(
        route.tool,
        "update",
        address.type,
        address,
        reply,
        when=(SameQuery(calls[0].call.query),),
        guards=(Members(accepted),),
        effects=(replace(effect, taken=reply_of(taken)),),
    )
