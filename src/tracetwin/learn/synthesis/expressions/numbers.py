"""Numbers and times that are worked out from others.

Terms of one and of two inputs are listed with their values, and those with the same values are merged. The
last operation is then inverted: what it would need as its other operand is looked up among those terms, or
taken as a constant or a table. Floats are enough to search with, since each find is tested exactly.
"""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from decimal import Decimal
from functools import cached_property
from itertools import combinations, islice, permutations
from math import gcd, isclose, sqrt
from operator import add, mul, sub, truediv
from typing import NamedTuple

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.language.apply import applied
from tracetwin.language.functions.numbers import OPERATORS, ROUNDINGS, as_number, json_number
from tracetwin.language.functions.times import TIME_UNITS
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

_MAX_PROBES = 12
_MAX_OPERANDS = 10
_MAX_TIMES = 5
_MAX_RIVALS = 4
_MAX_DIGITS = 3  # of a rate that is found in rounded values
_WEIGHTS = [
    sqrt(place + 2) ** 1.1 for place in range(_MAX_PROBES)
]  # no two lists of values sum alike by these

Values = list[float]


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
    if None in question.values or question.is_finely_split:
        return  # a split on what is empty explains a null
    if not question.varies and (
        question.purpose == "formula" or question.held.count(value) * 2 > len(question.held)
    ):
        return  # it is the field's usual value
    for probes in _probe_sets(question, instant_of if is_a_time else as_number):
        search = _Search(question, probes)
        terms = sorted(search.times() if is_a_time else search.numbers(), key=lambda term: term.size)
        fitting: dict[frozenset[int], tuple[Candidate, Term]] = {}
        for term in terms:
            # A larger term over the same inputs is the same sum in another order.
            if (sources := frozenset(map(id, term.sources))) not in fitting:
                for found in _fitted(question, term, is_a_time=is_a_time):
                    fitting[sources] = found, term
        if fitting:
            _, smallest = next(iter(fitting.values()))
            yield as_it_stood(
                question, question.with_rivals([found for found, _ in fitting.values()]), smallest.sources
            )


def _fitted(question: Question, term: Term, *, is_a_time: bool) -> Iterator[Candidate]:
    readings = [term.expression] if is_a_time else _spellings(question, term)
    for reading, _ in question.choose(map(Candidate, readings)):
        outcomes = question.outcomes(term.expression) if term.subtracts else []
        # Where it fits only by stopping at 0, that is one more operation.
        size = term.size + Need.OPERAND * any((as_number(outcome) or 0) < 0 for outcome in outcomes)
        yield Candidate(reading, size + shortfall(question, reading, size))


