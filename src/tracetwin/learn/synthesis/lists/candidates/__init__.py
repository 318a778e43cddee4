"""All that the parts of a list may mean, each with a cost. Only the recorded calls accept or reject one."""

from tracetwin.language.lists.reading import Reading
from tracetwin.language.lists.words import is_sort_parameter
from tracetwin.learn.synthesis.lists.candidates import filters, flags, paging, searches, selections, sorts
from tracetwin.learn.synthesis.lists.draft import Candidate, Usage

# Those that have far candidates, and all of them.
_FAR = (paging.limits, searches.searches, filters.filters, flags.flags)
_NEAR = (selections.selections, paging.places, paging.cursors, sorts.sorts, *_FAR)


def readings(usage: Usage, *, of_one_value: bool) -> list[Candidate[Reading]]:
    """A parameter named as a sort is never taken to do nothing, since a new row may show otherwise."""
    if is_sort_parameter(usage.name):
        return [] if of_one_value or usage.far else [*sorts.directions(usage), *sorts.sorts(usage)]
    proposers = [flags.flags] if of_one_value else _FAR if usage.far else _NEAR
    return [candidate for propose in proposers for candidate in propose(usage)]
