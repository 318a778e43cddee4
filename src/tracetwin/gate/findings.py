"""What speaks for and against an operation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tracetwin.core.evidence import Drift, Example
from tracetwin.core.operation import Operation
from tracetwin.core.schema import shown_name
from tracetwin.core.state import MEMBERSHIP
from tracetwin.core.verdict import Difference
from tracetwin.gate.compare import differences
from tracetwin.values import pointers
from tracetwin.values.data import Blank, Json, equal, quoted

_WRITES_THAT_OUTWEIGH_ONE = 10
_READS_THAT_OUTWEIGH_ONE = 3  # a wrong read spoils no later answer, as a wrong write does
_CALLS_THAT_OUTWEIGH_ANOTHER = 15  # odd answers that recur may follow a rule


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
        old = last.context.held_before(pointer)
        return Obstacle.change(last.ordinal, pointer, old, last.value)

    @staticmethod
    def change(ordinal: int, pointer: str, old: Json, new: Json) -> Obstacle:
        if isinstance(old, dict) and (inner := next(differences(new, old, pointer), None)):
            pointer, old, new = inner.pointer, inner.served, inner.recorded
        pointer = pointer and _shown(pointers.head(pointer)) + pointers.tail(pointer)
        what = quoted(pointer) if pointer else "its answer"
        known = pointer and not isinstance(old, Blank) and not equal(old, new)
        outcome = f"changed from {quoted(old)} to {quoted(new)}" if known else f"left as {quoted(new)}"
        explanation = f"No rule explains {what}, which exchange {ordinal} {outcome}."
        return Obstacle("unexplained-change", explanation, Difference(pointer, new, old))

    @staticmethod
    def unread(ordinal: int, pointer: str) -> Obstacle:
        field = _shown(pointers.head(pointer))
        explanation = f"Exchange {ordinal} answers with {quoted(field)}, which no read of its entity shows."
        return Obstacle("incomplete-entities", explanation, Difference(field))

    @staticmethod
    def side_effect(drift: Drift) -> Obstacle:
        name = shown_name(drift.cell)
        what = (
            f"{'makes' if drift.new else 'removes'} one of the {drift.type}"
            if drift.cell == MEMBERSHIP
            else f"changes {quoted(name)} of the {drift.type} from {quoted(drift.old)} to {quoted(drift.new)}"
        )
        explanation = f"Exchange {drift.shown_by} shows that it also {what}, and no rule explains how."
        difference = Difference("" if drift.cell == MEMBERSHIP else _shown(drift.cell), drift.new, drift.old)
        return Obstacle("side-effect", explanation, difference, drift.shown_by)

    @staticmethod
    def survivor(write: int, shown_by: int | None, what: str = "the entity") -> Obstacle:
        where = "A later exchange" if shown_by is None else f"Exchange {shown_by}"
        explanation = f"{where} still finds {what} that exchange {write} would have removed."
        return Obstacle("contradicted", explanation, shown_by=shown_by)

    @staticmethod
    def mismatch(reason: str, ordinal: int, difference: Difference) -> Obstacle:
        place = quoted(difference.pointer) if difference.pointer else "the body"
        recorded, served = quoted(difference.recorded), quoted(difference.served)
        explanation = f"Exchange {ordinal} shows {recorded} for {place}, where the twin would have {served}."
        return Obstacle(reason, explanation, difference, ordinal)


def _shown(cell: str) -> str:
    """A cell's pointer, by the name that the application gives it."""
    return pointers.child("", shown_name(cell))


class Miss(NamedTuple):
    """A recorded call whose answer or effect an operation got wrong."""

    ordinal: int
    obstacle: Obstacle | None  # None if it says nothing against the operation's other answers
    cell: str | None = None  # of a write's target, if that is all that was wrong
    is_in_a_formula: bool = False  # so a write stored nothing wrong, and its answer erred as a read's would


@dataclass
class Finding:
    operation: Operation
    calls: list[int] = field(default_factory=list)  # the recorded calls that it answered as recorded
    assumed: list[str] = field(default_factory=list)  # for each of those that needed an inference, why
    shows_its_target: bool = False  # whether its own answer shows the entity
    misses: list[Miss] = field(default_factory=list)
    confirmed_by: list[int] = field(default_factory=list)
    refused: Obstacle | None = None  # it would refuse one of its own calls
    incomplete: Obstacle | None = None  # it would leave a member out of one of its own answers
    omitted: set[str] = field(default_factory=set)  # the cells of those members
    is_believed: bool = False  # whether its own answers stand in for a read
    is_beaten: bool = False  # whether a rival took its place

    def note_call(self, ordinal: int, assumptions: Sequence[str], *, shows_its_target: bool = False) -> None:
        self.calls.append(ordinal)
        self.assumed += assumptions[:1]
        self.shows_its_target |= shows_its_target

    @property
    def missed(self) -> set[int]:
        return {miss.ordinal for miss in self.misses}

    def outweighs(self, odd: int) -> bool:
        """Whether so many odd calls are rare enough to cost only themselves."""
        spoils = self.operation.writes and not all(miss.is_in_a_formula for miss in self.misses)
        first = _WRITES_THAT_OUTWEIGH_ONE if spoils else _READS_THAT_OUTWEIGH_ONE
        return len(set(self.calls) - self.missed) >= first + (odd - 1) * _CALLS_THAT_OUTWEIGH_ANOTHER

    @property
    def objections(self) -> list[Obstacle]:
        """What its misses say against it, unless they are outweighed."""
        against = [miss for miss in self.misses if miss.obstacle]
        odd = len({miss.ordinal for miss in against})
        return (
            []
            if self.outweighs(odd) and not self.is_beaten
            else [miss.obstacle for miss in against if miss.obstacle]
        )

    @property
    def failed(self) -> bool:
        return bool(self.misses or (self.refused and not self.calls))

    @property
    def checks(self) -> list[int]:
        """The reads that confirm a write. One that its effect was learned from does not."""
        learned_from_a_read = not self.shows_its_target and self.operation.kind in ("create", "update")
        return self.confirmed_by[learned_from_a_read:]
