from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference
from tracetwin.rules.relations.counted import COUNTING_WORDS
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, is_integer, quoted
from tracetwin.values.text import stems


@dataclass(frozen=True)
class Tally(Expression):
    """A number counts an entity's links, though only some entities' links were read.

    Example: each crew shows `member_count`, and it fits the two crews whose members were listed.
    Near miss: `"priority": 2` on a crew with two members.
    """

    stores = True

    cell: str
    links: Reference

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.asked_by or question.type is None or not all(map(is_integer, question.values)):
            return
        for links in question.examples[0].scene.schema.references_from(question.type.name):
            arrays = (each.scene.row.cells.get(links.cell) for each in question.examples if each.scene.row)
            lengths = {len(array) for array in arrays if isinstance(array, list)}
            named = not stems(question.name).isdisjoint(COUNTING_WORDS | stems(links.cell))
            if named and len(lengths) > 1:
                yield cls(pointers.head(question.pointer), links)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        if isinstance(links := scene.row.cells.get(self.links.cell), list):
            return len(links)
        recorded, targets = scene.row.cells.get(self.cell, UNKNOWN), scene.state.tables[self.links.target]
        changed = targets.keys_that_may_differ(targets.root)
        may_have_lost_one = any(key in targets.root.rows and key not in targets.rows for key in changed)
        return UNKNOWN if recorded and may_have_lost_one else recorded

    def cells_read(self) -> tuple[str, ...]:
        return (self.links.cell,)

    def describe(self) -> str:
        return f"the number of its {quoted(self.links.cell)}, or as recorded where those are not known"
