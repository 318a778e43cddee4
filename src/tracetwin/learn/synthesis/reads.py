"""Operations that read one entity or a document."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Call, Exchange
from tracetwin.core.operation import Operation, Reply
from tracetwin.core.parts import Guard, members_read, parts_of
from tracetwin.language.cases import unless_empty
from tracetwin.language.effects import Assign
from tracetwin.language.guards.choice import SameQuery, same_body, undisturbed, with_arguments
from tracetwin.language.guards.rejects import Constraint, Constraints
from tracetwin.language.included import INCLUDE
from tracetwin.language.inputs import Constant, Field
from tracetwin.language.predicates import Is, Subject
from tracetwin.language.views import Composite
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.dependencies import untested_dependencies
from tracetwin.learn.synthesis.replies import Unexplained, learn_reply
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, grouped
from tracetwin.values.text import Query, by_name


def learn_reads(background: Background, variant: Variant) -> Iterator[Operation]:
    type, address = background.type_of(variant), background.one(variant)
    guards: tuple[Guard, ...] = ()
    if (variant.facet or type.id_field is None) and (types := untested_dependencies(background, variant)):
        guards = (undisturbed(types),)
    assert variant.resource
    if presence := background.observation.views[variant.resource].presence.get(variant.facet or ""):
        guards += (_has_facet(presence, _reply_when_lacking(background, variant)),)
    marks = background.observation.views[variant.resource].marks.get(variant)
    effects = (Assign({cell: Constant(value) for cell, value in marks.items()}),) if marks else ()
    showing = [exchange for exchange in variant.exchanges if exchange.ordinal in background.history.sightings]
    for query, exchanges in by_query(
        variant, showing, free=(INCLUDE,) if background.includes(variant) and not variant.projection else ()
    ).items():
        when: tuple[Guard, ...] = (query,)
        if query.free and any(
            other.many and other.route is variant.route for other in background.layout.variants
        ):
            when += (with_arguments(query.free),)
        if (body := exchanges[0].call.body) is not ABSENT:
            call_id = ["/id"] if "body:method" in variant.route.selector else []
            when += (same_body(body, (*members_read(variant.bindings), *call_id)),)
        try:
            reply = _reply(background, variant, exchanges)
        except Unexplained:
            continue
        kind = "item" if type.id_field else "document"
        yield Operation(variant.route.tool, kind, type.name, address, reply, when, guards, effects)


def _reply(background: Background, variant: Variant, exchanges: list[Exchange]) -> Reply:
    """A list of links may have other members around it when it is empty."""

    def learned(calls: list[Exchange]) -> Reply:
        cases, slots = _cases(background, calls), background.slots(variant)
        return learn_reply(background.explainer, background.type_of(variant), cases, slots)

    by_emptiness = grouped(exchanges, lambda call: not pointers.get(call.answer.body, variant.facet_at))
    outlines = {frozenset(calls[0].answer.body) for calls in by_emptiness.values() if variant.links_at}
    if not variant.facet or len(outlines) < 2:
        return learned(exchanges)
    filled, empty = learned(by_emptiness[False]), learned(by_emptiness[True])
    links = Field(pointers.child("", variant.facet))
    return replace(filled, body=unless_empty(links, filled.body, empty.body))


def _has_facet(cell: str, missing: Reply | None) -> Guard:
    """A route below an entity may find nothing, though the entity is there. The cell says which it is."""
    subject = Subject("before", pointers.child("", cell))
    lacks = Constraint(Is(subject, "one of", [False]), "known", 404, missing, code="missing-entity")
    return Constraints((lacks, Constraint(Is(subject, "missing"), code="unknown-value")), answers=True)


def _reply_when_lacking(background: Background, variant: Variant) -> Reply | None:
    recorded = background.layout.recorded(variant.route)
    lacking = [
        read for read in recorded if not read.answer.ok and read.ordinal in background.history.sightings
    ]
    try:
        return (
            learn_reply(background.explainer, background.type_of(variant), _cases(background, lacking))
            if lacking
            else None
        )
    except Unexplained:
        return None


def with_parts(background: Background, reads: list[Operation], lists: list[Operation]) -> Iterator[Operation]:
    """The reads, with those members of each document that other routes show."""
    layout, operations = background.layout, {read.tool: read for read in reversed([*lists, *reads])}
    composites = {variant.route.tool: variant for variant in layout.variants if variant.packing.parts}
    for read in reads:
        if (variant := composites.get(read.tool)) is None:
            yield read
            continue
        parts = {
            name: (part.address, part.reply.body)
            for name in variant.packing.parts
            for route in layout.routes_at((*variant.shape, name))
            if (part := operations.get(route.tool))
        }
        if len(parts) == len(variant.packing.parts):
            yield replace(read, reply=replace(read.reply, body=Composite(read.reply.body, parts)))


def by_query(
    variant: Variant,
    exchanges: list[Exchange],
    locks: tuple[str, ...] = (),
    free: tuple[str, ...] = (),
    stored: tuple[str, ...] = (),
) -> dict[SameQuery, list[Exchange]]:
    """The calls by their query, apart from the values that name the entity, are locks or are stored."""
    arguments = filter(None, (part.argument() for part in parts_of(variant.bindings)))
    free += tuple(argument.name for argument in arguments if argument.place == "query")
    groups: dict[SameQuery, list[Exchange]] = {}
    for exchange in exchanges:
        sent = tuple(name for name in stored if name in dict(exchange.call.query) and name not in free)
        query = SameQuery(_pinned(exchange.call, (*free, *locks, *sent)), free, locks=locks, stored=sent)
        groups.setdefault(query, []).append(exchange)
    return groups


def _pinned(call: Call, free: tuple[str, ...]) -> Query:
    return by_name(pair for pair in call.query if pair[0] not in free)


def _cases(background: Background, exchanges: list[Exchange]) -> list[RecordedCall]:
    cases = []
    for exchange in exchanges:
        context, sighting = background.context(exchange), background.history.sightings[exchange.ordinal][0]
        context.row = context.state.row(sighting.type, sighting.key)
        context.rows = [context.row] if context.row else []
        cases.append(RecordedCall(exchange, context))
    return cases
