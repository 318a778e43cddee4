"""Values that sum up a set of rows."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression, Part, cells_read, parts_of
from tracetwin.core.schema import EntityType, Reference, Schema
from tracetwin.core.state import Row
from tracetwin.language.functions import add_up, json_number
from tracetwin.language.links import address_of, knows_referrers, sort_key
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, is_empty, is_scalar, quoted

Operation = Literal["count", "sum", "mean", "highest", "lowest", "list", "set", "tally"]


class Rows(Part):
    """Picks out a set of rows."""

    def find(self, context: EvalContext) -> list[Row] | None:
        """None if the state does not say which they are."""
        raise NotImplementedError

    def count(self, context: EvalContext) -> int | None:
        rows = self.find(context)
        return None if rows is None else len(rows)


@dataclass(frozen=True)
class Referrers(Rows):
    """The entities that refer to the row in hand. If the reference has no pointers, all those of its type."""

    reference: Reference
    where: tuple[str, ...] = ()  # a pointer, if only some rows count
    equals: tuple[str, ...] = ()
    below: Reference | None = None  # the tree, if those of the row's descendants count too
    order: Literal["age", "id", "linking"] = "age"
    falling: bool = False
    by: str = ""  # a pointer to the field that sorts them, before `order` does

    def find(self, context: EvalContext) -> list[Row] | None:
        if (addresses := self._addresses(context)) is None:
            return None
        table = context.state.tables[self.reference.type]
        rows = [row for address in addresses for row in table.find(self._at, address)]
        if self.order == "id":
            id = context.schema.types[self.reference.type].address[-1]
            rows.sort(key=lambda row: sort_key(pointers.get(row.cells, id)))
        elif self.order == "linking":
            rows = self._in_order_of_linking(context, rows)
        if self.by:
            keys = {row.key: context.value(row, self.by) for row in rows}
            if UNKNOWN in keys.values():
                return None
            if len(distinct(keys.values())) < len(rows):
                context.doubt(f"The recording does not show how {self.reference.type} stand in a tie.")
            rows.sort(key=lambda row: sort_key(keys[row.key]))
        return rows[::-1] if self.falling else rows

    def count(self, context: EvalContext) -> int | None:
        if (addresses := self._addresses(context)) is None:
            return None
        table = context.state.tables[self.reference.type]
        return sum(table.count(self._at, address) for address in addresses)

    @property
    def _at(self) -> tuple[str, ...]:
        return *self.reference.pointers, *self.where

    def _addresses(self, context: EvalContext) -> list[tuple[str, ...]] | None:
        """The values that the rows hold at the pointers."""
        type, state = self.reference.type, context.state
        if not context.knows_members(type) or state.tables[type].has_unknown(self._at):
            return None
        if state.unknown and any((type, pointers.head(at)) in state.unknown for at in self._at):
            return None
        if not self.reference.pointers:
            return [self.equals]
        found = [
            values
            for row in self._targets(context)
            for values in row.addresses(self.reference.target_pointers)
        ]
        return None if None in found else [(*values, *self.equals) for values in found if values]

    def _targets(self, context: EvalContext) -> list[Row]:
        assert context.row
        rows, keys = [context.row], {context.row.key}
        if self.below:
            for row in rows:
                children = [child for child in context.referrers(self.below, row) if child.key not in keys]
                keys.update(child.key for child in children)
                rows += children
        return rows

    def _in_order_of_linking(self, context: EvalContext, rows: list[Row]) -> list[Row]:
        first, at = context.state.tables[self.reference.type].root.rows, self.reference.pointers
        late = {
            row.key
            for row in rows
            if row.key not in first or first[row.key].addresses(at) != row.addresses(at)
        }
        if len(late) > 1 and any(key in first for key in late):
            context.assume(
                "in-doubt", f"The state does not say in which order these {self.reference.type} were linked."
            )
        return sorted(rows, key=lambda row: row.key in late)

    def describe(self) -> str:
        pairs = zip(self.where, self.equals, strict=True)
        states = "".join(f" with {quoted(at)} {quoted(value)}" for at, value in pairs)
        descendants = ", with those of its descendants" if self.below else ""
        return f"{'its' if self.reference.pointers else 'all'} {self.reference.type}{states}{descendants}"


@dataclass(frozen=True)
class Ancestors(Rows):
    """The path from the root of a tree down to the row in hand."""

    tree: Reference

    def find(self, context: EvalContext) -> list[Row] | None:
        assert context.row
        row, path = context.row, {context.row.key: context.row}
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

    def find(self, context: EvalContext) -> list[Row] | None:
        if not self.matching:
            return context.rows
        if context.page is None or context.page.matching is None:
            refuse("unknown-entity", "The answer counts entities that the recording does not show.")
        return context.page.matching

    def count(self, context: EvalContext) -> int | None:
        return context.page.total if self.matching and context.page else len(context.rows)

    def describe(self) -> str:
        return f"the entities {'that match' if self.matching else 'shown'}"


def _mean(values: list[Json]) -> Json:
    terms = list(filter(is_scalar, values))
    if (total := add_up(terms)) is UNKNOWN:
        return UNKNOWN
    return json_number(Decimal(str(total)) / len(terms)) if terms else None


def _tally(values: list[Json]) -> dict[str, int]:
    """How often each text occurs, alone or in an array, in alphabetical order."""
    elements = (element for value in values for element in (value if isinstance(value, list) else [value]))
    counts = Counter(element for element in elements if element and isinstance(element, str))
    return {name: counts[name] for name in sorted(counts, key=lambda name: (name.lower(), name))}


OPERATIONS: dict[str, Callable[[list[Json]], Json]] = {
    "sum": add_up,
    "mean": _mean,
    "highest": lambda values: max(filter(is_scalar, values), key=sort_key, default=None),
    "lowest": lambda values: min(filter(is_scalar, values), key=sort_key, default=None),
    "list": list,
    "tally": _tally,
    "set": lambda values: list(_tally(values)),
}


@dataclass(frozen=True)
class Aggregate(Expression):
    """The count of some rows, or the sum, mean, highest, lowest, list, set or tally of a value of each.

    Example: a milestone's `open_issues` counts the issues that name it and have `"state": "open"`;
    `GET /tags` gives the set of the tags of all mails.
    """

    about_other_rows = True

    operation: Operation
    rows: tuple[Rows, ...]
    value: Expression | None = None
    # By address, how many rows count that the state does not hold; None where no answer showed that.
    unseen: dict[str, int | None] = field(default_factory=dict)

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        unseen = self.unseen.get(address_of(context), 0) if self.unseen else 0
        if self.value is None:
            counts = [unseen, *(rows.count(context) for rows in self.rows)]
            return UNKNOWN if None in counts else sum(filter(None, counts))
        values = []
        for rows in self.rows:
            if (found := rows.find(context)) is None or (unseen is None and not _are_all_held(context, rows)):
                return UNKNOWN
            values += [context.evaluate_on(row, self.value) for row in found]
        if any(value is UNKNOWN for value in values):
            return UNKNOWN
        result = OPERATIONS[self.operation](values)
        if self.operation == "set" and result != sorted(result):
            context.doubt(f"The recording does not show how {quoted(result)} sort, by case or not.")
        return result

    def describe(self) -> str:
        rows = " and ".join(rows.describe() for rows in self.rows)
        return (
            f"the {self.operation} of {self.value.describe()} over {rows}"
            if self.value
            else f"the number of {rows}"
        )


def aggregates_in(value: object) -> list[Aggregate]:
    return [part for part in parts_of(value) if isinstance(part, Aggregate)]


def counters_of(type: EntityType, reference: Reference) -> dict[str, Aggregate]:
    """By cell, the formulas of a type that count the rows which refer to it through a reference."""
    return {
        cell: aggregate
        for cell, formula in type.formulas.items()
        for aggregate in aggregates_in(formula)
        if aggregate.operation == "count"
        and any(isinstance(rows, Referrers) and rows.reference == reference for rows in aggregate.rows)
    }


def tracks_depth(type: EntityType) -> bool:
    counts = (aggregate for aggregate in aggregates_in(type.formulas) if aggregate.operation == "count")
    return any(isinstance(rows, Ancestors) for aggregate in counts for rows in aggregate.rows)


def counts_descendants(type: EntityType) -> bool:
    return any(isinstance(part, Referrers) and part.below for part in parts_of(type.formulas))


def arrays_in_use(schema: Schema) -> list[tuple[str, str]]:
    """The (type, cell) of which some read shows the set of all values."""
    aggregates = aggregates_in([type.formulas for type in schema.types.values()])
    places = (
        (rows.reference.type, cell)
        for aggregate in aggregates
        for rows in aggregate.rows
        if aggregate.operation in ("set", "tally") and isinstance(rows, Referrers)
        for cell in cells_read(aggregate.value)
    )
    return list(dict.fromkeys(places))


def _are_all_held(context: EvalContext, rows: Rows) -> bool:
    return isinstance(rows, Referrers) and bool(
        context.row and knows_referrers(context, rows.reference, context.row)
    )
