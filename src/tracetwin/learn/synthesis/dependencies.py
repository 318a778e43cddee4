"""Which types an answer may depend on, where no rule says."""

from tracetwin.core.evidence import History
from tracetwin.core.messages import Exchange
from tracetwin.core.route import Route
from tracetwin.core.schema import is_field
from tracetwin.learn import lexicon
from tracetwin.learn.structure.variants import Variant, shape_of
from tracetwin.learn.synthesis.background import Background
from tracetwin.twin.model import Recording
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, equal, is_integer
from tracetwin.values.text import stems

_ANY = ""  # the type of a write whose aim is not known


def recordings(background: Background) -> tuple[Recording, ...]:
    """The reads that show the initial state: no earlier write can have changed their answers."""
    history, layout = background.history, background.layout
    variants = {variant.route.tool: variant for variant in layout.variants if variant.resource}
    first_written: dict[str, int] = {}
    for ordinal in reversed(history.writes):
        if history.exchanges[ordinal].answer.status < 500:
            first_written |= dict.fromkeys(
                [target.type for target in history.targets[ordinal]] or [_ANY], ordinal
            )
    end = history.starts[1] if len(history.starts) > 1 else len(history.exchanges)
    kept, texts = [], _texts(background)
    for route in layout.routes:
        shown = (
            _with_neighbours(background, background.type_of(variants[route.tool]).name)
            if route.tool in variants
            else set()
        )
        reads = () if route.tool in layout.writing else layout.recorded(route)
        success = next((exchange.answer.body for exchange in reads if exchange.succeeded), UNKNOWN)
        of_a_success = _suggested(background, route, success, texts)
        for exchange in reads:
            types = shown | {place.resource.name for place in layout.places_along(shape_of(route.template))}
            if route.tool not in variants or not variants[route.tool].many:
                types |= _suggested(background, route, exchange.answer.body, texts)
                if not exchange.succeeded:  # an error shows no entity, but rests on what a success would show
                    types |= of_a_success
            untouched = all(first_written.get(name, end) > exchange.ordinal for name in (*types, _ANY))
            if untouched or (not types and exchange.ordinal >= end):
                kept.append(Recording(exchange.ordinal, tuple(sorted(types))))
    return tuple(sorted(kept, key=lambda recording: recording.ordinal))


def untested_dependencies(background: Background, variant: Variant) -> tuple[str, ...]:
    """The types that a document seems to sum up, and that were never written between two reads of it."""
    type, history = background.type_of(variant), background.history
    if variant.facet and is_field(variant.facet):
        return ()
    if variant.facet in type.formulas or any(
        t.type == type.name and not variant.facet for ts in history.targets.values() for t in ts
    ):
        return ()
    body = variant.exchanges[0].answer.body
    for shown in () if variant.facet else variant.objects(variant.exchanges[0])[:1]:
        body = {name: value for name, value in shown.items() if name not in type.formulas}
        if not body:
            return ()
    suggested = _suggested(background, variant.route, body, _texts(background))
    return tuple(sorted(suggested - _tested(history, variant) - {type.name}))


def _tested(history: History, variant: Variant) -> set[str]:
    """The types that were written between like reads that agree, and never between two that differ."""
    written: dict[bool, set[str]] = {True: set(), False: set()}
    latest: dict[str, Exchange] = {}
    for exchange in variant.exchanges:
        if earlier := latest.get(exchange.call.target):
            between = history.writes_between(earlier.ordinal, exchange.ordinal)
            agree = equal(earlier.answer.body, exchange.answer.body)
            written[agree].update(target.type for n in between for target in history.targets[n])
        latest[exchange.call.target] = exchange
    return written[True] - written[False]


def _texts(background: Background) -> dict[str, set[str]]:
    """Of each type of entity, the texts that its rows hold, if they are too long to recur by chance."""
    return {
        type.name: {
            value
            for row in background.history.rows[type.name][:500]
            for cell, value in row.cells.items()
            if isinstance(value, str) and len(value) > (3 if cell == type.id_field else 5)
        }
        for type in background.schema.types.values()
        if type.id_field
    }


def _suggested(background: Background, route: Route, body: Json, texts: dict[str, set[str]]) -> set[str]:
    if body is UNKNOWN:
        return set()
    leaves = list(pointers.leaves(body))
    shown = {value for _, value in leaves if isinstance(value, str)}
    named = stems(
        " ".join(
            [
                *shape_of(route.template)[-2:],
                *(at for at, value in leaves if is_integer(value) or value == []),
            ]
        )
    )
    if not lexicon.SUMMARY.isdisjoint(stems(route.template)):
        # `/projects/7/statistics` sums up what lies under a project, and not the projects.
        about = stems(route.template.rpartition("}")[2])
        specific = {name for name in texts if not stems(name).isdisjoint(about)}
        return specific or set(texts)
    return {name for name in texts if not named.isdisjoint(stems(name)) or not shown.isdisjoint(texts[name])}


def _with_neighbours(background: Background, type: str) -> set[str]:
    """A type, and those that its formulas may read."""
    schema = background.schema
    if not schema.types[type].formulas:
        return {type}
    if schema.types[type].id_field is None:
        return set(schema.types)
    return {
        type,
        *(reference.target for reference in schema.references_from(type)),
        *(reference.type for reference in schema.references_to(type)),
    }
