"""The search for the cheapest listing that fits the recorded calls.

A listing is a few choices: its usual order, how it breaks ties, its page size, its default filter, and a
reading of each parameter. Each in turn takes its cheapest candidate, given the others, until none changes.
The candidates that no name suggests are many, and are tried only for calls that are still wrong after that.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any, Generic

from tracetwin.language.lists.arguments import Texts
from tracetwin.language.lists.listing import Listing
from tracetwin.language.lists.order import Ordering
from tracetwin.language.lists.paging import Paging
from tracetwin.language.lists.reading import Flag, Parameter, Reading
from tracetwin.learn.lexicon import MARGIN, ListCost
from tracetwin.learn.synthesis.lists.candidates import flags, orders, paging, readings
from tracetwin.learn.synthesis.lists.draft import NO_EFFECT, Candidate, Draft, Usage, with_parameter
from tracetwin.learn.synthesis.lists.fit import fit, misfit
from tracetwin.learn.synthesis.lists.samples import Sample, T, spread
from tracetwin.values.data import grouped, quoted

_MAX_ROUNDS = 3
_MAX_RIVALS = 12
_MAX_ADDED = 4  # counterexamples, in each round


@dataclass(frozen=True)
class Choice(Generic[T]):
    samples: list[Sample]  # the calls that it bears on
    propose: Callable[[Usage], Iterable[Candidate[T]]]
    put: Callable[[Listing, tuple[T, ...]], Listing]  # a candidate with its rivals
    margin: float = MARGIN
    name: str = ""  # of a parameter
    is_an_order: bool = False

    def make(self, draft: Draft, *, far: bool = True, rivals: bool = False) -> list[Candidate[T]]:
        """Put the cheapest into the draft, with those that cost about as much and fit as well."""
        tried, margin = draft.some(self.samples), self.margin if rivals else 0
        if self.is_an_order:
            # A call that is wrong in any order says nothing of it.
            unordered = replace(draft.listing, ordering=None)
            tried = [sample for sample in tried if not fit(unordered, sample).is_wrong] or tried
        close = self._cheapest(Usage(draft, self.name, tried), margin, far)[: _MAX_RIVALS if rivals else 1]
        untried = [sample for sample in self.samples if close[1:] and sample not in tried]
        costs = [misfit(self.put(draft.listing, (candidate.value,)), untried) for candidate in close]
        chosen = [candidate for candidate, cost in zip(close, costs, strict=True) if cost == min(costs)]
        listing = self.put(draft.listing, tuple(candidate.value for candidate in chosen))
        draft.listing = draft.listing if listing == draft.listing else listing
        return chosen

    def _cheapest(self, usage: Usage, margin: float, far: bool) -> list[Candidate[T]]:
        """The candidates within a margin of the cheapest. Far ones are tried if no near one fits."""
        best, totals = float("inf"), []
        for is_far in (False, True) if far else (False,):
            for candidate in sorted(self.propose(replace(usage, far=is_far)), key=attrgetter("cost")):
                if candidate.cost >= best and (not margin or candidate.cost > best + margin):
                    break
                listing = self.put(usage.draft.listing, (candidate.value,))
                total = candidate.cost + misfit(listing, usage.samples, best + margin - candidate.cost)
                totals.append((total, candidate))
                best = min(best, total)
            if best < ListCost.WRONG_CALL:
                break
        totals.sort(key=itemgetter(0))
        close = (candidate for total, candidate in totals if total <= best + margin)
        return [alike[0] for alike in grouped(close, lambda candidate: repr(candidate.value)).values()]


def search(draft: Draft) -> None:
    """Learn the draft's listing anew."""
    draft.counterexamples, draft.proved = [], {}
    draft.change(parameters=draft.idle, ordering=Ordering(), paging=Paging(), default_filter=(None,))
    parameters = dict(_parameter_choices(draft))
    general = _general_choices(draft)
    for far in (False, True):
        for _ in range(_MAX_ROUNDS):
            before, wrong = draft.listing, draft.wrong_calls()
            new = [sample for sample in wrong if sample not in draft.counterexamples]
            draft.counterexamples += spread(new, _MAX_ADDED)
            for choice in (*general, *parameters.values()):
                if any(fit(draft.listing, sample).is_wrong for sample in choice.samples if sample in wrong):
                    choice.make(draft, far=far)
            if draft.listing is before:
                break
    for choice in general:
        choice.make(draft, rivals=True)
    chosen = {slot: choice.make(draft, rivals=True) for slot, choice in parameters.items()}
    for name in (name for name, texts in parameters if texts is None):
        _weigh(draft, name, chosen[name, None])


