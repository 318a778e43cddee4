"""Random sequences that follow the state: mostly ordinary calls, each about what the last ones touched."""

from contextlib import suppress
from functools import partial

from tracetwin.live.explore.binding import Cast
from tracetwin.live.explore.drafts import Draft, put, starred
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Entity, Key
from tracetwin.live.explore.safety import DeclinedError
from tracetwin.live.explore.session import Result
from tracetwin.live.explore.trials import Trials
from tracetwin.live.explore.unsent import unsent_members
from tracetwin.live.explore.variations import AWKWARD, ORDINARY, Change, Variations
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, is_scalar

_READS = 0.3  # the share of steps; each accepted write is read back besides
_ODD = 0.2  # the share of calls with one missing, faulty or awkward value
_ANY_STATE = 0.2  # the share of calls whose entities need not suit them
_FOLLOWING = 0.7  # the share of calls that stay with the last entities
_UNSENT = 0.25


class Walker:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._binder, self._session = trials, trials.binder, trials.session
        self._random = trials.binder.random

    def step(self, weights: dict[Endpoint, float] | None = None) -> None:
        example = self._choose(weights or {})
        if example is None:
            return
        with suppress(DeclinedError):
            writer = self._trials.writer
            draft = self._varied(example, writer.draft(example, self._cast(example)), is_ordinary=False)
            result = writer.send(example, draft)
            if result.accepted and not example.endpoint.reads:
                self._read_back(result)

    def ordinary_call(self, endpoint: Endpoint) -> None:
        """One with other entities and other values throughout, and no fault. A formula takes several."""
        example = self._random.choice(endpoint.examples)
        vary = partial(self._varied, example, is_ordinary=True)
        self._trials.send(example, self._cast(example), vary, closely=True)

    def _choose(self, weights: dict[Endpoint, float]) -> Example | None:
        usable = [endpoint for endpoint in self._session.guide.usable() if self._may_send(endpoint)]
        reads = self._random.random() < _READS
        endpoints = [endpoint for endpoint in usable if endpoint.reads == reads] or usable
        if not endpoints:
            return None
        recent = self._recent()

        def weight(endpoint: Endpoint) -> float:
            """A write that suits the state of a recent entity moves its story on."""
            named = endpoint.plainest.named.values()
            suits = any(e.key.kind == n.key.kind and e.state == n.state for e in recent for n in named)
            breadth = 3 if endpoint.is_list or endpoint.effect == "create" else 1
            return weights.get(endpoint, 1) * breadth * (3 if suits else 1)

        [endpoint] = self._random.choices(endpoints, list(map(weight, endpoints)))
        return self._random.choice(endpoint.examples)

    def _may_send(self, endpoint: Endpoint) -> bool:
        limits = self._session.limits
        return endpoint.reads or bool(limits.reset) or (limits.writes and endpoint.effect != "setting")

    def _recent(self) -> list[Entity]:
        held = self._session.inventory.held
        keys = [
            entity.key for write in self._session.writes[-2:] for entity in (*write.revealed, *write.named)
        ]
        return [held[key] for key in dict.fromkeys(keys) if key in held]

    def _cast(self, example: Example) -> Cast:
        cast: dict[Key, Key] = {}
        recent = {entity.key for entity in self._recent()}
        is_choosy = not example.endpoint.reads and self._random.random() > _ANY_STATE
        for slot in example.subject_first:
            if slot.startswith("/path/") and slot != example.subject:
                continue  # the path above the subject follows from it
            recorded = example.named[slot]
            found = self._binder.candidates(example, slot, cast) if recorded.key not in cast else []
            if is_choosy:
                found = [entity for entity in found if entity.state == recorded.state] or found
                found = [entity for entity in found if entity.key.scope == recorded.key.scope] or found
            if self._random.random() < _FOLLOWING:
                found = [entity for entity in found if entity.key in recent] or found
            if found:
                cast[recorded.key] = self._random.choice(found).key
        return cast

    def _varied(self, example: Example, draft: Draft, *, is_ordinary: bool) -> Draft:
        endpoint, random = example.endpoint, self._random
        variations = Variations(self._session.guide, self._session.inventory)
        slots = list(example.slots)
        # Members of other examples make calls with several filters, or with more of an entity.
        others = [
            (slot, value)
            for other in endpoint.examples
            for slot, value in other.slots.items()
            if _is_optional(other, slot, value)
        ]
        if not is_ordinary:
            unsent = unsent_members(variations, endpoint)
            others += [(slot, value) for slot, value, rank in unsent if rank < AWKWARD - 1]
        if others and random.random() < (2 * _UNSENT if endpoint.is_list else _UNSENT):
            slot, value = random.choice(others)
            if pointers.get(draft, slot) is ABSENT and "*" not in starred(slot):
                draft, slots = put(draft, slot, value), [*slots, slot]

        def changes(slot: str) -> list[Change]:
            value = pointers.get(draft, slot)
            return [] if value is ABSENT else variations.of(example, slot, value)

        for slot in slots:
            ordinary = [
                change for change in changes(slot) if change.rank == ORDINARY and is_scalar(change.value)
            ]
            if ordinary and random.random() < (0.7 if endpoint.reads else 0.4):
                draft = random.choice(ordinary).applied(draft)
        is_odd = random.random() < _ODD and not is_ordinary
        odd = [
            change
            for slot in slots
            if is_odd
            for change in changes(slot)
            if ORDINARY < change.rank <= AWKWARD
        ]
        if odd:
            [change] = random.choices(odd, [1 / change.rank**2 for change in odd])
            draft = change.applied(draft)
        return draft

    def _read_back(self, write: Result) -> None:
        reads = self._trials.read_back.related_reads(write)
        if reads and self._random.random() < 0.6:
            self._trials.reader.about(*self._random.choice(reads))
        if self._random.random() < 0.25:
            self._trials.reader.list_around(write.endpoint, write.draft)
        elif not write.shown:
            self._trials.read_back.after(write)


def _is_optional(example: Example, slot: str, value: object) -> bool:
    return (
        is_scalar(value) and not slot.startswith("/path/") and starred(slot) not in example.endpoint.targets
    )
