"""Which values of a state say how and when it was reached, and not what an agent achieved."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from tracetwin.core.operation import Operation
from tracetwin.core.parts import Expression, cells_read, is_generated, members_read, parts_of
from tracetwin.language.effects import Assign
from tracetwin.language.inputs import Constant
from tracetwin.language.structures import Object
from tracetwin.twin.model import Model
from tracetwin.values import pointers
from tracetwin.values.data import Json, equal

Place: TypeAlias = tuple[str, str]  # a type, and a pointer into its cells


class Incidentals:
    """Generated ids, clocks and tokens, revision counts, marks that reading leaves, and copies of those."""

    def __init__(self, model: Model, operations: Iterable[Operation]) -> None:
        self._places: set[Place] = {
            (type.name, pointers.child("", cell))
            for type in model.schema.types.values()
            for cell in type.volatile
        }
        self._marks: dict[Place, list[Json]] = {}  # the fixed values that reading leaves
        assigned: list[tuple[Place, Expression]] = []
        for operation in operations:
            only_reads = not operation.writes or model.route_of[operation.tool].method == "GET"
            # An action that only counts, such as a vote, means its count. An edit does not.
            edits = bool(members_read(operation.effects)) or any(
                a.open_at is not None for a in assigns(operation)
            )
            for pointer, expression in assignments(operation):
                assigned.append(((operation.type, pointer), expression))
                if only_reads and isinstance(expression, Constant):
                    self._marks.setdefault((operation.type, pointer), []).append(expression.value)
                if only_reads or is_generated(expression) or (edits and _counts(expression)):
                    self._places.add((operation.type, pointer))
            for effect in filter(is_generated, operation.effects):
                self._places.update((type, pointers.child("", cell)) for type, cell in effect.accounts_for())
        self._add_copies(assigned)

    def cover(self, type: str, pointer: str) -> bool:
        while pointer and (type, pointer) not in self._places:
            pointer = pointers.parent(pointer)
        return bool(pointer)

    def excuse(self, type: str, pointer: str, value: Json) -> bool:
        """Whether a value may have come about unasked. Reading marks a mail as read, and never as unread."""
        marks = self._marks.get((type, pointer))
        return any(equal(value, mark) for mark in marks) if marks else self.cover(type, pointer)

    def _add_copies(self, assigned: list[tuple[Place, Expression]]) -> None:
        sources: dict[Place, set[str]] = {}
        for place, expression in assigned:
            sources.setdefault(place, set()).update(cells_read(expression))
        while copies := {
            (type, pointer)
            for (type, pointer), cells in sources.items()
            if (type, pointer) not in self._places
            and any(self.cover(type, pointers.child("", cell)) for cell in cells)
        }:
            self._places |= copies


def assigns(operation: Operation) -> list[Assign]:
    return [effect for effect in operation.effects if isinstance(effect, Assign)]


def assignments(operation: Operation) -> Iterator[tuple[str, Expression]]:
    """Each pointer that an operation sets on its own entity, as deep as its rules tell members apart."""
    for assign in assigns(operation):
        yield from _members("", assign.cells)


def _members(at: str, members: dict[str, Expression]) -> Iterator[tuple[str, Expression]]:
    for name, expression in members.items():
        if isinstance(expression, Object) and expression.members:
            yield from _members(pointers.child(at, name), expression.members)
        else:
            yield pointers.child(at, name), expression


def _counts(expression: Expression) -> bool:
    return any(getattr(part, "function", "") == "incremented" for part in parts_of(expression))
