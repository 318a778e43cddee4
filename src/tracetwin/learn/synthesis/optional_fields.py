"""Carrying a write's rules over to bodies with fewer members than the recorded ones."""

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Expression, is_generated, members_read, parts_of
from tracetwin.core.schema import is_field
from tracetwin.language.cases import if_sent, presence
from tracetwin.language.inputs import Constant, Keep, Sent
from tracetwin.language.structures import Object
from tracetwin.learn.synthesis.bodies import Leeway, envelope_of
from tracetwin.learn.synthesis.borrowing import with_borrowed_members
from tracetwin.learn.synthesis.expressions.unknowns import untried
from tracetwin.learn.synthesis.omissions import Defaults, is_blank
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, equal, is_empty


def widen(lesson: Lesson, *, partial: bool, irregular: bool) -> tuple[dict[str, Expression], Leeway]:
    """The assignments for any accepted body. Held entities and sibling writes are evidence too."""
    rules, leeway = dict(lesson.assignments), Leeway()
    if lesson.operation.kind == "delete" or not isinstance(lesson.cases[0].scene.body, dict):
        return rules, leeway
    envelope = envelope_of(rules)
    if irregular and _is_open(lesson):
        leeway.open_at, leeway.consumed = envelope, _unstored(lesson, envelope)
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
    elif lesson.operation.kind == "update" and _merges(lesson):
        rules = _keeping_by_inference(rules, leeway)
    else:
        leeway.defaults = Defaults(lesson)
        rules = {cell: _with_default(lesson, cell, rule, leeway) for cell, rule in rules.items()}
    if not partial:
        leeway.likely_optional |= _repeating_the_path(lesson)
    rules |= {cell: rule for cell, rule in untried(lesson).items() if cell not in rules}
    takes_fields = any(members_read(rule) and is_field(cell) for cell, rule in rules.items())
    if leeway.open_at is None and takes_fields:
        rules = with_borrowed_members(lesson, rules, leeway, envelope)
    return rules, leeway


def _holders(member: str) -> list[str]:
    return [member[:end] for end in range(1, len(member)) if member[end] == "/"]


def _always_read(rule: Expression) -> list[str]:
    if isinstance(rule, Object):
        return [at for member in rule.members.values() for at in _always_read(member)]
    return [] if any(map(presence, parts_of(rule))) else members_read(rule)


def _keeping(rule: Expression, pointer: str, leeway: Leeway) -> Expression:
    """A partial update leaves alone what it is not sent."""
    read = members_read(rule)
    if isinstance(rule, Object) and any(
        isinstance(part, Keep) or presence(part) for part in parts_of(rule.members)
    ):
        return Object(
            {n: _keeping(each, pointers.child(pointer, n), leeway) for n, each in rule.members.items()}
        )
    if (sides := presence(rule)) and sides.otherwise == Keep(pointer):
        leeway.optional.add(sides.member)  # even if it came with every call that sent its holder
    if len(read) != 1 or not read[0] or not _always_read(rule):
        return rule
    leeway.optional.add(read[0])
    return if_sent(read[0], rule, Keep(pointer))


def _merges(lesson: Lesson) -> bool:
    """Whether a write that might replace its entity kept a field that callers set, and cleared none.

    One that was always sent all its fields is taken to be like the others of its method.
    """
    alike = (each for each in lesson.siblings if each.route.method == lesson.route.method)
    outcomes = _left_out(lesson) or [pair for each in alike for pair in _left_out(each)]
    return any(equal(*each) for each in outcomes) and not any(is_empty(new) for _, new in outcomes)


def _left_out(lesson: Lesson) -> list[tuple[Json, Json]]:
    """The old and new values of the fields that callers set, where a call did not send them."""
    settable = lesson.history.sent[lesson.type.name] - {pointers.head(at) for at in lesson.type.address}
    outcomes = []
    for case in lesson.cases if lesson.operation.kind == "update" else ():
        if case.scene.before and case.after:
            sent = {pointers.last_name(at) for at, _ in pointers.walk(case.scene.body, arrays=False)}
            held = {cell: old for cell, old in case.scene.before.cells.items() if not is_empty(old)}
            unsent = (settable - sent) & held.keys()
            outcomes += [(held[cell], case.after.cells.get(cell, ABSENT)) for cell in unsent]
    return outcomes


def _keeping_by_inference(rules: dict[str, Expression], leeway: Leeway) -> dict[str, Expression]:
    likely = Leeway()
    rules = {cell: _keeping(rule, pointers.child("", cell), likely) for cell, rule in rules.items()}
    leeway.likely_optional |= likely.optional - {at for rule in rules.values() for at in _always_read(rule)}
    return rules


def _with_default(lesson: Lesson, cell: str, rule: Expression, leeway: Leeway) -> Expression:
    """An entity that holds a field empty shows that a create can do without the member.

    By inference, a write that replaces an entity clears what it leaves out.
    """
    read = _always_read(rule)
    others = [at for other, each in lesson.assignments.items() if other != cell for at in members_read(each)]
    if len(read) != 1 or not read[0] or read[0] in others or pointers.child("", cell) in lesson.type.address:
        return rule
    held = (row.cells.get(cell, ABSENT) for row in lesson.history.rows[lesson.type.name])
    empties = distinct(filter(is_blank, held))
    if len(empties) == 1:
        (leeway.optional if lesson.operation.kind == "create" else leeway.likely_optional).add(read[0])
        return if_sent(read[0], rule, Constant(empties[0]))
    return rule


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
        *(if_sent(sent.pointer, sent, rest) for rest in (Keep(pointer), Constant(ABSENT))),
    )
    return is_field(cell) and rule in plain


def _unstored(lesson: Lesson, envelope: str) -> tuple[str, ...]:
    names = (
        name
        for case in lesson.cases
        for sent in [pointers.get(case.scene.body, envelope)]
        for name, value in (sent.items() if isinstance(sent, dict) else ())
        if case.after and name not in case.after.cells and not is_empty(value)
    )
    return tuple(dict.fromkeys(names))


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
            is_a_lock = is_generated(lesson.assignments.get(name))
            if pointers.child(envelope, name) not in read and not equal(stored, value) and not is_a_lock:
                return True
    return False


def _defaults(lesson: Lesson) -> set[str]:
    """The fields that the type's creates fill in unasked."""
    creates = (each for each in lesson.of_the_same_type if each.operation.kind == "create")
    return {
        cell for each in creates for cell, rule in each.assignments.items() if rule.constant() is not UNKNOWN
    }
