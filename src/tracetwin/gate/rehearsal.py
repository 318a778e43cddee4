"""Playing exchanges to a finished twin, from its initial state, as a client would.

`replay` lets the history stand in for whatever the model lacks. Here nothing does, but for the ids and clocks
that the application made up: the twin takes those over, so later calls that name them need no translation.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from tracetwin.core.messages import Answer, Exchange
from tracetwin.core.scene import Mint
from tracetwin.core.state import State
from tracetwin.core.verdict import Difference
from tracetwin.engine.answering import Mode, respond
from tracetwin.engine.credentials import with_recorded_credentials
from tracetwin.gate.compare import compare
from tracetwin.gate.generated import Generated
from tracetwin.twin.model import Model
from tracetwin.values import pointers

Result = Literal["agrees", "differs", "refused", "knock-on"]

_ANY_TYPE = ""
# These are digests and clocks of a whole answer. If that differs, its body says where.
_VALIDATORS = ("etag", "last-modified")


@dataclass(frozen=True)
class Step:
    exchange: Exchange
    answer: Answer  # the twin's
    result: Result  # a knock-on differs after the twin missed a write that the application made
    differences: tuple[Difference, ...] = ()


class _TimedMint(Mint):
    def __init__(self, exchange: Exchange) -> None:
        super().__init__(f"rehearsal {exchange.ordinal}")
        self._started = exchange.started

    def now(self, state: State) -> int:
        return max(self._started, state.clock + 1)


def rehearse(
    model: Model, exchanges: Iterable[Exchange], mode: Mode, ignored: Collection[str] = ()
) -> Iterator[Step]:
    """One step for each exchange that was answered. `ignored` names members that may differ."""
    state, generated = model.initial, Generated(model.schema)
    missed: set[str] = set()  # the types that are out of step with the application
    for exchange in exchanges:
        match = model.router.match(exchange.call)
        verdict = model.verdict_of[match[0].tool] if match else None
        call = with_recorded_credentials(model, match[0], exchange.call) if match else exchange.call
        type = verdict.type if verdict else None
        after, answer = respond(model, state, call, _TimedMint(exchange), mode)

        volatile = model.schema.types[type].volatile if type in model.schema.types else ()
        unsteady = {*_VALIDATORS, *ignored, *volatile}
        found = [] if answer.refusal else compare(exchange.answer, answer)
        steady = [each for each in found if unsteady.isdisjoint(_names_in(each.pointer))]
        state, differences = generated.adopt(state, after, call, steady)

        result: Result = "refused" if answer.refusal else "differs" if differences else "agrees"
        if result == "differs" and missed and (not type or not missed.isdisjoint({type, _ANY_TYPE})):
            result = "knock-on"
        writes = verdict.writes if verdict else call.method not in ("GET", "HEAD", "OPTIONS")
        if writes and exchange.answer.ok != answer.ok:
            missed |= _related(model, type)
        if exchange.answer.status:
            yield Step(exchange, answer, result, differences)


def _names_in(pointer: str) -> tuple[str, ...]:
    return pointers.steps(pointer) or (pointer.removeprefix("header "),)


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
