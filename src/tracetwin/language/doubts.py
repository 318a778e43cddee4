"""Expressions that keep what the recording left open."""

from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Argument, Expression
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, equal, quoted


@dataclass(frozen=True)
class Agreed(Expression):
    """Rivals that all explain the recording. A call on which they differ is in doubt."""

    readings: tuple[Expression, ...]

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        first, *others = (reading.evaluate(context, seen) for reading in self.readings)
        for other in others:
            if not equal(first, other):
                values = f"{quoted(first)} or {quoted(other)}"
                context.assume("in-doubt", f"A value here could be {values}: {self.doubt()}")
                break
        return first

    def argument(self) -> Argument | None:
        return self.readings[0].argument()

    def doubt(self) -> str:
        return f"the recording fits {self.describe()}."

    def describe(self) -> str:
        return " and also ".join(reading.describe() for reading in self.readings)


@dataclass(frozen=True)
class Assumed(Expression):
    """A likely reading that the recording does not confirm."""

    expression: Expression
    why: str
    code: str = "unconfirmed"  # of the refusal, without inference

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        context.assume(self.code, self.why)
        return self.expression.evaluate(context, seen)

    def doubt(self) -> str:
        return self.why

    def describe(self) -> str:
        return f"by inference, {self.expression.describe()}"


@dataclass(frozen=True)
class Unique(Expression):
    """A value that is worked out, and that no two entities have. A clash is refused.

    Example: a second "Ben Okoro" may get the login `okorob2`, or be turned down.
    """

    expression: Expression
    pointer: str

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        value, row = self.expression.evaluate(context, seen), context.row
        if row and isinstance(value, str) and not context.is_recorded:
            scope = context.schema.types[row.type].scope
            for address in (values for values in row.addresses(scope) if values is not None):
                if context.state.tables[row.type].count((*scope, self.pointer), (*address, value)):
                    taken = f"Another of the {row.type} has {quoted(value)} for {quoted(self.pointer)}."
                    refuse("in-doubt", f"{taken} No recorded call shows what that does.")
        return value

    def describe(self) -> str:
        return f"{self.expression.describe()}, unless that is taken"


@dataclass(frozen=True)
class Refused(Expression):
    """A case of which the recording shows nothing."""

    why: str

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        refuse("in-doubt", self.why)

    def doubt(self) -> str:
        return self.why

    def describe(self) -> str:
        return "refused"


@dataclass(frozen=True)
class Unknown(Expression):
    """A write changes a field in a way that no rule explains. It is served, and reads of that field are not.

    Example: a mail's `size` follows its text. Sending is served, and a list that shows sizes is refused.
    """

    is_known = False

    pointer: str
    was_shown: bool = False  # or else no answer showed the field after such a write
    inside: str = ""  # of an object, the pointer to the innermost member at fault

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return UNKNOWN

    @property
    def was_seen_to_change(self) -> bool:
        return self.was_shown

    def doubt(self) -> str:
        return f"No rule explains {self.pointer}{self.inside}."

    def member_at_fault(self) -> str:
        return self.inside

    def describe(self) -> str:
        return "unknown"


def members_sent(context: EvalContext) -> tuple[str, ...]:
    return tuple(sorted(pointer for pointer, _ in pointers.leaves(context.body, arrays=False) if pointer))
