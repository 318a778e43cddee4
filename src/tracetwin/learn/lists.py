"""Operations that list a collection, and what they show of which rows there are."""

from dataclasses import replace

from tracetwin.core.conditions import Condition, Coverage
from tracetwin.core.evidence import Case
from tracetwin.core.operation import Operation
from tracetwin.core.scene import Page
from tracetwin.core.schema import Schema
from tracetwin.core.state import Row
from tracetwin.learn.context import Context
from tracetwin.learn.forms import Form
from tracetwin.learn.replies import Unexplained, learn_reply
from tracetwin.rules.addresses.one import bound_values
from tracetwin.rules.guards.query import SameBody, SameQuery
from tracetwin.rules.order.order import Order
from tracetwin.rules.queries.listing import Listing
from tracetwin.values import pointers
from tracetwin.values.data import is_empty, is_scalar


def learn_lists(context: Context) -> tuple[list[Operation], Schema]:
    """The operations, and the schema with each type's coverage."""
    operations = []
    listed: dict[str, list[tuple[Condition, ...]]] = {name: [] for name in context.schema.types}
    for form in context.layout.forms:
        if form.many and not form.writes and (cases := _whole_lists(context, form)):
            type = context.type_of(form)
            for case in cases:
                values = bound_values(form.bindings, case.scene)
                listed[type.name].append(
                    tuple(Condition(at, "in", (v,)) for at, v in zip(form.bindings, values, strict=True))
                )
            order = next((each for each in _orders(cases[0].scene.rows) if _reproduces(each, cases)), None)
            try:
                reply = learn_reply(context.explainer, type, cases, context.slots(form))
            except Unexplained:
                continue
            if order:
                address = Listing(type.name, form.bindings, context.parents(form.route), order)
                when = (SameQuery(form.projection), SameBody(cases[0].scene.body))
                operations.append(Operation(form.route.tool, "list", type.name, address, reply, when))
    types = {
        name: replace(type, coverage=_coverage(context, name, listed[name]))
        for name, type in context.schema.types.items()
    }
    return operations, replace(context.schema, types=types)


def _whole_lists(context: Context, form: Form) -> list[Case]:
    cases = []
    for exchange in form.exchanges:
        if (
            exchange.call.query == form.projection
            and is_empty(exchange.call.body)
            and exchange.ordinal not in context.history.overlapped
        ):
            scene = context.scene(exchange)
            table = scene.state.tables[context.type_of(form).name]
            scene.rows = [
                table.rows[each.key]
                for each in context.history.sightings.get(exchange.ordinal, ())
                if each.key in table.rows
            ]
            scene.page = Page(len(scene.rows))
            cases.append(Case(exchange, scene))
    return cases


def _orders(rows: list[Row]) -> list[Order]:
    cells = [cell for cell, value in (rows[0].cells.items() if rows else ()) if is_scalar(value)]
    by_field = [
        Order(pointers.child("", cell), falling, falling) for cell in cells for falling in (False, True)
    ]
    return [Order(), Order(newest_first=True), *by_field]


def _reproduces(order: Order, cases: list[Case]) -> bool:
    return all(order.sort(case.scene, case.scene.rows) == case.scene.rows for case in cases)


def _coverage(context: Context, type: str, listed: list[tuple[Condition, ...]]) -> Coverage:
    coverage = Coverage(tuple(dict.fromkeys(listed)))
    for reference in context.schema.references_from(type):
        if reference.by_path:
            parents = context.history.before[0].tables[reference.target]
            first = tuple(
                values for row in parents for values in row.addresses(reference.target_pointers) if values
            )
            return replace(coverage, parent_scope=reference.pointers, first_parents=first)
    return coverage
