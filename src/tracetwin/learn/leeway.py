"""Carrying a write's rules over to bodies with fewer members than the recorded ones."""

from collections import Counter

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Expression, members_read, parts_of
from tracetwin.core.schema import is_field
from tracetwin.learn.bodies import Leeway, envelope_of
from tracetwin.learn.borrowing import with_borrowed_members
from tracetwin.learn.payloads import id_rank
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.if_sent import IfSent
from tracetwin.rules.fields.inputs import Sent
from tracetwin.rules.fields.keep import Keep
from tracetwin.rules.fields.structure import Object
from tracetwin.rules.fields.untried import Untried
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, distinct, equal, frozen, is_empty
from tracetwin.values.text import is_word, stems

_ESSENTIAL_WORDS = frozenset({"name", "title", "subject", "slug", "email", "type"})
_TEXT_WORDS = frozenset({"content", "body", "text"})  # essential where there is no title


def widen(
    lesson: Lesson, *, partial: bool, irregular: bool, beyond: bool
) -> tuple[dict[str, Expression], Leeway]:
    """The assignments for any accepted body. `beyond` also draws on held entities and sibling writes."""
    rules, leeway = dict(lesson.assignments), Leeway()
    if lesson.operation.kind == "delete" or not isinstance(lesson.cases[0].scene.body, dict):
        return rules, leeway
    envelope = envelope_of(rules)
    if beyond and irregular and _is_open(lesson):
        leeway.open_at = envelope
        id = lesson.type.id_field
        rules = {
            cell: rule for cell, rule in rules.items() if cell == id or not _is_plain(rule, cell, envelope)
        }
        rules |= {
            cell: Keep(pointers.child("", cell))
            for cell in _kept_unsent(lesson, envelope)
            if cell not in rules and not partial
        }
    if partial:
        rules = {cell: _keeping(rule, pointers.child("", cell), leeway) for cell, rule in rules.items()}
        leeway.optional -= {at for rule in rules.values() for at in _always_read(rule)}
        leeway.optional |= {at for member in leeway.optional for at in _holders(member)}
    elif beyond:
        rules = {cell: _with_default(lesson, cell, rule, leeway) for cell, rule in rules.items()}
    if beyond and not partial:
        leeway.likely_optional |= _repeating_the_path(lesson)
    rules |= {cell: rule for cell, rule in Untried.of(lesson).items() if cell not in rules}
    takes_fields = any(members_read(rule) and is_field(cell) for cell, rule in rules.items())
    if beyond and leeway.open_at is None and takes_fields:
        rules = with_borrowed_members(lesson, rules, leeway, envelope)
    return rules, leeway


def _holders(member: str) -> list[str]:
    return [member[:end] for end in range(1, len(member)) if member[end] == "/"]


def _always_read(rule: Expression) -> list[str]:
    if isinstance(rule, Object):
        return [at for member in rule.members.values() for at in _always_read(member)]
    return [] if any(isinstance(part, IfSent) for part in parts_of(rule)) else members_read(rule)


def _keeping(rule: Expression, pointer: str, leeway: Leeway) -> Expression:
    """A partial update leaves alone what it is not sent."""
    read = members_read(rule)
    if isinstance(rule, Object) and any(isinstance(each, Keep | IfSent) for each in parts_of(rule.members)):
        return Object(
            {n: _keeping(each, pointers.child(pointer, n), leeway) for n, each in rule.members.items()}
        )
    if len(read) != 1 or not read[0] or not _always_read(rule):
        return rule
    leeway.optional.add(read[0])
    return IfSent(read[0], rule, Keep(pointer))


def _with_default(lesson: Lesson, cell: str, rule: Expression, leeway: Leeway) -> Expression:
    """An entity that holds a field empty shows that a create can do without the member.

    By inference, a write that replaces an entity clears what it leaves out.
    """
    read = _always_read(rule)
    others = [at for other, each in lesson.assignments.items() if other != cell for at in members_read(each)]
    if len(read) != 1 or not read[0] or read[0] in others or pointers.child("", cell) in lesson.type.address:
        return rule
    held = lesson.held(cell)
    empties = distinct(value for value in held if is_empty(value) and not isinstance(value, int | float))
    if len(empties) == 1:
        (leeway.optional if lesson.operation.kind == "create" else leeway.likely_optional).add(read[0])
        return IfSent(read[0], rule, Constant(empties[0]))
    if (default := _likely_default(lesson, cell, held)) is ABSENT:
        return rule
    leeway.likely_optional.add(read[0])
    return IfSent(read[0], rule, Constant(default))


