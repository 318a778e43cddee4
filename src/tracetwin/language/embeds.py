"""Copies of other entities, which are drawn from their sources whenever they are read."""

from dataclasses import dataclass, replace

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Expression
from tracetwin.core.schema import Reference, Schema
from tracetwin.core.state import Row
from tracetwin.language.inputs import Field
from tracetwin.language.links import address_of, copies_in, id_member, sort_key, source_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, is_empty, quoted

Members = dict[str, Expression | None]  # None for a member that each copy keeps for itself


@dataclass(frozen=True)
class PerEntity(Expression):
    """A value that only copies of an entity show, as they showed it."""

    values: dict[str, Json]  # by address

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        return self.values.get(address_of(context), UNKNOWN)

    def describe(self) -> str:
        return "as recorded for that entity"


@dataclass(frozen=True)
class ByMember:
    name: str
    by_code_point: bool = False  # whether capitals come first

    def sort(self, copies: list[JsonObject]) -> list[JsonObject]:
        return sorted(copies, key=lambda copy: sort_key(copy.get(self.name), self.by_code_point))


@dataclass(frozen=True)
class CopyOrder:
    readings: tuple[ByMember, ...]  # that fit every recorded array, the likeliest first
    may_be_as_sent: bool  # whether the arrays could as well be in the order that they were given
    only: tuple[tuple[str, ...], ...] | None = None  # the ids of the arrays seen, if these prove no order
    id: str = ""  # the member that holds those

    def arrange(self, context: EvalContext, copies: list[JsonObject], cell: str) -> list[JsonObject]:
        first, *rivals = (reading.sort(copies) for reading in self.readings)
        ids = {as_text(copy.get(self.id)) for copy in copies} if self.only else set()
        is_unseen = self.only is not None and not any(map(ids.issubset, self.only))
        if any(rival != first for rival in rivals) or (self.may_be_as_sent and copies != first) or is_unseen:
            context.assume(
                "in-doubt", f"The recording does not show in which order {quoted(cell)} would stand."
            )
        return first


@dataclass(frozen=True)
class Lookup(Expression):
    """An embedded object is a view of the entity that it names, and follows that entity's changes.

    Example: a rack shows `"site": {"id": 2, "name": "Quay"}`, and a rename of site 2 shows there too.
    """

    stores = True
    about_other_rows = True

    reference: Reference
    members: Members
    order: CopyOrder | None
    strangers: dict[str, Json]  # by id, the entities that only copies show; None if their copies differ

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        assert context.row
        held = context.row.cells.get(self.reference.cell, ABSENT)
        if not isinstance(held, list | dict) or not held:
            return held
        copies = [self._render(context, link) for link in copies_in(held)]
        if any(copy is UNKNOWN for copy in copies) or not copies:
            return UNKNOWN
        if self.order and len(copies) > 1:
            copies = self.order.arrange(context, copies, self.reference.cell)
        return copies if isinstance(held, list) else copies[0]

    def _render(self, context: EvalContext, link: JsonObject) -> Json:
        assert context.row
        if source := source_of(context.state, self.reference, context.row, link):
            return _render_copy(context, source, self.members, link)
        if self.is_bare:
            return {
                name: link.get(name) if name == id_member(self.reference) or not rule else rule.constant()
                for name, rule in self.members.items()
            }
        id = as_text(link.get(id_member(self.reference)))
        if id not in self.strangers:
            return UNKNOWN
        return self.strangers[id] or (link if len(link) > 1 else UNKNOWN)

    @property
    def is_bare(self) -> bool:
        """Whether it shows nothing of its entity but the id, beside markers that are the same for all."""
        others = [rule for name, rule in self.members.items() if name != id_member(self.reference)]
        return bool(others) and all(
            rule and isinstance(rule.constant(), str) and rule.constant() for rule in others
        )

    def stored(self, value: Json) -> Json:
        id = id_member(self.reference)
        if isinstance(value, list):
            links = [self.stored(copy) for copy in value]
            if self.order and not self.order.may_be_as_sent:
                links.sort(key=lambda link: sort_key(link.get(id)))  # one order stands for all
            return links
        if not isinstance(value, dict) or self.strangers.get(as_text(value.get(id)), ABSENT) is None:
            return value
        return {name: member for name, member in value.items() if name == id or not self.members.get(name)}

    def describe(self) -> str:
        return f"a view of the {self.reference.target} that it names"


