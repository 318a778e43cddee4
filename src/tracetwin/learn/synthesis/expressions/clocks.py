"""Times that the application reads from its clock."""

from collections.abc import Iterator

from tracetwin.core.evidence import Example
from tracetwin.core.parts import Expression
from tracetwin.language.apply import applied
from tracetwin.language.functions.times import TIME_UNITS
from tracetwin.language.generated import MINUTE, Clock
from tracetwin.learn import lexicon
from tracetwin.learn.lexicon import Cost
from tracetwin.learn.synthesis.expressions.inputs import inputs, is_bare
from tracetwin.learn.synthesis.expressions.question import Candidate, Question
from tracetwin.values import pointers
from tracetwin.values.clocks import DAY, SECOND, Spelling, instant_of, read_clock
from tracetwin.values.data import is_integer
from tracetwin.values.text import words

_LEEWAY = 5 * SECOND  # between a call's start and the application's reading of its clock


def clocks(question: Question) -> Iterator[Candidate]:
    """The time of the call, or as long after it as an input or a fixed delay says."""
    if not (found := _leads(question)):
        return
    spelling, leads = found
    if min(leads) > 2 * _LEEWAY:
        yield from _delayed(question, spelling, leads)
    if _marks_a_state(question) or any(_was_shown_earlier(question, shown) for shown in question.examples):
        return
    ahead = round(leads[0] / MINUTE) * MINUTE
    if min(leads) < MINUTE - SECOND:
        yield Candidate(Clock(spelling))
    elif spelling.style != "date" and all(abs(lead - ahead) < _LEEWAY for lead in leads):
        # One time lies ahead of its call by something, whatever it follows from.
        yield Candidate(Clock(spelling, ahead), 0 if question.varies else Cost.STRUCTURE - Cost.CLOCK)


def clocks_like(question: Question) -> list[Expression]:
    """The time of the call, unless some value lies before its call."""
    found = _leads(question)
    return [Clock(found[0])] if found and min(found[1]) > -found[0].resolution else []


def _leads(question: Question) -> tuple[Spelling, list[int]] | None:
    """If all values are times: their spelling, and how far each lies after its call."""
    read = [clock for value in question.values if (clock := read_clock(value))]
    if len(read) < len(question.examples):
        return None
    spelling = max((spelling for _, spelling in read), key=lambda spelling: spelling.digits)
    return spelling, [
        clock[0] - example.context.now for clock, example in zip(read, question.examples, strict=True)
    ]


def _delayed(question: Question, spelling: Spelling, leads: list[int]) -> Iterator[Candidate]:
    """A sent `ttl`, or the `loan_days` of what is lent. A date lies up to a day before its time."""
    early = DAY if spelling.style == "date" else _LEEWAY
    for source in inputs(question, question.examples[0], "body", "row", "parent"):
        spans = question.outcomes(source.expression) if is_integer(source.value) else []
        for unit, length in TIME_UNITS.items() if spans and all(map(is_integer, spans)) else ():
            if all(-_LEEWAY < span * length - lead < early for lead, span in zip(leads, spans, strict=True)):
                is_likely = source.is_sent or len(set(spans)) > 1 or unit in words(source.name)
                clock = Clock(spelling, delay=applied("duration", source.expression, unit=unit))
                yield Candidate(clock, 0 if is_likely else Cost.UNEXPLAINED)


def _was_shown_earlier(question: Question, example: Example) -> bool:
    if not (clock := read_clock(example.value)):
        return False
    stale = clock[0] + clock[1].resolution <= example.context.now
    if question.purpose == "reply" and example.ordinal not in question.history.targets:
        return stale  # a read shows old clocks of all kinds
    first = question.history.exchanges[question.history.first_shown(example.value, example.ordinal)]
    # A batch shows the clocks of its own calls, and is still under way when they start.
    return stale and first.ordinal < example.ordinal and first.ended <= example.context.now


def _marks_a_state(question: Question) -> bool:
    """A time that an update fills in, such as `closed_at`, goes with something sent, not with every call."""
    if question.purpose != "update" or question.is_a_branch:
        return False
    if lexicon.has_word_starting(question.name, lexicon.CHANGE):
        return False
    return all(
        example.context.before is not None
        and not is_bare(example)
        and instant_of(pointers.get(example.context.before.cells, question.pointer)) is None
        for example in question.examples
    )
