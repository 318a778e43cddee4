"""The ways to take the answers of one read, the likeliest first."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from tracetwin.learn.structure.choices import Option
from tracetwin.learn.structure.documents import as_composite
from tracetwin.learn.structure.items import (
    items_in_path,
    likely_items_by_arguments,
    possible_items_by_arguments,
)
from tracetwin.learn.structure.layout import Layout
from tracetwin.learn.structure.listings import (
    likely_lists,
    possible_lists,
)
from tracetwin.learn.structure.payloads import object_places
from tracetwin.learn.structure.variants import Variant

_MAX_OPTIONS = 6


def payload_options(layout: Layout, variant: Variant) -> Iterator[Option[list[Variant]]]:
    """Whether a read shows one entity, a list of them or neither, and where."""
    # A list may be a bare array, unless an argument puts it in an envelope.
    halves = [
        replace(variant, exchanges=[call for call in variant.exchanges if isinstance(call.answer.body, kind)])
        for kind in (list, dict)
    ]
    if all(half.exchanges for half in halves):
        lists = [found for half in halves for found in islice(likely_lists(half), 1) if found.all_objects()]
        if len(lists) == len(halves):
            yield "lists with and without an envelope", lists
    places = object_places(variant.exchanges[0].answer.body)
    # An entity holds arrays too. But a root that repeats an argument, or an array of one, may be a list.
    surest = [at for at in places if at and not at.endswith("/0")]
    likely = chain(
        items_in_path(variant, layout.parameters),
        likely_items_by_arguments(variant, surest),
        filter(None, [as_composite(layout, variant)]),
        likely_lists(variant),
        likely_items_by_arguments(variant, [at for at in places if at not in surest]),
        [variant],
    )
    default = next(likely)
    yield "default", [default]
    others: Iterator[Variant]
    if default.addressed:
        others = (other for other in likely if other.addressed)
    else:
        others = chain(
            likely,
            possible_lists(variant),
            possible_items_by_arguments(variant, dict.fromkeys([*surest, *places])),
        )
    labels = {_label(default), _label(variant)}
    for other in others:
        if _label(other) not in labels and len(labels) <= _MAX_OPTIONS:
            labels.add(_label(other))
            yield _label(other), [other]


def _label(variant: Variant) -> tuple[object, ...]:
    return variant.many, variant.pointer, variant.packing, "" if variant.many else variant.id_name
