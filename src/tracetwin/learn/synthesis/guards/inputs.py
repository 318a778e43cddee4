"""The members that a type's writes take, each with all the values that the recording shows of it."""

from dataclasses import dataclass
from functools import cached_property

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import members_read
from tracetwin.values import pointers
from tracetwin.values.data import Blank, Json, equal, is_empty, is_scalar

# Bodies can be huge, and an application seldom checks what lies deep inside one.
_MAX_MEMBERS = 200


@dataclass(frozen=True)
class Input:
    member: str  # a pointer into the body
    cells: tuple[str, ...]  # those whose rules read it
    stored: str  # where a row keeps the value as it was sent; "" if nowhere
    sent: list[Json]  # by the calls that were accepted
    held: list[Json]  # by each entity, as it first stood

    @property
    def name(self) -> str:
        return pointers.last_name(self.member)

    @cached_property
    def seen(self) -> list[Json]:
        return [*self.sent, *self.held]

    @cached_property
    def texts(self) -> list[str]:
        """The values that are not empty, if all of them are text."""
        values = [value for value in self.seen if not is_empty(value)]
        return values if all(isinstance(value, str) for value in values) else []


def writes_of_the_type(lesson: Lesson) -> list[Lesson]:
    return [each for each in lesson.siblings if each.operation.type == lesson.operation.type] or [lesson]


def inputs_of(lesson: Lesson) -> list[Input]:
    """They are pooled over the type's writes, so that a create vouches for the values of an update."""
    lessons = writes_of_the_type(lesson)
    if "inputs" not in lessons[0].memo:
        sent: dict[str, list[Json]] = {}
        for case in (case for each in lessons for case in each.cases):
            for member, value in pointers.walk(case.scene.body, arrays=False):
                if member and (member in sent or len(sent) < _MAX_MEMBERS):
                    sent.setdefault(member, []).append(value)
        readers = _readers(lessons)
        lessons[0].memo["inputs"] = [_input(lessons, at, values, readers) for at, values in sent.items()]
    inputs: list[Input] = lessons[0].memo["inputs"]
    return inputs


def _readers(lessons: list[Lesson]) -> list[tuple[str, str]]:
    """Each member that a rule reads, with the rule's cell."""
    rules = (pair for each in lessons for pair in each.assignments.items())
    return list(dict.fromkeys((at, cell) for cell, rule in rules for at in members_read(rule)))


def _input(lessons: list[Lesson], member: str, sent: list[Json], readers: list[tuple[str, str]]) -> Input:
    name = pointers.last_name(member)
    reading = (cell for at, cell in readers if pointers.within(member, at) or pointers.within(at, member))
    cells = tuple(sorted(dict.fromkeys(reading), key=lambda cell: cell.lower() != name.lower()))
    # A member may repeat what a rule takes from elsewhere, as an id that the path gives too.
    stored = _where_stored(lessons, member, cells or (name,))
    rows = lessons[0].history.rows[lessons[0].operation.type] if stored else []
    held = (pointers.get(row.cells, stored) for row in rows)
    return Input(member, cells, stored, sent, [value for value in held if not isinstance(value, Blank)])


def _where_stored(lessons: list[Lesson], member: str, cells: tuple[str, ...]) -> str:
    places: dict[str, None] = {}
    for case in (case for each in lessons for case in each.cases):
        value = pointers.get(case.scene.body, member)
        if case.after and is_scalar(value):
            kept = {cell: case.after.cells[cell] for cell in cells if cell in case.after.cells}
            found = [at for at, leaf in pointers.leaves(kept, arrays=False) if equal(leaf, value)]
            places = dict.fromkeys([at for at in found if at in places]) or places or dict.fromkeys(found)
    named = (at for at in places if pointers.last_name(at) == pointers.last_name(member))
    return next(named, next(iter(places), ""))
