"""One question to the application: an example on entities that suit it, perhaps changed, and read back."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from tracetwin.live.explore.binding import Binder, Cast
from tracetwin.live.explore.drafts import Draft, starred
from tracetwin.live.explore.endpoints import Endpoint, Example, signature
from tracetwin.live.explore.entities import Entity, Key
from tracetwin.live.explore.safety import DeclinedError
from tracetwin.live.explore.session import Keep, Result

Alter = Callable[[Draft], Draft]

_LIKE_FAILURES = 3
_MOST_ATTEMPTS = 6
_TRUSTED_AFTER = 3  # answers of a write that the read after them bore out
_RELATED_READS = 3
_REVIEWED = 8  # reads at the end of a sequence


class Question(NamedTuple):
    rank: float
    endpoint: Endpoint
    title: str
    ask: Callable[[], object]
    family: str = ""  # what it shares with questions about other members, such as "null"


class Trials:
    def __init__(self, binder: Binder) -> None:
        self.binder, self.session = binder, binder.session
        self.given_up: dict[Example, str] = {}  # with the last rejection
        self.acted_on: set[object] = set()
        self._worked: dict[Example, list[Cast]] = {}
        self._repeatable: set[Endpoint] = set()  # a second call for the same entities is accepted
        self._needs_history: set[Example] = set()  # no seeded entity would do as its subject
        self._reviewed = 0  # of the sequence
        self._looked_at: set[Endpoint] = set()
        self._unknown_route: set[str] = set()  # how guessed routes were rejected
        self._borne_out: Counter[Endpoint] = Counter()

    def establish(self, example: Example, keep: Keep | None = None) -> Result | None:
        """Find entities for which the example is accepted. Gives up after three like failures."""
        failures: Counter[str] = Counter()
        for attempt in range(_MOST_ATTEMPTS):
            cast = self._cast(example, tried=attempt)
            is_made = attempt in (1, 2) and example.exchange is not None and not example.endpoint.reads
            if is_made and example.subject:
                cast = {}
                self.binder.make(example, example.subject, cast)
            self._read_first(example, cast)
            if keep or example.endpoint.reads:
                result = self.binder.send(example, self.binder.draft(example, cast), keep=keep)
            else:
                result = self.binder.play(example, cast)
            if result.accepted:
                self.note(example, cast)
                if is_made and self.session.limits.reset:
                    self._needs_history.add(example)
                self.look(result, fully=True)
                return result
            failures[signature(result.answer)] += 1
            is_unknown = (
                result.answer.status in (404, 405, 501) or signature(result.answer) in self._unknown_route
            )
            is_hopeless = not example.named or (not example.exchange and is_unknown)
            if is_hopeless or max(failures.values()) >= _LIKE_FAILURES:
                break
        if not example.exchange:
            self._unknown_route.add(signature(result.answer))
        self.given_up[example] = signature(result.answer)
        return None

    def play(self, example: Example, cast: Cast) -> None:
        """The example as it was recorded, for the entities of a cast that earlier ones have filled."""
        self.binder.draft(example, cast)
        self._read_first(example, cast)
        result = self.binder.play(example, cast, fresh=not self.session.limits.reset)
        self.look(result, fully=True)

    def note(self, example: Example, cast: Cast) -> None:
        """Remember the entities for which an example was accepted."""
        self._worked.setdefault(example, []).append({e.key: cast[e.key] for e in example.named.values()})

    def repeat(self, example: Example) -> None:
        """The same call twice, which also tells whether each later one needs other entities."""
        cast = self._cast(example)
        draft = self.binder.draft(example, cast)
        first = self.binder.send(example, draft)
        if first.accepted:
            self.look(first)
            again = self.binder.send(example, self.binder.with_new_texts(example, draft))
            self.look(again)
            if again.accepted:
                self._repeatable.add(example.endpoint)

    def attempt(
        self, example: Example, alter: Alter, *, reread: bool = False, keep: Keep | None = None
    ) -> Result:
        """With `reread`, a write is read back even if its answers have proved true."""
        if example in self.given_up:
            raise DeclinedError("")
        cast = self._cast(example)
        draft = alter(self.binder.draft(example, cast))
        self._read_first(example, cast)
        result = self.binder.send(example, draft, keep=keep)
        if reread and self.session.teaches:
            self._borne_out[example.endpoint] = min(self._borne_out[example.endpoint], _TRUSTED_AFTER - 1)
        self.look(result)
        return result

    def attempt_on(self, example: Example, slot: str, entity: Entity) -> Result:
        """The example with this entity at a slot, and a read of all that is related."""
        cast = {example.named[slot].key: entity.key}
        draft = self.binder.draft(example, cast)
        self._read_first(example, cast)
        result = self.binder.send(example, draft)
        self.look(result, fully=example.endpoint.effect != "create" or slot == example.subject)
        return result

    def undo(self, example: Example, odd: Result) -> None:
        """An odd value does not stay: it may break the application's lists, or mislead the learner."""
        held = self.session.inventory.held
        entity = next((held[e.key] for e in self._subjects(odd) if e.key in held), None)
        if entity and example.endpoint.is_edit:
            if self.session.teaches and self.session.results[-1] is odd:
                self.binder.read_item(entity)
            # A create may answer with an entity that was there already, or show only its parent.
            is_new = any(entity.key == made.key for write in self.session.writes for made in write.revealed)
            if is_new and (entity.key.kind == example.endpoint.kind or example.endpoint.effect != "create"):
                self.binder.delete(entity)
            elif example.edits_or_deletes and example.subject_kind == entity.key.kind:
                self.binder.send(example, self.binder.about(example, entity))

    def plain_read(self, example: Example) -> Result:
        """The example's answer as things stand, where it shows the most."""
        session = self.session
        changes = [write for write in session.writes if write.endpoint.kind == example.endpoint.kind]
        since = [result for result in session.results if not result.earlier] + session.sequence
        if changes:
            since = [result for result in session.sequence if changes[-1] in result.earlier]
        alike = [
            r for r in since if r.endpoint is example.endpoint and r.draft["query"] == example.draft["query"]
        ]
        alike = [result for result in alike if result.draft.get("body") == example.draft.get("body")]
        return max(alike, key=lambda r: len(r.shown)) if alike else self.attempt(example, lambda draft: draft)

    def look(self, write: Result, *, fully: bool = False) -> None:
        """Read what a write changed, unless its answers have proved true. `fully` adds what is related."""
        endpoint = write.endpoint
        if endpoint.reads or not write.accepted:
            return
        subjects = self._subjects(write)
        if not self.session.teaches:  # `review` reads the rest, for many writes at once
            fully = endpoint not in self._looked_at
            self._looked_at.add(endpoint)
            if not fully and (write.shown or subjects):
                return
        if fully or not write.shown or self._borne_out[endpoint] < _TRUSTED_AFTER:
            reads = [read for entity in subjects[:2] if (read := self.binder.read_item(entity))]
            if not reads or (fully and self.session.teaches):
                reads += filter(None, [self.binder.read_list_of(endpoint, write.draft)])
            if not reads or (
                endpoint.effect == "delete" and endpoint.route.parameters and not endpoint.ends_with_parameter
            ):
                reads += self._read_same_path(write)
            is_true = all(_agrees(shown, reads) for shown in write.shown)
            self._borne_out[endpoint] += 1 if is_true and all(read.agrees for read in reads) else -1
        for entity in subjects[:1] if endpoint.effect == "delete" and self.session.teaches else ():
            dependents = [
                other for other in self.session.inventory.held.values() if entity.key in other.refers_to
            ]
            for other in {other.key.kind: other for other in dependents}.values():
                read = self.binder.read_item(other)
                self.binder.read_list(other.key.kind, other.key.scope)
                if read and not read.accepted:
                    self.session.inventory.remove(other.key)
        for example, entity in self.related_reads(write)[: _RELATED_READS if fully else 0]:
            self.binder.read_about(example, entity)

    def review(self) -> None:
        """Read what this sequence's writes may have changed and no later answer showed: lists, if many."""
        session, stale = self.session, dict[Key, None]()
        held = session.inventory.held
        for result in session.sequence[self._reviewed if not session.limits.reset else 0 :]:
            if result in session.writes:
                keys = [entity.key for entity in (*result.named, *result.shown)]
                near = [key for entity in self._subjects(result) for key in sorted(entity.refers_to)]
                near += [
                    e.key
                    for e in held.values()
                    if not e.refers_to.isdisjoint(keys[:1]) and result.endpoint.effect != "create"
                ]
                stale |= dict.fromkeys([*keys, *near])
            for entity in result.shown:
                stale.pop(entity.key, None)
        self._reviewed, end = len(session.sequence), session.client.calls + _REVIEWED
        for kind, number in Counter(key.kind for key in stale).most_common():
            keys = [key for key in reversed(stale) if key.kind == kind]
            listed = (
                self.binder.read_list(kind, keys[0].scope)
                if number > 1 and session.client.calls < end
                else None
            )
            shown = {entity.key for entity in listed.shown} if listed else set()
            for key in [key for key in keys if key not in shown][:2]:
                if (
                    unread := held.get(key) or session.inventory.deleted.get(key)
                ) and session.client.calls < end:
                    self.binder.read_item(unread)

    def related_reads(self, write: Result) -> list[tuple[Example, Entity]]:
        """The reads of what a write's entities refer to, and of the lists that belong to them."""
        held = self.session.inventory.held
        subjects = self._subjects(write)
        keys = [entity.key for entity in write.named]
        keys += [key for entity in subjects for key in sorted(held.get(entity.key, entity).refers_to)]
        others = [
            held[key] for key in dict.fromkeys(keys) if key in held and key not in {e.key for e in subjects}
        ]
        reads = [(x, e) for e in subjects[:1] for x in self.binder.reads_about(e.key.kind, lists=True)]
        reads += [(x, e) for e in others for x in self.binder.reads_about(e.key.kind, lists=False)[:1]]
        self.binder.random.shuffle(reads)
        below = [
            (example, entity)
            for entity in others
            for example in self.binder.reads_about(entity.key.kind, lists=True)
            if example.endpoint.kind == write.endpoint.kind
        ]
        dependents = [e for subject in subjects[:1] for e in held.values() if subject.key in e.refers_to]
        sampled = {entity.key.kind: entity for entity in dependents}.values()
        items = [(x, e) for e in sampled for x in self.binder.reads_about(e.key.kind, lists=False)[:1]]
        return [*reads, *items, *below]

    def _is_repeatable(self, endpoint: Endpoint) -> bool:
        if self.session.teaches and endpoint.effect == "create" and endpoint.route.parameters:
            return True  # below another parent, it may follow other rules
        return endpoint in self._repeatable or (endpoint.is_edit and endpoint.effect == "change")

    def _needs_own_parent(self, example: Example, slot: str) -> bool:
        """A seeded parent, such as a table, may have rules that one which the recording made had not."""
        is_parent = (
            slot == example.subject and slot.startswith("/path/") and example.endpoint.effect == "create"
        )
        return self.session.teaches and is_parent and example.named[slot].key in self.session.guide.created

    def _subjects(self, write: Result) -> list[Entity]:
        own_kind = [entity for entity in write.named if entity.key.kind == write.endpoint.kind]
        found = write.shown or (own_kind if write.endpoint.effect != "create" else []) or write.named[-1:]
        return list({entity.key: entity for entity in found}.values())

    def _read_same_path(self, write: Result) -> Iterator[Result]:
        read = self.session.guide.has_route("GET", write.endpoint.route.template)
        if read and read.examples:
            path = dict(zip(read.route.parameters, write.draft["path"].values(), strict=True))
            with suppress(DeclinedError):
                yield self.session.send(read, read.plainest.draft | {"path": path})

    def _read_first(self, example: Example, cast: Cast) -> None:
        """The learner can tell what a write did only to an entity that it has seen in full."""
        if not self.session.teaches:
            return
        seen = {
            entity.key
            for result in self.session.sequence
            if not result.endpoint.is_list
            for entity in result.shown
        }
        for slot, recorded in example.named.items():
            entity = self.session.inventory.held.get(cast.get(recorded.key, recorded.key))
            if entity and starred(slot) in example.endpoint.targets and entity.key not in seen:
                seen.add(entity.key)
                self.binder.read_item(entity)

    def _cast(self, example: Example, tried: int = 0) -> Cast:
        """The entities for which the example was last accepted, if they still suit it, or else others."""
        held = self.session.inventory.held
        used = {
            entity.key
            for write in self.session.writes
            if write.endpoint is example.endpoint and not self._is_repeatable(example.endpoint)
            for entity in write.named
        }

        # The learner is shown edits and deletes of new entities, whose whole history it knows. A seeded one
        # may hold rules, such as a schema, without which all later calls would be answered otherwise.
        prefers_new = self.session.teaches and example.edits_or_deletes and not tried
        if (prefers_new or example in self._needs_history) and example.subject:
            made = {entity.key for write in self.session.writes for entity in write.revealed}
            used |= {e.key for e in self.session.inventory.of(example.named[example.subject].key.kind)} - made

        def suits(entity: Entity | None, recorded: Entity) -> bool:
            if entity is None or entity.key in used:
                return False
            is_elsewhere = (
                entity.key.scope != recorded.key.scope and recorded.key not in self.session.guide.created
            )
            return recorded.state in (entity.state, ()) and not (
                is_elsewhere and self.session.teaches and not example.endpoint.reads
            )

        recorded = example.named.values()
        for cast in reversed(self._worked.get(example, [])) if not tried else ():
            if all(suits(held.get(cast[entity.key]), entity) for entity in recorded):
                return dict(cast)
        cast = {}
        for slot, entity in sorted(example.named.items(), key=lambda named: named[0] != example.subject):
            if entity.key in cast:
                continue
            fitting = [other for other in self.binder.alike(example, slot, cast) if suits(other, entity)]
            same = [other for other in fitting if other.key == entity.key and not tried]
            if self._needs_own_parent(example, slot) and not same:
                self.binder.make(example, slot, cast)
            elif fitting:
                cast[entity.key] = (same or fitting)[0].key
            elif (
                used
                and slot == example.subject
                and (example.endpoint.targets or example in self._needs_history)
            ):
                self.binder.make(example, slot, cast)
        return cast


def _agrees(shown: Entity, reads: Sequence[Result]) -> bool:
    """Whether a read shows an entity as a write's answer did, and no more of it."""
    return any(
        sighting.entity.key == shown.key and sighting.entity.fields == shown.fields
        for read in reads
        for sighting in read.sightings
    )
