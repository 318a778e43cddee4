from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import is_field
from tracetwin.rules.fields.copy import Copy
from tracetwin.rules.relations.related import Related
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Blank, Json, equal, quoted
from tracetwin.values.text import stems

# Applications join these in when they read. A price or an address is more often kept as it stood.
_LABELS = frozenset({"name", "title", "slug", "label", "id", "key"})


@dataclass(frozen=True)
class Inherited(Expression):
    """A field equals one of the entity that it refers to, which no recorded write changed.

    It may follow that field or keep the value that it was made with, so it is in doubt once the two differ.

    Example: an order's `price` is its product's, and no product was repriced.
    Near miss: a recorded change of price showed in the order, which therefore follows.
    """

    stores = True

    cell: str
    source: Related

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        cell = pointers.head(question.pointer)
        if question.asked_by or not is_field(cell):
            return
        copy = next(filter(question.survives, Copy.propose(question)), None)
        if isinstance(copy, Copy) and isinstance(source := copy.source, Related):
            is_label = not _LABELS.isdisjoint(stems(pointers.last_name(source.pointer)))
            if not is_label and not _was_followed(question, source):
                yield cls(cell, source)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        kept, current = scene.row.cells.get(self.cell, ABSENT), self.source.evaluate(scene)
        if isinstance(kept, Blank) or equal(kept, current):
            return current
        message = f"The recording does not show whether {quoted(self.cell)} follows {self.source.describe()}."
        scene.assume("unknown-value", message)
        return kept

    def cells_read(self) -> tuple[str, ...]:
        return self.source.cells_read()

    def doubt(self) -> str:
        return f"{quoted(self.cell)} may follow {self.source.describe()}, or keep its first value."

    def describe(self) -> str:
        return self.source.describe()


def _was_followed(question: Question, source: Related) -> bool:
    """Whether one entity showed two values while it referred to the same other."""
    first: dict[tuple[int, ...], Json] = {}
    for example in question.examples:
        assert example.scene.row
        pair = [example.scene.row, *example.scene.referents(source.reference, example.scene.row)]
        if not equal(first.setdefault(tuple(row.key for row in pair), example.value), example.value):
            return True
    return False
