"""Routes that rename or delete a value wherever it is in use, such as a tag that is no entity."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Address, Effect, Expression
from tracetwin.core.state import Row
from tracetwin.language.links import sort_key
from tracetwin.values import pointers
from tracetwin.values.data import Json, quoted


@dataclass(frozen=True)
class UsedValue(Address):
    """A value that some entities hold in an array."""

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


@dataclass(frozen=True)
class Respell(Effect):
    """A value is renamed, or dropped, on every entity that has it.

    Example: after `PUT /tags/rope` with `{"name": "cordage"}`, the mails tagged `rope` are tagged `cordage`.
    """

    old: UsedValue
    new: Expression | None  # None to drop it
    sorts: bool = False
    taken: Reply | None = None  # the application's answer when the new name is in use

    def apply(self, context: EvalContext) -> None:
        old, cell = self.old.source.evaluate(context), self.old.cell
        new = [self._new_name(context, self.new)] if self.new else []
        for row in self.old.holders(context, old):
            values = [value for other in row.cells[cell] for value in (new if other == old else [other])]
            values = list(dict.fromkeys(sorted(values, key=sort_key) if self.sorts else values))
            context.store(replace(row, cells=row.cells | {cell: values}))

    def _new_name(self, context: EvalContext, source: Expression) -> Json:
        name = source.evaluate(context)
        if not isinstance(name, str) or not name or name != name.strip():
            refuse("value-not-accepted", f"{quoted(name)} is no name like those recorded.")
        if self.old.holders(context, name):
            if self.taken and name != self.old.source.evaluate(context):
                raise Stop(self.taken.render(context))
            context.assume(
                "in-doubt", f"{quoted(name)} is in use, and no recorded call shows what that does."
            )
        return name

    def describe(self) -> str:
        change = f"becomes {self.new.describe()}" if self.new else "is dropped"
        return f"on {self.old.describe()}, that value {change}"