def _likely_default(lesson: Lesson, cell: str, held: list[Json]) -> Json:
    """The value that more entities hold than any other, or else a blank."""
    titled = any(not _ESSENTIAL_WORDS.isdisjoint(stems(other)) for other in lesson.assignments)
    essential = _ESSENTIAL_WORDS if titled else _ESSENTIAL_WORDS | _TEXT_WORDS
    linked = any(each.cell == cell for each in lesson.schema.references_from(lesson.type.name))
    if not held or not essential.isdisjoint(stems(cell)) or id_rank(cell) < id_rank(""):
        return ABSENT
    filled_in = [other for other, rule in lesson.assignments.items() if not members_read(rule)]
    if lesson.operation.kind == "create" and filled_in == [lesson.type.id_field]:
        return ABSENT  # a store that fills in only the id has no defaults
    if isinstance(held[0], list):
        return []
    (commonest, most), *others = Counter(map(frozen, held)).most_common(2)
    value = next(each for each in held if frozen(each) == commonest)
    if isinstance(value, str) and not is_word(value):
        rows = lesson.history.rows[lesson.type.name]
        return "" if " " in value or any("" in row.cells.values() for row in rows) else ABSENT
    return value if not linked and most > max([1, *(times for _, times in others)]) else ABSENT


def _repeating_the_path(lesson: Lesson) -> set[str]:
    """The members that only say again which entity is meant."""
    names = {pointers.last_name(pointer) for pointer in lesson.type.address}
    sent = {at for at, _ in pointers.leaves(lesson.cases[0].scene.body, arrays=False)}
    return {at for at in sent if pointers.last_name(at) in names} - set(members_read(lesson.assignments))


def _is_plain(rule: Expression, cell: str, envelope: str) -> bool:
    sent, pointer = Sent(pointers.child(envelope, cell)), pointers.child("", cell)
    plain = (
        sent,
        Constant(ABSENT),
        *(IfSent(sent.pointer, sent, rest) for rest in (Keep(pointer), Constant(ABSENT))),
    )
    return is_field(cell) and rule in plain


def _kept_unsent(lesson: Lesson, envelope: str) -> list[str]:
    """The fields that outlast a write which replaces all others."""
    return [
        cell
        for case in lesson.cases
        if case.scene.before and case.after
        for cell in filter(is_field, case.after.cells)
        if pointers.get(case.scene.body, pointers.child(envelope, cell)) is ABSENT
    ]


def _is_open(lesson: Lesson) -> bool:
    """Whether the type stores any member: its entities differ in their fields, and writes drop nothing."""
    if any(_drops_a_member(each) for each in lesson.of_the_same_type if each.operation.kind != "delete"):
        return False
    fields = [set(filter(is_field, row.cells)) for row in lesson.history.rows[lesson.type.name]]
    everywhere = set.intersection(*fields)
    return len(everywhere & _defaults(lesson)) < 2 and len(set.union(*fields)) > len(everywhere)


def _drops_a_member(lesson: Lesson) -> bool:
    envelope, read = envelope_of(lesson.assignments), members_read(lesson.assignments)
    for case in lesson.cases:
        sent = pointers.get(case.scene.body, envelope)
        for name, value in sent.items() if isinstance(sent, dict) else ():
            stored = case.after.cells.get(name, ABSENT) if case.after else value
            if pointers.child(envelope, name) not in read and not equal(stored, value):
                return True
    return False


def _defaults(lesson: Lesson) -> set[str]:
    """The fields that the type's creates fill in unasked."""
    creates = (each for each in lesson.of_the_same_type if each.operation.kind == "create")
    return {cell for each in creates for cell, rule in each.assignments.items() if isinstance(rule, Constant)}
