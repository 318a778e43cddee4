from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.relations.copy_order import CopyOrder, sort_key
from tracetwin.rules.relations.embed import Members, learn_copy, render_copy
from tracetwin.rules.relations.links import copies_in, id_member, source_of
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, distinct


@dataclass(frozen=True)
class Lookup(Expression):
    """An embedded object is a view of the entity that it names, and follows that entity's changes.

    Example: a rack shows `"site": {"id": 2, "name": "Quay"}`, and a rename of site 2 shows there too.
    Near miss: the copy keeps the old name after a recorded rename.
    """

    stores = True

    reference: Reference
    members: Members
    order: CopyOrder | None
    strangers: dict[str, Json]  # by id, the entities that only copies show; None if their copies differ

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.asked_by or question.type is None:
            return
        for reference in question.examples[0].scene.schema.references_from(question.type.name):
            if reference.cell == pointers.head(question.pointer) and id_member(reference):
                yield from filter(None, [cls.of(question, reference)])

    @classmethod
    def of(cls, question: Question, reference: Reference) -> "Lookup | None":
        """The view that the examples show, if any of them is a copy of a known entity."""
        copies, strangers = _by_source(question, reference)
        if not copies:
            return None
        members = learn_copy(question, copies)
        return cls(reference, members, CopyOrder.learn(question, reference, list(members)), strangers)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        held = scene.row.cells.get(self.reference.cell, ABSENT)
        if not isinstance(held, list | dict) or not held:
            return held
        copies = [self._render(scene, link) for link in copies_in(held)]
        if any(copy is UNKNOWN for copy in copies) or not copies:
            return UNKNOWN
        if self.order and len(copies) > 1:
            copies = self.order.arrange(scene, copies, self.reference.cell)
        return copies if isinstance(held, list) else copies[0]

    def _render(self, scene: Scene, link: JsonObject) -> Json:
        assert scene.row
        if source := source_of(scene.state, self.reference, scene.row, link):
            return render_copy(scene, source, self.members, link)
        if self.is_bare:
            return {
                name: rule.value if isinstance(rule, Constant) else link.get(name)
                for name, rule in self.members.items()
            }
        id = as_text(link.get(id_member(self.reference)))
        if id not in self.strangers:
            return UNKNOWN
        return self.strangers[id] or (link if len(link) > 1 else UNKNOWN)

    @property
    def is_bare(self) -> bool:
        """Whether it shows nothing of its entity but the id, beside markers that are the same for all."""
        others = [rule for name, rule in self.members.items() if name != id_member(self.reference)]
        return bool(others) and all(
            isinstance(rule, Constant) and isinstance(rule.value, str) and rule.value for rule in others
        )

    def stored(self, value: Json) -> Json:
        id = id_member(self.reference)
        if isinstance(value, list):
            links = [self.stored(copy) for copy in value]
            if self.order and not self.order.may_be_as_sent:
                links.sort(key=lambda link: sort_key(link.get(id)))  # one order stands for all
            return links
        if not isinstance(value, dict) or self.strangers.get(as_text(value.get(id)), ABSENT) is None:
            return value
        return {name: member for name, member in value.items() if name == id or not self.members.get(name)}

    def describe(self) -> str:
        return f"a view of the {self.reference.target} that it names"


def _by_source(question: Question, reference: Reference) -> tuple[list[Example], dict[str, Json]]:
    """The copies whose sources are known, each as an example about its source, and the strangers."""
    copies: list[Example] = []
    others: dict[str, list[Json]] = {}
    for example in question.examples:
        assert example.scene.row
        for copy in copies_in(example.value):
            if source := source_of(example.scene.state, reference, example.scene.row, copy):
                copies.append(Example(example.scene.about(source), copy, example.ordinal))
            else:
                others.setdefault(as_text(copy.get(id_member(reference))), []).append(copy)
    return copies, {id: seen[0] if len(distinct(seen)) == 1 else None for id, seen in others.items()}
