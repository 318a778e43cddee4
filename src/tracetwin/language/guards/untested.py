"""Guards that keep a call within what the recording tested."""

from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression, Guard
from tracetwin.language.constraints.state import IF_MATCH
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, equal, is_scalar, quoted


@dataclass(frozen=True)
class Matches(Guard):
    """A sent value must be the one that the entity holds: its own id, or a clock or revision that is a lock.

    Example: an edit quotes the entity's `updated_at`, and is given a new one.
    Near miss: one recorded edit sent another value, and succeeded.
    """

    late = True

    source: Expression
    pointer: str
    lock: bool  # whether the write itself moves the value on

    def check(self, context: EvalContext) -> None:
        sent, row = self.source.evaluate(context), context.before or context.row
        held = pointers.get(row.cells, self.pointer) if row else ABSENT
        if (
            sent is ABSENT
            or equal(sent, held)
            or (is_scalar(sent) and is_scalar(held) and as_text(sent) == as_text(held))
        ):
            return
        message = f"{quoted(sent)} was sent for {quoted(self.pointer)}, and the entity holds {quoted(held)}."
        if self.lock and held is not UNKNOWN:
            refuse("stale-lock", message, 409)
        refuse("value-not-accepted", message)

    def describe(self) -> str:
        return f"{self.source.describe()} must be the value that the entity holds"


@dataclass(frozen=True)
class Pinned(Guard):
    """A value that never varied, and that a constant of a create seems to derive from, must stay as recorded.

    Example: both creates sent `"owner_id": 102`, and stored that owner's name.
    Near miss: two creates sent two owners, and the constant stayed the same.
    """

    source: Expression
    value: Json
    because: str  # the field that holds the constant

    def check(self, context: EvalContext) -> None:
        if not equal(sent := self.source.evaluate(context), self.value) and sent is not ABSENT:
            refuse("value-not-accepted", f"{quoted(sent)} was sent, but {self.describe()}.")

    def pins(self) -> dict[str, tuple[Json, ...]]:
        return dict.fromkeys(self.source.members_read(), (self.value,))

    def doubt(self) -> str:
        return f"{quoted(self.because)} may follow from {self.source.describe()}, which never varied."

    def describe(self) -> str:
        reason = f"{quoted(self.because)} may follow from it"
        return f"{self.source.describe()} must be {quoted(self.value)}, since {reason}"


@dataclass(frozen=True)
class OwnAddress(Guard):
    """An id that the caller chooses must be free, and fit to stand in a path.

    Example: a second create with `"key": "billing"` is refused.
    Near miss: the same id in another collection is free.
    """

    late = True

    def check(self, context: EvalContext) -> None:
        assert context.row
        if context.value_source.seen_answer():
            return  # a recorded call may have been queued and then dropped, which frees no id
        address = context.schema.types[context.row.type].address
        for values in context.row.addresses(address) or [None]:
            if values is None or not values[-1].strip(". "):
                refuse("value-not-accepted", "The entity would have no id that a path could name.")
            if context.state.tables[context.row.type].count(address, values) > 1:
                refuse(
                    "in-doubt", f"{quoted(values[-1])} is taken, and no recorded call shows what that does."
                )

    def describe(self) -> str:
        return "its id must not be taken"


@dataclass(frozen=True)
class Unconditional(Guard):
    """A write is not carried out regardless of a condition that no rule can check.

    Example: no recorded edit sent `If-Match`, so one that does is refused.
    Near miss: `If-Match: *` holds for any entity that exists.
    """

    unchecked: tuple[str, ...]
    usually_met: tuple[str, ...] = ()  # those that accepted calls sent, and that an inference takes as met

    def check(self, context: EvalContext) -> None:
        for name in self.unchecked:
            value = context.call.headers.get(name)
            if value is None or (value == "*" and (context.before is not None) == (name == IF_MATCH)):
                continue
            message = f"The recording does not show what the {name.title()} header is checked against."
            if name not in self.usually_met:
                refuse("in-doubt", message)
            context.assume("in-doubt", message)

    def describe(self) -> str:
        return ""


@dataclass(frozen=True)
class Undisturbed(Guard):
    """A read that seems to sum up other entities, by no known rule, holds until one of them is written."""

    types: tuple[str, ...]

    def check(self, context: EvalContext) -> None:
        for type in self.types:
            if type in context.state.written:
                refuse("stale-recording", f"A write to the {type} may have changed this answer.")

    def describe(self) -> str:
        return f"answers until one of the {' or '.join(self.types)} is written"
