"""What keeps references whole when an entity is linked, renamed or written."""

from dataclasses import dataclass, replace

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Effect, Guard
from tracetwin.core.schema import SCOPE, Reference
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.language.effects import Forget
from tracetwin.language.embeds import lookup_of
from tracetwin.language.links import id_member, id_of, knows_referrers, relinked, sort_key
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, quoted

_NO_LINK = ("", "0")


@dataclass(frozen=True)
class Mirror(Effect):
    """A link that both of its ends hold is made and broken at both.

    Example: a group's `member_ids` names just the users whose `group_ids` name it, so a new member gains it.
    """

    near: Reference  # from the write's target
    far: Reference  # back to it
    empty: Json  # what the far end holds with no link

    def apply(self, context: EvalContext) -> None:
        assert context.row
        id = id_of(self.far, context.row)
        old, new = (linked_rows(context, self.near, row) for row in (context.before, context.row))
        for key in sorted(old.keys() ^ new.keys()):
            row = context.state.row(self.far.type, key)
            if row and key != context.row.key and row.cells.get(self.far.cell) is not UNKNOWN:
                held = self._joined(context, row, id) if key in new else self._parted(row, id)
                context.store(
                    replace(row, cells=pointers.put(row.cells, pointers.child("", self.far.cell), held))
                )

    def _joined(self, context: EvalContext, row: Row, id: Json) -> Json:
        link = {member: id} if (member := id_member(self.far)) else id
        held = row.cells.get(self.far.cell)
        if not held:
            return [link] if self.far.many else link
        if not self.far.many:
            context.assume(
                "in-doubt", f"That one of the {row.type} has another {quoted(self.far.cell)} already."
            )
            return link
        view = lookup_of(context.schema, self.far)
        if view and view.order and not view.order.may_be_as_sent:
            return view.stored([*held, link])
        # Only then does it stand last whether the array is sorted or appended to.
        ids = [*pointers.gather(row.cells, self.far.pointers[-1]), id]
        return [*held, link] if ids == sorted(ids, key=sort_key) else UNKNOWN

    def _parted(self, row: Row, id: Json) -> Json:
        if not row.cells.get(self.far.cell):
            return self.empty
        return relinked(self.far, row, id, lambda _: ABSENT).cells.get(self.far.cell) or self.empty

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return ((self.far.type, self.far.cell),)

    def describe(self) -> str:
        return f"{quoted(self.far.cell)} of the {self.far.type} follows its {quoted(self.near.cell)}"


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
        contained = any(
            reference.by_path and reference.target == old.type
            for reference in context.schema.references_from(row.type)
        )
        if reference not in self.followed and not (member or contained or context.is_recorded):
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


@dataclass(frozen=True)
class NoDangling(Guard):
    """A write must not leave its entity naming one that does not exist, however the call named that one.

    Example: `PUT /queues/nowhere/jobs` would make a queue whose `vhost` is none of the vhosts.
    """

    late = True

    reference: Reference

    def check(self, context: EvalContext) -> None:
        assert context.row
        reference = self.reference
        earlier = context.before.addresses(reference.pointers) if context.before else []
        for address in context.row.addresses(reference.pointers):
            if (
                address
                and address not in earlier
                and address[-1] not in _NO_LINK
                and self._lacks(context, address)
            ):
                message = f"{quoted(address[-1])} is none of the {reference.target}."
                if address[-1] in context.parameters.values():
                    refuse("missing-entity", message, 404)
                refuse("in-doubt", f"{message} No recorded call shows what naming it does.")

    def _lacks(self, context: EvalContext, address: tuple[str, ...]) -> bool:
        """Whether the application surely holds no such entity."""
        type, at = self.reference.target, self.reference.target_pointers
        table = context.state.tables[type]
        if table.count(at, address) or table.has_unknown(at):
            return False
        conditions = [Condition(pointer, "in", (value,)) for pointer, value in zip(at, address, strict=True)]
        return (type, address[-1]) in context.state.removed or context.schema.types[type].coverage.includes(
            conditions
        )

    def describe(self) -> str:
        return ""


@dataclass(frozen=True)
class OnlyWhileEmpty(Guard):
    """A POST to an array's own path may add to it or replace it. The two differ unless the array is empty.

    Example: labels were posted only to issues that had none, so posting to one that has some is refused.
    """

    cell: str

    def check(self, context: EvalContext) -> None:
        if context.before and context.before.cells.get(self.cell) not in (None, []):
            refuse(
                "in-doubt", f"No recorded call shows whether this adds to {quoted(self.cell)} or replaces it."
            )

    def describe(self) -> str:
        return f"{quoted(self.cell)} must be empty"


def linked_rows(context: EvalContext, reference: Reference, row: Row | None) -> dict[int, Row]:
    return {other.key: other for other in context.referents(reference, row)} if row else {}
