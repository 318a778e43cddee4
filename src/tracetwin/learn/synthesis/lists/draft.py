"""A list route while it is being learned, and the candidates for its parts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import Any, Generic, NamedTuple

from tracetwin.core.messages import Exchange
from tracetwin.core.operation import Reply
from tracetwin.core.schema import EntityType, Schema, is_field
from tracetwin.gate.budget import Budget
from tracetwin.language.included import INCLUDE
from tracetwin.language.lists.arguments import arguments_of, is_member
from tracetwin.language.lists.filter import WILDCARDS
from tracetwin.language.lists.flag import NO_EFFECT
from tracetwin.language.lists.listing import Listing
from tracetwin.language.lists.naming import distance, name_words, plain_name
from tracetwin.language.lists.reading import Aspect, Parameter, Reading
from tracetwin.language.lists.search import SEARCH_NAMES
from tracetwin.language.lists.sort import Sort
from tracetwin.language.lists.terms import Texts, prefixed_terms, terms_of
from tracetwin.learn import lexicon
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.fit import Fit, fit
from tracetwin.learn.synthesis.lists.samples import Sample, T, read_totals, spread
from tracetwin.values import pointers
from tracetwin.values.data import Json, as_text, is_scalar
from tracetwin.values.text import Query

_MAX_TRIED = 20  # calls that a candidate is tried on. The winner is then tried on all.
_MAX_FIELDS = 150


class Offer(NamedTuple):
    """A parameter that a list may take, since the application explained one like it."""

    name: str
    reading: Reading
    weight: float = 1  # the offers of one name must add up to 1, or it is only an inference
    takes_several: bool = False  # of two offers, one that shows how several values are sent is taken


@dataclass(frozen=True)
class Candidate(Generic[T]):
    cost: float
    value: T
    is_evident: bool = False  # whether it holds though no call would be answered otherwise without it
    lend: Callable[[Draft], Iterable[Offer]] = lambda target: ()  # what it then says of a list


@dataclass(eq=False)
class Draft:
    variants: list[Variant]  # the usual one first
    type: EntityType
    schema: Schema
    listing: Listing
    samples: list[Sample]  # the calls that show something new
    total_place: str  # in the envelope
    fixed: list[Parameter]  # those that the search takes as given, such as values that nothing explains
    rejected: dict[str, list[Texts]] = field(default_factory=dict)  # values that the application turned down
    counterexamples: list[Sample] = field(default_factory=list)  # calls that were wrong in some round
    proofs: dict[str, list[Sample]] = field(default_factory=dict)  # the calls that show what a name does
    proved: dict[str, list[Candidate[Reading]]] = field(default_factory=dict)  # and its readings
    sorts: dict[str, Sort] = field(default_factory=dict)
    siblings: list[Draft] = field(default_factory=list)  # the application's other lists
    reply: Reply | None = None
    extras: Query = ()  # the arguments that add members around the list, such as totals
    reply_follows_arguments: bool = False  # whether its envelope does so in a way that no rule explains

    @cached_property
    def fields(self) -> dict[str, list[Json]]:
        """By pointer, some of the values that the rows hold there."""
        first = self.samples[0]
        rows = {
            row.key: (first.context, row)
            for row in islice(first.context.state.tables[first.type], lexicon.SAMPLE)
        }
        for sample in self.some(self.samples):
            rows |= {row.key: (sample.context, row) for row in sample.rows[: lexicon.SAMPLE]}
        found: dict[str, list[Json]] = {}
        for context, row in spread(list(rows.values()), lexicon.SAMPLE):
            for cell in filter(is_field, dict.fromkeys([*row.cells, *self.type.formulas])):
                for at, value in pointers.leaves(context.field(row, cell)):
                    if is_scalar(value) and at.count("/") < 3:
                        steps = ("*" if step.isdecimal() else step for step in pointers.steps(at))
                        pointer = "".join(pointers.child("", step) for step in (cell, *steps))
                        found.setdefault(pointer, []).append(value)
        return {at: found[at] for at in sorted(found, key=lambda at: at.count("/"))[:_MAX_FIELDS]}

    @cached_property
    def single_fields(self) -> list[str]:
        """Those that hold one value, and so can be sorted by."""
        return [pointer for pointer in self.fields if "/*" not in pointer and pointer.count("/") <= 2]

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for sample in self.samples for name in sample.arguments))

    @property
    def id(self) -> str:
        return pointers.child("", self.type.id_field or "")

    @property
    def is_paged(self) -> bool:
        return bool(self.taking("window")) or self.samples[0].mentions_pages

    @cached_property
    def envelope(self) -> frozenset[str]:
        """What lies around the list. Lists that are alike in this are taken to share their code."""
        first = self.samples[0]
        members = (pointers.head(place) for place in first.envelope if is_member(place))
        return frozenset([*members, *([self.total_place] if self.total_place in first.envelope else [])])

    @cached_property
    def trusts_names(self) -> bool:
        """Whether the application seldom ignored, or turned down, a parameter that is named after a field."""
        outcomes = [
            any(taken.name == name and taken.readings[0].general for taken in draft.listing.parameters)
            for draft in (self, *self.siblings)
            for name in {*draft.names, *draft.rejected}
            if any(distance(name, pointer) == 0 for pointer in draft.fields)
        ]
        return outcomes.count(True) >= lexicon.PROOFS_PER_EXCEPTION * outcomes.count(False)

    def holds(self, pointer: str, texts: Texts) -> bool:
        """Whether some row has one of these values in a field."""
        return not set(texts).isdisjoint(map(as_text, self.fields.get(pointer, ())))

    def sending(self, name: str) -> list[Sample]:
        return [sample for sample in self.samples if name in sample.arguments]

    def some(self, samples: list[Sample]) -> list[Sample]:
        """A few calls of each kind, spread over the capture, and every counterexample."""
        kinds: dict[frozenset[str], list[Sample]] = {}
        for sample in samples:
            kinds.setdefault(frozenset(sample.arguments), []).append(sample)
        share = max(_MAX_TRIED // max(len(kinds), 1), 4)
        turns = zip_longest(*(spread(kinds[names], share) for names in sorted(kinds, key=len)))
        chosen = {*[*filter(None, chain.from_iterable(turns))][:_MAX_TRIED], *self.counterexamples}
        return samples if len(samples) <= _MAX_TRIED else [sample for sample in samples if sample in chosen]

    def odd_values(self, name: str) -> list[Texts]:
        """Those that needed a meaning of their own."""
        return [texts for odd in self.fixed if odd.name == name for texts in odd.values or ()]

    def is_ordinary(self, name: str, texts: Texts) -> bool:
        """Whether a value is likely to mean what the parameter's others do, as `all` and `*` are not."""
        if lexicon.SELECTION.intersection(name_words(name)) and set("*.(").intersection("".join(texts)):
            return False  # it may show more than the usual fields
        is_special = len(texts) < 2 and "".join(texts).lower() in WILDCARDS | {"", "null", "{}"}
        return (not is_special or plain_name(name) in lexicon.LIMIT_NAMES) and texts not in self.odd_values(
            name
        )

    def fits(self) -> dict[Sample, Fit]:
        return {sample: fit(self.listing, sample) for sample in self.samples}

    def wrong_calls(self) -> list[Sample]:
        return [sample for sample, found in self.fits().items() if found.is_wrong]

    def suspects(self, odd: list[Sample]) -> dict[Sample, list[tuple[str, Texts]]]:
        """Of some odd calls, the plainest first, the arguments that no other call sent."""
        right = {pair for sample in set(self.samples).difference(odd) for pair in sample.arguments.items()}
        plainest = sorted(odd, key=lambda sample: len(sample.arguments))
        return {
            sample: [pair for pair in sample.arguments.items() if pair not in right] for sample in plainest
        }

    def fix(self, parameter: Parameter) -> None:
        self.fixed.append(parameter)
        self.listing = with_parameter(self.listing, parameter)

    def change(self, **changes: Any) -> None:
        self.listing = replace(self.listing, **changes)

    def taking(self, aspect: Aspect) -> list[Parameter]:
        return [parameter for parameter in self.listing.parameters if parameter.aspect == aspect]


