"""Sending a recorded call to a live application: its ids and revisions become those of live entities."""

from collections.abc import Iterable
from contextlib import suppress
from random import Random

from tracetwin.live.explore.drafts import Draft, put, starred
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import ID, Entity, Key, Sighting
from tracetwin.live.explore.inventing import Inventor
from tracetwin.live.explore.names import STATE_NAMES, is_opaque, is_revision, squashed
from tracetwin.live.explore.safety import DeclinedError, holds_one_of
from tracetwin.live.explore.session import Keep, Result, Session
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import Json, as_text, is_integer, is_scalar
from tracetwin.values.text import words

Cast = dict[Key, Key]  # which live entity stands for each recorded one

_LONGEST_HISTORY = 16  # calls, to bring one entity to its recorded state
_DEEPEST_HISTORY = 4  # entities that are made in order to make another


class Binder:
    def __init__(self, session: Session, random: Random) -> None:
        self.session, self.random = session, random
        self.inventor = Inventor(random, marks=not session.limits.reset)
        self._tokens: dict[str, Json] = {}  # what the live application gave where the recording has a token
        self._depth = 0

    def draft(self, example: Example, cast: Cast, *, fresh: bool = True) -> Draft:
        """The example's call for the cast, which is completed, if need be by making entities."""
        for slot in example.named:
            if cast.get(example.named[slot].key) not in self.session.inventory.held:
                self._cast(example, slot, cast)
        draft = self.with_new_texts(example, example.draft) if fresh else example.draft
        for slot, value in example.slots.items():
            if isinstance(value, str) and value in self._tokens and slot not in example.named:
                draft = put(draft, slot, self._tokens[value])
        for slot, recorded in example.named.items():
            if not (live := self.session.inventory.held.get(cast[recorded.key])):
                raise DeclinedError("")
            draft = naming(example.endpoint, draft, slot, live)
            if slot == example.subject and example.endpoint.effect == "change" and example.exchange:
                draft = _moved_alike(example, draft, recorded, live)
        return draft

    def with_new_texts(self, example: Example, draft: Draft) -> Draft:
        new: dict[str, str] = {}  # a text that stands twice, as in a path and a body, stays one text
        for slot, text in example.slots.items() if not example.endpoint.reads else ():
            if slot in example.made_up and not is_revision(name := pointers.last_name(slot)):
                name = "id" if slot.startswith("/path/") else name
                if new.get(text, text) == text:
                    new[text] = self.inventor.like(text, name)
                draft = put(draft, slot, new[text])
        return draft

    def play(self, example: Example, cast: Cast, *, fresh: bool = True) -> Result:
        """Send an example, and cast what it reveals. After a rejection it goes back to the recorded texts."""
        draft = self.draft(example, cast, fresh=fresh)
        result = self.send(example, draft)
        plain = self.draft(example, cast, fresh=False) if fresh and not result.accepted else draft
        if plain != draft:
            for slot in example.made_up if not self.session.limits.reset else ():
                if slot.startswith("/path/") or self.inventor.is_naming(pointers.last_name(slot)):
                    plain = put(plain, slot, pointers.get(draft, slot))
            result = self.send(example, plain) if plain != draft else result
        if result.accepted:
            self._align(example, result, cast)
        return result

    def send(self, example: Example, draft: Draft, keep: Keep | None = None) -> Result:
        endpoint, session = example.endpoint, self.session
        if endpoint.reads:
            return session.send(endpoint, draft, keep=keep)
        draft = self._with_revisions(example, draft)
        if endpoint.effect == "create" and not session.limits.reset:
            return self._create(endpoint, draft, keep=keep)
        return session.send(endpoint, draft, keep=keep)

    def delete(self, entity: Entity) -> None:
        """By the plainest known or guessed route. A read checks the first of each kind."""
        session = self.session
        deletes = [e for e in session.guide.endpoints if e.effect == "delete" and e.kind == entity.key.kind]
        examples = [example for endpoint in deletes for example in endpoint.examples if example.subject]
        example = min(examples, key=lambda example: len(example.slots), default=None)
        if example and self.send(example, self.about(example, entity)).accepted:
            example.endpoint.is_confirmed = True
            if entity.key.kind not in session.ownership.truly_deleted:
                self.read_item(entity)
                if entity.key not in session.inventory.held:
                    session.ownership.truly_deleted.add(entity.key.kind)

    def read_item(self, entity: Entity) -> Result | None:
        example = next(iter(self.reads_about(entity.key.kind, lists=False)), None)
        return self.read_about(example, entity) if example else None

    def read_list(self, kind: str, path_values: Iterable[Json]) -> Result | None:
        """The plainest list of a kind, below the given path."""
        values = list(path_values)
        lists = [
            endpoint
            for endpoint in self.session.guide.usable("read")
            if endpoint.is_list and endpoint.kind == kind and len(endpoint.route.parameters) <= len(values)
        ]
        if not lists:
            return None
        endpoint = min(lists, key=lambda listing: (len(listing.plainest.slots), listing.noun != kind))
        path = dict(zip(endpoint.route.parameters, values, strict=False))
        with suppress(DeclinedError):
            return self.session.send(endpoint, endpoint.plainest.draft | {"path": path})
        return None

    def read_list_of(self, write: Endpoint, draft: Draft) -> Result | None:
        """The list that a write's entity is in, as far as the write's own path leads to it."""
        values = list(draft["path"].values())
        return self.read_list(write.kind, values[:-1] if write.ends_with_parameter else values)

    def reads_about(self, kind: str, *, lists: bool) -> list[Example]:
        """For each way to read an entity of a kind, or else what belongs to one, its plainest example."""
        found: dict[tuple[Endpoint, str], Example] = {}
        for endpoint in self.session.guide.usable("read"):
            for example in sorted(endpoint.examples, key=lambda example: len(example.slots)):
                slot = example.subject
                others = [
                    other for other in example.named if other != slot and not other.startswith("/path/")
                ]
                is_item = endpoint.kind == kind and not endpoint.is_list
                if slot and example.named[slot].key.kind == kind and is_item != lists and not others:
                    found.setdefault((endpoint, slot), example)
        return list(found.values())

    def read_about(self, example: Example, entity: Entity) -> Result | None:
        with suppress(DeclinedError):
            return self.session.send(example.endpoint, self.about(example, entity))
        return None

    def about(self, example: Example, entity: Entity, slot: str | None = None) -> Draft:
        """The example's call with this entity as its subject, or at another slot."""
        slot = slot or example.subject
        assert slot
        cast = {example.named[slot].key: entity.key}
        is_there = entity.key in self.session.inventory.held
        self.session.inventory.held.setdefault(entity.key, entity)  # one that was deleted can be named too
        try:
            return naming(example.endpoint, self.draft(example, cast), slot, entity)
        finally:
            if not is_there:
                self.session.inventory.held.pop(entity.key, None)

    def alike(self, example: Example, slot: str, cast: Cast) -> list[Entity]:
        """The live entities that could take a recorded one's part, the likeliest first."""
        session, recorded = self.session, example.named[slot]
        must_own = not example.endpoint.reads and not session.limits.reset
        partners = [
            (session.inventory.held[cast[other.key]], other)
            for other in example.named.values()
            if cast.get(other.key) in session.inventory.held and other.key != recorded.key
        ]

        def fits(entity: Entity) -> bool:
            is_changed = starred(slot) in example.endpoint.targets
            is_changed |= session.ownership.would_move(example.endpoint, starred(slot), entity)
            if must_own and is_changed and not session.may_write(entity.key):
                return False
            return all(
                entity.key != live.key and _go_together(entity, live, recorded, old) for live, old in partners
            )

        def likeness(entity: Entity) -> tuple[bool, bool, float]:
            flags = [name for name, value in recorded.fields.items() if isinstance(value, bool)]
            same = sum(entity.fields.get(name) == recorded.fields[name] for name in flags)
            return (
                entity.state == recorded.state,
                entity.key.scope == recorded.key.scope,
                same + self.random.random() * 1.3,
            )

        return sorted(filter(fits, session.inventory.of(recorded.key.kind)), key=likeness, reverse=True)

    def make(self, example: Example, slot: str, cast: Cast) -> None:
        """Make an entity for a slot, by the recorded calls that led to the one that stood there."""
        recorded, guide = example.named[slot], self.session.guide
        if self._depth >= _DEEPEST_HISTORY or not self.session.limits.writes:
            return
        end = guide.examples.index(example) if example.exchange else 0
        history = [
            earlier
            for earlier in guide.examples[:end]
            if earlier.concerns(recorded.key)
            and earlier.endpoint.effect != "delete"
            and (earlier.revealed or _may_move_on(earlier))
        ]
        self._depth += 1
        try:
            cast.pop(recorded.key, None)
            if recorded.key not in guide.created:
                self._make_one_like(recorded, cast)
                history = [earlier for earlier in history if not earlier.endpoint.reads]
            for earlier in history[:_LONGEST_HISTORY]:
                with suppress(DeclinedError):
                    if recorded.key in cast or any(made.key == recorded.key for made in earlier.revealed):
                        self.play(earlier, cast)
        finally:
            self._depth -= 1

    def _make_one_like(self, recorded: Entity, cast: Cast) -> None:
        creates = [
            example
            for endpoint in self.session.guide.usable("create", "change")
            for example in endpoint.examples
            if _makes(example, recorded.key.kind)
        ]
        creates.sort(key=lambda example: not any(e.key.scope == recorded.key.scope for e in example.revealed))
        for example in creates[:2]:
            with suppress(DeclinedError):
                made = self.play(example, {}).revealed
                if entity := next((entity for entity in made if entity.key.kind == recorded.key.kind), None):
                    cast[recorded.key] = entity.key
                    return

    def _cast(self, example: Example, slot: str, cast: Cast) -> None:
        recorded = example.named[slot]
        candidates = self.alike(example, slot, cast)
        in_state = [entity for entity in candidates if entity.state == recorded.state or not recorded.state]
        if example.endpoint.reads:
            in_state = candidates
        same = [entity for entity in in_state if entity.key == recorded.key]
        if not in_state and not example.endpoint.reads:
            self.make(example, slot, cast)
            if cast.get(recorded.key) in self.session.inventory.held:
                return
        chosen = (same if recorded.key not in self.session.guide.created else []) or in_state or candidates
        if not chosen:
            raise DeclinedError(
                "" if example.endpoint.reads else f"{example.endpoint.line}, {self._lack(recorded)}"
            )
        cast[recorded.key] = chosen[0].key

    def _lack(self, recorded: Entity) -> str:
        if self.session.inventory.of(recorded.key.kind) and not self.session.limits.reset:
            return "which could change what the explorer did not make."
        return f"for want of a {recorded.key.kind}."

    def _align(self, example: Example, result: Result, cast: Cast) -> None:
        for kind in {entity.key.kind for entity in example.revealed}:
            recorded = [entity.key for entity in example.revealed if entity.key.kind == kind]
            live = [entity.key for entity in result.revealed if entity.key.kind == kind]
            if example.endpoint.reads:
                recorded = [key for key in recorded if key not in self.session.inventory.held]
                live = [s.entity.key for s in result.sightings if s.entity.key.kind == kind]
                live = [
                    key
                    for key in live
                    if key not in self.session.guide.inventory.held and key not in cast.values()
                ]
            cast.update(zip(recorded, live, strict=False))
        for at, value in pointers.leaves(example.exchange.answer.body) if example.exchange else ():
            is_row = example.endpoint.is_list and "*" in starred(at)
            if is_opaque(value) and not is_row and is_opaque(live := pointers.get(result.answer.body, at)):
                self._tokens[value] = live

    def _with_revisions(self, example: Example, draft: Draft) -> Draft:
        """A revision that the example sent becomes the current one, unless the draft has another."""
        sent = [*example.slots, *(pointers.child("/headers", name) for name in example.draft["headers"])]
        slots = [
            slot
            for slot in sent
            if is_revision(pointers.last_name(slot))
            and is_scalar(recorded := pointers.get(example.draft, slot))
            and recorded not in ("*", 0, "0")
            and (slot.count("/") <= 3 and (not slot.startswith("/headers") or "match" in slot))
            and pointers.get(draft, slot) in (recorded, self._tokens.get(as_text(recorded), recorded))
        ]
        current = self._current(example, draft) if slots else None
        for slot in slots if current and current.accepted else ():
            assert current
            found = [
                v for at, v in pointers.leaves(current.answer.body) if is_revision(pointers.last_name(at))
            ]
            if slot.startswith("/headers/") and "etag" in current.answer.headers:
                found = [current.answer.headers["etag"]]
            if found := [value for value in found if is_scalar(value)]:
                draft = put(draft, slot, found[0] if slot.startswith("/body") else as_text(found[0]))
        return draft

    def _current(self, example: Example, draft: Draft) -> Result | None:
        """A read of what a write is aimed at."""
        for endpoint in self.session.guide.usable("read"):
            is_same = (
                endpoint.route.template == example.endpoint.route.template and not endpoint.route.selector
            )
            if is_same and not (endpoint.is_list and example.named):
                with suppress(DeclinedError):
                    return self.session.send(endpoint, endpoint.plainest.draft | {"path": draft["path"]})
        slot = example.subject
        having = self.session.inventory.with_id(as_text(pointers.get(draft, slot))) if slot else []
        return self.read_item(having[0]) if having else None

    def _create(self, endpoint: Endpoint, draft: Draft, keep: Keep | None = None) -> Result:
        """Send a create, and find out which entity is its own, since only that may be changed or deleted."""
        session, ownership = self.session, self.session.ownership
        ownership.check(session.inventory, endpoint, draft, restorable=False)
        texts = ownership.new_texts(endpoint, draft)
        before = None if texts else self.read_list_of(endpoint, draft)
        known = {key for key in session.inventory.held if not (texts and ownership.owns(key))}
        result = session.send(endpoint, draft, keep=keep)
        if not result.accepted or any(entity.key in ownership.made for entity in result.shown):
            return result

        read = self.read_item(result.shown[0]) if result.shown and texts else None
        if not (read and read.accepted):
            read = self.read_list_of(endpoint, draft)
        shown = read.shown if read else []
        if texts:
            found = [entity for entity in shown if holds_one_of(entity, texts)]
        else:
            found = [entity for entity in shown if entity.key not in known] if before else []
            answered = {entity.key for entity in result.shown}
            found = [entity for entity in found if entity.key in answered or not answered]
        if len(found) == 1 and found[0].key not in known:
            ownership.made[found[0].key] = None
            result.sightings = result.sightings or [Sighting(found[0], "", True, True, True)]
        elif texts and (
            old := [e for e in [*found, *result.shown] if e.key in known and holds_one_of(e, texts)]
        ):
            ownership.note_overwrite(endpoint, old[0])
        else:
            ownership.note_doubt(endpoint, result.revealed)
        return result


