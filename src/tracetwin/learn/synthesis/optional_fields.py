"""Carrying a write's rules over to bodies with fewer members than the recorded ones."""

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import Expression, is_generated, members_read, parts_of
from tracetwin.core.schema import is_field
from tracetwin.language.cases import if_sent, presence
from tracetwin.language.inputs import Constant, Keep, Sent
from tracetwin.language.structures import Object
from tracetwin.learn.synthesis.bodies import OptionalFields, envelope_of
from tracetwin.learn.synthesis.borrowing import with_borrowed_members
from tracetwin.learn.synthesis.expressions.unknowns import untried
from tracetwin.learn.synthesis.omissions import Defaults, is_blank
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, equal, is_empty


def widen(
    evidence: WriteEvidence, *, partial: bool, irregular: bool
) -> tuple[dict[str, Expression], OptionalFields]:
    """The assignments for any accepted body. Held entities and sibling writes are evidence too."""
    rules, optional_fields = dict(evidence.assignments), OptionalFields()
    if evidence.operation.kind == "delete" or not isinstance(evidence.cases[0].context.body, dict):
        return rules, optional_fields
    envelope = envelope_of(rules)
    if irregular and _is_open(evidence):
        optional_fields.open_at, optional_fields.consumed = envelope, _unstored(evidence, envelope)
        id = evidence.type.id_field
        rules = {
            cell: rule for cell, rule in rules.items() if cell == id or not _is_plain(rule, cell, envelope)
        }
        rules |= {
            cell: Keep(pointers.child("", cell))
            for cell in _kept_unsent(evidence, envelope)
            if cell not in rules and not partial
        }
    if partial:
        rules = {
            cell: _keeping(rule, pointers.child("", cell), optional_fields) for cell, rule in rules.items()
        }
        optional_fields.optional -= {at for rule in rules.values() for at in _always_read(rule)}
        optional_fields.optional |= {at for member in optional_fields.optional for at in _holders(member)}
    elif evidence.operation.kind == "update" and _merges(evidence):
        rules = _keeping_by_inference(rules, optional_fields)
    else:
        optional_fields.defaults = Defaults(evidence)
        rules = {cell: _with_default(evidence, cell, rule, optional_fields) for cell, rule in rules.items()}
    if not partial:
        optional_fields.likely_optional |= _repeating_the_path(evidence)
    rules |= {cell: rule for cell, rule in untried(evidence).items() if cell not in rules}
    takes_fields = any(members_read(rule) and is_field(cell) for cell, rule in rules.items())
    if optional_fields.open_at is None and takes_fields:
        rules = with_borrowed_members(evidence, rules, optional_fields, envelope)
    return rules, optional_fields


def _holders(member: str) -> list[str]:
    return [member[:end] for end in range(1, len(member)) if member[end] == "/"]


def _always_read(rule: Expression) -> list[str]:
    if members := rule.by_member():
        return [at for member in members.values() for at in _always_read(member)]
    return [] if any(map(presence, parts_of(rule))) else members_read(rule)


def _keeping(rule: Expression, pointer: str, optional_fields: OptionalFields) -> Expression:
    """A partial update leaves alone what it is not sent."""
    read = members_read(rule)
    members = rule.by_member()
    if members and any(part.places_kept() or presence(part) for part in parts_of(members)):
        return Object(
            {
                name: _keeping(member, pointers.child(pointer, name), optional_fields)
                for name, member in members.items()
            }
        )
    if (sides := presence(rule)) and sides.otherwise == Keep(pointer):
        optional_fields.optional.add(sides.member)  # even if it came with every call that sent its holder
    if len(read) != 1 or not read[0] or not _always_read(rule):
        return rule
    optional_fields.optional.add(read[0])
    return if_sent(read[0], rule, Keep(pointer))


def _merges(evidence: WriteEvidence) -> bool:
    """Whether a write that might replace its entity kept a field that callers set, and cleared none.

    One that was always sent all its fields is taken to be like the others of its method.
    """
    alike = (sibling for sibling in evidence.siblings if sibling.route.method == evidence.route.method)
    outcomes = _left_out(evidence) or [pair for write in alike for pair in _left_out(write)]
    return any(equal(*outcome) for outcome in outcomes) and not any(is_empty(new) for _, new in outcomes)


def _left_out(evidence: WriteEvidence) -> list[tuple[Json, Json]]:
    """The old and new values of the fields that callers set, where a call did not send them."""
    settable = evidence.history.sent[evidence.type.name] - {pointers.head(at) for at in evidence.type.address}
    outcomes = []
    for case in evidence.cases if evidence.operation.kind == "update" else ():
        if case.context.before and case.after:
            sent = {pointers.last_name(at) for at, _ in pointers.walk(case.context.body, arrays=False)}
            held = {cell: old for cell, old in case.context.before.cells.items() if not is_empty(old)}
            unsent = (settable - sent) & held.keys()
            outcomes += [(held[cell], case.after.cells.get(cell, ABSENT)) for cell in unsent]
    return outcomes


