from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Effect
from tracetwin.core.scene import Scene, refuse
from tracetwin.core.schema import FACET, Reference
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.rules.relations.count import Count
from tracetwin.rules.relations.farewell import Farewell
from tracetwin.rules.relations.fates import Fate, learn_fates
from tracetwin.rules.relations.links import address_of, id_of, knows_referrers, relinked
from tracetwin.rules.relations.touch import Touch, moved_clocks
from tracetwin.values.data import UNKNOWN, quoted

_PHRASES = {
    "restrict": "prevent the delete",
    "cascade": "are deleted too",
    "clear": "lose the reference",
    "dangle": "keep the reference",
}


@dataclass(frozen=True)
class Dependents(Effect):
    """Deleting an entity deletes those that refer to it, clears their references, or leaves them dangling.

    Example: after a recorded delete of a post, its comments were gone too.
    Near miss: only a post with no comments was deleted, so deleting one that has some is refused.
    """

    fates: tuple[Fate, ...]
    farewell: Farewell = field(default_factory=Farewell)
    touches: tuple[Touch, ...] = ()  # the clocks that move on a row which loses its reference

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Effect]:
        if lesson.operation.kind == "delete" and (fates := learn_fates(lesson)):
            yield cls(fates, Farewell.learn(lesson), _touches(lesson, fates))

    def apply(self, scene: Scene) -> None:
        assert scene.row
        before = self.farewell.values(scene, scene.row)
        doomed = self._doomed(scene, scene.row)
        for row in doomed.values():
            for fate in self._fates_at(scene, row):
                survivors = [each for each in scene.referrers(fate.reference, row) if each.key not in doomed]
                if survivors:
                    self._settle(scene, fate, row, survivors)
                elif fate.outcome == "restrict" and fate.recorded and row is scene.row:
                    _assume_none_unseen(scene, fate.reference, row)
        for row in doomed.values():
            if row is not scene.row:
                scene.remove(row)
        scene.row = self.farewell.shown(scene, scene.row, before)

    def _fates_at(self, scene: Scene, row: Row) -> list[Fate]:
        """The recorded ones first: a row that a recorded cascade takes needs no guess about it."""
        fates = [fate for fate in self.fates if fate.reference.target == row.type]
        # A recorded call is known to have gone through. Conventions are for other calls.
        guessed = [] if scene.mint.seen_answer() else [fate for fate in fates if not fate.recorded]
        return [fate for fate in fates if fate.recorded] + guessed

    def _doomed(self, scene: Scene, target: Row) -> dict[int, Row]:
        """The target, and all that goes with it."""
        doomed, waiting = {target.key: target}, [target]
        while waiting:
            row = waiting.pop()
            for fate in self._fates_at(scene, row):
                referrers = scene.referrers(fate.reference, row)
                # A list of links that was never read stays unknown, whatever becomes of it.
                matters = not (fate.recorded or referrers or fate.reference.cell.startswith(FACET))
                if matters and _may_hide(scene, fate.reference, row):
                    _assume(scene, fate)
                new = [each for each in referrers if each.key not in doomed]
                if fate.outcome == "cascade" and new:
                    _assume(scene, fate)
                    doomed.update((each.key, each) for each in new)
                    waiting += new
        return doomed

    def _settle(self, scene: Scene, fate: Fate, deleted: Row, survivors: list[Row]) -> None:
        _assume(scene, fate)
        reference = fate.reference
        if fate.outcome == "restrict":
            refuse(
                "referenced-entity",
                f"Some {reference.type} still refer to this one of the {reference.target}.",
                409,
            )
        for row in survivors if fate.outcome == "clear" else ():
            left = relinked(reference, row, id_of(reference, deleted), lambda _: fate.cleared)
            if fate.needs_one and not left.cells[reference.cell]:
                left = replace(left, cells=left.cells | {reference.cell: UNKNOWN})
            for touch in (each for each in self.touches if each.reference == reference):
                left = touch.touched(scene, left)
            scene.store(left)

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        clocks = tuple((each.reference.type, each.cell) for each in self.touches)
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


def _touches(lesson: Lesson, fates: tuple[Fate, ...]) -> tuple[Touch, ...]:
    found = {}
    for reference in (fate.reference for fate in fates if fate.outcome == "clear" and fate.recorded):
        for drift, _, clock in moved_clocks(lesson, reference, upward=False):
            found[reference, drift.cell] = Touch(reference, drift.cell, clock)
    return tuple(found.values())


def _assume(scene: Scene, fate: Fate) -> None:
    if not fate.recorded:
        reference = fate.reference
        scene.assume(
            "referenced-entity",
            f"Some {reference.type} refer to this one of the {reference.target} by {quoted(reference.cell)}, "
            "and no recorded delete shows what becomes of them.",
        )


def _assume_none_unseen(scene: Scene, reference: Reference, row: Row) -> None:
    counter = _counter(scene, reference)
    known = not _counts_unseen(scene, reference, row) if counter else knows_referrers(scene, reference, row)
    if not known and not scene.mint.seen_answer():
        scene.assume(
            "referenced-entity", f"Some {reference.type} that no answer showed may prevent this delete."
        )


def _may_hide(scene: Scene, reference: Reference, row: Row) -> bool:
    """Whether there is a sign of referrers that the state cannot name."""
    return (
        not scene.knows_members(reference.type)
        or scene.state.tables[reference.type].has_unknown(reference.pointers)
        or _counts_unseen(scene, reference, row)
    )


def _counter(scene: Scene, reference: Reference) -> Count | None:
    counters = (
        each for each in scene.schema.types[reference.target].formulas.values() if isinstance(each, Count)
    )
    return next((each for each in counters if any(c.reference == reference for c in each.counted)), None)


def _counts_unseen(scene: Scene, reference: Reference, row: Row) -> bool:
    """Whether a counter of the row's tells of referrers that the state does not hold."""
    counter = _counter(scene, reference)
    return counter is not None and address_of(scene.about(row)) in counter.unseen
