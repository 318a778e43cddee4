"""Parameters that ask for an order."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tracetwin.language.lists.matching import magnitude
from tracetwin.language.lists.sorts import Direction, Sort, sort_keys
from tracetwin.language.lists.words import (
    TRUTHS,
    distance,
    is_direction,
    is_sort_parameter,
    is_title,
    named_direction,
)
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.candidates.orders import directions_of, longest_run
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Offer, Readings, Usage
from tracetwin.learn.synthesis.lists.samples import Sample
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.text import words


def directions(usage: Usage) -> Readings:
    last = re.findall(r"[^\[\]/]+", usage.name)[-1]  # the field, in a name such as `order[title]`
    fields = () if is_sort_parameter(last) else usage.draft.single_fields
    pointer = next((at for at in fields if distance(last, at) == 0), "")
    says_falling = named_direction(usage.name)
    truths = () if pointer else [pair[::-1] if says_falling is False else pair for pair in TRUTHS[:2]]
    cased = str.upper if usage.texts[0].isupper() else str.title if usage.texts[0].istitle() else str.lower
    for rising, falling in (*lexicon.DIRECTIONS, *truths, ("1", "-1")):
        if set(pair := (cased(rising), cased(falling))).issuperset(usage.texts):
            direction = Direction(pair, pointer, is_absolute=says_falling is not None)
            yield Candidate(0, direction, partial(_lend_direction, usage.name, direction), is_evident=True)


def sorts(usage: Usage) -> Readings:
    """One sort, which takes for each word the likeliest field in whose order its calls stand."""
    draft, name, is_named = usage.draft, usage.name, is_sort_parameter(usage.name)
    keys = {sample: asked for sample in draft.sending(name) if (asked := sort_keys(sample.arguments[name]))}
    fields: dict[str, str] = {}
    bare: dict[str, bool] = {}
    for word in dict.fromkeys(key.word for asked in keys.values() for key in asked):
        falling = {sample: asked[0].falling for sample, asked in keys.items() if asked[0].word == word}
        for pointer in _named_by(word, draft, list(falling) if is_named else []):
            ways = {sample: directions_of(sample.values(pointer)) for sample in falling}
            agreeing = [sample for sample, way in ways.items() if way and falling[sample] in (None, *way)]
            if 2 * len(agreeing) > len(falling) or not falling:
                fields[word] = pointer
                if alone := [call for call in agreeing if falling[call] is None and _is_alone(name, call)]:
                    bare[word] = named_direction(name) or any(ways[sample] == [True] for sample in alone)
                break
    moves_rows = any(not directions_of([row.key for row in sample.rows]) for sample in keys)
    if fields and (is_named or moves_rows):
        syntaxes = tuple(dict.fromkeys(key.syntax for sent in keys.values() for key in sent))
        draft.sorts[name] = Sort(fields, syntaxes, bare, {}, any(sent[1:] for sent in keys.values()))
        yield Candidate(1, draft.sorts[name], partial(_lend_sort, name), is_evident=is_named)


def sort_words(draft: Draft, *, upper: bool = False) -> dict[str, str]:
    """The pointer that each likely word for a field stands for."""
    found: dict[str, str] = {}
    for pointer in draft.single_fields:
        name = pointers.head(pointer)
        if pointer.count("/") == 1 or distance(name, pointer) == 2:
            for word in (name, re.sub(r"[_-]at$|At$", "", name)):
                found.setdefault(word.upper() if upper else word, pointer)
    return found


def _named_by(word: str, draft: Draft, samples: list[Sample]) -> list[str]:
    """The fields that a word may stand for. Any field is in order by chance, unless it tells rows apart."""
    ranks: dict[str, float] = {}
    for pointer in draft.single_fields:
        if (apart := distance(word, pointer)) == 0 or (apart and samples):
            ranks[pointer] = apart
        elif pointer.count("/") == 1 and longest_run(pointer, samples) > 2:
            ranks[pointer] = 5 if is_title(pointer) else 6
    return sorted(ranks, key=ranks.__getitem__)


def _is_alone(name: str, sample: Sample) -> bool:
    """Whether no other argument gives a direction."""
    return not any(is_sort_parameter(other) for other in sample.arguments if other != name)


def _lend_direction(name: str, proved: Direction, target: Draft) -> list[Offer]:
    return [Offer(name, proved)] if proved.pointer in ("", *target.fields) else []


def _lend_sort(name: str, target: Draft) -> Iterator[Offer]:
    """One parser serves all the lists of an application, and each may have shown some of its syntax."""
    proving = (draft for draft in target.siblings if name in draft.proved and name in draft.sorts)
    shown = {draft: draft.sorts[name] for draft in proving}
    fields, likely = _words_lent(name, {draft: _either_way(draft, name) for draft in shown}, target)
    bare = {word: falls for sort in reversed(shown.values()) for word, falls in sort.bare.items()}
    # Times often fall by default where all else rises.
    times = {word for draft, sort in shown.items() for word in _times(draft, sort.fields)}
    if len(usual := {bare[word] for word in bare.keys() - times}) == 1:
        bare = dict.fromkeys(sorted(fields.keys() - _times(target, fields)), True in usual) | bare
    own = set(shown[target].syntaxes if target in shown else ())
    alike = (sort for sort in shown.values() if own <= {"", *sort.syntaxes})
    syntaxes = tuple(dict.fromkeys(syntax for sort in alike for syntax in sort.syntaxes))
    several = any(sort.several for sort in shown.values())
    yield Offer(name, Sort(fields, syntaxes, bare, likely, several), weight=bool(fields))


def _either_way(draft: Draft, name: str) -> Sort:
    """With the fields of the parameter for the other direction: `sort` and `sort_desc` take the same."""
    spellings = {
        other: [word for word in words(other) if not is_direction(word)]
        for other in (name, *draft.sorts)
        if other in draft.proved
    }
    alike = (draft.sorts[other] for other in reversed(spellings) if spellings[other] == spellings[name])
    return replace(draft.sorts[name], fields={word: at for sort in alike for word, at in sort.fields.items()})


def _words_lent(name: str, shown: dict[Draft, Sort], target: Draft) -> tuple[dict[str, str], dict[str, str]]:
    """The sure ones and the likely ones. After two fields, any plain one is sure, unless many failed."""
    proved = {word: pointer for sort in shown.values() for word, pointer in sort.fields.items()}
    named = {draft: sort_words(draft, upper=all(map(str.isupper, proved))) for draft in target.siblings}
    # A word that names no field fails in any application, and says nothing of those that do.
    failed = {draft: _failed_words(draft, name) & named[draft].keys() for draft in target.siblings}
    worked = sum(word in named[draft] for draft, sort in shown.items() for word in sort.fields)
    likely = {word: pointer for word, pointer in named[target].items() if word not in failed[target]}
    sure = {word: at for word, at in proved.items() if likely.get(word, at) == at in target.fields}
    sure |= {word: at for word, at in likely.items() if worked > 1 and _is_plain(target, word, at)}
    is_trusted = lexicon.PROOFS_PER_EXCEPTION * sum(map(len, failed.values())) <= max(worked, 1)
    trusted = {word: sure[word] for word in sure if is_trusted and word not in failed[target]}
    return trusted | (shown[target].fields if target in shown else {}), likely


def _times(draft: Draft, fields: dict[str, str]) -> set[str]:
    return {word for word, pointer in fields.items() if read_clock(draft.fields[pointer][0])}


def _failed_words(draft: Draft, name: str) -> set[str]:
    failed = {key.word for texts in draft.odd_values(name) for key in sort_keys(texts)[:1]}
    return failed.difference(draft.sorts[name].fields if name in draft.sorts else ())


def _is_plain(draft: Draft, word: str, pointer: str) -> bool:
    """Whether a word is the very name of a title, a number or a time."""
    is_ordered = is_title(pointer) or None not in map(magnitude, draft.fields[pointer])
    return is_ordered and pointer.lower() == pointers.child("", word.lower())