class _Search:
    def __init__(self, question: Question, probes: list[Example]) -> None:
        self._question, self._probes = question, probes
        self._evidence = evidence(shown.value for shown in (*question.examples, *question.held_examples))
        pool = inputs(question, probes[0], "row", "body", "element", "parent")
        self._pool = sorted(
            pool, key=lambda found: (not pointers_relate(question.pointer, found.pointer), found.is_sent)
        )
        self._times = [found for found in self._pool if read_clock(found.value)][:_MAX_TIMES]

    def numbers(self) -> Iterator[Term]:
        wanted = [float(as_number(probe.value) or 0) for probe in self._probes]
        key, steps = _key(wanted), _steps_of(wanted)
        fine, step = float(steps[0]), float(steps[-1])
        for values, (term, *_) in self._terms.items() if self._evidence >= Need.PERIOD else ():
            if values == key:
                yield from [term] if len(term.sources) > 1 else ()
            elif term.size + Need.OPERATION < self._evidence:
                found = (*self._inverted(term, wanted), *_at_a_rounded_rate(term, wanted, step))
                yield from (whole for whole in found if whole.size <= self._evidence)
                if len(term.sources) == 1 and all(term.values):
                    rates = [_simplest_rate(*pair, fine) for pair in zip(term.values, wanted, strict=True)]
                    tables = self._tables(rates) if all(rates) and 1 not in rates else ()
                    yield from (_joined("times", term, table) for table in tables)

    def times(self) -> Iterator[Term]:
        ends = [clock for probe in self._probes if (clock := read_clock(probe.value))]
        for start in self._times:
            starts = (instant_of(probe.outcome(start.expression)) or 0 for probe in self._probes)
            spans = [end - instant for (end, _), instant in zip(ends, starts, strict=True)]
            for unit, length in reversed((TIME_UNITS | {"months": lexicon.MONTH}).items()):
                counts = [float(round(span / length)) for span in spans]
                whole = TIME_UNITS.get(unit, TIME_UNITS["days"])
                if all(counts) and not any(span % max(whole, TIME_UNITS["minutes"]) for span in spans):
                    options = {"unit": unit, "spelling": asdict(ends[0][1])}
                    for count in (*self._operands(counts), *self._tables(counts)):
                        later = applied("later", start.expression, count.expression, **options)
                        yield Term(later, [], Need.PERIOD + count.size, (start, *count.sources))

    @cached_property
    def _terms(self) -> dict[str, list[Term]]:
        """By their values, the smallest first."""
        leaves = [*islice(self._numbers(), _MAX_OPERANDS), *self._periods()]
        terms = [
            *leaves,
            *filter(None, (self._term(*operand) for operand in operands_over_rows(self._question))),
        ]
        for one, other in combinations(leaves, 2):
            terms += [_joined(sign, one, other) for sign in ("plus", "minus", "times")]
            terms.append(_joined("minus", other, one))
            terms += [
                _joined("divided by", *pair) for pair in ((one, other), (other, one)) if all(pair[1].values)
            ]
        by_values: dict[str, list[Term]] = {}
        for term in sorted(terms, key=lambda term: term.size):
            by_values.setdefault(_key(term.values), []).append(term)
        return by_values

    def _inverted(self, term: Term, wanted: Values) -> Iterator[Term]:
        """Each operation on a term, with the other operand that makes it give what is wanted."""
        given = term.values
        ways = [("plus", map(sub, wanted, given)), ("minus", map(sub, given, wanted))]
        if all(given):
            ways += [("times", map(truediv, wanted, given)), ("divided by", map(truediv, given, wanted))]
        for sign, needed in ways:
            for other in self._operands(list(needed)):
                is_new = not any(source is theirs for source in term.sources for theirs in other.sources)
                is_usable = all(other.values) if sign == "divided by" else True
                if is_new and is_usable and (other.sources or other.values[0] > 0):
                    yield _joined(sign, term, other)
        if _is_steady(whole := list(map(add, wanted, given))):
            yield _joined("minus", _constant(whole[0], len(whole)), term)

    def _operands(self, values: Values) -> Iterator[Term]:
        """What gives some values: a term, or a constant."""
        yield from self._terms.get(_key(values), ())[:_MAX_RIVALS]
        if _is_steady(values):
            yield _constant(values[0], len(values))

    def _tables(self, values: Values) -> Iterator[Term]:
        """A rate or a period that goes with a word. Two probes with the same value say nothing of that."""
        pairs = {
            frozen(probe.value): (probe, _exact(value))
            for probe, value in zip(self._probes, values, strict=True)
        }
        rated = [replace(probe, value=rate) for probe, rate in pairs.values()]
        for table, key in tables_for(self._question, rated, least_bits=Need.RATE_BITS):
            yield Term(table, values, Need.OPERAND + Need.DISTANT, (key,), is_fractional=True)

    def _numbers(self) -> Iterator[Term]:
        question, pool, seen = self._question, self._pool, set()
        if question.purpose == "update" and len(self._probes) <= len(question.examples):
            pool = [Input(Keep(question.pointer), "row", question.pointer, 1), *pool]
        links = {reference.pointers[-1] for reference in question.references}
        for found in pool:
            if found.is_an_amount and found.pointer not in links:
                term = self._term(
                    found.expression, Need.OPERAND + Need.DISTANT * (found.origin == "parent"), found
                )
                # A member that is stored as it was sent is one operand.
                if term and (found.name, *term.values) not in seen:
                    seen.add((found.name, *term.values))
                    yield term

    def _periods(self) -> Iterator[Term]:
        """The time from one input to a later one, in the unit that the value's name has, or else in days."""
        unit = next((word for word in words(self._question.name) if word in TIME_UNITS), "days")
        for start, end in permutations(self._times, 2):
            period = applied("time between", start.expression, end.expression, unit=unit)
            days = self._probes[0].outcome(period)
            if is_integer(days) and days >= 0 and (term := self._term(period, Need.PERIOD, start, end)):
                yield term

    def _term(self, expression: Expression, size: float, *sources: Input) -> Term | None:
        outcomes = [probe.outcome(expression) for probe in self._probes]
        if None in outcomes or ABSENT in outcomes:
            expression = applied("or zero", expression)
            outcomes = [0 if outcome in (None, ABSENT) else outcome for outcome in outcomes]
        numbers = [float(number) for outcome in outcomes if (number := as_number(outcome)) is not None]
        if len(numbers) < len(outcomes) or not any(numbers):
            return None
        # A number that never varied is no more than a constant, and less safe.
        size += Need.OPERAND * _is_steady(numbers)
        return Term(expression, numbers, size, sources or (Input(expression, "row", "", None),))


