"""Nodes that twins of format 1 may hold. Each served one application, and the learner proposes none."""

from dataclasses import dataclass

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Expression
from tracetwin.core.schema import Reference
from tracetwin.language.links import knows_referrers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, is_scalar, quoted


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


@dataclass(frozen=True)
class Message(Expression):
    """A message, with values put in as they are."""

    parts: tuple[Expression, ...]

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        values = [part.evaluate(context) for part in self.parts]
        return "".join(map(as_text, values)) if all(map(is_scalar, values)) else UNKNOWN

    def describe(self) -> str:
        return " + ".join(part.describe() for part in self.parts)


@dataclass(frozen=True)
class Roster(Expression):
    """The entities that refer to this one, each in the same words."""

    reference: Reference
    entry: Expression

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        assert context.row
        entries = [
            self.entry.evaluate(context.about(row)) for row in context.referrers(self.reference, context.row)
        ]
        known = knows_referrers(context, self.reference, context.row) and UNKNOWN not in entries
        return ", ".join(entries) if known else UNKNOWN

    def describe(self) -> str:
        return f"for each of its {self.reference.type}, {self.entry.describe()}"
