"""Parameters that ask for a part of a list, and the sizes of its pages."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from urllib.parse import unquote

from tracetwin.core.context import Page
from tracetwin.language.lists.cursor import SIZE, Cursor, decoded
from tracetwin.language.lists.naming import distance, name_words, plain_name
from tracetwin.language.lists.pages import Paging
from tracetwin.language.lists.paging import SPAN, USUAL_CEILING, End, Limit, Offset, PageNumber
from tracetwin.language.lists.reading import Reading
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import ListCost
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Offer, Readings, Usage
from tracetwin.learn.synthesis.lists.samples import Sample
from tracetwin.values.data import as_text, is_scalar
from tracetwin.values.ids import is_digits
from tracetwin.values.text import words

_TELLING_ID_LENGTH = 5  # a shorter id stands inside a token by chance
_SAFE_SIZES = (10, 100)  # taken to be allowed, if only a larger one was turned down
_MAX_CALLS_BACK = 20  # from a call that sends a cursor to the one that was given it
_NUMBER = re.compile("[0-9]+")


def limits(usage: Usage) -> Readings:
    draft, name = usage.draft, usage.name
    sent = {sample: "".join(sample.arguments[name]) for sample in usage.samples}
    sizes = {sample: int(text) for sample, text in sent.items() if is_digits(text) and int(text)}
    full = {size for sample, size in sizes.items() if size == len(sample.rows)}
    if usage.far:
        is_likely = len(full) > 2 and all(distance(name, pointer) != 0 for pointer in draft.fields)
    else:
        is_likely = plain_name(name) in lexicon.LIMIT_NAMES | lexicon.LOOSE_LIMIT_NAMES
    if not is_likely:
        return
    unlimited = {text for sample, text in sent.items() if sample.rows and text in lexicon.NO_LIMIT}
    largest = max(sizes.values(), default=1)
    refused = [
        int(texts[0])
        for texts in (*draft.rejected.get(name, ()), *draft.odd_values(name))
        if is_digits("".join(texts))
    ]
    too_large = min((size for size in refused if size > largest), default=None)
    safe = [size for size in _SAFE_SIZES if size < too_large] if too_large else [USUAL_CEILING]
    limit = Limit(max([largest, *safe]), tuple(sorted(unlimited)), too_large=too_large)
    cost = (
        ListCost.UNNAMED
        if usage.far
        else 0
        if full or plain_name(name) in lexicon.LIMIT_NAMES
        else ListCost.LOOSE_NAME
    )
    yield _lending(usage, cost, limit)
    for other in (other for other in draft.names if plain_name(other) in lexicon.PAGE_NAMES):
        yield _lending(usage, cost + 1, replace(limit, only_with=other))


def places(usage: Usage) -> Readings:
    """Offsets, page numbers and ends, which count from 0 or from 1."""
    name, found = plain_name(usage.name), tuple[Reading, ...]()
    is_small = any(is_digits(text) and len(text) < 8 for text in usage.texts)
    if is_small and name in lexicon.OFFSET_NAMES | {"from"}:
        found = Offset(0), Offset(1)
    elif is_small and lexicon.is_page_number(usage.name):
        found = PageNumber(1), PageNumber(0)
    elif is_small and name == "end":
        found = End(), End(inclusive=True)
    elif name == "range" and SPAN.fullmatch(",".join(usage.samples[0].arguments[usage.name])):
        found = End(inclusive=True, both=True), End(both=True)
    for cost, reading in enumerate(() if usage.far else found):
        yield _lending(usage, cost, reading)


def cursors(usage: Usage) -> Readings:
    draft, said = usage.draft, set(name_words(usage.name))
    if usage.far or said.isdisjoint(lexicon.CURSOR_PARAMETER) or said & lexicon.NOT_A_CURSOR:
        return
    sample = usage.samples[-1]
    text = "".join(sample.arguments[usage.name])
    guesses = [*_plain_cursors(draft, sample, text), *_wrapped_cursors(draft, sample, text)]
    for rank, (guess, inclusive) in enumerate(product(guesses, (False, True))):
        yield _lending_cursor(usage, rank / 100, replace(guess, inclusive=inclusive))
    if "after" not in said or (len(text) > 12 and not text[:4].isdecimal()):
        opaque = Cursor((draft.id,), opaque=True)
        yield _lending_cursor(usage, ListCost.OPAQUE_CURSOR, replace(opaque, recorded=_tokens(usage, opaque)))


def cursor_that_gives(token: str, draft: Draft, sample: Sample) -> Cursor:
    """The cursor that spells the token which a first page gave out, or else an opaque one."""
    page = Page(len(sample.rows) + 1, limit=len(sample.rows), shown=sample.rows)
    for cursor in (Cursor((draft.id,)), *_wrapped_cursors(draft, sample, token)):
        if cursor.leading_to("next", page, sample.context, None) == token:
            return cursor
    return Cursor(
        (draft.id,), opaque=True, recorded={token: as_text(sample.context.value(sample.rows[-1], draft.id))}
    )


def page_sizes(draft: Draft, samples: list[Sample], far: bool) -> Iterator[Candidate[Paging]]:
    """The size of a page where a call gives none, and those to which a larger or smaller one is brought."""
    requests = {sample: found.request for sample, found in draft.fits().items()}
    longest = max((len(sample.rows) for sample, request in requests.items() if request.limit), default=0)
    unsized, short, capped = [], [], []
    for sample, request in requests.items():
        if sample.says_more or not (request.offset or request.page or request.start):
            unsized += [] if request.is_sized else [sample]
            short += [sample] if len(sample.rows) == longest < (request.limit or 0) else []
            capped += [sample.stated_size] if (sample.stated_size or 0) < (request.limit or 0) else []
    sizes = _sizes(unsized, [sample.stated_size for sample in unsized], far and draft.is_paged)
    ceilings = _sizes(short, capped, far)
    raised = (
        sample.stated_size
        for sample, request in requests.items()
        if 0 < (request.limit or 0) < (sample.stated_size or 0)
    )
    floor = min(filter(None, raised), default=0)
    for (size, cost), (ceiling, extra) in product(sizes.items(), ceilings.items()):
        yield Candidate(cost + extra, Paging(size, ceiling=ceiling, floor=floor))


def _sizes(samples: list[Sample], stated: list[int | None], far: bool) -> dict[int | None, float]:
    """What an answer says, or else the length of the longest list, if that may be a page."""
    if len(set(stated)) == 1 and stated[0]:
        return {stated[0]: 0}
    sizes: dict[int | None, float] = {None: 0}
    if longest := max((len(sample.rows) for sample in samples), default=0):
        full = [sample for sample in samples if len(sample.rows) == longest]
        is_round = longest % 5 == 0
        if any(
            call.says_more or ((call.total or 0) > longest and (is_round or not call.arguments))
            for call in full
        ):
            sizes[longest] = -1
        elif is_round or far:
            sizes[longest] = ListCost.ROUND_SIZE if is_round else ListCost.UNNAMED
    return sizes | dict.fromkeys(filter(None, stated), -2)


def _plain_cursors(draft: Draft, sample: Sample, text: str) -> Iterator[Cursor]:
    """A field's value, or one joined to the id."""
    table = sample.context.state.tables[draft.type.name]
    for pointer in dict.fromkeys([draft.id, *(at for at in draft.fields if at.count("/") == 1)]):
        if table.count((pointer,), (text,)) == 1:
            yield Cursor((pointer,))
        for row, mark in product(sample.rows[:1], ".:/|_"):
            values = [sample.context.value(row, at) for at in (pointer, draft.id)]
            if all(map(is_scalar, values)) and mark.join(map(as_text, values)) == text:
                yield Cursor((pointer, draft.id), mark)


