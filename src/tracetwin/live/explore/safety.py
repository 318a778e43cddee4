"""What may be written to an instance that cannot be reset: only what the explorer made itself."""

import re
from collections.abc import Iterator, Sequence

from tracetwin.core.messages import Call
from tracetwin.live.explore.drafts import Draft, call_of, slots_of, starred
from tracetwin.live.explore.endpoints import Endpoint, all_named_by, named_by
from tracetwin.live.explore.entities import Entity, Inventory, Key, Sighting
from tracetwin.live.explore.guide import Guide
from tracetwin.live.explore.limits import Limits
from tracetwin.live.explore.names import ID_NAMES, is_opaque, noun_at, noun_in, squashed
from tracetwin.routes import parameters_of
from tracetwin.values import pointers
from tracetwin.values.data import as_text, is_scalar

_MARK = re.compile(r"tt\d", re.IGNORECASE)  # in each text that the explorer makes up


class DeclinedError(Exception):
    """A call may not be sent. The message says which and why, or is empty if the user asked for that."""

    def __init__(self, message: str = "", unless_reached: Endpoint | None = None) -> None:
        """With `unless_reached`, the message is of no interest once another call to that route succeeds."""
        super().__init__(message)
        self.unless_reached = unless_reached


def not_its_own(endpoint: Endpoint) -> DeclinedError:
    return DeclinedError(f"{endpoint.line}, which could change what the explorer did not make.", endpoint)


