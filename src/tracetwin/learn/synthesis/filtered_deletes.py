"""Deletes that name their targets by the parameters of the list at the same path."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation, Reply
from tracetwin.core.parts import members_read
from tracetwin.core.route import Route
from tracetwin.language.effects import Remove
from tracetwin.language.guards.choice import named_query
from tracetwin.language.guards.members import Member, Members
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values.data import ABSENT


def filtered_deletes(background: Background, operations: Sequence[Operation]) -> Iterator[Operation]:
    lists = {operation.tool: operation for operation in reversed(operations) if operation.kind == "list"}
    by_template = {
        route.template: lists[route.tool] for route in background.layout.routes if route.tool in lists
    }
    for route in background.layout.routes:
        calls = [exchange for exchange in background.layout.recorded(route) if exchange.succeeded]
        by_query = all(exchange.call.query and exchange.call.body is ABSENT for exchange in calls)
        if route.method == "DELETE" and calls and by_query and route.template in by_template:
            with suppress(Unexplained):
                draft = _draft(background, route, calls, by_template[route.template], operations)
                yield replace(draft, reply=_reply(background, calls, draft))


def _draft(
    background: Background,
    route: Route,
    calls: list[Exchange],
    listing: Operation,
    operations: Sequence[Operation],
) -> Operation:
    """Each match goes as it would in the type's own delete, with what that does to those that refer to it."""
    deletes = (other for other in operations if (other.kind, other.type) == ("delete", listing.type))
    single = next((delete for delete in deletes if not members_read(delete.address)), None)
    if single is None and background.schema.references_to(listing.type):
        raise Unexplained("", [])
    effects = [effect for effect in single.effects if not effect.assignments()] if single else [Remove()]
    names = tuple(dict.fromkeys(name for exchange in calls for name, _ in exchange.call.query))
    return Operation(
        route.tool,
        "delete",
        listing.type,
        listing.address.for_a_write(),
        listing.reply,
        when=(named_query(names), Members(Member(("absent",)))),
        guards=single.guards if single else (),
        effects=tuple(effects),
        bulk=True,
    )


def _reply(background: Background, calls: list[Exchange], draft: Operation) -> Reply:
    """From the calls whose filters the list understands."""
    cases = []
    for exchange in calls:
        context = background.context(exchange)
        with suppress(Stop):
            context.rows = [context.row for _ in draft.address.locate(context) if context.row]
            cases.append(RecordedCall(exchange, context))
    if not cases:
        raise Unexplained("", [])
    return learn_reply(background.explainer, background.schema.types[draft.type], cases)
