"""What a proposer of constraints gives, and how it is described to the diagnosis."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass

from tracetwin.core.context import EvalContext
from tracetwin.core.evidence import WriteEvidence
from tracetwin.language.constraints.base import NOT_KNOWN, Constraint
from tracetwin.learn.synthesis.guards.inputs import Input
from tracetwin.values import pointers


@dataclass(frozen=True)
class Candidate:
    """A constraint that the application may have."""

    constraint: Constraint
    # A rejection that shows one candidate of a kind is evidence for another that shares one of these.
    likeness: tuple[Hashable, ...] = ((),)
    other_names: tuple[str, ...] = ()  # what else an error may call its subject
    status: int = NOT_KNOWN  # of its error, where the protocol settles that without a recorded one

    @property
    def names(self) -> tuple[str, ...]:
        """Another candidate of its kind gives the same things in the same order."""
        own = pointers.last_name(self.constraint.subject)
        return (own, *self.other_names) if own or not self.other_names else self.other_names


@dataclass(frozen=True)
class RejectedCall:
    context: EvalContext
    said: str  # the texts of its error


Suspect = Callable[[WriteEvidence, list[Input]], Iterable[Candidate]]
Blame = Callable[[WriteEvidence, list[Input], RejectedCall], Iterable[Candidate]]


@dataclass(frozen=True, eq=False)
class Kind:
    """How one kind of constraint is proposed, and how far the evidence for it carries."""

    suspect: Suspect  # from what the entities have in common
    blame: Blame | None  # from a rejected call; None to try the suspects
    cues: frozenset[str]  # words of an error that speak for it; they only rank
    of_the_type: bool = True  # whether it holds for all the writes of a type, if for one
    stands_alone: bool = True  # whether a call that breaks it is in doubt where no rejection is like it
    carries_over: bool = True  # whether a like rejection proves it, or only suggests it
    by_state: bool = False  # whether it needs no suspicion, since the call has nothing else wrong with it
    not_found: bool = False  # whether its error may be a 404
