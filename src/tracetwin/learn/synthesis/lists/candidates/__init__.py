"""All that the parts of a list may mean, each with a cost. Only the recorded calls accept or reject one."""

from collections.abc import Callable

from tracetwin.language.lists.flag import OddValue
from tracetwin.language.lists.reading import Reading
from tracetwin.language.lists.words import is_sort_parameter
from tracetwin.learn.lexicon import ListCost
from tracetwin.learn.synthesis.lists.candidates import filters, flags, paging, searches, selections, sorts
from tracetwin.learn.synthesis.lists.candidates.flags import default_filters
from tracetwin.learn.synthesis.lists.candidates.orders import tie_breaks, usual_orders
from tracetwin.learn.synthesis.lists.candidates.paging import page_sizes
from tracetwin.learn.synthesis.lists.draft import Candidate, Readings, Usage

__all__ = ["default_filters", "page_sizes", "readings", "tie_breaks", "usual_orders"]

Proposers = tuple[Callable[[Usage], Readings], ...]

_OF_AN_ORDER: Proposers = (sorts.directions, sorts.sorts)
_OF_ONE_VALUE: Proposers = (flags.flags,)
_OF_ANY_VALUE: Proposers = (
    selections.selections,
    paging.limits,
    paging.places,
    paging.cursors,
    searches.searches,
    filters.filters,
    *_OF_AN_ORDER,
    *_OF_ONE_VALUE,
)


def readings(usage: Usage, *, of_one_value: bool) -> list[Candidate[Reading]]:
    """A parameter named as a sort is never taken to do nothing, since a new row may show otherwise."""
    if is_sort_parameter(usage.name):
        proposers = () if of_one_value else _OF_AN_ORDER
    else:
        proposers = _OF_ONE_VALUE if of_one_value else _OF_ANY_VALUE
    found = [candidate for propose in proposers for candidate in propose(usage)]
    return found if found or usage.far else [Candidate(ListCost.NO_EFFECT, OddValue())]
