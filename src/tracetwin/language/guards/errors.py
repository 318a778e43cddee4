"""The contexts in which errors are worded.

An error reads the call through `context.element`, so that nothing in it counts as a member of the body whose
effect is known.
"""

from dataclasses import replace

from tracetwin.core.context import EvalContext
from tracetwin.core.state import Row
from tracetwin.values.data import ABSENT, Json


def at_fault(context: EvalContext, value: Json = ABSENT, holder: Row | None = None) -> EvalContext:
    """The context in which an error is worded."""
    return replace(context, before=holder, row=holder, element={"value": value, "body": context.body})


def lacking(context: EvalContext, address: list[str]) -> EvalContext:
    """The context in which an error says that no entity has an address. Routes name its parts differently."""
    outer = {str(depth): value for depth, value in enumerate(reversed(address[:-1]))}
    element = {"value": address[-1] if address else ABSENT, "body": context.body, "outer": outer}
    return replace(context, before=None, row=None, element=element)
