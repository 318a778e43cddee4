"""Objects and arrays, whose parts are each a question of their own."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression, cells_read
from tracetwin.language.apply import applied
from tracetwin.language.inputs import Constant, Keep
from tracetwin.language.structures import Array, Each, Object, reads_the_element
from tracetwin.language.views import Listed
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.sorting import sorted_arrays
from tracetwin.learn.synthesis.expressions.sources import equal_sources, namesakes, sources
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, dumps, equal, is_empty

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
        yield Candidate(Object(members))
    elif question.purpose == "create":
        yield Candidate(Constant(question.values[0]))


def arrays(question: Question) -> Iterator[Candidate]:
    """An array of fixed length, or one with an element for each entity that the call wrote."""
    lengths = [len(value) if isinstance(value, list) else None for value in question.values]
    is_per_target = lengths == [len(example.context.rows) for example in question.examples] and any(lengths)
    if is_per_target and question.purpose == "reply" and "a list of the targets" not in question.within:
        elements = (
            Example(example.context.about(row), value, example.ordinal)
            for example in question.examples
            for row, value in zip(example.context.rows, example.value, strict=True)
        )
        if (element := question.ask("a list of the targets", elements, "*")) and cells_read(element):
            yield Candidate(Listed(element))
    if (
        len(set(lengths)) > 1
        or not lengths[0]
        or lengths[0] > _MAX_ELEMENTS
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
    """An array is made from another, element by element, and perhaps rearranged."""
    example = question.telling
    if not isinstance(example.value, list) or not example.value or "a loop" in question.within:
        return
    empty = None if None in [*question.values, *question.held] and [] not in question.held else ABSENT
    for source in sources(question, example):
        if isinstance(source.value, list) and len(source.value) == len(example.value):
            element = question.ask("a loop", _pairs(question, source.expression), "*")
            if element and reads_the_element(element):
                loop = Each(source.expression, element, empty)
                yield from question.choose([*sorted_arrays(question, loop), Candidate(loop)])


def rearranged(question: Question) -> Iterator[Candidate]:
    """A sent array is stored in another order."""
    if isinstance(question.telling.value, list):
        for source in namesakes(question, question.telling, "body"):
            if isinstance(source.value, list) and not question.survives(source.expression):
                yield from question.choose(sorted_arrays(question, source.expression))


def entries(question: Question) -> Iterator[Candidate]:
    """A write sets one entry of a map, under a key that it was sent or has made."""
    if "an entry" in question.within or not all(isinstance(value, dict) for value in question.values):
        return
    keys = []
    for example in question.examples:
        old = example.context.held_before(question.pointer)
        changed = [
            key
            for key, value in example.value.items()
            if not equal(value, pointers.get(old, pointers.child("", key)))
        ]
        if len(changed) != 1:
            return
        keys += changed
    found = (
        equal_sources(question, replace(question.examples[0], value=keys[0])) if len(set(keys)) > 1 else []
    )
    values = (
        replace(example, value=example.value[key])
        for example, key in zip(question.examples, keys, strict=True)
    )
    if found and (value := question.ask("an entry", values, "*")):
        yield from (
            Candidate(applied("with entry", Keep(question.pointer), key.expression, value)) for key in found
        )


def _pairs(question: Question, source: Expression) -> Iterator[Example]:
    for example in question.examples:
        array = source.evaluate(example.context)
        if isinstance(array, list) and isinstance(example.value, list) and not is_empty(array):
            for element, value in zip(_aligned(array, example.value), example.value, strict=False):
                yield Example(replace(example.context, element=element), value, example.ordinal)


def _aligned(elements: list[Json], values: list[Json]) -> list[Json]:
    """The elements in the order of the values that hold them, in case the application sorted those."""
    order = [
        [element for element in elements if dumps(element).lower() in dumps(value).lower()]
        for value in values
    ]
    return [found[0] for found in order] if all(len(found) == 1 for found in order) else elements
