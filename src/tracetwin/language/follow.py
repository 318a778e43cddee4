"""Expressions that go from one row to another."""

from dataclasses import dataclass

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Expression
from tracetwin.core.schema import Reference
from tracetwin.language.inputs import PathValue
from tracetwin.language.links import id_member, id_of, sort_key
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, is_empty, is_scalar, quoted


@dataclass(frozen=True)
class Follow(Expression):
    """A value of the entity that the row refers to, or that a key names.

    Example: a task's `project_name` is the `name` of its project; `"team": "pilots"` is stored as the id of
    the team with that name.
    """

    about_other_rows = True

    reference: Reference
    value: Expression
    key: Expression | None = None  # stands in for the row's own value at the reference's last pointer

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        if self.key:
            return self._by_key(context, self.key.evaluate(context))
        if context.row is None:
            return ABSENT
        reference, table = self.reference, context.state.tables[self.reference.target]
        for address in filter(None, context.row.addresses(reference.pointers)):
            if target := table.any_of(reference.target_pointers, address):
                return context.evaluate_on(target, self.value)
        id = pointers.get(context.row.cells, reference.pointers[-1])
        return None if id is not UNKNOWN and is_empty(id) else UNKNOWN

    def _by_key(self, context: EvalContext, key: Json) -> Json:
        if not is_scalar(key) or context.row is None:
            return key
        reference = self.reference
        scope = [as_text(pointers.get(context.row.cells, at)) for at in reference.pointers[:-1]]
        found = context.state.tables[reference.target].find(reference.target_pointers, [*scope, as_text(key)])
        if len(found) != 1:
            refuse("in-doubt", f"{quoted(key)} names {len(found)} of the {reference.target}, and not one.")
        return context.evaluate_on(found[0], self.value)

    def cells_read(self) -> tuple[str, ...]:
        return () if self.key else tuple(map(pointers.head, self.reference.pointers))

    def describe(self) -> str:
        target = self.reference.target
        whose = f"the one of the {target} that {self.key.describe()} names" if self.key else f"its {target}"
        return f"{self.value.describe()} of {whose}"


@dataclass(frozen=True)
class Sibling(Expression):
    """A field is the same throughout a collection, and differs from one collection to another.

    Example: every record in `tasks` has `"schema": 7`, and no record in `plants` has one.
    """

    pointer: str
    alone: Json = UNKNOWN  # the value in a collection that was empty

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        assert context.row
        scope = context.schema.types[context.row.type].scope
        for values in filter(None, context.row.addresses(scope)):
            if sibling := context.state.tables[context.row.type].any_of(scope, values):
                return pointers.get(sibling.cells, self.pointer)
        return self.alone

    def describe(self) -> str:
        return "as on the others in its collection"


@dataclass(frozen=True)
class Link(Expression):
    """An array gains the values that a call names, or loses them, and keeps its others.

    Example: `POST /issues/8/labels` with `[4]` turns the labels 1 and 9 into 1, 4 and 9.
    """

    changes_links = True

    pointer: str
    source: Expression  # one value or several
    adds: bool
    reference: Reference | None  # if the values name entities
    sorts: bool = False
    repeatable: bool = False  # whether a recorded call added what was there, or took what was not

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        held, sent = context.held_before(self.pointer), self.source.evaluate(context)
        if sent is ABSENT or not isinstance(held, list | None):
            return held
        values = sent if isinstance(sent, list) else [sent]
        if not all(map(is_scalar, values)):
            refuse(
                "value-not-accepted", f"{self.source.describe()} must be ids or names, not {quoted(sent)}."
            )
        links = {as_text(self.id_in(link)): link for link in held or ()}
        for value in values:
            if (as_text(value) in links) == self.adds and not self.repeatable:
                was = "there already" if self.adds else "not there"
                context.doubt(f"{quoted(value)} is {was}, and no recorded call shows what then.")
            if not self.adds:
                links.pop(as_text(value), None)
            elif as_text(value) not in links:
                links[as_text(value)] = self._link_to(context, value)
        if any(link is UNKNOWN for link in links.values()):
            return UNKNOWN
        if self.sorts:
            return sorted(links.values(), key=lambda link: sort_key(self.id_in(link)))
        return list(links.values())

    def id_in(self, link: Json) -> Json:
        return link.get(id_member(self.reference)) if self.reference and isinstance(link, dict) else link

    def _link_to(self, context: EvalContext, value: Json) -> Json:
        if (reference := self.reference) is None:
            return value
        assert context.row
        scope = [as_text(pointers.get(context.row.cells, at)) for at in reference.pointers[:-1]]
        targets = context.state.tables[reference.target].find(
            reference.target_pointers, [*scope, as_text(value)]
        )
        if not targets:
            message = f"The state holds no {quoted(value)} among the {reference.target}."
            all_seen = context.schema.types[reference.target].coverage.includes(())
            if isinstance(self.source, PathValue) and all_seen and context.knows_members(reference.target):
                refuse("missing-entity", message, 404)
            refuse("unknown-entity", message)
        id, member = id_of(reference, targets[0]), id_member(reference)
        return {member: id} if member else id

    def describe(self) -> str:
        change = f"{'with' if self.adds else 'without'} {self.source.describe()}"
        return f"as it was, {change}{', sorted' if self.sorts else ''}"
