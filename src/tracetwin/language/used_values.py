"""Routes that rename or delete a value wherever it is in use, such as a tag that is no entity."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.operation import Reply
from tracetwin.core.parts import Address, Effect, Expression
from tracetwin.core.scene import Scene, Stop, refuse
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

    def locate(self, scene: Scene) -> Iterator[None]:
        if not self.holders(scene, value := self.source.evaluate(scene)):
            if self.missing:
                raise Stop(self.missing.render(scene))
            message = f"None of the {self.type} has {quoted(value)} in {quoted(self.cell)}."
            refuse("unknown-entity", message)
        yield

    def holders(self, scene: Scene, value: str) -> list[Row]:
        table, at = scene.state.tables[self.type], (pointers.child("", self.cell) + "/*",)
        if not scene.knows_members(self.type) or table.has_unknown(at):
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

    def apply(self, scene: Scene) -> None:
        old, cell = self.old.source.evaluate(scene), self.old.cell
        new = [self._new_name(scene, self.new)] if self.new else []
        for row in self.old.holders(scene, old):
            values = [value for other in row.cells[cell] for value in (new if other == old else [other])]
            values = list(dict.fromkeys(sorted(values, key=sort_key) if self.sorts else values))
            scene.store(replace(row, cells=row.cells | {cell: values}))

    def _new_name(self, scene: Scene, source: Expression) -> Json:
        name = source.evaluate(scene)
        if not isinstance(name, str) or not name or name != name.strip():
            refuse("value-not-accepted", f"{quoted(name)} is no name like those recorded.")
        if self.old.holders(scene, name):
            if self.taken and name != self.old.source.evaluate(scene):
                raise Stop(self.taken.render(scene))
            scene.assume("in-doubt", f"{quoted(name)} is in use, and no recorded call shows what that does.")
        return name

    def describe(self) -> str:
        change = f"becomes {self.new.describe()}" if self.new else "is dropped"
        return f"on {self.old.describe()}, that value {change}"
