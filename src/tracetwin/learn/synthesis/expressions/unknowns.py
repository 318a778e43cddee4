"""What stands for a value that no candidate explains."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import WriteEvidence
from tracetwin.core.parts import Expression, members_read
from tracetwin.language.cases import Changed, unknown_unless, when
from tracetwin.language.doubts import Unknown, members_sent
from tracetwin.language.inputs import Keep
from tracetwin.learn.synthesis.expressions.question import Question
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, equal


def unknown(question: Question) -> Expression:
    """Unknown after any call but one that sends only members which were seen to leave the value alone."""
    kept: list[tuple[str, ...]] = []
    changed: list[tuple[str, ...]] = []
    for example in question.examples:
        is_kept = example.context.before and equal(
            example.context.held_before(question.pointer), example.value
        )
        (kept if is_kept else changed).append(members_sent(example.context))
    harmless = (
        members for members in kept if members and not any(set(other) <= set(members) for other in changed)
    )
    return unknown_unless(set().union(*harmless), Unknown(question.pointer, True, _member_at_fault(question)))


def _member_at_fault(question: Question) -> str:
    are_objects = all(isinstance(value, dict) for value in question.values)
    for name in dict.fromkeys(name for value in question.values if are_objects for name in value):
        members = [replace(example, value=example.value.get(name, ABSENT)) for example in question.examples]
        if not question.ask("an object", members, name):
            inner = replace(question, pointer=pointers.child(question.pointer, name), examples=members)
            return pointers.child("", name) + _member_at_fault(inner)
    return ""


def untried(evidence: WriteEvidence) -> dict[str, Expression]:
    """A cell that other writes change unexplained is lost when an update changes what none recorded did."""
    if evidence.operation.kind != "update" or not (inputs := tuple(_resent(evidence))):
        return {}
    unexplained = (
        cell
        for sibling in evidence.of_the_same_type
        for cell, rule in sibling.assignments.items()
        if rule.was_seen_to_change
    )
    places = {cell: pointers.child("", cell) for cell in unexplained if cell not in evidence.assignments}
    return {
        cell: when(Changed(inputs, or_unknown=True), Unknown(at), Keep(at)) for cell, at in places.items()
    }


def _resent(evidence: WriteEvidence) -> Iterator[str]:
    row = evidence.cases[0].after
    assert row
    for cell, rule in evidence.assignments.items():
        names = {pointers.last_name(member) for member in members_read(rule)}
        for at, _ in pointers.walk({cell: row.cells.get(cell)}) if names else ():
            was_sent = pointers.steps(at)[-1:] and pointers.steps(at)[-1] in names
            if was_sent and not any(
                Changed((at,), or_unknown=True).evaluate(case.context) for case in evidence.cases
            ):
                yield at
