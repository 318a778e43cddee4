from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene, refuse
from tracetwin.core.schema import Reference
from tracetwin.rules.fields.inputs import Element, Sent
from tracetwin.rules.fields.sources import sources, telling
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, as_text, equal, is_scalar, quoted


@dataclass(frozen=True)
class Resolve(Expression):
    """A reference is sent by name and stored by id.

    Example: `"team": "pilots"` is stored as `"team_id": 4`, the id of the team with that name.
    Near miss: no team has the name, and the application might make one.
    """

    source: Expression
    reference: Reference
    by: str

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        example = telling(question)
        if question.type is None or not is_scalar(example.value):
            return
        for reference in example.scene.schema.references_from(question.type.name):
            if reference.pointers[-1] != question.pointer:
                continue
            table = example.scene.state.tables[reference.target]
            for target in table.find(reference.target_pointers[-1:], [as_text(example.value)]):
                for source in sources(question, example):
                    if isinstance(source.expression, Sent | Element) and isinstance(source.value, str):
                        for cell, value in target.cells.items():
                            if value and equal(value, source.value):
                                yield cls(source.expression, reference, pointers.child("", cell))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        name = self.source.evaluate(scene)
        if not is_scalar(name) or scene.row is None:
            return name
        scope = [as_text(pointers.get(scene.row.cells, at)) for at in self.reference.pointers[:-1]]
        at = (*self.reference.target_pointers[:-1], self.by)
        found = scene.state.tables[self.reference.target].find(at, [*scope, as_text(name)])
        if len(found) != 1:
            refuse(
                "in-doubt", f"{quoted(name)} names {len(found)} of the {self.reference.target}, and not one."
            )
        return pointers.get(found[0].cells, self.reference.target_pointers[-1])

    def describe(self) -> str:
        return f"the id of the {self.reference.target} that {self.source.describe()} names"