def _probe_sets(question: Question, read: Callable[[Json], object]) -> Iterator[list[Example]]:
    """The examples to search on: the recorded ones, and then those with the held ones. A 0 says little."""
    found: dict[object, Example] = {}
    for examples in (question.examples, question.held_examples):
        known = len(found)
        for example in (example for example in examples if read(example.value)):
            found.setdefault(
                (example.context.row and example.context.row.key, frozen(example.value)), example
            )
        probes = list(found.values())[:_MAX_PROBES]
        if len(probes) > known and len({frozen(probe.value) for probe in probes}) > 1:
            yield probes


def _key(values: Values) -> str:
    return f"{sum(map(mul, values, _WEIGHTS)):.11g}"


def _exact(value: float) -> int | float:
    return json_number(Decimal(f"{value:.10g}"))


def _is_steady(values: Values) -> bool:
    return isclose(values[0], values[-1]) and isclose(min(values), max(values))


def _joined(sign: str, left: Term, right: Term) -> Term:
    return Term(
        applied(sign, left.expression, right.expression),
        list(map(OPERATORS[sign], left.values, right.values)),
        left.size + right.size + Need.OPERATION + Need.DISTANT * (sign == "divided by"),
        left.sources + right.sources,
        subtracts=sign == "minus" or left.subtracts or right.subtracts,
        is_fractional=sign == "divided by" or left.is_fractional or right.is_fractional,
    )


def _constant(value: float, count: int) -> Term:
    number = _exact(value)
    digits = len(Decimal(str(number)).normalize().as_tuple().digits)
    size = Need.OPERATION if number == 1 else Need.DIGIT * (1 + digits)
    return Term(Constant(number), [float(number)] * count, size, is_fractional=not is_integer(number))


def _at_a_rounded_rate(term: Term, wanted: Values, step: float) -> Iterator[Term]:
    """The term as it is, times a constant, or divided by one, where each result is within a step."""
    largest, given = max(zip(wanted, term.values, strict=True))
    pairs = list(zip(term.values, wanted, strict=True))
    if min(given, largest) <= 0 or any(
        abs(value * largest / given - near) >= 2 * step for value, near in pairs
    ):
        return
    rates = [("times", 1.0)]
    for digits in range(1, _MAX_DIGITS + 1):
        rates.append(("times", float(f"{largest / given:.{digits}g}")))
        rates.append(("divided by", float(f"{given / largest:.{digits}g}")))
    for sign, rate in rates:
        if 0 < max(round(abs(OPERATORS[sign](value, rate) - near), 9) for value, near in pairs) < step:
            scaled = term if rate == 1 else _joined(sign, term, _constant(rate, len(wanted)))
            yield scaled._replace(size=scaled.size + Need.ROUNDING, is_rounded=True)
            return


def _simplest_rate(given: float, wanted: float, step: float) -> float:
    """0 if no rate of a few digits comes within a step."""
    rates = (float(f"{wanted / given:.{digits}g}") for digits in range(1, _MAX_DIGITS + 1))
    return next((rate for rate in rates if abs(given * rate - wanted) < step * 0.999), 0)


def _steps_of(values: Values) -> list[Decimal]:
    """What all the values are multiples of: their last decimal place, and perhaps a round number of those."""
    numbers = [Decimal(str(value)).normalize() for value in values]
    places = max(0, *(-int(number.as_tuple().exponent) for number in numbers))
    common = gcd(*(int(number.scaleb(places)) for number in numbers))
    coarse = [step for step in lexicon.ROUNDING_STEPS if common % step == 0][-1:]
    return [Decimal(step).scaleb(-places) for step in (1, *coarse)]


def _spellings(question: Question, term: Term) -> list[Expression]:
    """Ways to finish a result that the examples may not tell apart: rounded, or kept from below 0."""
    numbers, readings = [float(as_number(value) or 0) for value in question.values], [term.expression]
    if term.is_fractional or term.is_rounded:
        steps = map(json_number, _steps_of(numbers)[: 1 + term.is_rounded])
        rounded = [
            applied("rounded", term.expression, way=way, step=step) for step in steps for way in ROUNDINGS
        ]
        readings = rounded + readings if all(map(is_integer, question.values)) else readings + rounded
    if term.subtracts and min(numbers) >= 0:
        readings += [applied("not below zero", reading) for reading in readings]
    return [spelled_like(question.telling.value, reading) for reading in readings]
