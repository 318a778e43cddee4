"""A list route while it is being learned, and its recorded calls."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import itemgetter
from typing import Any

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext
from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Reply
from tracetwin.core.schema import EntityType, Schema, is_field
from tracetwin.core.state import Row
from tracetwin.language.addresses.one import bound_values
from tracetwin.language.included import INCLUDE
from tracetwin.language.order.order import is_in_order
from tracetwin.language.order.words import is_sort_parameter
from tracetwin.language.queries.arguments import Arguments, arguments_of
from tracetwin.language.queries.flag import Inert
from tracetwin.language.queries.listing import Listing, Sent
from tracetwin.language.queries.naming import plain_name
from tracetwin.language.queries.reading import Aspect, ListRequest, Parameter, Reading
from tracetwin.language.queries.search import SEARCH_NAMES
from tracetwin.language.queries.sort import sort_keys
from tracetwin.language.queries.terms import Texts, prefixed_terms, terms_of
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.parameters.usage import UNNAMED, Fields, Proposer, Trial, Usage
from tracetwin.values import pointers
from tracetwin.values.data import as_text, is_scalar
from tracetwin.values.text import Query

_COMPOUND_NAMES = SEARCH_NAMES | {"filter", "filters", "where", "jql", "filterby", "conditions"}
# Guesses are tested on this many calls with the same argument names. The finished list is played against all.
_MAX_ALIKE = 12
_MAX_FIELDS = 150
_MAX_ROWS = 60


@dataclass(eq=False)
class Sample:
    """One recorded call of a list."""

    exchange: Exchange
    variant: Variant
    context: EvalContext
    arguments: Arguments
    rows: list[Row]
    total: int | None = None  # of all pages, as the answer gives it
    offset: int | None = 0  # None after a cursor
    is_last: bool = True  # whether no page follows

    @property
    def is_whole(self) -> bool:
        return self.offset == 0 and self.is_last

    @cached_property
    def unlisted(self) -> list[Row]:
        """The other rows under the same path."""
        bindings, listed = self.variant.bindings, {row.key for row in self.rows}
        assert self.variant.resource
        table = self.context.state.tables[self.variant.resource.name]
        found = table.find(tuple(bindings), bound_values(bindings, self.context))
        return [row for row in found if row.key not in listed]

    def fresh_context(self, schema: Schema | None = None) -> EvalContext:
        return replace(self.context, schema=schema or self.context.schema, assumptions=[])


@dataclass(eq=False)
class Draft:
    variants: list[Variant]  # the usual one first
    type: EntityType
    schema: Schema
    listing: Listing
    recorded: list[Sample]
    rejected: set[str]  # the names of the arguments in calls that the application turned down
    reply: Reply | None = None
    proved: list[Parameter] = field(default_factory=list)  # the filters that were seen to keep rows out
    extras: Query = ()  # the arguments that add members around the list, such as totals
    counterexamples: tuple[Sample, ...] = ()  # the calls that an earlier draft got wrong
    reply_follows_arguments: bool = False  # whether its envelope does so in a way that no rule explains
    default_filter: Condition | None = None  # one that only the replay of an earlier draft revealed

    @cached_property
    def samples(self) -> list[Sample]:
        """Some calls of each kind, spread over the capture."""
        alike: dict[frozenset[str], list[Sample]] = {}
        for sample in self.recorded:
            alike.setdefault(frozenset(sample.arguments), []).append(sample)
        spread = [sample for group in alike.values() for sample in _spread(group, _MAX_ALIKE)]
        return list(dict.fromkeys([*spread, *self.counterexamples]))

    @cached_property
    def distinct(self) -> list[Sample]:
        """The samples, and every other call that shows something new. Enough for tests that are cheap."""
        found: dict[object, Sample] = {}
        for sample in self.recorded:
            found.setdefault((tuple(sample.arguments.items()), tuple(map(id, sample.rows))), sample)
        return list(dict.fromkeys([*self.samples, *found.values()]))

    @cached_property
    def fields(self) -> Fields:
        rows = {row.key: (each.context, row) for each in self.samples for row in each.rows[:_MAX_ROWS]}
        first = self.samples[0]
        rows |= {row.key: (first.context, row) for row in first.unlisted[:_MAX_ROWS]}
        found: Fields = {}
        for context, row in _spread(list(rows.values()), _MAX_ROWS):
            for cell in filter(is_field, dict.fromkeys([*row.cells, *self.type.formulas])):
                for at, value in pointers.leaves(context.field(row, cell)):
                    if (is_scalar(value) or value is None) and at.count("/") < 3:
                        steps = ("*" if step.isdecimal() else step for step in pointers.steps(at))
                        pointer = "".join(pointers.child("", step) for step in (cell, *steps))
                        found.setdefault(pointer, []).append(value)
        shallowest = sorted(found, key=lambda pointer: pointer.count("/"))[:_MAX_FIELDS]
        return {at: found[at] for at in shallowest if any(each is not None for each in found[at])}

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for sample in self.samples for name in sample.arguments))

    @cached_property
    def sort_names(self) -> list[str]:
        return [name for name in self.names if is_sort_parameter(name) or self._acts_as_a_sort(name)]

    def _acts_as_a_sort(self, name: str) -> bool:
        """Whether each value names a field, and one moved the rows into that field's order."""
        shows_it = False
        for sample in self.sending(name):
            pointer = next((pointers.child("", key.word) for key in sort_keys(sample.arguments[name])), "")
            ways = (is_in_order(sample.context, sample.rows, pointer, falling) for falling in (False, True))
            if pointer not in self.fields or not any(ways):
                return False
            keys = [row.key for row in sample.rows]
            shows_it |= keys not in (sorted(keys), sorted(keys, reverse=True))
        return shows_it

    def holds(self, pointer: str, texts: Texts) -> bool:
        """Whether some row has one of these values in a field."""
        return not set(texts).isdisjoint(map(as_text, self.fields.get(pointer, ())))

    def sending(self, name: str) -> list[Sample]:
        return [sample for sample in self.samples if name in sample.arguments]

    def like(self, variant: Variant) -> list[Sample]:
        """The samples that hold their list where a variant does."""
        return [sample for sample in self.samples if sample.variant.pointer == variant.pointer]

    def change(self, **changes: Any) -> None:
        self.listing = replace(self.listing, **changes)

    def add(self, parameters: Iterable[Parameter]) -> None:
        self.change(parameters=(*self.listing.parameters, *parameters))

    def taking(self, aspect: Aspect) -> list[Parameter]:
        return [each for each in self.listing.parameters if each.aspect == aspect]

    def sent(self, sample: Sample, aspect: Aspect | None = None) -> Sent:
        """The arguments that are explained so far."""
        found = ((self.listing.parameter(name, texts), texts) for name, texts in sample.arguments.items())
        return [(each, texts) for each, texts in found if each and aspect in (None, each.aspect)]

    def explains(self, sample: Sample, *, but_for_order: bool = False) -> bool:
        return all(
            self.listing.parameter(name, texts) or (but_for_order and name in self.sort_names)
            for name, texts in sample.arguments.items()
        )

    def request(self, sample: Sample, aspect: Aspect | None = None) -> ListRequest:
        return self.listing.request(sample.fresh_context(), self.sent(sample, aspect))

    def conditions(self, sample: Sample) -> list[Condition]:
        return self.listing.conditions(sample.context, self.request(sample, "rows"))

    def guesses(
        self,
        name: str,
        samples: list[Sample],
        proposers: Iterable[Proposer],
        left_out: dict[Sample, list[Row]] | None = None,
        *,
        named_only: bool = False,
    ) -> list[tuple[int, Reading]]:
        """What some proposers make of a parameter, the likeliest first."""
        trials = [
            Trial(
                each.context,
                each.arguments[name],
                each.rows,
                (left_out or {}).get(each, []),
                each.variant.objects(each.exchange),
            )
            for each in samples
        ]
        usage = Usage(name, trials, self.type, self.schema, self.fields, named_only)
        guesses = (guess for propose in proposers for guess in propose(usage))
        return sorted((each for each in guesses if not named_only or each[0] < UNNAMED), key=itemgetter(0))


