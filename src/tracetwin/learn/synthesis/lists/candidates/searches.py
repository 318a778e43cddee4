"""Parameters that look for a text in several fields."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from tracetwin.core.conditions import Condition
from tracetwin.language.lists.filters import Search
from tracetwin.language.lists.matching import holds, magnitude
from tracetwin.language.lists.reading import Flag, Parameter
from tracetwin.language.lists.words import SEARCH_NAMES, distance, is_title, plain_name
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Offer, Readings, Usage, with_parameter
from tracetwin.learn.synthesis.lists.fit import fit
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, distinct
from tracetwin.values.ids import is_token, is_uuid

_OPERATORS = ("contains", "contains, in the same case,", "has a word that starts with", "has the word")


def searches(usage: Usage) -> Readings:
    draft, name, is_named = usage.draft, usage.name, plain_name(usage.name) in SEARCH_NAMES
    names_a_field = any(distance(name, pointer) == 0 for pointer in draft.fields)
    if not is_named and (names_a_field or not usage.far):
        return
    cost = 2 * names_a_field if is_named else lexicon.ListCost.UNNAMED_SEARCH
    idle = with_parameter(draft.listing, Parameter(name, (Flag(),)))
    fits = {sample: fit(idle, sample) for sample in usage.samples}
    left_out = [(sample, row) for sample, found in fits.items() if found.is_whole for row in found.hidden]
    operators = _OPERATORS if usage.far else _OPERATORS[:1]
    for (extra, operator), by_word in product(enumerate(operators), (False, True)):
        guess = Search((), operator, by_word)
        possible = _text_fields(draft)
        for call, row in left_out:
            terms = guess.terms(call.arguments[name])
            possible = [at for at in possible if not holds(call.context, row, Condition(at, operator, terms))]
        needed = _needed(guess, possible, usage)
        for search in _over_fields(guess, draft, needed, possible) if is_named or needed[1:] else ():
            yield Candidate(cost + extra, search, partial(_lend, draft, name, search))


def usual_search(draft: Draft) -> Search | None:
    fields = tuple(filter(_is_usually_searched, _text_fields(draft)))
    return Search(fields) if fields else None


def _text_fields(draft: Draft) -> list[str]:
    """The fields that mostly hold words, the likeliest to be searched first."""
    filled = {at: list(filter(None, values)) for at, values in draft.fields.items()}
    found = [at for at, values in filled.items() if 2 * sum(map(_is_wording, values)) > len(values)]
    return sorted(found, key=lambda at: (not is_title(at), not _is_usually_searched(at), at.count("/")))


def _needed(search: Search, possible: list[str], usage: Usage) -> list[str]:
    """The fewest likely fields that account for every entity found."""
    needed: list[str] = []
    for sample in usage.samples:
        for term, row in product(search.terms(sample.arguments[usage.name]), sample.rows[: lexicon.SAMPLE]):
            tests = (Condition(at, search.operator, (term,)) for at in possible)
            found = [test.pointer for test in tests if holds(sample.context, row, test)]
            if any(map(is_title, found)) or set(found).isdisjoint(needed):
                needed += found[:1]
    return list(dict.fromkeys(needed))


def _over_fields(guess: Search, draft: Draft, needed: list[str], possible: list[str]) -> Iterator[Search]:
    """An entity's own words may be searched though no recorded call happened to need them."""
    first = draft.samples[0]
    rows = [*first.rows, *first.unlisted][: lexicon.SAMPLE]
    known = (at for at in possible if all(UNKNOWN not in first.context.values(row, at) for row in rows))
    prose = [at for at in known if not lexicon.has_word(at, lexicon.NOT_SEARCHED)]
    own = [at for at in prose if at.count("/") == 1 or _is_usually_searched(at)]
    likely = list(filter(_is_usually_searched, own))
    choices = (tuple(dict.fromkeys(needed + more)) for more in (likely, [], own))
    return (replace(guess, fields=fields) for fields in dict.fromkeys(choices) if fields)


def _lend(source: Draft, name: str, proved: Search, target: Draft) -> list[Offer]:
    """On another type, every likely set of fields is a rival."""
    if target.type is source.type:
        return [Offer(name, proved)]
    possible = [at for at in _text_fields(target) if distinct(target.fields[at])[1:]]
    rivals = _over_fields(proved, target, possible[:1], possible)
    return [Offer(name, search, weight=is_title(possible[0])) for search in rivals]


def _is_wording(value: Json) -> bool:
    """Whether a value is a text, and no number, time, address or token."""
    if not isinstance(value, str) or magnitude(value) is not None:
        return False
    return not (value.startswith("http") or is_uuid(value) or (is_token(value) and value.isalnum()))


def _is_usually_searched(pointer: str) -> bool:
    return is_title(pointer) or lexicon.has_word(pointers.head(pointer), lexicon.PROSE)
