"""Constraints that depend on what the state holds."""

import re
from dataclasses import dataclass, field

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext
from tracetwin.core.state import Row
from tracetwin.language.constraints.base import Certainty, Constraint, Violation
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, as_text, equal, is_empty, is_scalar, quoted

IF_MATCH, IF_NONE_MATCH = "if-match", "if-none-match"

_ENTITY_TAG = re.compile(r'(?:W/)?"([^"]*)"')
# Past this many rows, a name in another case is looked up in its usual spellings and not searched for.
_MAX_ROWS_SEARCHED = 200


@dataclass(frozen=True)
class Distinct(Constraint):
    """No two entities of a collection hold the same value, or none that also agree in some other fields.

    Example: a second `"name": "Fruit"` was answered `already exists with this parent`.
    Near miss: no two descriptions are the same either, but a description names nothing.
    """

    member: str
    stored: str
    within: dict[str, str] = field(default_factory=dict)  # other members that must agree, by their places
    any_case: bool = False  # whether the recording shows that case makes no difference

    def violation(self, context: EvalContext) -> Violation | None:
        value = pointers.get(context.body, self.member)
        if context.row is None or not is_scalar(value) or is_empty(value) or isinstance(value, bool):
            return None
        table = context.state.tables[context.row.type]
        message = f"Another of the {context.row.type} has {quoted(value)} for {quoted(self.member)}."
        if holder := self._rival(context, table.find((self.stored,), (as_text(value),))):
            return Violation(message, value, holder)
        if isinstance(value, str) and (holder := self._rival(context, self._in_another_case(context, value))):
            certainty = Certainty.PLAIN if self.any_case else Certainty.OPEN
            return Violation(f"{message[:-1]}, but for its case.", value, holder, certainty)
        return None

    def _in_another_case(self, context: EvalContext, text: str) -> list[Row]:
        assert context.row
        table, folded = context.state.tables[context.row.type], text.casefold()
        if len(table) <= _MAX_ROWS_SEARCHED:
            held = ((row, pointers.get(row.cells, self.stored)) for row in table)
            return [row for row, value in held if isinstance(value, str) and value.casefold() == folded]
        spellings = (text.lower(), text.upper(), text.title(), text.capitalize())
        return [row for spelling in spellings for row in table.find((self.stored,), (spelling,))]

    def _rival(self, context: EvalContext, rows: list[Row]) -> Row | None:
        """The first of some rows that is in the same scope as the target, unless the target is among them."""
        assert context.row
        if not rows or any(row.key == context.row.key for row in rows):
            return None
        own, type = context.row.cells, context.schema.types[context.row.type]
        scope = {at: value for at in type.scope if is_scalar(value := pointers.get(own, at))}
        for at, member in self.within.items():
            sent = pointers.get(context.body, member)
            scope[at] = pointers.get(own, at) if sent is ABSENT else sent
        agreeing = (
            row
            for row in rows
            if all(unique_key(pointers.get(row.cells, at)) == unique_key(scope[at]) for at in scope)
        )
        return next(agreeing, None)

    def describe(self) -> str:
        within = " and ".join(map(quoted, self.within.values()))
        return f"{quoted(self.member)} must not be taken" + (f" for the same {within}" if within else "")


def unique_key(value: Json) -> str:
    return "" if is_empty(value) else as_text(value)


@dataclass(frozen=True)
class Refers(Constraint):
    """A sent reference must name an entity that exists.

    Example: `"site": 999` was answered `no site has the id 999`.
    Near miss: a create named a tag that did not exist, and the application made it.
    """

    member: str
    inner: str  # where the ids lie inside the member, such as "/*/id"
    target: str
    by: str  # what they are of the target
    scope: tuple[str, ...] = ()  # the cells that the two entities share

    def ids(self, context: EvalContext) -> list[Json]:
        values = pointers.gather(context.body, self.member + self.inner)
        return [value for value in values if is_scalar(value) and not is_empty(value)]

    def violation(self, context: EvalContext) -> Violation | None:
        own = context.row.cells if context.row else {}
        scope = {at: as_text(value) for at in self.scope if is_scalar(value := pointers.get(own, at))}
        table = context.state.tables[self.target]
        for id in self.ids(context):
            wanted = scope | {self.by: as_text(id)}
            if not table.count(tuple(wanted), tuple(wanted.values())):
                message = f"{quoted(self.member)} names {quoted(id)}, which is none of the {self.target}."
                certainty = Certainty.PLAIN if self._knows_all(context, wanted) else Certainty.OPEN
                return Violation(message, id, certainty=certainty)
        return None

    def _knows_all(self, context: EvalContext, wanted: dict[str, str]) -> bool:
        conditions = [Condition(at, "in", (value,)) for at, value in wanted.items()]
        covered = context.schema.types[self.target].coverage.includes(conditions)
        removed = (self.target, wanted[self.by]) in context.state.removed
        unknown = context.state.tables[self.target].has_unknown((self.by,))
        return (covered or removed) and not unknown and context.knows_members(self.target)

    def describe(self) -> str:
        return f"{quoted(self.member)} must name one of the {self.target}"


