"""A member that a write was never sent acts as in the type's other writes, or by inference is stored."""

from collections.abc import Iterator
from typing import NamedTuple

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import Expression, cells_read, is_generated, members_read, parts_of
from tracetwin.core.schema import is_field
from tracetwin.language.cases import if_sent, presence
from tracetwin.language.guards.members import Member
from tracetwin.language.inputs import Constant, Keep, Sent
from tracetwin.learn.structure.payloads import is_id_name
from tracetwin.learn.synthesis.bodies import ANY_KIND, OptionalFields, envelope_of
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Json, kind

Rules = dict[str, Expression]


class _Loan(NamedTuple):
    member: str
    kinds: tuple[str, ...]
    rules: Rules  # for each cell that the member sets
    is_sure: bool = False  # whether it needs no inference


def with_borrowed_members(
    evidence: WriteEvidence, own: Rules, optional_fields: OptionalFields, envelope: str
) -> Rules:
    taken = {at for case in evidence.cases for at, _ in pointers.walk(case.context.body, arrays=False)}
    rules = dict(own)
    for loan in (*_from_siblings(evidence, envelope), *_plain_fields(evidence, envelope)):
        if loan.member not in taken and _fits(evidence, loan, own):
            taken.add(loan.member)
            optional_fields.likely_members[loan.member] = Member(
                loan.kinds, likely="" if loan.is_sure else "sent"
            )
            for cell, rule in loan.rules.items():
                rules[cell] = if_sent(loan.member, rule, rules.get(cell) or _unsent(evidence, cell))
    # A newly stored member goes first, since the write's own rules may read its cell.
    return dict(sorted(rules.items(), key=lambda item: item[0] in own or bool(cells_read(item[1]))))


def _unsent(evidence: WriteEvidence, cell: str) -> Expression:
    return Constant(ABSENT) if evidence.operation.kind == "create" else Keep(pointers.child("", cell))


def _fits(evidence: WriteEvidence, loan: _Loan, own: Rules) -> bool:
    if evidence.operation.kind == "create" and any(part.places_kept() for part in parts_of(loan.rules)):
        return False
    for cell in loan.rules:
        overrules = members_read(own.get(cell)) and pointers.last_name(loan.member) != cell
        if overrules or is_generated(own.get(cell)) or pointers.child("", cell) in evidence.type.address:
            return False
    return True


def _from_siblings(evidence: WriteEvidence, envelope: str) -> Iterator[_Loan]:
    own = _by_member(evidence, envelope)
    links = {reference.cell for reference in evidence.schema.references_from(evidence.type.name)}
    for sibling in evidence.of_the_same_type:
        if sibling is evidence or envelope_of(sibling.assignments) != envelope:
            continue
        theirs = _by_member(sibling, envelope)
        shared = theirs.keys() & own.keys()
        # An edit that treats each member as the sibling does takes the same body. Links may be fixed.
        alike = evidence.operation.kind != "create" and shared and all(own[at] == theirs[at] for at in shared)
        for member, rules in theirs.items():
            kinds = _kinds([pointers.get(case.context.body, member) for case in sibling.cases])
            is_stored = rules == {pointers.last_name(member): Sent(member)}
            yield _Loan(member, kinds, rules, bool(alike) and is_stored and links.isdisjoint(rules))


def _by_member(evidence: WriteEvidence, envelope: str) -> dict[str, Rules]:
    """The rules of a write that read one member each."""
    by_member: dict[str, Rules] = {}
    for cell, rule in evidence.assignments.items():
        match members_read(rule):
            case [member] if member and pointers.parent(member) == envelope:
                by_member.setdefault(member, {})[cell] = sides.then if (sides := presence(rule)) else rule
    return by_member


def _plain_fields(evidence: WriteEvidence, envelope: str) -> Iterator[_Loan]:
    assigned = (pair for sibling in evidence.of_the_same_type for pair in sibling.assignments.items())
    not_plain = {cell for cell, rule in assigned if is_generated(rule)} | evidence.type.formulas.keys()
    linked = {reference.cell for reference in evidence.schema.references_from(evidence.type.name)}
    rows = evidence.history.rows[evidence.type.name][:50]
    for cell in dict.fromkeys(cell for row in rows for cell in row.cells):
        held = evidence.held(cell)
        is_a_copy = cell in linked and any(isinstance(value, dict) for value in held)
        if is_field(cell) and cell not in not_plain and not is_a_copy and all(map(_is_plain, held)):
            member = pointers.child(envelope, cell)
            kinds = _kinds([value for value in held if value is not None]) or ANY_KIND
            yield _Loan(member, kinds, {cell: Sent(member)})


def _is_plain(value: Json) -> bool:
    """Clocks, and objects with ids of their own, are the application's to set."""
    leaves = pointers.leaves(value)
    return not any(read_clock(leaf) or is_id_name(pointers.last_name(at)) for at, leaf in leaves)


def _kinds(values: list[Json]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(kind(value) for value in values if value is not ABSENT))
