"""Playing exchanges to a finished twin, learned or written, from its initial state, as a client would.

`replay` lets the history stand in for whatever the model lacks. Here nothing does, but for the ids and clocks
that the application made up: the twin takes those over, so later calls that name them need no translation.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from tracetwin.capture.headers import tunnelled_method
from tracetwin.core.context import ValueSource
from tracetwin.core.messages import VALIDATORS, Answer, Call, Exchange
from tracetwin.core.state import State
from tracetwin.core.verdict import Difference
from tracetwin.engine.answering import Mode, respond
from tracetwin.engine.credentials import with_recorded_credentials
from tracetwin.gate.generated import Generated
from tracetwin.gate.matching import Match
from tracetwin.twin.model import Model

Result = Literal["agrees", "differs", "refused", "knock-on"]

_ANY_TYPE = ""
# The second run's clock differs in the seconds and in every digit after them.
_CLOCK_OFFSET = 1_111_111_111
_COUNTER_OFFSET = 1_000


@dataclass(frozen=True)
class Step:
    exchange: Exchange
    answer: Answer  # the twin's
    result: Result  # a knock-on differs after the twin missed a write that the application made
    differences: tuple[Difference, ...]
    tool: str | None
    call: Call  # as the twin took it
    value_source: ValueSource
    before: State
    after: State  # with the application's generated values, as far as its answers have shown them
    missed: bool = False  # whether it is a write that only one side made


class _TimedValues(ValueSource):
    def __init__(self, seed: str, now: int, counter_offset: int = 0) -> None:
        super().__init__(seed)
        self._now, self.counter_offset = now, counter_offset

    def now(self, state: State) -> int:
        return self._now


class Rehearsal:
    """One run of exchanges from the seed. Start another where the application was put back.

    `ignored` names members that may differ. With `exact_counters`, the application is known to have started
    from the seed, so a numbered id must be the very one that the twin gives.
    """

    def __init__(
        self, model: Model, mode: Mode, ignored: Collection[str] = (), *, exact_counters: bool = False
    ) -> None:
        self._model, self._mode, self._ignored = model, mode, ignored
        self._exact_counters = exact_counters
        self._first = self._second = model.initial
        self._generated = Generated(model.initial)
        self._missed: set[str] = set()  # the types that are out of step with the application
        self._played = self._now = 0

    def play(self, exchange: Exchange) -> Step:
        self._played += 1
        self._now = max(exchange.started, self._now + 1000)
        model, before = self._model, self._first
        tool, call = self._understood(exchange.call)
        verdict = model.verdict_of[tool] if tool else None
        type = verdict.type if verdict else None
        value_source = _TimedValues(f"rehearsal {self._played}", self._now)
        after, answer = respond(model, before, call, value_source, self._mode)
        if after is not before:
            self._generated.note_write(exchange, self._now)

        volatile = model.schema.types[type].volatile if type in model.schema.types else ()
        unsteady = {*VALIDATORS, *self._ignored, *volatile}
        match = self._match(exchange.answer, answer, answer, unsteady)
        # Most reads agree as they stand, and leave nothing to find out.
        if match.differences or after is not before or self._second is not before:
            second, other = respond(model, self._second, call, self._second_value_source(), self._mode)
            if other.status != answer.status:
                second, other = after, answer
            match = self._match(exchange.answer, answer, other, unsteady)
            self._first, self._second = self._generated.adopt(match.found, after, second)

        result: Result = "refused" if answer.refusal else "differs" if match.differences else "agrees"
        if result == "differs" and self._missed and (not type or self._missed & {type, _ANY_TYPE}):
            result = "knock-on"
        writes = verdict.writes if verdict else call.method not in ("GET", "HEAD", "OPTIONS")
        missed = writes and exchange.succeeded != replace(exchange, answer=answer).succeeded
        if missed:
            self._missed |= _related(model, type)
        differences = tuple(match.differences)
        return Step(
            exchange, answer, result, differences, tool, call, value_source, before, self._first, missed
        )

    def _understood(self, call: Call) -> tuple[str | None, Call]:
        if call.method == "POST" and self._model.tunnels_methods:
            call = replace(call, method=tunnelled_method(call.headers) or "POST")
        if not (match := self._model.router.match(call)):
            return None, call
        return match[0].tool, with_recorded_credentials(self._model, match[0], call)

    def _second_value_source(self) -> ValueSource:
        # An offset of its own for each call keeps two numbers from being taken for one.
        offset = 0 if self._exact_counters else _COUNTER_OFFSET * self._played
        return _TimedValues(f"second run {self._played}", self._now + _CLOCK_OFFSET, offset)

    def _match(self, recorded: Answer, ours: Answer, other: Answer, unsteady: Collection[str]) -> Match:
        match = Match(self._generated, unsteady)
        if not ours.refusal:
            match.answers(recorded, ours, other)
        return match


def rehearse(
    model: Model,
    exchanges: Iterable[Exchange],
    mode: Mode,
    ignored: Collection[str] = (),
    *,
    exact_counters: bool = False,
) -> Iterator[Step]:
    """One step for each exchange that was answered."""
    steps = map(Rehearsal(model, mode, ignored, exact_counters=exact_counters).play, exchanges)
    return (step for step in steps if step.exchange.answer.status)


def _related(model: Model, type: str | None) -> set[str]:
    """The types whose answers may show a write to this one."""
    if type is None:
        return {_ANY_TYPE}
    referring = (reference.type for reference in model.schema.references_to(type))
    return {type, *referring, *(reference.target for reference in model.schema.references_from(type))}


def recorded_run(model: Model) -> list[Exchange]:
    """The exchanges of the capture that gave the initial state. Later captures start from another."""
    run: list[Exchange] = []
    for exchange in model.exchanges:
        if exchange.ended > model.write_clock or (run and exchange.started < run[-1].started):
            break
        run.append(exchange)
    return run
