"""The interface of constraints."""

from dataclasses import dataclass
from enum import Enum
from typing import ClassVar

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Part
from tracetwin.core.state import Row
from tracetwin.values.data import ABSENT, Json, quoted

NOT_KNOWN = 501


class Certainty(Enum):
    """How surely a call breaks a constraint, given that the application has it."""

    PLAIN = "plain"
    LIKELY = "likely"  # the recording does not show where the constraint ends
    OPEN = "open"  # the call is more likely to be taken than not


@dataclass(frozen=True)
class Violation:
    message: str
    value: Json = ABSENT
    holder: Row | None = None  # the entity that stands in the way
    certainty: Certainty = Certainty.PLAIN


class Constraint(Part):
    """Something that a call must satisfy."""

    code: ClassVar[str] = "value-not-accepted"  # of a refusal

    def violation(self, context: EvalContext) -> Violation | None:
        raise NotImplementedError

    @property
    def subject(self) -> str:
        """The member of the body that it is about, if any."""
        return str(getattr(self, "member", ""))

    def headers_read(self) -> tuple[str, ...]:
        return ()

    def members_required(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True)
class Local(Constraint):
    """A constraint holds in one collection only, as where each has a schema of its own.

    Example: a record without `"title"` was rejected under `/tasks`, and accepted under `/seeds`.
    Near miss: one without it was accepted under `/tasks` too.
    """

    constraint: Constraint
    under: dict[str, str]  # the values of the path that name the collection

    def violation(self, context: EvalContext) -> Violation | None:
        here = all(context.parameters.get(name) == value for name, value in self.under.items())
        return self.constraint.violation(context) if here else None

    @property
    def subject(self) -> str:
        return self.constraint.subject

    def describe(self) -> str:
        return f"under {quoted('/'.join(self.under.values()))}, {self.constraint.describe()}"
