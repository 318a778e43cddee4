"""Functions with their constants. Given an input and the value wanted, the constants are solved for."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from tracetwin.core.parts import Expression
from tracetwin.core.schema import shown_name
from tracetwin.language.apply import applied
from tracetwin.language.functions import FUNCTIONS
from tracetwin.language.functions.arrays import TEXT_UNITS
from tracetwin.language.functions.function import Doubtful, UnfitValueError
from tracetwin.language.functions.numbers import as_number, decimal_places, json_number
from tracetwin.language.inputs import Constant
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import STEP, Need
from tracetwin.learn.synthesis.expressions.inputs import Input
from tracetwin.learn.synthesis.expressions.question import Question
from tracetwin.values import pointers
from tracetwin.values.clocks import DAY, SECOND, read_clock
from tracetwin.values.data import UNKNOWN, Json, JsonObject, distinct, is_integer, is_scalar
from tracetwin.values.ids import is_digits
from tracetwin.values.text import words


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


AS_TEXT = Step("as text", unrelated=Need.UNRELATED)
AS_WHOLE_NUMBER = Step("as a whole number", related=0, unrelated=Need.UNRELATED)


def solved_steps(question: Question, source: Input, target: Json) -> Iterator[Step]:
    """The steps that could lead from an input to the target."""
    value = source.value
    if isinstance(value, list | str):
        yield from _between_arrays_and_others(question, value, target)
    if not is_scalar(value) or not is_scalar(target):
        return
    if isinstance(value, bool) and is_integer(target):
        yield Step("as 0 or 1", related=0)
    if read_clock(target) and read_clock(value):
        yield from _respellings(question, source, target)
    elif isinstance(target, str):
        yield from _towards_text(question, source, target)
    elif isinstance(value, str) and isinstance(target, bool):
        yield Step("as a flag", related=0, unrelated=Need.UNRELATED)
    elif isinstance(value, str) and as_number(value) is not None:
        # One that takes fractions too is no more of a guess, where the field holds some.
        if all(is_integer(number) for number in question.held if number):
            yield AS_WHOLE_NUMBER
        yield Step("as a number", related=0, unrelated=Need.UNRELATED, cost=STEP)
    elif isinstance(value, str) and is_integer(target):
        need = Need.LAW if lexicon.suggests(question.name, lexicon.TEXT_SIZE) else Need.UNNAMED_LAW
        yield from (Step("length", {"unit": unit}, related=need, unrelated=need) for unit in TEXT_UNITS)
    if (result := as_number(target)) and (given := as_number(value)):
        places = decimal_places(target) if isinstance(target, str) else None
        is_an_id = "id" in (*words(question.name), *words(source.name))
        if (factor := json_number(result / given)) in lexicon.UNIT_FACTORS and not is_an_id:
            yield Step("times", {"places": places}, (factor,), cost=STEP)


def fixed_places(question: Question) -> int:
    """The decimal places that every value here is written with, if that is more than one."""
    if decimal_places(question.values[0]) < 2:
        return 0
    places = {decimal_places(value) for value in (*question.values, *question.held) if value}
    return places.pop() if len(places) == 1 else 0


def _between_arrays_and_others(question: Question, value: list[Json] | str, target: Json) -> Iterator[Step]:
    if isinstance(value, list):
        yield Step("first")
    if isinstance(value, list) and (is_integer(target) or is_digits(target)):
        counts = lexicon.suggests(question.name, lexicon.LENGTH)
        answer = question.history.exchanges[question.telling.ordinal].answer.body
        in_the_exchange = (part for _, part in pointers.walk([answer, question.telling.context.call.body]))
        is_beside_it = question.purpose == "reply" and value in in_the_exchange
        some = 0 if is_beside_it or len(distinct(question.values)) > 1 else Need.IMPLAUSIBLE
        yield Step("length", related=0 if counts else some, unrelated=some if counts else Need.UNNAMED_LAW)
    if isinstance(target, list | str) and type(value) is not type(target):
        is_split = isinstance(target, list)
        for separator in lexicon.ARRAY_SEPARATORS if len(target if is_split else value) > 1 else ():
            for trimmed in (True, False) if is_split else (False,):
                yield Step("delimited", {"separator": separator, "trimmed": trimmed})


def _towards_text(question: Question, source: Input, target: str) -> Iterator[Step]:
    if as_number(source.value) is not None and (places := fixed_places(question)):
        yield Step("with places", {"places": places}, cost=-STEP)
    if not isinstance(source.value, str):
        yield AS_TEXT
    elif len(target) > 2 and target in source.value:
        prefix, _, suffix = source.value.partition(target)
        options = {"prefix": prefix, "suffix": suffix}
        if (prefix, suffix.rstrip()) == ("<p>", "</p>") and source.origin == "body":
            yield Step("stripped", options, unrelated=Need.CHANGED_TEXT)
        elif (prefix + suffix).strip() and (question.varies or len(prefix + suffix) < 3):
            cells = {shown_name(pointers.head(at)) for at in (question.pointer, source.pointer) if at}
            need = Need.SAME_NAME if len(cells) == 1 else Need.IMPLAUSIBLE
            yield Step("stripped", options, unrelated=need, cost=STEP)


def _respellings(question: Question, source: Input, target: Json) -> Iterator[Step]:
    """Two clocks of one write agree anyway. In an answer, the latest change is the likeliest source."""
    if (clock := read_clock(target)) and (question.purpose == "reply" or source.origin == "body"):
        options, cost = {"spelling": asdict(clock[1])}, STEP * lexicon.is_creation_time(source.name)
        yield Step("respelled", options, unrelated=Need.SAME_NAME, cost=cost)
        if question.purpose != "reply" and clock[0] % DAY == DAY - SECOND:
            yield Step(
                "respelled", options | {"ends_the_day": True}, unrelated=Need.SAME_NAME, cost=cost + STEP
            )
