from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Expression, Guard, members_read
from tracetwin.core.scene import Scene, refuse
from tracetwin.rules.effects.assign import Assign
from tracetwin.rules.fields.inputs import Sent
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, as_text, distinct, equal, is_scalar, quoted
from tracetwin.values.text import words


@dataclass(frozen=True)
class Matches(Guard):
    """A sent value must be the one that the entity holds: its own id, or a clock or revision that is a lock.

    Example: an edit quotes the entity's `updated_at`, and is given a new one.
    Near miss: one recorded edit sent another value, and succeeded.
    """

    late = True

    source: Expression
    pointer: str
    lock: bool  # whether the write itself moves the value on

    @classmethod
    def propose(cls, lesson: Lesson) -> Iterator[Guard]:
        operation = lesson.operation
        read = members_read((operation.address, operation.guards, operation.effects))
        is_open = any(isinstance(each, Assign) and each.open_at is not None for each in operation.effects)
        sent = dict.fromkeys(
            at for case in lesson.cases for at, _ in pointers.walk(case.scene.body, arrays=False)
        )
        rows = [(case.scene.before or case.after, case.after) for case in lesson.cases]
        cells = dict.fromkeys(cell for row, _ in rows if row for cell in row.cells)
        for member in sent:
            if any(pointers.within(member, at) or pointers.within(at, member) for at in read):
                continue
            if cell := _quoted_cell(lesson, member, list(cells)):
                moved = any(
                    old and new and not equal(old.cells.get(cell), new.cells.get(cell)) for old, new in rows
                )
                if moved or not is_open or pointers.child("", cell) in lesson.type.address:
                    yield cls(Sent(member), pointers.child("", cell), moved)

    def check(self, scene: Scene) -> None:
        sent, row = self.source.evaluate(scene), scene.before or scene.row
        held = pointers.get(row.cells, self.pointer) if row else ABSENT
        if (
            sent is ABSENT
            or equal(sent, held)
            or (is_scalar(sent) and is_scalar(held) and as_text(sent) == as_text(held))
        ):
            return
        message = f"{quoted(sent)} was sent for {quoted(self.pointer)}, and the entity holds {quoted(held)}."
        if self.lock and held is not UNKNOWN:
            refuse("stale-lock", message, 409)
        refuse("value-not-accepted", message)

    def describe(self) -> str:
        return f"{self.source.describe()} must be the value that the entity holds"


def _quoted_cell(lesson: Lesson, member: str, cells: list[str]) -> str | None:
    """The cell of a member's name. An id may be quoted under any name, as in `"pool": "exports"`."""
    name = pointers.last_name(member)
    alike = [cell for cell in cells if words(cell) == words(name)]
    if alike:
        return name if name in alike else alike[-1]
    sent = [pointers.get(case.scene.body, member) for case in lesson.cases]
    is_telling = all(isinstance(each, str) for each in sent) or len(distinct(sent)) > 1
    return lesson.type.id_field if is_telling and all(case.scene.before for case in lesson.cases) else None
