"""A list route while it is being learned, and the candidates for its parts."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice, zip_longest
from typing import Any, Generic, NamedTuple

from tracetwin.core.operation import Reply
from tracetwin.core.route import Route
from tracetwin.core.schema import EntityType, Schema, is_field
from tracetwin.gate.budget import Budget
from tracetwin.language.included import INCLUDE
from tracetwin.language.lists.arguments import Texts, arguments_of, is_member, prefixed_terms, terms_of
from tracetwin.language.lists.listing import Listing
from tracetwin.language.lists.reading import Flag, Parameter, Reading
from tracetwin.language.lists.sorts import Sort
from tracetwin.language.lists.words import SEARCH_NAMES, plain_name
from tracetwin.learn import lexicon
from tracetwin.learn.structure.variants import Variant
from tracetwin.learn.synthesis.background import Background
from tracetwin.learn.synthesis.lists.fit import Fit, fit
from tracetwin.learn.synthesis.lists.samples import Sample, T, read_totals, spread
from tracetwin.values import pointers
from tracetwin.values.data import Json, as_text, grouped, is_scalar

NO_EFFECT = Flag()

_MAX_TRIED = 20  # calls that a candidate is tried on. The winner is then tried on all.
_MAX_FIELDS = 150


class Offer(NamedTuple):
    """A parameter that a list may take, since the application explained one like it."""

    name: str
    reading: Reading
    weight: float = 1  # those of one name must add up to 1, or it is an inference; above 1 for a list's own
    takes_several: bool = False  # of two offers, one that shows how several values are sent is taken


@dataclass(frozen=True)
class Candidate(Generic[T]):
    cost: float
    value: T
    lend: Callable[[Draft], Iterable[Offer]] = lambda target: ()  # what it says of a list, if it is proved
    is_evident: bool = False  # whether it is proved though no call would be answered otherwise without it


@dataclass(eq=False)
class Draft:
    variants: list[Variant]  # the usual one first
    type: EntityType
    schema: Schema
    listing: Listing
    samples: list[Sample]  # the calls that show something new
    total_place: str  # in the envelope
    idle: tuple[Parameter, ...]  # those that something else than the listing reads
    odd: list[tuple[str, Texts]] = field(default_factory=list)  # values that were rejected, or are exceptions
    counterexamples: list[Sample] = field(default_factory=list)  # calls that were wrong in some round
    proved: dict[str, list[Candidate[Reading]]] = field(default_factory=dict)  # the readings seen at work
    sorts: dict[str, Sort] = field(default_factory=dict)  # the one candidate for each name
    siblings: list[Draft] = field(default_factory=list)  # itself, and then the nearest other lists
    collations: dict[str, float] = field(default_factory=dict)  # each with its cost in this application
    reply: Reply | None = None
    may_borrow: bool = True  # or else its envelope follows the arguments in a way that no rule explains

    @cached_property
    def fields(self) -> dict[str, list[Json]]:
        """By pointer, some of the values that the rows hold there."""
        first = self.samples[0]
        rows = {row.key: (first.context, row) for row in islice(first.table, lexicon.SAMPLE)}
        for sample in self.some(self.samples):
            rows |= {row.key: (sample.context, row) for row in sample.rows[: lexicon.SAMPLE]}
        found: dict[str, list[Json]] = {}
        for context, row in spread(list(rows.values())):
            for cell in filter(is_field, dict.fromkeys([*row.cells, *self.type.formulas])):
                for at, value in pointers.leaves(context.field(row, cell)):
                    if is_scalar(value) and at.count("/") < 3:
                        inner = "/".join("*" if step.isdecimal() else step for step in at.split("/"))
                        found.setdefault(pointers.child("", cell) + inner, []).append(value)
        return {at: found[at] for at in sorted(found, key=lambda at: at.count("/"))[:_MAX_FIELDS]}

    @cached_property
    def single_fields(self) -> list[str]:
        """Those that hold one value, and so can be sorted by."""
        return [pointer for pointer in self.fields if "/*" not in pointer and pointer.count("/") <= 2]

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for sample in self.samples for name in sample.arguments))

    @property
    def route(self) -> Route:
        return self.variants[0].route

    @property
    def id(self) -> str:
        return pointers.child("", self.type.id_field or "")

    @cached_property
    def envelope(self) -> frozenset[str]:
        """What lies around the list. Lists that are alike in this are taken to share their code."""
        places = (at for at in self.samples[0].envelope if is_member(at) or at == self.total_place)
        return frozenset(at if at == self.total_place else pointers.head(at) for at in places)

    def holds(self, pointer: str, texts: Texts) -> bool:
        """Whether some row has one of these values in a field."""
        return not set(texts).isdisjoint(map(as_text, self.fields.get(pointer, ())))

    def sending(self, name: str) -> list[Sample]:
        """The calls that send a parameter with an ordinary value."""
        sent = (sample for sample in self.samples if name in sample.arguments)
        return [sample for sample in sent if self.is_ordinary(name, sample.arguments[name])]

    def odd_values(self, name: str) -> list[Texts]:
        return [texts for odd, texts in self.odd if odd == name]

    def is_ordinary(self, name: str, texts: Texts) -> bool:
        """Whether a value is likely to mean what the parameter's others do, as `all` and `*` are not."""
        text = ",".join(texts)
        is_expansion = lexicon.has_word(name, lexicon.SELECTION) and set("*.(") & set(text)
        is_special = text.lower() in lexicon.ANY_VALUE and plain_name(name) not in lexicon.LIMIT_NAMES
        return not (is_expansion or is_special or (name, texts) in self.odd)

    def some(self, samples: list[Sample]) -> list[Sample]:
        """A few calls of each kind, spread over the capture, and every counterexample."""
        if len(samples) <= _MAX_TRIED:
            return samples
        kinds = grouped(samples, lambda sample: frozenset(sample.arguments))
        share = max(_MAX_TRIED // len(kinds), 4)
        turns = zip_longest(*(spread(kinds[names], share) for names in sorted(kinds, key=len)))
        chosen = {*islice(filter(None, chain.from_iterable(turns)), _MAX_TRIED), *self.counterexamples}
        return [sample for sample in samples if sample in chosen]

    def fits(self) -> dict[Sample, Fit]:
        return {sample: fit(self.listing, sample) for sample in self.samples}

    def wrong_calls(self) -> list[Sample]:
        return [sample for sample, found in self.fits().items() if found.is_wrong]

    def change(self, **changes: Any) -> None:
        self.listing = replace(self.listing, **changes)

    def refuse(self, name: str, texts: Texts | None) -> None:
        """Give up one value of a parameter, or all of them."""
        own = [old for old in self.listing.parameters if old.name == name]
        lost = own if texts is None else [old for old in own if old.values == (texts,)]
        kept = (old for old in self.listing.parameters if old not in lost)
        self.change(parameters=tuple(kept), refused=(*self.listing.refused, {name: texts}))
        if texts is None:
            self.proved.pop(name, None)


@dataclass(frozen=True)
class Usage:
    """The recorded uses of a parameter, or of another part of a list, from which candidates are proposed."""

    draft: Draft
    name: str
    samples: list[Sample]
    far: bool = False  # whether to propose those that no name suggests, in place of the others

    @cached_property
    def texts(self) -> Texts:
        return tuple(text for sample in self.samples for text in sample.arguments[self.name])


Readings = Iterator[Candidate[Reading]]


def with_parameter(listing: Listing, parameter: Parameter) -> Listing:
    """A parameter replaces the one that takes the same calls. Those for single values come first."""
    parameters = {(taken.name, taken.values): taken for taken in (*listing.parameters, parameter)}
    narrowest = sorted(parameters.values(), key=lambda taken: len(taken.values or ()) or math.inf)
    return replace(listing, parameters=tuple(narrowest))


def drafts_of(background: Background) -> list[Draft]:
    lists = (variant for variant in background.layout.variants if variant.many and not variant.writes)
    routes = grouped(lists, lambda variant: (variant.route.tool, background.type_of(variant).name))
    drafts = (_draft(background, sorted(variants, key=_plainness)) for variants in routes.values())
    return [draft for draft in drafts if draft.samples]


def _plainness(variant: Variant) -> tuple[int, int]:
    return len(variant.projection), min(len(arguments_of(exchange.call)) for exchange in variant.exchanges)


def _draft(background: Background, variants: list[Variant]) -> Draft:
    usual, type = variants[0], background.type_of(variants[0])
    parents = background.parents(usual.route)
    listing = Listing(type.name, usual.bindings, parents, compound=_compound(variants))
    samples = _samples(background, variants, listing)
    idle = ["/id"] if "body:method" in usual.route.selector else []  # JSON-RPC numbers each request
    idle += [INCLUDE] if background.includes(usual) else []
    parameters = tuple(Parameter(name, (NO_EFFECT,)) for name in idle)
    return Draft(variants, type, background.schema, listing, samples, read_totals(samples), parameters)


def _samples(background: Background, variants: list[Variant], listing: Listing) -> list[Sample]:
    shown = {exchange.ordinal: (variant, exchange) for variant in variants for exchange in variant.exchanges}
    samples, budget = dict[Hashable, Sample](), Budget()
    for ordinal in sorted(shown.keys() - background.history.overlapped):
        variant, exchange = shown[ordinal]
        context, arguments = background.context(exchange), arguments_of(exchange.call, listing.compound)
        table = context.state.tables[listing.type]
        sightings = background.history.sightings.get(ordinal, ())
        keys = (seen.key for seen in sightings if seen.type == listing.type)
        rows = list(filter(None, map(table.rows.get, keys)))
        news = exchange.call.path, len(table), variant, *arguments.items(), *map(id, rows)
        if news in samples:
            samples[news].repeats.append(exchange)
        elif budget.covers(len(table), len(rows)):
            samples[news] = Sample(exchange, variant, context, table, arguments, rows)
    return list(samples.values())


def _compound(variants: list[Variant]) -> Texts:
    """The arguments that hold terms: either the name says so, or no plain value is spelled like that."""
    calls = (arguments_of(exchange.call) for variant in variants for exchange in variant.exchanges)
    names = (
        name
        for name, texts in chain.from_iterable(map(dict.items, calls))
        for text in texts
        if plain_name(name) in SEARCH_NAMES | lexicon.HOLDS_TERMS or text[:1] in "{[" or prefixed_terms(text)
        if terms_of(text)
    )
    return tuple(dict.fromkeys(names))
