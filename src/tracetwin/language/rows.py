"""Sets of rows: what an aggregate sums up, and what an effect is carried out for."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Literal

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression, parts_of
from tracetwin.core.rows import Rows
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.language.links import address_of, knows_referrers
from tracetwin.language.lists.order import Order
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, as_text, is_empty, quoted


@dataclass(frozen=True)
class Referrers(Rows):
    """The entities that refer to the row in hand. A reversed reference gives those that the row refers to.

    If the reference has no pointers, they are all those of its type.
    """

    reference: Reference
    where: tuple[tuple[str, Expression], ...] = ()  # the values that they hold at further pointers
    below: Reference | None = None  # the tree, if those of the row's descendants count too
    order: Order | None = None  # or else the oldest is first
    moved_last: bool = False  # whether those that a write linked follow the others

    @cached_property
    def type(self) -> str:
        return self.reference.type

    @property
    def walks(self) -> Literal["down"] | None:
        return "down" if self.below else None

    def find(self, context: EvalContext, row: Row | None) -> list[Row] | None:
        if (addresses := self._addresses(context, row)) is None:
            return None
        table = context.state.tables[self.type]
        rows = [found for address in addresses for found in table.find(self._at, address)]
        if self.order:
            rows = self.order.sort(context, rows)
            if self.order.keys and self.order.has_ties(context, rows):
                context.doubt(f"The recording does not show how {self.type} stand in a tie.")
        return self._in_order_of_linking(context, rows) if self.moved_last else rows

    def count(self, context: EvalContext) -> int | None:
        if (addresses := self._addresses(context, context.row)) is None:
            return None
        return sum(context.state.tables[self.type].count(self._at, address) for address in addresses)

    def is_whole(self, context: EvalContext) -> bool:
        state = context.state
        if not context.knows_members(self.type) or state.tables[self.type].has_unknown(self._at):
            return False
        return not state.unknown or all(
            (self.type, pointers.head(at)) not in state.unknown for at in self._at
        )

    def are_all_held(self, context: EvalContext) -> bool:
        return context.row is not None and knows_referrers(context, self.reference, context.row)

    def follows(self, reference: Reference) -> bool:
        return reference == self.reference

    @cached_property
    def _at(self) -> tuple[str, ...]:
        return *self.reference.pointers, *(at for at, _ in self.where)

    def _addresses(self, context: EvalContext, row: Row | None) -> list[tuple[str, ...]] | None:
        """The values that the rows hold at the pointers."""
        wanted = tuple(as_text(value.evaluate(context)) for _, value in self.where) if self.where else ()
        if not self.reference.pointers:
            return [wanted]
        if row is None or row.type != self.reference.target:
            return []
        targets = _subtree(context, self.below, row) if self.below else [row]
        found = [values for target in targets for values in target.addresses(self.reference.target_pointers)]
        return None if None in found else [(*values, *wanted) for values in found if values]

    def _in_order_of_linking(self, context: EvalContext, rows: list[Row]) -> list[Row]:
        first, at = context.state.tables[self.type].root.rows, self.reference.pointers
        moved = {
            row.key for row in rows if row.key in first and first[row.key].addresses(at) != row.addresses(at)
        }
        late = moved | {row.key for row in rows if row.key not in first}
        if moved and len(late) > 1:
            context.assume(
                "in-doubt", f"The state does not say in which order these {self.type} were linked."
            )
        return sorted(rows, key=lambda row: row.key in late)

    def describe(self) -> str:
        values = "".join(f" with {value.describe()} at {quoted(at)}" for at, value in self.where)
        descendants = ", with those of its descendants" if self.below else ""
        return f"{'its' if self.reference.pointers else 'all'} {self.type}{values}{descendants}"

    def describe_each(self) -> str:
        """A cascade has rows of several types in hand, so this says which is meant."""
        linked = f"each of the {self.type} linked to those {self.reference.target}"
        return linked if self.reference.pointers else super().describe_each()


@dataclass(frozen=True)
class Unseen(Rows):
    """The entities that refer to the row in hand, and that the state cannot name. Often there are none.

    If the reference has no pointers, they are some of its type, and nothing says which.

    Example: a post shows `"comments": 3`, and no answer showed those.
    """

    reference: Reference
    unlisted: bool = False  # whether there may be some just because no list or counter rules that out

    @property
    def type(self) -> str:
        return self.reference.type

    def find(self, context: EvalContext, row: Row | None) -> list[Row] | None:
        reference, row = self.reference, context.before or row
        if not reference.pointers:
            return None
        if row is None or row.type != reference.target:
            return []
        counts = [
            unseen
            for part in parts_of(context.schema.types[row.type].formulas)
            if (unseen := part.unseen_rows()) is not None
            and any(rows.follows(reference) for rows in part.rows_read())
        ]
        is_counted = any(address_of(context.about(row)) in unseen for unseen in counts)
        is_unlisted = self.unlisted and not counts and not knows_referrers(context, reference, row)
        return None if is_counted or is_unlisted or not Referrers(reference).is_whole(context) else []

    def doubt(self) -> str | None:
        return None if self.reference.pointers else f"It changes some {self.type}, and no rule says which."

    def describe(self) -> str:
        return f"its {self.type} that no answer showed" if self.reference.pointers else f"some {self.type}"


@dataclass(frozen=True)
class Removed(Rows):
    """The row in hand, which the call has removed, and all that it removes from then on."""

    def find(self, context: EvalContext, row: Row | None) -> Iterator[Row]:
        assert row
        touched = context.touched
        start = next(place for place in reversed(range(len(touched))) if touched[place].key == row.key)
        # This is lazy, so a cascade also reaches the rows that it removes itself.
        return (gone for gone in islice(touched, start, None) if not context.state.row(gone.type, gone.key))

    def describe(self) -> str:
        return "the entities removed"


@dataclass(frozen=True)
class Ancestors(Rows):
    """The path from the root of a tree down to the row in hand."""

    walks = "up"

    tree: Reference

    def find(self, context: EvalContext, row: Row | None) -> list[Row] | None:
        assert row
        path = {row.key: row}
        while parents := context.referents(self.tree, row):
            if (row := parents[0]).key in path:
                refuse("in-doubt", f"One of the {self.tree.type} would be its own ancestor.")
            path[row.key] = row
        parent = pointers.get(row.cells, self.tree.pointers[-1])
        return list(reversed(path.values())) if parent is not UNKNOWN and is_empty(parent) else None

    def describe(self) -> str:
        return f"the {self.tree.type} from the root down to it"


@dataclass(frozen=True)
class Results(Rows):
    """The entities that the call matches on all pages, or those that it shows or writes."""

    matching: bool = True

    def find(self, context: EvalContext, row: Row | None) -> list[Row] | None:
        if not self.matching:
            return context.rows
        if context.page is None or context.page.matching is None:
            refuse("unknown-entity", "The answer counts entities that the recording does not show.")
        return context.page.matching

    def count(self, context: EvalContext) -> int | None:
        return context.page.total if self.matching and context.page else len(context.rows)

    def describe(self) -> str:
        return f"the entities {'that match' if self.matching else 'shown'}"


def _subtree(context: EvalContext, tree: Reference, root: Row) -> list[Row]:
    rows, keys = [root], {root.key}
    for row in rows:
        children = [child for child in context.referrers(tree, row) if child.key not in keys]
        keys.update(child.key for child in children)
        rows += children
    return rows