def _parameter_choices(draft: Draft) -> Iterator[tuple[tuple[str, Texts | None], Choice[Reading]]]:
    """One for each parameter, and for each value with a meaning of its own. Each starts at its cheapest."""
    slots: dict[tuple[str, Texts | None], list[Sample]] = {}
    for sample in draft.samples:
        for name, texts in sample.arguments.items():
            if not (draft.listing.parameter(name, texts) or {name: texts} in draft.listing.refused):
                slots.setdefault((name, None if draft.is_ordinary(name, texts) else texts), []).append(sample)
    # Those that were sent alone come first.
    for name, value in sorted(slots, key=lambda slot: min(len(sample.arguments) for sample in slots[slot])):
        propose = partial(readings, of_one_value=value is not None)
        choice = Choice(slots[name, value], propose, partial(_put, name, value), name=name)
        if candidates := propose(Usage(draft, name, draft.some(choice.samples))):
            first = min(candidates, key=attrgetter("cost")).value
            # A default filter must be free to come first, and an argument that does nothing else may lift it.
            draft.listing = choice.put(draft.listing, (Flag(lifts=True) if first == NO_EFFECT else first,))
            yield (name, value), choice
        elif value:
            draft.refuse(name, value)


def _put(name: str, value: Texts | None, listing: Listing, found: tuple[Reading, ...]) -> Listing:
    """Only filters have rivals, since only the rows that they keep are compared."""
    rivals = (rival for rival in found[1:] if rival.role == found[0].role == "filter")
    return with_parameter(listing, Parameter(name, (found[0], *rivals), None if value is None else (value,)))


def _general_choices(draft: Draft) -> list[Choice[Any]]:
    def order(samples: list[Sample], propose: Callable[[Usage], orders.Orders], part: str) -> Choice[Any]:
        def put(listing: Listing, found: Any) -> Listing:
            return replace(listing, ordering=replace(listing.ordering or Ordering(), **{part: found}))

        return Choice(samples, propose, put, ListCost.ORDER_MARGIN, is_an_order=True)

    asked = [sample for sample, found in draft.fits().items() if found.request.keys]
    unasked = [sample for sample in draft.samples if sample not in asked]
    return [
        order(unasked, orders.usual_orders, "usual"),
        order(asked, orders.tie_breaks, "tie_breaks"),
        Choice(draft.samples, paging.page_sizes, lambda listing, found: replace(listing, paging=found[0])),
        Choice(
            draft.samples,
            flags.default_filters,
            lambda listing, found: replace(listing, default_filter=found),
            ListCost.DEFAULT_MARGIN,
        ),
    ]


def _weigh(draft: Draft, name: str, chosen: list[Candidate[Reading]]) -> None:
    """Hold a parameter to its recorded values, unless calls show its reading at work and few deny it."""
    listing, samples = draft.listing, draft.sending(name)
    parameter = next(taken for taken in listing.parameters if (taken.name, taken.values) == (name, None))
    others = tuple(taken for taken in listing.parameters if taken is not parameter)
    idle = with_parameter(listing, Parameter(name, (NO_EFFECT,)))
    is_needed = chosen[0].is_evident or misfit(idle, samples) > misfit(listing, samples)
    recorded = tuple(dict.fromkeys(sample.arguments[name] for sample in samples))
    general, odd = replace(listing, parameters=(parameter, *others)), draft.odd_values(name)
    exceptions = (sample for sample in draft.samples if sample.arguments.get(name) in odd)
    against = len({call.arguments[name] for call in exceptions if fit(general, call).is_contradicted})
    if not parameter.readings[0].general:
        draft.change(parameters=(replace(parameter, values=recorded), *others))
    elif is_needed and any(sample.rows for sample in samples) and len(recorded) > 2 * against:
        draft.proved[name] = chosen[: len(parameter.readings)]
    else:
        why = f"The recorded values of {quoted(name)} do not show what it does with others."
        guess = replace(parameter, assumption=why)
        draft.change(parameters=(replace(parameter, values=recorded), *others, guess))
