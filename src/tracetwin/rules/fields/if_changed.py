from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression, is_generated
from tracetwin.core.scene import Scene
from tracetwin.rules.fields.increment import Increment
from tracetwin.rules.fields.keep import Keep
from tracetwin.values.data import ABSENT, Json, equal


@dataclass(frozen=True)
class IfChanged(Expression):
    """A clock or revision moves only when the update really changes something.

    Example: `updated_at` stays as it was when a call sends the title that the entity has.
    Near miss: it also stays when another title is sent.
    """

    pointer: str
    cells: tuple[str, ...]  # those that the update may change before this one
    then: Expression

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.asked_by or question.type is None:
            return
        sent = question.history.sent[question.type.name]
        cells = tuple(sorted(cell for cell in question.settled or () if cell in sent))
        changing = [each for each in question.examples if _changes(each.scene, cells)]
        if changing and len(changing) < len(question.examples):
            then = question.ask(cls, changing)
            if then and (is_generated(then) or isinstance(then, Increment)):
                yield cls(question.pointer, cells, then)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        return (self.then if _changes(scene, self.cells) else Keep(self.pointer)).evaluate(scene, seen)

    def cells_read(self) -> tuple[str, ...]:
        return self.cells

    def describe(self) -> str:
        return f"{self.then.describe()} if anything changes, else as it was"


def _changes(scene: Scene, cells: tuple[str, ...]) -> bool:
    assert scene.before and scene.row
    return not all(
        equal(scene.before.cells.get(cell, ABSENT), scene.row.cells.get(cell, ABSENT)) for cell in cells
    )
