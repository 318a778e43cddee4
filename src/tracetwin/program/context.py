"""What a program may see and do while one call is answered."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from random import Random
from typing import Any, NoReturn

from tracetwin.capture import raw_body
from tracetwin.capture.headers import joined
from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Answer, Call
from tracetwin.core.schema import EntityType
from tracetwin.core.state import Row
from tracetwin.program.entity import Entity, plain, storable
from tracetwin.twin.model import size_of
from tracetwin.values import pointers
from tracetwin.values.clocks import EPOCH
from tracetwin.values.data import ABSENT, Blank, as_text, clone, is_integer, is_scalar, quoted
from tracetwin.values.limits import MAX_STATE_BYTES, MIB
from tracetwin.values.text import parse_query

COUNTERS = "_counters"  # the type whose rows are a program's counters


class Context:
    """One call, and the state as that call finds and leaves it."""

    def __init__(self, context: EvalContext, send: Callable[[Call], Answer] | None = None) -> None:
        """Only with `send`, which hands a call to the learned twin, may the state be changed."""
        self._context, self._send = context, send

    # The call

    @property
    def method(self) -> str:
        return self._context.call.method

    @property
    def path(self) -> str:
        return self._context.call.path

    @property
    def parameters(self) -> dict[str, str]:
        """The values in the path, by the names that the program gave them."""
        return dict(self._context.parameters)

    @property
    def query(self) -> dict[str, str]:
        """The last value of each query parameter."""
        return dict(self._context.call.query)

    def query_values(self, name: str) -> list[str]:
        """Every value of a query parameter, in the order sent."""
        return [value for sent, value in self._context.call.query if sent == name]

    @property
    def headers(self) -> dict[str, str]:
        """By lower-case name. Credentials never reach a twin."""
        return self._context.call.all_headers

    @cached_property
    def body(self) -> Any:
        """JSON as itself, a form as a dict, other text as a str, and None if there is none."""
        body = self._context.call.body
        return None if isinstance(body, Blank) else clone(body)

    @property
    def raw(self) -> bytes:
        """The body's bytes."""
        return raw_body(self._context.call)

    # Generated values, which depend only on the episode's seed and its state

    @property
    def now(self) -> datetime:
        """The episode's clock, in UTC."""
        return EPOCH + timedelta(microseconds=self._context.now // 1000)

    @cached_property
    def random(self) -> Random:
        return Random(self._context.random_bytes(16))

    @cached_property
    def _for_ids(self) -> Random:
        # Loading a state starts the count of writes again, and must not bring back the ids that it holds.
        state = self._context.state
        return Random(self._context.random_bytes(16) + f"{state.next_key} {state.size}".encode())

    def uuid(self) -> str:
        return str(uuid.UUID(bytes=self._for_ids.randbytes(16), version=4))

    def token(self, length: int, alphabet: str = "0123456789abcdef") -> str:
        return "".join(self._for_ids.choices(alphabet, k=length))

    def next(self, counter: str) -> int:
        """The next number of a counter that the program declared."""
        row = self.get(COUNTERS, name=counter) if COUNTERS in self._context.schema.types else None
        if row is None:
            raise TracetwinError(f"There is no counter {quoted(counter)}. Declare it with `counter`.")
        number: int = row["last"] + 1 + self._context.value_source.counter_offset
        self.update(row, {"last": number})
        return number

    # Ending the call, from any depth. Neither keeps what the call has changed.

    def reject(
        self,
        status: int,
        body: Any = ABSENT,
        content_type: str = "",
        headers: Mapping[str, str] | None = None,
    ) -> NoReturn:
        """Give the application's own answer."""
        raise Stop(well_formed(Answer(status, body, content_type, dict(headers or {}))))

    def refuse(self, reason: str) -> NoReturn:
        """Say that the twin does not know what the application would answer."""
        refuse("not-known", plain(str(reason)))

    # The state

    def find(self, type: str, /, **where: object) -> list[Entity]:
        """The entities whose fields have these values, oldest first. "7" finds 7: values compare as text."""
        kind = self._type(type)
        if not self._context.knows_members(type):
            refuse("unknown-value", f"The program needs the {type}, and the twin does not know them all.")
        entities = [Entity(self._context, row) for row in self._candidates(kind, where)]
        for name, value in where.items():
            text = as_text(value)
            entities = [entity for entity in entities if as_text(entity.get(name)) == text]
        return entities

    def get(self, type: str, /, **where: object) -> Entity | None:
        """The first that `find` would give."""
        found = self.find(type, **where)
        return found[0] if found else None

    def create(self, type: str, fields: Mapping[str, Any]) -> Entity:
        """Store a new entity. If it lacks an id, and the type's are numbers, it gets the next."""
        kind, row = self._type(type), Row(type, self._context.state.next_key, storable(fields))
        if kind.id_field and kind.id_field not in row.cells and (id := self._next_id(kind, row)) is not None:
            row = replace(row, cells={kind.id_field: id} | row.cells)
        return self._store(None, row)

    def update(self, entity: Entity, fields: Mapping[str, Any]) -> Entity:
        """Set some fields, and give the entity as it now is."""
        row = self._current(entity)
        return self._store(row, replace(row, cells=row.cells | storable(fields)))

    def replace(self, entity: Entity, fields: Mapping[str, Any]) -> Entity:
        """Leave the entity with its id and these fields alone."""
        row = self._current(entity)
        key = map(pointers.head, self._type(row.type).address)
        return self._store(
            row, replace(row, cells={name: row.cells[name] for name in key} | storable(fields))
        )

    def delete(self, entity: Entity) -> None:
        row = self._current(entity)
        self._check_may_write()
        self._context.remove(row)
        self._context.state = replace(self._context.state, size=self._context.state.size - size_of(row))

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
        types = self._context.schema.types
        if name not in types:
            raise TracetwinError(f"The twin has no type {quoted(name)}. Its types: {', '.join(types)}.")
        return types[name]

    def _candidates(self, kind: EntityType, where: Mapping[str, object]) -> Iterable[Row]:
        """The rows that may match: from an index where one can tell, so that a lookup is no scan."""
        table = self._context.state.tables[kind.name]
        indexed = {
            pointers.child("", name): str(value)
            for name, value in sorted(where.items())
            if type(value) in (str, int) and value != "null" and name not in kind.formulas
        }
        if self._context.state.unknown or table.has_unknown(tuple(indexed)):
            return table
        return table.find(tuple(indexed), tuple(indexed.values()))

    def _next_id(self, kind: EntityType, row: Row) -> int | None:
        """A declared type counts within the other fields of its id, and from 1."""
        assert kind.id_field
        table, offset = self._context.state.tables[kind.name], self._context.value_source.counter_offset
        if not kind.declared:
            peak = table.peak(kind.id_field)
            return None if peak is None else peak + 1 + offset
        scope = [as_text(pointers.get(row.cells, pointer)) for pointer in kind.scope]
        return (table.peak(kind.id_field, kind.scope, scope) or 0) + 1 + offset

    def _current(self, entity: Entity) -> Row:
        if not isinstance(entity, Entity):
            raise TracetwinError(f"That takes an entity of the state, not a {type(entity).__name__}.")
        if not (row := self._context.state.row(entity._row.type, entity._row.key)):
            raise TracetwinError("That entity has been deleted.")
        return row

    def _check_may_write(self) -> Callable[[Call], Answer]:
        if self._send is None:
            raise TracetwinError("Only the override of a route may change the state or make a request.")
        return self._send

    def _store(self, old: Row | None, new: Row) -> Entity:
        self._check_may_write()
        context, type = self._context, self._type(new.type)
        address = address_of(type, new)
        if any(row.key != new.key for row in context.state.tables[type.name].find(type.address, address)):
            raise TracetwinError(f"Another of the {type.name} is already at {quoted(address)}.")
        size = context.state.size + size_of(new) - size_of(old)
        if size > max(MAX_STATE_BYTES, context.state.size):
            limit = f"{MAX_STATE_BYTES // MIB} MiB"
            refuse("resource_constraint", f"This write would take the state past its limit of {limit}.")
        stored = context.store(new)
        context.state = replace(context.state, size=size)
        return Entity(context, stored)


def address_of(type: EntityType, row: Row) -> list[str]:
    """The values that single out a row. Raises TracetwinError if it lacks one."""
    values = {pointer: pointers.get(row.cells, pointer) for pointer in type.address}
    for pointer, value in values.items():
        if not is_scalar(value):
            raise TracetwinError(f"Each of the {type.name} needs {quoted(pointers.head(pointer))}.")
    return list(map(as_text, values.values()))


def well_formed(given: object) -> Answer:
    """What a function returned, as an answer that is safe to serve."""
    if not isinstance(given, Answer):
        raise TracetwinError(f"It must return a tracetwin.Answer, not {type(given).__name__}.")
    if not is_integer(given.status) or not 200 <= given.status <= 599:
        raise TracetwinError(f"An answer's status is from 200 to 599, not {given.status!r}.")
    body = plain(given.body)
    usual_type = given.content_type or ("" if body is ABSENT else "application/json")
    headers = joined([("content-type", usual_type)])
    headers |= joined((name, str(value)) for name, value in given.headers.items())
    content_type = headers.pop("content-type")
    for name in ("content-length", "transfer-encoding"):
        headers.pop(name, None)
    return Answer(given.status, body, content_type, headers, "override")
