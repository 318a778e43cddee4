"""Choosing the entities that a question is asked about, so that only the question decides the answer."""

from tracetwin.live.explore.binding import Cast
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Entity, Key
from tracetwin.live.explore.writing import Writer


class Casting:
    def __init__(self, writer: Writer) -> None:
        self._writer, self._session = writer, writer.session
        self.repeatable: set[Endpoint] = set()  # a second call for the same entities is accepted
        self.needs_history: set[Example] = set()  # no seeded entity would do as its subject
        self._accepted: dict[Example, list[Cast]] = {}

    def note_accepted(self, example: Example, cast: Cast) -> None:
        keys = [entity.key for entity in example.named.values()]
        self._accepted.setdefault(example, []).append({key: cast[key] for key in keys})

    def choose(self, example: Example, *, is_retry: bool = False) -> Cast:
        """The entities for which the example was last accepted, if they still suit it, or else others."""
        held, spent = self._session.inventory.held, self._spent(example, is_retry)

        def suits(live: Entity | None, recorded: Entity) -> bool:
            return bool(live and live.key not in spent and self._is_like(live, recorded, example))

        for cast in reversed(self._accepted.get(example, [])) if not is_retry else ():
            if all(suits(held.get(cast[entity.key]), entity) for entity in example.named.values()):
                return dict(cast)
        cast = {}
        for slot in example.subject_first:
            recorded, is_subject = example.named[slot], slot == example.subject
            if recorded.key in cast or (slot.startswith("/path/") and not is_subject):
                continue  # the path above the subject follows from it
            candidates = self._writer.binder.candidates(example, slot, cast)
            suitable = [live for live in candidates if suits(live, recorded)]
            same = [live for live in suitable if live.key == recorded.key and not is_retry]
            if suitable:
                cast[recorded.key] = (same or suitable)[0].key
            elif spent and is_subject and self._is_worth_making(example):
                self._writer.make(example, slot, cast)
        return cast

    def _spent(self, example: Example, is_retry: bool) -> set[Key]:
        """The entities that will not do: those that the call was made for, and perhaps the seeded ones."""
        session, endpoint = self._session, example.endpoint
        writes = [write for write in session.writes if write.endpoint is endpoint]
        spent = {entity.key for write in writes for entity in write.named}
        if self._is_repeatable(endpoint):
            spent = set()
        # The learner is shown edits and deletes of new entities, whose whole history it knows. A seeded one
        # may hold rules, such as a schema, without which all later calls would be answered otherwise.
        prefers_new = (
            session.teaches and not is_retry and (example.edits_or_deletes or self._has_new_parent(example))
        )
        if example.subject_kind and (prefers_new or example in self.needs_history):
            made = {entity.key for write in session.writes for entity in write.revealed}
            spent |= {entity.key for entity in session.inventory.of(example.subject_kind)} - made
        return spent

    def _is_like(self, live: Entity, recorded: Entity, example: Example) -> bool:
        is_seeded = recorded.key not in self._session.guide.created
        is_elsewhere = is_seeded and live.key.scope != recorded.key.scope and not example.endpoint.reads
        return recorded.state in (live.state, ()) and not (is_elsewhere and self._session.teaches)

    def _is_repeatable(self, endpoint: Endpoint) -> bool:
        if self._session.teaches and endpoint.effect == "create" and endpoint.route.parameters:
            return True  # below another parent, it may follow other rules
        return endpoint in self.repeatable or (endpoint.is_edit and endpoint.effect == "change")

    def _is_worth_making(self, example: Example) -> bool:
        has_new_parent = self._session.teaches and self._has_new_parent(example)
        return bool(example.endpoint.targets) or has_new_parent or example in self.needs_history

    def _has_new_parent(self, example: Example) -> bool:
        """A seeded parent, such as a table, may have rules that one which the recording made had not."""
        slot = example.subject or ""
        is_parent = slot.startswith("/path/") and example.endpoint.effect == "create"
        return is_parent and example.named[slot].key in self._session.guide.created
