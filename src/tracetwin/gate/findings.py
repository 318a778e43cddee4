"""What speaks for and against an operation."""

from __future__ import annotations

from dataclasses import dataclass, field

from tracetwin.core.evidence import Drift, Example
from tracetwin.core.operation import Operation
from tracetwin.core.state import MEMBERSHIP
from tracetwin.core.verdict import Difference
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, quoted


@dataclass(frozen=True)
class Obstacle:
    """Why something is not served."""

    reason: str
    explanation: str
    difference: Difference | None = None
    shown_by: int | None = None

    @staticmethod
    def unexplained(pointer: str, examples: list[Example], kind: str) -> Obstacle:
        if not examples:
            return Obstacle("no-observation", f"No answer shows what the {kind} left.")
        last = examples[-1]
        old = pointers.get(last.scene.before.cells, pointer) if last.scene.before else ABSENT
        what = quoted(pointer) if pointer else "its answer"
        explanation = f"No rule explains {what}, which exchange {last.ordinal} left as {quoted(last.value)}."
        return Obstacle("unexplained-change", explanation, Difference(pointer, last.value, old))

    @staticmethod
    def side_effect(drift: Drift) -> Obstacle:
        what = (
            f"which {drift.type} there are"
            if drift.cell == MEMBERSHIP
            else f"{quoted(drift.cell)} of the {drift.type}"
        )
        explanation = (
            f"Exchange {drift.shown_by} shows that it also changes {what}, and no rule explains how."
        )
        difference = Difference(pointers.child("", drift.cell), drift.new, drift.old)
        return Obstacle("side-effect", explanation, difference, drift.shown_by)

    @staticmethod
    def mismatch(reason: str, ordinal: int, difference: Difference) -> Obstacle:
        place = quoted(difference.pointer) if difference.pointer else "the body"
        values = f"{quoted(difference.recorded)} for {place}, where the twin would have {quoted(difference.served)}"
        return Obstacle(reason, f"Exchange {ordinal} shows {values}.", difference, ordinal)


@dataclass
class Finding:
    operation: Operation
    calls: list[int] = field(default_factory=list)  # the recorded calls that it answered as recorded
    assumed: list[str] = field(default_factory=list)  # for each of those that needed an inference, why
    shows_its_target: bool = False  # whether its own answer shows the entity
    confirmed_by: list[int] = field(default_factory=list)
    unexplained: Obstacle | None = None  # it answered one of its own calls otherwise
    refused: Obstacle | None = None  # it would refuse one of its own calls
    contradiction: Obstacle | None = None
    side_effect: Obstacle | None = None
