"""Values that are functions of others, found bottom-up.

Every source is put through the text functions, up to two deep, and chains that give the same values are
merged. A last step may then change the type, as a length or a digest does.
"""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from itertools import islice, product

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.core.schema import shown_name
from tracetwin.language.apply import applied
from tracetwin.language.functions import (
    ENCODINGS,
    FUNCTIONS,
    TEXT,
    TEXT_UNITS,
    Doubtful,
    UnfitValueError,
    as_number,
    decimal_places,
    json_number,
)
from tracetwin.language.inputs import Constant
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import STEP, Cost, Need
from tracetwin.learn.synthesis.expressions.chance import need_of, shortfall
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.learn.synthesis.expressions.sources import Source, equal_sources, sources
from tracetwin.values import pointers
from tracetwin.values.clocks import DAY, SECOND, Spelling, read_clock
from tracetwin.values.data import UNKNOWN, Json, JsonObject, distinct, equal, is_empty, is_integer, is_scalar
from tracetwin.values.ids import is_digits
from tracetwin.values.text import words

_MAX_PROBES = 6  # the examples on which chains are told apart
_MAX_DEPTH = 2
_MAX_LENGTH = 300  # a longer text is prose, and gets one step


@dataclass(frozen=True, eq=False)
class Step:
    """A function, with all but its first argument."""

    function: str
    options: JsonObject = field(default_factory=dict)
    constants: tuple[Json, ...] = ()
    related: float = Need.SAME_NAME  # the evidence that it needs, with related names
    unrelated: float = Need.IMPLAUSIBLE
    cost: float = 0

    def of(self, argument: Expression) -> Expression:
        return applied(self.function, argument, *map(Constant, self.constants), **self.options)

    def __call__(self, value: Json) -> Json:
        try:
            result = FUNCTIONS[self.function].compute(value, *self.constants, **self.options)
        except UnfitValueError:
            return UNKNOWN
        return result.value if isinstance(result, Doubtful) else result


Chain = tuple[Step, ...]

_COMMON_STEPS = [Step(name, unrelated=Need.CHANGED_TEXT) for name in TEXT if name in lexicon.COMMON_FUNCTIONS]
_RARE_STEPS = [
    Step(name, unrelated=Need.UNRELATED, cost=STEP) for name in TEXT if name not in lexicon.COMMON_FUNCTIONS
]
_PIECES = [
    Step(side, {"separator": separator}, related=Need.UNRELATED, unrelated=Need.UNRELATED, cost=STEP)
    for separator in lexicon.PIECE_SEPARATORS
    for side in ("first piece", "last piece")
]
_ENCODING_STEPS = [Step(name, unrelated=Need.CHANGED_TEXT) for name in ENCODINGS]
_AS_TEXT = Step("as text", unrelated=Need.UNRELATED)


def functions(question: Question) -> Iterator[Candidate]:
    """For each source that can become the value, its cheapest chains."""
    for example in _changed_examples(question):
        for source in sources(question, example):
            if source.value != example.value and (chains := list(_chains(question, source, example.value))):
                yield from question.choose(_priced(question, source, chain) for chain in chains)


def fixed_places(question: Question) -> int:
    """The decimal places that every value here is written with, if that is more than one."""
    if decimal_places(question.values[0]) < 2:
        return 0
    places = {decimal_places(value) for value in (*question.values, *question.held) if value}
    return places.pop() if len(places) == 1 else 0


@lru_cache(maxsize=16384)
def variants_of(*texts: str) -> dict[tuple[Json, ...], list[Chain]]:
    """What some texts can become together, each with the shortest chains that lead there."""
    level: dict[tuple[Json, ...], list[Chain]] = {texts: [()]}
    found = dict(level)
    for _ in range(_MAX_DEPTH if max(map(len, texts)) <= _MAX_LENGTH else 1):
        level = _one_step_on(level, _COMMON_STEPS + _RARE_STEPS + _PIECES, found)
        found |= level
    plain = {
        variant: chains
        for variant, chains in found.items()
        if any(all(not step.cost for step in chain) for chain in chains)
    }
    return found | _one_step_on(plain, _ENCODING_STEPS, found)


