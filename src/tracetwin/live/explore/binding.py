"""Making a recorded call fit the live application: its ids become those of live entities. Nothing is sent."""

from random import Random

from tracetwin.live.explore.drafts import Draft, call_of, put, starred
from tracetwin.live.explore.endpoints import Endpoint, Example
from tracetwin.live.explore.entities import ID, Entity, Key
from tracetwin.live.explore.inventing import Inventor
from tracetwin.live.explore.names import is_opaque, is_revision
from tracetwin.live.explore.relative import in_step_with
from tracetwin.live.explore.safety import DeclinedError, not_its_own
from tracetwin.live.explore.session import Result, Session
from tracetwin.values import pointers
from tracetwin.values.data import Json, as_text

Cast = dict[Key, Key]  # which live entity stands for each recorded one


class Binder:
    def __init__(self, session: Session, random: Random) -> None:
        self.session, self.random = session, random
        self.inventor = Inventor(random, marks=not session.limits.reset)
        self.tokens: dict[str, Json] = {}  # what the live application gave where the recording has a token

    def draft(self, example: Example, cast: Cast, *, fresh: bool = True) -> Draft:
        """The example's call for the cast, which gains the entities that it lacks. `fresh` invents texts."""
        draft = self._bound(example, self._entities(example, cast, {}), fresh)
        for slot, carried in example.carried.items():
            target = call_of(carried.endpoint.route, self.draft(carried, cast)).target
            assert carried.exchange
            prefix = carried.exchange.call.path.removesuffix(pointers.get(draft, slot).partition("?")[0])
            draft = put(draft, slot, target.removeprefix(prefix))
        return draft

    def about(self, example: Example, entity: Entity) -> Draft:
        """The example's call with this entity as its subject. It may be one that was deleted."""
        assert example.subject
        recorded = example.named[example.subject].key
        return self._bound(example, self._entities(example, {recorded: entity.key}, {recorded: entity}), True)

    def with_new_texts(self, example: Example, draft: Draft) -> Draft:
        new: dict[str, str] = {}  # a text that stands twice, as in a path and a body, stays one text
        for slot, text in example.slots.items() if not example.endpoint.reads else ():
            if slot in example.made_up and not is_revision(name := pointers.last_name(slot)):
                name = "id" if slot.startswith("/path/") else name
                if new.get(text, text) == text:
                    new[text] = self.inventor.like(text, name)
                draft = put(draft, slot, new[text])
        return draft

    def candidates(self, example: Example, slot: str, cast: Cast) -> list[Entity]:
        """The live entities that could take a recorded one's part, the likeliest first."""
        session, recorded = self.session, example.named[slot]
        held = session.inventory.held
        partners = [
            (held[cast[other.key]], other)
            for other in example.named.values()
            if cast.get(other.key) in held and other.key != recorded.key
        ]
        flags = {name: value for name, value in recorded.fields.items() if isinstance(value, bool)}

        def fits(entity: Entity) -> bool:
            return session.may_name(example.endpoint, starred(slot), entity) and all(
                entity.key != live.key and _go_together(entity, live, recorded, old) for live, old in partners
            )

        def likeness(entity: Entity) -> tuple[bool, bool, float]:
            same_flags = sum(entity.fields.get(name) == value for name, value in flags.items())
            return (
                entity.state == recorded.state,
                entity.key.scope == recorded.key.scope,
                same_flags + self.random.random() * 1.3,
            )

        return sorted(filter(fits, session.inventory.of(recorded.key.kind)), key=likeness, reverse=True)

    def preferred(self, recorded: Entity, candidates: list[Entity]) -> Entity:
        """A seeded entity stands for itself."""
        is_seeded = recorded.key not in self.session.guide.created
        return next((live for live in candidates if is_seeded and live.key == recorded.key), candidates[0])

    def align(self, example: Example, result: Result, cast: Cast) -> None:
        """What an accepted call revealed stands for what the recorded one did. So do its tokens."""
        held, recorded_before = self.session.inventory.held, self.session.guide.inventory.held
        for kind in {entity.key.kind for entity in example.revealed}:
            recorded = [entity.key for entity in example.revealed if entity.key.kind == kind]
            live = [entity.key for entity in result.revealed if entity.key.kind == kind]
            if example.endpoint.reads:
                recorded = [key for key in recorded if key not in held]
                shown = (sighting.entity.key for sighting in result.sightings)
                live = [key for key in shown if key.kind == kind and key not in recorded_before]
                live = [key for key in live if key not in cast.values()]
            cast.update(zip(recorded, live, strict=False))
        for at, value in pointers.leaves(example.exchange.answer.body) if example.exchange else ():
            is_row = example.endpoint.is_list and "*" in starred(at)
            if not is_row and is_opaque(value) and is_opaque(token := pointers.get(result.answer.body, at)):
                self.tokens[value] = token

    def _entities(self, example: Example, cast: Cast, given: dict[Key, Entity]) -> dict[Key, Entity]:
        """The live entity for each recorded one."""
        held, found = self.session.inventory.held, dict(given)
        for slot in example.subject_first:
            recorded = example.named[slot]
            if recorded.key in found:
                continue
            if cast.get(recorded.key) not in held:
                if not (candidates := self.candidates(example, slot, cast)):
                    raise self._lack_of(recorded.key.kind, example.endpoint)
                cast[recorded.key] = self.preferred(recorded, candidates).key
            found[recorded.key] = held[cast[recorded.key]]
        return found

    def _bound(self, example: Example, entities: dict[Key, Entity], fresh: bool) -> Draft:
        draft = self.with_new_texts(example, example.draft) if fresh else example.draft
        for slot, value in example.slots.items():
            if isinstance(value, str) and value in self.tokens and slot not in example.named:
                draft = put(draft, slot, self.tokens[value])
        for slot, recorded in example.named.items():
            draft = naming(example.endpoint, draft, slot, entities[recorded.key])
        if example.subject and not example.endpoint.reads:
            subject = entities[example.named[example.subject].key]
            draft = in_step_with(subject, example, draft, self.session.inventory)
        return draft

    def _lack_of(self, kind: str, endpoint: Endpoint) -> DeclinedError:
        if endpoint.reads:
            return DeclinedError()
        if self.session.inventory.of(kind) and not self.session.limits.reset:
            return not_its_own(endpoint)
        return DeclinedError(f"{endpoint.line}, for want of a {kind}.", endpoint)


def naming(endpoint: Endpoint, draft: Draft, slot: str, entity: Entity) -> Draft:
    """The draft with an entity at a slot, spelled as the value there is, and the path above it."""
    reference = endpoint.references.get(starred(slot))
    value = entity.value(reference.member if reference else ID)
    draft = put(draft, slot, as_text(value) if isinstance(pointers.get(draft, slot), str) else value)
    if slot.startswith("/path/"):
        above = endpoint.route.parameters[: endpoint.route.parameters.index(pointers.last_name(slot))]
        draft = draft | {"path": draft["path"] | dict(zip(above, entity.key.scope, strict=False))}
    return draft


def _go_together(entity: Entity, partner: Entity, recorded: Entity, recorded_partner: Entity) -> bool:
    """Whether two live entities belong together as two recorded ones did."""
    were_linked = recorded.is_linked_to(recorded_partner) and recorded.key.kind != recorded_partner.key.kind
    if were_linked and not entity.is_linked_to(partner):
        return False
    shared = min(len(recorded.key.scope), len(recorded_partner.key.scope))
    if recorded.key.scope[:shared] != recorded_partner.key.scope[:shared]:
        return True
    return entity.key.scope[:shared] == partner.key.scope[:shared]
