"""Deletes that name their targets by the parameters of the list at the same path."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Address, members_read
from tracetwin.language.effects import Remove
from tracetwin.language.guards.choice import named_query
from tracetwin.language.guards.members import Member, Members
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.replies import reply_to
from tracetwin.values.data import ABSENT


def filtered_deletes(background: Background, operations: Sequence[Operation]) -> Iterator[Operation]:
    """Each match goes as it would in the type's own delete, with what that does to those that refer to it."""
    routes, last_first = background.layout.routes, operations[::-1]
    lists = {operation.tool: operation for operation in last_first if operation.kind == "list"}
    singles = {
        operation.type: operation
        for operation in last_first
        if operation.kind == "delete" and not members_read(operation.address)
    }
    by_template = {route.template: lists[route.tool] for route in routes if route.tool in lists}
    for route in (route for route in routes if route.method == "DELETE" and route.template in by_template):
        listing = by_template[route.template]
        address, single = listing.address.for_a_write(), singles.get(listing.type)
        calls = [exchange for exchange in background.layout.recorded(route) if exchange.succeeded]
        by_query = all(exchange.call.query and exchange.call.body is ABSENT for exchange in calls)
        if not by_query or (single is None and background.schema.references_to(listing.type)):
            continue
        type = background.schema.types[listing.type]
        if reply := reply_to(background, type, _cases(background, address, calls)):
            names = tuple(dict.fromkeys(name for exchange in calls for name, _ in exchange.call.query))
            effects = (
                tuple(rule for rule in single.effects if not rule.assignments()) if single else (Remove(),)
            )
            when, guards = (named_query(names), Members(Member(("absent",)))), single.guards if single else ()
            yield Operation(route.tool, "delete", type.name, address, reply, when, guards, effects, bulk=True)


def _cases(background: Background, address: Address, calls: list[Exchange]) -> list[RecordedCall]:
    """The calls whose filters the list understands."""
    cases = []
    for exchange in calls:
        context = background.context(exchange)
        with suppress(Stop):
            context.rows = [context.row for _ in address.locate(context) if context.row]
            cases.append(RecordedCall(exchange, context))
    return cases
