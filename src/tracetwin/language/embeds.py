"""Copies of other entities, which are drawn from their sources whenever they are read."""

from dataclasses import dataclass, field

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Expression
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.language.cases import Case
from tracetwin.language.follow import Follow
from tracetwin.language.inputs import Constant, Element
from tracetwin.language.links import address_of, copies_in, id_member, named_ids, sort_key
from tracetwin.language.lists.order import Order
from tracetwin.language.structures import Object
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Blank, Json, JsonObject, as_text, is_empty, quoted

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
class Links(Expression):
    """A view of the links that a row keeps: as ids, or as copies that follow their entities' changes.

    Example: a rack shows `"site": {"id": 2, "name": "Quay"}`, and a rename of site 2 shows there too. A list
    shows `"tags": [4]` where an item read shows `"tags": [{"id": 4, "name": "rope"}]`.
    """

    about_other_rows = True

    reference: Reference  # as this view shows it
    copy: Follow | None = None  # with a link as its element
    derived: tuple[str, ...] = ()  # the members of a copy that the row need not keep
    strangers: dict[str, Json] = field(
        default_factory=dict
    )  # by id, what only copies show; None if they differ
    orders: tuple[Order, ...] = ()  # that fit every recorded array, the likeliest first. `Order()` is as kept
    only: tuple[tuple[str, ...], ...] | None = None  # the ids of the arrays seen, if these prove no order
    source: Reference | None = None  # where the row keeps the links, if not in this cell
    empty: Json = None  # what the view then shows for no link

    @property
    def stores(self) -> bool:
        return self.source is None

    @property
    def shows_dangling_links(self) -> bool:
        return bool(self.copy and self.copy.missing and self.copy.missing.by_member())

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        links = self._links(context)
        if self.copy is None or not isinstance(links, list | dict) or not links:
            return links
        copies = [self._copy(context, self.copy, link) for link in copies_in(links)]
        if any(copy is UNKNOWN for copy in copies) or not copies:
            return UNKNOWN
        return self._arranged(context, copies) if isinstance(links, list) else copies[0]

    def _links(self, context: EvalContext) -> Json:
        assert context.row
        cells, source = context.row.cells, self.source
        if source is None:
            return cells.get(self.reference.cell, ABSENT)
        if self.reference.cell in cells:
            source = self.reference  # while formulas are learned, a row has all that was shown
        elif (source.type, source.cell) in context.state.unknown:
            return UNKNOWN
        elif source.many and not self.copy:
            cells = {source.cell: context.field(context.row, source.cell)}  # its own view may sort them
        ids = linked_ids(source, cells)
        return UNKNOWN if UNKNOWN in ids else _spelled(self.reference, ids) if ids else self.empty

    def _copy(self, context: EvalContext, follow: Follow, link: JsonObject) -> Json:
        outer, context.element = context.element, link
        try:
            copy = follow.evaluate(context)
        finally:
            context.element = outer
        if copy is ABSENT:
            copy = self.strangers.get(as_text(link.get(id_member(self.reference))), UNKNOWN)
        return copy or (link if len(link) > 1 else UNKNOWN)

    def _arranged(self, context: EvalContext, copies: list[Json]) -> list[Json]:
        if not self.orders or len(copies) < 2:
            return copies
        first, *rivals = (in_order(context, self.reference, order, copies) for order in self.orders)
        ids = set(named_ids(self.reference, {self.reference.cell: copies}))
        is_unseen = self.only is not None and not any(map(ids.issubset, self.only))
        if is_unseen or any(rival != first for rival in rivals):
            cell = quoted(self.reference.cell)
            context.assume("in-doubt", f"The recording does not show in which order {cell} would stand.")
        return first

    def stored(self, value: Json) -> Json:
        id = id_member(self.reference)
        if isinstance(value, list):
            links = [self.stored(copy) for copy in value]
            if self.orders and Order() not in self.orders:
                links.sort(key=lambda link: sort_key(link.get(id)))  # one order stands for all
            return links
        if not isinstance(value, dict) or self.strangers.get(as_text(value.get(id)), ABSENT) is None:
            return value
        return {name: member for name, member in value.items() if name not in self.derived}

    def implied(self, cells: JsonObject) -> JsonObject:
        shown = cells.get(self.reference.cell, UNKNOWN)
        if (source := self.source) is None or isinstance(shown, Blank):
            return {}
        ids = linked_ids(self.reference, cells)
        if cells.get(source.cell, UNKNOWN) is UNKNOWN:
            return {source.cell: _spelled(source, ids) if ids else shown}
        agree = sorted(map(as_text, ids)) == sorted(map(as_text, linked_ids(source, cells)))
        return {} if agree else {source.cell: UNKNOWN}

    def shown_as(self, reference: Reference) -> Reference | None:
        return self.reference if reference == self.source else None

    def cells_read(self) -> tuple[str, ...]:
        return (self.source.cell,) if self.source else ()

    def describe(self) -> str:
        namer = quoted(self.source.cell) if self.source else "it"
        return f"{'a view' if self.copy else 'the ids'} of the {self.reference.target} that {namer} names"


def embedded(reference: Reference, members: Members, strangers: dict[str, Json]) -> Links:
    """Copies with a rule for each member."""
    id = id_member(reference)
    view = {name: rule or _kept(name) for name, rule in members.items()}
    derived = tuple(name for name, rule in members.items() if rule and name != id)
    # A copy that shows nothing but the id, beside markers that are the same for all, needs no entity.
    markers = [rule.constant() for name, rule in view.items() if name != id]
    is_bare = bool(markers) and all(marker and isinstance(marker, str) for marker in markers)
    key = Element(pointers.child("", id))
    missing = Object(view | {id: key}) if is_bare else Constant(ABSENT)
    return Links(reference, Follow(reference, Object(view), key, missing), derived, strangers)


def in_order(context: EvalContext, reference: Reference, order: Order, copies: list[Json]) -> list[Json]:
    """Each copy is sorted as a row of its own, since the state may not hold its entity."""
    rows = [Row(reference.target, place - len(copies), copy) for place, copy in enumerate(copies)]
    return [row.cells for row in order.sort(context, rows)]


def _kept(name: str) -> Expression:
    member = Element(pointers.child("", name))
    return Case(member, (ABSENT,), (Constant(UNKNOWN),), member)


def linked_ids(reference: Reference, cells: JsonObject) -> list[Json]:
    if cells.get(reference.cell) is UNKNOWN:
        return [UNKNOWN]
    return [id for id in pointers.gather(cells, reference.pointers[-1]) if not is_empty(id)]


def _spelled(reference: Reference, ids: list[Json]) -> Json:
    links = [{member: id} for id in ids] if (member := id_member(reference)) else ids
    return links if reference.many else links[0]
