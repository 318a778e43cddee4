"""A recorded list that nothing explains costs one value of one parameter, or the order, and not the route."""

from dataclasses import replace

from tracetwin.language.lists.flag import OddValue
from tracetwin.language.lists.matching import TEXT_TESTS
from tracetwin.language.lists.ordering import Ordering
from tracetwin.language.lists.reading import Parameter
from tracetwin.language.lists.terms import Texts
from tracetwin.learn.synthesis.lists.draft import Draft, with_parameter
from tracetwin.learn.synthesis.lists.fit import Fit, fit
from tracetwin.learn.synthesis.lists.samples import Sample
from tracetwin.learn.synthesis.lists.search import parameter_choice

# Of the lists that ask for no order, the shares that may stand otherwise than the usual one says.
_RARELY, _SOMETIMES = 1 / 20, 1 / 4


def settle_order(draft: Draft) -> None:
    """Keep the usual order, keep it as an inference, or give it up."""
    ordering, unordered = draft.listing.ordering, replace(draft.listing, ordering=None)
    assert ordering
    fits = draft.fits()
    turns_usual = any(found.request.falling is not None and not found.request.keys for found in fits.values())
    unsorted = (sample for sample, found in fits.items() if found.knows_order and not found.asks_for("order"))
    lists = {sample for sample in unsorted if len(sample.rows) > 1}
    odd = {sample for sample in lists if fits[sample].is_wrong and not fit(unordered, sample).is_wrong}
    for parameter in draft.taking("rows"):
        searches = {sample for sample in lists & {*draft.sending(parameter.name)} if _may_rank(fits[sample])}
        if searches and 2 * len(searches & odd) >= len(searches):
            draft.listing = with_parameter(draft.listing, replace(parameter, reorders=True))
            odd, lists = odd - searches, lists - searches
    ordering = replace(ordering, turns_usual=turns_usual, contradicted=len(odd) > _RARELY * len(lists))
    draft.change(ordering=ordering if len(odd) <= _SOMETIMES * len(lists) else _given_up(ordering, lists))


def set_aside(draft: Draft) -> bool:
    """Give the value that is to blame for each wrong call a meaning of its own, or none. False if none is."""
    wrong, count = draft.wrong_calls(), len(draft.fixed)
    for sample, suspects in draft.suspects(wrong).items():
        if suspects and fit(draft.listing, sample).is_wrong:
            suspects.sort(key=lambda pair: _trust(draft, sample, *pair))
            meant = next(filter(None, (_own_meaning(draft, *pair) for pair in suspects)), None)
            name, texts = suspects[0]
            draft.fix(meant or Parameter(name, (OddValue(),), (texts,)))
    return len(draft.fixed) > count


def _given_up(ordering: Ordering, lists: set[Sample]) -> Ordering:
    """Whatever sorts the rows, those that no write has touched may keep their places."""
    shown = [[row.key for row in sample.rows] for sample in lists]
    unwritten = [[row.key for row in sample.rows if row.ordinals] for sample in lists]
    return Ordering(
        (),
        ordering.tie_breaks,
        contradicted=any(keys != sorted(keys) for keys in shown),
        as_first_listed=all(keys == sorted(keys) for keys in unwritten),
        filters_keep_order=len({sample.exchange.call.query for sample in lists if len(sample.rows) > 2}) > 1,
    )


def _may_rank(found: Fit) -> bool:
    """Whether a call looks for a text, or names several things, which may then stand as they were named."""
    return any(asked.operator in TEXT_TESTS or asked.values[1:] for asked in found.request.conditions)


def _trust(draft: Draft, sample: Sample, name: str, texts: Texts) -> tuple[bool, bool, int]:
    """The first to blame is an argument without which the call fits, then one that no other call proves."""
    without = replace(draft.listing, parameters=(Parameter(name, (OddValue(),)), *draft.listing.parameters))
    parameter = draft.listing.parameter(name, texts)
    is_general = parameter is not None and parameter.readings[0].general
    other_proofs = set(draft.proofs.get(name, ())) - {sample}
    return fit(without, sample).is_wrong, is_general, len(other_proofs)


def _own_meaning(draft: Draft, name: str, texts: Texts) -> Parameter | None:
    """A reading of one value alone, such as a flag, under which its calls are right."""
    trial, choice = replace(draft), parameter_choice(draft, name, texts)
    reading = choice.make(trial)[0].value
    fits = [fit(trial.listing, sample) for sample in choice.samples]
    return None if any(found.is_wrong for found in fits) else Parameter(name, (reading,), (texts,))
