"""Which rows a route lists: by default, and for each argument.

Arguments that always come together explain a list only jointly. So each in turn takes the reading that leaves
the fewest lists unexplained, given the others, and the round is repeated.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, filterfalse, groupby, islice
from typing import Any

from tracetwin.core.conditions import Condition
from tracetwin.core.context import Stop
from tracetwin.core.state import Row
from tracetwin.language.queries.filter import WILDCARDS, Filter
from tracetwin.language.queries.flag import Inert
from tracetwin.language.queries.listing import DefaultFilter
from tracetwin.language.queries.matching import holds
from tracetwin.language.queries.reading import Parameter, Reading
from tracetwin.language.queries.terms import Texts
from tracetwin.learn.synthesis.lists.defaults import default_filters, with_rivals
from tracetwin.learn.synthesis.lists.draft import Draft, Sample
from tracetwin.learn.synthesis.lists.parameters import OF_ROWS
from tracetwin.learn.synthesis.lists.parameters.selections import names_only_fields, selections
from tracetwin.learn.synthesis.lists.parameters.usage import UNNAMED
from tracetwin.learn.synthesis.lists.windows import assume_default_size, pages_given
from tracetwin.values.data import quoted

Slot = tuple[str, Texts | None]  # a parameter, or one value of it that has a meaning of its own
_MAX_RIVALS = 8


def learn_filters(draft: Draft) -> None:
    for name in draft.names:
        _learn_selection(draft, name)
    solver = _Solver(draft)
    solver.solve()
    if size := solver.unexplained_size():
        assume_default_size(draft, size)
        solver = _Solver(draft)
        solver.solve()
    draft.add(solver.parameters())
    draft.change(default_filter=with_rivals(draft, solver.default_filter))


def refine_filters(draft: Draft) -> None:
    """A full page with no total shows what a filter left out only once the order is known."""
    for parameter in draft.taking("rows"):
        sending = (sample for sample in draft.sending(parameter.name) if draft.explains(sample))
        pages = [sample for sample in sending if not sample.is_whole and sample.total is None]
        if parameter.values is not None or not pages:
            continue
        # The values that were recorded stand in a parameter of their own until the filter is proved.
        others = tuple(
            other
            for other in draft.listing.parameters
            if (other.name, other.readings) != (parameter.name, parameter.readings)
        )
        given = {
            reading: pages_given(draft, (*others, Parameter(parameter.name, (reading,))), pages)
            for reading in (*parameter.readings, Inert())
        }
        if given.pop(Inert()) < len(pages) and (right := [r for r, n in given.items() if n == len(pages)]):
            proved = Parameter(parameter.name, tuple(right))
            draft.change(parameters=(*others, proved))
            draft.proved = [
                *(parameter for parameter in draft.proved if parameter.name != proved.name),
                proved,
            ]


def _learn_selection(draft: Draft, name: str) -> None:
    """Values that go beyond naming fields do not cost the parameter. They are taken as recorded."""
    samples = draft.sending(name)
    plain = [sample for sample in samples if names_only_fields(sample.arguments[name])]
    for explained in (samples, plain):
        for _, reading in draft.guesses(name, explained, [selections])[:1]:
            odd = tuple(
                dict.fromkeys(sample.arguments[name] for sample in samples if sample not in explained)
            )
            draft.add([Parameter(name, (Inert(),), odd)] if odd else [])
            draft.add([Parameter(name, (reading,))])
            return


class _Solver:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.default_filter: DefaultFilter = None
        self.readings: dict[Slot, tuple[Reading, ...]] = {}
        self._chosen: dict[object, tuple[int, tuple[Reading, ...]]] = {}
        taken = {parameter.name for parameter in draft.listing.parameters}
        names = [name for name in draft.names if name not in taken and name not in draft.sort_names]
        self.slots: dict[Sample, dict[str, Slot]] = {
            sample: {
                name: (name, texts if _is_special(texts) else None)
                for name, texts in sample.arguments.items()
                if name in names
            }
            for sample in draft.samples
        }

    def solve(self) -> None:
        for last_round in (False, True):
            self._choose_default_filter()
            alone_first = sorted(self.slots.values(), key=len)
            for slot in dict.fromkeys(slot for slots in alone_first for slot in slots.values()):
                if self._choose(slot) and last_round:
                    self._split(slot)

    def unexplained_size(self) -> int | None:
        """A plain list of a round number of rows, which lacks others for no reason, is a first page."""
        plain = [
            sample
            for sample, slots in self.slots.items()
            if not slots and not self.draft.sent(sample, "window")
        ]
        longest = max((len(sample.rows) for sample in plain), default=0)
        full = (sample for sample in plain if len(sample.rows) == longest and longest % 5 == 0)
        cut = any(not self._fits(sample, whole=sample.total is None) for sample in full)
        return longest if cut and not self.draft.listing.paging.default_size else None

    def parameters(self) -> list[Parameter]:
        found = []
        for slot in sorted(self.readings, key=lambda slot: slot[1] is None):
            name, samples = slot[0], self._using(slot)
            readings = tuple(self._closed(name, reading) for reading in self.readings[slot])
            recorded = tuple(dict.fromkeys(sample.arguments[name] for sample in samples))
            parameter = Parameter(name, readings)
            if slot[1] is not None or not readings[0].general:
                found.append(replace(parameter, values=recorded))
            elif any(sample.rows for sample in samples) and self._failures(slot, Inert(), samples):
                found.append(parameter)
                self.draft.proved.append(parameter)
            else:
                why = f"No recorded value of {quoted(name)} shows both what it keeps and what it leaves out."
                found += [replace(parameter, values=recorded), replace(parameter, assumption=why)]
        return found

    def _closed(self, name: str, reading: Reading) -> Reading:
        """A parameter with a default, or one that was turned down, takes its values from a list."""
        if not isinstance(reading, Filter):
            return reading
        has_default = bool(self.default_filter and self.default_filter.pointer == reading.pointer)
        return replace(reading, closed=reading.closed or has_default or name in self.draft.rejected)

    def _using(self, slot: Slot) -> list[Sample]:
        return [sample for sample, slots in self.slots.items() if slots.get(slot[0]) == slot]

    def _choose_default_filter(self) -> None:
        plain = [sample for sample, slots in self.slots.items() if not slots]
        fewest, best = len(self.slots) + 1, None
        for guess in chain(
            [self.draft.default_filter], default_filters(self.draft, plain or list(self.slots))
        ):
            self.default_filter = guess
            if (failures := len(list(islice(filterfalse(self._fits, self.slots), fewest)))) < fewest:
                fewest, best = failures, guess
            if not fewest:
                break
        self.default_filter = best

    def _choose(self, slot: Slot) -> int:
        """Give a slot its best readings, and say how many lists they leave unexplained."""
        samples = self._using(slot)
        beside = [other for sample in samples for other in self.slots[sample].values() if other != slot]
        given = (
            slot,
            self.default_filter,
            tuple(samples),
            tuple(self.readings.get(other, ())[:1] for other in beside),
        )
        if given not in self._chosen:
            self.readings[slot] = (Inert(),)
            self._chosen[given] = self._best_readings(slot, samples)
        failures, self.readings[slot] = self._chosen[given]
        if not self.readings[slot]:
            del self.readings[slot]
        return failures

    def _ranks(self, name: str, samples: list[Sample]) -> Iterator[list[Reading]]:
        """Guesses of equal rank. An empty rank follows those that the name speaks for; the rest are many."""
        left_out = {sample: self._unexplained_rows(sample) for sample in samples}
        for named_only in (True, False) if any(sample.rows for sample in samples) else (True,):
            guesses = self.draft.guesses(name, samples, OF_ROWS, left_out, named_only=named_only)
            for rank, ranked in groupby(guesses, key=lambda guess: guess[0]):
                if named_only or rank >= UNNAMED:
                    yield [reading for _, reading in ranked]
            yield []

    def _best_readings(self, slot: Slot, samples: list[Sample]) -> tuple[int, tuple[Reading, ...]]:
        fewest, best = len(samples), list[Reading]()
        for ranked in self._ranks(slot[0], samples):
            if not ranked:
                # Where the name accounts for most calls, the rest are odd values, not another meaning.
                if best and best[0].general and 2 * fewest < len(samples):
                    break
                continue
            failures = [(self._failures(slot, reading, samples, fewest), reading) for reading in ranked]
            if (least := min(count for count, _ in failures)) < fewest:
                fewest, best = least, [reading for count, reading in failures if count == least]
            if not fewest:
                break
        return fewest, tuple(dict.fromkeys(best))[:_MAX_RIVALS]

    def _split(self, slot: Slot) -> None:
        """Try each value that the best reading does not explain on its own. What still fails is not taken."""
        name, samples = slot[0], self._using(slot)
        general = slot in self.readings and self.readings[slot][0].general
        odd = dict.fromkeys(
            sample.arguments[name] for sample in samples if not general or not self._fits(sample)
        )
        for texts in odd if slot[1] is None else ():
            for sample in samples:
                if sample.arguments[name] == texts:
                    self.slots[sample][name] = (name, texts)
            if general and _is_several(texts) and self._amend(slot, single=True):
                continue
            if self._choose((name, texts)):
                self.readings.pop((name, texts), None)
                general = general and self._set_aside(slot, texts)
            elif general and self.readings[name, texts][0] == Inert():
                self._amend(slot, closed=True, ignores_unknown=True)
        if not general or slot[1] is not None or not self._using(slot):
            self.readings.pop(slot, None)

    def _set_aside(self, slot: Slot, texts: Texts) -> bool:
        """A value that is none of its field's, such as `status=active`, says nothing against the filter."""
        reading = self.readings[slot][0]
        if not isinstance(reading, Filter) or reading.operator != "in" or not self._using(slot):
            return False
        unexplained = (*reading.unexplained, *texts)
        return not self.draft.holds(reading.pointer, texts) and self._amend(
            slot, closed=True, unexplained=unexplained
        )

    def _amend(self, slot: Slot, **changes: Any) -> bool:
        """Tell a slot's filters what an odd value has shown, and keep those that still fit."""
        filters = [reading for reading in self.readings[slot] if isinstance(reading, Filter)]
        fitting = [sample for sample in self._using(slot) if self._fits(sample)]
        amended = [replace(reading, **changes) for reading in filters]
        amended = [reading for reading in amended if not self._failures(slot, reading, fitting)]
        self.readings[slot] = tuple(amended) or self.readings[slot]
        return bool(amended)

    def _failures(self, slot: Slot, reading: Reading, samples: list[Sample], most: int = 1) -> int:
        """How many lists a reading leaves unexplained. The count stops at `most`."""
        chosen, self.readings[slot] = self.readings[slot], (reading,)
        failures = len(list(islice(filterfalse(self._fits, samples), most)))
        self.readings[slot] = chosen
        return failures

    def _conditions(self, sample: Sample) -> tuple[list[Condition], bool]:
        """What the readings so far make of a call, and whether they cover all of its arguments."""
        slots, context = self.slots[sample], sample.fresh_context()
        listing = replace(self.draft.listing, bindings={}, default_filter=(self.default_filter,))
        request = listing.request(context, [])
        for name, slot in slots.items():
            assumed = len(context.assumptions)
            for reading in self.readings.get(slot, ())[:1]:
                reading.apply(sample.arguments[name], request, context)
            if slot[1] is not None and len(context.assumptions) > assumed:
                raise Stop(sample.exchange.answer)  # a value of its own needs a reading that is sure of it
        complete = all(slot in self.readings for slot in slots.values())
        request.lifted |= not complete
        return listing.conditions(context, request), complete

    def _fits(self, sample: Sample, *, whole: bool = False) -> bool:
        whole |= sample.is_whole
        try:
            conditions, complete = self._conditions(sample)
        except Stop:
            return False
        context = sample.context
        if any(holds(context, row, condition) is False for row in sample.rows for condition in conditions):
            return False
        if not complete or (not whole and sample.total is None):
            return True
        room = 0 if whole else max((sample.total or 0) - len(sample.rows), 0)
        others = (
            row for row in sample.unlisted if all(holds(context, row, condition) for condition in conditions)
        )
        return next(islice(others, room, None), None) is None

    def _unexplained_rows(self, sample: Sample) -> list[Row]:
        try:
            conditions, complete = self._conditions(sample)
        except Stop:
            return []
        rows = sample.unlisted if complete and sample.is_whole else []
        return [row for row in rows if all(holds(sample.context, row, condition) for condition in conditions)]


def _is_several(texts: Texts) -> bool:
    return len(texts) > 1 or any("," in text and ", " not in text for text in texts)


def _is_special(texts: Texts) -> bool:
    return len(texts) < 2 and "".join(texts).lower() in WILDCARDS | {"", "null", "{}"}
