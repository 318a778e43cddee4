"""Routes that no exchange shows: those that other kinds of entity have, and those of a description."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tracetwin.capture.openapi import Described
from tracetwin.core.route import Route
from tracetwin.live.explore.drafts import Draft, call_of, put
from tracetwin.live.explore.endpoints import Effect, Endpoint, Example, apparent_effect
from tracetwin.live.explore.entities import Entity
from tracetwin.live.explore.names import CREATE_VERBS, KEY_NAMES, action_words, noun_in, squashed
from tracetwin.live.explore.unsent import container_of, rarest, value_for, writable_fields
from tracetwin.live.explore.variations import Variations
from tracetwin.routes import parameters_of
from tracetwin.values import pointers
from tracetwin.values.clocks import read_clock
from tracetwin.values.data import ABSENT, JsonObject, is_scalar
from tracetwin.values.text import singular

# What follows a kind's plural in the routes that most kinds have.
_USUAL = re.compile(r"/?|/\{[^}]*\}/?|[./:](create|add|update|delete|remove|info|get|detail)/?")
_CONVENTIONS: tuple[tuple[str, Effect, str], ...] = (
    ("GET", "read", "/{id}"),
    ("POST", "create", ""),
    ("PATCH", "change", "/{id}"),
    ("DELETE", "delete", "/{id}"),
)
_DISRUPTIVE = re.compile("logout|signout|shutdown|restart|reboot|password")  # they could end the run
_LIST = re.compile(r"(?P<prefix>.*[/](?P<plural>[\w-]+s))(?:[./:]list)?(?P<slash>/?)")


def by_analogy(variations: Variations) -> Iterator[Endpoint]:
    guide = variations.guide
    lists = [
        (endpoint, found)
        for endpoint in guide.usable("read")
        if endpoint.is_list
        and not endpoint.route.selector
        and (found := _LIST.fullmatch(endpoint.route.template))
        if singular(found["plural"].lower()).endswith(endpoint.kind)
    ]
    lists = list({endpoint.kind: (endpoint, found) for endpoint, found in reversed(lists)}.values())[::-1]
    for listing, spelling in lists:
        entities = [entity for entity in variations.inventory.of(listing.kind) if entity.fields]
        for sibling, rest, plural in (
            _usual_routes(variations, lists, listing, spelling["slash"]) if entities else ()
        ):
            template = spelling["prefix"] + re.sub(r"\{[^}]*\}", f"{{{listing.kind}_key}}", rest)
            method, effect = sibling.endpoint.route.method, sibling.endpoint.effect
            has_one = any(
                (other.kind, other.effect, other.route.method) == (listing.kind, effect, method)
                and (effect == "create" or ("{" in rest and other.ends_with_parameter))
                for other in guide.usable()
            )
            if guide.has_route(method, template) or has_one:
                continue
            route = Route(f"{method} {template}", method, template, parameters_of(template))
            endpoint = Endpoint(route, effect, listing.kind, is_confirmed=False)
            for draft in _drafts(variations, sibling, route, entities, {plural: spelling["plural"]}):
                guide.suggest(endpoint, draft, variations.inventory.held.values())
            if endpoint.examples:
                guide.add(endpoint)
                yield endpoint


def _usual_routes(
    variations: Variations, lists: Sequence[tuple[Endpoint, re.Match[str]]], listing: Endpoint, slash: str
) -> Iterator[tuple[Example, str, str]]:
    """Other kinds' examples, each with what follows its plural, and that plural."""
    for other, spelling in lists:
        for endpoint in variations.guide.usable() if other is not listing else ():
            rest = endpoint.route.template.removeprefix(spelling["prefix"])
            is_usual = _USUAL.fullmatch(rest) and not endpoint.is_list and endpoint.kind == other.kind
            is_usual = is_usual and not isinstance(endpoint.plainest.draft.get("body"), list)
            if is_usual and (rest.strip("/") or endpoint.effect == "create"):
                yield endpoint.plainest, rest, spelling["plural"]
    if listing.route.method == "GET" and listing.route.template.rstrip("/").endswith("s"):
        bare: Draft = listing.plainest.draft | {"query": {}}
        creates = (e.plainest for e in variations.guide.usable("create") if e.kind == listing.kind)
        with_body: Draft = next((example.draft for example in creates), bare | {"body": {}})
        for method, effect, rest in _CONVENTIONS:
            endpoint = Endpoint(replace(listing.route, method=method), effect, listing.kind)
            yield Example(endpoint, with_body if endpoint.is_edit else bare), rest + slash, ""


