"""Objects and arrays, whose parts are each a question of their own."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression, cells_read, members_read, parts_of, takes_from
from tracetwin.language.apply import applied
from tracetwin.language.cases import unless_empty
from tracetwin.language.inputs import Constant, Field, PathValue
from tracetwin.language.structures import Array, Each, Object
from tracetwin.language.views import Listed
from tracetwin.learn.synthesis.expressions.inputs import inputs, namesakes
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.sorting import sorted_arrays
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, distinct, dumps, is_scalar

_MAX_MEMBERS = 200
_MAX_ELEMENTS = 12


def objects(question: Question) -> Iterator[Candidate]:
    if not all(isinstance(value, dict) for value in question.values):
        return
    members = {}
    for name in islice(dict.fromkeys(name for value in question.values for name in value), _MAX_MEMBERS):
        examples = (replace(example, value=example.value.get(name, ABSENT)) for example in question.examples)
        if not (member := question.ask("an object", examples, name)):
            return
        members[name] = member
    if any(member.constant() is UNKNOWN for member in members.values()):
        yield Candidate(_or_null(question, Object(members)))
    elif question.purpose == "create":
        yield Candidate(Constant(question.values[0]))


def arrays(question: Question) -> Iterator[Candidate]:
    """An array of fixed length, or one with an element for each entity that the call wrote."""
    lengths = [len(value) if isinstance(value, list) else 0 for value in question.values]
    is_per_target = lengths == [len(example.context.rows) for example in question.examples] and any(lengths)
    if is_per_target and question.purpose == "reply" and "a list of the targets" not in question.within:
        elements = (
            Example(example.context.about(row), value, example.ordinal)
            for example in question.examples
            for row, value in zip(
                example.context.rows, example.value if example.context.rows else (), strict=True
            )
        )
        if (element := question.ask("a list of the targets", elements, "*")) and cells_read(element):
            yield Candidate(Listed(element))
    if (
        len(set(lengths)) > 1
        or not 0 < lengths[0] <= _MAX_ELEMENTS
        or (is_per_target and not question.context.row)
    ):
        return
    parts = []
    for index in range(lengths[0]):
        examples = (replace(example, value=example.value[index]) for example in question.examples)
        if not (part := question.ask("an array", examples, str(index))):
            return
        parts.append(part)
    if any(part.constant() is UNKNOWN for part in parts):
        yield Candidate(Array(tuple(parts)))


def loops(question: Question) -> Iterator[Candidate]:
    """An array is made from another, element by element. It may gain some of its own, and be rearranged."""
    example = question.telling
    if not isinstance(example.value, list) or not example.value or "a loop" in question.within:
        return
    empty = None if None in [*question.values, *question.held] and [] not in question.held else ABSENT
    for source in inputs(question, example):
        if not isinstance(source.value, list) or not 0 < len(source.value) <= len(example.value):
            continue
        pairs, extras = _matched(question, source.expression)
        if (
            len(extras) == 1
            and (element := question.ask("a loop", pairs, "*"))
            and any(takes_from(part, "element") for part in parts_of(element))
        ):
            loop: Expression = Each(source.expression, element, ABSENT if extras[0] else empty)
            loop = applied("appended", loop, Constant(extras[0])) if extras[0] else loop
            yield from question.choose([*sorted_arrays(question, loop), Candidate(loop)])


def rearranged(question: Question) -> Iterator[Candidate]:
    """A sent array is stored in another order."""
    if isinstance(question.telling.value, list):
        for source in namesakes(question, question.telling, "body"):
            if isinstance(source.value, list) and not question.survives(source.expression):
                yield from question.choose(sorted_arrays(question, source.expression))


def shown_children(question: Question) -> Iterator[Candidate]:
    """A write to a parent answers with one of its children: the one that its path names, or the last."""
    context, value = question.context, question.values[0]
    if context.row is None or not isinstance(value, dict) or "id" not in value:
        return
    for cell, children in context.row.cells.items():
        if isinstance(children, list) and value in children:
            for id in (*map(PathValue, list(context.parameters)[1:][-1:]), None):
                child = applied("child", Field(pointers.child("", cell)), id or Constant(None))
                yield Candidate(child, id is None)


def _or_null(question: Question, built: Expression) -> Expression:
    """An object around one value is null for a null, if other entities have null there."""
    read = members_read(built) or [pointers.child("", cell) for cell in cells_read(built)]
    if None in question.held and "a test for a blank" not in question.within:
        for source in namesakes(
            question, question.telling, "row" if question.purpose == "formula" else "body"
        )[:1]:
            if read == [source.pointer]:
                return unless_empty(source.expression, built, Constant(None))
    return built


def _matched(question: Question, source: Expression) -> tuple[list[Example], list[list[Json]]]:
    """Each element of the values, as an example about the one that it was made from; and the others."""
    pairs, extras = [], []
    for example in question.examples:
        array, values = source.evaluate(example.context), example.value
        if isinstance(array, list) and isinstance(values, list) and array:
            places = _places(array, values)
            for element, place in zip(array, places, strict=False):
                pairs.append(
                    Example(replace(example.context, element=element), values[place], example.ordinal)
                )
            extras.append([value for place, value in enumerate(values) if place not in places])
    return pairs, distinct(extras)


def _places(elements: list[Json], values: list[Json]) -> list[int]:
    """Where each element stands among the values, in case the application sorted those."""
    texts, places = [dumps(value).lower() for value in values], []
    for element in elements:
        leaves = [dumps(leaf).lower() for _, leaf in pointers.leaves(element) if is_scalar(leaf)]
        holding = [place for place, text in enumerate(texts) if all(leaf in text for leaf in leaves)]
        places += holding if len(holding) == 1 else []
    return places if len(set(places)) == len(elements) else list(range(min(len(elements), len(values))))
