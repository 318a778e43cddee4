"""How a route cuts its list into pages."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

from tracetwin.core.context import Stop
from tracetwin.language.queries.cursor import Cursor
from tracetwin.language.queries.matching import select
from tracetwin.language.queries.naming import plain_name
from tracetwin.language.queries.pages import Paging
from tracetwin.language.queries.paging import End, Limit, Offset, PageNumber
from tracetwin.language.queries.reading import ListRequest, Parameter, Reading
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.draft import Draft, Sample
from tracetwin.learn.synthesis.lists.parameters import OF_PAGES
from tracetwin.learn.synthesis.lists.signs import (
    mentions_pages,
    next_query,
    number_in,
    says_more,
    signs_of,
    stated_size,
    total_place,
)
from tracetwin.values.data import quoted

_USUAL_SIZES = (10, 20, 25, 30, 50, 100)


def learn_paging(draft: Draft) -> None:
    """Take the likeliest reading of each paging parameter, and note which samples are whole lists."""
    for name in draft.names:
        if guesses := _guesses(draft, name):
            draft.add([Parameter(name, (_with_tokens(draft, name, guesses[0]),))])
    draft.add(_linked(draft))
    _measure(draft)


def _linked(draft: Draft) -> Iterator[Parameter]:
    """A link to the second page shows how to ask for one, though no recorded call followed it."""
    if any(not isinstance(parameter.readings[0], Limit) for parameter in draft.taking("window")):
        return
    for sample in draft.samples:
        if linked := {name: text for name, text in next_query(sample) if name not in draft.names}:
            for name, text in linked.items():
                if reading := _linked_reading(plain_name(name), text, len(sample.rows)):
                    yield Parameter(name, (reading,))
            return


def _linked_reading(name: str, text: str, size: int) -> Reading | None:
    if name in lexicon.PAGE_NAMES and text in ("1", "2"):
        return PageNumber(int(text) - 1)
    if name in lexicon.OFFSET_NAMES | lexicon.LIMIT_NAMES and text == str(size):
        return Offset() if name in lexicon.OFFSET_NAMES else Limit()
    return None


def refine_paging(draft: Draft) -> None:
    """Now that the rows and their order are known, choose the readings that give the recorded pages."""
    recorded = [parameter.name for parameter in draft.taking("window") if parameter.name in draft.names]
    for parameter in (parameter for parameter in draft.taking("window") if parameter.name in recorded):
        samples = [sample for sample in draft.sending(parameter.name) if draft.explains(sample)]
        others = tuple(other for other in draft.listing.parameters if other is not parameter)
        options = [
            (*others, Parameter(parameter.name, (_with_tokens(draft, parameter.name, guess),)))
            for guess in _guesses(draft, parameter.name)
        ]
        draft.change(parameters=max(options, key=lambda option: pages_given(draft, option, samples)))
    _measure(draft)
    for parameter in (parameter for parameter in draft.taking("window") if parameter.name in recorded):
        if not any(_shows_effect(draft, parameter, sample) for sample in draft.recorded):
            values = dict.fromkeys(
                s.arguments[parameter.name] for s in draft.recorded if parameter.name in s.arguments
            )
            why = f"No recorded value of {quoted(parameter.name)} changed the list."
            others = tuple(other for other in draft.listing.parameters if other is not parameter)
            split = (replace(parameter, values=tuple(values)), replace(parameter, assumption=why))
            draft.change(parameters=(*others, *split))


def assume_default_size(draft: Draft, size: int) -> None:
    draft.change(paging=Paging(size))
    _measure(draft)


def _guesses(draft: Draft, name: str) -> list[Reading]:
    return [reading for _, reading in draft.guesses(name, draft.sending(name), OF_PAGES)]


def _with_tokens(draft: Draft, name: str, reading: Reading) -> Reading:
    """An opaque cursor stands for the last entity of the answer that gave it out."""
    if not isinstance(reading, Cursor) or not reading.opaque:
        return reading
    recorded = {}
    for index, sample in enumerate(draft.recorded):
        token = ",".join(sample.arguments.get(name, ()))
        for earlier in reversed(draft.recorded[max(index - 20, 0) : index] if token else ()):
            if earlier.rows and any(token in unquote(str(value)) for value in signs_of(earlier).values()):
                recorded[token] = reading.spell(earlier.context, earlier.rows[-1])
                break
    return replace(reading, recorded=recorded)


def _window(draft: Draft, sample: Sample) -> ListRequest:
    try:
        return draft.request(sample, "window")
    except Stop:
        return ListRequest(draft.type.name, start=len)  # somewhere in the list


def _measure(draft: Draft) -> None:
    requests = {sample: _window(draft, sample) for sample in draft.recorded}
    unsized = [
        sample
        for sample, request in requests.items()
        if not (request.limit or request.unlimited or request.end)
    ]
    longest = max((len(sample.rows) for sample in unsized), default=0)
    if place := total_place(draft.samples):
        for sample in draft.recorded:
            sample.total = number_in(signs_of(sample).get(place))
    continued = _continued(draft, requests)
    size = draft.listing.paging.default_size or _default_size(requests, unsized, longest, continued)
    ceiling = _ceiling(requests, continued)
    paged = bool(draft.taking("window")) or mentions_pages(draft.recorded[0])
    for sample, request in requests.items():
        limit = (
            None
            if request.unlimited
            else min(request.limit, ceiling or request.limit)
            if request.limit
            else size
        )
        sample.offset = (
            None
            if request.start or (request.page and not limit)
            else request.offset + (request.page or 0) * (limit or 0)
        )
        if request.end is not None:
            limit = request.end - (sample.offset or 0)
        # With no sign either way, a round number of rows is more likely a page than a whole collection.
        round_page = (
            limit is None and paged and not request.unlimited and len(sample.rows) == longest in _USUAL_SIZES
        )
        is_full = round_page or len(sample.rows) == limit
        sample.is_last = _is_last(sample, full=is_full) and not (is_full and sample in continued)
    uncut = next((usual for usual in _USUAL_SIZES if usual >= longest), longest)
    past_the_end = any(request.page and not sample.rows for sample, request in requests.items())
    may_cut = paged and not size and not _pages_only_on_request(requests, unsized)
    draft.change(paging=Paging(size, uncut if may_cut else None, past_the_end, ceiling))


def _continued(draft: Draft, requests: dict[Sample, ListRequest]) -> set[Sample]:
    """The calls whose list goes on: another asked for the same rows of the same state, and got further."""
    pagers = {parameter.name for parameter in draft.taking("window")}
    alike: dict[Hashable, dict[Sample, int]] = {}
    for sample, request in requests.items():
        if sample.rows and not request.start:
            others = tuple(pair for pair in sample.arguments.items() if pair[0] not in pagers)
            rows = sample.exchange.call.path, others, id(sample.context.state.tables[draft.type.name])
            shown = len(sample.rows)  # an earlier page is no shorter
            alike.setdefault(rows, {})[sample] = request.offset + (request.page or 0) * shown + shown
    furthest = ((ends, max(ends.values())) for ends in alike.values())
    return {sample for ends, most in furthest for sample, end in ends.items() if end < most}


def _ceiling(requests: dict[Sample, ListRequest], continued: set[Sample]) -> int | None:
    """The longest page, if a call asked for more and the list did not end there."""
    longest = max((len(sample.rows) for sample, request in requests.items() if request.limit), default=0)
    for sample, request in requests.items():
        if not request.limit or request.limit <= len(sample.rows):
            continue
        if (stated := stated_size(sample)) and stated < request.limit:
            return stated
        if len(sample.rows) == longest and not (request.offset or request.page or request.start):
            short_of_total = (sample.total or 0) > longest and (says_more(sample) or longest % 5 == 0)
            if short_of_total or sample in continued:
                return longest
    return None


def _pages_only_on_request(requests: dict[Sample, ListRequest], unsized: list[Sample]) -> bool:
    """Whether every page comes with a total, and no answer to a call that asks for no page does."""
    pages = [sample for sample in requests if sample not in unsized]
    return bool(pages and unsized) and all(
        (sample.total is None) == (sample in unsized) for sample in requests
    )


def _default_size(
    requests: dict[Sample, ListRequest], unsized: list[Sample], longest: int, continued: set[Sample]
) -> int | None:
    if stated := next(filter(None, map(stated_size, unsized)), None):
        return stated
    for sample in unsized:
        request, is_full = requests[sample], len(sample.rows) == longest
        if sample.rows and (request.page or request.start):
            return longest if len(unsized) > 1 else None
        short_of_total = (sample.total or 0) > request.offset + longest and (
            longest % 5 == 0 or not sample.arguments
        )
        if is_full and (says_more(sample) or short_of_total or sample in continued):
            return longest or None
    return None


def _is_last(sample: Sample, *, full: bool) -> bool:
    if not full:
        return not (
            says_more(sample)
            and sample.offset is not None
            and (sample.total or 0) > sample.offset + len(sample.rows)
        )
    if sample.total is not None and sample.offset is not None and sample.total != len(sample.rows):
        return sample.offset + len(sample.rows) >= sample.total
    more = says_more(sample)
    return not more if more is not None else sample.total == len(sample.rows) and not sample.arguments


def pages_given(draft: Draft, parameters: tuple[Parameter, ...], samples: list[Sample]) -> int:
    listing, given = replace(draft.listing, parameters=parameters), 0
    assert listing.ordering
    for sample in samples:
        with suppress(Stop):
            context = sample.fresh_context()
            request = listing.request(context, listing.read(context))
            rows = select(context, listing.type, listing.conditions(context, request))
            rows = next(
                listing.ordering.arrange(
                    context, rows, request.keys, request.falling, reverse=request.reverse
                )
            )
            offset, _ = listing.paging.cut(context, request, rows, None)
            given += rows[offset : offset + len(sample.rows)] == sample.rows
    return given


def _is_numbered(draft: Draft, sample: Sample) -> bool:
    return any(isinstance(parameter.readings[0], PageNumber) for parameter, _ in draft.sent(sample, "window"))


def _shows_effect(draft: Draft, parameter: Parameter, sample: Sample) -> bool:
    if parameter.name not in sample.arguments:
        return False
    if (
        isinstance(parameter.readings[0], Limit)
        and sample.rows
        and sample.offset
        and _is_numbered(draft, sample)
    ):
        return True  # the size decides where a later page starts
    if isinstance(parameter.readings[0], Limit | End):
        return not sample.is_last and bool(sample.unlisted or sample.total or says_more(sample))
    return sample.offset != 0