def naming(endpoint: Endpoint, draft: Draft, slot: str, entity: Entity) -> Draft:
    """The draft with an entity at a slot, spelled as the value there is, and the path above it."""
    reference = endpoint.references.get(starred(slot))
    value = entity.value(reference.member if reference else ID)
    draft = put(draft, slot, as_text(value) if isinstance(pointers.get(draft, slot), str) else value)
    if slot.startswith("/path/"):
        above = endpoint.route.parameters[: endpoint.route.parameters.index(pointers.last_name(slot))]
        draft = draft | {"path": draft["path"] | dict(zip(above, entity.key.scope, strict=False))}
    return draft


def _moved_alike(example: Example, draft: Draft, recorded: Entity, live: Entity) -> Draft:
    """A date that the example moved by a day moves by a day, and a reading that it raised rises as much."""
    for slot, sent in example.slots.items():
        name = pointers.last_name(slot)
        akin = [member for member in recorded.fields if words(member)[:1] == words(name)[:1]]
        for member in sorted(akin, key=lambda member: member != name) if slot not in example.named else ():
            old, new = recorded.fields[member], live.fields.get(member)
            if (clock := read_clock(sent)) and (start := read_clock(old)) and (now := read_clock(new)):
                draft = put(draft, slot, clock[1].spell(clock[0] - start[0] + now[0]))
                break
            if is_integer(sent) and is_integer(old) and isinstance(new, int) and old < sent < new:
                draft = put(draft, slot, new + sent - old)
                break
    return draft


def _may_move_on(example: Example) -> bool:
    """Whether a call may change an entity's state, as a plain edit does not."""
    sets_state = any(squashed(pointers.last_name(slot)) in STATE_NAMES for slot in example.slots)
    links = any(starred(slot) not in example.endpoint.targets and "/body" in slot for slot in example.named)
    return not example.endpoint.reads and (sets_state or links or not example.endpoint.is_edit)


def _makes(example: Example, kind: str) -> bool:
    if example.endpoint.effect == "create" and example.endpoint.kind == kind:
        return True
    return any(entity.key.kind == kind for entity in example.revealed) and example.endpoint.kind != kind


def _go_together(entity: Entity, partner: Entity, recorded: Entity, recorded_partner: Entity) -> bool:
    """Whether two live entities belong together as two recorded ones did."""
    were_linked = recorded.is_linked_to(recorded_partner) and recorded.key.kind != recorded_partner.key.kind
    if were_linked and not entity.is_linked_to(partner):
        return False
    shared = min(len(recorded.key.scope), len(recorded_partner.key.scope))
    if recorded.key.scope[:shared] != recorded_partner.key.scope[:shared]:
        return True
    return entity.key.scope[:shared] == partner.key.scope[:shared]
