"""Deletes that name their targets by the parameters of the list at the same path."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from tracetwin.core.evidence import Case
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation, Reply
from tracetwin.core.route import Route
from tracetwin.core.scene import Stop
from tracetwin.language.effects import Assign, Remove
from tracetwin.language.guards.members import Member, Members
from tracetwin.language.guards.query import NamedQuery
from tracetwin.learn.synthesis.context import Context
from tracetwin.learn.synthesis.lists import selecting
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values.data import ABSENT


def filtered_deletes(context: Context, operations: Sequence[Operation]) -> Iterator[Operation]:
    lists = {operation.tool: operation for operation in reversed(operations) if operation.kind == "list"}
    by_template = {
        route.template: lists[route.tool] for route in context.layout.routes if route.tool in lists
    }
    for route in context.layout.routes:
        calls = [exchange for exchange in context.layout.recorded(route) if exchange.succeeded]
        by_query = all(exchange.call.query and exchange.call.body is ABSENT for exchange in calls)
        if route.method == "DELETE" and calls and by_query and route.template in by_template:
            with suppress(Stop, Unexplained):
                draft = _draft(context, route, calls, by_template[route.template], operations)
                yield replace(draft, reply=_reply(context, calls, draft))


def _draft(
    context: Context, route: Route, calls: list[Exchange], listing: Operation, operations: Sequence[Operation]
) -> Operation:
    """Each match goes as it would in the type's own delete, with what that does to those that refer to it."""
    single = next(
        (
            operation
            for operation in operations
            if (operation.kind, operation.type) == ("delete", listing.type)
        ),
        None,
    )
    if single is None and context.schema.references_to(listing.type):
        raise Unexplained("", [])
    effects = (
        [effect for effect in single.effects if not isinstance(effect, Assign)] if single else [Remove()]
    )
    guards = [guard for guard in single.guards if not isinstance(guard, Members)] if single else []
    names = tuple(dict.fromkeys(name for exchange in calls for name, _ in exchange.call.query))
    return Operation(
        route.tool,
        "delete",
        listing.type,
        selecting(context, listing),
        listing.reply,
        when=(NamedQuery(names), Members(Member(("absent",)))),
        guards=tuple(guards),
        effects=tuple(effects),
        bulk=True,
    )


def _reply(context: Context, calls: list[Exchange], draft: Operation) -> Reply:
    cases = [Case(exchange, context.scene(exchange)) for exchange in calls]
    for scene in (case.scene for case in cases):
        scene.rows = [scene.row for _ in draft.address.locate(scene) if scene.row]
    return learn_reply(context.explainer, context.schema.types[draft.type], cases)
