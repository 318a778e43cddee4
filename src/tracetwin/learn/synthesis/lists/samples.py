"""A recorded call of a list, and what the rest of its answer says: the total, and whether more follows."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby, pairwise
from typing import Any, TypeVar

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext
from tracetwin.core.messages import Exchange
from tracetwin.core.state import Row, Table
from tracetwin.language.addresses.one import bound_values
from tracetwin.language.lists.arguments import Arguments
from tracetwin.language.lists.matching import holds
from tracetwin.language.lists.order import Order
from tracetwin.language.lists.words import plain_name
from tracetwin.language.pages import page_links
from tracetwin.learn import lexicon
from tracetwin.learn.structure.variants import Variant
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text
from tracetwin.values.ids import is_digits
from tracetwin.values.text import Query, parse_query, words

T = TypeVar("T")


@dataclass(eq=False)
class Sample:
    exchange: Exchange
    variant: Variant
    context: EvalContext
    table: Table  # as it stood at the call
    arguments: Arguments
    rows: list[Row]
    total: int | None = None  # of all pages, as the answer gives it
    repeats: list[Exchange] = field(default_factory=list)  # the later calls that showed the same rows
    memo: dict[Hashable, Any] = field(default_factory=dict, init=False)  # a search asks the same many times

    @cached_property
    def unlisted(self) -> list[Row]:
        """The other rows under the same path."""
        bindings, listed = self.variant.bindings, {row.key for row in self.rows}
        found = self.table.find(tuple(bindings), bound_values(bindings, self.context))
        return [row for row in found if row.key not in listed]

    def against(self, conditions: Sequence[Condition]) -> tuple[set[int], list[Row]]:
        """The keys of the listed rows that fail some conditions, and the unlisted rows that meet them."""
        strays, hidden = set[int](), self.unlisted
        for condition in conditions:
            if condition not in self.memo:
                self.memo[condition] = (
                    {row.key for row in self.rows if holds(self.context, row, condition) is False},
                    {row.key for row in self.unlisted if holds(self.context, row, condition)},
                )
            failing, meeting = self.memo[condition]
            strays, hidden = strays | failing, [row for row in hidden if row.key in meeting]
        return strays, hidden

    def values(self, pointer: str) -> list[Json]:
        """Of some listed rows, in their order."""
        if pointer not in self.memo:
            self.memo[pointer] = [self.context.value(row, pointer) for row in spread(self.rows)]
        return list(self.memo[pointer])

    def disorder(self, order: Order) -> int:
        """How many rows should stand before the one that they follow, of those whose place is known."""
        if order not in self.memo:
            context = self.context
            keys = [pointer for pointer, _ in order.keys]
            rows = [row for row in self.rows if all(context.value(row, at) is not UNKNOWN for at in keys)]
            if order.loose_ties:
                rows = [next(tied) for _, tied in groupby(rows, partial(order.ranks_of, context))]
            places = {row.key: place for place, row in enumerate(order.sort(context, rows))}
            self.memo[order] = sum(places[one.key] > places[other.key] for one, other in pairwise(rows))
        return int(self.memo[order])

    @cached_property
    def envelope(self) -> dict[str, Json]:
        """The values around the list by pointer, and the headers by name."""
        answer, pointer = self.exchange.answer, self.variant.pointer
        around = pointers.put(answer.body, pointer, ABSENT) if pointer else {}
        return {at: value for at, value in pointers.leaves(around, arrays=False) if at} | answer.headers

    @cached_property
    def says_more(self) -> bool | None:
        """Whether the answer says that another page follows; None if it has no way to."""
        ways_on = [True] if self.linked("next") else []
        for place, value in self.envelope.items():
            said = set(words(place))
            if value is False and "truncated" in said:
                ways_on.append(False)  # it may speak of another limit than the page's
            elif isinstance(value, bool) and said & (lexicon.MORE | {"last"}):
                return value != ("last" in said)
            ways_on += [bool(value)] if said & lexicon.NEXT else []
        return any(ways_on) if ways_on else None

    @cached_property
    def stated_size(self) -> int | None:
        """The size of a page, if the answer or one of its links gives it."""
        for place, value in (*self.envelope.items(), *self.linked("next"), *self.linked("first")):
            is_named = plain_name(place.removeprefix("x-")) in lexicon.LIMIT_NAMES and place != "/size"
            if is_named and (size := _number_in(value)) and size >= len(self.rows):
                return size
        return None

    def linked(self, relation: str) -> Query:
        """The query of the address that the answer gives for another page."""
        addresses = [value for place, value in self.envelope.items() if relation in words(place)]
        addresses.append(page_links(self.envelope.get("link")).get(relation))
        queries = (parse_query(url.partition("?")[2]) for url in addresses if isinstance(url, str))
        return next(filter(None, queries), ())


def read_totals(samples: list[Sample]) -> str:
    """Give each sample its total. Returns the place whose numbers exceed those shown, and by least."""
    excesses: dict[str, list[int]] = {}
    for sample in samples:
        for place, value in sample.envelope.items():
            said = words(pointers.last_name(place) or place)
            is_named = lexicon.LIST_TOTAL.intersection(said) and lexicon.NOT_A_LIST_TOTAL.isdisjoint(said)
            if (is_named or place == "content-range") and (number := _number_in(value)) is not None:
                excesses.setdefault(place, []).append(number - len(sample.rows))
    possible = [place for place, excess in excesses.items() if min(excess) >= 0]
    if any(map(_may_be_a_part, samples)):
        # A `count` that never exceeds the rows shown counts just those.
        possible = [place for place in possible if any(excesses[place]) or "total" in place.lower()]
    best = min(possible, key=lambda place: (not any(excesses[place]), sum(excesses[place])), default="")
    for sample in samples:
        sample.total = _number_in(sample.envelope.get(best))
    return best


def spread(items: list[T], most: int = lexicon.SAMPLE) -> list[T]:
    """The first, the last, and others evenly between them."""
    if len(items) <= most:
        return items
    return [items[index * (len(items) - 1) // (most - 1)] for index in range(most)]


def _may_be_a_part(sample: Sample) -> bool:
    """Whether its list may go on: it says so, or is as long as was asked for, or is a later page."""
    for name, texts in sample.arguments.items():
        number, word = _number_in("".join(texts)) or 0, plain_name(name)
        is_full = word in lexicon.LIMIT_NAMES | lexicon.LOOSE_LIMIT_NAMES and number == len(sample.rows)
        is_later = (word in lexicon.OFFSET_NAMES or lexicon.is_page_number(name)) and number > 1
        if sample.rows and (is_full or is_later):
            return True
    return bool(sample.says_more)


def _number_in(value: Json) -> int | None:
    return int(digits) if is_digits(digits := as_text(value).rpartition("/")[2]) else None
