"""Parameters that look for a text in several fields."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from tracetwin.core.conditions import Condition
from tracetwin.language.lists.flag import NO_EFFECT
from tracetwin.language.lists.matching import holds, magnitude
from tracetwin.language.lists.naming import distance, has_word, is_title, plain_name
from tracetwin.language.lists.reading import Parameter
from tracetwin.language.lists.search import SEARCH_NAMES, Search
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import ListCost
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Offer, Readings, Usage, with_parameter
from tracetwin.learn.synthesis.lists.fit import fit
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, distinct
from tracetwin.values.ids import is_token, is_uuid

_OPERATORS = ("contains", "contains, in the same case,", "has a word that starts with", "has the word")


def searches(usage: Usage) -> Readings:
    draft, name = usage.draft, usage.name
    names_a_field = any(distance(name, pointer) == 0 for pointer in draft.fields)
    is_named = plain_name(name) in SEARCH_NAMES
    if not is_named and (names_a_field or not usage.far):
        return
    cost = 2 * names_a_field if is_named else ListCost.UNNAMED + 5
    idle = with_parameter(draft.listing, Parameter(name, (NO_EFFECT,)))
    fits = ((sample, fit(idle, sample)) for sample in usage.samples)
    left_out = [(sample, row) for sample, found in fits if found.is_whole for row in found.hidden]
    for (extra, operator), by_word in product(
        enumerate(_OPERATORS[: None if usage.far else 1]), (False, True)
    ):
        guess = Search((), operator, by_word)
        possible = [
            at
            for at in text_fields(draft)
            if not any(
                holds(sample.context, row, Condition(at, operator, guess.terms(sample.arguments[name])))
                for sample, row in left_out
            )
        ]
        needed = _needed(guess, possible, usage)
        if not is_named and len(needed) < 2:
            continue  # a filter says as much
        for search in _over_fields(guess, draft, needed, possible):
            yield Candidate(cost + extra, search, lend=partial(_lend, draft, name, search))


def usual_search(draft: Draft) -> Search | None:
    fields = tuple(filter(_is_usually_searched, text_fields(draft)))
    return Search(fields) if fields else None


def text_fields(draft: Draft) -> list[str]:
    """The fields that hold words, the likeliest to be searched first."""
    found = [at for at, values in draft.fields.items() if _are_words([value for value in values if value])]
    return sorted(found, key=lambda at: (not is_title(at), not _is_usually_searched(at), at.count("/")))


def _over_fields(guess: Search, draft: Draft, needed: list[str], possible: list[str]) -> Iterator[Search]:
    """An entity's own words may be searched though no recorded call happened to need them."""
    own = [at for at in possible if _is_own_text(draft, at)]
    likely = list(filter(_is_usually_searched, own))
    for fields in dict.fromkeys(tuple(dict.fromkeys(needed + more)) for more in (likely, [], own)):
        if fields:
            yield replace(guess, fields=fields)


def _needed(search: Search, possible: list[str], usage: Usage) -> list[str]:
    """The fewest likely fields that account for every entity found."""
    needed: list[str] = []
    for sample in usage.samples:
        for term, row in product(search.terms(sample.arguments[usage.name]), sample.rows[: lexicon.SAMPLE]):
            found = [
                at for at in possible if holds(sample.context, row, Condition(at, search.operator, (term,)))
            ]
            if any(map(is_title, found)) or set(found).isdisjoint(needed):
                needed += found[:1]
    return list(dict.fromkeys(needed))


def _lend(source: Draft, name: str, proved: Search, target: Draft) -> Iterator[Offer]:
    """On another type, every likely set of fields is a rival."""
    if target.type is source.type:
        yield Offer(name, proved)
    else:
        possible = [at for at in text_fields(target) if len(distinct(target.fields[at])) > 1]
        for search in _over_fields(proved, target, possible[:1], possible):
            yield Offer(name, search, weight=is_title(possible[0]))


def _are_words(values: list[Json]) -> bool:
    """Whether most values are texts, and no numbers, times, addresses or tokens."""
    texts = (value for value in values if isinstance(value, str) and magnitude(value) is None)
    made_up = (
        text.startswith("http") or is_uuid(text) or (is_token(text) and text.isalnum()) for text in texts
    )
    return 2 * list(made_up).count(False) > len(values)


def _is_usually_searched(pointer: str) -> bool:
    return is_title(pointer) or has_word(pointers.head(pointer), lexicon.PROSE)


def _is_own_text(draft: Draft, pointer: str) -> bool:
    if has_word(pointer, lexicon.NOT_SEARCHED) or (
        pointer.count("/") > 1 and not _is_usually_searched(pointer)
    ):
        return False
    sample = draft.samples[0]
    rows = [*sample.rows, *sample.unlisted][: lexicon.SAMPLE]
    return all(UNKNOWN not in sample.context.values(row, pointer) for row in rows)
