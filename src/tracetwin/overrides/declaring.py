"""What an overrides file declares, and loading one."""

from __future__ import annotations

import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha256
from os import PathLike, fspath
from pathlib import Path
from types import ModuleType
from typing import Any, Literal, TypeVar

from tracetwin.core.errors import TracetwinError
from tracetwin.core.messages import Answer
from tracetwin.overrides.context import Context, Entity
from tracetwin.values.data import Json, JsonObject, quoted

_Field = TypeVar("_Field", bound=Callable[[Entity, Context], Json])
_Guard = TypeVar("_Guard", bound=Callable[[Context], Answer | None])
_Handler = TypeVar("_Handler", bound=Callable[[Context], Answer])

_ROUTE = re.compile(r"([A-Z]+) (/[!-~]*)")


class OverridesError(TracetwinError):
    """An overrides file cannot be loaded, does not fit its twin, or contradicts the recording."""


@dataclass(frozen=True)
class Declaration:
    kind: Literal["field", "guard", "route"]
    subject: tuple[str, str]  # a type and a field, or a method and a template
    function: Callable[..., Any]
    checked: bool
    place: str  # the file and line that declare it
    body_schema: JsonObject | None = None

    def __str__(self) -> str:
        return f"{self.place}: the {self.kind} {('.' if self.kind == 'field' else ' ').join(self.subject)}"

    def explain(self, error: BaseException) -> str:
        """An error inside the function, with the line that it came from."""
        return _explain(error, self.place.rpartition(", line ")[0], self.place)


class Overrides:
    """The corrections to one twin. An overrides file makes one, and decorates its functions with it.

    With `checked=False`, a function may answer a recorded call otherwise than the application did.
    """

    def __init__(self) -> None:
        self._declarations: list[Declaration] = []
        self._file: tuple[str, bytes] | None = None

    def field(self, type: str, name: str, *, checked: bool = True) -> Callable[[_Field], _Field]:
        """Work out a field whenever it is read. `entity[name]` is the twin's own value."""
        return self._declarer("field", (type, name), checked)

    def guard(self, route: str, *, checked: bool = True) -> Callable[[_Guard], _Guard]:
        """Look at a route's calls first. Return an answer to end the call, or None to let it through."""
        return self._declarer("guard", _method_and_template(route), checked)

    def route(
        self, route: str, *, body_schema: JsonObject | None = None, checked: bool = True
    ) -> Callable[[_Handler], _Handler]:
        """Answer a route's calls, such as "POST /posts/{id}/publish". It need not have been recorded."""
        return self._declarer("route", _method_and_template(route), checked, body_schema)

    @staticmethod
    def load(path: str | PathLike[str]) -> Overrides:
        """Run an overrides file. It is Python, and can do all that you can."""
        try:
            return _run(fspath(path), Path(path).read_bytes())
        except OSError as error:
            raise OverridesError(f"Cannot read {fspath(path)}: {error.strerror}.") from None

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Another process cannot import a file's functions, but it can run its text."""
        return (_run, self._file) if self._file else super().__reduce_ex__(protocol)

    def _declarer(
        self,
        kind: Literal["field", "guard", "route"],
        subject: tuple[str, str],
        checked: bool,
        body_schema: JsonObject | None = None,
    ) -> Callable[[Any], Any]:
        caller = sys._getframe(2)
        place = f"{caller.f_code.co_filename}, line {caller.f_lineno}"

        def declare(function: Any) -> Any:
            self._declarations.append(Declaration(kind, subject, function, checked, place, body_schema))
            return function

        return declare


def _method_and_template(route: str) -> tuple[str, str]:
    if not isinstance(route, str) or not (match := _ROUTE.fullmatch(route)):
        raise OverridesError(f'A route is written like "POST /posts/{{id}}", not {quoted(str(route))}.')
    return match[1], match[2]


@lru_cache(maxsize=32)
def _run(name: str, source: bytes) -> Overrides:
    module = ModuleType(f"tracetwin_overrides_{sha256(source).hexdigest()[:12]}")
    module.__file__ = name
    sys.modules[module.__name__] = module  # dataclasses look their module up there
    try:
        exec(compile(source, name, "exec", dont_inherit=True), vars(module))
    except SyntaxError as error:
        raise OverridesError(f"{name}, line {error.lineno or 1}: {error.msg}.") from None
    except (Exception, SystemExit) as error:
        raise OverridesError(_explain(error, name, name)) from None
    found = {id(value): value for value in vars(module).values() if isinstance(value, Overrides)}
    if len(found) != 1:
        raise OverridesError(f"{name} must have one line like `overrides = tracetwin.Overrides()`.")
    [overrides] = found.values()
    overrides._file = name, source
    return overrides


def _explain(error: BaseException, file: str, otherwise: str) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == file]
    place = f"{file}, line {lines[-1]}" if lines else otherwise
    kind = "" if isinstance(error, TracetwinError) else f"{type(error).__name__}: "
    return f"{place}: {kind}{error}"
