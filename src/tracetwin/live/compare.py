"""How a twin's answers compare with the application's: those of a later recording, or live ones."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

from tracetwin.capture import scrub
from tracetwin.capture.scrubbing.credentials import UnscrubbedCapture, credentials_of
from tracetwin.capture.scrubbing.names import Secrecy, secrecy
from tracetwin.core.messages import Capture, Exchange
from tracetwin.core.verdict import Difference
from tracetwin.engine.answering import Mode
from tracetwin.gate.compare import first_unlike_element
from tracetwin.gate.rehearsal import Rehearsal, Result, Step, rehearse
from tracetwin.live.client import Client
from tracetwin.live.echoes import Echoes
from tracetwin.live.rerun import Rerun
from tracetwin.twin.model import Model
from tracetwin.twin.sources import relinked_exchange
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Blank, Json, JsonObject, as_text


@dataclass(frozen=True)
class Comparison:
    steps: Sequence[Step]
    unsteady: frozenset[str]  # the names of the members that may differ
    skipped: int = 0  # the calls that were not sent to a live application
    echoes: Echoes = field(default_factory=lambda: Echoes({}))

    @property
    def counts(self) -> dict[str, int]:
        counted = Counter(step.result for step in self.steps)
        return {result: counted[result] for result in get_args(Result)}

    def to_json(self) -> JsonObject:
        return {"counts": self.counts, "skipped": self.skipped, "calls": list(map(self._step, self.steps))}

    def describe(self, difference: Difference) -> JsonObject:
        """A side that has no value is left out. Of two lists, the lengths and where they part are given."""
        sides = {"application": difference.recorded, "twin": difference.served}
        place = {"pointer": self.echoes.hide(difference.pointer)}
        if all(isinstance(value, list) for value in sides.values()):
            first = first_unlike_element(difference, self._is_steady)
            lengths = {"lengths": {side: len(value) for side, value in sides.items()}}
            return place | lengths | ({} if first is difference else {"first": self.describe(first)})
        return place | {side: self._shown(v) for side, v in sides.items() if not isinstance(v, Blank)}

    def _step(self, step: Step) -> JsonObject:
        described: JsonObject = {
            "ordinal": step.exchange.ordinal,
            "call": self.echoes.hide(str(step.exchange.call)),
            "result": step.result,
            "source": step.answer.source,
        }
        if refusal := step.answer.refusal:
            described["refusal"] = {"code": refusal.code, "message": self.echoes.hide(refusal.message)}
        if step.differences:
            described["differences"] = list(map(self.describe, step.differences))
        return described

    def _is_steady(self, difference: Difference) -> bool:
        return self.unsteady.isdisjoint(pointers.steps(difference.pointer))

    def _shown(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {self.echoes.hide(name): self._shown(member) for name, member in value.items()}
        if isinstance(value, list):
            return list(map(self._shown, value))
        if value is UNKNOWN:
            return "(a secret)"
        hidden = self.echoes.hide(as_text(value))
        return value if hidden == as_text(value) else hidden


def compare_with_capture(model: Model, later: Capture, mode: Mode, ignored: Collection[str]) -> Comparison:
    [scrubbed] = scrub([later])
    exchanges = (
        relinked_exchange(_without_secrets(raw, safe), later.origin, model.origin)
        for raw, safe in zip(later.exchanges, scrubbed.exchanges, strict=True)
    )
    volatile = (cell for type in model.schema.types.values() for cell in type.volatile)
    return Comparison(list(rehearse(model, exchanges, mode, ignored)), frozenset({*ignored, *volatile}))


class Shadow:
    """A twin that is played each live exchange as it happens."""

    def __init__(self, model: Model, mode: Mode, origin: str) -> None:
        self.model, self._mode = model, mode
        self._origin = origin
        self._rehearsal = Rehearsal(model, mode)

    def restart(self) -> None:
        self._rehearsal = Rehearsal(self.model, self._mode, exact_counters=True)

    def play(self, raw: Exchange, scrubbed: Exchange) -> Step:
        exchange = relinked_exchange(_without_secrets(raw, scrubbed), self._origin, self.model.origin)
        return self._rehearsal.play(exchange)


def compare_with_application(
    model: Model,
    script: Sequence[Exchange],
    client: Client,
    mode: Mode,
    ignored: Collection[str],
    *,
    writes: bool,
) -> Comparison:
    rerun = Rerun(model, client, writes=writes)
    headers = [{"name": name, "value": value} for name, value in client.headers.items()]
    credentials = tuple(credentials_of({"request": {"headers": headers}}))
    live = UnscrubbedCapture(client.origin.url, tuple(rerun.play(script)), credentials=credentials)
    return replace(
        compare_with_capture(model, live, mode, ignored), skipped=rerun.skipped, echoes=client.echoes
    )


def _without_secrets(raw: Exchange, safe: Exchange) -> Exchange:
    """The twin holds other stand-ins for the same secrets, so those places are not compared."""
    body = safe.answer.body
    for pointer, value in list(pointers.leaves(body)):
        # `record` has already put stand-ins in what it wrote.
        named_secret = secrecy(pointers.last_name(pointer)) >= Secrecy.TOKEN
        if isinstance(value, str) and (named_secret or value != pointers.get(raw.answer.body, pointer)):
            body = pointers.put(body, pointer, UNKNOWN)
    return replace(safe, answer=replace(safe.answer, body=body))
