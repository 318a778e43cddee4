"""Writes to the children that a parent holds in an array."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.language.children import ChangedChild, Child, ChildId, place_of
from tracetwin.language.inputs import PathValue, Sent
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, equal, is_integer


def child_ids(question: Question) -> Iterator[Candidate]:
    """Each new child has a number that no child had before."""
    if not question.pointer.endswith("/*/id") or not all(map(is_integer, question.values)):
        return
    is_new = (
        example.value not in pointers.gather(row.cells, question.pointer)
        for example in question.examples
        if example.context.row
        for row in example.context.state.tables[example.context.row.type]
    )
    if len(set(question.values)) == len(question.values) and all(is_new):
        yield Candidate(ChildId(question.pointer))


def shown_children(question: Question) -> Iterator[Candidate]:
    """A write to a parent answers with one of its children."""
    row, value = question.context.row, question.examples[0].value
    if row is None or not isinstance(value, dict) or "id" not in value:
        return
    for cell, children in row.cells.items():
        if isinstance(children, list) and value in children:
            for id in (*_ids_in_path(question), None):
                yield Candidate(Child(pointers.child("", cell), id), id is None)


def changed_children(question: Question) -> Iterator[Candidate]:
    """A write changes or removes the one child that its path names."""
    if question.within or not all(isinstance(value, list) for value in question.values):
        return
    for id in _ids_in_path(question):
        if question.survives(removal := ChangedChild(question.pointer, id, None)):
            yield Candidate(removal)
        elif (children := _named_children(question, id)) and (changes := _changes(question, children)):
            yield Candidate(ChangedChild(question.pointer, id, changes))


def _ids_in_path(question: Question) -> list[Expression]:
    """The first parameter names the parent."""
    return [PathValue(name) for name in list(question.context.parameters)[1:][-1:]]


def _named_children(question: Question, id: Expression) -> list[Example]:
    """The child as each call left it, in a context whose element is that child as the call found it."""
    children = []
    for example in question.examples:
        old = example.context.held_before(question.pointer)
        if not isinstance(old, list) or len(old) != len(example.value):
            return []
        if (place := place_of(old, id.evaluate(example.context))) is None:
            return []
        children.append(
            Example(replace(example.context, element=old[place]), example.value[place], example.ordinal)
        )
    return children if all(isinstance(child.value, dict) for child in children) else []


def _changes(question: Question, children: list[Example]) -> dict[str, Expression]:
    changes: dict[str, Expression] = {}
    for name in dict.fromkeys(name for child in children for name in child.value):
        sent = Sent(pointers.child("", name))
        members = [replace(child, value=child.value.get(name, ABSENT)) for child in children]
        changed = [member for member in members if not equal(member.value, member.context.element.get(name))]
        if not changed:
            continue
        if all(equal(member.value, member.outcome(sent)) for member in changed):
            changes[name] = sent
        elif rule := replace(question, pointer=f"{question.pointer}/*").ask("a changed child", members, name):
            changes[name] = rule
        else:
            return {}
    return changes
