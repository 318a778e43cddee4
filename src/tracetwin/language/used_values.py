"""Routes that rename or delete a value wherever it is in use, such as a tag that is no entity."""

from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Address, Effect, Expression, Guard
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.language.effects import update
from tracetwin.language.follow import Relink
from tracetwin.language.guards.rejects import Constraint, Constraints
from tracetwin.language.predicates import Is, Names, Subject
from tracetwin.language.rows import Referrers
from tracetwin.values import pointers
from tracetwin.values.data import quoted


@dataclass(frozen=True)
class UsedValue(Address):
    """A value that some entities hold in an array.

    Example: after `PUT /tags/rope` with `{"name": "cordage"}`, the mails tagged `rope` are tagged `cordage`.
    """

    type: str
    cell: str
    source: Expression
    missing: Reply | None = None  # the application's answer when none does

    def locate(self, context: EvalContext) -> Iterator[None]:
        if not self.holders(context, value := self.source.evaluate(context)):
            if self.missing:
                raise Stop(self.missing.render(context))
            message = f"None of the {self.type} has {quoted(value)} in {quoted(self.cell)}."
            refuse("unknown-entity", message)
        yield

    def holders(self, context: EvalContext, value: str) -> list[Row]:
        table, at = context.state.tables[self.type], (pointers.child("", self.cell) + "/*",)
        if not context.knows_members(self.type) or table.has_unknown(at):
            refuse("unknown-value", f"{quoted(self.cell)} is not known for all the {self.type}.")
        return table.find(at, (value,))

    def describe(self) -> str:
        return f"the {self.type} that have {self.source.describe()} in {quoted(self.cell)}"


def respelling(old: UsedValue, new: Expression | None, sorts: bool = False) -> Effect:
    """A value is renamed on every entity that has it, or with no new name, dropped."""
    pointer = pointers.child("", old.cell)
    holders = Referrers(Reference.to_all(old.type), ((f"{pointer}/*", old.source),))
    return update(holders, {old.cell: Relink(pointer, None, old.source, new, sorts=sorts)})


def new_name(old: UsedValue, member: str, taken: Reply | None) -> Guard:
    """The new name is like those recorded. If it is in use, the application may have an answer."""
    name, argument = Subject("body", member), old.source.argument()
    assert argument
    odd = (Constraint(Is(name, test), code="value-not-accepted") for test in ("empty", "padded"))
    in_use = Names(name, old.type, pointers.child("", old.cell) + "/*", whose=Is(Subject("before"), "there"))
    differs = Is(name, "unequal to", other=Subject("path", argument.name))
    known = [Constraint(in_use, "known", taken.status, taken, (differs,))] if taken else []
    return Constraints((*odd, *known, Constraint(in_use, "possible")))
