from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.conditions import Condition
from tracetwin.core.parts import Address, Expression
from tracetwin.core.scene import Page, Scene, refuse
from tracetwin.rules.addresses.one import One, bound_values
from tracetwin.rules.order.order import Order


@dataclass(frozen=True)
class Listing(Address):
    """The entities of a collection, in order."""

    type: str
    bindings: dict[str, Expression]
    parents: tuple[One, ...]
    order: Order

    def locate(self, scene: Scene) -> Iterator[None]:
        for parent in self.parents:
            parent.require(scene)
        values = bound_values(self.bindings, scene)
        conditions = [Condition(at, "in", (value,)) for at, value in zip(self.bindings, values, strict=True)]
        if not (
            scene.knows_members(self.type) and scene.schema.types[self.type].coverage.includes(conditions)
        ):
            refuse("unknown-entity", f"The recording does not show all of these {self.type}.")
        scene.rows = self.order.sort(scene, scene.state.tables[self.type].find(tuple(self.bindings), values))
        scene.page = Page(len(scene.rows))
        yield

    def describe(self) -> str:
        return f"the {self.type}, {self.order.describe()}"
