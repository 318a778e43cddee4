"""Each action on an entity in each state, with a read of all that is related."""

from collections.abc import Hashable, Iterator
from functools import partial

from tracetwin.live.explore.drafts import starred
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Entity, Key
from tracetwin.live.explore.trials import Question, Trials
from tracetwin.live.explore.variations import AWKWARD, FAULTY, MISSING, ORDINARY
from tracetwin.values.text import is_word

_MOST_WORDS = 5  # a member with more different ones is no category


class States:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._session = trials, trials.session
        self._acted_on: set[tuple[Endpoint, str, Key, tuple[str, ...]]] = set()

    def questions(self, endpoint: Endpoint) -> Iterator[Question]:
        example = endpoint.plainest
        if endpoint.reads and (endpoint.is_list or endpoint.kind):
            return  # the crawl has read these
        named = [slot for slot in example.named if slot == example.subject or not slot.startswith("/path/")]
        for kind, slot in {example.named[slot].key.kind: slot for slot in reversed(named)}.items():
            entities = self._session.inventory.of(kind)
            ranks: dict[Hashable, float] = dict.fromkeys(self._session.guide.stories(kind), ORDINARY + 0.4)
            for entity in entities:
                ranks = dict(self._traits(entity, entities)) | ranks
            is_target = starred(slot) in endpoint.targets or slot.startswith("/path/")
            # These lose or spoil seeded entities, which the learner's long sequences go on to need.
            only_states = self._session.teaches and example.edits_or_deletes and is_target
            for trait, rank in ranks.items():
                if rank < MISSING or not only_states:
                    ask = partial(self._act_on, example, slot, trait)
                    yield Question(rank + (not is_target) * 0.7, endpoint, f"{slot} {trait}", ask)

    def _traits(self, entity: Entity, entities: list[Entity]) -> Iterator[tuple[Hashable, float]]:
        """What may decide how the application treats an entity."""
        if entity.state:
            yield entity.state, ORDINARY + 0.4
        held = self._session.inventory.held.values()
        dependents = {(other.key.kind, other.state) for other in held if entity.key in other.refers_to}
        yield ("referred to by", *sorted({kind for kind, _ in dependents})), MISSING + 0.5
        for dependent in sorted(dependents):
            yield (entity.state, "with", *dependent), AWKWARD
        for name, value in entity.fields.items():
            column = [other.fields.get(name) for other in entities]
            if isinstance(value, bool):
                yield (name, value), FAULTY - 0.5
            elif is_word(value) and len(set(map(repr, column))) <= _MOST_WORDS < len(entities):
                yield (name, value), FAULTY + 0.5
            elif None in column:
                yield (name, "null" if value is None else "set"), AWKWARD + 0.5

    def _act_on(self, example: Example, slot: str, trait: Hashable) -> None:
        """Act on an entity with the trait, unless an earlier question did."""
        session, endpoint, recorded = self._session, example.endpoint, example.named[slot]
        entities = session.inventory.of(recorded.key.kind)
        having = [
            entity
            for entity in entities
            if session.may_name(endpoint, starred(slot), entity)
            and any(trait == other for other, _ in self._traits(entity, entities))
        ]
        # Where the trait is not its state, the entity should be in a state in which the call can succeed.
        having.sort(
            key=lambda entity: (entity.state != recorded.state, entity.key.scope != recorded.key.scope)
        )
        entity = having[0] if having else None
        story = session.guide.stories(recorded.key.kind).get(trait)
        if not entity and story and story.subject:
            entity = self._trials.writer.make(story, story.subject, {})
        if entity and (endpoint, slot, entity.key, entity.state) not in self._acted_on:
            self._acted_on.add((endpoint, slot, entity.key, entity.state))
            self._trials.attempt_on(example, slot, entity)
