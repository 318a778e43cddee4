"""Views: how an answer shows rows."""

from dataclasses import dataclass

from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.core.schema import is_field
from tracetwin.core.state import Row
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, quoted


@dataclass(frozen=True)
class Shown(Expression):
    """The row in hand, through one view."""

    members: dict[str, str]  # the cell that each member shows
    optional: tuple[str, ...] = ()  # the members that some recordings lack
    open: bool = False  # whether it shows any other field that a row has

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        return self.render(scene, scene.row, seen)

    def render(self, scene: Scene, row: Row, seen: Json = ABSENT) -> JsonObject:
        type = scene.schema.types[row.type]
        plain = not (type.formulas or scene.state.unknown or row.inferred)
        shown = {}
        for name, cell in self.members.items():
            value = row.cells.get(cell, ABSENT) if plain else scene.field(row, cell)
            if cell in type.volatile and isinstance(seen, dict):
                value = seen.get(name, ABSENT)
            if value is UNKNOWN or (value is ABSENT and not self.open and name not in self.optional):
                entity = f"{row.type} {quoted(row.cells.get(type.id_field))}" if type.id_field else row.type
                refuse("unknown-value", f"The answer needs {quoted(name)} of {entity}, which is not known.")
            if value is not ABSENT:
                shown[name] = value
        if self.open:
            others = (cell for cell in row.cells if cell not in self.members and is_field(cell))
            shown |= {cell: row.cells[cell] for cell in others if row.cells[cell] is not UNKNOWN}
        return shown

    def describe(self) -> str:
        return "the entity" if self.open else f"the entity's {len(self.members)} fields"


@dataclass(frozen=True)
class Listed(Expression):
    """The rows that the call listed or wrote, each through one expression."""

    element: Expression
    empty: Json = ABSENT  # what stands for no rows, if not an empty array

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        fits = isinstance(seen, list) and len(seen) == len(scene.rows)
        outer, values = scene.row, []
        for index, row in enumerate(scene.rows):
            scene.row = row
            values.append(self.element.evaluate(scene, seen[index] if fits else ABSENT))
        scene.row = outer
        if any(value is UNKNOWN for value in values):
            return UNKNOWN
        return values if values or self.empty is ABSENT else self.empty

    def describe(self) -> str:
        return f"for each entity, {self.element.describe()}"