def _wrapped_cursors(draft: Draft, sample: Sample, text: str) -> Iterator[Cursor]:
    """Under base64, a fixed text around an id or a place, and perhaps the size of the page."""
    plain, cursor = decoded(text), Cursor((draft.id,), padded="=" in text or len(text) % 4 == 0)
    for row in sample.context.state.tables[draft.type.name] if plain else ():
        before, id, after = plain.partition(as_text(row.cells.get(draft.type.id_field or "")))
        if len(id) >= _TELLING_ID_LENGTH:
            yield replace(cursor, template=(before, after))
    numbers = list(_NUMBER.finditer(plain)) if plain.isascii() and plain.isprintable() else []
    for number in numbers if len(numbers) <= 2 else ():
        before, after = (_NUMBER.sub(SIZE, part) for part in (plain[: number.start()], plain[number.end() :]))
        is_place = not lexicon.OFFSET_IN_A_CURSOR.isdisjoint(words(before.rpartition(SIZE)[2]))
        bases = (1, 0, None) if is_place else () if numbers[1:] else (None, 1, 0)
        yield from (replace(cursor, template=(before, after), counts_from=base) for base in bases)


def _tokens(usage: Usage, cursor: Cursor) -> dict[str, str]:
    """An opaque cursor stands for the last entity of the answer that gave it out."""
    found, samples = {}, usage.draft.samples
    for index, sample in enumerate(samples):
        token = ",".join(sample.arguments.get(usage.name, ()))
        for earlier in samples[max(index - _MAX_CALLS_BACK, 0) : index] if token else ():
            if earlier.rows and any(token in unquote(str(value)) for value in earlier.envelope.values()):
                found[token] = cursor.spell(earlier.context, earlier.rows[-1])
    return found


def _lending(usage: Usage, cost: float, reading: Reading) -> Candidate[Reading]:
    return Candidate(cost, reading, lend=lambda target: [Offer(usage.name, reading)])


def _lending_cursor(usage: Usage, cost: float, cursor: Cursor) -> Candidate[Reading]:
    return Candidate(cost, cursor, lend=partial(_lend_cursor, usage.draft, usage.name, cursor))


def _lend_cursor(source: Draft, name: str, proved: Cursor, target: Draft) -> Iterator[Offer]:
    fields = tuple(target.id if pointer == source.id else pointer for pointer in proved.fields)
    if target.fields.keys() >= set(fields):
        yield Offer(name, proved if target is source else replace(proved, fields=fields, recorded={}))
