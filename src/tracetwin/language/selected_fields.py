"""A GraphQL view: the fields that the call selects."""

from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, is_scalar, quoted


@dataclass(frozen=True)
class SelectedFields(Expression):
    """The fields of the row in hand that a GraphQL document selects. References are followed to any depth.

    Example: `{ book(id: 7) { title author { name } } }`, though no recorded document asked for both.
    Near miss: a field that no recorded document selected is refused.
    """

    pointer: str = ""  # from the root field to the entity, such as "/edges/node"

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        assert context.row
        selection = pointers.get(next(iter(context.call.selection.values()), None), self.pointer)
        shown = _of_row(context, context.row, selection if isinstance(selection, dict) else {})
        volatile = context.schema.types[context.row.type].volatile if isinstance(seen, dict) else ()
        return shown | {cell: seen[cell] for cell in volatile if cell in seen}

    def describe(self) -> str:
        return "the selected fields of the entity"


def _of_row(context: EvalContext, row: Row, selection: JsonObject) -> JsonObject:
    shown = {}
    for cell, inner in selection.items():
        value = context.field(row, cell)
        if value is UNKNOWN and context.omitted is not None:
            context.assume("unknown-value", f"The answer leaves out {quoted(cell)}, which is not known.")
            context.omitted.append((row, cell))
        elif value is UNKNOWN:
            id = quoted(row.cells.get(context.schema.types[row.type].id_field or ""))
            refuse(
                "unknown-value", f"The answer needs {quoted(cell)} of {row.type} {id}, which is not known."
            )
        elif value is not ABSENT:
            references = (link for link in context.schema.references_from(row.type) if link.cell == cell)
            shown[cell] = _of_value(context, value, inner, next(references, None))
    return shown


def _of_value(
    context: EvalContext, value: Json, selection: JsonObject | None, reference: Reference | None
) -> Json:
    """What an embedded object lacks is taken from the entity that it refers to."""
    if isinstance(value, list):
        return [_of_value(context, element, selection, reference) for element in value]
    if not isinstance(value, dict) or selection is None:
        return value
    if any(member is UNKNOWN for member in value.values()):
        refuse("unknown-value", "The answer needs an object that is not wholly known.")
    shown = {
        name: _of_value(context, value[name], selection[name], None) for name in selection if name in value
    }
    if reference and (lacking := {name: inner for name, inner in selection.items() if name not in shown}):
        id = value.get(pointers.last_name(reference.pointers[-1]))
        table = context.state.tables[reference.target]
        for row in table.find(reference.target_pointers[-1:], [as_text(id)])[:1] if is_scalar(id) else ():
            shown |= _of_row(context, row, lacking)
    return shown
