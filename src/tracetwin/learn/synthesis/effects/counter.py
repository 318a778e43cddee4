"""How far each write moves a counter that the whole application shares."""

from itertools import accumulate, pairwise

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import parts_of
from tracetwin.learn.synthesis.expressions.generated import counter_readings


def step_of(evidence: WriteEvidence) -> int:
    """The least that was seen, since what an application does in the background only adds to it."""
    steps = {} if evidence.operation.bulk else evidence.shared(_steps)
    ordinals = (case.exchange.ordinal for case in evidence.cases)
    return min((steps[ordinal] for ordinal in ordinals if ordinal in steps), default=1)


def _steps(evidence: WriteEvidence) -> dict[int, int]:
    """How far each write moved the counter, where the next reading shows that."""
    history, parts = evidence.history, parts_of([sibling.operation for sibling in evidence.siblings])
    names = {name for part in parts if (name := part.shared_counter()) is not None}
    readings, steps = counter_readings(history, names) if names else {}, {}
    highest = accumulate(readings.values(), max)
    # A lower number is an old one, which the write left alone.
    current = [ordinal for ordinal, peak in zip(readings, highest, strict=True) if readings[ordinal] == peak]
    for one, other in pairwise(current):
        between, gap = history.writes_between(one, other), readings[other] - readings[one]
        if history.capture_of(one) == history.capture_of(other) and gap > 0:
            if not between:
                steps[one] = gap
            elif gap == 1:
                steps |= {one: 1} | dict.fromkeys(between, 0)
    return steps
