"""Selections that leave out the id, so that nothing told the entities in their answers apart."""

from contextlib import suppress
from dataclasses import replace

from tracetwin.core.context import Stop
from tracetwin.core.evidence import RecordedCall
from tracetwin.core.messages import Exchange
from tracetwin.language.queries.arguments import arguments_of
from tracetwin.language.queries.reading import Parameter
from tracetwin.learn.structure.variants import usable
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.draft import Draft
from tracetwin.learn.synthesis.lists.operations import reproduces
from tracetwin.learn.synthesis.lists.parameters.selections import selections
from tracetwin.learn.synthesis.lists.parameters.usage import Trial, Usage

_MAX_CALLS = 12


def learn_anonymous_selections(background: Background, draft: Draft) -> None:
    """The finished list knows which entities such a call shows, and so can test a guess."""
    placed = {exchange.ordinal for variant in draft.variants for exchange in variant.exchanges}
    recorded = usable(background.layout.recorded(draft.variants[0].route))
    for exchange in [sample for sample in recorded if sample.ordinal not in placed][:_MAX_CALLS]:
        for name in arguments_of(exchange.call, draft.listing.compound):
            _try_selection(background, draft, exchange, name)


def _try_selection(background: Background, draft: Draft, exchange: Exchange, name: str) -> None:
    assert draft.reply
    context, texts = background.context(exchange), arguments_of(exchange.call, draft.listing.compound)[name]
    trial = Trial(context, texts, [], [], draft.variants[0].objects(exchange))
    for _, reading in selections(Usage(name, [trial], draft.type, draft.schema, draft.fields)):
        others = (
            parameter for parameter in draft.listing.parameters if parameter.name != name or parameter.values
        )
        listing = replace(draft.listing, parameters=(*others, Parameter(name, (reading,))))
        with suppress(Stop):
            next(listing.locate(context))
            if reproduces(draft.reply, [RecordedCall(exchange, context)]):
                draft.listing = listing
