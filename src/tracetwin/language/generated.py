"""Values that the application makes up. Only these may take what the recording shows in their place."""

import hashlib
import re
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression
from tracetwin.core.state import ANY_PREFIX
from tracetwin.values import pointers
from tracetwin.values.clocks import SECOND, Spelling, read_clock
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, canonical, is_integer, kind
from tracetwin.values.ids import is_digits, is_uuid

MINUTE = 60 * SECOND

_SKEW = 10 * MINUTE  # how far a server's clock may be from the recorder's
_MAX_DRAWS = 10_000
OPAQUE_TAG = re.compile(r'(W/)?"(?=.*[A-Za-z])([^"]{16,128})"')


@dataclass(frozen=True)
class Clock(Expression):
    """The time of the call, or some time after it, in its recorded spelling.

    Example: `"created": "2026-03-02T09:00:04Z"`; `"expires_in": 3600` gives an `"expires_at"` an hour later.
    """

    generated = True

    spelling: Spelling
    ahead: int = 0  # nanoseconds
    delay: Expression | None = None  # more of them

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        delay = self.delay.evaluate(context) if self.delay else 0
        if not is_integer(delay):
            return delay
        due = context.now + self.ahead + delay
        if clock := read_clock(seen):
            instant, spelling = clock
            # Some encoders leave out the zeros that end a fraction.
            trimmed = (
                spelling.style == "iso" and replace(spelling, digits=self.spelling.digits) == self.spelling
            )
            if (spelling == self.spelling or trimmed) and abs(instant - due) < _SKEW + spelling.resolution:
                return seen
        return self.spelling.spell(due)

    def describe(self) -> str:
        if self.delay:
            return f"{self.delay.describe()} after the call"
        return f"{self.ahead // MINUTE} minutes after the call" if self.ahead else "the time of the call"


@dataclass(frozen=True)
class Counter(Expression):
    """The next number: in a collection, in a type, or of one counter that all the application's writes move.

    Example: issues 1 to 7 are held, and the new one is number 8, even if 7 was deleted. After `"INV-009"`
    comes `"INV-010"`, and the next hire of the branch `CLD` is `"CLD-405"`.
    """

    generated = True

    cell: str  # that holds the numbers so far
    scope: tuple[str, ...] | None = ()  # the pointers that rows share a counter by; None for the application
    text: bool = False
    gaps: bool = False  # a number may jump, since other things draw on the counter
    floor: int = 0  # the numbers up to this may be taken
    prefix: str = ""
    width: int = 0  # to which zeros pad it
    lead: Expression | None = None  # a prefix that varies
    shared: bool = False  # whether all prefixes draw on one counter
    inside: str = ""  # where the cell holds them, such as "/*/id" for the children in an array

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        if self.gaps and (is_digits(seen) if self.text else is_integer(seen)):
            return seen
        prefix = self.lead.evaluate(context) if self.lead else self.prefix
        if not isinstance(prefix, str) or (last := self._last(context, prefix)) is None:
            return UNKNOWN
        number = last + 1 + context.value_source.counter_offset
        return prefix + as_text(number).zfill(self.width) if self.text else number

    def _last(self, context: EvalContext, prefix: str) -> int | None:
        if self.scope is None:
            return self.floor + context.state.writes + context.state.skipped
        assert context.row
        addresses = context.row.addresses(self.scope)
        if not addresses or addresses[0] is None:
            return None
        table = context.state.tables[context.row.type]
        peak = table.peak(
            self.cell, self.scope, addresses[0], ANY_PREFIX if self.shared else prefix, self.inside
        )
        # The children of one call are numbered in turn.
        arrays = (
            value
            for _, value in pointers.walk(context.body if self.inside else None)
            if isinstance(value, list)
        )
        places = (place for array in arrays for place, child in enumerate(array) if child is context.element)
        return max(peak or 0, self.floor) + next(places, 0)

    def shared_counter(self) -> str | None:
        return self.cell if self.scope is None else None

    def cells_read(self) -> tuple[str, ...]:
        return tuple(map(pointers.head, self.scope or ()))

    def describe(self) -> str:
        if self.scope is None:
            return "the next revision of the whole application"
        lead = f"{self.lead.describe()}, and " if self.lead else ""
        return f"{lead}the next number in its {'collection' if self.scope else 'type'}"


