"""What keeps references whole when an entity is linked or renamed."""

from dataclasses import dataclass, replace

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Effect, Expression
from tracetwin.core.schema import SCOPE, Reference
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.language.effects import Forget
from tracetwin.language.embeds import lookup_of
from tracetwin.language.links import id_member, id_of, knows_referrers, named_ids, relinked, sort_key
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, is_empty, quoted


@dataclass(frozen=True)
class Backlink(Expression):
    """The other end of a link that both ends hold: it gains or loses the call's target, as that now stands.

    Example: a group's `member_ids` names just the users whose `group_ids` name it, so a new member gains it.
    """

    near: Reference  # from the write's target
    far: Reference  # back to it
    empty: Json  # what the far end holds with no link

    def evaluate(self, context: EvalContext, seen: Json = ABSENT) -> Json:
        row = context.row
        assert row
        id, held = (
            pointers.get(context.element, self.far.target_pointers[-1]),
            row.cells.get(self.far.cell, ABSENT),
        )
        is_wanted = as_text(id_of(self.near, row)) in named_ids(self.near, context.element)
        if held is UNKNOWN or is_wanted == (as_text(id) in named_ids(self.far, row.cells)):
            return held
        if not is_wanted:
            return relinked(self.far, row, id, lambda _: ABSENT).cells.get(self.far.cell) or self.empty
        link = {member: id} if (member := id_member(self.far)) else id
        if not self.far.many and not is_empty(held):
            context.assume(
                "in-doubt", f"That one of the {row.type} has another {quoted(self.far.cell)} already."
            )
        if not self.far.many or is_empty(held):
            return [link] if self.far.many else link
        view = lookup_of(context.schema, self.far)
        if view and view.order and not view.order.may_be_as_sent:
            return view.stored([*held, link])
        # Only then does it stand last whether the array is sorted or appended to.
        ids = [*pointers.gather(row.cells, self.far.pointers[-1]), id]
        return [*held, link] if ids == sorted(ids, key=sort_key) else UNKNOWN

    def describe(self) -> str:
        return f"what it was, with this entity just if that names it in {quoted(self.near.cell)}"


@dataclass(frozen=True)
class Rename(Effect):
    """When the name that others know an entity by changes, they follow. What lies under its path moves.

    Example: renaming the team `pilots` changes `"team": "pilots"` on its members.
    """

    followed: tuple[Reference, ...]  # as recorded
    left_behind: tuple[Reference, ...]

    def apply(self, context: EvalContext) -> None:
        assert context.before and context.row
        self._spread(context, context.before, context.row)

    def _spread(self, context: EvalContext, old: Row, new: Row) -> None:
        for reference in context.schema.references_to(old.type):
            at = reference.target_pointers
            if old.addresses(at) == new.addresses(at) or reference in self.left_behind:
                continue
            if reference.by_path and not knows_referrers(context, reference, old):
                # Under the new path, the twin would take those that it holds for all that there are.
                Forget(reference.type, MEMBERSHIP).apply(context)
            for found in context.referrers(reference, old):
                row = context.state.row(found.type, found.key) or found
                self._spread(context, row, context.store(self._redirected(context, reference, row, old, new)))

    def _redirected(self, context: EvalContext, reference: Reference, row: Row, old: Row, new: Row) -> Row:
        cells = dict(row.cells)
        for ours, theirs in zip(reference.pointers, reference.target_pointers, strict=True):
            if pointers.head(ours).startswith(SCOPE):
                cells[pointers.head(ours)] = as_text(pointers.get(new.cells, theirs))
        row, name, member = replace(row, cells=cells), id_of(reference, new), id_member(reference)
        if reference.by_path or name == id_of(reference, old):
            return row
        # A name that stands beside another reference to the same entity is a label, and not a key.
        links = (other for other in context.schema.references_from(row.type) if other.target == old.type)
        is_a_label = member or any(other.cell != reference.cell for other in links)
        if reference not in self.followed and not (is_a_label or context.is_recorded):
            context.assume(
                "referenced-entity",
                f"Some {reference.type} name this entity in {quoted(reference.cell)}, "
                "and no recorded rename shows whether they follow.",
            )

        def renamed(link: Json) -> Json:
            return link | {member: name} if member else name

        return relinked(reference, row, id_of(reference, old), renamed)

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return tuple((reference.type, reference.cell) for reference in self.followed)

    def describe(self) -> str:
        return "if it is renamed, what lies under it moves" + "".join(
            f", and {quoted(reference.cell)} of its {reference.type} follows" for reference in self.followed
        )
