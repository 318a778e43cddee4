from dataclasses import dataclass

from tracetwin.core.parts import Effect, Expression, is_generated
from tracetwin.core.scene import Scene, refuse
from tracetwin.core.schema import is_field
from tracetwin.core.state import Row
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, equal, quoted


@dataclass(frozen=True)
class Assign(Effect):
    """Sets the target's cells, in order, and stores it."""

    cells: dict[str, Expression]
    open_at: str | None = None  # the object in the body whose other members are stored as they are
    replaces: bool = False  # whether other fields that the row had are dropped
    consumed: tuple[str, ...] = ()  # the members there that only say what to do, as `new_name` does

    def apply(self, scene: Scene) -> None:
        assert scene.row
        found, cells = scene.row, dict(scene.row.cells)
        scene.row = Row(scene.row.type, scene.row.key, cells, inferred=scene.row.inferred)
        seen = scene.mint.seen_cells(scene.row)
        if self.open_at is not None:
            self._store_others(scene, cells)
        for cell, expression in self.cells.items():
            shown = seen.get(cell, ABSENT)
            # The application made up a value here, and the recording does not say which.
            value = (
                UNKNOWN
                if shown is UNKNOWN and is_generated(expression)
                else expression.evaluate(scene, shown)
            )
            if value is ABSENT:
                cells.pop(cell, None)
            else:
                cells[cell] = value
        unchanged = scene.before is found and equal(cells, found.cells)
        scene.row = found if unchanged else scene.store(scene.row)

    def _store_others(self, scene: Scene, cells: dict[str, Json]) -> None:
        assert scene.row and self.open_at is not None
        type = scene.schema.types[scene.row.type]
        ruled = {*self.cells, *type.formulas, type.id_field}
        if self.replaces:
            for cell in [cell for cell in cells if is_field(cell) and cell not in ruled]:
                del cells[cell]
        sent = pointers.get(scene.body, self.open_at)
        for name, value in sent.items() if isinstance(sent, dict) else ():
            if not is_field(name):
                refuse("member-not-accepted", f"A new field cannot be named {quoted(name)}.")
            if name not in ruled and name not in self.consumed:
                cells[name] = value

    def describe(self) -> str:
        lines = [f"{quoted(cell)} becomes {expression.describe()}" for cell, expression in self.cells.items()]
        return "\n".join(lines + (["any other member is stored as sent"] if self.open_at is not None else []))
