"""Lists of one folder, in a store whose keys hold slashes."""

from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.conditions import Condition
from tracetwin.core.context import EvalContext, Stop, refuse
from tracetwin.core.operation import Reply
from tracetwin.core.parts import Address, Expression
from tracetwin.language.addresses.one import bound_values
from tracetwin.values import pointers
from tracetwin.values.data import as_text, quoted


@dataclass(frozen=True)
class Folder(Address):
    """The sorted names in a folder: the next segment of each key below it, with a slash if the key goes on.

    Example: with the keys `mail` and `harbour/db`, the top folder lists `["harbour/", "mail"]`.
    Near miss: a folder that was named but never listed is refused.
    """

    type: str
    scope: dict[str, Expression]  # by pointer
    path: Expression | None  # None for the top folder
    unlisted: tuple[tuple[str, ...], ...]  # the folders that hold unseen keys, each after its scope's values
    empty: Reply | None = None  # the application's answer for a folder that holds nothing

    def locate(self, context: EvalContext) -> Iterator[None]:
        """The names become the element in hand."""
        type, scope = context.schema.types[self.type], bound_values(self.scope, context)
        folder = as_folder(as_text(self.path.evaluate(context)) if self.path else "")
        pointer = type.address[-1]
        named = [*zip(self.scope, scope, strict=True), (pointer, folder + "any")]
        conditions = [Condition(at, "in", (value,)) for at, value in named]
        if not (type.coverage.includes(conditions) and context.knows_members(self.type)):
            refuse(
                "unknown-entity", f"The recording does not show all that the folder {quoted(folder)} holds."
            )
        rows = context.state.tables[self.type].find(tuple(self.scope), scope)
        keys = [as_text(pointers.get(row.cells, pointer)) for row in rows]
        keys += [unlisted for *values, unlisted in self.unlisted if values == scope]
        below = (key.removeprefix(folder).partition("/") for key in keys if key.startswith(folder))
        context.element = sorted({name + slash for name, slash, _ in below})
        if not context.element and self.empty:
            raise Stop(self.empty.render(context, {"view": "missing", "type": self.type}))
        if not context.element:
            refuse("in-doubt", "The folder is empty, and no recorded call shows how that is said.")
        yield

    def describe(self) -> str:
        folder = f"the folder at {self.path.describe()}" if self.path else "the top folder"
        return f"the names in {folder} of the {self.type}"


def as_folder(path: str) -> str:
    """The start of the keys that lie in the folder at a path."""
    return path.removesuffix("/") + "/" if path else ""
