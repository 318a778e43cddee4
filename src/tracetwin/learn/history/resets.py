"""A capture in which the application was put back to its seed is several, which all start alike."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from tracetwin.core.messages import Capture, Exchange, may_write
from tracetwin.routes.graphql import root_field_of
from tracetwin.values.data import Json, equal

_LAST_STEP = re.compile(r"[./:][^./:]*$")


def sequences_of(capture: Capture) -> Iterator[Capture]:
    """Each stretch between resets. A later one begins with what the reads after the first reset showed."""
    bounds = sorted({0, *capture.resets, len(capture.exchanges)})
    if len(bounds) <= 2:
        yield capture
        return
    opening: Sequence[Exchange] = ()
    for start, end in pairwise(bounds):
        own = capture.exchanges[start:end]
        borrowed = [_in_its_order(own, read) for read in _bearing_on(own, opening)]
        exchanges = [*_just_before(own[0], borrowed), *own]
        if start in capture.resets and not opening:
            opening = list(takewhile(_only_reads, own))
        numbered = tuple(replace(exchange, ordinal=ordinal) for ordinal, exchange in enumerate(exchanges))
        yield Capture(capture.origin, numbered) if start else replace(capture, exchanges=numbered, resets=())


def _only_reads(exchange: Exchange) -> bool:
    return not may_write(exchange.call.method) or (root_field_of(exchange.call) or "").startswith("query.")


def _bearing_on(sequence: Sequence[Exchange], reads: Sequence[Exchange]) -> list[Exchange]:
    """The reads at or above a path that the sequence calls. All of them would make learning slow."""
    paths = {exchange.call.path for exchange in sequence}

    def is_above(path: str) -> bool:
        stem = _LAST_STEP.sub("", path) if path.endswith(".list") else path
        return any(other.startswith(stem) for other in paths)

    return [read for read in reads if is_above(read.call.path)]


def _in_its_order(sequence: Sequence[Exchange], read: Exchange) -> Exchange:
    """The read with its sets ordered as in the sequence, since a restart may shuffle them."""
    again = next((other.answer for other in sequence if other.call == read.call), None)
    if again and equal(_with_texts_sorted(again.body), _with_texts_sorted(read.answer.body)):
        return replace(read, answer=replace(read.answer, body=again.body))
    return read


def _with_texts_sorted(value: Json) -> Json:
    if isinstance(value, dict):
        return {name: _with_texts_sorted(member) for name, member in value.items()}
    if not isinstance(value, list):
        return value
    if all(isinstance(element, str) for element in value):
        return sorted(value)
    return [_with_texts_sorted(element) for element in value]


def _just_before(first: Exchange, reads: Sequence[Exchange]) -> Iterator[Exchange]:
    for place, read in enumerate(reads, -len(reads)):
        yield replace(read, started=first.started + 2 * place, ended=first.started + 2 * place + 1)