def chained(source: Expression, chain: Chain) -> Expression:
    for step in chain:
        source = step.of(source)
    return source


def _one_step_on(
    level: dict[tuple[Json, ...], list[Chain]], steps: list[Step], known: Collection[tuple[Json, ...]]
) -> dict[tuple[Json, ...], list[Chain]]:
    following: dict[tuple[Json, ...], list[Chain]] = {}
    for (variant, chains), step in product(level.items(), steps):
        result = tuple(map(step, variant))
        if result not in known and UNKNOWN not in result:
            alike = following.setdefault(result, [])
            # The same steps in another order are no rival.
            alike += [(*chain, step) for chain in chains if {*chain, step} not in map(set, alike)]
    return following


def _changed_examples(question: Question) -> Iterator[Example]:
    """A value that stands as it is in the call says nothing of how values are changed."""
    examples = sorted(question.examples, key=lambda example: example is not question.telling)
    filled = (example for example in examples if example.value is False or not is_empty(example.value))
    unsent = (
        example
        for example in filled
        if not any(source.is_sent for source in equal_sources(question, example))
    )
    return islice(unsent, 1 if question.purpose == "formula" else 2)


def _chains(question: Question, source: Source, target: Json) -> Iterator[Chain]:
    if isinstance(source.value, str) and isinstance(target, str) and (target,) in variants_of(source.value):
        pairs = distinct(
            [given, example.value]
            for example in question.examples
            if isinstance(given := example.outcome(source.expression), str) and isinstance(example.value, str)
        )
        inputs, outputs = zip(*sorted(pairs, key=lambda pair: pair[0] == pair[1])[:_MAX_PROBES], strict=True)
        yield from filter(None, variants_of(*inputs).get(outputs, ()))
    for step in _last_steps(question, source, target):
        if equal(result := step(source.value), target):
            yield (step,)
        elif is_integer(result) and is_digits(target) and str(result) == target:
            yield step, _AS_TEXT
    if isinstance(source.value, str) and is_integer(target) and (str(target),) in variants_of(source.value):
        number = Step("as a whole number", unrelated=Need.UNRELATED)
        yield from ((*chain, number) for chain in variants_of(source.value)[(str(target),)] if chain)


def _last_steps(question: Question, source: Source, target: Json) -> Iterator[Step]:
    """The steps that could lead from a source to the target, with the options that the two imply."""
    value = source.value
    if isinstance(value, list):
        yield Step("first")
        yield from _array_lengths(question, target)
    if isinstance(value, list | str) and isinstance(target, list | str) and type(value) is not type(target):
        is_split = isinstance(target, list)
        for separator in lexicon.ARRAY_SEPARATORS if len(target if is_split else value) > 1 else ():
            for trimmed in (True, False) if is_split else (False,):
                yield Step("delimited", {"separator": separator, "trimmed": trimmed})
    if not is_scalar(value) or not is_scalar(target):
        return
    if (clock := read_clock(target)) and read_clock(value):
        yield from _respellings(question, source, *clock)
    elif isinstance(target, str):
        yield from _towards_text(question, source, target)
    elif isinstance(value, str) and isinstance(target, bool):
        yield Step("as a flag", related=0, unrelated=Need.UNRELATED)
    elif isinstance(value, str) and as_number(value) is not None:
        yield Step("as a whole number", related=0, unrelated=Need.UNRELATED)
        yield Step("as a number", related=0, unrelated=Need.UNRELATED, cost=STEP)
    if isinstance(value, str) and is_integer(target) and lexicon.suggests(question.name, lexicon.TEXT_SIZE):
        need = 0 if question.shows_a_law else Need.IMPLAUSIBLE
        yield from (Step("length", {"unit": unit}, related=need, unrelated=need) for unit in TEXT_UNITS)
    yield from _factors(question, source, target)


