"""What a route does, and the calls to it that are known to work."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from tracetwin.core.messages import Answer, Call, Exchange
from tracetwin.core.route import Route
from tracetwin.live.explore.batches import is_batch
from tracetwin.live.explore.drafts import Draft, call_of, is_graphql, slots_of, starred
from tracetwin.live.explore.entities import Entity, Inventory, Key, Sighting, Source, flattened, id_member
from tracetwin.live.explore.names import (
    DELETE_VERBS,
    READ_VERBS,
    UPDATE_VERBS,
    WRITE_VERBS,
    action_words,
    is_naming,
    noun_in,
    noun_of,
)
from tracetwin.routes import line_of, operation_name
from tracetwin.routes.graphql import root_field_of
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, as_text, dumps
from tracetwin.values.text import decode_segment

Effect = Literal["read", "create", "change", "delete", "setting"]

_PARTICULARS = re.compile(r"[\w-]*\d[\w-]*")
_SIGNATURE_LENGTH = 160


class Reference(NamedTuple):
    kind: str
    member: str


class Rise(NamedTuple):
    """A call sent a number that was this step above the highest of these members."""

    members: frozenset[str]
    step: int


@dataclass(eq=False)
class Endpoint:
    route: Route
    effect: Effect
    kind: str = ""  # of the entities that it shows, makes or changes
    is_list: bool = False
    is_confirmed: bool = True  # by an exchange, and not only suggested
    listed_as: str = ""  # the noun of the list that shows its entities, if its own path has none
    examples: list["Example"] = field(default_factory=list)
    # These are by starred slot.
    references: dict[str, Reference] = field(default_factory=dict)
    targets: set[str] = field(default_factory=set)  # the references to what a write changes
    suggested: dict[str, JsonObject] = field(default_factory=dict)  # JSON Schemas from a description

    @property
    def line(self) -> str:
        return line_of(self.route)

    @property
    def reads(self) -> bool:
        return self.effect == "read"

    @property
    def is_edit(self) -> bool:
        """Whether it takes an entity's members, as an action does not."""
        is_update = self.route.method in ("PUT", "PATCH") or not UPDATE_VERBS.isdisjoint(
            action_words(self.route)
        )
        return self.effect == "create" or (
            self.effect == "change" and (is_update or self.ends_with_parameter)
        )

    @property
    def ends_with_parameter(self) -> bool:
        return self.route.template.rstrip("/").endswith("}")

    @property
    def sets_a_part(self) -> bool:
        """As `PUT /boards/7/tags` does, which takes none of a board's members."""
        is_below = bool(self.route.parameters) and not self.ends_with_parameter
        return self.effect == "change" and is_below and UPDATE_VERBS.isdisjoint(action_words(self.route))

    @property
    def deletes_by_filter(self) -> bool:
        """As `DELETE /boards/7/cards?done=true` does."""
        is_below = bool(self.route.parameters) and not self.ends_with_parameter
        return self.effect == "delete" and is_below and bool(self.examples and self.plainest.draft["query"])

    @property
    def noun(self) -> str:
        return noun_in(operation_name(self.route.selector)) or noun_of(self.route.template) or self.listed_as

    @property
    def plainest(self) -> "Example":
        return min(self.examples, key=lambda example: len(example.slots))

    @property
    def plainest_first(self) -> list["Example"]:
        return sorted(self.examples, key=lambda example: len(example.slots))

    def source(self, draft: Draft) -> Source:
        path_values = tuple(map(as_text, draft["path"].values()))
        return Source(self.line, self.noun, path_values, self.reads, self.effect == "create")


@dataclass(eq=False)
class Example:
    endpoint: Endpoint = field(repr=False)
    draft: Draft
    exchange: Exchange | None = None  # None if the call is only suggested
    named: dict[str, Entity] = field(default_factory=dict)  # by slot, as each was before the call
    revealed: list[Entity] = field(default_factory=list)  # what no earlier answer had shown
    made_up: set[str] = field(default_factory=set)  # the slots of texts that the caller thought of
    rises: dict[str, Rise] = field(default_factory=dict)  # by slot
    carried: dict[str, "Example"] = field(default_factory=dict)  # a batch's calls, by the slot of each path

    @cached_property
    def slots(self) -> dict[str, Json]:
        return dict(slots_of(self.endpoint.route, self.draft))

    @property
    def naming_slots(self) -> list[str]:
        """Those of made-up ids, names and titles."""
        made_up = (slot for slot in self.slots if slot in self.made_up)
        return [slot for slot in made_up if slot.startswith("/path/") or is_naming(pointers.last_name(slot))]

    @property
    def was_accepted(self) -> bool:
        """Or is only suggested, and meant to be."""
        return self.exchange is None or is_accepted(self.exchange)

    @property
    def subject(self) -> str | None:
        """The slot of the entity that the call is about."""
        aimed = [slot for slot in self.named if starred(slot) in self.endpoint.targets]
        in_path = [slot for slot in self.named if slot.startswith("/path/")]
        return next(iter([*in_path[-1:], *aimed, *self.named]), None)

    @property
    def subject_first(self) -> list[str]:
        """The slots that name an entity."""
        return sorted(self.named, key=lambda slot: slot != self.subject)

    @property
    def subject_kind(self) -> str | None:
        return self.named[self.subject].key.kind if self.subject else None

    @property
    def edits_or_deletes(self) -> bool:
        """Whether it rewrites or removes its subject, as an upsert of one that is there does too."""
        endpoint = self.endpoint
        if endpoint.effect == "create":
            return starred(self.subject or "") in endpoint.targets
        return endpoint.is_edit or endpoint.effect == "delete"

    def concerns(self, key: Key) -> bool:
        named = self.named.values()
        return any(entity.key == key for entity in (*named, *self.revealed)) or any(
            key in entity.refers_to for entity in named if self.endpoint.effect == "change"
        )


