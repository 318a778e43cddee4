from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, equal, is_empty, quoted


@dataclass(frozen=True)
class Related(Expression):
    """A value of the entity that the row refers to. A new entity may take over one of its references.

    Example: a time entry is sent with an issue, and gets that issue's `project`.
    Near miss: the entry's `user` is the caller, who happens to be the author of one such issue.
    """

    reference: Reference
    pointer: str

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.type is None:
            return
        schema = question.examples[0].scene.schema
        references = [each for each in schema.references_from(question.type.name) if not each.many]
        wanted = {each.target for each in references if each.pointers[-1] == question.pointer}
        for first in references:
            if question.settled is None or first.cell in question.settled:
                onward = (each for each in schema.references_from(first.target) if each.target in wanted)
                guesses = (cls(first, each.pointers[-1]) for each in onward if not each.many)
                yield from (guess for guess in guesses if guess._is_no_accident(question))

    def _is_no_accident(self, question: Question) -> bool:
        """The new entities differ in it, or it holds of all the first ones."""
        if len(distinct(question.values)) > 1:
            return True
        scene = question.history.scene(question.examples[0].scene.schema, 0)
        rows = (
            row for row in scene.state.tables[self.reference.type] if scene.referents(self.reference, row)
        )
        pairs = [(pointers.get(row.cells, question.pointer), self.evaluate(scene.about(row))) for row in rows]
        return len(distinct(own for own, _ in pairs)) > 1 and all(equal(*pair) for pair in pairs)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        if scene.row is None:
            return ABSENT
        for target in scene.referents(self.reference, scene.row):
            return scene.value(target, self.pointer)
        id = pointers.get(scene.row.cells, self.reference.pointers[-1])
        return None if id is not UNKNOWN and is_empty(id) else UNKNOWN

    def cells_read(self) -> tuple[str, ...]:
        return tuple(map(pointers.head, self.reference.pointers))

    def describe(self) -> str:
        return f"{quoted(self.pointer)} of its {self.reference.target}"
