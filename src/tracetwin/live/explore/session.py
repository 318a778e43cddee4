"""The only way to the application. It keeps the limits, writes the HAR, and plays each call to the twin."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from tracetwin.core.messages import Answer, Call, Exchange
from tracetwin.core.route import Route
from tracetwin.gate.rehearsal import Step
from tracetwin.live.client import Client, Trip
from tracetwin.live.compare import Shadow
from tracetwin.live.explore.drafts import Draft, call_of
from tracetwin.live.explore.endpoints import Endpoint, is_accepted, observe
from tracetwin.live.explore.entities import Entity, Inventory, Key, Sighting
from tracetwin.live.explore.guide import Guide
from tracetwin.live.explore.limits import Limits
from tracetwin.live.explore.safety import DeclinedError, Ownership, named_by
from tracetwin.live.har import HarWriter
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

    @property
    def answer(self) -> Answer:
        return self.exchange.answer

    @property
    def accepted(self) -> bool:
        return is_accepted(self.exchange)

    @property
    def shown(self) -> list[Entity]:
        return [sighting.entity for sighting in self.sightings if sighting.is_outermost]

    @property
    def revealed(self) -> list[Entity]:
        return [sighting.entity for sighting in self.sightings if sighting.is_new]


Keep = Callable[[Result], bool]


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
        self._is_at_seed = self._follows_reset = True
        self.shadow.restart()

    def send(
        self,
        endpoint: Endpoint,
        draft: Draft,
        *,
        keep: Keep | None = None,
        restorable: bool = False,
    ) -> Result:
        """`keep` says whether a guess goes in the HAR. `restorable` is for a setting that is put back."""
        call = call_of(endpoint.route, draft)
        self._check(endpoint, draft, call, restorable)
        named = [
            entity
            for slot in endpoint.references
            for entity in named_by(self.inventory, endpoint, draft, slot)
            if entity
        ]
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
            raise DeclinedError("")
        if self.calls_left < 1:
            raise SpentError
        return self.client.send(call, retries=self.calls_left - 1).answer

    def _check(self, endpoint: Endpoint, draft: Draft, call: Call, restorable: bool) -> None:
        is_odd_path = any(value in ("", ".", "..") for value in draft["path"].values())
        if self.limits.excludes(call.method, call.path) or is_odd_path:
            raise DeclinedError("")
        if endpoint.reads:
            return
        if not self.limits.writes:
            raise DeclinedError("")
        if not self.limits.reset:
            self.ownership.check(self.inventory, endpoint, draft, restorable=restorable)

    def _take_in(self, result: Result) -> None:
        endpoint = result.endpoint
        if not result.accepted:
            return
        result.sightings = observe(self.inventory, endpoint, result.draft, result.answer)
        if result.sightings and isinstance(result.answer.body, dict | list):  # not only what was sent
            self.ownership.note(endpoint, result.draft, result.sightings)
        self.ownership.remember(result.sightings)
        for slot in endpoint.targets if endpoint.effect == "delete" else ():
            for entity in named_by(self.inventory, endpoint, result.draft, slot):
                if entity and self._is_deleted_by(endpoint, entity):
                    self.inventory.remove(entity.key)

    def _is_deleted_by(self, endpoint: Endpoint, entity: Entity) -> bool:
        """`DELETE /boards/7/cards` is aimed at a board, and leaves it there."""
        is_below = bool(endpoint.route.parameters) and not endpoint.ends_with_parameter
        return not is_below or endpoint.noun in self.guide.kinds.nouns[entity.key.kind]

    def _store(self, result: Result, trip: Trip) -> None:
        assert self._har, "a dry run sends nothing"
        ordinal = self._har.count
        scrubbed = self._har.add(
            trip.request, trip.response, trip.started, trip.ended, reset=self._follows_reset
        )
        self._follows_reset = False
        self.results.append(result)
        self.sequence.append(result)
        result.step = step = self.shadow.play(
            result.exchange, replace(scrubbed, ordinal=ordinal, started=trip.started, ended=trip.ended)
        )
        result.agrees = self.teaches or step.result == "agrees"
        either_wrote = result.accepted or is_accepted(replace(result.exchange, answer=step.answer))
        self.has_diverged |= not result.endpoint.reads and either_wrote and not result.agrees


def identity(call: Call) -> str:
    return f"{call} {call.headers} {'' if call.body is ABSENT else repr(call.body)}"
