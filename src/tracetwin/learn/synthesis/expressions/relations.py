"""Values that come from other entities, or that name them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

from tracetwin.core.context import EvalContext
from tracetwin.core.schema import Reference, is_field
from tracetwin.core.state import Row
from tracetwin.language.apply import applied
from tracetwin.language.follow import Follow, Link, Sibling
from tracetwin.language.inputs import Field, Stored
from tracetwin.language.links import sort_key
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.expressions.copies import copies
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.sources import equal_sources, sources
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, as_text, distinct, equal, frozen, is_scalar


def inherited(question: Question) -> Iterator[Candidate]:
    """A field equals one of the entity that it refers to, which no recorded write changed.

    It may follow that field or keep the value that it was made with, so it is in doubt once the two differ.
    """
    cell = pointers.head(question.pointer)
    if question.within or not is_field(cell):
        return
    if (copy := min(copies(question), key=lambda candidate: candidate.cost, default=None)) is None:
        return
    for source in equal_sources(question, question.telling):
        is_kept = source.expression == copy.expression and not lexicon.suggests(source.name, lexicon.LABEL)
        if is_kept and source.reference and not _was_followed(question, source.reference):
            yield Candidate(Stored(cell, source.expression, may_follow=True), copy.cost)


def resolved_names(question: Question) -> Iterator[Candidate]:
    """A reference is sent by name and stored by id."""
    example = question.telling
    for reference in question.references if is_scalar(example.value) else ():
        if reference.pointers[-1] != question.pointer:
            continue
        *scope, id = reference.target_pointers
        targets = example.context.state.tables[reference.target].find((id,), [as_text(example.value)])
        for target, source in product(targets, sources(question, example, "body", "element")):
            for cell, name in target.cells.items():
                if name and isinstance(name, str) and name == source.value:
                    by_name = replace(reference, target_pointers=(*scope, pointers.child("", cell)))
                    yield Candidate(Follow(by_name, Field(id), key=source.expression))


def siblings(question: Question) -> Iterator[Candidate]:
    """A field is the same throughout a collection, and differs from one collection to another."""
    if question.type is None or not (scope := question.type.scope) or question.within:
        return
    # Captures of two installs may have different values in one collection, so one state is evidence too.
    present = question.context.state.tables[question.type.name]
    if any(_follows_the_collection(rows, scope, question.pointer) for rows in (question.rows, present)):
        rule = Sibling(question.pointer)
        alone = distinct(example.value for example in question.examples if example.outcome(rule) is UNKNOWN)
        yield Candidate(replace(rule, alone=alone[0]) if len(alone) == 1 else rule)


def _follows_the_collection(rows: Iterable[Row], scope: tuple[str, ...], pointer: str) -> bool:
    held = [(tuple(row.addresses(scope)), pointers.get(row.cells, pointer)) for row in rows]
    held = [(collection, frozen(value)) for collection, value in held if value is not UNKNOWN]
    by_collection = dict(held)
    is_steady = (
        len(set(held)) == len(by_collection) and len(held) >= len(by_collection) + lexicon.ENOUGH_VALUES
    )
    return is_steady and len(set(by_collection.values())) > 1


def links(question: Question) -> Iterator[Candidate]:
    """An array gains the values that a call names, or loses them, and keeps its others."""
    pointer = question.pointer
    known = [example for example in question.examples if example.context.held_before(pointer) is not UNKNOWN]
    pairs = [(example.context.held_before(pointer), example.value) for example in known]
    if not all(isinstance(array, list | None) for pair in pairs for array in pair):
        return
    growths = [len(new or ()) - len(old or ()) for old, new in pairs]
    changed = [example for example, growth in zip(known, growths, strict=True) if growth]
    if not changed:
        return
    adds = next(filter(None, growths)) > 0
    reference = next((one for one in question.references if pointers.within(one.pointers[-1], pointer)), None)
    for source in sources(question, changed[0], "body", "path", "query"):
        if any(step.isdecimal() for step in pointers.steps(source.pointer)):
            continue  # one element of a sent array is no argument: the whole array is
        called = [example for example in known if example.outcome(source.expression) not in (ABSENT, [])]
        rule = Link(pointer, source.expression, adds, reference, repeatable=len(changed) < len(called))
        if not adds or any(_keeps_others(rule, example.context) for example in known):
            # Each recorded addition may have come last only by chance.
            sorting = Candidate(
                replace(rule, sorts=True), 0 if adds and _are_all_sorted(question) else lexicon.STEP
            )
            yield from question.choose([Candidate(rule), sorting])


def first_links(question: Question) -> Iterator[Candidate]:
    """A reference that no write sends is the first of an array of links to the same type."""
    cell = pointers.head(question.pointer)
    if question.within or question.type is None or cell in question.history.sent[question.type.name]:
        return
    targets = {
        reference.target for reference in question.references if reference.cell == cell and not reference.many
    }
    rows = [example.context.row for example in question.examples if example.context.row]
    for array in (
        reference for reference in question.references if reference.many and reference.target in targets
    ):
        if any(len(row.addresses(array.pointers)) > 1 for row in rows):
            yield Candidate(applied("first", Field(pointers.child("", array.cell))))


def _keeps_others(link: Link, context: EvalContext) -> bool:
    """Whether adding differs here from replacing the array with what was sent."""
    sent, held = link.source.evaluate(context), context.held_before(link.pointer) or ()
    if not isinstance(sent, list):
        return sent is not ABSENT
    return not set(map(as_text, sent)).issuperset(as_text(link.id_in(element)) for element in held)


def _are_all_sorted(question: Question) -> bool:
    """Embedded copies have their own order."""
    arrays = [array for array in (*question.held, *question.values) if isinstance(array, list)]
    is_telling = any(isinstance(array, list) and len(array) > 1 for array in question.held)
    return is_telling and all(
        all(map(is_scalar, array)) and array == sorted(array, key=sort_key) for array in arrays
    )


def _was_followed(question: Question, reference: Reference) -> bool:
    """Whether one entity showed two values while it referred to the same other."""
    first: dict[tuple[int, ...], Json] = {}
    for example in question.examples:
        assert example.context.row
        pair = [example.context.row, *example.context.referents(reference, example.context.row)]
        if not equal(first.setdefault(tuple(row.key for row in pair), example.value), example.value):
            return True
    return False
