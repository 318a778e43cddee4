"""What becomes of the entities that refer to one that is deleted."""

from dataclasses import dataclass, field, replace
from typing import Literal

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.parts import Effect, Expression
from tracetwin.core.schema import FACET, Reference
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.language.aggregates import counters_of
from tracetwin.language.effects import changed
from tracetwin.language.links import address_of, id_of, knows_referrers, relinked
from tracetwin.values.data import UNKNOWN, Json, quoted

Action = Literal["restrict", "cascade", "clear", "dangle"]

_PHRASES = {
    "restrict": "prevent the delete",
    "cascade": "are deleted too",
    "clear": "lose the reference",
    "dangle": "keep the reference",
}


@dataclass(frozen=True)
class OnDelete:
    reference: Reference
    action: Action
    is_known: bool  # or else it is a convention
    cleared: Json = None  # what stands for no reference
    needs_one: bool = False  # whether no array was seen empty, so that the last link may be replaced
    cells: dict[str, Expression] = field(default_factory=dict)  # what else changes on a row that is cleared

    def assume(self, context: EvalContext) -> None:
        if not self.is_known:
            reference = self.reference
            context.assume(
                "referenced-entity",
                f"Some {reference.type} refer to this one of the {reference.target} by "
                f"{quoted(reference.cell)}, and no recorded delete shows what becomes of them.",
            )

    def settle(self, context: EvalContext, deleted: Row, dependents: list[Row]) -> None:
        self.assume(context)
        reference = self.reference
        if self.action == "restrict":
            message = f"Some {reference.type} still refer to this one of the {reference.target}."
            refuse("referenced-entity", message)
        for row in dependents if self.action == "clear" else ():
            left = relinked(reference, row, id_of(reference, deleted), lambda _: self.cleared)
            if self.needs_one and not left.cells[reference.cell]:
                left = replace(left, cells=left.cells | {reference.cell: UNKNOWN})
            context.store(changed(context, left, self.cells))

    def may_miss_some(self, context: EvalContext, row: Row) -> bool:
        """Whether there may be dependents that the state lacks, and whose fate matters."""
        reference = self.reference
        counter = next(iter(counters_of(context.schema.types[reference.target], reference).values()), None)
        is_counted = counter is not None and address_of(context.about(row)) in counter.unseen
        if self.is_known:
            is_in_the_way = self.action == "restrict" and row is context.row and not context.is_recorded
            return is_in_the_way and (is_counted if counter else not knows_referrers(context, reference, row))
        if reference.cell.startswith(FACET):
            return False  # a list of links that was never read stays unknown, whatever becomes of it
        has_unknown = context.state.tables[reference.type].has_unknown(reference.pointers)
        return not context.knows_members(reference.type) or has_unknown or is_counted


@dataclass(frozen=True)
class Dependents(Effect):
    """Deleting an entity deletes those that refer to it, clears their references, or leaves them dangling.

    Example: after a recorded delete of a post, its comments were gone too.
    """

    rules: tuple[OnDelete, ...]
    summaries: tuple[str, ...] = ()  # the cells of the delete's response that sum up other entities
    counts_after: bool = False  # whether those are worked out once the dependents are gone

    def apply(self, context: EvalContext) -> None:
        target = context.row
        assert target
        before = {cell: context.field(target, cell) for cell in self.summaries}
        removed = self._cascade(context, target)
        for row in removed.values():
            for rule in self._rules_at(context, row):
                referrers = context.referrers(rule.reference, row)
                if survivors := [other for other in referrers if other.key not in removed]:
                    rule.settle(context, row, survivors)
                elif not referrers and rule.may_miss_some(context, row):
                    message = f"Some {rule.reference.type} that no answer showed may refer to this entity."
                    context.assume("referenced-entity", message)
        for row in list(removed.values())[1:]:
            context.remove(row)
        shown = {cell: context.field(target, cell) for cell in before} if self.counts_after else before
        context.row = replace(target, cells=target.cells | shown)

    def _rules_at(self, context: EvalContext, row: Row) -> list[OnDelete]:
        """The known ones first, since a row that they remove needs no guess. A recorded call needs none."""
        rules = (rule for rule in self.rules if rule.reference.target == row.type)
        usable = (rule for rule in rules if rule.is_known or not context.is_recorded)
        return sorted(usable, key=lambda rule: not rule.is_known)

    def _cascade(self, context: EvalContext, target: Row) -> dict[int, Row]:
        """The target, and all that goes with it."""
        removed, waiting = {target.key: target}, [target]
        while waiting:
            row = waiting.pop()
            for rule in (rule for rule in self._rules_at(context, row) if rule.action == "cascade"):
                if new := [
                    other for other in context.referrers(rule.reference, row) if other.key not in removed
                ]:
                    rule.assume(context)
                    removed.update((other.key, other) for other in new)
                    waiting += new
        return removed

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return tuple(
            (rule.reference.type, cell)
            for rule in self.rules
            if rule.is_known and rule.action in ("cascade", "clear")
            for cell in (MEMBERSHIP if rule.action == "cascade" else rule.reference.cell, *rule.cells)
        )

    def doubt(self) -> str | None:
        types = " or ".join(dict.fromkeys(rule.reference.type for rule in self.rules if not rule.is_known))
        return f"No recorded delete shows what becomes of the {types} that refer to it." if types else None

    def describe(self) -> str:
        lines = (
            f"{'' if rule.is_known else 'by inference, '}the {rule.reference.type} that refer to deleted "
            f"{rule.reference.target} {_PHRASES[rule.action]}"
            for rule in self.rules
        )
        return "\n".join(dict.fromkeys(lines))
