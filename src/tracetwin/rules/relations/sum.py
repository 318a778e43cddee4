from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from tracetwin.core.evidence import Question
from tracetwin.core.parts import Expression
from tracetwin.core.scene import Scene
from tracetwin.core.schema import Reference, is_field
from tracetwin.rules.fields.sources import names_relate, telling
from tracetwin.rules.relations.links import address_of, knows_referrers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, is_empty, kind, quoted
from tracetwin.values.text import stems


@dataclass(frozen=True)
class Sum(Expression):
    """A number adds up a field of the entities that refer to this one.

    Example: an issue's `spent_hours` is the sum of the `hours` of its time entries.
    Near miss: each order has one line, so its `quantity` equals the line's without being a sum.
    """

    reference: Reference
    cell: str
    fractional: bool  # whether a whole result is written as 2.0
    unshown: tuple[str, ...] = ()  # the addresses of the first entities whose sum no answer showed

    @classmethod
    def propose(cls, question: Question) -> Iterator[Expression]:
        numbers = all(kind(value) == "number" for value in question.values)
        if not numbers or not any(question.values) or not (row := telling(question).scene.row):
            return
        scene = telling(question).scene
        fractional = all(isinstance(value, float) for value in question.values)
        for reference in scene.schema.references_to(row.type):
            for cell in _addends(question, reference):
                if cls(reference, cell, fractional)._is_no_accident(question):
                    shown = {address_of(each.scene) for each in question.examples}
                    first = question.history.before[0].tables[row.type]
                    addresses = (address_of(scene.about(each)) for each in first)
                    yield cls(reference, cell, fractional, tuple(a for a in addresses if a not in shown))

    def _is_no_accident(self, question: Question) -> bool:
        needed = 2 if names_relate(question.name, self.cell) else 3
        if len(distinct(question.values)) < needed or not question.survives(self):
            return False
        # As `amount_refunded` names both the `amount` and the refunds.
        nouns = tuple(stems(self.reference.type))
        says_so = needed == 2 and any(
            word.startswith((*nouns, "total", "sum")) for word in stems(question.name)
        )
        return says_so or any(len([*filter(None, self._terms(each.scene))]) > 1 for each in question.examples)

    def evaluate(self, scene: Scene, seen: Json = ABSENT) -> Json:
        assert scene.row
        table = scene.state.tables[self.reference.type]
        if not scene.knows_members(self.reference.type) or table.has_unknown(self.reference.pointers):
            return UNKNOWN
        if address_of(scene) in self.unshown and not knows_referrers(scene, self.reference, scene.row):
            return UNKNOWN
        terms = [term for term in self._terms(scene) if term is UNKNOWN or not is_empty(term)]
        if any(kind(term) != "number" for term in terms):
            return UNKNOWN
        # In decimal, as a database adds: 0.1 and 0.2 make 0.3.
        total = sum((Decimal(str(term)) for term in terms), Decimal())
        return float(total) if self.fractional or total != int(total) else int(total)

    def _terms(self, scene: Scene) -> list[Json]:
        assert scene.row
        return [scene.field(row, self.cell) for row in scene.referrers(self.reference, scene.row)]

    def describe(self) -> str:
        return f"the sum of {quoted(self.cell)} over its {self.reference.type}"


def _addends(question: Question, reference: Reference) -> list[str]:
    """The numeric fields of the referring type, apart from its ids."""
    type = question.examples[0].scene.schema.types[reference.type]
    first = question.history.rows[type.name][:20]
    cells = (cell for row in first for cell, value in row.cells.items() if kind(value) == "number")
    return [
        cell
        for cell in dict.fromkeys(cells)
        if is_field(cell) and cell not in (type.id_field, reference.cell)
    ]
