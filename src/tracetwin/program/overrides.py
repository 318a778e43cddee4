"""`Overrides`: the object that a program is written against, and loading a program's file."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from os import PathLike, fspath
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar

from tracetwin.capture.headers import joined
from tracetwin.core.messages import Answer
from tracetwin.program.context import Context
from tracetwin.program.declarations import (
    Declaration,
    OverridesError,
    ToolSpec,
    TypeDeclaration,
    caller,
    explain,
)
from tracetwin.program.entity import Entity, plain, storable
from tracetwin.values.data import Json, JsonObject, is_integer, quoted

if TYPE_CHECKING:
    from tracetwin.program.graphql import Endpoint

_Field = TypeVar("_Field", bound=Callable[[Entity, Context], Json])
_Guard = TypeVar("_Guard", bound=Callable[[Context], Answer | None])
_Handler = TypeVar("_Handler", bound=Callable[[Context], Answer])

_ROUTE = re.compile(r"([A-Z]+) (/[!-~]*)")
_SELECTOR_KEY = re.compile(r"(header|query|body):.+")


class Overrides:
    """A program for one twin. Its file makes one of these, and declares types and functions on it.

    With `checked=False`, a function may answer a recorded call otherwise than the application did.
    """

    def __init__(self) -> None:
        self._functions: list[tuple[Declaration, Callable[..., Any]]] = []
        self._types: list[TypeDeclaration] = []
        self._kept: dict[str, str] = {}  # each learned type, with the line that keeps it
        self._counters: dict[str, int] = {}
        self._file: tuple[str, bytes] | None = None

    def type(
        self,
        name: str,
        *,
        id: str | Sequence[str] | None = "id",
        references: Mapping[str, str] | None = None,
        seed: Iterable[Mapping[str, Any]] | None = None,
        ungraded: Sequence[str] = (),
        graded: bool = True,
    ) -> None:
        """Declare a type of entity, in place of any learned type of that name.

        `id` is one field, several that are unique together, or None for a single document such as
        settings. `references` gives the type that each field names. Without `seed`, the entities come from
        the twin's seed. Tasks ignore the `ungraded` fields, and all of a type that is not `graded`.
        """
        if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][\w.-]*", name):
            raise OverridesError(f'A type has a name like "posts", not {quoted(str(name))}.')
        rows = None if seed is None else [storable(fields) for fields in seed]
        key = () if id is None else _names(id)
        self._types.append(
            TypeDeclaration(name, key, dict(references or {}), rows, graded, _names(ungraded), caller())
        )

    def keep(self, *types: str) -> None:
        """Leave learned types learned, though the program declares types and handles some of their routes."""
        self._kept |= dict.fromkeys(types, caller())

    def counter(self, name: str, *, start: int = 1) -> None:
        """Declare a counter. `call.next(name)` gives `start` first."""
        if not is_integer(start):
            raise OverridesError(f"A counter starts at a whole number, not {start!r}.")
        self._counters[name] = start

    def field(self, type: str, name: str, *, checked: bool = True) -> Callable[[_Field], _Field]:
        """Work out a field whenever it is read. `entity[name]` is the twin's own value."""
        return self._declarer(Declaration("field", (type, name), checked, caller()))

    def guard(self, route: str, *, checked: bool = True) -> Callable[[_Guard], _Guard]:
        """Look at a route's calls first. Return an answer to end the call, or None to let it through."""
        return self._declarer(Declaration("guard", method_and_template(route), checked, caller()))

    def route(
        self,
        route: str,
        *,
        when: Mapping[str, str] | None = None,
        replaces: str | Sequence[str] = (),
        description: str | None = None,
        query: Mapping[str, JsonObject] | None = None,
        body_schema: JsonObject | None = None,
        headers: Mapping[str, str] | None = None,
        read_only: bool | None = None,
        tool: bool = True,
        checked: bool = True,
    ) -> Callable[[_Handler], _Handler]:
        """Answer a route's calls, such as "POST /posts/{id}/publish". It need not have been recorded.

        `when` picks one operation of a shared path, as `{"body:method": "addPost"}` does. `replaces` names
        learned routes whose template is wrong. The rest describes the route's tool, whose description is
        otherwise the function's docstring, and which sends `headers` with each call. With `tool=False`,
        agents are not offered the route.
        """
        schemas = plain(query or {})
        if not all(isinstance(schema, dict) for schema in schemas.values()):
            raise OverridesError('`query` gives a JSON Schema for each name: {"page": {"type": "integer"}}.')
        sent = joined((headers or {}).items())
        spec = ToolSpec(description, read_only, schemas, plain(body_schema), sent, offered=tool)
        replaced = tuple(map(method_and_template, _names(replaces)))
        subject = method_and_template(route)
        return self._declarer(
            Declaration("route", subject, checked, caller(), _selector(when or {}), replaced, spec)
        )

    def graphql(self, route: str, schema: str) -> Endpoint:
        """Answer GraphQL at a route, from a schema in its own language. Declare resolvers on the result."""
        from tracetwin.program.graphql import Endpoint

        return Endpoint(method_and_template(route), schema, self._functions.append, caller())

    @staticmethod
    def load(path: str | PathLike[str]) -> Overrides:
        """Run a program's file. It is Python, and can do all that you can."""
        try:
            return _run(fspath(path), Path(path).read_bytes())
        except OSError as error:
            raise OverridesError(f"Cannot read {fspath(path)}: {error.strerror}.") from None

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Another process cannot import a file's functions, but it can run its text."""
        return (_run, self._file) if self._file else super().__reduce_ex__(protocol)

    @property
    def _is_empty(self) -> bool:
        return not (self._functions or self._types or self._counters)

    def _declarer(self, declaration: Declaration) -> Callable[[Any], Any]:
        def declare(function: Any) -> Any:
            documented = inspect.getdoc(function) if inspect.isfunction(function) else None
            tool = replace(declaration.tool, description=declaration.tool.description or documented)
            self._functions.append((replace(declaration, tool=tool), function))
            return function

        return declare


def method_and_template(route: str) -> tuple[str, str]:
    if not isinstance(route, str) or not (match := _ROUTE.fullmatch(route)):
        raise OverridesError(f'A route is written like "POST /posts/{{id}}", not {quoted(str(route))}.')
    return match[1], match[2]


def _names(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _selector(when: Mapping[str, str]) -> dict[str, str]:
    for key, value in when.items():
        if not _SELECTOR_KEY.fullmatch(key) or not isinstance(value, str):
            raise OverridesError('`when` maps "header:NAME", "query:NAME" or "body:NAME" to a text.')
    return {key.lower() if key.startswith("header:") else key: value for key, value in when.items()}


@lru_cache(maxsize=32)
def _run(name: str, source: bytes) -> Overrides:
    module = ModuleType(f"tracetwin_program_{sha256(source).hexdigest()[:12]}")
    module.__file__ = name
    sys.modules[module.__name__] = module  # dataclasses look their module up there
    try:
        exec(compile(source, name, "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        raise OverridesError(f"{name}, line {error.lineno or 1}: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        raise OverridesError(explain(error, name, name)) from None
    found = {id(value): value for value in vars(module).values() if isinstance(value, Overrides)}
    if len(found) != 1:
        raise OverridesError(f"{name} must have one line like `app = tracetwin.Overrides()`.")
    [overrides] = found.values()
    overrides._file = name, source
    return overrides
