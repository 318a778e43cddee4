"""Entities as a program reads them, and a program's values as the engine keeps them."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tracetwin.core.context import EvalContext, refuse
from tracetwin.core.errors import TracetwinError
from tracetwin.core.schema import is_field
from tracetwin.core.state import Row
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, check_storable, clone, quoted


class Entity(Mapping[str, Any]):
    """An entity's fields as a read would show them. It cannot be changed: see `Context.update`.

    Reading a field that is unknown refuses the call.
    """

    __slots__ = ("_context", "_own", "_row")

    def __init__(
        self, context: EvalContext, row: Row, own: Mapping[str, Callable[[], Json]] | None = None
    ) -> None:
        self._context, self._row, self._own = context, row, own

    def __getitem__(self, name: str) -> Any:
        value = self._value(name)
        if value is ABSENT:
            raise KeyError(name)
        if value is UNKNOWN:
            refuse("unknown-value", f"The twin does not know {quoted(name)} of one of the {self._row.type}.")
        return clone(value)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._value(name) is not ABSENT

    def __iter__(self) -> Iterator[str]:
        type = self._context.schema.types[self._row.type]
        if type.declared and not type.formulas:
            return iter(self._row.cells)
        cells = dict.fromkeys([*self._row.cells, *type.formulas])
        return (cell for cell in cells if is_field(cell) and cell in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __or__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**clone(self._fields()), **other}

    def __ror__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**other, **clone(self._fields())}

    def __repr__(self) -> str:
        return f"Entity({self._row.type!r}, {self._row.cells!r})"

    def knows(self, name: str) -> bool:
        """Whether the field can be read without refusing the call."""
        return self._value(name) is not UNKNOWN

    def _fields(self) -> Mapping[str, Any]:
        """A declared type's row usually holds its fields as they read, which spares a lookup for each."""
        type, cells = self._context.schema.types[self._row.type], self._row.cells
        as_stored = type.declared and not type.formulas and not self._row.inferred
        return cells if as_stored and UNKNOWN not in cells.values() else {**self}

    def _value(self, name: str) -> Json:
        if self._own and name in self._own:
            return self._own[name]()
        return self._context.field(self._row, name)


def plain(value: Any) -> Json:
    """A private copy of what a program gave, as JSON. Raises UnusableJsonError if it is none."""
    if value is not ABSENT:
        check_storable(value := _copied(value, _refuse_unknown))
    return value


def storable(fields: Mapping[str, Any]) -> JsonObject:
    """An entity's fields as its row holds them. Only a whole field may be unknown."""
    if not isinstance(fields, Mapping):
        raise TracetwinError(f"An entity's fields are a dict, not a {type(fields).__name__}.")
    unknown = [name for name, value in fields.items() if value is UNKNOWN]
    cells: JsonObject = _copied({**fields, **dict.fromkeys(unknown)}, _reject_nested_unknown)
    check_storable(cells)
    return cells | dict.fromkeys(unknown, UNKNOWN)


def _copied(value: Any, on_unknown: Callable[[], None]) -> Json:
    if type(value) in (str, int):
        return value
    if type(value) is Entity:
        return value._fields()  # nothing changes a stored value, so it may be shared
    if isinstance(value, dict | Mapping):
        return {name: _copied(member, on_unknown) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [_copied(element, on_unknown) for element in value]
    if value is UNKNOWN:
        on_unknown()
    return value


def _refuse_unknown() -> None:
    refuse("unknown-value", "The answer holds a value that the twin does not know.")


def _reject_nested_unknown() -> None:
    raise TracetwinError("UNKNOWN stands for a whole field, and not for a part of one.")