class Ownership:
    def __init__(self, guide: Guide, limits: Limits) -> None:
        self._guide, self._limits = guide, limits
        self.made: dict[Key, None] = {}  # the oldest first
        self.doubtful: list[str] = []  # what a write may have left, and cannot be told from an old entity
        self.stuck: set[Key] = set()  # what it could not delete
        self.truly_deleted: set[str] = set()  # the kinds that a read no longer showed after a delete
        self._parts: set[Key] = set()  # what came into being below or for something that it made
        self._overwriting: set[str] = set()  # the kinds whose creates were seen to change an old entity
        self._texts: set[str] = set()  # of every answer so far

    def owns(self, key: Key) -> bool:
        return key in self.made or key in self._parts

    def check(
        self, inventory: Inventory, endpoint: Endpoint, draft: Draft, *, restorable: bool = False
    ) -> None:
        """Raises DeclinedError unless the write leaves all that was there as it was."""
        if endpoint.effect == "create":
            self._check_create(inventory, endpoint, draft)
        elif not (endpoint.effect == "setting" and restorable):
            aimed = [e for slot in endpoint.targets for e in named_by(inventory, endpoint, draft, slot)]
            # An element of a bulk write that names nothing may be taken to mean anything.
            lists = {slot.partition("/*")[0] for slot in endpoint.targets if "/*" in slot}
            elements = sum(len(found) for at in lists if isinstance(found := pointers.get(draft, at), list))
            if len(aimed) < max(1, elements) or not all(entity and self.owns(entity.key) for entity in aimed):
                raise not_its_own(endpoint)
        for slot, value in slots_of(endpoint.route, draft):
            reference = endpoint.references.get(starred(slot))
            for entity in inventory.with_id(as_text(value)):
                is_meant = noun_at(slot) in inventory.kinds.nouns[entity.key.kind]
                is_meant |= reference is not None and reference.kind == entity.key.kind
                if (
                    is_meant
                    and not self.owns(entity.key)
                    and self.would_move(endpoint, starred(slot), entity)
                ):
                    raise DeclinedError

    def would_move(self, endpoint: Endpoint, slot: str, entity: Entity) -> bool:
        """A list such as an author's `books` may be only the other side of each book's reference."""
        return slot.endswith(("/*", "/*/id")) and any(
            noun_in(name) == endpoint.kind for name in entity.fields
        )

    def note(
        self, inventory: Inventory, endpoint: Endpoint, draft: Draft, sightings: Sequence[Sighting]
    ) -> None:
        """Take in an accepted call. A new entity is its own if it holds a new text that a create sent.

        So is one that refers to an own entity: by its id, or by a copy of one that the call named.
        """
        sent = self.new_texts(endpoint, draft) if endpoint.effect == "create" else set()
        named = {entity.key for entity in all_named_by(inventory, endpoint, draft)}
        for entity, _, is_new, is_outermost, _ in sightings:
            if not is_new:
                continue
            embedded = inventory.held.get(entity.key, entity).refers_to if is_outermost else frozenset()
            if is_outermost and holds_one_of(entity, sent):
                self.made[entity.key] = None
            elif any(map(self.owns, entity.refers_to | (embedded & named))):
                self._parts.add(entity.key)

    def new_texts(self, endpoint: Endpoint, draft: Draft) -> set[str]:
        texts = (value for _, value in slots_of(endpoint.route, draft) if isinstance(value, str))
        return {text.strip().casefold() for text in texts if _MARK.search(text)} - self._texts

    def remember(self, sightings: Sequence[Sighting]) -> None:
        for sighting in sightings:
            if not self.owns(sighting.entity.key):
                self._texts.update(_texts_of(sighting.entity))

    def note_overwrite(self, endpoint: Endpoint, entity: Entity) -> None:
        self._overwriting.add(endpoint.kind)
        self.doubtful.append(f"changes to {describe(entity.key)}, which a create wrote over")

    def note_doubt(self, endpoint: Endpoint, revealed: Sequence[Entity]) -> None:
        what = (
            f"{describe(revealed[0].key)}, if {endpoint.line} made it"
            if revealed
            else f"whatever {endpoint.line} made"
        )
        self.doubtful.append(f"perhaps {what}")

    def _check_create(self, inventory: Inventory, endpoint: Endpoint, draft: Draft) -> None:
        if endpoint.kind in self._overwriting:
            raise DeclinedError(f"More of {endpoint.line}, which wrote over an entity that was there.")
        if any(self._limits.excludes(call.method, call.path) for call in self._deletes(endpoint, draft)):
            raise DeclinedError(f"{endpoint.line}, since what it makes may not be deleted.")
        taken = {entity.key.id for entity in inventory.of(endpoint.kind) if not self.owns(entity.key)}
        last = [f"/path/{name}" for name in endpoint.route.parameters[-1:]]
        for slot, value in slots_of(endpoint.route, draft):
            is_item = slot in last and endpoint.ends_with_parameter
            is_id = squashed(pointers.last_name(slot)) in (*ID_NAMES, "name", "key", f"{endpoint.kind}id")
            is_own_id = is_id and slot.startswith("/body") and noun_at(slot) in ("", "name", endpoint.kind)
            if (is_item or is_own_id) and is_scalar(value) and as_text(value).strip() in taken:
                raise DeclinedError
            is_chosen = is_item or (is_own_id and squashed(pointers.last_name(slot)) not in ("name", "key"))
            if is_chosen and isinstance(value, str) and not (_MARK.search(value) or is_opaque(value)):
                raise DeclinedError  # it may be the name of something that no list shows

    def _deletes(self, create: Endpoint, draft: Draft) -> Iterator[Call]:
        """How what a create makes would be deleted, by the recording and by convention."""
        yield Call("DELETE", f"{call_of(create.route, draft).path.rstrip('/')}/1")
        for endpoint in self._guide.usable("delete"):
            if endpoint.kind == create.kind:
                values = [*draft["path"].values(), *"1" * len(endpoint.route.parameters)]
                path = dict(zip(parameters_of(endpoint.route.template), values, strict=False))
                yield call_of(endpoint.route, {"path": path, "query": {}, "headers": {}})


def holds_one_of(entity: Entity, texts: set[str]) -> bool:
    return not texts.isdisjoint(_texts_of(entity))


def describe(key: Key) -> str:
    return f"{key.kind} {'/'.join([*key.scope, key.id])}"


def _texts_of(entity: Entity) -> Iterator[str]:
    values = [entity.id, *entity.fields.values()]
    return (value.strip().casefold() for value in values if isinstance(value, str))
