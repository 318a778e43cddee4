from collections.abc import Iterator
from dataclasses import dataclass

from tracetwin.core.parts import Address, Expression
from tracetwin.core.scene import Scene
from tracetwin.core.state import Row
from tracetwin.language.addresses.one import One


@dataclass(frozen=True)
class New(Address):
    """An entity that the call makes, in the collection that its path names."""

    type: str
    bindings: dict[str, Expression]  # the cells that only the path gives
    parents: tuple[One, ...] = ()

    def locate(self, scene: Scene) -> Iterator[None]:
        for parent in self.parents:
            parent.require(scene)
        cells = {cell: value.evaluate(scene) for cell, value in self.bindings.items()}
        scene.before, scene.row = None, Row(self.type, scene.mint.key(scene.state), cells)
        yield

    def describe(self) -> str:
        return f"a new one of the {self.type}"
