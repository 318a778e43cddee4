"""What a write changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.parts import Effect, Expression, is_generated
from tracetwin.core.schema import SCOPE, Reference, is_field
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.language.doubts import Unknown
from tracetwin.language.links import related_rows
from tracetwin.language.predicates import Predicate, changed_cells
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, equal, quoted
from tracetwin.values.text import stems


@dataclass(frozen=True)
class Assign(Effect):
    """Sets the target's cells, in order, and stores it."""

    cells: dict[str, Expression]
    open_at: str | None = None  # the object in the body whose other members are stored as they are
    replaces: bool = False  # whether other fields that the row had are dropped
    consumed: tuple[str, ...] = ()  # the members there that only say what to do, as `new_name` does

    def apply(self, context: EvalContext) -> None:
        if context.row is None:
            return
        found, cells = context.row, dict(context.row.cells)
        context.row = Row(context.row.type, context.row.key, cells, inferred=context.row.inferred)
        seen = context.value_source.seen_cells(context.row)
        if self.open_at is not None:
            self._store_others(context, cells)
        for cell, expression in self.cells.items():
            shown = seen.get(cell, ABSENT)
            # The application made up a value here, and the recording does not say which.
            value = (
                UNKNOWN
                if shown is UNKNOWN and is_generated(expression)
                else expression.evaluate(context, shown)
            )
            if value is ABSENT:
                cells.pop(cell, None)
            else:
                cells[cell] = value
        unchanged = context.before is found and equal(cells, found.cells)
        context.row = found if unchanged else context.store(context.row)

    def _store_others(self, context: EvalContext, cells: dict[str, Json]) -> None:
        assert context.row and self.open_at is not None
        type = context.schema.types[context.row.type]
        ruled = {*self.cells, *type.formulas, type.id_field}
        if self.replaces:
            for cell in [cell for cell in cells if is_field(cell) and cell not in ruled]:
                del cells[cell]
        sent = pointers.get(context.body, self.open_at)
        for name, value in sent.items() if isinstance(sent, dict) else ():
            if not is_field(name):
                refuse("member-not-accepted", f"A new field cannot be named {quoted(name)}.")
            if name not in ruled and name not in self.consumed:
                cells[name] = value

    def assignments(self) -> dict[str, Expression]:
        return self.cells

    def stores_any_member(self) -> bool:
        return self.open_at is not None

    def describe(self) -> str:
        lines = [f"{quoted(cell)} becomes {expression.describe()}" for cell, expression in self.cells.items()]
        return "\n".join(lines + (["any other member is stored as sent"] if self.open_at is not None else []))


@dataclass(frozen=True)
class Remove(Effect):
    """Takes the target out of the state. The answer may still show it."""

    def apply(self, context: EvalContext) -> None:
        assert context.row
        context.remove(context.row)

    def describe(self) -> str:
        return "the entity is removed"


@dataclass(frozen=True)
class ForEach(Effect):
    """Sets cells of the entities that the target refers to, or that refer to it, before or after the write.

    The expressions are about each such entity, and have the target's cells as their element.

    Example: a new comment sets its issue's `updated_at`; an order lowers the `stock` of its product.
    """

    reference: Reference
    upward: bool  # whether the target refers to them, or they to it
    cells: dict[str, Expression]
    harmless: tuple[str, ...] | None = None  # the cells that an update was seen to change with no such effect

    @property
    def type(self) -> str:
        return self.reference.target if self.upward else self.reference.type

    def apply(self, context: EvalContext) -> None:
        if self.harmless is not None and set(self.harmless).issuperset(changed_cells(context)):
            return
        if self.upward and context.row and None in context.row.addresses(self.reference.pointers):
            for cell in self.cells:
                Forget(self.type, cell).apply(context)  # one of them changes, and we cannot say which
        for row in related_rows(context, self.reference, upward=self.upward):
            if not equal((new := changed(context, row, self.cells)).cells, row.cells):
                context.store(new)

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return tuple((self.type, cell) for cell in self.cells)

    def describe(self) -> str:
        unless = f", unless only {', '.join(map(quoted, self.harmless))} change" if self.harmless else ""
        lines = (
            f"{quoted(cell)} of its {self.type} becomes {rule.describe()}{unless}"
            for cell, rule in self.cells.items()
        )
        return "\n".join(lines)


@dataclass(frozen=True)
class Forget(Effect):
    """A write changes a type's entities in a way that no rule explains. Reads of what it changes are refused.

    Example: each new note lowers a quota by an amount that nothing in the call gives.
    """

    type: str
    cell: str
    if_sent: tuple[str, ...] = ()  # the members of which a call must send one, if not every call does it

    def apply(self, context: EvalContext) -> None:
        if self.if_sent and all(pointers.get(context.body, member) is ABSENT for member in self.if_sent):
            return
        state = context.state
        unknown = state.unknown | {(self.type, self.cell)}
        context.state = replace(state, unknown=unknown, written=state.written | {self.type})

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return ((self.type, self.cell),)

    def doubt(self) -> str:
        return f"After this write, {self.describe()}."

    def describe(self) -> str:
        what = "which there are" if self.cell == MEMBERSHIP else quoted(self.cell)
        when = f" if {' or '.join(map(quoted, self.if_sent))} is sent" if self.if_sent else ""
        return f"of the {self.type}, {what} is no longer known{when}"


