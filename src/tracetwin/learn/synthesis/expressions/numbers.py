"""Numbers and times that are worked out from others.

Terms of one and of two inputs are listed with their values, and those with the same values are merged. The
last operation is then inverted: what it would need as its other operand is looked up among those terms, or
taken as a constant or a table. Floats are enough to search with, since each find is tested exactly.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from decimal import Decimal
from functools import lru_cache
from itertools import combinations, islice, permutations
from math import gcd
from operator import add, mul, sub, truediv
from typing import NamedTuple

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.language.apply import applied
from tracetwin.language.functions import ROUNDINGS, TIME_UNITS, as_number, json_number
from tracetwin.language.inputs import Constant, Keep
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import Need
from tracetwin.learn.synthesis.expressions.aggregates import operands_over_rows, spelled_like
from tracetwin.learn.synthesis.expressions.costs import as_it_stood, evidence, shortfall
from tracetwin.learn.synthesis.expressions.inputs import Input, inputs, pointers_relate
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.tables import tables_for
from tracetwin.values.clocks import instant_of, read_clock
from tracetwin.values.data import ABSENT, Json, frozen, is_integer
from tracetwin.values.text import words

_MAX_PROBES = 16
_MAX_OPERANDS = 12
_MAX_TIMES = 5
_MAX_DIGITS = 3  # of a rate that is found in rounded values

_OPERATORS: dict[str, Callable[[float, float], float]] = {
    "plus": add,
    "minus": sub,
    "times": mul,
    "divided by": truediv,
}

Values = tuple[float, ...]


class Term(NamedTuple):
    expression: Expression
    values: Values  # on the probes
    size: float  # as the evidence that it needs
    sources: tuple[Input, ...] = ()
    subtracts: bool = False
    is_fractional: bool = False  # whether it may give more places than its inputs have
    is_rounded: bool = False  # whether its values are only near those wanted


def arithmetic(question: Question) -> Iterator[Candidate]:
    """Up to three numbers under two operations, perhaps rounded; or a time and a period after it."""
    value = question.telling.value
    is_a_time = bool(read_clock(value))
    if not (is_a_time or as_number(value)) or "id" in words(question.name) or question.reference:
        return
    available = evidence([*question.values, *(example.value for example in question.held_examples)])
    for probes in _probe_sets(question, instant_of if is_a_time else as_number):
        search = _Search(question, probes, available)
        terms = (
            term for term in (search.times() if is_a_time else search.numbers()) if term.size <= available
        )
        for term in _one_of_each(terms):
            readings = [term.expression] if is_a_time else _spellings(question, term)
            for reading, _ in question.choose(map(Candidate, readings)):
                cost = term.size + shortfall(question, reading, term.size)
                yield Candidate(as_it_stood(question, reading, term.sources), cost)


class _Search:
    def __init__(self, question: Question, probes: list[Example], available: float) -> None:
        self._question, self._probes, self._available = question, probes, available
        pool = inputs(question, probes[0], "row", "body", "element", "parent")
        pool = sorted(
            pool, key=lambda found: (not pointers_relate(question.pointer, found.pointer), found.is_sent)
        )
        self._times = [found for found in pool if read_clock(found.value)][:_MAX_TIMES]
        self._periods = list(self._periods_between())
        self._leaves = [*islice(self._numbers_in(pool), _MAX_OPERANDS), *self._periods]
        self._aggregates = [
            term for operand, size in operands_over_rows(question) if (term := self._term(operand, size))
        ]
        self._by_values: dict[Values, Term] = {}
        pairs = self._pairs() if available >= Need.OPERATION + 2 * Need.OPERAND else ()
        for term in sorted((*self._leaves, *self._aggregates, *pairs), key=lambda term: term.size):
            self._by_values.setdefault(term.values, term)

    def numbers(self) -> Iterator[Term]:
        wanted = _rounded_off([float(as_number(probe.value) or 0) for probe in self._probes])
        yield from (period for period in self._periods if period.values == wanted)
        for term in self._by_values.values():
            if term.values != wanted and term.size + Need.OPERATION < self._available:
                yield from self._inverted(term, wanted)
                yield from _at_a_rounded_rate(term, wanted)

    def times(self) -> Iterator[Term]:
        clocks = [clock for probe in self._probes if (clock := read_clock(probe.value))]
        spelling = asdict(clocks[0][1])
        for start in self._times:
            starts = [probe.outcome(start.expression) for probe in self._probes]
            if None in (instants := list(map(instant_of, starts))):
                continue
            spans = [end - (instant or 0) for (end, _), instant in zip(clocks, instants, strict=True)]
            for unit, length in {**TIME_UNITS, "months": lexicon.MONTH}.items():
                counts = tuple(round(span / length) for span in spans)
                if all(counts) and (unit == "months" or not any(span % length for span in spans)):
                    for count in self._operands(counts, with_tables=True):
                        later = applied(
                            "later", start.expression, count.expression, unit=unit, spelling=spelling
                        )
                        yield Term(later, (), Need.PERIOD + count.size, (start, *count.sources))

    def _inverted(self, term: Term, wanted: Values) -> Iterator[Term]:
        """Each operation on a term, with the other operand that makes it give what is wanted."""
        ways = [("plus", sub, wanted, term.values), ("minus", sub, term.values, wanted)]
        if all(term.values):
            ways += [("times", truediv, wanted, term.values), ("divided by", truediv, term.values, wanted)]
        for sign, inverse, left, right in ways:
            needed = _rounded_off(list(map(inverse, left, right)))
            is_a_rate = sign == "times" and term in self._leaves
            for other in self._operands(needed, with_tables=is_a_rate):
                if (other.sources or other.values[0] > 0) and not set(map(id, term.sources)) & set(
                    map(id, other.sources)
                ):
                    yield _joined(sign, term, other)
        for other in self._operands(_rounded_off(list(map(add, wanted, term.values))), with_tables=False):
            if not other.sources:
                yield _joined("minus", other, term)

    def _operands(self, values: Values, *, with_tables: bool) -> Iterator[Term]:
        """What gives some values: a term, a constant, or a table."""
        if term := self._by_values.get(values):
            yield term
        if values.count(values[0]) == len(values):
            yield _constant(values[0], len(values))
        elif with_tables and len(set(values)) + 2 < len(values):
            numbers = [json_number(Decimal(str(value))) for value in values]
            rated = [
                Example(probe.context, n, probe.ordinal)
                for probe, n in zip(self._probes, numbers, strict=True)
            ]
            for table, key in tables_for(self._question, rated):
                yield Term(table, values, Need.OPERAND + Need.DISTANT, (key,), is_fractional=True)

    def _numbers_in(self, pool: list[Input]) -> Iterator[Term]:
        question, seen = self._question, set()
        if question.purpose == "update" and not any(
            self._probes[-1] is held for held in question.held_examples
        ):
            pool = [Input(Keep(question.pointer), "row", question.pointer, 1), *pool]
        links = {reference.pointers[-1] for reference in question.references}
        for found in pool:
            if as_number(found.value) is None or "id" in words(found.name) or found.pointer in links:
                continue
            size = Need.OPERAND + Need.DISTANT * (found.origin == "parent")
            term = None if read_clock(found.value) else self._term(found.expression, size, found)
            # A member that is stored as it was sent is one operand.
            if term and (found.name, term.values) not in seen:
                seen.add((found.name, term.values))
                yield term

    def _periods_between(self) -> Iterator[Term]:
        """The time from one input to a later one, in the unit that the value's name has, or else in days."""
        unit = next((word for word in words(self._question.name) if word in TIME_UNITS), "days")
        for start, end in permutations(self._times, 2):
            period = applied("time between", start.expression, end.expression, unit=unit)
            if (term := self._term(period, Need.PERIOD, start, end)) and min(term.values) >= 0:
                yield term

    def _pairs(self) -> Iterator[Term]:
        for one, other in combinations(self._leaves, 2):
            yield from (_joined(sign, one, other) for sign in ("plus", "minus", "times"))
            yield _joined("minus", other, one)
            yield from (
                _joined("divided by", *pair) for pair in ((one, other), (other, one)) if all(pair[1].values)
            )

    def _term(self, expression: Expression, size: float, *sources: Input) -> Term | None:
        outcomes = [probe.outcome(expression) for probe in self._probes]
        if None in outcomes or ABSENT in outcomes:
            expression = applied("or zero", expression)
            outcomes = [0 if outcome in (None, ABSENT) else outcome for outcome in outcomes]
        numbers = [float(number) for outcome in outcomes if (number := as_number(outcome)) is not None]
        if len(numbers) < len(outcomes) or not any(numbers):
            return None
        # A number that never varied is no more than a constant, and less safe.
        is_steady = len(set(numbers)) == 1
        sources = sources or (Input(expression, "row", "", None),)
        return Term(expression, _rounded_off(numbers), size + Need.OPERAND * is_steady, sources)