def _drafts(
    variations: Variations, sibling: Example, route: Route, entities: list[Entity], plurals: dict[str, str]
) -> Iterator[Draft]:
    """The sibling's call for another kind: first with all that may be set, and then with the least."""
    entity = entities[0]
    path = [*entity.key.scope, entity.key.id]
    if len(path) < len(route.parameters):
        return
    draft = sibling.draft | {"path": dict(zip(route.parameters, path, strict=False))}
    inner = container_of(variations, sibling)
    subject = sibling.named.get(sibling.subject or "")
    is_create = sibling.endpoint.effect == "create"
    if sibling.endpoint.effect in ("create", "change") and inner:
        draft = put(draft, inner, {})
    for slot, value in sibling.slots.items():
        if slot.startswith("/path/"):
            continue
        if subject and not is_create and slot in sibling.named and sibling.named[slot].key == subject.key:
            renamed = slot.replace(subject.key.kind, entity.key.kind)
            draft = put(put(draft, slot, ABSENT), renamed, entity.id)
        elif slot.endswith("/relationships"):
            draft = put(draft, slot, ABSENT)
        elif isinstance(value, str) and value in plurals and pointers.get(draft, slot) is not ABSENT:
            draft = put(draft, slot, plurals[value])
    if sibling.endpoint.effect not in ("create", "change"):
        yield draft
        return
    fields = {name: entity.fields.get(name) or rarest([entity], name) for name in writable_fields([entity])}
    fields = {name: value for name, value in fields.items() if is_scalar(value) and not read_clock(value)}
    texts = [name for name, value in fields.items() if isinstance(value, str) and " " in value]
    least = [name for name in fields if squashed(name) in (*KEY_NAMES, "title")] or texts[:1]
    whole = is_create or route.method == "PUT"
    for names in dict.fromkeys([tuple(fields), tuple(least)] if whole else [tuple(texts[:1] or least)]):
        if names and inner:
            yield put(draft, inner, pointers.get(draft, inner) | {name: fields[name] for name in names})


def from_description(
    variations: Variations, described: Sequence[Described], headers: JsonObject
) -> Iterator[Endpoint]:
    """Note what is said of the known endpoints, and give the others."""
    guide = variations.guide
    for operation in described:
        route = operation.route
        known = None if route.selector else guide.has_route(route.method, route.template)
        if known:
            known.suggested |= {
                s: schema for s, schema in operation.slots.items() if not s.startswith("/path/")
            }
        if (known and known.examples) or _DISRUPTIVE.search("".join(action_words(route))):
            continue
        draft: Draft = {
            "path": dict.fromkeys(route.parameters, "1"),
            "query": {},
            "headers": headers,
        } | operation.fixed
        effect = apparent_effect(route, call_of(route, draft))
        endpoint = Endpoint(route, effect, is_confirmed=False, suggested=dict(operation.slots))
        noun = noun_in(operation.shows) or endpoint.noun
        endpoint.kind = noun if noun in guide.kinds.nouns else ""
        is_plural = singular(path := route.template.rstrip("/")) != path
        if (
            effect == "change"
            and route.method == "POST"
            and (CREATE_VERBS & set(action_words(route)) or is_plural)
        ):
            endpoint.effect, endpoint.kind = "create", noun
        for slot in operation.required:
            draft = put(draft, slot, value_for(variations, endpoint, slot, operation.slots[slot]))
        guide.kinds.add_template(route.template)
        guide.suggest(endpoint, draft, variations.inventory.held.values())
        guide.add(endpoint)
        yield endpoint
