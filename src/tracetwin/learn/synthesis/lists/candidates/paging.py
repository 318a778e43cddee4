"""Parameters that ask for a part of a list, and the sizes of its pages."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from urllib.parse import unquote

from tracetwin.core.context import Page
from tracetwin.language.lists.paging import SIZE, SPAN, Cursor, Limit, Paging, Place, decoded
from tracetwin.language.lists.reading import Parameter, Reading
from tracetwin.language.lists.words import distance, plain_name
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import ListCost, has_word
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Offer, Readings, Usage
from tracetwin.learn.synthesis.lists.samples import Sample
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, as_text
from tracetwin.values.ids import is_digits
from tracetwin.values.text import words

_MAX_CALLS_BACK = 20  # from a call that sends a cursor to the one that was given it
_NUMBER = re.compile("[0-9]+")


def limits(usage: Usage) -> Readings:
    draft, name, word = usage.draft, usage.name, plain_name(usage.name)
    sent = {sample: "".join(sample.arguments[name]) for sample in usage.samples}
    sizes = {sample: int(text) for sample, text in sent.items() if is_digits(text) and int(text)}
    full = {size for sample, size in sizes.items() if size == len(sample.rows)}
    if usage.far and len(full) > 2 and all(distance(name, pointer) != 0 for pointer in draft.fields):
        cost = ListCost.UNNAMED
    elif not usage.far and word in lexicon.LIMIT_NAMES | lexicon.LOOSE_LIMIT_NAMES:
        cost = 0 if full or word in lexicon.LIMIT_NAMES else ListCost.LOOSE_NAME
    else:
        return
    unlimited = {text for sample, text in sent.items() if sample.rows and text in lexicon.NO_LIMIT}
    largest = max(sizes.values(), default=1)
    failed = (int(text) for text in map("".join, draft.odd_values(name)) if is_digits(text))
    too_large = min((size for size in failed if size > largest), default=None)
    safe = (size for size in lexicon.SAFE_PAGE_SIZES if too_large is None or size < too_large)
    limit = Limit(max([largest, *safe]), tuple(sorted(unlimited)), too_large=too_large)
    yield _lent_as_it_is(name, cost, limit)
    for other in filter(lexicon.is_page_number, draft.names):
        yield _lent_as_it_is(name, cost + 1, replace(limit, only_with=other))


def places(usage: Usage) -> Readings:
    is_small = any(is_digits(text) and len(text) < 8 for text in usage.texts)
    if is_small or SPAN.fullmatch(",".join(usage.samples[0].arguments[usage.name])):
        for cost, place in enumerate(_places_named(usage.name)):
            yield _lent_as_it_is(usage.name, cost, place)


def cursors(usage: Usage) -> Readings:
    draft, name, sample = usage.draft, usage.name, usage.samples[-1]
    if not has_word(name, lexicon.CURSOR_PARAMETER) or has_word(name, lexicon.NOT_A_CURSOR):
        return
    text = "".join(sample.arguments[name])
    guesses = product(_cursors_spelling(text, draft, sample), (False, True))
    costs = [(rank / 100, replace(guess, inclusive=side)) for rank, (guess, side) in enumerate(guesses)]
    if "after" not in words(name) or (len(text) > 12 and not text[:4].isdecimal()):
        costs.append((ListCost.OPAQUE_CURSOR, _opaque(draft, name)))
    for cost, cursor in costs:
        yield Candidate(cost, cursor, partial(_lend_cursor, draft, name, cursor))


def page_sizes(usage: Usage) -> Iterator[Candidate[Paging]]:
    """The size of a page where a call gives none, and those to which a larger or smaller one is brought."""
    fits = usage.draft.fits()
    asked = {sample: found.request.limit for sample, found in fits.items() if found.request.limit}
    # A last page is short whatever the size is.
    whole = [sample for sample, found in fits.items() if sample.says_more or found.offset == 0]
    unsized = [sample for sample in whole if not fits[sample].request.is_sized]
    longest = max((len(sample.rows) for sample in asked), default=0)
    short = [sample for sample in whole if len(sample.rows) == longest < asked.get(sample, 0)]
    capped = [sample.stated_size for sample in whole if (sample.stated_size or 0) < asked.get(sample, 0)]
    raised = (sample.stated_size or 0 for sample in asked if (sample.stated_size or 0) > asked[sample])
    floor = min(raised, default=0)
    stated = [] if _states_the_length(unsized) else [sample.stated_size for sample in unsized]
    sizes = _sizes(unsized, stated, usage.far and _is_paged(usage.draft))
    for (size, cost), (ceiling, extra) in product(sizes.items(), _sizes(short, capped, usage.far).items()):
        yield Candidate(cost + extra, Paging(size, ceiling=ceiling, floor=floor))


def settle_paging(draft: Draft) -> None:
    """Add what the recording leaves open about the pages, and the parameters that only an answer named."""
    fits = draft.fits()
    first_pages = (sample for sample, found in fits.items() if found.offset == 0 and sample.rows)
    if first := next((sample for sample in first_pages if sample.says_more), None):
        draft.change(parameters=(*draft.listing.parameters, *_never_sent(draft, first)))
    unsized = [sample for sample, found in fits.items() if not found.request.is_sized]
    longest = max((len(sample.rows) for sample in unsized), default=0)
    # Some applications page only on request, and only then give a total.
    uncounted = [sample for sample in fits if sample.total is None]
    on_request = 0 < len(unsized) < len(fits) and unsized == uncounted
    may_cut = _is_paged(draft) and not draft.listing.paging.default_size and not on_request
    uncut = next((size for size in lexicon.USUAL_PAGE_SIZES if size >= longest), longest) if may_cut else None
    past_the_end = any(found.request.places.get("number") and not call.rows for call, found in fits.items())
    draft.change(paging=replace(draft.listing.paging, uncut=uncut, past_the_end=past_the_end))


def _places_named(name: str) -> list[Place]:
    """The likelier first."""
    if lexicon.is_page_number(name):
        return [Place("number", 1), Place("number", 0)]
    if plain_name(name) in lexicon.OFFSET_NAMES:
        return [Place("offset", 0), Place("offset", 1)]
    ends = {"end": [Place("end", 0), Place("end", -1)], "range": [Place("range", -1), Place("range", 0)]}
    return ends.get(plain_name(name), [])


def _never_sent(draft: Draft, first: Sample) -> Iterator[Parameter]:
    """A first page shows how to ask for the next, by a link or a token, though no recorded call did."""
    roles, size = {taken.role for taken in draft.listing.parameters if taken.pages}, len(first.rows)
    page, is_placed = Page(size + 1, limit=size, shown=first.rows), bool(roles - {"size"})
    for name, text in (pair for pair in first.linked("next") if pair[0] not in draft.names):
        if plain_name(name) in lexicon.LIMIT_NAMES and text == str(size) and "size" not in roles:
            yield Parameter(name, (Limit(),))
        for place in () if is_placed else _places_named(name):
            if place.leading_to("next", page, first.context, None) == text:
                yield Parameter(name, (place,))
    for at, token in () if is_placed or first.linked("next") else first.envelope.items():
        if token and isinstance(token, str) and has_word(at, lexicon.NEXT):
            name = re.sub("^(x-)?next[_-]?", "", pointers.last_name(at) or at) or "cursor"
            name = ("" if first.exchange.call.body is ABSENT else "/") + name[0].lower() + name[1:]
            opaque = Cursor((draft.id,), opaque=True)
            opaque = replace(opaque, recorded={token: opaque.spell(first.context, first.rows[-1])})
            guesses = _cursors_spelling(token, draft, first)
            giving = (way for way in guesses if way.leading_to("next", page, first.context, None) == token)
            why = "No recorded call of this list sends its cursor back, so its name is a guess."
            yield Parameter(name, (next(giving, opaque),), assumption=why)


def _is_paged(draft: Draft) -> bool:
    speaks_of_pages = any(has_word(place, lexicon.OF_PAGES) for place in draft.samples[0].envelope)
    return speaks_of_pages or any(taken.pages for taken in draft.listing.parameters)


def _states_the_length(samples: list[Sample]) -> bool:
    """Whether the size that answers state is just how many rows they show, as SCIM's `itemsPerPage` is."""
    lengths = {len(sample.rows) for sample in samples}
    if len(lengths) == 1 and lengths <= set(lexicon.USUAL_PAGE_SIZES):
        return False
    return all(
        sample.stated_size == (len(sample.rows) or None)
        and not (sample.says_more or (sample.total or 0) > len(sample.rows))
        for sample in samples
    )


