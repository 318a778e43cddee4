"""What becomes of the entities that refer to one that is deleted."""

from dataclasses import dataclass, field, replace
from typing import Literal

from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Effect, Guard
from tracetwin.core.schema import FACET, Reference
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.language.aggregates import counters_of
from tracetwin.language.effects import ForEach
from tracetwin.language.links import address_of, id_of, knows_referrers, relinked
from tracetwin.values.data import UNKNOWN, Json, JsonObject, equal, quoted

OnDelete = Literal["restrict", "cascade", "clear", "dangle"]
Moment = Literal["before", "after"]


_PHRASES = {
    "restrict": "prevent the delete",
    "cascade": "are deleted too",
    "clear": "lose the reference",
    "dangle": "keep the reference",
}


@dataclass(frozen=True)
class Fate:
    reference: Reference
    outcome: OnDelete
    recorded: bool  # or else it is a convention
    cleared: Json = None  # what stands for no reference
    needs_one: bool = False  # whether no array was seen empty, so that the last link may be replaced


@dataclass(frozen=True)
class Farewell:
    """An application renders a deleted entity either before it deals with the dependents, or after."""

    cells: tuple[str, ...] = ()  # those of the answer that sum up other entities
    moment: Moment | None = None  # None if the recorded deletes do not tell

    def values(self, context: EvalContext, row: Row) -> JsonObject:
        return {cell: context.field(row, cell) for cell in self.cells}

    def shown(self, context: EvalContext, row: Row, before: JsonObject) -> Row:
        """The row for the answer, once its dependents are dealt with."""
        after = self.values(context, row)
        moved = [cell for cell in self.cells if not equal(before[cell], after[cell])]
        if moved and self.moment is None:
            message = (
                f"No recorded delete shows whether its answer's {quoted(moved[0])} counts what went too."
            )
            context.assume("in-doubt", message)
        return replace(row, cells=row.cells | (after if self.moment == "after" else before))


@dataclass(frozen=True)
class Dependents(Effect):
    """Deleting an entity deletes those that refer to it, clears their references, or leaves them dangling.

    Example: after a recorded delete of a post, its comments were gone too.
    """

    fates: tuple[Fate, ...]
    farewell: Farewell = field(default_factory=Farewell)
    touches: tuple[ForEach, ...] = ()  # the clocks that move on a row which loses its reference

    def apply(self, context: EvalContext) -> None:
        assert context.row
        before = self.farewell.values(context, context.row)
        doomed = self._doomed(context, context.row)
        for row in doomed.values():
            for fate in self._fates_at(context, row):
                survivors = [
                    other for other in context.referrers(fate.reference, row) if other.key not in doomed
                ]
                if survivors:
                    self._settle(context, fate, row, survivors)
                elif fate.outcome == "restrict" and fate.recorded and row is context.row:
                    _assume_none_unseen(context, fate.reference, row)
        for row in doomed.values():
            if row is not context.row:
                context.remove(row)
        context.row = self.farewell.shown(context, context.row, before)

    def _fates_at(self, context: EvalContext, row: Row) -> list[Fate]:
        """The recorded ones first: a row that a recorded cascade takes needs no guess about it."""
        fates = [fate for fate in self.fates if fate.reference.target == row.type]
        # A recorded call is known to have gone through. Conventions are for other calls.
        guessed = [] if context.is_recorded else [fate for fate in fates if not fate.recorded]
        return [fate for fate in fates if fate.recorded] + guessed

    def _doomed(self, context: EvalContext, target: Row) -> dict[int, Row]:
        """The target, and all that goes with it."""
        doomed, waiting = {target.key: target}, [target]
        while waiting:
            row = waiting.pop()
            for fate in self._fates_at(context, row):
                referrers = context.referrers(fate.reference, row)
                # A list of links that was never read stays unknown, whatever becomes of it.
                matters = not (fate.recorded or referrers or fate.reference.cell.startswith(FACET))
                if matters and _may_hide(context, fate.reference, row):
                    _assume(context, fate)
                new = [other for other in referrers if other.key not in doomed]
                if fate.outcome == "cascade" and new:
                    _assume(context, fate)
                    doomed.update((other.key, other) for other in new)
                    waiting += new
        return doomed

    def _settle(self, context: EvalContext, fate: Fate, deleted: Row, survivors: list[Row]) -> None:
        _assume(context, fate)
        reference = fate.reference
        if fate.outcome == "restrict":
            refuse(
                "referenced-entity",
                f"Some {reference.type} still refer to this one of the {reference.target}.",
                409 if fate.recorded else 501,  # a convention is no evidence that the caller is at fault
            )
        for row in survivors if fate.outcome == "clear" else ():
            left = relinked(reference, row, id_of(reference, deleted), lambda _: fate.cleared)
            if fate.needs_one and not left.cells[reference.cell]:
                left = replace(left, cells=left.cells | {reference.cell: UNKNOWN})
            for touch in (touch for touch in self.touches if touch.reference == reference):
                left = touch.changed(context, left)
            context.store(left)

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        clocks = tuple((touch.reference.type, cell) for touch in self.touches for cell in touch.cells)
        return clocks + tuple(
            (fate.reference.type, MEMBERSHIP if fate.outcome == "cascade" else fate.reference.cell)
            for fate in self.fates
            if fate.recorded and fate.outcome in ("cascade", "clear")
        )

    def doubt(self) -> str | None:
        types = " or ".join(dict.fromkeys(fate.reference.type for fate in self.fates if not fate.recorded))
        return f"No recorded delete shows what becomes of the {types} that refer to it." if types else None

    def describe(self) -> str:
        lines = (
            f"{'' if fate.recorded else 'by inference, '}the {fate.reference.type} that refer to deleted "
            f"{fate.reference.target} {_PHRASES[fate.outcome]}"
            for fate in self.fates
        )
        return "\n".join(dict.fromkeys(lines))


