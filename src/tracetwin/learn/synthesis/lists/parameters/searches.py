"""Proposing the parameters that look for a text in several fields."""

from dataclasses import replace

from tracetwin.core.conditions import Condition
from tracetwin.language.queries.matching import holds, magnitude
from tracetwin.language.queries.naming import distance, has_word, is_title, plain_name
from tracetwin.language.queries.search import SEARCH_NAMES, Search
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.parameters.usage import NAMED, UNNAMED, Fields, Guesses, Usage
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN
from tracetwin.values.ids import is_token, is_uuid


def text_searches(usage: Usage) -> Guesses:
    names_a_field = any(distance(usage.name, at) == 0 for at in usage.fields)
    rank = NAMED + 2 * names_a_field if plain_name(usage.name) in SEARCH_NAMES else UNNAMED + 5
    if (names_a_field or usage.named_only) and rank > UNNAMED:
        return
    for penalty, operator in enumerate(("contains", "contains, in the same case,", "has the word")):
        for by_word in (False, True):
            guess = Search((), operator, by_word)
            possible = [at for at in text_fields(usage.fields) if not _rules_out(guess, at, usage)]
            needed = _needed(guess, possible, usage)
            if rank > UNNAMED and len(needed) < 2:
                continue  # a filter says as much
            # An entity's own words may be searched though no recorded call happened to need them.
            own = [at for at in possible if _is_own_text(at, usage)]
            likely = [at for at in own if is_usually_searched(at)]
            for fields in dict.fromkeys(tuple(dict.fromkeys(needed + more)) for more in (likely, [], own)):
                if fields:
                    yield rank + penalty, replace(guess, fields=fields)


def _rules_out(search: Search, pointer: str, usage: Usage) -> bool:
    return any(
        holds(trial.context, row, Condition(pointer, search.operator, search.terms(trial.texts)))
        for trial in usage.trials
        for row in trial.left_out
    )


def _needed(search: Search, possible: list[str], usage: Usage) -> list[str]:
    """The fewest likely fields that account for every entity found."""
    witnesses = [
        [at for at in possible if holds(trial.context, row, Condition(at, search.operator, (term,)))]
        for trial in usage.trials
        for term in search.terms(trial.texts)
        for row in trial.listed[:50]
    ]
    needed: list[str] = []
    for found in witnesses:
        titles = [at for at in found if is_title(at)]
        if titles or not set(found) & set(needed):
            needed += (titles or found)[:1]
    return list(dict.fromkeys(needed))


def text_fields(fields: Fields) -> list[str]:
    """The fields that hold words, the likeliest to be searched first."""
    found = [
        pointer
        for pointer, values in fields.items()
        if any(isinstance(value, str) and value and magnitude(value) is None for value in values)
        and not any(isinstance(value, str) and value.startswith(("http://", "https://")) for value in values)
        and not any(is_uuid(value) or (is_token(value) and value.isalnum()) for value in values)
    ]
    return sorted(found, key=lambda at: (not is_title(at), not is_usually_searched(at), at.count("/")))


def is_usually_searched(pointer: str) -> bool:
    return is_title(pointer) or has_word(pointers.head(pointer), lexicon.PROSE)


def _is_own_text(pointer: str, usage: Usage) -> bool:
    if has_word(pointer, lexicon.NOT_SEARCHED) or (
        pointer.count("/") > 1 and not is_usually_searched(pointer)
    ):
        return False
    context = usage.trials[0].context
    return all(UNKNOWN not in context.values(row, pointer) for row in context.state.tables[usage.type.name])
