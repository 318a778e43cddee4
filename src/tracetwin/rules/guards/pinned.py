from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Expression, Guard, parts_of
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.inputs import PathValue, Sent
from tracetwin.rules.fields.sources import names_relate
from tracetwin.rules.fields.template import Template
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Json, JsonObject, as_text, distinct, equal, is_scalar, quoted
from tracetwin.values.text import token_spans


@dataclass(frozen=True)
class Pinned(Guard):
    """A value that never varied, and that a constant of a create seems to derive from, must stay as recorded.

    Example: both creates sent `"owner_id": 102`, and stored that owner's name.
    Near miss: two creates sent two owners, and the constant stayed the same.
    """

    source: Expression
    value: Json
    because: str  # the field that holds the constant

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Guard]:
        if lesson.operation.kind != "create":
            return
        first, constants = lesson.cases[0].scene, list(_constants(lesson))
        inputs: list[tuple[Expression, str]] = [(PathValue(name), "") for name in first.parameters]
        inputs += [(Sent(at), pointers.last_name(at)) for at, _ in pointers.leaves(first.body, arrays=False)]
        for source, name in inputs:
            value, *others = distinct(source.evaluate(case.scene) for case in lesson.cases)
            if is_scalar(value) and not isinstance(value, bool) and not others:
                for cell, constant in constants:
                    if _derives(lesson, cell, constant, name, value):
                        yield cls(source, value, cell)
                        break

    def check(self, scene: Scene) -> None:
        if not equal(sent := self.source.evaluate(scene), self.value) and sent is not ABSENT:
            refuse("value-not-accepted", f"{quoted(sent)} was sent, but {self.describe()}.")

    def pins(self) -> dict[str, tuple[Json, ...]]:
        return dict.fromkeys(self.source.members_read(), (self.value,))

    def doubt(self) -> str:
        return f"{quoted(self.because)} may follow from {self.source.describe()}, which never varied."

    def describe(self) -> str:
        reason = f"{quoted(self.because)} may follow from it"
        return f"{self.source.describe()} must be {quoted(self.value)}, since {reason}"


def _constants(lesson: Lesson) -> Iterator[tuple[str, Json]]:
    for cell, expression in lesson.assignments.items():
        for part in parts_of(expression):
            if isinstance(part, Constant):
                yield from ((cell, leaf) for _, leaf in pointers.leaves(part.value) if is_scalar(leaf))
            elif isinstance(part, Template):
                yield from ((cell, text) for text in part.texts)


def _derives(lesson: Lesson, cell: str, constant: Json, member: str, sent: Json) -> bool:
    if read_clock(constant) and read_clock(sent):
        # The same instant beside another date, on an older entity, shows that it does not follow.
        rows = (row.cells for row in lesson.history.before[0].tables[lesson.type.name])
        return not any(
            equal(row.get(cell), constant) and not equal(row.get(member, sent), sent) for row in rows
        )
    if not isinstance(constant, str) or not constant:
        return False
    if not member:
        return bool(token_spans(constant, as_text(sent)))
    if isinstance(sent, str) and len(sent) > 2 and token_spans(constant.lower(), sent.lower()):
        return True
    return names_relate(cell, member) and any(constant in cells.values() for cells in _named_by(lesson, sent))


def _named_by(lesson: Lesson, id: Json) -> Iterator[JsonObject]:
    """The entities that have an id, apart from those that the create itself made."""
    made = {case.after.key for case in lesson.cases if case.after}
    for type in lesson.schema.types.values():
        for row in lesson.history.rows[type.name] if type.id_field else ():
            held = row.cells.get(type.id_field or "")
            if is_scalar(held) and as_text(held) == as_text(id) and row.key not in made:
                yield row.cells
