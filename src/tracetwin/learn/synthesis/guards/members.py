"""The members that a type's writes take, each with all the values that the recording shows of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import Expression, cells_read, is_generated, members_read
from tracetwin.language.predicates import Subject
from tracetwin.language.value_tests import FORMATS, TESTS
from tracetwin.values import pointers
from tracetwin.values.data import Blank, Json, equal, is_empty, is_scalar

# Bodies can be huge, and an application seldom checks what lies deep inside one.
_MAX_MEMBERS = 200


@dataclass(frozen=True, eq=False)
class Member:
    pointer: str  # into the body, with * for the elements of an array
    cells: tuple[str, ...]  # those whose rules read it
    stored: str  # where a row keeps the value; "" if nowhere
    sent: list[Json]  # by the calls that were accepted
    held: list[Json]  # by each entity, as it first stood
    stored_as: Expression | None = None  # the rule, if what a row keeps is a function of the value

    @property
    def subject(self) -> Subject:
        return Subject("body", self.pointer)

    @property
    def name(self) -> str:
        """JSON:API wraps a reference as `owner/data/id`."""
        return pointers.last_name(self.pointer.removesuffix("/data/id") or self.pointer)

    @cached_property
    def seen(self) -> list[Json]:
        return [*self.sent, *self.held]

    @cached_property
    def texts(self) -> list[str]:
        """The values that are not empty, if all of them are text."""
        values = [value for value in self.seen if not is_empty(value)]
        return values if all(isinstance(value, str) for value in values) else []

    @cached_property
    def formats(self) -> list[str]:
        """Those that all its texts have."""
        return [name for name in FORMATS if self.texts and not any(TESTS["not"](t, name) for t in self.texts)]


def members_of(evidence: WriteEvidence) -> list[Member]:
    """They are pooled over the type's writes, so that a create vouches for the values of an update."""
    writes = evidence.of_the_same_type or [evidence]
    if Member not in writes[0].memo:
        sent: dict[str, list[Json]] = {}
        for case in (case for write in writes for case in write.cases):
            for pointer, value in places(case.context.body):
                if pointer and (pointer in sent or len(sent) < _MAX_MEMBERS):
                    sent.setdefault(pointer, []).append(value)
        rules = (pair for write in writes for pair in write.assignments.items())
        readers = list(dict.fromkeys((at, cell) for cell, rule in rules for at in members_read(rule)))
        writes[0].memo[Member] = {at: _member(writes, at, values, readers) for at, values in sent.items()}
    members: dict[str, Member] = writes[0].memo[Member]
    # An operation may take fields that no call sent. Only the entities show what those hold.
    rules = (pair for effect in evidence.operation.effects for pair in effect.assignments().items())
    for at, cell in ((at, cell) for cell, rule in rules for at in members_read(rule)):
        if at not in members and pointers.last_name(at) == cell:
            members[at] = Member(at, (cell,), pointers.child("", cell), [], evidence.held(cell))
    return list(members.values())


def places(body: Json, at: str = "") -> Iterator[tuple[str, Json]]:
    """Every value in a body, under a pointer that has * in place of an index."""
    for pointer, value in pointers.walk(body, arrays=False):
        yield at + pointer, value
        for element in value if isinstance(value, list) else ():
            yield from places(element, f"{at}{pointer}/*")


def _member(writes: list[WriteEvidence], at: str, sent: list[Json], readers: list[tuple[str, str]]) -> Member:
    name = pointers.last_name(at)
    reading = (cell for read, cell in readers if pointers.within(at, read) or pointers.within(read, at))
    cells = tuple(sorted(dict.fromkeys(reading), key=lambda cell: cell.lower() != name.lower()))
    # A member may repeat what a rule takes from elsewhere, as an id that the path gives too.
    stored = _where_stored(writes, at, cells or (name,))
    rules = (write.assignments.get(name) for write in writes if write.operation.kind == "create")
    rule = next((rule for rule in rules if rule and members_read(rule) == [at] and not rule.argument()), None)
    if (
        rule
        and not (cells_read(rule) or is_generated(rule))
        and all(isinstance(value, str) for value in sent)
    ):
        stored = stored or pointers.child("", name)
    else:
        rule = None
    kept_at = stored or (pointers.child("", cells[0]) + "/*" if cells and at.endswith(f"{name}/*") else "")
    rows = writes[0].history.rows[writes[0].operation.type] if kept_at else []
    held = (value for row in rows for value in pointers.gather(row.cells, kept_at))
    return Member(at, cells, stored, sent, [value for value in held if not isinstance(value, Blank)], rule)


def _where_stored(writes: list[WriteEvidence], member: str, cells: tuple[str, ...]) -> str:
    stored: dict[str, None] = {}
    for case in (case for write in writes for case in write.cases):
        value = pointers.get(case.context.body, member)
        if case.after and is_scalar(value):
            kept = {cell: case.after.cells[cell] for cell in cells if cell in case.after.cells}
            found = [at for at, leaf in pointers.leaves(kept, arrays=False) if equal(leaf, value)]
            stored = dict.fromkeys([at for at in found if at in stored]) or stored or dict.fromkeys(found)
    named = (at for at in stored if pointers.last_name(at) == pointers.last_name(member))
    return next(named, next(iter(stored), ""))
