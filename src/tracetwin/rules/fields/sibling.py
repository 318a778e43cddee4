from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, frozen


@dataclass(frozen=True)
class Sibling(Expression):
    """A field is the same throughout a collection, and differs from one collection to another.

    Example: every record in `tasks` has `"schema": 7`, and no record in `plants` has one.
    Near miss: each collection holds a single entity, so nothing shows that they agree.
    """

    pointer: str
    alone: Json = UNKNOWN  # the value in a collection that was empty

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.type is None or not (scope := question.type.scope) or question.asked_by:
            return
        rows = question.history.rows[question.type.name]
        held = [(tuple(row.addresses(scope)), pointers.get(row.cells, question.pointer)) for row in rows]
        held = [(collection, frozen(value)) for collection, value in held if value is not UNKNOWN]
        by_collection = dict(held)
        steady = len(set(held)) == len(by_collection) and len(held) > len(by_collection) + 2
        if steady and len(set(by_collection.values())) > 1:
            first = [
                each.value for each in question.examples if each.outcome(cls(question.pointer)) is UNKNOWN
            ]
            yield cls(question.pointer, first[0] if len(distinct(first)) == 1 else UNKNOWN)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        scope = scene.schema.types[scene.row.type].scope
        for values in filter(None, scene.row.addresses(scope)):
            if sibling := scene.state.tables[scene.row.type].any_of(scope, values):
                return pointers.get(sibling.cells, self.pointer)
        return self.alone

    def describe(self) -> str:
        return "as on the others in its collection"