def is_accepted(exchange: Exchange) -> bool:
    """Whether the application did what was asked. Some say that they did not inside a 200."""
    body = exchange.answer.body
    denies = isinstance(body, dict) and any(body.get(name) is False for name in ("ok", "success"))
    leads_on = exchange.call.method == "POST" and exchange.answer.status == 303
    return (exchange.succeeded and not denies) or leads_on


def signature(answer: Answer) -> str:
    """What like rejections share: the status and the words, without ids and numbers."""
    text = dumps(answer.body) if isinstance(answer.body, dict | list) else as_text(answer.body)
    return f"{answer.status} {_PARTICULARS.sub('#', text)[:_SIGNATURE_LENGTH]}"


def apparent_effect(route: Route, call: Call) -> Effect:
    """What a call's method and name say. Its answer may show more."""
    said = set(action_words(route))
    if is_graphql(route) and (root := root_field_of(call)):
        reads = root.startswith("query.")
    elif route.method in ("GET", "HEAD", "OPTIONS"):
        reads = said.isdisjoint(WRITE_VERBS - {"new", "change", "set"})
    else:
        reads = route.method == "POST" and bool(said & READ_VERBS) and said.isdisjoint(WRITE_VERBS)
    if reads:
        return "read"
    return "delete" if route.method == "DELETE" or said & DELETE_VERBS else "change"


def named_by(inventory: Inventory, endpoint: Endpoint, draft: Draft, slot: str) -> list[Entity | None]:
    """The entity of each value at a starred slot, or None where no known one has it."""
    kind, member = endpoint.references[slot]
    known = [*inventory.of(kind), *(gone for gone in inventory.deleted.values() if gone.key.kind == kind)]
    path = tuple(map(as_text, draft["path"].values()))
    found = []
    for text in map(as_text, pointers.gather(draft, slot)):
        having = [entity for entity in known if as_text(entity.value(member)) == text]
        in_scope = [entity for entity in having if entity.key.scope == path[: len(entity.key.scope)]]
        found.append(next(iter(in_scope or (having if not slot.startswith("/path/") else ())), None))
    return found


def all_named_by(inventory: Inventory, endpoint: Endpoint, draft: Draft) -> list[Entity]:
    found = (entity for slot in endpoint.references for entity in named_by(inventory, endpoint, draft, slot))
    return list(filter(None, found))


def parents_in(inventory: Inventory, endpoint: Endpoint, draft: Draft) -> list[Entity]:
    """The innermost entity that a call's path names above its own kind, if any."""
    slots = [slot for name in endpoint.route.parameters if (slot := f"/path/{name}") in endpoint.references]
    found = [entity for slot in slots for entity in named_by(inventory, endpoint, draft, slot) if entity]
    return [entity for entity in found if entity.key.kind != endpoint.kind][-1:]


def observe(inventory: Inventory, endpoint: Endpoint, draft: Draft, answer: Answer) -> list[Sighting]:
    """What an accepted call shows. A create that answers with no entity shows the one that it was sent."""
    if not endpoint.reads and is_batch(call_of(endpoint.route, draft)):
        return []  # its answer holds answers
    source = endpoint.source(draft)
    sightings = inventory.observe(source, answer.body)
    may_create = endpoint.effect in ("create", "change") and endpoint.route.method in ("POST", "PUT")
    if may_create and not any(sighting.is_outermost for sighting in sightings):
        id, fields = _sent_entity(endpoint, draft)
        if location := answer.headers.get("location") if answer.status == 201 else None:
            id = decode_segment(location.partition("?")[0].rstrip("/").rpartition("/")[2])
        if id is not None and not any(_holds(entity, id, endpoint) for entity in inventory.held.values()):
            sightings.append(inventory.add(source, endpoint.kind or endpoint.noun, id, fields))
    return sightings


def _sent_entity(endpoint: Endpoint, draft: Draft) -> tuple[Json, JsonObject]:
    """The id that a write gives its entity, if any, and the members."""
    objects = [
        value for _, value in pointers.walk(draft.get("body"), arrays=False) if isinstance(value, dict)
    ]
    if endpoint.ends_with_parameter:
        return list(draft["path"].values())[-1], objects[0] if objects else {}
    for value in objects[:2]:
        if member := id_member(value, endpoint.noun):
            return value[member], flattened(value)
    return None, {}


def _holds(entity: Entity, id: Json, endpoint: Endpoint) -> bool:
    return entity.key.id == as_text(id) and entity.key.kind in (endpoint.kind, endpoint.noun)