@dataclass(frozen=True)
class Uuid(Expression):
    """A new UUID.

    Example: each device has a `pairing_uuid` of its own.
    """

    generated = True

    upper: bool = False

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        def draw() -> str:
            text = str(uuid.UUID(bytes=context.random_bytes(16), version=4))
            return text.upper() if self.upper else text

        return seen if is_uuid(seen) else _draw_unused(context, draw)

    def describe(self) -> str:
        return "a new UUID"


@dataclass(frozen=True)
class Token(Expression):
    """A new opaque token, of the length and characters that its type's tokens have.

    Example: each update gives another 32-digit hexadecimal `etag`, and each charge an id like `ch_8Fq2…`.
    """

    generated = True

    length: int
    characters: str
    prefix: str = ""
    suffix: str = ""
    after: str = ""  # for ids that rise with time, the random part of the highest recorded
    lead: Expression | None = None  # a prefix that varies, such as a count of the entity's revisions

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        prefix = self.lead.evaluate(context) if self.lead else self.prefix
        if not isinstance(prefix, str):
            return UNKNOWN

        def draw() -> str:
            drawn = (
                self.characters[byte % len(self.characters)] for byte in context.random_bytes(self.length)
            )
            start = self._rising_start(context.state.next_key) if self.after else ""
            return prefix + start + "".join(drawn)[len(start) :] + self.suffix

        fits = isinstance(seen, str) and seen.startswith(prefix) and seen.endswith(self.suffix)
        if fits and abs(len(seen) - len(prefix + self.suffix) - self.length) <= 1:
            return seen  # a number written in a large base is sometimes a digit shorter
        return _draw_unused(context, draw)

    def _rising_start(self, step: int) -> str:
        digits, number = sorted({*self.characters, *self.after}), 0
        for character in self.after:
            number = number * len(digits) + digits.index(character)
        places = reversed(range(len(self.after)))
        return "".join(digits[(number + step + 1) // len(digits) ** place % len(digits)] for place in places)

    def describe(self) -> str:
        lead = f"{self.lead.describe()}, and " if self.lead else ""
        return f"{lead}a new token of {self.length} characters"


@dataclass(frozen=True)
class PerResponse(Expression):
    """A member of the envelope is new in every answer. The twin keeps a recorded one.

    Example: `requestId` differs each time that the same read is repeated with no write between.
    """

    generated = True

    pointer: str
    value: Json

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return seen if kind(seen) == kind(self.value) else self.value

    def per_response(self) -> tuple[str, ...]:
        return (self.pointer[1:] if self.pointer.count("/") == 1 else self.pointer,)

    def describe(self) -> str:
        return "new in each answer, and served as recorded"


@dataclass(frozen=True)
class EntityTag(Expression):
    """An opaque `ETag` is a digest of the body, so it changes when the body does, and only then.

    Example: `W/"2ea-BZrekXwmFVIzs4cfUeD0hm8dRZE"`.
    """

    generated = True

    weak: bool
    length: int

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        if isinstance(seen, str) and OPAQUE_TAG.fullmatch(seen):
            return seen
        content = b"" if context.answered is ABSENT else canonical(context.answered)
        digest = hashlib.shake_256(content).hexdigest(self.length)[: self.length]
        return f'{"W/" * self.weak}"{digest}"'

    def describe(self) -> str:
        return "a digest of the body"


def _draw_unused(context: EvalContext, draw: Callable[[], str]) -> str:
    """Loading a state restarts the draws, so one may give an id that the state already holds."""
    if context.row is None:
        return draw()
    table = context.state.tables[context.row.type]
    id_field = context.schema.types[context.row.type].id_field
    for _ in range(_MAX_DRAWS):
        value = draw()
        if id_field is None or not table.count((pointers.child("", id_field),), (value,)):
            return value
    refuse("resource_constraint", "No unused id of the recorded shape is left.")
