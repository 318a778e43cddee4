"""A constraint that the application may have."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass

from tracetwin.language.guards.rejects import NOT_KNOWN, Constraint
from tracetwin.language.predicates import Predicate
from tracetwin.learn.synthesis.guards.priors import Kind, Prior
from tracetwin.values.data import Json


@dataclass(frozen=True)
class Candidate:
    kind: Kind
    fault: Predicate  # it holds for the calls that go beyond all that the recording shows to be valid
    prior: Prior
    names: tuple[str, ...]  # what an error may call it; another of its kind gives them in the same order
    like: Hashable = None  # what stands for its name in `Prior.same_name`
    given: tuple[Predicate, ...] = ()
    status: int = NOT_KNOWN  # of its error, where the protocol settles that without a recorded one
    side: str = ""  # of a range, say; a rejection on one side says nothing of another
    # The part of the fault that a rejection proves, from the rejected value and the error's text.
    narrow: Callable[[Json, str], "Proof"] | None = None

    @property
    def constraint(self) -> Constraint:
        return Constraint(self.fault, given=self.given)

    @property
    def topic(self) -> Hashable:
        """What the rivals for one constraint have in common."""
        return self.kind.name, self.fault.subject, self.names[:1], self.side, repr(self.given)


@dataclass(frozen=True)
class Proof:
    faults: tuple[Predicate, ...]
    is_complete: bool = False  # whether the error spelled the constraint out, so that all else is valid