def _probe_sets(question: Question, read: Callable[[Json], object]) -> Iterator[list[Example]]:
    """The examples to search on: the recorded ones, and then those with the held ones. A 0 says little."""
    found: dict[object, Example] = {}
    for examples in (question.examples, question.held_examples):
        known = len(found)
        for example in examples:
            if read(example.value):
                found.setdefault(
                    (example.context.row and example.context.row.key, frozen(example.value)), example
                )
        probes = list(found.values())[:_MAX_PROBES]
        if len(probes) > known and len({frozen(probe.value) for probe in probes}) > 1:
            yield probes


def _rounded_off(values: Sequence[float]) -> Values:
    return tuple([round(value, 6) for value in values])


def _joined(sign: str, left: Term, right: Term) -> Term:
    values = _rounded_off(list(map(_OPERATORS[sign], left.values, right.values)))
    size = left.size + right.size + Need.OPERATION + Need.DISTANT * (sign == "divided by")
    return Term(
        applied(sign, left.expression, right.expression),
        values,
        size,
        left.sources + right.sources,
        subtracts=sign == "minus" or left.subtracts or right.subtracts,
        is_fractional=sign == "divided by" or left.is_fractional or right.is_fractional,
    )


def _constant(value: float, count: int) -> Term:
    number = Decimal(str(value))
    size = Need.OPERATION if value == 1 else Need.DIGIT * (1 + len(number.normalize().as_tuple().digits))
    return Term(Constant(json_number(number)), (value,) * count, size, is_fractional=value != int(value))


