"""How far each write moves a counter that the whole application shares."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from tracetwin.core.evidence import History, WriteEvidence
from tracetwin.core.parts import Effect
from tracetwin.language.effects import Stride
from tracetwin.language.generated import shared_counter_names
from tracetwin.learn.synthesis.expressions.generated import counter_readings


def strides(evidence: WriteEvidence) -> Iterator[Effect]:
    memo, history = evidence.siblings[0].memo, evidence.history
    if Stride not in memo:
        names = shared_counter_names([sibling.operation for sibling in evidence.siblings])
        memo[Stride] = _strides(history, counter_readings(history, names)) if names else {}
    ordinals = (case.exchange.ordinal for case in evidence.cases)
    # What an application does in the background only adds to a stride.
    least = min((memo[Stride][ordinal] for ordinal in ordinals if ordinal in memo[Stride]), default=1)
    if least != 1 and not evidence.operation.bulk:
        yield Stride(least)


def _strides(history: History, readings: dict[int, int]) -> dict[int, int]:
    """How far each write moved the counter, where the next reading shows that."""
    strides = {}
    highest = accumulate(readings.values(), max)
    # A lower number is an old one, which the write left alone.
    current = [ordinal for ordinal, peak in zip(readings, highest, strict=True) if readings[ordinal] == peak]
    for one, other in pairwise(current):
        between, gap = history.writes_between(one, other), readings[other] - readings[one]
        if history.capture_of(one) == history.capture_of(other) and gap > 0:
            if not between:
                strides[one] = gap
            elif gap == 1:
                strides |= {one: 1} | dict.fromkeys(between, 0)
    return strides
