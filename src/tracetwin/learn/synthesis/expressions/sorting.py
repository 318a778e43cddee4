"""Arrays that are stored in another order than they were sent in."""

from collections.abc import Iterator
from dataclasses import replace

from tracetwin.core.parts import Expression
from tracetwin.language.apply import applied
from tracetwin.language.functions.arrays import sorting_key
from tracetwin.language.inputs import Keep
from tracetwin.learn.lexicon import STEP
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.values import pointers
from tracetwin.values.data import Json, distinct


def sorted_arrays(question: Question, array: Expression) -> Iterator[Candidate]:
    """An array in another order. Where the held arrays are in order, sorting rivals leaving it alone."""
    values = question.values
    if not isinstance(question.telling.value, list):
        return
    rule, is_needed = applied("sorted", array), not question.survives(array)
    if all(map(_in_order, values)):
        if _is_sorted_when_read(question):
            yield Candidate(rule, -STEP)
        elif is_needed or _held_are_sorted(question):
            yield Candidate(rule)
    if is_needed and question.purpose == "update":
        yield Candidate(applied("kept first", Keep(question.pointer), array))


def _is_sorted_when_read(question: Question) -> bool:
    array = question.telling.value
    formula = question.type and question.type.formulas.get(pointers.head(question.pointer))
    return bool(formula and formula.stores and len(array) > 1 and formula.stored(array[::-1]) == array)


def _in_order(value: Json) -> bool:
    return not isinstance(value, list) or value == sorted(value, key=sorting_key)


def _held_are_sorted(question: Question) -> bool:
    """Whether the arrays are in order more often than chance has them, which makes sorting a rival."""
    held = replace(question, purpose="formula").held
    longer = distinct(
        value for value in [*held, *question.values] if isinstance(value, list) and len(value) > 1
    )
    return all(map(_in_order, longer)) and sum(len(value) - 1 for value in longer) >= 2
