"""Types that store any member, as a document database does."""

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import Expression, is_generated, members_read
from tracetwin.core.schema import is_field
from tracetwin.language.effects import Assign
from tracetwin.language.inputs import Constant, Keep, Sent
from tracetwin.learn.synthesis.crud.habits import envelope_of, filled_in, merges, sent_fields
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, dumps, equal, is_empty


def free_form(write: WriteEvidence, *, is_partial: bool) -> Assign | None:
    """A write's effect, if the entities differ in their fields, and writes drop and fill in nothing."""
    fields = [set(filter(is_field, row.cells)) for row in write.history.rows[write.type.name]]
    everywhere = set.intersection(*fields)
    defaults = {cell for sibling in write.of_the_same_type for cell in filled_in(sibling)}
    if len(everywhere & defaults) > 1 or everywhere == set.union(*fields):
        return None
    if any(map(_drops_a_member, write.of_the_same_type)):
        return None
    if any(_rejected_a_new_member(sibling, set.union(*fields)) for sibling in write.of_the_same_type):
        return None
    envelope, is_partial = envelope_of(write), is_partial or bool(merges([write]))
    # A type that insists on some member has a schema, which may give a default to a field that all have.
    declared = (
        everywhere if not is_partial and any(map(_rejected_an_omission, write.of_the_same_type)) else ()
    )
    rules = {
        cell: rule
        for cell, rule in write.assignments.items()
        if cell in (write.type.id_field, *declared) or not _only_stores(rule, cell, envelope)
    }
    replaces, consumed = write.operation.kind == "update" and not is_partial, list[str]()
    for case, sent in sent_fields(write):
        assert case.after
        consumed += [name for name in sent if name not in case.after.cells and not is_empty(sent[name])]
        for cell in filter(is_field, case.after.cells) if case.context.before and not is_partial else ():
            if cell not in sent:  # it outlasts a write that replaces the others
                rules.setdefault(cell, Keep(pointers.child("", cell)))
    return Assign(rules, envelope, replaces, tuple(dict.fromkeys(consumed)))


def _only_stores(rule: Expression, cell: str, envelope: str) -> bool:
    sent = Sent(pointers.child(envelope, cell))
    if sides := rule.presence():
        rest = (Keep(pointers.child("", cell)), Constant(ABSENT))
        return (
            is_field(cell) and (sides.member, sides.then) == (sent.pointer, sent) and sides.otherwise in rest
        )
    return is_field(cell) and rule in (sent, Constant(ABSENT))


def _rejected_a_new_member(write: WriteEvidence, fields: set[str]) -> bool:
    """Whether an error names a member that was sent, and that no entity has."""
    envelope = envelope_of(write)
    accepted = fields.union(*(sent for _, sent in sent_fields(write)))
    for case in write.rejections:
        sent, said = pointers.get(case.context.body, envelope), dumps(case.exchange.answer.body)
        if isinstance(sent, dict) and any(name in said for name in sent.keys() - accepted):
            return True
    return False


def _rejected_an_omission(write: WriteEvidence) -> bool:
    """Whether an error names a member that was left out, and that every accepted call sent."""
    accepted = [set(sent) for _, sent in sent_fields(write)]
    for case in write.rejections if accepted else ():
        sent, said = pointers.get(case.context.body, envelope_of(write)), dumps(case.exchange.answer.body)
        if isinstance(sent, dict) and any(name in said for name in set.intersection(*accepted) - sent.keys()):
            return True
    return False


def _drops_a_member(write: WriteEvidence) -> bool:
    envelope, read = envelope_of(write), members_read(write.assignments)
    return any(
        pointers.child(envelope, name) not in read
        and not equal(case.after.cells.get(name, ABSENT), value)
        and not is_generated(write.assignments.get(name))  # which a caller quotes as a lock
        for case, sent in sent_fields(write)
        for name, value in sent.items()
        if case.after
    )
