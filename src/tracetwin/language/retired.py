"""The one node of format 1 that today's cannot be put together to give. The learner does not propose it."""

from dataclasses import dataclass

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Expression
from tracetwin.core.schema import Reference
from tracetwin.values.data import ABSENT, UNKNOWN, Json, quoted


@dataclass(frozen=True)
class Tally(Expression):
    """A number counts an entity's links, though only some entities' links were read.

    Example: each crew shows `member_count`, and it fits the two crews whose members were listed.
    """

    stores = True

    cell: str
    links: Reference

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        assert context.row
        if isinstance(links := context.row.cells.get(self.links.cell), list):
            return len(links)
        recorded, targets = context.row.cells.get(self.cell, UNKNOWN), context.state.tables[self.links.target]
        changed = targets.keys_that_may_differ(targets.root)
        may_have_lost_one = any(key in targets.root.rows and key not in targets.rows for key in changed)
        return UNKNOWN if recorded and may_have_lost_one else recorded

    def cells_read(self) -> tuple[str, ...]:
        return (self.links.cell,)

    def describe(self) -> str:
        return f"the number of its {quoted(self.links.cell)}, or as recorded where those are not known"
