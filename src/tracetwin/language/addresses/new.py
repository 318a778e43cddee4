from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.context import EvalContext
from tracetwin.core.parts import Address, Expression
from tracetwin.core.state import Row
from tracetwin.language.addresses.one import One


@dataclass(frozen=True)
class New(Address):
    """An entity that the call makes, in the collection that its path names."""

    type: str
    bindings: dict[str, Expression]  # the cells that only the path gives
    parents: tuple[One, ...] = ()

    def locate(self, context: EvalContext) -> Iterator[None]:
        for parent in self.parents:
            parent.require(context)
        cells = {cell: value.evaluate(context) for cell, value in self.bindings.items()}
        context.before, context.row = None, Row(self.type, context.value_source.key(context.state), cells)
        yield

    def describe(self) -> str:
        return f"a new one of the {self.type}"


@dataclass(frozen=True)
class OneOrNew(Address):
    """The entity that an element of a bulk call names, or else a new one.

    Example: `PUT /tickets [{"no": 7, …}, {"no": 30, …}]` changes ticket 7 and makes ticket 30.
    """

    one: One
    new: New

    def locate(self, context: EvalContext) -> Iterator[None]:
        if self.one.find(context):
            yield from self.one.locate(context)
        else:
            self.one.check_absent(context, likely=True)
            yield from self.new.locate(context)

    def describe(self) -> str:
        return f"{self.one.describe()}, or else {self.new.describe()}"
