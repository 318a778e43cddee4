"""What the answer to a delete shows of the entity's dependents, in its counters and its lists of children."""

from dataclasses import dataclass, replace
from typing import Literal

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import parts_of
from tracetwin.core.scene import Scene
from tracetwin.core.schema import EntityType
from tracetwin.core.state import Row
from tracetwin.rules.relations.children import Children
from tracetwin.rules.relations.count import Count
from tracetwin.values.data import JsonObject, equal, quoted

Moment = Literal["before", "after"]


@dataclass(frozen=True)
class Farewell:
    """An application renders a deleted entity either before it deals with the dependents, or after."""

    cells: tuple[str, ...] = ()  # those of the answer that sum up other entities
    moment: Moment | None = None  # None if the recorded deletes do not tell

    @classmethod
    def learn(cls, lesson: Lesson) -> "Farewell":
        summaries = _summaries(lesson.type)
        cells: set[str] = set()
        moments: set[Moment] = set()
        for case in lesson.cases:
            row, ordinal = case.scene.before, case.exchange.ordinal
            for sighting in lesson.history.sightings.get(ordinal, ()):
                if row is None or sighting.key != row.key:
                    continue
                for cell in summaries & sighting.cells.keys():
                    cells.add(cell)
                    if not equal(sighting.cells[cell], case.scene.field(row, cell)):
                        moments.add("after")
                    elif _has_dependents(case.scene, row):
                        moments.add("before")
        # A counter of one state can be the same at both moments, so one that moved decides.
        return cls(tuple(sorted(cells)), min(moments, default=None))

    def values(self, scene: Scene, row: Row) -> JsonObject:
        return {cell: scene.field(row, cell) for cell in self.cells}

    def shown(self, scene: Scene, row: Row, before: JsonObject) -> Row:
        """The row for the answer, once its dependents are dealt with."""
        after = self.values(scene, row)
        moved = [cell for cell in self.cells if not equal(before[cell], after[cell])]
        if moved and self.moment is None:
            message = (
                f"No recorded delete shows whether its answer's {quoted(moved[0])} counts what went too."
            )
            scene.assume("in-doubt", message)
        return replace(row, cells=row.cells | (after if self.moment == "after" else before))


def _summaries(type: EntityType) -> set[str]:
    return {
        cell
        for cell, formula in type.formulas.items()
        if any(isinstance(part, Count | Children) for part in parts_of(formula))
    }


def _has_dependents(scene: Scene, row: Row) -> bool:
    return any(scene.referrers(reference, row) for reference in scene.schema.references_to(row.type))
