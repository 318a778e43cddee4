"""What a write changes: plain effects on the row in hand, and two that say when and for which rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.parts import Effect, Expression, is_generated
from tracetwin.core.rows import Rows
from tracetwin.core.schema import SCOPE, Reference, is_field
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.language.doubts import Unknown
from tracetwin.language.rows import Unseen
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, equal, quoted
from tracetwin.values.text import stems


@dataclass(frozen=True)
class Assign(Effect):
    """Sets the cells of the row in hand, in order, and stores it."""

    cells: dict[str, Expression]
    open_at: str | None = None  # the object in the body whose other members are stored as they are
    replaces: bool = False  # whether other fields that the row had are dropped
    consumed: tuple[str, ...] = ()  # the members there that only say what to do, as `new_name` does
    incidental: bool = False  # whether the row is not the call's target, so that a doubt costs only its cell

    def apply(self, context: EvalContext) -> None:
        if (found := context.row) is None:
            return
        cells = dict(found.cells)
        context.row = Row(found.type, found.key, cells, inferred=found.inferred)
        seen = context.value_source.seen_cells(found)
        seen = _copy_in_the_answer(context, found) | seen if self.incidental else seen
        if self.open_at is not None:
            self._store_others(context, cells)
        for cell, expression in self.cells.items():
            if (value := self._value(context, expression, seen.get(cell, ABSENT))) is ABSENT:
                cells.pop(cell, None)
            else:
                cells[cell] = value
        unchanged = context.before is found and equal(cells, found.cells)
        context.row = found if unchanged else context.store(context.row)

    def _value(self, context: EvalContext, expression: Expression, seen: Json) -> Json:
        if seen is UNKNOWN and is_generated(expression):
            return UNKNOWN  # the application made up a value here, and the recording does not say which
        try:
            return expression.evaluate(context, seen)
        except Stop:
            if self.incidental:
                return UNKNOWN
            raise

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

    def cells_changed(self) -> tuple[str, ...]:
        return tuple(self.cells)

    def stores_any_member(self) -> bool:
        return self.open_at is not None

    def describe(self) -> str:
        lines = [f"{quoted(cell)} becomes {expression.describe()}" for cell, expression in self.cells.items()]
        return "\n".join(lines + (["any other member is stored as sent"] if self.open_at is not None else []))


@dataclass(frozen=True)
class Remove(Effect):
    """Takes the row in hand out of the state. The answer may still show it."""

    keeps: tuple[str, ...] = ()  # the formulas that the answer shows as they stood before

    def apply(self, context: EvalContext) -> None:
        assert context.row
        kept = {cell: context.field(context.row, cell) for cell in self.keeps}
        context.remove(context.row)
        if kept:
            context.row = replace(context.row, cells=context.row.cells | kept)

    def cells_changed(self) -> tuple[str, ...]:
        return (MEMBERSHIP,)

    def describe(self) -> str:
        return "the entity is removed"


@dataclass(frozen=True)
class Insert(Effect):
    """Makes an entity that refers to the row in hand.

    Example: a new pool's queues are listed, and hold `default`; starting a rental makes its bill.
    """

    reference: Reference
    cells: dict[str, Expression]

    def apply(self, context: EvalContext) -> None:
        assert context.row
        key = max(context.state.next_key, context.value_source.key(context.state))
        child = Row(self.reference.type, key, link_to_parent(self.reference, context.row))
        inner = replace(context, before=None, row=child)
        Assign(self.cells, incidental=True).apply(inner)
        context.state = inner.state

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return ((self.reference.type, MEMBERSHIP),)

    def describe(self) -> str:
        return f"one of the {self.reference.type} is made with it"


@dataclass(frozen=True)
class Refuse(Effect):
    """Stops the call."""

    code: str
    why: str

    def apply(self, context: EvalContext) -> None:
        refuse(self.code, self.why)

    def describe(self) -> str:
        return "the call is refused"


@dataclass(frozen=True)
class ForEach(Effect):
    """Carries out effects on other rows, which have the cells of the row in hand as their element.

    If the state does not say which rows they are, what the effects change is unknown for their whole type.

    Example: a new comment sets its issue's `updated_at`; a deleted post takes its comments along.
    """

    rows: Rows
    effects: tuple[Effect, ...]
    assumption: str | None = None  # why it is only an inference, if there are such rows
    element: Expression | None = None  # in place of the cells

    def apply(self, context: EvalContext) -> None:
        if self.assumption and context.is_recorded:
            return  # a replay has the history to go by, and needs no guess
        for row in reached(context, self.rows):
            if self.assumption:
                context.assume("referenced-entity", self.assumption)
            if row is None:
                self._forget(context)
                continue
            inner = turned_to(context, row)
            inner.element = self.element.evaluate(context) if self.element else inner.element
            for effect in self.effects:
                effect.apply(inner)
            context.state = inner.state

    def _forget(self, context: EvalContext) -> None:
        if changes := self._changes:
            unknown, written = context.state.unknown.union(changes), context.state.written | {self.rows.type}
            context.state = replace(context.state, unknown=unknown, written=written)

    @property
    def _changes(self) -> tuple[tuple[str, str], ...]:
        return tuple((self.rows.type, cell) for effect in self.effects for cell in effect.cells_changed())

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        further = (place for effect in self.effects for place in effect.accounts_for())
        return () if self.assumption else (*self._changes, *further)

    def doubt(self) -> str | None:
        return self.assumption

    def describe(self) -> str:
        start = f"{'by inference, ' if self.assumption else ''}for {self.rows.describe_each()}"
        return "\n".join(
            f"{start}, {line}" for effect in self.effects for line in effect.describe().splitlines()
        )


@dataclass(frozen=True)
class When(Effect):
    """An effect of only those calls for which one of some tests holds.

    Example: a name is stored as sent, but a very long one was cut, so after such a call it is unknown.
    """

    tests: tuple[Expression, ...]
    effect: Effect

    def apply(self, context: EvalContext) -> None:
        if any(test.evaluate(context) for test in self.tests):
            self.effect.apply(context)

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return self.effect.accounts_for()

    def describe(self) -> str:
        tests = " or ".join(test.describe() for test in self.tests)
        return "\n".join(f"if {tests}, {line}" for line in self.effect.describe().splitlines())


def only_if(tests: Sequence[Expression], effect: Effect) -> Effect:
    """With no tests, every call has the effect."""
    return When(tuple(tests), effect) if tests else effect


def unknown_cells(*cells: str) -> dict[str, Expression]:
    return {cell: Unknown(pointers.child("", cell)) for cell in cells}


def update(rows: Rows, cells: dict[str, Expression]) -> ForEach:
    return ForEach(rows, (Assign(cells, incidental=True),))


def forget(type: str, cell: str) -> Effect:
    """A change to a type's entities that no rule explains. Reads of what it changes are refused."""
    some = Unseen(Reference.to_all(type))
    return ForEach(some, (Remove(),)) if cell == MEMBERSHIP else update(some, unknown_cells(cell))


