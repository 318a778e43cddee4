"""Routes that only count a collection, or show one value of each of its entities."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import Case
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Expression
from tracetwin.core.route import Route
from tracetwin.core.scene import Stop
from tracetwin.language.aggregates import Results, aggregates_in
from tracetwin.language.inputs import Field
from tracetwin.language.queries.listing import Listing
from tracetwin.language.queries.pages import Paging
from tracetwin.language.views import Keyed, Listed
from tracetwin.learn.structure.forms import shape_of, usable, verbs_of
from tracetwin.learn.synthesis.context import Context
from tracetwin.learn.synthesis.lists.draft import Draft
from tracetwin.learn.synthesis.lists.operations import reproduces
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values import pointers
from tracetwin.values.data import is_scalar


def summaries(context: Context, drafts: list[Draft]) -> Iterator[Operation]:
    """Each takes the arguments of the list that it stands beside."""
    showing = {
        form.route.tool
        for form in context.layout.forms
        if form.many or (form.kind and form.kind.id_field and not form.facet)
    }
    for route in context.layout.routes:
        if route.tool in context.layout.writing or route.tool in showing:
            continue
        exchanges = usable(context.layout.recorded(route))
        exchanges = [exchange for exchange in exchanges if exchange.ordinal not in context.history.overlapped]
        for draft in drafts if exchanges else ():
            if _stands_beside(route, draft) and (operation := _summary(context, route, draft, exchanges)):
                yield operation
                break


def _stands_beside(route: Route, draft: Draft) -> bool:
    shape, other = shape_of(route.template), draft.forms[0]
    beside = shape[:-1] == other.shape or (shape[:-1] == other.shape[:-1] and other.route.method == "POST")
    return beside and route.parameters == other.route.parameters and route.method == other.route.method


def _summary(context: Context, route: Route, draft: Draft, exchanges: list[Exchange]) -> Operation | None:
    filters = tuple(parameter for parameter in draft.listing.parameters if parameter.aspect == "rows")
    counts = "count" in verbs_of(route)
    listing = replace(
        draft.listing, parameters=filters, required=(), conventions=None, paging=Paging(), no_match=None
    )
    if counts:
        listing = replace(listing, ordering=None, heads=tuple(head for head in listing.heads if head.unseen))
    cases = list(_cases(context, listing, exchanges))
    for slots in ([{}] if counts else _values_shown(draft, cases)) if cases else ():
        try:
            reply = learn_reply(context.explainer, draft.type, cases, slots)
        except Unexplained:
            continue
        if (
            slots
            or any(
                Results() in total.rows or Results(matching=False) in total.rows
                for total in aggregates_in(reply)
            )
        ) and reproduces(reply, cases):
            return Operation(route.tool, "list", draft.type.name, listing, reply)
    return None


def _cases(context: Context, listing: Listing, exchanges: list[Exchange]) -> Iterator[Case]:
    for exchange in exchanges:
        scene = context.scene(exchange)
        try:
            next(listing.locate(scene))
        except Stop:
            continue
        yield Case(exchange, scene)


def _values_shown(draft: Draft, cases: list[Case]) -> Iterator[dict[str, Expression]]:
    """Where an answer may hold one field of each entity: as an array, or in a map by id."""
    fullest = max(cases, key=lambda case: len(case.scene.rows))
    scene, id = fullest.scene, pointers.child("", draft.type.id_field or "")
    for at, value in pointers.walk(fullest.exchange.answer.body, arrays=False):
        if not isinstance(value, list | dict) or not 1 < len(value) == len(scene.rows):
            continue
        first = next(iter(value.values() if isinstance(value, dict) else value))
        for pointer in draft.fields if is_scalar(first) else ():
            if scene.value(scene.rows[0], pointer) == first:
                listed = Listed(Field(pointer))
                yield {at: listed if isinstance(value, list) else Keyed(id, listed)}
