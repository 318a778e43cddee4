"""What an expression can read: the call, the row, and the element in hand."""

from dataclasses import dataclass

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Argument, Expression
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, equal, quoted


@dataclass(frozen=True)
class Constant(Expression):
    """A value that is always the same.

    Example: every new board has `"likes": 0`.
    """

    value: Json

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return self.value

    def constant(self) -> Json:
        return self.value

    def fixed(self) -> tuple[Json, ...]:
        return (self.value,)

    def describe(self) -> str:
        return quoted(self.value)


@dataclass(frozen=True)
class Sent(Expression):
    """A member of the request body."""

    pointer: str

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return pointers.get(context.body, self.pointer)

    def members_read(self) -> tuple[str, ...]:
        return (self.pointer,)

    def argument(self) -> Argument:
        return Argument("body", self.pointer)

    def describe(self) -> str:
        return f"the sent {quoted(self.pointer)}" if self.pointer else "the body"


@dataclass(frozen=True)
class PathValue(Expression):
    """A parameter of the path, decoded."""

    parameter: str

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return context.parameters.get(self.parameter, ABSENT)

    def argument(self) -> Argument:
        return Argument("path", self.parameter)

    def describe(self) -> str:
        return f"the path's {self.parameter}"


@dataclass(frozen=True)
class QueryValue(Expression):
    """A parameter of the query."""

    parameter: str
    default: Json = ABSENT
    prefix: str = ""  # that must stand before the value, as the operator of `id=eq.4` does

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        texts = (text for name, text in context.call.query if name == self.parameter)
        values = (text.removeprefix(self.prefix) for text in texts if text.startswith(self.prefix))
        return next(values, self.default)

    def argument(self) -> Argument:
        return Argument("query", self.parameter, self.default)

    def describe(self) -> str:
        after = f", after {quoted(self.prefix)}" if self.prefix else ""
        return f"the query's {quoted(self.parameter)}{after}"


@dataclass(frozen=True)
class Field(Expression):
    """A value of the row, as the call has left it so far."""

    pointer: str

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return context.value(context.row, self.pointer) if context.row else ABSENT

    def cells_read(self) -> tuple[str, ...]:
        return (pointers.head(self.pointer),)

    def describe(self) -> str:
        return f"the field {quoted(self.pointer)}"


@dataclass(frozen=True)
class Element(Expression):
    """A part of the array element in hand."""

    pointer: str = ""

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return pointers.get(context.element, self.pointer)

    def argument(self) -> Argument:
        return Argument("element", self.pointer)

    def describe(self) -> str:
        return f"its {quoted(self.pointer)}" if self.pointer else "itself"


@dataclass(frozen=True)
class Keep(Expression):
    """A value of the row, as the call found it.

    Example: `PATCH {"title": "B"}` leaves `"author": "Ann"`.
    """

    pointer: str

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return context.held_before(self.pointer)

    def places_kept(self) -> tuple[str, ...]:
        return (self.pointer,)

    def describe(self) -> str:
        return "what it was"


@dataclass(frozen=True)
class Stored(Expression):
    """As a formula: what the row's own cell holds, with a default for rows that no answer showed it of.

    Example: three entities were read singly, and each has `"locked": false`, which lists leave out.
    """

    stores = True

    cell: str
    default: Expression
    may_follow: bool = False  # whether the application may show the default whatever the cell holds

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        assert context.row
        kept = context.row.cells.get(self.cell, ABSENT)
        if kept is UNKNOWN or (self.may_follow and kept is ABSENT):
            default = self.default.evaluate(context)
            # A write may have left the cell unknown in an entity that was known to be unlike the others.
            first = context.state.tables[context.row.type].root.rows.get(context.row.key)
            was = first.cells.get(self.cell, UNKNOWN) if first and not self.may_follow else UNKNOWN
            return default if was is UNKNOWN or equal(was, default) else UNKNOWN
        if self.may_follow and not equal(kept, self.default.evaluate(context)):
            source = self.default.describe()
            context.assume(
                "unknown-value", f"The recording does not show whether {quoted(self.cell)} follows {source}."
            )
        return kept

    def doubt(self) -> str | None:
        if not self.may_follow:
            return None
        return f"{quoted(self.cell)} may follow {self.default.describe()}, or keep its first value."

    def describe(self) -> str:
        return f"{self.default.describe()} where it was not shown"
