from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference
from tracetwin.rules.fields.inputs import Field
from tracetwin.rules.relations.embed import learn_copy, render_copy
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json


@dataclass(frozen=True)
class Children(Expression):
    """An array holds the entities that refer to this one, or their ids.

    Example: an album shows `"songs": […]`, and a new song that names the album appears there.
    Near miss: the array holds only the first few.
    """

    reference: Reference
    members: dict[str, Expression | None] | None = None  # None where it holds ids

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        scene = question.examples[0].scene
        if (
            not all(isinstance(value, list) for value in question.values)
            or not any(question.values)
            or not scene.row
        ):
            return
        for reference in scene.schema.references_to(scene.row.type):
            pairs = [
                (each, each.scene.referrers(reference, each.scene.row))
                for each in question.examples
                if each.scene.row
            ]
            if any(len(each.value) != len(rows) for each, rows in pairs):
                continue
            copies = [
                Example(each.scene.about(row), copy, each.ordinal)
                for each, rows in pairs
                for row, copy in zip(rows, each.value, strict=True)
            ]
            if not all(isinstance(copy.value, dict) for copy in copies):
                yield cls(reference)
            elif isinstance(
                (members := learn_copy(question, copies)).get(
                    scene.schema.types[reference.type].id_field or ""
                ),
                Field,
            ):
                yield cls(reference, members)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        if not scene.knows_members(self.reference.type):
            return UNKNOWN
        rows = scene.referrers(self.reference, scene.row)
        if self.members is None:
            id = scene.schema.types[self.reference.type].address[-1]
            values = [pointers.get(row.cells, id) for row in rows]
        else:
            values = [render_copy(scene, row, self.members, {}) for row in rows]
        return UNKNOWN if any(value is UNKNOWN for value in values) else values

    def describe(self) -> str:
        return f"the {self.reference.type} that refer to it"
