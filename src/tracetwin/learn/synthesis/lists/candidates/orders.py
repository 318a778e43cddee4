"""The usual order of a list, and how it breaks ties when a call asks for another.

An order costs what its fields' names make it cost, and then a bit for each choice that it leaves to the order
of arrival. That order was read off the very lists that it is to explain, so it fits the first rows by design.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, product

from tracetwin.core.state import Row
from tracetwin.language.lists.matching import magnitude
from tracetwin.language.lists.naming import has_word, is_title
from tracetwin.language.lists.order import COLLATIONS, Order, Pin
from tracetwin.language.lists.ordering import TieBreak
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import ListCost
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft
from tracetwin.learn.synthesis.lists.samples import Sample, spread
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import UNKNOWN, Json, as_text, is_scalar
from tracetwin.values.text import is_word, words

Orders = Iterator[Candidate[Order]]
Key = tuple[str, bool]

_COLLATED = [Order(collation=collation) for collation in COLLATIONS]
_MAX_ROWS = 12  # more add nothing to the case against chance


def usual_orders(draft: Draft, samples: list[Sample], far: bool) -> Orders:
    lists = [sample for sample in samples if sample.rows[1:]]
    if not lists:
        yield from () if far else [Candidate(0, Order())]
    elif far:
        yield from _with_one_pinned(draft, lists)
    else:
        yield from _Orders(draft, lists).all()


def tie_breaks(draft: Draft, samples: list[Sample], far: bool) -> Iterator[Candidate[TieBreak]]:
    assert draft.listing.ordering
    oldest_first = Order(tuple((pointer, False) for pointer in _ages(draft)[:1]))
    usual = replace(draft.listing.ordering.usual[0], tree=None, pin=None, ranks=())
    ways = {TieBreak(usual): 0.0, TieBreak(oldest_first, mirrored=True): 1.3}
    ways = (
        {TieBreak(Order(loose_ties=True)): ListCost.LOOSE_TIES}
        if far
        else {TieBreak(oldest_first): 1.2} | ways
    )
    for tie_break, cost in ways.items():
        for extra, order in _manners(tie_break.ties, texts=True, nulls=True):
            yield Candidate(cost + extra, replace(tie_break, ties=order))


def directions_of(sample: Sample, pointer: str) -> list[bool]:
    """Whether a field rises (False) and whether it falls (True) along a list, in any collation."""
    values = list(filter(is_scalar, sample.values(pointer)))
    orders = _COLLATED[: None if any(isinstance(value, str) for value in values) else 1]
    return [falls for falls in (False, True) if any(_runs(order, values, falls) for order in orders)]


def _runs(order: Order, values: list[Json], falls: bool) -> bool:
    keys = pairwise(order.key_of("", value) for value in values)
    return all(one >= other if falls else one <= other for one, other in keys)


def collations_of_titles(drafts: list[Draft]) -> tuple[str, ...]:
    """All collations, but for those that a long run of sorted titles rules out, whatever else explains it."""
    possible = _COLLATED
    for draft, first in ((draft, draft.samples[0]) for draft in drafts):
        for pointer in filter(is_title, draft.single_fields):
            titles = list(filter(is_scalar, first.values(pointer)))
            if len(set(titles)) > lexicon.ENOUGH_TO_RISE:
                possible = [order for order in possible if _runs(order, titles, False)] or possible
    return tuple(order.collation for order in possible)


def longest_run(pointer: str, samples: list[Sample]) -> int:
    """The most different values that one list shows."""
    return max((len(set(filter(is_scalar, sample.values(pointer)))) for sample in samples), default=0)


class _Orders:
    def __init__(self, draft: Draft, lists: list[Sample]) -> None:
        self.draft, self.lists, self.ages = draft, lists, _ages(draft)
        self.longest = max(lists, key=lambda sample: len(sample.rows))
        self.first_rows = [row for row in self.longest.rows if _was_there_first(self.longest, row)]
        by_arrival = sorted([*self.longest.rows, *self.longest.unlisted], key=lambda row: row.key)
        everything = replace(self.longest, rows=by_arrival)
        # If ages rise with arrival, that order is a fact. If they do not, it is all the less likely.
        self.arrival_is_age = any(
            False in directions_of(everything, age) and longest_run(age, [everything]) > 1
            for age in self.ages
        )
        is_contradicted = any(longest_run(age, [everything]) > 1 for age in self.ages)
        self.bit = 0 if self.arrival_is_age else ListCost.AGAINST_AGE if is_contradicted else 1

    def all(self) -> Orders:
        for newest_first in (False, True):
            cost = self._chance(()) + newest_first * (ListCost.ORDER_MARGIN + 1) * (not self._falls())
            yield Candidate(cost, Order((), newest_first))
            yield Candidate(cost + ListCost.BY_LAST_WRITE, Order((), newest_first, by_last_write=True))
        for pointer in self.draft.single_fields:
            if longest_run(pointer, self.lists) < 2:
                continue
            ways = Counter(falls for sample in self.lists for falls in directions_of(sample, pointer))
            for falls in (falls for falls in ways if 2 * ways[falls] > len(self.lists)):
                yield from self._by((pointer, falls))
            if ranks := self._ranks(pointer):
                for candidate in self._by((pointer, False)):
                    yield Candidate(candidate.cost + len(ranks), replace(candidate.value, ranks=ranks))
        for tree in self.draft.schema.references_from(self.draft.type.name):
            for key, cost in self._likely_keys if tree.target == tree.type else ():
                for extra, order in self._manners(Order((key,), tree=tree)) if not key[1] else ():
                    yield Candidate(ListCost.TREE + cost + extra, order)

    def _falls(self) -> bool:
        return any(sample.rows[0].key > sample.rows[-1].key for sample in self.lists)

    def _by(self, key: Key) -> Orders:
        """By one field, with each likely way to break its ties."""
        (pointer, falls), cost = key, self._cost(key)
        # Where a rank falls, equals stand oldest first about as often as newest first.
        is_rank = falls and pointer not in self.ages and not all(map(read_clock, self.draft.fields[pointer]))
        has_ties = any(
            Order((key,)).has_ties(sample.context, _known(sample, pointer)) for sample in self.lists
        )
        against = 1.5 if is_rank else 3
        by_guess = 3 if pointer != self.draft.id and self.bit > 1 and self.draft.id in self.ages else 0
        ways = {Order((key,), falls): by_guess, Order((key,), not falls): by_guess + against}
        for second, extra in self._likely_keys if pointer != self.draft.id else ():
            if second[0] in self.ages and second[0] != pointer and not self.arrival_is_age:
                ways[Order((key, second), second[1])] = 0 if second[1] == falls else against
            elif second[0] not in (pointer, *self.ages):
                ways[Order((key, second), second[1])] = max(extra, 3)
        if cost < ListCost.BY_ANOTHER_FIELD:
            ways[Order((key,), loose_ties=True)] = ListCost.LOOSE_TIES
        for tied, tie_cost in ways.items():
            total = cost + tie_cost + self._chance(tied.keys)
            if tie_cost > ListCost.ORDER_MARGIN and not has_ties:
                continue  # nothing could speak for it
            yield from (Candidate(total + extra, order) for extra, order in self._manners(tied))

    @cached_property
    def _likely_keys(self) -> list[tuple[Key, float]]:
        keys = product(
            (at for at in self.draft.single_fields if at.count("/") == 1 or is_title(at)), (False, True)
        )
        return [(key, cost) for key in keys if (cost := self._cost(key)) <= ListCost.BY_TITLE]

    def _cost(self, key: Key) -> float:
        pointer, falls = key
        if pointer in self.ages:
            return 0
        is_clock = all(map(read_clock, self.draft.fields[pointer]))
        if is_title(pointer) or pointer == self.draft.id:
            return ListCost.BY_TITLE + falls * ListCost.BACKWARDS
        if pointer.count("/") > 1:
            return ListCost.BY_ANOTHER_FIELD + 3
        if is_clock and has_word(pointer, lexicon.CHANGE_WORDS):
            return ListCost.BY_CHANGE + (not falls) * 2 * ListCost.BACKWARDS
        if has_word(pointer, lexicon.PLACE):
            return ListCost.BY_PLACE if has_word(pointer, lexicon.ONLY_FOR_SORTING) else ListCost.BY_PRIORITY
        return ListCost.BY_TIME if is_clock else ListCost.BY_ANOTHER_FIELD

    def _chance(self, keys: tuple[Key, ...]) -> float:
        """The cost of the orders in which the first rows could stand, where some keys leave them tied."""
        context = self.longest.context
        telling = [pointer for pointer, _ in keys if not self._is_numbered(pointer)]
        rows = spread(self.first_rows, _MAX_ROWS) if self.bit else []
        ties = Counter(tuple(repr(context.value(row, pointer)) for pointer in telling) for row in rows)
        return self.bit * min(
            sum(math.log2(math.factorial(tied)) for tied in ties.values()), ListCost.MOST_BITS
        )

    def _is_numbered(self, pointer: str) -> bool:
        """Titles such as "Task 1" and "Task 2" rise as they arrive, and so explain no more than that does."""
        values = self.draft.fields[pointer]
        return is_title(pointer) and len({re.sub("[0-9]+", "", as_text(value)) for value in values}) == 1

    def _ranks(self, pointer: str) -> tuple[str, ...]:
        """The words of an enumeration, if each list keeps them together and in an order of their own."""
        if not all(map(is_word, self.draft.fields[pointer])) or directions_of(self.longest, pointer):
            return ()
        ranks: list[str] = []
        for sample in self.lists:
            runs = [
                one for one, following in pairwise([*sample.values(pointer), UNKNOWN]) if one != following
            ]
            if len(set(map(repr, runs))) < len(runs) or not all(map(is_word, runs)):
                return ()
            ranks += [str(word) for word in runs if word not in ranks]
        return tuple(ranks) if len(ranks) <= min(lexicon.FEW_STATES, len(self.longest.rows) // 2) else ()

    def _manners(self, order: Order) -> Iterator[tuple[float, Order]]:
        held = [value for pointer, _ in order.keys for value in self.draft.fields[pointer]]
        texts = any(isinstance(value, str) and magnitude(value) is None for value in held)
        nulls = any(not is_scalar(value) for at, _ in order.keys for value in self.longest.values(at))
        return _manners(order, texts=texts, nulls=nulls)


def _manners(order: Order, *, texts: bool, nulls: bool) -> Iterator[tuple[float, Order]]:
    """An order in each collation, and with empty values at either end."""
    collations = zip(COLLATIONS, ListCost.COLLATIONS[: None if texts else 1], strict=False)
    for (collation, cost), high in product(collations, (False, True) if nulls else (False,)):
        yield cost + high * ListCost.NULLS_HIGH, replace(order, collation=collation, nulls_high=high)


def _with_one_pinned(draft: Draft, lists: list[Sample]) -> Orders:
    """A built-in entity, such as "Inbox" or "root", may keep to one end while the rest are sorted."""
    fullest = max(lists, key=lambda sample: len(sample.rows))
    for row, last in ((fullest.rows[0], False), (fullest.rows[-1], True)):
        if len(fullest.rows) > lexicon.FEW_ENTITIES and _was_there_first(fullest, row):
            rest = [replace(call, rows=[kept for kept in call.rows if kept.key != row.key]) for call in lists]
            pin = Pin(draft.id, as_text(fullest.context.value(row, draft.id)), last)
            for candidate in usual_orders(draft, rest, False):
                if candidate.cost < ListCost.BY_ANOTHER_FIELD:
                    yield Candidate(ListCost.PIN + candidate.cost, replace(candidate.value, pin=pin))


def _known(sample: Sample, pointer: str) -> list[Row]:
    return [row for row in sample.rows if sample.context.value(row, pointer) is not UNKNOWN]


def _was_there_first(sample: Sample, row: Row) -> bool:
    return row.key in sample.context.state.tables[sample.type].root.rows


def _ages(draft: Draft) -> list[str]:
    """The fields that rise as rows arrive: a serial id, and a time of creation."""
    named = (
        pointer
        for pointer in draft.single_fields
        if pointer in (draft.id, "/id")
        or has_word(pointer, lexicon.CREATION_WORDS)
        or words(pointer) == ("date",)
    )
    ages = [at for at in named if at.count("/") == 1 and None not in map(magnitude, draft.fields[at])]
    return sorted(ages, key=lambda pointer: pointers.head(pointer) != draft.type.id_field)
