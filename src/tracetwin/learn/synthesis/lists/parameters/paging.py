"""Proposing the parameters that ask for a part of a list."""

import re
from dataclasses import replace

from tracetwin.language.queries.arguments import arguments_of
from tracetwin.language.queries.cursor import SIZE, Cursor, decoded
from tracetwin.language.queries.naming import (
    distance,
    name_words,
    plain_name,
)
from tracetwin.language.queries.paging import SPAN, USUAL_CEILING, End, Limit, Offset, PageNumber
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.parameters.usage import (
    NAMED,
    Guesses,
    Trial,
    Usage,
)
from tracetwin.values import pointers
from tracetwin.values.data import as_text, is_scalar
from tracetwin.values.ids import is_digits
from tracetwin.values.text import words

_TELLING_ID_LENGTH = 5  # a shorter id stands inside a token by chance
_TWO_NUMBERS = re.compile(r"([ -/:-~]+)[0-9]+([ -/:-~]+)[0-9]+([ -/:-~]*)")
_WRAPPED_NUMBER = re.compile(r"([ -/:-~]*)[0-9]+([ -/:-~]*)")


def limits(usage: Usage) -> Guesses:
    sized = [trial for trial in usage.trials if not lexicon.NO_LIMIT.issuperset(trial.texts)]
    if not all(len(trial.texts) == 1 and is_digits(trial.texts[0]) for trial in sized):
        return
    overfull = [trial for trial in sized if len(trial.listed) > int(trial.texts[0])]
    only_with = _missing_page_number(overfull, sized) if overfull else None
    heeded = [trial for trial in sized if not only_with or only_with in arguments_of(trial.context.call)]
    sizes = [(int(trial.texts[0]), len(trial.listed)) for trial in heeded]
    full = {size for size, shown in sizes if size == shown}
    name = plain_name(usage.name)
    by_evidence = len(full) > 2 and all(distance(usage.name, at) != 0 for at in usage.fields)
    likely = name in lexicon.LIMIT_NAMES or (full and name in lexicon.LOOSE_LIMIT_NAMES) or by_evidence
    if likely and all(shown <= size for size, shown in sizes):
        unlimited = {t.texts[0] for t in usage.trials if t.listed and t.texts and t not in sized}
        largest = max([USUAL_CEILING, *(size for size, _ in sizes)])
        yield NAMED, Limit(largest, tuple(sorted(unlimited)), only_with)


def _missing_page_number(overfull: list[Trial], trials: list[Trial]) -> str | None:
    """The page number that other calls send, and that none sends which got more than it asked for."""
    without = {name for trial in overfull for name in arguments_of(trial.context.call)}
    names = (name for trial in trials for name in arguments_of(trial.context.call))
    return next(
        (name for name in names if plain_name(name) in lexicon.PAGE_NAMES and name not in without), None
    )


def offsets(usage: Usage) -> Guesses:
    small = all(is_digits(text) and len(text) < 8 for text in usage.texts)
    if small and plain_name(usage.name) in lexicon.OFFSET_NAMES | {"from"}:
        yield from ((NAMED + base, Offset(base)) for base in (0, 1) if not base or "0" not in usage.texts)


def page_numbers(usage: Usage) -> Guesses:
    name = plain_name(usage.name)
    named = name in lexicon.PAGE_NAMES or (name == "number" and "page" in usage.name)
    if named and all(map(is_digits, usage.texts)):
        bases = (0, 1) if "0" in usage.texts else (1, 0)
        yield from ((NAMED + rank, PageNumber(base)) for rank, base in enumerate(bases))


def ends(usage: Usage) -> Guesses:
    name = plain_name(usage.name)
    if name == "end" and all(is_digits(text) and len(text) < 8 for text in usage.texts):
        yield from ((NAMED, End()), (NAMED + 1, End(inclusive=True)))
    if name == "range" and all(SPAN.fullmatch(",".join(trial.texts)) for trial in usage.trials):
        yield from ((NAMED, End(inclusive=True, both=True)), (NAMED + 1, End(both=True)))


def cursors(usage: Usage) -> Guesses:
    said = set(name_words(usage.name))
    if (
        said.isdisjoint(lexicon.CURSOR_PARAMETER)
        or not said.isdisjoint(lexicon.NOT_A_CURSOR)
        or not usage.type.id_field
    ):
        return
    id = pointers.child("", usage.type.id_field)
    trial = usage.trials[-1]
    text = "".join(trial.texts)
    table = trial.context.state.tables[usage.type.name]
    for pointer in dict.fromkeys([id, *(at for at in usage.fields if at.count("/") == 1)]):
        if table.count((pointer,), (text,)) == 1:
            yield from ((NAMED, Cursor((pointer,), inclusive=inclusive)) for inclusive in (False, True))
        for mark in ".:/|_" if trial.listed and pointer != id else ():
            values = [trial.context.value(trial.listed[0], at) for at in (pointer, id)]
            if all(map(is_scalar, values)) and mark.join(map(as_text, values)) == text:
                yield NAMED, Cursor((pointer, id), mark, inclusive=True)
    if found := _WRAPPED_NUMBER.fullmatch(decoded(text)):
        wrapped = Cursor((id,), template=(found[1], found[2]), padded="=" in text or len(text) % 4 == 0)
        bases = (None, 1, 0) if lexicon.OFFSET_IN_A_CURSOR.isdisjoint(words(found[1])) else (1, 0, None)
        yield from ((NAMED, replace(wrapped, counts_from=base)) for base in bases)
    plain = decoded(text)
    if found := _TWO_NUMBERS.fullmatch(plain):
        start, middle, end = found.groups()
        place_first = not lexicon.OFFSET_IN_A_CURSOR.isdisjoint(words(start))
        template = (start, middle + SIZE + end) if place_first else (start + SIZE + middle, end)
        if place_first or not lexicon.OFFSET_IN_A_CURSOR.isdisjoint(words(middle)):
            yield NAMED, Cursor((id,), template=template, padded=len(text) % 4 == 0, counts_from=1)
    for row in table if plain else ():
        before, named, after = plain.partition(as_text(row.cells.get(usage.type.id_field)))
        if len(named) >= _TELLING_ID_LENGTH:
            wrapped = Cursor((id,), template=(before, after), padded="=" in text or len(text) % 4 == 0)
            yield from ((NAMED, replace(wrapped, inclusive=inclusive)) for inclusive in (False, True))
            break
    if "after" not in said or (len(text) > 12 and not text[:4].isdecimal()):
        yield NAMED + 1, Cursor((id,), opaque=True)