def _sizes(samples: list[Sample], stated: list[int | None], far: bool) -> dict[int | None, float]:
    """What an answer says, or else the length of the longest list, if that may be a page."""
    if len(set(stated)) == 1 and stated[0]:
        return {stated[0]: 0}
    sizes: dict[int | None, float] = {None: 0}
    if longest := max((len(sample.rows) for sample in samples), default=0):
        full, is_round = [sample for sample in samples if len(sample.rows) == longest], longest % 5 == 0
        is_cut = any((call.total or 0) > longest and (is_round or not call.arguments) for call in full)
        if is_cut or any(call.says_more for call in full):
            sizes[longest] = -1
        elif is_round or far:
            sizes[longest] = ListCost.ROUND_SIZE if is_round else ListCost.UNNAMED
    return sizes | dict.fromkeys(filter(None, stated), -2)


def _cursors_spelling(text: str, draft: Draft, sample: Sample) -> Iterator[Cursor]:
    """A field's value, or one joined to the id; under base64, a fixed text around an id or a place."""
    for pointer in dict.fromkeys([draft.id, *(at for at in draft.fields if at.count("/") == 1)]):
        if sample.table.count((pointer,), (text,)) == 1:
            yield Cursor((pointer,))
        for row, mark in product(sample.rows[:1], ".:/|_"):
            if mark.join(as_text(sample.context.value(row, at)) for at in (pointer, draft.id)) == text:
                yield Cursor((pointer, draft.id), mark)
    plain, cursor = decoded(text), Cursor((draft.id,), padded="=" in text or len(text) % 4 == 0)
    for row in sample.table if plain else ():
        before, id, after = plain.partition(as_text(row.cells.get(draft.type.id_field or "")))
        if len(id) >= lexicon.TELLING_ID_LENGTH:
            yield replace(cursor, template=(before, after))
    numbers = list(_NUMBER.finditer(plain)) if plain.isascii() and plain.isprintable() else []
    for number in numbers if len(numbers) <= 2 else ():  # a second one is the size of the page
        before, after = (_NUMBER.sub(SIZE, part) for part in (plain[: number.start()], plain[number.end() :]))
        is_place = has_word(before.rpartition(SIZE)[2], lexicon.OFFSET_IN_A_CURSOR)
        bases = (1, 0, None) if is_place else () if numbers[1:] else (None, 1, 0)
        yield from (replace(cursor, template=(before, after), counts_from=base) for base in bases)


def _opaque(draft: Draft, name: str) -> Cursor:
    """Each recorded token stands for the last entity of the answer that gave it out."""
    cursor = Cursor((draft.id,), opaque=True)
    for index, sample in enumerate(draft.samples):
        token = ",".join(sample.arguments.get(name, ()))
        for earlier in draft.samples[max(index - _MAX_CALLS_BACK, 0) : index] if token else ():
            if earlier.rows and any(token in unquote(str(value)) for value in earlier.envelope.values()):
                cursor.recorded[token] = cursor.spell(earlier.context, earlier.rows[-1])
    return cursor


def _lent_as_it_is(name: str, cost: float, reading: Reading) -> Candidate[Reading]:
    return Candidate(cost, reading, lambda target: [Offer(name, reading)])


def _lend_cursor(source: Draft, name: str, proved: Cursor, target: Draft) -> Iterator[Offer]:
    fields = tuple(target.id if pointer == source.id else pointer for pointer in proved.fields)
    if target.fields.keys() >= set(fields):
        yield Offer(name, proved if target is source else replace(proved, fields=fields, recorded={}))
