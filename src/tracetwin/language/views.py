"""Views: how an answer shows rows."""

from dataclasses import dataclass, field, replace

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Address, Expression
from tracetwin.core.schema import is_field
from tracetwin.core.state import Row
from tracetwin.language.apply import applied
from tracetwin.language.inputs import Field
from tracetwin.language.lists.order import Order
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, quoted


@dataclass(frozen=True)
class Shown(Expression):
    """The row in hand, through one view."""

    members: dict[str, str]  # the cell that each member shows
    optional: tuple[str, ...] = ()  # the members that some recordings lack
    open: bool = False  # whether it shows any other field that a row has
    places: dict[str, str] = field(default_factory=dict)  # of each member, if some lie further in
    holder: str = ""  # the member that then holds any other

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        assert context.row
        return self.render(context, context.row, seen)

    def select(self, context: EvalContext, names: tuple[str, ...] | None, seen: Json = ABSENT) -> Json:
        """A member that is not named need not be known."""
        if names is None:
            return self.evaluate(context, seen)
        narrow = replace(self, members={name: cell for name, cell in self.members.items() if name in names})
        holders = (pointers.head(at) for at in self.places.values() if at.count("/") > 1)
        return Expression.select(narrow, context, (*names, *holders), seen)

    def render(self, context: EvalContext, row: Row, seen: Json = ABSENT) -> JsonObject:
        type = context.schema.types[row.type]
        plain = not (type.formulas or context.state.unknown or row.inferred)
        may_lack = self.open or row.inferred
        shown = {}
        for name, cell in self.members.items():
            value = row.cells.get(cell, ABSENT) if plain else context.field(row, cell)
            if cell in type.volatile and isinstance(seen, dict):
                value = pointers.get(seen, self._place(name))
            if value is UNKNOWN and context.omitted is not None and cell != type.id_field:
                context.assume("unknown-value", f"The answer leaves out {quoted(name)}, which is not known.")
                context.omitted.append((row, cell))
                continue
            if value is UNKNOWN or (value is ABSENT and not may_lack and name not in self.optional):
                entity = f"{row.type} {quoted(row.cells.get(type.id_field))}" if type.id_field else row.type
                refuse("unknown-value", f"The answer needs {quoted(name)} of {entity}, which is not known.")
            if value is not ABSENT:
                shown[name] = value
        if self.open:
            others = (
                cell for cell in row.cells if cell not in (*self.members, type.id_field) and is_field(cell)
            )
            shown |= {cell: row.cells[cell] for cell in others if row.cells[cell] is not UNKNOWN}
        return self._nested(shown) if self.holder else shown

    def _place(self, name: str) -> str:
        return self.places.get(name) or pointers.child(f"/{self.holder}" if self.holder else "", name)

    def _nested(self, flat: JsonObject) -> JsonObject:
        nested: JsonObject = {}
        for name, value in flat.items():
            *outer, last = pointers.steps(self._place(name))
            holder = nested
            for step in outer:
                if not isinstance(holder := holder.setdefault(step, {}), dict):
                    refuse("unknown-value", f"{quoted(step)} of this entity cannot hold {quoted(name)}.")
            holder[last] = value
        return nested | {self.holder: nested.get(self.holder, {})}

    def describe(self) -> str:
        return "the entity" if self.open else f"the entity's {len(self.members)} fields"


@dataclass(frozen=True)
class Listed(Expression):
    """The rows that the call listed or wrote, each through one expression."""

    element: Expression
    empty: Json = ABSENT  # what stands for no rows, if not an empty array
    order: Order | None = None  # if they are not shown in the order that the call took them
    omitted: bool = False  # whether the answer leaves out the array when it is empty

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        fits = isinstance(seen, list) and len(seen) == len(context.rows)
        fields = context.page.fields if context.page else None
        outer, values = context.row, []
        for index, row in enumerate(self.order.sort(context, context.rows) if self.order else context.rows):
            context.row = row
            values.append(self.element.select(context, fields, seen[index] if fits else ABSENT))
        context.row = outer
        if any(value is UNKNOWN for value in values):
            return UNKNOWN
        if not values and self.omitted:
            return ABSENT
        return values if values or self.empty is ABSENT else self.empty

    def in_order(self, order: Order | None) -> Expression:
        return replace(self, order=order)

    def describe(self) -> str:
        return f"for each entity, {self.element.describe()}"


def keyed(key: str, listed: Listed, ending: str = "") -> Expression:
    """The rows that the call listed, as a map from a field of each, and an ending, to how it is shown."""
    return applied("keyed", Listed(Field(key)), listed, ending=ending)


@dataclass(frozen=True)
class Composite(Expression):
    """A document with members that are the answers of other routes.

    Example: `GET /setup` holds under `peers` whatever `GET /setup/peers` would list.
    """

    own: Expression  # its other members
    parts: dict[str, tuple[Address, Expression]]  # what each route reads, and how it shows that

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        shown = self.own.evaluate(context, seen)
        for name, (address, body) in self.parts.items():
            inner = replace(context, before=None, row=None, rows=[])
            for _ in address.locate(inner):
                shown[name] = body.evaluate(inner, pointers.get(seen, pointers.child("", name)))
        return UNKNOWN if any(value is UNKNOWN for value in shown.values()) else shown

    def describe(self) -> str:
        return (
            f"{self.own.describe()}, with {', '.join(map(quoted, self.parts))} as their own routes show them"
        )