@dataclass(frozen=True)
class Current(Constraint):
    """A revision that is sent, in the body, the query or `If-Match`, must be the one that the entity holds.

    Example: `?cas=60` succeeded on an entity whose `"ModifyIndex"` was 60, and moved it on.
    Near miss: `?force=1` succeeded on an entity whose `"id"` is 1, which no write moves.
    """

    code = "stale-lock"

    place: str  # "body", "query" or "header"
    carrier: str  # a pointer, or the name of the parameter or header
    pointer: str
    unborn: tuple[str, ...] = ()  # what accepted calls sent for an entity that did not exist yet

    def sent(self, context: EvalContext) -> list[str]:
        if self.place == "query":
            return [value for name, value in context.call.query if name == self.carrier]
        if self.place == "body":
            return [
                as_text(value) for value in pointers.gather(context.body, self.carrier) if is_scalar(value)
            ]
        header = context.call.headers.get(self.carrier, "").strip()
        return [] if header in ("", "*") else [*_ENTITY_TAG.findall(header), header]

    def violation(self, context: EvalContext) -> Violation | None:
        sent = self.sent(context)
        if not sent or (context.before is None and (self.place == "body" or sent[0] in self.unborn)):
            return None
        if context.before is None:
            message = f"{quoted(self.carrier)} names a revision of an entity that does not exist."
            return Violation(message, sent[0], None, Certainty.OPEN)
        held = pointers.get(context.before.cells, self.pointer)
        if is_scalar(held) and as_text(held) in sent:
            return None
        value = pointers.get(context.body, self.carrier) if self.place == "body" else sent[0]
        message = f"{quoted(self.carrier)} is {quoted(value)}, and the entity's revision is {quoted(held)}."
        return Violation(
            message, value, context.before, Certainty.PLAIN if is_scalar(held) else Certainty.OPEN
        )

    @property
    def subject(self) -> str:
        return self.carrier if self.place == "body" else ""

    def headers_read(self) -> tuple[str, ...]:
        return (self.carrier,) if self.place == "header" else ()

    def describe(self) -> str:
        sent = f"{quoted(self.carrier)} in the {self.place}"
        return f"{sent}, if sent, must be the entity's {quoted(self.pointer)}"


@dataclass(frozen=True)
class Locked(Constraint):
    """A write to an existing entity must quote its revision.

    Example: `DELETE /lockers/a?stamp=3` succeeded, and `DELETE /lockers/b` was answered 409.
    Near miss: another delete without the stamp succeeded.
    """

    code = "stale-lock"

    lock: Current

    def violation(self, context: EvalContext) -> Violation | None:
        if context.before is None or self.lock.sent(context) or self.lock.carrier in context.call.headers:
            return None
        return Violation(f"{quoted(self.lock.carrier)} is missing.", holder=context.before)

    def describe(self) -> str:
        return f"{quoted(self.lock.carrier)} must be sent in the {self.lock.place}"


@dataclass(frozen=True)
class Vacant(Constraint):
    """With `If-None-Match: *`, the entity must not exist yet.

    Example: a create with that header, and an id that is taken, was answered 412.
    Near miss: without the header the same create may well succeed, and return what is there.
    """

    code = "stale-lock"

    id_member: str = ""  # where a create sends the id

    def violation(self, context: EvalContext) -> Violation | None:
        if context.call.headers.get(IF_NONE_MATCH) != "*" or not (
            holder := context.before or self._holder(context)
        ):
            return None
        id = holder.cells.get(context.schema.types[holder.type].id_field or "", ABSENT)
        return Violation("If-None-Match is *, and the entity exists.", id, holder)

    def _holder(self, context: EvalContext) -> Row | None:
        if context.row is None or not self.id_member:
            return None
        type = context.schema.types[context.row.type]
        values = [
            *(pointers.get(context.row.cells, at) for at in type.scope),
            pointers.get(context.body, self.id_member),
        ]
        if not all(map(is_scalar, values)):
            return None
        return next(
            iter(context.state.tables[type.name].find(type.address, list(map(as_text, values)))), None
        )

    def headers_read(self) -> tuple[str, ...]:
        return (IF_NONE_MATCH,)

    def describe(self) -> str:
        return "with If-None-Match: *, the entity must not exist"


@dataclass(frozen=True)
class NotWhile(Constraint):
    """An entity must not be in a state in which the application turned the write down.

    Example: cancelling an order whose `"status"` is `"shipped"` was answered `already shipped`.
    Near miss: another order in that state was cancelled.
    """

    pointer: str
    value: Json

    def violation(self, context: EvalContext) -> Violation | None:
        if context.before and equal(pointers.get(context.before.cells, self.pointer), self.value):
            message = f"The entity's {quoted(self.pointer)} is {quoted(self.value)}."
            return Violation(message, self.value if isinstance(self.value, str) else ABSENT, context.before)
        return None

    def describe(self) -> str:
        return f"the entity's {quoted(self.pointer)} must not be {quoted(self.value)}"
