"""From captures to a model."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

from tracetwin.core.messages import Capture, Exchange
from tracetwin.core.operation import Operation
from tracetwin.core.route import Route
from tracetwin.core.schema import EntityType, Schema
from tracetwin.core.state import Row
from tracetwin.gate.findings import Obstacle
from tracetwin.gate.replay import replay
from tracetwin.gate.verdicts import judge
from tracetwin.learn.history.counted_children import with_counted_children
from tracetwin.learn.history.folders import with_listed_folders
from tracetwin.learn.history.observe import Observation, observe
from tracetwin.learn.history.references import find_references
from tracetwin.learn.history.resets import sequences_of
from tracetwin.learn.search import cheapest_structure
from tracetwin.learn.structure.flaws import without_duplicates
from tracetwin.learn.structure.graphql import one_field_each
from tracetwin.learn.synthesis.amending import amended
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.batches import batch_operations, unpack, with_inner_calls
from tracetwin.learn.synthesis.conventions import implied_operations
from tracetwin.learn.synthesis.dependencies import recordings
from tracetwin.learn.synthesis.explain import Explainer
from tracetwin.learn.synthesis.filtered_deletes import filtered_deletes
from tracetwin.learn.synthesis.folders import learn_folders
from tracetwin.learn.synthesis.formulas import learn_formulas, stored
from tracetwin.learn.synthesis.linking import with_other_ends
from tracetwin.learn.synthesis.lists import learn_lists
from tracetwin.learn.synthesis.reads import learn_reads, with_parts
from tracetwin.learn.synthesis.used_values import used_value_operations
from tracetwin.learn.synthesis.writes import WriteLearner
from tracetwin.routes import Router
from tracetwin.twin.model import Model
from tracetwin.values.clocks import SECOND
from tracetwin.values.data import UNKNOWN, is_scalar


def learn(captures: Sequence[Capture]) -> Model:
    """The first capture gives the initial state, and all of them give evidence."""
    captures = [without_duplicates(sequence) for capture in captures for sequence in sequences_of(capture)]
    as_sent = _one_timeline(captures)
    captures = [
        replace(capture, exchanges=tuple(one_field_each(with_inner_calls(capture.exchanges))))
        for capture in captures
    ]
    recorded = _one_timeline(captures)
    starts = tuple(accumulate((len(capture.exchanges) for capture in captures[:-1]), initial=0))

    structure = cheapest_structure(recorded, starts)
    routes, exchanges = structure.layout.routes, structure.layout.exchanges
    batches = {exchange.ordinal for exchange in exchanges if unpack(exchange)}
    background = _background(observe(structure.layout, starts, batches))
    operations, obstacles = _operations(background)
    findings = replay(background.schema, operations, background.history, partial(amended, background.history))
    served, verdicts = judge(routes, background.layout.writing, findings, obstacles, background.history)
    implied = implied_operations(background, served)

    return Model(
        origin=captures[0].origin,
        write_clock=-(-max(exchange.ended for exchange in captures[0].exchanges) // SECOND) * SECOND,
        routes=(*routes, *(route for route, _, _ in implied)),
        schema=background.schema,
        operations=(*served, *(operation for _, operation, _ in implied)),
        verdicts=(*verdicts, *(verdict for _, _, verdict in implied)),
        rows=_initial_rows(background),
        recordings=recordings(background),
        exchanges=tuple(recorded[e.ordinal] if e.call.selection else e for e in exchanges),
        left_out=_summed([capture.left_out for capture in captures]),
        scrubbed=_summed([capture.scrubbed for capture in captures]),
        slash_redirects=tuple(redirect for capture in captures for redirect in capture.slash_redirects),
        revalidating=_revalidating(routes, captures),
        former_routes=structure.former_routes(as_sent),
    )


def _operations(background: Background) -> tuple[list[Operation], dict[str, Obstacle]]:
    """All that are proposed to the gate, and by tool, why none could be. Lists also settle the coverage."""
    lists, background.schema = learn_lists(background)
    folders, background.schema = learn_folders(background)
    background.schema = with_counted_children(background.schema, background.history)
    background.schema = with_listed_folders(
        background.schema, background.history, background.layout.resources
    )
    items = [variant for variant in background.layout.variants if variant.addressed and not variant.writes]
    # What counts a list is no document of its own.
    listing = {variant.route.tool for variant in background.layout.variants if variant.many}
    counting = {operation.tool for operation in lists} - listing
    items = [variant for variant in items if variant.route.tool not in counting]
    reads = [operation for variant in items for operation in learn_reads(background, variant)]
    writes = WriteLearner(background, lists)
    operations = [*with_parts(background, reads, lists), *lists, *folders, *writes.learn()]
    operations += [*used_value_operations(background), *filtered_deletes(background, operations)]
    return [*operations, *batch_operations(background, operations)], writes.obstacles


def _revalidating(routes: Sequence[Route], captures: Sequence[Capture]) -> tuple[str, ...]:
    router = Router(routes)
    matches = (router.match(call) for capture in captures for call in capture.revalidated)
    return tuple(sorted({match[0].tool for match in matches if match}))


def _one_timeline(captures: Sequence[Capture]) -> list[Exchange]:
    exchanges = (exchange for capture in captures for exchange in capture.exchanges)
    return [replace(exchange, ordinal=ordinal) for ordinal, exchange in enumerate(exchanges)]


def _background(observation: Observation) -> Background:
    """The schema with its formulas, and a history whose rows keep only what those do not give."""
    history = observation.history()
    types = {
        resource.name: EntityType(
            resource.name,
            resource.id_field,
            resource.template,
            resource.scope,
            volatile=tuple(observation.views[resource].volatile),
        )
        for resource in sorted(observation.layout.resources, key=lambda resource: resource.name)
    }
    schema = Schema(types, find_references(observation.layout, history))
    explainer = Explainer(history)
    schema = learn_formulas(schema, explainer, embeds=True)
    schema = learn_formulas(schema, explainer, embeds=False)
    if any(type.formulas for type in schema.types.values()):
        explainer = Explainer(observation.history(partial(stored, schema)))
    return Background(observation, schema, explainer)


def _initial_rows(background: Background) -> tuple[Row, ...]:
    """One row for each address. An entity whose id no path could name is left out."""
    rows: dict[Hashable, Row] = {}
    for row in with_other_ends(background):
        type = background.schema.types[row.type]
        id = row.cells.get(type.id_field) if type.id_field else UNKNOWN
        if id is UNKNOWN or is_scalar(id):
            address = tuple(row.addresses(type.address))
            rows.setdefault(row.key if None in address else (row.type, address), row)
    return tuple(rows.values())


def _summed(counts: list[dict[str, int]]) -> dict[str, int]:
    return dict(sum(map(Counter, counts), Counter[str]()))
