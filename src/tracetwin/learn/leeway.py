"""Carrying a write's rules over to bodies with fewer members, or more, than the recorded ones."""

from collections import Counter

from tracetwin.core.evidence import Lesson
from tracetwin.core.parts import Expression, cells_read, is_generated, members_read, parts_of
from tracetwin.core.schema import is_field
from tracetwin.learn.bodies import Leeway, envelope_of
from tracetwin.learn.payloads import id_rank
from tracetwin.rules.fields.constant import Constant
from tracetwin.rules.fields.if_sent import IfSent
from tracetwin.rules.fields.inputs import Sent
from tracetwin.rules.fields.keep import Keep
from tracetwin.rules.fields.structure import Object
from tracetwin.rules.guards.members import Member
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, Blank, Json, distinct, frozen, is_empty, is_scalar, kind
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
    if beyond and _is_open(lesson, envelope, irregular):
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
    takes_fields = any(members_read(rule) and is_field(cell) for cell, rule in rules.items())
    if beyond and leeway.open_at is None and takes_fields:
        ruled = set(rules)
        _borrow(lesson, rules, leeway, envelope)
        rules = dict(sorted(rules.items(), key=lambda item: item[0] in ruled or bool(cells_read(item[1]))))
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


def _held(lesson: Lesson, cell: str) -> list[Json]:
    values = (row.cells.get(cell, ABSENT) for row in lesson.history.rows[lesson.type.name])
    return [value for value in values if not isinstance(value, Blank)]


def _with_default(lesson: Lesson, cell: str, rule: Expression, leeway: Leeway) -> Expression:
    """An entity that holds a field empty shows that a create can do without the member.

    By inference, a write that replaces an entity clears what it leaves out.
    """
    read = _always_read(rule)
    others = [at for other, each in lesson.assignments.items() if other != cell for at in members_read(each)]
    if len(read) != 1 or not read[0] or read[0] in others or pointers.child("", cell) in lesson.type.address:
        return rule
    held = _held(lesson, cell)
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


def _is_open(lesson: Lesson, envelope: str, irregular: bool) -> bool:
    """Whether the type stores any member: its entities differ in their fields, and writes add or leave out some."""
    if not irregular:
        return False
    for each in [other for other in lesson.siblings if other.type is lesson.type] or [lesson]:
        for case in each.cases:
            sent = pointers.get(case.scene.body, envelope_of(each.assignments))
            if not isinstance(sent, dict) or case.after is None or each.operation.kind == "delete":
                continue
            if any(
                frozen(case.after.cells.get(name, ABSENT)) != frozen(value)
                for name, value in sent.items()
                if pointers.child(envelope, name) not in members_read(each.assignments)
            ):
                return False
    fields = [{cell for cell in row.cells if is_field(cell)} for row in lesson.history.rows[lesson.type.name]]
    everywhere = set.intersection(*fields)
    defaults = [
        cell
        for each in lesson.siblings
        if each.type is lesson.type and each.operation.kind == "create"
        for cell, rule in each.assignments.items()
        if isinstance(rule, Constant) and is_field(cell) and cell in everywhere
    ]
    return len(defaults) < 2 and len(set.union(*fields)) > len(everywhere)


def _borrow(lesson: Lesson, rules: dict[str, Expression], leeway: Leeway, envelope: str) -> None:
    """By inference, a member never sent here does what it does in the type's other writes, or is stored."""
    sent = {at for case in lesson.cases for at, _ in pointers.walk(case.scene.body, arrays=False)}
    creating = lesson.operation.kind == "create"
    for member, (kinds, borrowed) in _likely_rules(lesson, envelope).items():
        fixed = [rules.get(cell) for cell in borrowed]
        addressing = any(pointers.child("", cell) in lesson.type.address for cell in borrowed)
        if (
            member in sent
            or addressing
            or any(rule and (is_generated(rule) or members_read(rule)) for rule in fixed)
        ):
            continue
        if creating and any(isinstance(part, Keep) for part in parts_of(borrowed)):
            continue
        for cell, rule in borrowed.items():
            otherwise = rules.get(cell, Constant(ABSENT) if creating else Keep(pointers.child("", cell)))
            rules[cell] = IfSent(member, rule, otherwise)
        leeway.likely_members[member] = Member(kinds, likely="sent")


def _likely_rules(lesson: Lesson, envelope: str) -> dict[str, tuple[tuple[str, ...], dict[str, Expression]]]:
    likely: dict[str, tuple[tuple[str, ...], dict[str, Expression]]] = {}
    siblings = [each for each in lesson.siblings if each.type is lesson.type and each is not lesson]
    for sibling in (each for each in siblings if envelope_of(each.assignments) == envelope):
        found: dict[str, dict[str, Expression]] = {}
        for cell, rule in sibling.assignments.items():
            if len(read := members_read(rule)) == 1 and pointers.parent(read[0]) == envelope and read[0]:
                found.setdefault(read[0], {})[cell] = rule.then if isinstance(rule, IfSent) else rule
        for member, borrowed in found.items():
            values = [pointers.get(case.scene.body, member) for case in sibling.cases]
            likely.setdefault(
                member, (tuple(dict.fromkeys(kind(v) for v in values if v is not ABSENT)), borrowed)
            )
    made_up = {
        cell for each in (lesson, *siblings) for cell, rule in each.assignments.items() if is_generated(rule)
    }
    for cell in dict.fromkeys(
        cell for row in lesson.history.rows[lesson.type.name][:50] for cell in row.cells
    ):
        held, member = _held(lesson, cell), pointers.child(envelope, cell)
        plain = is_field(cell) and cell not in made_up and cell not in lesson.type.formulas
        if plain and all(value is None or (is_scalar(value) and not read_clock(value)) for value in held):
            kinds = tuple(dict.fromkeys(kind(value) for value in held if value is not None))
            likely.setdefault(member, (kinds or ("string", "number"), {cell: Sent(member)}))
    return likely
