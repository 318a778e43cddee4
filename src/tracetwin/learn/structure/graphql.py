"""Recorded GraphQL as calls of root fields.

The learner sees one call for each root field, with its arguments by name and an answer without aliases. An
entity that stands inside another is reduced to a link, as a GraphQL client's cache does, so that it is
learned once however many selections showed it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from tracetwin.core.messages import Exchange
from tracetwin.learn.lexicon import PLAIN_VERBS
from tracetwin.learn.structure.resources import show_the_same
from tracetwin.routes.graphql_fields import LINK_TYPE, RootField, Selected, root_fields
from tracetwin.values import pointers
from tracetwin.values.data import Json, JsonObject, is_scalar
from tracetwin.values.text import singular, stems, words

Nested = list[tuple[str, JsonObject]]  # entities that stood inside others, each with its field's name


def one_field_each(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """The timeline in which a document of several root fields is an exchange for each."""
    timeline = []
    for exchange in exchanges:
        fields, body = root_fields(exchange.call), exchange.answer.body
        if len(fields) < 2 or not _ran(exchange) or not isinstance(body["data"], dict) or "errors" in body:
            timeline.append(exchange)
            continue
        span = (exchange.ended - exchange.started) // len(fields)
        for index, field in enumerate(fields):
            key, started = field.selected.key, exchange.started + index * span
            answer = replace(exchange.answer, body=body | {"data": {key: body["data"].get(key)}})
            call = field.alone(exchange.call)
            timeline.append(
                replace(exchange, call=call, answer=answer, started=started, ended=started + span)
            )
    return timeline


def as_field_calls(exchanges: Sequence[Exchange]) -> tuple[list[Exchange], dict[int, Nested]]:
    """The exchanges, and by ordinal the entities that were reduced to links.

    A document that never ran may be invalid in itself, so it says nothing of its field's arguments.
    """
    parsed = {exchange.ordinal: root_fields(exchange.call) for exchange in exchanges}
    ran = {
        exchange.call.body["query"] for exchange in exchanges if parsed[exchange.ordinal] and _ran(exchange)
    }
    fields = {
        exchange.ordinal: found[0]
        for exchange in exchanges
        if len(found := parsed[exchange.ordinal]) == 1 and exchange.call.body["query"] in ran
        if not found[0].selected.name.startswith("__")
    }
    results = {e.ordinal: _result(e, fields[e.ordinal]) for e in exchanges if e.ordinal in fields}
    links = _Links([(fields[ordinal], result) for ordinal, result in results.items()])
    nested: dict[int, Nested] = {ordinal: [] for ordinal in fields}
    calls = list(exchanges)
    for ordinal, field in fields.items():
        calls[ordinal] = _field_call(calls[ordinal], field, links.reduce(results[ordinal], nested[ordinal]))
    return calls, nested


def type_names(exchanges: Sequence[Exchange]) -> frozenset[str]:
    """The types that fragments are written on. Inline fragments may mean that those are only interfaces."""
    documents = {
        exchange.call.body["query"] for exchange in exchanges if _ran(exchange) and root_fields(exchange.call)
    }
    if any(re.search(r"\.\.\.\s*on\b", document) for document in documents):
        return frozenset()
    return frozenset(re.findall(r"\bfragment\s+\w+\s+on\s+(\w+)", " ".join(documents)))


def _ran(exchange: Exchange) -> bool:
    return exchange.answer.ok and isinstance(exchange.answer.body, dict) and "data" in exchange.answer.body


def _result(exchange: Exchange, field: RootField) -> Json:
    data = exchange.answer.body["data"] if _ran(exchange) else None
    return _without_aliases(data.get(field.selected.key), field.selected) if isinstance(data, dict) else None


def _without_aliases(value: Json, field: Selected) -> Json:
    if isinstance(value, list):
        return [_without_aliases(element, field) for element in value]
    if not isinstance(value, dict) or not field.fields:
        return value
    return {
        inner.member: _without_aliases(value[inner.key], inner)
        for inner in field.fields
        if inner.key in value
    }


def _field_call(exchange: Exchange, field: RootField, result: Json) -> Exchange:
    body = exchange.answer.body
    if _ran(exchange) and isinstance(body["data"], dict):
        body = body | {"data": {field.selected.name: result}}
    if isinstance(body, dict) and isinstance(body.get("errors"), list):
        body = body | {"errors": [_unplaced(error, field) for error in body["errors"]]}
    call = field.as_call(exchange.call, _members_in(result))
    return replace(exchange, call=call, answer=replace(exchange.answer, body=body))


def _unplaced(error: Json, field: RootField) -> Json:
    """An error without what only its document decided."""
    if not isinstance(error, dict) or error.get("path") != [field.selected.key]:
        return error
    return {
        name: {"path": [field.selected.name], "locations": []}.get(name, value)
        for name, value in error.items()
    }


def _members_in(value: Json) -> JsonObject | None:
    """The selection that a value answers."""
    by_member: dict[str, list[Json]] = {}
    for found in _objects(value):
        for name, member in found.items():
            by_member.setdefault(name, []).append(member)
    return {name: _members_in(members) for name, members in by_member.items()} or None


def _objects(value: Json) -> Iterator[JsonObject]:
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list):
        for element in value:
            yield from _objects(element)


def _entities(value: Json) -> Iterator[JsonObject]:
    """The outermost objects that have an id."""
    for found in _objects(value):
        if _is_entity(found):
            yield found
        else:
            yield from _entities(list(found.values()))


class _Links:
    """Finds the members that hold entities of a sort that some query returns by themselves."""

    def __init__(self, results: list[tuple[RootField, Json]]) -> None:
        self._returned: dict[Json, list[tuple[str, JsonObject]]] = {}  # by id, each with its query's noun
        nested: dict[str, list[JsonObject]] = {}
        for field, result in results:
            *_, last = "", *(word for word in words(field.selected.name) if word not in PLAIN_VERBS)
            for entity in _entities(result) if field.name.startswith("query.") else ():
                self._returned.setdefault(entity["id"], []).append((singular(last), entity))
            for found in (found for _, found in pointers.walk(result) if _is_entity(found)):
                for name, value in found.items():
                    nested.setdefault(name, []).extend(_objects(value))
        self._targets = {
            name: noun for name, copies in nested.items() if (noun := self._target(name, copies))
        }

    def _target(self, name: str, copies: list[JsonObject]) -> str | None:
        """The noun of the queries that return these entities, by its name or else by their fields."""
        if not all(map(_is_entity, copies)):
            return None
        returned = [
            (noun, copy, entity) for copy in copies for noun, entity in self._returned.get(copy["id"], ())
        ]
        votes = Counter(
            noun for noun, copy, entity in returned if len(copy) == 1 or show_the_same(copy, entity, "id")
        )
        named = (noun for noun, _, _ in returned if noun in stems(name))
        return next(chain(named, (noun for noun, _ in votes.most_common())), None)

    def reduce(self, value: Json, nested: Nested) -> Json:
        """A value with links in place of the entities inside its own, which go to `nested`."""
        if isinstance(value, list):
            return [self.reduce(element, nested) for element in value]
        if not isinstance(value, dict):
            return value
        if not _is_entity(value):
            return {name: self.reduce(member, nested) for name, member in value.items()}
        return {name: self._link(name, member, nested) for name, member in value.items()}

    def _link(self, name: str, value: Json, nested: Nested) -> Json:
        if name not in self._targets or not isinstance(value, list | dict):
            return value
        if isinstance(value, list):
            return [self._link(name, element, nested) for element in value]
        nested.append((name, self.reduce(value, nested)))
        return {"id": value["id"], LINK_TYPE: self._targets[name]}


def _is_entity(value: Json) -> bool:
    return isinstance(value, dict) and is_scalar(value.get("id"))
