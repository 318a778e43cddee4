"""The members that a type's writes take, each with all the values that the recording shows of it."""

from dataclasses import dataclass
from functools import cached_property

from tracetwin.core.evidence import WriteEvidence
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


def writes_of_the_type(evidence: WriteEvidence) -> list[WriteEvidence]:
    return [
        sibling for sibling in evidence.siblings if sibling.operation.type == evidence.operation.type
    ] or [evidence]


def inputs_of(evidence: WriteEvidence) -> list[Input]:
    """They are pooled over the type's writes, so that a create vouches for the values of an update."""
    writes = writes_of_the_type(evidence)
    if "inputs" not in writes[0].memo:
        sent: dict[str, list[Json]] = {}
        for case in (case for write in writes for case in write.cases):
            for member, value in pointers.walk(case.context.body, arrays=False):
                if member and (member in sent or len(sent) < _MAX_MEMBERS):
                    sent.setdefault(member, []).append(value)
        readers = _readers(writes)
        writes[0].memo["inputs"] = [_input(writes, at, values, readers) for at, values in sent.items()]
    inputs: list[Input] = writes[0].memo["inputs"]
    return inputs


def _readers(writes: list[WriteEvidence]) -> list[tuple[str, str]]:
    """Each member that a rule reads, with the rule's cell."""
    rules = (pair for write in writes for pair in write.assignments.items())
    return list(dict.fromkeys((at, cell) for cell, rule in rules for at in members_read(rule)))


def _input(
    writes: list[WriteEvidence], member: str, sent: list[Json], readers: list[tuple[str, str]]
) -> Input:
    name = pointers.last_name(member)
    reading = (cell for at, cell in readers if pointers.within(member, at) or pointers.within(at, member))
    cells = tuple(sorted(dict.fromkeys(reading), key=lambda cell: cell.lower() != name.lower()))
    # A member may repeat what a rule takes from elsewhere, as an id that the path gives too.
    stored = _where_stored(writes, member, cells or (name,))
    rows = writes[0].history.rows[writes[0].operation.type] if stored else []
    held = (pointers.get(row.cells, stored) for row in rows)
    return Input(member, cells, stored, sent, [value for value in held if not isinstance(value, Blank)])


def _where_stored(writes: list[WriteEvidence], member: str, cells: tuple[str, ...]) -> str:
    places: dict[str, None] = {}
    for case in (case for write in writes for case in write.cases):
        value = pointers.get(case.context.body, member)
        if case.after and is_scalar(value):
            kept = {cell: case.after.cells[cell] for cell in cells if cell in case.after.cells}
            found = [at for at, leaf in pointers.leaves(kept, arrays=False) if equal(leaf, value)]
            places = dict.fromkeys([at for at in found if at in places]) or places or dict.fromkeys(found)
    named = (at for at in places if pointers.last_name(at) == pointers.last_name(member))
    return next(named, next(iter(places), ""))
