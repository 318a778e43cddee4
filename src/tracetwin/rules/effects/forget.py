from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Effect
from tracetwin.core.scene import Scene
from tracetwin.core.state import MEMBERSHIP
from tracetwin.values.data import quoted


@dataclass(frozen=True)
class Forget(Effect):
    """A write changes other entities in a way that no rule explains. Reads of what it changes are refused.

    Example: saving the profile changes the author shown on every post.
    Near miss: an unmodelled write came in between, and takes the blame.
    """

    type: str
    cell: str

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Effect]:
        for type, cell in dict.fromkeys((drift.type, drift.cell) for drift in lesson.drifts):
            yield cls(type, cell)

    def apply(self, scene: Scene) -> None:
        state = scene.state
        unknown = state.unknown | {(self.type, self.cell)}
        scene.state = replace(state, unknown=unknown, written=state.written | {self.type})

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return ((self.type, self.cell),)

    def doubt(self) -> str:
        return f"After this write, {self.describe()}."

    def describe(self) -> str:
        what = "which there are" if self.cell == MEMBERSHIP else quoted(self.cell)
        return f"of the {self.type}, {what} is no longer known"
