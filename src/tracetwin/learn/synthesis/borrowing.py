"""By inference, a member that a write was never sent acts as in the type's other writes, or is stored."""

from collections.abc import Iterator
from typing import NamedTuple

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import Expression, cells_read, is_generated, members_read, parts_of
from tracetwin.core.schema import is_field
from tracetwin.language.cases import if_sent, presence
from tracetwin.language.guards.members import Member
from tracetwin.language.inputs import Constant, Keep, Sent
from tracetwin.learn.synthesis.bodies import OptionalFields, envelope_of
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Json, is_empty, is_scalar, kind

Rules = dict[str, Expression]


class _Loan(NamedTuple):
    member: str
    kinds: tuple[str, ...]
    rules: Rules  # for each cell that the member sets


def with_borrowed_members(
    evidence: WriteEvidence, own: Rules, optional_fields: OptionalFields, envelope: str
) -> Rules:
    taken = {at for case in evidence.cases for at, _ in pointers.walk(case.scene.body, arrays=False)}
    rules = dict(own)
    for loan in (*_from_siblings(evidence, envelope), *_plain_fields(evidence, envelope)):
        if loan.member not in taken and _fits(evidence, loan, own):
            taken.add(loan.member)
            optional_fields.likely_members[loan.member] = Member(loan.kinds, likely="sent")
            for cell, rule in loan.rules.items():
                rules[cell] = if_sent(loan.member, rule, rules.get(cell) or _unsent(evidence, cell))
    # A newly stored member goes first, since the write's own rules may read its cell.
    return dict(sorted(rules.items(), key=lambda item: item[0] in own or bool(cells_read(item[1]))))


def _unsent(evidence: WriteEvidence, cell: str) -> Expression:
    return Constant(ABSENT) if evidence.operation.kind == "create" else Keep(pointers.child("", cell))


def _fits(evidence: WriteEvidence, loan: _Loan, own: Rules) -> bool:
    if evidence.operation.kind == "create" and any(isinstance(part, Keep) for part in parts_of(loan.rules)):
        return False
    for cell in loan.rules:
        overrules = members_read(own.get(cell)) and pointers.last_name(loan.member) != cell
        if overrules or is_generated(own.get(cell)) or pointers.child("", cell) in evidence.type.address:
            return False
    return True


def _from_siblings(evidence: WriteEvidence, envelope: str) -> Iterator[_Loan]:
    for sibling in evidence.of_the_same_type:
        if sibling is evidence or envelope_of(sibling.assignments) != envelope:
            continue
        by_member: dict[str, Rules] = {}
        for cell, rule in sibling.assignments.items():
            match members_read(rule):
                case [member] if member and pointers.parent(member) == envelope:
                    by_member.setdefault(member, {})[cell] = sides.then if (sides := presence(rule)) else rule
        for member, rules in by_member.items():
            yield _Loan(
                member, _kinds([pointers.get(case.scene.body, member) for case in sibling.cases]), rules
            )


def _plain_fields(evidence: WriteEvidence, envelope: str) -> Iterator[_Loan]:
    assigned = (pair for each in evidence.of_the_same_type for pair in each.assignments.items())
    not_plain = {cell for cell, rule in assigned if is_generated(rule)} | evidence.type.formulas.keys()
    rows = evidence.history.rows[evidence.type.name][:50]
    for cell in dict.fromkeys(cell for row in rows for cell in row.cells):
        held = evidence.held(cell)
        if is_field(cell) and cell not in not_plain and all(map(_is_plain, held)):
            member = pointers.child(envelope, cell)
            kinds = _kinds([value for value in held if value is not None]) or ("string", "number")
            yield _Loan(member, kinds, {cell: Sent(member)})


def _is_plain(value: Json) -> bool:
    elements = value if isinstance(value, list) else [value]
    return is_empty(value) or all(is_scalar(each) and not read_clock(each) for each in elements)


def _kinds(values: list[Json]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(kind(value) for value in values if value is not ABSENT))
