"""From a list to its operations: one for each of its replies, and one for a route that only counts it."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.messages import Call
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Guard, rows_read
from tracetwin.core.route import Route
from tracetwin.language.guards.choice import SameQuery, with_arguments
from tracetwin.language.lists.arguments import arguments_of
from tracetwin.language.lists.reading import Parameter
from tracetwin.language.rows import Results
from tracetwin.learn import lexicon
from tracetwin.learn.structure.variants import Variant, shape_of, usable, verbs_of
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.draft import NO_EFFECT, Draft
from tracetwin.learn.synthesis.lists.replies import (
    cases_of,
    constants_in,
    extras,
    played,
    reply_to,
    reproduces,
    samples_like,
)
from tracetwin.values.data import Json, is_integer
from tracetwin.values.text import Query, stems


def operations_of(background: Background, draft: Draft) -> Iterator[Operation]:
    """One for each way in which the route shows its entities, the usual one last."""
    (usual, *others), listing = draft.variants, draft.listing
    # A parameter that changes the answer's members must not pass as one that changes nothing.
    queries = [extras(draft), *(_projection(draft, variant) for variant in draft.variants)]
    changing = {name for query in queries for name, _ in query}

    def operation(variant: Variant, query: Query, extra: Query = (), *when: Guard) -> Iterator[Operation]:
        asked = arguments_of(Call("GET", "", query), listing.compound)
        own = (Parameter(name, (NO_EFFECT,), (texts,)) for name, texts in asked.items())
        kept = (taken for taken in listing.parameters if taken.name not in changing or taken.role == "fields")
        address, reply = replace(listing, parameters=(*own, *kept)), draft.reply
        if variant is not usual or extra:
            cases = cases_of(background, draft, variant, extra)
            reply = reply_to(background, draft.type, cases, background.slots(variant))
        if reply:
            when += (SameQuery(query, exact=False),) if query else ()
            yield Operation(usual.route.tool, "list", draft.type.name, address, reply, when)

    # Some arguments put the list in another envelope, and count only there.
    usually_sent = {name for sample in samples_like(draft, usual) for name in sample.arguments}
    for variant in (other for other in others if other.pointer != usual.pointer and not other.projection):
        sent = [sample.arguments.keys() - usually_sent for sample in samples_like(draft, variant)]
        if sent and (switches := set.intersection(*sent)):
            yield from operation(variant, (), (), with_arguments(tuple(sorted(switches))))
        changing.update(*sent, {taken.name for taken in listing.parameters if taken.pages} - usually_sent)
    for extra in extras(draft):
        yield from operation(usual, (*usual.projection, extra), (extra,))
    for variant in reversed(draft.variants):
        if (query := _projection(draft, variant)) or variant is usual:
            yield from operation(variant, query)


def counts(background: Background, drafts: list[Draft]) -> Iterator[Operation]:
    """A route such as `/books/count` takes the filters of the list that it stands beside."""
    layout, overlapped = background.layout, background.history.overlapped
    reads = (route for route in layout.routes if route.tool not in layout.writing)
    for route in (route for route in reads if "count" in verbs_of(route)):
        calls = [call for call in usable(layout.recorded(route)) if call.ordinal not in overlapped]
        beside = [draft for draft in drafts if _stands_beside(route, draft.variants[0])]
        # Where all lie on one path, two types may have as many rows by chance.
        named = [draft for draft in beside if stems(draft.type.name) & stems(" ".join(verbs_of(route)))]
        for draft in named or beside:
            filters = tuple(taken for taken in draft.listing.parameters if taken.role == "filter")
            heads = tuple(head for head in draft.listing.heads if head.unseen)
            listing = replace(draft.listing, ordering=None, parameters=filters, heads=heads)
            listing = replace(listing, required=(), conventions=None)
            reply = reply_to(background, draft.type, cases := played(background, listing, calls))
            counted = set(rows_read(reply))
            is_a_count = reply and counted & {Results(), Results(matching=False)} and reproduces(reply, cases)
            if reply and is_a_count and not any(map(_may_count, constants_in(reply))):
                yield Operation(route.tool, "list", draft.type.name, listing, reply)
                break


def _may_count(constant: tuple[str, Json]) -> bool:
    """Another number beside a count more likely counts something too than never changes."""
    return is_integer(constant[1]) and not lexicon.has_word(constant[0], lexicon.ERROR_CODE)


def _stands_beside(route: Route, listing: Variant) -> bool:
    above = shape_of(route.template)[:-1]
    beside = above == listing.shape or (above == listing.shape[:-1] and route.method == "POST")
    is_alike = (route.parameters, route.method) == (listing.route.parameters, listing.route.method)
    return beside and is_alike and route is not listing.route


def _projection(draft: Draft, variant: Variant) -> Query:
    """The arguments that ask for a variant's fields, unless a selection among them accounts for those."""
    asked = arguments_of(Call("GET", "", variant.projection), draft.listing.compound)
    taking = (draft.listing.parameter(name, texts) for name, texts in asked.items())
    if any(parameter and parameter.role == "fields" for parameter in taking):
        return ()
    return tuple(pair for pair in variant.projection if pair[0] not in draft.proved) or variant.projection
