"""What may be wrong with a call. A predicate does not know how the application says no."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tracetwin.core.context import EvalContext, Stop
from tracetwin.core.parts import Expression, Part
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.language.doubts import members_sent
from tracetwin.language.links import is_known_absent, knows_referrers
from tracetwin.language.value_tests import TESTS
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Blank,
    Json,
    as_text,
    equal,
    is_empty,
    is_scalar,
    quoted,
)

# Past this many rows, a name in another case is looked up in its usual spellings and not searched for.
_MAX_ROWS_SEARCHED = 200


# The places that hold names, each with how one of those is called.
_NAMES = {
    "sent": "a member sent",
    "changed": "a field changed",
    "written": "a type written",
    "query": "a filter",
}


class Match(NamedTuple):
    """A call for which a predicate holds."""

    message: str
    value: Json  # the one at fault
    holder: Row | None  # the entity that stands in the way
    is_sure: bool = True  # or else the state lacks what would settle it


@dataclass(frozen=True)
class Subject(Part):
    """The values that a predicate is about: of the call, or of its target before or after the write.

    `body` is what is sent for the target in hand, and `call` the whole body as it came. `sent`, `changed` and
    `written` hold names: of the members sent, the target's changed fields, and the types written so far.
    """

    place: Literal[
        "body", "call", "query", "header", "path", "element", "before", "after", "sent", "changed", "written"
    ]
    name: str = ""  # a parameter or a pointer; with none, the body, the target's id or the query's names
    is_read: bool = False  # whether a member's only use is to be tested, so that any value may be sent
    ignoring: tuple[str, ...] = ()  # members of the call

    def values(self, context: EvalContext) -> list[Json]:
        """ABSENT where it is left out, and none if the object that would hold it is."""
        match self.place:
            case "body":
                return self._sent(context.body) if self.name else [context.call.body]
            case "call":
                return pointers.gather(without(context.call.body, self.ignoring), self.name) or [ABSENT]
            case "element":
                return pointers.gather(context.element, self.name)
            case "sent":
                return list(members_sent(context))
            case "changed":
                return changed_cells(context)
            case "written":
                return sorted(context.state.written)
            case "query" if not self.name:
                return [name for name, value in context.call.query if value] or [ABSENT]
            case "query":
                return [value for name, value in context.call.query if name == self.name] or [ABSENT]
            case "header":
                return [context.call.headers.get(self.name, ABSENT)]
            case "path" if self.name:
                return [context.parameters.get(self.name, ABSENT)]
            case "path":
                return [] if context.before else [*context.parameters.values()][-1:]
        return self._held(context)

    def _held(self, context: EvalContext) -> list[Json]:
        row = context.before if self.place == "before" else context.row
        if not self.name:
            return [row.cells.get(context.schema.types[row.type].id_field or "", None) if row else ABSENT]
        if row and (row.type, pointers.head(self.name)) in context.state.unknown:
            return [UNKNOWN]
        if row is None:
            return []
        cell = pointers.head(self.name)
        is_worked_out = self.place == "before" and cell in context.schema.types[row.type].formulas
        cells = {cell: context.field(row, cell)} if is_worked_out else row.cells
        return pointers.gather(cells, self.name) or [ABSENT]

    def _sent(self, body: Json) -> list[Json]:
        outer, _, last = self.name.rpartition("/")
        if last == "*" or last.isdecimal():
            return pointers.gather(body, self.name)
        holders = pointers.gather(body, outer)
        return [pointers.get(holder, f"/{last}") for holder in holders if isinstance(holder, dict)]

    @property
    def member(self) -> str:
        return self.name if self.place == "body" else ""

    def members_read(self) -> tuple[str, ...]:
        return (self.name,) if self.is_read and self.place == "body" else ()

    def describe(self) -> str:
        if self.place in ("before", "after"):
            return f"the entity's {quoted(self.name)}" if self.name else "the entity"
        if self.place in ("body", "call"):
            return quoted(self.name) if self.name else "the body"
        if self.name:
            return f"{quoted(self.name)} in the {self.place}"
        return _NAMES.get(self.place, "the new id")


def without(body: Json, members: Iterable[str]) -> Json:
    for pointer in members if isinstance(body, dict) else ():
        body = pointers.put(body, pointer, ABSENT)
    return body


def changed_cells(context: EvalContext) -> list[str]:
    """The target's cells that the call changed, apart from clocks."""
    old, new = (row.cells if row else {} for row in (context.before, context.row))
    return [cell for cell, value in new.items() if not equal(old.get(cell), value) and not read_clock(value)]


