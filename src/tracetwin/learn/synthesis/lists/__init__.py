"""Operations that list a collection, and what they show of which rows there are.

Each route is learned on its own first: `search.py` takes the cheapest of the `candidates/` that `fit.py`
accepts, and `outliers.py` sets aside what nothing explains. The lists together then give each type's
coverage. Last come the replies, and what the lists lend each other (`analogies.py`).
"""

from dataclasses import replace

from tracetwin.core.operation import Operation
from tracetwin.core.schema import Schema
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.analogies import (
    borrow_parameters,
    doubt_small_pages,
    meet,
    share_echoes,
    share_paging,
)
from tracetwin.learn.synthesis.lists.candidates.orders import share_collations
from tracetwin.learn.synthesis.lists.candidates.paging import settle_paging
from tracetwin.learn.synthesis.lists.coverage import with_coverage
from tracetwin.learn.synthesis.lists.draft import Draft, drafts_of
from tracetwin.learn.synthesis.lists.operations import counts, operations_of
from tracetwin.learn.synthesis.lists.outliers import set_aside, settle_order
from tracetwin.learn.synthesis.lists.rejections import learn_errors, note_rejected_values
from tracetwin.learn.synthesis.lists.replies import settle_reply
from tracetwin.learn.synthesis.lists.search import search


def learn_lists(background: Background) -> tuple[list[Operation], Schema]:
    """The operations, and the schema with each type's coverage."""
    drafts = drafts_of(background)
    share_collations(drafts)
    drafts = [draft for draft in drafts if _learn(background, draft)]
    background = replace(background, schema=with_coverage(background, drafts))
    meet(drafts)
    drafts = [draft for draft in drafts if settle_reply(background, draft)]
    for draft in (draft for draft in drafts if draft.may_borrow):
        borrow_parameters(draft)
        share_echoes(background, draft)
    share_paging(background, drafts)
    doubt_small_pages(drafts)
    for draft in drafts:
        learn_errors(background, draft)
    operations = [operation for draft in drafts for operation in operations_of(background, draft)]
    return [*operations, *counts(background, drafts)], background.schema


def _learn(background: Background, draft: Draft) -> bool:
    """Search, and once more without the values that were set aside. False if most calls stay wrong."""
    note_rejected_values(background, draft)
    for _ in range(2):
        search(draft)
        settle_order(draft)
        if not set_aside(draft):
            break
    settle_paging(draft)
    return 2 * len(draft.wrong_calls()) < len(draft.samples)
