from collections.abc import Iterator
from dataclasses import dataclass, replace

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference, Schema, shown_name
from tracetwin.rules.relations.links import copies_in, id_member
from tracetwin.rules.relations.lookup import Lookup
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, is_empty, quoted


@dataclass(frozen=True)
class OtherView(Expression):
    """Some routes show a reference in another form: as ids, or as copies with other members.

    Example: a list shows `"tags": [4]` where an item read shows `"tags": [{"id": 4, "name": "rope"}]`.
    Near miss: the list shows only the first few of the tags.
    """

    reference: Reference  # as the row keeps it
    spelling: Reference  # the same, as these routes show it
    copies: Lookup | None  # None if they show ids
    empty: Json  # what they show for no link

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        if question.asked_by or question.type is None:
            return
        cell, type = pointers.head(question.pointer), question.type
        for reference in question.examples[0].scene.schema.references_from(type.name):
            if cell == reference.cell or shown_name(cell) != reference.cell:
                continue
            if id_member(reference) and reference.cell not in type.formulas:
                continue  # the row's own copies follow no rule, so they cannot be made from an id
            spelling = _spelling(question, reference)
            copies = Lookup.of(question, spelling) if id_member(spelling) else None
            empty: Json = next(filter(is_empty, question.values), [] if reference.many else None)
            rule = cls(reference, spelling, copies, empty)
            if (copies or not id_member(spelling)) and rule._names_the_same(question):
                yield rule

    def _names_the_same(self, question: Question) -> bool:
        """On the rows as they first stood. After a write, one view is out of date until it is read again."""
        pairs = [
            (_ids(self.reference, row.cells), _ids(self.spelling, row.cells))
            for row in question.history.rows[self.reference.type]
        ]
        known = [(kept, shown) for kept, shown in pairs if UNKNOWN not in kept and UNKNOWN not in shown]
        return any(kept for kept, _ in known) and all(kept == shown for kept, shown in known)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        cells, cell = scene.row.cells, self.spelling.cell
        if cell in cells:
            ids = _ids(self.spelling, cells)  # while formulas are learned, a row has all that was shown
        elif (self.reference.type, self.reference.cell) in scene.state.unknown:
            return UNKNOWN
        elif self.reference.many and not self.copies:
            # The row's own view may sort them.
            ids = _ids(self.reference, {self.reference.cell: scene.field(scene.row, self.reference.cell)})
        else:
            ids = _ids(self.reference, cells)
        if any(id is UNKNOWN for id in ids):
            return UNKNOWN
        if not ids:
            return self.empty
        links = _links(self.spelling, ids)
        if self.copies is None:
            return links
        return self.copies.evaluate(scene.about(replace(scene.row, cells=cells | {cell: links})))

    def implied(self, cells: JsonObject) -> JsonObject:
        """What some cells, which hold this view, say of the reference that a row keeps."""
        cell, shown = self.reference.cell, cells.get(self.spelling.cell, UNKNOWN)
        if shown is UNKNOWN or shown is ABSENT:
            return {}
        ids = _ids(self.spelling, cells)
        if cells.get(cell, UNKNOWN) is UNKNOWN:
            return {cell: _links(self.reference, ids) if ids else shown}
        agree = sorted(map(as_text, ids)) == sorted(map(as_text, _ids(self.reference, cells)))
        return {} if agree else {cell: UNKNOWN}

    def cells_read(self) -> tuple[str, ...]:
        return (self.reference.cell,)

    def describe(self) -> str:
        form = "a view" if self.copies else "the ids"
        return f"{form} of the {self.reference.target} that {quoted(self.reference.cell)} names"


def spellings(schema: Schema, reference: Reference) -> list[Reference]:
    """A reference as each view of its type shows it."""
    views = (each for each in schema.types[reference.type].formulas.values() if isinstance(each, OtherView))
    return [reference, *(each.spelling for each in views if each.reference == reference)]


def _spelling(question: Question, reference: Reference) -> Reference:
    at = question.pointer + ("/*" if reference.many else "")
    if any(map(copies_in, question.values)):
        at += reference.target_pointers[-1]
    return replace(reference, pointers=(*reference.pointers[:-1], at))


def _ids(reference: Reference, cells: JsonObject) -> list[Json]:
    if cells.get(reference.cell) is UNKNOWN:
        return [UNKNOWN]
    return [id for id in pointers.gather(cells, reference.pointers[-1]) if not is_empty(id)]


def _links(reference: Reference, ids: list[Json]) -> Json:
    links = [{member: id} for id in ids] if (member := id_member(reference)) else ids
    return links if reference.many else links[0]