def drafts_of(background: Background) -> list[Draft]:
    routes: dict[tuple[str, str], list[Variant]] = {}
    for variant in background.layout.variants:
        if variant.many and not variant.writes:
            routes.setdefault((variant.route.tool, background.type_of(variant).name), []).append(variant)
    drafts = (_draft(background, sorted(variants, key=_plainness)) for variants in routes.values())
    return [draft for draft in drafts if draft.recorded]


def _plainness(variant: Variant) -> tuple[int, int]:
    return len(variant.projection), min(len(arguments_of(each.call)) for each in variant.exchanges)


def _draft(background: Background, variants: list[Variant]) -> Draft:
    route, type = variants[0].route, background.type_of(variants[0])
    compound = _compound([each for variant in variants for each in variant.exchanges])
    # JSON-RPC gives each request an id of its own.
    idle: tuple[Parameter, ...] = (Parameter("/id", (Inert(),)),) if "body:method" in route.selector else ()
    idle += (Parameter(INCLUDE, (Inert(),)),) if background.includes(variants[0]) else ()
    listing = Listing(
        type.name, variants[0].bindings, background.parents(route), parameters=idle, compound=compound
    )
    samples = [
        _sample(background, variant, exchange, compound)
        for variant in variants
        for exchange in variant.exchanges
        if exchange.ordinal not in background.history.overlapped
    ]
    failed = [each for each in background.layout.recorded(route) if each.answer.status in (400, 422)]
    return Draft(
        variants,
        type,
        background.schema,
        listing,
        sorted(samples, key=lambda sample: sample.exchange.ordinal),
        rejected={name for each in failed for name in arguments_of(each.call, compound)},
    )


def _sample(
    background: Background, variant: Variant, exchange: Exchange, compound: tuple[str, ...]
) -> Sample:
    context = background.context(exchange)
    sightings = background.history.sightings.get(exchange.ordinal, ())
    found = (
        context.state.row(each.type, each.key)
        for each in sightings
        if each.type == background.type_of(variant).name
    )
    return Sample(
        exchange, variant, context, arguments_of(exchange.call, compound), [row for row in found if row]
    )


def _compound(exchanges: list[Exchange]) -> tuple[str, ...]:
    names = (
        name
        for exchange in exchanges
        for name, texts in arguments_of(exchange.call).items()
        if any(_is_compound(name, text) for text in texts)
    )
    return tuple(dict.fromkeys(names))


def _is_compound(name: str, text: str) -> bool:
    """Either its name says so, or it is spelled as no plain value is."""
    telling = text.startswith(("{", "[")) or prefixed_terms(text)
    return bool((telling or plain_name(name) in _COMPOUND_NAMES) and terms_of(text))


def _spread(items: list[Any], most: int) -> list[Any]:
    """The first, the last, and others evenly between them."""
    if len(items) <= most:
        return items
    return [items[index * (len(items) - 1) // (most - 1)] for index in range(most)]
