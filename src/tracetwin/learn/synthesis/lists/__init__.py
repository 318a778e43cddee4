"""Operations that list a collection, and what they show of which rows there are.

Each route is learned on its own first: `search.py` takes the cheapest of the `candidates/` that `fit.py`
accepts, and `outliers.py` sets aside what nothing explains. The lists together then give each type's
coverage, and lend each other what they proved (`analogies.py`). Last come the replies.
"""

from dataclasses import replace

from tracetwin.core.operation import Operation
from tracetwin.core.schema import Schema
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.analogies import borrow_parameters, meet
from tracetwin.learn.synthesis.lists.coverage import with_coverage
from tracetwin.learn.synthesis.lists.draft import Draft, drafts_of
from tracetwin.learn.synthesis.lists.fit import fit
from tracetwin.learn.synthesis.lists.operations import operations_of, settle_reply
from tracetwin.learn.synthesis.lists.outliers import set_aside, settle_order
from tracetwin.learn.synthesis.lists.pages import settle_paging, share_paging
from tracetwin.learn.synthesis.lists.rejections import learn_errors, note_rejected_values
from tracetwin.learn.synthesis.lists.samples import spread
from tracetwin.learn.synthesis.lists.search import search
from tracetwin.learn.synthesis.lists.summaries import summaries

_MAX_SEARCHES = 4
_MAX_COUNTEREXAMPLES = 6


def learn_lists(background: Background) -> tuple[list[Operation], Schema]:
    """The operations, and the schema with each type's coverage."""
    drafts = [draft for draft in drafts_of(background) if _learn(background, draft)]
    background = replace(background, schema=with_coverage(background, drafts))
    meet(drafts)
    for draft in drafts:
        settle_reply(background, draft)
    drafts = [draft for draft in drafts if draft.reply]
    for draft in drafts:
        borrow_parameters(draft)
    share_paging(background, drafts)
    for draft in drafts:
        learn_errors(background, draft)
    operations = [operation for draft in drafts for operation in operations_of(background, draft)]
    return [*operations, *summaries(background, drafts)], background.schema


def _learn(background: Background, draft: Draft) -> bool:
    """Search until the calls that are still wrong teach nothing new. False if most of them are."""
    note_rejected_values(background, draft)
    for attempt in range(_MAX_SEARCHES):
        search(draft)
        wrong = [sample for sample in draft.samples if fit(draft.listing, sample).is_wrong]
        tried = draft.some(draft.samples)
        untried = [sample for sample in wrong if sample not in tried]
        if untried and attempt < _MAX_SEARCHES // 2:
            draft.counterexamples += spread(untried, _MAX_COUNTEREXAMPLES)
            continue
        settle_order(draft)
        wrong = [sample for sample in wrong if fit(draft.listing, sample).is_wrong]
        if not set_aside(draft, wrong):
            break
    settle_paging(draft)
    return 2 * sum(fit(draft.listing, sample).is_wrong for sample in wrong) < len(draft.samples)
