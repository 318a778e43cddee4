"""A recorded list that nothing explains costs one value of one parameter, or the order, and not the route."""

from collections import Counter
from dataclasses import replace
from functools import partial

from tracetwin.language.lists.arguments import Texts
from tracetwin.language.lists.matching import TEXT_TESTS
from tracetwin.language.lists.reading import Parameter
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.lists.candidates import readings
from tracetwin.learn.synthesis.lists.draft import Draft, Usage, with_parameter
from tracetwin.learn.synthesis.lists.fit import Fit, fit
from tracetwin.learn.synthesis.lists.samples import Sample


def settle_order(draft: Draft) -> None:
    """Lists that stand in no order are put down to a ranked search, or else the usual order is given up."""
    assert draft.listing.ordering
    unordered = replace(draft.listing, ordering=None)
    fits = {sample: found for sample, found in draft.fits().items() if not found.request.keys}
    turns_usual = any(found.request.falling is not None for found in fits.values())
    ordering = replace(draft.listing.ordering, turns_usual=turns_usual)
    lists = {sample for sample, found in fits.items() if sample.rows[1:] and _stands_as_usual(found)}
    odd = {sample for sample in lists if fits[sample].is_wrong and not fit(unordered, sample).is_wrong}
    for parameter in (taken for taken in draft.listing.parameters if taken.role == "filter"):
        searches = {call for call in lists if parameter.name in call.arguments and _may_rank(fits[call])}
        if searches and 2 * len(searches & odd) >= len(searches):
            draft.listing = with_parameter(draft.listing, replace(parameter, reorders=True))
            odd, lists = odd - searches, lists - searches
    if len(odd) * lexicon.LISTS_PER_EXCEPTION > len(lists):
        # Whatever sorts the rows, those that no write has touched may keep their places.
        unwritten = ([row.key for row in sample.rows if row.ordinals] for sample in lists)
        keep_places = all(keys == sorted(keys) for keys in unwritten)
        ordering = replace(ordering, usual=(), as_first_listed=keep_places)
    draft.change(ordering=ordering)


def set_aside(draft: Draft) -> bool:
    """Give the value that is to blame for each wrong call a meaning of its own, or none. False if none is."""
    wrong, count = draft.wrong_calls(), len(draft.odd)
    right = [pair for sample in draft.samples if sample not in wrong for pair in sample.arguments.items()]
    for sample in sorted(wrong, key=lambda sample: len(sample.arguments)):
        suspects = [name for name, texts in sample.arguments.items() if (name, texts) not in right]
        if suspects and fit(draft.listing, sample).is_wrong:
            name = min(suspects, key=partial(_trust, draft, sample, Counter(name for name, _ in right)))
            _give_meaning(draft, name, sample.arguments[name])
    return len(draft.odd) > count


def _trust(draft: Draft, sample: Sample, right: Counter[str], name: str) -> tuple[bool, bool, int]:
    """The first to blame is an argument without which the call fits, then one that little else proves."""
    without = replace(draft.listing, refused=({name: sample.arguments[name]}, *draft.listing.refused))
    return fit(without, sample).is_wrong, name in draft.proved, right[name]


def _give_meaning(draft: Draft, name: str, texts: Texts) -> None:
    draft.odd.append((name, texts))
    samples = [sample for sample in draft.samples if sample.arguments.get(name) == texts]
    for far in (False, True):
        for flag in readings(Usage(draft, name, samples, far), of_one_value=True):
            listing = with_parameter(draft.listing, Parameter(name, (flag.value,), (texts,)))
            if not any(fit(listing, sample).is_wrong for sample in samples):
                draft.listing = listing
                return
    draft.refuse(name, texts)


def _stands_as_usual(found: Fit) -> bool:
    return found.knows_order and found.request.falling is None and not found.request.reverse


def _may_rank(found: Fit) -> bool:
    """Whether a call looks for a text, or names several things, which may then stand as they were named."""
    return any(asked.operator in TEXT_TESTS or asked.values[1:] for asked in found.request.conditions)