def _at_a_rounded_rate(term: Term, wanted: Values) -> Iterator[Term]:
    """The term as it is, times a constant, or divided by one, where each result is within a step."""
    largest, given = max(zip(wanted, term.values, strict=True))
    if given <= 0 or largest <= 0:
        return
    step, rates = float(_steps_of(wanted)[-1]), [("times", 1.0)]
    for digits in range(1, _MAX_DIGITS + 1):
        rates += [
            ("times", float(f"{largest / given:.{digits}g}")),
            ("divided by", float(f"{given / largest:.{digits}g}")),
        ]
    for sign, rate in dict.fromkeys(rates):
        results = (_OPERATORS[sign](value, rate) for value in term.values)
        if all(abs(result - value) < step for result, value in zip(results, wanted, strict=True)):
            scaled = term if rate == 1 else _joined(sign, term, _constant(rate, len(wanted)))
            if scaled.values != wanted:
                yield scaled._replace(size=scaled.size + Need.ROUNDING, is_rounded=True)
                return


@lru_cache(maxsize=256)
def _steps_of(values: Values) -> list[Decimal]:
    """What all the values are multiples of: their last decimal place, and perhaps a round number of those."""
    numbers = [Decimal(str(value)).normalize() for value in values]
    places = max(0, *(-int(number.as_tuple().exponent) for number in numbers))
    common = gcd(*(int(number.scaleb(places)) for number in numbers))
    coarse = [step for step in lexicon.ROUNDING_STEPS if common % step == 0][-1:]
    return [Decimal(step).scaleb(-places) for step in (1, *coarse)]


def _one_of_each(terms: Iterator[Term]) -> list[Term]:
    """The smallest for each set of inputs. The others are the same sum in another order."""
    smallest: dict[frozenset[int], Term] = {}
    for term in sorted(terms, key=lambda term: term.size):
        smallest.setdefault(frozenset(map(id, term.sources)), term)
    return list(smallest.values())


def _spellings(question: Question, term: Term) -> list[Expression]:
    """Ways to finish a result that the examples may not tell apart: rounded, kept from below 0, as text."""
    numbers = _rounded_off([float(as_number(value) or 0) for value in question.values])
    readings, shown = [term.expression], question.telling.value
    if term.is_fractional or term.is_rounded:
        steps = _steps_of(numbers)[: 1 + term.is_rounded]
        rounded = [
            applied("rounded", term.expression, way=way, step=json_number(step))
            for step in steps
            for way in ROUNDINGS
        ]
        readings = rounded + readings if all(map(is_integer, question.values)) else readings + rounded
    if term.subtracts and min(numbers) >= 0:
        readings += [applied("not below zero", reading) for reading in readings]
    return [spelled_like(shown, reading) for reading in readings]
