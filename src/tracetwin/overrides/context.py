"""What an override may see and do while one call is answered."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Answer, Call
from tracetwin.core.scene import Scene, Stop, refuse
from tracetwin.core.schema import EntityType, is_field
from tracetwin.core.state import Row
from tracetwin.twin.model import size_of
from tracetwin.values import pointers
from tracetwin.values.clocks import EPOCH
from tracetwin.values.data import (
    ABSENT,
    UNKNOWN,
    Json,
    JsonObject,
    as_text,
    check_storable,
    clone,
    is_scalar,
    quoted,
)
from tracetwin.values.limits import MAX_STATE_BYTES, MIB
from tracetwin.values.text import parse_query


class Entity(Mapping[str, Any]):
    """An entity's fields as a read would show them. It cannot be changed: see `Context.update`."""

    def __init__(self, scene: Scene, row: Row, own: Mapping[str, Callable[[], Json]] | None = None) -> None:
        self._scene, self._row, self._own = scene, row, own or {}

    def __getitem__(self, name: str) -> Any:
        value = self._value(name)
        if value is ABSENT:
            raise KeyError(name)
        if value is UNKNOWN:
            refuse("unknown-value", f"An override needs {quoted(name)}, which the twin does not know.")
        return clone(value)

    def __iter__(self) -> Iterator[str]:
        cells = dict.fromkeys([*self._row.cells, *self._scene.schema.types[self._row.type].formulas])
        return (cell for cell in cells if is_field(cell) and self._value(cell) is not ABSENT)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _value(self, name: str) -> Json:
        return self._own[name]() if name in self._own else self._scene.field(self._row, name)


class Context:
    """One call, and the state as that call finds and leaves it."""

    def __init__(self, scene: Scene, send: Callable[[Call], Answer] | None = None) -> None:
        """Only with `send`, which hands a call to the learned twin, may the state be changed."""
        self._scene, self._send = scene, send

    @property
    def method(self) -> str:
        return self._scene.call.method

    @property
    def path(self) -> str:
        return self._scene.call.path

    @property
    def parameters(self) -> dict[str, str]:
        """The values in the path, by the names that the override gave them."""
        return dict(self._scene.parameters)

    @property
    def query(self) -> dict[str, str]:
        return dict(self._scene.call.query)

    @property
    def headers(self) -> dict[str, str]:
        """Those that can change an outcome, such as `if-match`. Credentials never reach a twin."""
        return dict(self._scene.call.headers)

    @cached_property
    def body(self) -> Any:
        """None if there is none."""
        return None if self._scene.call.body is ABSENT else clone(self._scene.call.body)

    @property
    def now(self) -> datetime:
        """The episode's clock."""
        return EPOCH + timedelta(microseconds=self._scene.now // 1000)

    @cached_property
    def random(self) -> random.Random:
        """Draws that depend only on the episode's seed and its writes so far."""
        return random.Random(self._scene.random_bytes(16))

    def find(self, type: str, /, **where: object) -> list[Entity]:
        """The entities whose fields have these values. They are compared as text, so "7" finds 7."""
        self._type(type)
        if not self._scene.knows_members(type):
            refuse("unknown-value", f"An override needs the {type}, and the twin does not know them all.")
        entities = (Entity(self._scene, row) for row in self._scene.state.tables[type])
        return [
            entity
            for entity in entities
            if all(as_text(entity.get(name)) == as_text(value) for name, value in where.items())
        ]

    def get(self, type: str, /, **where: object) -> Entity | None:
        """The first that `find` would give."""
        return next(iter(self.find(type, **where)), None)

    def create(self, type: str, fields: Mapping[str, Any]) -> Entity:
        """Store a new entity. If it lacks an id, and the type's are numbers, it gets the next."""
        kind, cells = self._type(type), _storable(fields)
        table = self._scene.state.tables[type]
        if kind.id_field and kind.id_field not in cells and (peak := table.peak(kind.id_field)) is not None:
            cells[kind.id_field] = peak + 1
        return self._store(None, Row(type, self._scene.state.next_key, cells))

    def update(self, entity: Entity, fields: Mapping[str, Any]) -> Entity:
        row = self._current(entity)
        return self._store(row, replace(row, cells=row.cells | _storable(fields)))

    def delete(self, entity: Entity) -> None:
        row = self._current(entity)
        self._check_may_write()
        self._scene.remove(row)
        self._scene.state = replace(self._scene.state, size=self._scene.state.size - size_of(row))

    def request(self, method: str, target: str, body: Any = ABSENT) -> Answer:
        """Call one of the learned routes, as part of this call. If the twin refuses that, it refuses this."""
        send = self._check_may_write()
        path, _, query = target.partition("?")
        headers = {} if body is ABSENT else {"content-type": "application/json"}
        answer = send(Call(method.upper(), path, parse_query(query), plain(body), headers))
        if answer.refusal:
            raise Stop(answer)
        return replace(answer, body=clone(answer.body), headers=dict(answer.headers))

    def _type(self, name: str) -> EntityType:
        types = self._scene.schema.types
        if name not in types:
            raise TracetwinError(f"The twin has no type {quoted(name)}. Its types: {', '.join(types)}.")
        return types[name]

    def _current(self, entity: Entity) -> Row:
        if not (row := self._scene.state.row(entity._row.type, entity._row.key)):
            raise TracetwinError("That entity has been deleted.")
        return row

    def _check_may_write(self) -> Callable[[Call], Answer]:
        if self._send is None:
            raise TracetwinError("Only the override of a route may change the state or make a request.")
        return self._send

    def _store(self, old: Row | None, new: Row) -> Entity:
        self._check_may_write()
        scene, type = self._scene, self._type(new.type)
        if lacking := [at for at in type.address if not is_scalar(pointers.get(new.cells, at))]:
            raise TracetwinError(f"Each of the {type.name} needs {quoted(pointers.head(lacking[0]))}.")
        address = [as_text(pointers.get(new.cells, at)) for at in type.address]
        if any(row.key != new.key for row in scene.state.tables[type.name].find(type.address, address)):
            raise TracetwinError(f"Another of the {type.name} is already at {quoted(address)}.")
        size = scene.state.size + size_of(new) - size_of(old)
        if size > max(MAX_STATE_BYTES, scene.state.size):
            limit = f"{MAX_STATE_BYTES // MIB} MiB"
            refuse("resource_constraint", f"This write would take the state past its limit of {limit}.")
        stored = scene.store(new)
        scene.state = replace(scene.state, size=size)
        return Entity(scene, stored)


def plain(value: Any) -> Json:
    """A private copy of what an override gave, as JSON. Raises UnusableJsonError if it is none."""
    if value is not ABSENT:
        check_storable(value := _copied(value))
    return value


def _copied(value: Any) -> Json:
    if isinstance(value, Mapping):
        return {name: _copied(member) for name, member in value.items()}
    return [_copied(element) for element in value] if isinstance(value, list | tuple) else value


def _storable(fields: Mapping[str, Any]) -> JsonObject:
    return dict(plain(fields))
