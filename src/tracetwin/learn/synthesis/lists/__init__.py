"""Operations that list a collection, and what they show of which rows there are.

Each route is learned on its own first: its paging, which rows its arguments keep, and their order. The lists
together then give each type's coverage. Last, each list is played against its recordings, and what it cannot
reproduce is taken out before anything is added by analogy.
"""

from dataclasses import replace
from itertools import islice

from tracetwin.core.conditions import Condition
from tracetwin.core.operation import Operation
from tracetwin.core.parts import Address
from tracetwin.core.schema import Schema
from tracetwin.language.queries.listing import Listing, Selecting
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.analogies import widen
from tracetwin.learn.synthesis.lists.coverage import with_coverage
from tracetwin.learn.synthesis.lists.defaults import default_filters
from tracetwin.learn.synthesis.lists.draft import Draft, Sample, drafts_of
from tracetwin.learn.synthesis.lists.filters import learn_filters, refine_filters
from tracetwin.learn.synthesis.lists.operations import misplayed, operations_of, prune, settle_reply
from tracetwin.learn.synthesis.lists.orders import learn_order
from tracetwin.learn.synthesis.lists.rejections import learn_rejections
from tracetwin.learn.synthesis.lists.selections import learn_anonymous_selections
from tracetwin.learn.synthesis.lists.summaries import summaries
from tracetwin.learn.synthesis.lists.windows import learn_paging, refine_paging

__all__ = ["learn_lists", "selecting"]

_MAX_RETRIES = 2
_MAX_ADDED = 6
_MAX_DEFAULT_FILTERS = 10


def learn_lists(background: Background) -> tuple[list[Operation], Schema]:
    """The operations, and the schema with each type's coverage."""
    drafts = _that_reproduce(background, drafts_of(background))
    background = replace(background, schema=with_coverage(background, drafts))
    drafts = [draft for draft in drafts if settle_reply(background, draft)]
    for draft in drafts:
        learn_anonymous_selections(background, draft)
    widen(background, drafts)
    for draft in drafts:
        learn_rejections(background, draft)
    operations = [operation for draft in drafts for operation in operations_of(background, draft)]
    return [*operations, *summaries(background, drafts)], background.schema


def selecting(background: Background, operation: Operation) -> Address:
    """The address of a write to every entity that a list operation would match with the same arguments."""
    assert isinstance(operation.address, Listing)
    return Selecting(operation.address)


def _that_reproduce(background: Background, blanks: list[Draft]) -> list[Draft]:
    """Guesses are tested on a few calls. A draft that gets another wrong is learned again with that one."""
    drafts = [_learned(blank, ()) for blank in blanks]
    schema = with_coverage(background, drafts)
    for index, draft in enumerate(drafts):
        if default_filter := _hidden_by_pages(draft, schema):
            blanks[index] = replace(blanks[index], default_filter=default_filter)
            drafts[index] = _learned(blanks[index], ())
    for _ in range(_MAX_RETRIES):
        schema, before = with_coverage(background, drafts), list(drafts)
        for index, draft in enumerate(drafts):
            untried = set(draft.recorded) - set(draft.samples)
            if wrong := [sample for sample, _ in misplayed(draft, schema, untried)]:
                drafts[index] = _learned(blanks[index], (*draft.counterexamples, *wrong[:_MAX_ADDED]))
        if drafts == before:
            break
    schema = with_coverage(background, drafts)
    return [draft for draft in drafts if prune(draft, schema)]


def _hidden_by_pages(draft: Draft, schema: Schema) -> Condition | None:
    """A default filter that only gaps in a page show, which takes the list's order to see."""
    plain = [sample for sample in draft.samples if draft.explains(sample) and not draft.sent(sample, "rows")]
    if draft.listing.default_filter[0] or not any(misplayed(draft, schema, plain)):
        return None
    for guess in islice(default_filters(draft, plain, gaps=True), _MAX_DEFAULT_FILTERS):
        trial = replace(draft, listing=replace(draft.listing, default_filter=(guess,)))
        if not any(misplayed(trial, schema, plain)):
            return guess
    return None


def _learned(blank: Draft, counterexamples: tuple[Sample, ...]) -> Draft:
    draft = replace(blank, proved=[], counterexamples=counterexamples)
    learn_paging(draft)
    learn_filters(draft)
    learn_order(draft)
    refine_paging(draft)
    refine_filters(draft)
    return draft