@dataclass(frozen=True)
class OtherView(Expression):
    """Some routes show a reference in another form: as ids, or as copies with other members.

    Example: a list shows `"tags": [4]` where an item read shows `"tags": [{"id": 4, "name": "rope"}]`.
    """

    about_other_rows = True

    reference: Reference  # as the row keeps it
    spelling: Reference  # the same, as these routes show it
    copies: Lookup | None  # None if they show ids
    empty: Json  # what they show for no link

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        assert context.row
        cells, cell = context.row.cells, self.spelling.cell
        if cell in cells:
            ids = linked_ids(self.spelling, cells)  # while formulas are learned, a row has all that was shown
        elif (self.reference.type, self.reference.cell) in context.state.unknown:
            return UNKNOWN
        elif self.reference.many and not self.copies:
            # The row's own view may sort them.
            ids = linked_ids(
                self.reference, {self.reference.cell: context.field(context.row, self.reference.cell)}
            )
        else:
            ids = linked_ids(self.reference, cells)
        if any(id is UNKNOWN for id in ids):
            return UNKNOWN
        if not ids:
            return self.empty
        links = _links(self.spelling, ids)
        if self.copies is None:
            return links
        return self.copies.evaluate(context.about(replace(context.row, cells=cells | {cell: links})))

    def implied(self, cells: JsonObject) -> JsonObject:
        """What some cells, which hold this view, say of the reference that a row keeps."""
        cell, shown = self.reference.cell, cells.get(self.spelling.cell, UNKNOWN)
        if shown is UNKNOWN or shown is ABSENT:
            return {}
        ids = linked_ids(self.spelling, cells)
        if cells.get(cell, UNKNOWN) is UNKNOWN:
            return {cell: _links(self.reference, ids) if ids else shown}
        agree = sorted(map(as_text, ids)) == sorted(map(as_text, linked_ids(self.reference, cells)))
        return {} if agree else {cell: UNKNOWN}

    def cells_read(self) -> tuple[str, ...]:
        return (self.reference.cell,)

    def describe(self) -> str:
        form = "a view" if self.copies else "the ids"
        return f"{form} of the {self.reference.target} that {quoted(self.reference.cell)} names"


def spellings(schema: Schema, reference: Reference) -> list[Reference]:
    """A reference as each view of its type shows it."""
    views = (
        formula
        for formula in schema.types[reference.type].formulas.values()
        if isinstance(formula, OtherView)
    )
    return [reference, *(formula.spelling for formula in views if formula.reference == reference)]


def linked_ids(reference: Reference, cells: JsonObject) -> list[Json]:
    if cells.get(reference.cell) is UNKNOWN:
        return [UNKNOWN]
    return [id for id in pointers.gather(cells, reference.pointers[-1]) if not is_empty(id)]


def _links(reference: Reference, ids: list[Json]) -> Json:
    links = [{member: id} for id in ids] if (member := id_member(reference)) else ids
    return links if reference.many else links[0]


def lookup_of(schema: Schema, reference: Reference) -> Lookup | None:
    """The view that a reference is shown through, if it is embedded."""
    formula = schema.types[reference.type].formulas.get(reference.cell)
    return formula if isinstance(formula, Lookup) else None


def _render_copy(context: EvalContext, source: Row, members: Members, kept: JsonObject) -> Json:
    copy = {}
    for name, expression in members.items():
        # Most members are the source's own fields, and a list renders very many of them.
        if isinstance(expression, Field) and expression.pointer[1:] == name:
            value = context.field(source, name)
        else:
            value = context.evaluate_on(source, expression) if expression else UNKNOWN
        if value is UNKNOWN:
            value = kept.get(name, UNKNOWN)
        if value is UNKNOWN:
            return UNKNOWN
        if value is not ABSENT:
            copy[name] = value
    return copy
