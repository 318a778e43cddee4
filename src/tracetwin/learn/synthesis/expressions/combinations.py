"""Functions of several values: of two sources, or of what the value was and something sent."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations, product

from tracetwin.core.evidence import Example
from tracetwin.core.parts import members_read
from tracetwin.core.schema import is_field
from tracetwin.language.apply import applied
from tracetwin.language.cases import while_empty
from tracetwin.language.functions import (
    DIGESTS,
    FUNCTIONS,
    OPERATORS,
    as_number,
    decimal_places,
    digest_input,
)
from tracetwin.language.inputs import Constant, Keep
from tracetwin.learn import lexicon
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.sources import is_bare, pointers_relate, sources
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, as_text, distinct, equal, is_empty, is_integer
from tracetwin.values.text import names_relate, words

_MAX_OPERANDS = 16
_MAX_DIGEST_FIELDS = 6
_MAX_DIGEST_INPUTS = 4


def arithmetic(question: Question) -> Iterator[Candidate]:
    """The sum, difference or product of two numbers that vary."""
    filled = [example for example in question.examples if as_number(example.value)]
    if not question.shows_a_law or not filled or "id" in words(question.name):
        return
    example = max(filled, key=lambda example: len(as_text(example.value)))
    places = decimal_places(example.value) if isinstance(example.value, str) else None
    operands = [
        (source.expression, number)
        for source in sources(question, example, "body", "row", "parent")
        if (number := as_number(source.value))
        and "id" not in words(source.name)
        and not read_clock(source.value)
    ]
    for (left, first), (right, second) in permutations(operands[:_MAX_OPERANDS], 2):
        for sign, operation in OPERATORS.items():
            if operation(first, second) == as_number(example.value):
                rule = applied(sign, left, right, places=places)
                if all(len(distinct(question.outcomes(operand))) > 1 for operand in (left, right)):
                    yield Candidate(rule)


def day_counts(question: Question) -> Iterator[Candidate]:
    """The days from one date to another, with or without the last."""
    if all(map(is_integer, question.values)) and question.shows_a_law:
        dates = [
            source.expression for source in sources(question, question.telling) if read_clock(source.value)
        ]
        for start, end in permutations(dates[:_MAX_OPERANDS], 2):
            days = applied("days between", start, end)
            yield from map(Candidate, (days, applied("plus", days, Constant(1))))


def changes(question: Question) -> Iterator[Candidate]:
    """Functions of what the value was: one more, the opposite, or with a sent amount or element."""
    old, values = Keep(question.pointer), question.values
    if all(map(is_integer, values)):
        # An action that takes 0 to 1 may as well set a flag. An id that rises is a reference that moved.
        counts = any(example.value > 1 or example.context.body for example in question.examples)
        if counts and "id" not in words(question.name):
            yield Candidate(applied("incremented", old))
        for source in sources(question, question.examples[0], "body", "element"):
            amounts = distinct(question.outcomes(source.expression)) if is_integer(source.value) else []
            if len(amounts) > 1 or (amounts not in ([], [1]) and names_relate(question.name, source.name)):
                yield from (
                    Candidate(applied(name, old, source.expression)) for name in ("raised", "lowered")
                )
    if equal(sorted(distinct(values), key=str), [False, True]) and all(map(is_bare, question.examples)):
        yield Candidate(applied("negated", old))
    if resized := next((example for example in question.examples if _is_resized(question, example)), None):
        for source in sources(question, resized, "body", "path"):
            yield from (Candidate(applied(name, old, source.expression)) for name in ("appended", "without"))
        if "an appended element" not in question.within and all(map(_ends_in_an_object, values)):
            lasts = (replace(example, value=example.value[-1]) for example in question.examples)
            if (added := question.ask("an appended element", lasts, "*")) and members_read(added):
                yield Candidate(applied("appended", old, added))


def merges(question: Question) -> Iterator[Candidate]:
    """A sent object is laid over the one held."""
    example = question.telling
    for source in sources(question, example, "body") if isinstance(example.value, dict) else ():
        if isinstance(source.value, dict) and (
            not source.pointer or pointers_relate(question.pointer, source.pointer)
        ):
            yield Candidate(applied("merged", Keep(question.pointer), source.expression))


def digests(question: Question) -> Iterator[Candidate]:
    """The digest of several fields, joined. One that was always empty may be an input too."""
    example = question.telling
    if question.within or not lexicon.suggests(question.name, lexicon.DIGEST):
        return
    found = sources(question, example, "row")
    fields = [
        source
        for source in found
        if source.pointer.count("/") == 1 and is_field(pointers.head(source.pointer))
    ]
    silent = [source.name for source in fields if all(map(is_empty, question.outcomes(source.expression)))]
    texts = [source for source in fields if digest_input(source.value) and not read_clock(source.value)]
    for count in range(1, _MAX_DIGEST_INPUTS + 1):
        for inputs in permutations(texts[:_MAX_DIGEST_FIELDS], count):
            for algorithm, in_base64, separator in product(DIGESTS, (False, True), lexicon.DIGEST_SEPARATORS):
                options = {"algorithm": algorithm, "in_base64": in_base64, "separator": separator}
                if (
                    FUNCTIONS["digest"].compute(*(source.value for source in inputs), **options)
                    == example.value
                ):
                    digest = applied("digest", *(source.expression for source in inputs), **options)
                    yield Candidate(while_empty(silent, digest))


def _ends_in_an_object(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[-1], dict)


def _is_resized(question: Question, example: Example) -> bool:
    old = example.context.held_before(question.pointer)
    return isinstance(old, list) and isinstance(example.value, list) and 0 < len(old) != len(example.value)
