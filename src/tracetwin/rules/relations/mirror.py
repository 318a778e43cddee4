from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Effect
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.rules.relations.copy_order import sort_key
from tracetwin.rules.relations.links import empty_links, id_member, id_of, relinked
from tracetwin.rules.relations.lookup import Lookup
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, quoted

_SAMPLE = 100


@dataclass(frozen=True)
class Mirror(Effect):
    """A link that both of its ends hold is made and broken at both.

    Example: a group's `member_ids` names just the users whose `group_ids` name it, so a new member gains it.
    Near miss: a team's `lead_id` names one of the many users whose `team_id` names the team.
    """

    near: Reference  # from the write's target
    far: Reference  # back to it
    empty: Json  # what the far end holds with no link

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Effect]:
        schema, scene = lesson.schema, lesson.history.scene(lesson.schema, 0)
        for near in schema.references_from(lesson.type.name):
            if near.by_path or near.cell not in lesson.assignments or lesson.operation.kind == "delete":
                continue
            for far in schema.references_from(near.target):
                formula = schema.types[far.type].formulas.get(far.cell)
                is_kept = formula.stores if formula else not id_member(far) and not far.by_path
                if far.target == near.type and far != near and is_kept and _are_mirrored(scene, near, far):
                    empties = empty_links(lesson.history, far)
                    yield cls(near, far, empties[-1] if empties else [] if far.many else None)

    def apply(self, scene: Scene) -> None:
        assert scene.row
        id = id_of(self.far, scene.row)
        old, new = (_linked(scene, self.near, row) for row in (scene.before, scene.row))
        for key in sorted(old.keys() ^ new.keys()):
            row = scene.state.row(self.far.type, key)
            if row and key != scene.row.key and row.cells.get(self.far.cell) is not UNKNOWN:
                held = self._joined(scene, row, id) if key in new else self._parted(row, id)
                scene.store(
                    replace(row, cells=pointers.put(row.cells, pointers.child("", self.far.cell), held))
                )

    def _joined(self, scene: Scene, row: Row, id: Json) -> Json:
        link = {member: id} if (member := id_member(self.far)) else id
        held = row.cells.get(self.far.cell)
        if not held:
            return [link] if self.far.many else link
        if not self.far.many:
            scene.assume(
                "in-doubt", f"That one of the {row.type} has another {quoted(self.far.cell)} already."
            )
            return link
        view = scene.schema.types[row.type].formulas.get(self.far.cell)
        if isinstance(view, Lookup) and view.order and not view.order.may_be_as_sent:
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


def _linked(scene: Scene, reference: Reference, row: Row | None) -> dict[int, Row]:
    return {each.key: each for each in scene.referents(reference, row)} if row else {}


def _are_mirrored(scene: Scene, one: Reference, other: Reference) -> bool:
    """Whether each link of either, where its other end is known, has its counterpart. One at least must."""
    answered = []
    for there, back in ((one, other), (other, one)):
        for row in [*scene.state.tables[there.type]][:_SAMPLE]:
            ends = (end for end in scene.referents(there, row) if end.cells.get(back.cell) is not UNKNOWN)
            answered += [row.key in _linked(scene, back, end) for end in ends]
    return bool(answered) and all(answered)