def _towards_text(question: Question, source: Source, target: str) -> Iterator[Step]:
    if as_number(source.value) is not None and (places := fixed_places(question)):
        yield Step("with places", {"places": places}, cost=-STEP)
    if not isinstance(source.value, str):
        yield _AS_TEXT
    elif len(target) > 2 and target in source.value:
        prefix, _, suffix = source.value.partition(target)
        options = {"prefix": prefix, "suffix": suffix}
        if (prefix, suffix.rstrip()) == ("<p>", "</p>") and source.origin == "body":
            yield Step("stripped", options, unrelated=Need.CHANGED_TEXT)
        elif (prefix + suffix).strip() and (question.varies or len(prefix + suffix) < 3):
            cells = {shown_name(pointers.head(at)) for at in (question.pointer, source.pointer) if at}
            need = Need.SAME_NAME if len(cells) == 1 else Need.IMPLAUSIBLE
            yield Step("stripped", options, unrelated=need, cost=STEP)


def _respellings(question: Question, source: Source, instant: int, spelling: Spelling) -> Iterator[Step]:
    """Two clocks of one write agree anyway. In an answer, the latest change is the likeliest source."""
    if question.purpose == "reply" or source.origin == "body":
        options, cost = {"spelling": asdict(spelling)}, STEP * lexicon.is_creation_time(source.name)
        yield Step("respelled", options, unrelated=Need.SAME_NAME, cost=cost)
        if question.purpose != "reply" and instant % DAY == DAY - SECOND:
            yield Step(
                "respelled", options | {"ends_the_day": True}, unrelated=Need.SAME_NAME, cost=cost + STEP
            )


def _array_lengths(question: Question, target: Json) -> Iterator[Step]:
    if is_integer(target) or is_digits(target):
        counts = lexicon.suggests(question.name, lexicon.LENGTH)
        some = 0 if question.purpose == "reply" or len(distinct(question.values)) > 1 else Need.IMPLAUSIBLE
        yield Step("length", related=0 if counts else some, unrelated=some if counts else Need.IMPLAUSIBLE)


def _factors(question: Question, source: Source, target: Json) -> Iterator[Step]:
    """One number is another in other units, or at a fixed rate."""
    if not (result := as_number(target)) or not (given := as_number(source.value)) or given == result:
        return
    if "id" in (*words(question.name), *words(source.name)):
        return
    factor = json_number(result / given)
    options = {"places": decimal_places(target) if isinstance(target, str) else None}
    if factor in lexicon.UNIT_FACTORS:
        yield Step("times", options, (factor,), cost=STEP)
    elif question.shows_a_law and not read_clock(target):
        yield Step("times", options, (factor,), cost=Cost.ARITHMETIC - Cost.FUNCTION)


def _priced(question: Question, source: Source, chain: Chain) -> Candidate:
    expression = chained(source.expression, chain)
    needed = chain[:1] if chain[-1] is _AS_TEXT else chain
    related, unrelated = max(step.related for step in needed), max(step.unrelated for step in needed)
    is_a_law = chain[0].constants and question.shows_a_law  # wherever its numbers are stored
    need = 0 if is_a_law else need_of(question, source, related, unrelated)
    if chain[0] in _PIECES and source.origin == "row" and not _is_written(question, source):
        need = Need.IMPLAUSIBLE  # sample data often has a login that is the start of an address
    changed = [
        example.value
        for example in question.examples
        if not equal(example.outcome(source.expression), example.value)
    ]
    cost = sum(STEP + step.cost for step in chain) + shortfall(question, expression, need, changed)
    is_named = chain[-1].function == "as a slug" and lexicon.suggests(question.name, lexicon.SLUG)
    return Candidate(expression, cost - STEP * is_named)


def _is_written(question: Question, source: Source) -> bool:
    return question.type is not None and source.name in question.history.sent[question.type.name]
