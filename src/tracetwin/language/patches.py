"""JSON Patch (RFC 6902), and SCIM's PatchOp (RFC 7644), which has other paths and an object around it.

A patch amounts to an ordinary body: each field that it touches, whole, as it would leave that field.
"""

import re
from collections.abc import Callable, Iterator
from typing import NoReturn

from tracetwin.core.context import refuse
from tracetwin.values import pointers
from tracetwin.values.data import ABSENT, UNKNOWN, Json, JsonObject, as_text, equal, kind, quoted

_VERBS = frozenset({"add", "replace", "remove", "test", "move", "copy"})
# `name.givenName`, or `emails[type eq "work"].value`
_SCIM_PATH = re.compile(r'(?P<field>\w+)(?:\[(?P<key>\w+) eq "(?P<text>[^"\\]*)"\])?(?:\.(?P<member>\w+))?')
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


def operations_at(body: Json) -> str | None:
    """Where a body holds the operations of a patch, if it is one."""
    for at in [pointers.child("", name) for name in body] if isinstance(body, dict) else [""]:
        operations = pointers.get(body, at)
        if isinstance(operations, list) and operations and all(map(_is_an_operation, operations)):
            return at
    return None


def _is_an_operation(operation: Json) -> bool:
    if not isinstance(operation, dict) or not {"op", "path", "value", "from"}.issuperset(operation):
        return False
    return as_text(operation.get("op")).lower() in _VERBS and isinstance(operation.get("path", ""), str)


class Patch:
    """One patch of one entity. An operation that is not modelled, or that would fail, is refused."""

    def __init__(self, body: Json, at: str, held: Callable[[str], Json]) -> None:
        """`held` gives a field as the call finds it."""
        self._held = held
        self._changed: JsonObject = {}
        self.steps: list[str] = []  # what each operation did, such as '"add" of an element'
        self.removals: list[str] = []  # those steps that remove a field
        for operation in pointers.get(body, at):
            verb, path, value = operation["op"], operation.get("path"), operation.get("value", ABSENT)
            if verb.lower() in ("move", "copy") or (value is ABSENT) != (verb.lower() == "remove"):
                _refuse(f"{quoted(operation)} is an operation that the twin does not model.")
            if path and path.startswith("/"):
                # No read may show a field, such as a password, that can be replaced.
                self._apply(
                    verb, path, value, may_lack=verb.lower() == "replace" and not pointers.parent(path)
                )
            elif at:
                self._apply_scim(verb, path, value)
            else:
                _refuse(f"{quoted(operation)} has no path to a field.")

    @property
    def body(self) -> JsonObject:
        """A field that is removed is null."""
        return {name: None if value is ABSENT else value for name, value in self._changed.items()}

    def _value(self, pointer: str) -> Json:
        name = pointers.head(pointer)
        field = self._changed[name] if name in self._changed else self._held(name)
        return pointers.get(field, pointers.tail(pointer))

    def _known(self, pointer: str) -> Json:
        if (value := self._value(pointer)) is UNKNOWN:
            refuse("unknown-value", f"The patch needs {quoted(pointers.head(pointer))}, which is not known.")
        return value

    def _put(self, pointer: str, value: Json) -> None:
        name = pointers.head(pointer)
        self._changed[name] = pointers.put(
            self._value(pointers.child("", name)), pointers.tail(pointer), value
        )

    def _apply(self, verb: str, pointer: str, value: Json, *, may_lack: bool = False) -> None:
        action, outer = verb.lower(), pointers.parent(pointer)
        holder, old = self._known(outer) if outer else {}, self._value(pointer)
        if action == "test":
            if not equal(self._known(pointer), value):
                _refuse(f"The test of {quoted(pointer)} would fail.")
            what = "a value"
        elif isinstance(holder, list):
            self._put(outer, _spliced(holder, action, pointers.steps(pointer)[-1], value))
            what = "an element"
        elif not isinstance(holder, dict) or (old is ABSENT and action != "add" and not may_lack):
            _refuse(f"The entity has nothing at {quoted(pointer)}.")
        else:
            self._put(pointer, value)
            what = _inside_a_field(old, value) if outer else _of_a_field(pointer, value)
            self.removals += [f"{quoted(verb)} of {what}"] if value is ABSENT and not outer else []
        self.steps.append(f"{quoted(verb)} of {what}")

    def _apply_scim(self, verb: str, path: str | None, value: Json) -> None:
        if path is None and isinstance(value, dict):
            for name, member in value.items():
                self._apply_scim(verb, name, member)
            return
        pointer, action = self._scim_pointer(path or ""), verb.lower()
        is_an_element = pointers.steps(pointer)[-1].isdecimal()
        old = self._known(pointer) if isinstance(value, dict | list) else self._value(pointer)
        if action == "add" and isinstance(old, list):
            for element in _new_elements(old, value):
                self._apply(verb, f"{pointer}/-", element)
        elif isinstance(old, dict) and isinstance(value, dict) and not is_an_element:
            for name, member in value.items():
                self._apply(verb, pointers.child(pointer, name), member, may_lack=True)
        elif action == "add" and is_an_element:
            _refuse(f"{quoted(path)} names an element, and the twin does not model adding to one.")
        else:
            self._apply(verb, pointer, value, may_lack=action == "replace")

    def _scim_pointer(self, path: str) -> str:
        if not (parts := _SCIM_PATH.fullmatch(path)):
            _refuse(f"{quoted(path)} is a path that the twin does not model.")
        pointer = pointers.child("", parts["field"])
        if parts["key"]:
            elements, key = self._known(pointer), pointers.child("", parts["key"])
            keys = [pointers.get(element, key) for element in elements] if isinstance(elements, list) else []
            if keys.count(parts["text"]) != 1:
                _refuse(f"{quoted(path)} does not single out one element.")
            pointer = pointers.child(pointer, keys.index(parts["text"]))
        return pointers.child(pointer, parts["member"]) if parts["member"] else pointer


def _of_a_field(pointer: str, new: Json) -> str:
    if new is ABSENT:
        return f"the field {quoted(pointers.head(pointer))}"
    return "a field, with null" if new is None else "a value"


def _inside_a_field(old: Json, new: Json) -> str:
    """The guards see only whole fields, so they cannot tell whether an application takes such a member."""
    if new is ABSENT:
        return "a member"
    return "a value" if kind(old) == kind(new) else "a member that is new, or of another type"


def _spliced(array: list[Json], action: str, step: str, value: Json) -> list[Json]:
    index = len(array) if step == "-" else int(step) if _INDEX.fullmatch(step) else None
    if index is None or index > len(array) - (action != "add"):
        _refuse(f"{quoted(step)} is no place in an array of {len(array)}.")
    after = array[index:] if action == "add" else array[index + 1 :]
    return [*array[:index], *([] if action == "remove" else [value]), *after]


def _new_elements(array: list[Json], value: Json) -> Iterator[Json]:
    """Servers differ on adding an element whose `value` is there already."""
    keys = [pointers.get(element, "/value") if isinstance(element, dict) else element for element in array]
    for element in value if isinstance(value, list) else [value]:
        key = element.get("value", element) if isinstance(element, dict) else element
        if key in keys or element in array:
            _refuse(f"The array holds {quoted(key)} already.")
        keys.append(key)
        yield element


def _refuse(message: str) -> NoReturn:
    refuse("value-not-accepted", message)
