from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, quoted


@dataclass(frozen=True)
class FirstLink(Expression):
    """A reference that no write sends is the first of an array of links to the same type.

    Example: `"primary_tag"` is the first of `"tags"`, and so the second once the first is deleted.
    Near miss: no entity has two tags, so it could as well be the last.
    """

    array: str

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.asked_by or question.type is None:
            return
        cell, type = pointers.head(question.pointer), question.type.name
        if cell in question.history.sent[type]:
            return
        references = question.examples[0].scene.schema.references_from(type)
        targets = {each.target for each in references if each.cell == cell and not each.many}
        rows = [example.scene.row for example in question.examples if example.scene.row]
        for links in (each for each in references if each.many and each.target in targets):
            if any(len(row.addresses(links.pointers)) > 1 for row in rows):
                yield cls(links.cell)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        links = scene.field(scene.row, self.array)
        if links is UNKNOWN:
            return UNKNOWN
        return links[0] if isinstance(links, list) and links else None

    def cells_read(self) -> tuple[str, ...]:
        return (self.array,)

    def describe(self) -> str:
        return f"the first of {quoted(self.array)}"
