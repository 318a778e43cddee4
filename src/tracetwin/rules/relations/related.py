from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, is_empty, quoted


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
        if question.type is None or len(distinct(question.values)) < 2:
            return
        schema = question.examples[0].scene.schema
        references = [each for each in schema.references_from(question.type.name) if not each.many]
        wanted = {each.target for each in references if each.pointers[-1] == question.pointer}
        for first in references:
            if question.settled is None or first.cell in question.settled:
                onward = (each for each in schema.references_from(first.target) if each.target in wanted)
                yield from (cls(first, each.pointers[-1]) for each in onward if not each.many)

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
