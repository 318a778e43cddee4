"""Sending recorded writes, with the entities that they need, and with the revision that is current."""

from collections import Counter
from contextlib import suppress

from tracetwin.live.explore.binding import Binder, Cast
from tracetwin.live.explore.claiming import create_and_claim
from tracetwin.live.explore.drafts import Draft, put, starred
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Entity
from tracetwin.live.explore.names import STATE_NAMES, is_revision, squashed
from tracetwin.live.explore.reading import Reader
from tracetwin.live.explore.safety import DeclinedError
from tracetwin.live.explore.session import Keep, Result, if_accepted
from tracetwin.values import pointers
from tracetwin.values.data import as_text, is_scalar

_LONGEST_HISTORY = 16  # calls, to bring one entity to its recorded state
_DEEPEST_HISTORY = 5  # entities that are made in order to make another
_FAILED_GUESSES = 3  # of a delete that no recording shows


class Writer:
    def __init__(self, binder: Binder) -> None:
        self.binder, self.session, self.reader = binder, binder.session, Reader(binder)
        self._depth = 0
        self._failed_guesses: Counter[Endpoint] = Counter()

    def draft(self, example: Example, cast: Cast, *, fresh: bool = True) -> Draft:
        """The example's call for the cast. Where no entity suits a write, one is made."""
        for part in (example, *example.carried.values()) if not example.endpoint.reads else ():
            for slot in part.subject_first:
                if cast.get(part.named[slot].key) not in self.session.inventory.held:
                    self._find_or_make(part, slot, cast)
        return self.binder.draft(example, cast, fresh=fresh)

    def send(self, example: Example, draft: Draft, keep: Keep | None = None) -> Result:
        endpoint = example.endpoint
        if not endpoint.reads:
            draft = self._with_revisions(example, draft)
        if endpoint.effect == "create" and not self.session.limits.reset:
            return create_and_claim(self.session, self.reader, endpoint, draft, keep)
        return self.session.send(endpoint, draft, keep=keep)

    def play(self, example: Example, cast: Cast, *, fresh: bool = True) -> Result:
        """Send an example, and cast what it reveals. After a rejection it goes back to the recorded texts."""
        draft = self.draft(example, cast, fresh=fresh)
        result = self.send(example, draft)
        if fresh and not result.accepted and example.was_accepted:
            plain = self.draft(example, cast, fresh=False)
            for slot in example.naming_slots if not self.session.limits.reset else ():
                plain = put(plain, slot, pointers.get(draft, slot))  # by which it knows its own
            result = self.send(example, plain) if plain != draft else result
        if result.accepted:
            self.binder.align(example, result, cast)
        return result

    def make(self, example: Example, slot: str, cast: Cast) -> Entity | None:
        """Make an entity for a slot, by the recorded calls that led to the one that stood there."""
        recorded, guide = example.named[slot], self.session.guide
        if self._depth >= _DEEPEST_HISTORY or not self.session.limits.writes:
            return None
        history = [
            earlier
            for earlier in guide.before(example)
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
        return self.session.inventory.held.get(cast[recorded.key]) if recorded.key in cast else None

    def delete(self, entity: Entity) -> None:
        """New entities that refer to it go first, so that none blocks the delete or vanishes unseen."""
        session, held = self.session, self.session.inventory.held
        new = [made.key for write in session.writes for made in write.revealed]
        for key in reversed(new if session.limits.reset else list(session.ownership.made)):
            is_dependent = key in held and key != entity.key and entity.key in held[key].refers_to
            if is_dependent and key not in session.ownership.stuck:
                with suppress(DeclinedError):
                    self._delete(held[key])
        self._delete(entity)

    def _delete(self, entity: Entity) -> None:
        """By the plainest known or guessed route. A read checks the first of each kind."""
        session, kind = self.session, entity.key.kind
        examples = [
            example
            for endpoint in session.guide.endpoints
            if endpoint.effect == "delete" and self._failed_guesses[endpoint] < _FAILED_GUESSES
            for example in endpoint.examples
            if example.subject and endpoint.kind == kind and session.guide.removes(endpoint, kind)
        ]
        if not examples:
            return
        example = min(examples, key=lambda example: len(example.slots))
        endpoint = example.endpoint
        keep = None if endpoint.is_confirmed or not session.teaches else if_accepted
        if not self.send(example, self.binder.about(example, entity), keep).accepted:
            self._failed_guesses[endpoint] += not endpoint.is_confirmed
            return
        endpoint.is_confirmed = True
        if kind not in session.ownership.truly_deleted:
            self.reader.item(entity)
            if entity.key not in session.inventory.held:
                session.ownership.truly_deleted.add(kind)

    def _find_or_make(self, example: Example, slot: str, cast: Cast) -> None:
        session, recorded = self.session, example.named[slot]
        candidates = self.binder.candidates(example, slot, cast)
        suitable = [entity for entity in candidates if recorded.state in (entity.state, ())]
        if self._depth and recorded.key in session.guide.created:
            # The later steps of a history may change this one too, as a hire takes its vehicle away.
            suitable = [entity for entity in suitable if session.may_write(entity.key)]
        if suitable:
            cast[recorded.key] = self.binder.preferred(recorded, suitable).key
        else:
            self.make(example, slot, cast)

    def _make_one_like(self, recorded: Entity, cast: Cast) -> None:
        """For a seeded entity: one in its state, if the recording took a new one there."""
        kind, scope = recorded.key.kind, recorded.key.scope
        story = self.session.guide.stories(kind).get(recorded.state)
        slot = story.subject if story else None
        if story and slot and story.named[slot].key.scope == scope and (made := self.make(story, slot, {})):
            cast[recorded.key] = made.key
            return
        writes = self.session.guide.usable("create", "change")
        creates = [example for endpoint in writes for example in endpoint.examples if _makes(example, kind)]
        creates.sort(key=lambda example: all(made.key.scope != scope for made in example.revealed))
        for example in creates[:2]:
            with suppress(DeclinedError):
                for revealed in self.play(example, {}).revealed:
                    if revealed.key.kind == kind:
                        cast[recorded.key] = revealed.key
                        return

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
            and pointers.get(draft, slot) in (recorded, self.binder.tokens.get(as_text(recorded), recorded))
        ]
        current = self._read_target(example, draft) if slots else None
        if not (current and current.accepted and example.was_accepted):
            return draft
        leaves = pointers.leaves(current.answer.body)
        shown = [value for at, value in leaves if is_revision(pointers.last_name(at)) and is_scalar(value)]
        for slot in slots:
            if slot.startswith("/headers/") and "etag" in current.answer.headers:
                draft = put(draft, slot, current.answer.headers["etag"])
            elif shown:
                draft = put(draft, slot, shown[0] if slot.startswith("/body") else as_text(shown[0]))
        return draft

    def _read_target(self, example: Example, draft: Draft) -> Result | None:
        for read in self.session.guide.usable("read"):
            is_same = read.route.template == example.endpoint.route.template and not read.route.selector
            if is_same and not (read.is_list and example.named):
                return self.reader.at(read, draft["path"].values())
        slot = example.subject
        having = self.session.inventory.with_id(as_text(pointers.get(draft, slot))) if slot else []
        return self.reader.item(having[0]) if having else None


def _may_move_on(example: Example) -> bool:
    """Whether a call may change an entity's state, as a plain edit does not."""
    sets_state = any(squashed(pointers.last_name(slot)) in STATE_NAMES for slot in example.slots)
    links = any(starred(slot) not in example.endpoint.targets and "/body" in slot for slot in example.named)
    return not example.endpoint.reads and (sets_state or links or not example.endpoint.is_edit)


def _makes(example: Example, kind: str) -> bool:
    if example.endpoint.kind == kind:
        return example.endpoint.effect == "create"
    return any(entity.key.kind == kind for entity in example.revealed)
