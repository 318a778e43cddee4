"""Each action on an entity in each state, with a read of all that is related."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import partial

from tracetwin.live.explore.binding import Cast
from tracetwin.live.explore.drafts import starred
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import Entity, Inventory
from tracetwin.live.explore.safety import DeclinedError
from tracetwin.live.explore.session import Result
from tracetwin.live.explore.trials import Question, Trials
from tracetwin.live.explore.variations import AWKWARD, FAULTY, MISSING, ORDINARY
from tracetwin.values.text import is_word

_MOST_WORDS = 5  # a member with more different ones is no category


def state_questions(trials: Trials, endpoint: Endpoint) -> Iterator[Question]:
    session, example = trials.session, endpoint.plainest
    is_lookup = endpoint.reads and (endpoint.is_list or bool(endpoint.kind))
    named = [slot for slot in example.named if slot == example.subject or not slot.startswith("/path/")]
    slots = {example.named[slot].key.kind: slot for slot in reversed(named)}
    for slot in (
        slots.values() if not is_lookup and (session.limits.reset or endpoint.effect != "delete") else ()
    ):
        entities = session.inventory.of(example.named[slot].key.kind)
        is_target = starred(slot) in endpoint.targets or slot.startswith("/path/")
        if session.teaches and (endpoint.is_edit or endpoint.effect == "delete"):
            continue
        chosen: dict[Hashable, Entity] = {}
        for entity in entities:
            for trait, rank in _traits(session.inventory, entity, entities):
                if trait not in chosen:
                    chosen[trait] = entity
                    ask = partial(_act_on, trials, example, slot, trait)
                    yield Question(rank + (not is_target) * 0.7, endpoint, f"{slot} {trait}", ask)
    if endpoint.effect == "delete" and example.subject:
        yield Question(
            MISSING, endpoint, "and then calls to what it deleted", partial(_after_delete, trials, example)
        )
        if session.teaches or not session.limits.reset:
            yield Question(
                MISSING, endpoint, "of what another refers to", partial(_delete_referenced, trials, example)
            )


def _traits(inventory: Inventory, entity: Entity, entities: list[Entity]) -> Iterator[tuple[Hashable, float]]:
    """What may decide how the application treats an entity."""
    if entity.state:
        yield entity.state, ORDINARY + 0.4
    dependents = {
        (other.key.kind, other.state) for other in inventory.held.values() if entity.key in other.refers_to
    }
    yield ("referred to by", *sorted({kind for kind, _ in dependents})), MISSING + 0.5
    for dependent in sorted(dependents):
        yield (entity.state, "with", *dependent), AWKWARD
    for name, value in entity.fields.items():
        if isinstance(value, bool):
            yield (name, value), FAULTY - 0.5
        elif is_word(value) and len(
            {repr(other.fields.get(name)) for other in entities}
        ) <= _MOST_WORDS < len(entities):
            yield (name, value), FAULTY + 0.5
        elif value is None or any(other.fields.get(name) is None for other in entities):
            yield (name, "null" if value is None else "set"), AWKWARD + 0.5


def _act_on(trials: Trials, example: Example, slot: str, trait: Hashable) -> None:
    """Act on an entity with the trait, unless an earlier question did."""
    session, recorded = trials.session, example.named[slot]
    entities = session.inventory.of(recorded.key.kind)
    having = [e for e in entities if trait in dict(_traits(session.inventory, e, entities))]
    # Where the trait is not its state, the entity should be in a state in which the call can succeed.
    having.sort(key=lambda entity: (entity.state != recorded.state, entity.key.scope != recorded.key.scope))
    if not having or (example.endpoint, slot, having[0].key, having[0].state) in trials.acted_on:
        return
    trials.acted_on.add((example.endpoint, slot, having[0].key, having[0].state))
    trials.attempt_on(example, slot, having[0])


def _after_delete(trials: Trials, example: Example) -> None:
    deleted = trials.attempt(example, lambda draft: draft)
    entity = _subject(deleted)
    if not entity:
        return
    for endpoint in trials.session.guide.usable("delete", "change"):
        plainest = endpoint.plainest
        if plainest.subject and plainest.named[plainest.subject].key.kind == entity.key.kind:
            with suppress(DeclinedError):
                trials.look(trials.binder.send(plainest, trials.binder.about(plainest, entity)))


def _delete_referenced(trials: Trials, example: Example) -> None:
    """It makes both the entity and one that refers to it, so that nothing of the seed is lost."""
    assert example.subject
    kind, binder = example.named[example.subject].key.kind, trials.binder
    for endpoint in trials.session.guide.usable("create"):
        referring = [
            (create, slot)
            for create in endpoint.examples
            for slot, named in create.named.items()
            if named.key.kind == kind and (slot == create.subject or not slot.startswith("/path/"))
        ]
        for create, slot in referring[:1]:
            cast: Cast = {}
            binder.make(example, example.subject, cast)
            key = cast.get(example.named[example.subject].key)
            own = trials.session.inventory.held.get(key) if key else None
            if own and trials.attempt_on(create, slot, own).accepted:
                trials.attempt_on(example, example.subject, own)


def _subject(result: Result) -> Entity | None:
    found = [entity for entity in result.named if entity.key.kind == result.endpoint.kind]
    return found[0] if found and result.accepted else None
