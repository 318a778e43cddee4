"""Parameters that ask for an order."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

from tracetwin.language.lists.matching import magnitude
from tracetwin.language.lists.naming import distance, is_title
from tracetwin.language.lists.sort import TURNS, Direction, Sort, sort_keys
from tracetwin.language.lists.words import is_sort_parameter
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.candidates.orders import directions_of, longest_run
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Offer, Readings, Usage
from tracetwin.learn.synthesis.lists.samples import Sample
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock


def directions(usage: Usage) -> Readings:
    if usage.far or not is_sort_parameter(usage.name):
        return
    last = re.findall(r"[^\[\]/]+", usage.name)[-1]  # the field, in a name such as `order[title]`
    fields = () if is_sort_parameter(last) else usage.draft.single_fields
    pointer = next((at for at in fields if distance(last, at) == 0), "")
    for rising, falling in (*lexicon.DIRECTIONS, *([("1", "-1")] if pointer else TURNS)):
        pair = (rising.upper(), falling.upper()) if usage.texts[0].isupper() else (rising, falling)
        if set(pair).issuperset(usage.texts):
            direction = Direction(pair, pointer)
            yield Candidate(0, direction, True, partial(_lend_direction, usage.name, direction))


def sorts(usage: Usage) -> Readings:
    """One sort, which takes for each word the likeliest field in whose order its calls stand."""
    draft, name, is_named = usage.draft, usage.name, is_sort_parameter(usage.name)
    if usage.far:
        return
    sent = {sample: sample.arguments[name] for sample in draft.sending(name)}
    keys = {
        sample: sort_keys(texts) for sample, texts in sent.items() if texts and draft.is_ordinary(name, texts)
    }
    fields: dict[str, str] = {}
    bare: dict[str, bool] = {}
    for word in dict.fromkeys(key.word for asked in keys.values() for key in asked):
        falling = {sample: asked[0].falling for sample, asked in keys.items() if asked[0].word == word}
        for pointer in _named_by(word, draft, list(falling) if is_named else []):
            ways = {sample: directions_of(sample, pointer) for sample in falling}
            agreeing = [sample for sample, way in ways.items() if way and falling[sample] in (None, *way)]
            if 2 * len(agreeing) > len(falling) or not falling:
                fields[word] = pointer
                if alone := [call for call in agreeing if falling[call] is None and _is_alone(name, call)]:
                    bare[word] = any(ways[sample] == [True] for sample in alone)
                break
    if fields and (is_named or any(map(_is_moved, keys))):
        syntaxes = tuple(dict.fromkeys(key.syntax for sent in keys.values() for key in sent))
        draft.sorts[name] = Sort(fields, syntaxes, bare, {}, any(sent[1:] for sent in keys.values()))
        yield Candidate(1, draft.sorts[name], is_named, partial(_lend_sort, name))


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


def _is_moved(sample: Sample) -> bool:
    keys = [row.key for row in sample.rows]
    return keys not in (sorted(keys), sorted(keys, reverse=True))


def _lend_direction(name: str, proved: Direction, target: Draft) -> Iterator[Offer]:
    if not proved.pointer:
        yield Offer(name, proved)
        return
    before, _, after = name.rpartition(pointers.head(proved.pointer))
    for word, pointer in sort_words(target).items():
        weight = 1 if pointer == proved.pointer else 0.5
        yield Offer(before + word + after, Direction(proved.words, pointer), weight)


def _lend_sort(name: str, target: Draft) -> Iterator[Offer]:
    """One parser serves all the lists of an application, and each may have shown some of its syntax."""
    drafts = [draft for draft in (target, *target.siblings) if name in draft.proved and name in draft.sorts]
    alike = [draft.sorts[name] for draft in drafts]
    own = alike[0].fields if drafts[0] is target else {}
    proved = {word: pointer for sort in alike for word, pointer in sort.fields.items()}
    upper = all(map(str.isupper, proved))
    likely = sort_words(target, upper=upper)
    sure = {word: at for word, at in proved.items() if likely.get(word, at) == at in target.fields}
    by_name = sum(
        word in sort_words(draft, upper=upper) for draft in drafts for word in draft.sorts[name].fields
    )
    if by_name > 1:
        sure |= {word: at for word, at in likely.items() if _is_plain(target, word, at)}
    failed = {draft: _failed_words(draft, name, upper) for draft in (target, *target.siblings)}
    if lexicon.PROOFS_PER_EXCEPTION * sum(map(len, failed.values())) > max(by_name, 1):
        sure = {}
    sure, likely = (
        {word: found[word] for word in found if word not in failed[target]} for found in (sure, likely)
    )
    spelled = (sort.syntaxes for sort in alike if not own or {"", *sort.syntaxes} >= set(alike[0].syntaxes))
    bare = {word: falls for sort in reversed(alike) for word, falls in sort.bare.items()}
    # Times often fall by default where all else rises.
    times = {
        word
        for draft in drafts
        for word, at in draft.sorts[name].fields.items()
        if read_clock(draft.fields[at][0])
    }
    if len(usual := {falls for word, falls in bare.items() if word not in times}) == 1:
        bare = {
            word: True in usual for word, at in (sure | own).items() if not read_clock(target.fields[at][0])
        } | bare
    several = any(sort.several for sort in alike)
    yield Offer(
        name, Sort(sure | own, tuple(dict.fromkeys(chain(*spelled))), bare, likely, several), bool(sure | own)
    )


def _failed_words(draft: Draft, name: str, upper: bool) -> set[str]:
    """The fields' names that did not sort. A word that names no field fails in any application."""
    values = (*draft.rejected.get(name, ()), *draft.odd_values(name))
    failed = {key.word for texts in values for key in sort_keys(texts)[:1]}
    return failed.intersection(sort_words(draft, upper=upper)) - {
        *(draft.sorts[name].fields if name in draft.sorts else ())
    }


def _is_plain(draft: Draft, word: str, pointer: str) -> bool:
    """Whether a word is the very name of a title, a number or a time."""
    is_ordered = is_title(pointer) or None not in map(magnitude, draft.fields[pointer])
    return is_ordered and pointer.lower() == pointers.child("", word.lower())
