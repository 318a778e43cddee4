"""The interface of the parts that pick out rows, for an aggregate or an effect."""

from collections.abc import Iterable
from typing import Literal

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Part
from tracetwin.core.schema import Reference
from tracetwin.core.state import Row


class Rows(Part):
    """Picks out a set of rows."""

    @property
    def type(self) -> str:
        """Of the rows, if they lie beyond the call's own."""
        return ""

    @property
    def walks(self) -> Literal["up", "down"] | None:
        """Which way it goes through a tree, if it does."""
        return None

    def find(self, context: EvalContext, row: Row | None) -> Iterable[Row] | None:
        """Those that the state holds, for the row in hand. None if it does not say which they are."""
        raise NotImplementedError

    def count(self, context: EvalContext) -> int | None:
        rows = self.find(context, context.row)
        return None if rows is None else len(list(rows))

    def is_whole(self, context: EvalContext) -> bool:
        """Whether no unknown value, and no unexplained write, may hide one of them."""
        return True

    def are_all_held(self, context: EvalContext) -> bool:
        """Whether the application has none beyond those that answers showed."""
        return False

    def follows(self, reference: Reference) -> bool:
        return False

    def describe_each(self) -> str:
        return f"each of {self.describe()}"