class Predicate(Expression):
    """A test of a call, against the state that it finds. As an expression, it is true or false."""

    subject: Subject

    def match(self, context: EvalContext) -> Match | None:
        raise NotImplementedError

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return self.match(context) is not None

    def members_required(self) -> tuple[str, ...]:
        return ()

    def _ids(self, context: EvalContext) -> list[Json]:
        values = self.subject.values(context)
        return [value for value in values if is_scalar(value) and value is not True and not is_empty(value)]


@dataclass(frozen=True)
class Is(Predicate):
    """A value is missing, blank, malformed, outside a set or a range, or other than another value.

    Example: `"seats": 500` is above 9; `?cas=60` is other than the entity's `"ModifyIndex"`.
    """

    subject: Subject
    test: str
    operand: Json = None
    other: Subject | None = None  # gives the operand

    def match(self, context: EvalContext) -> Match | None:
        for operand in self.other.values(context)[:1] if self.other else [self.operand]:
            for value in self.subject.values(context):
                if value is UNKNOWN and self.subject.place == "before":
                    return Match(f"It is not known whether {self.describe()}.", value, None, is_sure=False)
                if value is UNKNOWN or not TESTS[self.test](value, operand):
                    continue
                is_evident = value is ABSENT or self.test in ("one of", "there")
                actual = "" if is_evident else f": it is {quoted(value)}"
                message = f"{self.describe()}{actual}{f', against {quoted(operand)}' if self.other else ''}."
                return Match(message, value, context.before, not isinstance(operand, Blank))
        return None

    def members_required(self) -> tuple[str, ...]:
        return (self.subject.member,) if self.test == "missing" and self.subject.member else ()

    def types_named(self) -> set[str]:
        return set(self.operand) if self.subject.place == "written" else set()

    def pins(self) -> dict[str, tuple[Json, ...]]:
        member, is_closed = self.subject.member, self.test in ("none of", "a word other than")
        return {member: tuple(self.operand)} if is_closed and member and not member.endswith("/*") else {}

    def describe(self) -> str:
        if self.other:
            operand = self.other.describe()
        elif isinstance(self.operand, list):
            operand = " or ".join(map(quoted, self.operand[:12])) + " or others" * bool(self.operand[12:])
        else:
            operand = "" if self.operand is None else as_text(self.operand)
        test = "" if self.test == "one of" else self.test
        return " ".join(filter(None, (self.subject.describe(), "is", test, operand)))


@dataclass(frozen=True)
class Taken(Predicate):
    """Another entity of the collection holds the value, and agrees in some other fields too.

    Example: a second `"name": "Fruit"` was answered `already exists with this parent`.
    """

    subject: Subject
    stored_at: str = ""  # where entities keep it; with no pointer, in their id
    within: dict[str, str] = field(default_factory=dict)  # other members that must agree, by their places
    any_case: bool = False
    stored_as: Expression | None = None  # where the application tidies the value first

    def match(self, context: EvalContext) -> Match | None:
        for value in self._ids(context) if context.row else ():
            if holder := self._rival(context, self._tidied(context, value)):
                message = f"Another of the {holder.type} has {quoted(value)} for {self.subject.describe()}"
                return Match(message + (", in one case or another." if self.any_case else "."), value, holder)
        return None

    def _tidied(self, context: EvalContext, value: Json) -> Json:
        try:
            return self.stored_as.evaluate(context) if self.stored_as else value
        except Stop:
            return value

    def _rival(self, context: EvalContext, value: Json) -> Row | None:
        assert context.row
        own, type = context.row.cells, context.schema.types[context.row.type]
        rows = self._holders(context, self.stored_at or type.address[-1], as_text(value))
        if any(row.key == context.row.key for row in rows):
            return None
        scope = {at: held for at in type.scope if is_scalar(held := pointers.get(own, at))}
        for at, member in self.within.items():
            sent = pointers.get(context.body, member)
            scope[at] = pointers.get(own, at) if sent is ABSENT else sent
        wanted = [unique_key(value) for value in scope.values()]
        agreeing = (
            row for row in rows if [unique_key(pointers.get(row.cells, at)) for at in scope] == wanted
        )
        return next(agreeing, None)

    def _holders(self, context: EvalContext, at: str, text: str) -> list[Row]:
        assert context.row
        table = context.state.tables[context.row.type]
        if self.any_case and len(table) <= _MAX_ROWS_SEARCHED:
            return [
                row for row in table if as_text(pointers.get(row.cells, at)).casefold() == text.casefold()
            ]
        others = (text.lower(), text.upper(), text.title(), text.capitalize()) if self.any_case else ()
        return [row for spelling in (text, *others) for row in table.find((at,), (spelling,))]

    def describe(self) -> str:
        within = " and ".join(map(quoted, self.within.values()))
        return f"{self.subject.describe()} is taken" + (f" for the same {within}" if within else "")


