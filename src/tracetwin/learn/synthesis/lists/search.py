"""The search for the cheapest listing that fits the recorded calls.

A listing is a few choices: its usual order, how it breaks ties, its page size, its default filter, and a
reading of each parameter. Each in turn takes its cheapest candidate, given the others, until none changes.
The candidates that no name suggests are many, and are tried only for calls that are still wrong after that.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, partial
from operator import attrgetter
from typing import Any, Generic

from tracetwin.language.lists.flag import NO_EFFECT, Flag
from tracetwin.language.lists.listing import Listing
from tracetwin.language.lists.order import Order
from tracetwin.language.lists.ordering import Ordering
from tracetwin.language.lists.pages import Paging
from tracetwin.language.lists.reading import Parameter, Reading
from tracetwin.language.lists.terms import Texts
from tracetwin.learn.lexicon import MARGIN, ListCost
from tracetwin.learn.synthesis.lists import candidates
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Usage, with_parameter
from tracetwin.learn.synthesis.lists.fit import fit, misfit
from tracetwin.learn.synthesis.lists.samples import Sample, T, spread, unique
from tracetwin.values.data import quoted

_MAX_ROUNDS = 3
_MAX_RIVALS = 12
_MAX_ADDED = 4  # counterexamples, in each round


@dataclass(frozen=True)
class Choice(Generic[T]):
    samples: list[Sample]  # the calls that it bears on
    propose: Callable[[list[Sample], bool], Iterable[Candidate[T]]]  # from some calls; near ones, or far
    put: Callable[[Listing, tuple[T, ...]], Listing]  # a candidate with its rivals
    margin: float = MARGIN
    is_an_order: bool = False

    def make(self, draft: Draft, *, far: bool = True, rivals: bool = False) -> list[Candidate[T]]:
        """Put the cheapest into the draft, with those that cost about as much and fit as well."""
        tried, margin = draft.some(self.samples), self.margin if rivals else 0
        if self.is_an_order:
            # A call that is wrong in any order says nothing of it.
            unordered = replace(draft.listing, ordering=None)
            tried = [sample for sample in tried if not fit(unordered, sample).is_wrong] or tried
        best, ranked = float("inf"), []
        for is_far in (False, True) if far else (False,):
            for candidate in sorted(self.propose(tried, is_far), key=attrgetter("cost")):
                if candidate.cost >= best and (not rivals or candidate.cost > best + margin):
                    break
                total = candidate.cost + self._misfit(draft, candidate, tried, best + margin - candidate.cost)
                ranked.append((total, candidate))
                best = min(best, total)
            if best < ListCost.WRONG_CALL:
                break
        ranked.sort(key=lambda pair: pair[0])
        near = [candidate for total, candidate in ranked if total <= best + margin]
        chosen = unique(near, attrgetter("value"))[: _MAX_RIVALS if rivals else 1]
        if len(chosen) > 1 and len(tried) < len(self.samples):
            costs = [self._misfit(draft, candidate, self.samples) for candidate in chosen]
            chosen = [candidate for candidate, cost in zip(chosen, costs, strict=True) if cost == min(costs)]
        listing = self.put(draft.listing, tuple(candidate.value for candidate in chosen))
        draft.listing = draft.listing if listing == draft.listing else listing
        return chosen

    def _misfit(
        self, draft: Draft, candidate: Candidate[T], samples: list[Sample], limit: float = 1e9
    ) -> float:
        return misfit(self.put(draft.listing, (candidate.value,)), samples, limit)


def search(draft: Draft) -> None:
    """Learn the draft's listing anew."""
    draft.counterexamples = []
    draft.change(parameters=tuple(draft.fixed), ordering=Ordering(), paging=Paging(), default_filter=(None,))
    parameters = {slot: parameter_choice(draft, *slot) for slot in _slots(draft)}
    for choice in parameters.values():
        first = min(choice.propose(draft.some(choice.samples), False), key=attrgetter("cost")).value
        # A default filter must be free to come first, and an argument that does nothing else may lift it.
        draft.listing = choice.put(draft.listing, (Flag(lifts=True) if first == NO_EFFECT else first,))
    general = _general_choices(draft)
    for far in (False, True):
        for _ in range(_MAX_ROUNDS):
            before, wrong = draft.listing, draft.wrong_calls()
            draft.counterexamples += spread(
                [call for call in wrong if call not in draft.counterexamples], _MAX_ADDED
            )
            for choice in (*general, *parameters.values()):
                if any(fit(draft.listing, sample).is_wrong for sample in choice.samples if sample in wrong):
                    choice.make(draft, far=far)
            if draft.listing is before:
                break
    for choice in general:
        choice.make(draft, rivals=True)
    chosen = {slot: choice.make(draft, rivals=True) for slot, choice in parameters.items()}
    draft.proofs, draft.proved = {}, {}
    for (name, texts), choice in parameters.items():
        if texts is None:
            _weigh(draft, name, choice.samples, chosen[name, texts])