def _keeping_by_inference(
    rules: dict[str, Expression], optional_fields: OptionalFields
) -> dict[str, Expression]:
    likely = OptionalFields()
    rules = {cell: _keeping(rule, pointers.child("", cell), likely) for cell, rule in rules.items()}
    optional_fields.likely_optional |= likely.optional - {
        at for rule in rules.values() for at in _always_read(rule)
    }
    return rules


def _with_default(
    evidence: WriteEvidence, cell: str, rule: Expression, optional_fields: OptionalFields
) -> Expression:
    """An entity that holds a field empty shows that a create can do without the member.

    By inference, a write that replaces an entity clears what it leaves out.
    """
    read = _always_read(rule)
    others = [
        at
        for other, other_rule in evidence.assignments.items()
        if other != cell
        for at in members_read(other_rule)
    ]
    if (
        len(read) != 1
        or not read[0]
        or read[0] in others
        or pointers.child("", cell) in evidence.type.address
    ):
        return rule
    held = (row.cells.get(cell, ABSENT) for row in evidence.history.rows[evidence.type.name])
    empties = distinct(filter(is_blank, held))
    if len(empties) == 1:
        (
            optional_fields.optional
            if evidence.operation.kind == "create"
            else optional_fields.likely_optional
        ).add(read[0])
        return if_sent(read[0], rule, Constant(empties[0]))
    return rule


def _repeating_the_path(evidence: WriteEvidence) -> set[str]:
    """The members that only say again which entity is meant."""
    names = {pointers.last_name(pointer) for pointer in evidence.type.address}
    sent = {at for at, _ in pointers.leaves(evidence.cases[0].context.body, arrays=False)}
    return {at for at in sent if pointers.last_name(at) in names} - set(members_read(evidence.assignments))


def _is_plain(rule: Expression, cell: str, envelope: str) -> bool:
    sent, pointer = Sent(pointers.child(envelope, cell)), pointers.child("", cell)
    plain = (
        sent,
        Constant(ABSENT),
        *(if_sent(sent.pointer, sent, rest) for rest in (Keep(pointer), Constant(ABSENT))),
    )
    return is_field(cell) and rule in plain


def _unstored(evidence: WriteEvidence, envelope: str) -> tuple[str, ...]:
    names = (
        name
        for case in evidence.cases
        for sent in [pointers.get(case.context.body, envelope)]
        for name, value in (sent.items() if isinstance(sent, dict) else ())
        if case.after and name not in case.after.cells and not is_empty(value)
    )
    return tuple(dict.fromkeys(names))


def _kept_unsent(evidence: WriteEvidence, envelope: str) -> list[str]:
    """The fields that outlast a write which replaces all others."""
    return [
        cell
        for case in evidence.cases
        if case.context.before and case.after
        for cell in filter(is_field, case.after.cells)
        if pointers.get(case.context.body, pointers.child(envelope, cell)) is ABSENT
    ]


def _is_open(evidence: WriteEvidence) -> bool:
    """Whether the type stores any member: its entities differ in their fields, and writes drop nothing."""
    if any(
        _drops_a_member(sibling)
        for sibling in evidence.of_the_same_type
        if sibling.operation.kind != "delete"
    ):
        return False
    fields = [set(filter(is_field, row.cells)) for row in evidence.history.rows[evidence.type.name]]
    everywhere = set.intersection(*fields)
    return len(everywhere & _defaults(evidence)) < 2 and len(set.union(*fields)) > len(everywhere)


def _drops_a_member(evidence: WriteEvidence) -> bool:
    envelope, read = envelope_of(evidence.assignments), members_read(evidence.assignments)
    for case in evidence.cases:
        sent = pointers.get(case.context.body, envelope)
        for name, value in sent.items() if isinstance(sent, dict) else ():
            stored = case.after.cells.get(name, ABSENT) if case.after else value
            is_a_lock = is_generated(evidence.assignments.get(name))
            if pointers.child(envelope, name) not in read and not equal(stored, value) and not is_a_lock:
                return True
    return False


def _defaults(evidence: WriteEvidence) -> set[str]:
    """The fields that the type's creates fill in unasked."""
    creates = (sibling for sibling in evidence.of_the_same_type if sibling.operation.kind == "create")
    return {
        cell
        for write in creates
        for cell, rule in write.assignments.items()
        if rule.constant() is not UNKNOWN
    }
