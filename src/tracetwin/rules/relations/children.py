from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import FACET, Reference, shown_name
from tracetwin.core.state import Row
from tracetwin.rules.fields.inputs import Field
from tracetwin.rules.relations.copy_order import sort_key
from tracetwin.rules.relations.embed import Members, learn_copy, render_copy
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json


@dataclass(frozen=True)
class Children(Expression):
    """An array holds the entities that refer to this one, or their ids.

    Example: an album shows `"songs": […]`, and a new song that names the album appears there.
    Near miss: the array holds only the first few.
    """

    reference: Reference
    falling: bool  # whether the highest id, or the newest, comes first
    by_id: bool
    members: Members | None = None  # None where it holds ids
    as_linked: bool = False  # whether one that a write moved here comes last

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        scene = question.examples[0].scene
        arrays = all(isinstance(value, list) for value in question.values) and any(question.values)
        if not arrays or not scene.row or shown_name(question.name) in question.history.sent[scene.row.type]:
            return
        for reference in scene.schema.references_to(scene.row.type):
            # Where both ends are lists of links, writes may go to either, so both are stored.
            are_both_links = reference.cell.startswith(FACET) and question.name.startswith(FACET)
            if scene.schema.types[reference.type].id_field is None or are_both_links:
                continue
            for by_id, falling in ((False, False), (False, True), (True, False), (True, True)):
                if rule := cls(reference, falling, by_id)._fitted(question):
                    yield rule
            yield from filter(None, [cls(reference, False, False, as_linked=True)._fitted(question)])

    def _fitted(self, question: Question) -> "Children | None":
        """With a view of the children, if each array has them all, in this order."""
        id_field = question.examples[0].scene.schema.types[self.reference.type].id_field or ""
        copies = []
        for example in question.examples:
            rows = self._rows(example.scene)
            ids = [each.get(id_field) if isinstance(each, dict) else each for each in example.value]
            if ids != [row.cells.get(id_field) for row in rows]:
                return None
            pairs = zip(rows, example.value, strict=True)
            copies += [Example(example.scene.about(row), copy, example.ordinal) for row, copy in pairs]
        if not all(isinstance(copy.value, dict) for copy in copies):
            return self
        members = learn_copy(question, copies)
        follows = isinstance(members[id_field], Field) and all(members.values())
        return replace(self, members=members) if follows else None

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        table = scene.state.tables[self.reference.type]
        if not scene.knows_members(self.reference.type) or table.has_unknown(self.reference.pointers):
            return UNKNOWN
        if self.members is None:
            values = [self._id(scene, row) for row in self._rows(scene)]
        else:
            values = [render_copy(scene, row, self.members, {}) for row in self._rows(scene)]
        return UNKNOWN if any(value is UNKNOWN for value in values) else values

    def _rows(self, scene: Scene) -> list[Row]:
        assert scene.row
        rows = scene.referrers(self.reference, scene.row)
        if self.by_id:
            rows.sort(key=lambda row: sort_key(self._id(scene, row)))
        if self.as_linked:
            return self._in_order_of_linking(scene, rows)
        return rows[::-1] if self.falling else rows

    def _in_order_of_linking(self, scene: Scene, rows: list[Row]) -> list[Row]:
        first, at = scene.state.tables[self.reference.type].root.rows, self.reference.pointers
        late = {
            row.key
            for row in rows
            if row.key not in first or first[row.key].addresses(at) != row.addresses(at)
        }
        if len(late) > 1 and any(key in first for key in late):
            scene.assume(
                "in-doubt", f"The state does not say in which order these {self.reference.type} were linked."
            )
        return sorted(rows, key=lambda row: row.key in late)

    def _id(self, scene: Scene, row: Row) -> Json:
        return pointers.get(row.cells, scene.schema.types[row.type].address[-1])

    def describe(self) -> str:
        return f"the {self.reference.type} that refer to it"
