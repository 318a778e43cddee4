"""How far each write moves a counter that the whole application shares."""

from itertools import accumulate, pairwise

from tracetwin.core.evidence import History, WriteEvidence
from tracetwin.core.parts import parts_of
from tracetwin.learn.synthesis.expressions.generated import counter_readings


def step_of(evidence: WriteEvidence) -> int:
    memo, history = evidence.siblings[0].memo, evidence.history
    if step_of not in memo:
        parts = parts_of([sibling.operation for sibling in evidence.siblings])
        names = {name for part in parts if (name := part.shared_counter()) is not None}
        memo[step_of] = _steps(history, counter_readings(history, names)) if names else {}
    steps: dict[int, int] = {} if evidence.operation.bulk else memo[step_of]
    ordinals = (case.exchange.ordinal for case in evidence.cases)
    # What an application does in the background only adds to a step.
    return min((steps[ordinal] for ordinal in ordinals if ordinal in steps), default=1)


def _steps(history: History, readings: dict[int, int]) -> dict[int, int]:
    """How far each write moved the counter, where the next reading shows that."""
    steps = {}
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