def unique_key(value: Json) -> str:
    return "" if is_empty(value) else as_text(value)


@dataclass(frozen=True)
class Names(Predicate):
    """A value names no entity of a type, or one for which another predicate holds.

    Example: `"site": 999` names no site; `"driver": "D7"` names one whose `"state"` is `"blocked"`.
    """

    subject: Subject
    target: str
    by: str  # what the value is of the target
    scope: dict[str, str] = field(default_factory=dict)  # the target's other pointers, with the row's own
    whose: Predicate | None = None
    only_if_sure: bool = False  # whether a value passes if its entity may be one that no answer showed

    def match(self, context: EvalContext) -> Match | None:
        for wanted, id in self._addresses(context):
            row = context.state.tables[self.target].any_of(tuple(wanted), tuple(wanted.values()))
            named = f"{self.subject.describe()} names {quoted(id)}"
            if row is None and self.whose is None:
                is_sure = is_known_absent(context, self.target, wanted)
                if is_sure or not self.only_if_sure:
                    return Match(f"{named}, which is none of the {self.target}.", id, None, is_sure)
            if row and self.whose and (inner := self.whose.match(context.about(row))):
                return inner._replace(message=f"{named}, and {inner.message}")
        return None

    def referents(self, context: EvalContext) -> list[Row]:
        table, addresses = context.state.tables[self.target], self._addresses(context)
        return [row for wanted, _ in addresses for row in table.find(tuple(wanted), tuple(wanted.values()))]

    def _addresses(self, context: EvalContext) -> list[tuple[dict[str, str], Json]]:
        own = {
            theirs: pointers.get(context.row.cells, ours)
            for theirs, ours in self.scope.items()
            if context.row
        }
        scope = {at: as_text(value) for at, value in own.items() if is_scalar(value)}
        ids = [id for id in self._ids(context) if id != "0"]
        if self.subject.place == "after":  # a write answers only for the links that it makes
            earlier = Subject("before", self.subject.name).values(context)
            ids = [id for id in ids if id not in earlier]
        return [(scope | {self.by: as_text(id)}, id) for id in ids]

    def describe(self) -> str:
        which = f"one of the {self.target}, and {self.whose.describe()}" if self.whose else ""
        return f"{self.subject.describe()} names {which or f'none of the {self.target}'}"


@dataclass(frozen=True)
class HasDependents(Predicate):
    """Other entities refer to the target.

    Example: deleting a site that has racks was answered 409, and deleting one that has none 204.
    """

    subject: Subject
    reference: Reference
    only_if_sure: bool = True  # or else those count too that no answer showed

    def match(self, context: EvalContext) -> Match | None:
        row, type, cell = context.before, self.reference.type, quoted(self.reference.cell)
        if row and any(other.key != row.key for other in context.referrers(self.reference, row)):
            return Match(f"Some {type} still refer to this entity by {cell}.", ABSENT, row)
        if row and not (self.only_if_sure or knows_referrers(context, self.reference, row)):
            return Match(f"Some {type} that no answer showed may refer to this entity.", ABSENT, row, False)
        return None

    def describe(self) -> str:
        return f"some {self.reference.type} refer to the entity"


def naming(reference: Reference, subject: Subject) -> Names:
    scope = dict(zip(reference.target_pointers[:-1], reference.pointers[:-1], strict=True))
    return Names(subject, reference.target, reference.target_pointers[-1], scope)
