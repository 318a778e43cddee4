from dataclasses import dataclass

from tracetwin.core.parts import Effect
from tracetwin.core.scene import Scene


@dataclass(frozen=True)
class Remove(Effect):
    """Takes the target out of the state. The answer may still show it."""

    def apply(self, scene: Scene) -> None:
        assert scene.row
        scene.remove(scene.row)

    def describe(self) -> str:
        return "the entity is removed"
