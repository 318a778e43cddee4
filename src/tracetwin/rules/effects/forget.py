from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Drift, Lesson
from tracetwin.core.parts import Effect
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference
from tracetwin.core.state import MEMBERSHIP
from tracetwin.rules.relations.links import forget, related_rows
from tracetwin.values.data import UNKNOWN, quoted


@dataclass(frozen=True)
class Forget(Effect):
    """A write changes other entities in a way that no rule explains. Reads of what it changes are refused.

    Where all that changed was related to the write's target, only such entities are affected.

    Example: an order lowers the `stock` of the product that it names. Other products are still served.
    Near miss: an unmodelled write came in between, and takes the blame.
    """

    type: str
    cell: str
    reference: Reference | None = None  # that leads to the affected rows; None for all of the type
    upward: bool = False  # whether the target refers to them, or they to it

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Effect]:
        groups: dict[tuple[str, str], list[Drift]] = {}
        for drift in lesson.drifts:
            groups.setdefault((drift.type, drift.cell), []).append(drift)
        schema, own = lesson.schema, lesson.type.name
        for (type, cell), drifts in groups.items():
            narrow = [
                cls(type, cell, each, True) for each in schema.references_from(own) if each.target == type
            ]
            narrow += [cls(type, cell, each) for each in schema.references_to(own) if each.type == type]
            fitting = (each for each in narrow if cell != MEMBERSHIP and each._reaches(lesson, drifts))
            yield next(fitting, cls(type, cell))

    def _reaches(self, lesson: Lesson, drifts: list[Drift]) -> bool:
        assert self.reference
        reached = {
            (case.exchange.ordinal, row.key)
            for case in lesson.cases
            for row in related_rows(case.scene, self.reference, upward=self.upward)
        }
        return all(any((ordinal, drift.key) in reached for ordinal in drift.suspects) for drift in drifts)

    def apply(self, scene: Scene) -> None:
        reference, own = self.reference, scene.row
        if reference is None or (self.upward and own and None in own.addresses(reference.pointers)):
            forget(scene, self.type, self.cell)
            return
        for row in related_rows(scene, reference, upward=self.upward):
            scene.store(replace(row, cells=row.cells | {self.cell: UNKNOWN}))

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return ((self.type, self.cell),)

    def doubt(self) -> str:
        return f"After this write, {self.describe()}."

    def describe(self) -> str:
        what = "which there are" if self.cell == MEMBERSHIP else quoted(self.cell)
        return f"of {'its' if self.reference else 'the'} {self.type}, {what} is no longer known"
