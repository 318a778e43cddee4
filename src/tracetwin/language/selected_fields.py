"""A GraphQL view: the fields that the call selects."""

import json
import re
import sys
from dataclasses import dataclass, field

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.language.links import sort_key
from tracetwin.values import pointers
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Blank,
    Json,
    JsonObject,
    as_text,
    equal,
    is_integer,
    is_scalar,
    quoted,
)

_ORDER = re.compile(r"(\w+)_(asc|desc)", re.IGNORECASE)


@dataclass(frozen=True)
class SelectedFields(Expression):
    """The fields of the row in hand that a GraphQL document selects. References are followed to any depth.

    Example: `{ book(id: 7) { title author { name } } }`, though no recorded document asked for both.
    Near miss: a field that no recorded document selected is refused.
    """

    pointer: str = ""  # from the root field to the entity, such as "/edges/node"
    type_names: dict[str, str] = field(
        default_factory=dict
    )  # the `__typename` of each type, if fragments gave it

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        assert context.row
        selection = pointers.get(next(iter(context.call.selection.values()), None), self.pointer)
        shown = self._of_row(context, context.row, selection if isinstance(selection, dict) else {})
        volatile = context.schema.types[context.row.type].volatile if isinstance(seen, dict) else ()
        return shown | {cell: seen[cell] for cell in volatile if cell in seen}

    def describe(self) -> str:
        return "the selected fields of the entity"

    def _of_row(self, context: EvalContext, row: Row, selection: JsonObject) -> JsonObject:
        shown: JsonObject = {}
        for cell, inner in selection.items():
            value = context.field(row, cell)
            if cell == "__typename" and isinstance(value, Blank):
                value = self.type_names.get(row.type, value)
            elif cell.endswith(")") and inner and isinstance(value, Blank):
                shown |= self._with_arguments(context, row, cell, inner)
                continue
            if value is UNKNOWN and context.omitted is not None:
                context.assume("unknown-value", f"The answer leaves out {quoted(cell)}, which is not known.")
                context.omitted.append((row, cell))
            elif value is UNKNOWN:
                id = quoted(row.cells.get(context.schema.types[row.type].id_field or ""))
                refuse(
                    "unknown-value",
                    f"The answer needs {quoted(cell)} of {row.type} {id}, which is not known.",
                )
            elif value is not ABSENT:
                references = (link for link in context.schema.references_from(row.type) if link.cell == cell)
                shown[cell] = self._of_value(context, value, inner, next(references, None))
        return shown

    def _with_arguments(self, context: EvalContext, row: Row, cell: str, selection: JsonObject) -> JsonObject:
        """A list that was recorded only without these arguments, such as `books(first: 2)`."""
        name, _, text = cell.removesuffix(")").partition("(")
        arguments = _ListArguments.read(json.loads(text))
        whole = self._of_row(context, row, {name: dict.fromkeys(arguments.fields) | selection}).get(name)
        if not isinstance(whole, list):
            return {}
        context.assume("query-not-accepted", f"No recorded document sent {quoted(name)} these arguments.")
        return {cell: arguments.apply(whole)}

    def _of_value(
        self, context: EvalContext, value: Json, selection: JsonObject | None, reference: Reference | None
    ) -> Json:
        """What an embedded object lacks is taken from the entity that it refers to."""
        if isinstance(value, list):
            return [self._of_value(context, element, selection, reference) for element in value]
        if not isinstance(value, dict) or selection is None:
            return value
        if any(member is UNKNOWN for member in value.values()):
            refuse("unknown-value", "The answer needs an object that is not wholly known.")
        shown = {
            name: self._of_value(context, value[name], selection[name], None)
            for name in selection
            if name in value
        }
        if reference and (lacking := {name: inner for name, inner in selection.items() if name not in shown}):
            id = value.get(pointers.last_name(reference.pointers[-1]))
            table = context.state.tables[reference.target]
            for row in table.find(reference.target_pointers[-1:], [as_text(id)])[:1] if is_scalar(id) else ():
                shown |= self._of_row(context, row, lacking)
        return shown


@dataclass(frozen=True)
class _ListArguments:
    """Those that most GraphQL servers give a list."""

    where: JsonObject
    order: tuple[str, bool] | None  # a field, and whether it falls
    window: slice

    @classmethod
    def read(cls, sent: JsonObject) -> "_ListArguments":
        rest = dict(sent)
        where, order = rest.pop("where", {}), _ORDER.fullmatch(as_text(rest.get("orderBy", "")))
        offset = next((rest.pop(name) for name in ("skip", "offset") if name in rest), 0)
        limit = next((rest.pop(name) for name in ("first", "limit", "take") if name in rest), sys.maxsize)
        is_usual = isinstance(where, dict) and all(map(is_scalar, where.values()))
        is_usual &= all(is_integer(number) and number >= 0 for number in (offset, limit))
        if not is_usual or rest.keys() - ({"orderBy"} if order else set()):
            refuse(
                "query-not-accepted",
                f"The recording does not show what {quoted(sent)} does to a nested list.",
            )
        return cls(
            where, (order[1], order[2].upper() == "DESC") if order else None, slice(offset, offset + limit)
        )

    @property
    def fields(self) -> list[str]:
        return [*self.where, *(self.order[:1] if self.order else ())]

    def apply(self, elements: list[Json]) -> list[Json]:
        for name in self.fields:
            if not all(isinstance(element, dict) and is_scalar(element.get(name)) for element in elements):
                refuse("query-not-accepted", f"The recording does not show {quoted(name)} of every element.")
        kept = [
            element
            for element in elements
            if all(equal(element[name], self.where[name]) for name in self.where)
        ]
        if self.order:
            name, falls = self.order
            kept.sort(key=lambda element: sort_key(element[name]), reverse=falls)
        return kept[self.window]
