"""Values that sum up a set of rows."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Expression, cells_read, parts_of
from tracetwin.core.rows import Rows
from tracetwin.core.schema import EntityType, Reference
from tracetwin.language.functions.numbers import add_up, json_number
from tracetwin.language.links import address_of, sort_key
from tracetwin.language.rows import Referrers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, is_scalar, quoted

Operation = Literal["count", "sum", "mean", "highest", "lowest", "first", "last", "list", "set", "tally"]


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
    "first": lambda values: values[0] if values else None,
    "last": lambda values: values[-1] if values else None,
    "list": list,
    "tally": _tally,
    "set": lambda values: list(_tally(values)),
}


@dataclass(frozen=True)
class Aggregate(Expression):
    """The count of some rows, or an operation over a value of each, such as their sum, highest, set or tally.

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
        if not all(rows.is_whole(context) for rows in self.rows):
            return UNKNOWN
        unseen = self.unseen.get(address_of(context), 0) if self.unseen else 0
        if self.value is None:
            counts = [unseen, *(rows.count(context) for rows in self.rows)]
            return UNKNOWN if None in counts else sum(filter(None, counts))
        values = []
        for rows in self.rows:
            found = rows.find(context, context.row)
            if found is None or (unseen is None and not rows.are_all_held(context)):
                return UNKNOWN
            values += [context.evaluate_on(row, self.value) for row in found]
        if any(value is UNKNOWN for value in values):
            return UNKNOWN
        result = OPERATIONS[self.operation](values)
        if self.operation == "set" and result != sorted(result):
            context.doubt(f"The recording does not show how {quoted(result)} sort, by case or not.")
        return result

    def rows_read(self) -> tuple[Rows, ...]:
        return self.rows

    def unseen_rows(self) -> dict[str, int | None] | None:
        return self.unseen if self.operation == "count" else None

    def values_listed(self) -> tuple[tuple[str, str], ...]:
        cells = cells_read(self.value) if self.operation in ("set", "tally") else []
        return tuple((rows.type, cell) for rows in self.rows for cell in cells)

    def describe(self) -> str:
        rows = " and ".join(rows.describe() for rows in self.rows)
        return (
            f"the {self.operation} of {self.value.describe()} over {rows}"
            if self.value
            else f"the number of {rows}"
        )


def counters_of(type: EntityType, reference: Reference) -> dict[str, dict[str, int | None]]:
    """The cells that count all that refer to an entity, each with its `unseen`."""
    return {
        cell: unseen
        for cell, formula in type.formulas.items()
        if (unseen := formula.unseen_rows()) is not None and formula.rows_read() == (Referrers(reference),)
    }


def tracks_depth(type: EntityType) -> bool:
    counts = (part for part in parts_of(type.formulas) if part.unseen_rows() is not None)
    return any(rows.walks == "up" for count in counts for rows in count.rows_read())
