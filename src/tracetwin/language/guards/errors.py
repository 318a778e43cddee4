"""The contexts in which errors are worded.

An error reads the call through `context.element`, so that nothing in it counts as a member of the body whose
effect is known.
"""

from dataclasses import dataclass, replace

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Expression
from tracetwin.core.state import Row
from tracetwin.values.data import ABSENT, UNKNOWN, Json
from tracetwin.values.ids import is_digits


@dataclass(frozen=True)
class Numeral(Expression):
    """A text of the path that an error gives back as a number."""

    source: Expression

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        value = self.source.evaluate(context)
        return int(value) if is_digits(value) else UNKNOWN

    def describe(self) -> str:
        return f"{self.source.describe()} as a number"


def at_fault(context: EvalContext, value: Json = ABSENT, holder: Row | None = None) -> EvalContext:
    """The context in which an error is worded."""
    return replace(context, before=holder, row=holder, element={"value": value, "body": context.body})


def lacking(context: EvalContext, address: list[str]) -> EvalContext:
    """The context in which an error says that no entity has an address. Routes name its parts differently."""
    outer = {str(depth): value for depth, value in enumerate(reversed(address[:-1]))}
    element = {"value": address[-1] if address else ABSENT, "body": context.body, "outer": outer}
    return replace(context, before=None, row=None, element=element)