@dataclass(frozen=True)
class Usage:
    """The recorded uses of one parameter, from which its readings are proposed."""

    draft: Draft
    name: str
    samples: list[Sample]
    far: bool = False  # whether to propose the readings that the name does not suggest, in place of those

    @cached_property
    def texts(self) -> list[str]:
        return [text for sample in self.samples for text in sample.arguments[self.name]]


Readings = Iterator[Candidate[Reading]]


def with_parameter(listing: Listing, parameter: Parameter) -> Listing:
    """A parameter replaces the one that takes the same calls. Those for single values come first."""
    places = [(old.name, old.values) for old in listing.parameters]
    parameters = list(listing.parameters)
    if (parameter.name, parameter.values) in places:
        parameters[places.index((parameter.name, parameter.values))] = parameter
    else:
        parameters.insert(0 if parameter.values else len(parameters), parameter)
    return replace(listing, parameters=tuple(parameters))


def drafts_of(background: Background) -> list[Draft]:
    routes: dict[tuple[str, str], list[Variant]] = {}
    for variant in background.layout.variants:
        if variant.many and not variant.writes:
            routes.setdefault((variant.route.tool, background.type_of(variant).name), []).append(variant)
    drafts = (_draft(background, sorted(variants, key=_plainness)) for variants in routes.values())
    return [draft for draft in drafts if draft.samples]


