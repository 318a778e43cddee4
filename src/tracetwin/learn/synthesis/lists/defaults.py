"""Filters that apply when nothing is sent: open issues, published posts."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tracetwin.core.conditions import Condition
from tracetwin.language.queries.filter import Filter
from tracetwin.language.queries.listing import DefaultFilter
from tracetwin.language.queries.naming import distance, has_word
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.draft import Draft, Sample
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, as_text, distinct, is_empty, is_scalar

_MAX_VALUES = 4
_MAX_ROWS = 500


def default_filters(
    draft: Draft, plain: list[Sample], among: Iterable[str] | None = None, *, gaps: bool = False
) -> Iterator[Condition]:
    """Conditions that all the rows of some lists meet, the likeliest first. `gaps` are those in pages."""
    listed = [(sample.context, row) for sample in plain for row in sample.rows[:_MAX_ROWS]]

    def rank(pointer: str) -> tuple[bool, bool]:
        asked = any(distance(name, pointer) in (0, 2) for name in draft.names)
        return not has_word(pointer, lexicon.STATUS | lexicon.HIDING), not asked

    candidates = [at for at in (draft.fields if among is None else among) if "/*" not in at]
    for pointer in sorted(candidates, key=rank) if listed else ():
        values = [value for context, row in listed if (value := context.value(row, pointer)) is not UNKNOWN]
        texts = tuple(sorted({as_text(value) for value in values if is_scalar(value)}))
        named = not all(rank(pointer))
        if all(map(is_scalar, values)) and 0 < len(texts) <= (_MAX_VALUES if named else 1):
            hidden, is_few = _other_values(draft, pointer, texts), len({row.key for _, row in listed}) <= 2
            if named and hidden and (is_few or gaps):
                # Few rows, or a few pages, do not show all the values that a list lets through.
                yield from (Condition(pointer, "not in", (value,)) for value in hidden[:_MAX_VALUES])
            if named or not is_few:
                yield Condition(pointer, "in", texts)
        elif all(map(is_scalar, values)) and named:
            if hidden := _other_values(draft, pointer, texts):
                yield Condition(pointer, "not in", hidden)
        elif all(map(is_empty, values)) and (named or _is_often_filled(draft, pointer)):
            yield Condition(pointer, "is empty")


def _other_values(draft: Draft, pointer: str, listed: tuple[str, ...]) -> tuple[str, ...]:
    held = {as_text(value) for value in draft.fields[pointer] if is_scalar(value)}
    return tuple(sorted(held.difference(listed)))


def _is_often_filled(draft: Draft, pointer: str) -> bool:
    """One entity that a list lacks differs from the others in many ways, and any could be the cause."""
    return len(distinct(value for value in draft.fields[pointer] if not is_empty(value))) > 1


def with_rivals(draft: Draft, default_filter: DefaultFilter) -> tuple[DefaultFilter, ...]:
    """The default filter, with the other readings that the recording leaves."""
    if default_filter is None:
        return _suspected(draft)
    filters = (reading for parameter in draft.taking("rows") for reading in parameter.readings[:1])
    if default_filter.operator != "in" or any(
        isinstance(f, Filter) and f.pointer == default_filter.pointer for f in filters
    ):
        return (default_filter,)  # it is the default value of that parameter
    if not has_word(default_filter.pointer, lexicon.STATUS):
        return (default_filter,)
    hidden = _other_values(draft, default_filter.pointer, default_filter.values)
    return default_filter, replace(default_filter, operator="not in", values=hidden)


def _suspected(draft: Draft) -> tuple[DefaultFilter, ...]:
    """If every row ever listed is open, or not archived, the list may hide the others."""
    named = [at for at in draft.fields if has_word(at, lexicon.STATUS | lexicon.HIDING)]
    for guess in default_filters(draft, draft.distinct, named):
        cell = pointers.head(guess.pointer)
        if cell.lower() in lexicon.STATUS and guess.values and lexicon.SHOWN_STATES.issuperset(guess.values):
            return guess, None
        if has_word(cell, lexicon.HIDING) and guess.values in ((), ("false",)):
            return None, guess
    return (None,)
