from dataclasses import dataclass

from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, is_empty, quoted


@dataclass(frozen=True)
class Related(Expression):
    """A value of the entity that the row refers to."""

    reference: Reference
    pointer: str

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
