from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Effect
from tracetwin.core.scene import Scene
from tracetwin.core.schema import SCOPE, Reference
from tracetwin.core.state import MEMBERSHIP, Row
from tracetwin.rules.effects.forget import Forget
from tracetwin.rules.relations.fates import next_shown
from tracetwin.rules.relations.links import id_member, id_of, knows_referrers, named_ids, relinked
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, as_text, quoted


@dataclass(frozen=True)
class Rename(Effect):
    """When the name that others know an entity by changes, they follow. What lies under its path moves.

    Example: renaming the team `pilots` changes `"team": "pilots"` on its members.
    Near miss: no recorded rename had members to show that, so a rename that has some is refused.
    """

    followed: tuple[Reference, ...]  # as recorded
    left_behind: tuple[Reference, ...]

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Effect]:
        if lesson.operation.kind != "update":
            return
        updates = [
            each for each in lesson.siblings if each.operation.kind == "update" and each.type == lesson.type
        ]
        # An update may come to accept a name that no recorded call sent, though hardly an id.
        references = [
            each
            for each in lesson.schema.references_to(lesson.type.name)
            if pointers.head(each.target_pointers[-1]) in lesson.assignments
            or pointers.last_name(each.target_pointers[-1]).lower() not in ("id", "uuid", "number")
        ]
        if references:
            shown = {
                each: {seen for update in updates for seen in _follows(update, each)} for each in references
            }
            yield cls(
                tuple(each for each in references if shown[each] == {True}),
                tuple(each for each in references if shown[each] == {False}),
            )

    def apply(self, scene: Scene) -> None:
        assert scene.before and scene.row
        self._spread(scene, scene.before, scene.row)

    def _spread(self, scene: Scene, old: Row, new: Row) -> None:
        for reference in scene.schema.references_to(old.type):
            at = reference.target_pointers
            if old.addresses(at) == new.addresses(at) or reference in self.left_behind:
                continue
            if reference.by_path and not knows_referrers(scene, reference, old):
                # Under the new path, the twin would take those that it holds for all that there are.
                Forget(reference.type, MEMBERSHIP).apply(scene)
            for found in scene.referrers(reference, old):
                row = scene.state.row(found.type, found.key) or found
                self._spread(scene, row, scene.store(self._redirected(scene, reference, row, old, new)))

    def _redirected(self, scene: Scene, reference: Reference, row: Row, old: Row, new: Row) -> Row:
        cells = dict(row.cells)
        for ours, theirs in zip(reference.pointers, reference.target_pointers, strict=True):
            if pointers.head(ours).startswith(SCOPE):
                cells[pointers.head(ours)] = as_text(pointers.get(new.cells, theirs))
        row, name, member = replace(row, cells=cells), id_of(reference, new), id_member(reference)
        if reference.by_path or name == id_of(reference, old):
            return row
        contained = any(
            each.by_path and each.target == old.type for each in scene.schema.references_from(row.type)
        )
        if reference not in self.followed and not (member or contained or scene.mint.seen_answer()):
            scene.assume(
                "referenced-entity",
                f"Some {reference.type} name this entity in {quoted(reference.cell)}, "
                "and no recorded rename shows whether they follow.",
            )

        def renamed(link: Json) -> Json:
            return link | {member: name} if member else name

        return relinked(reference, row, id_of(reference, old), renamed)

    def accounts_for(self) -> tuple[tuple[str, str], ...]:
        return tuple((each.type, each.cell) for each in self.followed)

    def describe(self) -> str:
        return "if it is renamed, what lies under it moves" + "".join(
            f", and {quoted(each.cell)} of its {each.type} follows" for each in self.followed
        )


def _follows(lesson: Lesson, reference: Reference) -> Iterator[bool]:
    """For each referrer that was read after a rename, whether it had the new name."""
    for case in lesson.cases:
        old, new = case.scene.before, case.after
        if old and new and id_of(reference, old) != id_of(reference, new):
            for row in case.scene.referrers(reference, old)[:20]:
                value = next_shown(lesson.history, row, reference.cell, case.exchange.ordinal)
                if value is not UNKNOWN:
                    yield as_text(id_of(reference, new)) in named_ids(reference, {reference.cell: value})
