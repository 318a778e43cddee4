"""What recorded exchanges say about calling an application: its endpoints, and what each call names."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from tracetwin.core.messages import Call, Exchange
from tracetwin.core.route import Route
from tracetwin.live.explore.batches import carried_by, is_batch, may_carry_writes
from tracetwin.live.explore.drafts import Draft, draft_of, slots_of, starred
from tracetwin.live.explore.endpoints import Endpoint, Example, apparent_effect, is_accepted, observe
from tracetwin.live.explore.entities import Entity, Inventory, Key, Kinds, Sighting
from tracetwin.live.explore.names import UPDATE_VERBS, action_words
from tracetwin.live.explore.references import drop_implied, find_named, find_targets, settle_members
from tracetwin.live.explore.relative import rises_in
from tracetwin.routes import Router, find_routes, line_of
from tracetwin.routes.graphql import root_field_of
from tracetwin.routes.logins import find_logins
from tracetwin.twin.described import shape_of
from tracetwin.values import pointers
from tracetwin.values.clocks import SECOND, read_clock
from tracetwin.values.data import UNKNOWN, Json, as_text

# The rejections that are about the call. A 200 may hold one.
_TELLING_STATUSES = frozenset({200, 400, 403, 404, 405, 409, 410, 412, 422})


class Guide:
    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        exchanges = [replace(exchange, ordinal=ordinal) for ordinal, exchange in enumerate(exchanges)]
        routes = find_routes(exchanges)
        logins = find_logins(routes, exchanges)  # signing out would end the run
        self.endpoints = [
            Endpoint(route, apparent_effect(route, exchanges[route.ordinals[0]].call))
            for route in routes
            if route.tool not in logins
        ]
        self.exchanges = exchanges
        self._router = Router(endpoint.route for endpoint in self.endpoints)
        self.recorded = [  # the examples, and between them the calls that were rejected
            Example(*found, exchange)
            for exchange in exchanges
            if (is_accepted(exchange) or exchange.answer.status in _TELLING_STATUSES)
            and exchange.call.body is not UNKNOWN
            and (found := self.match(exchange.call))
        ]
        self.examples = [example for example in self.recorded if example.was_accepted]
        self.counts_whole_seconds = any(map(_stamps_whole_seconds, self.examples))
        self.kinds = Kinds((route.template for route in routes), self._looked_up())
        self.inventory = Inventory(self.kinds)  # with all that the recording showed, the deleted too
        self.created: set[Key] = set()
        self._study()

    def match(self, call: Call) -> tuple[Endpoint, Draft] | None:
        if not (found := self._router.match(call)):
            return None
        endpoint = next(endpoint for endpoint in self.endpoints if endpoint.route is found[0])
        return endpoint, draft_of(call, found[1])

    def match_any(self, calls: Iterable[Call]) -> tuple[Endpoint, Draft] | None:
        return next(filter(None, map(self.match, calls)), None)

    def before(self, example: Example) -> list[Example]:
        """The examples that were recorded before this one."""
        end = example.exchange.ordinal if example.exchange else 0
        return [earlier for earlier in self.examples if earlier.exchange and earlier.exchange.ordinal < end]

    def stories(self, kind: str) -> dict[Hashable, Example]:
        """For each state, the first call that found a new entity of a kind in it. Its history leads there."""
        return {
            subject.state: example
            for example in reversed(self.examples)
            if example.subject and example.subject_kind == kind
            if (subject := example.named[example.subject]).state and subject.key in self.created
        }

    def removes(self, delete: Endpoint, kind: str) -> bool:
        """Whether a delete that names an entity of a kind takes it away.

        `DELETE /boards/7/cards` leaves the board. `DELETE /cards/7/tags/2` leaves the tag, if a shorter
        path deletes tags.
        """
        depth = len(delete.route.parameters)
        if depth and not delete.ends_with_parameter:
            return delete.noun in self.kinds.nouns.get(kind, ())
        return kind == delete.kind and not any(
            other.kind == kind and other.ends_with_parameter and len(other.route.parameters) < depth
            for other in self.usable("delete")
        )

    def only_reads(self, exchange: Exchange) -> bool:
        found = self.match(exchange.call)
        is_query = (root_field_of(exchange.call) or "").startswith("query.")
        return found[0].reads if found else is_query or exchange.call.method == "GET"

    def news_in(self, exchanges: Iterable[Exchange]) -> list[Exchange]:
        """The accepted exchanges whose route no example has, or one of whose members."""
        known = {
            (example.endpoint.line, starred(slot))
            for example in self.examples
            for slot in (*example.slots, "")
        }
        news = []
        for exchange in filter(is_accepted, exchanges):
            call = exchange.call
            if root_field_of(call):
                continue  # introspection tells more, and literal arguments cannot be varied
            found = self.match(call)
            route = found[0].route if found else Route("", call.method, call.path)
            slots = dict(slots_of(route, found[1] if found else draft_of(call, {})))
            sent = {(line_of(route), starred(slot)) for slot in (*slots, "")}
            # A member that no answer shows may only have been ignored.
            shown = {pointers.last_name(at) for at, _ in pointers.walk(exchange.answer.body)}
            if any(not slot or call.query or pointers.last_name(slot) in shown for _, slot in sent - known):
                news.append(exchange)
                known |= sent
        return news

    def add(self, endpoint: Endpoint) -> None:
        self.endpoints.append(endpoint)
        self._router = Router(endpoint.route for endpoint in self.endpoints)

    def has_route(self, method: str, template: str) -> Endpoint | None:
        """The endpoint with this method and path, whatever its parameters are called."""
        wanted = shape_of(Route("", method, template))
        plain = (endpoint for endpoint in self.endpoints if not endpoint.route.selector)
        return next((endpoint for endpoint in plain if shape_of(endpoint.route) == wanted), None)

    def first_answer(self, template: str) -> Json:
        """What the recording's first read of a path showed."""
        read = self.has_route("GET", template)
        return (
            read.examples[0].exchange.answer.body
            if read and read.examples and read.examples[0].exchange
            else None
        )

    def usable(self, *effects: str) -> list[Endpoint]:
        return [
            endpoint
            for endpoint in self.endpoints
            if endpoint.examples and endpoint.is_confirmed and (not effects or endpoint.effect in effects)
        ]

    def suggest(self, endpoint: Endpoint, draft: Draft, entities: Iterable[Entity]) -> Example:
        """Add a call that the recording does not show. It may name the given entities."""
        example = Example(endpoint, draft)
        example.made_up = {slot for slot, value in example.slots.items() if isinstance(value, str)}
        endpoint.references = find_named(self.kinds, example, entities) | endpoint.references
        drop_implied(example)
        endpoint.examples.append(example)
        find_targets(endpoint)
        return example

    def _looked_up(self) -> set[str]:
        return {
            as_text(value)
            for example in self.examples
            for slot, value in example.slots.items()
            if slot.startswith("/path/") or (example.endpoint.reads and isinstance(value, str))
        }

    def _study(self) -> None:
        self._find_settings()
        self._borrow_nouns()
        held_before: dict[Example, dict[Key, Entity]] = {}
        shown: dict[Example, list[Sighting]] = {}
        texts: set[str] = set()
        for example in self.recorded:
            assert example.exchange
            answer = example.exchange.answer
            sent = {slot: value for slot, value in example.slots.items() if isinstance(value, str)}
            example.made_up = {slot for slot, value in sent.items() if value not in texts}
            held_before[example] = dict(self.inventory.held)
            if example.was_accepted:
                shown[example] = observe(self.inventory, example.endpoint, example.draft, answer)
                example.revealed = [sighting.entity for sighting in shown[example] if sighting.is_new]
                texts.update(value for _, value in pointers.leaves(answer.body) if isinstance(value, str))
        for example in self.recorded:
            self._study_call(example, held_before[example], shown.get(example, []))
        settle_members(self.endpoints)
        for endpoint in self.endpoints:
            find_targets(endpoint)
        for delete in self.usable("delete"):
            if delete.ends_with_parameter and not self.removes(delete, delete.kind):
                holders = [slot for slot in delete.references if slot.startswith("/path/")][-2:]
                delete.targets.update(holders)  # it changes the entity that has the link
        for example in self.recorded:
            for part in (example, *example.carried.values()):
                drop_implied(part)
            example.rises = rises_in(example, held_before[example].values())

    def _study_call(self, example: Example, held: dict[Key, Entity], sightings: list[Sighting]) -> None:
        assert example.exchange
        endpoint, sent = example.endpoint, example.exchange.call
        outermost = [sighting for sighting in sightings if sighting.is_outermost]
        if outermost and not may_carry_writes(sent):
            self._classify(example, outermost)
        # A seeded entity may be named before any answer has shown it.
        seeded = {key: entity for key, entity in self.inventory.held.items() if key not in self.created}
        entities = [*held.values(), *(entity for key, entity in seeded.items() if key not in held)]
        if endpoint.effect == "create" and endpoint.ends_with_parameter:
            # The name that a path gives a new entity may be that of another, of some other kind.
            new_ids = {entity.key.id for entity in example.revealed} & {*example.draft["path"].values()}
            entities = [entity for entity in entities if entity.key.id not in new_ids]
        for slot, readings in carried_by(sent).items() if is_batch(sent) else ():
            for call in readings:
                if slot not in example.carried and (found := self.match(call)):
                    example.carried[slot] = Example(*found, replace(example.exchange, call=call))
                    find_named(self.kinds, example.carried[slot], entities)
        if example.carried:
            example.made_up = set()
        else:
            answered = [sighting.entity for sighting in outermost]
            references = find_named(self.kinds, example, entities, answered)
            if example.was_accepted:
                endpoint.references = references | endpoint.references
            made = [entity.key.id for entity in example.revealed if entity.key in self.created]
            example.made_up |= {slot for slot, value in example.slots.items() if value in made}
        if example.was_accepted:
            endpoint.examples.append(example)

    def _borrow_nouns(self) -> None:
        """`/{db}` and `/{db}/{id}` say nothing of their entities. A list that shows the same ids does."""
        nouns: dict[str, str] = {}
        for read in self.examples:
            if read.exchange and read.endpoint.reads and not read.endpoint.ends_with_parameter:
                leaves = pointers.leaves(read.exchange.answer.body)
                listed = (value for at, value in leaves if "*" in starred(at) and isinstance(value, str))
                nouns = dict.fromkeys(listed, read.endpoint.noun) | nouns
        for example in self.examples:
            if example.exchange and example.endpoint.ends_with_parameter and not example.endpoint.noun:
                answered = pointers.get(example.exchange.answer.body, "/id")
                id = answered if isinstance(answered, str) else list(example.draft["path"].values())[-1]
                example.endpoint.listed_as = nouns.get(id, "")

    def _find_settings(self) -> None:
        """A write is to a setting if its path has no parameter, and a read of it shows no list."""
        for read in self.examples:
            route = read.endpoint.route
            assert read.exchange
            body = read.exchange.answer.body
            if route.method == "GET" and not (route.parameters or route.selector) and not _holds_a_list(body):
                for endpoint in self.endpoints:
                    if endpoint.route.template == route.template and endpoint.effect == "change":
                        endpoint.effect = "setting"

    def _classify(self, example: Example, outermost: list[Sighting]) -> None:
        endpoint = example.endpoint
        assert example.exchange
        first = outermost[0]
        endpoint.kind = endpoint.kind or first.entity.key.kind
        endpoint.is_list |= endpoint.reads and "*" in starred(first.pointer)
        may_create = endpoint.route.method != "PATCH" and UPDATE_VERBS.isdisjoint(
            action_words(endpoint.route)
        )
        says_created = example.exchange.answer.status == 201
        if first.is_new and may_create and (endpoint.effect in ("change", "create") or says_created):
            self.created.update(sighting.entity.key for sighting in outermost if sighting.is_new)
            endpoint.effect = "create"


def _stamps_whole_seconds(example: Example) -> bool:
    """Whether a write's answer shows the time of the call, with no fraction of a second."""
    exchange = example.exchange
    if example.endpoint.reads or not exchange:
        return False
    clocks = filter(None, (read_clock(value) for _, value in pointers.leaves(exchange.answer.body)))
    return any(
        spelling.resolution == SECOND and abs(instant - exchange.started) < 5 * SECOND
        for instant, spelling in clocks
    )


def _holds_a_list(body: Json) -> bool:
    """Whether an answer is a list, bare or in an envelope."""
    members = body.values() if isinstance(body, dict) else [body]
    return any(isinstance(value, list) and all(isinstance(row, dict) for row in value) for value in members)
