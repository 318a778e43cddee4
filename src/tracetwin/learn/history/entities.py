"""An entity as a capture shows it: when it was read, copied, written and found missing."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from tracetwin.core.messages import Exchange
from tracetwin.learn.lexicon import NEARBY, NOT_FOUND
from tracetwin.learn.structure.variants import Resource, Variant, is_null
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, Json, JsonObject


@dataclass(eq=False)
class Occurrence:
    """An entity in one answer."""

    exchange: Exchange
    variant: Variant
    members: JsonObject
    position: int = 0  # in its list

    @property
    def ordinal(self) -> int:
        return self.exchange.ordinal


@dataclass(eq=False)
class Write:
    exchange: Exchange
    variant: Variant
    kind: str  # "create", "update" or "delete"
    body: Json
    element: Json = ABSENT  # its id, in an array of them
    position: int = 0
    patch_at: str | None = None  # where the call holds a JSON Patch, which amounts to the body

    @property
    def ordinal(self) -> int:
        return self.exchange.ordinal


@dataclass(eq=False)
class Entity:
    resource: Resource
    capture: int
    named: dict[str, str] = field(default_factory=dict)  # by pointer, the latest values of its addresses
    occurrences: list[Occurrence] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    absences: list[Exchange] = field(default_factory=list)
    # By exchange, the cells that an answer about something else showed.
    copies: dict[int, JsonObject] = field(default_factory=dict)
    # The reads of a facet that it lacked.
    lacking: list[tuple[Exchange, Variant]] = field(default_factory=list)
    key: int = -1

    @property
    def lasting_id(self) -> str | None:
        return self.named.get(pointers.child("", self.resource.lasting_id))

    @property
    def created_by(self) -> int | None:
        return self.writes[0].ordinal if self.writes and self.writes[0].kind == "create" else None

    @property
    def deleted(self) -> bool:
        return bool(self.writes) and self.writes[-1].kind == "delete"

    @property
    def ends_absent(self) -> bool:
        last_seen = self.occurrences[-1].ordinal if self.occurrences else -1
        return bool(self.absences) and self.absences[-1].ordinal > last_seen

    @property
    def is_gone(self) -> bool:
        return self.deleted or self.ends_absent

    def settled_occurrences(self) -> Iterator[Occurrence]:
        """Those during which no other write to it ran."""
        for shown in self.occurrences:
            place = self.writes_until(shown.ordinal)
            nearby = () if shown.variant.writes else self.writes[max(0, place - NEARBY) : place + NEARBY]
            if not any(overlap(shown.exchange, write.exchange) for write in nearby):
                yield shown

    def latest(self, name: str) -> Json:
        """A field as it was last shown, or as a write since then sent it."""
        shown = next((shown for shown in reversed(self.occurrences) if name in shown.members), None)
        since = self.writes[self.writes_until(shown.ordinal) if shown else 0 :]
        sent = [write.body[name] for write in since if isinstance(write.body, dict) and name in write.body]
        return sent[-1] if sent else shown.members[name] if shown else ABSENT

    def exists_after(self, ordinal: int) -> bool:
        return (self.created_by or 0) <= ordinal and not (self.deleted and self.writes[-1].ordinal <= ordinal)

    def around(self, ordinal: int) -> list[Occurrence]:
        """Its occurrences just before and just after an exchange."""
        place = bisect_right(self.occurrences, ordinal, key=lambda occurrence: occurrence.ordinal)
        return self.occurrences[max(0, place - 2) : place + 2]

    def writes_until(self, ordinal: int) -> int:
        """How many of its writes came before an exchange, or were that exchange."""
        return bisect_right(self.writes, ordinal, key=lambda write: write.ordinal)

    def is_written_between(self, first: int, last: int) -> bool:
        """After one exchange, and up to another."""
        return self.writes_until(first) != self.writes_until(last)


def is_absence(exchange: Exchange) -> bool:
    """Whether an answer may say that the entity is not there. A 400 that rejects a body does not."""
    status = exchange.answer.status
    if status == 400:
        return exchange.call.body is ABSENT or bool(NOT_FOUND.search(str(exchange.answer.body)))
    return (
        is_null(exchange.answer.body) or not exchange.succeeded
        if status == 200
        else status in (403, 404, 410)
    )


def lists_of(entities: list[Entity]) -> dict[int, list[Entity]]:
    """By ordinal, what each read of a list showed of these entities, in its order."""
    shown = [
        (occurrence.ordinal, occurrence.position, entity)
        for entity in entities
        for occurrence in entity.occurrences
        if occurrence.variant.many and not occurrence.variant.writes
    ]
    lists: dict[int, list[Entity]] = {}
    for ordinal, _, entity in sorted(shown, key=lambda found: found[:2]):
        lists.setdefault(ordinal, []).append(entity)
    return lists


def overlap(one: Exchange, other: Exchange) -> bool:
    return one.started < other.ended and other.started < one.ended
