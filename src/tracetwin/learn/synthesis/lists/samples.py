"""A recorded call of a list, and what the rest of its answer says: the total, and whether more follows."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext
from tracetwin.core.messages import Exchange
from tracetwin.core.schema import Schema
from tracetwin.core.state import Row
from tracetwin.language.addresses.one import bound_values
from tracetwin.language.lists.arguments import Arguments
from tracetwin.language.lists.matching import holds
from tracetwin.language.lists.naming import plain_name
from tracetwin.language.lists.order import Order
from tracetwin.language.pages import page_links
from tracetwin.learn import lexicon
from tracetwin.learn.structure.variants import Variant
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, is_integer
from tracetwin.values.ids import is_digits
from tracetwin.values.text import Query, parse_query, words

T = TypeVar("T")


@dataclass(eq=False)
class Sample:
    exchange: Exchange
    variant: Variant
    type: str
    context: EvalContext
    arguments: Arguments
    rows: list[Row]
    total: int | None = None  # of all pages, as the answer gives it
    repeats: list[Exchange] = field(default_factory=list)  # the later calls that showed the same rows
    fits: dict[Hashable, Any] = field(default_factory=dict, init=False)  # what `fit` has found
    _tested: dict[Condition, tuple[set[int], set[int]]] = field(default_factory=dict, init=False)
    _values: dict[str, list[Json]] = field(default_factory=dict, init=False)
    _disorder: dict[Order, int] = field(default_factory=dict, init=False)

    @cached_property
    def unlisted(self) -> list[Row]:
        """The other rows under the same path."""
        bindings, listed = self.variant.bindings, {row.key for row in self.rows}
        found = self.context.state.tables[self.type].find(
            tuple(bindings), bound_values(bindings, self.context)
        )
        return [row for row in found if row.key not in listed]

    def against(self, conditions: Sequence[Condition]) -> tuple[set[int], list[Row]]:
        """The keys of the listed rows that fail some conditions, and the unlisted rows that meet them."""
        strays, hidden = set[int](), self.unlisted
        for condition in conditions:
            if condition not in self._tested:
                self._tested[condition] = (
                    {row.key for row in self.rows if holds(self.context, row, condition) is False},
                    {row.key for row in self.unlisted if holds(self.context, row, condition)},
                )
            failing, meeting = self._tested[condition]
            strays, hidden = strays | failing, [row for row in hidden if row.key in meeting]
        return strays, hidden

    def values(self, pointer: str) -> list[Json]:
        """Of some listed rows, in their order."""
        if pointer not in self._values:
            rows = spread(self.rows, lexicon.SAMPLE)
            self._values[pointer] = [self.context.value(row, pointer) for row in rows]
        return self._values[pointer]

    def disorder(self, order: Order) -> int:
        if order not in self._disorder:
            self._disorder[order] = order.disorder(self.context, self.rows)
        return self._disorder[order]

    def fresh_context(self, schema: Schema | None = None) -> EvalContext:
        return replace(self.context, schema=schema or self.context.schema, assumptions=[])

    @cached_property
    def envelope(self) -> dict[str, Json]:
        """The values around the list by pointer, and the headers by name."""
        answer, pointer = self.exchange.answer, self.variant.pointer
        around = pointers.put(answer.body, pointer, ABSENT) if pointer else {}
        return {at: value for at, value in pointers.leaves(around, arrays=False) if at} | answer.headers

    @cached_property
    def says_more(self) -> bool | None:
        """Whether the answer says that another page follows; None if it has no way to."""
        verdicts = []
        for place, value in self.envelope.items():
            said = set(words(place))
            if place == "link":
                verdicts += [True] if 'rel="next"' in value else []
            elif isinstance(value, bool) and said & (lexicon.MORE | {"last"}):
                return value != ("last" in said)
            elif said & lexicon.NEXT:
                verdicts.append(bool(value))
        return any(verdicts) if verdicts else None

    @cached_property
    def next_query(self) -> Query:
        """The query of the address that the answer gives for the next page."""
        return self._linked("next")

    @cached_property
    def stated_size(self) -> int | None:
        """The size of a page, if the answer or one of its links gives it."""
        for place, value in (*self.envelope.items(), *self.next_query, *self._linked("first")):
            is_named = plain_name(place.removeprefix("x-")) in lexicon.LIMIT_NAMES and place != "/size"
            if is_named and (size := _number_in(value)) and size >= len(self.rows):
                return size
        return None

    @property
    def mentions_pages(self) -> bool:
        return any(lexicon.OF_PAGES.intersection(words(place)) for place in self.envelope)

    def _linked(self, relation: str) -> Query:
        addresses = (
            page_links(value).get(relation, "") if place == "link" else value
            for place, value in self.envelope.items()
            if isinstance(value, str) and (place == "link" or relation in words(place))
        )
        return next(filter(None, (parse_query(address.partition("?")[2]) for address in addresses)), ())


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
    best = min(possible, key=lambda place: (not any(excesses[place]), sum(excesses[place])), default="")
    for sample in samples:
        sample.total = _number_in(sample.envelope.get(best))
    return best


def spread(items: list[T], most: int) -> list[T]:
    """The first, the last, and others evenly between them."""
    if len(items) <= most:
        return items
    return [items[index * (len(items) - 1) // (most - 1)] for index in range(most)]


def unique(items: Iterable[T], key: Callable[[T], object] = lambda item: item) -> list[T]:
    """The first of those that are equal, where they cannot be hashed."""
    found: list[T] = []
    for item in items:
        if key(item) not in map(key, found):
            found.append(item)
    return found


def _number_in(value: Json) -> int | None:
    if isinstance(value, str) and is_digits(digits := value.rpartition("/")[2]):
        return int(digits)
    return value if is_integer(value) else None
