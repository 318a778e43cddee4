"""The only way to the application. It keeps the limits, writes the HAR, and plays each call to the twin."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from tracetwin.core.messages import Answer, Call, Exchange
from tracetwin.core.route import Route
from tracetwin.gate.rehearsal import Step
from tracetwin.live.client import Client, Trip
from tracetwin.live.compare import Shadow
from tracetwin.live.explore.batches import carried_by, is_batch
from tracetwin.live.explore.drafts import Draft, call_of
from tracetwin.live.explore.endpoints import (
    Endpoint,
    all_named_by,
    is_accepted,
    named_by,
    observe,
    parents_in,
)
from tracetwin.live.explore.entities import Entity, Inventory, Key, Sighting
from tracetwin.live.explore.guide import Guide
from tracetwin.live.explore.limits import Limits
from tracetwin.live.explore.names import ID_NAMES, noun_at
from tracetwin.live.explore.safety import DeclinedError, Ownership, not_its_own
from tracetwin.live.har import HarWriter
from tracetwin.values import pointers
from tracetwin.values.clocks import SECOND
from tracetwin.values.data import ABSENT

_CALLS_TO_TIDY_UP = 2  # for each entity: a delete, and a read that shows it gone


class SpentError(Exception):
    """No calls are left."""


@dataclass(eq=False)
class Result:
    endpoint: Endpoint
    draft: Draft
    exchange: Exchange
    named: list[Entity] = field(default_factory=list)  # as they were before the call
    sightings: list[Sighting] = field(default_factory=list)
    step: Step | None = None  # the twin's answer to it
    agrees: bool = True  # unless a twin that is being repaired answered otherwise
    earlier: tuple["Result", ...] = ()  # the accepted writes since the seed
    follows_reset: bool = False

    @property
    def answer(self) -> Answer:
        return self.exchange.answer

    @property
    def accepted(self) -> bool:
        return is_accepted(self.exchange)

    @property
    def subjects(self) -> list[Entity]:
        """What a write is about."""
        own_kind = [entity for entity in self.named if entity.key.kind == self.endpoint.kind]
        found = self.shown or (own_kind if self.endpoint.effect != "create" else []) or self.named[-1:]
        return list({entity.key: entity for entity in found}.values())

    @property
    def shown(self) -> list[Entity]:
        return [sighting.entity for sighting in self.sightings if sighting.is_outermost]

    @property
    def revealed(self) -> list[Entity]:
        return [sighting.entity for sighting in self.sightings if sighting.is_new]


Keep = Callable[[Result], bool]


def if_accepted(result: Result) -> bool:
    return result.accepted


class Session:
    def __init__(
        self,
        guide: Guide,
        client: Client,
        limits: Limits,
        shadow: Shadow,
        har: HarWriter | None = None,
        *,
        teaches: bool = False,
    ) -> None:
        """With `teaches`, the HAR is for the learner, which needs more reads and fewer idle guesses."""
        self.guide, self.client, self.limits, self.shadow = guide, client, limits, shadow
        self.teaches = teaches
        self.inventory = Inventory(guide.kinds)
        self.ownership = Ownership(guide, limits)
        self.results: list[Result] = []
        self.writes: list[Result] = []  # those accepted since the seed
        self.sequence: list[Result] = []  # since the seed
        self.has_diverged = False  # whether the twin's state may differ from the application's
        self.max_calls = limits.max_calls  # for now: a stage may lower it
        self.is_tidying = False
        self.disturbed: dict[Endpoint, Draft] = {}  # the settings to put back, each with the call that does
        self._har = har
        self._seed: list[Entity] = []
        self._stored: dict[str, Exchange] = {}
        self._current: dict[str, Result] = {}  # the learner's reads since the last write
        self._is_at_seed = not limits.reset
        self._follows_reset = False

    @property
    def calls_left(self) -> int:
        if self.is_tidying:
            return self.limits.max_calls - self.client.calls
        kept_back = (
            0
            if self.limits.reset
            else _CALLS_TO_TIDY_UP * (len(self.own) - len(self.ownership.stuck) + len(self.disturbed))
        )
        return min(self.max_calls, self.limits.max_calls - kept_back) - self.client.calls

    @property
    def own(self) -> list[Entity]:
        """What it made and has not deleted, the oldest first."""
        return [self.inventory.held[key] for key in self.ownership.made if key in self.inventory.held]

    def may_write(self, key: Key) -> bool:
        return bool(self.limits.reset) or self.ownership.owns(key)

    def may_name(self, endpoint: Endpoint, slot: str, entity: Entity) -> bool:
        """Whether a call may have the entity at a starred slot."""
        if endpoint.reads or self.may_write(entity.key):
            return True
        is_id = slot.startswith("/body") and pointers.last_name(slot) in ID_NAMES and not noun_at(slot)
        is_own_id = is_id and endpoint.effect == "create" and entity.key.kind == endpoint.kind
        return not (
            is_own_id or slot in endpoint.targets or self.ownership.would_move(endpoint, slot, entity)
        )

    def await_next_second(self) -> None:
        """Wait until a clock of whole seconds has moved since the last write."""
        if self.writes:
            next_second = (self.writes[-1].exchange.ended // SECOND + 1) * SECOND
            self.client.pause((next_second - time.time_ns()) / SECOND)

    def recall(self, seed_reads: Iterable[Exchange]) -> None:
        """Take reads of the seed that earlier runs stored, so that they cost no call."""
        self._stored = {identity(exchange.call): exchange for exchange in seed_reads}

    def restart(self) -> None:
        """Begin a sequence at the seed, if the instance can be put back."""
        if not self.limits.reset or self._is_at_seed:
            return
        self.client.reset(self.limits.reset)
        self.inventory = Inventory(self.guide.kinds, self._seed)
        self.writes, self.sequence, self.has_diverged = [], [], False
        self._current.clear()
        self._is_at_seed = self._follows_reset = True
        self.shadow.restart()

    def send(
        self,
        endpoint: Endpoint,
        draft: Draft,
        *,
        keep: Keep | None = None,
        restorable: bool = False,
        again: bool = False,
    ) -> Result:
        """`keep` says whether a guess goes in the HAR. `restorable` is for a setting that is put back.

        The learner is shown a read once between two writes, unless it is asked for `again`.
        """
        call = call_of(endpoint.route, draft)
        parts = self._permitted(endpoint, draft, call, restorable)
        if not endpoint.reads:
            self._current.clear()
        elif not again and (current := self._current.get(identity(call))):
            return current
        named = [entity for part in parts for entity in all_named_by(self.inventory, *part)]
        if endpoint.reads and self._is_at_seed and (stored := self._stored.get(identity(call))):
            result = Result(endpoint, draft, stored, named)
            self._take_in(result)
            return result

        needed = 1 + (_CALLS_TO_TIDY_UP + 2) * (endpoint.effect == "create" and not self.limits.reset)
        if self.calls_left < needed:
            raise SpentError
        if not endpoint.reads and self._is_at_seed:
            self._seed, self._is_at_seed = list(self.inventory.held.values()), False
        trip = self.client.send(call, retries=self.calls_left - needed)
        exchange = Exchange(len(self.results), call, trip.answer, trip.started, trip.ended)
        result = Result(endpoint, draft, exchange, named, earlier=tuple(self.writes))
        self._take_in(result)
        has_written = result.accepted and not endpoint.reads
        self.writes += [result] if has_written else []
        if has_written or keep is None or keep(result):
            self._store(result, trip)
        return result

    def send_aside(self, route: Route, draft: Draft) -> Answer:
        """Send a read that is neither stored nor compared."""
        call = call_of(route, draft)
        if self.limits.excludes(call.method, call.path):
            raise DeclinedError
        if self.calls_left < 1:
            raise SpentError
        return self.client.send(call, retries=self.calls_left - 1).answer

    def _permitted(
        self, endpoint: Endpoint, draft: Draft, call: Call, restorable: bool
    ) -> list[tuple[Endpoint, Draft]]:
        """The call, or those that it carries. Raises DeclinedError unless the limits allow each."""
        carried = list(carried_by(call).values())
        calls = [call, *(reading for readings in carried for reading in readings)]
        is_odd_path = any(value in ("", ".", "..") for value in draft["path"].values())
        if is_odd_path or any(self.limits.excludes(sent.method, sent.path) for sent in calls):
            raise DeclinedError
        if not (endpoint.reads or self.limits.writes):
            raise DeclinedError
        parts = [(endpoint, draft)]
        if is_batch(call) and endpoint.effect == "change":
            parts = [found for readings in carried if (found := self.guide.match_any(readings))]
            # What a create made inside a batch could not be told from what was there.
            is_known = len(parts) == len(carried) and all(part.effect != "create" for part, _ in parts)
            if not (is_known or self.limits.reset):
                raise not_its_own(endpoint)
        for part, part_draft in parts if not self.limits.reset else ():
            if not part.reads:
                self.ownership.check(self.inventory, part, part_draft, restorable=restorable)
        return parts

    def _take_in(self, result: Result) -> None:
        endpoint = result.endpoint
        if result.accepted:
            result.sightings = observe(self.inventory, endpoint, result.draft, result.answer)
            if result.sightings and isinstance(result.answer.body, dict | list):  # not only what was sent
                self.ownership.note(self.inventory, endpoint, result.draft, result.sightings)
            self.ownership.remember(result.sightings)
            for parent in parents_in(self.inventory, endpoint, result.draft):
                for entity in result.shown:
                    # A list below a path may show what is only linked to it, as an issue's labels are.
                    if endpoint.effect == "create" or len(entity.key.scope) >= len(endpoint.route.parameters):
                        self.inventory.link(entity.key, [parent.key])
        was_gone = result.answer.status in (404, 410) and endpoint.is_confirmed
        for slot in endpoint.targets if endpoint.effect == "delete" and (result.accepted or was_gone) else ():
            for target in named_by(self.inventory, endpoint, result.draft, slot):
                if target and self.guide.removes(endpoint, target.key.kind):
                    self.inventory.remove(target.key)

    def _store(self, result: Result, trip: Trip) -> None:
        assert self._har, "a dry run sends nothing"
        ordinal = self._har.count
        scrubbed = self._har.add(
            trip.request, trip.response, trip.started, trip.ended, reset=self._follows_reset
        )
        result.follows_reset, self._follows_reset = self._follows_reset, False
        self.results.append(result)
        self.sequence.append(result)
        if self.teaches and result.endpoint.reads and result.answer.status < 500:
            self._current[identity(result.exchange.call)] = result
        result.step = step = self.shadow.play(
            result.exchange, replace(scrubbed, ordinal=ordinal, started=trip.started, ended=trip.ended)
        )
        result.agrees = self.teaches or step.result == "agrees"
        either_wrote = result.accepted or is_accepted(replace(result.exchange, answer=step.answer))
        self.has_diverged |= not result.endpoint.reads and either_wrote and not result.agrees


def identity(call: Call) -> str:
    return f"{call} {call.headers} {'' if call.body is ABSENT else repr(call.body)}"
