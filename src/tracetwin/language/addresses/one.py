from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Address, Expression
from tracetwin.core.state import Row
from tracetwin.language.guards.errors import lacking
from tracetwin.values import pointers
from tracetwin.values.data import as_text, is_integer, is_scalar, quoted
from tracetwin.values.ids import is_digits, is_token, is_uuid

_NAMES = frozenset({"slug", "name", "key", "identifier", "login", "username", "code", "email"})


@dataclass(frozen=True)
class Missing:
    """The application's answer when there is no such entity."""

    reply: Reply
    deleted: Reply | None = None  # if it answers otherwise for one that was there
    assumption: str | None = None  # why the answer is only an inference


@dataclass(frozen=True)
class One(Address):
    """The one entity, or document, whose fields hold the values that the call names."""

    type: str
    bindings: dict[str, Expression]  # by pointer
    parents: tuple["One", ...] = ()  # the entities that its path runs through, outermost first
    missing: Missing | None = None
    may_not_mind: bool = False  # whether the application may answer with success though there is none

    def locate(self, context: EvalContext) -> Iterator[None]:
        context.before = context.row = self.require(context)
        yield

    def missing_reply(self) -> Reply | None:
        return self.missing.reply if self.missing else None

    def has_its_parents(self, context: EvalContext) -> bool:
        return all(parent.find(context) for parent in self.parents)

    def require(self, context: EvalContext) -> Row:
        if row := self.find(context):
            return row
        for parent in self.parents:
            parent.require(context)
        self._answer_missing(context)

    def find(self, context: EvalContext) -> Row | None:
        values = bound_values(self.bindings, context)
        rows = context.state.tables[self.type].find(tuple(self.bindings), values)
        if len(rows) > 1:
            refuse("in-doubt", f"{len(rows)} of the {self.type} answer to {quoted('/'.join(values))}.")
        if rows and not context.knows_members(self.type, rows[0]):
            refuse("unknown-entity", f"An earlier write may have removed some {self.type}.")
        return rows[0] if rows else None

    def check_absent(self, context: EvalContext, *, likely: bool = False) -> None:
        """Refuse unless the application, too, holds no such entity. If that is `likely`, infer it."""
        values = bound_values(self.bindings, context)
        type, named = context.schema.types[self.type], quoted("/".join(values))
        if type.id_field is None:
            refuse("unknown-entity", f"The recording does not show the {self.type} at this path.")
        if not context.knows_members(self.type):
            refuse(
                "unknown-entity", f"An earlier write may have made {named}, in a way that is not modelled."
            )
        if (self.type, values[-1]) in context.state.removed:
            return
        if self._is_misspelt(context, values[-1]):
            refuse("unknown-entity", f"{named} is spelled unlike any recorded id of the {self.type}.")
        conditions = [Condition(at, "in", (value,)) for at, value in zip(self.bindings, values, strict=True)]
        if not type.coverage.includes(conditions) or context.state.tables[self.type].has_unknown(
            tuple(self.bindings)[-1:]
        ):
            message = f"The recording does not show all the {self.type}, nor {named}."
            if not (likely or self._is_far_fetched(context, values[-1])):
                refuse("unknown-entity", message)
            context.assume("unknown-entity", message)

    def _is_far_fetched(self, context: EvalContext, id: str) -> bool:
        """Whether an unseen entity would hardly have an id: one far past the highest, or a random one."""
        if is_digits(id):
            peak = context.state.tables[self.type].peak(pointers.head(list(self.bindings)[-1]))
            return peak is not None and int(id) > 2 * peak
        return is_uuid(id) or is_token(id)

    def _is_misspelt(self, context: EvalContext, id: str) -> bool:
        """Whether the application might read an id as another one, or as a name of some other route."""
        pointer, table = list(self.bindings)[-1], context.state.tables[self.type]
        sample = next((context.value(row, pointer) for row in table.rows.values()), None)
        if "@" in id and (is_integer(sample) or is_uuid(sample) or is_token(sample)):
            return True  # many applications find a person by any of their addresses
        if is_integer(sample) and not is_digits(id):
            return id[0] in "0+ " or self._is_a_name(context, id)
        if is_uuid(sample):
            return table.count((pointer,), (id.lower(),)) > 0 or (
                not is_uuid(id) and self._is_a_name(context, id)
            )
        return False

    def _is_a_name(self, context: EvalContext, text: str) -> bool:
        """Many applications take a slug or a login wherever they take an id."""
        table = context.state.tables[self.type]
        cells = next((row.cells for row in table.rows.values()), {})
        return any(
            table.count((pointers.child("", cell),), (text,)) for cell in cells if cell.lower() in _NAMES
        )

    def _answer_missing(self, context: EvalContext) -> NoReturn:
        self.check_absent(context)
        values, missing = bound_values(self.bindings, context), self.missing
        named = quoted("/".join(values))
        if self.may_not_mind:
            doubt = "No recorded call shows whether a write to what is not there fails."
            refuse("missing-entity", f"The state holds no {named} among the {self.type}. {doubt}")
        if missing and (context.infer or not missing.assumption):
            if missing.assumption:
                context.assume("unknown-entity", missing.assumption)
            was_there = (self.type, values[-1]) in context.state.removed
            reply = missing.deleted if missing.deleted and was_there else missing.reply
            raise Stop(reply.render(lacking(context, values), {"view": "missing", "type": self.type}))
        status = missing.reply.status if missing and missing.reply.status in (403, 410) else 404
        if context.call.selection or (missing and missing.reply.status < 400):
            status = 501  # the application would answer with a success, in words that are not known
        refuse("missing-entity", f"The state holds no {named} among the {self.type}.", status)

    def describe(self) -> str:
        pairs = " and ".join(f"{quoted(at)} is {value.describe()}" for at, value in self.bindings.items())
        return f"the one of the {self.type} whose {pairs}" if pairs else f"the {self.type}"


def bound_values(bindings: dict[str, Expression], context: EvalContext) -> list[str]:
    texts = []
    for expression in bindings.values():
        value = expression.evaluate(context)
        if not is_scalar(value) or value == "":
            refuse(
                "member-missing", f"{quoted(value)} stands where {expression.describe()} must name an entity."
            )
        texts.append(as_text(value))
    return texts
