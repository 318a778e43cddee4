"""The one test of a listing: how far it is from what a recorded call showed.

The state holds only the rows that some answer showed. So a row that a page lacks counts against a listing,
but a place that the listing leaves empty is only suspect: an unseen row may fill it.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from tracetwin.core.conditions import Condition
from tracetwin.core.context import Stop
from tracetwin.core.state import Row
from tracetwin.language.lists.listing import Listing, Sent
from tracetwin.language.lists.reading import ListRequest, Parameter
from tracetwin.language.lists.words import is_sort_parameter
from tracetwin.learn.lexicon import ListCost
from tracetwin.learn.synthesis.lists.samples import Sample

_MAX_FAULTS = 15  # so that one odd call of many rows does not outweigh two others


@dataclass
class Fit:
    listing: Listing
    sent: Sent  # the arguments that are explained
    request: ListRequest
    conditions: list[Condition] = field(default_factory=list)
    hidden: list[Row] = field(default_factory=list)  # the rows that meet them, and were not listed
    faults: int = 0  # rows that are listed wrongly, missing, or out of order
    is_refused: bool = False
    is_assumed: bool = False
    knows_rows: bool = True  # or else an unexplained argument may have kept out any
    knows_order: bool = True
    needs_unseen: bool = False
    offset: int | None = 0  # None where it is not known
    is_last: bool = False

    @property
    def is_wrong(self) -> bool:
        return self.is_refused or self.faults > 0

    @property
    def is_whole(self) -> bool:
        return self.offset == 0 and self.is_last

    @property
    def cost(self) -> float:
        """A near miss costs less than a far one, so that arguments which come together are found in turn."""
        if not self.is_wrong:
            return ListCost.UNSEEN_ROWS * self.needs_unseen
        faults = _MAX_FAULTS + 1 if self.is_refused else min(self.faults, _MAX_FAULTS)
        return ListCost.WRONG_CALL + ListCost.WRONG_ROW * faults

    def asks_for(self, aspect: str) -> bool:
        return any(parameter.aspect == aspect for parameter, _ in self.sent)


def misfit(listing: Listing, samples: Iterable[Sample], limit: float = float("inf")) -> float:
    """The cost of some calls. The sum stops once it passes a limit."""
    total = 0.0
    for sample in samples:
        if (total := total + fit(listing, sample).cost) > limit:
            break
    return total


def fit(listing: Listing, sample: Sample) -> Fit:
    """A search changes one part at a time, so most calls stand as they did, and are not tested again."""
    taking = [listing.parameter(name, texts) for name, texts in sample.arguments.items()]
    parts = (listing.ordering, listing.paging, listing.default_filter[0])
    key = *map(id, parts), *((id(taken.readings[0]), taken.reorders) if taken else None for taken in taking)
    if key not in sample.fits:
        sample.fits[key] = _fit(listing, sample, taking)
    found: Fit = sample.fits[key]
    return found


def _fit(listing: Listing, sample: Sample, taking: list[Parameter | None]) -> Fit:
    context, found = sample.fresh_context(), Fit(listing, [], ListRequest(listing.type))
    for parameter, (name, texts) in zip(taking, sample.arguments.items(), strict=True):
        if parameter and parameter.readings[0].is_known:
            found.sent.append((parameter, texts))
            found.knows_order &= not parameter.reorders
        else:
            found.knows_rows &= is_sort_parameter(name)
            found.knows_order = False
    try:
        found.request = listing.request(context, found.sent)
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
    request, ordering = found.request, found.listing.ordering
    if not (ordering and found.knows_order and (request.keys or not ordering.contradicted)):
        return None
    for order in ordering.orders(request.keys, request.falling, reverse=request.reverse)[:1]:
        with suppress(Stop):  # it needs a value that no answer showed
            found.faults += (disorder := sample.disorder(order))
            if not found.hidden:
                return sample.rows
            is_whole = not (found.asks_for("window") or found.listing.paging.default_size)
            arranged = (
                [] if disorder or is_whole else order.sort(sample.context, [*sample.rows, *found.hidden])
            )
            if arranged and not (order.loose_ties and order.has_ties(sample.context, arranged)):
                return arranged
    return None


def _check_page(sample: Sample, found: Fit, arranged: list[Row] | None) -> None:
    request, shown, total = found.request, len(sample.rows), sample.total
    limit = found.listing.paging.size(request)
    start = request.start(arranged or [*sample.rows, *found.hidden]) if request.start else 0
    offset = request.offset + (request.page or 0) * (limit or 0) + start
    if request.end is not None:
        limit = request.end - offset
    lacks_size = bool(request.page) and limit is None
    found.offset = None if lacks_size or (request.start and arranged is None) else offset

    has_room = shown != limit and not lacks_size
    short_of_total = total is not None and found.offset is not None and total > offset + shown
    if has_room:
        found.is_last = not (sample.says_more and short_of_total)
    elif total is not None and found.offset is not None and (total > shown or not sample.arguments):
        found.is_last = not short_of_total
    else:
        found.is_last = sample.says_more is False

    before, between, after = min(len(found.hidden), offset), 0, max(len(found.hidden) - offset, 0)
    if arranged and sample.rows:
        keys = [row.key for row in arranged]
        before, last = keys.index(sample.rows[0].key), keys.index(sample.rows[-1].key)
        between, after = last - before + 1 - shown, len(arranged) - last - 1
    missing = between
    if found.offset is not None:
        missing += max(before - offset, 0) + (after if found.is_last else 0)
    found.faults += max(missing, 0 if total is None else shown + len(found.hidden) - total)
    found.faults += 0 if limit is None else max(shown - limit, 0)
    is_cut_short = has_room and (bool(sample.says_more) or short_of_total)
    found.needs_unseen = lacks_size or is_cut_short or (shown > 0 and before < offset)
