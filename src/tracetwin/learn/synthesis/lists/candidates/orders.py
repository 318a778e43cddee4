"""The usual order of a list, and how it breaks ties when a call asks for another.

An order costs what its fields' names make it cost, and then a bit for each choice that it leaves to the order
of arrival. That order was read off the very lists that it is to explain, so it fits the first rows by design.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise, product

from tracetwin.language.lists.matching import magnitude
from tracetwin.language.lists.order import COLLATIONS, Order, rank_of
from tracetwin.language.lists.words import is_title
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import ListCost, has_word
from tracetwin.learn.synthesis.lists.draft import Candidate, Draft, Usage
from tracetwin.learn.synthesis.lists.samples import Sample, spread
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, as_text, is_scalar
from tracetwin.values.text import is_word, words

Orders = Iterator[Candidate[Order]]
Key = tuple[str, bool]

_MAX_ROWS = 12  # more add nothing to the case against chance


def usual_orders(usage: Usage) -> Orders:
    lists = tuple(sample for sample in usage.samples if sample.rows[1:])
    if lists and lists not in lists[0].memo:
        lists[0].memo[lists] = list(_Orders(usage.draft, list(lists)).all())
    if not usage.far:
        yield from lists[0].memo[lists] if lists else [Candidate(0, Order())]


def tie_breaks(usage: Usage) -> Orders:
    usual = replace(usage.draft.listing.usual_orders()[0], tree=None, ranks=())
    oldest_first = Order(tuple((at, False) for at in _ages(usage.draft)[:1]), nulls_high=usual.nulls_high)
    ways = {oldest_first: 1.2, usual: 0.0, replace(oldest_first, mirrored=True): 1.3}
    for order, cost in [(Order(loose_ties=True), ListCost.LOOSE_TIES)] if usage.far else ways.items():
        yield from _in_each_manner(order, cost, usage.draft.collations, nulls=True)


def share_collations(drafts: list[Draft]) -> None:
    """One database sorts all lists, so a collation is unlikely once a long run of sorted titles denies it."""
    possible = list(COLLATIONS)
    for draft in drafts:
        for pointer, sample in product(filter(is_title, draft.single_fields), draft.some(draft.samples)):
            if longest_run(pointer, [sample]) >= lexicon.ENOUGH_TO_RISE:
                titles = sample.values(pointer)
                possible = [name for name in possible if directions_of(titles, [name])] or possible
    usual = dict(zip(COLLATIONS, ListCost.COLLATIONS, strict=True))
    costs = dict.fromkeys(usual, ListCost.DENIED)
    costs |= {name: usual[name] - usual[possible[0]] for name in possible}
    for draft in drafts:
        draft.collations = costs


def directions_of(values: list[Json], collations: Iterable[str] = COLLATIONS) -> list[bool]:
    """Whether values rise (False) and whether they fall (True), in any of some collations."""

    def runs(collation: str, falls: bool) -> bool:
        ranks = filter(None, (rank_of(value, collation) for value in values))
        return all(one >= other if falls else one <= other for one, other in pairwise(ranks))

    return [falls for falls in (False, True) if any(runs(collation, falls) for collation in collations)]


def longest_run(pointer: str, samples: list[Sample]) -> int:
    """The most different values that one list shows."""
    return max((len(set(filter(is_scalar, sample.values(pointer)))) for sample in samples), default=0)


class _Orders:
    def __init__(self, draft: Draft, lists: list[Sample]) -> None:
        self.draft, self.lists, self.ages = draft, lists, _ages(draft)
        self.longest = longest = max(lists, key=lambda sample: len(sample.rows))
        self.first_rows = [row for row in longest.rows if row.key in longest.table.root.rows]
        plain = (at for at in draft.single_fields if at.count("/") == 1 or is_title(at))
        keys = product(plain, (False, True))
        self.likely_keys = {key: cost for key in keys if (cost := self._cost(key)) <= ListCost.BY_TITLE}
        # If ages rise with arrival, that order is a fact. If they do not, it is all the less likely.
        rows = sorted([*longest.rows, *longest.unlisted], key=lambda row: row.key)
        by_arrival = replace(longest, rows=rows)
        telling = [age for age in self.ages if longest_run(age, [by_arrival]) > 1]
        rising = [False in directions_of(by_arrival.values(age)) for age in telling]
        self.bit = 0 if any(rising) else ListCost.AGAINST_AGE if rising else 1

    def all(self) -> Orders:
        may_fall = any(sample.rows[0].key > sample.rows[-1].key for sample in self.lists)
        for newest_first in (False, True):
            cost = self._chance(()) + (ListCost.ORDER_MARGIN + 1) * (newest_first and not may_fall)
            yield Candidate(cost, Order((), newest_first))
            yield Candidate(cost + ListCost.BY_LAST_WRITE, Order((), newest_first, by_last_write=True))
        for pointer in (at for at in self.draft.single_fields if longest_run(at, self.lists) > 1):
            ways = Counter(falls for sample in self.lists for falls in directions_of(sample.values(pointer)))
            for falls in (falls for falls in ways if 2 * ways[falls] > len(self.lists)):
                yield from self._by((pointer, falls))
            if ranks := self._ranks(pointer):
                yield from self._by((pointer, False), ranks)
        for tree in self.draft.schema.references_from(self.draft.type.name):
            for key, cost in self.likely_keys.items():
                if tree.target == tree.type and not key[1]:
                    yield from self._in_each_manner(Order((key,), tree=tree), ListCost.TREE + cost)

    def _by(self, key: Key, ranks: tuple[str, ...] = ()) -> Orders:
        """By one field, with each likely way to break its ties."""
        (pointer, falls), cost, id = key, self._cost(key), self.draft.id
        # Where a rank falls, equals stand oldest first about as often as newest first.
        is_rank = falls and pointer not in self.ages and not all(map(read_clock, self.draft.fields[pointer]))
        against = 1.5 if is_rank else 3
        by_guess = 3 if pointer != id and self.bit > 1 and id in self.ages else 0
        ways = {Order((key,), falls): by_guess, Order((key,), not falls): by_guess + against}
        for second, extra in self.likely_keys.items() if pointer != id else ():
            if second[0] != pointer and second[0] not in self.ages:
                ways[Order((key, second), second[1])] = max(extra, 3)
            elif second[0] != pointer and self.bit:
                ways[Order((key, second), second[1])] = 0 if second[1] == falls else against
        if cost < ListCost.BY_ANOTHER_FIELD:
            ways[Order((key,), loose_ties=True)] = ListCost.LOOSE_TIES
        has_ties = any(one == other for call in self.lists for one, other in pairwise(call.values(pointer)))
        for order, extra in ways.items():
            if has_ties or extra <= ListCost.ORDER_MARGIN:  # or else nothing could speak for it
                total = cost + extra + len(ranks) + self._chance(order.keys)
                yield from self._in_each_manner(replace(order, ranks=ranks), total)

    def _cost(self, key: Key) -> float:
        pointer, falls = key
        is_clock = all(map(read_clock, self.draft.fields[pointer]))
        if pointer in self.ages:
            return 0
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
        telling = [pointer for pointer, _ in keys if not self._is_numbered(pointer)]
        context, rows = self.longest.context, spread(self.first_rows, _MAX_ROWS)
        ties = Counter(repr([context.value(row, at) for at in telling]) for row in rows)
        bits = sum(math.log2(math.factorial(tied)) for tied in ties.values())
        return self.bit * min(bits, ListCost.MOST_BITS)

    def _is_numbered(self, pointer: str) -> bool:
        """Titles such as "Task 1" and "Task 2" rise as they arrive, and so explain no more than that does."""
        values = self.draft.fields[pointer]
        return is_title(pointer) and len({re.sub("[0-9]+", "", as_text(value)) for value in values}) == 1

    def _ranks(self, pointer: str) -> tuple[str, ...]:
        """The words of an enumeration, if each list keeps them together and in an order of their own."""
        runs = [[word for word, _ in groupby(sample.values(pointer))] for sample in self.lists]
        if not all(all(map(is_word, run)) and len(set(run)) == len(run) for run in runs):
            return ()
        ranks = tuple(dict.fromkeys(word for run in runs for word in run))
        are_few = len(ranks) <= min(lexicon.FEW_STATES, len(self.longest.rows) // 2)
        return ranks if are_few and not directions_of(self.longest.values(pointer)) else ()

    def _in_each_manner(self, order: Order, cost: float) -> Orders:
        held = [value for pointer, _ in order.keys for value in self.draft.fields[pointer]]
        texts = any(isinstance(value, str) and magnitude(value) is None for value in held)
        nulls = any(not is_scalar(value) for at, _ in order.keys for value in self.longest.values(at))
        collations = self.draft.collations if texts else {order.collation: 0.0}
        return _in_each_manner(order, cost, collations, nulls=nulls)


def _in_each_manner(order: Order, cost: float, collations: dict[str, float], *, nulls: bool) -> Orders:
    """An order in each collation, and with empty values at the other end."""
    for collation, is_moved in product(collations, (False, True) if nulls else (False,)):
        manner = replace(order, collation=collation, nulls_high=order.nulls_high != is_moved)
        yield Candidate(cost + collations[collation] + is_moved * ListCost.NULLS_HIGH, manner)


def _ages(draft: Draft) -> list[str]:
    """The fields that rise as rows arrive: a serial id, and a time of creation."""
    named = (at for at in draft.fields if has_word(at, lexicon.CREATION_WORDS) or words(at) == ("date",))
    own = (at for at in dict.fromkeys([draft.id, "/id", *named]) if at in draft.fields and at.count("/") == 1)
    return [at for at in own if None not in map(magnitude, draft.fields[at])]
