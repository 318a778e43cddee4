"""Expressions that go from one row to another."""

from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression, takes_from
from tracetwin.core.schema import Reference
from tracetwin.core.state import Pointers
from tracetwin.language.inputs import Constant, Field
from tracetwin.language.links import id_member, id_of, named, sort_key
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, distinct, is_empty, is_scalar, quoted


@dataclass(frozen=True)
class Follow(Expression):
    """A value of the entity that the row refers to, or that a key names.

    Example: a task's `project_name` is the `name` of its project; `"team": "pilots"` is stored as the id of
    the team with that name; a new record has the `schema` of the others in its collection.
    """

    about_other_rows = True

    reference: Reference
    value: Expression
    key: Expression | None = None  # stands in for the row's own value at the reference's last pointer
    missing: Expression | None = None  # the value where the state holds no such entity

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        if self.key:
            return self._by_key(context, self.key.evaluate(context))
        if context.row is None:
            return ABSENT
        reference, table = self.reference, context.state.tables[self.reference.target]
        for address in filter(None, context.row.addresses(reference.pointers)):
            if target := table.any_of(reference.target_pointers, address):
                return context.evaluate_on(target, self.value)
        if self.missing:
            return self.missing.evaluate(context)
        id = pointers.get(context.row.cells, reference.pointers[-1])
        return None if id is not UNKNOWN and is_empty(id) else UNKNOWN

    def _by_key(self, context: EvalContext, key: Json) -> Json:
        found = named(context.state, self.reference, context.row, key) if context.row else []
        if len(found) == 1:
            return context.evaluate_on(found[0], self.value)
        if self.missing and not found:
            return self.missing.evaluate(context)
        if is_scalar(key) and context.row:
            refuse(
                "in-doubt", f"{quoted(key)} names {len(found)} of the {self.reference.target}, and not one."
            )
        return key

    def cells_read(self) -> tuple[str, ...]:
        return () if self.key else tuple(map(pointers.head, self.reference.pointers))

    def describe(self) -> str:
        target = self.reference.target
        whose = f"the one of the {target} that {self.key.describe()} names" if self.key else f"its {target}"
        return f"{self.value.describe()} of {whose}"


def as_on_siblings(type: str, scope: Pointers, pointer: str, alone: Json = UNKNOWN) -> Follow:
    """A field that is the same throughout a collection. `alone` is its value in one that was empty."""
    return Follow(Reference(type, scope, type, scope), Field(pointer), missing=Constant(alone))


@dataclass(frozen=True)
class Relink(Expression):
    """What the row held at a pointer, with the `old` links taken out, the `new` put in, or one for the other.

    Example: `POST /issues/8/labels` with `[4]` turns the labels 1 and 9 into 1, 4 and 9.
    """

    changes_links = True

    pointer: str
    reference: Reference | None  # if the values name entities
    old: Expression | None = None  # one value or several
    new: Expression | None = None
    empty: Json = ABSENT  # what stands for no link; an empty array, if it is ABSENT and there may be many
    sorts: bool | None = False  # None if the recording does not show where a new link stands
    repeatable: bool = True  # whether a call may add what is there, or take what is not

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        if (held := context.held_before(self.pointer)) is UNKNOWN:
            return held
        old, new = _ids(context, self.old), _ids(context, self.new)
        links = held if isinstance(held, list) else [held] if held else []
        if old and new:
            changed = distinct(
                self._link(link, new[0]) if self._has([link], old[0]) else link for link in links
            )
        else:
            changed = self._added(context, links, new) if new else self._dropped(context, links, old)
        if changed == links:
            return held
        if self.reference and not self.reference.many:
            if len(changed) > 1:
                context.assume("in-doubt", f"The entity has another {quoted(self.pointer)} already.")
            return changed[-1] if changed else self.empty
        return self._arranged(context, changed) if changed or self.empty is ABSENT else self.empty

    def id_in(self, link: Json) -> Json:
        return link.get(id_member(self.reference)) if self.reference and isinstance(link, dict) else link

    def _has(self, links: list[Json], id: Json) -> bool:
        return any(as_text(self.id_in(link)) == as_text(id) for link in links)

    def _link(self, link: Json, id: Json) -> Json:
        member = id_member(self.reference) if self.reference else ""
        return link | {member: id} if member else id

    def _added(self, context: EvalContext, links: list[Json], ids: list[Json]) -> list[Json]:
        for id in ids:
            if not self._has(links, id):
                links = [*links, self._link({}, self._resolved(context, id))]
            elif not self.repeatable:
                context.doubt(f"{quoted(id)} is there already, and no recorded call shows what then.")
        return links

    def _dropped(self, context: EvalContext, links: list[Json], ids: list[Json]) -> list[Json]:
        for id in ids:
            if not (self.repeatable or self._has(links, id)):
                context.doubt(f"{quoted(id)} is not there, and no recorded call shows what then.")
            links = [link for link in links if not self._has([link], id)]
        return links

    def _resolved(self, context: EvalContext, id: Json) -> Json:
        """The id as its entity spells it."""
        assert context.row and self.new
        if (reference := self.reference) is None:
            return id
        if targets := named(context.state, reference, context.row, id):
            return id_of(reference, targets[0])
        message = f"The state holds no {quoted(id)} among the {reference.target}."
        all_seen = context.schema.types[reference.target].coverage.includes(())
        if takes_from(self.new, "path") and all_seen and context.knows_members(reference.target):
            refuse("missing-entity", message, 404)
        refuse("unknown-entity", message)

    def _arranged(self, context: EvalContext, links: list[Json]) -> Json:
        ordered = sorted(links, key=lambda link: sort_key(self.id_in(link)))
        if self.sorts is not None:
            return ordered if self.sorts else links
        # The order does not matter if both are the same, or if the cell's view has one of its own.
        assert context.row
        if view := context.schema.types[context.row.type].formulas.get(pointers.head(self.pointer)):
            links, ordered = view.stored(links), view.stored(ordered)
        return links if links == ordered else UNKNOWN

    def describe(self) -> str:
        old = f", without {self.old.describe()}" if self.old else ""
        new = f", with {self.new.describe()}" if self.new else ""
        return f"what it was{old}{new}{', sorted' if self.sorts else ''}"


def _ids(context: EvalContext, source: Expression | None) -> list[Json]:
    if source is None or (sent := source.evaluate(context)) is ABSENT:
        return []
    ids = sent if isinstance(sent, list) else [sent]
    if not all(map(is_scalar, ids)):
        refuse("value-not-accepted", f"{source.describe()} must be ids or names, not {quoted(sent)}.")
    return ids
