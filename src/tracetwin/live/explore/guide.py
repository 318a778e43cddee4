"""What recorded exchanges say about calling an application: its endpoints, and what each call names."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from tracetwin.core.messages import Call, Exchange
from tracetwin.core.route import Route
from tracetwin.live.explore.drafts import Draft, draft_of, slots_of, starred
from tracetwin.live.explore.endpoints import (
    Endpoint,
    Example,
    Reference,
    apparent_effect,
    is_accepted,
    observe,
)
from tracetwin.live.explore.entities import ID, Entity, Inventory, Key, Kinds, Sighting
from tracetwin.live.explore.names import (
    ID_NAMES,
    KEY_NAMES,
    UPDATE_VERBS,
    action_words,
    is_opaque,
    is_revision,
    noun_at,
    noun_of,
    squashed,
)
from tracetwin.routes import Router, find_routes, line_of, operation_name
from tracetwin.routes.graphql import root_field_of
from tracetwin.routes.logins import find_logins
from tracetwin.twin.described import shape_of
from tracetwin.values import pointers
from tracetwin.values.data import UNKNOWN, Json, as_text, is_integer
from tracetwin.values.text import stems

_LOOKUP_NAMES = (*ID_NAMES, *KEY_NAMES)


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
        self.examples = [
            Example(*found, exchange)
            for exchange in exchanges
            if is_accepted(exchange)
            and exchange.call.body is not UNKNOWN
            and (found := self.match(exchange.call))
        ]
        self.kinds = Kinds((route.template for route in routes), self._looked_up())
        self.inventory = Inventory(self.kinds)  # with all that the recording showed, the deleted too
        self.created: set[Key] = set()
        self._study()

    def match(self, call: Call) -> tuple[Endpoint, Draft] | None:
        if not (found := self._router.match(call)):
            return None
        endpoint = next(endpoint for endpoint in self.endpoints if endpoint.route is found[0])
        return endpoint, draft_of(call, found[1])

    def only_reads(self, exchange: Exchange) -> bool:
        found = self.match(exchange.call)
        is_query = (root_field_of(exchange.call) or "").startswith("query.")
        return found[0].reads if found else is_query or exchange.call.method == "GET"

    def news_in(self, exchanges: Iterable[Exchange]) -> list[Exchange]:
        """The accepted exchanges whose route no example has, or one of whose members."""
        known = {(x.endpoint.line, starred(slot)) for x in self.examples for slot in (*x.slots, "")}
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
        self._find_references(example, list(entities), [])
        example.made_up = {slot for slot, value in example.slots.items() if isinstance(value, str)}
        example.made_up -= example.named.keys()
        endpoint.examples.append(example)
        self._find_targets(endpoint)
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
        before: list[dict[Key, Entity]] = []
        shown: list[list[Sighting]] = []
        texts: set[str] = set()
        for example in self.examples:
            assert example.exchange
            answer = example.exchange.answer
            sent = {slot: value for slot, value in example.slots.items() if isinstance(value, str)}
            example.made_up = {slot for slot, value in sent.items() if value not in texts}
            wanted = {as_text(value) for value in example.slots.values()}
            before.append({key: held for key, held in self.inventory.held.items() if _is_among(held, wanted)})
            shown.append(observe(self.inventory, example.endpoint, example.draft, answer))
            example.revealed = [sighting.entity for sighting in shown[-1] if sighting.is_new]
            texts.update(value for _, value in pointers.leaves(answer.body) if isinstance(value, str))
        for example, known, sightings in zip(self.examples, before, shown, strict=True):
            self._classify(example, sightings)
            made = {entity.key for entity in example.revealed} & self.created
            later = (
                held
                for key, held in self.inventory.held.items()
                if key not in known and key not in self.created
            )
            self._find_references(example, [*known.values(), *later], sightings)
            example.made_up -= example.named.keys()
            example.made_up |= {
                s for s, value in example.slots.items() if any(key.id == value for key in made)
            }
            example.endpoint.examples.append(example)
        for endpoint in self.endpoints:
            self._find_targets(endpoint)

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

    def _classify(self, example: Example, sightings: list[Sighting]) -> None:
        endpoint = example.endpoint
        assert example.exchange
        outermost = [sighting for sighting in sightings if sighting.is_outermost]
        if not outermost or _is_batch(example.draft):
            return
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

    def _find_references(self, example: Example, entities: list[Entity], shown: list[Sighting]) -> None:
        by_text: dict[str, list[tuple[Entity, str]]] = {}
        for entity in entities:
            for member, text in _identifiers(entity):
                by_text.setdefault(text, []).append((entity, member))
        answered = {sighting.entity.key for sighting in shown if sighting.is_outermost}
        for slot, value in example.slots.items():
            if not (is_integer(value) or isinstance(value, str)) or is_revision(pointers.last_name(slot)):
                continue
            scored = [
                (self._fit(example, slot, entity, member, entity.key in answered), entity, member)
                for entity, member in by_text.get(as_text(value), ())
            ]
            if scored := [fit for fit in scored if fit[0] > 0]:
                _, entity, member = max(scored, key=lambda fit: fit[0])
                example.named[slot] = entity
                example.endpoint.references.setdefault(starred(slot), Reference(entity.key.kind, member))

    def _fit(self, example: Example, slot: str, entity: Entity, member: str, is_answered: bool) -> int:
        """How likely a slot names an entity that has its value. At 0 it is chance."""
        endpoint, name = example.endpoint, pointers.last_name(slot)
        path_values = tuple(example.draft["path"].values())
        in_path, is_id = slot.startswith("/path/"), member == ID
        if (
            path_values
            and entity.key.scope != path_values[: len(entity.key.scope)]
            and not is_opaque(entity.id)
        ):
            return 0
        if in_path:
            called = {noun_of(endpoint.route.template.partition(f"{{{name}")[0]), noun_at(slot[5:])}
        elif noun := noun_at(slot if squashed(name) not in KEY_NAMES else ""):
            called = {noun}
        else:
            is_the_id = is_id and (squashed(name) in (*ID_NAMES, "ids") or endpoint.effect != "create")
            called = {endpoint.noun, *stems(operation_name(endpoint.route.selector))} if is_the_id else set()
            is_answered &= is_the_id
        score = 4 * bool(called & self.kinds.nouns.get(entity.key.kind, set())) + 4 * (
            is_id and is_opaque(entity.id)
        )
        score += 2 * (entity.key.kind in called)
        if in_path or squashed(name) in (*ID_NAMES, "ids"):
            score += 3 * (is_answered and not endpoint.is_list) + in_path
            score += 3 * any(other.key == entity.key for other in example.named.values())
        # Where ids and numbers overlap, the answer tells which of them a path takes.
        return score + is_id + 2 * (member == name) if score else 0

    def _find_targets(self, endpoint: Endpoint) -> None:
        """The last entity of the path; or those of the endpoint's own kind; or else all that are named."""
        for example in endpoint.examples if endpoint.effect != "read" else ():
            named = example.named
            in_path = [slot for slot in named if slot.startswith("/path/")]
            if endpoint.effect == "create":
                # An upsert by path is a change of whatever it names.
                aimed = [slot for slot in in_path[-1:] if named[slot].key.kind == endpoint.kind]
                aimed = aimed if endpoint.ends_with_parameter else []
            else:
                kinds = {endpoint.kind, endpoint.noun}
                own_kind = [slot for slot in named if named[slot].key.kind in kinds]
                called = {""} if in_path else {"", *kinds}
                by_id = [slot for slot in own_kind if noun_at(slot[5:]) in called and slot not in in_path]
                is_item = endpoint.ends_with_parameter
                aimed = (in_path[-1:] if is_item else []) or by_id or in_path[-1:] or list(named)
            keys = {named[slot].key for slot in aimed}
            endpoint.targets |= {starred(slot) for slot in named if named[slot].key in keys}
            if aimed and (endpoint.effect == "delete" or endpoint.ends_with_parameter or not endpoint.kind):
                endpoint.kind = named[aimed[0]].key.kind


def _identifiers(entity: Entity) -> Iterator[tuple[str, str]]:
    yield ID, entity.key.id
    for member, value in entity.fields.items():
        is_key = squashed(member) in _LOOKUP_NAMES and (is_integer(value) or isinstance(value, str))
        if is_key and as_text(value) != entity.key.id:
            yield member, as_text(value)


def _is_among(entity: Entity, texts: set[str]) -> bool:
    return any(text in texts for _, text in _identifiers(entity))


def _is_batch(draft: Draft) -> bool:
    """Whether the body holds other calls, which may be aimed at anything."""
    leaves = pointers.leaves(draft.get("body"))
    return any(
        pointers.last_name(at) == "method" and value in ("POST", "PUT", "PATCH", "DELETE")
        for at, value in leaves
    )


def _holds_a_list(body: Json) -> bool:
    """Whether an answer is a list, bare or in an envelope."""
    members = body.values() if isinstance(body, dict) else [body]
    return any(isinstance(value, list) and all(isinstance(row, dict) for row in value) for value in members)