def parameter_choice(draft: Draft, name: str, texts: Texts | None) -> Choice[Reading]:
    """The choice of what a parameter means; or, if `texts` are given, of what that one value of it means."""

    def propose(samples: list[Sample], far: bool) -> Iterable[Candidate[Reading]]:
        return candidates.readings(Usage(draft, name, samples, far), of_one_value=texts is not None)

    def put(listing: Listing, readings: tuple[Reading, ...]) -> Listing:
        # Only the rows that rivals keep are compared.
        alike = (
            readings[0],
            *(rival for rival in readings[1:] if rival.aspect == readings[0].aspect == "rows"),
        )
        return with_parameter(listing, Parameter(name, alike, None if texts is None else (texts,)))

    is_meant = (lambda sent: sent == texts) if texts is not None else partial(draft.is_ordinary, name)
    return Choice(
        [sample for sample in draft.sending(name) if is_meant(sample.arguments[name])], propose, put
    )


def _slots(draft: Draft) -> list[tuple[str, Texts | None]]:
    """The parameters, and the values that have a meaning of their own. Those sent alone come first."""
    slots = (
        (name, None if draft.is_ordinary(name, texts) else texts)
        for sample in sorted(draft.samples, key=lambda sample: len(sample.arguments))
        for name, texts in sample.arguments.items()
        if not any(parameter.takes(name, texts) for parameter in draft.fixed)
    )
    return list(dict.fromkeys(slots))


def _general_choices(draft: Draft) -> list[Choice[Any]]:
    def ordered(listing: Listing, **changes: Any) -> Listing:
        assert listing.ordering
        return replace(listing, ordering=replace(listing.ordering, **changes))

    @cache
    def orders(samples: tuple[Sample, ...], far: bool) -> list[Candidate[Order]]:
        return list(candidates.usual_orders(draft, list(samples), far))

    sorted_ = [sample for sample in draft.samples if fit(draft.listing, sample).request.keys]
    unsorted = [sample for sample in draft.samples if sample not in sorted_]
    return [
        Choice[Order](
            unsorted,
            lambda samples, far: orders(tuple(samples), far),
            lambda listing, orders: ordered(listing, usual=orders),
            ListCost.ORDER_MARGIN,
            is_an_order=True,
        ),
        Choice(
            sorted_,
            partial(candidates.tie_breaks, draft),
            lambda listing, tie_breaks: ordered(listing, tie_breaks=tie_breaks),
            ListCost.ORDER_MARGIN,
            is_an_order=True,
        ),
        Choice(
            draft.samples,
            partial(candidates.page_sizes, draft),
            lambda listing, sizes: replace(listing, paging=sizes[0]),
        ),
        Choice(
            draft.samples,
            partial(candidates.default_filters, draft),
            lambda listing, conditions: replace(listing, default_filter=conditions),
            ListCost.DEFAULT_MARGIN,
        ),
    ]


def _weigh(draft: Draft, name: str, samples: list[Sample], chosen: list[Candidate[Reading]]) -> None:
    """Hold a parameter to its recorded values, unless calls show its reading at work and few deny it."""
    listing = draft.listing
    parameter = next(found for found in listing.parameters if (found.name, found.values) == (name, None))
    idle = with_parameter(listing, Parameter(name, (NO_EFFECT,)))
    proofs = [sample for sample in samples if fit(idle, sample).cost > fit(listing, sample).cost]
    proofs = samples if chosen[0].is_evident else proofs
    others = tuple(other for other in listing.parameters if other is not parameter)
    unfixed = replace(listing, parameters=(parameter, *others))
    odd = (sample for sample in draft.sending(name) if sample.arguments[name] in draft.odd_values(name))
    against = {sample.arguments[name] for sample in odd if _contradicts(unfixed, sample)}
    recorded = tuple(dict.fromkeys(sample.arguments[name] for sample in samples))
    is_shown = proofs and any(sample.rows for sample in samples) and len(recorded) > 2 * len(against)
    if is_shown and parameter.readings[0].general:
        draft.proofs[name], draft.proved[name] = proofs, chosen[: len(parameter.readings)]
        return
    why = f"The recorded values of {quoted(name)} do not show what it does with others."
    guess = (replace(parameter, assumption=why),) if parameter.readings[0].general else ()
    draft.change(parameters=(replace(parameter, values=recorded), *others, *guess))


def _contradicts(listing: Listing, sample: Sample) -> bool:
    found = fit(listing, sample)
    return found.faults > 0 and not (found.is_assumed or found.is_refused)