@dataclass(frozen=True)
class Spawn(Effect):
    """A write makes an entity that refers to its target, which may name that entity in a field.

    Example: a new pool's queues are listed, and hold `default`, whose id is the pool's `default_queue_id`;
    starting a rental makes its bill.
    """

    reference: Reference
    cells: dict[str, Expression]
    named_in: str | None  # the parent's cell that holds the child's id

    def apply(self, context: EvalContext) -> None:
        assert context.row
        key = max(context.state.next_key, context.value_source.key(context.state))
        child = Row(self.reference.type, key, link_to_parent(self.reference, context.row))
        about_child = replace(context, before=None, row=child)
        for cell, expression in self.cells.items():
            if (value := _value(expression, about_child)) is not ABSENT:
                child.cells[cell] = value
        context.store(child)
        if self.named_in:
            id = pointers.get(child.cells, context.schema.types[child.type].address[-1])
            context.row = context.store(replace(context.row, cells=context.row.cells | {self.named_in: id}))

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return ((self.reference.type, MEMBERSHIP),)

    def describe(self) -> str:
        named = f", and named in {quoted(self.named_in)}" if self.named_in else ""
        return f"one of the {self.reference.type} is made with it{named}"


@dataclass(frozen=True)
class Stride(Effect):
    """A write moves the application's counter by more than one, or not at all.

    Example: each deploy is given a revision, and the write after it gets one that is three higher.
    """

    steps: int

    def apply(self, context: EvalContext) -> None:
        context.skips = self.steps - 1

    def describe(self) -> str:
        return f"the application's revision moves by {self.steps}"


def changed(context: EvalContext, row: Row, rules: dict[str, Expression]) -> Row:
    """A row that is related to the call's target, with some cells set. A doubt costs only its cell."""
    about, cells = about_related(context, row), row.cells
    for cell, expression in rules.items():
        seen = context.value_source.seen_cells(row).get(cell) or _shown_in_a_copy(context, row, cell)
        cells = pointers.put(cells, pointers.child("", cell), _value(expression, about, seen))
    return replace(row, cells=cells)


def _value(expression: Expression, context: EvalContext, seen: Json = ABSENT) -> Json:
    try:
        return expression.evaluate(context, seen)
    except Stop:
        return UNKNOWN


def about_related(context: EvalContext, row: Row) -> EvalContext:
    """The context in which `ForEach` works out the cells of one row."""
    return replace(context, before=row, row=row, element=context.row.cells if context.row else ABSENT)


def link_to_parent(reference: Reference, parent: Row) -> JsonObject:
    """The cells by which a child names its parent."""
    cells: JsonObject = {}
    for ours, theirs in zip(reference.pointers, reference.target_pointers, strict=True):
        cell, *inside = pointers.steps(ours)
        value = pointers.get(parent.cells, theirs)
        cells[cell] = as_text(value) if cell.startswith(SCOPE) else {inside[0]: value} if inside else value
    return cells


def _shown_in_a_copy(context: EvalContext, row: Row, cell: str) -> Json:
    """A recorded call may end in a later second than it began, and only its answer tells."""
    answer, id = context.value_source.seen_answer(), context.schema.types[row.type].id_field or ""
    for at, copy in pointers.walk(answer.body) if answer else ():
        is_it = isinstance(copy, dict) and equal(copy.get(id), row.cells.get(id, ABSENT))
        if is_it and stems(pointers.last_name(at)) & stems(row.type):
            return copy.get(cell, ABSENT)
    return ABSENT


@dataclass(frozen=True)
class When(Effect):
    """An effect of only those calls for which one of some predicates holds.

    Example: a name is stored as sent, but a very long one was cut, so after such a call it is unknown.
    """

    tests: tuple[Predicate, ...]
    effect: Effect

    def apply(self, context: EvalContext) -> None:
        if any(test.match(context) for test in self.tests):
            self.effect.apply(context)

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return self.effect.accounts_for()

    def describe(self) -> str:
        tests = " or ".join(test.describe() for test in self.tests)
        return "\n".join(f"if {tests}, {line}" for line in self.effect.describe().splitlines())


def only_if(tests: Sequence[Predicate], effect: Effect) -> Effect:
    """With no tests, every call has the effect."""
    return When(tuple(tests), effect) if tests else effect


def unknown_cells(*cells: str) -> dict[str, Expression]:
    return {cell: Unknown(pointers.child("", cell)) for cell in cells}