def _assume(context: EvalContext, fate: Fate) -> None:
    if not fate.recorded:
        reference = fate.reference
        context.assume(
            "referenced-entity",
            f"Some {reference.type} refer to this one of the {reference.target} by {quoted(reference.cell)}, "
            "and no recorded delete shows what becomes of them.",
        )


def _assume_none_unseen(context: EvalContext, reference: Reference, row: Row) -> None:
    counter = counters_of(context.schema.types[reference.target], reference)
    known = (
        not _counts_unseen(context, reference, row) if counter else knows_referrers(context, reference, row)
    )
    if not known and not context.is_recorded:
        context.assume(
            "referenced-entity", f"Some {reference.type} that no answer showed may prevent this delete."
        )


def _may_hide(context: EvalContext, reference: Reference, row: Row) -> bool:
    """Whether there is a sign of referrers that the state cannot name."""
    return (
        not context.knows_members(reference.type)
        or context.state.tables[reference.type].has_unknown(reference.pointers)
        or _counts_unseen(context, reference, row)
    )


def _counts_unseen(context: EvalContext, reference: Reference, row: Row) -> bool:
    """Whether a counter of the row's tells of referrers that the state does not hold."""
    counter = next(iter(counters_of(context.schema.types[reference.target], reference).values()), None)
    return counter is not None and address_of(context.about(row)) in counter.unseen


@dataclass(frozen=True)
class Restrict(Guard):
    """An entity cannot be deleted while others refer to it, and the application's own error says so.

    Example: deleting a site that has racks was answered 409, and deleting one that has none 204.
    """

    answers = True

    reference: Reference
    status: int
    reply: Reply | None  # None if no rule explains the error's body

    def check(self, context: EvalContext) -> None:
        assert context.row
        if not any(other.key != context.row.key for other in context.referrers(self.reference, context.row)):
            return
        if self.reply:
            raise Stop(self.reply.render(context, {"view": "rejection", "type": self.reference.target}))
        message = f"Some {self.reference.type} still refer to this entity by {quoted(self.reference.cell)}."
        refuse("referenced-entity", message, self.status if self.status < 500 else 501)

    def describe(self) -> str:
        return f"answers {self.status} while some {self.reference.type} refer to it"
