"""Routes that only count a collection, or show one value of each of its entities."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Expression, rows_read
from tracetwin.core.route import Route
from tracetwin.language.inputs import Field
from tracetwin.language.lists.pages import Paging
from tracetwin.language.rows import Results
from tracetwin.language.views import Listed, keyed
from tracetwin.learn.structure.variants import shape_of, usable, verbs_of
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.draft import Draft
from tracetwin.learn.synthesis.lists.operations import played, reproduces
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values import pointers
from tracetwin.values.data import is_scalar
from tracetwin.values.text import stems


def summaries(background: Background, drafts: list[Draft]) -> Iterator[Operation]:
    """Each takes the arguments of the list that it stands beside."""
    showing = {
        variant.route.tool
        for variant in background.layout.variants
        if variant.many or (variant.resource and variant.resource.id_field and not variant.facet)
    }
    for route in background.layout.routes:
        if route.tool in background.layout.writing or route.tool in showing:
            continue
        exchanges = usable(background.layout.recorded(route))
        exchanges = [
            exchange for exchange in exchanges if exchange.ordinal not in background.history.overlapped
        ]
        beside = [draft for draft in drafts if exchanges and _stands_beside(route, draft)]
        # Where all lie on one path, two types may have as many rows by chance.
        named = [draft for draft in beside if stems(draft.type.name) & stems(" ".join(verbs_of(route)))]
        for draft in named or beside:
            if operation := _summary(background, route, draft, exchanges):
                yield operation
                break


def _stands_beside(route: Route, draft: Draft) -> bool:
    shape, other = shape_of(route.template), draft.variants[0]
    beside = shape[:-1] == other.shape or (shape[:-1] == other.shape[:-1] and other.route.method == "POST")
    return beside and route.parameters == other.route.parameters and route.method == other.route.method


def _summary(
    background: Background, route: Route, draft: Draft, exchanges: list[Exchange]
) -> Operation | None:
    filters = tuple(parameter for parameter in draft.listing.parameters if parameter.aspect == "rows")
    counts = "count" in verbs_of(route)
    listing = replace(
        draft.listing, parameters=filters, required=(), conventions=None, paging=Paging(), no_match=None
    )
    if counts:
        listing = replace(listing, ordering=None, heads=tuple(head for head in listing.heads if head.unseen))
    cases = played(background, listing, exchanges)
    for slots in ([{}] if counts else _values_shown(draft, cases)) if cases else ():
        try:
            reply = learn_reply(background.explainer, draft.type, cases, slots)
        except Unexplained:
            continue
        counted = set(rows_read(reply))
        if (slots or counted & {Results(), Results(matching=False)}) and reproduces(reply, cases):
            return Operation(route.tool, "list", draft.type.name, listing, reply)
    return None


def _values_shown(draft: Draft, cases: list[RecordedCall]) -> Iterator[dict[str, Expression]]:
    """Where an answer may hold one field of each entity: as an array, or in a map by id."""
    fullest = max(cases, key=lambda case: len(case.context.rows))
    context, id = fullest.context, pointers.child("", draft.type.id_field or "")
    for at, value in pointers.walk(fullest.exchange.answer.body, arrays=False):
        if not isinstance(value, list | dict) or not 1 < len(value) == len(context.rows):
            continue
        first = next(iter(value.values() if isinstance(value, dict) else value))
        for pointer in draft.fields if is_scalar(first) else ():
            if context.value(context.rows[0], pointer) == first:
                listed = Listed(Field(pointer))
                yield {at: listed if isinstance(value, list) else keyed(id, listed)}
