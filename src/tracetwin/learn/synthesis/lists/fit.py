"""The one test of a listing: how far it is from what a recorded call showed.

The state holds only the rows that some answer showed. So a row that a page lacks counts against a listing,
but a place that the listing leaves empty is only suspect: an unseen row may fill it.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from tracetwin.core.conditions import Condition
from tracetwin.core.context import Stop
from tracetwin.core.state import Row
from tracetwin.language.lists.listing import Listing
from tracetwin.language.lists.reading import ListRequest, Parameter
from tracetwin.language.lists.words import is_sort_parameter
from tracetwin.learn.lexicon import ListCost
from tracetwin.learn.synthesis.lists.samples import Sample

_MAX_FAULTS = 15  # so that one odd call of many rows does not outweigh two others


@dataclass
class Fit:
    listing: Listing
    request: ListRequest
    knows_rows: bool  # or else an unexplained argument may have kept out any
    knows_order: bool
    conditions: list[Condition] = field(default_factory=list)
    hidden: list[Row] = field(default_factory=list)  # the rows that meet them, and were not listed
    faults: int = 0  # rows that are listed wrongly, missing, or out of order
    is_refused: bool = False
    is_assumed: bool = False
    needs_unseen: bool = False
    offset: int | None = 0  # None where it is not known
    is_last: bool = False

    @property
    def is_wrong(self) -> bool:
        return self.is_refused or self.faults > 0

    @property
    def is_contradicted(self) -> bool:
        """Whether the twin would give a wrong answer, and not a refusal."""
        return self.faults > 0 and not (self.is_assumed or self.is_refused)

    @property
    def is_whole(self) -> bool:
        return self.offset == 0 and self.is_last

    @property
    def cost(self) -> float:
        """A near miss costs less than a far one, so that arguments which come together are found in turn."""
        faults = _MAX_FAULTS + 1 if self.is_refused else min(self.faults, _MAX_FAULTS)
        if faults:
            return ListCost.WRONG_CALL + ListCost.WRONG_ROW * faults
        return ListCost.UNSEEN_ROWS * self.needs_unseen


def misfit(listing: Listing, samples: Iterable[Sample], limit: float = float("inf")) -> float:
    """The cost of some calls. The sum stops once it passes a limit."""
    total = 0.0
    for sample in samples:
        if (total := total + fit(listing, sample).cost) > limit:
            break
    return total


def fit(listing: Listing, sample: Sample) -> Fit:
    """A search changes one part at a time, so most calls stand as they did, and are not tested again."""
    taking = {
        name: parameter
        for name, texts in sample.arguments.items()
        if {name: texts} not in listing.refused and (parameter := listing.parameter(name, texts))
    }
    parts = id(listing.ordering), id(listing.paging), id(listing.default_filter[0])
    key = *parts, *((name, id(taken.readings[0]), taken.reorders) for name, taken in taking.items())
    found: Fit = sample.memo.get(key) or sample.memo.setdefault(key, _fit(listing, sample, taking))
    return found


def _fit(listing: Listing, sample: Sample, taking: dict[str, Parameter]) -> Fit:
    context, unexplained = replace(sample.context, assumptions=[]), sample.arguments.keys() - taking
    knows_order = not (unexplained or any(parameter.reorders for parameter in taking.values()))
    found = Fit(listing, ListRequest(listing.type), all(map(is_sort_parameter, unexplained)), knows_order)
    try:
        found.request = listing.request(context, [(taking[name], sample.arguments[name]) for name in taking])
        found.request.lifted |= not found.knows_rows
        found.is_assumed = bool(context.assumptions)
        found.conditions = listing.conditions(context, found.request)
        strays, found.hidden = sample.against(found.conditions[len(listing.bindings) :])
        found.faults = len(strays)
        if found.knows_rows:
            _check_page(sample, found, _check_order(sample, found))
    except Stop:
        found.is_refused = True
    return found


def _check_order(sample: Sample, found: Fit) -> list[Row] | None:
    """The known rows of all pages in their order, if that is known and the listed ones keep it."""
    ordering = found.listing.ordering
    for order in ordering.orders(found.request)[:1] if ordering and found.knows_order else ():
        with suppress(Stop):  # it needs a value that no answer showed
            found.faults += (disorder := sample.disorder(order))
            if not found.hidden:
                return sample.rows
            if not disorder and (found.request.paged_by or found.listing.paging.default_size):
                arranged = order.sort(sample.context, [*sample.rows, *found.hidden])
                return None if order.loose_ties and order.has_ties(sample.context, arranged) else arranged
    return None


def _check_page(sample: Sample, found: Fit, arranged: list[Row] | None) -> None:
    request, shown, hidden, total = found.request, len(sample.rows), len(found.hidden), sample.total
    offset, limit = found.listing.paging.window(request, arranged or [*sample.rows, *found.hidden])
    lacks_size = bool(request.places.get("number")) and limit is None
    is_placed = not lacks_size and not (request.start and arranged is None)
    found.offset = offset if is_placed else None

    has_room = shown != limit and not lacks_size
    short_of_total = is_placed and total is not None and total > offset + shown
    if has_room:
        found.is_last = not (sample.says_more and short_of_total)
    elif is_placed and total is not None and (total > shown or not sample.arguments):
        found.is_last = not short_of_total
    else:
        found.is_last = sample.says_more is False

    # Where the hidden rows stand: in an unknown order, wherever they do least harm.
    before, after = min(hidden, offset), max(hidden - offset, 0)
    if arranged and sample.rows:
        before, after = arranged.index(sample.rows[0]), arranged[::-1].index(sample.rows[-1])
    missing = hidden - before - after
    if is_placed:
        missing += max(before - offset, 0) + (after if found.is_last else 0)
    found.faults += max(missing, 0 if total is None else shown + hidden - total)
    found.faults += 0 if limit is None else max(shown - limit, 0)
    is_cut_short = has_room and (bool(sample.says_more) or short_of_total)
    found.needs_unseen = lacks_size or is_cut_short or (shown > 0 and before < offset)
