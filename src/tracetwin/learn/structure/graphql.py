"""Recorded GraphQL as calls of root fields.

The learner sees one call for each root field, with its arguments by name and an answer without aliases. An
entity that stands inside another is reduced to a link, as a GraphQL client's cache does, so that it is
learned once however many selections showed it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tracetwin.core.messages import Exchange
from tracetwin.learn.lexicon import PLAIN_VERBS
from tracetwin.routes.graphql_fields import LINK_TYPE, RootField, Selected, root_fields
from tracetwin.values.data import Json, JsonObject, is_scalar
from tracetwin.values.text import singular, words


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


def as_field_calls(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """A document that never ran may be invalid in itself, so it says nothing of its field's arguments."""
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
    return [
        _field_call(e, fields[e.ordinal], links.reduce(results[e.ordinal])) if e.ordinal in fields else e
        for e in exchanges
    ]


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
        if is_scalar(found.get("id")):
            yield found
        else:
            yield from _entities(list(found.values()))


class _Links:
    """Finds the members that only ever hold entities which some query returns by themselves."""

    def __init__(self, results: list[tuple[RootField, Json]]) -> None:
        self._nouns: dict[Json, set[str]] = {}  # by id, what the queries that return it are about
        self._held: dict[Json, dict[str, list[Json]]] = {}  # by id, every value of each field
        nested: dict[str, list[JsonObject]] = {}
        for field, result in results:
            last_word = [word for word in words(field.selected.name) if word not in PLAIN_VERBS][-1:]
            for entity in _entities(result):
                if field.name.startswith("query."):
                    self._nouns.setdefault(entity["id"], set()).update(map(singular, last_word))
                for name, value in entity.items():
                    self._held.setdefault(entity["id"], {}).setdefault(name, []).append(value)
                    nested.setdefault(name, []).extend(_objects(value))
        self._targets = {
            name: noun for name, copies in nested.items() if (noun := self._target(name, copies))
        }

    def _target(self, name: str, copies: list[JsonObject]) -> str | None:
        if not copies or not all(is_scalar(copy.get("id")) and copy["id"] in self._held for copy in copies):
            return None
        known = {field for copy in copies for field in self._held[copy["id"]]}
        agreeing = sum(map(self._agrees, copies))
        if agreeing * 2 <= len(copies) or not all(known.issuperset(copy) for copy in copies):
            return None
        nouns = Counter(noun for copy in copies for noun in sorted(self._nouns.get(copy["id"], ())))
        own = [noun for noun in nouns if noun in map(singular, words(name))]
        return next(iter(own or [noun for noun, _ in nouns.most_common(1)]), None)

    def _agrees(self, copy: JsonObject) -> bool:
        held = self._held[copy["id"]]
        return all(value in held[name] for name, value in copy.items() if is_scalar(value) and name in held)

    def reduce(self, value: Json) -> Json:
        if isinstance(value, list):
            return [self.reduce(element) for element in value]
        if not isinstance(value, dict):
            return value
        if not is_scalar(value.get("id")):
            return {name: self.reduce(member) for name, member in value.items()}
        return {name: self._link(name, member) for name, member in value.items()}

    def _link(self, name: str, value: Json) -> Json:
        if name not in self._targets:
            return value
        if isinstance(value, list):
            return [self._link(name, element) for element in value]
        return {"id": value["id"], LINK_TYPE: self._targets[name]} if isinstance(value, dict) else value
