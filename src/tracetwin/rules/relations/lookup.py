from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from tracetwin.core.evidence import Example, Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row
from tracetwin.rules.relations.embed import learn_copy, render_copy
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, is_scalar


@dataclass(frozen=True)
class Lookup(Expression):
    """An embedded object is a view of the entity that it names, and follows that entity's changes.

    Example: a rack shows `"site": {"id": 2, "name": "Quay"}`, and a rename of site 2 shows there too.
    Near miss: the copy keeps the old name after a recorded rename.
    """

    stores = True

    reference: Reference
    members: dict[str, Expression | None]  # None for a member that each copy keeps for itself
    order: str | None = None  # the member that several copies are sorted by
    strangers: tuple[str, ...] = ()  # the ids that only copies show

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.asked_by or question.type is None:
            return
        for reference in question.examples[0].scene.schema.references_from(question.type.name):
            if reference.cell == pointers.head(question.pointer) and _id_member(reference):
                copies, strangers = [], []
                for example in question.examples:
                    for copy in _copies(example.value):
                        if source := _source(example.scene, reference, copy):
                            copies.append(Example(example.scene.about(source), copy, example.ordinal))
                        else:
                            strangers.append(as_text(copy.get(_id_member(reference))))
                if copies:
                    members = learn_copy(question, copies)
                    yield cls(reference, members, _order(question, members), tuple(dict.fromkeys(strangers)))

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        held = scene.row.cells.get(self.reference.cell, ABSENT)
        if not isinstance(held, list | dict) or not held:
            return held
        copies = [self._render(scene, copy) for copy in _copies(held)]
        if any(copy is UNKNOWN for copy in copies):
            return UNKNOWN
        if (order := self.order) is not None:
            copies.sort(key=lambda copy: _sort_key(copy.get(order)))
        return copies if isinstance(held, list) else copies[0]

    def _render(self, scene: Scene, kept: Json) -> Json:
        if source := _source(scene, self.reference, kept):
            return render_copy(scene, source, self.members, kept)
        return kept if len(kept) > 1 else UNKNOWN

    def stored(self, value: Json) -> Json:
        id = _id_member(self.reference)
        if isinstance(value, list):
            kept = [self.stored(copy) for copy in value]
            return sorted(kept, key=lambda copy: _sort_key(copy.get(id))) if self.order else kept
        if not isinstance(value, dict) or as_text(value.get(id)) in self.strangers:
            return value
        return {name: member for name, member in value.items() if name == id or not self.members.get(name)}

    def describe(self) -> str:
        return f"a view of the {self.reference.target} that it names"


def _id_member(reference: Reference) -> str:
    inside = pointers.steps(reference.pointers[-1])[1:]
    return inside[-1] if inside and inside[-1] != "*" and set(inside[:-1]) <= {"*"} else ""


def _copies(value: Json) -> list[Json]:
    return [copy for copy in (value if isinstance(value, list) else [value]) if isinstance(copy, dict)]


def _source(scene: Scene, reference: Reference, copy: Json) -> Row | None:
    assert scene.row
    alone = replace(scene.row, cells=scene.row.cells | {reference.cell: [copy] if reference.many else copy})
    return next(iter(scene.referents(reference, alone)), None)


def _sort_key(value: Json) -> tuple[bool, Any]:
    return (True, value.lower()) if isinstance(value, str) else (False, value if is_scalar(value) else 0)


def _order(question: Question, members: dict[str, Expression | None]) -> str | None:
    """The member that every array of copies is sorted by. People sort by name, and databases by id."""
    arrays = [copies for value in question.values if len(copies := _copies(value)) > 1]
    ranked = sorted(members, key=lambda name: (name.lower() not in ("name", "title"), name.lower() != "id"))
    for name in ranked[:2] if arrays else ():
        keys = [[_sort_key(copy.get(name)) for copy in copies] for copies in arrays]
        if all(each == sorted(set(each)) for each in keys):
            return name
    return None
