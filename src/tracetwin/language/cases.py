"""A choice between expressions, and the tests that it may turn on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression, Presence
from tracetwin.language.apply import applied
from tracetwin.language.doubts import Refused, Unknown
from tracetwin.language.inputs import Constant, Field, Keep
from tracetwin.language.predicates import Is, Subject
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, equal, is_scalar, quoted


@dataclass(frozen=True)
class Case(Expression):
    """The value of a subject decides which expression applies. With no `otherwise`, other values are refused.

    Example: `"state": "closed"` sets `closed_at`; `"priority"` is stored if it is sent, and is otherwise 3.
    """

    subject: Expression
    keys: tuple[Json, ...]
    outcomes: tuple[Expression, ...]
    otherwise: Expression | None = None
    is_open: bool = False  # whether an inference takes another value, and leaves the result unknown

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        value = self.subject.evaluate(context)
        for key, outcome in zip(self.keys, self.outcomes, strict=True):
            if equal(key, value):
                return outcome.evaluate(context, seen)
        if value is UNKNOWN:
            return UNKNOWN
        if self.otherwise is None:
            known = " or ".join(map(quoted, self._recorded))
            doubt = context.assume if self.is_open and not context.is_recorded else refuse
            doubt(
                "value-not-accepted",
                f"{quoted(value)} stands for {self.subject.describe()}, known only as {known}.",
            )
            return UNKNOWN
        return self.otherwise.evaluate(context, seen)

    @property
    def _recorded(self) -> tuple[Json, ...]:
        return tuple(key for key in self.keys if is_scalar(key)) or self.keys

    @property
    def is_known(self) -> bool:
        return self.otherwise is None or self.otherwise.is_known

    @property
    def was_seen_to_change(self) -> bool:
        return self.otherwise is not None and self.otherwise.was_seen_to_change

    def presence(self) -> Presence | None:
        member = self.subject.member_tested()
        return (
            Presence(member, self.outcomes[0], self.otherwise)
            if member is not None and self.otherwise
            else None
        )

    def pins(self) -> dict[str, tuple[Json, ...]]:
        is_closed = self.otherwise is None or self.otherwise.doubt()
        return dict.fromkeys(self.subject.members_read(), self._recorded) if is_closed else {}

    def doubt(self) -> str | None:
        if self.otherwise:
            return None
        return f"Only {', '.join(map(quoted, self._recorded))} was recorded for {self.subject.describe()}."

    def describe(self) -> str:
        subject = self.subject.describe()
        if self.otherwise and equal(list(self.keys), [True]):
            return f"{self.outcomes[0].describe()} if {subject}, else {self.otherwise.describe()}"
        pairs = zip(self.keys, self.outcomes, strict=True)
        shown = ((key, outcome) for key, outcome in pairs if outcome != self.otherwise)
        branches = [f"for {quoted(key)}, {outcome.describe()}" for key, outcome in shown]
        rest = [f"else {self.otherwise.describe()}"] if self.otherwise else []
        return f"by {subject}: {'; '.join(branches + rest)}"


@dataclass(frozen=True)
class IsSent(Expression):
    """Whether the body has a member."""

    member: str

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return pointers.get(context.body, self.member) is not ABSENT

    def member_tested(self) -> str:
        return self.member

    def describe(self) -> str:
        return f"{quoted(self.member)} is sent"


@dataclass(frozen=True)
class Changed(Expression):
    """Whether an update has so far changed the row at any of some pointers."""

    at: tuple[str, ...]
    or_unknown: bool = False  # whether a value that was unknown counts as changed

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        assert context.row
        pairs = ((context.held_before(at), pointers.get(context.row.cells, at)) for at in self.at)
        return any(not equal(old, new) or (self.or_unknown and old is UNKNOWN) for old, new in pairs)

    def cells_read(self) -> tuple[str, ...]:
        return tuple(map(pointers.head, self.at))

    def describe(self) -> str:
        return f"{' or '.join(map(quoted, self.at))} changes"


def when(test: Expression, then: Expression, otherwise: Expression) -> Expression:
    return Case(test, (True,), (then,), otherwise)


def if_sent(member: str, then: Expression, otherwise: Expression) -> Expression:
    return when(IsSent(member), then, otherwise)


def unless_empty(source: Expression, filled: Expression, empty: Expression) -> Expression:
    return when(applied("is empty", source), empty, filled)


def while_empty(cells: Sequence[str], expression: Expression) -> Expression:
    """An expression that is known only while some cells stay empty."""
    for cell in cells:
        expression = unless_empty(Field(pointers.child("", cell)), Constant(UNKNOWN), expression)
    return expression


def unknown_unless(harmless: Collection[str], unknown: Unknown) -> Expression:
    """A value that is left alone by a call which sends only harmless members."""
    sends_others = Is(Subject("sent"), "none of", sorted(harmless))
    return Case(sends_others, (False,), (Keep(unknown.pointer),), unknown) if harmless else unknown


def look_up(subject: Expression, table: list[tuple[Json, Json]], otherwise: Expression | None) -> Expression:
    """A table of constants."""
    return Case(
        subject, tuple(key for key, _ in table), tuple(Constant(value) for _, value in table), otherwise
    )


def transition(pointer: str, olds: Sequence[Json], new: Json) -> Expression:
    """A value that is known only for entities which start where the recorded ones did."""
    shown = " or ".join(map(quoted, olds))
    refused = Refused(f"The recording shows {quoted(pointer)} become {quoted(new)} only after {shown}.")
    return Case(Keep(pointer), (*olds, UNKNOWN), (*(Constant(new) for _ in olds), refused), refused)


def once(pointer: str, mark: Json) -> Expression:
    """The mark that a delete leaves. What a second delete does is in doubt."""
    refused = Refused(f"{quoted(pointer)} is {quoted(mark)} already, which no recorded call found.")
    return Case(Keep(pointer), (mark, UNKNOWN), (refused, Constant(mark)), Constant(mark))