def _plainness(variant: Variant) -> tuple[int, int]:
    return len(variant.projection), min(len(arguments_of(exchange.call)) for exchange in variant.exchanges)


def _draft(background: Background, variants: list[Variant]) -> Draft:
    route, type = variants[0].route, background.type_of(variants[0])
    shown = {exchange.ordinal: (variant, exchange) for variant in variants for exchange in variant.exchanges}
    compound = _compound(exchange for _, exchange in shown.values())
    distinct: dict[Hashable, Sample] = {}
    budget = Budget()
    for variant, exchange in map(shown.__getitem__, sorted(shown.keys() - background.history.overlapped)):
        sample = _sample(background, variant, exchange, compound)
        held = len(sample.context.state.tables[type.name])
        news = exchange.call.path, held, sample.variant, *sample.arguments.items(), *map(id, sample.rows)
        if news in distinct:
            distinct[news].repeats.append(exchange)
        elif budget.covers(held, len(sample.rows)):
            distinct[news] = sample
    samples = list(distinct.values())
    idle = ["/id"] if "body:method" in route.selector else []  # JSON-RPC gives each request an id of its own
    idle += [INCLUDE] if background.includes(variants[0]) else []
    listing = Listing(type.name, variants[0].bindings, background.parents(route), compound=compound)
    fixed = [Parameter(name, (NO_EFFECT,)) for name in idle]
    return Draft(variants, type, background.schema, listing, samples, read_totals(samples), fixed)


def _sample(background: Background, variant: Variant, exchange: Exchange, compound: Texts) -> Sample:
    context, type = background.context(exchange), background.type_of(variant).name
    sightings = background.history.sightings.get(exchange.ordinal, ())
    rows = filter(None, (context.state.row(type, seen.key) for seen in sightings if seen.type == type))
    return Sample(exchange, variant, type, context, arguments_of(exchange.call, compound), list(rows))


def _compound(exchanges: Iterable[Exchange]) -> Texts:
    """The arguments that hold terms: either the name says so, or no plain value is spelled like that."""
    names = (
        name
        for exchange in exchanges
        for name, texts in arguments_of(exchange.call).items()
        for text in texts
        if plain_name(name) in SEARCH_NAMES | lexicon.HOLDS_TERMS or text[:1] in "{[" or prefixed_terms(text)
        if terms_of(text)
    )
    return tuple(dict.fromkeys(names))