def reached(context: EvalContext, rows: Rows) -> Iterator[Row | None]:
    """Some rows, for the row in hand as the call found it and as it stands. None for those not known."""
    keys, is_changed = set(), context.before is not None and context.before is not context.row
    for version in (context.before, context.row) if is_changed else (context.row,):
        found = rows.find(context, version)
        if found is None:
            yield None
        for row in found or ():
            if row.key not in keys:
                keys.add(row.key)
                yield context.state.row(row.type, row.key) or row


def turned_to(context: EvalContext, row: Row) -> EvalContext:
    """The context in which `ForEach` works on one row."""
    return replace(context, before=row, row=row, element=context.row.cells if context.row else ABSENT)


def link_to_parent(reference: Reference, parent: Row) -> JsonObject:
    """The cells by which a child names its parent."""
    cells: JsonObject = {}
    for ours, theirs in zip(reference.pointers, reference.target_pointers, strict=True):
        cell, *inside = pointers.steps(ours)
        value = pointers.get(parent.cells, theirs)
        cells[cell] = as_text(value) if cell.startswith(SCOPE) else {inside[0]: value} if inside else value
    return cells


def _copy_in_the_answer(context: EvalContext, row: Row) -> JsonObject:
    """A recorded call may end in a later second than it began, and only its answer tells."""
    answer, id = context.value_source.seen_answer(), context.schema.types[row.type].id_field or ""
    for at, copy in pointers.walk(answer.body) if answer else ():
        is_it = isinstance(copy, dict) and equal(copy.get(id), row.cells.get(id, ABSENT))
        if is_it and stems(pointers.last_name(at)) & stems(row.type):
            return dict(copy)
    return {}
